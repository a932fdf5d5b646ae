//! The exact text of each refusal. A file's errors all come at once.

use insta::assert_snapshot;

use super::{Folder, ONE};
use crate::support::Finish;

#[track_caller]
fn refusal(folder: &Folder, arguments: &str) -> String {
    let stderr = folder.cltest(arguments).exits(2).stderr;
    stderr.replace(folder.path("").canonicalize().unwrap().to_str().unwrap(), ".")
}

#[track_caller]
fn check(text: &str) -> String {
    refusal(&Folder::with(&[("p.toml", text)]), "check p.toml")
}

#[test]
fn bad_syntax() {
    assert_snapshot!(check("[test.t]\nop = read\nsize = \"7x3\n[test.t]\na\u{a0}= 1\nb = “2d”\n"));
}

#[test]
fn bad_top_level() {
    let text = "version = 2\nname = ''\ndescripton = 'x'\ndefaults = 3\n[[test]]\nop = 'read'\n";
    assert_snapshot!([check(text), check(""), check("[test]\nop = 'read'")].join("\n"));
}

#[test]
fn bad_tests() {
    assert_snapshot!(check(
        "[test.a]
size = 1
Size = 2
filtr = 'linear'
[test.b]
op = ['write', 'fill']
filter = 'linear'
[test.same]
op = 'map'
[test.Same]
op = 'map'
"
    ));
}

#[test]
fn bad_axis_values() {
    assert_snapshot!(check(
        r#"[defaults]
op = "reed"
image = []
order = "CL_RGBAA"
type = { name = "float" }
size = ["7 3", "rndom", { widht = 3 }, { width = -1 }, [7, 3], "4294967296", "2000000x2000000"]
mem_flags = "use_host_ptr | read_onyl"
pitch = [16, { row = 0.5 }]
mips = 0
build_options = "\u0000"
local_size = "16x0"
lod = nan
lod_clamp = { min = 2, max = 1 }
region = ["1x2", { origin = [1] }, { origin = [1], size = [1, 1] }, { size = [1, 1, 1, 1] }]
to = ["bufer", { typ = "float" }]
[test.t]
"#
    ));
}

#[test]
fn bad_keys() {
    assert_snapshot!(check(
        r#"[test.t]
op = ["read", "write"]
texels = [1, "two"]
at = [[0, inf], [1], [1, 2, 3, 4]]
colors = [[1, 2, 3]]
expect_error = "INVALID_IMAGE_SIZ"
template = "missing.cl.j2"
vars = { x = nan }
requires = "cl_khr_fp16 cl_khr_fp64"
exclude = [{}, { filtre = "linear" }]
tolerance = { write_codes = 1, nearest_texels = 1, coord_bits = 1.5, half_rounding = "up" }
pedantic = "yes"
repeat = 0
description = ["x"]
timeout = -1
[test.u]
op = "read"
template = "../outside.cl.j2"
"#
    ));
}

#[test]
fn bad_aliases() {
    let aliases = "[alias]\nRGBA = { enum = 1, like = 'r' }\nb = { enum = -1, like = 'r' }
c = { enum = 1, like = 'bgar' }\nd = { enum = 1 }";
    assert_snapshot!(check(&format!("{aliases}\n{ONE}")));
}

#[test]
fn tests_left_with_nothing() {
    assert_snapshot!(check(
        "[defaults]
op = 'read'
[test.undefined]
type = 'UNSIGNED_INT8'
filter = 'linear'
[test.illegal]
size = 0
[test.no_format]
order = 'depth'
image = '3d'
[test.count]
order = 'rg'
size = '2x1'
texels = [1, -2, 3]
[test.value]
type = 'unorm_int8'
texels = [0.5]
[test.excluded]
exclude = { image = '2d' }
"
    ));
}

#[test]
fn bad_overlay() {
    assert_snapshot!(check(
        r#"include = "other.toml"
[match]
driver = "~3"
device_type = "gup"
platform = "[x"
[[rule]]
where = { oder = "r" }
[[rule]]
expect = "fails"
cause = ["unexplained", "border_colour"]
reason = " "
[[rule]]
expect = "crash"
cause = "border_color"
reason = "why"
"#
    ));
}

#[test]
fn overlays_that_do_not_suit_their_plan_are_found_without_a_device() {
    let folder = Folder::with(&[
        ("p.toml", &format!("overlays = '*/o.toml'\n{ONE}")),
        ("a/o.toml", "match.device = 'A'\n[test.t]\nregion = 'whole'"),
        ("b/o.toml", "match.device = 'B'\n[test.t]\ncoords = 'int'\nfilter = 'linear'"),
        ("c/o.toml", "[test.more]\nop = 'fill'"),
        ("d/o.toml", "match.plans = 'p'\n[test.more]\nop = 'fill'"),
    ]);
    assert_snapshot!(refusal(&folder, "check p.toml"));
}

