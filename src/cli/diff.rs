//! `cltest diff`

use std::path::PathBuf;

use super::output;
use super::report::read_journal;
use super::status::{CommandResult, Exit};
use crate::report::{self, Run};

/// Says what broke and what was fixed between two runs or devices
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest diff yesterday today
  cltest diff pocl-3.1 pocl-7.1 --all

Exit status: 0 nothing got worse, 1 a pass was lost, a failure is new or worse, or a
run is incomplete, 2 results that cannot be read.")]
pub struct DiffArgs {
    /// The folder of the earlier results
    before: PathBuf,
    /// The folder of the later results
    after: PathBuf,
    /// Lists every case that changed, not the first few of each group
    #[arg(long)]
    all: bool,
}

impl DiffArgs {
    pub fn run(self) -> CommandResult {
        let (before, after) = (read_journal(&self.before)?, read_journal(&self.after)?);
        let diff = report::diff(&Run::alone(&before), &Run::alone(&after), self.all);
        output::print(&diff.text)?;
        Ok(if diff.is_no_worse { Exit::AsExpected } else { Exit::Regression })
    }
}
