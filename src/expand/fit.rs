//! Whether what a test pins fits a case's size and format.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::case::Case;
use crate::plan::Key;
use crate::plan::value::{
    Coords, Destination, Length, Level, Lod, LodClamp, Mips, Number, Op, Pinned, Regions, Size,
};
use crate::reference::{Addressing, Filter, Format, ImageType, Region, Shape};

/// A placeholder for a length that depends on the device or the seed. It exceeds any real one.
const UNKNOWN_LENGTH: usize = 2_usize.saturating_pow(40);

/// The pinned values that apply to one operation, with summaries for the drop rules.
#[derive(Default)]
pub struct PinnedValues {
    pub values: Arc<Pinned>,
    pub at: Option<CoordinateSummary>,
    pub has_non_finite_texel: bool,
}

/// A summary of coordinates, as the floats that a kernel gets.
pub struct CoordinateSummary {
    /// The lowest and highest of each component.
    pub ends: Vec<[f32; 2]>,
    pub whole: bool,
    pub distinct: bool,
}

impl PinnedValues {
    pub fn new(pinned: &Pinned, op: Op) -> Self {
        fn kept<T: Clone>(values: &[T], key: Key, op: Op) -> Vec<T> {
            if key.ops().contains(&op) { values.to_vec() } else { Vec::new() }
        }
        let values = Pinned {
            texels: kept(&pinned.texels, Key::Texels, op),
            at: kept(&pinned.at, Key::At, op),
            colors: kept(&pinned.colors, Key::Colors, op),
            expect: kept(&pinned.expect, Key::Expect, op),
        };
        Self {
            at: CoordinateSummary::of(&values.at),
            has_non_finite_texel: values.texels.iter().any(|number| !number.0.is_finite()),
            values: Arc::new(values),
        }
    }
}

/// The first value of `texels` that its channel cannot store.
pub fn unstorable(texels: &[Number], format: Format) -> Option<f64> {
    let mut values = texels.iter().zip((0..format.channels()).cycle());
    values
        .find(|&(value, channel)| format.code(channel, value.0).is_none())
        .map(|(value, _)| value.0)
}

pub fn colors_fit(components: &[Number], format: Format) -> bool {
    components.iter().all(|number| format.class().bits(number.0).is_some())
}

impl CoordinateSummary {
    fn of(at: &[Vec<Number>]) -> Option<Self> {
        let ends = (0..at.first()?.len()).map(|part| {
            let components = at.iter().map(|coordinate| coordinate[part].0 as f32);
            components.fold([f32::MAX, f32::MIN], |[low, high], s| [low.min(s), high.max(s)])
        });
        let texel =
            |coordinate: &Vec<Number>| Vec::from_iter(coordinate.iter().map(|s| s.0 as i32));
        Some(Self {
            ends: ends.collect(),
            whole: at.iter().flatten().all(|component| component.0.fract() == 0.0),
            distinct: at.iter().map(texel).collect::<HashSet<_>>().len() == at.len(),
        })
    }

    /// Whether every coordinate is inside every level that the case may touch.
    /// \[C: Addressing and Filter Modes\]
    pub fn is_inside(&self, case: &Case) -> bool {
        let Some(shape) = fixed(case) else { return false };
        // A sampler clamps the layer, whatever its addressing mode.
        let bounded = if case.has_sampler() { case.image.filtered_axes() } else { 3 };
        let margin = if case.has_sampler() && case.filter == Filter::Linear { 0.5 } else { 0.0 };
        levels(case).all(|level| {
            self.ends.iter().zip(shape.level(level).size).take(bounded).all(|(ends, length)| {
                let scale = if is_normalized(case) { length as f32 } else { 1.0 };
                ends.iter().all(|s| (margin..length as f32 - margin).contains(&(s * scale)))
            })
        })
    }

    /// Whether scaling by the image's size takes a coordinate near the end of `int`.
    pub fn overflows(&self, case: &Case) -> bool {
        const LIKELY_LIMIT: usize = 1 << 16;
        let mut axes = self.ends.iter().zip(largest(case).size).take(case.image.filtered_axes());
        is_normalized(case)
            && !case.repeats()
            && axes.any(|(ends, length)| {
                let length = if length == UNKNOWN_LENGTH { LIKELY_LIMIT } else { length };
                ends.iter().any(|s| s.abs() * length as f32 >= (1 << 30) as f32)
            })
    }
}

fn is_normalized(case: &Case) -> bool {
    case.has_sampler() && case.coords == Coords::Normalized
}

