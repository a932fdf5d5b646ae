//! Addressing, filters, layers, borders and levels of detail.

use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
use ImageType::{D1, D1Array, D2, D3};

use crate::support::*;

/// The border, among texels that count up from 0.
const BORDER: i32 = -1;

fn sample(image: &Image, sampler: Sampler, at: [f32; 3]) -> Accepted {
    Reader::new(image, sampler, Model::default()).accepted(Coordinate::Float(at), 0.0)
}

/// Asserts that of an image counting from 1, just these texels are accepted, the first preferred.
#[track_caller]
fn assert_texels(accepted: &Accepted, indices: &[i32]) {
    let color = |index: i32| red((index + 1) as f32);
    assert_eq!(accepted.preferred(), color(indices[0]));
    for index in BORDER..16 {
        let is_accepted = accepted.judge(color(index)) == Judgement::Accepted;
        assert_eq!(is_accepted, indices.contains(&index), "texel {index} of {indices:?}");
    }
}

/// Asserts that one component may be off from `color` by nearly `error`, and by no more.
#[track_caller]
fn assert_error(accepted: &Accepted, color: [f32; 4], component: usize, error: f32) {
    for (share, judgement) in [(0.0, true), (0.99, true), (1.01, false)] {
        for side in [-share, share] {
            let mut color = color;
            color[component] += side * error;
            let is_accepted = accepted.judge(floats(color)) == Judgement::Accepted;
            assert_eq!(is_accepted, judgement, "{color:?} in {accepted:?}");
        }
    }
}

#[test]
fn an_unnormalized_nearest_read_takes_exactly_one_texel() {
    let (image, tiny) = (counting(D1, [4, 1, 1], 1), 2.0_f32.powi(-30));
    for (s, addressing, index) in [
        (-tiny, ClampToEdge, 0),
        (-tiny, Clamp, BORDER),
        (-0.0, Clamp, 0),
        (f32::from_bits(0x407F_FFFF), Clamp, 3),
        (4.0, Clamp, BORDER),
        (4.0, ClampToEdge, 3),
        (2.0, Addressing::None, 2),
        (f32::MAX, ClampToEdge, 3),
        (f32::MIN, Clamp, BORDER),
    ] {
        let sampler = Sampler::new(false, addressing, Filter::Nearest);
        assert_texels(&sample(&image, sampler, [s, 0.0, 0.0]), &[index]);
        let integer = Coordinate::Int([s.floor() as i32, 0, 0]);
        let reader = Reader::new(&image, sampler, Model::default());
        assert_texels(&reader.accepted(integer, 0.0), &[index]);
    }
}

#[test]
fn a_normalized_nearest_read_may_be_off_by_a_tenth_of_a_texel() {
    let rows: [(usize, f32, Addressing, &[i32]); _] = [
        (4, 1.0, Clamp, &[BORDER, 3]),
        (4, 1.0, Repeat, &[0, 3]),
        (4, -0.125, Repeat, &[3]),
        (4, -(2.0_f32.powi(-30)), Repeat, &[0, 3]),
        (4, 1.0, MirroredRepeat, &[3]),
        (4, -0.375, MirroredRepeat, &[1]),
        (4, 2.125, MirroredRepeat, &[0]),
        (10, 0.7, ClampToEdge, &[7, 6]),
        (10, 0.709, ClampToEdge, &[7, 6]),
        (10, 0.711, ClampToEdge, &[7]),
        (10, 0.691, ClampToEdge, &[6, 7]),
        (10, 0.689, ClampToEdge, &[6]),
        (1, 1.0, Repeat, &[0]),
        (1, 0.95, Clamp, &[0, BORDER]),
    ];
    for (width, s, addressing, indices) in rows {
        let (image, at) = (counting(D1, [width, 1, 1], 1), [s, 0.0, 0.0]);
        let sampler = Sampler::new(true, addressing, Filter::Nearest);
        assert_texels(&sample(&image, sampler, at), indices);
        let strict = Reader::new(&image, sampler, model(|m| m.limits.nearest_texels = 0.0));
        assert_texels(&strict.accepted(Coordinate::Float(at), 0.0), &indices[..1]);
    }
}

#[test]
fn a_texel_mixed_from_two_neighbours_is_rejected() {
    let texels = [[255, 0, 0, 1], [0, 255, 0, 1]];
    let image = image(codec(O::Rgba, T::UnsignedInt8), D1, [2, 1, 1], &texels);
    let accepted = sample(&image, Sampler::new(true, ClampToEdge, Filter::Nearest), [0.5; 3]);
    assert_eq!(texels.map(|texel| accepted.judge(texel)), [Judgement::Accepted; 2]);
    assert_eq!(accepted.judge([255, 255, 0, 1]), Judgement::Rejected);
}

