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
    let refusals =
        ["{% block bdoy %}color = 0;{% endblock %}", "\ncolor = 0;", "{% set a %}b{% endset %}"];
    insta::assert_snapshot!(refusals.map(|text| after_extends(text).refusal()).join("\n"));
}

/// With `text` on line 2 of a template that extends `read.cl.j2`, beside some files to load.
fn beside_files(text: &str) -> Project {
    let extends = "{% if op == 'read' %}{% extends 'read.cl.j2' %}{% endif %}";
    let project = Project::with(&format!("{extends}{{% import 'macros.cl.j2' as m %}}\n{text}\n"));
    project.write("text.j2", "{% macro f() %}int f;{% endmacro %}\nint text;");
    project.write(
        "quiet.j2",
        "{# Macros. #}\n{% macro f() %}int f;{% endmacro %}\n{% set k %}1{% endset %}\n",
    );
    project.write("other.j2", "{% block extra %}int other;{% endblock %}");
    project
}

#[test]
fn dropped_text_is_refused_with_its_line_however_it_is_nested() {
    for (text, file) in [
        ("{{ vars.zero }}", "t.cl.j2"),
        ("{% if op == 'read' %}x{% endif %}", "t.cl.j2"),
        ("{% if op == 'read' %}{% block bdy %}x{% endblock %}{% endif %}", "t.cl.j2"),
        ("{% for i in range(2) %}{% with a = 1 %}x{% endwith %}{% endfor %}", "t.cl.j2"),
        ("{% filter upper %}x{% endfilter %}", "t.cl.j2"),
        ("{% raw %}x{% endraw %}", "t.cl.j2"),
        ("{% macro f() %}x{% endmacro %}{% if true %}{{ f() }}{% endif %}", "t.cl.j2"),
        ("{% macro f() %}{{ caller() }}{% endmacro %}{% call f() %}x{% endcall %}", "t.cl.j2"),
        ("{% block body %}{% set a %}x{% endset %}{{ super() }}{% endblock %}", "t.cl.j2"),
        ("{% set body %}x{% endset %}{% block body %}{{ super() }}{% endblock %}", "t.cl.j2"),
        ("{% set a %}x{% endset %}{% set b = a %}", "t.cl.j2"),
        ("{% set n = namespace(s='') %}{% set n.s %}x{% endset %}", "t.cl.j2"),
        ("{% filter upper %}{% set a %}x{% endset %}{% endfilter %}", "t.cl.j2"),
        ("{% macro f() %}x{% endmacro %}{% do f() %}", "t.cl.j2"),
        ("{% macro f() %}x{% endmacro %}{% set a = f() %}", "t.cl.j2"),
        ("{% block kernel %}x{% endblock %}{% block body %}x{% endblock %}", "t.cl.j2"),
        (
            "{% block extra %}x{% endblock %}{% block helpers %}{% include 'other.j2' %}{% endblock %}",
            "t.cl.j2",
        ),
        ("{% if true %}{% include 'wrap_code.cl' %}{% endif %}", "t.cl.j2"),
        ("{% if true %}{% include 'text.j2' %}{% endif %}", "text.j2"),
        ("{% import 'text.j2' as a %}", "text.j2"),
        ("{% block helpers %}{% from 'text.j2' import f %}{{ f() }}{% endblock %}", "text.j2"),
    ] {
        let refusal = beside_files(text).refusal();
        let is_named = refusal.contains("does not reach the kernel")
            && refusal.contains(&format!("{file}:2:"));
        assert!(is_named, "{text}\n{refusal}");
    }
}

#[test]
fn text_that_is_used_or_never_reached_is_not_refused() {
    for (text, shown) in [
        ("{% if op == 'write' %}x{% block bdy %}x{% endblock %}{% endif %}{# x #}", "read_imagef"),
        (
            "{% macro idle() %}x{% endmacro %}{% set n = 2 %}{% block helpers %}int a{{ n }};{% endblock %}",
            "int a2;",
        ),
        ("{% set a %}int a;{% endset %}{% block helpers %}{{ a | upper }}{% endblock %}", "INT A;"),
        (
            "{% set a %}x{% endset %}{% block helpers %}{% if lod %}{{ a }}{% endif %}{% endblock %}",
            "read_imagef",
        ),
        (
            "{% macro f() %}a{% endmacro %}{% block helpers %}{% if f() == 'a' %}int a;{% endif %}{% endblock %}",
            "int a;",
        ),
        (
            "{% import 'quiet.j2' as q %}{% block helpers -%} {{- q.f() -}} {%- endblock %}",
            "int f;",
        ),
        (
            "{% block helpers %}{% include 'other.j2' %}{% raw %}int a[1] = {{0}};{% endraw %}{% endblock %}",
            "{{0}}",
        ),
        (
            "{% block helpers %}{% filter trim %} {% include 'text.j2' %} {% endfilter %}{% endblock %}",
            "int text;",
        ),
        (
            "{% block kernel %}{{ super() }}{% endblock %}{% block body %}/* é */{% endblock %}",
            "/* é */",
        ),
    ] {
        assert!(beside_files(text).render().contains(shown), "{text}");
    }
}

