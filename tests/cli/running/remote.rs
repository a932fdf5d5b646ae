//! `--remote`: a board gives the same results, and what happens to its link is not laid to the driver.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::workspace::{TRANSFERS, VICTIM, WRONG, Workspace, send, timeless, wait_until};
use crate::support::{Finish, cltest, repo, with_driver};

const CLTEST: &str = env!("CARGO_BIN_EXE_cltest");
/// Some hundred quick cases.
const MANY: &str = "[test.t]\nop = 'transfer'\nimage = ['2d', '3d']\nsize = '9'\nrepeat = 10";

/// Gives `command` a board that is a shell script. In it, `$CLTEST` is the program, and `$TRY` counts
/// the connections from 1.
fn on_board(workspace: &Workspace, mut command: Command, script: &str) -> Command {
    let count = "echo >>tries; TRY=$(wc -l <tries)";
    workspace.write("board.sh", &format!("CLTEST='{CLTEST}'; {count}\n{script}"));
    command.args(["--remote", "bash board.sh"]);
    command
}

const PLAIN: &str = r#"exec "$CLTEST" "$@""#;

fn tries(workspace: &Workspace) -> usize {
    workspace.read("tries").lines().count()
}

/// The records, without the commands that name a board.
fn results(workspace: &Workspace) -> Vec<Value> {
    let mut cases = timeless(workspace.cases());
    cases.iter_mut().for_each(|case| _ = case.as_object_mut().unwrap().remove("rerun"));
    cases
}

fn in_background(mut command: Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// The workspace's processes that have this last argument.
fn running(workspace: &Workspace, role: &str) -> Vec<String> {
    let has_role = |pid: &String| {
        fs::read_to_string(format!("/proc/{pid}/cmdline"))
            .is_ok_and(|it| it.ends_with(&format!("\0{role}\0")))
    };
    workspace.processes().into_iter().filter(has_role).collect()
}

#[test]
fn smoke_gives_the_same_results_through_sshd_with_or_without_a_terminal() {
    let cache = tempfile::tempdir().unwrap();
    let run = |remote: &str| {
        let workspace = Workspace::new("");
        let mut command = workspace.here(with_driver("pocl", repo("scripts/with-sshd")), "sh -c");
        command.env("POCL_CACHE_DIR", cache.path());
        command.args([&format!(r#""$0" run builtin:smoke --out out {remote}"#), CLTEST]);
        let summary = command.exits(0).stdout;
        assert_eq!(summary.contains("(x86_64 linux)"), !remote.is_empty(), "{summary}");
        // A crash's log has addresses in it.
        let verdicts = |case: &Value| {
            ["id", "verdict", "outcome", "reason", "samples"].map(|key| case[key].clone())
        };
        Vec::from_iter(workspace.cases().iter().map(verdicts))
    };
    let native = run("");
    assert!(native.iter().any(|case| case[2] == "crash") && native.len() > 80);
    for options in ["", "-tt"] {
        assert_eq!(
            run(&format!(r#"--remote "ssh {options} -F $LOOPBACK_SSH_CONFIG board $0""#)),
            native
        );
    }
}

#[test]
fn a_board_needs_no_plan_template_or_compiler_and_may_chatter() {
    let workspace = Workspace::new(
        "[test.t]\nop = 'read'\norder = 'rgba'\ntype = 'float'\nsize = '9x7'\nprogram = ['source', 'spirv']\ntemplate = 'own.cl.j2'",
    );
    workspace.write("own.cl.j2", "{% extends 'read.cl.j2' %}");
    let script = r#"
        printf 'Welcome\nno ending'; echo 'a warning' >&2
        while sleep 0.01 && kill -0 $$; do printf '{"Finished": 1}\n@cltest \377'; done 2>&- &
        cd / && PATH=/nowhere exec "$CLTEST" "$@""#;
    on_board(&workspace, workspace.run(""), script).exits(0);
    assert_eq!(Vec::from_iter(workspace.cases().iter().map(|case| &case["outcome"])), ["pass"; 2]);
    assert_eq!(tries(&workspace), 1);
    assert!(
        ["Welcome", "a warning"].iter().all(|it| workspace.read("out/driver.log").contains(it))
    );
}

#[test]
fn a_crash_or_a_hang_on_a_board_costs_one_case_and_leaves_no_process() {
    for (fault, outcome, reason) in
        [("crash", "crash", "SIGSEGV"), ("hang", "timeout", "no result in 2 s")]
    {
        let workspace = Workspace::new(TRANSFERS);
        on_board(&workspace, workspace.run_with(fault, "--jobs 4 --workers 1 --timeout 2"), PLAIN)
            .exits(1);
        let case = workspace.only_failure(5);
        assert_eq!([&case["id"], &case["outcome"]], [VICTIM, outcome]);
        assert!(case["reason"].as_str().unwrap().contains(reason), "{case}");
        assert_eq!(case["log"] == "fault_layer: crashing", fault == "crash");
        assert_eq!((tries(&workspace), workspace.processes()), (1, vec![]));
    }
}

#[test]
fn a_link_that_is_cut_or_damaged_at_any_moment_changes_no_result() {
    let native = Workspace::new(MANY);
    native.run("").exits(0);
    let workspace = Workspace::new(MANY);
    // While the devices are listed, in mid-report, in mid-order, and by the loss of one line.
    let script = r#"
        case $TRY in
          1) "$CLTEST" "$@" | { sed -u 2q; kill $$; pkill -P $$; } ;;
          2) "$CLTEST" "$@" | { sed -u '/Finished/q'; head -c 100; pkill -P $$; } ;;
          3) exit 255 ;;
          4) stdbuf -o0 head -c 260000 | "$CLTEST" "$@" ;;
          5) "$CLTEST" "$@" | sed -u 330d ;;
          *) exec "$CLTEST" "$@" ;;
        esac"#;
    let finished = on_board(&workspace, workspace.run("--jobs 2"), script).exits(0);
    assert_eq!(
        (results(&workspace), tries(&workspace)),
        (results(&native), 6),
        "{}",
        finished.stderr
    );
    assert!(finished.stderr.contains("a message on the link was damaged"), "{}", finished.stderr);
    assert!(
        finished.stdout.contains("the link or a worker was lost 3 times"),
        "{}",
        finished.stdout
    );
}

