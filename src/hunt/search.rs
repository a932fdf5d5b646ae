//! The main loop of a hunt.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use super::findings::{Findings, Signature};
use super::source::CaseSource;
use crate::expand::PlannedCase;
use crate::journal::{CaseRecord, HuntTotals, Writer};
use crate::ops::{self, Setting, sequence};
use crate::outcome::{Evidence, Outcome};
use crate::plan::Rule;
use crate::plan::value::Op;
use crate::platform::interrupted;
use crate::run::{
    CaseResult, PoolEvent, ProgressDisplay, RunError, Runner, WorkerPool, case_record,
};
use crate::shrink::{Ending, Fault, PLAN_FILE, Reduction};
use crate::text::count;
use crate::verdict::Verdict;

/// How long one failure is shrunk for, at most and at least. A race is slow to shrink, because each
/// candidate runs many times.
const SHRINKING: [Duration; 2] = [Duration::from_secs(90), Duration::from_secs(3)];
const HANGS_TO_SHRINK: u32 = 6;
/// A hunt ends after this many skips in a row, if no case has run.
const MOST_SKIPS: u64 = 20_000;

pub struct Hunt<'a> {
    pub pool: WorkerPool<PlannedCase>,
    /// How many cases wait for a worker.
    pub window: usize,
    pub source: CaseSource<'a>,
    pub rules: &'a [Rule],
    pub writer: Writer,
    pub findings: Findings,
    pub progress: ProgressDisplay,
    pub started: Instant,
    pub time: Duration,
    /// In seconds, for cases without their own.
    pub timeout: f64,
    pub pedantic: bool,
    pub fail_fast: bool,
    /// The shell command that runs a plan on a seed; without a plan, the hunt's case with this ID.
    pub rerun: &'a dyn Fn(Result<&Path, &str>, u64) -> String,
    pub totals: HuntTotals,
    /// The reasons of the known faults that have a record, and the IDs of all records.
    pub recorded: HashSet<String>,
    pub spent_shrinking: Duration,
}

