//! A file that grows by whole lines of JSON.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::Serialize;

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
        let opened = File::options().read(true).append(true).create(true).open(&path);
        match opened.and_then(|file| Ok((file.metadata()?.len(), file))) {
            Ok((length, file)) => Ok(Self { path, file, length }),
            Err(error) => Err(WriteError(path, error)),
        }
    }

    /// Keeps other processes out until this one ends. False if another was first.
    pub fn lock(&mut self) -> bool {
        // Some network file systems have no locks, and are still worth writing to.
        let locked = !matches!(self.file.try_lock(), Err(std::fs::TryLockError::WouldBlock));
        self.length = self.file.metadata().map_or(self.length, |file| file.len());
        locked
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    /// Cuts the file to `length` bytes, and ends its last line if that is open.
    pub fn truncate(&mut self, length: u64) -> Result<(), WriteError> {
        let mut last = [b'\n'];
        let mut cut = || {
            self.file.set_len(length)?;
            if length > 0 {
                self.file.seek(SeekFrom::End(-1))?;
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
            return Err(WriteError(self.path.clone(), error));
        }
        self.length += bytes.len() as u64;
        Ok(())
    }
}
