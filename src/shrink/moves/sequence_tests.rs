//! Every generated sequence is legal, and so is every candidate of the shrinker that loads.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::sequence_edits as edits;
use crate::case::Case;
use crate::expand::tests::cases;
use crate::ops::{Setting, sequence, yield_steps};
use crate::plan::sequence::{Sequence, StepKind};
use crate::program::{Action, Illegal, Validator};
use crate::reference::Random;
use crate::shrink::Fault;
use crate::shrink::scratch_plans::ScratchPlans;

const GENERATED: &str = "op = 'sequence'; image = 'all'; mips = ['none', 'random']; steps = 'random'; \
    order = ['rgba', 'r', 'srgba', 'depth']; type = ['unorm_int8', 'signed_int16', 'float']; length = 30; \
    using = ['queues | out_of_order', 'aliases | maps | lifetimes', 'everything']";

/// Has a new validator admit the steps of the case's one sequence, less those that `drops` picks.
fn validate(case: &Case, setting: &Setting, drops: fn(&Action) -> bool) -> Result<(), Illegal> {
    let (mut validator, mut checked, mut sequences) = (Validator::default(), Ok(()), 0);
    yield_steps(case, setting, &mut |step| {
        sequences += usize::from(matches!(step.action, Action::BeginSequence(_)));
        if checked.is_ok() && !drops(&step.action) {
            checked = validator.admit(step);
        }
        Ok(())
    });
    assert_eq!(sequences, 1, "{}", case.id);
    checked.and_then(|()| validator.finish())
}

/// Every `nth` generated case, with its sequence written out.
fn generated(nth: usize) -> impl Iterator<Item = (Case, Case, Setting)> {
    cases(GENERATED).into_iter().step_by(nth).map(|case| {
        let setting = Setting::for_inspection(None, 0);
        (sequence::pinned(&case, &setting, 0).unwrap(), case, setting)
    })
}

/// The case that loads from the plan of `case`.
fn reloaded(case: &Case, setting: &Setting) -> Option<Case> {
    let plans = ScratchPlans::new((&case.id, 0), &Fault::Hang, &[], &setting.device).unwrap();
    plans.load(&plans.plan(case)).unwrap().map(|planned| planned.case)
}

#[test]
fn every_generated_sequence_is_legal_and_loads_from_its_plan() {
    let (mut kinds, mut needing_barriers) = (BTreeSet::new(), 0);
    for (written, case, setting) in generated(1) {
        let context = &case.id;
        assert_eq!(validate(&case, &setting, |_| false), Ok(()), "{context}");
        let loaded = reloaded(&written, &setting).expect(context);
        assert_eq!(validate(&loaded, &setting, |_| false), Ok(()), "{context}");
        let steps_of = |case: &Case| {
            Vec::from_iter(case.sequence.as_ref().unwrap().all_steps().map(|step| step.kind.name()))
        };
        assert_eq!(steps_of(&loaded), steps_of(&written), "{context}");
        kinds.extend(steps_of(&written));
        let without = validate(&case, &setting, |action| matches!(action, Action::Barrier));
        needing_barriers += usize::from(without.is_err());
    }
    assert_eq!(kinds, StepKind::ALL.iter().map(|kind| kind.name()).collect());
    assert!(needing_barriers > 0);
}

fn edit_at_random(sequence: &mut Sequence, random: &mut Random) {
    let positions = Vec::from_iter(0..sequence.all_steps().count().max(1));
    let (position, object) = (random.pick(&positions), random.pick(&[0, 1, 2, 3]));
    match (random.pick(&[0, 1, 2, 3, 4, 5, 6, 7]), sequence.objects.get_mut(object)) {
        (0, _) => edits::onto_one_queue(sequence),
        (1, Some(object)) => {
            let name = object.name.clone();
            edits::drop_object(sequence, &name)
        }
        (2, Some(object)) => random.pick(edits::OF_OBJECTS)(object),
        (3 | 4, _) => random.pick(edits::OF_STEPS)(sequence, position),
        _ => edits::drop_steps(sequence, |at, _| (position..=position + object).contains(&at)),
    }
    edits::tidy(sequence);
}

#[test]
fn every_candidate_of_the_shrinker_is_legal_or_does_not_load() {
    let (mut random, mut kept, mut refused) = (Random::new(0, "edits"), 0, 0);
    for (mut best, _, setting) in generated(6) {
        for _ in 0..10 {
            let mut edited = edits::with_names(best.sequence.as_deref().cloned().unwrap());
            edit_at_random(&mut edited, &mut random);
            let candidate = Case { sequence: Some(Arc::new(edited)), ..best.clone() };
            let runs = |case: &Case| sequence::skip_reason(case, &setting).is_none();
            match reloaded(&candidate, &setting).filter(runs) {
                Some(loaded) => (best, kept) = (loaded, kept + 1),
                None => refused += 1,
            }
            assert_eq!(validate(&best, &setting, |_| false), Ok(()), "{:#?}", best.sequence);
        }
    }
    assert!(kept > 100 && refused > 10, "{kept} kept, {refused} refused");
}
