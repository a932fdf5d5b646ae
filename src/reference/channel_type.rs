//! Channel data types: how a number is stored.

words! {
    /// How the channels of a texel are stored.
    #[allow(missing_docs)]
    #[non_exhaustive]
    pub enum ChannelType {
        SnormInt8, SnormInt16, UnormInt8, UnormInt16,
        #[strum(serialize = "unorm_short_565")] #[serde(rename = "unorm_short_565")]
        UnormShort565,
        #[strum(serialize = "unorm_short_555")] #[serde(rename = "unorm_short_555")]
        UnormShort555,
        #[strum(serialize = "unorm_int_101010")] #[serde(rename = "unorm_int_101010")]
        UnormInt101010,
        SignedInt8, SignedInt16, SignedInt32, UnsignedInt8, UnsignedInt16, UnsignedInt32,
        HalfFloat, Float, UnormInt24,
        #[strum(serialize = "unorm_int_101010_2")] #[serde(rename = "unorm_int_101010_2")]
        UnormInt101010A2,
        #[strum(serialize = "unorm_int_2_101010_ext")] #[serde(rename = "unorm_int_2_101010_ext")]
        UnormIntA2101010Ext,
        UnormInt10x6Ext, UnormInt12x4Ext, UnormInt14x2Ext,
        UnsignedInt10x6Ext, UnsignedInt12x4Ext, UnsignedInt14x2Ext,
        UnsignedIntRaw10Ext, UnsignedIntRaw12Ext, Sfixed14Apple,
    }
}

words! {
    /// The family of built-ins that reads and writes a type: `f`, `i` or `ui`.
    pub enum Class {
        /// `read_imagef` and `write_imagef`.
        Float,
        /// `read_imagei` and `write_imagei`.
        Int,
        /// `read_imageui` and `write_imageui`.
        Uint,
    }
}

impl Class {
    /// The bits that a kernel holds for `number`, if it is a value of this class.
    pub(crate) fn bits(self, number: f64) -> Option<u32> {
        match self {
            Self::Float => Some((number as f32).to_bits()),
            Self::Int => (f64::from(number as i32) == number).then_some(number as i32 as u32),
            Self::Uint => (f64::from(number as u32) == number).then_some(number as u32),
        }
    }

    /// The number that a kernel's `bits` stand for.
    pub(crate) fn number(self, bits: u32) -> f64 {
        match self {
            Self::Float => f32::from_bits(bits).into(),
            Self::Int => (bits as i32).into(),
            Self::Uint => bits.into(),
        }
    }

    /// The shortest text that gives `bits` back.
    pub(crate) fn show(self, bits: u32) -> String {
        match self {
            Self::Float => format!("{:?}", f32::from_bits(bits)),
            Self::Int | Self::Uint => self.number(bits).to_string(),
        }
    }
}

/// What a stored code means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Encoding {
    Unorm,
    Snorm,
    /// A colour channel of an sRGB order.
    Srgb,
    Signed,
    Unsigned,
    Half,
    Float,
    /// `(code - 2^14) / 2^14`.
    Fixed14,
}

/// Where a type's channels lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    /// Each channel has a word of `bytes`, with its value in the top `bits`.
    Words { bytes: u8, bits: u8 },
    /// One word of `bytes` holds every channel, as `(lowest bit, bits)` in the order's sequence.
    Packed { bytes: u8, fields: &'static [(u8, u8)] },
    /// A byte for the top 8 of each pixel's `bits`, then one for the rest of several pixels.
    Raw { bits: u8 },
}

