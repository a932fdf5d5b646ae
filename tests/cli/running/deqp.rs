//! `cltest deqp`, under the real deqp-runner.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use super::workspace::{FILL_THEN_READ, STALE, TRANSFERS, VICTIM, WRONG, Workspace};
use crate::support::{Finish, cltest, layer, with_driver};

fn deqp_runner() -> PathBuf {
    let own = env::home_dir().unwrap().join(".cache/cltest-tools/bin");
    let path = env::var_os("PATH").unwrap();
    let folders = [own].into_iter().chain(env::split_paths(&path));
    let found = folders.map(|folder| folder.join("deqp-runner")).find(|file| file.exists());
    found.expect("run `cargo install deqp-runner --root ~/.cache/cltest-tools`")
}

/// A workspace with the plan's cases in `cases.txt`.
fn listed(plan: &str) -> Workspace {
    let workspace = Workspace::new(plan);
    workspace.write("cases.txt", &workspace.cltest("list plan.toml").exits(0).stdout);
    workspace
}

/// Runs deqp-runner, and returns each case's status.
#[track_caller]
fn statuses(ws: &Workspace, fault: &str, arguments: &str, exit: i32) -> BTreeMap<String, String> {
    // deqp-runner retries for ever if it cannot tell which case a result is for.
    let mut limited = with_driver("intel", "timeout");
    limited.arg("100").arg(deqp_runner());
    let arguments = format!("run --caselist cases.txt --output out --jobs 1 {arguments}");
    let mut command = ws.here(limited, &arguments);
    command.env("OPENCL_LAYERS", layer("fault")).env("FAULT_LAYER_FAULT", fault);
    command.args(["--deqp", env!("CARGO_BIN_EXE_cltest"), "--", "deqp"]).arg(ws.path("plan.toml"));
    command.exits(exit);
    let results = ws.read("out/results.csv");
    let rows = results.lines().map(|line| Vec::from_iter(line.split(',').map(String::from)));
    rows.map(|row| (row[0].clone(), row[1].clone())).collect()
}

fn of_type(ty: &str) -> String {
    VICTIM.replace("signed_int16", ty)
}

#[test]
fn each_outcome_reaches_deqp_runner_through_a_drivers_chatter() {
    let absent =
        "[test.absent]\nop = 'read'\norder = 'RGBA'\ntype = 'FLOAT'\nrequires = ['cl_acme']";
    let workspace = listed(&format!("{TRANSFERS}{WRONG}{absent}"));
    workspace.write("cases.txt", &(workspace.read("cases.txt") + "plan.stale.name\n"));
    let statuses = statuses(&workspace, "crash,chatter", "", 1);
    insta::assert_debug_snapshot!(statuses);
}

#[test]
fn each_case_of_a_swept_sequence_has_its_own_status() {
    let workspace = listed(&FILL_THEN_READ.replace(r#""fill""#, r#"["fill", "upload"]"#));
    let statuses = statuses(&workspace, STALE, "", 1);
    let of = |step| &statuses[&format!("plan.t.sequence.2d.rgba.unorm_int8.filled={step}")];
    assert_eq!([of("fill"), of("upload")], ["Fail", "Pass"]);
}

#[test]
fn baselines_and_skips_apply() {
    let workspace = listed(TRANSFERS);
    workspace.write("fails.txt", &format!("{VICTIM},Fail\n"));
    workspace.write("skips.txt", "half_float\n");
    let lists = "--baseline fails.txt --skips skips.txt";
    let faulty = statuses(&workspace, "allocation_fails", lists, 0);
    let seen = [VICTIM, &of_type("half_float"), &of_type("float")].map(|id| &faulty[id]);
    assert_eq!(seen, ["ExpectedFail", "Skip", "Pass"]);

    assert_eq!(statuses(&workspace, "", lists, 2)[VICTIM], "UnexpectedImprovement(Pass)");
}

#[test]
fn a_failure_that_happens_once_is_a_flake() {
    for (flakes, status) in [("", "Flake"), ("signed_int16\n", "KnownFlake")] {
        let workspace = listed(&TRANSFERS.replace("type =", "type = 'signed_int16' #"));
        workspace.write("flakes.txt", flakes);
        assert_eq!(statuses(&workspace, "wrong_once", "--flakes flakes.txt", 0)[VICTIM], status);
    }
}

#[test]
fn fractions_cover_every_case_once() {
    let workspace = listed(TRANSFERS);
    let mut ran = Vec::new();
    for start in [1, 2] {
        let fraction = format!("--fraction 2 --fraction-start {start}");
        ran.extend(statuses(&workspace, "", &fraction, 0).into_keys());
    }
    let mut all: Vec<_> = workspace.read("cases.txt").lines().map(String::from).collect();
    all.sort();
    ran.sort();
    assert_eq!(ran, all);
}

#[test]
fn a_hang_is_a_timeout_and_the_batch_goes_on() {
    let workspace = Workspace::new(TRANSFERS);
    let arguments = format!("deqp plan.toml --timeout 0.5 --deqp-case={VICTIM},plan.next");
    let mut command = workspace.cltest(&arguments);
    command.env("OPENCL_LAYERS", layer("fault")).env("FAULT_LAYER_FAULT", "hang");
    let finished = command.exits(1);
    insta::assert_snapshot!(finished.stdout + &finished.stderr);
}

#[test]
fn a_case_list_may_be_saved_as_windows_does() {
    let workspace = Workspace::new(TRANSFERS);
    let list = format!("\u{feff}# one case\r\n {VICTIM} \r\n\r\n");
    let utf16 = Vec::from_iter(list.encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(workspace.path("cases.txt"), utf16).unwrap();
    let printed = workspace.cltest("deqp plan.toml --deqp-caselist-file cases.txt").exits(0).stdout;
    assert_eq!(printed.matches("  Pass (").count(), 1, "{printed}");
}

#[test]
fn every_refusal_exits_1() {
    let workspace = Workspace::new(TRANSFERS);
    for arguments in ["deqp", "deqp missing.toml", "deqp plan.toml"] {
        assert!(workspace.here(cltest(), arguments).exits(1).stderr.starts_with("error: "));
    }
}
