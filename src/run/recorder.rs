//! Gives each result its verdict, and writes it to the journal or holds it for a rerun.

use super::event::CaseResult;
use super::progress::ProgressDisplay;
use crate::expand::PlannedCase;
use crate::journal::{CaseRecord, LossRecord, WriteError, Writer};
use crate::outcome::{Observation, Outcome};
use crate::plan::{Choice, Rule, Value};
use crate::verdict::{self, Verdict, VerdictDetails};

/// Counts of the cases that have their final record.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunCounts {
    pub cases: u64,
    pub regressions: u64,
    pub fixed: u64,
}

impl RunCounts {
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
pub struct PendingRerun {
    /// The records from the first attempt. They become final unless the rerun blames another case.
    pub failed: Vec<CaseRecord>,
    /// The cases to run again: those that failed, and any that ran beside them.
    pub cases: Vec<PlannedCase>,
    /// Whether the failure ended its worker.
    pub is_fatal: bool,
}

pub struct Recorder<'a> {
    pub writer: Writer,
    pub progress: ProgressDisplay,
    pub counts: RunCounts,
    pub rules: &'a [Rule],
    /// The shell command that runs the case with this ID alone.
    pub rerun: &'a dyn Fn(&str) -> String,
    /// Each is also in `unconfirmed.jsonl`, in case the run is killed.
    pub pending: Vec<PendingRerun>,
}

/// A result with its verdict under `rules`. `rerun` gives the command that runs a case alone.
pub fn case_record(
    planned: &PlannedCase,
    observation: Observation,
    is_cltest_bug: bool,
    rules: &[Rule],
    rerun: &dyn Fn(&str) -> String,
) -> CaseRecord {
    let VerdictDetails { verdict, reasons, past_bounds } = match is_cltest_bug {
        true => VerdictDetails::new(Verdict::Regression, None),
        false => verdict::judge(rules, &planned.rules, &observation),
    };
    let failed = !matches!(observation.outcome, Outcome::Pass | Outcome::Skip);
    CaseRecord {
        id: planned.case.id.clone(),
        axes: planned.axes(),
        uses: planned.uses.map(|features| Choice::from(Value::Using(features)).word.to_string()),
        verdict,
        observation,
        rules: planned.rules.clone(),
        known: reasons,
        past_bounds,
        reproduced: None,
        preceded_by: Vec::new(),
        rerun: failed.then(|| rerun(&planned.case.id)),
    }
}

impl Recorder<'_> {
    pub fn record(
        &self,
        planned: &PlannedCase,
        observation: Observation,
        is_cltest_bug: bool,
    ) -> CaseRecord {
        case_record(planned, observation, is_cltest_bug, self.rules, self.rerun)
    }

    /// Records cases that ended together, or holds them for a rerun. Returns the `concurrent` cases
    /// that can simply be queued again.
    pub fn add_results(
        &mut self,
        ended: Vec<CaseResult<PlannedCase>>,
        concurrent: Vec<PlannedCase>,
    ) -> Result<Vec<PlannedCase>, WriteError> {
        let is_fatal = ended.iter().any(|result| result.is_fatal);
        let is_confirmed = ended.iter().any(|result| result.is_confirmed);
        let (mut failed, mut cases) = (Vec::new(), Vec::new());
        for CaseResult { job, observation, evidence, is_cltest_bug, preceded_by, .. } in ended {
            let record =
                CaseRecord { preceded_by, ..self.record(&job, observation, is_cltest_bug) };
            if let Some(evidence) = evidence {
                self.writer.write_evidence(&record, &evidence)?;
            }
            failed.push(record);
            cases.push(job);
        }
        if matches!(&failed[..], [only] if is_confirmed || only.verdict != Verdict::Regression) {
            self.confirm(failed.remove(0), true)?;
            return Ok(concurrent);
        }
        self.writer.write_unconfirmed(&failed)?;
        cases.extend(concurrent);
        self.pending.push(PendingRerun { failed, cases, is_fatal });
        self.show();
        Ok(Vec::new())
    }

    /// Writes a failure's final record after its rerun.
    pub fn confirm(&mut self, record: CaseRecord, recurred: bool) -> Result<(), WriteError> {
        let reproduced = (record.verdict == Verdict::Regression).then_some(recurred);
        self.commit(CaseRecord { reproduced, ..record })
    }

    pub fn commit(&mut self, mut record: CaseRecord) -> Result<(), WriteError> {
        if record.reproduced != Some(false) {
            record.preceded_by.clear();
        }
        self.counts.add(&record);
        self.writer.write_case(record)?;
        self.show();
        Ok(())
    }

    pub fn add_loss(&mut self, loss: &LossRecord) -> Result<(), WriteError> {
        self.progress.print(&format!("warning: {loss}"));
        self.writer.write_loss(loss)
    }

    pub fn show(&mut self) {
        let pending = self.pending.len() as u64;
        self.progress.update(self.counts.cases + pending, self.counts.regressions + pending);
    }
}
