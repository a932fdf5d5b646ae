//! What a conforming OpenCL device may do with an image. Pure Rust: no driver is needed.
//!
//! Acceptance is a set. A [`Reader`] gives every colour that a lookup may return, and a [`Codec`]
//! every code that a write may store.
//!
//! ```
//! use cltest::reference::*;
//!
//! let codec = Codec::new(Format::new(ChannelOrder::R, ChannelType::UnormInt8));
//! let mut image = Image::new(codec, Shape::new(ImageType::D1, [2, 1, 1]), 1);
//! image.bytes_mut(0).copy_from_slice(&[0, 255]);
//!
//! let sampler = Sampler::new(false, Addressing::ClampToEdge, Filter::Linear);
//! let reader = Reader::new(&image, sampler, Model::default());
//! let accepted = reader.accepted(Coordinate::Float([1.0, 0.0, 0.0]), 0.0);
//!
//! let red = |red: f32| [red, 0.0, 0.0, 1.0].map(f32::to_bits);
//! assert_eq!(accepted.judge(red(0.5)), Judgement::Accepted);
//! assert_eq!(accepted.judge(red(0.52)), Judgement::Rejected);
//! ```
//!
//! What these pages show keeps working from one release to the next. These may change: the fast
//! paths that cltest itself uses, the traits and the error type from `strum`, the forms that `serde`
//! gives, and which sizes, texels and colours the generators of test data choose.

mod accepted;
mod address;
mod cause;
pub(crate) mod channel;
mod channel_order;
mod channel_type;
mod codec;
mod color_data;
mod exact_data;
mod fast;
mod float;
mod format;
mod geometry;
mod image;
mod limits;
mod model;
mod note;
mod random;
mod reader;
mod required;
mod sampler;
mod sizes;
mod stored;
mod texel_data;

pub use accepted::{Accepted, Allowed, Candidate, Color, Judgement};
pub use cause::{Cause, Causes};
pub use channel_order::ChannelOrder;
pub use channel_type::{ChannelType, Class};
pub use codec::{Codec, Codes};
pub(crate) use exact_data::fill_ordinary;
pub(crate) use fast::{FastRead, WrittenTexels};
#[doc(hidden)]
pub use fast::{Lookups, Vectors};
pub use float::{half_rte, half_rtz, srgb_decode, srgb_encode};
pub use format::Format;
pub use geometry::{Axis, ImageType, Region, Shape};
pub use image::Image;
pub use limits::{HalfRounding, Limits};
pub use model::Model;
pub use note::Note;
pub use random::Random;
pub use reader::{Coordinate, Reader};
pub use required::{Edition, Usage};
pub use sampler::{Addressing, Filter, Sampler};
pub use sizes::Sizes;
pub use stored::Stored;
pub use texel_data::Floats;
pub(crate) use texel_data::PLAIN_PERIOD;
