//! Reduces a failing case while it keeps its fault, and prints the result as a C program.
//!
//! The `moves` propose simpler cases. The `Search` writes each as a plan in `ScratchPlans`,
//! loads and runs that plan as a user would, and keeps it if the [`Fault`] still shows.

mod fault;
mod moves;
mod reduction;
mod repro;
mod scratch_plans;
mod search;

pub use fault::Fault;
pub use reduction::{Ending, PROGRAM_FILE, Reduction, template_files};
pub use scratch_plans::PLAN_FILE;
