//! A driver's fault costs one case, and is reported as what it was.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use serde_json::json;

use super::workspace::{TRANSFERS, VICTIM, WRONG, Workspace};
use crate::support::{Finish, cltest, cltest_on};

fn rule(expect: &str) -> String {
    format!("[[rule]]\nwhere = {{ type = 'signed_int16' }}\nexpect = '{expect}'\nreason = 'r'")
}

#[test]
fn a_crash_costs_one_case_however_many_are_in_flight() {
    for jobs in ["--jobs 1", "--jobs 4 --workers 1"] {
        let workspace = Workspace::new(TRANSFERS);
        workspace.run_with("crash", jobs).exits(1);
        let case = workspace.only_failure(5);
        assert_eq!([&case["id"], &case["outcome"]], [VICTIM, "crash"]);
        assert_eq!(case["reproduced"], true);
        assert!(case["reason"].as_str().unwrap().contains("SIGSEGV"), "{case}");
        assert_eq!(case["log"], "fault_layer: crashing");
        assert!(!workspace.path("out/unconfirmed.jsonl").exists());
    }
}

#[test]
fn a_hang_costs_one_case_and_a_test_sets_its_own_timeout() {
    let hanging = TRANSFERS.replace("test.t", "test.slow").replace("type =", "timeout = 0.5\n#");
    let plan = TRANSFERS.replace("\"signed_int16\",", "") + &hanging + "type = 'signed_int16'";
    let workspace = Workspace::new(&plan);
    workspace.run_with("hang", "--jobs 2 --workers 1 --timeout 1000").exits(1);
    let case = workspace.only_failure(5);
    assert_eq!([&case["outcome"], &case["reason"]], ["timeout", "no result in 0.5 s"]);
    assert_eq!(case["reproduced"], true);
}

#[test]
fn a_failure_that_does_not_recur_is_still_a_regression() {
    for (fault, outcome) in [("crash_once", "crash"), ("wrong_once", "fail")] {
        let workspace = Workspace::new(TRANSFERS);
        workspace.run_with(fault, "--jobs 1").exits(1);
        let case = workspace.only_failure(5);
        assert_eq!(
            [&case["id"], &case["outcome"], &case["verdict"]],
            [VICTIM, outcome, "regression"]
        );
        assert_eq!(case["reproduced"], false);
    }
}

#[test]
fn a_failure_that_does_not_recur_names_the_cases_before_it() {
    let workspace = Workspace::new(TRANSFERS);
    let selection = "--jobs 1 --set type=signed_int8,signed_int16";
    workspace.run_with("crash_once", selection).exits(1);
    assert_eq!(workspace.only_failure(2)["preceded_by"], json!([VICTIM.replace("16", "8")]));
}

#[test]
fn a_crash_that_no_case_repeats_alone_blames_all_that_were_in_flight() {
    let workspace = Workspace::new(TRANSFERS);
    workspace.run_with("crash_once", "--jobs 4 --workers 1").exits(1);
    let cases = workspace.cases();
    let blamed: Vec<_> = cases.iter().filter(|case| case["outcome"] != "pass").collect();
    assert!(cases.len() == 5 && blamed.iter().any(|case| case["id"] == VICTIM));
    assert!(blamed.iter().all(|case| case["outcome"] == "crash" && case["reproduced"] == false));
}

#[test]
fn a_rule_covers_only_the_outcome_that_it_names() {
    let runs = [("crash", "crash", 0), ("crash", "fail", 1), ("hang", "timeout", 0)];
    for (fault, expect, status) in runs {
        let workspace = Workspace::new(TRANSFERS);
        workspace.write("known.toml", &rule(expect));
        let timeout = if fault == "hang" { "--timeout 0.5" } else { "" };
        let arguments = format!("--overlay known.toml --where type=signed_int16 {timeout}");
        workspace.run_with(fault, &arguments).exits(status);
        let verdict = if status == 0 { "known" } else { "regression" };
        assert_eq!(workspace.only_failure(1)["verdict"], verdict);
    }
}

#[test]
fn a_known_crash_does_not_stop_a_run_that_fails_fast() {
    let workspace = Workspace::new(TRANSFERS);
    workspace.write("known.toml", &rule("crash"));
    workspace.run_with("crash", "--overlay known.toml --fail-fast --jobs 4 --workers 1").exits(0);
    assert_eq!(workspace.only_failure(5)["verdict"], "known");
}

