//! What `cltest run` does with its arguments.

use std::fs;
use std::process::Stdio;

use serde_json::Value;

use super::workspace::{TRANSFERS, VICTIM, WRONG, Workspace, timeless};
use crate::support::{self, Finish, cltest, cltest_on, with_driver};

/// With random sizes and data. PoCL fails the half of these that have no alpha.
const READS: &str = r#"
[test.t]
op = "read"
order = ["R", "RGBA"]
type = ["signed_int8", "signed_int16", "signed_int32"]
"#;

#[test]
fn a_run_writes_a_line_for_itself_each_case_and_its_end() {
    let workspace = Workspace::new(TRANSFERS);
    let finished = workspace.cltest("run plan.toml --seed 18446744073709551615").exits(0);
    assert!(finished.stdout.contains("cltest-results/0001"), "{}", finished.stdout);
    assert!(finished.stderr.starts_with("0/5 cases\n"), "{}", finished.stderr);

    let journal = workspace.read("cltest-results/0001/results.jsonl");
    let lines: Vec<Value> = journal.lines().map(|line| line.parse().unwrap()).collect();
    let [run, cases @ .., end] = &lines[..] else { panic!("{journal}") };
    assert_eq!([&run["kind"], &run["seed"], &end["kind"]], ["run", "18446744073709551615", "end"]);
    assert!(run["cases"] == 5 && cases.len() == 5);
    assert!(cases.iter().all(|case| case["verdict"] == "ok" && case["samples"].as_u64() > Some(0)));

    workspace.cltest(&format!("run plan.toml --case {VICTIM}")).exits(0);
    assert_eq!(support::cases(&workspace.path("cltest-results/0002")).len(), 1);
}

#[test]
fn results_are_the_same_for_any_jobs_any_shards_and_a_case_alone() {
    let workspace = Workspace::new(READS);
    let mut runs = 0;
    let mut run = |arguments: &str| {
        runs += 1;
        let arguments = format!("run plan.toml --out {runs} {arguments}");
        workspace.here(cltest_on("pocl"), &arguments).finish();
        timeless(support::cases(&workspace.path(&runs.to_string())))
    };
    let whole = run("--jobs 1");
    let failures: Vec<_> = whole.iter().filter(|case| case["outcome"] == "fail").collect();
    assert_eq!((whole.len(), failures.len()), (6, 3));

    assert_eq!(run("--jobs 5 --workers 2"), whole);
    assert_eq!(timeless([run("--shard 1/2"), run("--shard 2/2")].concat()), whole);
    let id = failures[2]["id"].as_str().unwrap();
    assert_eq!(run(&format!("--case {id}")), [failures[2].clone()]);
    assert_ne!(run(&format!("--case {id} --seed 1"))[0]["failure"], failures[2]["failure"]);

    let merged = workspace.here(cltest(), "report 3 4 --format cts-json").exits(1).stdout;
    assert_eq!(merged.matches("plan.t.read").count(), 6);
    assert!(!merged.contains("incomplete"), "{merged}");
}

#[test]
fn the_rerun_command_reproduces_a_failure_through_a_shell() {
    let workspace = Workspace::new("");
    let (plan, overlay) = ("it's a $plan; é.toml", "an \"overlay\".toml");
    workspace.write(plan, READS);
    workspace.write(overlay, "[test.t]\nrepeat = 2");
    let arguments = "run --out out --seed 9 --set size=max --max-memory 8MiB --pedantic \
                     --where order=r --where type=signed_int32";
    workspace.here(cltest_on("pocl"), arguments).args([plan, "--overlay", overlay]).exits(1);

    let first = workspace.only_failure(1);
    let mut shell = with_driver("pocl", "sh");
    shell.args(["-c", first["rerun"].as_str().unwrap()]);
    workspace.here(shell, "").exits(1);
    let second = support::cases(&workspace.path("cltest-results/0001"));
    assert_eq!(timeless(second), timeless(vec![first]));
}

#[test]
fn a_kernel_is_built_once_for_all_of_its_cases() {
    let workspace = Workspace::new(READS);
    let trace = workspace.run("--jobs 3 --workers 1 --set size=4x4 --trace").exits(0).stderr;
    assert_eq!(trace.matches("clBuildProgram").count(), 1, "{trace}");
}

