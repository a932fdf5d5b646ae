//! Finds the devices, and asks each what it can do.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use cl3::memory::{cl_image_desc, cl_image_format};
use opencl3::context::Context;
use opencl3::device::{self as cl, Device as ClDevice};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, CL_SUCCESS, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::memory::{self, CL_MEM_READ_ONLY};
use opencl3::platform::{Platform, get_platforms};

use super::error::{Called, Unusable, named};
use crate::device::{CommandBuffers, Device, DeviceLimits, DeviceType, FormatCodes, Spirv};
use crate::reference::{Codec, Format, ImageType, Usage};

pub fn platforms() -> Result<Vec<Platform>, Unusable> {
    match get_platforms() {
        Err(error) if error.0 == DLOPEN_RUNTIME_LOAD_FAILED => {
            Err(Unusable("no OpenCL loader is installed".into()))
        }
        Err(error) if error.0 == CL_PLATFORM_NOT_FOUND_KHR => Ok(Vec::new()),
        result => Ok(named("clGetPlatformIDs", result)?),
    }
}

/// The context for a device. It is made once, since some drivers take a quarter of a second.
pub fn context(device: ClDevice) -> Called<Arc<Context>> {
    static CONTEXTS: Mutex<Vec<Arc<Context>>> = Mutex::new(Vec::new());
    let mut contexts = CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(context) = contexts.iter().find(|context| context.default_device() == device.id()) {
        return Ok(Arc::clone(context));
    }
    let context = Arc::new(named("clCreateContext", Context::from_device(&device))?);
    contexts.push(Arc::clone(&context));
    Ok(context)
}

/// Has each driver load what it needs for its devices. An error shows again when they are listed.
pub fn load_drivers() {
    for platform in platforms().unwrap_or_default() {
        let _ = platform.get_devices(cl::CL_DEVICE_TYPE_ALL);
    }
}

/// Every device of every platform.
pub fn devices() -> Result<Vec<Device>, Unusable> {
    let mut devices = Vec::new();
    for (platform_index, platform) in platforms()?.into_iter().enumerate() {
        let default = platform.get_devices(cl::CL_DEVICE_TYPE_DEFAULT).unwrap_or_default();
        for (device_index, id) in
            platform.get_devices(cl::CL_DEVICE_TYPE_ALL).unwrap_or_default().into_iter().enumerate()
        {
            let mut device = describe(
                platform,
                ClDevice::new(id),
                [platform_index, device_index],
                default.contains(&id),
            );
            if device.image_support {
                list_formats(&mut device, ClDevice::new(id));
            }
            devices.push(device);
        }
    }
    Ok(devices)
}

/// The address of a function in the library of the platform at this index, if a loader loaded it.
pub fn entry_point(platform_index: usize) -> Option<usize> {
    let platform = *platforms().ok()?.get(platform_index)?;
    let is_loaded = platform.extensions().ok()?.split_whitespace().any(|it| it == "cl_khr_icd");
    // SAFETY: under that extension, a handle points to a pointer to the driver's table of functions.
    // The second is `clGetPlatformInfo`, which no driver lacks.
    is_loaded.then(|| unsafe { *(*platform.id().cast::<*const usize>()).add(1) })
}

/// The `[major, minor]` in "OpenCL 3.0 …" or "OpenCL C 1.2 …".
fn version(text: &str) -> [u32; 2] {
    let parse = |word: &str| {
        word.split_once('.')
            .and_then(|(major, minor)| Some([major.parse().ok()?, minor.parse().ok()?]))
    };
    text.split_whitespace().find_map(parse).unwrap_or_default()
}

