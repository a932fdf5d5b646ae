//! Sends cases to workers, turns their replies, crashes and hangs into events, and replaces lost
//! workers.

use std::borrow::Borrow;
use std::time::{Duration, Instant};
use std::{mem, thread};

use super::capacity::Capacity;
use super::event::{self, CaseResult, PoolEvent};
use super::process::{self, Launcher, WorkerMessage};
use super::protocol::{Finished, Reply, Request};
use super::queue::{CaseQueue, QueuedCase, Requester};
use super::worker_state::{SentCase, WorkerState};
use super::{RunError, platform};
use crate::case::Case;
use crate::ops::{self, Setting};
use crate::outcome::{FailureRate, Observation, Outcome};
use crate::text::visible;

/// How many workers in a row may fail to start before the device counts as unusable.
const START_ATTEMPTS: u32 = 3;
/// A device may need a moment after the worker before was killed.
const START_PAUSE: Duration = Duration::from_millis(300);

/// How a worker was lost.
enum WorkerFailure {
    Died,
    Hung,
    /// cltest's own code panicked in it.
    Panicked(String),
    /// It sent a message that makes no sense.
    Corrupt(String),
    /// It could not make a context or a queue.
    Unusable(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorkerMode {
    Shared,
    /// Each case has a fresh worker to itself.
    Isolated,
}

/// Runs jobs, each of which holds a case. On Linux, workers end with the thread that started them.
pub struct WorkerPool<J: Borrow<Case>> {
    pub setting: Setting,
    /// From then on, no worker is given another case.
    pub deadline: Option<Instant>,
    /// From then on, no case is waited for.
    pub cutoff: Option<Instant>,
    launcher: Launcher,
    capacity: Capacity,
    /// The most memory that any job so far needs.
    largest_case: u64,
    /// In seconds, for cases without their own.
    timeout: f64,
    mode: WorkerMode,
    queue: CaseQueue<J>,
    workers: Vec<WorkerState<J>>,
    failed_starts: u32,
    /// Seconds so far, without those for which this process was stopped.
    now: f64,
    ticked: Instant,
}

impl<J: Borrow<Case>> WorkerPool<J> {
    pub fn new(launcher: Launcher, setting: Setting, capacity: Capacity, timeout: f64) -> Self {
        Self {
            setting,
            deadline: None,
            cutoff: None,
            largest_case: 0,
            launcher,
            capacity,
            timeout,
            mode: WorkerMode::Shared,
            queue: CaseQueue::default(),
            workers: Vec::new(),
            failed_starts: 0,
            now: 0.0,
            ticked: Instant::now(),
        }
    }

    pub fn push(&mut self, job: J) {
        let key = match self.mode {
            WorkerMode::Shared => crate::kernel::key(job.borrow()),
            WorkerMode::Isolated => xxhash_rust::xxh3::xxh3_64(job.borrow().id.as_bytes()),
        };
        let memory = ops::memory(job.borrow(), &self.setting);
        self.largest_case = self.largest_case.max(memory);
        self.queue.push(QueuedCase { job, key, memory });
    }

    /// How many may run at once.
    pub const fn jobs(&self) -> usize {
        self.capacity.jobs
    }

    /// How many jobs no worker has been given yet.
    pub fn waiting(&self) -> usize {
        self.queue.len()
    }

    /// From now on, jobs start in the order in which they are pushed, as far as their kernels allow.
    pub const fn keep_order(&mut self) {
        self.queue.keeps_order = true;
    }

    pub fn is_cut_off(&self) -> bool {
        self.cutoff.is_some_and(|cutoff| Instant::now() >= cutoff)
    }

    /// The jobs that have started and not ended, each with its seconds so far.
    pub fn running(&self) -> impl Iterator<Item = (&J, f64)> {
        let sent = self.workers.iter().flat_map(|state| &state.sent);
        sent.filter_map(|sent| Some((&sent.entry.job, self.now - sent.timed_since()?)))
    }

    /// Ends every worker, so that what follows meets fresh ones. Returns the unfinished jobs.
    pub fn restart(&mut self, mode: WorkerMode) -> Vec<J> {
        self.mode = mode;
        let mut jobs = Vec::new();
        for state in mem::take(&mut self.workers) {
            self.launcher.kill(state.worker);
            jobs.extend(state.sent.into_iter().map(|sent| sent.entry.job));
        }
        jobs.extend(self.queue.drain());
        jobs
    }

    /// Waits for the next event; `None` when every job has come back that will run.
    pub fn next(&mut self) -> Result<Option<PoolEvent<J>>, RunError> {
        loop {
            if platform::interrupted() {
                return Err(RunError::Interrupted);
            }
            self.tick();
            if self.is_cut_off() {
                return Ok(None);
            }
            if self.deadline.is_none_or(|deadline| self.ticked < deadline) {
                self.dispatch()?;
            }
            if self.workers.iter().all(|state| state.sent.is_empty()) {
                return Ok(None);
            }
            // Read pending messages before checking for timeouts, since a result may have arrived
            // already.
            let mut message = self.launcher.receive(false);
            if message.is_none() {
                if let Some(position) = self.workers.iter().position(|it| it.hangs(self.now)) {
                    return self.handle_failure(position, WorkerFailure::Hung).map(Some);
                }
                message = self.launcher.receive(true);
                self.tick();
            }
            if let Some((worker, message)) = message
                && let Some(position) = self.workers.iter().position(|it| it.worker.id == worker)
                && let Some(event) = self.handle_message(position, message)?
            {
                return Ok(Some(event));
            }
        }
    }

    /// Advances the clock by at most half a second, so that cases do not time out over Ctrl-Z or a
    /// suspend.
    fn tick(&mut self) {
        let before = mem::replace(&mut self.ticked, Instant::now());
        self.now += (self.ticked - before).as_secs_f64().min(0.5);
    }

    fn dispatch(&mut self) -> Result<(), RunError> {
        for position in (0..self.workers.len()).rev() {
            if self.workers[position].is_retiring && self.workers[position].sent.is_empty() {
                // Its successor needs the memory, and perhaps the device's only context.
                let state = self.remove(position);
                self.launcher.reap(state.worker);
            }
        }
        for position in 0..self.workers.len() {
            self.fill_worker(position);
        }
        while self.queue.len() > 0 && self.start_worker()? {
            self.fill_worker(self.workers.len() - 1);
        }
        Ok(())
    }

    fn fill_worker(&mut self, position: usize) {
        while self.mode == WorkerMode::Shared && self.workers[position].wants_more() {
            let state = &self.workers[position];
            let requester = Requester {
                worker: state.worker.id,
                threads: state.threads,
                has_idle_thread: state.sent.len() < state.threads,
                builds: state.sent.iter().filter(|sent| sent.has_to_build).count(),
                is_new: false,
                free_memory: self.free_memory(Some(position)),
            };
            let Some((entry, has_to_build)) = self.queue.take(requester, self.now) else { return };
            self.workers[position].send(entry, has_to_build, self.timeout, self.now);
        }
    }

    /// Starts one more worker, if the capacity allows it and a case is waiting for it.
    fn start_worker(&mut self) -> Result<bool, RunError> {
        let taken = self.workers.iter().map(|state| state.threads).sum();
        let Some(threads) = self.capacity.next_threads(self.workers.len(), taken) else {
            return Ok(false);
        };
        let threads = if self.mode == WorkerMode::Isolated { 1 } else { threads };
        let (worker, free_memory) = (self.launcher.next_id(), self.free_memory(None));
        let requester = Requester {
            worker,
            threads,
            has_idle_thread: true,
            builds: 0,
            is_new: true,
            free_memory,
        };
        let Some((entry, _)) = self.queue.take(requester, self.now) else { return Ok(false) };

        let mut state = WorkerState::new(self.launcher.start()?, threads);
        let (setting, trace) = (Box::new(self.setting.clone()), self.launcher.trace);
        state.worker.send(Request::Open { setting, threads, trace });
        state.send(entry, true, self.timeout, self.now);
        self.workers.push(state);
        Ok(true)
    }

    /// The memory left for one more case of a worker. Any case may run alone.
    fn free_memory(&self, asking: Option<usize>) -> u64 {
        if self.workers.iter().all(|state| state.sent.is_empty()) {
            return u64::MAX;
        }
        let held = self.workers.iter().enumerate().map(|(position, state)| {
            state.memory(state.threads - usize::from(asking == Some(position)))
        });
        held.fold(self.capacity.memory, u64::saturating_sub)
    }

    fn handle_message(
        &mut self,
        position: usize,
        message: WorkerMessage,
    ) -> Result<Option<PoolEvent<J>>, RunError> {
        let garbled =
            |how| WorkerFailure::Corrupt(format!("the worker's memory is corrupt: it sent {how}"));
        let failure = match message {
            WorkerMessage::Reply(Reply::Started(ticket)) => {
                match self.workers[position].start(ticket, self.now) {
                    Some(()) => return Ok(None),
                    None => garbled("an unknown case".to_owned()),
                }
            }
            WorkerMessage::Reply(Reply::Repeating(ticket, repetition)) => {
                match self.workers[position].repeat(ticket, repetition, self.now) {
                    Some(()) => return Ok(None),
                    None => garbled("an unknown case".to_owned()),
                }
            }
            WorkerMessage::Reply(Reply::Finished(finished)) => {
                match self.finish(position, *finished) {
                    Some(event) => return Ok(Some(event)),
                    None => garbled("an unknown case".to_owned()),
                }
            }
            WorkerMessage::Reply(Reply::Devices(_) | Reply::Fingerprint(_)) => {
                garbled("a list of devices".to_owned())
            }
            WorkerMessage::Reply(Reply::Unusable(why)) => WorkerFailure::Unusable(why),
            WorkerMessage::Reply(Reply::Panicked(panic)) => WorkerFailure::Panicked(panic),
            WorkerMessage::Garbled(error) => garbled(format!("an unreadable message ({error})")),
            WorkerMessage::Closed => WorkerFailure::Died,
        };
        self.handle_failure(position, failure).map(Some)
    }

    fn finish(&mut self, position: usize, finished: Finished) -> Option<PoolEvent<J>> {
        let Finished { ticket, observation, evidence, is_context_usable } = finished;
        let state = &mut self.workers[position];
        let SentCase { entry, has_to_build, .. } =
            state.finish(ticket, observation.seconds, self.now)?;
        self.queue.finished(state.worker.id, entry.key, has_to_build, observation.seconds);
        state.retire_if_over(self.capacity.worker_share(self.largest_case), self.now);
        self.failed_starts = 0;

        let rejected = event::reject_empty_pass(&observation);
        let is_cltest_bug = rejected.is_some();
        let observation = rejected.unwrap_or(observation);
        let passed = observation.outcome == Outcome::Pass;
        let preceded_by = if passed { Vec::new() } else { state.history.clone().into() };
        state.remember(entry.job.borrow());
        let is_context_usable = is_context_usable && !event::may_have_lost_context(&observation);
        let is_fatal = !is_context_usable && !passed;
        let result = CaseResult {
            job: entry.job,
            observation,
            evidence,
            is_fatal,
            is_cltest_bug,
            preceded_by,
        };

        if !is_context_usable {
            let unfinished = self.end_worker(position);
            let concurrent = self.requeue_unstarted(unfinished).map(|it| it.entry.job).collect();
            return Some(PoolEvent::WorkerLost { failed: vec![result], concurrent });
        }
        if self.mode == WorkerMode::Isolated {
            self.end_worker(position);
        }
        Some(PoolEvent::Finished(result))
    }

    /// Kills a worker, and returns the cases that it had not finished.
    fn end_worker(&mut self, position: usize) -> Vec<SentCase<J>> {
        let state = self.remove(position);
        self.launcher.kill(state.worker);
        state.sent
    }

    fn remove(&mut self, position: usize) -> WorkerState<J> {
        self.queue.forget(self.workers[position].worker.id);
        self.workers.remove(position)
    }

    /// Queues again the cases that had not started, and returns those that had.
    fn requeue_unstarted(&mut self, sent: Vec<SentCase<J>>) -> std::vec::IntoIter<SentCase<J>> {
        let (started, queued): (Vec<_>, _) = sent.into_iter().partition(|it| it.started.is_some());
        queued.into_iter().for_each(|sent| self.queue.push(sent.entry));
        started.into_iter()
    }

    fn handle_failure(
        &mut self,
        position: usize,
        failure: WorkerFailure,
    ) -> Result<PoolEvent<J>, RunError> {
        let mut state = self.remove(position);
        let (was_running, hung) = (state.is_running(), matches!(failure, WorkerFailure::Hung));
        let is_cltest_bug = matches!(failure, WorkerFailure::Panicked(_));
        let never_started = matches!(failure, WorkerFailure::Unusable(_))
            || (state.history.is_empty() && !was_running);
        let (reason, output) = match failure {
            WorkerFailure::Died => {
                let (status, output) = self.launcher.reap(state.worker);
                (format!("the worker died ({status})"), output)
            }
            WorkerFailure::Hung => {
                ("the worker hangs".to_owned(), self.launcher.kill(state.worker))
            }
            WorkerFailure::Panicked(panic) => {
                (event::cltest_bug(&panic), self.launcher.kill(state.worker))
            }
            WorkerFailure::Corrupt(why) | WorkerFailure::Unusable(why) => {
                (why, self.launcher.kill(state.worker))
            }
        };
        let reason = visible(&reason);
        if never_started {
            state.sent.into_iter().for_each(|sent| self.queue.push(sent.entry));
            return self.failed_to_start(&reason, &output);
        }
        if !was_running {
            // A driver's own threads can crash the worker between cases. The next case is then
            // blamed.
            match state.sent.first_mut() {
                Some(next) => next.started = Some(self.now),
                None => return Ok(PoolEvent::Warning(format!("between cases, {reason}"))),
            }
        }

        let (mut failed, mut concurrent) = (Vec::new(), Vec::new());
        for sent in self.requeue_unstarted(state.sent) {
            let mut observation = match hung {
                false => Observation::bare(Outcome::Crash, &reason),
                true if !was_running => Observation::bare(Outcome::Timeout, &reason),
                true if sent.is_overdue(self.now) => {
                    Observation::bare(Outcome::Timeout, format!("no result in {} s", sent.timeout))
                }
                true => {
                    concurrent.push(sent.entry.job);
                    continue;
                }
            };
            observation.seconds = sent.started.map_or(0.0, |started| self.now - started);
            observation.repeats = sent.repetition.map(|(number, _)| FailureRate::ending_in(number));
            observation.log = Some(output.clone()).filter(|output| !output.is_empty());
            let (job, preceded_by) = (sent.entry.job, state.history.clone().into());
            failed.push(CaseResult {
                job,
                observation,
                evidence: None,
                is_fatal: true,
                is_cltest_bug,
                preceded_by,
            });
        }
        Ok(PoolEvent::WorkerLost { failed, concurrent })
    }

    fn failed_to_start(&mut self, reason: &str, output: &str) -> Result<PoolEvent<J>, RunError> {
        if !self.workers.is_empty() {
            // Some devices allow only one context, or have memory for only a few.
            self.capacity.workers = self.workers.len();
            return Ok(PoolEvent::Warning(format!("going on with fewer workers: {reason}")));
        }
        self.failed_starts += 1;
        if self.failed_starts >= START_ATTEMPTS {
            return Err(process::unusable(&format!("cannot use the device: {reason}"), output));
        }
        thread::sleep(START_PAUSE);
        Ok(PoolEvent::Warning(format!("a worker could not start: {reason}")))
    }
}

impl<J: Borrow<Case>> Drop for WorkerPool<J> {
    fn drop(&mut self) {
        self.restart(WorkerMode::Shared);
    }
}
