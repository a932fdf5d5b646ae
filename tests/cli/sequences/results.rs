//! A sequence's failure in each report, in `diff`, in a generated overlay and in `shrink`.

use std::fs;
use std::process::Command;

use super::sequence;
use crate::running::workspace::{FILL_THEN_READ, STALE, Workspace};
use crate::support::{Finish, cltest, layer, repo, with_driver};

#[test]
fn each_bug_report_of_the_manual_is_a_dozen_lines_that_catch_its_fault() {
    let manual = fs::read_to_string(repo("docs/sequences.md")).unwrap();
    for (file, fault) in [
        ("stale.toml", STALE),
        ("part.toml", "sub_buffer_offset_lost_in_texture"),
        ("wait.toml", "image_copy_ignores_other_queues"),
    ] {
        let plan =
            manual.split_once(&format!("# {file}\n")).unwrap().1.split("```").next().unwrap();
        assert!(plan.lines().count() <= 12, "{plan}");
        Workspace::new(plan).run("").exits(0);
        // On a busy machine, a command may not have started when its gate opens.
        Workspace::new(&format!("{plan}repeat = 10")).run_with(fault, "").exits(1);
    }
}

#[test]
fn a_wrong_texel_is_traced_to_the_step_that_supplied_it() {
    let gated = "steps = [{do='gate', name='g'}, {do='download', after='g'}, {do='upload'}, {do='open', of='g'}]; repeat = 10";
    let sub_buffer = "objects.p = {bytes=8192}; objects.a = {over='p', offset=4096, bytes=64}; \
        steps = [{do='download', region={origin=[0, 0], size=[16, 2]}}]";
    for (workspace, fault, cause, words) in [
        (
            Workspace::new(FILL_THEN_READ),
            STALE,
            "stale_texel",
            "step 3 (read) saw the older texel of the first upload of a; it should come from step 2 (fill)",
        ),
        (
            sequence(gated),
            "write_overtakes_queued_reader",
            "early_texel",
            "step 2 (download) saw the later texel of step 3 (upload)",
        ),
        (
            sequence(sub_buffer),
            "sub_buffer_offset_lost_in_rect_read",
            "misplaced_texel",
            "step 1 (download) saw the texel of the first upload of p for (0) of p",
        ),
    ] {
        let summary = workspace.run_with(fault, "").exits(1).stdout;
        assert!(summary.contains(words) && summary.contains("<- saw the fault"), "{summary}");
        assert_eq!(workspace.only_failure(1)["failure"]["causes"][0], cause);
    }
}

#[test]
fn only_a_read_that_may_touch_undefined_bytes_goes_unjudged() {
    let fill = |region| format!("{{do='fill', region={region}, colors=[[0.5, 0.5, 0.5, 0.5]]}}");
    let (corner, whole) = (fill("{origin=[7, 7], size=[1, 1]}"), fill("'whole'"));
    let linear = "{do='read', filter='linear', jitter=true}";
    let most = "{do='upload', region={origin=[0, 0], size=[7, 8]}}";
    for (steps, fault) in [
        (format!("[{corner}, {linear}]"), "nearest_for_linear"),
        (format!("[{most}, {linear}]; objects.a.initial = 'none'"), "nearest_for_linear"),
        (
            format!("[{corner}, {{do='read', addressing='clamp', at=[[-2, -2]]}}]"),
            "border_alpha_inverted",
        ),
        (format!("[{{do='read'}}, {whole}, {linear}, {{do='upload'}}]"), STALE),
    ] {
        let keys = format!("size = '8x8'; steps = {steps}");
        sequence(&keys).run("").exits(0);
        sequence(&keys).run_with(fault, "").exits(1);
    }
    let wrong = "{do='read', filter='linear', at=[[2, 2]], expect=[[9, 9, 9, 9]]}";
    sequence(&format!("steps = [{whole}, {wrong}]")).run("").exits(1);
}

#[test]
fn each_replay_that_the_host_waits_for_is_judged() {
    for (first, status) in [("0, 1", 1), ("1, 0", 0)] {
        let fill =
            |color| format!("{{do='fill', colors=[[{color}, 0, 1]]}}, {{do='replay', of='r'}}");
        let record =
            "{do='record', name='r', steps=[{do='read', at=[[0, 0]], expect=[[1, 0, 0, 1]]}]}";
        let steps =
            format!("steps = [{record}, {}, {{do='finish'}}, {}]", fill(first), fill("1, 0"));
        sequence(&steps).run("").exits(status);
    }
}