#[test]
fn a_layer_rounds_to_even_and_is_clamped_whatever_the_sampler() {
    let image = counting(D1Array, [1, 4, 1], 1);
    let [below, above] = [0x3EFF_FFFF, 0x3F00_0001].map(f32::from_bits);
    let rows = [-7.0, -0.5, below, 0.5, above, 1.5, 2.5, 3.5, 1e30];
    for (w, layer) in rows.into_iter().zip([0, 0, 0, 0, 1, 2, 2, 3, 3]) {
        for sampler in [
            Sampler::new(false, Clamp, Filter::Nearest),
            Sampler::new(true, Repeat, Filter::Nearest),
            Sampler::new(true, MirroredRepeat, Filter::Linear),
        ] {
            assert_texels(&sample(&image, sampler, [0.5, w, 0.0]), &[layer]);
        }
    }
}

#[test]
fn the_borders_alpha_follows_the_order() {
    use Judgement::{Accepted, Noted, Rejected};
    let rows: [(&[O], _); _] = [
        (&[O::R, O::Rg, O::Rgb, O::Luminance, O::Depth], [Rejected, Accepted]),
        (&[O::A, O::Ra, O::Rgba, O::Bgra, O::Argb, O::Abgr, O::Intensity], [Accepted, Rejected]),
        (&[O::Srgba, O::Sbgra, O::OneRgbApple, O::Bgr1Apple], [Accepted, Rejected]),
        (&[O::Rx, O::Rgx, O::Rgbx, O::Srgbx], [Accepted, Noted(Note::OpaqueBorder)]),
        (&[O::Srgb], [Accepted, Accepted]),
    ];
    for (orders, judgements) in rows {
        for format in Format::all().filter(|format| orders.contains(&format.order)) {
            let image = Image::new(Codec::new(format), Shape::new(D2, [4, 1, 1]), 1);
            let accepted =
                sample(&image, Sampler::new(false, Clamp, Filter::Nearest), [0.5, 1.0, 0.0]);
            let one = if format.class() == Class::Float { 1.0_f32.to_bits() } else { 1 };
            assert_eq!([0, one].map(|a| accepted.judge([0, 0, 0, a])), judgements, "{format}");
            assert_eq!([0, one].map(|a| accepted.judge([one, 0, 0, a])), [Rejected; 2]);
        }
    }
}

#[test]
fn a_linear_read_may_be_off_by_a_256th_of_its_taps_spread() {
    let texels = [10.0, 20.0, 40.0, 80.0].map(red);
    for (s, normalized, addressing, red, spread, alpha) in [
        (1.75, false, ClampToEdge, 25.0, 20.0, 1.0),
        (0.0, false, Clamp, 5.0, 10.0, 0.5),
        (4.25, false, Clamp, 20.0, 80.0, 0.25),
        (0.0, true, Repeat, 45.0, 70.0, 1.0),
        (0.9375, true, Repeat, 62.5, 70.0, 1.0),
        (1.25, true, MirroredRepeat, 60.0, 40.0, 1.0),
    ] {
        for (order, alpha) in [(O::Rgba, alpha), (O::R, 1.0)] {
            let image = image(codec(order, T::Float), D1, [4, 1, 1], &texels);
            let sampler = Sampler::new(normalized, addressing, Filter::Linear);
            let accepted = sample(&image, sampler, [s, 0.0, 0.0]);
            assert_error(&accepted, [red, 0.0, 0.0, alpha], 0, spread / 256.0);
            assert_eq!(accepted.judge(floats([red, 0.0, 0.0, alpha - 0.01])), Judgement::Rejected);
        }
    }
}

#[test]
fn each_filtered_axis_adds_its_weights_error() {
    for (ty, size, addressing, at, red, error) in [
        (D2, [2, 2, 1], ClampToEdge, [0.75, 1.25, 0.0], 2.75, 2.0 * 3.0),
        (D2, [2, 2, 1], Clamp, [0.0; 3], 0.25, 2.0 * 1.0),
        (D3, [2, 2, 2], ClampToEdge, [0.75, 1.0, 1.25], 5.25, 3.0 * 7.0),
        (D1Array, [2, 2, 1], ClampToEdge, [0.75, 1.25, 0.0], 3.25, 1.0),
    ] {
        let (image, sampler) =
            (counting(ty, size, 1), Sampler::new(false, addressing, Filter::Linear));
        assert_error(&sample(&image, sampler, at), [red, 0.0, 0.0, 1.0], 0, error / 256.0);
        let coarse = Reader::new(&image, sampler, model(|m| m.limits.linear_weight_bits = 6));
        let accepted = coarse.accepted(Coordinate::Float(at), 0.0);
        assert_error(&accepted, [red, 0.0, 0.0, 1.0], 0, error / 64.0);
    }
}

