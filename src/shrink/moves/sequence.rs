//! Shrinks a sequence: first to the one that failed, then to fewer steps and objects, and plainer ones.
//! A candidate that is undefined does not load, so it never runs.

use std::sync::Arc;

use super::edit::MoveResult;
use super::sequence_edits as edits;
use crate::case::Case;
use crate::ops::{Setting, sequence};
use crate::plan::sequence::{Sequence, StepKind};
use crate::plan::{PlanAxis, Value};
use crate::shrink::search::{FailingCase, Search, SearchStop};

/// How often a sequence is run to see whether it always fails, and then if it has not failed yet.
const TRIALS: [u32; 2] = [20, 600];
/// A candidate for a fault that shows now and then runs until it is likely to have failed this often.
const EXPECTED_FAILURES: u64 = 6;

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
        None => vec![(all.clone(), 1), (all, TRIALS[0])],
    };
    for (numbers, repeat) in trials {
        for number in numbers {
            let Ok(pinned) = sequence::pinned(&first.case, &setting, number) else { continue };
            if search.attempt([Case { repeat, seed: None, ..pinned }])? {
                let best = search.best();
                let once = Case { repeat: 1, ..best.case.clone() };
                return search.attempt((repeats_for(best) == 1).then_some(once)).map(drop);
            }
        }
    }
    Ok(())
}

fn repeats_for(failing: &FailingCase) -> u32 {
    match failing.rate() {
        Some([failed, ran]) if failed < ran => {
            ((EXPECTED_FAILURES * ran / failed) as u32).clamp(TRIALS[0], TRIALS[1])
        }
        Some(_) => 1,
        None => failing.case.repeat,
    }
}

/// The best sequence so far, with a name for every step, so that an edit can make any wait for any other.
fn best(search: &Search) -> Sequence {
    edits::with_names(search.best().case.sequence.as_deref().cloned().unwrap_or_default())
}

/// Keeps the edited sequence if it shows the fault. Returns whether it does.
fn attempt(search: &mut Search, edit: impl FnOnce(&mut Sequence)) -> Result<bool, SearchStop> {
    attempt_if(search, false, edit)
}

/// With `must_be_certain`, or once a gate has made the fault certain, it must show in every run.
fn attempt_if(
    search: &mut Search,
    must_be_certain: bool,
    edit: impl FnOnce(&mut Sequence),
) -> Result<bool, SearchStop> {
    let mut sequence = best(search);
    edit(&mut sequence);
    edits::tidy(&mut sequence);
    let best = search.best();
    // Once a fault has been seen to pass, one lucky candidate does not make it certain. Nor is one run
    // enough where commands may race.
    let may_race = best.rate().is_some() && sequence.has_unordered_commands();
    let is_once = best.case.repeat == 1 && !may_race;
    let repeat = if is_once { 1 } else { repeats_for(best).max(TRIALS[0]) };
    let mut case = Case { sequence: Some(Arc::new(sequence)), ..best.case.clone() };
    name_only_image_type(&mut case);
    if search.is_best(&case) {
        return Ok(false);
    }
    // One run tells most candidates from a best that always fails.
    let is_screened = !is_once && (must_be_certain || is_certain(best));
    let must_be_certain = must_be_certain || has_gate(best) && is_certain(best);
    if is_screened && search.try_candidate(&Case { repeat: 1, ..case.clone() })?.is_none() {
        return Ok(false);
    }
    case.repeat = if is_screened { TRIALS[0] } else { repeat };
    let failing = search.try_candidate(&case)?.filter(|it| !must_be_certain || is_certain(it));
    Ok(failing.map(|it| search.keep(it)).is_some())
}

/// Whether every run of its sequence failed.
fn is_certain(failing: &FailingCase) -> bool {
    failing.rate().is_some_and(|[failed, ran]| failed == ran)
}

fn has_gate(failing: &FailingCase) -> bool {
    failing.case.sequence.as_ref().is_some_and(|it| it.kinds().has(StepKind::Gate))
}

/// A dropped wait that shows now and then shows always if the command that it is for is behind a gate.
fn add_gate(search: &mut Search) -> MoveResult {
    /// For how many steps the gate stays shut, at most. It is shut for as many as is legal.
    const LONGEST: usize = 10;
    /// A longer sequence has too many places for a gate, and loses steps first.
    const MOST_STEPS: usize = 40;
    let (failing, sequence) = (search.best(), best(search));
    if sequence.steps.len() > MOST_STEPS {
        return Ok(());
    }
    if failing.rate().is_none() || is_certain(failing) || !sequence.has_unordered_commands() {
        return Ok(());
    }
    for held in (0..sequence.steps.len()).rev() {
        let runs = search.runs;
        for end in (held + 2..=sequence.steps.len().min(held + LONGEST)).rev() {
            if attempt_if(search, true, |it| edits::put_behind_gate(it, held..end))? {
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
    // A sequence that failed once by luck may have to be tried again now that it is shorter.
    if search.best().case.repeat > 1 && is_certain(search.best()) {
        search.forget_candidates();
        search.attempt([Case { repeat: 1, ..search.best().case.clone() }])?;
    }
    Ok(())
}

fn drop_objects(search: &mut Search) -> MoveResult {
    for object in best(search).objects.iter().rev() {
        attempt(search, |it| edits::drop_object(it, &object.name))?;
    }
    Ok(())
}
