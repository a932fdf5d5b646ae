//! Channel orders: which components a texel stores, and where a kernel sees them.

words! {
    /// The components of a texel, in memory order.
    #[allow(missing_docs)]
    #[non_exhaustive]
    pub enum ChannelOrder {
        R, A, Rg, Ra, Rgb, Rgba, Bgra, Argb, Intensity, Luminance, Rx, Rgx, Rgbx, Depth,
        DepthStencil, Srgb, Srgbx, Srgba, Sbgra, Abgr,
        #[strum(serialize = "1rgb_apple")]
        #[serde(rename = "1rgb_apple")]
        OneRgbApple,
        Bgr1Apple,
    }
}

/// What one stored channel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// This component of a kernel's `(r, g, b, a)`.
    Component(usize),
    /// Ignored by a read, unspecified after a write.
    Padding,
    /// Ignored by a read; a write stores the largest code.
    Opaque,
}

/// Where one component of a kernel's `(r, g, b, a)` comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ComponentSource {
    Stored(usize),
    Zero,
    One,
}

/// The alpha of the border colour, whose other components are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BorderAlpha {
    Zero,
    One,
    /// The specification says 0, and the Khronos CTS, which drivers must pass, says 1.
    Disputed,
    /// The specification does not list the order.
    Unlisted,
}

impl ChannelOrder {
    #[rustfmt::skip]
    const fn row(self) -> (u32, &'static [Slot], BorderAlpha) {
        use {BorderAlpha::*, Slot::*};
        const R: Slot = Component(0);
        const G: Slot = Component(1);
        const B: Slot = Component(2);
        const A: Slot = Component(3);
        match self {
            Self::R            => (0x10B0, &[R], One),
            Self::A            => (0x10B1, &[A], Zero),
            Self::Rg           => (0x10B2, &[R, G], One),
            Self::Ra           => (0x10B3, &[R, A], Zero),
            Self::Rgb          => (0x10B4, &[R, G, B], One),
            Self::Rgba         => (0x10B5, &[R, G, B, A], Zero),
            Self::Bgra         => (0x10B6, &[B, G, R, A], Zero),
            Self::Argb         => (0x10B7, &[A, R, G, B], Zero),
            Self::Intensity    => (0x10B8, &[R], Zero),
            Self::Luminance    => (0x10B9, &[R], One),
            Self::Rx           => (0x10BA, &[R, Padding], Disputed),
            Self::Rgx          => (0x10BB, &[R, G, Padding], Disputed),
            Self::Rgbx         => (0x10BC, &[R, G, B, Padding], Disputed),
            Self::Depth        => (0x10BD, &[R], One),
            Self::DepthStencil => (0x10BE, &[R, Padding], Unlisted),
            Self::Srgb         => (0x10BF, &[R, G, B], Unlisted),
            Self::Srgbx        => (0x10C0, &[R, G, B, Padding], Disputed),
            Self::Srgba        => (0x10C1, &[R, G, B, A], Zero),
            Self::Sbgra        => (0x10C2, &[B, G, R, A], Zero),
            Self::Abgr         => (0x10C3, &[A, B, G, R], Zero),
            Self::OneRgbApple  => (0x1000_0006, &[Opaque, R, G, B], Zero),
            Self::Bgr1Apple    => (0x1000_0007, &[B, G, R, Opaque], Zero),
        }
    }

    /// The value of the `cl_channel_order` enum.
    pub const fn code(self) -> u32 {
        self.row().0
    }

    /// The order with this `cl_channel_order` value.
    pub fn from_code(code: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|order| order.code() == code)
    }

    /// Whether the colour channels are stored on the sRGB curve.
    pub const fn is_srgb(self) -> bool {
        matches!(self, Self::Srgb | Self::Srgbx | Self::Srgba | Self::Sbgra)
    }

    /// Whether kernels see one scalar depth, which this library shows as `(depth, 0, 0, 1)`.
    pub const fn is_depth(self) -> bool {
        matches!(self, Self::Depth | Self::DepthStencil)
    }

    pub(crate) const fn slots(self) -> &'static [Slot] {
        self.row().1
    }

    pub(crate) const fn border_alpha(self) -> BorderAlpha {
        self.row().2
    }

    /// Where each of a kernel's `(r, g, b, a)` comes from.
    pub(crate) fn swizzle(self) -> [ComponentSource; 4] {
        use ComponentSource::{One, Stored, Zero};
        match self {
            Self::Intensity => [Stored(0); 4],
            Self::Luminance => [Stored(0), Stored(0), Stored(0), One],
            _ => std::array::from_fn(|component| {
                let holds = |slot: &Slot| *slot == Slot::Component(component);
                let missing = if component == 3 { One } else { Zero };
                self.slots().iter().position(holds).map_or(missing, Stored)
            }),
        }
    }
}
