//! `--where AXIS!=V`, `--seed random` and the bundled overlays by name.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::running::workspace::{TRANSFERS, Workspace};
use crate::support::{Finish, cltest_on};

#[test]
fn a_negated_condition_keeps_exactly_the_other_cases() {
    let workspace = Workspace::new("");
    workspace.write("intel.json", &cltest_on("intel").args(["devices", "--json"]).exits(0).stdout);
    let list = |arguments: &str| {
        let listed = workspace
            .cltest(&format!("list builtin:smoke --device intel.json {arguments}"))
            .exits(0);
        assert_eq!(listed.stderr, "");
        BTreeSet::from_iter(listed.stdout.lines().map(String::from))
    };
    let all = list("");
    for (axis, values) in [("op", "read,write"), ("filter", "linear"), ("step", "fill")] {
        let (with, without) =
            (list(&format!("--where {axis}={values}")), list(&format!("--where {axis}!={values}")));
        assert_eq!(without, &all - &with, "{axis}");
    }
    assert!(
        workspace
            .cltest("list builtin:smoke --set op!=read")
            .exits(2)
            .stderr
            .contains("--where op!=")
    );
    workspace.cltest("list builtin:smoke --where op!=raed").exits(2);
}

#[test]
fn a_random_seed_is_printed_recorded_and_resumed() {
    let workspace = Workspace::new(TRANSFERS);
    let seeds = ["a", "b"].map(|out| {
        let ended = workspace
            .faulty("allocation_fails", &format!("run plan.toml --seed random --out {out}"))
            .exits(1);
        let journal = workspace.read(&format!("{out}/results.jsonl"));
        let first = journal.lines().next().unwrap();
        let seed =
            serde_json::from_str::<Value>(first).unwrap()["seed"].as_str().unwrap().to_owned();
        assert!(ended.stderr.starts_with(&format!("the seed is {seed}\n")));
        assert!(ended.stdout.contains(&format!("--seed {seed} ")), "{}", ended.stdout);
        workspace.write(&format!("{out}/results.jsonl"), &format!("{first}\n"));
        let resumed =
            workspace.cltest(&format!("run plan.toml --seed random --resume --out {out}")).exits(0);
        assert!(resumed.stdout.contains(&format!("; seed {seed}\n")));
        seed
    });
    assert_ne!(seeds[0], seeds[1]);
    assert!(workspace.run("--seed random --shard 1/2").exits(2).stderr.contains("each shard"));
}

#[test]
fn a_plan_of_ones_own_is_told_of_a_bundled_overlay_and_can_use_it() {
    let plan =
        "[test.t]\nop = 'fill'\norder = ['rgba', 'bgra']\ntype = 'unorm_int8'\nsize = '9x7'\n";
    let workspace = Workspace::new(plan);
    let run = |arguments: &str| workspace.cltest(&format!("run {arguments}"));
    let hint = "Bundled   --overlay builtin:intel, which was not applied, knows faults in 2 regressions: huge_not_saturated\n";
    assert!(run("plan.toml").exits(1).stdout.contains(hint));
    let other = run("plan.toml --overlay builtin:pocl").exits(1).stdout;
    assert!(other.contains(hint) && other.contains("does not match this device"), "{other}");

    workspace.write("own.toml", &format!("overlays = ['builtin:vendors']\n{plan}"));
    for arguments in [
        "plan.toml --overlay builtin:intel --strict",
        "plan.toml --overlay builtin:vendors",
        "own.toml",
    ] {
        let summary = run(arguments).exits(0).stdout;
        assert!(summary.contains("Overlays  builtin:vendors/intel.toml\n\nKnown "), "{summary}");
        assert!(!summary.contains("Stale"), "{summary}");
    }
    let planted = workspace.faulty("fill_swaps_red_and_blue", "run own.toml").exits(1).stdout;
    assert!(!planted.contains("Bundled"), "{planted}");
    assert!(
        run("plan.toml --overlay builtin:intle")
            .exits(2)
            .stderr
            .contains("the bundled overlays are intel, ")
    );
}
