//! The speed of the reference on one core, in samples a second, for each vector width.

use cltest::reference::{
    Addressing, ChannelOrder, ChannelType, Codec, Color, Filter, Floats, Format, Image, ImageType,
    Lookups, Model, Random, Reader, Sampler, Shape, Vectors,
};
use divan::Bencher;

const SAMPLES: usize = 1 << 16;
const TYPES: [ChannelType; 3] =
    [ChannelType::UnormInt8, ChannelType::HalfFloat, ChannelType::Float];

fn main() {
    divan::Divan::from_args().items_count(SAMPLES).main();
}

fn codec(ty: ChannelType) -> Codec {
    Codec::new(Format::new(ChannelOrder::Rgba, ty))
}

/// A channel type, and the instructions to use on it.
#[derive(Clone, Copy)]
struct Variant {
    ty: ChannelType,
    width: &'static str,
    vectors: Vectors,
}

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}", self.ty, self.width)
    }
}

fn variants() -> impl Iterator<Item = Variant> {
    TYPES.into_iter().flat_map(|ty| {
        Vectors::available().into_iter().map(move |(width, vectors)| Variant { ty, width, vectors })
    })
}

#[divan::bench(args = TYPES)]
fn generate_texels(bencher: Bencher, ty: ChannelType) {
    let (codec, mut random) = (codec(ty), Random::new(0, ""));
    let mut bytes = vec![0; codec.bytes(SAMPLES)];
    bencher.bench_local(|| codec.fill_random(&mut bytes, Floats::Finite, &mut random));
}

#[divan::bench(args = TYPES)]
fn generate_colors(bencher: Bencher, ty: ChannelType) {
    let (codec, mut random) = (codec(ty), Random::new(0, ""));
    bencher.bench_local(|| codec.random_colors(SAMPLES, Floats::Any, &mut random));
}

/// Has the fast path accept right results at random coordinates in a square image.
fn accept(bencher: Bencher, variant: Variant, filter: Filter, side: usize) {
    let (codec, mut random) = (codec(variant.ty), Random::new(0, ""));
    let mut image = Image::new(codec.clone(), Shape::new(ImageType::D2, [side, side, 1]), 1);
    codec.fill_random(image.bytes_mut(0), Floats::Finite, &mut random);
    let sampler = Sampler::new(true, Addressing::Repeat, filter);
    let reader = Reader::new(&image, sampler, Model::default());
    let part = |_| (f32::from(random.bits() as i16) / 16384.0).to_bits();
    let parts: Vec<_> = (0..2 * SAMPLES).map(part).collect();
    let lookups = Lookups::new(&parts, 2, false, 0.0);
    let right = |index| reader.accepted(lookups.coordinate(index), 0.0).preferred();
    let results: Vec<Color> = (0..SAMPLES).map(right).collect();
    bencher.bench_local(|| reader.unverified(lookups, &results, variant.vectors));
}

/// With as many texels as lookups, the time goes to decoding them.
#[divan::bench(args = variants())]
fn decode(bencher: Bencher, variant: Variant) {
    accept(bencher, variant, Filter::Nearest, SAMPLES.isqrt());
}

#[divan::bench(args = variants())]
fn accept_nearest(bencher: Bencher, variant: Variant) {
    accept(bencher, variant, Filter::Nearest, 32);
}

#[divan::bench(args = variants())]
fn accept_linear(bencher: Bencher, variant: Variant) {
    accept(bencher, variant, Filter::Linear, 32);
}

#[divan::bench(args = variants())]
fn check_writes(bencher: Bencher, variant: Variant) {
    let (codec, model) = (codec(variant.ty), Model::default());
    let colors = codec.random_colors(SAMPLES, Floats::Any, &mut Random::new(0, ""));
    let mut bytes = vec![0; codec.bytes(SAMPLES)];
    for (index, &color) in colors.iter().enumerate() {
        codec.store(&mut bytes, index, codec.pack(color));
    }
    bencher.bench_local(|| codec.unverified(&colors, &bytes, &model, variant.vectors));
}
