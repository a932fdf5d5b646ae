//! Results on disk.

mod record;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use record::*;

use crate::outcome::Evidence;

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
#[error("{0}")]
pub struct JournalError(String);

impl Journal {
    pub fn read(_folder: &Path) -> Result<Self, JournalError> {
        Err(JournalError(String::new()))
    }

    /// The evidence that was kept, by case ID.
    pub fn evidence(&self) -> Result<HashMap<String, Evidence>, JournalError> {
        Ok(HashMap::new())
    }
}
