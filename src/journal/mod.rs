//! Results on disk.

mod append;
mod brief;
mod evidence;
mod files;
mod folders;
mod inputs;
mod lines;
mod read;
mod record;
mod shards;
#[cfg(test)]
mod tests;
mod write;

use std::collections::HashMap;

use std::path::{Path, PathBuf};

pub use append::WriteError;
pub use brief::scan_briefly;
pub use files::{DRIVER_LOG, JournalError, LOSSES, RESULTS};
pub use folders::ResultsFolder;
pub use inputs::{read_inputs, write_inputs};
pub use record::*;
pub use shards::{are_kept_apart, missing_shards};
pub use write::{OpenError, ResumeState, Writer};

use crate::outcome::Evidence;
use crate::verdict::Verdict;

/// About how many of the cases that went as expected keep their axes in [`Journal::read_sampled`].
const SAMPLED_CASES: u64 = 50_000;

/// A folder of results, read whole.
#[derive(Clone, Debug)]
pub struct Journal {
    pub folder: PathBuf,
    /// Whether it was found in a folder of shard folders, and not named itself.
    pub was_found: bool,
    pub run: RunRecord,
    /// One record for each case that finished.
    pub cases: Vec<CaseRecord>,
    /// Missing if the run was cut short.
    pub end: Option<EndRecord>,
}

impl Journal {
    pub fn read(folder: &Path) -> Result<Self, JournalError> {
        Self::read_with(folder, |_| {})
    }

    /// Reads a folder of results, or each one in a folder of shard folders.
    pub fn read_all(argument: &Path) -> Result<Vec<Self>, JournalError> {
        let read = |ResultsFolder { path, was_found }| Ok(Self { was_found, ..Self::read(&path)? });
        ResultsFolder::find(argument)?.into_iter().map(read).collect()
    }

    /// Reads only the first line.
    pub fn header(folder: &Path) -> Result<RunRecord, JournalError> {
        Ok(read::open(folder)?.0)
    }

    /// Reads a run of about `cases` cases for its summary. Axes take most of a record's memory, so
    /// in a huge run only a sample of the cases that went as expected keeps them.
    pub fn read_sampled(folder: &Path, cases: u64) -> Result<Self, JournalError> {
        Self::read_with(folder, |case| {
            let bucket = xxhash_rust::xxh3::xxh3_64(case.id.as_bytes()) % cases.max(1);
            if case.verdict == Verdict::Ok && bucket >= SAMPLED_CASES {
                case.axes.clear();
            }
        })
    }

    fn read_with(folder: &Path, trim: impl Fn(&mut CaseRecord)) -> Result<Self, JournalError> {
        let mut cases = Vec::new();
        let scan = read::scan(folder, |mut case| {
            trim(&mut case);
            cases.push(case);
        })?;
        let unconfirmed = scan.unconfirmed.into_iter().flatten();
        cases.extend(unconfirmed.map(|case| CaseRecord { preceded_by: Vec::new(), ..case }));
        Ok(Self {
            folder: folder.to_owned(),
            was_found: false,
            run: scan.run,
            cases,
            end: scan.end,
        })
    }

    /// How far it got, if not to its end.
    pub fn missing_cases(&self) -> Option<String> {
        self.run.missing_cases(self.cases.len(), self.end.as_ref())
    }

    /// The evidence that was kept, by case ID.
    pub fn evidence(&self) -> Result<HashMap<String, Evidence>, JournalError> {
        evidence::read(&self.folder)
    }
}
