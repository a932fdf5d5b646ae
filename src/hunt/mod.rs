//! `cltest hunt`: runs cases on new seeds until the time is up, and shrinks each distinct failure.

mod findings;
mod search;
mod source;

pub use findings::Findings;
pub use search::Hunt;
pub use source::{CaseSource, DEFAULT_PLAN_FILE, default_plan};
