//! From a coordinate to texel indices, one axis at a time. \[C: Addressing and Filter Modes\]
//!
//! Every step rounds to `f32`, as a device's does. The exact and the fast path share these rules.

use super::{Addressing, Cause, Model, Sampler};

/// The index that stands for the border colour.
pub(crate) const BORDER: u32 = u32::MAX;

/// A sampler's rule for one filtered axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AxisRule {
    pub length: i32,
    pub addressing: Addressing,
    pub normalized: bool,
    /// Where in a texel its centre lies.
    centre: f32,
    truncates: bool,
    /// The texels of an index below 0, of `length`, and of one past that.
    outside: [u32; 3],
}

impl AxisRule {
    pub fn new(length: usize, sampler: &Sampler, model: &Model) -> Self {
        let addressing = match sampler.addressing {
            Addressing::Clamp if model.has(Cause::BorderAsEdge) => Addressing::ClampToEdge,
            Addressing::MirroredRepeat if model.has(Cause::MirrorAsRepeat) => Addressing::Repeat,
            addressing => addressing,
        };
        let length = length.try_into().unwrap_or(i32::MAX);
        let last = (length - 1).max(0) as u32;
        Self {
            length,
            addressing,
            normalized: sampler.normalized,
            centre: if model.has(Cause::HalfTexelShift) { 0.0 } else { 0.5 },
            truncates: model.has(Cause::CoordinateTruncated),
            outside: match addressing {
                Addressing::Clamp => [BORDER; 3],
                // A repeated position is never more than one texel outside.
                Addressing::Repeat => [last, 0, last.min(1)],
                _ => [0, last, last],
            },
        }
    }

    /// The position of coordinate `s`, in texels.
    #[inline(always)]
    pub fn position(self, s: f32) -> f32 {
        let folded = match self.addressing {
            Addressing::Repeat => s - s.floor(),
            Addressing::MirroredRepeat => (s - 2.0 * (0.5 * s).round_ties_even()).abs(),
            _ => s,
        };
        if self.normalized { folded * self.length as f32 } else { folded }
    }

    /// The texel that `index` selects, or [`BORDER`].
    #[inline(always)]
    pub fn resolve(self, index: i32) -> u32 {
        let [below, at_length, past] = self.outside;
        let above = if index > self.length { past } else { at_length };
        let outside = if index < 0 { below } else { above };
        if (0..self.length).contains(&index) { index as u32 } else { outside }
    }

    /// The texel that a nearest filter takes at position `u`.
    #[inline(always)]
    pub fn nearest(self, u: f32) -> u32 {
        self.resolve(integer(if self.truncates { u.trunc() } else { u.floor() }))
    }

    /// The two texels that a linear filter blends at position `u`, and the weight of the second.
    #[inline(always)]
    pub fn linear(self, u: f32) -> ([u32; 2], f32) {
        let from_centre = u - self.centre;
        let first = from_centre.floor();
        let index = integer(first);
        ([self.resolve(index), self.resolve(index.saturating_add(1))], from_centre - first)
    }
}

/// The rule for an array's layer, which no sampler normalizes, wraps, filters or borders.
/// \[C: Selecting an Image From an Image Array\]
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerRule {
    last: i32,
    scale: f32,
    rounding: Option<Cause>,
}

impl LayerRule {
    pub fn new(layers: usize, sampler: &Sampler, model: &Model) -> Self {
        let is_scaled = sampler.normalized && model.has(Cause::LayerNormalized);
        Self {
            last: layers as i32 - 1,
            scale: if is_scaled { layers as f32 } else { 1.0 },
            rounding: [Cause::LayerTruncated, Cause::LayerRounding]
                .into_iter()
                .find(|&cause| model.has(cause)),
        }
    }

    #[inline(always)]
    pub fn resolve(self, index: i32) -> u32 {
        index.min(self.last).max(0) as u32
    }

    /// The layer of a driver that rounds ties up by adding a half, which itself may round up.
    pub fn by_adding(self, w: f32) -> Option<u32> {
        let rounds_up = self.rounding == Some(Cause::LayerRounding);
        rounds_up.then(|| self.resolve((w * self.scale + 0.5).floor() as i32))
    }

    #[inline(always)]
    pub fn nearest(self, w: f32) -> u32 {
        let w = w * self.scale;
        self.resolve(integer(match self.rounding {
            None => w.round_ties_even(),
            Some(Cause::LayerTruncated) => w.trunc(),
            Some(_) => w.round(),
        }))
    }
}

/// `whole as i32`, written so that it vectorizes.
#[inline(always)]
fn integer(whole: f32) -> i32 {
    const LIMIT: f32 = -(i32::MIN as f32);
    let within = if whole.abs() < LIMIT { whole } else { 0.0 };
    // SAFETY: it is not a NaN, and an `i32` holds it.
    let converted = unsafe { within.to_int_unchecked::<i32>() };
    converted
        | if whole >= LIMIT { i32::MAX } else { 0 }
        | if whole <= -LIMIT { i32::MIN } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::integer;

    #[test]
    fn a_float_becomes_the_integer_that_a_cast_gives() {
        let limit = 2.0_f32.powi(31);
        let ends = [limit.next_down(), limit, limit.next_up(), f32::MAX, f32::INFINITY, f32::NAN];
        for whole in [0.0, 1.0, 16_777_218.0].into_iter().chain(ends).flat_map(|it| [it, -it]) {
            assert_eq!(integer(whole), whole as i32, "{whole}");
        }
    }
}
