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
    /// The most KiB that the processes owned at one moment, as `--max-memory` counts them.
    owned: u64,
    pub status: ExitStatus,
}

impl fmt::Display for ResourceUsage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.2} s, {} MiB", self.seconds, self.owned >> 10)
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
        let mut peak = 0;
        while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            peak = owned(&id).max(peak);
        }
        peak
    });
    let (status, seconds) = (child.wait()?, start.elapsed().as_secs_f64());
    drop(running);
    Ok(ResourceUsage {
        seconds,
        owned: watcher.join().expect("the watcher does not panic"),
        status,
    })
}

pub fn median<T>(mut items: Vec<T>, key: impl Fn(&T) -> f64) -> T {
    items.sort_by(|a, b| key(a).total_cmp(&key(b)));
    items.swap_remove(items.len() / 2)
}

/// The KiB that a process and the children of its main thread own. It is 0 without Linux's /proc.
fn owned(id: &str) -> u64 {
    let read = |file: &str| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
    let kib = |line: &str| {
        let field =
            ["RssAnon:", "RssShmem:", "VmSwap:"].iter().find_map(|it| line.strip_prefix(it))?;
        field.split_whitespace().next()?.parse::<u64>().ok()
    };
    let children = read(&format!("task/{id}/children"));
    read("status").lines().filter_map(kib).chain(children.split_whitespace().map(owned)).sum()
}
