//! Records the OpenCL calls of a run, and has replay.c make them again.

use std::fs::{self, File};
use std::sync::Mutex;
use std::thread;

use tempfile::TempDir;

use crate::Fallible;
use crate::harness::Harness;

/// The most that a CPU device gets under the default `--max-memory`.
const DEFAULT_WORKERS: usize = 2;

/// The seconds that the calls of `cltest run` take by themselves, shared evenly among its workers. Each
/// worker's replay starts with empty kernel caches.
/// `None` unless the device is a CPU, since elsewhere a worker has several threads.
pub fn measure(harness: &Harness, arguments: &[&str]) -> Fallible<Option<f64>> {
    if harness.device.device_type != "cpu" {
        return Ok(None);
    }
    let recorder = harness.build("record", &["-shared", "-fPIC", "-Wl,--no-as-needed"])?;
    harness.build("replay", &[])?;
    let folder = TempDir::new()?;
    let workers = harness.cores.min(DEFAULT_WORKERS);
    let mut command = harness.cltest();
    command.env("OPENCL_DYLIB_PATH", recorder).env("RECORDINGS", folder.path());
    harness.measure(command, "run", arguments)?;

    let recordings = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path()));
    let mut recordings = recordings.collect::<Fallible<Vec<_>>>()?;
    recordings.sort();
    let waiting = Mutex::new(recordings.into_iter());
    let replay_some = || {
        let next = || waiting.lock().ok()?.next();
        let replay = |path| Ok(harness.bare("replay", 1, File::open(path)?.into())?.seconds);
        let seconds: Fallible<f64> = std::iter::from_fn(next).map(replay).sum();
        seconds.map_err(|error| error.to_string())
    };
    let seconds: Result<f64, _> = thread::scope(|scope| {
        let threads = Vec::from_iter((0..workers).map(|_| scope.spawn(replay_some)));
        threads.into_iter().map(|thread| thread.join().expect("it does not panic")).sum()
    });
    Ok(Some(seconds? / workers as f64))
}
