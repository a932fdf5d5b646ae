//! What the host asks of a buffer, an image, a sampler and a kernel's parameter, and which answers are right.

use super::answers::{Answer, LongAnswer};
use super::check::Rule;
use super::question::{Asked, Asker, Function, Pointer};
use crate::command::Argument;
use crate::command::constants::*;
use crate::device::{Device, FormatCodes};
use crate::kernel::ObjectParameter;
use crate::plan::interface::Creation;
use crate::plan::value::{Access, MemFlag, MemFlags};
use crate::program::{MemoryObject, has_slices};
use crate::reference::{Axis, Cause, ImageType, Note, Sampler};

const IMAGE: Rule =
    Rule::must("A query gives what the image was created with [API: Image Object Queries]");
const OBJECT: Rule =
    Rule::must("A query gives what the object was created with [API: Memory Object Queries]");
const SAMPLER: Rule =
    Rule::must("A query gives what the sampler was created with [API: Sampler Object Queries]");
const PARAMETER: Rule =
    Rule::must("A query gives what the kernel's source declares [API: Kernel Object Queries]");

/// What tiled memory may add, beyond rounding up to a power of two: bytes to a row, rows to a slice.
const ROW_PADDING: usize = 4096;
const SLICE_PADDING: usize = 256;

pub fn format_codes(image: &MemoryObject) -> [u64; 2] {
    let (FormatCodes(order, ty), _) = image.format.expect("only images have a format");
    [order.into(), ty.into()]
}

/// `has_parent` is whether the handle of the object that it is over is valid. `mappings` is how many it
/// has, if that is certain.
pub fn about_object(
    object: &MemoryObject,
    has_parent: bool,
    mappings: Option<usize>,
    device: &Device,
) -> Vec<Asked> {
    let ask = Asker(Function::MemObject, Cause::ObjectQuery, OBJECT);
    let mut questions = match object.format {
        Some(_) => {
            let size =
                ask.at_least(CL_MEM_SIZE, SIZE, object.codec.bytes(object.shape.texels()) as u64);
            [about_shape(object, has_parent), about_layout(object), vec![size]].concat()
        }
        None => vec![
            ask.number(CL_MEM_TYPE, 4, CL_MEM_OBJECT_BUFFER.value),
            ask.number(CL_MEM_SIZE, SIZE, object.shape.size[0] as u64),
        ],
    };
    questions.extend(mappings.map(|count| ask.number(CL_MEM_MAP_COUNT, 4, count as u64)));
    questions.extend(about_creation(object, has_parent, device));
    questions
}

/// The size of such an image's texels is unknown.
pub fn about_image_without_model(image: &MemoryObject, device: &Device) -> Vec<Asked> {
    let at_least = |function, cause, name| Asker(function, cause, IMAGE).at_least(name, SIZE, 1);
    let sizes = vec![
        at_least(Function::Image, Cause::FormatQuery, CL_IMAGE_ELEMENT_SIZE),
        at_least(Function::Image, Cause::PitchQuery, CL_IMAGE_ROW_PITCH),
        at_least(Function::MemObject, Cause::ObjectQuery, CL_MEM_SIZE),
    ];
    [about_shape(image, false), sizes, about_creation(image, false, device)].concat()
}

/// The specification does not say what `CL_IMAGE_BUFFER` and the pitches of a view are.
fn is_view(image: &MemoryObject) -> bool {
    image.parent().is_some_and(|parent| parent.format.is_some())
}

