//! Shards, unfinished runs, and where a report may be written.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use super::results::{Desk, Results};
use crate::support::Finish;

/// Each format, with how it says that something is missing.
const FORMATS: [(&str, &str); 6] = [
    ("text", "INCOMPLETE"),
    ("html", "INCOMPLETE"),
    ("junit", r#"errors="1""#),
    ("csv", "cltest.incomplete,Missing"),
    ("cts-json", r#""cltest.incomplete": "fail""#),
    ("overlay", "# INCOMPLETE"),
];

#[test]
fn merged_shards_equal_the_whole_run_even_if_one_is_given_twice() {
    let whole = Results::faulty();
    let [a, b, c] = [1, 2, 3].map(|k| whole.shard(k, 3));
    let desk = Desk::new(&[("whole", &whole), ("s1", &a), ("s2", &b), ("s3", &c)]);
    for (format, _) in FORMATS {
        let report = |folders| desk.cltest(&format!("report {folders} --format {format}")).exits(1);
        let merged = report("s3 s1 s2 s1").stdout.replace("s1, s2, s3", "whole");
        assert_eq!(merged, report("whole").stdout, "{format}");
        assert_eq!(merged, report("whole whole").stdout, "{format}");
    }
}

#[test]
fn a_run_that_lacks_anything_is_green_in_no_format() {
    let whole = Results::sweep();
    let desk = Desk::new(&[
        ("s1", &whole.shard(1, 2)),
        ("s2", &whole.shard(2, 2)),
        ("s2-cut", &whole.shard(2, 2).cut_short()),
        ("cut", &whole.clone().cut_short()),
    ]);
    for (format, sign) in FORMATS {
        let report = |folders| desk.cltest(&format!("report {folders} --format {format}"));
        for complete in ["s1 s2", "s1 s2-cut s2"] {
            assert!(!report(complete).exits(0).stdout.contains(sign), "{format} of {complete}");
        }
        for lacking in ["cut", "s1", "s1 s1", "s1 s2-cut"] {
            assert!(report(lacking).exits(1).stdout.contains(sign), "{format} of {lacking}");
        }
    }
}

#[test]
fn a_run_in_which_every_case_skipped_is_not_green() {
    let skipped = Results::sweep().changing("", json!({"outcome": "skip", "reason": "no images"}));
    let desk = Desk::new(&[("s1", &skipped.shard(1, 2)), ("s2", &skipped.shard(2, 2))]);
    assert!(desk.cltest("report s1 s2").exits(4).stdout.contains("NOTHING TESTED"));
    assert!(desk.cltest("report s1 s2 --format junit").exits(4).stdout.contains("no case ran"));
}

#[test]
fn shards_of_different_runs_never_complete_each_other() {
    let whole = Results::sweep();
    let device = json!({"platform": "Acme", "name": "Anvil", "driver": "2.0"});
    let changes = [json!({"seed": "1"}), json!({"digest": "1"}), json!({"device": device})];
    let messages = changes.map(|change| {
        let desk = Desk::new(&[("a", &whole.shard(1, 2)), ("b", &whole.shard(2, 2).with(change))]);
        desk.cltest("report a b --format junit").exits(1).stderr
    });
    assert_snapshot!(messages.concat());
}

#[test]
fn a_second_try_at_a_shard_does_not_hide_a_failure() {
    let (good, bad) = (Results::sweep(), Results::faulty());
    let desk = Desk::new(&[("good", &good.shard(1, 1)), ("bad", &bad.shard(1, 1))]);
    for folders in ["good bad", "bad good"] {
        let text = desk.cltest(&format!("report {folders}")).exits(1).stdout;
        assert!(text.contains("60: 23 passed, 37 regressions"), "{text}");
    }
}

#[test]
fn a_format_with_one_result_a_case_refuses_two_runs_of_it() {
    let desk = Desk::new(&[("a", &Results::sweep()), ("b", &Results::faulty())]);
    for format in ["cts-json", "overlay"] {
        desk.cltest(&format!("report a b --format {format}")).exits(2);
    }
    assert_snapshot!(desk.cltest("report a b --format csv").exits(2).stderr);
    assert_eq!(desk.cltest("report a b").exits(1).stdout.matches("Device").count(), 2);
}

#[test]
fn a_report_never_overwrites_results() {
    let desk = Desk::new(&[("a", &Results::sweep()), ("b", &Results::sweep())]);
    let journal = desk.cltest("report b --format csv").exits(0).stdout;
    std::os::unix::fs::symlink("b/results.jsonl", desk.0.path().join("link")).unwrap();
    for target in ["a/evidence.jsonl", "b/results.jsonl", "link"] {
        desk.cltest(&format!("report a -o {target}")).exits(2);
    }
    assert_snapshot!(desk.cltest("report a -o a/results.jsonl").exits(2).stderr);

    fs::write(desk.0.path().join("old.csv"), "an older report").unwrap();
    desk.cltest("report b --format csv -o old.csv").exits(0);
    assert_eq!(desk.read("old.csv"), journal);
}

#[test]
fn what_cannot_be_read_or_written_is_named() {
    let desk = Desk::new(&[("a", &Results::sweep())]);
    let unread = desk.cltest("report a nowhere -o out.txt").exits(2).stderr;
    let unwritten = desk.cltest("report a -o nowhere/out.txt").exits(3).stderr;
    std::fs::create_dir(desk.0.path().join("empty")).unwrap();
    let no_runs = ["report empty", "diff a a/results.jsonl.txt"];
    desk.write("a/results.jsonl.txt", "");
    let no_runs = no_runs.map(|command| desk.cltest(command).exits(2).stderr);
    assert_snapshot!(unread + &unwritten + &no_runs.concat());
    assert!(!desk.0.path().join("out.txt").exists());
}

#[test]
fn the_manuals_example_of_a_journal_can_be_read() {
    let page = include_str!("../../../docs/results.md");
    let example = page.split("```json\n").nth(1).and_then(|rest| rest.split("```").next());
    let desk = Desk::new(&[]);
    desk.write("results.jsonl", example.unwrap());
    assert!(desk.cltest("report .").exits(1).stdout.contains("stopped after 1 of 1,234 cases"));
}
