//! Runs cases in worker processes, so that a driver's crash or hang costs one case.
//!
//! The [`Supervisor`] expands cases into a [`Pool`], enters what comes back in the [`Ledger`], and
//! reruns what was unexpected. The pool groups cases by kernel and feeds them to the workers that
//! a [`Launcher`] starts. A [`Runner`] is a pool of one.

mod backlog;
mod capacity;
mod driver_log;
mod event;
mod fingerprint;
mod ledger;
mod platform;
mod pool;
mod process;
mod progress;
mod protocol;
mod rerun;
mod runner;
mod shift;
mod supervisor;
pub mod worker;

pub use capacity::Capacity;
pub use ledger::{Ledger, Tally};
pub use platform::catch_signals;
pub use pool::Pool;
pub use process::Launcher;
pub use progress::Progress;
pub use runner::Runner;
pub use supervisor::Supervisor;

use crate::case::Case;
use crate::journal::WriteError;
use crate::ops::{self, Setting};
use crate::outcome::{Observation, Outcome};

/// Why cases cannot be run any further.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("interrupted")]
    Interrupted,
}

/// The result of a case that a rule or the device does not allow.
fn skipped(case: &Case, setting: &Setting) -> Option<Observation> {
    ops::skip_reason(case, setting).map(|reason| Observation::bare(Outcome::Skip, reason))
}
