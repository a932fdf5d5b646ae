//! The bundled plans and overlays, on real drivers.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::{Finish, Finished, cases, cltest, cltest_on, repo};

fn run(driver: &str, arguments: &[&str], status: i32) -> (Finished, Vec<Value>) {
    let out = tempfile::tempdir().unwrap();
    let mut command = cltest_on(driver);
    command.current_dir(repo("")).arg("run").args(arguments).arg("--out").arg(out.path());
    (command.exits(status), cases(out.path()))
}

fn causes(cases: &[Value]) -> BTreeSet<&str> {
    let lists = cases.iter().filter_map(|case| case["failure"]["causes"].as_array());
    lists.flatten().filter_map(Value::as_str).collect()
}

/// Whether the distribution's PoCL is the one whose faults the tests know. Says so if not.
pub fn has_pocl_3_1() -> bool {
    let devices = cltest_on("pocl").arg("devices").exits(0).stdout;
    let is_expected = devices.contains("driver 3.1");
    if !is_expected {
        // The test harness captures `eprintln!`, and this must be seen.
        let message =
            format!("PoCL is not 3.1, so that version's faults are not checked:\n{devices}");
        std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes()).unwrap();
    }
    is_expected
}

#[test]
fn full_passes_on_intel_for_every_operation_image_type_and_sampler() {
    let (_, cases) = run("intel", &["builtin:full"], 0);
    let passed: Vec<_> = cases.iter().filter(|case| case["outcome"] == "pass").collect();
    let distinct = |cases: &[&Value], axes: &[&str]| {
        let values =
            |case: &&Value| Vec::from_iter(axes.iter().map(|&axis| case["axes"][axis].to_string()));
        cases.iter().map(values).collect::<BTreeSet<_>>().len()
    };
    assert_eq!(distinct(&passed, &["op", "image"]), 10 * 7);

    let is_main = |case: &&Value| case["id"].as_str().unwrap().starts_with("1d_array.");
    let main: Vec<_> =
        cases.iter().filter(is_main).filter(|case| case["outcome"] != "skip").collect();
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
    if has_pocl_3_1() {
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
        assert!(summary.stdout.lines().count() <= 50, "{}", summary.stdout);
    }
}

#[test]
fn the_four_bugs_of_pocl_3_1_fail_there_and_nowhere_else() {
    let plan = ["plans/regressions/pocl_bugs.toml"];
    for driver in ["intel", "oclgrind"] {
        let (_, cases) = run(driver, &plan, 0);
        assert_eq!(cases.iter().filter(|case| case["outcome"] == "pass").count(), 4);
    }
    if has_pocl_3_1() {
        let (_, cases) = run("pocl", &plan, 1);
        assert!(cases.iter().all(|case| case["outcome"] == "fail"));
        assert_eq!(
            causes(&cases),
            ["default_channel", "layer_normalized", "layer_rounding", "not_written"].into()
        );
    }
}

#[test]
fn smoke_and_the_regressions_are_as_expected_on_pocl_and_oclgrind() {
    for driver in ["pocl", "oclgrind"] {
        let (_, cases) = run(driver, &["builtin:smoke", "builtin:regressions"], 0);
        assert!(cases.iter().filter(|case| case["outcome"] == "pass").count() > 50);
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

/// Runs one pinned test on Intel, and returns its outcomes.
fn outcomes(test: &str, status: i32) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let plan = folder.path().join("pinned.toml");
    fs::write(&plan, format!("[test.it]\n{test}")).unwrap();
    let (_, cases) = run("intel", &[plan.to_str().unwrap()], status);
    cases.iter().map(|case| case["outcome"].as_str().unwrap().into()).collect()
}

#[test]
fn expect_is_judged_in_place_of_the_reference() {
    let read = |red: &str| {
        format!(
            "op = 'read'\norder = 'r'\ntype = 'unorm_int8'\nsize = '2x1'\ntexels = [51, 255]\nat = [[0.5, 0.5]]\nexpect = [[{red}, 0, 0, 1]]"
        )
    };
    assert_eq!(outcomes(&read("0.2"), 0), ["pass"]);
    assert_eq!(outcomes(&read("0.2001"), 1), ["fail"]);
}

#[test]
fn an_expected_error_must_be_the_one_that_occurs() {
    let create = |size: &str, error: &str| {
        format!(
            "op = 'create'\norder = 'rgba'\ntype = 'float'\nsize = {size}\nexpect_error = '{error}'"
        )
    };
    assert_eq!(outcomes(&create("{ width = 'max+1' }", "INVALID_IMAGE_SIZE"), 0), ["pass"]);
    assert_eq!(outcomes(&create("{ width = 'max+1' }", "INVALID_VALUE"), 1), ["fail"]);
    assert_eq!(outcomes(&create("{ width = 'max' }", "INVALID_IMAGE_SIZE"), 1), ["fail"]);
}

#[test]
fn what_the_device_lacks_is_a_skip() {
    for lack in ["size = '99999x1'", "mips = 'full'", "requires = ['cl_acme_none']", "images = 500"]
    {
        assert_eq!(
            outcomes(&format!("op = 'read'\norder = 'rgba'\ntype = 'float'\n{lack}"), 4),
            ["skip"],
            "{lack}"
        );
    }
}
