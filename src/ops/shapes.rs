//! The sizes, levels and regions that a case visits.

use std::array::from_fn;
use std::ops::Range;

use super::bounds::{most_texels, padded_texels};
use super::setting::{BATCH, Setting};
use crate::case::Case;
use crate::device::Device;
use crate::plan::value::{Data, Destination, Length, Level, Mips, Op, Regions, Size};
use crate::program::{FEWEST_TO_DIAGNOSE, Object, Place};
use crate::reference::{ImageType, Random, Region, Shape, Sizes};

/// One of the sizes that a case runs on.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub shape: Shape,
    pub levels: u32,
    /// The destination's shape, if the case gives it a size of its own.
    pub to: Option<Shape>,
    pub index: usize,
    /// How many variants the case has.
    pub count: usize,
}

impl Variant {
    pub const fn is_last(&self) -> bool {
        self.index + 1 == self.count
    }

    /// The levels to test.
    pub fn tested_levels(&self, case: &Case) -> Range<u32> {
        match case.level {
            Level::Each => 0..self.levels,
            Level::Last => self.levels - 1..self.levels,
            Level::Number(level) => level..level + 1,
        }
    }

    /// The regions of one level to test. A case with many or large images has fewer in each.
    pub fn places(&self, case: &Case, on: &Object, level: u32, random: &mut Random) -> Vec<Place> {
        let (whole, unit) = (on.whole(level), case.format.like.ty.width_multiple());
        let size = whole.region.size;
        let is_large = self.count * self.levels as usize > 8 || whole.region.texels() > BATCH;
        let parts = (0..if is_large { 1 } else { 6 }).map(|_| random_region(size, unit, random));
        let regions = match case.region {
            Regions::Whole => vec![whole.region],
            Regions::Exact(region) => Vec::from_iter(region.fits(size).then_some(region)),
            Regions::Random => [whole.region].into_iter().chain(parts).collect(),
        };
        regions.into_iter().map(|region| whole.with(region)).collect()
    }
}

/// A part of an image of `size`, with x in steps of `unit`. It often reaches an edge, or is thin.
pub fn random_region(size: [usize; 3], unit: usize, random: &mut Random) -> Region {
    let spans: [_; 3] = from_fn(|axis| {
        let unit = if axis == 0 { unit } else { 1 };
        let length = size[axis] / unit;
        let origin = random.within(0..=length - 1);
        let most = length - origin;
        let some = random.within(1..=most);
        [origin, random.pick(&[1, most, some, some])].map(|part| part * unit)
    });
    Region { origin: spans.map(|span| span[0]), size: spans.map(|span| span[1]) }
}

/// The shape that a pinned size comes to on a device.
pub fn exact(image: ImageType, lengths: [Length; 3], device: &Device) -> Shape {
    let limits = device.max_size(image);
    Shape::new(
        image,
        from_fn(|axis| match lengths[axis] {
            Length::Fixed(length) => length,
            Length::Max => limits[axis],
            Length::MaxMinusOne => limits[axis].saturating_sub(1),
            Length::MaxPlusOne => limits[axis].saturating_add(1),
        }),
    )
}

pub fn fewest_levels(case: &Case) -> u32 {
    match (case.mips, case.level) {
        (Mips::Count(count), _) => count,
        (_, Level::Number(level)) => level.saturating_add(1),
        _ => 1,
    }
}

/// The smallest size whose levels hold the case's region.
pub fn size_for_region(case: &Case) -> [usize; 3] {
    let mut size = [1; 3];
    if let Regions::Exact(region) = case.region {
        size = from_fn(|axis| region.origin[axis].saturating_add(region.size[axis]));
    }

    let last_used = if let Level::Number(level) = case.level {
        level.saturating_add(1)
    } else {
        fewest_levels(case)
    };
    for length in size[..case.image.filtered_axes()].iter_mut().filter(|length| **length > 1) {
        *length = length.saturating_mul(shrinkage(last_used));
    }
    size
}

/// The smallest size that also has the case's number of levels.
pub fn needed_size(case: &Case) -> [usize; 3] {
    let [width, height, depth] = size_for_region(case);
    [width.max(shrinkage(fewest_levels(case))), height, depth]
}

