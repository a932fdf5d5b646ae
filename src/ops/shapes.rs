//! The sizes, levels and regions that a case visits, within the bounds of memory.

use std::array::from_fn;
use std::ops::Range;

use super::Setting;
use crate::case::Case;
use crate::device::{Device, DeviceType};
use crate::plan::value::{
    Data, Destination, Length, Level, Mips, Op, Pitch, Regions, Size, TestFormat,
};
use crate::reference::{Codec, Color, ImageType, Random, Region, Shape, Sizes};

/// The most writes in one launch.
pub const BATCH: usize = 1 << 17;

/// The most lookups in one launch. On a CPU their data then stay in the cache, whereas a GPU pays
/// more for each command.
pub fn lookups_at_once(setting: &Setting) -> usize {
    match setting.device.device_type {
        DeviceType::Cpu => BATCH / 4,
        _ if setting.max_memory < 1 << 30 => BATCH,
        _ => 2 * BATCH,
    }
}

/// The size of one launch's colours, which is that of its largest buffer.
pub fn launch_bytes(setting: &Setting) -> usize {
    size_of::<Color>() * lookups_at_once(setting).max(BATCH)
}

/// Kernels address texels with an `int`.
const MOST_TEXELS: usize = i32::MAX as usize;

/// The most extra pixels in a row, and extra rows in a slice, under `pitch = "padded"`.
pub const MOST_PADDING: [usize; 2] = [17, 3];

/// Among fewer texels than this, any wrong value would look constant.
pub const TELLING_TEXELS: usize = 8;

/// One of the images that a case visits in turn.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub shape: Shape,
    pub levels: u32,
    /// The destination's shape, if the case gives it a size of its own.
    pub to: Option<Shape>,
    pub index: usize,
    /// How many turns the case has.
    pub count: usize,
}

impl Turn {
    /// The levels to test.
    pub fn tested_levels(&self, case: &Case) -> Range<u32> {
        match case.level {
            Level::Each => 0..self.levels,
            Level::Last => self.levels - 1..self.levels,
            Level::Number(level) => level..level + 1,
        }
    }