#[test]
fn killing_the_remote_end_changes_no_result() {
    let workspace = Workspace::new(
        "[test.t]\nop = 'transfer'\nimage = ['2d', '3d']\nsize = ['3', '5', '9', '11']",
    );
    // The orders are slowed until all the kills are done, so that the run outlasts them.
    let script = r#"
        slowly() { while [ ! -e done ] && read -r line; do printf '%s\n' "$line"; sleep 0.02; done; cat; }
        exec "$CLTEST" "$@" < <(slowly)"#;
    let mut run = in_background(on_board(&workspace, workspace.run("--jobs 2"), script));
    let lines = |file| workspace.read(file).lines().count();
    for (signal, roles) in
        [("KILL", &["worker", "agent"][..]), ("KILL", &["worker"]), ("TERM", &["agent"])]
    {
        // The cases that were running at one loss must have their results before the next.
        let results = lines("out/results.jsonl");
        wait_until("the run goes on", || lines("out/results.jsonl") > results + 20);
        let losses = lines("out/losses.jsonl");
        send(signal, &Vec::from_iter(roles.iter().flat_map(|role| running(&workspace, role))));
        wait_until("the loss is seen", || lines("out/losses.jsonl") > losses);
    }
    workspace.write("done", "");
    assert!(run.wait().unwrap().success());
    let cases = workspace.cases();
    assert_eq!(
        BTreeSet::from_iter(cases.iter().map(|case| case["outcome"].as_str())),
        [Some("pass")].into()
    );
    assert_eq!(
        cases.len(),
        workspace.cltest("list plan.toml --device 0").exits(0).stdout.lines().count()
    );
    wait_until("no process is left", || workspace.processes().is_empty());
}

#[test]
fn a_case_that_takes_the_board_down_twice_fails_alone() {
    let workspace = Workspace::new(TRANSFERS);
    on_board(&workspace, workspace.run_with("kills_parent", "--jobs 4 --workers 1"), PLAIN)
        .exits(1);
    let case = workspace.only_failure(5);
    assert_eq!([&case["id"], &case["outcome"], &case["verdict"]], [VICTIM, "crash", "regression"]);
    assert!(
        case["reason"].as_str().unwrap().starts_with("twice during this case, the link"),
        "{case}"
    );
    assert_eq!(workspace.read("out/losses.jsonl").lines().count(), 2);
}

