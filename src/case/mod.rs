//! A case: one value for every axis, and how it is written back out as a plan.

mod axes;
mod extensions;
mod model;
mod sequence_text;
mod to_plan;
mod toml_text;

pub use model::{ANY_FORMAT, Case, LeftOut};
pub use sequence_text::step_text;
pub use to_plan::to_plan;
