//! Runs cases in worker processes, so that a driver's crash or hang costs one case.

mod driver_log;
mod platform;
mod process;
mod protocol;
pub mod worker;

pub use driver_log::printable;
pub use platform::catch_signals;
pub use process::Launcher;

/// Begins the reason of a result that a bug of ours caused. No rule can make such a result known.
const OWN_FAULT: &str = "a bug in cltest, not in the driver";

/// Why cases cannot be run any further.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("{0}")]
    Unusable(String),
    #[error("interrupted")]
    Interrupted,
}
