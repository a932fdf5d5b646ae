//! Workers on another machine, the *board*.
//!
//! The user's command starts an agent there, which starts and kills workers as the host orders. The
//! command's standard input and output are the *link*. The agent reports how each worker ended, so
//! a crash cannot be mistaken for a dropped link.

pub mod agent;
mod frames;
mod link;
mod messages;

pub use link::{ConnectError, Link, Remote};
pub use messages::Order;
