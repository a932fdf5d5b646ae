//! All that cltest asks of the operating system beyond `std`'s portable part.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// One end of the two-way connection between a worker and the process that started it.
pub struct Connection {
    pub input: File,
    pub output: File,
}

/// A file whose code this process has mapped.
pub struct Library {
    pub path: PathBuf,
    pub code: Range<usize>,
}

/// From now on, Ctrl-C and a request to terminate set [`interrupted`]. A second one ends the process
/// at once.
fn catch_interrupts() {
    // Without the handler an interrupt acts like `kill -9`, which loses nothing either.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Flushes what a driver has printed through C's buffered streams.
pub fn flush_driver_output() {
    // SAFETY: a null stream means every stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}
