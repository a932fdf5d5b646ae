//! Numbers with the names that `CL/cl.h` gives them.

use std::iter::zip;

use super::argument::Argument;
use crate::device::{ErrorCode, FormatCodes};
use crate::plan::interface::Creation;
use crate::plan::value::MemFlags;
use crate::program::MapMode;
use crate::reference::{
    Addressing, Axis, ChannelOrder, ChannelType, Filter, ImageType, Sampler, Usage,
};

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
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS CL_DEVICE_MAX_SAMPLERS CL_DEVICE_COMPILER_AVAILABLE
        CL_DEVICE_IMAGE_SUPPORT CL_DEVICE_IMAGE_PITCH_ALIGNMENT CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        CL_DEVICE_EXTENSIONS CL_DEVICE_OPENCL_C_ALL_VERSIONS;
    platform: CL_PLATFORM_EXTENSIONS;
    event: CL_COMPLETE CL_RUNNING CL_SUBMITTED CL_EVENT_COMMAND_EXECUTION_STATUS CL_PROFILING_COMMAND_QUEUED CL_PROFILING_COMMAND_SUBMIT CL_PROFILING_COMMAND_START
        CL_PROFILING_COMMAND_END CL_PROFILING_COMMAND_COMPLETE;
    context: CL_CONTEXT_REFERENCE_COUNT;
    kernel: CL_KERNEL_WORK_GROUP_SIZE CL_KERNEL_ARG_ADDRESS_QUALIFIER CL_KERNEL_ARG_ACCESS_QUALIFIER CL_KERNEL_ARG_TYPE_NAME
        CL_KERNEL_ARG_TYPE_QUALIFIER CL_KERNEL_ARG_NAME CL_KERNEL_ARG_ADDRESS_GLOBAL CL_KERNEL_ARG_ADDRESS_PRIVATE
        CL_KERNEL_ARG_ACCESS_READ_ONLY CL_KERNEL_ARG_ACCESS_WRITE_ONLY CL_KERNEL_ARG_ACCESS_READ_WRITE CL_KERNEL_ARG_ACCESS_NONE;
    program: CL_PROGRAM_BINARY_SIZES CL_PROGRAM_BINARIES;
    sampler: CL_SAMPLER_REFERENCE_COUNT CL_SAMPLER_CONTEXT CL_SAMPLER_NORMALIZED_COORDS CL_SAMPLER_ADDRESSING_MODE
        CL_SAMPLER_FILTER_MODE CL_SAMPLER_PROPERTIES;
    memory: CL_BUFFER_CREATE_TYPE_REGION CL_MEM_TYPE CL_IMAGE_FORMAT CL_IMAGE_ELEMENT_SIZE
        CL_IMAGE_ROW_PITCH CL_IMAGE_SLICE_PITCH CL_IMAGE_WIDTH CL_IMAGE_HEIGHT CL_IMAGE_DEPTH
        CL_IMAGE_ARRAY_SIZE CL_IMAGE_BUFFER CL_IMAGE_NUM_MIP_LEVELS CL_IMAGE_NUM_SAMPLES
        CL_MAP_READ CL_MAP_WRITE CL_MAP_WRITE_INVALIDATE_REGION CL_MEM_FLAGS CL_MEM_SIZE
        CL_MEM_OFFSET CL_MEM_MAP_COUNT CL_MEM_HOST_PTR CL_MEM_ASSOCIATED_MEMOBJECT CL_MEM_OBJECT_BUFFER
        CL_MEM_REFERENCE_COUNT CL_MEM_CONTEXT CL_MEM_USES_SVM_POINTER CL_MEM_PROPERTIES
        CL_MIGRATE_MEM_OBJECT_HOST CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
}

/// The size of a `size_t`, a handle or a pointer in this process. Another machine may print the
/// commands, so a call takes it as [`Argument::size_of`].
pub const SIZE: usize = size_of::<usize>();

/// These are written as numbers, since `CL/cl.h` may not have them.
pub const CL_DEVICE_SPIRV_CAPABILITIES: Constant =
    Constant { name: "0x12BB /* CL_DEVICE_SPIRV_CAPABILITIES */", value: 0x12BB };
pub const CL_COMMAND_BUFFER_FLAGS: Constant =
    Constant { name: "0x1293 /* CL_COMMAND_BUFFER_FLAGS_KHR */", value: 0x1293 };
pub const CL_COMMAND_BUFFER_MUTABLE: Constant =
    Constant { name: "2 /* CL_COMMAND_BUFFER_MUTABLE_KHR */", value: 2 };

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
    // `CL/cl.h` has no extension's errors.
    ErrorCode::named(&name)
        .filter(|_| !name.ends_with("_khr"))
        .map_or(code.0.to_string(), |_| format!("CL_{}", name.to_uppercase()))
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

/// The list for `clCreateSamplerWithProperties`, if that creates the sampler. An empty one stands for null.
pub fn sampler_properties(sampler: &Sampler, creation: Creation) -> Option<Vec<Argument>> {
    let names = [
        "NORMALIZED_COORDS",
        "ADDRESSING_MODE",
        "FILTER_MODE",
        "MIP_FILTER_MODE",
        "LOD_MIN",
        "LOD_MAX",
    ];
    let values = |sampler: &Sampler| {
        let mip_filter = named(sampler.mip_filter.code(), "FILTER_", sampler.mip_filter.name());
        // A level of detail goes in as its bits.
        let lods = sampler.lod_clamp.map(|lod| {
            Argument::Named(
                lod.to_bits().into(),
                format!("{:#X} /* {lod:?} */", lod.to_bits()).into(),
            )
        });
        sampler_modes(sampler).into_iter().chain([mip_filter]).chain(lods)
    };
    let keys = zip(CL_SAMPLER_NORMALIZED_COORDS.value.., names)
        .map(|(key, name)| named(key, "SAMPLER_", name));
    let has_mips = *sampler != Sampler::new(sampler.normalized, sampler.addressing, sampler.filter);
    let mut pairs = Vec::from_iter(zip(keys, values(sampler)).take(if has_mips { 6 } else { 3 }));
    match creation {
        Creation::Plain | Creation::Legacy if !has_mips => return None,
        Creation::Plain | Creation::Legacy => {}
        // A query must give them back in this order, and not in a driver's own.
        Creation::Properties => pairs.reverse(),
        Creation::Defaults => {
            let mut defaults = values(&Sampler::new(true, Addressing::Clamp, Filter::Nearest));
            pairs.retain(|(_, value)| {
                defaults.next().is_none_or(|it| it.number() != value.number())
            });
        }
    }
    let end = (!pairs.is_empty()).then_some(0.into());
    Some(pairs.into_iter().flat_map(<[_; 2]>::from).chain(end).collect())
}

/// The same for `clCreateImageWithProperties`. No property exists without an extension.
pub fn image_properties(creation: Creation) -> Option<Vec<Argument>> {
    match creation {
        Creation::Plain | Creation::Legacy => None,
        Creation::Properties => Some(vec![0.into()]),
        Creation::Defaults => Some(Vec::new()),
    }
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
