//! `inputs.jsonl`: the plans and overlays as a run had them. A changed rule can change the steps of
//! a generated sequence, so only these are sure to give a failure's case again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::append::{Appender, WriteError};
use super::files::{INPUTS, JournalError};
use super::lines::JsonLines;
use crate::plan::FileTexts;

#[derive(Serialize, Deserialize)]
struct Input<T> {
    path: T,
    text: T,
}

pub fn write_inputs(folder: &Path, texts: &FileTexts) -> Result<(), WriteError> {
    let mut file = Appender::open(folder.join(INPUTS))?;
    file.truncate(0)?;
    texts.iter().try_for_each(|(path, text)| file.append(&Input { path, text }))
}

/// Empty for results of release 0.1.
pub fn read_inputs(folder: &Path) -> Result<FileTexts, JournalError> {
    let mut texts = FileTexts::new();
    if let Some(mut lines) = JsonLines::open_if_present(&folder.join(INPUTS))? {
        while lines.advance()? {
            let Input { path, text } = lines.parse()?;
            texts.insert(path, text);
        }
    }
    Ok(texts)
}
