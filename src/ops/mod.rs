//! The operations: each turns a case into commands and checks.

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::device::Device;

/// With a case's ID, this decides its sizes and data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    pub device: Device,
    pub seed: u64,
    /// `--max-memory`, in bytes.
    pub max_memory: u64,
}

/// Why the device cannot run the case, if it cannot.
pub fn skip_reason(_case: &Case, _setting: &Setting) -> Option<String> {
    None
}

/// The most bytes that the case holds at once, a CPU driver's copy of its images included.
pub fn memory(_case: &Case, _setting: &Setting) -> u64 {
    0
}
