//! An image format: a channel order with a data type.

use std::fmt;

use half::f16;
use serde::{Deserialize, Serialize};

use super::channel_type::{Encoding, Packing};
use super::{ChannelOrder, ChannelType, Class};

/// A channel order with a data type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Format {
    /// Which components are stored.
    pub order: ChannelOrder,
    /// How each is stored.
    pub ty: ChannelType,
}

impl Format {
    /// Whether the half built-ins can use it.
    pub(crate) fn takes_half(self) -> bool {
        self.class() == Class::Float && self.ty != ChannelType::Float && !self.order.is_depth()
    }

    /// Pairs an order with a type; see [`Format::is_legal`].
    pub const fn new(order: ChannelOrder, ty: ChannelType) -> Self {
        Self { order, ty }
    }

    /// Every legal format.
    pub fn all() -> impl Iterator<Item = Self> {
        let with_order = |&order| ChannelType::ALL.iter().map(move |&ty| Self::new(order, ty));
        let pairs = ChannelOrder::ALL.iter().flat_map(with_order);
        pairs.filter(|format| format.is_legal())
    }

    /// Whether the specification allows the pair. \[API: Image Format Descriptor\]
    pub fn is_legal(self) -> bool {
        use {ChannelOrder as O, ChannelType as T};
        match (self.order, self.ty) {
            (O::Depth, ty) => matches!(ty, T::UnormInt16 | T::UnormInt24 | T::Float),
            (O::DepthStencil, ty) => matches!(ty, T::UnormInt24 | T::Float),
            (O::OneRgbApple | O::Bgr1Apple, ty) => ty == T::UnormInt8,
            (order, ty) if order.is_srgb() => ty == T::UnormInt8,
            (_, T::UnormInt24) => false,
            (order, T::UnormShort565 | T::UnormShort555 | T::UnormInt101010) => {
                matches!(order, O::Rgb | O::Rgbx)
            }
            (order, T::UnormInt101010A2 | T::Sfixed14Apple) => order == O::Rgba,
            (order, T::UnormIntA2101010Ext) => order == O::Abgr,
            (order, ty) => match ty.packing() {
                Packing::Raw { .. } => order == O::R,
                Packing::Words { bytes, bits } if bits < 8 * bytes => {
                    matches!(order, O::R | O::Rg | O::Rgba)
                }
                _ => true,
            },
        }
    }

    /// The built-ins that read and write this format.
    pub const fn class(self) -> Class {
        self.ty.class()
    }

    /// How many channels a texel stores.
    pub fn channels(self) -> usize {
        match self.ty.packing() {
            Packing::Packed { fields, .. } => fields.len(),
            _ => self.order.slots().len(),
        }
    }

    /// The width in bits of the stored `channel`.
    pub(crate) fn bits(self, channel: usize) -> u8 {
        match self.ty.packing() {
            Packing::Words { bits, .. } | Packing::Raw { bits } => bits,
            Packing::Packed { fields, .. } => fields[channel].1,
        }
    }

    /// The stored bits for a number as a plan writes it, if it fits the `channel`: a code for
    /// integer and normalized types, a value for the floating-point ones.
    pub(crate) fn code(self, channel: usize, number: f64) -> Option<u32> {
        let codes = 1i64 << self.bits(channel);
        let range = match self.ty.encoding() {
            Encoding::Float => {
                let stored = number as f32;
                return (stored.is_finite() == number.is_finite()).then_some(stored.to_bits());
            }
            Encoding::Half => {
                let stored = f16::from_f32(number as f32);
                return (stored.is_finite() == number.is_finite())
                    .then_some(stored.to_bits().into());
            }
            Encoding::Snorm | Encoding::Signed => -codes / 2..codes / 2,
            _ => 0..codes,
        };
        let code = number as i64;
        (code as f64 == number && range.contains(&code)).then_some((code & (codes - 1)) as u32)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.order, self.ty)
    }
}
