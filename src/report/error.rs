//! Why a report cannot be made.

use crate::journal::JournalError;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(
        "{first} and {second} are different runs {conflict}, and this format has one result for \
         each case of one device; report them one at a time, or as text, html or junit"
    )]
    Ambiguous { first: String, second: String, conflict: String },
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Xml(#[from] quick_junit::SerializeError),
    #[error(transparent)]
    Template(#[from] minijinja::Error),
}