#[test]
fn a_case_that_a_rule_skips_never_reaches_the_driver() {
    let workspace = Workspace::new(TRANSFERS);
    workspace.write("known.toml", &rule("skip"));
    workspace.run_with("crash", "--overlay known.toml").exits(0);
    assert_eq!(workspace.only_failure(5)["outcome"], "skip");
    assert_eq!(workspace.read("out/driver.log"), "");
}

#[test]
fn a_failed_allocation_or_build_fails_its_case_alone() {
    let plan = TRANSFERS.replace("transfer", "write");
    let faults =
        [("allocation_fails", "mem_object_allocation_failure"), ("build_fails", "build_failed")];
    for (fault, cause) in faults {
        let workspace = Workspace::new(&plan);
        workspace.run_with(fault, "").exits(1);
        let case = workspace.only_failure(5);
        assert_eq!([&case["axes"]["type"], &case["outcome"]], ["signed_int16", "fail"]);
        assert_eq!(case["failure"]["causes"], json!([cause]));
        assert_eq!(case["reproduced"], true);
    }
}

#[test]
fn chatter_goes_to_the_log_and_nowhere_else() {
    let workspace = Workspace::new(TRANSFERS);
    let finished = workspace.run_with("chatter", "").exits(0);
    assert_eq!(workspace.cases().len(), 5);
    let shown = finished.stdout + &finished.stderr + &workspace.read("out/results.jsonl");
    assert!(!shown.contains("chatter") && !shown.contains("nothing is wrong"), "{shown}");
    assert!(workspace.read("out/driver.log").contains("driver: warning: nothing is wrong"));
}

#[test]
fn a_trace_ends_with_the_call_that_crashed_and_holds_no_terminal_escape() {
    let workspace = Workspace::new(TRANSFERS);
    let trace = workspace.run_with("crash,chatter", &format!("--trace --case {VICTIM}")).exits(1);
    let before_crash = trace.stderr.split("fault_layer: crashing").next().unwrap();
    let last_call = before_crash.lines().rfind(|line| line.contains("cl")).unwrap();
    assert!(last_call.contains("clCreateImage"), "{}", trace.stderr);
    assert!(!trace.stderr.contains('\x1b'));
}

#[test]
fn a_driver_that_dies_on_loading_is_no_usable_device() {
    let finished = Workspace::new(TRANSFERS).run_with("misspelt", "").exits(3);
    assert!(finished.stderr.contains("crashed while listing its devices"), "{}", finished.stderr);
    assert!(finished.stderr.contains("\ndriver: "), "{}", finished.stderr);
}

#[test]
fn a_worker_that_panics_says_so_and_ends() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    ours.write_all(b"not a request\n").unwrap();
    cltest().arg("worker").stdin(OwnedFd::from(theirs)).exits(1);
    let mut reply = String::new();
    ours.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with(r#"{"Panicked":"panicked at src/run/worker.rs"#), "{reply}");
}

#[test]
fn many_failures_are_rerun_in_one_worker() {
    let plan =
        WRONG.to_owned() + "addressing = ['clamp', 'clamp_to_edge']\nprofile = [true, false]";
    let workspace = Workspace::new(&plan);
    let trace = workspace.run("--jobs 1 --trace").exits(1).stderr;
    assert_eq!(trace.matches("clBuildProgram").count(), 2, "{trace}");
    assert_eq!(workspace.cases().iter().filter(|case| case["reproduced"] == true).count(), 4);
    assert_eq!(workspace.read("out/evidence.jsonl").lines().count(), 4);
}

#[test]
fn oclgrind_finds_no_invalid_call_in_a_sequence_but_one_that_is_meant() {
    let invalid =
        "[{do='fill', region={origin=[99, 0], size=[1, 1]}, expect_error='INVALID_VALUE'}]";
    for (steps, is_valid) in [("'random'\nrepeat = 60", true), (invalid, false)] {
        let workspace = Workspace::new(&format!(
            "overlays = ['builtin:vendors/oclgrind.toml']\n[test.t]\nop = 'sequence'\n\
             order = 'rgba'\ntype = 'unorm_int8'\nsteps = {steps}"
        ));
        let mut run = workspace.here(cltest_on("oclgrind"), "run plan.toml --out out");
        run.env("OCLGRIND_CHECK_API", "1").exits(0);
        assert_eq!(workspace.read("out/driver.log").is_empty(), is_valid);
    }
}

#[test]
fn oclgrind_finds_nothing_wrong_with_a_run() {
    let workspace = Workspace::new(TRANSFERS);
    let arguments = "run plan.toml --out out --jobs 1 --where type=float";
    workspace.here(cltest_on("oclgrind"), arguments).env("OCLGRIND_CHECK_API", "1").exits(0);
    assert_eq!(workspace.read("out/driver.log"), "");
}
