//! The arguments that name folders of results, and the files that reports go to.

use std::fs;
use std::path::{Path, PathBuf};

use super::output;
use super::overwrite::refuse_overwrite;
use super::status::{CliError, Exit};
use crate::journal::{Journal, JournalError};
use crate::report::Run;
use crate::text::visible;

/// Reads folders of results, and folders of shard folders.
pub fn read_journals(arguments: &[PathBuf]) -> Result<Vec<Journal>, CliError> {
    let mut journals = Vec::new();
    for argument in arguments {
        journals.extend(Journal::read_all(argument)?);
    }
    Ok(journals)
}

/// The run that the `journals` of one `argument` make up. A shard that it names stands alone.
pub fn one_run<'a>(argument: &Path, journals: &'a [Journal]) -> Result<Run<'a>, CliError> {
    if let [journal @ Journal { was_found: false, .. }] = journals {
        return Ok(Run::alone(journal));
    }
    let mut runs = Run::merge(journals);
    if let [first, second, ..] = &runs[..] {
        let why = first
            .header
            .difference(second.header)
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        return Err(bad_input(format!(
            "{} holds {} runs, and one is needed; {} is not of the same run as {}{why}",
            argument.display(),
            runs.len(),
            second.folders(),
            first.folders()
        )));
    }
    Ok(runs.remove(0))
}

/// Writes a report to the file of `-o`, or else to standard output.
pub fn write_report(path: Option<&Path>, report: &[u8], is_overlay: bool) -> Result<(), CliError> {
    let Some(path) = path else { return output::stream(|out| out.write_all(report)) };
    refuse_overwrite("-o", path, is_overlay.then_some(report))?;
    fs::write(path, report).map_err(|error| {
        Exit::Unusable.because(visible(&format!("cannot write {}: {error}", path.display())))
    })
}

/// For a `problem` that may quote the user's text.
pub fn bad_input(problem: impl ToString) -> CliError {
    Exit::BadInput.because(visible(&problem.to_string()))
}

impl From<JournalError> for CliError {
    fn from(error: JournalError) -> Self {
        bad_input(error)
    }
}
