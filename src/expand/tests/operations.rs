//! What holds of every operation's steps. No driver is needed to see it.

use std::rc::Rc;

use super::cases;
use crate::device::{Device, DeviceLimits};
use crate::ops::{Setting, Stop, yield_steps};
use crate::program::{Action, Step, Validator};

fn setting() -> Setting {
    let limits = DeviceLimits {
        image2d: [8192; 2],
        image3d: [2048; 3],
        layers: 2048,
        buffer_pixels: 65536,
        pitch_alignment: 16,
        base_address_alignment: 16,
        sub_buffer_alignment: 128,
        read_images: 128,
        write_images: 8,
        read_write_images: 0,
        samplers: 16,
        parameter_bytes: 1024,
        work_group: 256,
        work_items: [256; 3],
        allocation: 1 << 30,
        memory: 1 << 32,
    };
    let device: Device = serde_json::from_value(serde_json::json!({
        "platform": "", "name": "", "driver": "", "platform_index": 0, "device_index": 0,
        "device_type": "cpu", "is_default": true, "profile": "FULL_PROFILE", "version": [3, 0],
        "language": [3, 0], "extensions": [], "image_support": true, "little_endian": true,
        "limits": limits, "formats": {}, "element_sizes": [],
    }))
    .unwrap();
    Setting { device, seed: 0, max_memory: 1 << 30, spirv_tools: Default::default() }
}

/// The first steps of a test's one case, whose keys stand between semicolons.
fn steps(keys: &str, most: usize) -> Vec<Rc<Step>> {
    let mut steps = Vec::new();
    yield_steps(&cases(keys)[0], &setting(), &mut |step| {
        steps.push(Rc::clone(step));
        if steps.len() < most { Ok(()) } else { Err(Stop) }
    });
    steps
}

#[test]
fn every_operation_yields_legal_steps_with_a_check_for_each_result() {
    let flags = "mem_flags = ['none', 'use_host_ptr', 'host_read_only', 'host_write_only']";
    let ops =
        "op = ['read', 'write', 'convert', 'transfer', 'copy', 'fill', 'map', 'query', 'create']";
    let keys = format!(
        "{ops}; image = 'all'; {flags}; pitch = ['tight', 'padded']; mips = ['none', 'full']"
    );
    let (cases, setting) = (cases(&keys), setting());
    assert!(cases.len() > 300, "{}", cases.len());
    for case in cases {
        let (mut validator, mut checks) = (Validator::default(), 0);
        yield_steps(&case, &setting, &mut |step| {
            checks += usize::from(matches!(step.action, Action::Check(..)));
            assert_eq!(validator.admit(step), Ok(()), "{}", case.id);
            Ok(())
        });
        assert!(validator.finish().is_ok() && checks > 0, "{}", case.id);
    }
}

#[test]
fn an_attempted_map_blocks_so_that_only_its_own_error_counts() {
    let region = "size = '4x4'; region = { origin = [1, 0], size = [4, 4] }";
    let keys = format!("op = 'map'; blocking = false; {region}; expect_error = 'INVALID_VALUE'");
    let attempts = steps(&keys, 100).into_iter().filter(|step| step.is_attempt);
    assert_eq!(Vec::from_iter(attempts.map(|step| step.is_blocking)), [true, true]);
}

#[test]
fn padding_is_checked_before_a_reset_renews_it() {
    for op in ["fill", "write"] {
        let keys = format!("op = '{op}'; image = '2d_buffer'; size = '5x5'; pitch = 'padded'");
        let steps = steps(&format!("{keys}; colors = [1, 0, 0, 1]"), usize::MAX);
        let padded = steps.iter().filter(|step| step.action.with_padding().is_some());
        let is_upload = Vec::from_iter(padded.map(|it| matches!(it.action, Action::Upload(..))));
        assert!(is_upload.len() > 2 && is_upload.chunks(2).all(|it| it == [true, false]), "{op}");
    }
}

#[test]
fn steps_come_one_at_a_time_and_end_when_the_consumer_stops() {
    assert_eq!(steps("op = 'transfer'; repeat = 1000000", 10).len(), 10);
}

#[test]
fn a_steps_data_are_its_own_whichever_other_steps_run() {
    for op in ["transfer", "read", "write"] {
        let data = |step: &Rc<Step>| {
            Vec::from_iter(step.action.generate().arrays.last().map(|array| array.bytes.to_vec()))
        };
        let keys = format!("op = '{op}'; size = '5x5'; repeat = 2");
        let all = Vec::from_iter(steps(&keys, 40).iter().flat_map(data));
        let alone = steps(&keys, 40).iter().rev().flat_map(data).next();
        assert_eq!(alone.as_ref(), all.last(), "{op}");
        assert!(
            all.len() > 2 && all[..all.len() - 1].iter().all(|other| Some(other) != all.last())
        );
    }
}

#[test]
fn a_padded_case_pads_its_slices_on_every_seed() {
    let case = &cases(
        "op = 'create'; image = '3d'; size = '3x3x3'; pitch = 'padded'; mem_flags = 'use_host_ptr'",
    )[0];
    let mut paddings = std::collections::BTreeSet::new();
    for seed in 0..100 {
        let mut rows = Vec::new();
        yield_steps(case, &Setting { seed, ..setting() }, &mut |step| {
            if let Action::Create(image, _) = &step.action {
                rows.push(image.layout.extra[1]);
            }
            Ok(())
        });
        assert!(rows.iter().any(|&extra| extra > 0), "seed {seed}");
        paddings.extend(rows);
    }
    assert!(paddings.contains(&0), "rows alone are padded too");
}
