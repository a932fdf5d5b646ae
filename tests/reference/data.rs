//! Generated texels, colours and sizes.

use std::collections::BTreeSet;

use crate::support::*;

fn random() -> Random {
    Random::new(0, "data")
}

/// The codes that one channel takes in 4,096 random texels.
fn random_codes(ty: T, floats: Floats) -> BTreeSet<u32> {
    let codec = codec(O::Rg, ty);
    let mut bytes = vec![0; codec.bytes(4096)];
    codec.fill_random(&mut bytes, floats, &mut random());
    texels(&codec, &bytes).iter().map(|codes| codes[1]).collect()
}

#[track_caller]
fn assert_has(found: &BTreeSet<u32>, wanted: &[u32]) {
    let missing = Vec::from_iter(wanted.iter().filter(|bits| !found.contains(bits)));
    assert!(missing.is_empty(), "{missing:X?}");
}

#[test]
fn data_depends_on_the_seed_and_the_name_alone() {
    let bits = |seed, name| Random::new(seed, name).bits();
    assert_eq!(bits(0, "a"), bits(0, "a"));
    assert!(bits(0, "a") != bits(1, "a") && bits(0, "a") != bits(0, "b"));
}

#[test]
fn random_texels_hold_ends_zeros_subnormals_and_non_numbers() {
    let rows: [(T, &[u32]); _] = [
        (T::UnormInt16, &[0, 1, 0xFFFE, 0xFFFF]),
        (T::SnormInt16, &[0, 0x7FFF, 0x8000, 0x8001, 0xFFFF]),
        (T::SignedInt32, &[0, SIGN - 1, SIGN, u32::MAX]),
        (T::HalfFloat, &[0, 0x8000, 1, 0x3FF, 0x400, 0x7BFF, 0x7C00, 0xFC00, 0x7E00]),
        (T::Float, &[0, SIGN, 1, 0x7F_FFFF, 0x7F7F_FFFF, 0x7F80_0000, 0xFF80_0000, 0x7FC0_0000]),
    ];
    rows.into_iter().for_each(|(ty, codes)| assert_has(&random_codes(ty, Floats::Any), codes));
}

#[test]
fn data_for_a_linear_filter_has_zeros_and_subnormals_but_no_infinity_or_nan() {
    for (ty, exponent) in [(T::HalfFloat, 0x7C00), (T::Float, 0x7F80_0000)] {
        let (codec, mut codes) = (codec(O::R, ty), random_codes(ty, Floats::Finite));
        assert_has(&codes, &[0, 1]);
        let mut ramp = vec![0; codec.bytes(codec.ramp_length())];
        codec.fill_ramp(&mut ramp, 0, Floats::Finite);
        codes.extend(texels(&codec, &ramp).iter().map(|codes| codes[0]));
        assert!(codes.iter().all(|code| code & exponent != exponent));
    }
}

#[test]
fn unused_bits_hold_noise() {
    let (codec, mut bytes) = (codec(O::R, T::UnormInt12x4Ext), [0; 512]);
    codec.fill_random(&mut bytes, Floats::Any, &mut random());
    assert_eq!(BTreeSet::from_iter(bytes.iter().step_by(2).map(|byte| byte & 15)).len(), 16);
}

/// For each type, the legal format with the most channels.
fn one_format_a_type() -> impl Iterator<Item = Codec> {
    T::ALL.iter().map(|&ty| {
        let formats = Format::all().filter(|format| format.ty == ty);
        Codec::new(formats.min_by_key(|format| 4 - format.channels()).unwrap())
    })
}

/// How many of a channel's values occur, going by their top 16 bits, and how many there are.
fn coverage(codes: impl Iterator<Item = u32>, mask: u32) -> (usize, usize) {
    let shift = mask.count_ones().saturating_sub(16);
    let mut seen = vec![false; (mask >> shift) as usize + 1];
    codes.for_each(|code| seen[(code >> shift) as usize] = true);
    (seen.iter().filter(|&&seen| seen).count(), seen.len())
}

#[test]
fn a_ramp_takes_every_channel_through_every_code() {
    for codec in one_format_a_type() {
        let mut bytes = vec![0; codec.bytes(codec.ramp_length())];
        let (first, second) = bytes.split_at_mut(codec.bytes(codec.ramp_length() / 2));
        codec.fill_ramp(first, 0, Floats::Any);
        codec.fill_ramp(second, codec.ramp_length() / 2, Floats::Any);
        let texels = texels(&codec, &bytes);
        for (channel, mask) in masks(&codec).into_iter().enumerate() {
            let (seen, all) = coverage(texels.iter().map(|codes| codes[channel]), mask);
            // A stride through wider codes carries into their top bits once.
            assert!(all - seen <= usize::from(mask > 0xFFFF), "{}", codec.format());
        }
    }
}

