//! `cltest history`

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::reports::results::{AWKWARD, Desk, Results};
use crate::support::Finish;

/// A run a day, with the labels `r1`, `r2` and so on unless they have their own. The folders' names
/// are in the other order.
pub fn nights(runs: impl IntoIterator<Item = Results>) -> Desk {
    let runs = Vec::from_iter((1..).zip(runs).map(|(day, results)| {
        let label = results.header.get("label").cloned().unwrap_or(format!("r{day}").into());
        let header = json!({"label": label, "started": format!("2030-01-{day:02}T22:00:00Z")});
        (format!("nights/{}", 99 - day), results.with(header))
    }));
    Desk::new(&Vec::from_iter(runs.iter().map(|(name, results)| (&**name, results))))
}

fn faults(desk: &Desk, folders: &str) -> Vec<Value> {
    let printed = desk.cltest(&format!("history {folders} --format json")).exits(0).stdout;
    let history: Value = serde_json::from_str(&printed).unwrap();
    history["devices"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["faults"].as_array().unwrap().clone())
        .collect()
}

/// Each fault as its name, state, last good build and first bad one.
fn stories(runs: impl IntoIterator<Item = Results>) -> Vec<String> {
    let words = |fault: &Value| {
        ["name", "state", "last_good", "first_bad"]
            .map(|key| fault[key].as_str().unwrap_or("-").to_owned())
    };
    faults(&nights(runs), "nights").iter().map(|fault| words(fault).join(" ")).collect()
}

fn alpha() -> Results {
    Results::sweep().failing("op=read order=r", "default_channel")
}

fn flaky() -> Results {
    alpha().changing("op=read order=r", json!({"reproduced": false}))
}

#[test]
fn the_text_gives_each_faults_builds() {
    let known = alpha().changing("op=read order=r", json!({"verdict": "known"}));
    let rare = json!({"repeats": {"failed": 3, "ran": 200, "first": 17}});
    let desk = nights([
        Results::sweep().failing("op=write order=rg", "not_written"),
        alpha().cut_short(),
        Results::sweep().without("op=read"),
        known
            .clone()
            .failing("op=write order=bgra type=float", "unexplained")
            .changing("op=write order=bgra type=float", rare),
        known.failing("op=write order=rg", "not_written").with(json!({"label": AWKWARD})),
    ]);
    assert_snapshot!(desk.cltest("history nights").exits(0).stdout);
}

#[test]
fn a_build_is_good_only_if_it_ran_the_faults_cases_and_nothing_hid_it() {
    let passing = Results::sweep;
    let untested = [
        passing().without("op=read order=r"),
        passing().changing("op=read order=r", json!({"outcome": "skip"})),
        passing().changing("op=read order=r", json!({"checks_not_run": 1})),
        passing().without("order=r type=float,half_float").with(json!({"seed": "1"})),
        passing()
            .changing("op=read order=r", json!({"coverage": {"left_out": ["Reads are wrong"]}})),
        passing().changing("op=read order=r", json!({"rules": [0]})).with(json!({
            "rules": [{"origin": "known.toml:1", "expect": null, "causes": [], "reason": "Coarse"}],
            "loosened": ["linear_weight_bits = 5 in place of 8 (known.toml:2)"],
        })),
    ];
    for run in untested {
        assert_eq!(
            stories([passing(), run.clone(), alpha(), run]),
            ["default_channel untested r1 r3"]
        );
    }
    let hidden = passing().failing("op=read order=r", "constant_texel");
    assert_eq!(stories([alpha(), hidden])[1], "default_channel untested - r1");
    assert_eq!(
        stories([alpha(), passing().with(json!({"seed": "1"}))]),
        ["default_channel gone - r1"]
    );
    let few = nights([alpha(), passing().without("order=r type=float,half_float")])
        .cltest("history nights")
        .exits(0)
        .stdout;
    assert!(
        few.contains("gone in r2; last seen in r1; only 4 of its 12 cases were tested since"),
        "{few}"
    );
    let crashing =
        passing().changing("op=read order=r", json!({"outcome": "crash", "verdict": "regression"}));
    assert_eq!(
        stories([alpha(), crashing]),
        ["crash in read present r1 r2", "default_channel untested - r1"]
    );
    assert_eq!(stories([passing(), alpha(), passing()]), ["default_channel gone r1 r2"]);
}

#[test]
fn an_old_fault_does_not_hide_a_new_one_with_its_cause() {
    let both = || alpha().failing("op=write order=r", "default_channel");
    assert_eq!(stories([both(), both()]), ["default_channel present - r1"]);
    assert_eq!(
        stories([alpha(), both()]),
        ["default_channel in write present r1 r2", "default_channel in read present - r1"]
    );
}

#[test]
fn a_flaky_fault_has_a_rate_and_is_gone_only_after_a_long_time() {
    let with_quiet_runs =
        |runs| [flaky(), Results::sweep(), flaky()].into_iter().chain(vec![Results::sweep(); runs]);
    assert_eq!(stories(with_quiet_runs(9)), ["default_channel flaky r2 r3"]);
    assert_eq!(stories(with_quiet_runs(10)), ["default_channel gone r2 r3"]);
    let flakes = &faults(&nights(with_quiet_runs(2)), "nights")[0]["flakes"];
    assert_eq!([&flakes["runs_shown"], &flakes["runs_tested"]], [2, 5]);
}

#[test]
fn runs_of_one_build_share_a_column_and_their_disagreement_is_a_flake() {
    for (seed, is_flaky) in [("0", true), ("1", false)] {
        let again = Results::sweep().with(json!({"label": "r1", "seed": seed}));
        let [fault] = &faults(&nights([alpha(), Results::sweep(), again]), "nights")[..] else {
            panic!()
        };
        assert_eq!(fault["builds"].as_array().unwrap().len(), 2);
        assert_eq!(fault["flakes"]["is_flaky"], is_flaky);
    }
}

#[test]
fn each_device_has_its_own_history() {
    let other = json!({"device": {"platform": "Acme", "name": "Hammer", "driver": "1.0"}});
    assert_eq!(stories([alpha(), Results::sweep().with(other)]), ["default_channel present - r1"]);
}

#[test]
fn runs_without_a_start_time_are_taken_in_the_order_given() {
    let (good, bad) = (Results::sweep(), alpha());
    let desk =
        Desk::new(&[("n/9/1", &good.shard(1, 2)), ("n/9/2", &good.shard(2, 2)), ("n/10", &bad)]);
    for (folders, state) in
        [("n", "present"), ("n/9/1 n/10 n/9/2 n", "present"), ("n/10 n/9", "gone")]
    {
        let fault = &faults(&desk, folders)[0];
        assert_eq!([&fault["state"], &fault["first_bad"]], [state, "n/10"], "{folders}");
    }
}

#[test]
fn a_damaged_journal_is_named_and_an_empty_one_is_passed_over() {
    let desk = nights([alpha(), alpha()]);
    desk.write("nights/97/results.jsonl", "");
    assert!(desk.cltest("history nights").exits(0).stdout.contains("nights/97 holds no results"));
    desk.cltest("history nights/97").exits(2);
    let journal = desk.read("nights/98/results.jsonl");
    desk.write("nights/97/results.jsonl", &journal.replacen("\"pass\"", "\"passed\"", 1));
    assert!(desk.cltest("history nights").exits(2).stderr.contains("nights/97/results.jsonl:2:"));
    desk.cltest("history nights/98 -o nights/98/results.jsonl").exits(2);
}
