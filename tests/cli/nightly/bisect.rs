//! The manual's recipe for `git bisect run`, on a repository of the fault layer's builds.

use std::fs;
use std::path::Path;

use crate::running::workspace::{TRANSFERS, VICTIM, Workspace};
use crate::support::{Finish, cltest, cltest_on, layer, repo, with_driver};

const PLAN: &str =
    "[test.t]\nop = 'fill'\norder = 'rgba'\ntype = ['signed_int16', 'float']\nsize = '9x7'";
const CASE: &str = "plan.t.fill.2d.rgba.signed_int16.size=9x7";
const PLANTED: &str = "FAULT_LAYER_FAULT=fill_wraps";

/// The commands in the manual's section on bisecting.
fn recipe() -> String {
    let page = fs::read_to_string(repo("docs/ci.md")).unwrap();
    let section = page.split("\n## A bisection\n").nth(1).unwrap();
    section.split("```sh\n").nth(1).unwrap().split("```").next().unwrap().to_owned()
}

#[test]
fn the_recipe_finds_the_commit_that_planted_a_fault() {
    let workspace = Workspace::new(PLAN);
    workspace.faulty("fill_wraps", "run plan.toml --out results").exits(1);
    let driver = workspace.path("driver");
    fs::create_dir(&driver).unwrap();
    let shell = |script: &str| {
        let mut command = with_driver("intel", "sh");
        let cltest = Path::new(env!("CARGO_BIN_EXE_cltest")).parent().unwrap();
        let path = format!("{}:{}", cltest.display(), std::env::var("PATH").unwrap());
        command.current_dir(&driver).env("PATH", path).env("OPENCL_LAYERS", layer("fault"));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").args(["-ec", script]).exits(0).stdout
    };
    shell("git init -q; git config user.name test; git config user.email test@example.com");

    // A commit's `build.sh` writes the environment that makes the driver what it is in that commit.
    let good = "FAULT_LAYER_FAULT=";
    let broken = [
        "exit 2",
        "OCL_ICD_VENDORS=/nowhere",
        "FAULT_LAYER_FAULT=crash",
        "FAULT_LAYER_FAULT=no_image_support",
    ];
    let commits =
        [&[good][..], &broken, &broken, &[good, PLANTED, PLANTED], &broken, &[PLANTED]].concat();
    for (number, commit) in commits.iter().enumerate() {
        let script = if commit.contains('=') {
            format!("echo 'export NUMBER={number} {commit}' > env.sh")
        } else {
            format!("{commit} # {number}")
        };
        fs::write(driver.join("build.sh"), format!("#!/bin/sh\n{script}\n")).unwrap();
        shell(&format!(
            "chmod +x build.sh; git add build.sh; git commit -qm 'Commit {number}'; git tag r{number}"
        ));
    }
    let last = commits.len() - 1;
    let printed = shell(
        &recipe()
            .replace("FIRST_BAD", &format!("r{last}"))
            .replace("LAST_GOOD", "r0")
            .replace("CASE_ID", CASE),
    );
    let (log, verdict) = printed.split_once(" is the first bad commit").expect(&printed);
    assert!(verdict.contains("    Commit 10\n"), "{printed}");
    assert!(log.contains("bad: ") && log.contains("good: "), "{printed}");
}

#[test]
fn only_the_recorded_fault_counts_as_bad() {
    let workspace = Workspace::new(PLAN);
    workspace.run_with("fill_wraps", "").exits(1);
    for (fault, status) in [
        ("", 0),
        ("fill_wraps", 1),
        ("crash", 125),
        ("allocation_fails", 125),
        ("no_image_support", 125),
    ] {
        workspace.faulty(fault, "bisect out").exits(status);
    }
    workspace.here(cltest(), "bisect out").exits(125);
    workspace.here(cltest_on("pocl"), "bisect out").exits(125);
    // Without its copy of the plan, a run has the one on disk.
    fs::remove_file(workspace.path("out/inputs.jsonl")).unwrap();
    workspace.write("plan.toml", &format!("{PLAN}\nrequires = ['cl_khr_none']"));
    assert!(workspace.faulty("fill_wraps", "bisect out").exits(125).stderr.contains("skip: "));
    workspace.write("plan.toml", &PLAN.replace("'signed_int16', ", ""));
    workspace.faulty("fill_wraps", "bisect out").exits(125);
    // These are wrong at every commit, and so stop the bisection.
    for arguments in
        ["nowhere", "out --case none", "out --cause layer_rounding", "out --no-such-flag"]
    {
        workspace.cltest(&format!("bisect {arguments}")).exits(128);
    }
}

#[test]
fn a_build_that_fails_a_case_that_passed_in_the_same_way_is_skipped() {
    let workspace = Workspace::new(TRANSFERS);
    workspace.run_with("crash", "").exits(1);
    workspace.faulty("crash", "bisect out").exits(1);

    // Now the results say that only a case passed which the driver crashes on too.
    let other = VICTIM.replace("plan.t.", "plan.a.");
    let journal = workspace
        .read("out/results.jsonl")
        .replace("plan.t.transfer.2d.rgba.float.size=9x7", &other);
    workspace.write("out/results.jsonl", &journal);
    fs::remove_file(workspace.path("out/inputs.jsonl")).unwrap();
    workspace.write("plan.toml", &(TRANSFERS.replace("test.t", "test.a") + TRANSFERS));
    assert!(workspace.faulty("crash", "bisect out").exits(125).stderr.contains("shows crash too"));
}

#[test]
fn a_fault_is_still_found_after_its_rules_have_taken_its_steps_out_of_sequences() {
    let plan = "overlays = ['builtin:intel']\n[defaults]\norder = 'bgra'\ntype = 'unorm_int8'\n[test.t]\nop = 'fill'\n\
                [test.drawn]\nop = 'sequence'\nsteps = 'random'\nusing = 'one_queue'\nrepeat = 5";
    let (workspace, fault) = (Workspace::new(plan), "fill_swaps_red_and_blue");
    workspace.write("known.toml", "");
    workspace.run_with(fault, "--overlay known.toml").exits(1);
    workspace.cltest("accept out --into known.toml").exits(0);
    fs::remove_file(workspace.path("plan.toml")).unwrap();
    workspace.faulty(fault, "bisect out --case *drawn*").exits(1);
    workspace.cltest("bisect out --case *drawn*").exits(0);
}

#[test]
fn a_flaky_failure_is_tried_often_and_another_device_only_on_request() {
    let workspace = Workspace::new(TRANSFERS);
    workspace.run_with("crash_once", "").exits(1);
    workspace.faulty("crash_now_and_then", "bisect out").exits(1);
    workspace.faulty("crash_now_and_then", "bisect out --repeat 1").exits(0);

    let journal =
        workspace.read("out/results.jsonl").replacen(r#""name":""#, r#""name":"Another "#, 1);
    workspace.write("out/results.jsonl", &journal);
    assert!(workspace.cltest("bisect out").exits(125).stderr.contains("name it with --device"));
    workspace.cltest("bisect out --device 0").exits(0);
}
