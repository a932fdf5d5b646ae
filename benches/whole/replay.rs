//! Records the OpenCL calls of a run, and has replay.c make them again.

use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io, thread};

use tempfile::{NamedTempFile, TempDir};

use crate::Fallible;
use crate::harness::Harness;
use crate::measure::cold;

/// The processor time that the calls of `cltest run` take by themselves, in seconds for each core. Each
/// worker has a replay of its own.
/// `None` unless the device is a CPU, since elsewhere a worker has several threads.
pub fn measure(harness: &Harness, arguments: &[&str]) -> Fallible<Option<f64>> {
    if harness.device.device_type != "cpu" {
        return Ok(None);
    }
    let recorder = harness.build("record", &["-shared", "-fPIC", "-Wl,--no-as-needed"])?;
    let (player, folder) = (harness.build("replay", &[])?, TempDir::new()?);
    let socket = folder.path().join("recordings");
    let (listener, has_ended) = (UnixListener::bind(&socket)?, AtomicBool::new(false));
    let mut command = harness.cltest();
    command.env("OPENCL_DYLIB_PATH", recorder).env("RECORDINGS", &socket);

    thread::scope(|scope| {
        let replays = scope.spawn(|| {
            let recordings = listener.incoming().take_while(|_| !has_ended.load(Ordering::SeqCst));
            Vec::from_iter(recordings.map(|recording| {
                let command = harness.on_device(&player);
                scope.spawn(|| replay(command, recording).map_err(|error| error.to_string()))
            }))
        });
        let run = harness.measure(command, "run", arguments);
        has_ended.store(true, Ordering::SeqCst);
        // The listener only looks at that when someone connects.
        UnixStream::connect(&socket)?;
        let replays = replays.join().expect("it does not panic").into_iter();
        let seconds: Result<f64, _> = replays.map(|it| it.join().expect("it does not panic")).sum();
        if run?.regressions > 0 {
            return Err("the recorded run had regressions".into());
        }
        Ok(Some(seconds? / harness.cores as f64))
    })
}

/// Runs replay.c with empty kernel caches, and returns its seconds.
fn replay(mut command: Command, recording: io::Result<UnixStream>) -> Fallible<f64> {
    let output = NamedTempFile::new()?;
    command.stdin(OwnedFd::from(recording?)).stdout(output.reopen()?);
    let status = cold(&mut command)?.status;
    fs::read_to_string(output)?.trim().parse().map_err(|_| format!("replay: {status}").into())
}
