//! An estimate of the memory that a case takes, by which cases are scheduled.

use std::array::from_fn;

use super::Setting;
use super::shapes::{
    codec, copies, exact, launch_bytes, memory_bound, needed_size, padded_texels, texel_bytes,
    tile_texels,
};
use crate::case::Case;
use crate::plan::value::{Data, Destination, Size};
use crate::reference::Shape;

/// The most bytes that the case holds at once, a CPU driver's copy of its images included.
pub fn memory(case: &Case, setting: &Setting) -> u64 {
    /// What sizes that are not pinned or at a limit come to at most.
    const USUAL_TEXELS: usize = 1 << 16;
    /// What the other axes do, where one grows to hold a region.
    const SHORT_AXIS: usize = 40;
    /// What the longest ramp does.
    const RAMP_TEXELS: usize = 1 << 18;
    /// Coordinates and colours, on the host and on the device, as multiples of the colours.
    const LAUNCH_COPIES: usize = 6;

    let to = match case.to {
        Some(Destination::Image { image, size: Some(size), .. }) => Some((image, size)),
        _ => None,
    };
    let texels = |(image, size)| match size {
        Size::Exact(lengths) => padded_texels(case, exact(image, lengths, &setting.device)),
        Size::Max => setting
            .device
            .max_size(image)
            .into_iter()
            .fold(1, usize::max)
            .saturating_mul(if image.axes().len() > 1 { 9 } else { 1 }),
        _ if case.data == Data::Ramp => RAMP_TEXELS,
        _ => {
            let size = needed_size(case).map(|length| length.max(SHORT_AXIS));
            let size = from_fn(|axis| if axis < image.axes().len() { size[axis] } else { 1 });
            padded_texels(case, Shape::new(image, size)).max(USUAL_TEXELS)
        }
    };
    let texels = to.into_iter().chain([(case.image, case.size)]).map(texels).fold(1, usize::max);
    let texels = texels.min(memory_bound(case, setting).0);
    let tile = texels.min(tile_texels(setting, &codec(case.format, &setting.device)));
    (texels as u64 * copies(case) + 4 * tile as u64) * texel_bytes(case, &setting.device) as u64
        + (LAUNCH_COPIES * launch_bytes(setting)) as u64
}
