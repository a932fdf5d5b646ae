//! `cltest hunt`. A hunt that must find something has time to spare, and ends when it has.

use std::fs;
use std::process::Stdio;

use super::results::require_reproducer;
use super::sequence;
use crate::running::workspace::{FILL_THEN_READ, STALE, TRANSFERS, Workspace, send, wait_until};
use crate::support::{Finish, cltest};

const UNTIL_FOUND: &str = "--time 10m --seed 0 --out out --fail-fast";

/// The folders of the findings in `out` that are written whole.
fn findings(workspace: &Workspace) -> Vec<String> {
    let entries = fs::read_dir(workspace.path("out/findings")).into_iter().flatten().flatten();
    let folders = entries.map(|entry| format!("out/findings/{}", entry.file_name().display()));
    folders.filter(|it| workspace.path(&format!("{it}/repro.c")).exists()).collect()
}

#[test]
fn without_a_plan_it_finds_a_fault_of_sequences_and_one_of_single_operations() {
    for (fault, only, most_steps) in [(STALE, "", 8), ("fill_wraps", "--where op=fill", 0)] {
        let workspace = Workspace::new("");
        let summary =
            workspace.faulty(fault, &format!("hunt {UNTIL_FOUND} {only}")).exits(1).stdout;
        let [finding] = &findings(&workspace)[..] else { panic!("{summary}") };
        assert!(summary.contains(finding), "{summary}");
        assert!(require_reproducer(&workspace, finding, fault) <= most_steps);
        assert!(workspace.here(cltest(), "report out").exits(1).stdout.contains(finding));
    }
}

#[test]
fn on_a_correct_driver_it_takes_seed_after_seed_and_says_what_it_covered() {
    let workspace =
        sequence("steps = [{do='upload'}, {do='download'}]; mem_flags = 'host_no_access'");
    workspace.cltest("hunt plan.toml --time 1s").exits(2);

    let workspace = sequence("steps = [{do='upload'}, {do='download'}]");
    let summary = workspace.cltest("hunt plan.toml --time 3s --seed 41 --out out").exits(0).stdout;
    assert!(
        summary.contains("seed 41") && summary.contains("1 of the 121 ordered pairs"),
        "{summary}"
    );
    assert_eq!(findings(&workspace), [""; 0]);
    workspace.here(cltest(), "report out").exits(0);
    workspace.cltest("hunt plan.toml --time 1s --out out").exits(2);
}

#[test]
fn it_goes_on_past_a_finding_and_an_interruption_loses_none() {
    let workspace = Workspace::new(&(TRANSFERS.replace("test.t", "test.u") + FILL_THEN_READ));
    let faults = format!("{STALE},allocation_fails");
    let mut hunt = workspace.faulty(&faults, "hunt plan.toml --time 2m --out out");
    let hunt = hunt.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("both faults are found", || findings(&workspace).len() >= 2);
    send("INT", &[hunt.id().to_string()]);
    assert_eq!(hunt.wait_with_output().unwrap().status.code(), Some(130));

    let report = workspace.here(cltest(), "report out").exits(1).stdout;
    assert!(findings(&workspace).iter().all(|finding| report.contains(finding)), "{report}");
    assert!(report.contains("the hunt was stopped early"), "{report}");
}

#[test]
fn a_case_that_hangs_until_the_time_is_up_is_a_finding() {
    let only = "--where op=transfer --where order=rgba --where type=signed_int16";
    let workspace = Workspace::new("");
    let hunt = format!("hunt {only} --time 2s --timeout 3 --jobs 1 --out out");
    let summary = workspace.faulty("hang", &hunt).exits(1).stdout;
    assert!(summary.contains("no result in 3 s"), "{summary}");
}

#[test]
fn a_crash_is_laid_to_its_own_case_and_a_known_one_is_no_finding() {
    let workspace = Workspace::new(TRANSFERS);
    workspace
        .faulty("crash", &format!("hunt plan.toml {UNTIL_FOUND} --jobs 4 --workers 1"))
        .exits(1);
    let finding = &findings(&workspace)[0];
    assert!(workspace.read(&format!("{finding}/minimal.toml")).contains("signed_int16"));

    let rule = "[[rule]]\nwhere.type = 'signed_int16'\nexpect = 'crash'\nreason = 'Our ticket'";
    workspace.write("known.toml", rule);
    let arguments = "hunt plan.toml --time 2s --jobs 1 --overlay known.toml --out again";
    workspace.faulty("crash", arguments).exits(0);
    assert!(!workspace.path("again/findings").exists());
}
