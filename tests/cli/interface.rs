//! The axes of a kernel's interface do what they say, and a case that cannot is a skip with its reason.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Finish, cases, cltest, cltest_on, cltest_with_fault};

/// Has a function that takes a sampler, which llvm-spirv 15 cannot translate unless it is optimized.
const HELPER: &str = r#"{% extends "read.cl.j2" %}
{% block helpers %}
__attribute__((noinline)) float4 fetch(read_only image2d_t from, sampler_t how, float2 at) { return {{ vars.call }}(from, how, at); }
{% endblock %}
{% block body %}color = fetch(image, sampler, coord);{% endblock %}"#;

fn plan(keys: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let defaults = "[defaults]\norder = 'rgba'\ntype = 'unorm_int8'\nsize = '9x5'";
    let text = format!("{defaults}\n[test.it]\n{}", keys.replace("; ", "\n"));
    fs::write(folder.path().join("plan.toml"), text).unwrap();
    fs::write(folder.path().join("helper.cl.j2"), HELPER).unwrap();
    folder
}

/// Runs a test with one case, and returns that.
#[track_caller]
fn run(mut command: Command, keys: &str, flags: &[&str], status: i32) -> Value {
    let folder = plan(keys);
    command
        .current_dir(&folder)
        .args(["run", "plan.toml", "--out", "out"])
        .args(flags)
        .exits(status);
    cases(&folder.path().join("out")).remove(0)
}

fn rendered(keys: &str) -> String {
    let folder = plan(keys);
    cltest().current_dir(&folder).args(["render", "plan.toml", "--case", "*"]).exits(0).stdout
}

#[test]
fn a_case_without_spirv_is_a_skip_that_says_why() {
    let spirv = "op = 'read'; program = 'spirv'";
    let own = |call| format!("{spirv}; template = 'helper.cl.j2'; vars.call = '{call}'");
    assert_eq!(run(cltest_on("intel"), &own("read_imagef"), &[], 0)["outcome"], "pass");

    let mut without_tools = cltest_on("intel");
    without_tools.env("PATH", "/nonexistent");
    for (case, reason) in [
        (run(cltest_on("pocl"), spirv, &[], 4), "the device takes no SPIR-V"),
        (run(without_tools, spirv, &[], 4), "needs clang and llvm-spirv on the path"),
        (
            run(cltest_on("intel"), spirv, &["--llvm-spirv", "/bin/false"], 4),
            "false cannot make SPIR-V",
        ),
        (run(cltest_on("intel"), &own("undeclared"), &[], 4), "'undeclared'"),
    ] {
        assert!(case["outcome"] == "skip" && case.to_string().contains(reason), "{case}");
    }
}

#[test]
fn a_linked_kernel_leaves_the_built_in_to_the_other_unit() {
    let text = rendered("op = 'read'; program = 'linked'");
    assert_eq!(text.matches("read_imagef(").count(), 1, "{text}");
    assert!(text.contains("color = read_texel0(image, sampler, coord);"), "{text}");
}

#[test]
fn parameters_stand_where_the_axis_says() {
    for (order, is_image_first, has_spacers) in
        [("first", true, false), ("last", false, false), ("between", false, true)]
    {
        let text = rendered(&format!("op = 'read'; parameters = '{order}'"));
        let head = text.split_once("kernel void test(").unwrap().1.split_once('{').unwrap().0;
        assert_eq!(head.starts_with("read_only image2d_t image"), is_image_first, "{head}");
        assert_eq!(head.contains("local "), has_spacers, "{head}");
    }
}

#[test]
fn a_texel_of_another_argument_is_named_as_that() {
    for (fault, keys, words) in [
        (
            "read_image_slots_wrap_at_128",
            "images = 130",
            "a read of image 128 gave the texel of image 0",
        ),
        (
            "sampler_slots_wrap_at_8",
            "samplers = 9",
            "with sampler 8 followed the modes of sampler 0",
        ),
        (
            "replaced_image_alone_ignored",
            "relaunch = 'image'",
            "the texel of an earlier launch's image",
        ),
    ] {
        let keys = format!("op = 'read'; size = '40x20'; {keys}");
        let case = run(cltest_with_fault("intel", fault), &keys, &[], 1);
        assert!(case["failure"].to_string().contains(words), "{case}");
    }
}

#[test]
fn one_wrong_answer_does_not_stop_the_others() {
    let faults = "query_properties_needs_list,query_offset_has_32_bits,kernel_width_even";
    let case = run(cltest_with_fault("intel", faults), "op = 'query'; image = '1d_array'", &[], 1);
    let mut causes = Vec::from_iter(
        case["failure"]["causes"].as_array().unwrap().iter().flat_map(Value::as_str),
    );
    causes.sort();
    assert_eq!(causes, ["invalid_value", "object_query", "size_query"]);
}

