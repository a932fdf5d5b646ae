//! What workers print: the driver's chatter, and the trace.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::text::visible;

/// The most that the file holds.
const FILE_BYTES: usize = 8 << 20;
const CUT: &[u8] = b"cltest: the log is cut here, at 8 MiB\n";
/// How much of a worker's last output goes with its crash.
const TAIL_BYTES: usize = 4096;
/// A longer line is split.
const LINE_BYTES: u64 = 4096;

/// The output of all of a run's workers, whole lines at a time.
#[derive(Clone, Default)]
pub struct DriverLog {
    log_file: Arc<Mutex<LogFile>>,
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

    /// Takes in one worker's output until it ends, and returns the last of it.
    pub fn copy_from(&self, output: impl Read) -> String {
        let mut reader = BufReader::new(output);
        let (mut line, mut tail) = (Vec::new(), VecDeque::new());
        while reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).unwrap_or(0) > 0 {
            line.extend((!line.ends_with(b"\n")).then_some(b'\n'));
            tail.extend(&line);
            tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
            if self.echo {
                let text = visible(String::from_utf8_lossy(&line).trim_end()) + "\n";
                let _ = io::stderr().write_all(text.as_bytes());
            }
            if let Ok(mut log_file) = self.log_file.lock() {
                log_file.add(&line);
            }
            line.clear();
        }
        String::from_utf8_lossy(tail.make_contiguous()).trim_end().to_owned()
    }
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
