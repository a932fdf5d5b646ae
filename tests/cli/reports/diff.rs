//! `cltest diff`

use insta::assert_snapshot;
use serde_json::json;

use super::results::{Desk, Results};
use crate::support::{Finish, cltest_on, repo};

#[track_caller]
fn diff(before: &Results, after: &Results, status: i32) -> String {
    Desk::new(&[("a", before), ("b", after)]).cltest("diff a b").exits(status).stdout
}

#[test]
fn a_cause_that_went_away_is_named_even_where_its_cases_still_fail() {
    let after = Results::sweep().failing("op=read order=r,rg", "default_channel");
    assert_snapshot!(diff(&Results::faulty(), &after, 0));
}

#[test]
fn what_broke_appeared_and_vanished_is_grouped() {
    let before = Results::sweep().failing("op=read order=r", "default_channel").without("order=rg");
    let after = Results::sweep()
        .failing("op=read order=r,rg", "default_channel")
        .failing("filter=linear type=float", "border_color")
        .changing("op=write type=half_float", json!({"outcome": "skip", "reason": "no half"}))
        .without("order=bgra");
    assert_snapshot!(diff(&before, &after, 1));
}

#[test]
fn a_lost_pass_or_a_new_failure_fails_a_diff() {
    let (clean, faulty) = (Results::sweep(), Results::faulty());
    diff(&clean, &clean, 0);
    diff(&faulty, &faulty.clone().without("coords=normalized"), 0);
    diff(&clean.clone().without("order=r"), &clean, 0);

    let broken = clean.clone().failing("order=r", "not_written");
    let skipping = clean.clone().changing("order=r", json!({"outcome": "skip"}));
    diff(&clean.clone().without("order=r"), &broken, 1);
    diff(&skipping, &broken, 1);
    diff(&broken, &broken.clone().failing("order=r", "border_color"), 1);
    diff(&clean, &clean.clone().without("order=r"), 1);
    diff(&clean, &skipping, 1);
    diff(&clean, &faulty.changing("", json!({"verdict": "known"})), 1);
}

#[test]
fn a_failure_without_a_cause_that_grows_fails_a_diff() {
    let off_by = |cause: &str, error: f64| {
        let failure = json!({"causes": [cause], "unexplained": {"samples": 20, "error": error}});
        Results::sweep().failing("order=r", cause).changing("order=r", json!({"failure": failure}))
    };
    diff(&off_by("unexplained", 0.01), &off_by("wrong_texel", 0.015), 0);
    let text = diff(&off_by("unexplained", 0.01), &off_by("unexplained", 0.5), 1);
    assert!(text.contains("Failures that grew"), "{text}");
}

#[test]
fn a_fault_that_a_crash_now_hides_is_not_called_fixed() {
    let before = Results::sweep().failing("order=r", "default_channel");
    let crash = json!({"outcome": "crash", "verdict": "regression", "reason": "SIGSEGV"});
    let text = diff(&before, &Results::sweep().changing("order=r", crash), 1);
    assert!(text.contains("1. crash: SIGSEGV (15 cases)") && !text.contains("Fixed"), "{text}");
}

#[test]
fn an_unfinished_or_empty_run_fails_a_diff() {
    let (whole, unfinished) = (Results::sweep(), Results::sweep().cut_short());
    let text = diff(&unfinished, &whole, 1);
    assert!(text.contains("INCOMPLETE: the run stopped after 59 of 60 cases"), "{text}");
    diff(&whole.clone().without("op=write"), &unfinished, 1);
    let skipped = whole.changing("", json!({"outcome": "skip"}));
    diff(&skipped, &skipped, 1);
    diff(&skipped.shard(1, 2), &skipped.shard(1, 2), 1);
}

#[test]
fn all_lists_every_case_that_changed() {
    let desk = Desk::new(&[("a", &Results::sweep().without("op=write")), ("b", &Results::sweep())]);
    let listed = |command| desk.cltest(command).exits(0).stdout.matches("p.stored.write").count();
    assert_eq!((listed("diff a b"), listed("diff a b --all")), (3, 12));
}

#[test]
fn a_diff_of_two_real_drivers_names_the_fault_of_one() {
    let desk = Desk::new(&[]);
    for (driver, status) in [("pocl", 1), ("intel", 0)] {
        let arguments = format!("run --no-overlays --case *.missing_alpha.* --out {driver}");
        let mut run = desk.command(cltest_on(driver), &arguments);
        run.arg(repo("plans/regressions/pocl_bugs.toml")).exits(status);
    }
    assert!(desk.cltest("diff pocl intel").exits(0).stdout.contains("Fixed\n1. default_channel"));
    assert!(desk.cltest("diff intel pocl").exits(1).stdout.contains("Broke\n1. default_channel"));
}
