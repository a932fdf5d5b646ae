//! Runs unexpected failures again, in fresh workers.

use std::collections::HashMap;

use super::RunError;
use super::event::{CaseResult, PoolEvent};
use super::pool::{WorkerMode, WorkerPool};
use super::recorder::{PendingRerun, Recorder};
use crate::expand::PlannedCase;
use crate::journal::WriteError;
use crate::text::count;
use crate::verdict::Verdict;

/// Reruns every pending failure, and any that the reruns add, until the pool is cut off. The pool must have no jobs.
pub fn rerun_pending(
    pool: &mut WorkerPool<PlannedCase>,
    recorder: &mut Recorder,
) -> Result<(), RunError> {
    while !recorder.pending.is_empty() && !pool.is_cut_off() {
        let failures = count(recorder.pending.len(), "unexpected failure");
        recorder.progress.print(&format!("running {failures} again"));
        // Wrong results are rerun in shared workers, since a worker for each would build every
        // kernel again.
        let to_isolate = round(pool, recorder, WorkerMode::Shared, |rerun| !rerun.is_fatal)?;
        round(pool, recorder, WorkerMode::Isolated, |rerun| {
            rerun.is_fatal || to_isolate.contains(&rerun.failed[0].id)
        })?;
    }
    commit_without_rerun(recorder)?;
    Ok(recorder.writer.clear_unconfirmed()?)
}

/// For a run whose budget is spent. Where several cases died together and an overlay expects that of
/// one, the others count as not reached.
fn commit_without_rerun(recorder: &mut Recorder) -> Result<(), WriteError> {
    for PendingRerun { mut failed, .. } in std::mem::take(&mut recorder.pending) {
        if failed.iter().any(|record| record.verdict == Verdict::Known) {
            failed.retain(|record| record.verdict == Verdict::Known);
        }
        failed.into_iter().try_for_each(|record| recorder.commit(record))?;
    }
    Ok(())
}

/// For a run that stops early: makes final, without a rerun, the failures that involve only one
/// case.
pub fn commit_unambiguous(recorder: &mut Recorder) -> Result<(), WriteError> {
    let unambiguous: Vec<_> =
        recorder.pending.extract_if(.., |rerun| rerun.cases.len() == 1).collect();
    for record in unambiguous.into_iter().flat_map(|rerun| rerun.failed) {
        recorder.commit(record)?;
    }
    if recorder.pending.is_empty() { recorder.writer.clear_unconfirmed() } else { Ok(()) }
}

/// Reruns the `chosen` failures. Returns the IDs of the cases that must be rerun in isolation,
/// since their shared worker was lost.
fn round(
    pool: &mut WorkerPool<PlannedCase>,
    recorder: &mut Recorder,
    mode: WorkerMode,
    chosen: impl Fn(&PendingRerun) -> bool,
) -> Result<Vec<String>, RunError> {
    pool.restart(mode);
    let cases = recorder.pending.iter().filter(|rerun| chosen(rerun)).flat_map(|it| &it.cases);
    cases.for_each(|planned| pool.push(planned.clone()));

    let (mut results, mut to_isolate) = (HashMap::new(), Vec::new());
    while let Some(event) = pool.next()? {
        let result = match event {
            PoolEvent::Finished(result) => result,
            PoolEvent::WorkerLost { mut failed, .. } if mode == WorkerMode::Isolated => {
                failed.remove(0)
            }
            PoolEvent::WorkerLost { failed, concurrent } => {
                let jobs = failed.into_iter().map(|result| result.job).chain(concurrent);
                to_isolate.extend(jobs.map(|planned| planned.case.id));
                continue;
            }
            PoolEvent::Loss(loss) => {
                recorder.add_loss(&loss)?;
                continue;
            }
            PoolEvent::Warning(warning) => {
                recorder.progress.print(&format!("warning: {warning}"));
                continue;
            }
        };
        let id = result.job.case.id.clone();
        let includes = |rerun: &PendingRerun| rerun.cases.iter().any(|it| it.case.id == id);
        let Some(position) = recorder.pending.iter().position(includes) else { continue };
        results.insert(id, result);

        if recorder.pending[position].cases.iter().all(|it| results.contains_key(&it.case.id)) {
            let rerun = recorder.pending.swap_remove(position);
            let reruns = rerun.cases.iter().filter_map(|it| results.remove(&it.case.id)).collect();
            decide(recorder, rerun, reruns)?;
        }
    }
    Ok(to_isolate)
}

/// If a case ends its worker again when run alone, it takes the blame, and the others get the
/// results of their reruns. Otherwise every failed case keeps its first result.
fn decide(
    recorder: &mut Recorder,
    rerun: PendingRerun,
    reruns: Vec<CaseResult<PlannedCase>>,
) -> Result<(), WriteError> {
    let (fatal_again, others): (Vec<_>, Vec<_>) =
        reruns.into_iter().partition(|result| rerun.is_fatal && result.is_fatal);
    let mut first_records = if fatal_again.is_empty() { rerun.failed } else { Vec::new() };

    // Write `fatal_again` last: if the run is killed in between, only those remain unconfirmed.
    for result in others {
        match first_records.iter().position(|record| record.id == result.job.case.id) {
            Some(position) => {
                let first = first_records.swap_remove(position);
                let second = recorder.record(&result.job, result.observation, result.is_cltest_bug);
                let recurred = second.verdict == Verdict::Regression
                    && second.observation.outcome == first.observation.outcome;
                recorder.confirm(first, recurred)?;
            }
            None => drop(recorder.add_results(vec![result], Vec::new())?),
        }
    }
    for result in fatal_again {
        let record = recorder.record(&result.job, result.observation, result.is_cltest_bug);
        recorder.confirm(record, true)?;
    }
    Ok(())
}
