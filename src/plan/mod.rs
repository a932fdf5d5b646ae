//! Plans and overlays: parsing, includes, and the table of axes.

mod rule;
mod suite;
pub mod value;

pub use rule::{Expect, Rule};
pub use suite::{PlanError, Request, Resolved, Suite};
