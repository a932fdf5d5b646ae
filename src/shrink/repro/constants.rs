//! The names that `CL/cl.h` gives to numbers. A number that it may not know stays a number.

use crate::device::{ErrorCode, FormatCodes};
use crate::plan::value::MemFlags;
use crate::reference::{Axis, ChannelOrder, ChannelType, ImageType, Sampler, Usage};

fn constant(prefix: &str, word: &str) -> String {
    format!("CL_{prefix}{}", word.to_uppercase())
}

pub fn error(code: ErrorCode) -> String {
    let name = code.to_string();
    if ErrorCode::named(&name).is_some() { constant("", &name) } else { code.0.to_string() }
}

pub fn flags(flags: u64) -> String {
    Vec::from_iter(MemFlags(flags).iter().map(|flag| constant("MEM_", flag.name()))).join(" | ")
}

pub fn usage(usage: Usage) -> String {
    constant("MEM_", usage.name())
}

pub fn image_type(image: ImageType) -> String {
    constant("MEM_OBJECT_", image.kernel_type())
}

/// The two fields of a `cl_image_format`.
pub fn format(FormatCodes(order, ty): FormatCodes) -> String {
    let order = match ChannelOrder::from_code(order) {
        Some(known) if known <= ChannelOrder::Abgr && known != ChannelOrder::DepthStencil => {
            constant("", known.name()).replace('X', "x").replace("CL_S", "CL_s")
        }
        _ => format!("{order:#06X}"),
    };
    let ty = match ChannelType::from_code(ty) {
        Some(known) if known <= ChannelType::Float || known == ChannelType::UnormInt101010A2 => {
            constant("", known.name())
        }
        _ => format!("{ty:#06X}"),
    };
    format!("{order}, {ty}")
}

pub fn boolean(truth: bool) -> String {
    constant("", &truth.to_string())
}

/// The arguments of `clCreateSampler`, then the mip filter.
pub fn sampler(sampler: &Sampler) -> [String; 4] {
    [
        boolean(sampler.normalized),
        constant("ADDRESS_", sampler.addressing.name()),
        constant("FILTER_", sampler.filter.name()),
        constant("FILTER_", sampler.mip_filter.name()),
    ]
}

/// The device's limit on one axis of an image type.
pub fn limit(image: ImageType, axis: Axis) -> String {
    match (image, axis) {
        (_, Axis::Layers) => "CL_DEVICE_IMAGE_MAX_ARRAY_SIZE".into(),
        (ImageType::D1Buffer, _) => "CL_DEVICE_IMAGE_MAX_BUFFER_SIZE".into(),
        (ImageType::D3, _) => constant("DEVICE_IMAGE3D_MAX_", axis.name()),
        _ => constant("DEVICE_IMAGE2D_MAX_", axis.name()),
    }
}

/// A parameter of `clGetImageInfo` or `clGetDeviceInfo`.
pub fn query(name: u32) -> String {
    let word = match name {
        0x100E => "DEVICE_MAX_READ_IMAGE_ARGS",
        0x100F => "DEVICE_MAX_WRITE_IMAGE_ARGS",
        0x1011 => "DEVICE_IMAGE2D_MAX_WIDTH",
        0x1012 => "DEVICE_IMAGE2D_MAX_HEIGHT",
        0x1013 => "DEVICE_IMAGE3D_MAX_WIDTH",
        0x1014 => "DEVICE_IMAGE3D_MAX_HEIGHT",
        0x1015 => "DEVICE_IMAGE3D_MAX_DEPTH",
        0x1018 => "DEVICE_MAX_SAMPLERS",
        0x1028 => "DEVICE_COMPILER_AVAILABLE",
        0x1040 => "DEVICE_IMAGE_MAX_BUFFER_SIZE",
        0x1041 => "DEVICE_IMAGE_MAX_ARRAY_SIZE",
        0x104C => "DEVICE_MAX_READ_WRITE_IMAGE_ARGS",
        0x1110 => "IMAGE_FORMAT",
        0x1111 => "IMAGE_ELEMENT_SIZE",
        0x1112 => "IMAGE_ROW_PITCH",
        0x1113 => "IMAGE_SLICE_PITCH",
        0x1114 => "IMAGE_WIDTH",
        0x1115 => "IMAGE_HEIGHT",
        0x1116 => "IMAGE_DEPTH",
        0x1117 => "IMAGE_ARRAY_SIZE",
        0x1119 => "IMAGE_NUM_MIP_LEVELS",
        0x111A => "IMAGE_NUM_SAMPLES",
        _ => return format!("{name:#06X}"),
    };
    constant("", word)
}
