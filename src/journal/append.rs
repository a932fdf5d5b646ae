//! A file that grows by whole lines of JSON.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::platform;

#[derive(Debug, thiserror::Error)]
#[error("cannot write results to {}: {}", .0.display(), .1)]
pub struct WriteError(pub PathBuf, pub io::Error);

pub struct Appender {
    path: PathBuf,
    file: File,
    length: u64,
}

impl Appender {
    pub fn open(path: PathBuf) -> Result<Self, WriteError> {
        let opened = Self::options().open(&path);
        Self::at_end(path, opened)
    }

    /// Keeps other writers out until this one ends. `None` if another was first.
    pub fn open_locked(path: PathBuf) -> Result<Option<Self>, WriteError> {
        let opened = platform::open_locked(Self::options(), &path).transpose();
        opened.map(|opened| Self::at_end(path, opened)).transpose()
    }

    /// Not for appending, since Windows cannot shorten a file that is opened so.
    fn options() -> OpenOptions {
        File::options().read(true).write(true).create(true).truncate(false).clone()
    }

    fn at_end(path: PathBuf, opened: io::Result<File>) -> Result<Self, WriteError> {
        match opened.and_then(|mut file| Ok((file.seek(SeekFrom::End(0))?, file))) {
            Ok((length, file)) => Ok(Self { path, file, length }),
            Err(error) => Err(WriteError(path, error)),
        }
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    /// Cuts the file to `length` bytes, and ends its last line if that is open.
    pub fn truncate(&mut self, length: u64) -> Result<(), WriteError> {
        let mut last = [b'\n'];
        let mut cut = || {
            self.file.set_len(length)?;
            self.file.seek(SeekFrom::Start(length.saturating_sub(1)))?;
            if length > 0 {
                self.file.read_exact(&mut last)?;
            }
            Ok(())
        };
        cut().map_err(|error| WriteError(self.path.clone(), error))?;
        self.length = length;
        if last == [b'\n'] { Ok(()) } else { self.write(b"\n") }
    }

    /// Writes the line unbuffered, so that it survives even if the process is killed.
    pub fn append(&mut self, value: &impl Serialize) -> Result<(), WriteError> {
        let mut line =
            serde_json::to_vec(value).map_err(|e| WriteError(self.path.clone(), e.into()))?;
        line.push(b'\n');
        self.write(&line)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        if let Err(error) = self.file.write_all(bytes) {
            // Remove the partly written line: cltest would ignore it, but other readers may not.
            let _ = self.file.set_len(self.length);
            let _ = self.file.seek(SeekFrom::End(0));
            return Err(WriteError(self.path.clone(), error));
        }
        self.length += bytes.len() as u64;
        Ok(())
    }
}
