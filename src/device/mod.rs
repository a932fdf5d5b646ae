//! A device's capabilities, as data.

mod error_code;
mod identity;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use error_code::ErrorCode;
pub use identity::{DeviceIdentity, DeviceType};

use crate::reference::{Axis, ChannelOrder, ChannelType, Edition, Format, ImageType, Usage};

/// A format as the driver knows it: the `cl_channel_order` and `cl_channel_type` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FormatCodes(pub u32, pub u32);

impl FormatCodes {
    /// The format, if both values have a name.
    pub fn named(self) -> Option<Format> {
        Some(Format::new(ChannelOrder::from_code(self.0)?, ChannelType::from_code(self.1)?))
    }
}

impl From<Format> for FormatCodes {
    fn from(format: Format) -> Self {
        Self(format.order.code(), format.ty.code())
    }
}

/// Everything that cases depend on. `cltest devices --json` prints a list of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub platform: String,
    pub name: String,
    /// `CL_DRIVER_VERSION`, whole.
    pub driver: String,
    pub platform_index: usize,
    /// The place among all of its platform's devices.
    pub device_index: usize,
    pub device_type: DeviceType,
    /// Whether it is its platform's `CL_DEVICE_TYPE_DEFAULT`.
    pub is_default: bool,
    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    pub profile: String,
    /// The OpenCL version, as `[major, minor]`.
    pub version: [u32; 2],
    /// The newest OpenCL C version.
    pub language: [u32; 2],
    /// Extensions and OpenCL C features.
    pub extensions: Vec<String>,
    pub image_support: bool,
    pub little_endian: bool,
    /// The size of a `size_t`, a handle or a pointer in the program that calls its driver.
    #[serde(default = "usual_pointer_bytes")]
    pub pointer_bytes: usize,
    /// Whether `CL_DEVICE_COMPILER_AVAILABLE` is false.
    #[serde(default)]
    pub lacks_compiler: bool,
    /// Whether `CL_DEVICE_LINKER_AVAILABLE` is false.
    #[serde(default)]
    pub lacks_linker: bool,
    /// Whether its images lie in memory of its own, and not in the host's.
    #[serde(default)]
    pub has_own_memory: bool,
    /// Set if `clCreateProgramWithIL` takes SPIR-V.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spirv: Option<Spirv>,
    /// Whether it has out-of-order queues.
    #[serde(default)]
    pub out_of_order: bool,
    /// Set if it has `cl_khr_command_buffer` for queues that need no property.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command_buffers: Option<CommandBuffers>,
    pub limits: DeviceLimits,
    /// The formats listed, for each image type and usage.
    pub formats: BTreeMap<ImageType, BTreeMap<Usage, Vec<FormatCodes>>>,
    /// The format queries that the driver answered with an error. `formats` then holds every legal
    /// format, so that the cases which depend on the query fail, and do not silently vanish.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub format_errors: Vec<(ImageType, Usage, ErrorCode)>,
    /// The pixel sizes of the listed formats whose size the specification leaves open.
    pub element_sizes: Vec<(FormatCodes, usize)>,
}