#[test]
fn a_right_texel_is_not_traced_after_a_cause_that_only_some_steps_show() {
    let steps = "objects.v = {over='a', order='srgba'}; objects.w = {over='b', order='srgba'}; size = '8x8'; \
        steps = [{do='read'}, {do='read', on='v'}, {do='read', on='w'}]";
    let workspace = sequence(steps);
    let summary = workspace.run_with("view_sampled_as_base", "").exits(1).stdout;
    assert!(summary.contains("read v  <- saw the fault"), "{summary}");
    assert_eq!(workspace.only_failure(1)["failure"]["causes"], serde_json::json!(["unexplained"]));
}

#[test]
fn a_failure_is_in_every_report_and_in_diff_and_its_overlay_makes_it_known() {
    let workspace = Workspace::new(FILL_THEN_READ);
    let offline =
        |arguments: &str, status| workspace.here(cltest(), arguments).exits(status).stdout;
    workspace.cltest("run plan.toml --out good").exits(0);
    workspace.run_with(STALE, "").exits(1);
    for (format, words) in [
        ("text", "step 2 (fill)"),
        ("junit", "step 2 (fill)"),
        ("html", "step 2 (fill)"),
        ("csv", "unorm_int8,Fail"),
        ("cts-json", "fail"),
    ] {
        let report =
            workspace.here(cltest(), &format!("report out --format {format}")).finish().stdout;
        assert!(report.contains(words), "{format}: {report:.2000}");
    }
    assert!(offline("diff good out", 1).contains("plan.t.sequence.2d.rgba.unorm_int8"));
    offline("diff out out", 0);

    let overlay = workspace.here(cltest(), "report out --format overlay").finish().stdout;
    workspace.write("known.toml", &overlay);
    let known = workspace.faulty(STALE, "run plan.toml --overlay known.toml").exits(0).stdout;
    assert!(known.contains("1 known"), "{known}");
}

#[test]
fn a_rendered_sequence_is_a_plan_that_shows_the_same_fault() {
    let workspace = sequence("steps = 'random'; using = 'one_queue'; repeat = 20");
    let rendered = workspace.cltest("render plan.toml").exits(0).stdout;
    assert_eq!(rendered.matches("[test.").count(), 20);
    assert_eq!(rendered, workspace.cltest("render plan.toml").exits(0).stdout);
    assert_ne!(rendered, workspace.cltest("render plan.toml --seed 1").exits(0).stdout);
    workspace.write("written.toml", &rendered);
    workspace.faulty(STALE, "run written.toml").exits(1);
    workspace.faulty(STALE, "run plan.toml").exits(1);
}

/// Checks that `minimal.toml` and `repro.c` in `folder` show `fault` and nothing else. Returns how many
/// steps they have.
#[track_caller]
pub fn require_reproducer(workspace: &Workspace, folder: &str, fault: &str) -> usize {
    let strict = format!("-Wall -Wextra -Werror {folder}/repro.c -lOpenCL -o repro");
    workspace.here(Command::new("cc"), &strict).exits(0);
    let mut program = with_driver("intel", workspace.path("repro"));
    program.exits(0);
    program.env("OPENCL_LAYERS", layer("fault")).env("FAULT_LAYER_FAULT", fault).exits(1);
    workspace.cltest(&format!("run {folder}/minimal.toml")).exits(0);
    workspace.faulty(fault, &format!("run {folder}/minimal.toml")).exits(1);
    workspace.read(&format!("{folder}/minimal.toml")).matches("{ do = ").count()
}

/// Behind a gate it shows in every run, however busy the machine is.
const DROPPED_WAIT: &str = "image_fill_ignores_wait_list,gates_wait_for_early_commands";

