//! OpenCL calls as data. The driver makes them, `--trace` logs them and `repro.c` prints them, all
//! from the one description in [`cl`].

mod argument;
pub mod c;
pub mod cl;
mod commands;
pub mod constants;

pub use argument::{Argument, Block, Field, Handle, HandleKind, Span};
pub use cl::Call;
pub use commands::{Build, Command, CommandError, DriverError, Executor, NO_STATUS};