impl Hunt<'_> {
    /// Runs until the time is up, and the running cases have ended, since one of them may hang. The
    /// totals are then those of all that ran, even after an error.
    pub fn run(&mut self) -> Result<(), RunError> {
        self.pool.deadline = self.started.checked_add(self.time);
        let result = self.run_cases();
        self.totals.was_stopped = result.is_err();
        self.totals.findings = self
            .findings
            .all
            .iter()
            .map(|it| (it.folder.display().to_string(), it.cases))
            .collect();
        result
    }

    fn run_cases(&mut self) -> Result<(), RunError> {
        while !(self.fail_fast && self.totals.failed > 0) {
            self.top_up()?;
            let result = match self.pool.next()? {
                None => break,
                Some(PoolEvent::Finished(result)) => result,
                Some(PoolEvent::WorkerLost { failed, .. }) => self.culprit(failed),
                Some(PoolEvent::Loss(loss)) => {
                    self.progress.print(&format!("warning: {loss}"));
                    self.writer.write_loss(&loss)?;
                    continue;
                }
                Some(PoolEvent::Warning(warning)) => {
                    self.progress.print(&format!("warning: {warning}"));
                    continue;
                }
            };
            self.take(result)?;
            self.show();
        }
        Ok(())
    }

    /// Of the cases that a lost worker was running, the one that ends a worker of its own in the same
    /// way. If none does, the first.
    fn culprit(&self, mut suspects: Vec<CaseResult<PlannedCase>>) -> CaseResult<PlannedCase> {
        if suspects.len() > 1 {
            let mut runner = self.runner();
            for position in 0..suspects.len() {
                if self.started.elapsed() > self.time + SHRINKING[1] {
                    break;
                }
                let CaseResult { job, observation: first, .. } = &suspects[position];
                // Shrinking meets the same error, but records the case first.
                let Ok((alone, _)) = runner.run(&job.case) else { break };
                if alone.outcome == first.outcome {
                    return suspects.swap_remove(position);
                }
            }
        }
        suspects.swap_remove(0)
    }

    /// One with a worker of its own.
    fn runner(&self) -> Runner {
        Runner::new(self.pool.launcher.another(), self.pool.setting.clone(), self.timeout)
    }

    fn top_up(&mut self) -> Result<(), RunError> {
        let mut skips = 0;
        while self.pool.waiting() < self.window
            && skips < MOST_SKIPS
            && self.started.elapsed() < self.time
        {
            let Some(mut planned) = self.source.next() else { break };
            planned.case.pedantic |= self.pedantic;
            match ops::skip_reason(&planned.case, &self.pool.setting) {
                Some(_) => (self.totals.skipped, skips) = (self.totals.skipped + 1, skips + 1),
                None => self.pool.push(planned),
            }
            if interrupted() {
                return Err(RunError::Interrupted);
            }
        }
        Ok(())
    }

    fn show(&mut self) {
        let (HuntTotals { passed, failed, known, coverage, .. }, elapsed) =
            (&self.totals, self.started.elapsed());
        let left = Duration::from_secs(self.time.saturating_sub(elapsed).as_secs());
        let message = format!(
            "{} left: {}, {}, {}",
            humantime::format_duration(left),
            count((passed + failed + known) as usize, "case"),
            count(coverage.sequences as usize, "sequence"),
            count(self.findings.all.len(), "finding"),
        );
        self.progress.show(elapsed.as_secs(), message);
    }

    fn take(
        &mut self,
        CaseResult { job, observation, evidence, is_cltest_bug, preceded_by, .. }: CaseResult<
            PlannedCase,
        >,
    ) -> Result<(), RunError> {
        self.source.charge(job.case.op, observation.seconds);
        self.totals.samples += observation.samples;
        observation.coverage.iter().for_each(|it| self.totals.coverage.add(it));
        let seed = self.pool.setting.seed_of(&job.case);
        self.totals.seeds = self.totals.seeds.max(seed.wrapping_sub(self.pool.setting.seed) + 1);
        let record = case_record(&job, observation, is_cltest_bug, self.rules, &|id| {
            (self.rerun)(Err(id), seed)
        });
        match (record.verdict, record.observation.outcome) {
            (Verdict::Regression, _) => {
                self.totals.failed += 1;
                let evidence = evidence.and_then(|json| serde_json::from_str(json.get()).ok());
                return self.examine(&job, CaseRecord { preceded_by, ..record }, evidence);
            }
            (Verdict::Known | Verdict::Flaky, _) => {
                self.totals.known += 1;
                if self.recorded.insert(record.known.join("\n"))
                    && self.recorded.insert(record.id.clone())
                {
                    self.writer.write_case(record)?;
                }
            }
            (_, Outcome::Skip) => self.totals.skipped += 1,
            _ => self.totals.passed += 1,
        }
        Ok(())
    }

    /// Shrinks a failure, unless it is likely to be an earlier finding again.
    fn examine(
        &mut self,
        planned: &PlannedCase,
        record: CaseRecord,
        evidence: Option<Evidence>,
    ) -> Result<(), RunError> {
        let (case, faults) = (&planned.case, Fault::all(&record.observation));
        // The evidence is of the fault that gave the example.
        let shown = record
            .observation
            .failure
            .as_ref()
            .and_then(|it| it.example_of.as_deref())
            .map(Fault::named);
        let new = shown.iter().chain(&faults).find(|it| !it.is_among(&case.known_causes));
        let Some(fault) = new.or(faults.first()) else { return Ok(()) };
        let setting =
            Setting { seed: self.pool.setting.seed_of(case), ..self.pool.setting.clone() };
        let number = evidence
            .as_ref()
            .and_then(|it| it.witness.as_ref())
            .filter(|_| case.op == Op::Sequence);
        let failed = number.and_then(|it| sequence::pinned(case, &setting, it.sequence).ok());
        // A long sequence has the steps of any finding, so it is shrunk all the same while that has
        // taken under a third of the time.
        let has_time = case.op == Op::Sequence
            && (3 * self.spent_shrinking..self.time).contains(&self.started.elapsed());
        let mut signature = Signature::of(fault, failed.as_ref().unwrap_or(case));
        if case.is_generated() && failed.is_none() {
            signature = signature.with_any_steps();
        }
        if let Some(finding) = self.findings.likely(&signature).filter(|_| !has_time) {
            finding.cases += 1;
            return Ok(());
        }

        self.progress.print(&format!(
            "shrinking {}, which shows {}",
            case.id,
            fault.shown_in(&record.observation)
        ));
        let (start, [most, least]) = (Instant::now(), SHRINKING);
        let left = self.time.saturating_sub(self.started.elapsed());
        let limit = match fault {
            // Each candidate that hangs takes the whole timeout, and so does the last one again.
            Fault::Hang => {
                let each = Duration::try_from_secs_f64(case.timeout.unwrap_or(self.timeout))
                    .unwrap_or(left);
                left.saturating_sub(each.saturating_mul(2))
                    .min(each.saturating_mul(HANGS_TO_SHRINK))
            }
            _ => left.clamp(least, most),
        };
        let reduction = Reduction::search(
            planned,
            (record.observation.clone(), evidence),
            fault.clone(),
            (self.runner(), &setting, self.timeout),
            limit,
        )?;
        self.spent_shrinking += start.elapsed();
        if let Some(folder) = self.findings.add(fault, &reduction)? {
            self.progress.print(&format!("found {}", folder.display()));
            if let Some(sequence) = &reduction.failing.case.sequence
                && reduction.ending == Ending::Finished
                && reduction.failing.observation.outcome != Outcome::Fail
            {
                self.source.leave_out(sequence, format!("The steps of {}", folder.display()));
            }
            self.record_finding(record, &reduction, &folder)?;
        }
        reduction.error.map_or(Ok(()), Err)
    }

    /// Records the shrunk case in place of the `first` that failed.
    fn record_finding(
        &mut self,
        first: CaseRecord,
        reduction: &Reduction,
        folder: &Path,
    ) -> Result<(), RunError> {
        let (failing, is_repeated) = (&reduction.failing, reduction.ending != Ending::NotRepeated);
        let mut record = match is_repeated {
            false => CaseRecord { reproduced: Some(false), ..first },
            // Its sequences depend on the overlays, which only the first command names.
            true if failing.case.is_generated() => CaseRecord { reproduced: Some(true), ..first },
            true => CaseRecord {
                id: failing.case.id.clone(),
                axes: failing.axes.clone(),
                observation: failing.observation.clone(),
                reproduced: (reduction.ending != Ending::Stopped).then_some(true),
                preceded_by: Vec::new(),
                rerun: Some((self.rerun)(Ok(&folder.join(PLAN_FILE)), failing.seed)),
                ..first
            },
        };
        // One case may fail in two ways, on two seeds.
        if !self.recorded.insert(record.id.clone()) {
            record.id += &format!(".finding={}", self.findings.all.len());
        }
        if let Ok(evidence) = serde_json::value::to_raw_value(&failing.evidence) {
            self.writer.write_evidence(&record, &evidence)?;
        }
        Ok(self.writer.write_case(record)?)
    }
}