impl ChannelType {
    #[rustfmt::skip]
    const fn row(self) -> (u32, Encoding, Packing) {
        use Encoding::*;
        const fn words(bytes: u8, bits: u8) -> Packing { Packing::Words { bytes, bits } }
        const fn packed(bytes: u8, fields: &'static [(u8, u8)]) -> Packing { Packing::Packed { bytes, fields } }
        match self {
            Self::SnormInt8           => (0x10D0, Snorm, words(1, 8)),
            Self::SnormInt16          => (0x10D1, Snorm, words(2, 16)),
            Self::UnormInt8           => (0x10D2, Unorm, words(1, 8)),
            Self::UnormInt16          => (0x10D3, Unorm, words(2, 16)),
            Self::UnormShort565       => (0x10D4, Unorm, packed(2, &[(11, 5), (5, 6), (0, 5)])),
            Self::UnormShort555       => (0x10D5, Unorm, packed(2, &[(10, 5), (5, 5), (0, 5)])),
            Self::UnormInt101010      => (0x10D6, Unorm, packed(4, &[(20, 10), (10, 10), (0, 10)])),
            Self::SignedInt8          => (0x10D7, Signed, words(1, 8)),
            Self::SignedInt16         => (0x10D8, Signed, words(2, 16)),
            Self::SignedInt32         => (0x10D9, Signed, words(4, 32)),
            Self::UnsignedInt8        => (0x10DA, Unsigned, words(1, 8)),
            Self::UnsignedInt16       => (0x10DB, Unsigned, words(2, 16)),
            Self::UnsignedInt32       => (0x10DC, Unsigned, words(4, 32)),
            Self::HalfFloat           => (0x10DD, Half, words(2, 16)),
            Self::Float               => (0x10DE, Float, words(4, 32)),
            // The specification gives no layout; this is OpenGL's, whose textures have the type.
            Self::UnormInt24          => (0x10DF, Unorm, packed(4, &[(8, 24)])),
            Self::UnormInt101010A2    => (0x10E0, Unorm, packed(4, &[(22, 10), (12, 10), (2, 10), (0, 2)])),
            Self::UnormIntA2101010Ext => (0x10E5, Unorm, packed(4, &[(30, 2), (20, 10), (10, 10), (0, 10)])),
            Self::UnormInt10x6Ext     => (0x10E1, Unorm, words(2, 10)),
            Self::UnormInt12x4Ext     => (0x10E9, Unorm, words(2, 12)),
            Self::UnormInt14x2Ext     => (0x10EA, Unorm, words(2, 14)),
            Self::UnsignedInt10x6Ext  => (0x10E6, Unsigned, words(2, 10)),
            Self::UnsignedInt12x4Ext  => (0x10E7, Unsigned, words(2, 12)),
            Self::UnsignedInt14x2Ext  => (0x10E8, Unsigned, words(2, 14)),
            Self::UnsignedIntRaw10Ext => (0x10E3, Unsigned, Packing::Raw { bits: 10 }),
            Self::UnsignedIntRaw12Ext => (0x10E4, Unsigned, Packing::Raw { bits: 12 }),
            Self::Sfixed14Apple       => (0x1000_0008, Fixed14, words(2, 16)),
        }
    }

    /// The value of the `cl_channel_type` enum.
    pub const fn code(self) -> u32 {
        self.row().0
    }

    /// The type with this `cl_channel_type` value.
    pub fn from_code(code: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|ty| ty.code() == code)
    }

    /// The built-ins that read and write this type.
    pub const fn class(self) -> Class {
        match self.encoding() {
            Encoding::Signed => Class::Int,
            Encoding::Unsigned => Class::Uint,
            _ => Class::Float,
        }
    }

    /// An image's width, and the x parts of a region, are multiples of this: 1 except for RAW types.
    pub const fn width_multiple(self) -> usize {
        match self.packing() {
            Packing::Raw { bits } => 8 / (bits as usize - 8),
            _ => 1,
        }
    }

    /// The bits of a code, if this is an integer or normalized type whose channels are all alike.
    pub(crate) const fn code_width(self) -> Option<u8> {
        use Encoding::{Signed, Snorm, Unorm, Unsigned};
        match (self.encoding(), self.packing()) {
            (
                Unorm | Snorm | Signed | Unsigned,
                Packing::Words { bits, .. } | Packing::Raw { bits },
            ) => Some(bits),
            _ => None,
        }
    }

    /// Whether the specification says how precisely it is converted. \[C: Conversion Rules\]
    pub(crate) const fn has_conversion_rule(self) -> bool {
        use ChannelType::{UnormInt101010A2, UnormIntA2101010Ext, UnormShort555, UnormShort565};
        !matches!(self, UnormShort565 | UnormShort555 | UnormInt101010A2 | UnormIntA2101010Ext)
    }

    pub(crate) const fn encoding(self) -> Encoding {
        self.row().1
    }

    pub(crate) const fn packing(self) -> Packing {
        self.row().2
    }
}
