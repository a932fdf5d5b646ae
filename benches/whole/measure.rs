//! The time and the memory that a program takes, with its children.

use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use crate::Fallible;

const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct ResourceUsage {
    pub seconds: f64,
    /// The most KiB seen resident at one moment: in all, and in the heap and other anonymous
    /// memory. The rest is mostly the driver's code, which counts once for each process.
    peaks: [u64; 2],
    pub status: ExitStatus,
}

impl fmt::Display for ResourceUsage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [all, anonymous] = self.peaks.map(|kib| kib >> 10);
        write!(f, "{:.2} s, {all} MiB ({anonymous} anonymous)", self.seconds)
    }
}

/// Runs `command` to its end, with every kernel cache that a driver may keep empty.
pub fn cold(command: &mut Command) -> Fallible<ResourceUsage> {
    let cache = tempfile::tempdir()?;
    for name in ["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR"] {
        command.env(name, cache.path());
    }
    let start = Instant::now();
    let mut child = command.spawn().map_err(|error| format!("{command:?}: {error}"))?;
    let (id, (running, ended)) = (child.id().to_string(), mpsc::channel::<()>());
    let watcher = thread::spawn(move || {
        let mut peaks = [0; 2];
        while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            for (peak, field) in peaks.iter_mut().zip(["VmRSS:", "RssAnon:"]) {
                *peak = resident(&id, field).max(*peak);
            }
        }
        peaks
    });
    let (status, seconds) = (child.wait()?, start.elapsed().as_secs_f64());
    drop(running);
    Ok(ResourceUsage {
        seconds,
        peaks: watcher.join().expect("the watcher does not panic"),
        status,
    })
}

/// The KiB that a process and the children of its main thread hold. It is 0 without Linux's /proc.
fn resident(id: &str, field: &str) -> u64 {
    let read = |file: &str| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
    let kib = |line: &str| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok();
    let own = read("status").lines().find_map(kib).unwrap_or(0);
    let children = read(&format!("task/{id}/children"));
    own + children.split_whitespace().map(|child| resident(child, field)).sum::<u64>()
}
