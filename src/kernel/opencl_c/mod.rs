//! Mistakes in the OpenCL C of a test's own template that would otherwise be laid to the driver.
//!
//! This is no compiler. It refuses only what is certain, so whatever a macro, a typedef, an `#if` or
//! an `#include` could put right is left to the driver.

mod code;
mod names;
mod signature;

use std::ops::Range;

use crate::case::Case;
use code::Code;

pub struct Mistake {
    pub message: String,
    pub help: String,
    /// In the kernel's source.
    pub span: Option<Range<usize>>,
}

/// Checks `source`, which stands in for the `bundled` source of `case`.
pub fn check(source: &str, bundled: &str, case: &Case) -> Result<(), Mistake> {
    let code = Code::new(source, &case.build_options);
    if code.has_include || expects_refusal(case) {
        return Ok(());
    }
    signature::check(&code, &Code::new(bundled, ""), case.local_size)?;
    names::check(&code)
}

/// Whether the case tests that the driver refuses its program, its arguments or its work-group.
pub fn expects_refusal(case: &Case) -> bool {
    // CL_BUILD_PROGRAM_FAILURE, and CL_INVALID_WORK_ITEM_SIZE to CL_INVALID_BUILD_OPTIONS.
    case.expect_error.iter().any(|code| matches!(code.0, -11 | -55..=-43))
}
