//! Cases: expansion of tests, IDs, selection and shards.

mod axes;
mod cases;
mod census;
mod drops;
mod exclusions;
mod extensions;
mod fit;
mod idle;
mod model;
mod order;
mod planned;
mod point;
mod selection;
mod sweep;
#[cfg(test)]
mod tests;
mod to_plan;
mod walk;

pub use cases::Cases;
pub use census::check_tests;
pub use model::Case;
pub use planned::{NO_CASE_REASON, Planned};
pub use selection::{Selection, Shard};
pub use to_plan::to_plan;
