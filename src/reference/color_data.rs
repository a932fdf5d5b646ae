//! Colours to write: random ones rich in special values, and ramps through every rounding boundary.

use std::array::from_fn;
use std::iter::zip;

use fearless_simd::{Level, dispatch};
use half::f16;

use super::channel::Channel;
use super::channel_order::Slot;
use super::channel_type::Encoding;
use super::float::srgb_decode;
use super::{Codec, Color, Floats, Random};

/// Where a ramp's inputs lie between one code and the next. Only the tie has two right answers.
const PHASES: [f64; 4] = [0.0, 0.39, 0.5, 0.61];

#[rustfmt::skip]
const SPECIAL_FLOATS: [f32; 22] = [
    0.0, 1.0, 0.5, 2.0, 1.004, 0.999_999_94, 9e-13, 1e-40, f32::MIN_POSITIVE, 255.5, 256.0,
    32768.0, 2.1474836e9, 4.2949673e9, 1e30, f32::MAX,
    // Around the ends of the halves.
    65504.0, 65519.0, 65520.0, 6.103_515_6e-5, 6.1e-5, 4.5e-8,
];

/// The second is a NaN whose payload a half has no room for.
const NON_FINITE: [u32; 3] = [0x7FC0_0000, 0x7F80_0001, 0x7F80_0000];

impl Channel {
    /// The inputs that drivers get wrong: ends, just past them, far past them, and non-numbers.
    fn special_inputs(self, floats: Floats) -> Vec<u32> {
        if matches!(self.encoding, Encoding::Signed | Encoding::Unsigned) {
            let [lowest, highest] = self.range();
            let ends = [
                0,
                1,
                -1,
                lowest,
                highest,
                lowest - 1,
                highest + 1,
                2 * highest + 2,
                0xFFFF,
                0x1_0000,
            ];
            return ends
                .into_iter()
                .chain([i32::MIN, i32::MAX].map(i64::from))
                .map(|end| end as u32)
                .collect();
        }
        let non_finite = NON_FINITE.into_iter().filter(|_| floats == Floats::Any);
        let magnitudes = SPECIAL_FLOATS.map(f32::to_bits).into_iter().chain(non_finite);
        magnitudes.flat_map(|magnitude| [magnitude, magnitude | 1 << 31]).collect()
    }

    /// Turns random `words` into inputs: mostly within the channel's range, sometimes outside.
    #[inline(always)]
    fn make_inputs(self, words: &mut [u32]) {
        /// A loop for each encoding, since one that chose for each word would not use vectors.
        #[inline(always)]
        fn each(words: &mut [u32], input: impl Fn(u32) -> u32) {
            words.iter_mut().for_each(|bits| *bits = input(*bits));
        }
        let spread = |low: f32, high: f32| {
            move |bits: u32| (low + (bits >> 8) as f32 / (1 << 24) as f32 * (high - low)).to_bits()
        };
        let with_exponent = |bits: u32, first: u32, count: u32| {
            bits & 0x807F_FFFF | (first + (((bits >> 23 & 0xFF) * count) >> 8)) << 23
        };
        let or_outlier =
            |bits: u32, usual, outlier| if bits.is_multiple_of(7) { outlier } else { usual };
        let unused = 32 - self.bits;
        match self.encoding {
            Encoding::Unorm | Encoding::Srgb => each(words, spread(-0.1, 1.1)),
            Encoding::Snorm => each(words, spread(-1.1, 1.1)),
            Encoding::Fixed14 => each(words, spread(-1.2, 3.2)),
            Encoding::Half => each(words, |bits| {
                or_outlier(bits, with_exponent(bits, 113, 30), with_exponent(bits, 100, 46))
            }),
            Encoding::Float => each(words, |bits| with_exponent(bits, 1, 254)),
            Encoding::Signed => each(words, |bits| {
                let shifted = |bits: u32, by: u32| (bits.cast_signed() >> by).cast_unsigned();
                or_outlier(bits, shifted(bits << unused, unused.into()), shifted(bits, bits % 25))
            }),
            Encoding::Unsigned => {
                each(words, |bits| or_outlier(bits, bits & self.mask(), bits >> (bits % 25)))
            }
        }
    }

