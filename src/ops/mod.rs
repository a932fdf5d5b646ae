//! The operations. Each turns a case into steps, one at a time, and sees no driver and no result.

mod arguments;
mod bounds;
mod builder;
mod convert;
mod copy;
mod dispatch;
mod fill;
mod illegal;
mod images;
mod map;
mod memory;
mod query;
mod read;
pub mod sequence;
mod setting;
mod shapes;
mod support;
mod texels;
mod transfer;
mod write;

pub use builder::{Consumer, OpResult, Stop};
pub use dispatch::{skip_reason, yield_steps};
pub use memory::memory;
pub use setting::Setting;
pub use support::{expects_format_error, failed_list};
