//! A case: one value for every axis, and how it is written back out as a plan.

mod axes;
mod bindings;
mod extensions;
mod model;
mod sequence_text;
mod to_plan;
mod toml_text;

pub use bindings::{Bindings, ImageKind, SamplerModes};
pub use model::{ANY_FORMAT, Case, LeftOut, plan_of, test_of};
pub use sequence_text::step_text;
pub use to_plan::to_plan;
