//! Findings, and all else that the summary names.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::results::{Desk, Results, is, summary_of};
use crate::support::Finish;

fn scopes(results: &Results) -> Vec<String> {
    let summary = summary_of(results, 1);
    let lines = summary.lines().map(str::trim);
    let scopes = lines.filter(|line| line.starts_with("where") || line.starts_with("or "));
    scopes.map(|line| line.trim_start_matches("where").trim().to_owned()).collect()
}

fn rule(line: u32, causes: &[&str], reason: &str) -> Value {
    let origin = format!("acme.toml:{line}");
    json!({"origin": origin, "expect": "fail", "causes": causes, "reason": reason, "bug": null})
}

#[test]
fn faults_that_share_cases_are_each_one_finding() {
    assert_snapshot!(summary_of(&Results::faulty(), 1));
}

#[test]
fn a_finding_names_only_the_axes_that_separate_it() {
    let scope = |conditions| scopes(&Results::sweep().failing(conditions, "border_color"));
    assert_eq!(scope("order=r,rg"), ["order r or rg"]);
    assert_eq!(scope("filter=linear type=float"), ["type float; filter linear"]);
    assert_eq!(scope(""), ["any case"]);
}

#[test]
fn a_memory_flag_stands_for_every_value_that_includes_it() {
    let mut results = Results::sweep().failing("order=r,rg", "border_color");
    for case in &mut results.cases {
        let flags = match case["axes"]["order"].take().as_str() {
            Some("r") => "copy_host_ptr",
            Some("rg") => "alloc_host_ptr-copy_host_ptr",
            _ => "alloc_host_ptr",
        };
        case["axes"] = json!({"mem_flags": flags});
    }
    assert_eq!(scopes(&results), ["mem_flags copy_host_ptr"]);
}

#[test]
fn a_fault_in_two_corners_takes_two_clauses() {
    let results = Results::sweep()
        .failing("order=r type=float", "border_color")
        .failing("order=bgra filter=linear", "border_color");
    assert_eq!(scopes(&results), ["order bgra; filter linear", "or order r; type float"]);
}

#[test]
fn a_scattered_fault_gets_one_clause_that_owns_up_to_its_exceptions() {
    let results = Results::sweep()
        .failing("order=r type=float filter=linear coords=float", "border_color")
        .failing("order=rg type=half_float filter=linear coords=float", "border_color")
        .failing("order=rgba type=unorm_int8 filter=linear coords=float", "border_color")
        .failing("order=bgra type=float filter=linear coords=normalized", "border_color");
    assert_eq!(scopes(&results), ["filter linear (but not 20 such cases)"]);
}

/// Adds copies of the first case that meets `conditions`, as cases of `test`.
fn copy(results: &mut Results, from: &Results, conditions: &str, test: &str, copies: usize) {
    let case = from.cases.iter().find(|case| is(case, conditions)).unwrap();
    for _ in 0..copies {
        let mut copy = case.clone();
        copy["id"] = format!("p.{test}.{}", results.cases.len()).into();
        results.cases.push(copy);
    }
}

fn scopes_of_all(results: Results) -> Vec<String> {
    let cases = results.cases.len();
    scopes(&results.with(json!({"cases": cases})))
}

/// 80 cases with a linear filter fail, and `passes` more of `test` pass.
fn with_linear_passes(passes: usize, test: &str) -> Results {
    let failing = || Results::sweep().failing("filter=linear", "border_color");
    let mut results = failing();
    copy(&mut results, &failing(), "filter=linear", "sampled", 56);
    copy(&mut results, &Results::sweep(), "filter=linear", test, passes);
    results
}

#[test]
fn a_rare_pass_is_an_exception_unless_an_axis_tells_it_apart() {
    let scope = |passes, test| scopes_of_all(with_linear_passes(passes, test));
    assert_eq!(scope(2, "sampled"), ["filter linear (but not 2 such cases)"]);
    assert_eq!(scope(8, "lucky"), ["filter linear (but not 8 such cases)"]);
    assert_eq!(scope(9, "lucky"), ["filter linear; test p.sampled"]);

    let mut results = with_linear_passes(1, "lucky");
    results.cases.last_mut().unwrap()["axes"]["order"] = "depth".into();
    assert_eq!(scopes_of_all(results), ["any order but depth; filter linear"]);
}

