//! Includes, paths, encodings, and which overlays reach which plans.

use serde_json::json;

use super::{Folder, INTEL, ONE};
use crate::support::Finish;

#[test]
fn a_file_reached_twice_counts_once_and_keeps_its_own_name_and_defaults() {
    let folder = Folder::with(&[
        ("all.toml", "include = ['*.toml', 'sub/../a.toml', 'sub\\b.toml']\ndefaults.size = 1"),
        ("a.toml", &format!("name = 'First'\ninclude = 'sub/*.toml'\n{ONE}")),
        ("sub/b.toml", &format!("defaults.data = 'ramp'\n{ONE}")),
    ]);
    let expected = ["first.t.read.2d.rgba.float", "b.t.read.2d.rgba.float.data=ramp"];
    assert_eq!(folder.list("all.toml ./a.toml"), expected);
}

#[test]
fn a_plan_is_the_same_however_it_is_saved_and_wherever_it_is_named_from() {
    let text = format!("overlays = ['o*.toml']\n{ONE}template = 'own.cl.j2'\n");
    let folder = Folder::with(&[
        ("données [1]/o.toml", "defaults.size = 2"),
        ("données [1]/own.cl.j2", "{% extends 'read.cl.j2' %}"),
    ]);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [text.as_bytes(), windows.as_bytes(), &utf16] {
        folder.write("données [1]/p.toml", bytes);
        assert_eq!(folder.list("'données [1]/p.toml'"), ["p.t.read.2d.rgba.float.size=2x1"]);
        let inside = folder.cltest("check p.toml").current_dir(folder.path("données [1]")).exits(0);
        assert!(inside.stdout.contains("overlay o.toml: applies"), "{}", inside.stdout);
    }
}

#[test]
fn a_plans_overlay_reaches_its_includes_and_no_other_plan() {
    let folder = Folder::with(&[
        ("a.toml", "include = 'b.toml'\noverlays = 'o.toml'"),
        ("b.toml", &format!("include = 'c.toml'\n{ONE}")),
        ("c.toml", ONE),
        ("d.toml", ONE),
        ("o.toml", "test.t.images = 2"),
        ("last.toml", "match.plans = ['c', 'd']\ntest.t.images = 3"),
    ]);
    let images = |arguments| {
        let ids = folder.list(arguments).into_iter();
        Vec::from_iter(ids.map(|id| id.replace(".t.read.2d.rgba.float", "").replace(".images", "")))
    };
    assert_eq!(images("b.toml a.toml d.toml"), ["b=2", "c=2", "d"]);
    assert_eq!(images("a.toml d.toml --overlay last.toml"), ["b=2", "c=3", "d=3"]);
    assert_eq!(images("a.toml --overlay last.toml --no-overlays"), ["b", "c=3"]);
}

#[test]
fn every_key_of_match_must_fit_the_device() {
    let mut device = INTEL.clone();
    device["platform"] = json!("Acme CL");
    device["name"] = json!("Roadrunner (TM) 9000/X ");
    device["driver"] = json!("r5 3.10.2-beta");
    let folder = Folder::with(&[("p.toml", ONE)]);
    for (key, fitting, other) in [
        ("platform", "'acme*'", "'Acme'"),
        ("device", "['x', 'Road*X']", "'Coyote*'"),
        ("device_type", "'CL_DEVICE_TYPE_CPU'", "'gpu'"),
        ("profile", "'full'", "'EMBEDDED_PROFILE'"),
        ("driver", "'>3.9, <4'", "3.1"),
        ("driver_text", "'*-beta'", "'3.*'"),
        ("extension", "'CL_KHR_3D_IMAGE_WRITES'", "['cl_khr_3d_image_writes', 'cl_acme']"),
        ("plans", "'?'", "'q'"),
    ] {
        for (value, applies) in [(fitting, true), (other, false)] {
            folder.write("o.toml", format!("match.{key} = {value}\ndefaults.size = 2"));
            let ids = folder.list_on(&device, "p.toml --overlay o.toml");
            assert_eq!(ids[0].ends_with("size=2x1"), applies, "{key} = {value}");
        }
    }
    let unmatched = folder.cltest("list p.toml --overlay o.toml --device device.json").exits(0);
    assert!(unmatched.stderr.contains("o.toml does not match"), "{}", unmatched.stderr);
}

#[test]
fn a_bundled_plan_has_its_includes_and_templates_anywhere() {
    let folder = Folder::with(&[("p.toml", "include = 'builtin:regressions'")]);
    let checked = folder.cltest("check p.toml").exits(0).stdout;
    assert!(checked.contains("field_bugs.sampler_in_a_loop: 2 cases"), "{checked}");
    assert_eq!(folder.list("p.toml builtin:regressions"), folder.list("builtin:regressions"));
}
