//! Reads a file of JSON values, one a line, whose writer may have been cut off.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::files::JournalError;

const LONGEST_LINE: u64 = 64 << 20;

pub struct JsonLines {
    path: PathBuf,
    reader: BufReader<File>,
    line: Vec<u8>,
    number: u64,
    /// The length of the file up to the end of the last whole line read.
    pub valid_bytes: u64,
}

impl JsonLines {
    pub fn open(path: &Path) -> Result<Self, JournalError> {
        let file = File::open(path).map_err(|e| JournalError::Unreadable(path.to_owned(), e))?;
        let reader = BufReader::with_capacity(1 << 16, file);
        Ok(Self { path: path.to_owned(), reader, line: Vec::new(), number: 0, valid_bytes: 0 })
    }

    pub fn open_if_present(path: &Path) -> Result<Option<Self>, JournalError> {
        match Self::open(path) {
            Err(JournalError::Unreadable(_, e)) if e.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// Moves to the next line that is not blank, if there is one. A torn last line is dropped.
    pub fn advance(&mut self) -> Result<bool, JournalError> {
        loop {
            self.line.clear();
            self.number += 1;
            let length = (self.reader.by_ref().take(LONGEST_LINE))
                .read_until(b'\n', &mut self.line)
                .map_err(|error| JournalError::Unreadable(self.path.clone(), error))?;
            if length as u64 == LONGEST_LINE {
                return Err(self.damaged("the line is longer than 64 MiB"));
            }
            if !self.line.ends_with(b"\n") && self.parse::<IgnoredAny>().is_err() {
                return Ok(false);
            }
            self.valid_bytes += length as u64;
            if !self.text().is_empty() {
                return Ok(true);
            }
        }
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, JournalError> {
        serde_json::from_slice(self.text())
            .map_err(|error| self.damaged(format_args!("not a record of cltest's ({error})")))
    }

    /// An error at the current line.
    pub fn damaged(&self, problem: impl Display) -> JournalError {
        let (path, line) = (self.path.clone(), self.number);
        JournalError::Damaged { path, line, problem: problem.to_string() }
    }

    pub fn text(&self) -> &[u8] {
        self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line).trim_ascii()
    }
}
