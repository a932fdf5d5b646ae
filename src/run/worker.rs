//! The worker's side: the only process that loads OpenCL.

use std::fs::File;
use std::io;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, OnceLock};
use std::thread;

use super::fingerprint;
use super::protocol::{self, Finished, Reply, Request};
use crate::device::Spirv;
use crate::execute::CaseRunner;
use crate::kernel::{Source, SpirvModule};
use crate::opencl::{self, DriverExecutor, STACK_BYTES, Session, Unusable};
use crate::ops::Setting;
use crate::platform;

/// The hidden subcommand that makes `cltest` a worker.
pub const COMMAND: &str = "worker";

/// A message for each repetition slows short ones by a fifth, so a plan's `repeat` above this has none.
const MOST_ANNOUNCED: u32 = 1000;

static REPLIES: OnceLock<Mutex<File>> = OnceLock::new();
/// Where each module that was asked of the supervisor goes.
static MODULES: Mutex<Vec<Sender<SpirvModule>>> = Mutex::new(Vec::new());

/// Serves the supervisor until it goes away. Returns only if there is no supervisor.
pub fn serve() -> io::Result<()> {
    let connection = platform::become_worker()?;
    REPLIES.get_or_init(|| Mutex::new(connection.output));
    std::panic::set_hook(Box::new(|panic| {
        reply(&Reply::Panicked(panic.to_string()));
        platform::exit_now(1)
    }));

    let (queue, requests) = mpsc::channel();
    driver_thread().spawn(|| unless_usable(handle_requests(requests)))?;
    // This thread never enters the driver, so it sees the supervisor go even if the driver hangs.
    for request in protocol::receive(connection.input) {
        match request.expect("the supervisor sends requests") {
            Request::Compiled(number, module) => {
                _ = MODULES.lock().map(|all| all[number].send(module))
            }
            request => _ = queue.send(request),
        }
    }
    platform::exit_now(1)
}

fn driver_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

fn handle_requests(requests: Receiver<Request>) -> Result<(), Unusable> {
    let libraries = fingerprint::load_drivers();
    let (session, setting, threads) = loop {
        match requests.recv() {
            Ok(Request::ListDevices) => reply(&Reply::Devices(opencl::devices()?)),
            Ok(Request::Fingerprint(platform)) => {
                let entry_point = opencl::entry_point(platform);
                reply(&Reply::Fingerprint(fingerprint::of_driver(entry_point, &libraries)));
            }
            Ok(Request::Open { mut setting, threads, trace, is_remote }) => {
                setting.spirv_tools.on_host = is_remote.then_some(compile_on_host);
                break (
                    Session::open(&setting.device, setting.spare_bytes(), trace)?,
                    setting,
                    threads,
                );
            }
            _ => return Ok(()),
        }
    };
    let requests = Mutex::new(requests);
    let work = || unless_usable(run_cases(&session, &setting, &requests));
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
) -> Result<(), Unusable> {
    let next = || requests.lock().ok()?.recv().ok();
    let mut opened = None;
    while let Some(request @ (Request::Announce(ticket) | Request::Run(ticket, _))) = next() {
        // A thread that never gets a case costs no queue.
        let runner = match &mut opened {
            Some(runner) => runner,
            None => opened.insert(CaseRunner::new(setting, DriverExecutor::new(session)?)),
        };
        reply(&Reply::Started(ticket));
        let Request::Run(_, case) = request else { continue };
        let (observation, evidence) = runner.run(&case, |repetition| {
            if case.repeat <= MOST_ANNOUNCED || case.times_each_repetition {
                reply(&Reply::Repeating(ticket, repetition));
            }
        });
        let evidence = evidence.and_then(|it| serde_json::value::to_raw_value(&it).ok());
        platform::flush_driver_output();
        let &mut CaseRunner { is_context_usable, may_be_corrupt, .. } = runner;
        let finished =
            Finished { ticket, observation, evidence, is_context_usable, may_be_corrupt };
        reply(&Reply::Finished(Box::new(finished)));
    }
    Ok(())
}

fn compile_on_host(source: &Source, target: Spirv) -> SpirvModule {
    let ((sender, module), mut all) =
        (mpsc::channel(), MODULES.lock().expect("a panic ends the process"));
    all.push(sender);
    let number = all.len() - 1;
    drop(all);
    reply(&Reply::Compile(number, source.clone(), target));
    let module = module.recv().expect("its sender is kept");
    reply(&Reply::Resumed);
    module
}

fn reply(reply: &Reply) {
    let connection = REPLIES.get().and_then(|connection| connection.lock().ok());
    if connection.is_none_or(|connection| protocol::send(&*connection, reply).is_err()) {
        platform::exit_now(1)
    }
}

fn unless_usable(result: Result<(), Unusable>) {
    if let Err(unusable) = result {
        platform::flush_driver_output();
        reply(&Reply::Unusable(unusable.to_string()));
    }
}
