//! Results on disk.

mod append;
mod evidence;
mod files;
mod lines;
mod read;
mod record;
#[cfg(test)]
mod tests;
mod write;

use std::collections::HashMap;

use std::path::{Path, PathBuf};

pub use append::WriteError;
pub use files::{DRIVER_LOG, JournalError, RESULTS};
pub use record::*;
pub use write::{OpenError, ResumeState, Writer};

use crate::outcome::Evidence;
use crate::verdict::Verdict;

/// About how many of the cases that went as expected keep their axes in [`Journal::read_sampled`].
const SAMPLED_CASES: u64 = 50_000;

/// A folder of results, read whole.
#[derive(Clone, Debug)]
pub struct Journal {
    pub folder: PathBuf,
    pub run: RunRecord,
    /// One record for each case that finished.
    pub cases: Vec<CaseRecord>,
    /// Missing if the run was cut short.
    pub end: Option<EndRecord>,
}

impl Journal {
    /// Reads the results in a folder, which may also be named by its `results.jsonl`.
    pub fn read(path: &Path) -> Result<Self, JournalError> {
        let folder = path.parent().filter(|_| path.ends_with(RESULTS)).unwrap_or(path);
        if folder.exists() && !folder.join(RESULTS).try_exists().unwrap_or(folder.is_dir()) {
            return Err(JournalError::NotARun(folder.to_owned()));
        }
        Self::read_with(folder, |_| {})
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
        Ok(Self { folder: folder.to_owned(), run: scan.run, cases, end: scan.end })
    }

    /// The evidence that was kept, by case ID.
    pub fn evidence(&self) -> Result<HashMap<String, Evidence>, JournalError> {
        evidence::read(&self.folder)
    }
}
