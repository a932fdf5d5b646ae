//! What workers print: the driver's chatter, and the trace.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::protocol::WorkerId;
use crate::text::visible;

/// The most that the file holds.
const FILE_BYTES: usize = 8 << 20;
const CUT: &[u8] = b"cltest: the log is cut here, at 8 MiB\n";
/// How much of a worker's last output goes with its crash.
const TAIL_BYTES: usize = 4096;
/// A longer line is split.
const LINE_BYTES: u64 = 16 << 10;

/// The output of all of a run's workers, whole lines at a time.
#[derive(Clone, Default)]
pub struct DriverLog {
    log_file: Arc<Mutex<LogFile>>,
    /// The last output of each worker that is followed.
    tails: Arc<Mutex<HashMap<WorkerId, VecDeque<u8>>>>,
    /// Whether each line also goes to standard error.
    echo: bool,
}

#[derive(Default)]
struct LogFile {
    /// `None` at first, since the first worker prints before the folder of results is known.
    path: Option<PathBuf>,
    unwritten: Vec<u8>,
    bytes: usize,
}

impl DriverLog {
    pub fn new(echo: bool) -> Self {
        Self { echo, ..Self::default() }
    }

    /// Appends to `path` from now on. The file appears only if there is something to put in it.
    pub fn keep_in(&self, path: PathBuf) {
        let Ok(mut log_file) = self.log_file.lock() else { return };
        log_file.bytes += path.metadata().map_or(0, |file| file.len() as usize);
        log_file.path = Some(path);
        log_file.flush();
    }

    /// Keeps the last of a worker's output from now on.
    pub fn follow(&self, worker: WorkerId) {
        let _ = self.tails.lock().map(|mut tails| tails.insert(worker, VecDeque::new()));
    }

    /// The last of a worker's output, which is then no longer kept.
    pub fn take_tail(&self, worker: WorkerId) -> String {
        let tail = self.tails.lock().ok().and_then(|mut tails| tails.remove(&worker));
        String::from_utf8_lossy(tail.unwrap_or_default().make_contiguous()).trim_end().to_owned()
    }

    /// Takes a line without its ending.
    pub fn add(&self, worker: WorkerId, line: &[u8]) {
        if self.echo {
            let text = visible(String::from_utf8_lossy(line).trim_end()) + "\n";
            let _ = io::stderr().write_all(text.as_bytes());
        }
        let line = [line, b"\n"].concat();
        if let Ok(mut tails) = self.tails.lock()
            && let Some(tail) = tails.get_mut(&worker)
        {
            tail.extend(&line);
            tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
        }
        if let Ok(mut log_file) = self.log_file.lock() {
            log_file.add(&line);
        }
    }
}

/// The lines of a process's output, without their endings.
pub fn lines(output: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut reader = BufReader::new(output);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|&it| it > 0)?;
        while line.pop_if(|last| b"\r\n".contains(last)).is_some() {}
        Some(line)
    })
}

impl LogFile {
    fn add(&mut self, line: &[u8]) {
        if self.bytes <= FILE_BYTES {
            self.bytes += line.len();
            self.unwritten.extend(if self.bytes <= FILE_BYTES { line } else { CUT });
            self.flush();
        }
    }

    fn flush(&mut self) {
        if let Some(path) = self.path.as_ref().filter(|_| !self.unwritten.is_empty()) {
            // Errors are ignored: a run can do without its log.
            let file = File::options().append(true).create(true).open(path);
            let _ = file.and_then(|mut file| file.write_all(&self.unwritten));
            self.unwritten.clear();
        }
    }
}
