//! One worker's cases: queued, started and done.

use std::borrow::Borrow;
use std::collections::VecDeque;

use super::process::{START_LIMIT, Worker};
use super::protocol::{Request, Ticket};
use super::queue::QueuedCase;
use crate::case::Case;

/// How many of a worker's latest cases are remembered.
const HISTORY: usize = 50;
/// How many cases a thread is given at once while they are quick, so that it never waits for one.
const DEPTH: usize = 4;
/// Cases slower than this many seconds are not given ahead: another worker may be free sooner.
const QUICK_SECONDS: f64 = 0.02;
/// A worker's memory is read at most once in this many seconds.
const MEASURING_SECONDS: f64 = 0.1;
/// Replacing a worker that has grown by fewer bytes would free too little to be worth its builds.
const LEAST_GROWTH: u64 = 128 << 20;

pub struct WorkerState<J> {
    pub worker: Worker,
    pub threads: usize,
    /// Whether it has grown too large, so that it gets no more cases and ends after those it has.
    pub is_retiring: bool,
    /// In the order sent.
    pub sent: Vec<SentCase<J>>,
    /// The IDs of the cases that it finished, oldest first.
    pub history: VecDeque<String>,
    tickets: Ticket,
    is_quick: bool,
    /// When it last got work after having none, or finished a case.
    active: f64,
    /// The fewest bytes that it has held after a case.
    least_memory: u64,
    next_measuring: f64,
}

pub struct SentCase<J> {
    pub entry: QueuedCase<J>,
    pub has_to_build: bool,
    pub started: Option<f64>,
    /// In a case with `repeat`: the repetition that is running, and when that began.
    pub repetition: Option<(u32, f64)>,
    /// In seconds.
    pub timeout: f64,
    ticket: Ticket,
}

impl<J: Borrow<Case>> SentCase<J> {
    /// When its timeout began to run.
    pub fn timed_since(&self) -> Option<f64> {
        let repetition = self.repetition.filter(|_| self.entry.job.borrow().times_each_repetition);
        repetition.map(|(_, began)| began).or(self.started)
    }

    pub fn is_overdue(&self, now: f64) -> bool {
        self.timed_since().is_some_and(|since| now - since > self.timeout)
    }
}

impl<J: Borrow<Case>> WorkerState<J> {
    pub fn new(worker: Worker, threads: usize) -> Self {
        let (sent, history) = Default::default();
        Self {
            worker,
            threads,
            is_retiring: false,
            sent,
            history,
            tickets: 0,
            is_quick: false,
            active: 0.0,
            least_memory: u64::MAX,
            next_measuring: 0.0,
        }
    }

    pub fn wants_more(&self) -> bool {
        !self.is_retiring && self.sent.len() < self.threads * if self.is_quick { DEPTH } else { 1 }
    }

    /// The most memory that `threads` of its cases can hold at once.
    pub fn memory(&self, threads: usize) -> u64 {
        let mut sizes: Vec<_> = self.sent.iter().map(|sent| sent.entry.memory).collect();
        sizes.sort_unstable();
        sizes.into_iter().rev().take(threads).fold(0, u64::saturating_add)
    }

    /// Retires it if it has grown to hold more than `share` bytes beside its cases. Drivers leak, and
    /// keep memory that was released.
    pub fn retire_if_over(&mut self, share: u64, now: f64) {
        if now < self.next_measuring {
            return;
        }
        self.next_measuring = now + MEASURING_SECONDS;
        let Some(held) = self.worker.anonymous_memory() else { return };
        self.least_memory = self.least_memory.min(held);
        let limit = share.max(self.least_memory + LEAST_GROWTH);
        self.is_retiring |= held.saturating_sub(self.memory(self.threads)) > limit;
    }

    pub fn send(
        &mut self,
        entry: QueuedCase<J>,
        has_to_build: bool,
        default_timeout: f64,
        now: f64,
    ) {
        if self.sent.is_empty() {
            self.active = now;
        }
        self.tickets += 1;
        let case: &Case = entry.job.borrow();
        self.worker.send(Request::Run(self.tickets, Box::new(case.clone())));
        let timeout = case.timeout.unwrap_or(default_timeout);
        self.sent.push(SentCase {
            entry,
            has_to_build,
            started: None,
            repetition: None,
            timeout,
            ticket: self.tickets,
        });
    }

    /// `None` if the worker was given no such case.
    pub fn start(&mut self, ticket: Ticket, now: f64) -> Option<()> {
        self.sent.iter_mut().find(|sent| sent.ticket == ticket)?.started = Some(now);
        Some(())
    }

    /// `None` if the worker was given no such case.
    pub fn repeat(&mut self, ticket: Ticket, repetition: u32, now: f64) -> Option<()> {
        self.sent.iter_mut().find(|sent| sent.ticket == ticket)?.repetition =
            Some((repetition, now));
        Some(())
    }

    /// `None` if the worker was given no such case.
    pub fn finish(&mut self, ticket: Ticket, seconds: f64, now: f64) -> Option<SentCase<J>> {
        let sent = self.sent.remove(self.sent.iter().position(|it| it.ticket == ticket)?);
        self.is_quick = sent.has_to_build || seconds < QUICK_SECONDS;
        self.active = now;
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
    pub fn hangs(&self, now: f64) -> bool {
        let waits = !self.sent.is_empty() && !self.is_running();
        self.sent.iter().any(|sent| sent.is_overdue(now))
            || (waits && now - self.active > START_LIMIT.as_secs_f64())
    }
}
