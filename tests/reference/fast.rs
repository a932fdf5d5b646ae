//! The fast paths accept nothing that the exact ones do not, and most of what is right.

use std::cell::Cell;
use std::iter::zip;

use proptest::prelude::any;
use proptest::sample::select;

use crate::strategies::{ends, for_each_format, models, pick, scenes};
use crate::support::*;

/// The unverified indices, which must be the same with every instruction set.
fn unverified(find: impl Fn(Vectors) -> Vec<usize>) -> Vec<usize> {
    let unverified = find(Vectors::best());
    assert!(unverified.is_sorted_by(|a, b| a < b));
    for (name, vectors) in Vectors::available() {
        assert_eq!(find(vectors), unverified, "{name}");
    }
    unverified
}

fn verified(count: usize, unverified: &[usize]) -> impl Iterator<Item = usize> {
    (0..count).filter(|index| unverified.binary_search(index).is_err())
}

/// The preferred result, with one component at or just past a bound, or oddly changed.
fn near_miss(accepted: &Accepted, random: &mut Random) -> Color {
    let candidate = pick(random, accepted.candidates());
    let (mut color, component) = (accepted.preferred(), pick(random, &[0, 1, 2, 3]));
    let [[low, high], [below, above]] = ends(candidate.components[component]);
    let own = color[component];
    let odd = pick(random, &[own, own ^ SIGN, 0, SIGN, 0x7FC0_0000, 0x7F80_0000]);
    color[component] = pick(random, &[low, high, below, above, below, above, odd]);
    color
}

#[test]
fn a_read_that_the_fast_path_verifies_is_accepted() {
    let checked = Cell::new(0);
    for_each_format(16, (scenes(), models(3)), |codec, (scene, model)| {
        let (image, mut random) = (scene.image(codec), scene.random());
        let (reader, parts) = (scene.reader(&image, model), scene.parts(&image));
        let lookups = scene.lookups(&parts);
        let read = |reader: Reader, index| reader.accepted(lookups.coordinate(index), scene.lod);
        // A fast path that forgot a cause or a limit would accept a default device's results.
        let forgetful = scene.reader(&image, Model::default());
        let results = Vec::from_iter((0..scene.count).map(|index| {
            let source = if index % 4 == 3 { forgetful } else { reader };
            near_miss(&read(source, index), &mut random)
        }));
        let unverified = unverified(|vectors| reader.unverified(lookups, &results, vectors));
        for index in verified(scene.count, &unverified) {
            let (accepted, result) = (read(reader, index), results[index]);
            assert_eq!(accepted.judge(result), Judgement::Accepted, "{result:X?} {accepted:?}");
            checked.set(checked.get() + 1);
        }
    });
    assert!(checked.get() > 50_000, "only {checked:?} results were verified");
}

#[test]
fn right_reads_at_one_level_are_mostly_verified() {
    for_each_format(3, scenes(), |codec, mut scene| {
        (scene.lod, scene.count) = (scene.lod.round(), 100);
        let image = scene.image(codec);
        let (reader, parts) = (scene.reader(&image, Model::default()), scene.parts(&image));
        let lookups = scene.lookups(&parts);
        let preferred = |index| reader.accepted(lookups.coordinate(index), scene.lod).preferred();
        let results = Vec::from_iter((0..scene.count).map(preferred));
        let mut unverified = reader.unverified(lookups, &results, Vectors::best());
        // The fast path expects a NaN to keep its sign and payload, which the preferred one lacks.
        unverified.retain(|&index| !results[index].contains(&f32::NAN.to_bits()));
        // A step of a 24-bit code is below the fast path's own rounding.
        assert!(unverified.len() <= 10 || codec.format().ty == T::UnormInt24, "{unverified:?}");
    });
}