#[test]
fn a_board_that_stays_down_ends_the_run_and_its_suspect_is_remembered() {
    let workspace = Workspace::new(TRANSFERS);
    let once = format!("[ $TRY = 1 ] || {{ echo 'No route to host' >&2; exit 255; }}\n{PLAIN}");
    let run = |arguments| {
        on_board(&workspace, workspace.run_with("kills_parent", arguments), &once).finish()
    };
    let stopped = run("--reconnect 1s");
    assert_eq!(stopped.status, Some(3));
    for words in ["did not come back within 1s", "remote: No route to host", "--resume --out out"] {
        assert!(stopped.stderr.contains(words), "{}", stopped.stderr);
    }
    assert!(workspace.cases().iter().all(|case| case["outcome"] == "pass"));

    // The second time is in another part of the run, and the board is not needed to record it.
    workspace.write("tries", "");
    run("--reconnect 1s --resume");
    assert!(
        workspace.cases().iter().any(|case| case["id"] == VICTIM && case["outcome"] == "crash")
    );
    on_board(&workspace, workspace.run_with("kills_parent", "--resume"), PLAIN).finish();
    assert_eq!(workspace.only_failure(5)["id"], VICTIM);
}

#[test]
fn a_board_that_comes_back_with_another_driver_is_refused() {
    let workspace = Workspace::new(TRANSFERS);
    let other = repo("scripts/with-driver").display().to_string();
    let script = format!("[ $TRY = 1 ] || exec '{other}' pocl \"$CLTEST\" \"$@\"\n{PLAIN}");
    let stopped =
        on_board(&workspace, workspace.run_with("kills_parent", "--reconnect 0.1"), &script)
            .exits(3);
    assert!(stopped.stderr.contains("it has another build of the driver"), "{}", stopped.stderr);
}

#[test]
fn a_silent_link_is_no_timeout_outlasts_a_budget_and_both_ends_give_it_up() {
    let workspace = Workspace::new(MANY);
    // The first agent is out of the host's reach, and its pipes stay open.
    let script = r#"
        [ $TRY = 1 ] || exec "$CLTEST" "$@"
        exec 3<&0
        { cat <&3; exec sleep 60; } | "$CLTEST" "$@" | { sed -u '/Started/q'; pkill -STOP -x cat -g $(ps -o pgid= $$); exec sleep 60; } &
        wait"#;
    let mut run =
        on_board(&workspace, workspace.run("--timeout 5 --budget 20s --where order=rgba"), script);
    let mut run = in_background({
        std::os::unix::process::CommandExt::process_group(&mut run, 0);
        run
    });
    assert!(run.wait().unwrap().success());
    assert!(workspace.read("out/losses.jsonl").contains("the board was silent for 30 s"));
    wait_until("the first agent has left", || running(&workspace, "worker").is_empty());
    send("KILL", &workspace.processes());
}

#[test]
fn a_wait_for_the_hosts_compiler_is_no_timeout() {
    let workspace = Workspace::new(
        "[test.t]\nop = 'read'\norder = 'rgba'\ntype = 'float'\nsize = '2x2'\nprogram = 'spirv'",
    );
    let script = r#"
        late() { while read -r line; do [[ $line != *Compiled* ]] || sleep 9; printf '%s\n' "$line"; done; }
        exec "$CLTEST" "$@" < <(late)"#;
    on_board(&workspace, workspace.run("--timeout 8"), script).exits(0);
}

#[test]
fn a_hunt_keeps_its_finding_if_the_board_is_lost_before_that_is_shrunk() {
    let workspace = Workspace::new(WRONG);
    let hunt = workspace.cltest("hunt plan.toml --out out --reconnect 0.1");
    on_board(&workspace, hunt, &format!("[ $TRY = 1 ] || exit 255\n{PLAIN}")).exits(3);
    assert_eq!(workspace.only_failure(1)["verdict"], "regression");
    assert_eq!(fs::read_dir(workspace.path("out/findings")).unwrap().count(), 1);
}

