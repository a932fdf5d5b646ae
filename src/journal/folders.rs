//! Finds the folders of results that an argument stands for.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{JournalError, RESULTS};

/// How far below an argument results are looked for: enough for `YEAR/NIGHT/SHARD`.
const DEPTH: usize = 3;

/// A folder with a journal.
#[derive(Clone, Debug)]
pub struct ResultsFolder {
    pub path: PathBuf,
    /// Whether the argument was a folder above it.
    pub was_found: bool,
}

impl ResultsFolder {
    /// The folder itself, which may also be named by its `results.jsonl`, or else the folders of
    /// results in it. There is at least one.
    pub fn find(argument: &Path) -> Result<Vec<Self>, JournalError> {
        let folder = argument.parent().filter(|_| argument.ends_with(RESULTS)).unwrap_or(argument);
        if !folder.exists() || has_journal(folder) {
            return Ok(vec![Self { path: folder.to_owned(), was_found: false }]);
        }
        let found = if folder.is_dir() { below(folder, DEPTH)? } else { Vec::new() };
        if found.is_empty() {
            return Err(JournalError::NotARun(folder.to_owned()));
        }
        Ok(found.into_iter().map(|path| Self { path, was_found: true }).collect())
    }
}

/// A folder that may not be entered counts too, so that reading it gives the error.
fn has_journal(folder: &Path) -> bool {
    folder.join(RESULTS).try_exists().unwrap_or(folder.is_dir())
}

fn below(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, JournalError> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<PathBuf> =
        paths.map_err(|error| JournalError::Unreadable(folder.to_owned(), error))?;
    // `night-9` comes before `night-10`.
    paths.sort_by(|a, b| (a.as_os_str().len(), a).cmp(&(b.as_os_str().len(), b)));
    let mut found = Vec::new();
    for path in paths.into_iter().filter(|path| path.is_dir()) {
        if has_journal(&path) {
            found.push(path);
        } else if depth > 1 {
            found.extend(below(&path, depth - 1)?);
        }
    }
    Ok(found)
}
