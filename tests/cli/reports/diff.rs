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
fn only_the_loss_of_a_pass_fails_a_diff() {
    let (clean, faulty) = (Results::sweep(), Results::faulty());
    diff(&clean, &clean, 0);
    diff(&faulty, &faulty.clone().without("coords=normalized"), 0);
    diff(&clean.clone().without("order=r"), &clean.clone().failing("order=r", "not_written"), 0);

    diff(&clean, &clean.clone().without("order=r"), 1);
    diff(&clean, &clean.clone().changing("order=r", json!({"outcome": "skip"})), 1);
    diff(&clean, &faulty.changing("", json!({"verdict": "known"})), 1);
}

#[test]
fn a_fault_that_a_crash_now_hides_is_not_called_fixed() {
    let before = Results::sweep().failing("order=r", "default_channel");
    let crash = json!({"outcome": "crash", "verdict": "regression", "reason": "SIGSEGV"});
    let text = diff(&before, &Results::sweep().changing("order=r", crash), 0);
    assert!(text.contains("1. crash: SIGSEGV (15 cases)") && !text.contains("Fixed"), "{text}");
}

#[test]
fn a_diff_says_that_a_run_is_unfinished() {
    let text = diff(&Results::sweep().cut_short(), &Results::sweep(), 0);
    assert!(text.contains("INCOMPLETE: the run stopped after 59 of 60 cases"), "{text}");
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
