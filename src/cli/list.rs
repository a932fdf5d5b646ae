//! `cltest list`.

use super::output;
use super::selection::ReadingArgs;
use super::status::{Ending, Status};

/// Prints the ID of each selected case, one a line
///
/// The cases depend on the formats that the device lists. Without a driver, give --device FILE.json.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest list builtin:1d_array
  cltest list my.toml --where filter=linear --set size=7x3,max
  cltest list builtin:full --shard 2/8 --device board.json")]
pub struct Args {
    #[command(flatten)]
    reading: ReadingArgs,
}

impl Args {
    pub fn run(self) -> Ending {
        let (cases, _) = self.reading.cases(true)?;
        output::stream(|out| cases.ids().try_for_each(|id| writeln!(out, "{id}")))?;
        Ok(Status::AsExpected)
    }
}
