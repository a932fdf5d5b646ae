//! The bundled plans and overlays, on real drivers.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::support::{
    Finish, Finished, cases, cltest, cltest_on, repo, require_pocl_3_1, require_version,
};

fn run(driver: &str, arguments: &[&str], status: i32) -> (Finished, Vec<Value>) {
    run_with(cltest_on(driver), arguments, status)
}

fn run_with(mut command: Command, arguments: &[&str], status: i32) -> (Finished, Vec<Value>) {
    let out = tempfile::tempdir().unwrap();
    command.current_dir(repo("")).arg("run").args(arguments).arg("--out").arg(out.path());
    (command.exits(status), cases(out.path()))
}

fn causes(cases: &[Value]) -> BTreeSet<&str> {
    let lists = cases.iter().filter_map(|case| case["failure"]["causes"].as_array());
    lists.flatten().filter_map(Value::as_str).collect()
}

#[test]
fn full_passes_on_intel_for_every_operation_and_image_type() {
    // All of it would take a quarter of the time that the tests have. The score runs many other cases.
    let (_, cases) =
        run("intel", &["builtin:full", "--where", "order=rgba,srgba,depth", "--shard", "1/4"], 0);
    let passed: Vec<_> = cases.iter().filter(|case| case["outcome"] == "pass").collect();
    assert_eq!(distinct(&passed, &["op", "image"]), 11 * 7);
}

/// How many combinations of these axes the cases have.
fn distinct(cases: &[&Value], axes: &[&str]) -> usize {
    let values =
        |case: &&Value| Vec::from_iter(axes.iter().map(|&axis| case["axes"][axis].to_string()));
    cases.iter().map(values).collect::<BTreeSet<_>>().len()
}

#[test]
fn the_main_plan_passes_every_format_and_sampler_on_intel() {
    let (_, cases) = run("intel", &["plans/1d_array.toml"], 0);
    let main: Vec<_> = cases.iter().filter(|case| case["outcome"] != "skip").collect();
    assert!(main.iter().all(|case| case["outcome"] == "pass"));
    assert!(main.iter().map(|case| case["samples"].as_u64().unwrap()).sum::<u64>() >= 200_000_000);
    // The Khronos CTS has 1,218 such pairs.
    let pairs =
        distinct(&main, &["op", "order", "type", "access", "filter", "addressing", "coords"]);
    assert!(pairs >= 1218, "{pairs}");
}

#[test]
fn pocls_faults_are_known_to_its_overlay_and_fail_without_it() {
    let plan = [
        "plans/1d_array.toml",
        "--where",
        "order=r,rgba",
        "--where",
        "type=unorm_int8,signed_int16,half_float",
    ];
    let (_, known) = run("pocl", &plan, 0);
    let (summary, failed) = run("pocl", &[&plan[..], &["--no-overlays"]].concat(), 1);

    assert_eq!(causes(&known), causes(&failed));
    for case in failed.iter().filter(|case| case["outcome"] == "fail") {
        let failure = &case["failure"];
        assert!(
            failure["coordinate"] != ""
                && failure["got"] != ""
                && failure["accepted"][0].is_string(),
            "{case}"
        );
        assert!(case["rerun"].as_str().unwrap().contains(case["id"].as_str().unwrap()));
    }
    require_pocl_3_1();
    let faults = [
        "border_color",
        "constant_texel",
        "default_channel",
        "host_slice_pitch",
        "layer_normalized",
        "layer_rounding",
        "not_written",
    ];
    assert_eq!(causes(&failed), faults.into());
    assert!(summary.stdout.lines().count() <= 45, "{}", summary.stdout);
    assert!(!summary.stdout.contains("test 1d_array."), "{}", summary.stdout);
    let mut lines = summary.stdout.lines().map(str::trim);
    assert!(!lines.any(|line| line.starts_with("or ")), "{}", summary.stdout);
}

#[test]
fn the_four_bugs_of_pocl_3_1_fail_there_and_nowhere_else() {
    let plan = ["plans/regressions/pocl_bugs.toml"];
    for driver in ["intel", "oclgrind"] {
        let (_, cases) = run(driver, &plan, 0);
        assert_eq!(cases.iter().filter(|case| case["outcome"] == "pass").count(), 4);
    }
    require_pocl_3_1();
    let (_, cases) = run("pocl", &plan, 1);
    assert!(cases.iter().all(|case| case["outcome"] == "fail"));
    assert_eq!(
        causes(&cases),
        ["default_channel", "layer_normalized", "layer_rounding", "not_written"].into()
    );
}

#[test]
fn smoke_and_the_regressions_are_as_expected_on_pocl_and_oclgrind() {
    for driver in ["pocl", "oclgrind"] {
        let (_, cases) = run(driver, &["builtin:smoke", "builtin:regressions"], 0);
        assert!(cases.iter().filter(|case| case["outcome"] == "pass").count() > 50);
    }
}

/// Mesa 26 runs in a mount namespace, which the environment that `cltest_on` copies does not hold.
fn cltest_on_mesa_26(driver: &str) -> Command {
    let mut command = Command::new(repo("scripts/with-driver"));
    command.args([driver, env!("CARGO_BIN_EXE_cltest")]);
    command
}

#[test]
fn mesa_26s_faults_are_known_to_its_overlay_and_fail_without_it() {
    let slice = [
        "builtin:smoke",
        "builtin:regressions",
        "--case=smoke.flat.*",
        "--case=smoke.deep.read.3d.*",
        "--case=sequence_bugs.rectangle_to_sub_buffer.*",
        "--case=sequence_bugs.read_of_view.*",
    ];
    let of_both = [
        "sequence_bugs.read_of_view.sequence.2d",
        "sequence_bugs.rectangle_to_sub_buffer.sequence.2d",
        "smoke.flat.map.1d",
    ];
    for (driver, own) in [("rusticl26", None), ("zink26", Some("smoke.deep.read.3d"))] {
        let devices = cltest_on_mesa_26(driver).arg("devices").exits(0).stdout;
        assert!(devices.contains("driver 26.1."), "this test needs Mesa 26.1, not:\n{devices}");
        for (flags, status) in [(&[][..], 0), (&["--no-overlays"], 1)] {
            let (_, cases) = run_with(cltest_on_mesa_26(driver), &[&slice, flags].concat(), status);
            let not_passed: BTreeSet<_> = cases
                .iter()
                .filter(|case| case["outcome"] != "pass")
                .map(|case| case["id"].as_str().unwrap().split_once(".rgba").unwrap().0)
                .collect();
            assert_eq!(not_passed, of_both.into_iter().chain(own).collect(), "{driver}");
        }
    }
}

#[test]
fn an_undefined_read_is_refused_by_its_rule() {
    let refusal = cltest().arg("check").arg(repo("tests/fixtures/undefined.toml")).exits(2);
    assert!(
        refusal.stderr.contains("integer reads cannot use a linear filter"),
        "{}",
        refusal.stderr
    );
}

#[test]
#[should_panic = "this test needs pocl 0.9"]
fn a_test_that_needs_another_version_of_a_driver_fails() {
    require_version("pocl", "0.9");
}
