//! A rule accepts its own fault, and no other.

use serde_json::{Value, json};

use super::workspace::Workspace;
use crate::support::{Finish, cases, cltest, cltest_on, cltest_with_fault, require_pocl_3_1};

const READ: &str = "[test.t]\nop = 'read'\norder = 'RGBA'\ntype = 'UNORM_INT8'\n";
const BLANKET: &str = "[[rule]]\nexpect = 'fail'\nreason = 'wrong texels'\n";

/// A read that is wrong on PoCL 3.1, by the cause `layer_rounding`.
const TIE: &str = "[test.tie]\nop = 'read'\nimage = '1d_array'\norder = 'RGBA'\n\
    type = 'UNSIGNED_INT8'\nsize = '1x4'\nat = [[0.5, 2.5]]\n\
    texels = [[0, 0, 0, 0], [1, 1, 1, 1], [2, 2, 2, 2], [3, 3, 3, 3]]\n";

impl Workspace {
    /// Makes `own.j2` a read that goes on with `statements`.
    fn spoil_reads(&self, statements: &str) {
        let body = format!("{{% block body %}}{{{{ super() }}}} {statements}{{% endblock %}}");
        self.write("own.j2", &format!("{{% extends 'read.cl.j2' %}}{body}"));
    }

    /// The cases of a new run on Intel's driver with `fault`, which must end with `status`.
    #[track_caller]
    fn rerun(&self, fault: &str, arguments: &str, status: i32) -> (Vec<Value>, String) {
        let _ = std::fs::remove_dir_all(self.path("out"));
        let summary = self.run_with(fault, arguments).exits(status).stdout;
        (self.cases(), summary)
    }

    fn accept(&self) -> String {
        self.here(cltest(), "report out --format overlay -o known.toml").exits(1);
        self.read("known.toml")
    }
}

#[test]
fn a_rule_without_a_cause_covers_no_build_error_or_named_cause() {
    let workspace = Workspace::new(&READ.replace("UNORM_INT8", "SIGNED_INT16"));
    workspace.write("known.toml", BLANKET);
    let small = "--overlay known.toml --set size=9x7";
    workspace.rerun("samplerless_last_column", &format!("{small} --set sampler=none"), 0);
    for (fault, cause) in [
        ("build_fails", "build_failed"),
        ("allocation_fails", "mem_object_allocation_failure"),
        ("signed_read_not_extended", "no_sign_extension"),
    ] {
        let (cases, _) = workspace.rerun(fault, small, 1);
        assert_eq!(cases[0]["failure"]["causes"], json!([cause]));
    }
}

#[test]
fn a_fault_without_a_cause_hides_no_named_one() {
    let workspace =
        Workspace::new(&format!("{READ}size = '9x7'\naddressing = 'clamp'\ntemplate = 'own.j2'"));
    workspace.spoil_reads("if (index == 0) color.y = 7.0f;");
    workspace.write("known.toml", BLANKET);
    workspace.rerun("", "--overlay known.toml", 0);
    let (cases, _) = workspace.rerun("border_as_edge", "--overlay known.toml", 1);
    assert_eq!(cases[0]["failure"]["causes"], json!(["border_as_edge", "unexplained"]));
    assert_eq!(cases[0]["failure"]["unexplained"]["samples"], 1);
}

#[test]
fn past_its_bound_a_failure_is_a_regression() {
    let workspace = Workspace::new(&format!("{READ}template = 'own.j2'"));
    let bound = "at_most = { error = 0.05, samples = '10%' }";
    workspace.write("known.toml", &format!("{BLANKET}{bound}"));
    for (statements, excess) in [
        ("if (index % 20 == 0) color.x += 0.04f;", ""),
        ("if (index % 5 == 0) color.x += 0.04f;", "of the samples are wrong, which is past 10%"),
        // One sample, long after the first wrong one.
        ("if (index % 20 == 0) color.x += index == 1000 ? 0.06f : 0.04f;", "is past 0.05"),
        ("if (index == 0) color.x = NAN;", "an infinite error is past 0.05"),
    ] {
        workspace.spoil_reads(statements);
        let (_, summary) = workspace.rerun("", "--overlay known.toml", (!excess.is_empty()).into());
        assert_eq!(summary.contains("the bound of known.toml:1"), !excess.is_empty(), "{summary}");
        assert!(summary.contains(excess), "{summary}");
    }
}

