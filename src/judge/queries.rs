//! What is asked of an image, a mapping and the device, and which answers are right.

use super::answers::Answer;
use super::check::Rule;
use crate::command::constants::*;
use crate::device::{Device, FormatCodes};
use crate::kernel::KernelQuery;
use crate::plan::value::{MemFlag, MemFlags, Pitch};
use crate::program::{MemoryObject, Place, Query, has_slices};
use crate::reference::{Axis, Cause, Edition, ImageType, Note, Usage};

const HOST: Rule =
    Rule::must("A query gives what the image was created with [API: Image Object Queries]");
const OBJECT: Rule =
    Rule::must("A query gives what the object was created with [API: Memory Object Queries]");
const STATUS: Rule = Rule::must(
    "An event is complete once the host has waited for it, and not before what it waits for [API: Event Objects]",
);
const KERNEL: Rule = Rule::must(
    "A kernel's query gives what the image was created with [C: Built-in Image Query Functions]",
);
const LISTED: Rule = Rule::must(
    "A device lists the required formats [API: Minimum List of Supported Image Formats]",
);
const LIMIT: Rule =
    Rule::must("A device's image limits reach the minimums [API: Querying Devices]");
const MAPPED: Rule = Rule::must(
    "A map reports pitches that hold its region, and is that region of the host's memory if the image uses it [API: Mapping Image Objects]",
);

/// What tiled memory may add, beyond rounding up to a power of two: bytes to a row, rows to a slice.
const ROW_PADDING: usize = 4096;
const SLICE_PADDING: usize = 256;

/// The room for each answer. Its last 8 bytes take the size that the driver gave for it.
pub const ANSWER_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub enum Question {
    Image(Constant),
    MemObject(Constant),
    Device(Constant),
    Event(Constant),
    /// 1 if `CL_IMAGE_BUFFER` is the image's buffer, or null if it has none; otherwise 0.
    IsOverParent,
    /// The same for `CL_MEM_ASSOCIATED_MEMOBJECT`.
    IsAssociated,
    /// 1 if `CL_MEM_HOST_PTR` is the object's place in the host's memory, or null if it uses none.
    IsHostMemory,
    /// 1 if `clGetSupportedImageFormats` lists the format; otherwise 0.
    IsListed(ImageType, Usage, FormatCodes),
}

pub fn questions(query: &Query, device: &Device) -> Vec<(Question, Answer)> {
    match *query {
        Query::Image(ref image) => about_image(image),
        Query::Object { ref object, has_parent, mappings } => {
            about_object(object, has_parent, mappings)
        }
        Query::Event { is_complete, .. } => {
            // From complete to queued.
            let accepted =
                is_complete.map_or(0..=3, |is_complete| if is_complete { 0..=0 } else { 1..=3 });
            let name = CL_EVENT_COMMAND_EXECUTION_STATUS;
            vec![(
                Question::Event(name),
                Answer::within(name.name, accepted, Cause::EventStatus, STATUS),
            )]
        }
        Query::Limits(image) => about_limits(device, image),
        Query::Format(image, usage, format) => {
            let what = format!("whether it is listed for {usage}");
            vec![(
                Question::IsListed(image, usage, format),
                Answer::exactly(what, 1, Cause::FormatMissing, LISTED),
            )]
        }
    }
}

