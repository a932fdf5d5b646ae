//! Tries work on a user's template in a child process first.
//!
//! minijinja counts steps, but not how deeply a value or an expression is nested, and some single
//! steps take any amount of time or memory. A stack overflow or a failed allocation ends the
//! process, so it must not be this one.

use std::io::{self, BufWriter, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::platform;

/// The hidden subcommand that makes `cltest` such a child.
pub const TRIAL_COMMAND: &str = "try-template";

/// The time for one item.
const MOST_SECONDS: u64 = 5;
/// The child's exit status after that time.
const TOO_SLOW: u8 = 124;
/// The stack of the child. Work that is repeated after it gets four times as much.
const STACK_BYTES: usize = 4 << 20;

/// Has a child process [`serve`] the `items`. The error says why it died.
pub fn try_in_child(items: impl IntoIterator<Item: Serialize>) -> Result<(), String> {
    // The program that runs the unit tests has no such subcommand.
    if cfg!(test) {
        return Ok(());
    }
    match run_child(items) {
        Ok(status) if status.success() => Ok(()),
        Ok(status) if status.code() == Some(TOO_SLOW.into()) => {
            Err(format!("a template may take at most {MOST_SECONDS} s"))
        }
        Ok(_) => {
            Err("a value or an expression is nested too deeply, or takes too much memory".into())
        }
        Err(error) => Err(format!("cannot start a process to try it in: {error}")),
    }
}

fn run_child(items: impl IntoIterator<Item: Serialize>) -> io::Result<ExitStatus> {
    let mut command = platform::own_command(TRIAL_COMMAND)?;
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut input = BufWriter::new(child.stdin.take().expect("it is piped"));
    // A child that stops reading says why by its status.
    let _ = items.into_iter().try_for_each(|item| {
        serde_json::to_writer(&mut input, &item)?;
        writeln!(input)
    });
    drop(input);
    child.wait()
}

/// The child's side. The time limit starts anew whenever `work` takes an item.
pub fn serve<T: DeserializeOwned>(work: impl FnOnce(&mut dyn Iterator<Item = T>) + Send) {
    platform::crash_quietly();
    let (taken, progress) = mpsc::channel();
    thread::spawn(move || {
        let limit = Duration::from_secs(MOST_SECONDS);
        let end = std::iter::repeat_with(|| progress.recv_timeout(limit)).find_map(Result::err);
        if end == Some(RecvTimeoutError::Timeout) {
            platform::exit_now(TOO_SLOW)
        }
    });
    on_stack(STACK_BYTES, || {
        let items = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter();
        let items = items.map(|item| item.expect("the parent sends items"));
        work(&mut items.inspect(|_| _ = taken.send(())));
    });
}

/// Runs work that has been through [`try_in_child`], whatever the stack of the calling thread.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    on_stack(4 * STACK_BYTES, work)
}

fn on_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work);
        thread.expect("a thread can start").join().unwrap_or_else(|it| panic::resume_unwind(it))
    })
}
