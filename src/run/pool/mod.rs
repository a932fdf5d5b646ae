//! Sends cases to workers, turns their replies, crashes and hangs into events, and replaces lost
//! workers.

mod failure;
mod memory;

use std::borrow::Borrow;
use std::collections::VecDeque;
use std::mem;
use std::time::Instant;

use super::RunError;
use super::capacity::Capacity;
use super::event::{self, CaseResult, PoolEvent, WorkerFailure};
use super::launcher::{Event, Launcher, MOST_LOSSES};
use super::protocol::{Finished, Reply, Request, WorkerMessage};
use super::queue::{CaseQueue, LARGE_CASE, QueuedCase, Requester};
use super::suspects::Suspects;
use super::worker_state::{SentCase, WorkerState};
use crate::case::Case;
use crate::device::DeviceType;
use crate::ops::{self, Setting};
use crate::outcome::Outcome;
use crate::platform;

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
    pub launcher: Launcher,
    pub suspects: Suspects<J>,
    capacity: Capacity,
    /// The bytes that the run's processes own, and when they are next measured.
    owned: u64,
    next_measuring: f64,
    /// In seconds, for cases without their own.
    timeout: f64,
    mode: WorkerMode,
    queue: CaseQueue<J>,
    workers: Vec<WorkerState<J>>,
    failed_starts: u32,
    /// How often the board was lost since the last result.
    losses: u32,
    /// Those that are yet to be returned.
    events: VecDeque<PoolEvent<J>>,
    /// The launcher's seconds, when they were last read.
    now: f64,
}

impl<J: Borrow<Case>> WorkerPool<J> {
    pub fn new(launcher: Launcher, setting: Setting, capacity: Capacity, timeout: f64) -> Self {
        Self {
            setting,
            deadline: None,
            cutoff: None,
            owned: 0,
            next_measuring: 0.0,
            launcher,
            capacity,
            timeout,
            mode: WorkerMode::Shared,
            queue: CaseQueue::default(),
            workers: Vec::new(),
            failed_starts: 0,
            now: 0.0,
            suspects: Suspects::new(),
            losses: 0,
            events: VecDeque::new(),
        }
    }

    pub fn push(&mut self, job: J) {
        let case: &Case = job.borrow();
        // A case that ends its worker ends the others in it too, and may reset a GPU.
        let may_end_worker = self.mode == WorkerMode::Isolated || case.is_known_to_be_fatal;
        let runs_alone =
            may_end_worker && (self.capacity.jobs > self.capacity.workers || self.shares_gpu());
        let memory = if runs_alone { u64::MAX } else { ops::memory(case, &self.setting) };
        let key = match self.mode {
            WorkerMode::Isolated => xxhash_rust::xxh3::xxh3_64(case.id.as_bytes()),
            // A kernel's other cases do not wait behind one that waits for memory. An illegal call may
            // cost a worker, so those do not wait behind the others until the run's end.
            WorkerMode::Shared => {
                let kind = [
                    memory >= LARGE_CASE,
                    runs_alone,
                    !case.expect_error.is_empty() && !case.has_kernel(),
                ];
                kind.into_iter()
                    .fold(crate::kernel::key(case), |key, bit| key << 1 | u64::from(bit))
            }
        };
        self.enqueue(QueuedCase { job, key, memory });
    }

    fn shares_gpu(&self) -> bool {
        self.capacity.workers > 1 && self.setting.device.device_type == DeviceType::Gpu
    }

    fn enqueue(&mut self, entry: QueuedCase<J>) {
        match self.suspects.contains(entry.job.borrow()) {
            true => self.suspects.enqueue(entry),
            false => self.queue.push(entry),
        }
    }

    fn has_suspects(&self) -> bool {
        let is_running =
            |state: &WorkerState<J>| state.sent.first().is_some_and(|it| it.is_suspect);
        !self.suspects.waiting.is_empty() || self.workers.iter().any(is_running)
    }