fn about_shape(image: &MemoryObject, has_parent: bool) -> Vec<Asked> {
    let (shape, ask) = (image.shape, |cause| Asker(Function::Image, cause, IMAGE));
    let length = |name, axis| {
        ask(Cause::SizeQuery).number(name, SIZE, shape.along(axis).unwrap_or(0) as u64)
    };
    let [order, ty] = format_codes(image);
    let mut format = ask(Cause::FormatQuery).number(CL_IMAGE_FORMAT, 8, ty << 32 | order);
    format.1.what += " (type × 2^32 + order)";
    let mut levels =
        ask(Cause::LevelsQuery).number(CL_IMAGE_NUM_MIP_LEVELS, 4, image.levels().into());
    if image.levels() == 1 {
        levels.1.accepted = 0..=1;
    }
    let mut questions = vec![
        format,
        length(CL_IMAGE_WIDTH, Axis::Width),
        length(CL_IMAGE_HEIGHT, Axis::Height),
        length(CL_IMAGE_DEPTH, Axis::Depth),
        length(CL_IMAGE_ARRAY_SIZE, Axis::Layers),
        levels,
        ask(Cause::LevelsQuery).number(CL_IMAGE_NUM_SAMPLES, 4, 0),
        Asker(Function::MemObject, Cause::ObjectQuery, OBJECT).number(
            CL_MEM_TYPE,
            4,
            shape.image.code().into(),
        ),
    ];
    if !is_view(image) && has_parent >= image.parent.is_some() {
        questions.push(ask(Cause::ObjectQuery).pointer(
            CL_IMAGE_BUFFER,
            Pointer::Parent,
            "the image's",
        ));
    }
    questions
}

fn about_layout(image: &MemoryObject) -> Vec<Asked> {
    let (shape, codec) = (image.shape, &image.codec);
    // That a pitch is exactly the one given, or the tight one, is a late clarification. Before it,
    // drivers gave the pitch of their own memory, which is padded but no more than to `padded`.
    let pitch = |name, value: usize, padded: usize| {
        let (question, answer) =
            Asker(Function::Image, Cause::PitchQuery, IMAGE).number(name, SIZE, value as u64);
        let disputed = (value > 0).then_some((Note::LargerPitch, value as u64..=padded as u64));
        (question, Answer { disputed, ..answer })
    };
    let or_default = |given: usize, default: usize| if given == 0 { default } else { given };
    let row = or_default(image.pitches()[0], codec.bytes(shape.size[0]));
    let rows = if shape.image == ImageType::D1Array { 1 } else { shape.size[1] };
    let slice =
        if has_slices(shape.image) { or_default(image.pitches()[1], row * rows) } else { 0 };
    let padded_row = 2 * row + ROW_PADDING;

    let mut questions = Vec::new();
    if !is_view(image) {
        questions.push(pitch(CL_IMAGE_ROW_PITCH, row, padded_row));
        questions.push(pitch(
            CL_IMAGE_SLICE_PITCH,
            slice,
            padded_row.saturating_mul(2 * (slice / row) + SLICE_PADDING),
        ));
    }
    // A RAW texel has no whole size.
    if codec.format().ty.width_multiple() == 1 {
        let ask = Asker(Function::Image, Cause::FormatQuery, IMAGE);
        questions.push(ask.number(CL_IMAGE_ELEMENT_SIZE, SIZE, codec.bytes(1) as u64));
    }
    questions
}

fn about_creation(object: &MemoryObject, has_parent: bool, device: &Device) -> Vec<Asked> {
    let (ask, is_buffer) =
        (Asker(Function::MemObject, Cause::ObjectQuery, OBJECT), object.format.is_none());
    let mut questions = vec![
        flags(ask, object),
        ask.pointer(CL_MEM_CONTEXT, Pointer::Context, "the object's"),
        // Queued commands and aliases may hold references of their own.
        ask.at_least(CL_MEM_REFERENCE_COUNT, 4, 1),
        ask.number(
            CL_MEM_OFFSET,
            SIZE,
            if is_buffer { object.allocation_offset() as u64 } else { 0 },
        ),
    ];
    if has_parent >= object.parent.is_some() {
        questions.push(ask.pointer(CL_MEM_ASSOCIATED_MEMOBJECT, Pointer::Parent, "the object's"));
    }
    // An image inherits `CL_MEM_USE_HOST_PTR`, but the specification gives it no pointer.
    if is_buffer || object.parent.is_none() || !object.uses_host_memory() {
        let right = if object.uses_host_memory() { "the object's" } else { "NULL" };
        questions.push(ask.pointer(CL_MEM_HOST_PTR, Pointer::HostMemory, right));
    }
    if device.version[0] >= 2 {
        let mut svm = ask.number(CL_MEM_USES_SVM_POINTER, 4, 0);
        // With system SVM, all of the host's memory is shared.
        svm.1.or.extend((is_buffer && object.uses_host_memory()).then_some(1));
        questions.push(svm);
    }
    if device.version[0] >= 3 {
        questions.push(ask.long(CL_MEM_PROPERTIES, list(image_properties(object.creation))));
    }
    questions
}

