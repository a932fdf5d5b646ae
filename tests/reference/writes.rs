//! From a kernel's colour to the codes that may be stored.

use crate::support::*;

fn write_on(model: Model, ty: T, bits: u32) -> Stored {
    codec(O::R, ty).write([bits, 0, 0, 0], &model)[0]
}

fn write(ty: T, x: f32) -> Stored {
    write_on(Model::default(), ty, x.to_bits())
}

/// Asserts that `stored` accepts just these codes, and prefers the first.
#[track_caller]
fn assert_codes(stored: Stored, ty: T, codes: &[i32]) {
    let mask = masks(&codec(O::R, ty))[0];
    let codes = Vec::from_iter(codes.iter().map(|&code| code as u32 & mask));
    assert_eq!(stored.preferred(), codes[0]);
    assert_only(|code| stored.judge(code), mask, &codes);
}

#[test]
fn a_normalized_write_is_within_six_tenths_of_a_code() {
    let rows: [(T, f32, &[i32]); _] = [
        (T::UnormInt8, 0.5, &[128, 127]),
        (T::UnormInt8, f32::from_bits(0x3C8A_23BD), &[4]),
        (T::UnormInt8, f32::from_bits(0x3C92_2BC5), &[5, 4]),
        (T::UnormInt8, f32::from_bits(0x3C96_FD64), &[5]),
        (T::UnormInt8, 4.399 / 255.0, &[4]),
        (T::UnormInt8, 4.401 / 255.0, &[4, 5]),
        (T::UnormInt8, 4.599 / 255.0, &[5, 4]),
        (T::UnormInt8, 4.601 / 255.0, &[5]),
        (T::UnormInt8, -0.1, &[0]),
        (T::UnormInt8, 2.0, &[255]),
        (T::UnormInt8, f32::MAX, &[255]),
        (T::UnormInt16, 0.5, &[32768, 32767]),
        (T::UnormInt16, 0.75, &[49151]),
        (T::SnormInt8, -0.5, &[-64, -63]),
        (T::SnormInt8, -2.0, &[-128]),
        (T::SnormInt16, -2.0, &[-32768]),
        (T::SnormInt8, -127.55 / 127.0, &[-128, -127]),
        (T::SnormInt8, 2.0, &[127]),
        (T::SnormInt16, -0.25, &[-8192]),
    ];
    rows.into_iter().for_each(|(ty, x, codes)| assert_codes(write(ty, x), ty, codes));
}

#[test]
fn write_codes_can_demand_the_nearest_code() {
    let strict = model(|m| m.limits.write_codes = 0.5);
    assert_codes(write_on(strict, T::UnormInt8, 0x3C92_2BC5), T::UnormInt8, &[5]);
}

#[test]
fn the_lowest_snorm_code_for_exactly_minus_one_is_noted() {
    assert_eq!(
        [0x80, 0x81, 0x82].map(|code| write(T::SnormInt8, -1.0).judge(code)),
        [Judgement::Noted(Note::SnormLowestCode), Judgement::Accepted, Judgement::Rejected]
    );
    assert_codes(write(T::SnormInt8, (-1.0_f32).next_up()), T::SnormInt8, &[-127]);
}

#[test]
fn nan_stores_zero_and_infinity_saturates_and_anything_else_is_noted() {
    for (ty, x, code) in [
        (T::UnormInt8, f32::NAN, 0),
        (T::UnormInt8, f32::INFINITY, 255),
        (T::UnormInt8, f32::NEG_INFINITY, 0),
        (T::SnormInt8, -f32::NAN, 0),
        (T::SnormInt8, f32::INFINITY, 127),
        (T::SnormInt8, f32::NEG_INFINITY, 0x80),
    ] {
        let judgements = [code, 77].map(|code| write(ty, x).judge(code));
        assert_eq!(judgements, [Judgement::Accepted, Judgement::Noted(Note::NonFiniteWrite)]);
    }
}

#[test]
fn an_integer_write_saturates_exactly() {
    for (ty, input, code) in [
        (T::SignedInt8, -129, -128),
        (T::SignedInt8, 200, 127),
        (T::SignedInt16, i32::MIN, -32768),
        (T::SignedInt32, i32::MIN + 1, i32::MIN + 1),
        (T::UnsignedInt8, -1, 255),
        (T::UnsignedInt16, 40000, 40000),
        (T::UnsignedInt16, 7_271_820, 65535),
        (T::UnsignedInt32, -2, -2),
        (T::UnsignedInt12x4Ext, 5000, 0xFFF),
        (T::UnsignedIntRaw10Ext, 1024, 1023),
    ] {
        assert_codes(write_on(Model::default(), ty, input as u32), ty, &[code]);
    }
    let (codec, mut word) = (codec(O::R, T::UnsignedInt12x4Ext), [0; 2]);
    codec.store(&mut word, 0, codec.pack([5000; 4]));
    assert_eq!(u16::from_le_bytes(word), 0xFFF0);
}

#[test]
fn an_srgb_write_encodes_colour_but_not_alpha() {
    let write = |x: f32| codec(O::Srgba, T::UnormInt8).write([x.to_bits(); 4], &Model::default());
    let rows: [(f32, f64, &[i32]); _] = [
        (0.001, 3.2946, &[3]),
        (0.18, 117.6458, &[118]),
        (0.2, 123.5549, &[124, 123]),
        (0.5, 187.5160, &[188, 187]),
        (0.75, 224.6104, &[225]),
        (-0.5, 0.0, &[0]),
        (2.0, 255.0, &[255]),
    ];
    for (x, target, codes) in rows {
        assert!((255.0 * srgb_encode(x.into()) - target).abs() < 1e-4, "{x}");
        write(x)[..3].iter().for_each(|&stored| assert_codes(stored, T::UnormInt8, codes));
    }
    assert_codes(write(0.5)[3], T::UnormInt8, &[128, 127]);
}

