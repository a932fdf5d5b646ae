//! Runs cases in worker processes, so that a driver's crash or hang costs one case.
//!
//! The [`Supervisor`] expands cases into a [`WorkerPool`], passes the results to the [`Recorder`],
//! and reruns unexpected failures. The pool groups cases by kernel and sends them to the workers
//! that a [`Launcher`] starts, here or on a board. A [`Runner`] is a pool of one.

mod capacity;
mod clock;
mod driver_log;
mod event;
mod fingerprint;
mod launcher;
mod machine;
mod pool;
mod process;
mod progress;
mod protocol;
mod queue;
mod recorder;
mod remote;
mod rerun;
mod runner;
mod supervisor;
mod suspects;
mod time_budget;
pub mod worker;
mod worker_state;

pub use capacity::Capacity;
pub use event::{CaseResult, PoolEvent};
pub use launcher::Launcher;
pub use machine::{DEFAULT_MEMORY, Machine};
pub use pool::WorkerPool;
pub use progress::ProgressDisplay;
pub use recorder::{Recorder, RunCounts, case_record};
pub use remote::{Remote, agent};
pub use runner::Runner;
pub use supervisor::Supervisor;
pub use time_budget::TimeBudget;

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
