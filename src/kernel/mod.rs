//! Kernel source, from minijinja templates.

use crate::case::Case;
use crate::device::Device;

/// One program, as it goes to the driver.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub text: String,
    pub options: String,
}

/// A template that cannot be rendered. It prints with its file, line and text.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TemplateError(String);

/// Equal for cases that use the same program, so that they can be scheduled together.
pub fn key(_case: &Case) -> u64 {
    0
}

/// The case's program, if it has one. Without a device, it is for OpenCL C 3.0.
pub fn source(_case: &Case, _device: Option<&Device>) -> Result<Option<Source>, TemplateError> {
    Ok(None)
}

/// The text of the case's own template and of every file that it loads, for the run's digest.
pub fn own_files(_case: &Case) -> Result<Vec<String>, TemplateError> {
    Ok(Vec::new())
}
