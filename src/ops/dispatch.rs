//! Takes a case through its repetitions and its images, and hands each to its operation.

use super::builder::{Consumer, OpResult, Role, Steps};
use super::setting::Setting;
use super::{
    convert, copy, fill, illegal, images, map, query, read, sequence, shapes, support, transfer,
    write,
};
use crate::case::Case;
use crate::plan::value::Op;
use crate::program::{Action, Query};

/// Why the case does not run on the device, if it does not.
pub fn skip_reason(case: &Case, setting: &Setting) -> Option<String> {
    case.skip.clone().or_else(|| match case.op {
        Op::Sequence => support::lacks_feature(case, &setting.device)
            .or_else(|| sequence::skip_reason(case, setting)),
        _ => support::lack(case, setting),
    })
}

/// Gives `consumer` each of the case's steps, until it stops. Returns a remark if memory kept an
/// axis of `size = "max"` from its limit.
pub fn yield_steps(case: &Case, setting: &Setting, consumer: Consumer) -> Option<String> {
    let consumer = &mut |step: &_| consumer(step);
    if case.op == Op::Sequence {
        sequence::yield_steps(case, setting, consumer);
        return None;
    }
    let steps = &mut Steps::new(case, setting, consumer);
    let _stopped = match support::failed_list(case, &setting.device) {
        // Asking again gives a reproducer its call.
        Some((image, usage, _)) => {
            steps.emit(Action::Query(Query::Format(image, usage, case.format.codes)))
        }
        None if case.expect_error.is_empty() => (1..=case.repeat)
            .try_for_each(|number| repetition(steps, (case.repeat > 1).then_some(number))),
        None => illegal::run(steps, |steps| repetition(steps, None)),
    };
    steps.limited.take()
}

fn repetition(steps: &mut Steps, number: Option<u32>) -> OpResult {
    let case = steps.case;
    let operation = match case.op {
        _ if case.lacks_model => query::without_model,
        Op::Read => read::run,
        Op::Write => write::run,
        Op::Convert => convert::run,
        Op::Transfer => transfer::run,
        Op::Copy => copy::run,
        Op::Fill => fill::run,
        Op::Map => map::run,
        Op::Query => query::run,
        Op::Create => images::create_only,
        Op::Formats => return query::formats(steps),
        Op::Sequence => unreachable!("a sequence has repetitions of its own"),
    };
    let mut variants = shapes::variants(case, steps.setting, &mut steps.random);
    let limited = shapes::unreached_limit(case, steps.setting, &variants);
    steps.limited = limited.or(steps.limited.take());
    // Run a lone size twice: once with host pointers on a page, and once not.
    if variants.len() == 1 && (case.op == Op::Transfer || case.mem_flags.take_pointer()) {
        variants.push(variants[0]);
    }
    for (index, variant) in variants.into_iter().enumerate() {
        steps.must_pad_slices = index % 2 == 0;
        steps.is_page_aligned = !steps.is_page_aligned;
        let begin = Action::Begin(variant.shape, variant.levels);
        steps.emit_with(begin, Role::Supporting, |step| step.repetition = number)?;
        operation(steps, &variant)?;
        if case.profile {
            steps.emit(Action::Timestamps)?;
        }
    }
    Ok(())
}
