//! What a case runs under, and the sizes of commands that follow from it.

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::device::{Device, DeviceType};
use crate::kernel::SpirvTools;
use crate::plan::value::{Builtin, LocalSize, Op, TestFormat};
use crate::program::WorkGroup;
use crate::reference::{Codec, Color, Edition, Model};

/// The most writes in one launch.
pub const BATCH: usize = 1 << 17;

/// With a case's ID, this decides its sizes and data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    pub device: Device,
    pub seed: u64,
    /// `--max-memory`, in bytes.
    pub max_memory: u64,
    pub spirv_tools: SpirvTools,
}

impl Setting {
    /// For looking at sequences that do not run. Without a device, it is one that has everything.
    pub fn for_inspection(device: Option<Device>, seed: u64) -> Self {
        let device = device.unwrap_or_else(|| Device::with_everything().clone());
        Self { device, seed, max_memory: 1 << 40, spirv_tools: SpirvTools::default() }
    }

    pub fn seed_of(&self, case: &Case) -> u64 {
        case.seed.unwrap_or(self.seed)
    }

    pub fn work_group(&self, size: LocalSize, is_attempt: bool) -> WorkGroup {
        let widest = self.device.limits.work_group.min(self.device.limits.work_items[0]);
        match size {
            LocalSize::Fixed => WorkGroup::AtMost(widest.min(128)),
            LocalSize::Driver => WorkGroup::Any,
            LocalSize::Exact(size) if is_attempt => WorkGroup::Exactly(size),
            LocalSize::Exact(size) => WorkGroup::IfAllowed(size),
        }
    }

    /// The most lookups in one launch. On a CPU their data then stay in the cache, whereas a GPU
    /// pays more for each command.
    pub fn lookups_at_once(&self) -> usize {
        match self.device.device_type {
            DeviceType::Cpu => BATCH / 4,
            _ if self.max_memory < 1 << 30 => BATCH,
            _ => 2 * BATCH,
        }
    }

    /// The size of one launch's colours, which is that of its largest buffer.
    pub fn launch_bytes(&self) -> usize {
        size_of::<Color>() * self.lookups_at_once().max(BATCH)
    }

    /// Whether a block of this size gains from being pinned.
    pub fn pins(&self, bytes: usize) -> bool {
        self.device.device_type != DeviceType::Cpu && bytes <= self.launch_bytes()
    }

    /// The most free host memory that a worker keeps for its next cases.
    pub fn spare_bytes(&self) -> usize {
        (self.max_memory / 24).min(128 << 20) as usize
    }

    /// The codec for a format as the device stores it.
    pub fn codec(&self, format: TestFormat) -> Codec {
        let codec = Codec::new(format.like);
        let reported = self.device.element_sizes.iter().find(|(codes, _)| *codes == format.codes);
        reported.and_then(|&(_, bytes)| codec.clone().with_texel_size(bytes)).unwrap_or(codec)
    }

    /// The most texels that one host command moves: a power of two.
    pub fn tile_texels(&self, codec: &Codec) -> usize {
        // Under the default limit, one command must be able to move more than 2^24 bytes.
        let share = if self.max_memory < 1 << 30 { 64 } else { 32 };
        let bytes = (self.max_memory / share).clamp(1 << 20, 64 << 20) as usize;
        1 << (bytes / codec.bytes(1)).ilog2()
    }

    /// The reference's model of a conforming device, for this case.
    pub fn conforming(&self, case: &Case) -> Model {
        Model {
            limits: case.limits,
            embedded: self.device.edition() == Edition::Embedded,
            half_reads: case.builtin == Builtin::Half && case.op != Op::Write,
            fills: case.op == Op::Fill,
            ..Model::default()
        }
    }
}
