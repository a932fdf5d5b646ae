//! What a device and the selection flags make of a plan.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Folder, INTEL, ONE};
use crate::support::{Finish, cltest_on};

const R: u32 = 0x10B0;
const RGBA: u32 = 0x10B5;
const SRGBA: u32 = 0x10C1;
const UNORM_INT8: u32 = 0x10D2;
const FLOAT: u32 = 0x10DE;

const TWO_TESTS: &str = "
defaults = { order = 'rgba', type = ['float', 'signed_int8'] }
test.a = { op = 'read', tags = ['Quick'], mem_flags = ['none', 'use_host_ptr | read_only'] }
test.b = { op = 'fill', tags = 'host' }";

/// Intel's runtime, but with only these 2D formats.
fn listing(read: &[[u32; 2]], written: &[[u32; 2]]) -> Value {
    let mut device = INTEL.clone();
    device["formats"] = json!({ "2d": { "read_only": read, "write_only": written } });
    device
}

fn short(ids: Vec<String>) -> Vec<String> {
    ids.iter().map(|id| id.replace("p.t.", "").replace(".2d", "")).collect()
}

#[test]
fn all_is_what_the_device_lists_for_the_use_and_a_named_format_is_always_a_case() {
    let device = listing(&[[R, FLOAT], [RGBA, FLOAT]], &[[RGBA, FLOAT], [RGBA, UNORM_INT8]]);
    for (keys, expected) in [
        ("op = 'read'", &["read.r.float", "read.rgba.float"][..]),
        ("op = 'write'\ntype = 'float'", &["write.rgba.float"]),
        (
            "op = 'write'\ntype = 'float'\norder = ['all', 'r']",
            &["write.r.float", "write.rgba.float"],
        ),
        ("op = 'convert'", &["convert.rgba.float"]),
        (
            "op = 'convert'\norder = 'rgba'\nto.type = 'all'",
            &["convert.rgba.float.to_type=unorm_int8", "convert.rgba.float"],
        ),
        (
            "op = 'formats'\ntype = 'unorm_int8'",
            &["formats.r.unorm_int8", "formats.rgba.unorm_int8", "formats.bgra.unorm_int8"],
        ),
    ] {
        let folder = Folder::with(&[("p.toml", &format!("[test.t]\n{keys}"))]);
        assert_eq!(short(folder.list_on(&device, "p.toml")), expected, "{keys}");
    }
}

#[test]
fn a_listed_format_that_cannot_be_judged_is_a_case_until_an_alias_names_it() {
    let device = listing(&[[0x4F10, UNORM_INT8], [SRGBA, FLOAT]], &[]);
    let alias = "alias.ACME = { enum = 0x4F10, like = 'BGRA' }";
    let folder = Folder::with(&[("p.toml", "test.t.op = 'read'"), ("o.toml", alias)]);
    let listed = |arguments| short(folder.list_on(&device, arguments));
    assert_eq!(listed("p.toml"), ["read.srgba.float", "read.0x4f10.unorm_int8"]);
    assert_eq!(listed("p.toml --overlay o.toml"), ["read.srgba.float", "read.acme.unorm_int8"]);
    assert_eq!(listed("p.toml --overlay o.toml --where order=Acme"), ["read.acme.unorm_int8"]);
}

#[test]
fn repeats_of_case_and_tag_are_ored_and_all_else_is_anded() {
    let folder = Folder::with(&[("p.toml", TWO_TESTS)]);
    for (flags, count) in [
        ("", 6),
        ("--tag quick", 4),
        ("--tag quick --tag HOST", 6),
        ("--tag 'quick, host'", 6),
        ("--set 'size = { width = [1, 2] }'", 12),
        ("--set 'size=\"7 x 3\"'", 6),
        ("--set \"build_options='-D A=1,2'\"", 6),
        ("--case 'p.b.*' --case '*.float'", 3),
        ("--case p.a.read.2d.rgba.float", 1),
        ("--case '*.float*' --tag quick", 2),
        ("--where op=read,fill --where type=CL_FLOAT", 3),
        ("--where mem_flags=use_host_ptr", 2),
        ("--where filter=nearest", 4),
        ("--set size=1,2,1x1", 12),
        ("--set 'size={width=[1,2]}' --where size=2", 6),
        ("--set filter=linear", 4),
        ("--set op=convert --set to_type=half_float", 2),
    ] {
        assert_eq!(folder.list(&format!("p.toml {flags}")).len(), count, "{flags}");
    }
    folder.cltest("list p.toml --device device.json --tag other").exits(4);
}

