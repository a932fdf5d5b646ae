//! The fast path of a write: hold a chunk of stored codes against their inputs, channel by channel.

use std::array::from_fn;
use std::iter::zip;
use std::sync::LazyLock;

use fearless_simd::dispatch;

use super::{CHUNK, Plane, Vectors};
use crate::reference::channel::Channel;
use crate::reference::channel_order::Slot;
use crate::reference::channel_type::Encoding;
use crate::reference::{Cause, Codec, Color, HalfRounding, Model, srgb_decode};

#[doc(hidden)]
impl Codec {
    /// The indices of the texels in tightly packed `bytes` that the fast path cannot accept as
    /// writes of `colors`, in order. Only these need [`Codec::write`].
    pub fn doubts(
        &self,
        colors: &[Color],
        bytes: &[u8],
        model: &Model,
        vectors: Vectors,
    ) -> Vec<usize> {
        let changes_writes = [Cause::SwappedChannels, Cause::RoundingMode, Cause::NoSaturation];
        if changes_writes.into_iter().any(|cause| model.has(cause)) {
            return (0..colors.len()).collect();
        }
        dispatch!(vectors.0, _ => self.screen(colors, bytes, model))
    }

    /// The indices of the texels that were not written, yet whose codes differ from `before`.
    pub(crate) fn changes(&self, before: &[u8], found: &[u8], is_written: &[bool]) -> Vec<usize> {
        let mut changes = Vec::new();
        for (start, is_written) in zip((0..).step_by(CHUNK), is_written.chunks(CHUNK)) {
            let span = self.bytes(start)..self.bytes(start + is_written.len());
            if !is_written.contains(&false) || before[span.clone()] == found[span] {
                continue;
            }
            let mut sure = [true; CHUNK];
            for channel in 0..self.fields().len() {
                let plane = |bytes| self.plane(bytes, channel, start..start + is_written.len());
                keep(&plane(before), &plane(found), &mut sure, |before, found| before == found);
            }
            zip(&mut sure, is_written).for_each(|(sure, &is_written)| *sure |= is_written);
            push_unsure(&mut changes, start, &sure[..is_written.len()]);
        }
        changes
    }

    #[inline(always)]
    fn screen(&self, colors: &[Color], bytes: &[u8], model: &Model) -> Vec<usize> {
        let mut doubts = Vec::new();
        for (start, colors) in zip((0..).step_by(CHUNK), colors.chunks(CHUNK)) {
            let mut sure = [true; CHUNK];
            for (index, field) in self.fields().iter().enumerate() {
                let codes = &self.plane(bytes, index, start..start + colors.len());
                let mut inputs = [0; CHUNK];
                match field.slot {
                    Slot::Component(component) => {
                        zip(&mut inputs, colors)
                            .for_each(|(input, color)| *input = color[component]);
                        screen_channel(field.channel, &inputs, codes, &mut sure, model);
                    }
                    Slot::Opaque => {
                        keep(&inputs, codes, &mut sure, |_, code| code == field.channel.mask())
                    }
                    Slot::Padding => {}
                }
            }
            push_unsure(&mut doubts, start, &sure[..colors.len()]);
        }
        doubts
    }
}

/// Appends the indices, from `start` on, that are not `sure`. It takes no branch, since where only
/// some texels are written no branch could be predicted.
#[inline(always)]
fn push_unsure(indices: &mut Vec<usize>, start: usize, sure: &[bool]) {
    let (mut unsure, mut count) = ([0; CHUNK], 0);
    for (index, &sure) in zip(start.., sure) {
        unsure[count] = index;
        count += usize::from(!sure);
    }
    indices.extend_from_slice(&unsure[..count]);
}

#[inline(always)]
fn keep(
    inputs: &Plane,
    codes: &Plane,
    sure: &mut [bool; CHUNK],
    is_right: impl Fn(u32, u32) -> bool,
) {
    for (sure, (&input, &code)) in zip(sure, zip(inputs, codes)) {
        *sure &= is_right(input, code);
    }
}

#[inline(always)]
fn screen_channel(
    channel: Channel,
    inputs: &Plane,
    codes: &Plane,
    sure: &mut [bool; CHUNK],
    model: &Model,
) {
    let [lowest, highest] = channel.range().map(|end| end as i32);
    let unused = if channel.is_signed() { 32 - channel.bits } else { 0 };
    let number = |code: u32| (code << unused).cast_signed() >> unused;
    match channel.encoding {
        Encoding::Float => keep(inputs, codes, sure, |input, code| input == code),
        Encoding::Unsigned => {
            keep(inputs, codes, sure, |input, code| input.min(channel.mask()) == code)
        }
        Encoding::Signed => keep(inputs, codes, sure, |input, code| {
            input.cast_signed().min(highest).max(lowest) == number(code)
        }),
        Encoding::Unorm | Encoding::Snorm => {
            let (largest, floor) = (highest as f32, lowest.signum() as f32);
            let error = model.limits.write_codes as f32 - largest * f32::EPSILON;
            keep(inputs, codes, sure, |input, code| {
                let (x, code) = (f32::from_bits(input), number(code));
                let is_saturated = (x < -1.0) & (code == lowest);
                is_saturated | ((x.clamp(floor, 1.0) * largest - code as f32).abs() <= error)
            });
        }
        Encoding::Half => {
            let rounding = model.limits.half_rounding;
            let (rte, rtz) = (rounding != HalfRounding::Rtz, rounding != HalfRounding::Rte);
            keep(inputs, codes, sure, |input, code| {
                // The magnitude with a half's exponent bias, and 13 bits more than a half keeps.
                let rebiased = (input & !(1 << 31)).wrapping_sub(0x3800_0000);
                let is_normal = (0x0080_0000..0x0F7F_E000).contains(&rebiased);
                let nearest = rebiased.wrapping_add(0xFFF + (rebiased >> 13 & 1)) >> 13;
                let magnitude = code ^ (input >> 16 & 0x8000);
                is_normal & (rte & (magnitude == nearest) | rtz & (magnitude == rebiased >> 13))
            });
        }
        // The thousandth is for the rounding of the ends.
        Encoding::Srgb
            if !model.has(Cause::SrgbNotEncoded)
                && model.limits.write_codes > SRGB_ERROR + 0.001 =>
        {
            let ends = &*SRGB_ENDS;
            keep(inputs, codes, sure, |input, code| {
                let ([low, high], x) = (ends[code as usize & 0xFF], f32::from_bits(input));
                (low <= x) & (x <= high)
            });
        }
        Encoding::Srgb | Encoding::Fixed14 => sure.fill(false),
    }
}

/// How many codes off the fast path lets an sRGB write be: a little more than rounding needs.
const SRGB_ERROR: f64 = 0.55;

/// The least and the greatest input that each sRGB code is surely right for.
static SRGB_ENDS: LazyLock<[[f32; 2]; 256]> = LazyLock::new(|| {
    let end = |code: usize, side: f64| srgb_decode((code as f64 + side) / 255.0) as f32;
    let mut ends = from_fn(|code| [end(code, -SRGB_ERROR), end(code, SRGB_ERROR)]);
    (ends[0][0], ends[255][1]) = (-2.0, 2.0);
    ends
});
