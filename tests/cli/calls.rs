//! The driver, `--trace` and `repro.c` make the same calls. The record layer sees what arrives.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::support::{Finish, NO_VECTORIZER, cltest_on, layer, repo, with_driver};

/// Each way that a case can call the driver. The fault layer's `crash` is in creating this format.
const TESTS: [&str; 29] = [
    "op = 'read'; addressing = 'clamp'; at = [[0.5, 1.5]]; blocking = false",
    "op = 'read'; mips = 2; lod = 'gradient'; lod_clamp = 'random'; coords = 'normalized'; at = [[0.5, 0.5]]",
    "op = 'write'; images = 2; local_size = [2, 2]",
    "op = 'convert'; mem_flags = 'copy_host_ptr'",
    "op = 'transfer'; pitch = 'padded'; blocking = false",
    "op = 'copy'; profile = true",
    "op = 'copy'; to = 'buffer'",
    "op = 'fill'; data = 'plain'; mips = 2",
    "op = 'map'; mem_flags = 'use_host_ptr'; pitch = 'padded'",
    "op = 'query'; image = '2d_buffer'; mem_flags = 'use_host_ptr'",
    "op = 'create'; mem_flags = 'host_no_access'",
    "op = 'formats'",
    "op = 'formats'; type = 'unorm_int8'",
    "op = 'read'; program = 'binary'; samplers = 2; parameters = 'between'; creation = 'properties'; at = [[0.5, 1.5]]",
    "op = 'write'; program = 'linked'; creation = 'legacy'; relaunch = 'clone'",
    "op = 'write'; program = 'spirv'; image = '3d'; size = '4x4x2'; creation = 'legacy'; upload_from = 'file'",
    "op = 'write'; relaunch = 'update'",
    "op = 'query'; subject = 'samplers'",
    "op = 'query'; subject = 'parameters'",
    "op = 'query'; subject = 'context'",
    "op = 'query'; subject = 'destructors'",
    "op = 'read'; argument = 'short_sampler'; expect_error = 'INVALID_ARG_SIZE'",
    "op = 'fill'; recording = 'other_context'; expect_error = 'INVALID_CONTEXT'",
    "op = 'transfer'; region = { origin = [1, 0], size = [4, 4] }; mem_flags = 'host_read_only'; expect_error = ['INVALID_VALUE', 'INVALID_OPERATION']",
    "op = 'sequence'; objects.pool = { bytes = 8192 }; objects.part = { over = 'pool', offset = 4096, bytes = 256 }; \
     objects.other = { bytes = 256 }; steps = [{ do = 'upload', on = 'part', region = { origin = [8, 1], size = [8, 2] } }, \
     { do = 'download', on = 'part', region = { origin = [0, 1], size = [4, 2] } }, { do = 'copy', on = 'part', to = 'other' }, \
     { do = 'copy', on = 'other', to = 'part', region = { origin = [0, 1], size = [4, 2] } }, { do = 'map_write', on = 'other' }, \
     { do = 'copy', to = 'other' }]",
    "op = 'sequence'; steps = [{ do = 'gate', name = 'gate' }, { do = 'read', after = 'gate', kernel = 'clone' }, \
     { do = 'marker', name = 'marked' }, { do = 'query', of = 'marked' }, { do = 'open', of = 'gate' }]",
    "op = 'sequence'; steps = [{ do = 'marker', name = 'marked' }, { do = 'barrier', queue = 'second', after = 'marked' }, \
     { do = 'migrate', queue = 'second', thread = 'new' }]",
    "op = 'sequence'; objects.p = { bytes = 256 }; objects.q = { bytes = 256 }; steps = [{ do = 'record', name = 'r', steps = [\
     { do = 'fill' }, { do = 'fill', on = 'p' }, { do = 'copy' }, { do = 'copy', to = 'p' }, { do = 'copy', on = 'p', to = 'a' }, \
     { do = 'copy', on = 'p', to = 'q' }, { do = 'copy', on = 'p', to = 'q', region = { origin = [0, 1], size = [4, 2] } }, \
     { do = 'barrier' }, { do = 'read' }] }, { do = 'replay', of = 'r' }, { do = 'release', of = 'r' }]",
    "op = 'sequence'; steps = [{ do = 'upload', memory = 'mapped', name = 'sent' }, { do = 'wait', after = 'sent', by = 'callback' }]",
];

/// A command under the layer `below`, and under the mip layer if its test has mips.
fn layered(mut command: Command, below: &str, keys: &str) -> Command {
    let layers = [below].into_iter().chain(keys.contains("mips").then_some("mip")).map(layer);
    command.env("OPENCL_LAYERS", env::join_paths(layers).unwrap()).envs([NO_VECTORIZER]);
    command
}

/// The calls of `command` from its last queue's creation on, with objects numbered from there.
fn recorded(command: &mut Command, file: &Path) -> (Vec<String>, String) {
    let stderr = command.env("RECORD_LAYER_FILE", file).exits(0).stderr;
    let record = fs::read_to_string(file).unwrap();
    fs::remove_file(file).unwrap();
    let mut numbers = HashMap::new();
    let mut renumber = |word: &str| {
        let Some((start, object)) = word.split_once('@') else { return word.to_owned() };
        let count = numbers.len();
        format!("{start}@{}", numbers.entry(object.to_owned()).or_insert(count))
    };
    let lines = record[record.rfind("clCreateCommandQueue").unwrap()..].lines();
    (
        lines.map(|line| Vec::from_iter(line.split(' ').map(&mut renumber)).join(" ")).collect(),
        stderr,
    )
}

fn function(line: &str) -> &str {
    line.split([' ', '(']).next().unwrap()
}

