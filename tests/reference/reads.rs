//! From a stored code to the value that a kernel may see.

use crate::support::*;

fn read_on(model: Model, order: O, ty: T, word: u32) -> [Allowed; 4] {
    let codec = codec(order, ty);
    codec.read(codec.load(&word.to_le_bytes(), 0), &model)
}

fn read(order: O, ty: T, word: u32) -> [Allowed; 4] {
    read_on(Model::default(), order, ty, word)
}

#[track_caller]
fn assert_bits(allowed: Allowed, accepted: &[u32]) {
    assert_only(|bits| allowed.judge(bits), u32::MAX, accepted);
}

#[test]
fn a_normalized_read_is_within_one_and_a_half_ulps() {
    for (allowed, nearest) in [
        (read(O::R, T::UnormInt8, 1)[0], 0x3B80_8081),
        (read(O::R, T::UnormInt8, 128)[0], 0x3F00_8081),
        (read(O::R, T::UnormInt8, 254)[0], 0x3F7E_FEFF),
        (read(O::R, T::UnormInt16, 1)[0], 0x3780_0080),
        (read(O::R, T::UnormInt16, 32768)[0], 0x3F00_0080),
        (read(O::Rgb, T::UnormInt101010, 512)[2], 0x3F00_2008),
        (read(O::R, T::SnormInt8, 64)[0], 0x3F01_0204),
        (read(O::R, T::SnormInt8, -126_i32 as u32)[0], 0xBF7D_FBF8),
        (read(O::R, T::SnormInt16, 0xFFFF)[0], 0xB800_0100),
        (read(O::Srgba, T::UnormInt8, 128 << 24)[3], 0x3F00_8081),
    ] {
        assert_eq!(allowed.preferred(), nearest);
        assert_bits(allowed, &[nearest - 1, nearest, nearest + 1]);
    }
}

#[test]
fn ulps_are_measured_from_the_exact_quotient_of_every_code() {
    for (ty, largest, shift) in [
        (T::UnormInt8, 255, 0),
        (T::UnormInt16, 65535, 0),
        (T::SnormInt16, 32767, 0),
        (T::UnormInt12x4Ext, 4095, 4),
    ] {
        for (embedded, ulps) in [(false, 1.5), (true, 2.0)] {
            for code in 1..largest {
                let allowed = read_on(model(|m| m.embedded = embedded), O::R, ty, code << shift)[0];
                let exact = f64::from(code) / f64::from(largest);
                let (nearest, ulp) =
                    ((exact as f32).to_bits(), (exact.log2().floor() - 23.0).exp2());
                for bits in nearest - 4..=nearest + 4 {
                    let is_close = (f64::from(f32::from_bits(bits)) - exact).abs() <= ulps * ulp;
                    assert_eq!(allowed.judge(bits) == Judgement::Accepted, is_close, "{ty} {code}");
                }
            }
        }
    }
}

#[test]
fn end_points_and_default_components_are_exact() {
    for (allowed, value) in [
        (read(O::R, T::UnormInt8, 255)[0], 1.0_f32),
        (read(O::R, T::UnormInt16, 65535)[0], 1.0),
        (read(O::R, T::SnormInt8, 127)[0], 1.0),
        (read(O::R, T::SnormInt8, 0x81)[0], -1.0),
        (read(O::R, T::SnormInt8, 0x80)[0], -1.0),
        (read(O::Srgba, T::UnormInt8, 255)[0], 1.0),
        (read(O::R, T::UnormInt8, 7)[3], 1.0),
    ] {
        assert_bits(allowed, &[value.to_bits()]);
    }
    for zero in [read(O::R, T::SnormInt8, 0)[0], read(O::R, T::Float, 9)[1]] {
        assert_bits(zero, &[0, SIGN]);
    }
    assert_bits(read(O::Srgba, T::UnormInt8, 0)[0], &[0, SIGN]);
}

#[test]
fn integers_are_extended_exactly() {
    for (ty, word, bits) in [
        (T::SignedInt8, 0x80, 0xFFFF_FF80),
        (T::SignedInt16, 0x7FFF, 0x7FFF),
        (T::SignedInt32, SIGN + 1, SIGN + 1),
        (T::UnsignedInt8, 0x80, 0x80),
        (T::UnsignedInt32, u32::MAX, u32::MAX),
        (T::UnsignedInt12x4Ext, 0xFFF7, 0xFFF),
    ] {
        assert_bits(read(O::R, ty, word)[0], &[bits]);
    }
}

#[test]
fn floats_and_halves_keep_their_value_and_the_sign_of_zero() {
    for (half, float) in [(0x3555, 0x3EAA_A000), (0x7BFF, 0x477F_E000), (0xFC00, 0xFF80_0000)] {
        assert_bits(read(O::R, T::HalfFloat, half)[0], &[float]);
        assert_bits(read(O::R, T::Float, float)[0], &[float]);
    }
    for minus_zero in [read(O::R, T::HalfFloat, 0x8000)[0], read(O::R, T::Float, SIGN)[0]] {
        assert_bits(minus_zero, &[SIGN]);
        assert_eq!(minus_zero.judge(0), Judgement::Rejected);
    }
}

