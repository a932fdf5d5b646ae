//! What users stored with release 0.1 still opens, whole. That release wrote the fixture's `results`
//! and `generated.toml` from its other files on PoCL 3.1, and printed what is in `printed`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Finish, cases, cltest, cltest_on, repo, require_pocl_3_1};

fn stored(name: &str) -> PathBuf {
    repo("tests/fixtures/release-0.1").join(name)
}

fn there(mut command: Command, arguments: &str) -> Command {
    command.current_dir(stored("")).args(arguments.split_whitespace());
    command
}

fn printed(name: &str) -> String {
    fs::read_to_string(stored("printed").join(name)).unwrap()
}

#[test]
fn its_results_give_the_same_reports() {
    let report = |arguments| there(cltest(), arguments).exits(1).stdout;
    assert_eq!(report("report results --format csv"), printed("report.csv"));
    // That release stopped counting at 1,000, and did not say so.
    let text = printed("report.txt").replace("1,000 samples", "at least 1,000 samples");
    assert_eq!(report("report results"), text);
    assert!(report("report results --format html").contains("color.x = RED;"));
    assert!(report("report results --format overlay").contains("stored.own_kernel.read.2d"));
    there(cltest(), "diff results results").exits(0);
}

#[test]
fn its_template_gives_the_same_kernel() {
    let kernel = there(cltest(), "render stored.toml --case *own_kernel*size=4x4").exits(0).stdout;
    assert_eq!(kernel, printed("kernel.cl"));
}

#[test]
fn its_plan_and_overlays_give_the_same_cases_and_verdicts() {
    there(cltest(), "check stored.toml known.toml generated.toml").exits(0);
    require_pocl_3_1();
    let out = tempfile::tempdir().unwrap();
    let run = |arguments: &str, folder: &str, status| {
        let mut command = there(cltest_on("pocl"), &format!("run stored.toml {arguments} --out"));
        command.arg(out.path().join(folder)).exits(status);
        cases(&out.path().join(folder))
    };
    let essentials = |cases: &[Value]| {
        let keys = ["id", "outcome", "verdict", "rules", "known"];
        Vec::from_iter(cases.iter().map(|case| keys.map(|key| case[key].clone())))
    };
    let (now, then) = (run("--overlay known.toml", "own", 1), cases(&stored("results")));
    assert_eq!(essentials(&now), essentials(&then));
    // Later releases have more axes.
    for (now, then) in now.iter().zip(&then) {
        for (axis, value) in then["axes"].as_object().unwrap() {
            assert_eq!(&now["axes"][axis], value, "{}", then["id"]);
        }
    }
    run("--overlay generated.toml --strict", "generated", 0);
}
