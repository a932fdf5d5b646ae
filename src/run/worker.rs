//! The worker's side: the only process that loads OpenCL.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread;

use super::fingerprint;
use super::platform::{self, Connection};
use super::protocol::{self, Finished, Reply, Request};
use crate::execute::CaseRunner;
use crate::opencl::{self, DriverExecutor, STACK_BYTES, Session, Unusable};
use crate::ops::Setting;

/// The hidden subcommand that makes `cltest` a worker.
pub const COMMAND: &str = "worker";

/// A message for each repetition slows short ones by a fifth, so a plan's `repeat` above this has none.
const MOST_ANNOUNCED: u32 = 1000;

/// Serves the supervisor until it goes away. Returns only if there is no supervisor.
pub fn serve() -> io::Result<()> {
    let connection = platform::become_worker()?;
    let replies = Replies(Arc::new(Mutex::new(connection.try_clone()?)));

    let on_panic = replies.clone();
    std::panic::set_hook(Box::new(move |panic| {
        on_panic.send(&Reply::Panicked(panic.to_string()));
        platform::exit_now()
    }));

    let (queue, requests) = mpsc::channel();
    driver_thread().spawn(move || replies.unless_usable(handle_requests(requests, &replies)))?;
    // This thread never enters the driver, so it sees the supervisor go even if the driver hangs.
    for request in protocol::receive(connection) {
        let _ = queue.send(request.expect("the supervisor sends requests"));
    }
    platform::exit_now()
}

fn driver_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

fn handle_requests(requests: Receiver<Request>, replies: &Replies) -> Result<(), Unusable> {
    let own_libraries = platform::loaded_libraries();
    let (session, setting, threads) = loop {
        match requests.recv() {
            Ok(Request::ListDevices) => replies.send(&Reply::Devices(opencl::devices()?)),
            Ok(Request::Fingerprint(platform)) => {
                let entry_point = opencl::entry_point(platform);
                replies
                    .send(&Reply::Fingerprint(fingerprint::of_driver(entry_point, &own_libraries)));
            }
            Ok(Request::Open { setting, threads, trace }) => {
                break (
                    Session::open(&setting.device, setting.launch_bytes(), trace)?,
                    setting,
                    threads,
                );
            }
            Ok(Request::Run(..)) | Err(_) => return Ok(()),
        }
    };
    let requests = Mutex::new(requests);
    let work = || replies.unless_usable(run_cases(&session, &setting, &requests, replies));
    thread::scope(|scope| {
        for _ in 1..threads {
            // Where threads run out, the others take this one's share.
            let _ = driver_thread().spawn_scoped(scope, work);
        }
        work();
    });
    Ok(())
}

fn run_cases(
    session: &Session,
    setting: &Setting,
    requests: &Mutex<Receiver<Request>>,
    replies: &Replies,
) -> Result<(), Unusable> {
    let next = || requests.lock().ok()?.recv().ok();
    let mut opened = None;
    while let Some(Request::Run(ticket, case)) = next() {
        // A thread that never gets a case costs no queue.
        let runner = match &mut opened {
            Some(runner) => runner,
            None => opened.insert(CaseRunner::new(setting, DriverExecutor::new(session)?)),
        };
        replies.send(&Reply::Started(ticket));
        let (observation, evidence) = runner.run(&case, |repetition| {
            if case.repeat <= MOST_ANNOUNCED || case.times_each_repetition {
                replies.send(&Reply::Repeating(ticket, repetition));
            }
        });
        let evidence = evidence.and_then(|it| serde_json::value::to_raw_value(&it).ok());
        platform::flush_driver_output();
        let finished =
            Finished { ticket, observation, evidence, is_context_usable: runner.is_context_usable };
        replies.send(&Reply::Finished(Box::new(finished)));
    }
    Ok(())
}

#[derive(Clone)]
struct Replies(Arc<Mutex<Connection>>);

impl Replies {
    fn send(&self, reply: &Reply) {
        if !self.0.lock().is_ok_and(|connection| protocol::send(&*connection, reply).is_ok()) {
            platform::exit_now()
        }
    }

    fn unless_usable(&self, result: Result<(), Unusable>) {
        if let Err(unusable) = result {
            platform::flush_driver_output();
            self.send(&Reply::Unusable(unusable.to_string()));
        }
    }
}
