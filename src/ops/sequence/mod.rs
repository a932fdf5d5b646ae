//! `sequence`: steps that a plan writes out, or that are generated from the seed.
//!
//! The `lowering` turns each written step into steps of a program, and has the validator admit them.
//! The generator proposes written steps to it, so both kinds pass the same checks.

mod ends;
mod generate;
mod kernels;
mod left_out;
mod lowering;
mod maps;
mod objects;
mod places;
mod refusal;
mod single;
mod steps;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

pub use refusal::{Refusal, Undefined};

use super::builder::Consumer;
use super::setting::Setting;
use crate::case::Case;
use crate::plan::Value;
use crate::plan::value::{MemFlags, Mips, Pitch, Size};
use crate::program::{Action, Origin, Outline, Step};
use lowering::{Lowering, Purpose};
use refusal::{MAPPED, OUTSIDE};

/// How many sequences a case runs: each repetition on each of its sizes.
pub fn count(case: &Case, setting: &Setting) -> usize {
    case.repeat as usize * objects::listed_shapes(case, setting).len().max(1)
}

/// The case's sequence with this `number`. Its steps' IDs come after `last_id`.
fn lower(
    case: &Case,
    setting: &Setting,
    number: usize,
    last_id: usize,
    purpose: Purpose,
) -> Result<Outline, Refusal> {
    let lowering = || Lowering::new(case, setting, number, last_id, purpose);
    match &case.sequence {
        Some(sequence) => lowering().whole(sequence),
        None => {
            let (sequence, left_out) = generate::sequence(case, setting, number)?;
            let mut outline = lowering().whole(&sequence)?;
            outline.coverage.left_out.extend(left_out);
            Ok(outline)
        }
    }
}

/// A case that has only the sequence with this `number`, written out, and leaves nothing but its data
/// to the seed.
pub fn pinned(case: &Case, setting: &Setting, number: usize) -> Result<Case, Refusal> {
    let mut written = lower(case, setting, number, 0, Purpose::Inspect)?.written;
    for object in &mut written.objects {
        let is_over_buffer = object.over.is_some();
        object.axes.retain(|_, value| is_over_buffer || *value != Value::Image(case.image));
    }
    Ok(Case {
        sequence: Some(Arc::new(written)),
        size: Size::Random,
        mem_flags: MemFlags::default(),
        pitch: Pitch::Tight,
        mips: Mips::None,
        repeat: 1,
        ..case.clone()
    })
}

/// Why the device can run none of the case's sequences, if so.
pub fn skip_reason(case: &Case, setting: &Setting) -> Option<String> {
    let refusal = match case.sequence {
        Some(_) => {
            first_defined(case, setting, |number| lower(case, setting, number, 0, Purpose::Inspect))
                .err()
        }
        None => generate::refusal(case, setting),
    };
    refusal.map(|refusal| refusal.to_string())
}

/// What `lowered` makes of the first sequence that is defined, or else of the very first. A size or a
/// random region may be all that is wrong with one.
fn first_defined<T>(
    case: &Case,
    setting: &Setting,
    lowered: impl Fn(usize) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    const MOST_TRIED: usize = 64;
    let is_undefined = |it: &Result<T, Refusal>| matches!(it, Err(Refusal::Undefined(_)));
    let first = lowered(0);
    let may_be_chance =
        matches!(&first, Err(Refusal::Undefined(it)) if [OUTSIDE, MAPPED].contains(&it.rule));
    let mut others =
        (1..if may_be_chance { count(case, setting).min(MOST_TRIED) } else { 1 }).map(lowered);
    others.find(|it| !is_undefined(it)).unwrap_or(first)
}

/// Checks a case on no device in particular. Returns the single operation that each of its kernels
/// would be, with its step.
pub fn check(case: &Case) -> Result<Vec<(Origin, Case)>, Undefined> {
    static ANY: LazyLock<Setting> = LazyLock::new(|| Setting::for_inspection(None, 0));
    let kernels = first_defined(case, &ANY, |number| {
        let mut lowering = Lowering::new(case, &ANY, number, 0, Purpose::Check);
        let checked = match &case.sequence {
            Some(sequence) => lowering.written(sequence).and_then(|()| lowering.require_ending()),
            None => generate::refusal(case, &ANY).map_or(Ok(()), Err),
        };
        match checked {
            Err(undefined @ Refusal::Undefined(_)) => Err(undefined),
            _ => Ok(lowering.kernels),
        }
    });
    match kernels {
        Err(Refusal::Undefined(undefined)) => Err(undefined),
        kernels => Ok(kernels.unwrap_or_default()),
    }
}

/// Gives `consumer` the steps of each sequence, until it stops.
pub fn yield_steps(case: &Case, setting: &Setting, consumer: Consumer) {
    let sequences = count(case, setting);
    let (mut last_id, per_repetition) = (0, sequences / case.repeat as usize);
    let lowered = (0..sequences).map(|number| {
        let outline = lower(case, setting, number, last_id + 1, Purpose::Run)?;
        let begin_id =
            std::mem::replace(&mut last_id, outline.steps[outline.steps.len() - 1].id) + 1;
        Ok::<_, Refusal>((begin_id, outline))
    });
    // A sequence may not fit some of its sizes or random regions. The nearest one that runs says so.
    let (mut lowered, mut refusals) = (lowered.peekable(), BTreeSet::new());
    let words = |refusal| format!("Some sizes or repetitions: {refusal}");
    while let Some(next) = lowered.next() {
        let Ok((begin_id, mut outline)) = next.map_err(|it| refusals.insert(words(it))) else {
            continue;
        };
        while let Some(Err(refusal)) = lowered.next_if(Result::is_err) {
            refusals.insert(words(refusal));
        }
        outline.coverage.left_out.append(&mut refusals);
        let outline = Rc::new(outline);
        let begin = Step::new(begin_id, Action::BeginSequence(Rc::clone(&outline)));
        let repetition = (case.repeat > 1).then_some((outline.number / per_repetition) as u32 + 1);
        let begin = Rc::new(Step {
            origin: Some(Origin::Start),
            queue: outline.steps[0].queue,
            repetition,
            ..begin
        });
        if [&begin].into_iter().chain(&outline.steps).try_for_each(&mut *consumer).is_err() {
            return;
        }
    }
}
