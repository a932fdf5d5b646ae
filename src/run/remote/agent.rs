//! The board's end of a link. It never loads the driver.

use std::io::{self, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::frames::{self, FrameWriter};
use super::messages::{GREETING, Order, Report, SILENCE_LIMIT, VERSION};
use crate::platform;
use crate::run::clock::{Clock, TICK};
use crate::run::driver_log::lines;
use crate::run::machine::Machine;
use crate::run::process::Processes;
use crate::run::protocol::{Reply, WorkerMessage};

/// The hidden subcommand that makes `cltest` an agent. Every release must keep to it.
pub const COMMAND: &str = "agent";

/// Carries out the host's orders until the link ends, and then kills every worker. Returns only if no
/// order came.
pub fn serve() -> io::Result<()> {
    platform::use_terminal_as_pipe();
    writeln!(io::stdout(), "{GREETING}{VERSION}")?;
    let reports = Reports(Arc::new(Mutex::new(FrameWriter::new(io::stdout()))));
    let output = reports.clone();
    let processes = Processes::new(Arc::new(move |worker, line| {
        output.send(&Report::Output(worker, String::from_utf8_lossy(line).into()));
    }));
    let agent =
        Arc::new(Agent { processes, reports, has_heard: false.into(), is_leaving: false.into() });
    let mut orders = frames::receive(lines(io::stdin()), |_| ()).map_while(Result::ok);
    let [watching, reporting] = [(); 2].map(|()| Arc::clone(&agent));
    thread::Builder::new().spawn(move || watching.leave_after_silence())?;
    let first = orders.next().ok_or(io::Error::other("its standard input is closed"))?;
    agent.reports.send(&Report::Machine(Machine::here()));
    thread::Builder::new().spawn(move || reporting.report())?;
    [first].into_iter().chain(orders).for_each(|order| agent.carry_out(order));
    agent.leave()
}

#[derive(Clone)]
struct Reports(Arc<Mutex<FrameWriter<Stdout>>>);

impl Reports {
    /// If the host has gone, its orders end too.
    fn send(&self, report: &Report) {
        let _ = self.0.lock().map(|mut writer| writer.send(report));
    }
}

struct Agent {
    processes: Processes,
    reports: Reports,
    /// Whether an order has come since the last look.
    has_heard: AtomicBool,
    is_leaving: AtomicBool,
}

impl Agent {
    fn carry_out(&self, order: Order) {
        self.has_heard.store(true, Ordering::Relaxed);
        match order {
            Order::KeepAlive => {}
            Order::Start(worker) => {
                if let Err(why) = self.processes.start(worker) {
                    let message = WorkerMessage::Reply(Reply::Unusable(why));
                    self.reports.send(&Report::Message(worker, message));
                }
            }
            Order::Send(worker, request) => self.processes.send(worker, request),
            Order::Kill(worker) => self.processes.kill(worker),
            Order::Reap(worker) => _ = self.processes.reap(worker),
        }
    }

    fn report(&self) {
        let (mut clock, mut ticked) = (Clock::start(), 0.0);
        loop {
            let (message, now) = (self.processes.receive(TICK), clock.seconds());
            if now - ticked >= TICK.as_secs_f64() {
                let workers = self.processes.ids().into_iter();
                let memory = workers.filter_map(|id| Some((id, self.processes.memory(id)?)));
                self.reports.send(&Report::Tick(now - ticked, memory.collect()));
                ticked = now;
            }
            if let Some((worker, message)) = message
                && !self.is_leaving.load(Ordering::SeqCst)
            {
                self.reports.send(&Report::Message(worker, message));
            }
        }
    }

    /// A cable that is pulled out closes nothing, and leaves the other threads blocked.
    fn leave_after_silence(&self) {
        let mut silent = Duration::ZERO;
        while silent < SILENCE_LIMIT {
            thread::sleep(TICK);
            let has_heard = self.has_heard.swap(false, Ordering::Relaxed);
            silent = if has_heard { Duration::ZERO } else { silent + TICK };
        }
        self.leave()
    }

    fn leave(&self) -> ! {
        // The host must not take what follows for a crash.
        self.is_leaving.store(true, Ordering::SeqCst);
        self.processes.kill_all(Duration::from_secs(1));
        platform::exit_now(0)
    }
}
