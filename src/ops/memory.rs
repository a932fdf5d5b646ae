//! An estimate of the memory that a case takes, by which cases are scheduled.

use std::array::from_fn;

use super::bounds::{copies, images, most_texels, padded_texels, texel_bytes};
use super::setting::Setting;
use super::shapes::{exact, needed_size};
use crate::case::Case;
use crate::plan::value::{Data, Destination, Pitch, Size};
use crate::reference::{ImageType, Shape};

/// The most bytes that the case holds at once, with the driver's copy of its images if that is in host memory.
pub fn memory(case: &Case, setting: &Setting) -> u64 {
    /// The most texels in a size that is neither pinned nor at a limit.
    const USUAL_TEXELS: usize = 1 << 16;
    /// The longest that the other axes are, where one grows to hold a region.
    const SHORT_AXIS: usize = 40;
    /// The most texels in an image that holds a ramp.
    const RAMP_TEXELS: usize = 1 << 18;
    /// Coordinates and colours, on the host and on the device, as multiples of the colours.
    const LAUNCH_COPIES: usize = 6;

    let to = match case.to {
        Some(Destination::Image { image, size: Some(size), .. }) => Some((image, size)),
        _ => None,
    };
    let texels = |(image, size)| match size {
        Size::Exact(lengths) => padded_texels(case, exact(image, lengths, &setting.device)),
        Size::Max => {
            let longest = setting.device.max_size(image).into_iter().fold(1, usize::max);
            longest.saturating_mul(if image.axes().len() > 1 { 9 } else { 1 })
        }
        _ if case.data == Data::Ramp => RAMP_TEXELS,
        _ => {
            let size = needed_size(case).map(|length| length.max(SHORT_AXIS));
            let size = from_fn(|axis| if axis < image.axes().len() { size[axis] } else { 1 });
            padded_texels(case, Shape::new(image, size)).max(USUAL_TEXELS)
        }
    };
    let texels = to.into_iter().chain([(case.image, case.size)]).map(texels).fold(1, usize::max);
    let texels = texels.min(most_texels(case, setting).0);
    let tile = texels.min(setting.tile_texels(&setting.codec(case.format)));
    // The model gathers the texels that a kernel reads from among a buffer's padding.
    let is_padded = case.image == ImageType::D2Buffer || case.pitch != Pitch::Tight;
    let gathered = if case.image.is_buffer() && is_padded {
        case.argument_counts(&setting.device)[0] as u64
    } else {
        0
    };
    let launch_copies = if case.may_have_kernel() { LAUNCH_COPIES } else { 0 };
    let on_device = if setting.device.has_own_memory { images(case, &setting.device) } else { 0 };
    (texels as u64 * (copies(case, &setting.device) - on_device + gathered) + 4 * tile as u64)
        * texel_bytes(case, setting) as u64
        + (launch_copies * setting.launch_bytes()) as u64
}
