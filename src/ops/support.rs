//! What a device lacks. A lack is a skip with its reason, never a pass.

use super::setting::Setting;
use super::{bounds, shapes};
use crate::case::{Case, ImageKind};
use crate::device::{Device, ErrorCode};
use crate::plan::interface::{Creation, Mix, Program, RecordingError, Relaunch, Subject};
use crate::plan::value::{
    Destination, LocalSize, Lod, Mips, Op, Pitch, Regions, SamplerSource, Size, TestFormat,
};
use crate::reference::{ChannelOrder, ChannelType, Codec, Filter, ImageType, Shape, Usage};

/// Why the device cannot run the case, if it cannot.
pub fn lack(case: &Case, setting: &Setting) -> Option<String> {
    let device = &setting.device;
    let destination = || match case.to? {
        Destination::Image { image, format, size, .. } => {
            lacks_image(case, device, image, format, case.destination_usage())
                .or_else(|| lacks_room(case, setting, image, size?))
        }
        Destination::Buffer => None,
    };
    lacks_feature(case, device)
        .or_else(|| lacks_image(case, device, case.image, case.format, case.usage()))
        .or_else(|| lacks_room(case, setting, case.image, case.size))
        .or_else(destination)
        .or_else(|| lacks_mix(case, device))
        .or_else(|| lacks_addresses(case, setting))
}

/// A legal case is bounded by `--max-memory`, and so needs no such check.
fn lacks_addresses(case: &Case, setting: &Setting) -> Option<String> {
    if case.expect_error.is_empty() {
        return None;
    }
    let pinned = |image, size| match size {
        Size::Exact(lengths) => Some(shapes::exact(image, lengths, &setting.device)),
        _ => None,
    };
    let to = match case.to {
        Some(Destination::Image { image, size: Some(size), .. }) => pinned(image, size),
        _ => None,
    };
    let region = if let Regions::Exact(region) = case.region { region.size } else { [1; 3] };
    let padding = if let Pitch::Extra { row, slice } = case.pitch { [row, slice] } else { [0; 2] };
    let texel = bounds::texel_bytes(case, setting);
    [pinned(case.image, case.size), to, Some(Shape::new(case.image, region))]
        .into_iter()
        .find_map(|shape| bounds::unaddressable(shape?, padding, texel, &setting.device))
}

fn lacks_mix(case: &Case, device: &Device) -> Option<String> {
    let is_alike = |&kind: &ImageKind| kind == (case.image, case.format);
    (case.mix != Mix::None && case.bindings(device).images.iter().all(is_alike))
        .then(|| "the device lists no other kind of image for the kernel".into())
}

/// Whether the error with this name is among the case's `expect_error`.
pub fn expects(case: &Case, error: &str) -> bool {
    ErrorCode::named(error).is_some_and(|error| case.expect_error.contains(&error))
}

/// Whether the case is about a format that the device need not list.
pub fn expects_format_error(case: &Case) -> bool {
    expects(case, "image_format_not_supported") || expects(case, "invalid_image_format_descriptor")
}

/// A list of formats that the case needs, and that the driver answered with an error.
pub fn failed_list(case: &Case, device: &Device) -> Option<(ImageType, Usage, ErrorCode)> {
    let to = if let Some(Destination::Image { image, .. }) = case.to { Some(image) } else { None };
    device.format_errors.iter().copied().find(|&(image, usage, _)| {
        Some(image) == to && usage == case.destination_usage()
            || image == case.image && (case.op == Op::Formats || usage == case.usage())
    })
}

