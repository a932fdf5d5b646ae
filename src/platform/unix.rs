//! Processes, signals and locks on Linux and Android.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::{env, io, mem, ptr};

use super::{Connection, Library};

/// Catches interrupts, and makes a file size limit a write error.
pub fn catch_signals() {
    // SAFETY: neither disposition is a handler.
    let on_hangup = unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::signal(libc::SIGHUP, libc::SIG_IGN)
    };
    super::catch_interrupts();
    // SAFETY: restores what the process started with, which `nohup` relies on.
    unsafe { libc::signal(libc::SIGHUP, on_hangup) };
}

/// Starts this program again with one argument. In its own process group, it gets no Ctrl-C, and can
/// be killed together with any compiler that a driver starts.
pub fn own_command(argument: &str) -> io::Result<Command> {
    let own_path = env::current_exe()?;
    // The link holds even if the file is replaced during a run.
    let link = Path::new("/proc/thread-self/exe");
    let mut command = Command::new(if link.is_symlink() { link } else { &own_path });
    // Under qemu or a dynamic loader, the kernel sees that program and its options before our own
    // arguments. It could not run this one without them.
    let seen = fs::read("/proc/thread-self/cmdline").unwrap_or_default();
    let seen = Vec::from_iter(seen.split(|&byte| byte == 0).map(OsStr::from_bytes));
    let extra = (seen.len() - 1).saturating_sub(env::args_os().len());
    if extra == 0 {
        command.arg0(&own_path);
    }
    for word in seen.iter().skip(1).take(extra) {
        command.arg(word);
        // binfmt_misc may name the program twice.
        if fs::canonicalize(word).is_ok_and(|path| path == own_path) {
            break;
        }
    }
    command.arg(argument).process_group(0);
    Ok(command)
}

/// A worker, with whatever it starts.
pub struct WorkerProcess {
    pub child: Child,
    output: UnixStream,
}

impl WorkerProcess {
    /// Also returns the other end of what [`become_worker`] gives it, and its standard output and
    /// standard error. On Linux, it ends with the thread that calls this.
    pub fn spawn(mut command: Command) -> io::Result<(Self, Connection, File)> {
        let (messages, their_messages) = UnixStream::pair()?;
        let (output, their_output) = UnixStream::pair()?;
        let (connection, printed) = (connection(messages)?, OwnedFd::from(output.try_clone()?));
        let child = command
            .stdin(OwnedFd::from(their_messages))
            .stdout(OwnedFd::from(their_output.try_clone()?))
            .stderr(OwnedFd::from(their_output))
            .spawn()?;
        Ok((Self { child, output }, connection, printed.into()))
    }

    /// Does not wait. The reader of its output gets what was printed so far, and then the end.
    pub fn kill(self) -> Child {
        // SAFETY: a plain system call. Until the worker is waited for, the group is still its own.
        unsafe { libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL) };
        // It fails only if the other side has closed, which has the same effect.
        let _ = self.output.shutdown(Shutdown::Read);
        self.child
    }

    /// The bytes that it holds, in memory or in swap, and that belong to no file. `None` without
    /// Linux's `/proc`.
    pub fn private_memory(&self) -> Option<u64> {
        private_memory(self.child.id())
    }
}

/// The same for this process.
pub fn own_memory() -> Option<u64> {
    private_memory(std::process::id())
}

fn private_memory(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let bytes = |name| {
        let field = status.lines().find_map(|line| line.strip_prefix(name))?;
        Some(field.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    };
    ["RssAnon:", "RssShmem:", "VmSwap:"].into_iter().map(bytes).sum()
}

fn connection(socket: UnixStream) -> io::Result<Connection> {
    let input = File::from(OwnedFd::from(socket));
    Ok(Connection { output: input.try_clone()?, input })
}

/// Moves the supervisor's connection off standard input, where a driver might read it, and lets
/// only the supervisor end this process. Call it before any thread starts.
pub fn become_worker() -> io::Result<Connection> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.local_addr()?;
    let nothing = File::open("/dev/null")?;
    // SAFETY: the descriptors are open, and the signal set is initialised before it is used.
    unsafe {
        libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO);
        // A service manager signals every process of a job. That must not look like a crash.
        let mut signals = mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGINT);
        libc::sigaddset(&mut signals, libc::SIGTERM);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
    }
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the arguments are those that each option documents.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        libc::prctl(libc::PR_SET_NAME, c"cltest".as_ptr());
    }
    connection(socket)
}

/// How a process ended, in words.
pub fn describe_exit(status: ExitStatus) -> String {
    status.to_string()
}

/// Whether something else ended a process, such as a user or a kernel that is out of memory.
pub fn was_killed(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGKILL | libc::SIGHUP))
}

/// If this process crashes, it leaves no core file.
pub fn crash_quietly() {
    // SAFETY: the limit outlives the call.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

/// Ends this process without running the driver's teardown, which may be slow or may hang.
pub fn exit_now(status: u8) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status.into()) }
}

/// If standard input is a terminal, as under `ssh -tt`, it stops echoing and editing what passes.
pub fn use_terminal_as_pipe() {
    // SAFETY: the settings are filled in before they are changed.
    unsafe {
        let mut settings = mem::zeroed();
        if libc::tcgetattr(libc::STDIN_FILENO, &mut settings) == 0 {
            libc::cfmakeraw(&mut settings);
            libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, &settings);
        }
    }
}

/// Opens a file that others may read, but not open in this way. `None` if another was first.
pub fn open_locked(options: OpenOptions, path: &Path) -> io::Result<Option<File>> {
    // Some network file systems have no locks, and are still worth writing to.
    let is_ours = |file: &File| !matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    Ok(Some(options.open(path)?).filter(is_ours))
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
