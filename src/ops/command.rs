//! Operations as data. `opencl` carries these commands out, and a reproducer prints them.

use crate::device::{ErrorCode, FormatCodes};
use crate::kernel::Source;
use crate::reference::{Color, ImageType, Sampler, Usage};

/// Page-aligned host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub usize);

/// A buffer, an image or a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub block: Block,
    pub offset: usize,
}

/// Rows of bytes with gaps between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub length: usize,
    /// The rows in a slice, and the slices.
    pub counts: [usize; 2],
    /// From one row to the next, and from one slice to the next.
    pub pitches: [usize; 2],
}

impl Rows {
    pub const fn single(length: usize) -> Self {
        Self { length, counts: [1, 1], pitches: [length, length] }
    }

    /// Spreads tightly packed `bytes` over the rows in `memory`.
    pub fn scatter(self, bytes: &[u8], memory: &mut [u8]) {
        for (start, row) in self.starts().zip(bytes.chunks_exact(self.length.max(1))) {
            memory[start..][..row.len()].copy_from_slice(row);
        }
    }

    /// Where each row starts.
    pub fn starts(self) -> impl Iterator<Item = usize> {
        let ([rows, slices], [row_pitch, slice_pitch]) = (self.counts, self.pitches);
        (0..slices)
            .flat_map(move |slice| (0..rows).map(move |row| slice * slice_pitch + row * row_pitch))
    }
}

/// The arguments of `clCreateImage`.
#[derive(Clone, Copy, Debug)]
pub struct ImageSpec {
    pub image: ImageType,
    pub flags: u64,
    pub format: FormatCodes,
    /// Width, height, depth and layers; 0 for an axis that the image lacks.
    pub lengths: [usize; 4],
    pub pitches: [usize; 2],
    pub levels: u32,
    pub buffer: Option<Object>,
    pub host: Option<Pointer>,
}

/// A texel of an image. The origin holds the mip level after the coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub image: Object,
    pub origin: [usize; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From host memory or a buffer to the object under test.
    In,
    Out,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapMode {
    Read = 1,
    Write = 2,
    ReadWrite = 3,
    WriteInvalidate = 4,
}

#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Object(Object),
    Int(i32),
    Ints([i32; 4]),
    Float(f32),
    Floats([f32; 4]),
}

/// The answer for a value that the driver did not set, or gave in the wrong size. No check accepts it.
pub const NO_ANSWER: u64 = u64::MAX;

/// The little-endian number in `bytes`.
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// What a device can be asked. Each answer is stored as a 64-bit word.
#[derive(Clone, Copy, Debug)]
pub enum Question {
    /// `clGetImageInfo`, whose value is `bytes` long.
    Image { image: Object, name: u32, bytes: usize },
    /// 1 if `CL_IMAGE_BUFFER` is this buffer, or null for `None`; otherwise 0.
    IsOver { image: Object, buffer: Option<Object> },
    /// `CL_MEM_TYPE`.
    ObjectType(Object),
    /// `clGetDeviceInfo`, for a number.
    Device { name: u32 },
    /// 1 if `clGetSupportedImageFormats` lists the format; otherwise 0.
    IsListed { image: ImageType, usage: Usage, format: FormatCodes },
}

/// A command for the queue, which is in order.
#[derive(Clone, Copy, Debug)]
pub enum Work<'a> {
    /// `clEnqueueWriteImage` or `clEnqueueReadImage`.
    TransferImage {
        direction: Direction,
        at: Spot,
        size: [usize; 3],
        pitches: [usize; 2],
        host: Pointer,
        blocking: bool,
    },
    /// `clEnqueueWriteBuffer` or `clEnqueueReadBuffer`.
    TransferBuffer {
        direction: Direction,
        buffer: Object,
        offset: usize,
        bytes: usize,
        host: Pointer,
        blocking: bool,
    },
    /// `clEnqueueCopyBufferToImage` or `clEnqueueCopyImageToBuffer`.
    CopyBuffer {
        direction: Direction,
        at: Spot,
        size: [usize; 3],
        buffer: Object,
        offset: usize,
    },
    CopyImage {
        from: Spot,
        to: Spot,
        size: [usize; 3],
    },
    FillImage {
        at: Spot,
        size: [usize; 3],
        color: Color,
    },
    FillBuffer {
        buffer: Object,
        bytes: usize,
        word: u32,
    },
    /// Maps, waits, copies `rows` between the mapping (with its own pitches) and `host`, and
    /// unmaps: two events. `answers` gets the row pitch, the slice pitch, and how far the mapping
    /// lies from `base`.
    Map {
        at: Spot,
        size: [usize; 3],
        mode: MapMode,
        blocking: bool,
        rows: Rows,
        host: Pointer,
        base: Option<Pointer>,
        answers: Block,
    },
    /// Builds the program unless it is built, and runs its kernel in three dimensions.
    Launch {
        source: &'a Source,
        arguments: &'a [Argument],
        offset: [usize; 3],
        global: [usize; 3],
        local: WorkGroup,
    },
}

