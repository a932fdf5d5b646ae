//! The formats that every device must list. \[API: Minimum List of Supported Image Formats\]

use super::{ChannelOrder as O, ChannelType as T, Format, ImageType};

words! {
    /// What kernels do with an image. A device lists formats for each.
    #[non_exhaustive]
    pub enum Usage {
        /// They read it.
        ReadOnly,
        /// They write it.
        WriteOnly,
        /// Some read it and others write it.
        ReadWrite,
        /// One kernel both reads and writes it.
        KernelReadAndWrite,
    }
}

impl Usage {
    /// The `cl_mem_flags` that ask for this usage's formats.
    pub(crate) const fn flags(self) -> u64 {
        match self {
            Self::ReadWrite => 1,
            Self::WriteOnly => 2,
            Self::ReadOnly => 4,
            Self::KernelReadAndWrite => 1 << 12,
        }
    }
}

/// The editions of OpenCL whose required formats differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edition {
    /// The full profile of 1.2 and 3.x.
    Full,
    /// The full profile of 2.0 to 2.2.
    Full2x,
    /// The embedded profile.
    Embedded,
}

impl Edition {
    /// Whether a device that supports `usage` of this `image` type at all must list `format`.
    pub fn requires(self, format: Format, image: ImageType, usage: Usage) -> bool {
        let Format { order, ty } = format;
        let base = matches!(
            ty,
            T::SignedInt8
                | T::SignedInt16
                | T::SignedInt32
                | T::UnsignedInt8
                | T::UnsignedInt16
                | T::UnsignedInt32
                | T::UnormInt8
                | T::UnormInt16
                | T::HalfFloat
                | T::Float
        );
        if usage == Usage::KernelReadAndWrite {
            let listed = matches!(order, O::R | O::Rgba) && base && ty != T::UnormInt16;
            return listed && self != Self::Embedded;
        }
        match (self, order) {
            (Self::Full2x, O::R | O::Rg | O::Rgba) => {
                base || matches!(ty, T::SnormInt8 | T::SnormInt16)
            }
            (Self::Full2x, O::Depth) => {
                matches!(ty, T::UnormInt16 | T::Float) && image.allows_depth()
            }
            (Self::Full2x, O::Srgba) => {
                ty == T::UnormInt8 && usage == Usage::ReadOnly && image != ImageType::D1Buffer
            }
            (Self::Full | Self::Full2x, O::Bgra) => ty == T::UnormInt8,
            (_, O::Rgba) => base,
            _ => false,
        }
    }
}
