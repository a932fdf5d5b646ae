//! What cltest does only on a GPU, on a CPU driver that says it is one.

use super::workspace::{TRANSFERS, VICTIM, Workspace};
use crate::support::Finish;

const EVERY_TYPE: &str = r#"
[defaults]
image = "all"
order = "RGBA"
type = "unsigned_int8"
data = "plain"

[test.host]
op = ["fill", "copy"]
exclude = [{ op = "copy", image = ["1d_array", "2d_array"] }]

[test.kernels]
op = ["read", "write"]
sampler = "none"
"#;

#[test]
fn every_case_tests_the_plain_path_before_the_fast_one() {
    let failing = |fault| {
        let workspace = Workspace::new(EVERY_TYPE);
        workspace.run_with(fault, "--jobs 8").finish();
        let cases = workspace.cases();
        assert!(cases.len() == 26 && cases.iter().all(|case| case["samples"] != 0), "{cases:#?}");
        cases.iter().filter(|case| case["outcome"] != "pass").count()
    };
    // Kernels that read, and 1D buffer images, bring nothing back with `clEnqueueReadImage`.
    let faults = ["gpu", "gpu_blocking_read_wrong", "gpu_read_to_pinned_wrong"];
    assert_eq!(faults.map(failing), [0, 26, 16]);
}

#[test]
fn a_gpu_that_serves_one_process_runs_every_case_with_fewer_workers() {
    for (fault, warns) in [("gpu", false), ("gpu_is_exclusive", true)] {
        let workspace = Workspace::new(EVERY_TYPE);
        let stderr = workspace.run_with(fault, "--jobs 12").exits(0).stderr;
        assert_eq!(stderr.contains("going on with fewer workers"), warns, "{stderr}");
        let cases = workspace.cases();
        assert_eq!(cases.iter().filter(|case| case["outcome"] == "pass").count(), 26, "{cases:#?}");
    }
}

#[test]
fn a_known_crash_runs_alone_so_no_other_case_runs_again() {
    let workspace = Workspace::new(TRANSFERS);
    let rule = format!("[[rule]]\ncases = '{VICTIM}'\nexpect = 'crash'\nreason = 'Known'");
    workspace.write("known.toml", &rule);
    let arguments = "--jobs 4 --overlay known.toml --repeat 50";
    let stderr = workspace.run_with("gpu,crash", arguments).exits(0).stderr;
    assert!(!stderr.contains("again"), "{stderr}");
    assert_eq!(workspace.only_failure(5)["verdict"], "known");
}

#[test]
fn an_unexpected_crash_ends_every_worker_and_only_its_own_case_is_blamed() {
    let workspace = Workspace::new(TRANSFERS);
    workspace.run_with("gpu,crash", "--workers 2 --jobs 4 --repeat 50").exits(1);
    let failure = workspace.only_failure(5);
    assert_eq!((failure["id"].as_str(), &failure["reproduced"]), (Some(VICTIM), &true.into()));
}

#[test]
fn an_illegal_call_that_goes_ahead_ends_only_its_own_worker() {
    let plan = r#"
[defaults]
order = "RGBA"
type = "float"

[test.long]
op = "read"
size = "11x3"
repeat = 500

[test.illegal]
op = "sequence"
size = "8x4"
steps = [{ do = "fill" }, { do = "copy", to = "a", expect_error = "MEM_COPY_OVERLAP" }]
"#;
    let workspace = Workspace::new(plan);
    let rule =
        "[[rule]]\ncases = 'plan.illegal.*'\nexpect = 'fail'\ncause = 'no_error'\nreason = 'Known'";
    workspace.write("known.toml", rule);
    let arguments = "--workers 2 --jobs 2 --overlay known.toml --trace";
    let trace = workspace.run_with("gpu,copy_overlap_accepted", arguments).exits(0).stderr;
    assert_eq!(workspace.only_failure(2)["verdict"], "known");
    assert_eq!(trace.matches(".image_width = 11,").count(), 500);
}
