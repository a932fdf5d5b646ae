//! How an overlay's rules reach sequences.

use super::sequence;
use crate::running::workspace::{FILL_THEN_READ, STALE, Workspace};
use crate::support::Finish;

/// The summary of a run with `fault`, under an overlay whose one rule has `keys`.
#[track_caller]
fn run_under(workspace: &Workspace, fault: &str, keys: &str, status: i32) -> String {
    let rule = keys.replace("; ", "\n");
    workspace.write("known.toml", &format!("[[rule]]\n{rule}\nreason = 'Our ticket'\n"));
    let arguments = "run plan.toml --overlay known.toml --overlay builtin:vendors/intel.toml";
    workspace.faulty(fault, arguments).exits(status).stdout
}

#[test]
fn a_rule_about_steps_knows_only_its_own_steps_and_cause() {
    let workspace = Workspace::new(FILL_THEN_READ);
    for (steps, cause, status) in [
        ("fill | read", "stale_texel", 0),
        ("fill | copy", "stale_texel", 1),
        ("fill", "early_texel", 1),
    ] {
        let rule = format!("where.step = '{steps}'; expect = 'fail'; cause = '{cause}'");
        run_under(&workspace, STALE, &rule, status);
    }
    run_under(&workspace, STALE, "expect = 'fail'; cause = 'stale_texel'", 2);
}

#[test]
fn a_generated_sequence_leaves_out_what_a_rule_knows_and_finds_the_rest() {
    let workspace =
        sequence("image = '1d_buffer'; steps = 'random'; using = 'aliases'; repeat = 60");
    for (fault, rule) in [
        (STALE, "where.step = 'fill'; expect = 'fail'; cause = 'stale_texel'"),
        (STALE, "where.op = 'fill'; expect = 'skip'"),
        ("sub_buffer_offset_lost_in_fill", "where.using = 'sub_buffers'; expect = 'skip'"),
    ] {
        workspace.faulty(fault, "run plan.toml").exits(1);
        let summary = run_under(&workspace, fault, rule, 0);
        assert!(summary.split_once("Left out").unwrap().1.contains("Our ticket"), "{summary}");
        run_under(&workspace, "texture_stale_after_copy", rule, 1);
    }
}

#[test]
fn a_sequence_that_reads_only_undefined_bytes_is_no_pass() {
    let workspace = sequence("objects.a.initial = 'none'; steps = [{do='download'}]");
    workspace.run("").exits(4);
    assert_eq!(workspace.only_failure(1)["outcome"], "skip");
}

#[test]
fn a_rule_that_skips_a_step_goes_by_the_steps_own_keys() {
    for (kind, key, other) in [
        ("upload", "blocking=true", "blocking=false"),
        ("upload", "blocking=false", "blocking=true"),
        ("upload", "pitch='padded'", "pitch='tight'"),
        ("read", "filter='linear'", "filter='nearest'"),
    ] {
        let rule = format!("where = {{step='{kind}', {key}}}; expect = 'skip'");
        for (key, status) in [(key, 4), (other, 0)] {
            run_under(&sequence(&format!("steps = [{{do='{kind}', {key}}}]")), "", &rule, status);
        }
    }
}

#[test]
fn an_object_that_rules_leave_no_way_to_read_is_no_pass() {
    let workspace =
        sequence("objects.b.order = 'bgra'; steps = [{do='write', on='b'}, {do='read'}]");
    for (operations, status) in [("'read', 'transfer', 'copy'", 4), ("'read', 'transfer'", 0)] {
        let rule = format!("where = {{op=[{operations}], order='bgra'}}; expect = 'skip'");
        run_under(&workspace, "", &rule, status);
    }
}