/// A query that a device is too old for counts as 0, or as empty.
fn describe(
    platform: Platform,
    device: ClDevice,
    [platform_index, device_index]: [usize; 2],
    is_default: bool,
) -> Device {
    let api = version(&device.version().unwrap_or_default());
    let mut language = version(&device.opencl_c_version().unwrap_or_default());
    let mut extensions: Vec<_> =
        device.extensions().unwrap_or_default().split_whitespace().map(str::to_owned).collect();
    if api[0] >= 3 {
        let all = device.opencl_c_all_versions().unwrap_or_default();
        language = all
            .iter()
            .map(|one| [one.version >> 22, one.version >> 12 & 0x3FF])
            .fold(language, Ord::max);
        for feature in device.opencl_c_features().unwrap_or_default() {
            let name =
                CStr::from_bytes_until_nul(bytemuck::cast_slice(&feature.name)).unwrap_or_default();
            extensions.push(name.to_string_lossy().into_owned());
        }
    }
    let has_buffer_images =
        api[0] >= 2 || extensions.iter().any(|name| name == "cl_khr_image2d_from_buffer");
    let count = |result: opencl3::Result<u32>| result.unwrap_or(0) as usize;
    let items = device.max_work_item_sizes().unwrap_or_default();
    let limits = DeviceLimits {
        image2d: [device.image2d_max_width(), device.image2d_max_height()]
            .map(Result::unwrap_or_default),
        image3d: [
            device.image3d_max_width(),
            device.image3d_max_height(),
            device.image3d_max_depth(),
        ]
        .map(Result::unwrap_or_default),
        layers: device.image_max_array_size().unwrap_or(0),
        buffer_pixels: device.image_max_buffer_size().unwrap_or(0),
        pitch_alignment: if has_buffer_images { count(device.image_pitch_alignment()) } else { 0 },
        base_address_alignment: if has_buffer_images {
            count(device.image_base_address_alignment())
        } else {
            0
        },
        sub_buffer_alignment: count(device.mem_base_addr_align()) / 8,
        read_images: count(device.max_read_image_args()),
        write_images: count(device.max_write_image_args()),
        read_write_images: if api[0] >= 2 { count(device.max_read_write_image_args()) } else { 0 },
        samplers: count(device.max_device_samples()),
        parameter_bytes: device.max_parameter_size().unwrap_or(0),
        work_group: device.max_work_group_size().unwrap_or(1),
        work_items: std::array::from_fn(|axis| items.get(axis).copied().unwrap_or(1)),
        allocation: device.max_mem_alloc_size().unwrap_or(0),
        memory: device.global_mem_size().unwrap_or(0),
    };
    let kinds = [
        (cl::CL_DEVICE_TYPE_CPU, DeviceType::Cpu),
        (cl::CL_DEVICE_TYPE_GPU, DeviceType::Gpu),
        (cl::CL_DEVICE_TYPE_ACCELERATOR, DeviceType::Accelerator),
    ];
    let bits = device.dev_type().unwrap_or(0);
    Device {
        platform: platform.name().unwrap_or_default(),
        name: device.name().unwrap_or_default().trim().into(),
        driver: device.driver_version().unwrap_or_default(),
        platform_index,
        device_index,
        device_type: kinds
            .into_iter()
            .find(|(bit, _)| bits & bit != 0)
            .map_or(DeviceType::Custom, |(_, kind)| kind),
        is_default,
        profile: device.profile().unwrap_or_default(),
        version: api,
        language,
        extensions,
        image_support: device.image_support().unwrap_or(false),
        little_endian: device.endian_little().unwrap_or(true),
        pointer_bytes: size_of::<usize>(),
        lacks_compiler: device.compiler_available().is_ok_and(|has_one| !has_one),
        lacks_linker: device.linker_available().is_ok_and(|has_one| !has_one),
        has_own_memory: bits & cl::CL_DEVICE_TYPE_CPU == 0
            && device.host_unified_memory().is_ok_and(|it| !it),
        spirv: spirv(device).filter(|_| api >= [2, 1]),
        out_of_order: device.queue_on_host_properties().is_ok_and(|bits| bits & OUT_OF_ORDER != 0),
        command_buffers: command_buffers(device),
        limits,
        formats: BTreeMap::new(),
        format_errors: Vec::new(),
        element_sizes: Vec::new(),
    }
}

fn spirv(device: ClDevice) -> Option<Spirv> {
    let languages = device.il_version().ok()?;
    let versions = languages.split_whitespace().filter_map(|it| it.strip_prefix("SPIR-V_"));
    let versions = Vec::from_iter(versions.map(version));
    Some(Spirv {
        version: *versions.iter().min()?,
        takes_1_4: versions.contains(&[1, 4]),
        address_bits: device.address_bits().ok()?,
    })
}

const OUT_OF_ORDER: u64 = cl3::command_queue::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

