//! The host's end of a link.

use std::collections::HashMap;
use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::agent;
use super::frames::{self, FrameWriter};
use super::messages::{GREETING, Order, Report, SILENCE_LIMIT, VERSION};
use crate::platform;
use crate::run::clock::{Clock, TICK, wait_for};
use crate::run::driver_log::{DriverLog, lines};
use crate::run::machine::Machine;
use crate::run::protocol::{WorkerId, WorkerMessage};
use crate::shell::quoted;
use crate::text::visible;

/// What the command itself prints is logged as this worker's.
const COMMAND_OUTPUT: WorkerId = 0;
/// How long the command may take to end by itself.
const END_LIMIT: Duration = Duration::from_secs(2);

/// How to reach a board.
#[derive(Clone)]
pub struct Remote {
    /// The words of the command that starts cltest there; at least one.
    pub command: Vec<String>,
    /// How long a board that was lost may take to come back.
    pub reconnect: Duration,
}

impl Remote {
    fn spawn(&self, argument: &str) -> io::Result<Child> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).arg(argument);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    }

    /// What a cltest that has no agent calls itself.
    fn version(&self) -> Option<String> {
        let mut child = self.spawn("--version").ok()?;
        if wait_for(SILENCE_LIMIT, || child.try_wait().transpose()).is_none() {
            return child.kill().ok().and(None);
        }
        lines(child.stdout?).find_map(|line| text_after("cltest ", &line))
    }
}

fn text_after(start: &str, line: &[u8]) -> Option<String> {
    Some(visible(String::from_utf8_lossy(line).split_once(start)?.1))
}

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("the board has cltest {0}, but this is {VERSION}; put the same one on both")]
    OtherVersion(String),
    #[error("{0}")]
    NoAnswer(String),
}

/// What the thread that reads the link finds.
enum Incoming {
    Version(String),
    Report(Report),
    Damaged,
}

/// Dropping it ends the agent and its workers.
pub struct Link {
    pub machine: Machine,
    /// The seconds that the agent has counted.
    pub seconds: f64,
    /// The bytes that each worker holds.
    pub memory: HashMap<WorkerId, u64>,
    /// When a report was last taken.
    pub heard: Instant,
    child: Child,
    /// `None` ends the orders.
    orders: Sender<Option<Order>>,
    incoming: Receiver<Incoming>,
    /// Since the last report.
    silence: Clock,
    errors: JoinHandle<()>,
    log: DriverLog,
}

impl Link {
    /// Starts the command, and waits for up to `limit` for its agent.
    pub fn connect(
        remote: &Remote,
        log: &DriverLog,
        limit: Duration,
    ) -> Result<Self, ConnectError> {
        let no_answer = |why: String| {
            ConnectError::NoAnswer(format!("`{}` {why}", visible(&quoted(&remote.command))))
        };
        let (mut link, begin) = Self::spawn(remote, log)
            .map_err(|error| no_answer(format!("cannot be run: {error}")))?;
        let start = Instant::now();
        let why = loop {
            match link.incoming.recv_timeout(TICK) {
                Ok(Incoming::Version(version)) if version == VERSION => _ = begin.send(()),
                Ok(Incoming::Version(version)) => return Err(ConnectError::OtherVersion(version)),
                Ok(Incoming::Report(Report::Machine(machine))) => {
                    (link.machine, link.silence) = (machine, Clock::start());
                    log.follow(COMMAND_OUTPUT);
                    return Ok(link);
                }
                Err(RecvTimeoutError::Timeout)
                    if start.elapsed() < limit && !platform::interrupted() => {}
                Err(RecvTimeoutError::Timeout) => {
                    break format!("gave no answer in {} s", limit.as_secs());
                }
                Err(RecvTimeoutError::Disconnected) => {
                    break format!("ended ({})", link.exit_status());
                }
                Ok(_) => break "changes what passes through it".into(),
            }
        };
        let output = log.take_tail(COMMAND_OUTPUT);
        if output.contains("unrecognized subcommand")
            && let Some(version) = remote.version()
        {
            return Err(ConnectError::OtherVersion(version));
        }
        let lines = output.lines().filter(|line| !line.trim().is_empty());
        Err(no_answer(lines.fold(why, |text, line| format!("{text}\nremote: {}", visible(line)))))
    }

