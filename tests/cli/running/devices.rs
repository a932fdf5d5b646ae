//! Finding and choosing a device.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::workspace::{TRANSFERS, Workspace};
use crate::support::{Finish, cltest, cltest_on, cltest_with_fault, with_driver};

/// A workspace whose `vendors` folder holds Intel's runtime and PoCL.
fn two_drivers() -> Workspace {
    let workspace = Workspace::new(TRANSFERS);
    fs::create_dir(workspace.path("vendors")).unwrap();
    for driver in ["intel", "pocl"] {
        let mut copy = with_driver(driver, "sh");
        copy.args(["-c", r#"cp "$OCL_ICD_VENDORS"/*.icd vendors"#]);
        workspace.here(copy, "").exits(0);
    }
    workspace
}

fn on_both(workspace: &Workspace, arguments: &str) -> Command {
    let mut command = workspace.here(cltest(), arguments);
    command.env("OCL_ICD_VENDORS", workspace.path("vendors"));
    command
}

fn listed(mut command: Command) -> Vec<Value> {
    serde_json::from_str(&command.exits(0).stdout).unwrap()
}

/// The message of a refusal, with the devices that it lists unnamed.
fn refusal(command: &mut Command, status: i32) -> String {
    let unnamed = |line: &str| match line.split_once(": ") {
        Some((index, _)) if index.trim().parse::<u8>().is_ok() => format!("{index}: DEVICE\n"),
        _ => format!("{line}\n"),
    };
    command.exits(status).stderr.lines().map(unnamed).collect()
}

#[test]
fn without_a_driver_or_a_loader_a_run_says_how_to_get_one() {
    let workspace = Workspace::new(TRANSFERS);
    insta::assert_snapshot!(workspace.here(cltest(), "run plan.toml").exits(3).stderr);
    assert!(!workspace.path("cltest-results").exists());

    // An empty file that is found first stands for a missing library.
    ["libOpenCL.so", "libOpenCL.so.1"].iter().for_each(|name| workspace.write(name, ""));
    let mut command = workspace.cltest("devices");
    let refusal = command.env("LD_LIBRARY_PATH", workspace.path("")).exits(3).stderr;
    insta::assert_snapshot!("no_loader", refusal);
}

#[test]
fn a_device_is_chosen_by_index_or_name() {
    let workspace = two_drivers();
    let all = listed(on_both(&workspace, "devices --json"));
    assert_eq!(all.len(), 2);
    assert_eq!(listed(on_both(&workspace, "devices --json --device 1"))[0]["name"], all[1]["name"]);

    on_both(&workspace, "run plan.toml --out out --where type=float --device PORTABLE").exits(0);
    assert!(workspace.read("out/results.jsonl").contains("Portable Computing Language"));

    let refusals = [("2", 3), ("t", 2)].map(|(device, status)| {
        refusal(&mut on_both(&workspace, &format!("devices --device {device}")), status)
    });
    insta::assert_snapshot!(refusals.concat());
}

#[test]
fn a_device_without_images_is_refused() {
    let workspace = Workspace::new(TRANSFERS);
    let mut command =
        workspace.here(cltest_with_fault("intel", "no_image_support"), "run plan.toml");
    insta::assert_snapshot!(refusal(&mut command, 3));
}

#[test]
fn a_full_standard_output_is_an_error() {
    let mut command = cltest_on("intel");
    command.arg("devices").stdout(fs::File::create("/dev/full").unwrap());
    insta::assert_snapshot!(command.exits(3).stderr);
}

#[test]
fn the_variables_of_the_khronos_cts_choose_a_device() {
    let workspace = two_drivers();
    let mut command = on_both(&workspace, "devices");
    command.env("CL_PLATFORM_INDEX", "1").env("CL_DEVICE_INDEX", "0");
    let list = command.env("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_CPU").exits(0).stdout;
    assert!(list.lines().any(|it| it.starts_with("1: ") && it.ends_with("[default]")), "{list}");

    insta::assert_snapshot!(refusal(workspace.run("").env("CL_DEVICE_TYPE", "gpu"), 3));
    insta::assert_snapshot!(
        workspace.run("").env("CL_DEVICE_INDEX", "first").exits(2).stderr,
        @r#"error: CL_DEVICE_INDEX is "first", but must be a number"#
    );
}

#[test]
fn a_saved_device_lists_the_same_cases_without_its_driver() {
    let workspace = Workspace::new("[test.t]\nop = 'read'");
    let saved = workspace.cltest("devices --json").exits(0).stdout;
    workspace.write("saved.json", &format!("\u{feff}{}", saved.replace('\n', "\r\n")));
    let cases = workspace.here(cltest(), "list plan.toml --device saved.json").exits(0).stdout;
    assert!(cases.contains(".srgba."), "{cases}");
    assert_eq!(cases, workspace.cltest("list plan.toml --device 0").exits(0).stdout);

    // As PowerShell redirects it.
    let utf16 =
        format!("\u{feff}{saved}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(workspace.path("saved.json"), utf16).unwrap();
    assert_eq!(
        workspace.here(cltest(), "list plan.toml --device saved.json").exits(0).stdout,
        cases
    );

    workspace.write("saved.json", &" ".repeat(5 << 20));
    insta::assert_snapshot!(
        workspace.here(cltest(), "list plan.toml --device saved.json").exits(2).stderr,
        @"error: no device in saved.json: it is larger than 4 MiB; save one with `cltest devices --json --device N`"
    );
    workspace.write("saved.json", "[]");
    insta::assert_snapshot!(
        workspace.here(cltest(), "list plan.toml --device saved.json").exits(2).stderr,
        @"error: no device in saved.json: the list is empty; save one with `cltest devices --json --device N`"
    );
}

#[test]
fn formats_are_listed_by_order() {
    let list = cltest_on("intel").args(["devices", "--formats"]).exits(0).stdout;
    let mut lines = list.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    assert!(lines.any(|words| words == ["srgba", "unorm_int8"]), "{list}");
}
