//! Commands: the OpenCL calls of a case, and the host's own work between them.

use std::rc::Rc;

use super::argument::{Argument, Block, Handle, Span};
use super::cl::{self, Call};
use crate::device::ErrorCode;
use crate::kernel::{KERNEL_NAME, Source};
use crate::program::{Array, Rows};

/// Four of these bytes are no status of an event.
pub const NO_STATUS: u8 = 0x7F;

pub enum Command {
    /// An OpenCL call.
    Call(Call),
    /// Creates a queue or a scratch buffer, which is not under test. If it `is_reusable`, an
    /// executor may take the one that the same call made for an earlier case.
    Prepare { call: Call, is_reusable: bool },
    /// An executor may take the program or the kernel from an earlier case.
    Build(Build),
    /// Makes a handle stand for the text of a program or, if it `is_library`, of its other unit.
    Text { handle: Handle, source: Rc<Source>, is_library: bool },
    /// The case is skipped, for this reason.
    Skip(String),
    /// The case is skipped unless the kernel's stored limit allows a work-group of this size.
    RequireWorkGroup { limit: Span, size: usize },
    /// The contents are unspecified. It lies between guard pages or, if it `is_pinned`, in a mapped buffer.
    Allocate { block: Block, bytes: usize, alignment: usize, is_pinned: bool },
    /// Makes a block with as many bytes as an earlier call has stored.
    AllocateStored { block: Block, bytes: Argument },
    /// Makes a block that cannot be written, with the bytes of another. It may be a mapped file.
    ReadOnlyCopy { block: Block, from: Span, is_file: bool },
    /// Makes a block of a mapping's bytes. It lasts until the unmap, and is never freed.
    UseMapping { block: Block, bytes: usize, mapping: Handle },
    /// No queued command may still use the block.
    Free(Block),
    /// Says that the host has waited for the block's transfer, although its queue may be busy.
    Transferred(Block),
    /// Gives the flushed commands this many microseconds to run.
    Pause(u64),
    /// Waits until a callback has replaced [`NO_STATUS`] there. A negative status is an error.
    AwaitStatus(Span),
    /// Sets every byte.
    Set(Span, u8),
    /// Spreads an array over rows.
    Put(Span, Rows, Rc<Array>),
    /// Copies rows to or from a mapping, which has its own row and slice pitch.
    CopyMapped { host: Span, rows: Rows, mapping: Handle, pitches: [Argument; 2], is_write: bool },
    /// Stores how far a mapping lies from host memory.
    Distance { to: Span, mapping: Handle, from: Span },
    /// Stores 1 if one of the first `count` `words`, of `width` bytes each, has this value, and otherwise 0.
    Contains { to: Span, words: Span, width: Argument, count: Argument, value: Argument },
    /// Stores 1 if the `text` has this name in it, and otherwise 0.
    ContainsName { to: Span, text: Span, name: &'static str },
}

impl Command {
    /// Whether its error can be the one that an attempt expects.
    pub const fn may_be_refused(&self) -> bool {
        matches!(self, Self::Call(_) | Self::Build(_))
    }
}

/// Makes a program, and its kernel.
pub struct Build {
    pub source: Rc<Source>,
    pub program: Handle,
    pub kernel: Handle,
    /// They create and build `program`.
    pub commands: Vec<Command>,
}

impl Build {
    pub fn create_kernel(&self) -> Call {
        cl::clCreateKernel(self.program, Argument::Text(KERNEL_NAME.into())).creating(self.kernel)
    }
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

/// What carries commands out. It panics at a handle that does not exist, a span outside its block,
/// or the host's use of a block that a queued command may still use.
pub trait Executor {
    fn execute(&mut self, command: &Command) -> Result<(), CommandError>;

    /// Waits for the queues, and gives up every handle and block. After an error the driver cannot go on.
    fn reset(&mut self) -> Result<(), DriverError>;

    fn bytes(&self, block: Block) -> &[u8];
}
