//! Cases: expansion of tests, IDs, selection and shards.

mod model;

pub use model::Case;
