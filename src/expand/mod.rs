//! Expansion of tests into cases: IDs, what drops out, selection and shards.

mod cases;
mod counts;
mod drops;
mod exclusions;
mod fit;
mod order;
mod partial;
mod planned;
mod rule_index;
mod selection;
mod sequence;
mod sweep;
#[cfg(test)]
pub mod tests;
mod unused;
mod walk;

pub use cases::{CaseAddress, Cases};
pub use counts::check_tests;
pub use planned::{NO_CASE_REASON, PlannedCase};
pub use rule_index::RuleIndex;
pub use selection::{Selection, Shard};
pub use sequence::{is_about_contents, template_cases};
