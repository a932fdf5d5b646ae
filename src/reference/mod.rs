//! What a conforming OpenCL device may do with an image.

mod cause;
mod channel_order;
mod channel_type;
mod format;
mod geometry;
mod limits;
mod note;
mod required;
mod sampler;

pub use cause::{Cause, Causes};
pub use channel_order::ChannelOrder;
pub use channel_type::{ChannelType, Class};
pub use format::Format;
pub use geometry::{Axis, ImageType, Region, Shape};
pub use limits::{HalfRounding, Limits};
pub use note::Note;
pub use required::{Edition, Usage};
pub use sampler::{Addressing, Filter, Sampler};
