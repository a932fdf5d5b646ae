//! What the `convert` kernel does between its read and its write.
//!
//! Within one class of built-ins the colour passes unchanged. Between classes the code is kept: a
//! normalized side is scaled by its largest code, and the result wraps to the destination's width.

use crate::reference::{Allowed, Class, Codec};

#[derive(Clone, Copy, PartialEq)]
pub struct Recode {
    classes: [Class; 2],
    largest: [i64; 2],
    bits: u8,
    is_signed: bool,
}

impl Recode {
    pub fn new(from: &Codec, to: &Codec) -> Self {
        let channels = [from, to].map(|codec| codec.fields()[0].channel);
        Self {
            classes: [from, to].map(|codec| codec.format().class()),
            largest: channels.map(|channel| channel.range()[1]),
            bits: channels[1].bits,
            is_signed: channels[1].is_signed(),
        }
    }

    /// How the kernel is told.
    pub fn argument(&self) -> [i32; 4] {
        [self.largest[0] as i32, self.largest[1] as i32, self.bits.into(), self.is_signed.into()]
    }

    pub fn apply(&self, color: [Allowed; 4]) -> [Allowed; 4] {
        let [from, to] = self.classes;
        if from == to {
            return color;
        }
        color.map(|allowed| {
            let scale = if from == Class::Float { self.largest[0] as f64 } else { 1.0 };
            let high = ((from.number(allowed.preferred()) * scale).round() as i64 as u32)
                << (32 - self.bits);
            let kept = if self.is_signed {
                (high.cast_signed() >> (32 - self.bits)).cast_unsigned()
            } else {
                high >> (32 - self.bits)
            };
            Allowed::Bits(if to == Class::Float {
                (kept.cast_signed() as f32 / self.largest[1] as f32).to_bits()
            } else {
                kept
            })
        })
    }
}
