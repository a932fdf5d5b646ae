//! Each cause makes the reference wrong in its one way.

use Addressing::{Clamp, ClampToEdge, MirroredRepeat};
use Filter::{Linear, Nearest};
use ImageType::{D1, D1Array};

use crate::support::*;

fn with_causes(causes: &[Cause]) -> Model {
    model(|model| (model.causes, model.constant) = (causes.iter().copied().collect(), 77.0))
}

fn pair(order: O, ty: T, texels: [Codes; 2]) -> Image {
    image(codec(order, ty), D1, [2, 1, 1], &texels)
}

/// Asserts that `cause` trades the right result for the wrong one, and that no other cause does.
#[track_caller]
fn assert_switch(cause: Cause, results: [Color; 2], judge: impl Fn(&Model, Color) -> Judgement) {
    let accepts = |causes: &[Cause]| {
        results.map(|result| judge(&with_causes(causes), result) == Judgement::Accepted)
    };
    assert_eq!([accepts(&[]), accepts(&[cause])], [[true, false], [false, true]], "{cause}");
    let explaining = Cause::ALL.iter().filter(|&&other| accepts(&[other]) == [false, true]);
    assert_eq!(Vec::from_iter(explaining), [&cause]);
}

#[test]
#[rustfmt::skip]
fn each_cause_of_a_read_alone_explains_its_fault() {
    let (row, layers) = (counting(D1, [4, 1, 1], 1), counting(D1Array, [1, 4, 1], 1));
    let colours = pair(O::Bgra, T::UnsignedInt8, [[1, 2, 3, 4]; 2]);
    let srgb = pair(O::Srgba, T::UnormInt8, [[51, 0, 0, 255], [255, 0, 0, 255]]);
    let black_and_white = pair(O::Srgba, T::UnormInt8, [[0, 0, 0, 255], [255, 0, 0, 255]]);
    let [signed, snorm] = [T::SignedInt8, T::SnormInt8].map(|ty| pair(O::R, ty, [[0x80; 4]; 2]));
    let [plain, bordered, linear] = [(ClampToEdge, Nearest), (Clamp, Nearest), (ClampToEdge, Linear)]
        .map(|(addressing, filter)| Sampler::new(false, addressing, filter));
    let mirrored = Sampler::new(true, MirroredRepeat, Nearest);
    let unaddressed = Sampler::new(false, Addressing::None, Linear);
    let reds = |right, wrong| [red(right), red(wrong)];

    for (cause, image, sampler, [x, y], results) in [
        (Cause::DefaultChannel,         &row,     plain,    [0.5, 0.0],   [red(1.0), floats([1.0, 0.0, 0.0, 0.0])]),
        (Cause::LayerRounding,          &layers,  plain,    [0.5, 2.5],   reds(3.0, 4.0)),
        (Cause::LayerTruncated,         &layers,  plain,    [0.5, 1.7],   reds(3.0, 2.0)),
        (Cause::LayerNormalized,        &layers,  mirrored, [0.5, 0.45],  reds(1.0, 3.0)),
        (Cause::BorderColor,            &row,     bordered, [9.0, 0.0],   [red(0.0), [0; 4]]),
        (Cause::BorderAsEdge,           &row,     bordered, [9.0, 0.0],   reds(0.0, 4.0)),
        (Cause::SwappedChannels,        &colours, plain,    [0.5, 0.0],   [[3, 2, 1, 4], [1, 2, 3, 4]]),
        (Cause::NearestForLinear,       &row,     linear,   [1.75, 0.0],  reds(2.25, 2.0)),
        (Cause::HalfTexelShift,         &row,     linear,   [1.75, 0.0],  reds(2.25, 2.75)),
        (Cause::LinearAsBorder,         &row,     unaddressed, [1.25, 0.0], reds(1.75, 0.0)),
        (Cause::LinearTapsLate,         &row,     unaddressed, [1.25, 0.0], reds(1.75, 2.75)),
        (Cause::SrgbNotDecoded,         &srgb,    plain,    [0.5, 0.0],   reds(0.0331, 0.2)),
        (Cause::FilteredBeforeDecoding, &black_and_white, linear, [1.0, 0.0], reds(0.5, 0.214_041_1)),
        (Cause::NoSignExtension,        &signed,  plain,    [0.5, 0.0],   [[0xFFFF_FF80, 0, 0, 1], [0x80, 0, 0, 1]]),
        (Cause::SnormNotClamped,        &snorm,   plain,    [0.5, 0.0],   reds(-1.0, -128.0 / 127.0)),
        (Cause::MirrorAsRepeat,         &row,     mirrored, [1.125, 0.0], reds(4.0, 1.0)),
        (Cause::ConstantTexel,          &row,     plain,    [0.5, 0.0],   reds(1.0, 77.0)),
        (Cause::LodIgnored,             &levels_of_ten(), mirrored, [0.3, 0.0], reds(20.0, 0.0)),
    ] {
        assert_switch(cause, results, |model, color| {
            Reader::new(image, sampler, *model).accepted(Coordinate::Float([x, y, 0.0]), 2.0).judge(color)
        });
    }
}

#[test]
fn a_cause_of_a_sampler_without_addressing_leaves_other_samplers_alone() {
    let row = counting(D1, [4, 1, 1], 1);
    for sampler in [(ClampToEdge, Linear), (Addressing::None, Nearest)] {
        let sampler = Sampler::new(false, sampler.0, sampler.1);
        let read = |causes| {
            Reader::new(&row, sampler, with_causes(causes))
                .accepted(Coordinate::Float([1.25; 3]), 0.0)
        };
        assert_eq!(read(&[Cause::LinearAsBorder, Cause::LinearTapsLate]), read(&[]));
    }
}

