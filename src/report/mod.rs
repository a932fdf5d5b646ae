//! Reports, all made from journals.

mod diff;
mod html;
mod junit;
mod lists;
mod merge;
mod overlay;
mod remarks;
mod stale;
mod text;
mod wording;

use std::collections::HashMap;

pub use diff::diff;
pub use merge::{Run, Standing};
pub use overlay::is_unedited;
pub use text::summary;

use crate::journal::{CaseRecord, JournalError};

/// The name of the failure that stands for whatever a run lacks, in formats that list only cases.
const INCOMPLETE: &str = "cltest.incomplete";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The summary, then every regression in full
    Text,
    /// One page that works offline, with several runs side by side
    Html,
    /// JUnit XML, for a CI server
    Junit,
    /// Mesa's `name,Status,seconds`
    Csv,
    /// The Khronos CTS's results
    #[value(alias = "cts_json")]
    CtsJson,
    /// Rules that accept the failures
    Overlay,
}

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

pub fn render(runs: &[Run], format: Format) -> Result<Vec<u8>, ReportError> {
    Ok(match format {
        Format::Text => text::report(runs).into(),
        Format::Html => html::report(runs)?.into(),
        Format::Junit => junit::report(runs)?.into(),
        Format::Csv => lists::csv(runs)?,
        Format::CtsJson => lists::cts_json(runs)?.into(),
        Format::Overlay => overlay::report(runs)?.into(),
    })
}

/// The cases of `runs`, run after run, provided that they can stand in one list.
fn cases_of_one_device<'a>(runs: &[Run<'a>]) -> Result<Vec<&'a CaseRecord>, ReportError> {
    let mut owners = HashMap::new();
    for run in runs {
        let ambiguous = |first: &Run, conflict: String| ReportError::Ambiguous {
            first: first.folders(),
            second: run.folders(),
            conflict,
        };
        if run.header.device != runs[0].header.device {
            return Err(ambiguous(&runs[0], "on different devices".to_owned()));
        }
        for case in &run.cases {
            if let Some(first) = owners.insert(&case.id, run) {
                return Err(ambiguous(first, format!("that both have {}", case.id)));
            }
        }
    }
    Ok(runs.iter().flat_map(|run| run.cases.iter().copied()).collect())
}
