//! Reports, all made from journals.

mod merge;
mod remarks;
mod text;
mod wording;

pub use merge::{Run, Standing};

use crate::journal::Journal;

/// The short summary that ends a run.
pub fn summary(journal: &Journal) -> String {
    text::summary(&Run::alone(journal))
}
