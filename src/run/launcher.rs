//! Gives a run its workers, on this machine or on a board, and reconnects to a board that was lost.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::RunError;
use super::clock::{Clock, TICK, wait_for};
use super::driver_log::DriverLog;
use super::machine::Machine;
use super::process::Processes;
use super::protocol::{Reply, Request, WorkerId, WorkerMessage};
use super::remote::{ConnectError, Link, Order, Remote};
use crate::device::Device;
use crate::platform;
use crate::text::visible;

/// How long a worker may take to load the driver and make a context.
pub const START_LIMIT: Duration = Duration::from_secs(120);
/// How long one try to reach a board may take. ssh may ask for a password in it.
const CONNECT_LIMIT: Duration = Duration::from_secs(60);
/// The least time that a try gets, however little of `--reconnect` is left.
const LEAST_CONNECT_LIMIT: Duration = Duration::from_secs(5);
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
/// How often the link may be lost in a row, with no result between.
pub const MOST_LOSSES: u32 = 5;

pub enum Event {
    Message(WorkerId, WorkerMessage),
    /// Every worker is gone with it. Holds how it was lost.
    LinkLost(String),
}

enum Workers {
    Here(Processes, Clock),
    /// There is no link after it was lost.
    OnBoard(Remote, Option<Box<Link>>),
}

/// Starts workers, receives their messages, and ensures that none outlives it.
pub struct Launcher {
    pub log: DriverLog,
    pub trace: bool,
    /// The one that has the workers.
    pub machine: Machine,
    workers: Workers,
    started: WorkerId,
    /// The worker that listed the devices, until it is given cases.
    spare: Option<WorkerId>,
    /// A platform's index and its driver's fingerprint, which a board must still have when it is back.
    driver: Option<(usize, String)>,
    /// The seconds of the links that were lost.
    earlier_seconds: f64,
}

impl Launcher {
    /// A board must answer at the first try.
    pub fn new(remote: Option<Remote>, trace: bool) -> Result<Self, RunError> {
        let mut launcher = Self::unconnected(remote, trace);
        launcher.open_link(CONNECT_LIMIT).map_err(|error| match error {
            ConnectError::NoAnswer(why) => {
                unless_interrupted(format!("cannot reach the board: {why}"))
            }
            ConnectError::OtherVersion(_) => RunError::Unusable(error.to_string()),
        })?;
        Ok(launcher)
    }

    /// One with workers of its own, on the same machine and driver.
    pub fn another(&self) -> Self {
        let remote = if let Workers::OnBoard(remote, _) = &self.workers {
            Some(remote.clone())
        } else {
            None
        };
        Self {
            machine: self.machine.clone(),
            driver: self.driver.clone(),
            ..Self::unconnected(remote, false)
        }
    }

    fn unconnected(remote: Option<Remote>, trace: bool) -> Self {
        let log = DriverLog::new(trace);
        let output = log.clone();
        let workers = match remote {
            Some(remote) => Workers::OnBoard(remote, None),
            None => Workers::Here(
                Processes::new(Arc::new(move |id, line| output.add(id, line))),
                Clock::start(),
            ),
        };
        let machine = Machine::here();
        Self {
            log,
            trace,
            machine,
            workers,
            started: 0,
            spare: None,
            driver: None,
            earlier_seconds: 0.0,
        }
    }

    pub const fn is_remote(&self) -> bool {
        matches!(self.workers, Workers::OnBoard(..))
    }

    const fn lacks_link(&self) -> bool {
        matches!(self.workers, Workers::OnBoard(_, None))
    }

    fn open_link(&mut self, limit: Duration) -> Result<(), ConnectError> {
        if let Workers::OnBoard(remote, link @ None) = &mut self.workers {
            self.machine =
                link.insert(Box::new(Link::connect(remote, &self.log, limit)?)).machine.clone();
        }
        Ok(())
    }

    fn close_link(&mut self) {
        if let Workers::OnBoard(_, link) = &mut self.workers {
            self.earlier_seconds += link.take().map_or(0.0, |link| link.seconds);
            self.spare = None;
        }
    }

