//! The worker's side: the only process that loads OpenCL.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread;

use super::fingerprint;
use super::platform::{self, Connection};
use super::protocol::{self, Finished, Reply, Request};
use crate::opencl::{self, Session, Unusable};

/// The hidden subcommand that makes `cltest` a worker.
pub const COMMAND: &str = "worker";

/// Drivers compile on the calling thread, and expect a main thread's stack.
const STACK_BYTES: usize = 16 << 20;

/// Serves the supervisor until it goes away. Returns only if there is no supervisor.
pub fn serve() -> io::Result<()> {
    let channel = platform::become_worker()?;
    let replies = Replies(Arc::new(Mutex::new(channel.try_clone()?)));

    let on_panic = replies.clone();
    std::panic::set_hook(Box::new(move |panic| {
        on_panic.send(&Reply::Panicked(panic.to_string()));
        platform::exit_now()
    }));

    let (queue, requests) = mpsc::channel();
    driver_thread().spawn(move || replies.unless_usable(obey(requests, &replies)))?;
    // This thread never enters the driver, so it sees the supervisor go even if the driver hangs.
    for request in protocol::receive(channel) {
        let _ = queue.send(request.expect("the supervisor sends requests"));
    }
    platform::exit_now()
}

fn driver_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

fn obey(requests: Receiver<Request>, replies: &Replies) -> Result<(), Unusable> {
    let own_libraries = platform::loaded_libraries();
    let (session, lanes) = loop {
        match requests.recv() {
            Ok(Request::ListDevices) => replies.send(&Reply::Devices(opencl::devices()?)),
            Ok(Request::Fingerprint(platform)) => {
                let entry_point = opencl::entry_point(platform);
                replies
                    .send(&Reply::Fingerprint(fingerprint::of_driver(entry_point, &own_libraries)));
            }
            Ok(Request::Open { setting, threads: lanes, trace }) => {
                break (Session::open(*setting, trace)?, lanes);
            }
            Ok(Request::Run(..)) | Err(_) => return Ok(()),
        }
    };
    let requests = Mutex::new(requests);
    let lane = || replies.unless_usable(run_cases(&session, &requests, replies));
    thread::scope(|scope| {
        for _ in 1..lanes {
            // Where threads run out, the other lanes take this one's share.
            let _ = driver_thread().spawn_scoped(scope, lane);
        }
        lane();
    });
    Ok(())
}

fn run_cases(
    session: &Session,
    requests: &Mutex<Receiver<Request>>,
    replies: &Replies,
) -> Result<(), Unusable> {
    let next = || requests.lock().ok()?.recv().ok();
    let mut opened = None;
    while let Some(Request::Run(ticket, case)) = next() {
        // A lane that never gets a case costs no queue.
        let lane = match &mut opened {
            Some(lane) => lane,
            None => opened.insert(session.lane()?),
        };
        replies.send(&Reply::Started(ticket));
        let (observation, evidence) = lane.run(&case);
        let evidence = evidence.and_then(|it| serde_json::value::to_raw_value(&it).ok());
        platform::flush_driver_output();
        let finished =
            Finished { ticket, observation, evidence, is_context_usable: lane.is_sound() };
        replies.send(&Reply::Finished(Box::new(finished)));
    }
    Ok(())
}

#[derive(Clone)]
struct Replies(Arc<Mutex<Connection>>);

impl Replies {
    fn send(&self, reply: &Reply) {
        if !self.0.lock().is_ok_and(|channel| protocol::send(&*channel, reply).is_ok()) {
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
