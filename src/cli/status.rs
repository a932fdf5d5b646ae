//! Exit statuses and errors. Each subcommand is a `clap::Args` struct with `fn run(self) ->
//! CommandResult`.

use std::fmt::Display;

use crate::run::RunError;

/// The exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    AsExpected = 0,
    Regression = 1,
    /// A bad plan, overlay or argument.
    BadInput = 2,
    /// No usable device, or results cannot be written.
    Unusable = 3,
    NothingRan = 4,
    Interrupted = 130,
}

/// Why a command could not do its job.
#[derive(Debug)]
pub struct CliError {
    pub status: Exit,
    /// Goes to standard error.
    pub message: String,
}

pub type CommandResult = Result<Exit, CliError>;

impl Exit {
    pub fn because(self, message: impl Display) -> CliError {
        CliError { status: self, message: message.to_string() }
    }
}

impl From<RunError> for CliError {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Interrupted => Exit::Interrupted.because(error),
            _ => Exit::Unusable.because(error),
        }
    }
}
