//! Seeded random models, images and lookups for the property tests.

use std::iter::zip;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

/// Runs `test` on each legal format, with the same `cases` inputs in every run.
pub fn for_each_format<S: Strategy>(cases: u32, inputs: S, test: impl Fn(&Codec, S::Value)) {
    for (seed, format) in zip(0.., Format::all()) {
        let rng_seed = RngSeed::Fixed(seed);
        let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&inputs, |input| {
            test(&Codec::new(format), input);
            Ok(())
        });
        outcome.unwrap_or_else(|error| panic!("{format}: {error}"));
    }
}

/// The default limits half of the time; else any that a plan may set.
fn limits() -> impl Strategy<Value = Limits> {
    let linear = (1..=30_u32, select(&[0.0, 0.5, 1.0, 40.0]), 1..=30_u32);
    let others = (0.0..0.999, select(&[0.5, 0.55, 0.6]), select(HalfRounding::ALL));
    let changed = (linear, others).prop_map(|(linear, others)| {
        let mut limits = Limits::default();
        (limits.linear_weight_bits, limits.linear_codes, limits.coord_bits) = linear;
        (limits.nearest_texels, limits.write_codes, limits.half_rounding) = others;
        limits
    });
    prop_oneof![Just(Limits::default()), changed]
}

/// Devices that are wrong in up to `most_causes` ways.
pub fn models(most_causes: usize) -> impl Strategy<Value = Model> {
    let causes = prop::collection::vec(select(Cause::ALL), 0..=most_causes);
    let rarely = || prop::bool::weighted(0.25);
    (limits(), causes, rarely(), rarely()).prop_map(|(limits, causes, embedded, half_reads)| {
        model(|model| {
            (model.limits, model.causes) = (limits, causes.into_iter().collect());
            (model.embedded, model.half_reads) = (embedded, half_reads);
        })
    })
}

pub fn pick<T: Copy>(random: &mut Random, items: &[T]) -> T {
    items[random.bits() as usize % items.len()]
}

/// One launch of reads, for any format.
#[derive(Clone, Debug)]
pub struct Scene {
    shape: Shape,
    has_mips: bool,
    sampler: Sampler,
    is_integer: bool,
    pub lod: f32,
    pub count: usize,
    seed: u64,
}

pub fn scenes() -> impl Strategy<Value = Scene> {
    let length = || select(&[1_usize, 2, 3, 7, 12]);
    let shapes = (select(ImageType::ALL), select(&[1_usize, 2, 5, 16, 301]), length(), length());
    let filters = [select(Filter::ALL), select(Filter::ALL)];
    let samplers = (select(&["int", "float", "normalized"]), select(Addressing::ALL), filters);
    let lods = prop::option::weighted(0.3, select(&[-1.0, 0.0, 1.0, 1.25, 1.5, 2.0, 40.0_f32]));
    let counts = select(&[1_usize, 40, 41, 300]);
    (shapes, samplers, lods, counts, any::<u64>()).prop_map(|(shape, sampler, lod, count, seed)| {
        let ((ty, width, rows, slices), (coords, addressing, [filter, mip_filter])) =
            (shape, sampler);
        let mut size = [width, rows, slices];
        size[ty.axes().len()..].fill(1);
        let repeats = matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat);
        let normalized = coords == "normalized" || repeats || lod.is_some();
        let is_integer = coords == "int" && !normalized;
        let filter = if is_integer { Filter::Nearest } else { filter };
        let mut sampler = Sampler::new(normalized, addressing, filter);
        sampler.mip_filter = mip_filter;
        let (shape, has_mips) = (Shape::new(ty, size), lod.is_some());
        Scene { shape, has_mips, sampler, is_integer, lod: lod.unwrap_or(0.0), count, seed }
    })
}

impl Scene {
    pub fn random(&self) -> Random {
        Random::new(self.seed, "")
    }

    pub fn image(&self, codec: &Codec) -> Image {
        let (mut shape, group) = (self.shape, codec.format().ty.width_multiple());
        shape.size[0] *= group;
        let levels = if self.has_mips && group == 1 { shape.full_levels() } else { 1 };
        let blends = [self.sampler.filter, self.sampler.mip_filter].contains(&Filter::Linear);
        let floats = if blends { Floats::Finite } else { Floats::Any };
        let (mut image, mut random) = (Image::new(codec.clone(), shape, levels), self.random());
        (0..levels)
            .for_each(|level| codec.fill_random(image.bytes_mut(level), floats, &mut random));
        image
    }

    /// The scene's sampler and `model`, less what is undefined for the image's format.
    pub fn reader<'a>(&self, image: &'a Image, mut model: Model) -> Reader<'a> {
        let (format, mut sampler) = (image.codec().format(), self.sampler);
        if format.class() != Class::Float {
            (sampler.filter, sampler.mip_filter) = (Filter::Nearest, Filter::Nearest);
        }
        model.half_reads &= format.class() == Class::Float && format.ty != T::Float;
        Reader::new(image, sampler, model)
    }

    /// Coordinates in and around the image: on and beside edges and centres, and very far away.
    pub fn parts(&self, image: &Image) -> Vec<u32> {
        let (shape, mut random) = (image.shape(0), self.random());
        let mut part = |axis: usize| {
            let length = shape.size[axis];
            let whole = (random.bits() as usize % (length + 6)) as f32 - 3.0;
            let fraction = (random.bits() % 4096) as f32 / 4096.0;
            let mut s = whole + pick(&mut random, &[0.0, 0.5, fraction, fraction]);
            if self.sampler.normalized && axis < shape.image.filtered_axes() {
                s /= length as f32;
            }
            s = match random.bits() % 64 {
                0 => pick(&mut random, &[f32::MIN, -3e9, 16_777_217.0, 2_147_483_648.0]) / 512.0,
                1 => pick(&mut random, &[-3e9, 3e9]),
                2..10 => s.next_up(),
                10..18 => s.next_down(),
                _ => s,
            };
            if self.is_integer { s as i32 as u32 } else { s.to_bits() }
        };
        (0..shape.image.axes().len() * self.count).map(|index| part(index / self.count)).collect()
    }

    pub fn lookups<'a>(&self, parts: &'a [u32]) -> Lookups<'a> {
        Lookups::new(parts, self.shape.image.axes().len(), self.is_integer, self.lod)
    }
}

/// The lowest and the highest bits that are allowed, and then one step outside each.
pub fn ends(allowed: Allowed) -> [[u32; 2]; 2] {
    match allowed {
        Allowed::Range(low, high) | Allowed::FlushableRange(low, high) => {
            [[low, high], [low.next_down(), high.next_up()]].map(|ends| ends.map(f32::to_bits))
        }
        // The neighbour of the smallest subnormal is the zero that it may become.
        Allowed::Flushable(bits, _) => [[bits; 2], [bits + 1; 2]],
        Allowed::AnyNan => [[0x7F80_0001, u32::MAX], [0x7F80_0000, 0xFF80_0000]],
        _ => {
            [[0, 0], [-1, 1]].map(|steps| steps.map(|n| allowed.preferred().wrapping_add_signed(n)))
        }
    }
}