#[test]
fn a_small_clause_cannot_spend_the_exceptions_of_a_large_one() {
    let corner = "op=read order=bgra type=float filter=nearest coords=float";
    let mut results = with_linear_passes(0, "lucky");
    copy(&mut results, &Results::sweep().failing(corner, "border_color"), corner, "rare", 2);
    assert_eq!(scopes_of_all(results), ["filter linear", "or test p.rare"]);
}

#[test]
fn a_pass_in_a_sample_stands_for_those_that_were_left_out() {
    let scope = |passes| {
        let mut results = with_linear_passes(passes, "lucky");
        let kept = results.cases.iter().filter(|case| case["outcome"] == "pass").count();
        let skimmed = Results::sweep().changing("", json!({"axes": {}}));
        copy(&mut results, &skimmed, "", "sampled", kept);
        scopes_of_all(results)
    };
    assert_eq!(scope(4), ["filter linear (but not at least 4 such cases)"]);
    assert_eq!(scope(5), ["filter linear; test p.sampled"]);
}

#[test]
fn unexplained_failures_of_two_operations_or_rules_are_different_findings() {
    let mut results = Results::sweep().failing("order=r", "unexplained");
    let summary = summary_of(&results, 1);
    assert!(summary.contains("1. unexplained in read: a read returns the texel (12 cases)"));
    assert!(summary.contains("2. unexplained in write"), "{summary}");

    results.cases[1]["failure"]["rule"] = "another rule".into();
    assert!(summary_of(&results, 1).contains("3. unexplained in read: another rule (1 case)"));
}

#[test]
fn a_new_fault_stands_apart_from_the_known_one_in_its_cases() {
    let results = Results::sweep()
        .failing("order=r", "default_channel")
        .changing("order=r", json!({"verdict": "known", "rules": [0]}))
        .failing("order=r filter=linear", "border_color")
        .with(json!({"rules": [rule(1, &["default_channel"], "No alpha")]}));
    let summary = summary_of(&results, 1);
    assert!(summary.contains("1. border_color") && !summary.contains("2. "), "{summary}");
    assert!(summary.contains("15 cases: default_channel: No alpha"), "{summary}");
}

fn eventful() -> Results {
    let crash = json!({"outcome": "crash", "verdict": "regression", "reason": "killed by SIGSEGV"});
    Results::sweep()
        .failing("op=read order=r", "default_channel")
        .changing("op=read order=r", json!({"verdict": "known", "rules": [0]}))
        .changing("op=write order=r", json!({"verdict": "fixed", "rules": [1], "known": ["Lost"]}))
        .changing("op=write order=rg type=float", crash)
        .changing("op=write order=rg type=float", json!({"reproduced": false}))
        .changing("order=bgra", json!({"outcome": "skip", "samples": 0, "reason": "no BGRA"}))
        .changing("order=rgba type=half_float", json!({"notes": {"subnormal_half_flushed": 2}}))
        .changing("order=rgba type=float", json!({"limited": "the width stops at 4096"}))
        .with(json!({
            "overlays": ["acme.toml"],
            "unmatched_overlays": {"other.toml": true, "vendors/third.toml": false},
            "loosened": ["p.sampled: linear_weight_bits = 6"],
            "unused_overrides": ["acme.toml:30: [test.gone] changes no test"],
            "rules": [
                rule(1, &["default_channel", "layer_rounding"], "No alpha"),
                rule(10, &[], "Lost"),
                rule(20, &[], "Long gone"),
            ],
        }))
}

#[test]
fn the_summary_names_everything_that_an_overlay_or_a_limit_changed() {
    assert_snapshot!(summary_of(&eventful(), 1));
}