fn about_image(image: &MemoryObject) -> Vec<(Question, Answer)> {
    let (shape, codec) = (image.shape, &image.codec);
    let info = |name: Constant, bytes: usize, value: u64, cause| {
        let size = Some((ANSWER_BYTES - 8, bytes as u64));
        let answer = Answer::exactly(name.name, value, cause, HOST);
        (Question::Image(name), Answer { size, unanswered: Some("has the wrong size"), ..answer })
    };
    let size = |name, value: usize, cause| info(name, size_of::<usize>(), value as u64, cause);
    let length = |name, axis| size(name, shape.along(axis).unwrap_or(0), Cause::SizeQuery);
    // That a pitch is exactly the one given, or the tight one, is a late clarification. Before it,
    // drivers gave the pitch of their own memory, which is padded but no more than to `padded`.
    let pitch = |name, value: usize, padded: usize| {
        let (question, answer) = size(name, value, Cause::PitchQuery);
        let disputed = (value > 0).then_some((Note::LargerPitch, value as u64..=padded as u64));
        (question, Answer { disputed, ..answer })
    };
    let or_default = |given: usize, default: usize| if given == 0 { default } else { given };
    let row = or_default(image.pitches()[0], codec.bytes(shape.size[0]));
    let rows = if shape.image == ImageType::D1Array { 1 } else { shape.size[1] };
    let slice =
        if has_slices(shape.image) { or_default(image.pitches()[1], row * rows) } else { 0 };
    let padded_row = 2 * row + ROW_PADDING;

    let [order, ty] = format_codes(image);
    let mut format = info(CL_IMAGE_FORMAT, 8, ty << 32 | order, Cause::FormatQuery);
    format.1.what += " (type × 2^32 + order)";
    let mut levels = info(CL_IMAGE_NUM_MIP_LEVELS, 4, image.levels().into(), Cause::LevelsQuery);
    if image.levels() == 1 {
        levels.1.accepted = 0..=1;
    }
    let of_object = |what, value| Answer::exactly(what, value, Cause::ObjectQuery, HOST);
    let mut questions = vec![
        format,
        pitch(CL_IMAGE_ROW_PITCH, row, padded_row),
        pitch(CL_IMAGE_SLICE_PITCH, slice, padded_row * (2 * (slice / row) + SLICE_PADDING)),
        length(CL_IMAGE_WIDTH, Axis::Width),
        length(CL_IMAGE_HEIGHT, Axis::Height),
        length(CL_IMAGE_DEPTH, Axis::Depth),
        length(CL_IMAGE_ARRAY_SIZE, Axis::Layers),
        (Question::IsOverParent, of_object("whether CL_IMAGE_BUFFER is the image's", 1)),
        levels,
        info(CL_IMAGE_NUM_SAMPLES, 4, 0, Cause::LevelsQuery),
        (Question::MemObject(CL_MEM_TYPE), of_object(CL_MEM_TYPE.name, shape.image.code().into())),
    ];
    // A RAW texel has no whole size.
    if codec.format().ty.width_multiple() == 1 {
        questions.push(size(CL_IMAGE_ELEMENT_SIZE, codec.bytes(1), Cause::FormatQuery));
    }
    questions
}

fn about_object(
    object: &MemoryObject,
    has_parent: bool,
    mappings: Option<usize>,
) -> Vec<(Question, Answer)> {
    let answer = |what: &str, value| Answer::exactly(what, value, Cause::ObjectQuery, OBJECT);
    let info =
        |name: Constant, value: usize| (Question::MemObject(name), answer(name.name, value as u64));
    let (is_buffer, parent) = (object.format.is_none(), object.parent());
    let mut questions = if is_buffer {
        vec![
            info(CL_MEM_TYPE, CL_MEM_OBJECT_BUFFER.value as usize),
            info(CL_MEM_SIZE, object.shape.size[0]),
        ]
    } else {
        about_image(object)
    };
    // The specification does not say what `CL_IMAGE_BUFFER` and the pitches of a view are.
    let is_view = parent.is_some_and(|parent| parent.format.is_some());
    questions.retain(|(question, answer)| match question {
        Question::IsOverParent => !is_view && has_parent == parent.is_some(),
        _ => !is_view || answer.cause != Cause::PitchQuery,
    });
    if has_parent == parent.is_some() {
        questions.push((
            Question::IsAssociated,
            answer("whether CL_MEM_ASSOCIATED_MEMOBJECT is the object's", 1),
        ));
    }
    questions.extend(mappings.map(|count| info(CL_MEM_MAP_COUNT, count)));
    // Nor what an image inherits from the object that it is over.
    if is_buffer || parent.is_none() {
        use MemFlag::*;
        let inherited = |flags: &[MemFlag]| {
            let flags = flags.iter().copied().filter(|&flag| object.inherits(&[flag]));
            flags.fold(object.flags, MemFlags::with).0
        };
        let has_own =
            [HostNoAccess, HostReadOnly, HostWriteOnly].into_iter().any(|it| object.flags.has(it));
        let access =
            if has_own { 0 } else { inherited(&[HostNoAccess, HostReadOnly, HostWriteOnly]) };
        let all = access | inherited(&[AllocHostPtr, CopyHostPtr, UseHostPtr]);
        let flags = Answer { or: Some(access | object.flags.0), ..answer(CL_MEM_FLAGS.name, all) };
        questions.extend([
            (Question::MemObject(CL_MEM_FLAGS), flags),
            info(CL_MEM_OFFSET, object.allocation_offset()),
            (Question::IsHostMemory, answer("whether CL_MEM_HOST_PTR is the object's", 1)),
        ]);
    }
    questions
}

