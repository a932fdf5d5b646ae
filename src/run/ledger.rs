//! Turns what happened into records, and keeps count of them.

use super::event::Ran;
use super::progress::Progress;
use crate::case::Planned;
use crate::journal::{CaseRecord, WriteError, Writer};
use crate::outcome::{Observation, Outcome};
use crate::plan::Rule;
use crate::verdict::{self, Judgement, Verdict};

/// Counts of the settled cases.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub cases: u64,
    pub regressions: u64,
    pub fixed: u64,
}

impl Tally {
    pub fn add(&mut self, case: &CaseRecord) {
        self.cases += 1;
        self.regressions += u64::from(case.verdict == Verdict::Regression);
        self.fixed += u64::from(case.verdict == Verdict::Fixed);
    }

    /// How many cases fail the run.
    pub fn failing(&self, strict: bool) -> u64 {
        self.regressions + if strict { self.fixed } else { 0 }
    }
}

/// Failures that wait for their rerun.
pub struct Doubt {
    /// The records that stand unless the rerun clears them.
    pub blamed: Vec<CaseRecord>,
    /// The cases to run again: the blamed, and any that were in flight beside them.
    pub suspects: Vec<Planned>,
    /// Whether a worker was lost over it.
    pub is_fatal: bool,
}

pub struct Ledger<'a> {
    pub writer: Writer,
    pub progress: Progress,
    pub tally: Tally,
    pub rules: &'a [Rule],
    /// The shell command that runs the case with this ID alone.
    pub rerun: &'a dyn Fn(&str) -> String,
    /// Each is on disk from the moment that it arises.
    pub doubts: Vec<Doubt>,
}

impl Ledger<'_> {
    pub fn record(
        &self,
        planned: &Planned,
        observation: Observation,
        is_cltest_bug: bool,
    ) -> CaseRecord {
        let Judgement { verdict, reasons, past_bounds } = match is_cltest_bug {
            true => Judgement::new(Verdict::Regression, None),
            false => verdict::judge(self.rules, &planned.rules, &observation),
        };
        let failed = !matches!(observation.outcome, Outcome::Pass | Outcome::Skip);
        CaseRecord {
            id: planned.case.id.clone(),
            axes: planned.axes(),
            verdict,
            observation,
            rules: planned.rules.clone(),
            known: reasons,
            past_bounds,
            reproduced: None,
            preceded_by: Vec::new(),
            rerun: failed.then(|| (self.rerun)(&planned.case.id)),
        }
    }

    /// Settles cases that ended together, or holds them back for a rerun. Returns the bystanders
    /// that are free to run as if nothing had happened.
    pub fn enter(
        &mut self,
        ended: Vec<Ran<Planned>>,
        bystanders: Vec<Planned>,
    ) -> Result<Vec<Planned>, WriteError> {
        let is_fatal = ended.iter().any(|ran| ran.is_fatal);
        let (mut blamed, mut suspects) = (Vec::new(), Vec::new());
        for Ran { job, observation, evidence, is_cltest_bug, preceded_by, .. } in ended {
            let record =
                CaseRecord { preceded_by, ..self.record(&job, observation, is_cltest_bug) };
            if let Some(evidence) = evidence {
                self.writer.illustrate(&record, &evidence)?;
            }
            blamed.push(record);
            suspects.push(job);
        }
        if matches!(&blamed[..], [only] if only.verdict != Verdict::Regression) {
            self.settle(blamed.remove(0))?;
            return Ok(bystanders);
        }
        self.writer.hold(&blamed)?;
        suspects.extend(bystanders);
        self.doubts.push(Doubt { blamed, suspects, is_fatal });
        self.show();
        Ok(Vec::new())
    }

    /// Settles a failure after its rerun.
    pub fn confirm(&mut self, record: CaseRecord, recurred: bool) -> Result<(), WriteError> {
        let reproduced = (record.verdict == Verdict::Regression).then_some(recurred);
        self.settle(CaseRecord { reproduced, ..record })
    }

    pub fn settle(&mut self, mut record: CaseRecord) -> Result<(), WriteError> {
        if record.reproduced != Some(false) {
            record.preceded_by.clear();
        }
        self.tally.add(&record);
        self.writer.settle(record)?;
        self.show();
        Ok(())
    }

    pub fn show(&mut self) {
        let doubts = self.doubts.len() as u64;
        self.progress.update(self.tally.cases + doubts, self.tally.regressions + doubts);
    }
}