pub fn lacks_feature(case: &Case, device: &Device) -> Option<String> {
    if let Some(name) = case.required_extensions().find(|name| !device.has(name)) {
        return Some(format!("the device lacks {name}"));
    }

    let limits = &device.limits;
    let ([images, samplers], [most_images, most_samplers]) =
        (case.argument_counts(device), case.argument_limits(device));
    let passed = images + if case.sampler == SamplerSource::Argument { samplers } else { 0 };
    let has_samplers = case.has_sampler() && case.sampler == SamplerSource::Argument
        || case.subject == Subject::Samplers;
    let has_lists = matches!(case.creation, Creation::Properties | Creation::Defaults);
    let is_legal = case.expect_error.is_empty();
    let is_group_too_large = matches!(case.local_size, LocalSize::Exact(local)
        if local.into_iter().fold(1, usize::saturating_mul) > limits.work_group || (0..3).any(|i| local[i] > limits.work_items[i]));
    let blends_floats = case.filter == Filter::Linear
        && matches!(case.format.like.ty, ChannelType::HalfFloat | ChannelType::Float);
    let lacks = [
        (
            case.mips != Mips::None && case.format.like.ty.width_multiple() > 1,
            "small mip levels cannot hold a RAW type's groups of texels",
        ),
        (
            case.op == Op::Read
                && case.mips != Mips::None
                && matches!(case.lod, Lod::Number(lod) if lod < 0.0),
            "the specification does not define a level of detail below 0",
        ),
        (device.lacks_compiler && case.has_kernel(), "the device has no compiler"),
        (device.lacks_linker && case.program == Program::Linked, "the device has no linker"),
        (device.spirv.is_none() && case.program.is_spirv(), "the device takes no SPIR-V"),
        (
            case.program == Program::Spirv14 && device.spirv.is_some_and(|it| !it.takes_1_4),
            "the device takes no SPIR-V 1.4",
        ),
        (
            device.version < [2, 1] && case.relaunch == Relaunch::Clone,
            "the device has no clCloneKernel",
        ),
        (
            case.relaunch == Relaunch::Update
                && !device.command_buffers.is_some_and(|it| it.mutable_arguments),
            "the device cannot update the arguments of a recorded kernel",
        ),
        (
            case.recording != RecordingError::None && device.command_buffers.is_none(),
            "the device lacks cl_khr_command_buffer",
        ),
        (
            case.recording == RecordingError::WithQueue
                && device.has("cl_khr_command_buffer_multi_device"),
            "the device lets a recorded command name its queue",
        ),
        (
            has_lists && device.version[0] < if has_samplers { 2 } else { 3 },
            "the device is too old for lists of properties",
        ),
        (
            case.pitch == Pitch::Unaligned && limits.pitch_alignment < 2,
            "the device takes any pitch of whole pixels",
        ),
        (
            is_legal
                && case.lacks_model
                && (case.image.is_buffer() || case.mem_flags.take_pointer()),
            "the format has no name, so the size of its texels in memory is unknown",
        ),
        (!device.image_support, "the device has no images"),
        (device.version < [1, 2], "the device is older than OpenCL 1.2"),
        (!device.little_endian, "the device is big-endian"),
        (
            is_legal && images > most_images && device.supports(case.image, case.usage()),
            "the device allows fewer images in a kernel",
        ),
        (is_legal && samplers > most_samplers, "the device allows fewer samplers in a kernel"),
        (
            is_legal && passed > case.room_for_arguments(device),
            "the kernel's arguments do not fit CL_DEVICE_MAX_PARAMETER_SIZE",
        ),
        (is_legal && is_group_too_large, "the local size is past the device's limit"),
        (
            blends_floats && device.is_early_embedded(),
            "the embedded profile before 2.0 cannot filter floats",
        ),
    ];
    lacks.into_iter().find(|&(is_lacking, _)| is_lacking).map(|(_, reason)| reason.into())
}

fn lacks_image(
    case: &Case,
    device: &Device,
    image: ImageType,
    format: TestFormat,
    usage: Usage,
) -> Option<String> {
    if !device.supports(image, Usage::ReadOnly) {
        return Some(format!("the device has no {image} images"));
    }
    if !device.supports(image, usage) {
        return Some(match usage {
            Usage::KernelReadAndWrite if device.limits.read_write_images == 0 => {
                "the device has no read_write images".into()
            }
            _ => format!("kernels cannot write {image} images on the device"),
        });
    }
    let is_required = case.op == Op::Formats
        && Usage::ALL.iter().any(|&usage| device.must_list(format.like, image, usage));
    if is_required || expects_format_error(case) {
        return None;
    }
    if !device.formats(image, usage).contains(&format.codes) {
        return Some(format!("the device does not list the format for {usage} {image} images"));
    }
    if format.like.order == ChannelOrder::DepthStencil || format.like.ty == ChannelType::UnormInt24
    {
        return Some("the format exists only for OpenGL textures".into());
    }
    let (_, bytes) = device.element_sizes.iter().find(|(codes, _)| *codes == format.codes)?;
    // A query fails on an element size that is too small. Nothing else can be judged with it.
    let codec = Codec::new(format.like);
    let fits =
        case.op == Op::Query && *bytes < codec.bytes(1) || codec.with_texel_size(*bytes).is_some();
    (!fits).then(|| format!("the device's element size, {bytes}, cannot hold the format"))
}

fn lacks_room(case: &Case, setting: &Setting, image: ImageType, size: Size) -> Option<String> {
    let Size::Exact(lengths) = size else { return None };
    let shape = shapes::exact(image, lengths, &setting.device);
    if !shape.whole().fits(setting.device.max_size(image)) {
        return case.expect_error.is_empty().then(|| "the size is past the device's limit".into());
    }
    let (most, bound) = bounds::most_texels(case, setting);
    (bounds::allocated_texels(case, shape, &setting.device) > most)
        .then(|| format!("the image does not fit {bound}"))
}