/// How many times smaller than the first the last of these `levels` is.
fn shrinkage(levels: u32) -> usize {
    1 << (levels.clamp(1, 31) - 1)
}

/// The shapes that `size` stands for.
pub fn shapes(
    case: &Case,
    setting: &Setting,
    image: ImageType,
    size: Size,
    random: &mut Random,
) -> Vec<Shape> {
    let limits = setting.device.max_size(image);
    let sizes = Sizes::new(image, limits, most_texels(case, setting).0);
    let codec = setting.codec(case.format);
    let mut shapes = match size {
        Size::Exact(lengths) => return vec![exact(image, lengths, &setting.device)],
        Size::Random if case.data == Data::Ramp && case.op == Op::Write => {
            sizes.holding(codec.color_ramp_length())
        }
        Size::Random if case.data == Data::Ramp => sizes.holding(codec.ramp_length()),
        Size::Random => sizes.random(random),
        Size::Small => sizes.small(),
        Size::Edges => sizes.edges(random),
        Size::Max => sizes.max(random),
    };
    for shape in &mut shapes {
        // Random sizes grow to hold what the case pins.
        if size == Size::Random {
            let needed = needed_size(case);
            shape.size = from_fn(|axis| shape.size[axis].max(needed[axis]).min(limits[axis]));
        }
        let unit = case.format.like.ty.width_multiple();
        shape.size[0] = (shape.size[0] / unit).max(1) * unit;
    }
    shapes
}

/// The shapes of the destination, if the case gives it a size of its own.
pub fn destinations(case: &Case, setting: &Setting, random: &mut Random) -> Vec<Shape> {
    match case.to {
        Some(Destination::Image { image, size: Some(size), .. }) => {
            shapes(case, setting, image, size, random)
        }
        _ => Vec::new(),
    }
}

/// The images of one repetition of a case: each shape of the source, and of the destination, at
/// least once. Sizes that lack the levels or the region which it pins are left out.
pub fn variants(case: &Case, setting: &Setting, random: &mut Random) -> Vec<Variant> {
    let fewest = fewest_levels(case);
    let needed = size_for_region(case);
    let mut shapes = shapes(case, setting, case.image, case.size, random);
    shapes.retain(|shape| {
        shape.full_levels() >= fewest
            && (0..3).all(|axis| shape.size[axis] >= needed[axis])
            && padded_texels(case, *shape) <= most_texels(case, setting).0
    });
    // Causes are found in the first image that fails, and the very smallest cannot tell them apart.
    let tiny = shapes.iter().position(|shape| shape.texels() >= FEWEST_TO_DIAGNOSE).unwrap_or(0);
    shapes.rotate_left(tiny);
    let destinations = destinations(case, setting, random);
    let count = shapes.len().max(destinations.len());
    let variant = |(index, shape): (usize, Shape)| {
        let full = shape.full_levels();
        let levels = match case.mips {
            Mips::None => 1,
            Mips::Full => full,
            Mips::Count(count) => count,
            Mips::Random => random.within(fewest.max(2).min(full) as usize..=full as usize) as u32,
        };
        let to = destinations.iter().cycle().nth(index).copied();
        Variant { shape, levels, to, index, count }
    };
    shapes.into_iter().cycle().take(count).enumerate().map(variant).collect()
}

/// A remark on an axis of `size = "max"` that none of the `variants` takes to the device's limit.
pub fn unreached_limit(case: &Case, setting: &Setting, variants: &[Variant]) -> Option<String> {
    let of = |image: ImageType, shape: fn(&Variant) -> Option<Shape>| {
        let axes = image.axes().iter().zip(setting.device.max_size(image)).enumerate();
        axes.rev().find_map(|(position, (axis, limit))| {
            let reached =
                variants.iter().filter_map(shape).fold(0, |most, it| it.size[position].max(most));
            let bound = most_texels(case, setting).1;
            (reached < limit).then(|| format!("{bound} allows a {axis} of {reached}, not {limit}"))
        })
    };
    let destination = match case.to {
        Some(Destination::Image { image, size: Some(Size::Max), .. }) => of(image, |it| it.to),
        _ => None,
    };
    destination.or_else(|| of(case.image, |it| Some(it.shape)).filter(|_| case.size == Size::Max))
}
