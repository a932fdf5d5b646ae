//! The files in a folder of results, and why they may not be readable.

use std::io;
use std::path::PathBuf;

/// The journal proper: one line for each case.
pub const RESULTS: &str = "results.jsonl";

/// Failures that wait for their rerun. Each line lists the case records that one rerun decides
/// together.
pub const UNCONFIRMED: &str = "unconfirmed.jsonl";

pub const EVIDENCE: &str = "evidence.jsonl";

/// The text of the plans and overlays that are not bundled, by their paths.
pub const INPUTS: &str = "inputs.jsonl";

/// A line for each time that a board, or a worker on it, was lost.
pub const LOSSES: &str = "losses.jsonl";

pub const DRIVER_LOG: &str = "driver.log";

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("cannot read results from {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("{}:{line}: {problem}", path.display())]
    Damaged { path: PathBuf, line: u64, problem: String },
    #[error("{} holds no results", .0.display())]
    Empty(PathBuf),
    #[error("{} holds no {RESULTS}, nor does a folder in it; name the --out of a run, such as cltest-results/0001", .0.display())]
    NotARun(PathBuf),
}
