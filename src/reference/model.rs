//! The device that the reference stands in for.

use super::{Cause, Causes, Limits};

/// Everything besides the image and the sampler that decides which results are accepted.
/// The default is a conforming full-profile device.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// How far results may stray.
    pub limits: Limits,
    /// The ways in which the device is taken to be wrong.
    pub causes: Causes,
    /// Whether it has the embedded profile's precision.
    pub embedded: bool,
    /// Whether colours pass through `read_imageh`. They are still shown as `f32`.
    pub half_reads: bool,
    /// What every stored channel reads as under [`Cause::ConstantTexel`].
    pub constant: f32,
    /// Whether colours are stored by a fill, whose conversion the specification does not spell out.
    pub(crate) fills: bool,
}

impl Model {
    /// This model with `causes` in place of its own.
    #[must_use]
    pub(crate) fn with_causes(self, causes: Causes) -> Self {
        Self { causes, ..self }
    }

    pub(crate) const fn has(&self, cause: Cause) -> bool {
        self.causes.has(cause)
    }
}
