//! Numbers with the names that `CL/cl.h` gives them.

use super::argument::Argument;
use crate::device::{ErrorCode, FormatCodes};
use crate::plan::value::MemFlags;
use crate::program::MapMode;
use crate::reference::{Axis, ChannelOrder, ChannelType, ImageType, Sampler, Usage};

#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub name: &'static str,
    pub value: u64,
}

impl From<Constant> for Argument {
    fn from(Constant { name, value }: Constant) -> Self {
        Self::Named(value, name.into())
    }
}

macro_rules! constants {
    ($($module:ident: $($name:ident)*;)*) => {$($(
        pub const $name: Constant = Constant { name: stringify!($name), value: cl3::$module::$name as u64 };
    )*)*};
}

constants! {
    command_queue: CL_QUEUE_PROFILING_ENABLE CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    device: CL_DEVICE_IMAGE2D_MAX_WIDTH CL_DEVICE_IMAGE2D_MAX_HEIGHT CL_DEVICE_IMAGE3D_MAX_WIDTH
        CL_DEVICE_IMAGE3D_MAX_HEIGHT CL_DEVICE_IMAGE3D_MAX_DEPTH CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE CL_DEVICE_MAX_READ_IMAGE_ARGS CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS CL_DEVICE_MAX_SAMPLERS CL_DEVICE_COMPILER_AVAILABLE;
    event: CL_COMPLETE CL_EVENT_COMMAND_EXECUTION_STATUS CL_PROFILING_COMMAND_QUEUED CL_PROFILING_COMMAND_SUBMIT CL_PROFILING_COMMAND_START
        CL_PROFILING_COMMAND_END CL_PROFILING_COMMAND_COMPLETE;
    kernel: CL_KERNEL_WORK_GROUP_SIZE;
    memory: CL_BUFFER_CREATE_TYPE_REGION CL_MEM_TYPE CL_IMAGE_FORMAT CL_IMAGE_ELEMENT_SIZE
        CL_IMAGE_ROW_PITCH CL_IMAGE_SLICE_PITCH CL_IMAGE_WIDTH CL_IMAGE_HEIGHT CL_IMAGE_DEPTH
        CL_IMAGE_ARRAY_SIZE CL_IMAGE_BUFFER CL_IMAGE_NUM_MIP_LEVELS CL_IMAGE_NUM_SAMPLES
        CL_MAP_READ CL_MAP_WRITE CL_MAP_WRITE_INVALIDATE_REGION CL_MEM_FLAGS CL_MEM_SIZE
        CL_MEM_OFFSET CL_MEM_MAP_COUNT CL_MEM_HOST_PTR CL_MEM_ASSOCIATED_MEMOBJECT CL_MEM_OBJECT_BUFFER
        CL_MIGRATE_MEM_OBJECT_HOST CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
}

/// The flags that are set, joined by `|`.
pub fn flags<const N: usize>(flags: [(bool, Constant); N]) -> Argument {
    let set = || flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag);
    match set().fold(0, |bits, flag| bits | flag.value) {
        0 => Argument::Number(0),
        bits => {
            Argument::Named(bits, Vec::from_iter(set().map(|flag| flag.name)).join(" | ").into())
        }
    }
}

fn named(value: impl Into<u64>, prefix: &str, word: &str) -> Argument {
    Argument::Named(value.into(), format!("CL_{prefix}{}", word.to_uppercase()).into())
}

pub fn error(code: ErrorCode) -> String {
    let name = code.to_string();
    ErrorCode::named(&name).map_or(code.0.to_string(), |_| format!("CL_{}", name.to_uppercase()))
}

pub fn mem_flags(flags: MemFlags) -> Argument {
    let names =
        Vec::from_iter(flags.iter().map(|flag| format!("CL_MEM_{}", flag.name().to_uppercase())));
    if names.is_empty() { 0.into() } else { Argument::Named(flags.0, names.join(" | ").into()) }
}

