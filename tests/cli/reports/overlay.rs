//! `cltest report --format overlay`

use std::process::Command;

use insta::assert_snapshot;
use serde_json::json;

use super::results::{Desk, Results};
use crate::support::{Finish, cases, cltest_on, cltest_with_fault};

/// The overlay for `results`, which `cltest check` accepts.
#[track_caller]
fn overlay(results: &Results) -> String {
    let desk = Desk::new(&[("a", results)]);
    desk.cltest("report a --format overlay -o known.toml").exits(1);
    desk.cltest("check known.toml").exits(0);
    desk.read("known.toml")
}

#[test]
fn each_fault_takes_one_rule() {
    assert_snapshot!(overlay(&Results::faulty()));
}

#[test]
fn failures_that_have_no_name_or_are_flaky_are_listed_by_id() {
    let timeout = json!({"outcome": "timeout", "verdict": "regression", "reason": "no answer"});
    let results = Results::sweep()
        .failing("op=read order=r", "default_channel")
        .failing("op=read order=r filter=linear", "unexplained")
        .changing("op=write order=bgra", timeout)
        .failing("op=write order=rg type=float", "not_written")
        .changing("op=write order=rg type=float", json!({"reproduced": false}));
    assert_snapshot!(overlay(&results));
}

#[test]
fn awkward_text_makes_a_valid_overlay() {
    assert!(overlay(&Results::awkward()).contains("reason = "));
}

/// Runs `plan`, accepts its failures, and runs it again. No case may then pass unexpectedly.
fn round_trip(cltest: impl Fn() -> Command, plan: &str) -> String {
    let desk = Desk::new(&[]);
    desk.write("p.toml", plan);
    desk.command(cltest(), "run p.toml --out first").exits(1);
    desk.cltest("report first --format overlay -o known.toml").exits(1);
    desk.command(cltest(), "run p.toml --out second --overlay known.toml --strict").exits(0);

    let cases = cases(&desk.0.path().join("second"));
    for verdict in ["ok", "known"] {
        assert!(cases.iter().any(|case| case["verdict"] == verdict), "no case is {verdict}");
    }
    desk.read("known.toml")
}

#[test]
fn a_rerun_with_the_overlay_of_a_faulty_driver_is_as_expected() {
    let plan = r#"
        [test.t]
        op = ["read", "write"]
        image = "1d_array"
        order = ["r", "rgba"]
        type = ["half_float", "signed_int32"]
        size = "9x5"
        coords = ["int", "normalized"]
    "#;
    let overlay = round_trip(|| cltest_on("pocl"), plan);
    assert!(overlay.contains(r#"cause = "default_channel""#), "{overlay}");
}

#[test]
fn a_rerun_with_the_overlay_of_a_crash_or_an_error_is_as_expected() {
    let plan = r#"
        [test.t]
        op = "transfer"
        order = "rgba"
        type = ["signed_int16", "unorm_int8"]
        size = "4x4"
        mem_flags = ["none", "copy_host_ptr", "alloc_host_ptr | copy_host_ptr"]
    "#;
    for (fault, line) in [
        ("crash", r#"expect = "crash""#),
        ("allocation_fails", r#"cause = "mem_object_allocation_failure""#),
    ] {
        let overlay = round_trip(|| cltest_with_fault("pocl", fault), plan);
        assert!(overlay.contains(line), "{overlay}");
    }
}
