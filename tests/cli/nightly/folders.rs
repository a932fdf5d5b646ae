//! What a run records of itself, and the commands that take a folder of shards.

use std::time::SystemTime;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::reports::results::{AWKWARD, Desk, Results};
use crate::running::workspace::{TRANSFERS, VICTIM, Workspace};
use crate::support::Finish;

#[test]
fn a_run_records_when_where_and_on_which_build_it_ran() {
    let (workspace, before) = (Workspace::new(TRANSFERS), SystemTime::now());
    let summary = workspace.run("--label").arg(AWKWARD).exits(0).stdout;
    let header: Value =
        serde_json::from_str(workspace.read("out/results.jsonl").lines().next().unwrap()).unwrap();
    let started = humantime::parse_rfc3339(header["started"].as_str().unwrap()).unwrap();
    assert!(
        (before..=SystemTime::now()).contains(&(started + std::time::Duration::from_millis(1)))
    );
    assert_eq!(header["host"], *gethostname::gethostname().to_string_lossy());
    assert_eq!([&header["label"], &header["cltest"]], [AWKWARD, env!("CARGO_PKG_VERSION")]);
    assert!(
        summary.contains(r"Run       =1+1 </script><b>") && !summary.contains('\u{1b}'),
        "{summary}"
    );
    assert!(workspace.run("--resume --label other").exits(2).stderr.contains("--label was"));
    workspace.cltest("run plan.toml --label").arg(" ").exits(2);
}

fn two_nights(first: &Results, second: &Results) -> Desk {
    let shards = [first.shard(1, 2), first.shard(2, 2), second.shard(1, 2), second.shard(2, 2)];
    let names = ["all/one/1", "all/one/2", "all/two/1", "all/two/2"];
    let mut folders = Vec::from_iter(names.into_iter().zip(&shards));
    folders.extend([("whole-one", first), ("whole-two", second)]);
    Desk::new(&folders)
}

#[test]
fn a_folder_of_shards_stands_for_their_run() {
    let desk = two_nights(&Results::sweep(), &Results::faulty());
    let body =
        |command| desk.cltest(command).exits(1).stdout.split_once("\n\n").unwrap().1.to_owned();
    assert_eq!(body("diff all/one all/two"), body("diff whole-one whole-two"));
    desk.cltest("diff all/two whole-two").exits(0);

    // The two nights have the same arguments and driver, and still stay apart.
    for command in ["report all/one all/two", "report all"] {
        let report = desk.cltest(command).exits(1).stdout;
        assert!(
            report.contains("OK: no regression") && report.contains("FAILED: 37 regressions"),
            "{report}"
        );
    }
    let refusal = desk.cltest("diff all whole-one").exits(2).stderr;
    assert_snapshot!(refusal, @"error: all holds 2 runs, and one is needed; all/two/1, all/two/2 is not of the same run as all/one/1, all/one/2");
}

#[test]
fn a_night_that_lost_a_shard_is_incomplete_and_borrows_none() {
    let desk = two_nights(&Results::sweep(), &Results::sweep());
    std::fs::remove_file(desk.0.path().join("all/one/2/results.jsonl")).unwrap();
    for command in ["diff all/one all/two", "report all", "history all"] {
        let printed = desk.cltest(command).exits(i32::from(command != "history all")).stdout;
        assert_eq!(printed.matches("shard 2/2 is missing").count(), 1, "{printed}");
    }
}

#[test]
fn a_comparison_as_json_has_every_case() {
    let before =
        Results::sweep().failing("op=write order=r", "not_written").without("op=write order=bgra");
    let after = Results::sweep()
        .failing("op=write order=rg", "unexplained")
        .with(json!({"label": AWKWARD}));
    let desk = Desk::new(&[("a", &before), ("b", &after)]);
    let printed = desk.cltest("diff a b --format json").exits(1).stdout;
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["after"]["label"], AWKWARD);
    assert_snapshot!(
        printed.lines().filter(|line| !line.contains("label")).collect::<Vec<_>>().join("\n")
    );
    let same: Value =
        serde_json::from_str(&desk.cltest("diff a a --format json").exits(0).stdout).unwrap();
    assert_eq!([&same["is_no_worse"], &same["broke"]], [&json!(true), &json!([])]);
}

#[test]
fn shrink_takes_the_plan_and_the_seed_from_the_results_of_any_directory() {
    let (workspace, elsewhere) = (Workspace::new(TRANSFERS), Workspace::new("not a plan"));
    for shard in [1, 2] {
        workspace
            .faulty(
                "allocation_fails",
                &format!("run plan.toml --seed 7 --shard {shard}/2 --out night/{shard}"),
            )
            .finish();
    }
    let shrink = |case: &str| {
        let mut command = elsewhere.faulty("allocation_fails", &format!("shrink --case {case}"));
        command.arg(workspace.path("night"));
        command
    };
    let printed = shrink(VICTIM).exits(0).stdout;
    let program = printed
        .split_whitespace()
        .find(|word| word.ends_with("/shrunk/0001/repro.c"))
        .expect(&printed);
    assert!(std::fs::exists(program).unwrap());
    assert!(shrink("*.float.*").exits(4).stderr.contains("no such case failed"));
    assert!(shrink("none").exits(4).stderr.contains("no such case"));
    assert!(workspace.cltest("shrink plan.toml").exits(2).stderr.contains("--out"));
}
