//! `cltest run --budget`

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::reports::results::{Desk, Results};
use crate::running::workspace::{TRANSFERS, VICTIM, Workspace, timeless};
use crate::support::{Finish, cases};

const SWEEP: &str = r#"
[defaults]
order = ["r", "rg", "rgba"]
type = ["unorm_int16", "float", "signed_int32"]

[test.moved]
op = ["transfer", "map"]
image = ["1d", "2d", "3d"]
size = "random"
blocking = [true, false]
pitch = ["tight", "padded"]

[test.rare]
op = "query"
subject = "samplers"
order = "bgra"
type = "unorm_int8"
size = "4x4"

[test.steps]
op = "sequence"
order = "rgba"
size = "4x4"
steps = [{ do = ["upload", "map_write"] }, { do = "download" }]
"#;

/// The case records of a journal, in the order in which they ended.
fn in_order(workspace: &Workspace, folder: &str) -> Vec<Value> {
    let records = workspace.read(&format!("{folder}/results.jsonl"));
    let records = records.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.filter(|record| record["kind"] == "case").collect()
}

#[test]
fn the_most_different_cases_come_first_in_an_order_that_the_seed_decides() {
    let workspace = Workspace::new(SWEEP);
    let run = |arguments: &str, out: &str| {
        let summary = workspace
            .cltest(&format!("run plan.toml --jobs 1 {arguments} --out {out}"))
            .exits(0)
            .stdout;
        assert_eq!(
            summary.contains("1h, which was enough for every case"),
            arguments.contains("1h"),
            "{summary}"
        );
        in_order(&workspace, out)
    };
    let (plain, ordered) = (run("", "plain"), run("--budget 1h", "ordered"));
    assert_eq!(timeless(ordered.clone()), timeless(plain.clone()));

    let values = |case: &Value| {
        Vec::from_iter(case["axes"].as_object().unwrap().iter().map(|it| format!("{it:?}")))
    };
    let singles = |cases: &[Value]| BTreeSet::from_iter(cases.iter().flat_map(values)).len();
    let pairs = |cases: &[Value]| {
        let pairs = |values: Vec<String>| {
            Vec::from_iter(
                values.iter().flat_map(|a| values.iter().map(move |b| format!("{a}{b}"))),
            )
        };
        BTreeSet::from_iter(cases.iter().map(values).flat_map(pairs)).len()
    };
    assert!(plain.len() > 200);
    assert_eq!([singles(&ordered[..20]), pairs(&ordered[..60])], [singles(&plain), pairs(&plain)]);
    assert!(singles(&plain[..20]) < singles(&plain) && pairs(&plain[..60]) < pairs(&plain));

    let ids = |cases: &[Value]| Vec::from_iter(cases.iter().map(|case| case["id"].clone()));
    assert_eq!(ids(&run("--budget 2h", "again")), ids(&ordered));
    assert_ne!(ids(&run("--budget 2h --seed 1", "other")), ids(&ordered));
    let shards = [1, 2]
        .map(|shard| run(&format!("--budget 2h --shard {shard}/2"), &format!("shards/{shard}")));
    assert_eq!(timeless(shards.concat()), timeless(plain));
}

#[test]
fn a_run_is_complete_when_its_time_is_up_and_says_what_it_covered() {
    let workspace = Workspace::new(
        "[test.t]\nop = ['transfer', 'map']\nimage = 'all'\npitch = 'all'\nmem_flags = 'all'\nsize = { width = 4 }\nrepeat = 20",
    );
    let summary = workspace.run("--budget 6s").exits(0).stdout;
    assert!(
        summary.contains("Budget    6s, which ran ") && summary.contains("1 of 1 test, "),
        "{summary}"
    );
    assert!(summary.ends_with("OK: no regression\n") && !summary.contains("Stale"));
    workspace.cltest("report out").exits(0);
    workspace.run("--budget 6s --resume").exits(4);
    workspace.run("--budget 5s --resume").exits(2);

    // A journal that has lost a line is not complete, whatever its budget.
    let mut lines =
        Vec::from_iter(workspace.read("out/results.jsonl").lines().map(|line| format!("{line}\n")));
    lines.remove(1);
    workspace.write("out/results.jsonl", &lines.concat());
    assert!(workspace.cltest("report out").exits(1).stdout.contains("INCOMPLETE"));
    assert!(
        workspace
            .cltest("run plan.toml --budget 1ms --out none")
            .exits(4)
            .stderr
            .contains("budget")
    );
}

#[test]
fn a_hang_does_not_pass_for_a_case_that_was_not_reached() {
    let workspace = Workspace::new(TRANSFERS);
    let summary = workspace.run_with("hang", "--budget 8s").exits(1).stdout;
    assert!(summary.contains(&format!("INCOMPLETE: {VICTIM} may hang")), "{summary}");
    assert!(workspace.processes().is_empty());
}

#[test]
fn a_failure_within_the_budget_fails_the_run() {
    let workspace = Workspace::new(TRANSFERS);
    workspace.run_with("crash", "--budget 1h").exits(1);
    assert_eq!(
        cases(&workspace.path("out")).iter().filter(|case| case["reproduced"] == true).count(),
        1
    );
}

#[test]
fn a_run_with_a_budget_is_compared_on_the_cases_that_both_have() {
    let cut = |results: Results, conditions: &str| {
        let results = results.without(conditions);
        let all = json!({"tests": 2, "operations": 2, "image_types": 1, "formats": 12, "values": 14, "pairs": 61});
        (
            results.cases.len(),
            results.with(json!({"cases": 60, "budget": {"seconds": 1.0, "all": all}})),
        )
    };
    let runs = [
        ("writes", cut(Results::sweep(), "op=read")),
        ("reads", cut(Results::faulty(), "op=write")),
    ];
    let only_reads_fail = Results::sweep().failing("op=read", "default_channel");
    let desk = Desk::new(&[
        ("writes", &runs[0].1.1),
        ("reads", &runs[1].1.1),
        ("all", &only_reads_fail),
        ("good", &Results::sweep()),
    ]);
    for (name, (cases, _)) in &runs {
        let path = format!("{name}/results.jsonl");
        desk.write(
            &path,
            &desk
                .read(&path)
                .replace(r#"{"kind":"end","#, &format!(r#"{{"kind":"end","cases":{cases},"#)),
        );
    }
    for command in ["diff all writes", "diff writes all"] {
        let printed = desk.cltest(command).exits(0).stdout;
        assert!(
            printed.ends_with(
                "12 cases with the same outcome, 48 cases beyond the other run's budget\n"
            ),
            "{printed}"
        );
    }
    desk.cltest("diff good reads").exits(1);
    assert!(
        desk.cltest("diff writes reads")
            .exits(1)
            .stdout
            .contains("INCOMPLETE: no case ran in both")
    );
    let summary = desk.cltest("report writes").exits(0).stdout;
    assert!(
        summary.contains("1 of 2 tests, 1 of 2 operations, 1 of 1 image type, 12 of 12 formats"),
        "{summary}"
    );
}