#[test]
fn no_case_starts_beside_one_that_fills_the_memory_cap() {
    let test = "op = 'create'\norder = 'RGBA'\ntype";
    let plan =
        format!("[test.a]\ntimeout = 0.5\n{test} = 'signed_int16'\n[test.b]\n{test} = 'float'");
    let workspace = Workspace::new(&plan);
    workspace.write("known.toml", "[[rule]]\ncases = '*.a.*'\nexpect = 'timeout'\nreason = 'r'");
    workspace.run_with("hang", "--overlay known.toml --jobs 2 --max-memory 2MiB").exits(0);
    let journal = workspace.read("out/results.jsonl");
    assert!(journal.find("plan.a.create").unwrap() < journal.find("plan.b.create").unwrap());
}

#[test]
fn fail_fast_stops_at_the_first_regression_and_can_be_resumed() {
    let workspace = Workspace::new(&format!("{WRONG}profile = [true, false]"));
    let finished = workspace.run("--fail-fast").exits(1);
    assert!(finished.stdout.contains("INCOMPLETE"), "{}", finished.stdout);
    insta::assert_snapshot!(
        finished.stderr.lines().last().unwrap(),
        @"stopped by --fail-fast; to run the rest, add --resume --out out"
    );
    assert_eq!(workspace.only_failure(1)["reproduced"], true);
    workspace.run("--resume").exits(1);
    assert_eq!(workspace.cases().len(), 2);
}

#[test]
fn an_unexpected_pass_fails_only_a_strict_run() {
    for (strict, status) in [("", 0), ("--strict", 1)] {
        let workspace = Workspace::new(TRANSFERS);
        workspace.write("known.toml", "[[rule]]\ncases = '*'\nexpect = 'fail'\nreason = 'r'");
        workspace.run(&format!("--overlay known.toml --case {VICTIM} {strict}")).exits(status);
        assert_eq!(workspace.cases()[0]["verdict"], "fixed");
    }
}

#[test]
fn a_rule_that_matches_nothing_is_stale_unless_it_is_for_other_plans() {
    let targets = [
        ("dead", "where = { type = 'float' }\ncases = 'plan.misspelt.*'"),
        ("another plan", "cases = 'other.*'"),
        ("another op", "where = { op = 'fill' }"),
        ("another image", "where = { op = 'transfer', image = '3d' }"),
        ("another pitch", "where = { pitch = 'padded' }"),
    ];
    let rule =
        |(reason, target)| format!("[[rule]]\n{target}\nexpect = 'fail'\nreason = '{reason}'\n");
    let stale = |overlays: &str, arguments| {
        let workspace = Workspace::new(&format!("overlays = [{overlays}]\n{TRANSFERS}"));
        workspace.write("acme.toml", &targets.map(rule).concat());
        let summary = workspace.run(arguments).exits(0).stdout;
        let reasons = targets.iter().map(|(reason, _)| *reason);
        Vec::from_iter(reasons.filter(|reason| summary.contains(&format!("no case ({reason})"))))
    };
    assert_eq!(stale("'a*.toml'", ""), ["dead"]);
    let all = ["dead", "another op", "another image", "another pitch"];
    assert_eq!(stale("'acme.toml'", ""), all);
    assert_eq!(stale("'a*.toml'", "--overlay acme.toml"), all);
}

#[test]
fn a_summary_spells_out_one_rerun_command_and_shortens_the_others() {
    let illegal = "[test.legal]\nop = 'create'\norder = 'RGBA'\ntype = 'FLOAT'\nexpect_error = -30";
    let summary = Workspace::new(&format!("{WRONG}{illegal}")).run("--jobs 1").exits(1).stdout;
    let reruns = Vec::from_iter(summary.lines().filter_map(|it| it.strip_prefix("   rerun     ")));
    let [whole, short] = reruns[..] else { panic!("{summary}") };
    assert!(whole.ends_with("' --case plan.legal.create.2d.rgba.float"), "{whole}");
    assert_eq!(short, "... --case plan.wrong.read.2d.rgba.float.size=1x1.jitter=false");
}

#[test]
fn a_note_fails_only_a_pedantic_run() {
    // Intel's runtime writes NaN as the largest code.
    let plan = "[test.t]\nop = 'write'\norder = 'RGBA'\ntype = 'UNORM_INT8'\nsize = '1x1'\n\
                colors = [[nan, 0, 0, 0]]";
    for (pedantic, status) in [("", 0), ("--pedantic", 1)] {
        let workspace = Workspace::new(plan);
        workspace.run(pedantic).exits(status);
        assert!(workspace.cases()[0].to_string().contains("non_finite_write"));
    }
}

