//! A failure is put in words that say what happened.

use serde_json::json;

use super::workspace::Workspace;
use crate::support::{Finish, cltest, cltest_on, require_pocl_3_1};

const TEST: &str = "[test.t]\norder = 'RGBA'\ntype = 'UNORM_INT8'\n";

#[test]
fn a_missing_error_is_named_whatever_the_kernel_returns() {
    let keys =
        "op = 'read'\nsize = '4x4'\ntemplate = 'zeros.j2'\nexpect_error = 'INVALID_ARG_VALUE'";
    let workspace = Workspace::new(&format!("{TEST}{keys}"));
    workspace
        .write("zeros.j2", "{% extends 'read.cl.j2' %}{% block body %}color = 0;{% endblock %}");
    workspace.run("").exits(1);
    let case = workspace.only_failure(1);
    assert_eq!(case["failure"]["causes"], json!(["no_error"]));
    assert_eq!(case["reason"], "the read returned success, not invalid_arg_value");
}

#[test]
fn flags_that_forbid_a_kernels_access_have_an_error_to_expect() {
    for keys in ["op = 'write'\nmem_flags = 'read_only'", "op = 'read'\nmem_flags = 'write_only'"] {
        let plan = format!("{TEST}size = '4x4'\n{keys}\n");
        let workspace = Workspace::new(&format!("{plan}expect_error = 'INVALID_ARG_VALUE'"));
        workspace.run("").exits(0);
        assert_eq!(workspace.cases()[0]["outcome"], "pass");

        workspace.write("plan.toml", &plan);
        let refusal = workspace.here(cltest(), "check plan.toml").exits(2).stderr;
        assert!(refusal.contains("a memory flag forbids what the kernel does"), "{refusal}");
    }
}

#[test]
fn a_pitch_that_a_map_leaves_unset_is_not_shown_as_a_number() {
    require_pocl_3_1();
    let workspace = Workspace::new(&format!("{TEST}op = 'map'\nimage = '1d_buffer'\nsize = 64"));
    let summary = workspace.here(cltest_on("pocl"), "run plan.toml").exits(1).stdout;
    assert!(summary.contains("the mapped row pitch was left unset"), "{summary}");
    assert!(!summary.contains(&u64::MAX.to_string()), "{summary}");
}

#[test]
fn a_count_of_wrong_samples_is_whole_or_says_at_least() {
    for (fault, size, line) in [
        ("kernel_swaps_cancel", "random", "wrong     at least 1,000 samples"),
        ("unorm_read_one_not_exact", "1x1", "wrong     256 samples"),
    ] {
        let texels = if size == "1x1" { "texels = [255, 0, 0, 0]" } else { "" };
        let workspace = Workspace::new(&format!("{TEST}op = 'read'\nsize = '{size}'\n{texels}"));
        workspace.run_with(fault, "").exits(1);
        let report = workspace.here(cltest(), "report out").exits(1).stdout;
        assert!(report.contains(line), "{report}");
    }
}
