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

/// Why the device cannot run the case's first sequence, if it cannot.
pub fn skip_reason(case: &Case, setting: &Setting) -> Option<String> {
    let refusal = match case.sequence {
        Some(_) => lower(case, setting, 0, 0, Purpose::Inspect).err(),
        None => generate::refusal(case, setting),
    };
    refusal.map(|refusal| refusal.to_string())
}

/// Checks a case on no device in particular. Returns the single operation that each of its kernels
/// would be, with its step.
pub fn check(case: &Case) -> Result<Vec<(Origin, Case)>, Undefined> {
    static ANY: LazyLock<Setting> = LazyLock::new(|| Setting::for_inspection(None, 0));
    let mut lowering = Lowering::new(case, &ANY, 0, 0, Purpose::Check);
    let checked = match &case.sequence {
        Some(sequence) => lowering.written(sequence).and_then(|()| lowering.require_ending()),
        None => generate::refusal(case, &ANY).map_or(Ok(()), Err),
    };
    match checked {
        Err(Refusal::Undefined(undefined)) => Err(undefined),
        Ok(()) | Err(Refusal::Lacking(_) | Refusal::LeftOut(_)) => Ok(lowering.kernels),
    }
}

/// Gives `consumer` the steps of each sequence, until it stops.
pub fn yield_steps(case: &Case, setting: &Setting, consumer: Consumer) {
    let mut last_id = 0;
    for number in 0..count(case, setting) {
        // A written sequence may not fit some of its random sizes on this device.
        let Ok(outline) = lower(case, setting, number, last_id + 1, Purpose::Run) else { continue };
        let outline = Rc::new(outline);
        let begin = Step::new(last_id + 1, Action::BeginSequence(Rc::clone(&outline)));
        let begin =
            Rc::new(Step { origin: Some(Origin::Start), queue: outline.steps[0].queue, ..begin });
        last_id = outline.steps[outline.steps.len() - 1].id;
        if [&begin].into_iter().chain(&outline.steps).try_for_each(&mut *consumer).is_err() {
            return;
        }
    }
}
