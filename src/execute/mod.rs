//! Runs a case: each of its steps is validated, encoded as commands, executed, applied to the
//! model of memory and, if it is a check, judged.

mod encode;
mod replay;
mod runner;
#[cfg(test)]
mod tests;

pub use replay::replay;
pub use runner::CaseRunner;