#[test]
fn a_flag_that_does_nothing_is_pointed_out() {
    let folder = Folder::with(&[("p.toml", TWO_TESTS), ("device.json", &INTEL.to_string())]);
    let messages =
        [("--tag quick --tag hots --set to=buffer", 0), ("--case p.a", 4), ("--set size=2", 0)];
    let messages = messages.map(|(flags, status)| {
        folder.cltest(&format!("list p.toml --device device.json {flags}")).exits(status).stderr
    });
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn each_glob_and_value_that_selects_no_case_in_any_shard_is_named_as_typed() {
    let folder = Folder::with(&[("p.toml", TWO_TESTS), ("device.json", &INTEL.to_string())]);
    let notes = |flags: &str| {
        folder.cltest(&format!("list p.toml --device device.json {flags}")).exits(0).stderr
    };
    let used = "--case 'P.a.*' --case p.b.fill.2d.rgba.float --where op=read,fill --tag Quick,host";
    for shard in ["1/1", "1/9", "2/9"] {
        assert_eq!(notes(&format!("{used} --shard {shard}")), "");
    }
    insta::assert_snapshot!(notes(
        "--case 'p.a.*' --case 'p.Typo.*' --case p.a.read --where OP=read,Write --tag quick,Ho-ts \
         --where 'type=[\"all\", \"CL_HALF_FLOAT\"]' --where size=1,2,3,4,5,6,7,8,9 --set size=2,3,4,5,6,7,8"
    ));
}

#[test]
fn a_test_with_no_case_on_the_device_is_one_skip_unless_the_selection_leaves_it_out() {
    let plan = "test.gone = { op = 'read', order = 'depth', tags = 'gone' }
test.kept = { op = 'read', type = 'float', tags = 'kept' }";
    let (folder, device) = (Folder::with(&[("p.toml", plan)]), listing(&[[R, FLOAT]], &[]));
    let (gone, kept) = ("p.gone.no_case", "p.kept.read.2d.r.float");
    for (flags, expected) in [
        ("", &[gone, kept][..]),
        ("--where op=read", &[gone, kept]),
        ("--case p.gone.no_case", &[gone]),
        ("--case '*.depth.*'", &[gone]),
        ("--where order=depth", &[gone]),
        ("--where order=r", &[kept]),
        ("--case '*.r.*'", &[kept]),
        ("--case '*' --where order=r", &[kept]),
        ("--tag kept", &[kept]),
    ] {
        assert_eq!(folder.list_on(&device, &format!("p.toml {flags}")), expected, "{flags}");
    }
    let shards = ["1/2", "2/2"].map(|it| folder.list_on(&device, &format!("p.toml --shard {it}")));
    assert_eq!(
        BTreeSet::from_iter(shards.concat()),
        BTreeSet::from([gone, kept].map(String::from))
    );
    assert_eq!(shards.map(|shard| shard.len()), [1, 1]);
    let checked = folder.cltest("check p.toml --device device.json").exits(0).stdout;
    assert!(checked.starts_with("p.gone: 1 skip: the device lists no format"), "{checked}");
}

#[test]
fn an_overlay_or_a_device_that_does_not_fit_is_named() {
    let mut device = INTEL.clone();
    ["platform", "name", "driver"].iter().for_each(|key| device[key] = json!(key.to_uppercase()));
    let folder = Folder::with(&[
        ("p.toml", ONE),
        ("o.toml", "match.platform = 'Acme'"),
        ("two.json", &json!([device, device]).to_string()),
    ]);
    let messages = [
        folder.cltest("render p.toml --overlay o.toml").exits(0),
        folder.cltest("list p.toml --overlay o.toml --device two.json").exits(0),
        folder.cltest("list p.toml --device two.json").env("CL_DEVICE_TYPE", "gpu").exits(3),
    ];
    insta::assert_snapshot!(messages.map(|finished| finished.stderr).concat());
}

#[test]
fn shards_part_the_selected_cases_evenly() {
    let folder = Folder::with(&[("p.toml", "test.t = { op = 'read', filter = 'all' }")]);
    let list = |shard| folder.list(&format!("p.toml --where order=r,rgba {shard}"));
    let (whole, shards) = (list(""), ["--shard 1/3", "--shard 2/3", "--shard 3/3"].map(list));
    assert!(shards.iter().all(|shard| shard.len().abs_diff(whole.len() / 3) <= 1));
    assert_eq!(shards.concat().len(), whole.len());
    assert_eq!(BTreeSet::from_iter(shards.concat()), BTreeSet::from_iter(whole));

    folder.write("one.toml", ONE);
    let sizes = ["1/2", "2/2"].map(|shard| folder.list(&format!("one.toml --shard {shard}")).len());
    assert_eq!(sizes[0] + sizes[1], 1);
}

#[test]
fn a_saved_device_lists_what_the_real_one_does_and_none_is_refused() {
    let folder = Folder::with(&[("p.toml", "test.t.op = ['read', 'write']")]);
    let real = cltest_on("intel").arg("list").arg(folder.path("p.toml")).exits(0).stdout;
    assert_eq!(Vec::from_iter(real.lines()), folder.list("p.toml"));
    folder.cltest("list p.toml").exits(3);
}

#[test]
fn a_closed_pipe_ends_a_list_quietly() {
    let plan = "test.t = { op = 'all', image = 'all', size = 'all' }";
    let folder = Folder::with(&[("p.toml", plan), ("device.json", &INTEL.to_string())]);
    let mut list = folder.cltest("list p.toml --device device.json");
    let mut child = list.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
