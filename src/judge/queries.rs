//! The questions of each query, and the right answers of a kernel, a mapping and a callback.

use super::answers::{Answer, UNSET_PITCH};
use super::check::Rule;
use super::device_queries::{about_features, about_format, about_limits};
use super::object_queries::{
    about_image_without_model, about_object, about_parameter, about_sampler, format_codes,
};
use super::question::{Asked, Asker, Function};
use crate::command::constants::*;
use crate::device::Device;
use crate::kernel::KernelQuery;
use crate::plan::value::Pitch;
use crate::program::{MemoryObject, Place, Query, has_slices};
use crate::reference::{Cause, ImageType, Note};

const REFERENCES: Rule =
    Rule::must("A released object holds no reference to its context [API: Contexts]");
const DESTRUCTOR_ORDER: Rule = Rule::must(
    "Destructor callbacks are called in the reverse of the order in which they were set [API: Retaining and Releasing Memory Objects]",
);
const STATUS: Rule = Rule::must(
    "An event is complete once the host has waited for it, and does not run before what it waits for [API: Event Objects]",
);
const CALLBACK: Rule =
    Rule::must("An event's callback gets the status that it was set for [API: Event Objects]");
const KERNEL: Rule = Rule::must(
    "A kernel's query gives what the image was created with [C: Built-in Image Query Functions]",
);
const MAPPED: Rule = Rule::must(
    "A map reports pitches that hold its region, and is that region of the host's memory if the image uses it [API: Mapping Image Objects]",
);

/// How many destructor callbacks an image is given.
pub const DESTRUCTORS: usize = 3;
/// An awaited event is given a callback for each.
pub const CALLBACK_STATES: [Constant; 3] = [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE];

pub fn questions(query: &Query, device: &Device) -> Vec<Asked> {
    match *query {
        Query::Object { ref object, has_parent, mappings } => {
            about_object(object, has_parent, mappings, device)
        }
        Query::WithoutModel(ref image) => about_image_without_model(image, device),
        Query::Sampler(_, ref sampler, creation) => about_sampler(sampler, creation, device),
        Query::Parameters(_, ref parameters) => {
            parameters.iter().flat_map(about_parameter).collect()
        }
        Query::ContextReferences(_) | Query::Destructors(_) => {
            unreachable!("these have checks of their own")
        }
        Query::Event { is_complete, .. } => {
            // From complete to queued.
            let accepted =
                is_complete.map_or(0..=3, |is_complete| if is_complete { 0..=0 } else { 2..=3 });
            let ask = Asker(Function::Event, Cause::EventStatus, STATUS);
            let (question, answer) = ask.number(CL_EVENT_COMMAND_EXECUTION_STATUS, 4, 0);
            vec![(question, Answer { accepted, ..answer })]
        }
        Query::Limits(image) => about_limits(device, image),
        Query::Format(image, usage, format) => vec![about_format(image, usage, format)],
        Query::Features => about_features(device),
    }
}

/// A context's reference count after its objects are released, which follows the count `before`. The
/// specification calls the count stale at once, so another is only a note.
pub fn references_after(before: u64) -> Answer {
    let answer =
        Answer::exactly(CL_CONTEXT_REFERENCE_COUNT.name, before, Cause::ObjectQuery, REFERENCES);
    Answer {
        offset: 8,
        follows: Some(0),
        disputed: Some((Note::ContextReferences, 0..=u64::MAX)),
        ..answer
    }
}

pub fn destructor_answers() -> Vec<Answer> {
    let what = |number| {
        format!("whether destructor callback {number} came after the one that was set next")
    };
    (1..DESTRUCTORS)
        .map(|number| Answer::exactly(what(number), 1, Cause::CallbackOrder, DESTRUCTOR_ORDER))
        .collect()
}

pub fn callback_answers(events: usize) -> Vec<Answer> {
    let answer = |Constant { name, value }| {
        Answer::exactly(
            format!("the status of a callback for {name}"),
            value,
            Cause::EventStatus,
            CALLBACK,
        )
    };
    CALLBACK_STATES.repeat(events).into_iter().map(answer).collect()
}

pub fn kernel_answer(query: KernelQuery, image: &MemoryObject) -> Answer {
    let (value, cause) = match query {
        KernelQuery::Length(axis) => {
            (image.shape.along(axis).unwrap_or(0) as u64, Cause::SizeQuery)
        }
        KernelQuery::Dim(part) => {
            (image.shape.size.get(part).map_or(0, |&it| it as u64), Cause::SizeQuery)
        }
        KernelQuery::Order => (format_codes(image)[0], Cause::FormatQuery),
        KernelQuery::Type => (format_codes(image)[1], Cause::FormatQuery),
        KernelQuery::Levels => (image.levels().into(), Cause::LevelsQuery),
    };
    Answer::exactly([query.function(), query.component()].concat(), value, cause, KERNEL)
}

/// The row pitch, slice pitch and offset in host memory that a mapping of `place` may have.
pub fn map_answers(place: &Place, device: &Device) -> [Answer; 3] {
    let (image, rows) = (place.shape.image, place.host_layout(Pitch::Tight).rows);
    let answer = |what, accepted| Answer::within(what, accepted, Cause::MapLayout, MAPPED);
    let pitch =
        |what, accepted| Answer { bytes: SIZE, unset: Some(UNSET_PITCH), ..answer(what, accepted) };
    // A 32-bit program may have a device with more memory than it can address.
    let at_least = |bytes: usize| bytes as u64..=device.limits.memory.min(isize::MAX as u64);
    let mut row = pitch("the mapped row pitch", at_least(rows.length));
    // An image with one axis has no next row for a pitch to lead to.
    row.or.extend((image.filtered_axes() == 1).then_some(0));
    let mut slice = pitch("the mapped slice pitch", 0..=0);
    if has_slices(image) {
        slice.accepted = at_least(rows.length * rows.counts[0]);
    } else if image == ImageType::D1Buffer {
        slice.disputed = Some((Note::MapSlicePitch, 0..=u64::MAX));
    }
    let mut offset = answer("the mapping's offset in the host's memory", 0..=0);
    offset.unanswered = None;
    if place.format.is_none() {
        let start = if place.uses_host_memory() { place.offset_of(0) as u64 } else { 0 };
        return [
            pitch("the mapped row pitch", 0..=0),
            slice,
            Answer { accepted: start..=start, ..offset },
        ];
    }
    if !place.uses_host_memory() {
        return [row, slice, offset];
    }
    let ([x, y, z], [row_pitch, slice_pitch]) = (place.region.origin, place.layout.rows.pitches);
    let [y, z] = if image == ImageType::D1Array { [0, y] } else { [y, z] };
    let exactly = |bytes: usize| bytes as u64..=bytes as u64;
    offset.accepted =
        exactly(place.allocation_offset() + place.codec.bytes(x) + y * row_pitch + z * slice_pitch);
    if place.parent.is_some() {
        // The promise is for images that are themselves created with the host's pointer.
        offset.disputed = Some((Note::MapOutsideHostMemory, 0..=u64::MAX));
    } else {
        // A pitch that the region never follows cannot lead away from the host's texels.
        for (answer, count, pitch) in
            [(&mut row, rows.counts[0], row_pitch), (&mut slice, rows.counts[1], slice_pitch)]
        {
            if count > 1 {
                answer.accepted = exactly(pitch);
            }
        }
    }
    [row, slice, offset]
}
