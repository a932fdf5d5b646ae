//! What becomes of a worker's cases when the worker, or its board, is lost.

use std::borrow::Borrow;
use std::ops::Range;
use std::thread;
use std::time::Duration;

use super::WorkerPool;
use crate::case::Case;
use crate::journal::LossRecord;
use crate::outcome::{Observation, Outcome};
use crate::platform;
use crate::run::RunError;
use crate::run::event::{self, CaseResult, PoolEvent, WorkerFailure};
use crate::run::launcher::unusable;
use crate::run::suspects;
use crate::text::visible;

/// How many workers in a row may fail to start before the device counts as unusable.
const START_ATTEMPTS: u32 = 3;
/// A device may need a moment after the worker before was killed.
const START_PAUSE: Duration = Duration::from_millis(300);

impl<J: Borrow<Case>> WorkerPool<J> {
    /// For the workers at these `positions`, of which it is not known what ended them.
    pub(super) fn handle_loss(
        &mut self,
        positions: Range<usize>,
        how: String,
    ) -> Result<PoolEvent<J>, RunError> {
        // Ctrl-C ends the command too.
        if platform::interrupted() {
            return Err(RunError::Interrupted);
        }
        let mut loss = LossRecord { reason: how, running: Vec::new(), queued: Vec::new() };
        let (mut entries, mut failed) = (Vec::new(), Vec::new());
        for position in positions.rev() {
            let state = self.remove(position);
            let output = self.launcher.kill(state.worker);
            for sent in state.sent {
                let (case, has_started) = (sent.entry.job.borrow(), sent.started.is_some());
                if has_started && self.suspects.was_running(case) {
                    self.suspects.remove(case);
                    let crash = Observation::bare(
                        Outcome::Crash,
                        format!("twice during this case, {}", loss.reason),
                    );
                    failed.push(CaseResult {
                        is_confirmed: true,
                        ..sent.fatal_result(crash, &output, self.now)
                    });
                } else {
                    if has_started { &mut loss.running } else { &mut loss.queued }
                        .push(suspects::name(case));
                    entries.push(sent.entry);
                }
            }
        }
        self.suspects.add(&loss);
        entries.into_iter().for_each(|entry| self.enqueue(entry));
        // One event may kill the workers one by one.
        self.losses += u32::from(self.workers.is_empty());
        if !failed.is_empty() {
            self.losses = 0;
            self.events.push_back(PoolEvent::WorkerLost { failed, concurrent: Vec::new() });
        }
        Ok(PoolEvent::Loss(loss))
    }

    pub(super) fn handle_failure(
        &mut self,
        position: usize,
        failure: WorkerFailure,
    ) -> Result<PoolEvent<J>, RunError> {
        let mut state = self.remove(position);
        let (was_running, hung) = (state.is_running(), matches!(failure, WorkerFailure::Hung));
        let is_cltest_bug = matches!(failure, WorkerFailure::Panicked(_));
        let never_started = matches!(failure, WorkerFailure::Unusable(_))
            || (state.history.is_empty() && !was_running);
        let output = self.launcher.kill(state.worker);
        let reason = visible(&match failure {
            WorkerFailure::Died(status) => format!("the worker died ({status})"),
            WorkerFailure::Hung => "the worker hangs".to_owned(),
            WorkerFailure::Panicked(panic) => event::cltest_bug(&panic),
            WorkerFailure::Corrupt(why) | WorkerFailure::Unusable(why) => why,
        });
        if never_started {
            state.sent.into_iter().for_each(|sent| self.enqueue(sent.entry));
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
            let observation = match hung {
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
            self.suspects.remove(sent.entry.job.borrow());
            let (result, preceded_by) =
                (sent.fatal_result(observation, &output, self.now), state.history.clone().into());
            failed.push(CaseResult { is_cltest_bug, preceded_by, ..result });
        }
        self.losses = 0;
        concurrent.extend(self.end_workers_on_gpu());
        Ok(PoolEvent::WorkerLost { failed, concurrent })
    }

    /// What ends one worker may have hung or reset the GPU for all, and any of their cases may be to blame.
    /// Returns those that were running.
    pub(super) fn end_workers_on_gpu(&mut self) -> Vec<J> {
        let mut running = Vec::new();
        while self.shares_gpu() && !self.workers.is_empty() {
            running.extend(self.end_worker(0));
        }
        running
    }

    fn failed_to_start(&mut self, reason: &str, output: &str) -> Result<PoolEvent<J>, RunError> {
        if !self.workers.is_empty() {
            // Some devices allow only one context, or have memory for only a few.
            self.limit_workers(self.workers.len());
            return Ok(PoolEvent::Warning(format!("going on with fewer workers: {reason}")));
        }
        self.failed_starts += 1;
        if self.failed_starts >= START_ATTEMPTS {
            return Err(unusable(&format!("cannot use the device: {reason}"), output));
        }
        thread::sleep(START_PAUSE);
        Ok(PoolEvent::Warning(format!("a worker could not start: {reason}")))
    }
}
