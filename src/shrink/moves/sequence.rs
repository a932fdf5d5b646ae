//! Shrinks a sequence: first to the one that failed, then to fewer steps and objects, and plainer ones.
//! A candidate that is undefined does not load, so it never runs.

use std::sync::Arc;

use super::edit::MoveResult;
use super::sequence_edits as edits;
use crate::case::Case;
use crate::ops::{Setting, sequence};
use crate::outcome::Outcome;
use crate::plan::sequence::{Sequence, StepKind};
use crate::plan::{PlanAxis, Value};
use crate::shrink::search::{FailingCase, Search, SearchStop};

/// How often a sequence is run to see whether it always fails, and then if it has not failed yet.
const TRIALS: [u32; 2] = [20, 600];
/// A candidate for a fault that shows now and then runs until it is likely to have failed this often.
const EXPECTED_FAILURES: u64 = 6;
/// A fault that shows in this share of the runs is reliable. It is less than all of them, because on a
/// busy machine a command that does not wait may still start only after the gate has opened.
const RELIABLE_SHARE: f64 = 0.75;
/// Once a gate makes a fault reliable, a candidate must fail in this share of its runs. It is lower, so
/// that a candidate that is as good as the best is not refused by chance.
const LEAST_GATED_SHARE: f64 = 0.5;
/// A candidate that should fail reliably is refused if it passes this many runs.
const SCREENING_RUNS: u32 = 3;

/// Finds the case's sequence that failed, and how often it must run to fail again.
pub fn isolate(search: &mut Search) -> MoveResult {
    let first = search.first().clone();
    let setting = Setting { seed: first.seed, ..search.setting.clone() };
    let all = 0..sequence::count(&first.case, &setting);
    let trials = match first.witness().map(|it| it.sequence..it.sequence + 1) {
        // A repetition may meet another fault, which a single run does not. And the sequence that
        // failed first may have lost a race, where another always shows the fault.
        Some(own) => vec![(own.clone(), TRIALS[0]), (own.clone(), 1), (all, 1), (own, TRIALS[1])],
        // A crash does not say which sequence it ended, nor how many had passed.
        None if first.observation.outcome == Outcome::Crash => {
            vec![(all.clone(), 1), (all.clone(), TRIALS[0]), (all, TRIALS[1])]
        }
        // Nor does a hang. More repetitions could themselves look like one.
        None => vec![(all.clone(), 1), (all, TRIALS[0])],
    };
    for (numbers, repeat) in trials {
        for number in numbers {
            let Ok(pinned) = sequence::pinned(&first.case, &setting, number) else { continue };
            if search.attempt([Case { repeat, seed: None, ..pinned }])? {
                repeat_lucky_crash(search)?;
                return fit_repetitions(search);
            }
        }
    }
    Ok(())
}

/// A sequence that crashed in a single run may have done so by luck.
fn repeat_lucky_crash(search: &mut Search) -> MoveResult {
    let FailingCase { case, observation, .. } = search.best().clone();
    let is_single_crash = observation.outcome == Outcome::Crash && case.repeat == 1;
    if is_single_crash && search.try_candidate(&Case { repeat: 2, ..case.clone() })?.is_none() {
        search.attempt([Case { repeat: TRIALS[1], ..case }])?;
    }
    Ok(())
}

fn repeats_for(failing: &FailingCase) -> u32 {
    match failing.rate() {
        Some([failed, ran]) => {
            ((EXPECTED_FAILURES * ran / failed) as u32).clamp(TRIALS[0], TRIALS[1])
        }
        None => failing.case.repeat.max(TRIALS[0]),
    }
}

/// The best sequence so far, with a name for every step, so that an edit can make any wait for any other.
fn best(search: &Search) -> Sequence {
    edits::with_names(search.best().case.sequence.as_deref().cloned().unwrap_or_default())
}

/// Keeps the edited sequence if it shows the fault. Returns whether it does.
fn attempt(search: &mut Search, edit: impl FnOnce(&mut Sequence)) -> Result<bool, SearchStop> {
    let mut sequence = best(search);
    edit(&mut sequence);
    let was_reliable = |it: &FailingCase| has_gate(it) && failing_share(it) >= RELIABLE_SHARE;
    let least_share = match has_gate(search.best()) && search.kept().iter().any(was_reliable) {
        false => 0.0,
        true if sequence.kinds().has(StepKind::Gate) => LEAST_GATED_SHARE,
        true => RELIABLE_SHARE,
    };
    attempt_with_share(search, least_share, sequence)
}

/// Keeps the sequence if it shows the fault in at least `least_share` of its runs.
fn attempt_with_share(
    search: &mut Search,
    least_share: f64,
    mut sequence: Sequence,
) -> Result<bool, SearchStop> {
    edits::tidy(&mut sequence);
    let best = search.best();
    // Once a fault has been seen to pass, one lucky candidate does not make it certain. Nor is one run
    // enough where commands may race.
    let may_race = best.rate().is_some() && sequence.has_unordered_commands();
    let is_once = best.case.repeat == 1 && !may_race;
    let repeat = if is_once { 1 } else { repeats_for(best) };
    let mut case = Case { sequence: Some(Arc::new(sequence)), ..best.case.clone() };
    name_only_image_type(&mut case);
    if search.is_best(&case) {
        return Ok(false);
    }
    let is_screened = !is_once && (least_share > 0.0 || failing_share(best) >= RELIABLE_SHARE);
    let screening = Case { repeat: SCREENING_RUNS, ..case.clone() };
    if is_screened && search.try_candidate(&screening)?.is_none() {
        return Ok(false);
    }
    case.repeat = if is_screened { TRIALS[0] } else { repeat };
    let is_often = |it: &FailingCase| always_fails(it) || failing_share(it) >= least_share;
    Ok(search.try_candidate(&case)?.filter(is_often).map(|it| search.keep(it)).is_some())
}