pub fn map_flags(mode: MapMode) -> Argument {
    match mode {
        MapMode::Read => CL_MAP_READ.into(),
        MapMode::Write => CL_MAP_WRITE.into(),
        MapMode::WriteInvalidate => CL_MAP_WRITE_INVALIDATE_REGION.into(),
        MapMode::ReadWrite => flags([(true, CL_MAP_READ), (true, CL_MAP_WRITE)]),
    }
}

pub fn usage(usage: Usage) -> Argument {
    named(usage.flags(), "MEM_", usage.name())
}

pub fn image_type(image: ImageType) -> Argument {
    named(image.code(), "MEM_OBJECT_", image.kernel_type())
}

/// A `cl_image_format`. A value that `CL/cl.h` may not know stays a number.
pub fn format(FormatCodes(order, ty): FormatCodes) -> Argument {
    let known_order = ChannelOrder::from_code(order)
        .filter(|&it| it <= ChannelOrder::Abgr && it != ChannelOrder::DepthStencil)
        .map(|it| {
            format!("CL_{}", it.name().to_uppercase()).replace('X', "x").replace("CL_S", "CL_s")
        });
    let known_type = ChannelType::from_code(ty)
        .filter(|&it| it <= ChannelType::Float || it == ChannelType::UnormInt101010A2)
        .map(|it| format!("CL_{}", it.name().to_uppercase()));
    let field = |field, code: u32, name: Option<String>| {
        (field, 4, Argument::Named(code.into(), name.unwrap_or(format!("{code:#06X}")).into()))
    };
    let fields = [
        field("image_channel_order", order, known_order),
        field("image_channel_data_type", ty, known_type),
    ];
    Argument::Compound("cl_image_format", fields.into())
}

/// The arguments of `clCreateSampler`.
pub fn sampler_modes(sampler: &Sampler) -> [Argument; 3] {
    let [_, addressing, filter] = sampler.codes();
    let addressing = named(addressing, "ADDRESS_", sampler.addressing.name());
    [sampler.normalized.into(), addressing, named(filter, "FILTER_", sampler.filter.name())]
}

/// The list for `clCreateSamplerWithProperties`, if the mip properties need one.
pub fn sampler_properties(sampler: &Sampler) -> Option<Argument> {
    let names = [
        "NORMALIZED_COORDS",
        "ADDRESSING_MODE",
        "FILTER_MODE",
        "MIP_FILTER_MODE",
        "LOD_MIN",
        "LOD_MAX",
    ];
    let words = sampler.properties()?;
    let mip_filter = named(words[7], "FILTER_", sampler.mip_filter.name());
    let lods = sampler.lod_clamp.map(|lod| {
        Argument::Named(lod.to_bits().into(), format!("{:#X} /* {lod:?} */", lod.to_bits()).into())
    });
    let values = sampler_modes(sampler).into_iter().chain([mip_filter]).chain(lods);
    let keys =
        names.iter().zip(words.iter().step_by(2)).map(|(name, &key)| named(key, "SAMPLER_", name));
    Some(Argument::array(
        "cl_sampler_properties[]",
        8,
        keys.zip(values).flat_map(<[_; 2]>::from).chain([0.into()]),
    ))
}

/// The device's limit on one axis of an image type.
pub const fn limit(image: ImageType, axis: Axis) -> Constant {
    match (image, axis) {
        (_, Axis::Layers) => CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
        (_, Axis::Depth) => CL_DEVICE_IMAGE3D_MAX_DEPTH,
        (ImageType::D1Buffer, _) => CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
        (ImageType::D3, Axis::Width) => CL_DEVICE_IMAGE3D_MAX_WIDTH,
        (ImageType::D3, Axis::Height) => CL_DEVICE_IMAGE3D_MAX_HEIGHT,
        (_, Axis::Width) => CL_DEVICE_IMAGE2D_MAX_WIDTH,
        (_, Axis::Height) => CL_DEVICE_IMAGE2D_MAX_HEIGHT,
    }
}