#[test]
fn expect_pins_the_texel_that_a_write_or_a_fill_stores() {
    for op in ["write", "fill"] {
        // 0.5 is a tie, for which the rules allow 127 and 128. A driver stores only one of them.
        let stores = |code| {
            let keys = format!(
                "op = '{op}'; order = 'bgra'; colors = [0.5, 0, 1, 1]; expect = [255, 0, {code}, 255]"
            );
            let folder = plan(&keys);
            cltest_on("intel")
                .current_dir(&folder)
                .args(["run", "plan.toml"])
                .finish()
                .status
                .unwrap()
        };
        let mut statuses = [127, 128].map(stores);
        statuses.sort();
        assert_eq!(statuses, [0, 1], "{op}");
    }
}

#[test]
fn a_format_without_a_model_is_created_and_queried_but_not_read() {
    let on_vendor_format = |op, status| {
        let keys = format!("op = '{op}'; order = 0x4076; size = '8x4'; mem_flags = 'read_only'");
        run(cltest_with_fault("intel", "vendor_format_listed"), &keys, &[], status)["outcome"]
            .clone()
    };
    assert_eq!(on_vendor_format("create", 0), "pass");
    assert_eq!(on_vendor_format("query", 0), "pass");
    assert_eq!(on_vendor_format("read", 4), "skip");
    assert_eq!(on_vendor_format("query'; program = 'linked", 4), "skip");
}

#[test]
fn every_sampler_is_used_although_a_buffer_image_takes_none() {
    let text = rendered("op = 'read'; mix = 'types'; images = 3; samplers = 3");
    assert!(text.contains("image1d_buffer_t"), "{text}");
    assert!(
        (0..3).all(|number| text.contains(&format!("#define sampler sampler{number}"))),
        "{text}"
    );
}

#[test]
fn one_recording_is_updated_to_every_image() {
    for op in ["read", "write"] {
        let folder = plan(&format!("op = '{op}'; relaunch = 'update'"));
        let mut run = cltest_on("intel");
        let trace = run.current_dir(&folder).args(["run", "plan.toml", "--trace"]).exits(0).stderr;
        assert_eq!(trace.matches("clCreateCommandBufferKHR(").count(), 1, "{op}");
    }
}

#[test]
fn no_other_sampler_blends_infinity_or_nan() {
    let pinned =
        "op = 'read'; order = 'r'; type = 'float'; size = '2x2'; texels = [inf, 1, nan, 2]";
    for keys in ["samplers = 6", "relaunch = 'sampler'", "relaunch = 'clone'"] {
        let folder = plan(&format!("{pinned}; {keys}"));
        let refusal = cltest().current_dir(&folder).args(["check", "plan.toml"]).exits(2).stderr;
        assert!(refusal.contains("a linear filter over infinity or NaN"), "{refusal}");
    }
    run(cltest_on("intel"), "op = 'read'; type = 'float'; relaunch = 'update'", &[], 0);
}

#[test]
fn a_wrong_argument_is_passed_even_for_one_texel() {
    let keys =
        "op = 'write'; size = '1x1'; argument = 'short_image'; expect_error = 'INVALID_ARG_SIZE'";
    for seed in ["0", "1", "2", "3", "4", "5"] {
        run(cltest_on("intel"), keys, &["--seed", seed], 0);
    }
}

#[test]
fn an_expect_in_the_defaults_is_for_reads_alone() {
    let folder = plan("op = 'fill'; colors = [1, 1, 1, 1]");
    let path = folder.path().join("plan.toml");
    let text = fs::read_to_string(&path).unwrap();
    fs::write(path, text.replace("[test.it]", "expect = [0, 0, 0, 1]\n[test.it]")).unwrap();
    cltest_on("intel").current_dir(&folder).args(["run", "plan.toml"]).exits(0);
}

#[test]
fn a_feature_that_a_device_omits_disagrees_with_its_platform_and_its_languages() {
    for (fault, question) in [
        (
            "volume_writes_extension_missing",
            "whether CL_PLATFORM_EXTENSIONS has cl_khr_3d_image_writes",
        ),
        ("volume_writes_feature_missing", "whether OpenCL C 2.0 is listed without"),
    ] {
        let case = run(cltest_with_fault("intel", fault), "op = 'formats'", &[], 1);
        assert!(case["failure"]["about"].to_string().contains(question), "{case}");
    }
}
