//! What a plan's empty tests, `vars`, templates and paths come to in a run on a driver.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use super::{Folder, ONE};
use crate::support::{self, Finish, cltest_on, with_driver};

const RIGHT: &str = "{% extends 'read.cl.j2' %}{% block body %}{{ super() }}{% endblock %}";
/// Wrong unless `vars.zero` is.
const ADDING: &str = "{% extends 'read.cl.j2' %}{% block body %}{{ super() }} color += {{ vars.zero }};{% endblock %}";
const KEYS: &str = "op = 'read'\norder = 'rgba'\ntype = 'unorm_int8'\nsize = '2x2'\n";

fn on_intel(folder: &Folder, arguments: &str) -> Command {
    let mut command = cltest_on("intel");
    command.current_dir(folder.path("")).args(shlex::split(arguments).unwrap());
    command
}

#[test]
fn a_test_with_no_case_is_a_skip_with_its_reason_and_alone_is_not_green() {
    let gone = "[test.gone]\nop = 'read'\norder = '1rgb_apple'\n";
    let folder = Folder::with(&[("p.toml", &format!("{gone}{}", ONE.replace("read", "create")))]);
    let summary = on_intel(&folder, "run p.toml --out both").exits(0).stdout;
    assert!(summary.contains("the device lists no format that the test can use"), "{summary}");
    let cases = support::cases(&folder.path("both"));
    assert_eq!([&cases[0]["id"], &cases[0]["outcome"]], ["p.gone.no_case", "skip"]);
    folder.cltest("report both --format html -o both.html").exits(0);

    on_intel(&folder, "run p.toml --case 'p.gone.*' --out alone").exits(4);
    let spoken = on_intel(&folder, "deqp p.toml --case 'p.gone.*'").exits(1).stdout;
    assert!(spoken.contains("  NotSupported (the device lists no format"), "{spoken}");
    on_intel(&folder, "deqp p.toml --deqp-case p.gone.no_case").exits(0);
}

#[test]
fn a_list_in_vars_sweeps_and_its_failure_reruns_and_shrinks_whatever_the_paths_start_with() {
    let plan =
        format!("[test.t]\n{KEYS}template = 't.j2'\nvars = {{ zero = [0, 1], unused = [[1, 2]] }}");
    let folder = Folder::with(&[
        ("-p.toml", &plan),
        ("-o.toml", "defaults.data = 'plain'"),
        ("t.j2", ADDING),
    ]);
    on_intel(&folder, "run --out out --overlay=-o.toml -- -p.toml").exits(1);
    let cases = support::cases(&folder.path("out"));
    let id = |case: usize| cases[case]["id"].as_str().unwrap();
    assert!(id(0).ends_with(".vars_zero=0") && id(1).ends_with(".vars_zero=1"), "{cases:#?}");
    assert_eq!(Vec::from_iter(cases.iter().map(|case| &case["outcome"])), ["pass", "fail"]);

    let paste = |command: &str| {
        with_driver("intel", "sh")
            .current_dir(folder.path(""))
            .args(["-c", command])
            .exits(1)
            .stdout
    };
    assert!(paste(cases[1]["rerun"].as_str().unwrap()).contains(id(1)));

    let shrink =
        format!("shrink ./-p.toml --overlay=-o.toml --case {} --out=-bug --time-limit 0.01", id(1));
    let advice = on_intel(&folder, &shrink).exits(0).stdout;
    assert!(advice.contains("cltest run ./-bug/minimal.toml"), "{advice}");
    assert_eq!(folder.list("./-bug/minimal.toml").len(), 1);
    on_intel(&folder, "run ./-bug/minimal.toml --out again").exits(1);
}

#[test]
fn resume_refuses_templates_that_have_swapped_their_texts() {
    let plan =
        format!("[defaults]\n{KEYS}[test.a]\ntemplate = 'a.j2'\n[test.b]\ntemplate = 'b.j2'");
    let other = format!("{RIGHT}{{# other #}}");
    let folder = Folder::with(&[("p.toml", &plan), ("a.j2", RIGHT), ("b.j2", &other)]);
    on_intel(&folder, "run p.toml --out out").exits(0);
    let journal = std::fs::read_to_string(folder.path("out/results.jsonl")).unwrap();
    folder.write("out/results.jsonl", journal.split_inclusive('\n').next().unwrap());
    for (a, b, status) in [(other.as_str(), RIGHT, 2), (RIGHT, &other, 0)] {
        folder.write("a.j2", a);
        folder.write("b.j2", b);
        on_intel(&folder, "run p.toml --out out --resume").exits(status);
    }
}

#[test]
fn a_template_that_is_edited_or_deleted_in_mid_run_changes_nothing() {
    let tests = ["a", "b", "c"].map(|name| format!("[test.{name}]\ntemplate = '{name}.j2'\n"));
    let plan = format!("[defaults]\n{KEYS}{}", tests.concat());
    let folder =
        Folder::with(&[("p.toml", &plan), ("a.j2", RIGHT), ("b.j2", RIGHT), ("c.j2", RIGHT)]);
    // `deqp` announces each case before it starts a worker for it.
    let mut child = on_intel(&folder, "deqp p.toml").stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut spoken) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut spoken).unwrap();
    folder.write("b.j2", ADDING.replace("vars.zero", "1"));
    std::fs::remove_file(folder.path("c.j2")).unwrap();
    output.read_to_string(&mut spoken).unwrap();
    assert!(child.wait().unwrap().success(), "{spoken}");
    assert_eq!(spoken.matches("  Pass (").count(), 3, "{spoken}");
}

#[test]
fn deqp_and_shrink_refuse_a_bad_template_before_any_case() {
    let plan = format!("[defaults]\n{KEYS}[test.a]\n[test.b]\ntemplate = 'b.j2'");
    let folder = Folder::with(&[("p.toml", &plan), ("b.j2", &RIGHT.replace("body", "bdy"))]);
    for (arguments, status) in [
        ("deqp p.toml", 1),
        ("deqp p.toml --deqp-case p.b.read.2d.rgba.unorm_int8.size=2x2", 1),
        ("shrink p.toml --case 'p.b.*' --out bug", 2),
    ] {
        let finished = on_intel(&folder, arguments).exits(status);
        assert!(finished.stderr.contains("b.j2:1") && finished.stdout.is_empty(), "{arguments}");
    }
}