#[test]
fn a_half_is_rounded_to_nearest_or_toward_zero() {
    let tiny = 2.0_f32.powi(-25);
    for (x, rte, rtz) in [
        (f32::from_bits(0x3F00_1000), 0x3800, 0x3800),
        (f32::from_bits(0x3F00_1001), 0x3801, 0x3800),
        (f32::from_bits(0x3F00_3000), 0x3802, 0x3801),
        (0.3, 0x34CD, 0x34CC),
        (-0.0, 0x8000, 0x8000),
        (2.0_f32.powi(-14), 0x0400, 0x0400),
        (65519.0, 0x7BFF, 0x7BFF),
        (65520.0, 0x7C00, 0x7BFF),
        (-1e6, 0xFC00, 0xFBFF),
        (f32::INFINITY, 0x7C00, 0x7C00),
        (tiny, 0, 0),
        (1.5 * tiny, 1, 0),
        (f32::from_bits(0x387F_F000), 0x0400, 0x03FF),
    ] {
        assert_eq!((half_rte(x), half_rtz(x)), (rte, rtz), "{x}");
        for (rounding, mut codes) in [
            (HalfRounding::Any, vec![rte.into(), rtz.into()]),
            (HalfRounding::Rte, vec![rte.into()]),
            (HalfRounding::Rtz, vec![rtz.into()]),
        ] {
            let stored =
                write_on(model(|m| m.limits.half_rounding = rounding), T::HalfFloat, x.to_bits());
            let may_flush = x != 0.0 && codes.iter().any(|code| code & 0x7C00 == 0);
            for zero in [0, 0x8000] {
                let is_accepted = stored.judge(zero as u32) == Judgement::Accepted;
                assert_eq!(is_accepted, may_flush || codes.contains(&zero), "{x} {rounding}");
                codes.extend(may_flush.then_some(zero));
            }
            assert_codes(stored, T::HalfFloat, &codes);
        }
    }
}

#[test]
fn a_float_keeps_its_bits_unless_it_is_subnormal() {
    for x in [0.3, -0.0, f32::MIN_POSITIVE, f32::NEG_INFINITY] {
        assert_codes(write(T::Float, x), T::Float, &[x.to_bits() as i32]);
        assert_eq!(write(T::Float, x).judge(0), Judgement::Rejected);
    }
    assert_codes(write(T::Float, f32::from_bits(77)), T::Float, &[77, 0, i32::MIN]);
}

#[test]
fn a_nan_is_stored_as_any_nan_and_never_as_infinity() {
    for (ty, infinity, sign) in [(T::HalfFloat, 0x7C00, 0x8000), (T::Float, 0x7F80_0000, SIGN)] {
        let stored = write(ty, f32::from_bits(0x7F80_0001));
        for sign in [0, sign] {
            assert_eq!(stored.judge(sign | (infinity + 1)), Judgement::Accepted);
            assert_eq!([sign | infinity, sign].map(|c| stored.judge(c)), [Judgement::Rejected; 2]);
        }
    }
}

#[test]
fn an_x_channel_may_hold_anything_but_apples_one_is_the_largest_code() {
    let judge = |order, ty, codes| judge_write(&codec(order, ty), [0; 4], codes, &Model::default());
    for (ty, x) in [(T::SnormInt8, 0x80), (T::HalfFloat, 0xFFFF), (T::Float, u32::MAX)] {
        assert_eq!(judge(O::Rx, ty, [0, x, 0, 0]), Judgement::Accepted);
        assert_eq!(judge(O::Rg, ty, [0, x, 0, 0]), Judgement::Rejected);
    }
    assert_eq!(judge(O::Bgr1Apple, T::UnormInt8, [0, 0, 0, 255]), Judgement::Accepted);
    assert_eq!(judge(O::Bgr1Apple, T::UnormInt8, [0, 0, 0, 254]), Judgement::Rejected);
}

#[test]
fn an_srgb_write_of_nan_or_infinity_is_defined() {
    let codec = codec(O::Srgba, T::UnormInt8);
    for (x, code) in [(f32::NAN, 0), (f32::INFINITY, 255), (f32::NEG_INFINITY, 0)] {
        let stored = codec.write(floats([x; 4]), &Model::default());
        assert_only(|code| stored[0].judge(code), 0xFF, &[code]);
        assert_eq!(stored[3].judge(7), Judgement::Noted(Note::NonFiniteWrite));
    }
}

#[test]
fn a_type_without_a_conversion_rule_may_store_either_neighbouring_code() {
    let red_of = |order, ty, x| codec(order, ty).write(red(x), &Model::default())[0];
    for ty in [T::UnormShort565, T::UnormShort555] {
        assert_only(|code| red_of(O::Rgb, ty, 4.9 / 31.0).judge(code), 31, &[4, 5]);
        assert_only(|code| red_of(O::Rgb, ty, 1.0).judge(code), 31, &[31]);
    }
    assert_only(|code| red_of(O::Rgb, T::UnormInt101010, 4.9 / 1023.0).judge(code), 1023, &[5]);
}