    /// No order goes out until the second result is used, since a terminal would echo it.
    fn spawn(remote: &Remote, log: &DriverLog) -> io::Result<(Self, Sender<()>)> {
        log.follow(COMMAND_OUTPUT);
        let mut child = remote.spawn(agent::COMMAND)?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((input, output), errors) = pipes.expect("they are piped");

        let ((orders, queue), (begin, begun)) = (mpsc::channel(), mpsc::channel());
        thread::Builder::new().spawn(move || {
            let next = || match queue.recv_timeout(Duration::from_secs(1)) {
                Err(RecvTimeoutError::Timeout) => Some(Order::KeepAlive),
                order => order.ok()?,
            };
            let (mut writer, first) =
                (FrameWriter::new(input), begun.recv().ok().map(|()| Order::KeepAlive)?);
            [first]
                .into_iter()
                .chain(std::iter::from_fn(next))
                .try_for_each(|it| writer.send(&it).ok())
        })?;
        let ((sender, incoming), own_log) = (mpsc::channel(), log.clone());
        thread::Builder::new().spawn(move || read(output, &sender, &own_log))?;
        let own_log = log.clone();
        let errors = thread::Builder::new()
            .spawn(move || lines(errors).for_each(|line| own_log.add(COMMAND_OUTPUT, &line)))?;

        let link = Self {
            machine: Machine::default(),
            seconds: 0.0,
            memory: HashMap::new(),
            heard: Instant::now(),
            child,
            orders,
            incoming,
            silence: Clock::start(),
            errors,
            log: log.clone(),
        };
        Ok((link, begin))
    }

    /// A way to give orders from any thread. It never blocks.
    pub fn sender(&self) -> impl Fn(Order) + Send + use<> {
        let orders = self.orders.clone();
        move |order| _ = orders.send(Some(order))
    }

    /// The next message from any worker, if one comes within `limit`. The error says how the link was lost.
    pub fn receive(
        &mut self,
        limit: Duration,
    ) -> Result<Option<(WorkerId, WorkerMessage)>, String> {
        let start = Instant::now();
        loop {
            let report = match self.incoming.recv_timeout(limit.saturating_sub(start.elapsed())) {
                Ok(Incoming::Report(report)) => report,
                Ok(_) => return Err("a message on the link was damaged".into()),
                Err(RecvTimeoutError::Timeout)
                    if self.silence.seconds() < SILENCE_LIMIT.as_secs_f64() =>
                {
                    return Ok(None);
                }
                Err(RecvTimeoutError::Timeout) => {
                    return Err(format!("the board was silent for {} s", SILENCE_LIMIT.as_secs()));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let (status, output) = (self.exit_status(), self.log.take_tail(COMMAND_OUTPUT));
                    let said = output.lines().last().map(|line| format!(": {line}"));
                    return Err(visible(&format!(
                        "the link dropped ({status}){}",
                        said.unwrap_or_default()
                    )));
                }
            };
            (self.silence, self.heard) = (Clock::start(), Instant::now());
            match report {
                Report::Message(worker, message) => return Ok(Some((worker, message))),
                Report::Tick(seconds, memory) => {
                    (self.seconds, self.memory) = (self.seconds + seconds, memory)
                }
                Report::Machine(_) | Report::Output(..) => {}
            }
        }
    }

    /// Waits a little for the command, and for the rest of its errors.
    fn exit_status(&mut self) -> String {
        let status = wait_for(END_LIMIT, || self.child.try_wait().transpose()).and_then(Result::ok);
        wait_for(TICK, || self.errors.is_finished().then_some(()));
        status.map_or("no exit status".into(), platform::describe_exit)
    }
}

/// Passes on the agent's version and reports, and logs all else.
fn read(output: impl Read, sender: &Sender<Incoming>, log: &DriverLog) -> Option<()> {
    let (mut lines, chatter) = (lines(output), |line: &[u8]| log.add(COMMAND_OUTPUT, line));
    let version = lines.find_map(|line| {
        let version = text_after(GREETING, &line);
        version.is_none().then(|| chatter(&line));
        version
    })?;
    sender.send(Incoming::Version(version)).ok()?;
    for report in frames::receive(lines, chatter) {
        match report {
            Ok(Report::Output(worker, line)) => log.add(worker, line.as_bytes()),
            Ok(report) => sender.send(Incoming::Report(report)).ok()?,
            Err(_) => return sender.send(Incoming::Damaged).ok(),
        }
    }
    Some(())
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.orders.send(None);
        self.exit_status();
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
