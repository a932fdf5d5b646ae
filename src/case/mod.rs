//! Cases: expansion of tests, IDs, selection and shards.

mod cases;
mod model;

pub use cases::{Cases, Planned, Shard, to_plan};
pub use model::Case;
