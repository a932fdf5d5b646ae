//! Reduces a failing case while it keeps its fault, and prints the result as a C program.
//!
//! The `moves` propose simpler cases. The [`Search`] writes each as a plan in its [`Workshop`],
//! loads and runs that plan as a user would, and keeps it if the [`Fault`] still shows.

mod fault;
mod moves;
mod repro;
mod search;
mod workshop;

pub use fault::Fault;
pub use moves::reduce;
pub use repro::program;
pub use search::{Search, Trial};
pub use workshop::{PLAN_FILE, Workshop};
