//! An error found in the OpenCL C of a template.

use std::ops::Range;

pub struct SourceError {
    pub message: String,
    pub help: String,
    /// In the kernel's source.
    pub span: Option<Range<usize>>,
}
