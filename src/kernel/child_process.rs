//! Tries work on a user's template in a child process first.
//!
//! minijinja counts steps, but not how deeply a value or an expression is nested, and some single
//! steps take any amount of time or memory. A stack overflow or a failed allocation ends the
//! process, so it must not be this one. Written for Unix.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{io, panic, thread};

/// The time for one program.
const MOST_SECONDS: u32 = 5;
/// The stack of the child. Work that is repeated after it gets four times as much.
const STACK_BYTES: usize = 4 << 20;

/// Runs `work` in a child process and, if the child survives, again in this one. The error says why
/// the child died. `work` must call its argument before each program, to restart the time limit.
pub fn try_in_child<T: Send>(work: impl Fn(fn()) -> T + Sync) -> Result<T, String> {
    // SAFETY: the child takes no lock that another thread uses but the allocator's, which the C
    // library holds across a fork, and it leaves through `_exit`.
    let status = match unsafe { libc::fork() } {
        0 => run_child(|| drop(work(restart_clock))),
        -1 => Err(io::Error::last_os_error()),
        child => wait(child),
    };
    match status {
        Ok(status) if status.success() => Ok(on_large_stack(|| work(|| ()))),
        Ok(status) if status.signal() == Some(libc::SIGALRM) => {
            Err(format!("a template may take at most {MOST_SECONDS} s"))
        }
        Ok(_) => {
            Err("a value or an expression is nested too deeply, or takes too much memory".into())
        }
        Err(error) => Err(format!("cannot start a process to try it in: {error}")),
    }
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

fn run_child(work: impl FnOnce() + Send) -> ! {
    // SAFETY: plain system calls. The child dies without a message or a core file, and leaves
    // interrupts to its parent.
    unsafe {
        libc::close(libc::STDERR_FILENO);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(libc::SIGINT, libc::SIG_IGN);
        libc::signal(libc::SIGTERM, libc::SIG_IGN);
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
    }
    restart_clock();
    let ended = panic::catch_unwind(panic::AssertUnwindSafe(|| on_stack(STACK_BYTES, work)));
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(ended.is_err().into()) }
}

fn restart_clock() {
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(MOST_SECONDS) };
}

fn wait(child: libc::pid_t) -> io::Result<ExitStatus> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    while unsafe { libc::waitpid(child, &mut status, 0) } == -1 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(ExitStatus::from_raw(status))
}
