//! Takes a run from its first case to its last.

use std::borrow::Borrow;
use std::collections::HashMap;

use super::event::Event;
use super::ledger::{Doubt, Ledger};
use super::pool::{Mode, Pool};
use super::{RunError, rerun};
use crate::case::{Case, Cases, Planned};
use crate::journal::Earlier;
use crate::outcome::Outcome;

/// How many cases are expanded ahead. The more there are, the better they group by kernel.
const WINDOW: usize = 16_384;
/// How many failures may wait for their rerun.
const MOST_DOUBTS: usize = 4096;

impl Borrow<Case> for Planned {
    fn borrow(&self) -> &Case {
        &self.case
    }
}

pub struct Supervisor<'a> {
    pub pool: Pool<Planned>,
    pub ledger: Ledger<'a>,
    pub pedantic: bool,
    pub strict: bool,
    pub fail_fast: bool,
}

impl Supervisor<'_> {
    /// Runs the cases that have no record yet. With `fail_fast`, some may be left.
    pub fn run(&mut self, cases: &Cases, earlier: Earlier) -> Result<(), RunError> {
        let pedantic = self.pedantic;
        let all = || {
            cases.iter().map(move |mut planned| {
                planned.case.pedantic |= pedantic;
                planned
            })
        };
        self.inherit(&earlier, all());
        self.ledger.show();

        let result = self.run_all(all().filter(|it| !earlier.ids.contains(&it.case.id)).fuse());
        self.pool.restart(Mode::Together);
        if matches!(result, Err(RunError::Interrupted | RunError::Unusable(_))) {
            rerun::settle_certain(&mut self.ledger)?;
        }
        result
    }

    /// Takes over the failures that an earlier part of the run did not get to rerun.
    fn inherit(&mut self, earlier: &Earlier, all: impl Iterator<Item = Planned>) {
        let mut positions = HashMap::new();
        for (position, group) in earlier.unconfirmed.iter().enumerate() {
            positions.extend(group.iter().map(|record| (&record.id, position)));
            let is_fatal = group.iter().any(|record| record.observation.outcome != Outcome::Fail);
            self.ledger.doubts.push(Doubt { blamed: group.clone(), suspects: vec![], is_fatal });
        }
        if !positions.is_empty() {
            for planned in all {
                if let Some(&position) = positions.get(&planned.case.id) {
                    self.ledger.doubts[position].suspects.push(planned);
                }
            }
        }
        self.ledger.doubts.retain(|doubt| !doubt.suspects.is_empty());
    }

    fn run_all(&mut self, mut fresh: impl Iterator<Item = Planned>) -> Result<(), RunError> {
        let failing_before = self.ledger.tally.failing(self.strict);
        let (fail_fast, strict) = (self.fail_fast, self.strict);
        let must_stop =
            |ledger: &Ledger| fail_fast && ledger.tally.failing(strict) > failing_before;
        let most_doubts = if fail_fast { 1 } else { MOST_DOUBTS };

        loop {
            let mut is_done = false;
            while !is_done && !must_stop(&self.ledger) && self.ledger.doubts.len() < most_doubts {
                self.expand(&mut fresh)?;
                is_done = !self.step()?;
            }
            let unfinished = self.pool.restart(Mode::Together);
            rerun::settle_doubts(&mut self.pool, &mut self.ledger)?;
            if is_done || must_stop(&self.ledger) {
                return Ok(());
            }
            self.pool.restart(Mode::Together);
            unfinished.into_iter().for_each(|planned| self.pool.push(planned));
        }
    }

    /// Tops up the pool. Skips need no worker.
    fn expand(&mut self, fresh: &mut impl Iterator<Item = Planned>) -> Result<(), RunError> {
        while self.pool.waiting() < WINDOW
            && let Some(planned) = fresh.next()
        {
            match super::skipped(&planned.case, &self.pool.setting) {
                Some(skip) => self.ledger.settle(self.ledger.record(&planned, skip, false))?,
                None => self.pool.push(planned),
            }
            if super::platform::interrupted() {
                return Err(RunError::Interrupted);
            }
        }
        Ok(())
    }

    /// Deals with the pool's next event. False if it has no jobs left.
    fn step(&mut self) -> Result<bool, RunError> {
        let (ended, bystanders) = match self.pool.next()? {
            None => return Ok(false),
            Some(Event::Finished(ran)) => (vec![ran], Vec::new()),
            Some(Event::Incident { blamed, bystanders }) => (blamed, bystanders),
            Some(Event::Warning(warning)) => {
                self.ledger.progress.say(&format!("warning: {warning}"));
                return Ok(true);
            }
        };
        let free = self.ledger.enter(ended, bystanders)?;
        free.into_iter().for_each(|planned| self.pool.push(planned));
        Ok(true)
    }
}
