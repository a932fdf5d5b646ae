//! Results on disk.

mod lines;
mod read;
mod record;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use record::*;

use crate::outcome::Evidence;
use lines::Lines;

/// The version of the format that is written, and the newest that is read.
pub const VERSION: u32 = 1;

/// The journal proper: one line for each case.
const RESULTS: &str = "results.jsonl";
/// Failures that wait for their rerun. Each line is a list of case records that stand or fall
/// together.
const UNCONFIRMED: &str = "unconfirmed.jsonl";
const EVIDENCE: &str = "evidence.jsonl";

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

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("cannot read results from {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("{}:{line}: {problem}", path.display())]
    Damaged { path: PathBuf, line: u64, problem: String },
    #[error("{} holds no results", .0.display())]
    Empty(PathBuf),
}

#[derive(Serialize, Deserialize)]
struct EvidenceLine<E> {
    id: String,
    evidence: E,
}

impl Journal {
    /// Reads the results in a folder, which may also be named by its `results.jsonl`.
    pub fn read(path: &Path) -> Result<Self, JournalError> {
        let folder = path.parent().filter(|_| path.ends_with(RESULTS)).unwrap_or(path);
        let mut cases = Vec::new();
        let scan = read::scan(folder, |case| cases.push(case))?;
        let unconfirmed = scan.unconfirmed.into_iter().flatten();
        cases.extend(unconfirmed.map(|case| CaseRecord { preceded_by: Vec::new(), ..case }));
        Ok(Self { folder: folder.to_owned(), run: scan.run, cases, end: scan.end })
    }

    /// The evidence that was kept, by case ID. It only illustrates, so a damaged line is left out.
    pub fn evidence(&self) -> Result<HashMap<String, Evidence>, JournalError> {
        let mut kept = HashMap::new();
        if let Some(mut lines) = Lines::open_if_present(&self.folder.join(EVIDENCE))? {
            while lines.advance()? {
                kept.extend(lines.parse().ok().map(|EvidenceLine { id, evidence }| (id, evidence)));
            }
        }
        Ok(kept)
    }
}