/// The SPIR-V modules that a device takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spirv {
    /// The oldest version that it lists.
    pub version: [u32; 2],
    pub takes_1_4: bool,
    pub address_bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandBuffers {
    /// Of the extension, whose functions differ between versions.
    pub version: [u32; 3],
    /// Whether they can be recorded for out-of-order queues.
    pub out_of_order: bool,
    /// Whether `clUpdateMutableCommandsKHR` can change a recorded kernel's arguments.
    #[serde(default)]
    pub mutable_arguments: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceLimits {
    /// Width and height. The width also bounds 1D images.
    pub image2d: [usize; 2],
    pub image3d: [usize; 3],
    pub layers: usize,
    pub buffer_pixels: usize,
    /// In pixels, for 2D images over a buffer; 0 without them.
    pub pitch_alignment: usize,
    pub base_address_alignment: usize,
    /// In bytes.
    #[serde(default)]
    pub sub_buffer_alignment: usize,
    pub read_images: usize,
    pub write_images: usize,
    pub read_write_images: usize,
    pub samplers: usize,
    /// `CL_DEVICE_MAX_PARAMETER_SIZE`.
    #[serde(default = "least_parameter_bytes")]
    pub parameter_bytes: usize,
    pub work_group: usize,
    pub work_items: [usize; 3],
    /// In bytes.
    pub allocation: u64,
    pub memory: u64,
}

const fn usual_pointer_bytes() -> usize {
    8
}

const fn least_parameter_bytes() -> usize {
    1024
}

impl Device {
    /// A device with every feature and format, and no alignment. Plans are checked against it.
    pub fn with_everything() -> &'static Self {
        static DEVICE: LazyLock<Device> = LazyLock::new(Device::describe_everything);
        &DEVICE
    }

    pub fn identity(&self) -> DeviceIdentity {
        DeviceIdentity {
            platform: self.platform.clone(),
            name: self.name.clone(),
            driver: self.driver.clone(),
            device_type: Some(self.device_type),
            profile: Some(self.profile.clone()),
            extensions: Some(self.extensions.clone()),
        }
    }

    fn describe_everything() -> Self {
        let formats = Vec::from_iter(Format::all().map(FormatCodes::from));
        let lists = BTreeMap::from_iter(Usage::ALL.iter().map(|&usage| (usage, formats.clone())));
        let extensions = "fp16 depth_images 3d_image_writes image2d_from_buffer mipmap_image \
                          mipmap_image_writes srgb_image_writes command_buffer";
        let limits = DeviceLimits {
            image2d: [1 << 16; 2],
            image3d: [1 << 12; 3],
            layers: 1 << 12,
            buffer_pixels: 1 << 30,
            pitch_alignment: 1,
            base_address_alignment: 1,
            sub_buffer_alignment: 1,
            read_images: 128,
            write_images: 64,
            read_write_images: 64,
            samplers: 16,
            parameter_bytes: 4096,
            work_group: 1 << 20,
            work_items: [1 << 20; 3],
            allocation: 1 << 32,
            memory: 1 << 36,
        };
        Self {
            platform: String::new(),
            name: String::new(),
            driver: String::new(),
            platform_index: 0,
            device_index: 0,
            device_type: DeviceType::Cpu,
            is_default: true,
            profile: "FULL_PROFILE".into(),
            version: [3, 0],
            language: [3, 0],
            extensions: extensions.split(' ').map(|name| format!("cl_khr_{name}")).collect(),
            image_support: true,
            little_endian: true,
            pointer_bytes: usual_pointer_bytes(),
            lacks_compiler: false,
            lacks_linker: false,
            has_own_memory: false,
            spirv: Some(Spirv { version: [1, 0], takes_1_4: true, address_bits: 64 }),
            out_of_order: true,
            command_buffers: Some(CommandBuffers {
                version: [1, 0, 0],
                out_of_order: true,
                mutable_arguments: true,
            }),
            limits,
            formats: ImageType::ALL.iter().map(|&image| (image, lists.clone())).collect(),
            format_errors: Vec::new(),
            element_sizes: Vec::new(),
        }
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|own| own == extension)
    }

    pub fn formats(&self, image: ImageType, usage: Usage) -> &[FormatCodes] {
        let listed = self.formats.get(&image).and_then(|lists| lists.get(&usage));
        listed.map_or(&[], Vec::as_slice)
    }

    pub fn edition(&self) -> Edition {
        match (self.profile.as_str(), self.version) {
            ("EMBEDDED_PROFILE", _) => Edition::Embedded,
            (_, [2, _]) => Edition::Full2x,
            _ => Edition::Full,
        }
    }

    /// Whether kernels can use this image type in this way at all.
    pub fn supports(&self, image: ImageType, usage: Usage) -> bool {
        let writes = usage != Usage::ReadOnly;
        let as_asked = usage != Usage::KernelReadAndWrite || self.limits.read_write_images > 0;
        let core_in_2x = |extension| self.version[0] == 2 || self.has(extension);
        as_asked
            && match image {
                ImageType::D2Buffer => core_in_2x("cl_khr_image2d_from_buffer"),
                ImageType::D3 if writes => core_in_2x("cl_khr_3d_image_writes"),
                ImageType::D3 => self.limits.image3d[0] > 0,
                ImageType::D2Array if writes && self.is_early_embedded() => {
                    self.has("cles_khr_2d_image_array_writes")
                }
                _ => true,
            }
    }

    /// The embedded profile before 2.0 lacks some features of every other.
    pub fn is_early_embedded(&self) -> bool {
        self.edition() == Edition::Embedded && self.version[0] < 2
    }

    /// Whether the specification obliges the device to list `format`.
    pub fn must_list(&self, format: Format, image: ImageType, usage: Usage) -> bool {
        // The extension brings the depth formats that OpenCL 2.x requires.
        let has_depth = format.order == ChannelOrder::Depth && self.has("cl_khr_depth_images");
        let edition = if has_depth { Edition::Full2x } else { self.edition() };
        self.supports(image, usage) && edition.requires(format, image, usage)
    }

    /// The largest length of each axis in coordinate order, then 1s.
    pub fn max_size(&self, image: ImageType) -> [usize; 3] {
        let limits = &self.limits;
        std::array::from_fn(|position| match (image, image.axes().get(position)) {
            (_, None) => 1,
            (_, Some(Axis::Layers)) => limits.layers,
            (ImageType::D1Buffer, _) => limits.buffer_pixels,
            (ImageType::D3, _) => limits.image3d[position],
            _ => limits.image2d[position],
        })
    }
}
