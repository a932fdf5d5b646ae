//! Runs unexpected failures again, in fresh workers.

use std::collections::HashMap;

use super::RunError;
use super::event::{Event, Ran};
use super::ledger::{Doubt, Ledger};
use super::pool::{Mode, Pool};
use crate::case::Planned;
use crate::journal::WriteError;
use crate::text::count;
use crate::verdict::Verdict;

/// Settles every doubt, and those that the reruns raise. The pool must have no jobs.
pub fn settle_doubts(pool: &mut Pool<Planned>, ledger: &mut Ledger) -> Result<(), RunError> {
    while !ledger.doubts.is_empty() {
        let failures = count(ledger.doubts.len(), "unexpected failure");
        ledger.progress.say(&format!("running {failures} again"));
        // Wrong results share workers, since a worker each would build every kernel anew.
        let troublesome = round(pool, ledger, Mode::Together, |doubt| !doubt.is_fatal)?;
        round(pool, ledger, Mode::Alone, |doubt| {
            doubt.is_fatal || troublesome.contains(&doubt.blamed[0].id)
        })?;
    }
    Ok(ledger.writer.release()?)
}

/// For a run that stops early: settles, as not rerun, the failures that no rerun could clear.
pub fn settle_certain(ledger: &mut Ledger) -> Result<(), WriteError> {
    let certain: Vec<_> = ledger.doubts.extract_if(.., |doubt| doubt.suspects.len() == 1).collect();
    for record in certain.into_iter().flat_map(|doubt| doubt.blamed) {
        ledger.settle(record)?;
    }
    if ledger.doubts.is_empty() { ledger.writer.release() } else { Ok(()) }
}

/// Reruns the chosen doubts. Returns the IDs of cases that stay in doubt, since a worker was lost
/// while they shared it.
fn round(
    pool: &mut Pool<Planned>,
    ledger: &mut Ledger,
    mode: Mode,
    chosen: impl Fn(&Doubt) -> bool,
) -> Result<Vec<String>, RunError> {
    pool.restart(mode);
    let suspects = ledger.doubts.iter().filter(|doubt| chosen(doubt)).flat_map(|it| &it.suspects);
    suspects.for_each(|planned| pool.push(planned.clone()));

    let (mut again, mut troublesome) = (HashMap::new(), Vec::new());
    while let Some(event) = pool.next()? {
        let ran = match event {
            Event::Finished(ran) => ran,
            Event::Incident { mut blamed, .. } if mode == Mode::Alone => blamed.remove(0),
            Event::Incident { blamed, bystanders } => {
                let jobs = blamed.into_iter().map(|ran| ran.job).chain(bystanders);
                troublesome.extend(jobs.map(|planned| planned.case.id));
                continue;
            }
            Event::Warning(warning) => {
                ledger.progress.say(&format!("warning: {warning}"));
                continue;
            }
        };
        let id = ran.job.case.id.clone();
        let includes = |doubt: &Doubt| doubt.suspects.iter().any(|it| it.case.id == id);
        let Some(position) = ledger.doubts.iter().position(includes) else { continue };
        again.insert(id, ran);

        if ledger.doubts[position].suspects.iter().all(|it| again.contains_key(&it.case.id)) {
            let doubt = ledger.doubts.swap_remove(position);
            let reruns = doubt.suspects.iter().filter_map(|it| again.remove(&it.case.id)).collect();
            decide(ledger, doubt, reruns)?;
        }
    }
    Ok(troublesome)
}

/// Where a suspect ends its worker again, alone, it is the culprit, and the others take their own
/// results. Otherwise every blamed case keeps its first result.
fn decide(ledger: &mut Ledger, doubt: Doubt, reruns: Vec<Ran<Planned>>) -> Result<(), WriteError> {
    let (culprits, others): (Vec<_>, Vec<_>) =
        reruns.into_iter().partition(|ran| doubt.is_fatal && ran.is_fatal);
    let mut standing = if culprits.is_empty() { doubt.blamed } else { Vec::new() };

    // The culprits settle last: if the run is killed in between, they are the ones left blamed.
    for ran in others {
        match standing.iter().position(|record| record.id == ran.job.case.id) {
            Some(position) => {
                let first = standing.swap_remove(position);
                let second = ledger.record(&ran.job, ran.observation, ran.is_cltest_bug);
                let recurred = second.verdict == Verdict::Regression
                    && second.observation.outcome == first.observation.outcome;
                ledger.confirm(first, recurred)?;
            }
            None => drop(ledger.enter(vec![ran], Vec::new())?),
        }
    }
    for ran in culprits {
        let record = ledger.record(&ran.job, ran.observation, ran.is_cltest_bug);
        ledger.confirm(record, true)?;
    }
    Ok(())
}
