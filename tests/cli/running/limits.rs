//! What a device cannot do is a skip that names the limit, and skips alone are never a pass.

use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;

use super::workspace::{Workspace, timeless, wait_until};
use crate::support::{Finish, cltest_on, layer};

const TEST: &str = "[test.t]\norder = 'RGBA'\ntype = 'FLOAT'\n";

#[test]
fn a_pinned_size_runs_if_it_fits_and_else_names_its_bound() {
    // Oclgrind has 128 MiB, of which these images take 96 and 256.
    for (size, memory, status, reason) in [
        ("4096x1536", "8GiB", 0, None),
        ("4096x1536", "256MiB", 4, Some("the image does not fit --max-memory")),
        ("4096x4096", "8GiB", 4, Some("the image does not fit CL_DEVICE_GLOBAL_MEM_SIZE")),
    ] {
        let workspace = Workspace::new(&format!("{TEST}op = 'create'\nsize = '{size}'"));
        let arguments = format!("run plan.toml --out out --max-memory {memory}");
        workspace.here(cltest_on("oclgrind"), &arguments).exits(status);
        assert_eq!(workspace.cases()[0]["reason"].as_str(), reason);
    }
}

#[test]
fn padding_may_take_more_memory_than_the_texels() {
    let keys = "op = 'transfer'\nimage = '1d_array'\nsize = '8x2000'\npitch = 'padded'";
    let workspace = Workspace::new(&format!("{TEST}{keys}"));
    workspace.here(cltest_on("intel"), "run plan.toml --out out --max-memory 1MiB").exits(0);
}

#[test]
fn a_kernel_that_the_device_cannot_run_is_skipped() {
    let keys = "op = 'read'\nsize = '9x7'\nlocal_size = ['4x4', '8x8']";
    for (variation, status, reasons) in [
        (
            "kernel_work_group_48",
            0,
            [None, Some("the local size is past the kernel's limit of 48")],
        ),
        ("embedded_without_compiler", 4, [Some("the device has no compiler"); 2]),
    ] {
        let workspace = Workspace::new(&format!("{TEST}{keys}"));
        workspace.run_with(variation, "").exits(status);
        let cases = workspace.cases();
        assert_eq!(Vec::from_iter(cases.iter().map(|case| case["reason"].as_str())), reasons);
    }
}

#[test]
fn a_negative_level_of_detail_is_not_judged() {
    let workspace = Workspace::new(&format!("{TEST}op = 'read'\nsize = '8x8'\nmips = 3\nlod = -1"));
    workspace.run("").env("OPENCL_LAYERS", layer("mip")).exits(4);
    let reason = "the specification does not define a level of detail below 0";
    assert_eq!(workspace.cases()[0]["reason"], reason);
}

#[test]
fn a_shard_of_skips_passes_only_if_another_shard_has_a_case_to_run() {
    let workspace = Workspace::new(&format!("{TEST}op = 'create'\nsize = '8x8'\nmips = [2, 3]"));
    for shard in 1..=2 {
        workspace.cltest(&format!("run plan.toml --shard {shard}/2")).exits(4);
        workspace.cltest(&format!("run plan.toml --shard {shard}/2 --set mips=none,2")).exits(0);
    }
    // One of these has no case at all.
    for shard in 1..=2 {
        workspace.cltest(&format!("run plan.toml --shard {shard}/2 --set mips=none")).exits(0);
    }
}

#[test]
fn the_summary_names_a_selection_that_matches_nothing() {
    let workspace = Workspace::new(&format!("{TEST}op = 'create'\nsize = '8x8'"));
    let summary = workspace.run("--case plan.t.* --case plan.typo.*").exits(0).stdout;
    let line = summary.lines().find(|line| line.starts_with("Unmatched"));
    assert!(line.is_some_and(|line| line.contains("plan.typo.*")), "{summary}");
}

#[test]
fn only_a_worker_that_leaks_is_replaced_and_the_run_keeps_within_its_memory() {
    let owned_kib = |process: &String| -> u64 {
        let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
        let fields = status.lines().filter_map(|line| line.strip_prefix("RssAnon:"));
        fields.filter_map(|field| field.split_whitespace().next()?.parse::<u64>().ok()).sum()
    };
    let [(clean, all), (leaking, cases)] = ["", "leaks_memory"].map(|fault| {
        // Its cases leak about 700 MiB.
        let workspace = Workspace::new("[test.t]\nop = 'create'\nsize = '512x512'\nrepeat = 2");
        let mut run = workspace.faulty(fault, "run plan.toml --out out --max-memory 384MiB");
        let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let (mut seen, mut most) = (BTreeSet::new(), 0);
        wait_until("the run has ended", || {
            let processes = workspace.processes();
            most = processes.iter().map(owned_kib).sum::<u64>().max(most);
            seen.extend(processes);
            run.try_wait().unwrap().is_some()
        });
        assert!(run.wait().unwrap().success());
        assert!(most <= 384 << 10, "{most} KiB");
        (seen.len(), timeless(workspace.cases()))
    });
    assert_eq!(cases, all);
    // The supervisor and one worker, and then more.
    assert!(clean == 2 && leaking > 2, "{clean} and {leaking} processes");
}
