//! Data for sequences, in which every texel must have one right value in every view of its bytes.

use super::channel_order::Slot;
use super::channel_type::Encoding;
use super::{Allowed, Codec, Codes, Color, Model, Random};

/// Fills `bytes` so that in any format they hold no zero, subnormal, infinity or NaN, and no SNORM
/// code of -1. A driver may change those when it moves them, or leave them where it moves nothing.
pub(crate) fn fill_ordinary(bytes: &mut [u8], random: &mut Random) {
    const EXPONENT: u8 = 0x7C;
    random.fill(bytes);
    for byte in bytes {
        *byte ^= if matches!(*byte & EXPONENT, 0 | EXPONENT) { 0x30 } else { 0 };
    }
}

impl Codec {
    /// Whether each texel is whole bytes, and each of its bits belongs to a component.
    pub(crate) fn uses_every_bit(&self) -> bool {
        let components = self.fields().iter().filter(|it| matches!(it.slot, Slot::Component(_)));
        let bits: usize = components.map(|field| usize::from(field.channel.bits)).sum();
        !self.has_open_size() && bits == 8 * self.bytes(1)
    }

    /// For each of some ordinary `texels`, a colour that a write must store as just that texel.
    pub(crate) fn exact_colors(&self, texels: &[u8]) -> Vec<Color> {
        let (model, is_rounded) = (Model::default(), self.format().ty.has_conversion_rule());
        let color = |index| {
            let (codes, mut color) = (self.load(texels, index), [0; 4]);
            for (field, code) in self.fields().iter().zip(codes) {
                let (Slot::Component(component), channel) = (field.slot, field.channel) else {
                    continue;
                };
                let value = channel.value(code, &model);
                color[component] = match channel.encoding {
                    Encoding::Signed | Encoding::Unsigned => channel.ordinal(code) as u32,
                    // A quarter of a code further from zero, so that truncating gives the code too.
                    Encoding::Unorm | Encoding::Snorm if is_rounded => {
                        ((value + 0.25_f64.copysign(value) / channel.range()[1] as f64) as f32)
                            .to_bits()
                    }
                    _ => (value as f32).to_bits(),
                };
            }
            color
        };
        (0..self.texels(texels)).map(color).collect()
    }

    /// The lowest and the highest codes that a write of `color` may store. `None` if a channel may
    /// hold any of more than two.
    pub(crate) fn either_codes(&self, color: [Allowed; 4]) -> Option<[Codes; 2]> {
        let mut codes = [[0; 4]; 2];
        for (channel, stored) in self.write_any(color, &Model::default()).enumerate() {
            [codes[0][channel], codes[1][channel]] = stored.either()?;
        }
        Some(codes)
    }
}
