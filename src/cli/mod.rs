//! The command line.

mod selection;
mod status;

use std::process::ExitCode;

/// Runs the `cltest` command with the process's arguments.
pub fn main() -> ExitCode {
    ExitCode::SUCCESS
}