    fn is_idle(&self) -> bool {
        self.workers.iter().all(|state| state.sent.is_empty())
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

    /// A case that may have taken the board down is never left without a result.
    pub fn is_cut_off(&self) -> bool {
        let has_passed = |cutoff| {
            Instant::now() >= cutoff && (self.is_idle() || self.launcher.was_heard_since(cutoff))
        };
        self.cutoff.is_some_and(has_passed) && !self.has_suspects() && self.events.is_empty()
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
        jobs.extend(self.suspects.waiting.drain(..).map(|entry| entry.job));
        jobs.extend(self.queue.drain());
        jobs
    }

    /// Waits for the next event; `None` when every job has come back that will run.
    pub fn next(&mut self) -> Result<Option<PoolEvent<J>>, RunError> {
        loop {
            if platform::interrupted() {
                return Err(RunError::Interrupted);
            }
            if let Some(event) = self.events.pop_front() {
                return Ok(Some(event));
            }
            if self.losses >= MOST_LOSSES {
                let why = format!("the board was lost {MOST_LOSSES} times with no result between");
                return Err(RunError::Unusable(why));
            }
            self.now = self.launcher.now();
            if self.is_cut_off() {
                return Ok(None);
            }
            if self.has_suspects() {
                self.dispatch_suspect()?;
            } else if self.deadline.is_none_or(|deadline| Instant::now() < deadline) {
                self.dispatch()?;
            }
            if self.is_idle() {
                return Ok(None);
            }
            // Read pending messages before checking for timeouts, since a result may have arrived
            // already.
            let mut received = self.launcher.receive(false);
            if received.is_none() {
                if let Some(position) = self.workers.iter_mut().position(|it| it.hangs(self.now)) {
                    return self.handle_failure(position, WorkerFailure::Hung).map(Some);
                }
                received = self.launcher.receive(true);
            }
            self.now = self.launcher.now();
            match received {
                Some(Event::Message(worker, message)) => {
                    if let Some(position) = self.workers.iter().position(|it| it.worker == worker)
                        && let Some(event) = self.handle_message(position, message)?
                    {
                        return Ok(Some(event));
                    }
                }
                Some(Event::LinkLost(how)) => {
                    return self.handle_loss(0..self.workers.len(), how).map(Some);
                }
                None => {}
            }
        }
    }

    fn dispatch(&mut self) -> Result<(), RunError> {
        for position in (0..self.workers.len()).rev() {
            if self.workers[position].is_retiring && self.workers[position].sent.is_empty() {
                // Its successor needs the memory, and perhaps the device's only context.
                let state = self.remove(position);
                self.launcher.reap(state.worker);
                self.next_measuring = 0.0;
            }
        }
        self.measure_memory();
        for position in 0..self.workers.len() {
            self.fill_worker(position);
        }
        while self.queue.len() > 0 && self.start_worker()? {
            self.fill_worker(self.workers.len() - 1);
        }
        // What is left waits for a worker to retire, or needs memory that one has kept.
        let is_stalled = self.is_idle() && self.queue.len() > 0;
        if is_stalled && (self.workers.iter().any(|it| it.is_retiring) || self.retire_most_grown())
        {
            return self.dispatch();
        }
        Ok(())
    }

    /// Sends the next suspect, once no other case is running.
    fn dispatch_suspect(&mut self) -> Result<(), RunError> {
        if !self.is_idle() {
            return Ok(());
        }
        if self.workers.is_empty() {
            self.launcher.reconnect()?;
            self.add_worker(self.capacity.next_threads(0, 0).unwrap_or(1))?;
        }
        if let Some(entry) = self.suspects.waiting.pop_front() {
            let mut sent = SentCase::new(entry, true, self.timeout);
            sent.is_suspect = true;
            self.workers[0].send(sent, &self.launcher);
        }
        Ok(())
    }

    fn fill_worker(&mut self, position: usize) {
        while self.mode == WorkerMode::Shared && self.workers[position].wants_more() {
            let state = &self.workers[position];
            let builds = state.sent.iter().filter(|sent| sent.has_to_build).count();
            // A board's only thread would wait for the link before and after each build.
            let works_ahead = self.launcher.is_remote() && state.threads == 1;
            let requester = Requester {
                worker: state.worker,
                threads: state.threads,
                has_idle_thread: state.sent.len() < state.threads || works_ahead && builds < 2,
                builds,
                is_new: false,
                free_memory: self.free_memory(Some(position)),
            };
            let Some((entry, is_unbuilt)) = self.queue.take(requester, self.now) else { return };
            let follows_build =
                works_ahead && state.sent.iter().any(|it| it.entry.key == entry.key);
            let has_to_build = is_unbuilt && !follows_build;
            self.workers[position]
                .send(SentCase::new(entry, has_to_build, self.timeout), &self.launcher);
        }
    }

    /// Starts one more worker, if the capacity allows it and a case is waiting for it.
    fn start_worker(&mut self) -> Result<bool, RunError> {
        let taken = self.workers.iter().map(|state| state.threads).sum();
        let Some(threads) = self.capacity.next_threads(self.workers.len(), taken) else {
            return Ok(false);
        };
        let threads = if self.mode == WorkerMode::Isolated { 1 } else { threads };
        self.launcher.reconnect()?;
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

        let position = self.add_worker(threads)?;
        self.workers[position].send(SentCase::new(entry, true, self.timeout), &self.launcher);
        Ok(true)
    }

    /// Returns its position.
    fn add_worker(&mut self, threads: usize) -> Result<usize, RunError> {
        let (worker, is_remote) = (self.launcher.start()?, self.launcher.is_remote());
        let (setting, trace) = (Box::new(self.setting.clone()), self.launcher.trace);
        self.launcher.send(worker, Request::Open { setting, threads, trace, is_remote });
        self.workers.push(WorkerState::new(worker, threads, is_remote));
        Ok(self.workers.len() - 1)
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
                match self.workers[position].start(ticket, self.now, &self.launcher) {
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
            WorkerMessage::Reply(Reply::Compile(number, source, target)) => {
                let tools = self.setting.spirv_tools.clone();
                let compile = move || Request::Compiled(number, tools.module(&source, target));
                self.launcher.send_later(self.workers[position].worker, compile);
                self.workers[position].await_host(self.now);
                return Ok(None);
            }
            WorkerMessage::Reply(Reply::Resumed) => {
                self.workers[position].resume(self.now);
                return Ok(None);
            }
            WorkerMessage::Reply(Reply::Devices(_) | Reply::Fingerprint(_)) => {
                garbled("a list of devices".to_owned())
            }
            WorkerMessage::Reply(Reply::Unusable(why)) => WorkerFailure::Unusable(why),
            WorkerMessage::Reply(Reply::Panicked(panic)) => WorkerFailure::Panicked(panic),
            WorkerMessage::Garbled(error) => garbled(format!("an unreadable message ({error})")),
            // Whatever ends the agent may end its workers first.
            WorkerMessage::Ended { status, was_killed: true } if self.launcher.is_remote() => {
                let how = format!("a worker on the board was killed ({status})");
                return self.handle_loss(position..position + 1, how).map(Some);
            }
            WorkerMessage::Ended { status, .. } => WorkerFailure::Died(status),
        };
        self.handle_failure(position, failure).map(Some)
    }

    fn finish(&mut self, position: usize, finished: Finished) -> Option<PoolEvent<J>> {
        let Finished { ticket, observation, evidence, is_context_usable, may_be_corrupt } =
            finished;
        let state = &mut self.workers[position];
        let SentCase { entry, has_to_build, is_suspect, .. } =
            state.finish(ticket, observation.seconds)?;
        match is_suspect {
            true => self.suspects.remove(entry.job.borrow()),
            false => {
                self.queue.finished(state.worker, entry.key, has_to_build, observation.seconds)
            }
        }
        (self.failed_starts, self.losses) = (0, 0);
        if entry.memory >= LARGE_CASE && !self.launcher.is_remote() {
            // The next large case gets this memory only if it is seen to be free before small ones take it.
            // A board's figures are those of its last tick, so they would still have this case in them.
            self.next_measuring = 0.0;
        }

        let rejected = event::reject_empty_pass(&observation);
        let is_cltest_bug = rejected.is_some();
        let observation = rejected.unwrap_or(observation);
        let passed = observation.outcome == Outcome::Pass;
        let preceded_by = if passed { Vec::new() } else { state.history.clone().into() };
        state.remember(entry.job.borrow());
        let has_lost_context = !is_context_usable || event::may_have_lost_context(&observation);
        let ends_worker = has_lost_context || may_be_corrupt;
        let is_fatal = ends_worker && !passed;
        let result = CaseResult {
            job: entry.job,
            observation,
            evidence,
            is_fatal,
            is_confirmed: false,
            is_cltest_bug,
            preceded_by,
        };

        if ends_worker {
            let mut concurrent = self.end_worker(position);
            if has_lost_context {
                concurrent.extend(self.end_workers_on_gpu());
            }
            return Some(PoolEvent::WorkerLost { failed: vec![result], concurrent });
        }
        if self.mode == WorkerMode::Isolated {
            self.end_worker(position);
        }
        Some(PoolEvent::Finished(result))
    }

    /// Kills a worker. Returns the jobs that it had started, and queues the others again.
    fn end_worker(&mut self, position: usize) -> Vec<J> {
        let state = self.remove(position);
        self.launcher.kill(state.worker);
        self.requeue_unstarted(state.sent).map(|sent| sent.entry.job).collect()
    }

    /// From now on there are no more than so many. If they may merge, their successors take over all threads.
    fn limit_workers(&mut self, most: usize) {
        self.capacity.workers = most;
        self.workers.iter_mut().for_each(|state| state.is_retiring |= self.capacity.may_merge);
    }

    fn remove(&mut self, position: usize) -> WorkerState<J> {
        self.queue.forget(self.workers[position].worker);
        self.workers.remove(position)
    }

    /// Queues again the cases that had not started, and returns those that had.
    fn requeue_unstarted(&mut self, sent: Vec<SentCase<J>>) -> std::vec::IntoIter<SentCase<J>> {
        let (started, queued): (Vec<_>, _) = sent.into_iter().partition(|it| it.started.is_some());
        queued.into_iter().for_each(|sent| self.enqueue(sent.entry));
        started.into_iter()
    }
}

impl<J: Borrow<Case>> Drop for WorkerPool<J> {
    fn drop(&mut self) {
        self.restart(WorkerMode::Shared);
    }
}
