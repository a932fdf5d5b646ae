//! `cltest report`

use std::path::PathBuf;

use super::output;
use super::results::{bad_input, read_journals, write_report};
use super::status::{CommandResult, Exit};
use crate::report::{self, ReportFormat, Run, RunStatus};
use crate::text::visible;

/// Merges runs or shards into one report
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest report results
  cltest report shard-* --format junit -o junit.xml
  cltest report pocl intel --format html -o report.html

Exit status: 0 as expected, 1 a regression or an incomplete run, 2 results that
cannot be read or merged, or -o names a file of yours, 3 the report cannot be
written, 4 no case ran.")]
pub struct ReportArgs {
    /// Folders of results from `cltest run`, or folders of such folders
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
        let journals = read_journals(&self.folders)?;
        let runs = Run::merge(&journals);
        let report = report::render(&runs, self.format).map_err(bad_input)?;
        write_report(self.output.as_deref(), &report, self.format == ReportFormat::Overlay)?;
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