#[test]
fn a_nan_may_become_any_nan_and_nothing_else() {
    for nan in [read(O::R, T::HalfFloat, 0x7C01)[0], read(O::R, T::Float, 0xFFC0_0000)[0]] {
        assert_eq!([0x7F80_0001, u32::MAX].map(|bits| nan.judge(bits)), [Judgement::Accepted; 2]);
        assert_eq!([0x7F80_0000, 0].map(|bits| nan.judge(bits)), [Judgement::Rejected; 2]);
    }
}

#[test]
fn a_subnormal_may_be_flushed_and_for_a_half_that_is_noted() {
    assert_bits(read(O::R, T::Float, 0x7F_FFFF)[0], &[0x7F_FFFF, 0, SIGN]);
    assert_eq!(read(O::R, T::Float, 0x80_0000)[0].judge(0), Judgement::Rejected);

    let half = read(O::R, T::HalfFloat, 1)[0];
    assert_bits(half, &[0x3380_0000]);
    assert_eq!(half.judge(0), Judgement::Noted(Note::SubnormalHalfFlushed));
    assert_eq!(read(O::R, T::HalfFloat, 0x400)[0].judge(0), Judgement::Rejected);
}

#[test]
fn an_srgb_read_is_within_half_a_code() {
    for (code, decoded, [low, high]) in [
        (1, 0.000_303_526_984, [0.000_151_763_5, 0.000_455_290_5_f32]),
        (10, 0.003_035_269_84, [0.002_883_506, 0.003_188_301]),
        (11, 0.003_346_535_76, [0.003_188_301, 0.003_509_259]),
        (128, 0.215_860_5, [0.214_041_1, 0.217_688_8]),
        (254, 0.991_102_097, [0.986_670_5, 0.995_545_2]),
    ] {
        assert!((srgb_decode(f64::from(code) / 255.0) / decoded - 1.0).abs() < 1e-8);
        let allowed = read(O::Srgba, T::UnormInt8, code)[0];
        // The ends above are rounded to seven digits.
        let judge = |margin: f32| {
            [low * (1.0 + margin), high * (1.0 - margin)].map(|end| allowed.judge(end.to_bits()))
        };
        assert_eq!(judge(1e-6), [Judgement::Accepted; 2], "{code}");
        assert_eq!(judge(-1e-6), [Judgement::Rejected; 2], "{code}");
    }
}

#[test]
fn sfixed14_spans_minus_one_to_three() {
    let codec = codec(O::Rgba, T::Sfixed14Apple);
    assert_eq!(codec.pack(floats([-1.0, 0.0, 1.0, 3.0])), [0, 0x4000, 0x8000, 0xFFFF]);
    let read = codec.read([0, 0x4000, 0x8000, 0xE000], &Model::default());
    assert_eq!(read.map(Allowed::preferred), floats([-1.0, 0.0, 1.0, 2.5]));
}

/// Judges `read_imageh` returning the half with these bits.
fn half_read(ty: T, code: u32) -> impl Fn(u32) -> Judgement {
    let allowed = read_on(model(|m| m.half_reads = true), O::R, ty, code)[0];
    move |bits| allowed.judge(half::f16::from_bits(bits as u16).to_f32().to_bits())
}

#[test]
fn a_half_read_is_within_one_and_a_half_ulps_of_a_half() {
    assert_only(half_read(T::UnormInt8, 128), 0xFFFF, &[0x3803, 0x3804, 0x3805]);
    assert_only(half_read(T::UnormInt8, 255), 0xFFFF, &[0x3C00]);
    assert_only(half_read(T::HalfFloat, 0x3555), 0xFFFF, &[0x3555]);
}

#[test]
fn a_half_read_that_would_be_subnormal_is_right_or_zero_and_nothing_between() {
    let judge = half_read(T::UnormInt16, 3);
    assert_only(&judge, 0xFFFF, &[0x2FF, 0x300, 0x301]);
    assert_eq!([0x001, 0x200].map(&judge), [Judgement::Rejected; 2]);
    assert_eq!(judge(0), Judgement::Noted(Note::SubnormalHalfFlushed));
    assert_eq!(half_read(T::UnormInt16, 4)(0), Judgement::Rejected);
}

#[test]
fn a_type_without_a_conversion_rule_reads_as_any_value_nearest_to_its_code() {
    let judge = |ty, code, value: f32| {
        codec(O::Rgb, ty).read([code; 4], &Model::default())[0].judge(value.to_bits())
    };
    for ty in [T::UnormShort565, T::UnormShort555] {
        // As hardware gives it that widens 3 to the 8-bit code 24.
        assert_eq!(judge(ty, 3, 24.0 / 255.0), Judgement::Accepted);
        assert_eq!(judge(ty, 3, 3.51 / 31.0), Judgement::Rejected);
        assert_eq!(judge(ty, 31, 0.999), Judgement::Rejected);
    }
    for (allowed, exact) in [
        (read(O::Rgba, T::UnormInt101010A2, 1)[3], 1.0 / 3.0),
        (read(O::Rgb, T::UnormShort565, 0x8400)[0], 16.0 / 31.0),
        (read(O::Rgb, T::UnormShort565, 0x8400)[1], 32.0 / 63.0),
    ] {
        assert!((f32::from_bits(allowed.preferred()) - exact).abs() < 1e-7, "{allowed:?}");
    }
    assert_eq!(judge(T::UnormInt101010, 3, 3.01 / 1023.0), Judgement::Rejected);
}
