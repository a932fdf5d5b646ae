//! One stored channel, and what a read of it may return. \[C: Conversion Rules\]

use half::f16;

use super::channel_type::Encoding;
use super::float::{HALF_MIN, half_ulp, srgb_decode, ulp};
use super::{Allowed, Cause, Model, Note};

/// A field of bits with a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Channel {
    pub encoding: Encoding,
    pub bits: u8,
}

/// A value that enters a linear filter, and how far off the format lets the result be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tap {
    pub value: f64,
    pub slack: f64,
}

impl Tap {
    /// A component that is not stored, such as a missing alpha. Its only error is that of `f32`
    /// arithmetic.
    pub fn constant(value: f64, model: &Model) -> Self {
        Self::with_step(value, 0.0, model)
    }

    fn with_step(value: f64, step: f64, model: &Model) -> Self {
        let arithmetic = (4.0 * ulp(value)).max(f32::MIN_POSITIVE.into());
        let narrowing = if model.half_reads { half_ulp(value).max(HALF_MIN) } else { 0.0 };
        Self { value, slack: (model.limits.linear_codes * step).max(arithmetic) + narrowing }
    }
}

impl Channel {
    pub const fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    pub const fn is_signed(self) -> bool {
        matches!(self.encoding, Encoding::Snorm | Encoding::Signed)
    }

    pub const fn is_float(self) -> bool {
        matches!(self.encoding, Encoding::Half | Encoding::Float)
    }

    /// The smallest and the largest code of an integer or normalized channel.
    pub const fn range(self) -> [i64; 2] {
        let mask = self.mask() as i64;
        if self.is_signed() { [-mask / 2 - 1, mask / 2] } else { [0, mask] }
    }

    /// Numbers the codes in the order of their values. In a floating-point channel, -0 is -1.
    #[inline(always)]
    pub const fn ordinal(self, code: u32) -> i64 {
        let sign = 1 << (self.bits - 1);
        match code & sign != 0 {
            true if self.is_signed() => code as i64 - 2 * sign as i64,
            true if self.is_float() => -1 - (code ^ sign) as i64,
            _ => code as i64,
        }
    }

    /// The inverse of [`Channel::ordinal`]. Integers out of range wrap.
    pub const fn code(self, ordinal: i64) -> u32 {
        if ordinal < 0 && self.is_float() {
            (-1 - ordinal) as u32 | 1 << (self.bits - 1)
        } else {
            ordinal as u32 & self.mask()
        }
    }

    /// The code as a plan writes it.
    pub fn number(self, code: u32) -> f64 {
        match self.encoding {
            Encoding::Half => f16::from_bits(code as u16).to_f64(),
            Encoding::Float => f32::from_bits(code).into(),
            _ => self.ordinal(code) as f64,
        }
    }

    /// The exact value of `code`.
    pub fn value(self, code: u32, model: &Model) -> f64 {
        let unsigned = self.is_signed() && model.has(Cause::NoSignExtension);
        let number = if unsigned { code.into() } else { self.number(code) };
        let fraction = number / self.range()[1] as f64;
        match self.encoding {
            Encoding::Signed | Encoding::Unsigned => number,
            _ if model.has(Cause::ConstantTexel) => model.constant.into(),
            Encoding::Srgb if !model.has(Cause::SrgbNotDecoded) => srgb_decode(fraction),
            Encoding::Snorm if !model.has(Cause::SnormNotClamped) => fraction.max(-1.0),
            Encoding::Unorm | Encoding::Snorm | Encoding::Srgb => fraction,
            Encoding::Fixed14 => number / 16384.0 - 1.0,
            Encoding::Half | Encoding::Float => number,
        }
    }

    /// What an unfiltered read of `code` may return.
    pub fn read(self, code: u32, model: &Model) -> Allowed {
        let value = self.value(code, model);
        let bits = (value as f32).to_bits();
        let tiny = |limit: f64| value != 0.0 && value.abs() < limit;
        match self.encoding {
            Encoding::Signed | Encoding::Unsigned => Allowed::Bits(value as i64 as u32),
            _ if value.is_nan() => Allowed::AnyNan,
            Encoding::Float if tiny(f32::MIN_POSITIVE.into()) => Allowed::Flushable(bits, None),
            Encoding::Half if tiny(HALF_MIN) => {
                Allowed::Flushable(bits, Some(Note::SubnormalHalfFlushed))
            }
            Encoding::Half | Encoding::Float => Allowed::Bits(bits),
            _ if model.has(Cause::ConstantTexel) => Allowed::Bits(bits),
            _ if value == 0.0 || value.abs() == 1.0 => Allowed::between(value, value),
            Encoding::Srgb if !model.has(Cause::SrgbNotDecoded) => {
                let narrowing = if model.half_reads { half_ulp(value) } else { 0.0 };
                let edge = |side: f64| srgb_decode((f64::from(code) + side) / 255.0);
                Allowed::between(edge(-0.5) - narrowing, edge(0.5) + narrowing)
            }
            _ => {
                let ulps = if model.embedded { 2.0 } else { 1.5 };
                let error = ulps * if model.half_reads { half_ulp(value) } else { ulp(value) };
                match Allowed::between(value - error, value + error) {
                    Allowed::Range(low, high) if model.half_reads && tiny(HALF_MIN) => {
                        Allowed::FlushableRange(low, high)
                    }
                    range => range,
                }
            }
        }
    }

    /// [`Channel::read`] for a UNORM channel whose precision the specification leaves open: any
    /// value that is nearer to `code` than to its neighbours. Hardware widens such codes to 8 bits.
    pub fn read_roughly(self, code: u32, model: &Model) -> Allowed {
        match self.read(code, model) {
            Allowed::Range(low, high) if 0.0 < low && high < 1.0 => {
                let (value, error) = (self.value(code, model), 0.5 / f64::from(self.mask()));
                Allowed::between((value - error).min(low.into()), (value + error).max(high.into()))
            }
            exact => exact,
        }
    }

    /// The value of `code` as an input of a linear filter, with its tolerance.
    pub fn tap(self, code: u32, model: &Model) -> Tap {
        let value = self.value(code, model);
        let step = match self.encoding {
            Encoding::Float => 4.0 * ulp(value),
            // A subnormal may be flushed on its way into the filter, and so may the blend.
            Encoding::Half if value != 0.0 && value.abs() < HALF_MIN => {
                let tap = Tap::with_step(value, half_ulp(value), model);
                return Tap { slack: tap.slack + value.abs() + HALF_MIN, ..tap };
            }
            Encoding::Half => half_ulp(value),
            Encoding::Srgb => {
                (self.value(if code == 255 { 254 } else { code + 1 }, model) - value).abs()
            }
            Encoding::Fixed14 => 1.0 / 16384.0,
            // The lowest code lies a step below -1, and hardware may clamp only after filtering.
            Encoding::Snorm if self.ordinal(code) == self.range()[0] => {
                2.0 / self.range()[1] as f64
            }
            _ => 1.0 / self.range()[1] as f64,
        };
        Tap::with_step(value, step, model)
    }
}