/// The functions that one test calls, once its three records have been found equal.
fn compare(keys: &str) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    let size = if keys.contains("formats") { "" } else { "size = '4x4'" };
    let keys = keys.replace("; ", "\n");
    fs::write(
        path("p.toml"),
        format!("[defaults]\norder = 'rgba'\ntype = 'signed_int16'\n{size}\n[test.t]\n{keys}"),
    )
    .unwrap();

    // After a crash no single result is in question, so the reproducer has all of the calls.
    let fault = match size {
        "" if keys.contains("unorm_int8") => "depth_formats_missing",
        "" => "too_few_samplers",
        _ if keys.contains("'samplers'") => "sampler_query_none_as_edge",
        _ if keys.contains("'parameters'") => "parameter_image_is_private",
        _ => "crash",
    };
    let mut shrink = layered(cltest_on("intel"), "fault", &keys);
    shrink.env("FAULT_LAYER_FAULT", fault).current_dir(&folder);
    shrink.args(["shrink", "p.toml", "--time-limit", "1e-9", "--out", "."]).exits(0);
    let strict = ["-Wall", "-Wextra", "-Werror", "repro.c", "-lOpenCL", "-o", "repro"];
    Command::new("cc").current_dir(&folder).args(strict).exits(0);

    let run = |seed: &str| {
        let mut run = layered(cltest_on("intel"), "record", &keys);
        run.current_dir(&folder).args(["run", "minimal.toml", "--trace", "--jobs", "1"]);
        recorded(run.args(["--seed", seed, "--out", seed]), &path("record"))
    };
    let (driver, trace) = run("0");
    let (mut repro, _) = recorded(
        &mut layered(with_driver("intel", path("repro")), "record", &keys),
        &path("record"),
    );
    // A reproducer ends at a wrong result or an expected error. The case then waits and tidies.
    let ends_early = fault != "crash" || keys.contains("expect_error");
    let tidying = driver
        .iter()
        .rev()
        .take_while(|line| ends_early && !line.contains("clEnqueue") && !line.contains("clGet"))
        .count();
    // These reproducers end at a wrong sampler, or at a call that is neither a command nor a question.
    let ends_anywhere = ["'samplers'", "argument", "recording"].iter().any(|it| keys.contains(it));
    let tidying = if ends_anywhere { driver.len() - repro.len() } else { tidying };
    // A case with sequences waits once more, after the last of them.
    let is_sequence = keys.contains("sequence");
    let is_wait = |line: &&String| is_sequence && ["clFlush", "clFinish"].contains(&function(line));
    let tidying = tidying + driver.iter().rev().take_while(is_wait).count();
    // With several queues, the reproducer goes on to repeat the sequence. After questions about
    // features, it asks whether the device is like the one that failed.
    let goes_on = keys.contains("queue") || fault == "depth_formats_missing";
    repro.truncate(if goes_on { driver.len() - tidying } else { usize::MAX });
    // Where mapped memory lies in its page is the driver's choice.
    let words = |lines: &[String]| {
        let all = lines.iter().flat_map(|line| line.split(' ')).map(String::from);
        Vec::from_iter(all.filter(|word| !(keys.contains("mapped") && word.starts_with('+'))))
    };
    assert_eq!(words(&driver[..driver.len() - tidying]), words(&repro), "{keys}");
    let has_data = !ends_early && !keys.contains("subject");
    assert!(!has_data || run("1").0 != repro, "other data must give another record");

    // The trace has the reproducer's own words, in its order.
    let trace = Vec::from_iter(
        trace[trace.rfind("clCreateCommandQueue").unwrap()..]
            .lines()
            .filter(|line| line.starts_with("cl")),
    );
    let source = fs::read_to_string(path("repro.c")).unwrap();
    let source = Vec::from_iter(source.split_whitespace()).join(" ");
    let start = if is_sequence { "void run_sequence" } else { "void reproduce" };
    let mut rest = &source[source.find(start).unwrap()..];
    for line in &trace[..trace.len() - tidying] {
        // A sequence's arguments pass through `temporary`.
        let call = if is_sequence { function(line) } else { line.split(" -> ").next().unwrap() };
        rest = rest.split_once(call).unwrap_or_else(|| panic!("{keys}: repro.c lacks {call}")).1;
    }
    // The mip layer makes calls of its own, and an extension's functions pass no layer.
    if !keys.contains("mips") {
        let traced = trace.iter().map(|line| function(line)).filter(|it| !it.ends_with("KHR"));
        assert!(traced.eq(driver.iter().map(|line| function(line))), "{keys}");
    }
    trace.iter().map(|line| function(line).to_owned()).collect()
}

#[test]
fn the_driver_the_trace_and_the_reproducer_make_the_same_calls() {
    let called = BTreeSet::from_iter(TESTS.into_iter().flat_map(compare));
    let table = fs::read_to_string(repo("src/command/cl.rs")).unwrap();
    let described =
        table.lines().filter(|line| line.starts_with("    cl")).map(|line| function(line.trim()));
    let uncalled = Vec::from_iter(described.filter(|name| !called.contains(*name)));
    assert_eq!(uncalled, [""; 0]);
}

#[test]
fn a_trace_has_opencls_own_names() {
    let folder = TempDir::new().unwrap();
    let keys = "op = 'fill'\norder = 'rgba'\ntype = 'unorm_int8'\nsize = '2x2'\nregion = 'whole'\ncolors = [[0, 0.25, 1, 1]]";
    fs::write(folder.path().join("p.toml"), format!("[test.t]\n{keys}")).unwrap();
    let mut run = cltest_on("intel");
    let trace = run.current_dir(&folder).args(["run", "p.toml", "--trace"]).exits(0).stderr;
    insta::assert_snapshot!(
        Vec::from_iter(trace.lines().filter(|line| line.starts_with("cl"))).join("\n")
    );
}
