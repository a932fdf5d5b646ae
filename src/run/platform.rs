//! All that a run asks of the operating system beyond `std`'s portable part. Written for Unix.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::net::Shutdown;
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

/// A two-way connection between processes.
pub type Connection = UnixStream;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on, Ctrl-C and SIGTERM set [`interrupted`], and a file size limit is a write error.
/// A second interrupt ends the process at once.
pub fn catch_signals() {
    // SAFETY: neither disposition is a handler.
    let on_hangup = unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::signal(libc::SIGHUP, libc::SIG_IGN)
    };
    // Without the handler an interrupt acts like `kill -9`, which loses nothing either.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
    // SAFETY: restores what the process started with, which `nohup` relies on.
    unsafe { libc::signal(libc::SIGHUP, on_hangup) };
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Starts this program again with one argument. Returns the process, the channel that it gets
/// from [`become_worker`], and one that carries its standard output and standard error.
pub fn spawn_worker(argument: &str) -> io::Result<(Child, Connection, Connection)> {
    let (messages, their_messages) = Connection::pair()?;
    let (output, their_output) = Connection::pair()?;
    let own_path = std::env::current_exe()?;
    // The link holds even if the file is replaced during a run.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".as_ref() } else { &*own_path };
    let child = Command::new(program)
        .arg0(&own_path)
        .arg(argument)
        .stdin(OwnedFd::from(their_messages))
        .stdout(OwnedFd::from(their_output.try_clone()?))
        .stderr(OwnedFd::from(their_output))
        // In its own process group, the worker gets no Ctrl-C, and is killed together with any
        // compiler that the driver starts.
        .process_group(0)
        .spawn()?;
    Ok((child, messages, output))
}

/// Moves the supervisor's connection off standard input, where a driver might read it, and lets
/// only the supervisor end this process. Call it before any thread starts.
pub fn become_worker() -> io::Result<Connection> {
    let channel = Connection::from(io::stdin().as_fd().try_clone_to_owned()?);
    channel.local_addr()?;
    let nothing = File::open("/dev/null")?;
    // SAFETY: the descriptors are open, and the signal set is initialised before it is used.
    unsafe {
        libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO);
        // A service manager signals every process of a job. That must not look like a crash.
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGINT);
        libc::sigaddset(&mut signals, libc::SIGTERM);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
    }
    #[cfg(target_os = "linux")]
    // SAFETY: the arguments are those that each option documents.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        libc::prctl(libc::PR_SET_NAME, c"cltest".as_ptr());
    }
    Ok(channel)
}

/// Kills a worker that has not been waited for, and whatever it started.
pub fn kill(worker: &Child) {
    // SAFETY: a plain system call. Until the worker is waited for, the group is still its own.
    unsafe { libc::killpg(worker.id() as libc::pid_t, libc::SIGKILL) };
}

/// The bytes that a worker holds, in memory or in swap, and that belong to no file. `None` without
/// Linux's `/proc`.
pub fn anonymous_memory(worker: &Child) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", worker.id())).ok()?;
    let bytes = |name| {
        let field = status.lines().find_map(|line| line.strip_prefix(name))?;
        Some(field.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    };
    ["RssAnon:", "RssShmem:", "VmSwap:"].into_iter().map(bytes).sum()
}

/// Ends this process without running the driver's teardown, which may be slow or may hang.
pub fn exit_now() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(1) }
}

/// Flushes what a driver has printed through C's buffered streams.
pub fn flush_driver_output() {
    // SAFETY: a null stream means every stream.
    unsafe { libc::fflush(ptr::null_mut()) };
}

/// Lets the reader of `channel` take what has been sent so far, and then see its end.
pub fn stop_reading(channel: &Connection) {
    // It fails only if the other side has closed, which has the same effect.
    let _ = channel.shutdown(Shutdown::Read);
}

/// A file whose code this process has mapped.
pub struct Library {
    pub path: PathBuf,
    pub code: Range<usize>,
}

/// Empty on a system without Linux's `/proc`.
pub fn loaded_libraries() -> Vec<Library> {
    let library = |line: &[u8]| {
        let (fields, path) = line.split_at(line.iter().position(|&byte| byte == b'/')?);
        let mut fields = str::from_utf8(fields).ok()?.split([' ', '-']);
        let mut address = || usize::from_str_radix(fields.next()?, 16).ok();
        let code = address()?..address()?;
        let is_code = fields.take(2).any(|permissions| permissions.contains('x'));
        is_code.then(|| Library { path: OsStr::from_bytes(path).into(), code })
    };
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    maps.split(|&byte| byte == b'\n').filter_map(library).collect()
}
