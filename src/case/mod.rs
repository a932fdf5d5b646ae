//! Cases: expansion of tests, IDs, selection and shards.

mod axes;
mod cases;
mod counts;
mod drops;
mod exclusions;
mod extensions;
mod fit;
mod model;
mod order;
mod partial;
mod planned;
mod selection;
mod sweep;
#[cfg(test)]
pub mod tests;
mod to_plan;
mod unused;
mod walk;

pub use cases::Cases;
pub use counts::check_tests;
pub use model::Case;
pub use planned::{NO_CASE_REASON, PlannedCase};
pub use selection::{Selection, Shard};
pub use to_plan::to_plan;