#[test]
fn a_colour_ramp_comes_to_each_rounding_boundary_from_both_sides_and_hits_it() {
    for (order, ty) in [(O::Rgba, T::UnormInt8), (O::Rgba, T::SnormInt8), (O::Srgba, T::UnormInt8)]
    {
        let codec = codec(order, ty);
        let ramp = Vec::from_iter((0..codec.color_ramp_length()).map(|n| codec.ramp_color(n)));
        for component in 0..4 {
            let target = |color: &Color| match f64::from(f32::from_bits(color[component])) {
                x if order == O::Srgba && component < 3 => 255.0 * srgb_encode(x),
                x if ty == T::SnormInt8 => 127.0 * x + 127.0,
                x => 255.0 * x,
            };
            let found =
                BTreeSet::from_iter(ramp.iter().map(|c| (100.0 * target(c)).round() as u32));
            let wanted = (0..254).flat_map(|code| [0, 39, 50, 61].map(|part| 100 * code + part));
            assert_has(&found, &Vec::from_iter(wanted));
        }
    }
}

#[test]
fn a_colour_ramp_writes_every_code() {
    for ty in [T::UnormInt16, T::SignedInt16, T::UnsignedInt12x4Ext, T::UnsignedInt32] {
        let codec = codec(O::R, ty);
        let codes = (0..codec.color_ramp_length()).map(|n| codec.pack(codec.ramp_color(n))[0]);
        let (seen, all) = coverage(codes, masks(&codec)[0]);
        assert_eq!(seen, all, "{ty}");
    }
}

#[test]
fn a_half_ramp_holds_the_tie_after_every_finite_half() {
    let codec = codec(O::R, T::HalfFloat);
    let ramp = BTreeSet::from_iter((0..codec.color_ramp_length()).map(|n| codec.ramp_color(n)[0]));
    let value = |bits| half::f16::from_bits(bits).to_f32();
    let ties = (0..0x7BFF).chain(0x8000..0xFBFF).map(|bits| value(bits).midpoint(value(bits + 1)));
    assert_has(&ramp, &Vec::from_iter(ties.map(f32::to_bits)));
}

#[test]
fn every_component_of_a_write_meets_the_special_values() {
    let extremes = [0.0, -0.0, 1.0, -1.0, 2.0, 1e-40, 65520.0, f32::INFINITY, f32::NAN];
    let rows: [(T, &[u32]); _] = [
        (T::SnormInt8, &extremes.map(f32::to_bits)),
        (T::HalfFloat, &extremes.map(f32::to_bits)),
        (T::SignedInt8, &[127, 128, -128, -129, i32::MIN, i32::MAX].map(i32::cast_unsigned)),
        (T::UnsignedInt16, &[0, 65535, 65536, SIGN, u32::MAX]),
    ];
    for (ty, wanted) in rows {
        let codec = codec(O::Rgba, ty);
        let random = codec.random_colors(16384, Floats::Any, &mut random());
        for colors in [random, codec.special_colors()] {
            (0..4).for_each(|i| assert_has(&colors.iter().map(|color| color[i]).collect(), wanted));
        }
    }
}

#[test]
fn random_colours_span_their_type() {
    for ty in [T::SnormInt8, T::UnormInt16, T::SignedInt32, T::UnsignedInt32] {
        let codec = codec(O::R, ty);
        let colors = codec.random_colors(8192, Floats::Finite, &mut random());
        let shift = masks(&codec)[0].count_ones() - 6;
        let tops = colors.iter().map(|&color| codec.pack(color)[0] >> shift);
        assert_eq!(coverage(tops, 63), (64, 64), "{ty}");
    }
}

#[test]
fn no_size_passes_a_limit_or_the_budget() {
    for &ty in ImageType::ALL {
        for limits in [[16384, 2048, 2048], [5, 1, 3], [usize::MAX; 3]] {
            for most in [1, 7, 5000, usize::MAX] {
                let (sizes, random) = (Sizes::new(ty, limits, most), &mut random());
                let holding = sizes.holding(1000);
                assert!(holding.iter().map(|shape| shape.texels()).sum::<usize>() >= 1000);
                let shapes =
                    [sizes.random(random), sizes.small(), sizes.edges(random), sizes.max(random)];
                for shape in shapes.concat().into_iter().chain(holding) {
                    assert!(shape.whole().fits(limits) && shape.texels() <= most, "{ty} {shape}");
                    assert!(shape.size[ty.axes().len()..].iter().all(|&length| length == 1));
                }
            }
        }
    }
}

#[test]
fn each_axis_reaches_its_limit_and_its_edges() {
    let limits = [16384, 8192, 2048];
    let sizes = Sizes::new(ImageType::D2Array, limits, 1 << 20);
    for (axis, shape) in sizes.max(&mut random()).into_iter().enumerate() {
        assert_eq!(shape.size[axis], limits[axis]);
        assert!(shape.size.iter().all(|&length| length > 1));
        let edges = sizes.edges(&mut random()).into_iter().map(|shape| shape.size[axis] as u32);
        assert_has(&edges.collect(), &[1, 255, 256, 257, 1021]);
    }
    assert_eq!(BTreeSet::from_iter(sizes.small().iter().map(|shape| shape.size)).len(), 12 * 8 * 8);
}