fn format_codes(image: &MemoryObject) -> [u64; 2] {
    let (FormatCodes(order, ty), _) = image.format.expect("only images are queried");
    [order.into(), ty.into()]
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

#[rustfmt::skip]
fn about_limits(device: &Device, image: ImageType) -> Vec<(Question, Answer)> {
    use ImageType::{D1Array, D1Buffer, D2Array, D3};
    let (is_flat, has_rows) = (!matches!(image, D1Buffer | D3), image.filtered_axes() == 2);
    let is_embedded = device.edition() == Edition::Embedded;
    // Cases that need a missing feature are skipped, so its limit is checked with the 2D images.
    let lacks_3d = image == ImageType::D2 && !is_embedded && !device.supports(D3, Usage::ReadOnly);
    let has_read_write = device.limits.read_write_images > 0 || device.edition() == Edition::Full2x;
    // For the full and the embedded profile: what the Khronos CTS demands, and what the
    // specification's table does, which is not versioned.
    let rows = [
        (CL_DEVICE_IMAGE2D_MAX_WIDTH,         is_flat,                            [8192, 16384],  [2048, 2048]),
        (CL_DEVICE_IMAGE2D_MAX_HEIGHT,        has_rows,                           [8192, 16384],  [2048, 2048]),
        (CL_DEVICE_IMAGE3D_MAX_WIDTH,         image == D3 || lacks_3d,            [2048, 2048],   [2048, 2048]),
        (CL_DEVICE_IMAGE3D_MAX_HEIGHT,        image == D3,                        [2048, 2048],   [2048, 2048]),
        (CL_DEVICE_IMAGE3D_MAX_DEPTH,         image == D3,                        [2048, 2048],   [2048, 2048]),
        (CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,      matches!(image, D1Array | D2Array), [2048, 2048],   [256, 256]),
        (CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,     image == D1Buffer,                  [65536, 65536], [2048, 2048]),
        (CL_DEVICE_MAX_READ_IMAGE_ARGS,       true,                               [128, 128],     [8, 8]),
        (CL_DEVICE_MAX_WRITE_IMAGE_ARGS,      true,                               [8, 64],        [1, 8]),
        (CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, has_read_write,                     [64, 64],       [8, 8]),
        (CL_DEVICE_MAX_SAMPLERS,              true,                               [16, 16],       [8, 8]),
        (CL_DEVICE_COMPILER_AVAILABLE,        !is_embedded,                       [1, 1],         [0, 0]),
    ];
    Vec::from_iter(rows.into_iter().filter(|row| row.1).map(|(name, _, full, embedded)| {
        let [least, table] = if is_embedded { embedded } else { full };
        let answer = Answer::within(name.name, table..=u64::MAX, Cause::LimitTooLow, LIMIT);
        (Question::Device(name), Answer { disputed: Some((Note::LowLimit, least..=table)), ..answer })
    }))
}

/// The row pitch, slice pitch and offset in host memory that a mapping of `place` may have.
pub fn map_answers(place: &Place, device: &Device) -> [Answer; 3] {
    let (image, rows) = (place.shape.image, place.host_layout(Pitch::Tight).rows);
    let answer = |what, accepted| Answer::within(what, accepted, Cause::MapLayout, MAPPED);
    let at_least = |bytes: usize| bytes as u64..=device.limits.memory;
    let mut row = answer("the mapped row pitch", at_least(rows.length));
    // An image with one axis has no next row for a pitch to lead to.
    row.or = (image.filtered_axes() == 1).then_some(0);
    let mut slice = answer("the mapped slice pitch", 0..=0);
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
            answer("the mapped row pitch", 0..=0),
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
