//! Processes, interrupts and locks on Windows. `unix.rs` says what each public item is for.

use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io::{self, IsTerminal, Write};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{env, ptr};

use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::{
    self, DUPLICATE_SAME_ACCESS, DuplicateHandle, ERROR_SHARING_VIOLATION, HANDLE, HMODULE,
};
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SEM_NOOPENFILEERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::ProcessStatus::{
    K32EnumProcessModules, K32GetModuleFileNameExW, K32GetModuleInformation, MODULEINFO,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, GetCurrentProcess, TerminateProcess,
};

use super::{Connection, Library};

pub fn catch_signals() {
    super::catch_interrupts();
}

/// With a hidden console of its own, the process gets neither Ctrl-C nor Ctrl-Break.
pub fn own_command(argument: &str) -> io::Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(argument).creation_flags(CREATE_NO_WINDOW);
    Ok(command)
}

pub struct WorkerProcess {
    pub child: Child,
    /// Windows ends every process in it when this handle closes, however this process ends.
    job: Job,
}

impl WorkerProcess {
    /// The connection is not among the worker's standard handles, since each C runtime in it keeps its
    /// own copy of those. Its standard input says which handles they are.
    pub fn spawn(mut command: Command) -> io::Result<(Self, Connection, File)> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let ((their_input, output), (input, their_output)) = (io::pipe()?, io::pipe()?);
        let (printed, their_printing) = io::pipe()?;
        command.stdin(Stdio::piped()).stdout(their_printing.try_clone()?).stderr(their_printing);
        let mut child = command.spawn()?;
        job.assign_process(child.as_raw_handle() as isize)?;
        let [reading, writing] =
            [hand_over(their_input, &child)?, hand_over(their_output, &child)?];
        writeln!(child.stdin.take().expect("it is piped"), "{reading} {writing}")?;
        let connection = Connection { input: file(input), output: file(output) };
        Ok((Self { child, job }, connection, file(printed)))
    }

    pub fn kill(self) -> Child {
        drop(self.job);
        self.child
    }

    pub fn private_memory(&self) -> Option<u64> {
        private_memory(self.child.as_raw_handle() as isize)
    }
}

/// The same for this process.
pub fn own_memory() -> Option<u64> {
    private_memory(win32job::utils::get_current_process())
}

fn private_memory(process: isize) -> Option<u64> {
    Some(win32job::utils::get_process_memory_info(process).ok()?.pagefile_usage as u64)
}

fn file(pipe: impl Into<OwnedHandle>) -> File {
    pipe.into().into()
}

/// Moves a handle into `child`, and returns its value there.
fn hand_over(handle: impl AsRawHandle, child: &Child) -> io::Result<usize> {
    let (from, to, mut theirs) = (handle.as_raw_handle(), child.as_raw_handle(), ptr::null_mut());
    // SAFETY: both handles are open, and `theirs` outlives the call.
    let done = unsafe {
        DuplicateHandle(GetCurrentProcess(), from, to, &mut theirs, 0, 0, DUPLICATE_SAME_ACCESS)
    };
    if done == 0 { Err(io::Error::last_os_error()) } else { Ok(theirs.addr()) }
}

pub fn become_worker() -> io::Result<Connection> {
    crash_quietly();
    let line =
        if io::stdin().is_terminal() { String::new() } else { io::read_to_string(io::stdin())? };
    let handles = Vec::from_iter(line.split_whitespace().map_while(|it| it.parse::<usize>().ok()));
    let [input, output] = handles[..] else { return Err(io::Error::other("no connection")) };
    // SAFETY: `WorkerProcess::spawn` made these handles for this process alone.
    let [input, output] = [input, output].map(|it| unsafe { File::from_raw_handle(it as HANDLE) });
    Ok(Connection { input, output })
}

/// A crash leaves the code of its exception as the exit code.
pub fn describe_exit(status: ExitStatus) -> String {
    let exception = match status.code().unwrap_or_default() {
        Foundation::STATUS_ACCESS_VIOLATION => "an access violation",
        Foundation::STATUS_BREAKPOINT => "a breakpoint",
        Foundation::STATUS_HEAP_CORRUPTION => "a corrupt heap",
        Foundation::STATUS_ILLEGAL_INSTRUCTION => "an illegal instruction",
        Foundation::STATUS_INTEGER_DIVIDE_BY_ZERO => "a division by zero",
        Foundation::STATUS_STACK_BUFFER_OVERRUN => "an abort or a failed security check",
        Foundation::STATUS_STACK_OVERFLOW => "a stack overflow",
        _ => return status.to_string(),
    };
    format!("{status}, {exception}")
}

/// A process that is killed gets an exit code that a driver may also give.
pub const fn was_killed(_status: ExitStatus) -> bool {
    false
}

/// Neither a crash nor a missing library opens a dialog, here or in any child.
pub fn crash_quietly() {
    // SAFETY: a plain system call.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX)
    };
}

/// `ExitProcess` would still call each library.
pub fn exit_now(status: u8) -> ! {
    // SAFETY: a plain system call.
    unsafe { TerminateProcess(GetCurrentProcess(), status.into()) };
    std::process::abort()
}

/// A console cannot be made to pass bytes unchanged.
pub const fn use_terminal_as_pipe() {}

/// A lock on the file would keep readers out too.
pub fn open_locked(mut options: OpenOptions, path: &Path) -> io::Result<Option<File>> {
    match options.share_mode(FILE_SHARE_READ).open(path) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        file => file.map(Some),
    }
}

pub fn loaded_libraries() -> Vec<Library> {
    let (mut modules, mut bytes) = ([ptr::null_mut(); 1024], 0);
    let room = size_of_val(&modules) as u32;
    // SAFETY: the array has that size.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut bytes) };
    modules.into_iter().take(bytes as usize / size_of::<HMODULE>()).map(library).collect()
}

fn library(module: HMODULE) -> Library {
    let (mut name, mut information) = (vec![0; 1 << 15], MODULEINFO::default());
    // SAFETY: each buffer has the size that is given for it.
    let length = unsafe {
        let process = GetCurrentProcess();
        K32GetModuleInformation(process, module, &mut information, size_of::<MODULEINFO>() as u32);
        K32GetModuleFileNameExW(process, module, name.as_mut_ptr(), name.len() as u32)
    };
    let code = module.addr()..module.addr() + information.SizeOfImage as usize;
    Library { path: OsString::from_wide(&name[..length as usize]).into(), code }
}
