//! Plans unlike the bundled ones catch planted faults too, and do all that they ask for.

use std::fs;

use serde_json::Value;

use crate::support::{Finish, cases, cltest_on, cltest_with_fault};

/// Runs one RGBA test on Intel, made wrong by `fault`, and returns its one case.
fn run(keys: &str, fault: Option<&str>, status: i32) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let (plan, out) = (folder.path().join("pinned.toml"), folder.path().join("out"));
    fs::write(&plan, format!("[test.it]\norder = 'rgba'\n{}", keys.replace("; ", "\n"))).unwrap();
    let mut command =
        fault.map_or_else(|| cltest_on("intel"), |fault| cltest_with_fault("intel", fault));
    command.arg("run").arg(plan).arg("--out").arg(&out).exits(status);
    cases(&out).remove(0)
}

fn catches(keys: &str, fault: &str) {
    run(keys, None, 0);
    run(keys, Some(fault), 1);
}

#[test]
fn a_fill_takes_the_special_colours_at_any_size() {
    for size in
        ["size='300x300'", "size='max'", "size='small'; region={origin=[4, 6], size=[1, 1]}"]
    {
        catches(&format!("op='fill'; type='half_float'; {size}"), "fill_half_infinity_finite");
    }
}

#[test]
fn a_fill_with_one_colour_shows_its_region() {
    catches("op='fill'; type='unorm_int8'; size='8x8'; colors=[[1, 0, 0, 1]]", "fill_one_row_more");
}

#[test]
fn a_ramp_never_writes_what_is_already_there() {
    catches("op='map'; type='unorm_int16'; data='ramp'; region='whole'", "unmap_skips_last_row");
}

#[test]
fn every_size_of_a_destination_is_visited() {
    let case =
        run("op='copy'; type='float'; size='1x1'; region='whole'; to={size='small'}", None, 0);
    assert_eq!(case["samples"], 12 * 8);
}

#[test]
fn expect_is_judged_in_place_of_the_reference() {
    let read = "op='read'; type='unorm_int8'; size='1x1'; texels=[51, 0, 0, 255]; at=[[0.5, 0.5]]";
    run(&format!("{read}; expect=[[0.2, 0, 0, 1]]"), None, 0);
    run(&format!("{read}; expect=[[0.2001, 0, 0, 1]]"), None, 1);
}

#[test]
fn an_expected_error_must_be_the_one_that_occurs() {
    for (keys, error, status) in [
        ("op='create'; size={width='max+1'}", "INVALID_IMAGE_SIZE", 0),
        ("op='create'; size={width='max+1'}", "INVALID_VALUE", 1),
        ("op='create'; size={width='max'}", "INVALID_IMAGE_SIZE", 1),
        ("op='create'; pitch='exact'", "INVALID_IMAGE_DESCRIPTOR", 1),
        ("op='copy'; to={size={width='max+1'}}", "INVALID_IMAGE_SIZE", 1),
        ("op='convert'; to={size='40000x40000'}", "INVALID_IMAGE_SIZE", 0),
    ] {
        run(&format!("type='float'; {keys}; expect_error='{error}'"), None, status);
    }
}

#[test]
fn what_the_device_lacks_is_a_skip() {
    for lack in ["size='99999x1'", "mips='full'", "requires=['cl_acme_none']", "images=1000"] {
        assert_eq!(run(&format!("op='read'; type='float'; {lack}"), None, 4)["outcome"], "skip");
    }
}

#[test]
fn a_subnormal_tap_may_be_flushed_before_the_blend() {
    // The blend is normal with the first tap, and is itself flushed without it.
    let texels = "size='2x1'; texels=[[1.16e-38, 0, 0, 0], [2.2e-38, 0, 0, 0]]";
    let keys = format!("op='read'; type='float'; filter='linear'; at=[1.0, 0.5]; {texels}");
    run(&keys, Some("linear_subnormals_flushed"), 0);
}
