//! One worker's cases: queued, started and done.

use std::borrow::Borrow;
use std::collections::VecDeque;

use super::clock::Clock;
use super::event::CaseResult;
use super::launcher::{Launcher, START_LIMIT};
use super::protocol::{Request, Ticket, WorkerId};
use super::queue::QueuedCase;
use crate::case::Case;
use crate::outcome::{FailureRate, Observation};

/// How many of a worker's latest cases are remembered.
const HISTORY: usize = 50;
/// How many cases a thread is given at once while they are quick, so that it never waits for one.
const DEPTH: usize = 4;
/// Cases slower than this many seconds are not given ahead: another worker may be free sooner.
const QUICK_SECONDS: f64 = 0.02;
/// A worker on a board is given about this many seconds of cases, so that it never waits for the link.
const REMOTE_SECONDS: f64 = 0.25;
/// The most cases that this may be for a thread.
const REMOTE_DEPTH: usize = 48;
/// Replacing a worker that has grown by fewer bytes would free too little to be worth its builds.
const LEAST_GROWTH: u64 = 64 << 20;
/// The most that a worker's first case may add to it without counting as growth: a compiler, mostly.
const MOST_FIRST_BYTES: u64 = 256 << 20;
/// A case that needs no more than this mostly reuses what earlier ones have freed.
pub const USUAL_CASE: u64 = 32 << 20;

pub struct WorkerState<J> {
    pub worker: WorkerId,
    pub threads: usize,
    /// Whether it has grown too large, so that it gets no more cases and ends after those it has.
    pub is_retiring: bool,
    /// In the order sent.
    pub sent: Vec<SentCase<J>>,
    /// The IDs of the cases that it finished, oldest first.
    pub history: VecDeque<String>,
    tickets: Ticket,
    is_quick: bool,
    /// For a worker on a board: the seconds of its recent cases, on average.
    remote_pace: Option<f64>,
    /// Since it last got work after having none, or finished a case. A board's own clock will not do,
    /// since its ticks may have waited unread.
    waiting: Clock,
    /// How many answers it awaits from the host, and since when. That is not the driver's time.
    awaited: usize,
    awaiting_since: f64,
    /// The bytes that it owns, and the fewest that a new worker would.
    owned: u64,
    least_owned: u64,
}

pub struct SentCase<J> {
    pub entry: QueuedCase<J>,
    pub has_to_build: bool,
    /// Whether it runs alone, since it may have taken the board down.
    pub is_suspect: bool,
    pub started: Option<f64>,
    /// In a case with `repeat`: the repetition that is running, and when that began.
    pub repetition: Option<(u32, f64)>,
    /// In seconds.
    pub timeout: f64,
    ticket: Ticket,
}

impl<J: Borrow<Case>> SentCase<J> {
    pub fn new(entry: QueuedCase<J>, has_to_build: bool, default_timeout: f64) -> Self {
        let timeout = entry.job.borrow().timeout.unwrap_or(default_timeout);
        Self {
            entry,
            has_to_build,
            is_suspect: false,
            started: None,
            repetition: None,
            timeout,
            ticket: 0,
        }
    }

    fn request(&self) -> Request {
        Request::Run(self.ticket, Box::new(self.entry.job.borrow().clone()))
    }

    /// When its timeout began to run.
    pub fn timed_since(&self) -> Option<f64> {
        let repetition = self.repetition.filter(|_| self.entry.job.borrow().times_each_repetition);
        repetition.map(|(_, began)| began).or(self.started)
    }

    /// Its result when its worker is gone, whose last `output` goes with it.
    pub fn fatal_result(
        self,
        mut observation: Observation,
        output: &str,
        now: f64,
    ) -> CaseResult<J> {
        observation.seconds = self.started.map_or(0.0, |started| now - started);
        observation.repeats = self.repetition.map(|(number, _)| FailureRate::ending_in(number));
        observation.log = Some(output.to_owned()).filter(|output| !output.is_empty());
        CaseResult {
            job: self.entry.job,
            observation,
            evidence: None,
            is_fatal: true,
            is_confirmed: false,
            is_cltest_bug: false,
            preceded_by: Vec::new(),
        }
    }

    pub fn is_overdue(&self, now: f64) -> bool {
        self.timed_since().is_some_and(|since| now - since > self.timeout)
    }
}

impl<J: Borrow<Case>> WorkerState<J> {
    pub fn new(worker: WorkerId, threads: usize, is_remote: bool) -> Self {
        let (sent, history) = Default::default();
        Self {
            worker,
            threads,
            is_retiring: false,
            sent,
            history,
            tickets: 0,
            is_quick: false,
            remote_pace: is_remote.then_some(QUICK_SECONDS),
            waiting: Clock::start(),
            awaited: 0,
            awaiting_since: 0.0,
            owned: 0,
            least_owned: u64::MAX,
        }
    }

