//! A declarative test engine for OpenCL images.
//!
//! The library's interface is [`mod@reference`], which says what a conforming device may return
//! and needs no OpenCL. Everything else is reached through the `cltest` command.

// In layers: each module imports only from those above it.
#[macro_use]
mod words;

pub mod reference;

mod bundled;

mod platform;

mod text;

mod shell;

mod device;

mod outcome;

mod plan;

mod case;

mod verdict;

mod kernel;

mod program;

mod ops;

mod expand;

mod budget;

mod command;

mod judge;

mod execute;

mod opencl;

mod journal;

mod findings;

mod history;

mod run;

mod shrink;

mod hunt;

mod report;

mod accept;

mod cli;

#[doc(hidden)]
pub use cli::main;