#[test]
fn only_a_whole_run_calls_a_rule_stale() {
    assert!(summary_of(&eventful(), 1).contains("Stale"));
    let selected = eventful().with(json!({"selection": ["--tag", "quick"]}));
    for partial in [selected, eventful().cut_short(), eventful().shard(1, 2)] {
        assert!(!summary_of(&partial, 1).contains("Stale"));
    }
}

#[test]
fn a_cause_is_not_stale_where_every_case_of_its_rule_was_skipped() {
    let matched = Results::sweep()
        .changing("order=r", json!({"rules": [0]}))
        .with(json!({"rules": [rule(1, &["default_channel"], "No alpha")]}));
    assert!(summary_of(&matched, 0).contains("no case needs default_channel"));
    let skipped = matched.changing("order=r", json!({"outcome": "skip", "reason": "no R"}));
    assert!(!summary_of(&skipped, 0).contains("Stale"));
}

#[test]
fn an_example_shows_values_only_of_its_own_cause() {
    let mut results =
        Results::sweep().failing("order=r", "border_color").failing("order=r", "default_channel");
    let cases = results.cases.iter_mut().filter(|case| is(case, "order=r"));
    cases.for_each(|case| case["failure"]["example_of"] = "default_channel".into());
    let values = |results: &Results| {
        let summary = summary_of(results, 1);
        let (border, alpha) = summary.split_once("2. default_channel").expect(&summary);
        [border, alpha].map(|finding| finding.contains("got (7, 0, 0, 0)"))
    };
    assert_eq!(values(&results), [false, true]);

    let last = results.cases.iter_mut().rfind(|case| is(case, "order=r")).unwrap();
    last["failure"]["example_of"] = "border_color".into();
    assert_eq!(values(&results), [true, true]);
}

#[test]
fn a_few_cases_in_which_another_fault_hides_this_one_add_no_condition() {
    let results = Results::sweep()
        .failing("op=read order=r,rg", "default_channel")
        .changing("order=r,rg filter=linear coords=normalized", json!({"failure": null}))
        .failing("order=r,rg filter=linear coords=normalized", "layer_normalized");
    assert_eq!(scopes(&results)[0], "op read; order r or rg");
}

#[test]
fn the_summary_says_when_no_overlay_matched() {
    let results = Results::sweep().with(json!({"unmatched_overlays": {"acme.toml": false}}));
    assert!(summary_of(&results, 0).contains("Overlays  none matched this driver\n"));
}

#[test]
fn an_unexpected_pass_fails_only_a_strict_run() {
    let fixed = Results::sweep().changing("order=r", json!({"verdict": "fixed", "known": ["Old"]}));
    assert!(summary_of(&fixed, 0).contains("15 unexpected passes: Old"));
    assert!(summary_of(&fixed.with(json!({"strict": true})), 1).contains("FAILED"));
}

#[test]
fn the_text_report_gives_every_regression_in_full() {
    let results = Results::sweep().failing("op=write order=r", "not_written");
    let text = Desk::new(&[("a", &results)]).cltest("report a").exits(1).stdout;
    let regressions: Vec<_> = text.split("\n\np.").skip(1).collect();
    assert_eq!(regressions.len(), 3);
    assert_snapshot!(regressions[0]);
}

/// A cost that grows with the square of an axis's values would not end within the tests' time.
#[test]
fn scattered_failures_among_many_sizes_are_grouped() {
    let sweep = Results::sweep().failing("order=r", "unexplained");
    let [failing, passing] = [&sweep.cases[0], &sweep.cases[59]];
    let case = |size: u64| {
        let mut case =
            if size.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 60 == 0 { failing } else { passing }
                .clone();
        case["axes"] = json!({"op": "read", "size": size.to_string()});
        case["id"] = format!("p.t.read.size={size}").into();
        case
    };
    let results = Results { cases: (1..=40_000).map(case).collect(), ..sweep.clone() };
    let summary = summary_of(&results.with(json!({"cases": 40_000})), 1);
    assert!(summary.contains("where     size 1000"), "{summary}");
}
