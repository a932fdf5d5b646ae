//! Reports, all made from journals.

use crate::journal::Journal;

/// The short summary that ends a run.
pub fn summary(_journal: &Journal) -> String {
    String::new()
}
