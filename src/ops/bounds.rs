//! How many texels a case's images may have, and how many their padding takes.

use super::setting::Setting;
use crate::case::Case;
use crate::device::Device;
use crate::plan::interface::{Mix, Relaunch};
use crate::plan::value::{Destination, Mips, Pitch, Size};
use crate::reference::{Color, ImageType, Shape};

/// Kernels address texels with an `int`.
const MOST_TEXELS: usize = i32::MAX as usize;

/// The most extra pixels in a row, and extra rows in a slice, under `pitch = "padded"`.
pub const MOST_PADDING: [usize; 2] = [17, 3];

/// How many images the case has on the device at once. A chain of mips counts as two.
pub fn images(case: &Case, device: &Device) -> u64 {
    let with_mips = if case.mips == Mips::None { 1 } else { 2 };
    let replacements = if case.relaunch == Relaunch::None { 0 } else { 2 };
    (case.argument_counts(device)[0] + replacements + usize::from(case.to.is_some())) as u64
        * with_mips
}

/// How many times over a case holds each texel: in the reference, in a CPU driver, and in the
/// memory that it lends the driver, for each of its images.
pub fn copies(case: &Case, device: &Device) -> u64 {
    images(case, device) * (2 + u64::from(case.mem_flags.take_pointer()))
}

/// The size of the case's largest kind of texel.
pub fn texel_bytes(case: &Case, setting: &Setting) -> usize {
    if case.mix != Mix::None || case.relaunch != Relaunch::None {
        return size_of::<Color>();
    }
    let other = match case.to {
        Some(Destination::Image { format, .. }) => format,
        _ => case.format,
    };
    setting.codec(case.format).bytes(1).max(setting.codec(other).bytes(1))
}

/// The most texels in one of the case's images, and the name of what sets that bound.
///
/// Half of `--max-memory` is left for the workers themselves. A pinned size may take nearly all of
/// the device's memory, whereas sizes that cltest chooses leave room for the cases beside them.
pub fn most_texels(case: &Case, setting: &Setting) -> (usize, &'static str) {
    let (limits, copies) = (&setting.device.limits, copies(case, &setting.device));
    let (allocation, device) = match case.size {
        Size::Exact(_) => {
            (limits.allocation, limits.memory / 8 * 7 / images(case, &setting.device))
        }
        _ => (limits.allocation / 2, limits.memory / 2 / copies),
    };
    let texel = texel_bytes(case, setting);
    let texels = |bytes: u64| usize::try_from(bytes / texel as u64).unwrap_or(usize::MAX);
    let bounds = [
        (texels(setting.max_memory / 2 / copies), "--max-memory"),
        (texels(allocation), "CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
        (texels(device), "CL_DEVICE_GLOBAL_MEM_SIZE"),
        (MOST_TEXELS, "a kernel's 32-bit index"),
    ];
    bounds.into_iter().min_by_key(|&(texels, _)| texels).expect("there are bounds")
}

/// Why a 32-bit program cannot describe an image with this shape and padding, if it cannot. An illegal size too
/// must reach the driver as it is written, with its pitches and the memory under it.
pub fn unaddressable(
    shape: Shape,
    [row, slice]: [usize; 2],
    texel_bytes: usize,
    device: &Device,
) -> Option<String> {
    let [width, rows, slices] = shape.size.map(|length| length as u64);
    let [rows, slices] = if shape.image == ImageType::D1Array { [1, rows] } else { [rows, slices] };
    let lengths = [width.saturating_add(row as u64), rows.saturating_add(slice as u64), slices];
    let bytes = || lengths.into_iter().fold(texel_bytes as u64, u64::saturating_mul);
    (device.pointer_bytes < 8 && bytes() > i32::MAX as u64)
        .then(|| "the size does not fit a 32-bit address space".into())
}

/// How many pixels the rows of such an image must be a multiple of.
pub fn row_alignment(image: ImageType, device: &Device) -> usize {
    if image == ImageType::D2Buffer { device.limits.pitch_alignment.max(1) } else { 1 }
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
    let alignment = row_alignment(shape.image, device);
    let aligned = |extra: usize| {
        let width = shape.size[0].saturating_add(extra);
        width.checked_next_multiple_of(alignment).unwrap_or(width) - shape.size[0]
    };
    match case.pitch {
        Pitch::Extra { row, slice } => texels_with(shape, aligned(row), slice),
        Pitch::Padded if shape.image == ImageType::D2Buffer || case.mem_flags.take_pointer() => {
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
