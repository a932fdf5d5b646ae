//! The rate of a failure, with `repeat` and `--repeat`.

use serde_json::json;

use crate::running::workspace::{FILL_THEN_READ, STALE, TRANSFERS, VICTIM, Workspace};
use crate::support::Finish;

#[test]
fn a_failure_says_how_many_repetitions_failed_and_which_was_first() {
    let workspace = Workspace::new(TRANSFERS);
    let summary =
        workspace.run_with("wrong_once", "--repeat 200 --where type=signed_int16").exits(1).stdout;
    assert!(
        summary.contains("rate      1 of 200 repetitions failed; the first was repetition 1"),
        "{summary}"
    );
    let case = workspace.only_failure(1);
    assert_eq!(case["repeats"], json!({"failed": 1, "ran": 200, "first": 1}));
    assert!(case["rerun"].as_str().unwrap().contains("--repeat 200"));
    assert!(
        workspace
            .run_with("wrong_once", "--repeat 3 --where type=signed_int16 --resume")
            .exits(2)
            .stderr
            .contains("--repeat was 200")
    );
    workspace.run("--repeat 0").exits(2);
}

#[test]
fn a_fault_that_always_shows_fails_every_repetition() {
    let fill =
        "[test.t]\nop = 'fill'\norder = 'bgra'\ntype = 'unorm_int8'\nsize = '99x77'\nrepeat = 5";
    for (plan, fault, arguments) in [
        (fill, "fill_swaps_red_and_blue", ""),
        (FILL_THEN_READ, STALE, "--repeat 5"),
        (TRANSFERS, "allocation_fails", "--repeat 5 --where type=signed_int16"),
    ] {
        let workspace = Workspace::new(plan);
        workspace.run_with(fault, arguments).exits(1);
        assert_eq!(
            workspace.only_failure(1)["repeats"],
            json!({"failed": 5, "ran": 5, "first": 1}),
            "{fault}"
        );
    }
}

#[test]
fn a_known_fault_in_every_repetition_does_not_hide_how_rare_a_new_one_is() {
    let workspace = Workspace::new(
        "[test.t]\nop = 'fill'\norder = 'rgba'\ntype = 'signed_int16'\nsize = '9x7'",
    );
    workspace.write(
        "known.toml",
        "[[rule]]\nexpect = 'fail'\ncause = 'no_saturation'\nreason = 'Known'",
    );
    workspace.run_with("fill_wraps,wrong_once", "--repeat 20 --overlay known.toml").exits(1);
    assert_eq!(workspace.only_failure(1)["repeats"], json!({"failed": 1, "ran": 20, "first": 1}));
}

#[test]
fn a_crash_names_the_repetition_that_it_ended() {
    let workspace = Workspace::new(TRANSFERS);
    // Each repetition makes two images, and the 50th crashes.
    workspace.run_with("crash_now_and_then", &format!("--repeat 200 --case {VICTIM}")).exits(1);
    assert_eq!(workspace.only_failure(1)["repeats"], json!({"failed": 1, "ran": 25, "first": 25}));
}

#[test]
fn under_the_flag_a_timeout_holds_for_each_repetition() {
    let workspace = Workspace::new(&format!("{TRANSFERS}repeat = 1000000"));
    let only = format!("--case {VICTIM} --timeout 2");
    workspace.run(&only).exits(1);
    assert_eq!(workspace.only_failure(1)["outcome"], "timeout");
    // Only the budget can end this run.
    let summary = workspace
        .cltest(&format!("run plan.toml --repeat 1000000 --budget 6s {only} --out flag"))
        .exits(4)
        .stdout;
    assert!(summary.contains("0 regressions"), "{summary}");
    let hung = workspace
        .faulty("hang", &format!("run plan.toml --repeat 1000000 {only} --out hung"))
        .exits(1)
        .stdout;
    assert!(hung.contains("no result in 2 s"), "{hung}");
}
