//! What a run with a time budget tests first, and how much that covers.

mod candidates;
mod cost;
mod coverage;
mod order;

pub use candidates::{Candidates, MOST_CASES};
pub use coverage::{AxisCoverage, CoverageCounter};
pub use order::most_different_first;