/// The size of a launch's work-groups. A kernel's own limit is known only once it is built.
#[derive(Clone, Copy, Debug)]
pub enum WorkGroup {
    /// The driver chooses.
    Any,
    /// Along x: the largest divisor of this number that the kernel allows.
    AtMost(usize),
    /// This size. The launch is [`CommandError::Unsupported`] if the kernel allows less.
    IfAllowed([usize; 3]),
    /// This size, even if it is illegal.
    Exactly([usize; 3]),
}

impl WorkGroup {
    /// The size under a kernel's `limit`, unless the driver chooses.
    pub fn under(self, limit: usize) -> Option<[usize; 3]> {
        match self {
            Self::Any => None,
            Self::AtMost(most) => {
                let width = (1..=most.min(limit)).rfind(|&width| most.is_multiple_of(width));
                Some([width.unwrap_or(1), 1, 1])
            }
            Self::IfAllowed(size) | Self::Exactly(size) => Some(size),
        }
    }
}

impl Work<'_> {
    /// The OpenCL functions that it calls, one for each event.
    pub const fn calls(&self) -> &'static [&'static str] {
        match self {
            Self::TransferImage { direction: Direction::In, .. } => &["clEnqueueWriteImage"],
            Self::TransferImage { .. } => &["clEnqueueReadImage"],
            Self::TransferBuffer { direction: Direction::In, .. } => &["clEnqueueWriteBuffer"],
            Self::TransferBuffer { .. } => &["clEnqueueReadBuffer"],
            Self::CopyBuffer { direction: Direction::In, .. } => &["clEnqueueCopyBufferToImage"],
            Self::CopyBuffer { .. } => &["clEnqueueCopyImageToBuffer"],
            Self::CopyImage { .. } => &["clEnqueueCopyImage"],
            Self::FillImage { .. } => &["clEnqueueFillImage"],
            Self::FillBuffer { .. } => &["clEnqueueFillBuffer"],
            Self::Map { .. } => &["clEnqueueMapImage", "clEnqueueUnmapMemObject"],
            Self::Launch { .. } => &["clEnqueueNDRangeKernel"],
        }
    }
}

/// The names of an event's timestamps, in the order in which they must ascend.
pub const TIMESTAMPS: [&str; 5] = ["QUEUED", "SUBMIT", "START", "END", "COMPLETE"];

#[derive(Clone, Copy, Debug)]
pub enum Command<'a> {
    /// Comes first: chooses a queue with or without profiling.
    Begin {
        profile: bool,
    },
    /// The contents are unspecified.
    Allocate {
        block: Block,
        bytes: usize,
        /// Its address is a multiple of this, as well as of the page size.
        alignment: usize,
        /// It only carries a scratch buffer's contents, so it may be whatever memory is fastest.
        is_staging: bool,
    },
    /// Sets every byte of a block.
    Paint {
        block: Block,
        byte: u8,
    },
    /// Spreads tightly packed `bytes` over `rows`.
    Put {
        at: Pointer,
        rows: Rows,
        bytes: &'a [u8],
    },
    /// A block that an object uses as its memory is not reused until the driver has destroyed that.
    Free(Block),
    CreateBuffer {
        buffer: Object,
        flags: u64,
        bytes: usize,
        host: Option<Pointer>,
    },
    /// A plain buffer of at least this size, which is not under test and so may be reused.
    CreateScratch {
        buffer: Object,
        bytes: usize,
    },
    CreateImage {
        image: Object,
        spec: ImageSpec,
    },
    /// Only a sampler with mip properties is made by `clCreateSamplerWithProperties`.
    CreateSampler {
        object: Object,
        sampler: Sampler,
    },
    Release(Object),
    Enqueue(Work<'a>),
    Finish,
    Ask {
        question: Question,
        answer: Pointer,
    },
    /// Stores the [`TIMESTAMPS`] of each event since the last such command. Before OpenCL 2.0,
    /// `COMPLETE` is `END`.
    Timestamps(Block),
}

/// An OpenCL call that did not succeed.
#[derive(Clone, Debug)]
pub struct DriverError {
    pub call: &'static str,
    pub code: ErrorCode,
    /// For a failed build, the driver's log.
    pub log: Option<String>,
}

/// Why a command was not carried out.
#[derive(Clone, Debug)]
pub enum CommandError {
    Driver(DriverError),
    /// The device is within its rights not to run it, for this reason.
    Unsupported(String),
}

impl From<DriverError> for CommandError {
    fn from(error: DriverError) -> Self {
        Self::Driver(error)
    }
}

/// What carries commands out.
pub trait Executor {
    fn execute(&mut self, command: &Command) -> Result<(), CommandError>;

    /// Waits for the queue, and releases every object. Returns whether the driver can go on.
    fn abandon(&mut self) -> bool;

    /// The contents of a block that no queued command uses.
    fn bytes(&self, block: Block) -> &[u8];
}
