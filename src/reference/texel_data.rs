//! Texels to test with: random ones rich in special values, and ramps through every code.

use std::array::from_fn;

use super::channel::Channel;
use super::channel_type::Encoding;
use super::{Codec, Codes, Random};

/// How often plain data repeats. It is prime, so no row or pitch lines up with it.
pub(crate) const PLAIN_PERIOD: usize = 61;

/// Which floating-point values test data may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Floats {
    /// Any bits.
    Any,
    /// No infinity or NaN, and mostly of like magnitudes, so that every tap of a filter counts.
    Finite,
}

impl Channel {
    /// The codes that drivers get wrong: ends, zeros, sign changes, subnormals and non-numbers.
    fn special_codes(self, floats: Floats) -> Vec<u32> {
        let (mask, sign) = (self.mask(), 1 << (self.bits - 1));
        let (finite, other): (&[u32], &[u32]) = match self.encoding {
            Encoding::Half => (&[0, 1, 0x3FF, 0x400, 0x3C00], &[0x7BFF, 0x7C00, 0x7C01, 0x7E00]),
            Encoding::Float => (
                &[0, 1, 0x7F_FFFF, 0x80_0000, 0x3F80_0000],
                &[0x7F7F_FFFF, 0x7F80_0000, 0x7F80_0001, 0x7FC0_0000],
            ),
            _ => return vec![0, 1, sign - 1, sign, sign + 1, mask - 1, mask],
        };
        let magnitudes = finite.iter().chain(if floats == Floats::Any { other } else { &[] });
        magnitudes.flat_map(|&magnitude| [magnitude, magnitude | sign]).collect()
    }

    /// `code`, with a floating-point exponent brought to within a few powers of two of 1.
    const fn with_moderate_exponent(self, code: u32) -> u32 {
        match self.encoding {
            Encoding::Half => (code & 0x8FFF) + (13 << 10),
            Encoding::Float => (code & 0x81FF_FFFF) + (125 << 23),
            _ => code,
        }
    }

    /// The code at `step` of a ramp: each in turn up to 16 bits, an odd stride through wider ones.
    pub(crate) const fn ramp_code(self, step: usize) -> u32 {
        (step as u32).wrapping_mul(if self.bits > 16 { 0x1_0001 } else { 1 }) & self.mask()
    }
}

impl Codec {
    /// Fills `bytes` with random texels. About one channel in eight holds a special value of its
    /// type, and unused bits hold noise.
    pub fn fill_random(&self, bytes: &mut [u8], floats: Floats, random: &mut Random) {
        /// Past this many, special values are spread more thinly.
        const MOST_SPECIALS: usize = 1 << 12;

        self.fill_noise(bytes, floats, random);
        let texels = self.texels(bytes);
        let specials: Vec<_> =
            self.fields().iter().map(|field| field.channel.special_codes(floats)).collect();
        for round in 0..(texels * specials.len()).div_ceil(8).min(MOST_SPECIALS) {
            let index = random.within(0..=texels - 1);
            let channel = random.within(0..=specials.len() - 1);
            let code = random.pick(&specials[channel]);
            // Some faults need the whole texel to be special: all black, all white.
            if round % 16 == 15 {
                self.store(bytes, index, [code; 4]);
            } else {
                self.store_channel(bytes, index, channel, code);
            }
        }
    }

    /// Fills `bytes` with a short run of ordinary texels, over and over.
    pub(crate) fn fill_plain(&self, bytes: &mut [u8], random: &mut Random) {
        let mut run = vec![0; self.bytes(1) * PLAIN_PERIOD];
        self.fill_noise(&mut run, Floats::Finite, random);
        for chunk in bytes.chunks_mut(run.len()) {
            chunk.copy_from_slice(&run[..chunk.len()]);
        }
    }

    /// Fills `bytes` with the steps of a ramp from `first` on. [`Codec::ramp_length`] steps take
    /// every channel through its codes, each channel from a different start.
    pub fn fill_ramp(&self, bytes: &mut [u8], first: usize, floats: Floats) {
        for index in 0..self.texels(bytes) {
            let codes = self.map_channels(|channel, position| {
                let code = channel.ramp_code(first + index + position * 0x4321);
                let is_allowed = floats == Floats::Any || channel.number(code).abs() < 1e30;
                if is_allowed { code } else { channel.with_moderate_exponent(code) }
            });
            self.store(bytes, index, codes);
        }
    }

    /// How many texels a whole ramp takes.
    pub fn ramp_length(&self) -> usize {
        1 << self.fields().iter().fold(0, |widest, field| field.channel.bits.min(16).max(widest))
    }

    fn fill_noise(&self, bytes: &mut [u8], floats: Floats, random: &mut Random) {
        random.fill(bytes);
        let channel = self.fields()[0].channel;
        match channel.encoding {
            Encoding::Half if floats == Floats::Finite => {
                for word in bytes.as_chunks_mut().0 {
                    *word = (channel.with_moderate_exponent(u16::from_le_bytes(*word).into())
                        as u16)
                        .to_le_bytes();
                }
            }
            Encoding::Float if floats == Floats::Finite => {
                for word in bytes.as_chunks_mut().0 {
                    *word = channel.with_moderate_exponent(u32::from_le_bytes(*word)).to_le_bytes();
                }
            }
            _ => {}
        }
    }

    /// How many texels tightly packed `bytes` hold.
    pub(crate) fn texels(&self, bytes: &[u8]) -> usize {
        bytes.len() / self.bytes(1) * self.format().ty.width_multiple()
    }

    fn map_channels(&self, code: impl Fn(Channel, usize) -> u32) -> Codes {
        from_fn(|position| {
            self.fields().get(position).map_or(0, |field| code(field.channel, position))
        })
    }
}
