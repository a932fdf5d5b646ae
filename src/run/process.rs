//! Starts, talks to and kills worker processes.

use std::process::Child;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::driver_log::DriverLog;
use super::platform::{self, Connection};
use super::protocol::{self, Reply, Request};
use super::{RunError, worker};
use crate::device::Device;
use crate::text::visible;

/// How long a worker may take to load the driver and make a context.
pub const START_LIMIT: Duration = Duration::from_secs(120);
/// The longest wait between looks at deadlines and interrupts.
const TICK: Duration = Duration::from_millis(50);

pub type WorkerId = u64;

/// What arrived on a worker's connection.
pub enum WorkerMessage {
    Reply(Reply),
    /// A line that is no reply.
    Garbled(String),
    Closed,
}

impl WorkerMessage {
    fn reply(self) -> Option<Reply> {
        if let Self::Reply(reply) = self { Some(reply) } else { None }
    }
}

/// Starts workers, receives their messages, and ensures that none outlives it.
pub struct Launcher {
    pub log: DriverLog,
    pub trace: bool,
    sender: Sender<(WorkerId, WorkerMessage)>,
    receiver: Receiver<(WorkerId, WorkerMessage)>,
    started: WorkerId,
    /// The worker that listed the devices, until it is given cases.
    spare: Option<Worker>,
    /// Killed, but perhaps still releasing their devices.
    killed: Vec<Child>,
}

pub struct Worker {
    pub id: WorkerId,
    child: Child,
    requests: Sender<Request>,
    output: Connection,
    tail: JoinHandle<String>,
}

impl Worker {
    /// Never blocks. If the worker is dead, [`WorkerMessage::Closed`] will say so.
    pub fn send(&self, request: Request) {
        let _ = self.requests.send(request);
    }

    pub fn anonymous_memory(&self) -> Option<u64> {
        platform::anonymous_memory(&self.child)
    }
}

impl Launcher {
    pub fn new(trace: bool) -> Self {
        let (sender, receiver) = mpsc::channel();
        let log = DriverLog::new(trace);
        Self { log, trace, sender, receiver, started: 0, spare: None, killed: Vec::new() }
    }

    /// Asks a worker for every device. That worker is then the first to get cases.
    pub fn devices(&mut self) -> Result<Vec<Device>, RunError> {
        self.ask(Request::ListDevices, |reply| match reply {
            Reply::Devices(devices) => Some(devices),
            _ => None,
        })
    }

    /// Asks the worker that listed `device` for a fingerprint of its driver's libraries.
    pub fn fingerprint(&mut self, device: &Device) -> Result<String, RunError> {
        self.ask(Request::Fingerprint(device.platform_index), |reply| match reply {
            Reply::Fingerprint(fingerprint) => Some(fingerprint),
            _ => None,
        })
    }

    fn ask<T>(&mut self, request: Request, answer: fn(Reply) -> Option<T>) -> Result<T, RunError> {
        let worker = self.start()?;
        worker.send(request);
        let deadline = Instant::now() + START_LIMIT;
        let message = loop {
            match self.receive(true) {
                Some((_, message)) => break Some(message),
                None if platform::interrupted() || Instant::now() > deadline => break None,
                None => {}
            }
        };
        let why = match message {
            Some(WorkerMessage::Reply(Reply::Unusable(why))) => why,
            Some(WorkerMessage::Reply(Reply::Panicked(panic))) => super::event::cltest_bug(&panic),
            Some(WorkerMessage::Closed) => {
                let (status, output) = self.reap(worker);
                let why = format!("the driver crashed while listing its devices ({status})");
                return Err(unusable(&why, &output));
            }
            other => match other.and_then(WorkerMessage::reply).and_then(answer) {
                Some(answer) => {
                    self.spare = Some(worker);
                    return Ok(answer);
                }
                None => "the driver did not list its devices".to_owned(),
            },
        };
        let output = self.kill(worker);
        Err(if platform::interrupted() { RunError::Interrupted } else { unusable(&why, &output) })
    }

    /// The ID of the worker that [`Self::start`] will give.
    pub fn next_id(&self) -> WorkerId {
        self.spare.as_ref().map_or(self.started + 1, |spare| spare.id)
    }

    /// A worker that has run no case.
    pub fn start(&mut self) -> Result<Worker, RunError> {
        let spare = self.spare.take().map_or_else(|| self.spawn(), Ok);
        spare.map_err(|error| RunError::Unusable(format!("cannot start a worker: {error}")))
    }

    fn spawn(&mut self) -> std::io::Result<Worker> {
        self.killed.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        let (child, messages, output) = platform::spawn_worker(worker::COMMAND)?;
        self.started += 1;
        let id = self.started;

        let (replies, sender) = (messages.try_clone()?, self.sender.clone());
        thread::Builder::new().spawn(move || {
            let message = protocol::receive(replies).map(|line| {
                line.map_or_else(|e| WorkerMessage::Garbled(e.to_string()), WorkerMessage::Reply)
            });
            message
                .chain([WorkerMessage::Closed])
                .try_for_each(|message| sender.send((id, message)).ok())
        })?;
        let (requests, queue) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            if queue.iter().any(|request| protocol::send(&messages, &request).is_err()) {
                platform::stop_reading(&messages);
            }
        })?;
        let (log, printed) = (self.log.clone(), output.try_clone()?);
        let tail = thread::Builder::new().spawn(move || log.copy_from(printed))?;
        Ok(Worker { id, child, requests, output, tail })
    }

    /// The next message from any worker, even one that was killed. With `wait`, blocks for up to
    /// [`TICK`].
    pub fn receive(&self, wait: bool) -> Option<(WorkerId, WorkerMessage)> {
        if wait { self.receiver.recv_timeout(TICK).ok() } else { self.receiver.try_recv().ok() }
    }

    /// Kills a worker without waiting for it to go. Returns the last of its output.
    pub fn kill(&mut self, worker: Worker) -> String {
        platform::kill(&worker.child);
        platform::stop_reading(&worker.output);
        self.killed.push(worker.child);
        worker.tail.join().unwrap_or_default()
    }

    /// Kills a worker, and waits a little for it to go. Returns how it ended, and the last of its output.
    pub fn reap(&mut self, worker: Worker) -> (String, String) {
        let output = self.kill(worker);
        let deadline = Instant::now() + Duration::from_secs(5);
        let status = self.killed.last_mut().and_then(|child| wait(child, deadline));
        (status.map_or("no exit status".to_owned(), |status| status.to_string()), output)
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        if let Some(spare) = self.spare.take() {
            self.kill(spare);
        }
        // After an interrupt, wait for the workers to release the device, since the user may need
        // it next. Otherwise exit quickly.
        let wait_limit = Duration::from_millis(if platform::interrupted() { 2000 } else { 20 });
        let deadline = Instant::now() + wait_limit;
        for child in &mut self.killed {
            wait(child, deadline);
        }
    }
}

/// A process stuck inside a kernel driver may never end, even when killed.
fn wait(child: &mut Child, deadline: Instant) -> Option<std::process::ExitStatus> {
    loop {
        match child.try_wait() {
            Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_millis(1)),
            status => return status.ok().flatten(),
        }
    }
}

/// Why no case can run, with what the driver had to say.
pub fn unusable(why: &str, output: &str) -> RunError {
    let quoted = output.lines().map(|line| format!("\ndriver: {}", visible(line)));
    RunError::Unusable(std::iter::once(why.to_owned()).chain(quoted).collect())
}