const PARAMETERS: &str = "read_only image2d_t image, sampler_t sampler, int4 grid, \
                          global const float *coords, global uint4 *results";

/// A template that extends no other. Its kernel has one `change` from the usual parameters.
fn standalone(before: &str, change: [&str; 2], body: &str) -> Project {
    let kernel = format!("kernel void test({PARAMETERS})");
    assert!(kernel.contains(change[0]));
    Project::with(&format!("{before}\n{} {{ {body} }}\n", kernel.replacen(change[0], change[1], 1)))
}

#[test]
fn a_kernel_that_cannot_take_the_cases_arguments_is_refused() {
    for change in [
        ["sampler_t sampler, int4 grid", "int4 grid, sampler_t sampler"],
        [", global uint4 *results", ""],
        ["*results", "*results, int more"],
        ["read_only", "write_only"],
        ["image2d_t", "image3d_t"],
        ["global const", "constant"],
        ["const float", "const int"],
        ["void test", "void mine"],
        ["kernel void", "void"],
    ] {
        let refusal = standalone("", change, "").refusal();
        assert!(refusal.contains(&format!("needs: kernel void test({PARAMETERS})")), "{refusal}");
    }
    let swapped = "{% extends 'convert.cl.j2' %}{% block kernel %}\
        {{ super() | replace('int4 to_origin, int4 code', 'int4 code, int4 to_origin') }}{% endblock %}";
    let group = "__attribute__((reqd_work_group_size(4, 2, 1))) void";
    let projects =
        [Project::new(&[("t", "convert", swapped)]), standalone("", ["void", group], "")];
    insta::assert_snapshot!(projects.each_ref().map(Project::refusal).join("\n"));
    for arguments in [["--set", "local_size=4x2"], ["--overlay", "plans/o.toml"]] {
        projects[1].write("o.toml", "defaults.expect_error = 'invalid_work_group_size'");
        projects[1].here(cltest(), "check").args(arguments).exits(0);
    }
}

#[test]
fn other_spellings_of_the_parameters_and_what_only_a_compiler_can_tell_are_taken() {
    for (before, change) in [
        ("", ["read_only image2d_t image", "image2d_t\n  picture /* a, b */"]),
        ("", ["kernel void", "__kernel __attribute__((vec_type_hint(float4))) void"]),
        ("", ["global const float *coords", "float const __global * restrict const at"]),
        ("", ["global uint4 *results", "__global uint4 out[] __attribute__((nosvm))"]),
        ("// kernel void test(int a)", ["int4 grid", "const private int4 grid"]),
        ("typedef image2d_t picture;", ["image2d_t", "picture"]),
        ("#define BOTH sampler_t s, \\\n int4 g", ["sampler_t sampler, int4 grid", "BOTH"]),
        ("#define NAME test", ["void test", "void NAME"]),
        ("#if 0\nkernel void test(int a) { a = lod; }\n#endif", ["", ""]),
        ("", [", global uint4 *results", "\n#if 1\n, global uint4 *a\n#else\n, int b\n#endif\n"]),
    ] {
        standalone(before, change, "").render();
    }
}