#[test]
fn a_normalized_nearest_read_is_unverified_only_past_a_tenth_of_a_texel() {
    let shape = Shape::new(ImageType::D2, [2, 2, 1]);
    let mut image = Image::new(codec(O::R, T::UnsignedInt8), shape, 1);
    image.bytes_mut(0).copy_from_slice(&[1, 2, 3, 4]);
    let is_unverified = |normalized: bool, at: [f32; 2], red: u32| {
        let sampler = Sampler::new(normalized, Addressing::ClampToEdge, Filter::Nearest);
        let parts = at.map(|part| if normalized { part / 2.0 } else { part }.to_bits());
        let reader = Reader::new(&image, sampler, Model::default());
        let lookups = Lookups::new(&parts, 2, false, 0.0);
        unverified(|vectors| reader.unverified(lookups, &[[red, 0, 0, 1]], vectors)) == [0]
    };
    let each_texel = |normalized, at| [1, 2, 3, 4].map(|red| is_unverified(normalized, at, red));
    assert_eq!(each_texel(true, [0.91, 1.09]), [false; 4]);
    assert_eq!(each_texel(true, [0.89, 1.09]), [false, true, false, true]);
    assert_eq!(each_texel(true, [0.91, 1.11]), [true, true, false, false]);
    assert_eq!(each_texel(false, [0.99, 1.01]), [true, true, false, true]);
}

#[test]
fn many_reads_of_the_texel_below_an_edge_do_not_change_what_is_unverified() {
    let mut image =
        Image::new(codec(O::R, T::UnsignedInt8), Shape::new(ImageType::D1, [4, 1, 1]), 1);
    image.bytes_mut(0).copy_from_slice(&[0, 1, 2, 3]);
    let sampler = Sampler::new(true, Addressing::ClampToEdge, Filter::Nearest);
    let last = [(2.0, 0), (2.0, 1), (2.0, 2), (2.0, 3), (2.11, 1), (2.11, 2), (1.95, 2)];
    let reads = [vec![(2.0_f32, 1); 256], last.into()].concat();
    let parts = Vec::from_iter(reads.iter().map(|(at, _)| (at / 4.0).to_bits()));
    let results = Vec::from_iter(reads.iter().map(|&(_, red)| [red, 0, 0, 1]));
    for (slack, expected) in [(0.1, vec![0, 3, 4]), (0.0, vec![0, 1, 3, 4, 6])] {
        let mut model = Model::default();
        model.limits.nearest_texels = slack;
        let (reader, lookups) =
            (Reader::new(&image, sampler, model), Lookups::new(&parts, 1, false, 0.0));
        let unverified = unverified(|vectors| reader.unverified(lookups, &results, vectors));
        assert_eq!(
            Vec::from_iter(unverified.iter().filter_map(|index| index.checked_sub(256))),
            expected
        );
    }
}

#[test]
fn the_best_instruction_set_is_the_widest_and_is_neon_on_aarch64() {
    let (name, widest) = Vectors::available().pop().unwrap();
    assert_eq!(format!("{widest:?}"), format!("{:?}", Vectors::best()));
    assert_eq!(name == "neon", cfg!(target_arch = "aarch64"));
}

/// Instruction sets differ in what the minimum and the maximum of such values are.
#[test]
fn no_blend_with_a_nan_or_an_infinity_is_verified() {
    const ONE: u32 = 1.0_f32.to_bits();
    let odd = [0x7FC0_0000, 0xFFC0_0000, 0x7F80_0001, 0x7F80_0000, 0xFF80_0000];
    let results = Vec::from_iter(odd.into_iter().chain([0, ONE]).map(|red| [red, 0, 0, ONE]));
    let parts = vec![1.0_f32.to_bits(); 2 * results.len()];
    let sampler = Sampler::new(false, Addressing::ClampToEdge, Filter::Linear);
    for (bits, place) in odd.into_iter().chain([ONE]).flat_map(|it| zip([it; 4], 0..)) {
        let mut image = Image::new(codec(O::R, T::Float), Shape::new(ImageType::D2, [2, 2, 1]), 1);
        for texel in 0..4 {
            let code = if texel == place { bits } else { ONE };
            image.set_codes(0, [texel % 2, texel / 2, 0], [code; 4]);
        }
        let reader = Reader::new(&image, sampler, Model::default());
        let lookups = Lookups::new(&parts, 2, false, 0.0);
        let unverified = unverified(|vectors| reader.unverified(lookups, &results, vectors));
        assert_eq!(unverified.len(), results.len() - usize::from(bits == ONE), "{bits:X} {place}");
    }
}