#[test]
fn bad_files() {
    let folder = Folder::with(&[
        (
            "p.toml",
            "include = ['gone.toml', 'none/*.toml', 'a**', 'q.toml', 'sub/q.toml', 'o.toml']",
        ),
        ("q.toml", "include = 'p.toml'"),
        ("sub/q.toml", ONE),
        ("o.toml", "[match]"),
    ]);
    folder.write("latin1.toml", b"description = 'caf\xe9'\n");
    assert_snapshot!(refusal(&folder, "check p.toml latin1.toml sub plans/smoke.toml"));
}

#[test]
fn an_unknown_bundled_plan_gets_the_nearest_name() {
    let message = refusal(&Folder::with(&[]), "check builtin:regresions");
    assert!(message.contains("did you mean `regressions`?"), "{message}");
    assert!(message.contains("the bundled plans are 1d, 1d_array, "), "{message}");
}

#[test]
fn bad_templates() {
    let folder = Folder::with(&[
        ("p.toml", &format!("{ONE}template = 'own.cl.j2'")),
        (
            "own.cl.j2",
            "{% extends 'read.cl.j2' %}\n{% block body %}{{ vars.missing }}{% endblock %}",
        ),
        ("alone.cl.j2", "int x;\n{% if %}"),
    ]);
    assert_snapshot!(refusal(&folder, "check p.toml alone.cl.j2"));
}

#[test]
fn bad_selection() {
    let folder = Folder::with(&[("p.toml", ONE)]);
    let messages = [
        "--set filter --where filtr=linear --where order=r,rgab --set 'size={width=' --case '[a'",
        "--set coords=int --set filter=linear",
        "--set size=2 --set Size=3",
        "--shard 0/0",
    ];
    let messages = messages.map(|flags| refusal(&folder, &format!("check p.toml {flags}")));
    assert_snapshot!(messages.join("\n"));
}

#[test]
fn each_limit_is_refused_by_name() {
    let upto = |count: u32| format!("{:?}", Vec::from_iter(1..=count));
    let lines = |count, line: fn(u32) -> String| (0..count).map(line).collect::<String>();
    let sizes = format!("size = {{ width = {0}, height = {0} }}\n", upto(300));
    let tests = |count| lines(count, |i| format!("[test.t{i}]\nop = 'map'\n"));
    let many = format!("{ONE}images = {0}\nlocal_size = {1}\n", upto(1000), upto(20_001));
    let plans = [
        format!("#{}", " ".repeat(16 << 20)),
        tests(10_001),
        lines(257, |i| format!("alias.a{i} = {{ enum = 1, like = 'r' }}\n")) + ONE,
        format!("{ONE}size = {{ width = {0}, height = {0}, depth = {0} }}", upto(1000)),
        format!("{ONE}texels = {}", upto(100_001)),
        format!("[test.t]\nop = 'copy'\nto = [{}]", "{}, ".repeat(257)),
        format!("[defaults]\n{sizes}{}", tests(1000)),
        many.clone(),
        format!("{many}exclude.local_size = 'all'\nlod = {}", "[".repeat(1000)),
    ];
    let first_line = |message: String| message.lines().next().unwrap().to_owned();
    let mut messages = Vec::from(plans.map(|plan| first_line(check(&plan))));

    let folder = Folder::with(&[("many.toml", &many), ("all.toml", "include = 'wide/*.toml'")]);
    (0..20).for_each(|i| folder.write(&format!("{i}.toml"), format!("include = '{}.toml'", i + 1)));
    (0..1000).for_each(|i| folder.write(&format!("wide/{i}.toml"), ONE));
    for arguments in ["0.toml", "all.toml", "many.toml --where local_size=driver", "/dev/zero"] {
        messages.push(first_line(refusal(&folder, &format!("check {arguments}"))));
    }
    assert_snapshot!(messages.join("\n"));
}

#[test]
fn a_value_is_echoed_as_it_was_typed_and_a_far_word_gets_no_hint() {
    assert_snapshot!(check(
        "alias.CL_Rgba = { enum = 1, like = 'r' }
[test.No-Op]
stride = 3
[test.Fill]
op = 'fill'
Mip-Filter = 'linear'
data = 0x10
"
    ));
}

#[test]
fn bad_vars() {
    let many = format!("{:?}", Vec::from_iter(0..400));
    let vars = ["a = []".to_owned(), "a = [1, '1']".into(), format!("a = {many}, b = {many}")];
    let messages = vars.map(|vars| check(&format!("{ONE}vars = {{ {vars} }}")));
    assert_snapshot!([&messages[0], &messages[1], messages[2].lines().next().unwrap()].join("\n"));
}

#[test]
fn a_plan_cannot_send_escapes_to_the_terminal() {
    let message =
        check("\"\\u001b[2J\" = 1\n[test.t]\nop = \"\\u001b[31m\"\ntemplate = \"\\u001b\"");
    assert!(!message.contains('\x1b'), "{message:?}");
}