#[test]
fn a_run_that_tests_nothing_exits_4_and_so_do_its_shards() {
    let workspace = Workspace::new(&format!("{TRANSFERS}requires = ['cl_acme_nothing']"));
    for shard in ["", "--shard 1/2"] {
        let none = workspace.run(&format!("--case nothing {shard}")).exits(4).stderr;
        assert!(none.contains("error: no case ran: none is selected on "), "{none}");
        assert!(!workspace.path("out").exists());
    }
    let skipped = workspace.run("").exits(4).stderr;
    assert!(skipped.ends_with("error: no case ran: all were skipped\n"), "{skipped}");
    for shard in [1, 2] {
        let arguments = format!("run plan.toml --case {VICTIM} --shard {shard}/2");
        workspace.cltest(&arguments).exits(4);
    }
}

#[test]
fn a_template_that_does_not_render_is_refused_before_anything_runs() {
    let workspace = Workspace::new(&format!("{TRANSFERS}{WRONG}template = 'own.cl.j2'"));
    workspace.write("own.cl.j2", "{{ vars.missing.part }}");
    let refusal = workspace.run("").exits(2).stderr;
    assert!(refusal.contains("own.cl.j2") && refusal.matches("error: ").count() == 1, "{refusal}");
    assert!(!workspace.path("out").exists());
}

#[test]
fn a_bad_argument_is_refused_without_a_driver() {
    let workspace = Workspace::new(TRANSFERS);
    let arguments = [
        "--jobs 0",
        "--workers 100000",
        "--timeout 0",
        "--timeout nan",
        "--max-memory 512",
        "--resume",
        "--device saved.json",
    ];
    let refusals = arguments.map(|arguments| {
        let refusal = workspace.here(cltest(), &format!("run plan.toml {arguments}")).exits(2);
        refusal.stderr.split("\n\n").next().unwrap().trim_end().to_owned()
    });
    insta::assert_snapshot!(refusals.join("\n"));
    let worker = cltest().arg("worker").exits(2).stderr;
    assert!(worker.starts_with("error: only cltest itself starts a worker"), "{worker}");
}

#[test]
fn an_unwritable_folder_exits_3() {
    let refusal = Workspace::new(TRANSFERS).cltest("run plan.toml --out plan.toml/out").exits(3);
    insta::assert_snapshot!(
        refusal.stderr,
        @"error: cannot write results to plan.toml/out: Not a directory (os error 20)"
    );
}

#[test]
fn closed_pipes_change_neither_results_nor_status() {
    let workspace = Workspace::new(WRONG);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = workspace.run("--trace");
    command.stdout(writer.try_clone().unwrap()).stderr(writer);
    assert_eq!(command.status().unwrap().code(), Some(1));
    workspace.only_failure(1);
}

#[test]
fn a_terminal_gets_a_bar_in_place_of_lines() {
    let workspace = Workspace::new(TRANSFERS);
    let mut terminal = with_driver("intel", "script");
    terminal.args(["-qec", r#""$CLTEST" run plan.toml"#, "/dev/null"]).stdin(Stdio::null());
    terminal.env("CLTEST", env!("CARGO_BIN_EXE_cltest")).env("TERM", "xterm");
    let shown = workspace.here(terminal, "").exits(0).stdout;
    assert!(shown.contains('░') && shown.contains("/5 cases"), "{shown}");
}

#[test]
fn render_prints_one_program_without_a_driver() {
    let workspace = Workspace::new(&format!("{READS}build_options = '-DX=1'"));
    let source = workspace.here(cltest(), "render plan.toml").exits(0).stdout;
    assert!(source.contains("-DX=1") && source.contains("read_imagei"), "{source}");

    workspace.here(cltest(), "render plan.toml --case nothing").exits(4);
    let several = "render plan.toml --set type=float,signed_int8 --set build_options=";
    insta::assert_snapshot!(workspace.here(cltest(), several).exits(2).stderr);
}

#[test]
fn completions_cover_the_commands_that_are_for_users() {
    let workspace = Workspace::new("");
    let script = cltest().args(["completions", "bash"]).exits(0).stdout;
    fs::write(workspace.path("cltest.bash"), script).unwrap();
    let complete = |line: &str| {
        let program = r#". ./cltest.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                         _cltest cltest "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", program, "bash"]);
        workspace.here(bash, line).exits(0).stdout
    };
    assert_eq!(complete("cltest run --max"), "--max-memory\n");
    assert_eq!(complete("cltest dev"), "devices\n");
    assert_eq!(complete("cltest w"), "\n");
}
