//! What `check` refuses, and the nearest sequence that it accepts.

use super::sequence;
use crate::support::{Finish, cltest};

/// What `check` prints of a sequence, if it exits with `status`.
#[track_caller]
fn check(keys: &str, status: i32) -> String {
    let workspace = sequence(keys);
    workspace.here(cltest(), "check plan.toml").exits(status).stderr
}

const GATE: &str = "{do='gate', name='g'}";
const OPEN: &str = "{do='open', of='g'}";
const ALIASES: &str = "objects.p = {bytes=64}; objects.a = {over='p', image='1d_buffer', size=4}; \
    objects.q = {bytes=64}";

#[test]
fn an_undefined_sequence_is_refused_with_its_steps_and_its_rule() {
    let held = |kind| format!("{{do='{kind}', hold=true, blocking=true}}");
    let record = |kind| format!("{{do='record', name='r', steps=[{{do='{kind}'}}]}}");
    let behind = "{do='fill', after='g', name='f'}";
    // Each row has other keys, the steps with `@` for a part, and that part undefined and defined.
    let rows = [
        ("", "{do='fill', name='f'}, {do='download', queue='q'@}".into(), "", ", after='f'"),
        ("queues.main = 'out_of_order'", "{do='read'}, @{do='fill'}".into(), "", "{do='barrier'},"),
        (ALIASES, "{do='fill', on='@'}, {do='read', queue='q'}".into(), "p", "q"),
        (ALIASES, "{do='copy', to='@'}".into(), "p", "q"),
        ("", held("map_write") + ", {do='read', on='@'}", "a", "b"),
        ("", held("map_read") + ", {do='@'}", "fill", "read"),
        ("", "{do='release'}, {do='read', on='@'}".into(), "a", "b"),
        ("", format!("{GATE}, {behind}, @"), "", OPEN),
        ("", format!("{GATE}, {behind}, {{do='@'}}, {OPEN}"), "finish", "flush"),
        ("", format!("{GATE}, {behind}, {{do='@', on='b'}}, {OPEN}"), "release", "query"),
        (
            "",
            format!(
                "{GATE}, {{do='fill', queue='q', name='f'}}, {{do='read', after='g'}}, @{OPEN}"
            ),
            "",
            "{do='wait', after='f'},",
        ),
        ("", format!("{}, {{do='release'}}", record("@")), "read", "fill"),
        ("", format!("{}, @{{do='release'}}", record("read")), "", "{do='release', of='r'},"),
        (
            "",
            format!("{}, {{do='@', of='r'}}, {{do='replay', of='r'}}", record("fill")),
            "release",
            "replay",
        ),
        (
            "",
            "{do='upload', expect_error='INVALID_VALUE', memory='@'}".into(),
            "mapped",
            "ordinary",
        ),
        ("size = '4x4'", "{do='fill', region={origin=[@, 0], size=[2, 2]}}".into(), "3", "2"),
        ("mem_flags = 'host_read_only'", "{do='@'}".into(), "upload", "download"),
        ("", "{do='@', name='f'}, {do='fill', like='f'}".into(), "download", "fill"),
        ("", "{do='@', pitch='padded'}".into(), "copy", "upload"),
        (ALIASES, "{do='upload', on='@', pitch='padded'}".into(), "q", "b"),
        ("objects.b.mips = 'full'", "{do='fill', on='@', level=1}".into(), "a", "b"),
    ];
    let mut messages = String::new();
    for (keys, steps, undefined, defined) in rows {
        let with = |part| format!("{keys}; steps = [{}]", steps.replace('@', part));
        messages += &check(&with(undefined), 2)
            .lines()
            .next()
            .unwrap()
            .replace("error: the test `plan.t` has no cases: ", "");
        messages.push('\n');
        check(&with(defined), 0);
    }
    insta::assert_snapshot!(messages);
}

#[test]
fn the_sizes_and_random_regions_that_are_defined_run_and_the_others_are_named() {
    let maps = "repeat = 40; steps = [{do='map_write', hold=true, region='random'}, \
        {do='map_write', hold=true, region={origin=[0, 0], size=[4, 2]}}]";
    let sizes = "size = 'small'; steps = [{do='fill', region={origin=[1, 1], size=[2, 2]}}]";
    for (keys, rule) in [(maps, "while it is mapped"), (sizes, "inside its object")] {
        for seed in 0..4 {
            let summary = sequence(keys).run(&format!("--seed {seed}")).exits(0).stdout;
            assert!(summary.split_once("Left out").unwrap().1.contains(rule), "{summary}");
        }
    }
    check(
        "objects.x = {bytes=16}; objects.a = {over='x', image='1d_buffer'}; steps = [{do='read'}]",
        0,
    );
    check("steps = [{do=['copy', 'migrate'], to='host'}]", 2);
    let record = "{do='record', name='r', steps=[{do='fill'}]}";
    check(&format!("steps = [{record}, {{do=['release', 'fill'], on='a', of='r'}}]"), 2);
}

#[test]
fn a_sequence_past_a_limit_is_refused_and_one_at_the_limit_is_not() {
    let repeated = |count, text: fn(usize) -> String| String::from_iter((0..count).map(text));
    let steps = |count| format!("steps = [{}]", repeated(count, |_| "{do='fill'},".into()));
    let objects = |count| {
        repeated(count, |i| format!("objects.o{i} = {{bytes=16}}; "))
            + "steps = [{do='fill', on='o0'}]"
    };
    let queues = |count| {
        format!(
            "steps = [{{do='download'}}, {}]",
            repeated(count - 1, |i| format!("{{do='download', queue='q{i}'}},"))
        )
    };
    let length = |count| format!("steps = 'random'; length = {count}");
    let limits: [(&dyn Fn(usize) -> String, usize); 4] =
        [(&steps, 1000), (&objects, 64), (&queues, 16), (&length, 1000)];
    for (keys, limit) in limits {
        check(&keys(limit), 0);
        for count in [limit + 1, 50 * limit] {
            let refusal = check(&keys(count), 2).replace(',', "");
            assert!(
                refusal.lines().next().unwrap().contains(&format!(" {limit}")),
                "{refusal:.300}"
            );
        }
    }
}