    /// The input at `step` of a ramp, which visits each code and then the way to the next.
    #[inline(always)]
    fn ramp_input(self, step: usize) -> u32 {
        let (code, phase) = (self.ramp_code(step / PHASES.len()), PHASES[step % PHASES.len()]);
        let scaled = self.ordinal(code) as f64 + phase;
        let value = match self.encoding {
            Encoding::Signed | Encoding::Unsigned => {
                return (self.ordinal(code) << (step % PHASES.len() / 3)) as u32;
            }
            Encoding::Float => return code,
            Encoding::Half => {
                let [own, next] = [code, code + 1].map(|code| f16::from_bits(code as u16).to_f64());
                if next.is_finite() && own.is_finite() { own + phase * (next - own) } else { own }
            }
            Encoding::Srgb => srgb_decode(scaled / 255.0),
            Encoding::Fixed14 => scaled / 16384.0 - 1.0,
            Encoding::Unorm | Encoding::Snorm => scaled / self.range()[1] as f64,
        };
        (value as f32).to_bits()
    }
}

impl Codec {
    /// The channel that stores each component; one that is not stored borrows the first.
    fn component_channels(&self) -> [Channel; 4] {
        from_fn(|component| {
            let stored =
                self.fields().iter().find(|field| field.slot == Slot::Component(component));
            stored.unwrap_or(&self.fields()[0]).channel
        })
    }

    /// Random colours to write. About one component in sixteen is a special value.
    pub fn random_colors(&self, count: usize, floats: Floats, random: &mut Random) -> Vec<Color> {
        let mut colors = self.plain_colors(count, random);
        let specials = self.component_channels().map(|channel| channel.special_inputs(floats));
        for _ in 0..count.div_ceil(4) {
            let place = random.within(0..=4 * count - 1);
            colors[place / 4][place % 4] = random.pick(&specials[place % 4]);
        }
        colors
    }

    /// Random colours with no special values.
    pub(crate) fn plain_colors(&self, count: usize, random: &mut Random) -> Vec<Color> {
        /// This many are made together, component by component, so that vector units can help.
        const RUN: usize = 128;

        let channels = self.component_channels();
        let mut colors = Vec::with_capacity(count.next_multiple_of(RUN));
        dispatch!(Level::new(), _ => while colors.len() < count {
            let mut planes = [[0; RUN]; 4];
            random.fill(bytemuck::cast_slice_mut(&mut planes));
            for (plane, channel) in zip(&mut planes, channels) {
                channel.make_inputs(plane);
            }
            colors.extend((0..RUN).map(|place| from_fn(|component| planes[component][place])));
        });
        colors.truncate(count);
        colors
    }

    /// Colours in which every component takes every special value.
    pub fn special_colors(&self) -> Vec<Color> {
        let specials = self.component_channels().map(|channel| channel.special_inputs(Floats::Any));
        let color = |step: usize| {
            from_fn(|component| {
                let values: &Vec<u32> = &specials[component];
                values[(step + 3 * component) % values.len()]
            })
        };
        (0..specials[0].len()).map(color).collect()
    }

    /// The colour at `step` of a ramp that is [`Codec::color_ramp_length`] long.
    pub fn ramp_color(&self, step: usize) -> Color {
        self.color_ramp()(step)
    }

    /// [`Codec::ramp_color`], for many steps.
    pub(crate) fn color_ramp(&self) -> impl Fn(usize) -> Color {
        let channels = self.component_channels();
        move |step| from_fn(|component| channels[component].ramp_input(step + component * 0x1_0C85))
    }

    /// How many colours take every channel through every code and rounding boundary.
    pub fn color_ramp_length(&self) -> usize {
        self.ramp_length() * PHASES.len()
    }
}
