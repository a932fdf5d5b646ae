//! Starts, talks to and kills worker processes on this machine.

use std::collections::HashMap;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, iter};

use super::clock::wait_for;
use super::protocol::{self, Reply, Request, WorkerId, WorkerMessage};
use super::{driver_log, worker};
use crate::opencl;
use crate::platform::{self, WorkerProcess};

/// How long a killed worker is waited for. One that is stuck inside a kernel driver may never end.
const END_LIMIT: Duration = Duration::from_secs(5);

/// Takes each line that a worker prints.
pub type OnOutput = Arc<dyn Fn(WorkerId, &[u8]) + Send + Sync>;

/// A worker's message, or `None` once its connection has closed.
type Incoming = (WorkerId, Option<WorkerMessage>);

/// None of them outlives this.
pub struct Processes {
    on_output: OnOutput,
    sender: Sender<Incoming>,
    receiver: Mutex<Receiver<Incoming>>,
    running: Mutex<HashMap<WorkerId, Process>>,
    /// Killed, but perhaps still releasing their devices.
    killed: Mutex<Vec<Child>>,
}

struct Process {
    process: WorkerProcess,
    requests: Sender<Request>,
    output: JoinHandle<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Processes {
    pub fn new(on_output: OnOutput) -> Self {
        let ((sender, receiver), (running, killed)) = (mpsc::channel(), Default::default());
        Self { on_output, sender, receiver: Mutex::new(receiver), running, killed }
    }

    /// The error is a reason for [`Reply::Unusable`].
    pub fn start(&self, id: WorkerId) -> Result<(), String> {
        lock(&self.killed).retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        // Its first message waits for this lock, so that it is not taken for a killed worker's.
        let mut running = lock(&self.running);
        let process = self.spawn(id).map_err(|error| format!("cannot start a worker: {error}"))?;
        running.insert(id, process);
        Ok(())
    }

    fn spawn(&self, id: WorkerId) -> io::Result<Process> {
        let mut command = platform::own_command(worker::COMMAND)?;
        command.envs(opencl::library_variable());
        let (process, connection, printed) = WorkerProcess::spawn(command)?;

        let sender = self.sender.clone();
        thread::Builder::new().spawn(move || {
            let messages = protocol::receive(connection.input).map(|line| {
                line.map_or_else(|e| WorkerMessage::Garbled(e.to_string()), WorkerMessage::Reply)
            });
            messages.map(Some).chain([None]).try_for_each(|it| sender.send((id, it)).ok())
        })?;
        let (requests, queue) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            queue.iter().try_for_each(|request| protocol::send(&connection.output, &request))
        })?;
        let on_output = Arc::clone(&self.on_output);
        let output = thread::Builder::new()
            .spawn(move || driver_log::lines(printed).for_each(|line| on_output(id, &line)))?;
        Ok(Process { process, requests, output })
    }

    /// Never blocks. If the worker is dead, [`WorkerMessage::Ended`] will say so.
    pub fn send(&self, id: WorkerId, request: Request) {
        lock(&self.running).get(&id).map(|process| process.requests.send(request));
    }

    /// The next message from any worker. If it says that the worker is of no more use, the worker is
    /// gone, and all of its output has been passed on.
    pub fn receive(&self, limit: Duration) -> Option<(WorkerId, WorkerMessage)> {
        // A worker that was killed from here did not crash, so its end is not reported.
        let next = || lock(&self.receiver).recv_timeout(limit).ok();
        let (id, message) =
            iter::from_fn(next).find(|(id, _)| lock(&self.running).contains_key(id))?;
        let message = message.unwrap_or_else(|| {
            let status = self.reap(id);
            WorkerMessage::Ended {
                status: status.map_or("no exit status".into(), platform::describe_exit),
                was_killed: status.is_some_and(platform::was_killed),
            }
        });
        if let WorkerMessage::Garbled(_)
        | WorkerMessage::Reply(Reply::Unusable(_) | Reply::Panicked(_)) = message
        {
            self.kill(id);
        }
        Some((id, message))
    }

    pub fn ids(&self) -> Vec<WorkerId> {
        lock(&self.running).keys().copied().collect()
    }

    /// The bytes that a worker holds.
    pub fn memory(&self, id: WorkerId) -> Option<u64> {
        lock(&self.running).get(&id)?.process.private_memory()
    }

    /// Kills a worker without waiting for it to go.
    pub fn kill(&self, id: WorkerId) {
        let child = self.end(id);
        lock(&self.killed).extend(child);
    }

    /// Kills a worker, and waits a little for it to go.
    pub fn reap(&self, id: WorkerId) -> Option<ExitStatus> {
        let mut child = self.end(id)?;
        let status = wait_for(END_LIMIT, || child.try_wait().transpose()).and_then(Result::ok);
        lock(&self.killed).push(child);
        status
    }

    fn end(&self, id: WorkerId) -> Option<Child> {
        let Process { process, output, .. } = lock(&self.running).remove(&id)?;
        let child = process.kill();
        wait_for(Duration::from_secs(1), || output.is_finished().then_some(()));
        Some(child)
    }

    /// Kills every worker, and waits for up to `limit` for them to release the device.
    pub fn kill_all(&self, limit: Duration) {
        self.ids().into_iter().for_each(|id| self.kill(id));
        let (mut killed, is_gone) =
            (lock(&self.killed), |it: &mut Child| !matches!(it.try_wait(), Ok(None)));
        wait_for(limit, || killed.iter_mut().all(is_gone).then_some(()));
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        // After an interrupt, the user may need the device next. Otherwise exit quickly.
        self.kill_all(Duration::from_millis(if platform::interrupted() { 2000 } else { 20 }));
    }
}