#[test]
fn a_bundled_name_that_nothing_declares_and_a_printed_list_are_refused() {
    let helper = "{% extends 'read.cl.j2' %}{% block helpers %}\n\
                  float4 f(image2d_t a) { return read_imagef(a, sampler, (int2)0); }{% endblock %}";
    let projects = [
        standalone("", ["", ""], "if (!has_sample(grid)) return;"),
        in_body("color = convert_float4(wrap_code(0, 8, 0));"),
        Project::with(helper),
        in_body("color = read_imagef(image, sampler, coord, lod);"),
        in_body("color = (float4)({{ [1, 2, 3, 4] }});"),
    ];
    insta::assert_snapshot!(projects.map(|project| project.refusal()).join("\n"));

    assert!(in_body("color = color * lod;").refusal().contains("`lod`, which nothing declares"));

    standalone("{% include 'work_item.cl' %}", ["", ""], "if (!has_sample(grid)) return;").render();
    in_body("// {{ [1, 2] }} lod\nfloat a[] = { [1] = 2 }, lod = 0; color = a[1] + lod;").render();
    in_body("for (int i = 0, lod = 0; i < lod; i++) {}").render();
}

#[test]
fn a_conversion_between_classes_may_include_wrap_code_as_well() {
    let text = "{% extends 'convert.cl.j2' %}{% block helpers %}{% include 'wrap_code.cl' %}{% endblock %}";
    let project = Project::new(&[("t", "convert", text)]);
    project.here(cltest_on("intel"), "run").args(["--set", "to_type=signed_int8"]).exits(0);
}

#[test]
fn a_value_or_an_expression_that_is_too_deep_for_the_stack_is_refused() {
    let deep = |wrapped: &str, then: &str| {
        format!(
            "{{% set n = namespace(v=[]) %}}{{% for i in range(50000) %}}\
             {{% set n.v = {wrapped} %}}{{% endfor %}}{then}"
        )
    };
    let chain = format!("{{{{ axes{} }}}}", "|abs".repeat(200_000));
    for body in [
        deep("[n.v]", "{{ n.v }}"),
        deep("{'a': {'a': n.v} }", "{{ n.v == n.v | list }}{{ n.v ~ '' }}"),
        deep("[[[[n.v]]]]", ""),
        "{% set a = namespace() %}{% set b = namespace(v=a) %}{% set a.v = b %}{{ a < b }}".into(),
        chain.clone(),
    ] {
        let refusal = in_body(&body).refusal();
        assert!(
            refusal.contains("t.cl.j2: a value or an expression is nested too deeply"),
            "{refusal:.300}"
        );
    }
    cltest().arg("check").arg(Project::with(&chain).path("t.cl.j2")).exits(2);
}

#[test]
fn a_template_may_extend_an_own_one_which_has_a_bundled_name() {
    let project = Project::with("{% extends './read.cl.j2' %}{% block after %}last;{% endblock %}");
    project.write("read.cl.j2", extending("read", "first; {% block after %}{% endblock %}"));
    assert!(project.render().contains("first; last;"));
    project.write("t.cl.j2", "{% extends './read.cl.j2' %}{% block body %}other;{% endblock %}");
    assert!(!project.render().contains("first;"));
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
fn a_template_in_a_folder_whose_name_is_not_unicode_runs() {
    let project = in_body("{{ super() }}");
    let folder = project.0.path().join(OsStr::from_bytes(b"caf\xe9"));
    fs::rename(project.path(""), &folder).unwrap();
    let mut command = cltest_on("intel");
    command.current_dir(folder).args(["run", "p.toml"]);
    command.exits(0);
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
    let structs = variables.split("Hash, Serialize)]").skip(1);
    let fields = structs.flat_map(|text| text.lines().take_while(|&line| line != "}"));
    let names = fields.filter_map(|line| line.split_once(": ")?.0.rsplit([' ', '#']).next());
    let mut wanted = Vec::from_iter(
        names.filter(|&n| n != "own" && n != "first").map(|name| format!("`{name}`")),
    );

    for entry in ["templates", "kernels"].into_iter().flat_map(|f| repo(f).read_dir().unwrap()) {
        let entry = entry.unwrap();
        let Ok(text) = fs::read_to_string(entry.path()) else { continue };
        let named = |tag| text.split(tag).skip(1).filter_map(|rest| rest.split([' ', '(']).next());
        wanted.push(format!("`{}`", entry.file_name().display()));
        wanted.extend(named("{% block ").map(|block| format!("| `{block}` |")));
        if entry.file_name() == "macros.cl.j2" {
            wanted.extend(named("{% macro ").map(|name| format!("| `m.{name}(")));
        }
    }
    assert!(wanted.len() > 40, "{wanted:?}");
    wanted.retain(|text| !page.contains(text));
    assert_eq!(wanted, [""; 0]);
}
