//! A case's commands are the same on every platform, since one machine prints what another ran.

use xxhash_rust::xxh3::Xxh3;

use super::replay;
use crate::command::Command;
use crate::device::Device;
use crate::expand::tests::cases;
use crate::ops::{Setting, skip_reason};

fn setting(pointer_bytes: usize) -> Setting {
    let device = Device { pointer_bytes, ..Device::with_everything().clone() };
    Setting { max_memory: 1 << 30, ..Setting::for_inspection(Some(device), 7) }
}

/// Adds the calls as C, and the data that they send.
fn record(commands: &[Command], calls: &mut String, data: &mut Xxh3) {
    for command in commands {
        match command {
            Command::Call(call) | Command::Prepare { call, .. } => *calls += &format!("{call}\n"),
            Command::Build(build) => record(&build.commands, calls, data),
            Command::Put(_, _, array) => data.update(&array.bytes),
            _ => {}
        }
    }
}

/// The numbers are those of x86-64, and change with the generators. Run it under `scripts/cross` too.
#[test]
fn calls_and_data_are_the_same_on_every_platform() {
    let (mut calls, mut data, setting) = (String::new(), Xxh3::new(), setting(8));
    for keys in [
        "op = ['transfer', 'copy', 'fill', 'map', 'query']; image = ['2d_buffer', '3d']; pitch = 'padded'",
        "op = ['read', 'write']; type = ['float', 'half_float', 'snorm_int16']; size = '9x7'",
        "op = 'write'; order = 'srgba'; type = 'unorm_int8'; data = 'ramp'",
        "size = '9x7'; mips = 'random'; lod = 'gradient'; coords = 'normalized'; filter = 'linear'",
        "op = 'write'; size = '4x4'; program = 'binary'; relaunch = 'update'",
        "size = '4x4'; argument = ['short_image', 'long_sampler']; expect_error = 'INVALID_ARG_SIZE'",
        "op = 'sequence'; steps = 'random'; repeat = 1; image = ['2d', '1d_buffer', '3d']",
    ] {
        for case in cases(keys) {
            replay(&case, &setting, None, |_, commands| {
                record(commands, &mut calls, &mut data);
                true
            });
        }
    }
    for size in ["sizeof(cl_mem) / 2", "sizeof(cl_sampler) * 2", "arg_size = sizeof(cl_mem)"] {
        assert!(calls.contains(size), "{size}");
    }
    data.update(calls.as_bytes());
    assert_eq!((calls.lines().count(), data.digest()), (2252, 13848713125762043605));
}

#[test]
fn an_illegal_size_that_32_bits_cannot_describe_is_skipped_there_alone() {
    let reasons = |keys: &str| {
        let case = &cases(keys)[0];
        [4, 8].map(|pointer_bytes| skip_reason(case, &setting(pointer_bytes)))
    };
    for keys in [
        "op = 'create'; image = '1d_buffer'; size = 4000000000; expect_error = 'INVALID_IMAGE_SIZE'",
        "op = 'map'; size = '4x4'; region = { origin = [0, 0], size = [65536, 65536] }; \
         expect_error = 'INVALID_VALUE'",
        "op = 'sequence'; objects.b = { size = '70000x70000' }; \
         steps = [{ do = 'create', on = 'b', expect_error = 'INVALID_IMAGE_SIZE' }]",
    ] {
        let [narrow, wide] = reasons(keys);
        assert!(narrow.is_some_and(|it| it.contains("32-bit address space")), "{keys}");
        assert_eq!(wide, None, "{keys}");
    }
    let fitting = "op = 'create'; size = 'max+1x1'; expect_error = 'INVALID_IMAGE_SIZE'";
    assert_eq!(reasons(fitting), [None, None]);
}
