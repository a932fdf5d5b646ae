//! The main loop of a run: expands cases, records their results, and reruns failures.

use std::borrow::Borrow;
use std::collections::HashMap;

use super::event::PoolEvent;
use super::pool::{WorkerMode, WorkerPool};
use super::recorder::{PendingRerun, Recorder};
use super::time_budget::TimeBudget;
use super::{RunError, rerun};
use crate::case::Case;
use crate::expand::PlannedCase;
use crate::journal::{CutOffCase, ResumeState};
use crate::outcome::Outcome;

/// How many cases are expanded ahead. The more there are, the better they group by kernel.
const WINDOW: usize = 16_384;
/// The same with a budget, where the first cases matter most, for each job.
const ORDERED_WINDOW: usize = 256;
/// How many failures may wait for their rerun.
const MOST_PENDING: usize = 4096;

impl Borrow<Case> for PlannedCase {
    fn borrow(&self) -> &Case {
        &self.case
    }
}

pub struct Supervisor<'a> {
    pub pool: WorkerPool<PlannedCase>,
    pub recorder: Recorder<'a>,
    pub pedantic: bool,
    pub strict: bool,
    pub fail_fast: bool,
    pub budget: Option<TimeBudget>,
    /// The cases that were running when the budget ran out.
    pub cut_off: Vec<CutOffCase>,
}

impl Supervisor<'_> {
    /// Runs the `cases` that have no record yet. With `fail_fast` or a budget, some may be left.
    pub fn run<I: Iterator<Item = PlannedCase>>(
        &mut self,
        cases: impl Fn() -> I,
        earlier: ResumeState,
    ) -> Result<(), RunError> {
        let pedantic = self.pedantic;
        if self.budget.is_some() {
            self.pool.keep_order();
        }
        let all = || {
            cases().map(move |mut planned| {
                planned.case.pedantic |= pedantic;
                planned
            })
        };
        earlier.losses.iter().for_each(|loss| self.pool.suspects.add(loss));
        self.resume_pending(&earlier, all());
        self.recorder.show();

        let result = self.run_all(all().filter(|it| !earlier.ids.contains(&it.case.id)).fuse());
        self.pool.restart(WorkerMode::Shared);
        if matches!(result, Err(RunError::Interrupted | RunError::Unusable(_))) {
            rerun::commit_unambiguous(&mut self.recorder)?;
        }
        result
    }

    /// Takes over the failures that an earlier part of the run did not get to rerun.
    fn resume_pending(&mut self, earlier: &ResumeState, all: impl Iterator<Item = PlannedCase>) {
        let mut positions = HashMap::new();
        for (position, group) in earlier.unconfirmed.iter().enumerate() {
            positions.extend(group.iter().map(|record| (&record.id, position)));
            let is_fatal = group.iter().any(|record| record.observation.outcome != Outcome::Fail);
            self.recorder.pending.push(PendingRerun {
                failed: group.clone(),
                cases: vec![],
                is_fatal,
            });
        }
        if !positions.is_empty() {
            for planned in all {
                if let Some(&position) = positions.get(&planned.case.id) {
                    self.recorder.pending[position].cases.push(planned);
                }
            }
        }
        self.recorder.pending.retain(|rerun| !rerun.cases.is_empty());
    }

    fn run_all(
        &mut self,
        mut remaining: impl Iterator<Item = PlannedCase>,
    ) -> Result<(), RunError> {
        let failing_before = self.recorder.counts.failing(self.strict);
        let (fail_fast, strict) = (self.fail_fast, self.strict);
        let must_stop =
            |recorder: &Recorder| fail_fast && recorder.counts.failing(strict) > failing_before;
        let (most_pending, has_budget) =
            (if fail_fast { 1 } else { MOST_PENDING }, self.budget.is_some());
        // At the end of a budget there may be no time to find which of several cases is to blame.
        let must_rerun = |pending: &[PendingRerun]| {
            pending.len() >= most_pending
                || has_budget && pending.last().is_some_and(|it| it.failed.len() > 1)
        };

        self.pool.cutoff = self.budget.and_then(TimeBudget::end);

        loop {
            let mut is_done = false;
            self.pool.deadline = self.budget.and_then(TimeBudget::last_start);
            while !is_done && !must_stop(&self.recorder) && !must_rerun(&self.recorder.pending) {
                self.expand(&mut remaining)?;
                is_done = !self.step()?;
            }
            if let Some(budget) = self.budget.filter(|_| is_done) {
                self.cut_off.extend(self.pool.running().map(|(planned, seconds)| CutOffCase {
                    id: planned.case.id.clone(),
                    seconds,
                    may_hang: budget.may_hang(seconds) && !planned.case.is_known_to_be_fatal,
                }));
            }
            let unfinished = self.pool.restart(WorkerMode::Shared);
            self.pool.deadline = None;
            rerun::rerun_pending(&mut self.pool, &mut self.recorder)?;
            if is_done || must_stop(&self.recorder) {
                return Ok(());
            }
            self.pool.restart(WorkerMode::Shared);
            unfinished.into_iter().for_each(|planned| self.pool.push(planned));
        }
    }

    /// Tops up the pool. Skips need no worker.
    fn expand(
        &mut self,
        remaining: &mut impl Iterator<Item = PlannedCase>,
    ) -> Result<(), RunError> {
        while self.pool.waiting()
            < if self.budget.is_some() {
                WINDOW.min(ORDERED_WINDOW * self.pool.jobs())
            } else {
                WINDOW
            }
            && !self.budget.is_some_and(TimeBudget::is_spent)
            && let Some(planned) = remaining.next()
        {
            match super::skipped(&planned.case, &self.pool.setting) {
                Some(skip) => self.recorder.commit(self.recorder.record(&planned, skip, false))?,
                None => self.pool.push(planned),
            }
            if crate::platform::interrupted() {
                return Err(RunError::Interrupted);
            }
        }
        Ok(())
    }

    /// Deals with the pool's next event. False if it has no jobs left, or is cut off.
    fn step(&mut self) -> Result<bool, RunError> {
        let (ended, concurrent) = match self.pool.next()? {
            None => return Ok(false),
            Some(PoolEvent::Finished(result)) => (vec![result], Vec::new()),
            Some(PoolEvent::WorkerLost { failed, concurrent }) => (failed, concurrent),
            Some(PoolEvent::Loss(loss)) => {
                self.recorder.add_loss(&loss)?;
                return Ok(true);
            }
            Some(PoolEvent::Warning(warning)) => {
                self.recorder.progress.print(&format!("warning: {warning}"));
                return Ok(true);
            }
        };
        let free = self.recorder.add_results(ended, concurrent)?;
        free.into_iter().for_each(|planned| self.pool.push(planned));
        Ok(true)
    }
}
