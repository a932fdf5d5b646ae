//! Large plans and overlays get an answer or a refusal, in bounded memory and processor time.

use std::process::Command;

use super::{Folder, INTEL, ONE};
use crate::support::{Finish, Finished, cltest};

/// Runs with 1 GiB of address space. The bound on time stops only work that grows quadratically.
#[track_caller]
fn capped(folder: &Folder, arguments: &str, status: i32) -> Finished {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 1048576 && ulimit -t 20 && exec "$@""#, "sh"]);
    command.arg(cltest().get_program()).args(arguments.split(' '));
    command.current_dir(folder.path("")).exits(status)
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(line).collect()
}

#[test]
fn what_defaults_and_tables_multiply_is_refused() {
    let tests = |keys: &str| lines(10_000, |i| format!("[test.t{i}]\n{keys}"));
    let defaults = |keys: String| format!("[defaults]\nop = 'read'\n{keys}\n");
    let (text, many) = ("x".repeat(60_000), format!("[{}]", lines(300, |i| format!("{i},"))));
    let sizes = format!("size = {{ width = {many}, height = {many} }}");
    let values = "more than 1000000 values";
    for (plan, message) in [
        (defaults(format!("build_options = '{text}{text}'")) + &tests(""), "at most 64 KiB"),
        (defaults(format!("vars.a = '{text}{text}'")) + &tests(""), "at most 64 KiB"),
        (defaults(format!("build_options = '{text}'")) + &tests(""), values),
        (defaults(format!("description = '{text}'")) + &tests(""), values),
        (defaults(format!("texels = [{}]", "1,".repeat(9_000))) + &tests("texels = 1\n"), values),
        (format!("{ONE}exclude = [{}]", lines(100, |_| format!("{{ {sizes} }},"))), values),
        (format!("{ONE}requires = {many}"), "at most 256 values"),
        (format!("{ONE}#{}", ",".repeat(4_000_000)), "more than 4000000 commas"),
        (format!("{ONE}filter = [{}]", "'nearly', ".repeat(5_000)), "and at least 950 more errors"),
    ] {
        let refusal = capped(&Folder::with(&[("p.toml", &plan)]), "check p.toml", 2).stderr;
        assert!(refusal.contains(message), "{message}: {:.300}", refusal);
    }
}

#[test]
fn long_exclusions_and_destinations_get_their_answer() {
    let list =
        |from, to| format!("{:?}", Vec::from_iter::<std::ops::RangeInclusive<u32>>(from..=to));
    let sweep = format!("{ONE}size = {}\n", list(1, 20_000));
    let to = format!("to = [{{ size = {0} }}, {{ size = {1} }}]", list(1, 9_000), list(2, 9_001));
    for (plan, count) in [
        (format!("{sweep}exclude = [{}]", lines(19_990, |i| format!("{{ size = {i} }},"))), "10"),
        (format!("{sweep}exclude.size = {}", list(8, 20_000)), "7"),
        (ONE.replace("read", "copy") + &to, "9,001"),
        (
            ONE.replace("read", "copy")
                + &format!("to.size = {}\nexclude.to.size = {}", list(1, 9_000), list(4, 9_000)),
            "3",
        ),
    ] {
        let checked = capped(&Folder::with(&[("p.toml", &plan)]), "check p.toml", 0).stdout;
        assert!(checked.starts_with(&format!("p.t: {count} cases")), "{checked}");
    }
}

#[test]
fn an_overlay_of_more_than_4_mib_of_exact_ids_loads() {
    let ids = |rule| {
        lines(400, |i| {
            format!("'p.t.read.2d.rgba.float.size={rule}x{i}.filter=linear.addressing=clamp',\n")
        })
    };
    let overlay = lines(200, |rule| {
        format!("[[rule]]\nexpect = 'fail'\nreason = 'r'\ncases = [{}]\n", ids(rule))
    });
    assert!(overlay.len() > 4 << 20);
    let folder =
        Folder::with(&[("p.toml", ONE), ("o.toml", &overlay), ("d.json", &INTEL.to_string())]);
    let checked = capped(&folder, "check p.toml --overlay o.toml --device d.json", 0).stdout;
    assert!(checked.ends_with("overlay o.toml: applies\n"), "{checked}");
}
