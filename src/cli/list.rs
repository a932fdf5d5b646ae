//! `cltest list`.

use super::output;
use super::selection::{NONE_SELECTED, ReadingArgs};
use super::status::{Ending, Status};
use crate::plan::Resolved;
use crate::text::visible;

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
        let ReadingArgs { selection, device } = self.reading;
        let loaded = selection.load()?;
        let cases = loaded.cases(Some(&device.describe()?))?;
        note_unmatched(&cases.suite);
        selection.require_some(&cases, NONE_SELECTED)?;
        output::stream(|out| cases.ids().try_for_each(|id| writeln!(out, "{id}")))?;
        Ok(Status::AsExpected)
    }
}

fn note_unmatched(suite: &Resolved) {
    for (overlay, _) in suite.unmatched_overlays.iter().filter(|(_, given)| **given) {
        let overlay = visible(overlay);
        output::note(&format!("note: {overlay} does not match this device and these plans"));
    }
}
