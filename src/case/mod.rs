//! Cases: expansion of tests, IDs, selection and shards.

mod axes;
mod cases;
mod census;
mod drops;
mod extensions;
mod fit;
mod model;
mod order;
mod point;
mod selection;
mod sweep;
#[cfg(test)]
mod tests;
mod to_plan;
mod walk;

pub use cases::{Cases, Planned};
pub use census::check_tests;
pub use model::Case;
pub use selection::{Selection, Shard};
pub use to_plan::to_plan;
