//! The fast path of a write: compares a chunk of stored codes with their inputs, channel by
//! channel.

use std::array::from_fn;
use std::iter::zip;
use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::dispatch;

use super::{CHUNK, Plane, Vectors, push_unverified};
use crate::reference::channel::Channel;
use crate::reference::channel_order::Slot;
use crate::reference::channel_type::Encoding;
use crate::reference::{Cause, Codec, Color, HalfRounding, Model, srgb_decode};

/// Tightly packed texels before and after some of them were written.
#[derive(Clone, Copy)]
pub(crate) struct WrittenTexels<'a> {
    /// One for each texel.
    pub colors: &'a [Color],
    pub is_written: &'a [bool],
    pub before: &'a [u8],
    pub after: &'a [u8],
}

#[doc(hidden)]
impl Codec {
    /// The indices of the texels in tightly packed `bytes` that the fast path cannot accept as
    /// writes of `colors`, in order. Only these need [`Codec::write`].
    pub fn unverified(
        &self,
        colors: &[Color],
        bytes: &[u8],
        model: &Model,
        vectors: Vectors,
    ) -> Vec<usize> {
        let is_written = &vec![true; colors.len()];
        self.unverified_texels(
            WrittenTexels { colors, is_written, before: bytes, after: bytes },
            model,
            vectors,
        )
    }

    /// [`Codec::unverified`], where some texels were left alone and must be as before.
    pub(crate) fn unverified_texels(
        &self,
        written_texels: WrittenTexels,
        model: &Model,
        vectors: Vectors,
    ) -> Vec<usize> {
        let mut unverified = Vec::new();
        for start in (0..written_texels.colors.len()).step_by(CHUNK) {
            let texels = start..written_texels.colors.len().min(start + CHUNK);
            dispatch!(vectors.0, _ => self.check_chunk(written_texels, texels, model, &mut unverified));
        }
        unverified
    }

    #[inline(always)]
    fn check_chunk(
        &self,
        WrittenTexels { colors, is_written, before, after }: WrittenTexels,
        texels: Range<usize>,
        model: &Model,
        unverified: &mut Vec<usize>,
    ) {
        let is_written = &is_written[texels.clone()];
        let written = is_written.iter().filter(|&&is_written| is_written).count();
        let span = self.bytes(texels.start)..self.bytes(texels.end);
        if written == 0 && before[span.clone()] == after[span] {
            return;
        }
        let codes = self.planes(after, texels.clone());
        let mut verified = self.verify_written(&colors[texels.clone()], &codes, model);
        if written < texels.len() {
            let mut is_kept = [true; CHUNK];
            for (old, new) in zip(&self.planes(before, texels.clone()), &codes) {
                require(old, new, &mut is_kept, |old, new| old == new);
            }
            for (verified, (&is_written, is_kept)) in zip(&mut verified, zip(is_written, is_kept)) {
                *verified = is_written & *verified | !is_written & is_kept;
            }
        }
        push_unverified(unverified, texels.start, &verified[..texels.len()]);
    }

    /// Whether each of a chunk of `colors` is surely right to store as its `codes`.
    #[inline(always)]
    fn verify_written(&self, colors: &[Color], codes: &[Plane; 4], model: &Model) -> [bool; CHUNK] {
        let changes_writes = [Cause::SwappedChannels, Cause::RoundingMode, Cause::NoSaturation];
        let mut verified = [!changes_writes.into_iter().any(|cause| model.has(cause)); CHUNK];
        let mut inputs = [[0; CHUNK]; 4];
        for (place, color) in zip(0..CHUNK, colors) {
            zip(&mut inputs, color).for_each(|(inputs, &input)| inputs[place] = input);
        }
        for (field, codes) in zip(self.fields(), codes) {
            match field.slot {
                Slot::Component(component) => {
                    check_channel(field.channel, &inputs[component], codes, &mut verified, model)
                }
                Slot::Opaque => {
                    require(codes, codes, &mut verified, |_, code| code == field.channel.mask())
                }
                Slot::Padding => {}
            }
        }
        verified
    }
}

#[inline(always)]
fn require(
    inputs: &Plane,
    codes: &Plane,
    verified: &mut [bool; CHUNK],
    is_right: impl Fn(u32, u32) -> bool,
) {
    for (verified, (&input, &code)) in zip(verified, zip(inputs, codes)) {
        *verified &= is_right(input, code);
    }
}

#[inline(always)]
fn check_channel(
    channel: Channel,
    inputs: &Plane,
    codes: &Plane,
    verified: &mut [bool; CHUNK],
    model: &Model,
) {
    let [lowest, highest] = channel.range().map(|end| end as i32);
    let unused = if channel.is_signed() { 32 - channel.bits } else { 0 };
    let number = |code: u32| (code << unused).cast_signed() >> unused;
    match channel.encoding {
        Encoding::Float => require(inputs, codes, verified, |input, code| input == code),
        Encoding::Unsigned => {
            require(inputs, codes, verified, |input, code| input.min(channel.mask()) == code)
        }
        Encoding::Signed => require(inputs, codes, verified, |input, code| {
            input.cast_signed().min(highest).max(lowest) == number(code)
        }),
        Encoding::Unorm | Encoding::Snorm => {
            let (largest, least) = (highest as f32, lowest as f32);
            let error = model.limits.write_codes as f32 - largest * f32::EPSILON;
            require(inputs, codes, verified, |input, code| {
                let scaled = (f32::from_bits(input) * largest).clamp(least, largest);
                (scaled - number(code) as f32).abs() <= error
            });
        }
        Encoding::Half => {
            let rounding = model.limits.half_rounding;
            let (rte, rtz) = (rounding != HalfRounding::Rtz, rounding != HalfRounding::Rte);
            require(inputs, codes, verified, |input, code| {
                // The magnitude with a half's exponent bias, and 13 bits more than a half keeps.
                let rebiased = (input & !(1 << 31)).wrapping_sub(0x3800_0000);
                let is_normal = (0x0080_0000..0x0F7F_E000).contains(&rebiased);
                let nearest = rebiased.wrapping_add(0xFFF + (rebiased >> 13 & 1)) >> 13;
                let magnitude = code ^ (input >> 16 & 0x8000);
                is_normal & (rte & (magnitude == nearest) | rtz & (magnitude == rebiased >> 13))
            });
        }
        // The 0.001 allows for rounding in `SRGB_ENDS`.
        Encoding::Srgb
            if !model.has(Cause::SrgbNotEncoded)
                && model.limits.write_codes > SRGB_ERROR + 0.001 =>
        {
            let ends = &*SRGB_ENDS;
            require(inputs, codes, verified, |input, code| {
                let ([low, high], x) = (ends[code as usize & 0xFF], f32::from_bits(input));
                (low <= x) & (x <= high)
            });
        }
        Encoding::Srgb | Encoding::Fixed14 => verified.fill(false),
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