#[test]
fn equal_taps_leave_one_step_of_the_format() {
    let at_edge = |ty, code| {
        let image = image(codec(O::R, ty), D1, [2, 1, 1], &[[code; 4], [0; 4]]);
        sample(&image, Sampler::new(false, ClampToEdge, Filter::Linear), [0.0; 3])
    };
    assert_error(&at_edge(T::UnormInt8, 51), [0.2, 0.0, 0.0, 1.0], 0, 1.0 / 255.0);
    assert_error(&at_edge(T::HalfFloat, 0x3E00), [1.5, 0.0, 0.0, 1.0], 0, 1.0 / 1024.0);
    let ten = 10.0_f32.to_bits();
    let (accepted, within) = (at_edge(T::Float, ten), Vec::from_iter(ten - 4..=ten + 4));
    assert_only(|bits| accepted.judge(red(f32::from_bits(bits))), u32::MAX, &within);
}

#[test]
fn a_normalized_linear_coordinate_may_drift_with_the_length_of_its_axis() {
    let mut image = Image::new(codec(O::R, T::Float), Shape::new(D1, [16384, 1, 1]), 1);
    image.set_codes(0, [8192, 0, 0], red(1.0));
    for (normalized, s, error) in [(false, 8192.0, 1.0 / 256.0), (true, 0.5, 3.0 / 256.0)] {
        let accepted = sample(&image, Sampler::new(normalized, Clamp, Filter::Linear), [s; 3]);
        assert_error(&accepted, [0.5, 0.0, 0.0, 1.0], 0, error);
    }
}

#[test]
fn the_lod_is_clamped_and_then_picks_the_closest_level() {
    let image = levels_of_ten();
    let rows: [(f32, [f32; 2], &[i32]); _] = [
        (2.0, [0.0, f32::MAX], &[2]),
        (1.49, [0.0, f32::MAX], &[1]),
        (1.5, [0.0, f32::MAX], &[1, 2]),
        (1.51, [0.0, f32::MAX], &[2]),
        (-1.0, [0.0, f32::MAX], &[0]),
        (f32::MAX, [0.0, f32::MAX], &[3]),
        // The minimum is promised only for gradients.
        (0.0, [1.0, 2.0], &[0, 1]),
        (3.0, [1.0, 2.0], &[2]),
        (1.0, [9.0, 9.0], &[1, 3]),
    ];
    for (lod, clamp, levels) in rows {
        let mut sampler = Sampler::new(true, ClampToEdge, Filter::Nearest);
        sampler.lod_clamp = clamp;
        let reader = Reader::new(&image, sampler, Model::default());
        let accepted = reader.accepted(Coordinate::Float([0.3; 3]), lod);
        let is_taken =
            |&level: &i32| accepted.judge(red(10.0 * level as f32)) == Judgement::Accepted;
        assert_eq!(Vec::from_iter((0..4).filter(is_taken)), levels, "{lod} {clamp:?}");
    }
}

#[test]
fn a_linear_mip_filter_blends_two_levels_each_at_its_own_size() {
    let mut image = levels_of_ten();
    image.set_codes(1, [3, 0, 0], red(100.0));
    image.set_codes(2, [1, 0, 0], red(200.0));
    let mut sampler = Sampler::new(true, ClampToEdge, Filter::Nearest);
    sampler.mip_filter = Filter::Linear;
    let reader = Reader::new(&image, sampler, Model::default());
    let at = |lod| reader.accepted(Coordinate::Float([0.85; 3]), lod);
    assert_error(&at(1.25), [125.0, 0.0, 0.0, 1.0], 0, 100.0 / 256.0);
    assert_only(|bits| at(1.0).judge(red(f32::from_bits(bits))), u32::MAX, &red(100.0)[..1]);
}

#[test]
fn subnormal_floats_may_be_flushed_before_a_blend_and_after_it() {
    const LEAST: f32 = f32::MIN_POSITIVE;
    let taps = [0.99 * LEAST, 1.9 * LEAST].map(red);
    let image = image(codec(O::R, T::Float), ImageType::D1, [2, 1, 1], &taps);
    let sampler = Sampler::new(false, Addressing::ClampToEdge, Filter::Linear);
    // The blend is 1.445 times the least normal float, and 0.95 times without the first tap.
    let accepted = sample(&image, sampler, [1.0, 0.0, 0.0]);
    assert_eq!(accepted.judge(red(0.0)), Judgement::Accepted);
    assert_eq!(accepted.judge(red(5.0 * LEAST)), Judgement::Rejected);
}
