//! The only user of OpenCL: finds devices, and carries out the operations' commands.

mod enqueue;
mod lane;
mod memory;
mod probe;
mod questions;
mod session;

pub use lane::Lane;
pub use probe::{devices, entry_point};
pub use session::Session;

use opencl3::error_codes::ClError;

use crate::device::ErrorCode;
use crate::ops::command::DriverError;

/// Why OpenCL cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unusable(String);

impl From<DriverError> for Unusable {
    fn from(error: DriverError) -> Self {
        Self(format!("{} returned {}", error.call, error.code))
    }
}

type Called<T> = Result<T, DriverError>;

/// Names the call that an error came from.
fn named<T>(call: &'static str, result: Result<T, impl Into<ClError>>) -> Called<T> {
    result.map_err(|code| DriverError { call, code: ErrorCode(code.into().0), log: None })
}