#[test]
fn a_second_loss_does_not_fail_a_case_that_only_waited_at_the_first() {
    let workspace = Workspace::new(MANY);
    // Each time, the link ends when the ninth case has started.
    let script = r#"
        [ $TRY -le 3 ] || exec "$CLTEST" "$@"
        finished=0
        while read -r line; do
          printf '%s\n' "$line"
          [[ $line != *Finished* ]] || ((++finished))
          [[ $line != *Started* || $finished -lt 8 ]] || exit
        done < <("$CLTEST" "$@" <&0)"#;
    let finished = on_board(&workspace, workspace.run("--jobs 1"), script).exits(0);
    assert!(finished.stdout.contains("lost 3 times"), "{}", finished.stdout);
}

#[test]
fn a_board_that_cannot_be_used_says_why() {
    let old = "[ $1 = --version ] && echo cltest 0.1.0 || echo \"error: unrecognized subcommand '$1'\" >&2";
    let ours = concat!("but this is ", env!("CARGO_PKG_VERSION"), " (build ");
    for (script, words) in [
        (
            r#""$CLTEST" "$@" | sed -u 's/version [^ ]*/version 9.9.9/'"#,
            &["has cltest 9.9.9 (build ", ours][..],
        ),
        (old, &["has cltest 0.1.0, ", ours]),
        ("./cltest", &["`bash board.sh` ended (exit status: 127)", "remote: ", "No such file"]),
        (r#""$CLTEST" "$@" </dev/null"#, &["its standard input is closed"]),
        (PLAIN, &["no OpenCL device on the board"]),
    ] {
        let workspace = Workspace::new("");
        let error =
            on_board(&workspace, workspace.here(cltest(), "devices"), script).exits(3).stderr;
        assert!(words.iter().all(|it| error.contains(it)), "{error}");
    }
    for (command, status, words) in
        [(" ", 2, "is empty"), ("ssh 'a", 2, "not closed"), ("no-such-program", 3, "cannot be run")]
    {
        assert!(
            cltest().args(["devices", "--remote", command]).exits(status).stderr.contains(words)
        );
    }
}

#[test]
fn a_board_may_start_cltest_through_a_dynamic_loader() {
    let workspace = Workspace::new(TRANSFERS);
    let script = r#"exec /lib64/ld-linux-x86-64.so.2 --library-path /nowhere "$CLTEST" "$@""#;
    on_board(&workspace, workspace.run(""), script).exits(0);
}

#[test]
fn the_jobs_follow_the_board() {
    let workers = |script| {
        let workspace = Workspace::new(TRANSFERS);
        let run = workspace.run("--trace --set op=transfer,read");
        on_board(&workspace, run, script).exits(0).stderr.matches("clCreateCommandQueue").count()
    };
    let on_one_core = r#"exec taskset -c $(ps -o psr= $$) "$CLTEST" "$@""#;
    let cores = std::thread::available_parallelism().unwrap().get();
    assert_eq!([workers(on_one_core), workers(PLAIN)], [1, cores.min(2)]);
}

#[test]
fn a_failure_on_a_board_is_hunted_rerun_and_shrunk_there() {
    let workspace = Workspace::new(WRONG);
    // Only the board has a driver.
    let script =
        format!("exec '{}' intel \"$CLTEST\" \"$@\"", repo("scripts/with-driver").display());
    let remotely = |arguments| on_board(&workspace, workspace.here(cltest(), arguments), &script);
    remotely("run plan.toml --out out").exits(1);
    let rerun = workspace.only_failure(1)["rerun"].as_str().unwrap().to_owned();
    assert!(rerun.contains("--remote 'bash board.sh'"), "{rerun}");

    let before = tries(&workspace);
    let refusal = workspace.here(cltest(), "shrink out").exits(2).stderr;
    assert!(
        refusal.contains("add --remote 'bash board.sh'") && tries(&workspace) == before,
        "{refusal}"
    );
    assert!(remotely("shrink out --out bug").exits(0).stdout.contains("--remote 'bash board.sh'"));
    remotely("hunt plan.toml --out hunt --time 60 --fail-fast").exits(1);
    assert_eq!(fs::read_dir(workspace.path("hunt/findings")).unwrap().count(), 1);
    assert!(remotely("deqp plan.toml").exits(1).stdout.contains("  Fail ("));
}