fn command_buffers(device: ClDevice) -> Option<CommandBuffers> {
    const CAPABILITIES: u32 = 0x12A9;
    const REQUIRED_QUEUE_PROPERTIES: u32 = 0x12AA;
    const SUPPORTED_QUEUE_PROPERTIES: u32 = 0x129A;
    /// The capability that `SUPPORTED_QUEUE_PROPERTIES` replaced in version 0.9.6.
    const CAPABILITY_OUT_OF_ORDER: u64 = 1 << 3;
    const MUTABLE_CAPABILITIES: u32 = 0x12B0;
    const MUTABLE_ARGUMENTS: u64 = 1 << 3;

    let extensions = device.extensions_with_version().ok()?;
    let version_of = |name| {
        let mut all = extensions.iter();
        let packed = all
            .find(|it| CStr::from_bytes_until_nul(bytemuck::cast_slice(&it.name)) == Ok(name))?
            .version;
        Some([packed >> 22, packed >> 12 & 0x3FF, packed & 0xFFF])
    };
    let version = version_of(c"cl_khr_command_buffer")?;
    let bits = |name| {
        let bytes = device.get_data(name).unwrap_or_default();
        bytes.first_chunk().map_or(0, |&word| u64::from_ne_bytes(word))
    };
    let out_of_order = match version < [0, 9, 6] {
        true => bits(CAPABILITIES) & CAPABILITY_OUT_OF_ORDER != 0,
        false => bits(SUPPORTED_QUEUE_PROPERTIES) & OUT_OF_ORDER != 0,
    };
    // Before version 0.9.2, the function had other parameters.
    let mutable_arguments = version_of(c"cl_khr_command_buffer_mutable_dispatch")
        >= Some([0, 9, 2])
        && bits(MUTABLE_CAPABILITIES) & MUTABLE_ARGUMENTS != 0;
    (bits(REQUIRED_QUEUE_PROPERTIES) == 0).then_some(CommandBuffers {
        version,
        out_of_order,
        mutable_arguments,
    })
}

fn list_formats(device: &mut Device, handle: ClDevice) {
    let context = context(handle);
    for &image in ImageType::ALL {
        for &usage in Usage::ALL {
            if !device.supports(image, usage) {
                continue;
            }
            let listed = context.clone().and_then(|context| formats(&context, image, usage));
            let listed = listed.unwrap_or_else(|error| {
                device.format_errors.push((image, usage, error.code));
                Format::all().map(FormatCodes::from).collect()
            });
            device.formats.entry(image).or_default().insert(usage, listed);
        }
    }
    let Ok(context) = context else { return };
    let listed: BTreeSet<_> =
        device.formats(ImageType::D2, Usage::ReadOnly).iter().copied().collect();
    let is_open = |codes: &FormatCodes| {
        codes.named().is_some_and(|format| format.is_legal() && Codec::new(format).has_open_size())
    };
    device.element_sizes = listed
        .into_iter()
        .filter(is_open)
        .filter_map(|codes| Some((codes, element_size(&context, codes)?)))
        .collect();
}

fn formats(context: &Context, image: ImageType, usage: Usage) -> Called<Vec<FormatCodes>> {
    // opencl3 gives `CL_INVALID_VALUE` for an empty list, as a driver does for a failed query.
    let listed = format_count(context, image, usage).and_then(|count| match count {
        0 => Ok(Vec::new()),
        _ => context.get_supported_image_formats(usage.flags(), image.code()).map_err(|it| it.0),
    });
    let listed = named("clGetSupportedImageFormats", listed)?;
    let codes = listed
        .iter()
        .map(|format| FormatCodes(format.image_channel_order, format.image_channel_data_type));
    Ok(codes.collect::<BTreeSet<_>>().into_iter().collect())
}

fn format_count(context: &Context, image: ImageType, usage: Usage) -> Result<u32, i32> {
    let runtime = cl3::load_library().as_ref().map_err(|_| DLOPEN_RUNTIME_LOAD_FAILED)?;
    let (flags, mut count) = (usage.flags(), 0);
    let status = runtime.clGetSupportedImageFormats(
        context.get(),
        flags,
        image.code(),
        0,
        ptr::null_mut(),
        &mut count,
    );
    match status.unwrap_or(DLOPEN_RUNTIME_LOAD_FAILED) {
        CL_SUCCESS => Ok(count),
        error => Err(error),
    }
}

fn element_size(context: &Context, FormatCodes(order, ty): FormatCodes) -> Option<usize> {
    let format = cl_image_format { image_channel_order: order, image_channel_data_type: ty };
    let description = cl_image_desc {
        image_type: ImageType::D2.code(),
        image_height: 1,
        image_width: 1,
        // SAFETY: the other members are numbers and a pointer.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: both structures outlive the call, and there is no host pointer.
    let image = unsafe {
        memory::Image::create(context, CL_MEM_READ_ONLY, &format, &description, ptr::null_mut())
    };
    image.and_then(|image| image.element_size()).ok()
}