    /// Waits for a board that was lost to come back, with its driver. Call it before starting a worker.
    pub fn reconnect(&mut self) -> Result<(), RunError> {
        let &Workers::OnBoard(Remote { reconnect: limit, .. }, None) = &self.workers else {
            return Ok(());
        };
        let start = Instant::now();
        loop {
            let left = limit.saturating_sub(start.elapsed());
            let why = match self.open_link(left.clamp(LEAST_CONNECT_LIMIT, CONNECT_LIMIT)) {
                // After a reboot, the driver may take longer than the link.
                Ok(()) => match self.check_driver() {
                    Ok(()) => return Ok(()),
                    Err(error) => error.to_string(),
                },
                Err(ConnectError::NoAnswer(why)) => why,
                Err(error) => return Err(RunError::Unusable(error.to_string())),
            };
            self.close_link();
            if start.elapsed() >= limit
                || wait_for(RECONNECT_PAUSE, || platform::interrupted().then_some(())).is_some()
            {
                let limit = humantime::format_duration(limit);
                return Err(unless_interrupted(format!(
                    "the board did not come back within {limit}: {why}"
                )));
            }
        }
    }

    fn check_driver(&mut self) -> Result<(), RunError> {
        match self.driver.clone() {
            Some((platform, earlier)) if self.ask_fingerprint(platform)? != earlier => {
                Err(RunError::Unusable("it has another build of the driver".into()))
            }
            _ => Ok(()),
        }
    }

    /// Asks a worker for every device. That worker is then the first to get cases.
    pub fn devices(&mut self) -> Result<Vec<Device>, RunError> {
        self.despite_losses(Self::ask_devices)
    }

    /// Asks the worker that listed `device` for a fingerprint of its driver's libraries, once.
    pub fn fingerprint(&mut self, device: &Device) -> Result<String, RunError> {
        if let Some((_, known)) = &self.driver {
            return Ok(known.clone());
        }
        let fingerprint = self.despite_losses(|it| it.ask_fingerprint(device.platform_index))?;
        self.driver = Some((device.platform_index, fingerprint.clone()));
        Ok(fingerprint)
    }

    fn despite_losses<T>(
        &mut self,
        ask: impl Fn(&mut Self) -> Result<T, RunError>,
    ) -> Result<T, RunError> {
        let mut losses = 0;
        loop {
            self.reconnect()?;
            losses += 1;
            match ask(self) {
                Err(_) if self.lacks_link() && losses < MOST_LOSSES => {}
                answer => return answer,
            }
        }
    }

    fn ask_devices(&mut self) -> Result<Vec<Device>, RunError> {
        self.ask(Request::ListDevices, |reply| match reply {
            Reply::Devices(devices) => Some(devices),
            _ => None,
        })
    }

    fn ask_fingerprint(&mut self, platform: usize) -> Result<String, RunError> {
        if self.spare.is_none() {
            self.ask_devices()?;
        }
        self.ask(Request::Fingerprint(platform), |reply| match reply {
            Reply::Fingerprint(fingerprint) => Some(fingerprint),
            _ => None,
        })
    }

    fn ask<T>(&mut self, request: Request, answer: fn(Reply) -> Option<T>) -> Result<T, RunError> {
        const NO_ANSWER: &str = "the driver did not list its devices";
        let worker = self.start()?;
        self.send(worker, request);
        let deadline = Instant::now() + START_LIMIT;
        let why = loop {
            let message = match self.receive(true) {
                Some(Event::Message(sender, message)) if sender == worker => message,
                Some(Event::LinkLost(how)) => break format!("{NO_ANSWER}: {how}"),
                _ if platform::interrupted() || Instant::now() > deadline => {
                    break NO_ANSWER.into();
                }
                _ => continue,
            };
            break match message {
                WorkerMessage::Reply(Reply::Unusable(why)) => why,
                WorkerMessage::Reply(Reply::Panicked(panic)) => super::event::cltest_bug(&panic),
                WorkerMessage::Reply(reply) => match answer(reply) {
                    Some(answer) => {
                        self.spare = Some(worker);
                        return Ok(answer);
                    }
                    None => NO_ANSWER.into(),
                },
                WorkerMessage::Garbled(_) => NO_ANSWER.into(),
                WorkerMessage::Ended { status, was_killed: true } if self.is_remote() => {
                    self.close_link();
                    format!("{NO_ANSWER}: its worker was killed ({status})")
                }
                WorkerMessage::Ended { status, .. } => {
                    format!("the driver crashed while listing its devices ({status})")
                }
            };
        };
        Err(unusable(&why, &self.kill(worker)))
    }