/// Up to a texel outside, it looks like a border that acts as the edge.
#[test]
fn a_truncated_coordinate_reaches_the_border_a_texel_late() {
    let (row, sampler) = (counting(D1, [4, 1, 1], 1), Sampler::new(false, Clamp, Nearest));
    let reader = Reader::new(&row, sampler, with_causes(&[Cause::CoordinateTruncated]));
    let read = |x| reader.accepted(Coordinate::Float([x; 3]), 0.0).preferred();
    assert_eq!([-1.0, -0.5, 1.9, 4.0].map(read), [0.0, 1.0, 2.0, 0.0].map(red));
}

#[test]
#[rustfmt::skip]
fn each_cause_of_a_write_alone_explains_its_fault() {
    let codes = |right, wrong| [[right, 0, 0, 255], [wrong, 0, 0, 255]];
    for (cause, order, ty, color, results) in [
        (Cause::RoundingMode,    O::R,     T::UnormInt8,    red(4.7 / 255.0),   codes(5, 4)),
        (Cause::NoSaturation,    O::R,     T::UnormInt8,    red(300.0 / 255.0), codes(255, 44)),
        (Cause::NoSaturation,    O::R,     T::SignedInt8,   [200; 4],           codes(127, 200)),
        (Cause::InfinityLost,    O::R,     T::HalfFloat,    red(f32::INFINITY), codes(0x7C00, 0x7BFF)),
        (Cause::SrgbNotEncoded,  O::Srgba, T::UnormInt8,    red(0.2),           codes(124, 51)),
        (Cause::SwappedChannels, O::Rgba,  T::UnsignedInt8, [1, 2, 3, 4],       [[1, 2, 3, 4], [3, 2, 1, 4]]),
    ] {
        assert_switch(cause, results, |model, codes| judge_write(&codec(order, ty), color, codes, model));
    }
}

#[test]
fn snorm_that_saturates_early_stores_the_code_of_minus_one() {
    let codec = codec(O::R, T::SnormInt8);
    let judge = |causes| judge_write(&codec, red(-2.0), [0x81, 0, 0, 0], &with_causes(causes));
    assert_eq!(judge(&[]), Judgement::Rejected);
    assert_eq!(judge(&[Cause::SnormSaturatesEarly]), Judgement::Accepted);
}

#[test]
fn a_cause_that_widens_a_write_does_so_only_as_far_as_it_says() {
    let accepted = |cause, x| {
        let stored = codec(O::R, T::UnormInt8).write(red(x), &with_causes(&[cause]))[0];
        Vec::from_iter((0..256).filter(|&code| stored.judge(code) == Judgement::Accepted))
    };
    assert_eq!(accepted(Cause::WritePrecision, 4.1 / 255.0), [4, 5]);
    assert_eq!(accepted(Cause::HugeNotSaturated, 8e6), [255]);
    assert_eq!(accepted(Cause::HugeNotSaturated, 9e6).len(), 256);
}

/// A driver that adds a half and rounds down also takes the float just below 0.5 for a tie.
#[test]
fn layer_rounding_covers_both_ways_of_rounding_a_tie_up() {
    let (layers, sampler) = (counting(D1Array, [1, 4, 1], 1), Sampler::new(false, Clamp, Nearest));
    let reader = Reader::new(&layers, sampler, with_causes(&[Cause::LayerRounding]));
    let takes = |w, layer: f32| {
        let accepted = reader.accepted(Coordinate::Float([0.5, w, 0.0]), 0.0);
        accepted.judge(red(layer + 1.0)) == Judgement::Accepted
    };
    let below = 0.5_f32.next_down();
    assert!(takes(below, 1.0));
    assert!(!takes(below.next_down(), 1.0) && !takes(0.5, 0.0));
}

#[test]
fn no_cause_excuses_a_fault_that_is_not_its_own() {
    let grey = pair(O::Rgba, T::UnsignedInt8, [[9, 8, 9, 7]; 2]);
    for model in
        Cause::ALL.iter().map(|&cause| with_causes(&[cause])).chain([with_causes(Cause::ALL)])
    {
        let reader = Reader::new(&grey, Sampler::new(false, Clamp, Nearest), model);
        let accepted = reader.accepted(Coordinate::Int([0; 3]), 0.0);
        assert_only(|green| accepted.judge([9, green, 9, 7]), u32::MAX, &[8]);
        let write = |green| judge_write(grey.codec(), [9, 8, 9, 7], [9, green, 9, 7], &model);
        assert_only(write, 0xFF, &[8]);
    }
}

#[test]
fn causes_compose() {
    let layers = counting(D1Array, [1, 4, 1], 1);
    let explains = |causes: &[Cause]| {
        let reader = Reader::new(&layers, Sampler::new(false, Clamp, Nearest), with_causes(causes));
        let accepted = reader.accepted(Coordinate::Float([0.5, 2.5, 0.0]), 0.0);
        accepted.judge(floats([4.0, 0.0, 0.0, 0.0])) == Judgement::Accepted
    };
    let both = [Cause::DefaultChannel, Cause::LayerRounding];
    assert!(explains(&both) && !explains(&both[..1]) && !explains(&both[1..]));
}

#[test]
fn a_set_tells_every_cause_apart() {
    for &cause in Cause::ALL {
        assert_eq!(Vec::from_iter(Causes::default().with(cause).iter()), [cause]);
    }
}