    pub fn wants_more(&self) -> bool {
        let depth = match self.remote_pace {
            Some(seconds) => ((REMOTE_SECONDS / seconds) as usize).clamp(DEPTH, REMOTE_DEPTH),
            None if self.is_quick => DEPTH,
            None => 1,
        };
        !self.is_retiring && self.sent.len() < self.threads * depth
    }

    /// The memory of each of the `count` cases that need the most.
    pub fn largest_cases(&self, count: usize) -> impl Iterator<Item = u64> {
        let mut sizes: Vec<_> = self.sent.iter().map(|sent| sent.entry.memory).collect();
        sizes.sort_unstable();
        sizes.into_iter().rev().take(count)
    }

    /// What its cases may need beyond the usual. They may own it already, or not yet.
    pub fn unusual_memory(&self) -> u64 {
        let cases = self.largest_cases(self.threads);
        cases.map(|bytes| bytes.saturating_sub(USUAL_CASE)).fold(0, u64::saturating_add)
    }

    /// Returns the bytes that it owns; 0 where that cannot be read.
    pub fn measure(&mut self, launcher: &Launcher) -> u64 {
        self.owned = launcher.memory(self.worker).unwrap_or(self.owned);
        if self.owned > 0 && (self.is_running() || !self.history.is_empty()) {
            let to_come = if self.history.is_empty() { MOST_FIRST_BYTES } else { 0 };
            self.least_owned = self.least_owned.min(self.owned + to_come);
        }
        self.owned
    }

    /// The bytes that replacing it would free, if they are worth that.
    pub fn growth(&self) -> Option<u64> {
        let kept = self.owned.saturating_sub(self.unusual_memory());
        kept.checked_sub(self.least_owned).filter(|&bytes| bytes >= LEAST_GROWTH)
    }

    pub fn send(&mut self, mut sent: SentCase<J>, launcher: &Launcher) {
        if self.sent.is_empty() {
            self.waiting = Clock::start();
        }
        self.tickets += 1;
        sent.ticket = self.tickets;
        launcher.send(
            self.worker,
            if sent.is_suspect { Request::Announce(sent.ticket) } else { sent.request() },
        );
        self.sent.push(sent);
    }

    /// `None` if the worker was given no such case.
    pub fn start(&mut self, ticket: Ticket, now: f64, launcher: &Launcher) -> Option<()> {
        let sent = self.sent.iter_mut().find(|sent| sent.ticket == ticket)?;
        match (sent.is_suspect, sent.started) {
            (false, _) => sent.started = Some(now),
            (true, None) => {
                sent.started = Some(now);
                launcher.send(self.worker, sent.request());
                self.await_host(now);
            }
            (true, Some(_)) => self.resume(now),
        }
        Some(())
    }

    /// Stops its cases' timeouts, until [`Self::resume`] has been called as often.
    pub const fn await_host(&mut self, now: f64) {
        if self.awaited == 0 {
            self.awaiting_since = now;
        }
        self.awaited += 1;
    }

    pub fn resume(&mut self, now: f64) {
        self.awaited = self.awaited.saturating_sub(1);
        for sent in self.sent.iter_mut().filter(|_| self.awaited == 0) {
            for time in
                sent.started.iter_mut().chain(sent.repetition.as_mut().map(|(_, began)| began))
            {
                *time += now - time.max(self.awaiting_since);
            }
        }
    }

    /// `None` if the worker was given no such case.
    pub fn repeat(&mut self, ticket: Ticket, repetition: u32, now: f64) -> Option<()> {
        self.sent.iter_mut().find(|sent| sent.ticket == ticket)?.repetition =
            Some((repetition, now));
        Some(())
    }

    /// `None` if the worker was given no such case.
    pub fn finish(&mut self, ticket: Ticket, seconds: f64) -> Option<SentCase<J>> {
        let sent = self.sent.remove(self.sent.iter().position(|it| it.ticket == ticket)?);
        self.is_quick = sent.has_to_build || seconds < QUICK_SECONDS;
        if let Some(pace) = self.remote_pace.as_mut().filter(|_| !sent.has_to_build) {
            *pace += (seconds - *pace) / 8.0;
        }
        self.waiting = Clock::start();
        Some(sent)
    }

    pub fn remember(&mut self, case: &Case) {
        if self.history.len() == HISTORY {
            self.history.pop_front();
        }
        self.history.push_back(case.id.clone());
    }

    pub fn is_running(&self) -> bool {
        self.sent.iter().any(|sent| sent.started.is_some())
    }

    /// Whether a case is past its time, or the worker has long had cases and started none.
    pub fn hangs(&mut self, now: f64) -> bool {
        if self.awaited > 0 && now - self.awaiting_since < START_LIMIT.as_secs_f64() {
            return false;
        }
        let waits = !self.sent.is_empty() && !self.is_running();
        self.sent.iter().any(|sent| sent.is_overdue(now))
            || (waits && self.waiting.seconds() > START_LIMIT.as_secs_f64())
    }
}