#[test]
fn a_bound_holds_for_a_named_cause_and_for_writes() {
    let workspace = Workspace::new(&READ.replace("read", "write"));
    let rule = format!("{BLANKET}cause = 'rounding_mode'\n");
    // Truncation is one code off, in one of four channels of most texels.
    for (bound, status) in [("error = 0.004", 0), ("error = 0.003", 1), ("samples = '20%'", 1)] {
        workspace.write("known.toml", &format!("{rule}at_most = {{ {bound} }}"));
        let (cases, _) =
            workspace.rerun("normalized_write_truncates", "--overlay known.toml", status);
        assert!(cases[0]["failure"]["bad"].as_u64() > Some(1000));
    }
}

#[test]
fn a_bad_bound_is_refused() {
    let workspace = Workspace::new("");
    for (keys, message) in [
        ("expect = 'fail'\nat_most = {}", "`at_most` needs `error` or `samples`"),
        ("expect = 'fail'\nat_most = { samples = 10 }", r#"a share from "0%" to "100%""#),
        ("expect = 'fail'\nat_most = { samples = '101%' }", r#"a share from "0%" to "100%""#),
        ("expect = 'fail'\nat_most = { error = nan }", "a number from 0 up"),
        (
            "expect = 'fail'\ncause = 'invalid_value'\nat_most = { error = 1 }",
            "no wrong samples to bound",
        ),
        ("expect = 'fail'\nabout = 'clCreateImage'", "`about` needs a `cause`"),
        ("expect = 'crash'\nat_most = { error = 1 }", "`at_most` needs `expect"),
    ] {
        workspace.write("known.toml", &format!("[[rule]]\nreason = 'r'\n{keys}"));
        let refusal = workspace.here(cltest(), "check known.toml").exits(2).stderr;
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn an_accepted_failure_holds_on_other_seeds_and_waives_nothing_else() {
    let sizes = "image = ['2d', '3d']\nsize = ['4x4', '5x5', 'random']\ntemplate = 'own.j2'";
    let workspace = Workspace::new(&format!("{READ}{sizes}"));
    let spoil = |error| {
        format!(
            "{{% if image == '2d' %}}if (get_image_width(image) != 5) color.x += {error};{{% endif %}}"
        )
    };
    workspace.spoil_reads(&spoil(0.009));
    workspace.rerun("", "", 1);
    let overlay = workspace.accept();
    assert!(overlay.contains(r#"at_most = { error = 0.02, samples = "100%" }"#), "{overlay}");

    for seed in 0..2 {
        workspace.rerun("", &format!("--overlay known.toml --strict --seed {seed}"), 0);
    }
    workspace.write("other.toml", &workspace.read("plan.toml"));
    workspace.cltest("run other.toml --overlay known.toml --where size=4x4").exits(1);
    workspace.spoil_reads(&spoil(0.1));
    workspace.rerun("", "--overlay known.toml --where size=4x4", 1);
}

#[test]
fn an_accepted_crash_or_error_is_not_accepted_in_another_plan() {
    let plan = "[test.t]\nop = 'transfer'\norder = 'RGBA'\ntype = 'SIGNED_INT16'\nsize = '4x4'";
    for fault in ["crash", "allocation_fails"] {
        let workspace = Workspace::new(plan);
        workspace.write("other.toml", plan);
        workspace.rerun(fault, "", 1);
        workspace.accept();
        workspace.rerun(fault, "--overlay known.toml --strict", 0);
        let other = "run other.toml --overlay known.toml";
        workspace.here(cltest_with_fault("intel", fault), other).exits(1);
    }
}

#[test]
fn an_accepted_cause_that_takes_any_value_waives_no_other_question_call_or_share() {
    for (keys, accepted, new) in [
        ("op = 'formats'", "too_few_samplers", "no_3d_images"),
        (
            "op = 'map'\nmem_flags = 'use_host_ptr'",
            "map_slice_pitch_not_zero",
            "map_outside_host_memory",
        ),
        ("op = 'write'\nsize = '32x32'", "last_texel_write_dropped", "one_channel_write_dropped"),
    ] {
        let format = if keys.contains("write") {
            "'R'\ntype = 'HALF_FLOAT'"
        } else {
            "'RGBA'\ntype = 'FLOAT'"
        };
        let workspace = Workspace::new(&format!("[test.t]\norder = {format}\n{keys}"));
        workspace.rerun(accepted, "", 1);
        workspace.accept();
        std::fs::rename(workspace.path("out"), workspace.path("before")).unwrap();
        workspace.rerun(accepted, "--overlay known.toml --strict", 0);
        workspace.here(cltest(), "diff before out").exits(0);
        workspace.rerun(&format!("{accepted},{new}"), "--overlay known.toml", 1);
        workspace.here(cltest(), "diff before out").exits(1);
    }

    let workspace = Workspace::new(&READ.replace("UNORM_INT8", "SIGNED_INT16"));
    for (call, status) in [("clCreateImage", 0), ("clEnqueueWriteImage", 1)] {
        let rule = format!("{BLANKET}cause = 'mem_object_allocation_failure'\nabout = '{call}'");
        workspace.write("known.toml", &rule);
        workspace.rerun("allocation_fails", "--overlay known.toml", status);
    }
}

#[test]
fn a_known_error_costs_only_its_own_image() {
    // Of the small sizes, the first have one layer, and are refused.
    let plan = "[test.t]\nop = 'transfer'\nimage = '2d_array'\norder = 'RGBA'\n\
                type = 'UNORM_INT8'\nsize = 'small'";
    let workspace = Workspace::new(plan);
    workspace.write("known.toml", &format!("{BLANKET}cause = 'invalid_image_descriptor'"));
    let (cases, summary) = workspace.rerun("single_layer_refused", "--overlay known.toml", 0);
    assert!(
        cases[0]["checks_not_run"].as_u64() > Some(0) && cases[0]["samples"].as_u64() > Some(0)
    );
    assert!(summary.contains("checks that a failure kept from running"), "{summary}");

    let both = "single_layer_refused,host_read_skips_last_byte";
    let (cases, _) = workspace.rerun(both, "--overlay known.toml", 1);
    assert_eq!(cases[0]["failure"]["causes"], json!(["invalid_image_descriptor", "unexplained"]));
    assert!(!workspace.rerun("", "", 0).1.contains("Not run"));
}

#[test]
fn the_checks_after_an_ignored_host_pitch_or_a_crash_are_counted_as_not_run() {
    let keys = "size = '9x7'\nmem_flags = 'copy_host_ptr'\npitch = 'padded'";
    let workspace = Workspace::new(&format!("{READ}{keys}"));
    workspace.write("known.toml", &format!("{BLANKET}cause = 'host_pitches'"));
    let (_, summary) =
        workspace.rerun("copy_host_ptr_ignores_row_pitch", "--overlay known.toml", 0);
    assert!(
        summary.contains("Not run   1 case: 2 checks that a failure kept from running"),
        "{summary}"
    );

    let (_, summary) = workspace.rerun("crash", "--set type=signed_int16", 1);
    assert!(summary.contains("Not run   1 case: every check, lost to a crash"), "{summary}");
}

#[test]
fn strict_fails_once_a_cause_of_a_named_overlay_is_gone() {
    let workspace = Workspace::new(&format!("{TIE}{}", TIE.replace(".tie", ".twin")));
    workspace.write("known.toml", &format!("{BLANKET}cause = 'layer_rounding'"));
    let strict = "--overlay known.toml --strict";
    workspace.rerun("layer_ties_round_up", strict, 0);
    workspace.rerun("", "--overlay known.toml", 0);
    // A case that is left out may still show it.
    workspace.rerun("", &format!("{strict} --case *.twin.*"), 0);
    workspace.rerun("", &format!("{strict} --where op=read"), 1);

    let (_, summary) = workspace.rerun("", strict, 1);
    assert!(summary.contains("Fixed     known.toml:1: no case needs layer_rounding"), "{summary}");
    let junit = workspace.here(cltest(), "report out --format junit").exits(1).stdout;
    assert!(junit.contains("<failure message=\"known.toml:1: no case needs"), "{junit}");

    for shard in 1..=2 {
        workspace
            .cltest(&format!("run plan.toml {strict} --shard {shard}/2 --out {shard}"))
            .exits(0);
    }
    workspace.here(cltest(), "report 1 2").exits(1);

    workspace.write("plan.toml", &format!("overlays = 'known.toml'\n{TIE}"));
    workspace.rerun("", "--strict", 0);
}

#[test]
fn a_layer_just_below_a_tie_is_reported_as_the_driver_rounded_it() {
    require_pocl_3_1();
    let workspace = Workspace::new(&TIE.replace("2.5", "0.49999997"));
    workspace.here(cltest_on("pocl"), "run plan.toml --out out").exits(1);
    let reason = &cases(&workspace.path("out"))[0]["reason"];
    assert_eq!(reason, "layer 0.49999997 was rounded to 1; the nearest is 0");
}
