//! Intel's runtime for Windows, under wine.

use std::fs;
use std::process::{Command, Stdio};

use super::{cltest_for, remote, verdicts};
use crate::running::workspace::{WRONG, Workspace, send, wait_until};
use crate::support::{Finish, cltest, cltest_on, with_driver};

const TARGET: &str = "x86_64-pc-windows-gnu";

fn wine(workspace: &Workspace, arguments: &str) -> Command {
    workspace.here(with_driver("intel-windows", "wine"), arguments)
}

/// The program lies in a folder whose name needs quotes.
fn cltest_exe(workspace: &Workspace, arguments: &str) -> Command {
    let program = workspace.path("my tools/cltest.exe");
    if fs::create_dir(workspace.path("my tools")).is_ok() {
        fs::copy(cltest_for(TARGET), &program).unwrap();
    }
    let mut command = wine(workspace, "");
    command.arg(program).args(arguments.split_whitespace());
    command
}

/// A plan whose kernel runs `code`, after a case without a kernel.
fn with_kernel(code: &str) -> Workspace {
    let workspace = Workspace::new(
        "[defaults]\norder = 'rgba'\ntype = 'float'\nsize = '2x2'\n[test.a]\nop = 'transfer'\n\
         [test.b]\nop = 'read'\ntemplate = 'kernels\\own.cl.j2'",
    );
    fs::create_dir(workspace.path("kernels")).unwrap();
    let template = format!(
        "{{% extends 'read.cl.j2' %}}{{% block body %}}{code}\r\n{{{{ super() }}}}{{% endblock %}}"
    );
    workspace.write("kernels/own.cl.j2", &template);
    workspace
}

/// How many processes run the workspace's copy of the program.
fn own_processes(workspace: &Workspace) -> usize {
    let folder = workspace.path("").file_name().unwrap().display().to_string();
    let commands = glob::glob("/proc/*/cmdline").unwrap().flatten().flat_map(fs::read_to_string);
    commands.filter(|command| command.contains(&folder) && command.contains("cltest.exe")).count()
}

#[test]
fn windows_gives_the_verdicts_of_linux_by_itself_and_as_a_board() {
    let (workspace, slice) =
        (Workspace::new(""), "run builtin:smoke --case smoke.planar.*.2d.* --case smoke.wait*");
    workspace.here(cltest_on("intel"), &format!("{slice} --out linux")).exits(0);
    cltest_exe(&workspace, &format!("{slice} --out windows")).exits(0);
    let board = remote("intel-windows", "wine", &cltest_for(TARGET));
    workspace.here(cltest(), &format!("{slice} --out board")).args(["--remote", &board]).exits(0);
    let linux = verdicts(&workspace, "linux");
    assert!(linux.len() >= 10);
    assert_eq!(
        [verdicts(&workspace, "windows"), verdicts(&workspace, "board")],
        [linux.clone(), linux]
    );
}

#[test]
fn a_failure_on_windows_is_rerun_by_its_command_shrunk_and_hunted() {
    let workspace = Workspace::new("");
    workspace.write("my & plan.toml", &format!("name = 'plan'\n{WRONG}"));
    workspace.write("plan.txt", "");
    cltest_exe(&workspace, "run my*.toml --case plan.* --out out").exits(1);
    let case = workspace.only_failure(1);
    workspace.write("again.bat", &format!("@{} --out again\r\n", case["rerun"].as_str().unwrap()));
    wine(&workspace, "cmd /c again.bat").exits(1);
    assert_eq!(verdicts(&workspace, "again"), verdicts(&workspace, "out"));

    // Linux reads the command too.
    workspace.cltest("bisect out --device 0").exits(1);
    cltest_exe(&workspace, "shrink out --out bug --time-limit 2").exits(0);
    assert!(workspace.read("bug/repro.c").contains("clEnqueueNDRangeKernel"));
    cltest_exe(&workspace, "hunt bug\\minimal.toml --out hunt --time 3 --fail-fast").exits(1);
    assert_eq!(fs::read_dir(workspace.path("hunt/findings")).unwrap().count(), 1);
}

/// A fault in one of Intel's kernels will not do: under wine, it sometimes ends in an abort or a hang.
#[test]
fn an_access_violation_is_a_crash_with_its_code() {
    let workspace = Workspace::new("");
    workspace.write(
        "driver.c",
        "int *volatile nowhere; int clGetPlatformIDs(void) { return *nowhere; }",
    );
    let arguments = "-Wall -Wextra -Werror -shared driver.c -o driver.dll";
    workspace.here(Command::new("x86_64-w64-mingw32-gcc"), arguments).exits(0);
    let error =
        cltest_exe(&workspace, "devices").env("OPENCL_DYLIB_PATH", ".\\driver.dll").exits(3).stderr;
    assert!(
        error.contains("crashed") && error.contains("(exit code: 0xc0000005, an access violation)"),
        "{error}"
    );
}

#[test]
fn a_run_on_windows_locks_its_folder_and_no_worker_outlives_it() {
    let workspace = with_kernel("for (volatile int on = 1; on;) {}");
    for (signal, status) in [("INT", Some(130)), ("KILL", None)] {
        let mut run = cltest_exe(&workspace, "run plan.toml --out out --resume --trace");
        let log = fs::File::create(workspace.path("log")).unwrap();
        let mut run = run.stdout(Stdio::null()).stderr(log).spawn().unwrap();
        wait_until("one case has ended, and one hangs", || {
            workspace.read("log").contains("clEnqueueNDRangeKernel")
                && workspace.read("out/results.jsonl").contains("plan.a.")
        });
        let refusal = cltest_exe(&workspace, "run plan.toml --out out --resume").exits(2).stderr;
        assert!(refusal.contains("another cltest run is writing"), "{refusal}");
        assert!(cltest_exe(&workspace, "report out").exits(1).stdout.contains("1 passed"));
        assert!(own_processes(&workspace) > 1);
        send(signal, &[run.id().to_string()]);
        assert_eq!(run.wait().unwrap().code(), status);
        wait_until("the workers are gone", || own_processes(&workspace) == 0);
    }
}

#[test]
fn a_template_that_overflows_the_stack_is_refused_on_windows() {
    let workspace = with_kernel(&format!("{{{{ 1{} }}}}", " + 1".repeat(100_000)));
    let refusal = cltest_exe(&workspace, "check plan.toml").exits(2).stderr;
    // wine ends only the thread, so the child is then stopped as too slow.
    assert!(
        ["nested too deeply", "at most 5 s"].iter().any(|it| refusal.contains(it)),
        "{refusal}"
    );
}