    /// The regions of one level to test. A case with many or large images has fewer in each.
    pub fn regions(&self, case: &Case, shape: Shape, random: &mut Random) -> Vec<Region> {
        let parts =
            if self.count * self.levels as usize > 8 || shape.texels() > BATCH { 1 } else { 6 };
        let unit = case.format.like.ty.width_multiple();
        match case.region {
            Regions::Whole => vec![shape.whole()],
            Regions::Exact(region) => Vec::from_iter(region.fits(shape.size).then_some(region)),
            Regions::Random => {
                let parts = (0..parts).map(|_| random_region(shape.size, unit, random));
                [shape.whole()].into_iter().chain(parts).collect()
            }
        }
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

/// The codec for a format as the device stores it.
pub fn codec(format: TestFormat, device: &Device) -> Codec {
    let codec = Codec::new(format.like);
    let reported = device.element_sizes.iter().find(|(codes, _)| *codes == format.codes);
    reported.and_then(|&(_, bytes)| codec.clone().with_texel_size(bytes)).unwrap_or(codec)
}

/// How many images the case has on the device at once. A chain of mips counts as two.
fn images(case: &Case) -> u64 {
    let with_mips = if case.mips == Mips::None { 1 } else { 2 };
    (case.images + usize::from(case.to.is_some())) as u64 * with_mips
}

/// How many times over a case holds each texel: in the reference, in a CPU driver, and in the
/// memory that it lends the driver, for each of its images.
pub fn copies(case: &Case) -> u64 {
    images(case) * (2 + u64::from(case.mem_flags.take_pointer()))
}

/// The size of the case's larger kind of texel.
pub fn texel_bytes(case: &Case, device: &Device) -> usize {
    let other = match case.to {
        Some(Destination::Image { format, .. }) => format,
        _ => case.format,
    };
    codec(case.format, device).bytes(1).max(codec(other, device).bytes(1))
}

/// The most texels in one of the case's images, and the name of what sets that bound.
///
/// Half of `--max-memory` is left for the workers themselves. A pinned size may take nearly all of
/// the device's memory, whereas sizes that cltest chooses leave room for the cases beside them.
pub fn memory_bound(case: &Case, setting: &Setting) -> (usize, &'static str) {
    let limits = &setting.device.limits;
    let (allocation, device) = match case.size {
        Size::Exact(_) => (limits.allocation, limits.memory / 8 * 7 / images(case)),
        _ => (limits.allocation / 2, limits.memory / 2 / copies(case)),
    };
    let texel = texel_bytes(case, &setting.device);
    let texels = |bytes| usize::try_from(bytes).unwrap_or(usize::MAX) / texel;
    let bounds = [
        (texels(setting.max_memory / 2 / copies(case)), "--max-memory"),
        (texels(allocation), "CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
        (texels(device), "CL_DEVICE_GLOBAL_MEM_SIZE"),
        (MOST_TEXELS, "a kernel's 32-bit index"),
    ];
    bounds.into_iter().min_by_key(|&(texels, _)| texels).expect("there are bounds")
}

/// The most texels that one host command moves: a power of two.
pub fn tile_texels(setting: &Setting, codec: &Codec) -> usize {
    // Under the default limit, one command must be able to move more than 2^24 bytes.
    let share = if setting.max_memory < 1 << 30 { 64 } else { 32 };
    let bytes = (setting.max_memory / share).clamp(1 << 20, 64 << 20) as usize;
    1 << (bytes / codec.bytes(1)).ilog2()
}

/// The texels that an image of this shape takes in host memory, with the case's padding.
pub fn padded_texels(case: &Case, shape: Shape) -> usize {
    match case.pitch {
        Pitch::Extra { row, slice } => texels_with(shape, row, slice),
        _ => shape.texels(),
    }
}

/// The most texels that the image may take in one allocation, whatever padding the seed gives it.
pub fn allocated_texels(case: &Case, shape: Shape, device: &Device) -> usize {
    let is_aligned = shape.image == ImageType::D2Buffer;
    let alignment = if is_aligned { device.limits.pitch_alignment.max(1) } else { 1 };
    let aligned = |extra: usize| {
        let width = shape.size[0].saturating_add(extra);
        width.checked_next_multiple_of(alignment).unwrap_or(width) - shape.size[0]
    };
    match case.pitch {
        Pitch::Extra { row, slice } => texels_with(shape, aligned(row), slice),
        Pitch::Padded if is_aligned || case.mem_flags.take_pointer() => {
            texels_with(shape, aligned(aligned(0) + MOST_PADDING[0]), MOST_PADDING[1])
        }
        _ => texels_with(shape, aligned(0), 0),
    }
}

/// The texels of `shape` with `row` more pixels in each row, and `slice` more rows in each slice.
fn texels_with(shape: Shape, row: usize, slice: usize) -> usize {
    let [width, rows, slices] = shape.size;
    let rows = if shape.image == ImageType::D1Array {
        rows.saturating_mul(slice.saturating_add(1))
    } else {
        rows.saturating_add(slice)
    };
    Shape { size: [width.saturating_add(row), rows, slices], ..shape }.texels()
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

/// The shapes that `size` stands for.
pub fn shapes(
    case: &Case,
    setting: &Setting,
    image: ImageType,
    size: Size,
    random: &mut Random,
) -> Vec<Shape> {
    let limits = setting.device.max_size(image);
    let sizes = Sizes::new(image, limits, memory_bound(case, setting).0);
    let codec = codec(case.format, &setting.device);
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

fn fewest_levels(case: &Case) -> u32 {
    match (case.mips, case.level) {
        (Mips::Count(count), _) => count,
        (_, Level::Number(level)) => level.saturating_add(1),
        _ => 1,
    }
}

/// The smallest size whose levels hold the case's region.
fn size_for_region(case: &Case) -> [usize; 3] {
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
pub fn turns(case: &Case, setting: &Setting, random: &mut Random) -> Vec<Turn> {
    let fewest = fewest_levels(case);
    let needed = size_for_region(case);
    let mut shapes = shapes(case, setting, case.image, case.size, random);
    shapes.retain(|shape| {
        shape.full_levels() >= fewest
            && (0..3).all(|axis| shape.size[axis] >= needed[axis])
            && padded_texels(case, *shape) <= memory_bound(case, setting).0
    });
    // Causes are found in the first image that fails, and the very smallest cannot tell them apart.
    let tiny = shapes.iter().position(|shape| shape.texels() >= TELLING_TEXELS).unwrap_or(0);
    shapes.rotate_left(tiny);
    let destinations = destinations(case, setting, random);
    let count = shapes.len().max(destinations.len());
    let turn = |(index, shape): (usize, Shape)| {
        let full = shape.full_levels();
        let levels = match case.mips {
            Mips::None => 1,
            Mips::Full => full,
            Mips::Count(count) => count,
            Mips::Random => random.within(fewest.max(2).min(full) as usize..=full as usize) as u32,
        };
        Turn { shape, levels, to: destinations.iter().cycle().nth(index).copied(), index, count }
    };
    shapes.into_iter().cycle().take(count).enumerate().map(turn).collect()
}
