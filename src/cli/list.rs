//! `cltest list`.

use super::output;
use super::selection::InspectionArgs;
use super::status::{CommandResult, Exit};

/// Prints the ID of each selected case, one a line
///
/// The cases depend on the formats that the device lists. Without a driver, give --device FILE.json.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest list builtin:1d_array
  cltest list my.toml --where filter=linear --set size=7x3,max
  cltest list builtin:full --shard 2/8 --device board.json")]
pub struct ListArgs {
    #[command(flatten)]
    inspection: InspectionArgs,
}

impl ListArgs {
    pub fn run(self) -> CommandResult {
        let (cases, _) = self.inspection.cases(true)?;
        output::stream(|out| cases.ids().try_for_each(|id| writeln!(out, "{id}")))?;
        Ok(Exit::AsExpected)
    }
}
