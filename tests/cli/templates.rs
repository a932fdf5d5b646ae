//! A test's own template: judged like any kernel, and refused where it is wrong or too large.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{self, Finish, cltest, cltest_on, repo};

const KEYS: &str = "order = 'rgba'\ntype = 'unorm_int8'\nsize = '9x7'\n";

/// Holds `plans/p.toml` and its templates. Commands run in it, so not in the plan's folder.
struct Project(TempDir);

impl Project {
    /// With a test for each name, operation and template text.
    fn new(tests: &[(&str, &str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        fs::create_dir(project.path("")).unwrap();
        let mut plan = format!("[defaults]\n{KEYS}vars = {{ zero = 0, on = true }}\n");
        for (name, op, text) in tests {
            plan += &format!("[test.{name}]\nop = '{op}'\ntemplate = '{name}.cl.j2'\n");
            project.write(&format!("{name}.cl.j2"), text);
        }
        project.write("p.toml", plan);
        project
    }

    /// With one read test, whose template is `t.cl.j2`.
    fn with(text: &str) -> Self {
        Self::new(&[("t", "read", text)])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("plans").join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn here(&self, mut command: Command, verb: &str) -> Command {
        command.current_dir(&self.0).args([verb, "plans/p.toml"]);
        command
    }

    fn render(&self) -> String {
        self.here(cltest(), "render").exits(0).stdout
    }

    /// The case records of a run on a correct driver, which must exit with `status`.
    fn run(&self, status: i32) -> Vec<Value> {
        self.here(cltest_on("intel"), "run").args(["--out", "out"]).exits(status);
        support::cases(&self.0.path().join("out"))
    }

    /// Why `check` refuses the plan, which it must do within 512 MiB and 10 s of processor time.
    fn refusal(&self) -> String {
        let mut capped = Command::new("sh");
        capped.args(["-c", r#"ulimit -v 524288 && ulimit -t 10 && exec "$@""#, "sh"]);
        capped.arg(cltest().get_program());
        let folder = self.0.path().canonicalize().unwrap();
        self.here(capped, "check").exits(2).stderr.replace(folder.to_str().unwrap(), "")
    }
}

fn extending(op: &str, body: &str) -> String {
    format!("{{% extends '{op}.cl.j2' %}}\n{{% block body %}}\n{body}\n{{% endblock %}}\n")
}

fn in_body(body: &str) -> Project {
    Project::with(&extending("read", body))
}

#[test]
fn the_reference_passes_a_right_body_and_fails_a_wrong_or_empty_one() {
    let helpers =
        "{% block helpers %}float4 same(float4 c) { return c + {{ vars.zero }}; }{% endblock %}";
    let read = "color = same(read_imagef(image, sampler, coord));";
    let bodies = [
        ("read", [read, "{{ super() }} color.w = color.x;"]),
        ("write", ["write_imagef(image, coord, same(color));", "color.y += 0.004f; {{ super() }}"]),
        ("convert", ["color = same(read_imagef(image, coord));", "coord.x /= 2; {{ super() }}"]),
    ];
    for (op, [right, wrong]) in bodies {
        let [empty, right, wrong] = ["", right, wrong].map(|body| extending(op, body) + helpers);
        let project =
            Project::new(&[("empty", op, &empty), ("right", op, &right), ("wrong", op, &wrong)]);
        let cases = project.run(1);
        let outcomes = Vec::from_iter(cases.iter().map(|case| &case["outcome"]));
        assert_eq!(outcomes, ["fail", "pass", "fail"], "{cases:#?}");
        assert!(cases.iter().all(|case| case["samples"].as_u64() >= Some(63)), "{cases:#?}");
    }
}

#[test]
fn without_jitter_a_work_item_handles_the_texel_at_its_own_id() {
    let id = "(int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)";
    let project = Project::new(&[
        ("r", "read", &extending("read", &format!("color = read_imagef(image, {id});"))),
        ("w", "write", &extending("write", &format!("write_imagef(image, {id}, color);"))),
    ]);
    let mut run = project.here(cltest_on("intel"), "run");
    run.args(["--set", "image=3d", "--set", "size=9x7x3", "--set", "jitter=false"]).exits(0);
}

#[test]
fn a_build_error_shows_the_drivers_log_beside_the_generated_line() {
    let project = in_body("color = no_such_thing + {{ vars.zero }};");
    project.run(1);
    let out = project.0.path().join("out");
    let finished = cltest().arg("report").arg(out).args(["--format", "text"]).exits(1);
    let lines = Vec::from_iter(finished.stdout.lines());
    let message = lines.iter().position(|line| line.contains("undeclared identifier"));
    let next = lines[message.expect(&finished.stdout) + 1];
    assert!(next.contains(" | ") && next.ends_with("color = no_such_thing + 0;"), "{next}");
    assert!(finished.stdout.contains("build_failed"), "{}", finished.stdout);
}

#[test]
fn an_error_names_its_file_and_line() {
    let included = in_body("{% include 'part.cl' %}");
    included.write("part.cl", "// fine\n{{ vars.zero | no_such_filter }}\n");
    let not_text = Project::with("");
    not_text.write("t.cl.j2", b"// caf\xE9");
    let projects = [
        in_body("color = {{ vars.missing }};"),
        in_body("{% if axes > %}"),
        included,
        in_body("{% include 'absent.cl' %}"),
        not_text,
    ];
    insta::assert_snapshot!(projects.map(|project| project.refusal()).join("\n"));
}

#[test]
fn a_run_with_a_bad_template_does_not_start() {
    let project = in_body("{{ vars.missing }}");
    let finished = project.here(cltest_on("intel"), "run").args(["--out", "out"]).exits(2);
    assert!(finished.stderr.contains("t.cl.j2:3"), "{}", finished.stderr);
    assert!(!project.0.path().join("out/results.jsonl").exists());
}

#[test]
fn code_that_would_be_dropped_is_refused() {
    let after_extends = |text| Project::with(&format!("{{% extends 'read.cl.j2' %}}\n{text}\n"));
    let refusals = ["{% block bdoy %}color = 0;{% endblock %}", "\ncolor = 0;", "{{ vars.zero }}"];
    insta::assert_snapshot!(refusals.map(|text| after_extends(text).refusal()).join("\n"));
}

#[test]
fn a_template_may_extend_an_own_one_which_has_a_bundled_name() {
    let project = Project::with("{% extends './read.cl.j2' %}{% block after %}last;{% endblock %}");
    project.write("read.cl.j2", extending("read", "first; {% block after %}{% endblock %}"));
    assert!(project.render().contains("first; last;"));
}

#[test]
fn endless_work_and_huge_values_are_refused_in_little_time_and_memory() {
    let doubling = |first: &str, operator: &str| {
        format!(
            "{{% set n = namespace(v={first}) %}}{{% for i in range(99) %}}\
             {{% set n.v = n.v {operator} n.v %}}{{% endfor %}}{{{{ n.v | list }}}}"
        )
    };
    let steps = "at most 1000000 steps";
    for (body, message) in [
        ("{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}", steps),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion limit"),
        ("{% include 't.cl.j2' %}", "t.cl.j2"),
        ("{{ 'x' * 2000000 }}", "source may be at most 1 MiB"),
        ("{% for i in range(99999) %}{{ 'x' * 99999 }}{% endfor %}", steps),
        ("{% set s = 'x' * 99999999999 %}", steps),
        ("{% set s = ([0] * 99999999) | list %}", steps),
        ("{% set s = range(99999999999) | list %}", "too many elements"),
        ("{% set s = 'a\nb' | indent(99999999999) %}", steps),
        ("{% set s = '%99999999999d' | format(1) %}", "t.cl.j2:3"),
        ("{% set s = ('x' * 99999) | replace('x', 'y' * 99999) %}", steps),
        ("{% set s = range(99999) | join('x' * 99999) %}", steps),
        ("{% set s = [0] | batch(99999999999, 0) %}", "t.cl.j2:3"),
        ("{% set s = [0] | slice(99999999999) %}", "t.cl.j2:3"),
        (&doubling("'x'", "~"), steps),
        (&doubling("[0]", "+"), "at most 5 s"),
    ] {
        let refusal = in_body(body).refusal();
        assert!(refusal.contains(message), "{body}\n{refusal}");
    }
}

#[test]
fn each_limit_is_named() {
    // Each spelling of a path is one more file to minijinja.
    let many = in_body("{% for i in range(9999) %}{% include './' * i ~ 'big.cl' %}{% endfor %}");
    many.write("big.cl", format!("{{# {} #}}", "x".repeat(600_000)));
    let projects = [in_body("{{ 'x' * 99999999 }}"), in_body("{{ 'x' * 2000000 }}"), many];
    insta::assert_snapshot!(projects.map(|project| project.refusal()).join("\n"));
}

#[test]
fn no_path_or_link_leads_out_of_the_plans_folder() {
    let project = Project::with("");
    project.write("../outside.cl", "private");
    project.write("inside.cl", "public");
    for (target, link) in [("../outside.cl", "out.cl"), ("..", "up"), ("inside.cl", "in.cl")] {
        symlink(target, project.path(link)).unwrap();
    }
    let include = |path: &str| {
        project.write("t.cl.j2", extending("read", &format!("{{% include '{path}' %}}")));
    };
    include("in.cl");
    assert!(project.render().contains("public"));

    let absolute = project.0.path().join("outside.cl").display().to_string();
    for path in ["../outside.cl", &absolute, &format!("./{absolute}"), "up/outside.cl", "out.cl"] {
        include(path);
        assert!(project.refusal().contains("only files in its plan's folder"), "{path}");
    }
    let through_include = project.refusal();
    let as_template = ["out.cl", "../outside.cl"].map(|path| {
        project.write("p.toml", format!("[test.t]\nop = 'read'\ntemplate = '{path}'\n{KEYS}"));
        project.refusal()
    });
    insta::assert_snapshot!([through_include, as_template.join("\n")].join("\n"));
}

#[test]
fn a_template_in_a_folder_whose_name_is_not_unicode_is_refused() {
    let project = in_body("{{ super() }}");
    let folder = project.0.path().join(OsStr::from_bytes(b"caf\xe9"));
    fs::rename(project.path(""), &folder).unwrap();
    let mut command = cltest_on("intel");
    command.current_dir(folder).args(["run", "p.toml"]);
    insta::assert_snapshot!(command.exits(2).stderr);
}

#[test]
fn a_byte_order_mark_and_crlf_make_no_difference() {
    let clean = extending("read", "#define TWO \\\n    2\n{{ super() }} // café");
    let (project, saved) =
        (Project::with(&clean), format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    let expected = project.render();
    let utf16 = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [saved.into_bytes(), utf16] {
        project.write("t.cl.j2", bytes);
        assert_eq!(project.render(), expected);
    }
}

#[test]
fn render_prints_the_kernel_and_its_build_options() {
    let body =
        "// {{ op }} {{ image }} {{ order }} {{ type }} {{ filter }} {{ vars.on }}\n{{ super() }}";
    let project = in_body(body);
    let mut command = project.here(cltest(), "render");
    insta::assert_snapshot!(command.args(["--set", "build_options=-w"]).exits(0).stdout);
}

#[test]
fn the_manual_has_every_variable_block_macro_and_file() {
    let page = fs::read_to_string(repo("docs/templates.md")).unwrap();
    let variables = fs::read_to_string(repo("src/kernel/variables.rs")).unwrap();
    let structs = variables.split("#[derive(Hash, Serialize)]").skip(1);
    let fields = structs.flat_map(|text| text.lines().take_while(|&line| line != "}"));
    let names = fields.filter_map(|line| line.split_once(": ")?.0.rsplit([' ', '#']).next());
    let mut wanted = Vec::from_iter(names.filter(|&n| n != "own").map(|name| format!("`{name}`")));

    for entry in ["templates", "kernels"].into_iter().flat_map(|f| repo(f).read_dir().unwrap()) {
        let entry = entry.unwrap();
        let Ok(text) = fs::read_to_string(entry.path()) else { continue };
        let named = |tag| text.split(tag).skip(1).filter_map(|rest| rest.split([' ', '(']).next());
        wanted.push(format!("`{}`", entry.file_name().display()));
        wanted.extend(named("{% block ").map(|block| format!("| `{block}` |")));
        wanted.extend(named("{% macro ").map(|name| format!("| `m.{name}(")));
    }
    assert!(wanted.len() > 40, "{wanted:?}");
    wanted.retain(|text| !page.contains(text));
    assert_eq!(wanted, [""; 0]);
}
