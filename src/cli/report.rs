//! `cltest report`

use std::fs;
use std::path::{Path, PathBuf};

use super::output;
use super::overwrite::refuse_overwrite;
use super::status::{CliError, CommandResult, Exit};
use crate::journal::Journal;
use crate::report::{self, ReportFormat, Run, RunStatus};
use crate::text::visible;

/// Merges runs or shards into one report
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest report results
  cltest report shard-* --format junit -o junit.xml
  cltest report pocl intel --format html -o report.html
  cltest report results --format overlay -o known.toml

Exit status: 0 as expected, 1 a regression or an incomplete run, 2 results that
cannot be read or merged, or -o names a file of yours, 3 the report cannot be
written, 4 no case ran.")]
pub struct ReportArgs {
    /// Folders of results, from `cltest run`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The kind of report
    #[arg(long, value_enum, ignore_case = true, default_value_t = ReportFormat::Text)]
    format: ReportFormat,
    /// Writes the report to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl ReportArgs {
    pub fn run(self) -> CommandResult {
        let journals = self.folders.iter().map(|folder| read_journal(folder));
        let journals = journals.collect::<Result<Vec<_>, _>>()?;
        let runs = Run::merge(&journals);
        let report = report::render(&runs, self.format).map_err(bad_input)?;
        if let Some(path) = &self.output {
            refuse_overwrite(
                "-o",
                path,
                (self.format == ReportFormat::Overlay).then_some(&report),
            )?;
        }
        match &self.output {
            None => output::stream(|out| out.write_all(&report))?,
            Some(path) => fs::write(path, report).map_err(|error| {
                Exit::Unusable
                    .because(visible(&format!("cannot write {}: {error}", path.display())))
            })?,
        }
        if self.output.is_some() || self.format != ReportFormat::Text {
            for run in runs.iter().filter(|run| run.status() != RunStatus::AsExpected) {
                output::note(&visible(&format!("{}: {}", run.folders(), run.conclusion())));
            }
        }
        Ok(match runs.iter().map(Run::status).max() {
            Some(RunStatus::Failed | RunStatus::Incomplete) => Exit::Regression,
            Some(RunStatus::NothingRan) | None => Exit::NothingRan,
            Some(RunStatus::AsExpected) => Exit::AsExpected,
        })
    }
}

pub fn read_journal(folder: &Path) -> Result<Journal, CliError> {
    Journal::read(folder).map_err(bad_input)
}

fn bad_input(problem: impl ToString) -> CliError {
    Exit::BadInput.because(visible(&problem.to_string()))
}
