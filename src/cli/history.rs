//! `cltest history`

use std::path::PathBuf;

use super::results::{bad_input, write_report};
use super::status::{CommandResult, Exit};
use crate::history::History;
use crate::journal::ResultsFolder;
use crate::report::history::{self, HistoryFormat};

/// Says in which builds each fault came and went, and how often it flakes
///
/// Runs are put in the order of their start. Those with the same --label and driver are one build.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest history nights
  cltest history nights/2030-01-* --format json
  cltest history nights --format html -o history.html

Exit status: 0 whatever the runs show, 2 results that cannot be read, or -o names a
file of yours, 3 the report cannot be written.")]
pub struct HistoryArgs {
    /// Folders of results from `cltest run`, or folders of such folders
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The kind of report
    #[arg(long, value_enum, ignore_case = true, default_value_t = HistoryFormat::Text)]
    format: HistoryFormat,
    /// Writes the report to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl HistoryArgs {
    pub fn run(self) -> CommandResult {
        let mut folders = Vec::new();
        for argument in &self.folders {
            folders.extend(ResultsFolder::find(argument)?.into_iter().map(|folder| folder.path));
        }
        let report = history::render(&History::read(folders)?, self.format).map_err(bad_input)?;
        write_report(self.output.as_deref(), report.as_bytes(), false)?;
        Ok(Exit::AsExpected)
    }
}
