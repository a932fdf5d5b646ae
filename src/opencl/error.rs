//! The errors of OpenCL calls.

use opencl3::error_codes::ClError;

use crate::command::DriverError;
use crate::device::ErrorCode;

/// Why OpenCL cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unusable(pub String);

impl From<DriverError> for Unusable {
    fn from(error: DriverError) -> Self {
        Self(format!("{} returned {}", error.call, error.code))
    }
}

pub type Called<T> = Result<T, DriverError>;

/// Names the call that an error came from.
pub fn named<T>(call: &'static str, result: Result<T, impl Into<ClError>>) -> Called<T> {
    result.map_err(|code| DriverError { call, code: ErrorCode(code.into().0), log: None })
}