#[test]
fn a_long_sequence_shrinks_to_its_fewest_steps_and_a_program() {
    for (fault, using, most) in [
        (STALE, "one_queue", 2),
        (DROPPED_WAIT, "queues", 5),
        ("second_replay_skips_fills", "command_buffers", 6),
    ] {
        let workspace = sequence(&format!("steps = 'random'; using = '{using}'; repeat = 300"));
        let flags = "--overlay builtin:vendors/intel.toml --time-limit 600";
        workspace.faulty(fault, &format!("shrink plan.toml --out small {flags}")).exits(0);
        let steps = require_reproducer(&workspace, "small", fault);
        assert!(steps <= most, "{}", workspace.read("small/minimal.toml"));
    }
}

/// On a busy machine, even a gate does not make a dropped wait show in every run.
#[test]
fn a_race_that_a_gate_shows_in_most_runs_loses_its_other_steps_and_keeps_its_repetitions() {
    let fault = &format!("{DROPPED_WAIT},dropped_wait_sometimes_holds");
    let workspace = sequence(&format!(
        "size = '4'; steps = [{}{{ do = 'gate', name = 'gate' }}, \
         {{ do = 'upload', after = 'gate', name = 'late' }}, \
         {{ do = 'fill', queue = 'second', after = 'late' }}, {{ do = 'open', of = 'gate' }}]",
        "{ do = 'upload', on = 'b' }, { do = 'download' }, ".repeat(3)
    ));
    workspace.faulty(fault, "shrink plan.toml --out small --time-limit 600").exits(0);
    let (steps, plan) =
        (require_reproducer(&workspace, "small", fault), workspace.read("small/minimal.toml"));
    assert!(steps <= 4 && plan.contains("\nrepeat = "), "{plan}");
}

#[test]
fn only_a_crash_that_one_run_does_not_show_gets_the_most_repetitions() {
    // With random sizes each repetition is tried alone, and one of them crashes by luck.
    for (fault, size, repeat) in [
        ("crash", "4", None),
        ("crash_now_and_then", "4", Some("repeat = 600")),
        ("crash_now_and_then", "'random'", Some("repeat = 600")),
    ] {
        let keys = format!("objects.a.type = 'signed_int16'; size = {size}; repeat = 60");
        let workspace = sequence(&format!("{keys}; steps = [{{do='fill'}}, {{do='download'}}]"));
        workspace.faulty(fault, "shrink plan.toml --out small --time-limit 600").exits(0);
        assert_eq!(require_reproducer(&workspace, "small", fault), 1);
        let plan = workspace.read("small/minimal.toml");
        assert_eq!(plan.lines().find(|line| line.starts_with("repeat")), repeat, "{plan}");
    }
}

#[test]
fn a_callback_must_come_after_its_command_and_say_that_it_is_complete() {
    for fault in ["callback_runs_at_submission", "callback_reports_an_error"] {
        let workspace =
            sequence("steps = [{do='download', name='d'}, {do='wait', after='d', by='callback'}]");
        workspace.faulty(fault, "shrink plan.toml --out small").exits(0);
        assert_eq!(require_reproducer(&workspace, "small", fault), 2);
    }
}

#[test]
fn a_command_buffer_is_released_before_the_inputs_that_it_shares_with_an_earlier_launch() {
    let steps = "{do='read'}, {do='record', name='r', steps=[{do='read'}]}, {do='replay', of='r'}";
    let trace = sequence(&format!("steps = [{steps}]")).run("--trace").exits(0).stderr;
    let release = |function| trace.find(function).unwrap();
    assert!(release("clReleaseCommandBufferKHR") < release("clReleaseMemObject"), "{trace}");
}

/// An sRGB texel may be converted to either of two codes, and the driver takes the higher of some.
#[test]
fn a_program_accepts_either_code_of_a_converted_texel() {
    for (fault, reader) in [
        ("texture_stale_after_kernel", "{ do = 'read', sampler = 'none' }"),
        ("host_copy_stale_after_kernel", "{ do = 'download' }"),
    ] {
        let workspace = sequence(&format!(
            "size = '4x2'; objects.encoded = {{ order = 'srgba' }}; \
             steps = [{reader}, {{ do = 'convert', on = 'encoded', to = 'a' }}, {reader}]"
        ));
        workspace.faulty(fault, "shrink plan.toml --out small --time-limit 0.000001").exits(0);
        require_reproducer(&workspace, "small", fault);
    }
}