    /// The ID of the worker that [`Self::start`] will give.
    pub fn next_id(&self) -> WorkerId {
        self.spare.unwrap_or(self.started + 1)
    }

    /// A worker that has run no case.
    pub fn start(&mut self) -> Result<WorkerId, RunError> {
        if let Some(spare) = self.spare.take() {
            return Ok(spare);
        }
        self.started += 1;
        self.log.follow(self.started);
        match &self.workers {
            Workers::Here(processes, _) => {
                processes.start(self.started).map_err(RunError::Unusable)?
            }
            Workers::OnBoard(..) => self.order(Order::Start(self.started)),
        }
        Ok(self.started)
    }

    fn order(&self, order: Order) {
        if let Workers::OnBoard(_, Some(link)) = &self.workers {
            link.sender()(order);
        }
    }

    /// Never blocks. If the worker is dead, an [`Event`] will say so.
    pub fn send(&self, worker: WorkerId, request: Request) {
        match &self.workers {
            Workers::Here(processes, _) => processes.send(worker, request),
            Workers::OnBoard(..) => self.order(Order::Send(worker, request)),
        }
    }

    /// Has another thread make a request for a worker on a board, and send it.
    pub fn send_later(&self, worker: WorkerId, make: impl FnOnce() -> Request + Send + 'static) {
        if let Workers::OnBoard(_, Some(link)) = &self.workers {
            let send = link.sender();
            thread::spawn(move || send(Order::Send(worker, make())));
        }
    }

    /// The next event, perhaps of a worker that was killed. With `wait`, blocks for up to [`TICK`].
    pub fn receive(&mut self, wait: bool) -> Option<Event> {
        let limit = if wait { TICK } else { Duration::ZERO };
        let received = match &mut self.workers {
            Workers::Here(processes, _) => Ok(processes.receive(limit)),
            Workers::OnBoard(_, link) => link.as_mut()?.receive(limit),
        };
        match received {
            Ok(message) => message.map(|(worker, message)| Event::Message(worker, message)),
            Err(how) => {
                self.close_link();
                Some(Event::LinkLost(how))
            }
        }
    }

    /// The seconds that workers have had so far.
    pub fn now(&mut self) -> f64 {
        match &mut self.workers {
            Workers::Here(_, clock) => clock.seconds(),
            Workers::OnBoard(_, link) => {
                self.earlier_seconds + link.as_ref().map_or(0.0, |it| it.seconds)
            }
        }
    }

    /// False if the board may have gone down before that `time`, unnoticed so far.
    pub fn was_heard_since(&self, time: Instant) -> bool {
        !matches!(&self.workers, Workers::OnBoard(_, Some(link)) if link.heard < time)
    }

    /// The bytes that a worker holds.
    pub fn memory(&self, worker: WorkerId) -> Option<u64> {
        match &self.workers {
            Workers::Here(processes, _) => processes.memory(worker),
            Workers::OnBoard(_, link) => link.as_ref()?.memory.get(&worker).copied(),
        }
    }

    /// The bytes that this process owns on the workers' machine.
    pub fn own_memory(&self) -> u64 {
        if self.is_remote() { 0 } else { platform::own_memory().unwrap_or(0) }
    }

    /// Kills a worker without waiting for it to go. Returns the last of its output.
    pub fn kill(&mut self, worker: WorkerId) -> String {
        match &self.workers {
            Workers::Here(processes, _) => processes.kill(worker),
            Workers::OnBoard(..) => self.order(Order::Kill(worker)),
        }
        self.log.take_tail(worker)
    }

    /// Kills a worker, and lets it go before the next one starts.
    pub fn reap(&mut self, worker: WorkerId) {
        match &self.workers {
            Workers::Here(processes, _) => _ = processes.reap(worker),
            Workers::OnBoard(..) => self.order(Order::Reap(worker)),
        }
        self.log.take_tail(worker);
    }
}

fn unless_interrupted(why: String) -> RunError {
    if platform::interrupted() { RunError::Interrupted } else { RunError::Unusable(why) }
}

/// Why no case can run, with what the driver had to say.
pub fn unusable(why: &str, output: &str) -> RunError {
    let quoted = output.lines().map(|line| format!("\ndriver: {}", visible(line)));
    unless_interrupted(std::iter::once(why.to_owned()).chain(quoted).collect())
}
