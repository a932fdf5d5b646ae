//! `evidence.jsonl`: pictures and kernels of failures, under a cap.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::CaseRecord;
use super::append::{Appender, WriteError};
use super::files::{EVIDENCE, JournalError};
use super::lines::JsonLines;
use crate::case::test_of;
use crate::outcome::Evidence;
use crate::verdict::Verdict;

/// The most that the file holds.
const CAP: u64 = 32 << 20;
/// How many failures of each test and set of causes may use all of the room.
const FIRST_FEW: u32 = 3;

#[derive(Serialize, Deserialize)]
struct EvidenceLine<I, E> {
    id: I,
    evidence: E,
}

/// Damaged lines are skipped, since no verdict depends on evidence.
pub fn read(folder: &Path) -> Result<HashMap<String, Evidence>, JournalError> {
    let mut kept = HashMap::new();
    if let Some(mut lines) = JsonLines::open_if_present(&folder.join(EVIDENCE))? {
        while lines.advance()? {
            kept.extend(lines.parse().ok().map(|EvidenceLine { id, evidence }| (id, evidence)));
        }
    }
    Ok(kept)
}

pub struct EvidenceWriter {
    path: PathBuf,
    /// Opened for the first failure.
    file: Option<Appender>,
    /// Failures so far, by test and causes.
    seen: HashMap<(String, Vec<String>), u32>,
}

impl EvidenceWriter {
    pub fn new(folder: &Path) -> Self {
        Self { path: folder.join(EVIDENCE), file: None, seen: HashMap::new() }
    }

    /// Writes the evidence if it fits. Repeats of one failure may fill only part of the file, which
    /// leaves room for new kinds.
    pub fn write_if_room(
        &mut self,
        case: &CaseRecord,
        evidence: &RawValue,
    ) -> Result<(), WriteError> {
        let test = test_of(&case.id).to_owned();
        let causes = case.observation.failure.as_ref().map(|failure| failure.causes.clone());
        let seen = self.seen.entry((test, causes.unwrap_or_default())).or_default();
        *seen += 1;
        let room = match case.verdict {
            _ if *seen <= FIRST_FEW => CAP,
            Verdict::Regression => CAP / 2,
            _ => CAP / 4,
        };
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(reopen(&self.path)?),
        };
        let line = EvidenceLine { id: &case.id, evidence };
        let bytes = evidence.get().len() + case.id.len() + r#"{"id":"","evidence":} "#.len();
        if file.len() + bytes as u64 <= room { file.append(&line) } else { Ok(()) }
    }
}

/// Opens the file without the torn line that an earlier part of the run may have left.
fn reopen(path: &Path) -> Result<Appender, WriteError> {
    let mut file = Appender::open(path.to_owned())?;
    let mut valid_bytes = 0;
    if let Ok(mut lines) = JsonLines::open(path) {
        while lines.advance().unwrap_or(false) && lines.parse::<IgnoredAny>().is_ok() {
            valid_bytes = lines.valid_bytes;
        }
    }
    file.truncate(valid_bytes)?;
    Ok(file)
}
