//! The fast path of a write: hold a chunk of stored codes against their inputs, channel by channel.

use std::iter::zip;

use fearless_simd::dispatch;

use super::{CHUNK, Vectors};
use crate::reference::channel::Channel;
use crate::reference::channel_order::Slot;
use crate::reference::channel_type::Encoding;
use crate::reference::{Cause, Codec, Color, HalfRounding, Model};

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

    #[inline(always)]
    fn screen(&self, colors: &[Color], bytes: &[u8], model: &Model) -> Vec<usize> {
        let mut doubts = Vec::new();
        let mut codes = [[0; CHUNK]; 4];
        for (start, colors) in zip((0..).step_by(CHUNK), colors.chunks(CHUNK)) {
            for texel in 0..colors.len() {
                for (plane, code) in zip(&mut codes, self.load(bytes, start + texel)) {
                    plane[texel] = code;
                }
            }
            let mut sure = [true; CHUNK];
            for (field, codes) in zip(self.fields(), &codes) {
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
            doubts
                .extend((0..colors.len()).filter(|&texel| !sure[texel]).map(|texel| start + texel));
        }
        doubts
    }
}

type Plane = [u32; CHUNK];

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
        Encoding::Srgb | Encoding::Fixed14 => sure.fill(false),
    }
}
