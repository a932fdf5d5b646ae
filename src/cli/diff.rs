//! `cltest diff`

use std::path::PathBuf;

use super::output;
use super::results::one_run;
use super::status::{CommandResult, Exit};
use crate::journal::Journal;
use crate::report::Diff;

/// Says what broke and what was fixed between two runs or devices
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest diff yesterday today
  cltest diff pocl-3.1 pocl-7.1 --all
  cltest diff night1 night2 --format json

Exit status: 0 nothing got worse, 1 a pass was lost, a failure is new or worse, or a
run is incomplete, 2 results that cannot be read.")]
pub struct DiffArgs {
    /// The folder of the earlier results, or of their shards
    before: PathBuf,
    /// The folder of the later results, or of their shards
    after: PathBuf,
    /// Lists every case that changed, not the first few of each group
    #[arg(long)]
    all: bool,
    /// The kind of report
    #[arg(long, value_enum, ignore_case = true, default_value_t = DiffFormat::Text)]
    format: DiffFormat,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum DiffFormat {
    /// What changed, in groups
    Text,
    /// The same with every case, for scripts
    Json,
}

impl DiffArgs {
    pub fn run(self) -> CommandResult {
        let journals = [Journal::read_all(&self.before)?, Journal::read_all(&self.after)?];
        let (before, after) =
            (one_run(&self.before, &journals[0])?, one_run(&self.after, &journals[1])?);
        let diff = Diff::new(&before, &after);
        output::print(&match self.format {
            DiffFormat::Text => diff.text(self.all),
            DiffFormat::Json => diff.json(),
        })?;
        Ok(if diff.is_no_worse() { Exit::AsExpected } else { Exit::Regression })
    }
}
