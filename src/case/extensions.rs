//! The extensions that a case depends on.

use super::Case;
use crate::plan::interface::Mix;
use crate::plan::value::{Access, Builtin, Mips, Op};
use crate::reference::ImageType;

/// How a case depends on an extension.
#[derive(Clone, Copy, PartialEq)]
enum ExtensionUse {
    /// The device must name it, and it has no pragma.
    Required,
    /// The kernel enables it. Some versions have it in the core, so the device need not name it.
    Enabled,
    Both,
}

impl Case {
    /// The extensions that the device must have, or the case is skipped.
    pub fn required_extensions(&self) -> impl Iterator<Item = &str> {
        self.extensions().filter(|&(_, role)| role != ExtensionUse::Enabled).map(|(name, _)| name)
    }

    /// The extensions that the kernel enables by pragma.
    pub fn enabled_extensions(&self) -> impl Iterator<Item = &str> {
        self.extensions().filter(|&(_, role)| role != ExtensionUse::Required).map(|(name, _)| name)
    }

    /// The extensions that the axes imply, then the test's `requires`.
    #[rustfmt::skip]
    fn extensions(&self) -> impl Iterator<Item = (&str, ExtensionUse)> {
        let (own, to) = ((self.image, self.format), self.to_image());
        let written = match self.op {
            Op::Write => Some(own),
            Op::Convert => to,
            _ => None,
        };
        let writable = to.or((self.access != Access::ReadOnly).then_some(own));
        let has_mips = self.mips != Mips::None;
        let has_depth = to.into_iter().chain([own]).any(|(_, format)| format.like.order.is_depth());
        let may_write_3d = self.access != Access::ReadOnly && matches!(self.mix, Mix::Types | Mix::Both);
        let table = [
            ("cl_khr_fp16",                ExtensionUse::Both,     self.builtin == Builtin::Half),
            ("cl_khr_depth_images",        ExtensionUse::Enabled,  has_depth),
            ("cl_khr_3d_image_writes",     ExtensionUse::Enabled,  may_write_3d || writable.is_some_and(|(image, _)| image == ImageType::D3)),
            ("cl_khr_mipmap_image",        ExtensionUse::Both,     has_mips),
            ("cl_khr_mipmap_image_writes", ExtensionUse::Both,     has_mips && written.is_some()),
            ("cl_khr_srgb_image_writes",   ExtensionUse::Required, written.is_some_and(|(_, format)| format.like.order.is_srgb())),
        ];
        let is_asked = |name: &str| self.requires.iter().any(|own| own == name);
        let used = table.into_iter().filter(move |&(name, _, is_used)| is_used && !is_asked(name));
        // An OpenCL C feature, such as `__opencl_c_images`, has no pragma.
        let role = |name: &str| if name.starts_with("__") { ExtensionUse::Required } else { ExtensionUse::Both };
        let asked = self.requires.iter().map(move |name| (name.as_str(), role(name)));
        used.map(|(name, role, _)| (name, role)).chain(asked)
    }
}