/// The share of its runs that failed, or 0 if they are too few to tell.
fn failing_share(failing: &FailingCase) -> f64 {
    let rate = failing.rate().filter(|&[_, ran]| ran >= TRIALS[0].into());
    rate.map_or(0.0, |[failed, ran]| failed as f64 / ran as f64)
}

/// Whether every run failed. There is only one if the fault ends its case.
fn always_fails(failing: &FailingCase) -> bool {
    failing.rate().is_some_and(|[failed, ran]| failed == ran)
}

/// Gives a rare fault enough repetitions to show again, and takes away those of a sequence that always
/// fails. One whose commands may race keeps them, since on a busier machine a single run may pass.
fn fit_repetitions(search: &mut Search) -> MoveResult {
    let failing = search.best();
    let repeat = match failing.case.repeat {
        _ if always_fails(failing) && !best(search).has_unordered_commands() => 1,
        1 => 1,
        // A crash ends the runs, so how rare it is stays unknown.
        _ if failing.observation.outcome == Outcome::Crash => TRIALS[1],
        repeat => repeat.max(repeats_for(failing)),
    };
    if repeat != failing.case.repeat {
        search.attempt([Case { repeat, ..failing.case.clone() }])?;
    }
    Ok(())
}

fn has_gate(failing: &FailingCase) -> bool {
    failing.case.sequence.as_ref().is_some_and(|it| it.kinds().has(StepKind::Gate))
}

/// A dropped wait that shows now and then shows reliably if the command that it is for is behind a gate.
fn add_gate(search: &mut Search) -> MoveResult {
    /// For how many steps the gate stays shut, at most. It is shut for as many as is legal.
    const LONGEST: usize = 10;
    /// A longer sequence has too many places for a gate, and loses steps first.
    const MOST_STEPS: usize = 40;
    let (failing, sequence) = (search.best(), best(search));
    if sequence.steps.len() > MOST_STEPS {
        return Ok(());
    }
    let is_reliable = always_fails(failing) || failing_share(failing) >= RELIABLE_SHARE;
    if failing.rate().is_none() || is_reliable || !sequence.has_unordered_commands() {
        return Ok(());
    }
    for held in (0..sequence.steps.len()).rev() {
        let runs = search.runs;
        for end in (held + 2..=sequence.steps.len().min(held + LONGEST)).rev() {
            let mut gated = sequence.clone();
            edits::put_behind_gate(&mut gated, held..end);
            if attempt_with_share(search, RELIABLE_SHARE, gated)? {
                return Ok(());
            } else if search.runs > runs {
                break;
            }
        }
    }
    Ok(())
}

/// If all its images have one type, that becomes the test's, which IDs and rules go by.
fn name_only_image_type(case: &mut Case) {
    let images = case
        .sequence
        .iter()
        .flat_map(|it| &it.objects)
        .filter(|it| it.axes.contains_key(&PlanAxis::Size));
    let types = Vec::from_iter(images.map(|it| it.axes.get(&PlanAxis::Image)));
    if let Some(&Some(&Value::Image(image))) =
        types.first().filter(|first| types.iter().all(|it| it == *first))
    {
        case.image = image;
    }
}

/// Tries every move once.
pub fn round(search: &mut Search) -> MoveResult {
    if search.best().case.is_generated() {
        return Ok(());
    }
    attempt(search, edits::onto_one_queue)?;
    add_gate(search)?;
    drop_objects(search)?;
    let mut length = best(search).steps.len().div_ceil(2);
    while length > 0 {
        let mut end = best(search).steps.len();
        while end > 0 {
            let start = end.saturating_sub(length);
            attempt(search, |it| {
                edits::drop_steps(it, |position, _| (start..end).contains(&position))
            })?;
            end = start.min(best(search).steps.len());
        }
        length /= 2;
    }
    drop_objects(search)?;
    add_gate(search)?;
    // Each edit takes a position, and does nothing past the last.
    for edit in edits::OF_STEPS {
        for position in (0..best(search).all_steps().count()).rev() {
            attempt(search, |it| edit(it, position))?;
        }
    }
    for edit in edits::OF_OBJECTS {
        for position in 0..best(search).objects.len() {
            while attempt(search, |it| it.objects.get_mut(position).into_iter().for_each(edit))? {}
        }
    }
    fit_repetitions(search)
}

fn drop_objects(search: &mut Search) -> MoveResult {
    for object in best(search).objects.iter().rev() {
        attempt(search, |it| edits::drop_object(it, &object.name))?;
    }
    Ok(())
}
