//! A case: one value for every axis, and how it is written back out as a plan.

mod axes;
mod extensions;
mod model;
mod to_plan;

pub use model::{ANY_FORMAT, Case};
pub use to_plan::to_plan;