/// An object gives the flags that it was created with, and a sub-buffer the access that it inherits. The
/// specification leaves open what else is shown of the defaults and of what is inherited.
fn flags(ask: Asker, object: &MemoryObject) -> Asked {
    use MemFlag::*;
    let inherited = |group: &[MemFlag]| {
        let lineage = std::iter::successors(Some(object), |it| it.parent().map(|it| &**it));
        let mut flags = lineage
            .map(|it| it.flags.iter().filter(|flag| group.contains(flag)).collect::<MemFlags>().0);
        flags.find(|&bits| bits != 0).unwrap_or(0)
    };
    let [access, host, pointer] = [
        [ReadOnly, WriteOnly, ReadWrite],
        [HostNoAccess, HostReadOnly, HostWriteOnly],
        [AllocHostPtr, CopyHostPtr, UseHostPtr],
    ]
    .map(|group| inherited(&group));
    let own = object.flags.0;
    let default = if access == 0 { object.flags.with(ReadWrite).0 } else { own };
    let required = if object.format.is_none() { own | access | host } else { own };
    let (question, answer) = ask.number(CL_MEM_FLAGS, 8, required);
    let with_each =
        |all: Vec<u64>, optional: u64| all.iter().flat_map(|&it| [it, it | optional]).collect();
    (
        question,
        Answer {
            or: [default | access, host, pointer].into_iter().fold(vec![required], with_each),
            ..answer
        },
    )
}

fn list(properties: Option<Vec<Argument>>) -> LongAnswer {
    LongAnswer::List(properties.iter().flatten().filter_map(Argument::number).collect())
}

pub fn about_sampler(sampler: &Sampler, creation: Creation, device: &Device) -> Vec<Asked> {
    let (ask, [normalized, addressing, filter]) =
        (Asker(Function::Sampler, Cause::SamplerQuery, SAMPLER), sampler.codes());
    let mut questions = vec![
        ask.number(CL_SAMPLER_NORMALIZED_COORDS, 4, normalized.into()),
        ask.number(CL_SAMPLER_ADDRESSING_MODE, 4, addressing.into()),
        ask.number(CL_SAMPLER_FILTER_MODE, 4, filter.into()),
        ask.pointer(CL_SAMPLER_CONTEXT, Pointer::Context, "the sampler's"),
        ask.at_least(CL_SAMPLER_REFERENCE_COUNT, 4, 1),
    ];
    if device.version[0] >= 3 {
        questions
            .push(ask.long(CL_SAMPLER_PROPERTIES, list(sampler_properties(sampler, creation))));
    }
    questions
}

pub fn about_parameter((index, parameter): &(usize, ObjectParameter)) -> [Asked; 5] {
    let ask = Asker(Function::Parameter(*index), Cause::ParameterQuery, PARAMETER);
    // Images are in the global address space. [C: Address Space Qualifiers]
    let (space, access) = match parameter.access {
        Some(Access::ReadOnly) => (CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_READ_ONLY),
        Some(Access::WriteOnly) => (CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_WRITE_ONLY),
        Some(Access::ReadWrite) => (CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_READ_WRITE),
        None => (CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE),
    };
    let questions = [
        ask.number(CL_KERNEL_ARG_ADDRESS_QUALIFIER, 4, space.value),
        ask.number(CL_KERNEL_ARG_ACCESS_QUALIFIER, 4, access.value),
        ask.long(CL_KERNEL_ARG_TYPE_NAME, LongAnswer::Text(parameter.type_name.clone())),
        ask.number(CL_KERNEL_ARG_TYPE_QUALIFIER, 8, 0),
        ask.long(CL_KERNEL_ARG_NAME, LongAnswer::Text(parameter.name.clone())),
    ];
    questions.map(|(question, answer)| {
        (question, Answer { what: format!("{} of the {}", answer.what, parameter.name), ..answer })
    })
}
