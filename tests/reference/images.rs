//! Mip chains, regions, and finding a value in an image.

use ImageType::{D1, D1Array, D2, D2Array, D3};

use crate::support::*;

#[test]
fn a_mip_chain_halves_every_axis_but_the_layers() {
    type Row<'a> = (ImageType, [usize; 3], T, &'a [&'a str], &'a [usize]);
    let rows: [Row; _] = [
        (D2, [13, 5, 1], T::Float, &["13x5", "6x2", "3x1", "1x1"], &[260, 308, 320, 324]),
        (D1Array, [5, 7, 1], T::HalfFloat, &["5x7", "2x7", "1x7"], &[70, 98, 112]),
        (D3, [4, 2, 9], T::UnormInt8, &["4x2x9", "2x1x4", "1x1x2", "1x1x1"], &[72, 80, 82, 83]),
        (D2Array, [1, 2, 9], T::UnormInt8, &["1x2x9", "1x1x9"], &[18, 27]),
    ];
    for (ty, size, channel_type, sizes, ends) in rows {
        let shape = Shape::new(ty, size);
        let image = Image::new(codec(O::R, channel_type), shape, shape.full_levels());
        let levels = || 0..image.levels();
        assert_eq!(Vec::from_iter(levels().map(|level| image.shape(level).to_string())), sizes);
        assert_eq!(Vec::from_iter(levels().map(|level| image.span(level).end)), ends);
    }
    assert_eq!(Shape::new(D1, [16384, 1, 1]).full_levels(), 15);
    assert_eq!(Shape::new(D2, [7, 3, 1]).level(u32::MAX).size, [1; 3]);
}

#[test]
fn zero_levels_mean_one() {
    assert_eq!(Image::new(codec(O::R, T::Float), Shape::new(D1, [4, 1, 1]), 0).levels(), 1);
}

#[test]
#[should_panic(expected = "capacity overflow")]
fn a_size_past_the_address_space_never_wraps_to_a_small_image() {
    Image::new(codec(O::R, T::UnormInt8), Shape::new(D3, [1 << 22; 3]), 1);
}

#[test]
fn a_region_is_copied_and_nothing_else_changes() {
    let from = Region { origin: [1, 1, 1], size: [2, 2, 1] };
    let bytes = counting(D3, [4, 3, 2], 0).extract(0, from);
    let mut to = Image::new(codec(O::R, T::Float), Shape::new(D2Array, [6, 4, 2]), 3);
    to.insert(1, Region { origin: [1, 0, 1], ..from }, &bytes);

    let reds = texels(to.codec(), to.bytes(1)).into_iter().map(|codes| f32::from_bits(codes[0]));
    assert_eq!(Vec::from_iter(reds), [0., 0., 0., 0., 0., 0., 0., 17., 18., 0., 21., 22.]);
    assert!([0, 2].iter().all(|&level| to.bytes(level).iter().all(|&byte| byte == 0)));
}

#[test]
fn a_raw_region_takes_whole_groups() {
    let codes = Vec::from_iter((0..16).map(|code| [1000 + code, 0, 0, 0]));
    let image = image(codec(O::R, T::UnsignedIntRaw10Ext), D2, [8, 2, 1], &codes);
    let bytes = image.extract(0, Region { origin: [4, 0, 0], size: [4, 2, 1] });
    assert_eq!(texels(image.codec(), &bytes), [&codes[4..8], &codes[12..]].concat());
}

#[test]
#[should_panic(expected = "is outside 4x3")]
fn a_region_outside_the_image_is_refused() {
    counting(D2, [4, 3, 1], 0).extract(0, Region { origin: [3, 0, 0], size: [2, 1, 1] });
}

#[test]
fn a_region_fits_if_it_is_inside_and_not_empty() {
    let fits = |x, width| Region { origin: [x, 0, 0], size: [width, 1, 1] }.fits([4, 1, 1]);
    assert!(fits(0, 4) && fits(3, 1));
    assert!(!fits(1, 4) && !fits(0, 0) && !fits(usize::MAX, 2));
}

#[test]
fn find_gives_every_texel_that_reads_as_a_colour() {
    let mut image = Image::new(codec(O::R, T::UnormInt8), Shape::new(D2, [4, 2, 1]), 2);
    for (level, position, code) in [(0, [3, 1, 0], 51), (0, [2, 1, 0], 52), (1, [1, 0, 0], 51)] {
        image.set_codes(level, position, [code; 4]);
    }
    let find = |color| Vec::from_iter(image.find(color, &Model::default()));
    assert_eq!(find(red(0.2_f32.next_up())), [(0, [3, 1, 0]), (1, [1, 0, 0])]);
    assert_eq!(find(red(0.201)), []);
    assert_eq!(find(floats([0.2, 0.0, 0.0, 0.0])), []);
}