/// The image is never filled, so it takes next to no memory.
#[test]
#[cfg(target_pointer_width = "64")]
fn a_texel_index_that_wrapped_at_32_bits_is_unverified() {
    let shape = Shape::new(ImageType::D3, [2048, 2048, 1025]);
    let mut image = Image::new(codec(O::R, T::UnsignedInt8), shape, 1);
    image.set_codes(0, [0, 0, 1024], [7; 4]);
    let sampler = Sampler::new(false, Addressing::None, Filter::Nearest);
    let reader = Reader::new(&image, sampler, Model::default());
    let lookups = Lookups::new(&[0, 0, 1024], 3, true, 0.0);
    assert_eq!(reader.unverified(lookups, &[[0, 0, 0, 1]], Vectors::best()), [0]);
}

fn pack_all(codec: &Codec, texels: &[Codes]) -> Vec<u8> {
    let mut bytes = vec![0xA5; codec.bytes(texels.len())];
    zip(0.., texels).for_each(|(index, &codes)| codec.store(&mut bytes, index, codes));
    bytes
}

/// Random and special colours, and ones within a few floats of where a second code becomes right.
fn hard_colors(codec: &Codec, count: usize, model: &Model, random: &mut Random) -> Vec<Color> {
    let mut colors = codec.random_colors(count, Floats::Any, random);
    let is_normalized = codec.format().ty.name().contains("norm");
    let is_signed = codec.format().ty.name().contains("snorm");
    for color in colors.iter_mut().step_by(2) {
        *color = codec.ramp_color(random.bits() as usize % codec.color_ramp_length());
        if is_normalized && !random.bits().is_multiple_of(4) {
            let largest = masks(codec)[0] >> u32::from(is_signed);
            let code = (random.bits() % u64::from(largest)) as f64;
            let error = model.limits.write_codes;
            let x = (code + pick(random, &[error, 1.0 - error])) / f64::from(largest);
            let x = if codec.format().order.is_srgb() { srgb_decode(x) } else { x };
            *color =
                [(x as f32).to_bits().wrapping_add_signed(pick(random, &[-2, -1, 0, 1, 2])); 4];
        }
    }
    colors
}

#[test]
fn a_write_that_the_fast_path_verifies_is_accepted() {
    let checked = Cell::new(0);
    let inputs = (any::<u64>(), models(3), select(&[4_usize, 300]));
    for_each_format(10, inputs, |codec, (seed, model, count)| {
        let (mut random, masks) = (Random::new(seed, ""), masks(codec));
        let colors = hard_colors(codec, count, &model, &mut random);
        let texels = Vec::from_iter(colors.iter().map(|&color| {
            let (mut codes, channel) = (codec.pack(color), random.bits() as usize % masks.len());
            let (own, sign) = (codes[channel], masks[channel] / 2 + 1);
            let near = [own, own.wrapping_sub(1), own.wrapping_add(1), own ^ sign, 0, sign];
            codes[channel] = pick(&mut random, &near) & masks[channel];
            codes
        }));
        let bytes = pack_all(codec, &texels);
        let unverified = unverified(|vectors| codec.unverified(&colors, &bytes, &model, vectors));
        for index in verified(count, &unverified) {
            let (color, codes) = (colors[index], texels[index]);
            let judgement = judge_write(codec, color, codes, &model);
            assert_eq!(judgement, Judgement::Accepted, "{codes:X?} from {color:X?}");
            checked.set(checked.get() + 1);
        }
    });
    assert!(checked.get() > 30_000, "only {checked:?} texels were verified");
}

#[test]
fn right_writes_are_mostly_verified() {
    let is_rare = |ty| matches!(ty, T::UnormInt24 | T::Sfixed14Apple);
    for format in Format::all().filter(|format| !format.order.is_srgb() && !is_rare(format.ty)) {
        let codec = Codec::new(format);
        let colors = codec.random_colors(400, Floats::Any, &mut Random::new(0, ""));
        let bytes = pack_all(&codec, &Vec::from_iter(colors.iter().map(|&c| codec.pack(c))));
        let unverified = codec.unverified(&colors, &bytes, &Model::default(), Vectors::best());
        assert!(unverified.len() < 160, "{format}: {}", unverified.len());
    }
}