/// Whether a lookup or a write outside the image is undefined.
pub fn must_stay_inside(case: &Case) -> bool {
    case.op == Op::Write || case.addressing == Addressing::None
}

fn bounds(image: ImageType, size: Size) -> Shape {
    let length = |axis: usize| match size {
        _ if axis >= image.axes().len() => 1,
        Size::Exact(lengths) if let Length::Fixed(length) = lengths[axis] => length,
        _ => UNKNOWN_LENGTH,
    };
    Shape::new(image, std::array::from_fn(length))
}

/// The largest that the case's image can be.
pub fn largest(case: &Case) -> Shape {
    bounds(case.image, case.size)
}

/// The largest that the destination can be, if it is an image.
pub fn largest_destination(case: &Case) -> Option<Shape> {
    let Destination::Image { image, size, .. } = case.to? else { return None };
    Some(bounds(image, size.unwrap_or(case.size)))
}

/// The case's shape, if the plan fixes every length.
pub fn fixed(case: &Case) -> Option<Shape> {
    Some(largest(case)).filter(|shape| !shape.size.contains(&UNKNOWN_LENGTH))
}

/// The fewest and the most levels that an image of `shape` may get.
fn level_counts(mips: Mips, shape: Shape) -> [u32; 2] {
    let full = shape.full_levels();
    match mips {
        Mips::None => [1, 1],
        Mips::Count(count) => [count, count],
        Mips::Full => [full, full],
        Mips::Random => [1, full],
    }
}

pub fn has_level_count(case: &Case, shape: Shape) -> bool {
    level_counts(case.mips, shape)[1] <= shape.full_levels()
}

pub fn has_level(case: &Case, shape: Shape) -> bool {
    !matches!(case.level, Level::Number(level) if level >= level_counts(case.mips, shape)[1])
}

/// The levels that the case may touch.
pub fn levels(case: &Case) -> RangeInclusive<u32> {
    let [fewest, most] = level_counts(case.mips, largest(case));
    match case.level {
        _ if case.lod != Lod::Integer || case.lod_clamp != LodClamp::None => 0..=most - 1,
        Level::Each => 0..=most - 1,
        Level::Last => fewest - 1..=most - 1,
        Level::Number(level) => level..=level,
    }
}

/// How many numbers `texels` must have, if the plan fixes that.
pub fn channel_values(case: &Case) -> Option<usize> {
    let shape = fixed(case).filter(|_| case.mips != Mips::Random)?;
    let texels = (0..level_counts(case.mips, shape)[1]).map(|level| shape.level(level).texels());
    Some(texels.fold(0, usize::saturating_add).saturating_mul(case.format.like.channels()))
}

pub fn region(case: &Case) -> Option<Region> {
    if let Regions::Exact(region) = case.region { Some(region) } else { None }
}

/// What is sure to be written in the destination, if the plan pins its region or its origin.
pub fn destination_region(case: &Case) -> Option<Region> {
    let Destination::Image { origin, .. } = case.to? else { return None };
    let origin = origin.or(region(case).map(|region| region.origin))?;
    Some(Region { origin, size: region(case).map_or([1; 3], |region| region.size) })
}

/// Whether `region` is inside every level of `shape` that the case may touch.
pub fn holds_region(case: &Case, shape: Shape, region: Region) -> bool {
    match case.mips {
        Mips::None => region.fits(shape.size),
        _ => region.fits(shape.level(*levels(case).end()).size),
    }
}

/// Whether the widths and x origins that the plan pins keep whole groups of RAW pixels.
pub fn keeps_groups(case: &Case) -> bool {
    let (to_size, to_origin) = match case.to {
        Some(Destination::Image { size, origin, .. }) => (size, origin),
        _ => (None, None),
    };
    let formats = [Some(case.format), case.to_image().map(|(_, format)| format)];
    let group = formats.iter().flatten().map(|format| format.like.ty.width_multiple()).max();
    let Some(group @ 2..) = group else { return true };
    let width = |size| match size {
        Size::Exact([Length::Fixed(width), ..]) => Some(width),
        Size::Exact([Length::MaxMinusOne, ..]) => Some(1),
        _ => None,
    };
    let widths = [width(case.size), to_size.and_then(width), to_origin.map(|origin| origin[0])];
    let of_region = region(case).into_iter().flat_map(|region| [region.origin[0], region.size[0]]);
    widths.into_iter().flatten().chain(of_region).all(|x| x % group == 0)
}
