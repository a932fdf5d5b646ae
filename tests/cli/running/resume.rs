//! However a run is cut short, nothing that finished is lost, and it can be continued.

use std::fs;
use std::process::{Child, Stdio};

use super::workspace::{TRANSFERS, VICTIM, WRONG, Workspace, send, wait_until};
use crate::support::{Finish, cltest, cltest_on, with_driver};

const JOURNAL: &str = "out/results.jsonl";

/// A run in which all but [`VICTIM`] has finished, while that hangs.
struct Stuck(Child);

impl Stuck {
    fn start(workspace: &Workspace, arguments: &str) -> Self {
        let mut command = workspace.run_with("hang", &format!("--jobs 2 --workers 1 {arguments}"));
        let stuck = Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        wait_until("four cases finish", || workspace.read(JOURNAL).matches('\n').count() == 5);
        stuck
    }

    /// Returns the exit status.
    fn signal(&mut self, signal: &str) -> Option<i32> {
        send(signal, &[self.0.id().to_string()]);
        self.0.wait().unwrap().code()
    }
}

impl Drop for Stuck {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn after_any_signal_no_worker_lives_on_and_only_the_rest_is_resumed() {
    for (signal, status) in [("INT", Some(130)), ("TERM", Some(130)), ("KILL", None)] {
        let workspace = Workspace::new(TRANSFERS);
        let mut stuck = Stuck::start(&workspace, "");
        assert_eq!(workspace.processes().len(), 2);
        assert_eq!(stuck.signal(signal), status);
        wait_until("the worker is gone", || workspace.processes().is_empty());
        workspace.here(cltest(), "report out").exits(1);

        let before = workspace.read(JOURNAL);
        workspace.run("--resume").exits(0);
        let after = workspace.read(JOURNAL);
        let added: Vec<_> = after.strip_prefix(&before).unwrap().lines().collect();
        assert!(matches!(added[..], [case, end] if case.contains(VICTIM) && end.contains("end")));
        workspace.here(cltest(), "report out").exits(0);
    }
}

#[test]
fn a_signal_to_every_process_of_a_run_is_no_crash() {
    let workspace = Workspace::new(TRANSFERS);
    let mut stuck = Stuck::start(&workspace, "");
    let mut workers = workspace.processes();
    workers.retain(|pid| *pid != stuck.0.id().to_string());
    send("TERM", &workers);
    assert_eq!(stuck.signal("TERM"), Some(130));
    assert_eq!(workspace.cases().len(), 4);
    assert!(!workspace.path("out/unconfirmed.jsonl").exists());
}

#[test]
fn a_failure_outlives_a_run_that_ends_before_its_rerun() {
    for (signal, reproduced) in [("KILL", Some(true)), ("INT", None)] {
        let workspace = Workspace::new(&format!("{TRANSFERS}{WRONG}"));
        let mut stuck = Stuck::start(&workspace, "");
        wait_until("the failure is held", || {
            workspace.read("out/unconfirmed.jsonl").contains('\n')
        });
        stuck.signal(signal);
        let report = workspace.here(cltest(), "report out --format csv").exits(1).stdout;
        assert!(report.lines().any(|it| it.starts_with("plan.wrong") && it.contains(",Fail,")));

        workspace.run("--resume").exits(1);
        assert_eq!(workspace.only_failure(6)["reproduced"].as_bool(), reproduced);
    }
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let workspace = Workspace::new(TRANSFERS);
    let _stuck = Stuck::start(&workspace, "");
    let before = workspace.read(JOURNAL);
    let refusal = workspace.run("--resume").exits(2).stderr;
    insta::assert_snapshot!(refusal, @"error: another cltest run is writing to out");
    assert_eq!(workspace.read(JOURNAL), before);
}

#[test]
fn a_full_disk_ends_the_run_with_whole_lines() {
    let workspace =
        Workspace::new(&TRANSFERS.replace(r#""9x7""#, r#"["9x7", "8x7", "7x7", "6x7"]"#));
    let mut limited = with_driver("intel", "bash");
    // The limit is in KiB. Only the supervisor is to feel it, so its workers must not write files.
    limited.args(["-c", r#"ulimit -f 6; exec "$0" "$@""#, env!("CARGO_BIN_EXE_cltest")]);
    let finished = workspace.here(limited, "run plan.toml --out out").exits(3);
    let message = &finished.stderr[finished.stderr.find("error").unwrap()..];
    insta::assert_snapshot!(message, @"
    error: cannot write results to out/results.jsonl: File too large (os error 27)
    to run the rest, add --resume --out out
    ");
    assert!((1..20).contains(&workspace.cases().len()));

    workspace.run("--resume").exits(0);
    assert_eq!(workspace.cases().len(), 20);
}

#[test]
fn a_torn_last_line_is_run_again() {
    let workspace = Workspace::new(TRANSFERS);
    workspace.run("--resume").exits(0);
    let whole = workspace.read(JOURNAL);
    workspace.write(JOURNAL, &whole[..whole.rfind("samples").unwrap()]);
    workspace.run("--resume").exits(0);
    assert_eq!(workspace.cases().len(), 5);
}

#[test]
fn a_finished_run_is_not_resumed() {
    for (plan, status) in [(TRANSFERS, 0), (WRONG, 1)] {
        let workspace = Workspace::new(plan);
        workspace.run("--resume").exits(status);
        let journal = workspace.read(JOURNAL);
        let again = workspace.run("--resume").exits(4);
        assert_eq!((again.stdout.as_str(), workspace.read(JOURNAL)), ("", journal));
        let words = "the run in out is already complete; `cltest report out` gives its verdict";
        assert!(again.stderr.contains(words), "{}", again.stderr);
    }
}

#[test]
fn a_rebuilt_driver_is_neither_resumed_nor_merged() {
    let workspace = Workspace::new(TRANSFERS);
    let icd =
        with_driver("oclgrind", "bash").args(["-c", r#"cat "$OCL_ICD_VENDORS"/*.icd"#]).exits(0);
    let library = fs::read(icd.stdout.trim()).unwrap();
    let run = |build: &str, more_bytes: &[u8], arguments: &str| {
        let (folder, path) = (workspace.path(build), workspace.path(&format!("{build}/driver.so")));
        fs::create_dir_all(&folder).unwrap();
        fs::write(&path, [&library, more_bytes].concat()).unwrap();
        workspace.write(&format!("{build}/driver.icd"), path.to_str().unwrap());
        let mut command = workspace.here(cltest(), &format!("run plan.toml {arguments}"));
        command.env("OCL_ICD_VENDORS", folder);
        command
    };
    run("first", b"", "--shard 1/2 --out a").exits(0);
    run("moved", b"", "--shard 2/2 --out b").exits(0);
    workspace.here(cltest(), "report a b").exits(0);

    run("first", b"rebuilt", "--shard 2/2 --out c").exits(0);
    let report = workspace.here(cltest(), "report a c").exits(1).stdout;
    assert!(report.contains("c is of another run: its driver is another build"), "{report}");
    let refusal = run("first", b"rebuilt", "--shard 1/2 --out a --resume").exits(2).stderr;
    assert!(refusal.contains("the fingerprint of the driver's libraries was"), "{refusal}");
}

#[test]
fn only_the_same_run_can_be_resumed() {
    let plan = "[test.t]\nop = 'read'\norder = 'RGBA'\ntype = 'FLOAT'\nsize = '4x4'\n\
                template = 'own.cl.j2'";
    let template = "{% extends 'read.cl.j2' %}";
    let workspace = Workspace::new(plan);
    workspace.write("own.cl.j2", template);
    workspace.run("").exits(0);
    let journal = workspace.read(JOURNAL);

    let mut refusals = workspace.run("").exits(2).stderr;
    let changes =
        "--resume --seed 7 --shard 1/2 --where op=read --max-memory 2GiB --strict --pedantic";
    refusals += &workspace.run(changes).exits(2).stderr;
    let other_device =
        workspace.here(cltest_on("pocl"), "run plan.toml --out out --resume").exits(2);
    assert!(other_device.stderr.contains("the device was [\"Intel"), "{}", other_device.stderr);

    workspace.write("own.cl.j2", &format!("{template}{{# changed #}}"));
    refusals += &workspace.run("--resume").exits(2).stderr;
    workspace.write("own.cl.j2", template);
    workspace.write("plan.toml", &format!("{plan}\nrepeat = 2"));
    refusals += &workspace.run("--resume").exits(2).stderr;

    insta::assert_snapshot!(refusals);
    assert_eq!(workspace.read(JOURNAL), journal);
}
