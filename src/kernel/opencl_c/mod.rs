//! Finds mistakes in the OpenCL C of a test's own template, which would otherwise be blamed on the
//! driver. This is not a compiler: it leaves alone whatever a macro, a typedef, an `#if` or an
//! `#include` could make valid.

mod code;
mod error;
mod names;
mod signature;

use crate::case::Case;
use code::TokenizedSource;
use error::SourceError;

/// Checks `source`, which stands in for the `bundled` source of `case`.
pub fn check(source: &str, bundled: &str, case: &Case) -> Result<(), SourceError> {
    let code = TokenizedSource::new(source, &case.build_options);
    if code.has_include || expects_refusal(case) {
        return Ok(());
    }
    signature::check(&code, &TokenizedSource::new(bundled, ""), case.local_size)?;
    names::check(&code)
}

/// Whether the case tests that the driver refuses its program, its arguments or its work-group.
pub fn expects_refusal(case: &Case) -> bool {
    let starts =
        ["invalid_arg_", "invalid_build_", "invalid_kernel", "invalid_program", "invalid_work_"];
    let is_about_kernel = |name: String| {
        name == "build_program_failure" || starts.iter().any(|start| name.starts_with(start))
    };
    case.expect_error.iter().map(ToString::to_string).any(is_about_kernel)
}
