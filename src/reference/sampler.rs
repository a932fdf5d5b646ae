//! Samplers, and what they do along one axis. \[C: Addressing and Filter Modes\]

use serde::{Deserialize, Serialize};

words! {
    /// How texels, or mip levels, are combined.
    #[non_exhaustive]
    pub enum Filter {
        /// The closest one.
        Nearest,
        /// A blend of the two closest on each axis.
        Linear,
    }
}

words! {
    /// What a coordinate outside the image selects.
    #[non_exhaustive]
    pub enum Addressing {
        /// The closest texel.
        ClampToEdge,
        /// The border colour.
        Clamp,
        /// The image, tiled.
        Repeat,
        /// The image, tiled with every other tile flipped.
        MirroredRepeat,
        /// Undefined: coordinates stay inside.
        None,
    }
}

/// How a lookup turns coordinates into a colour.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sampler {
    /// Whether the image spans 0 to 1 on each filtered axis.
    pub normalized: bool,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// How texels combine.
    pub filter: Filter,
    /// How mip levels combine.
    pub mip_filter: Filter,
    /// The lowest and highest level of detail.
    pub lod_clamp: [f32; 2],
}

impl Filter {
    pub(crate) const fn code(self) -> u32 {
        0x1140 + self as u32
    }
}

impl Sampler {
    /// The arguments of `clCreateSampler`.
    pub(crate) fn codes(&self) -> [u32; 3] {
        let addressing = match self.addressing {
            Addressing::None => 0x1130,
            Addressing::ClampToEdge => 0x1131,
            Addressing::Clamp => 0x1132,
            Addressing::Repeat => 0x1133,
            Addressing::MirroredRepeat => 0x1134,
        };
        [self.normalized.into(), addressing, self.filter.code()]
    }

    /// A sampler with the default mip properties.
    pub const fn new(normalized: bool, addressing: Addressing, filter: Filter) -> Self {
        Self {
            normalized,
            addressing,
            filter,
            mip_filter: Filter::Nearest,
            lod_clamp: [0.0, f32::MAX],
        }
    }
}
