//! `cltest run` and the other commands that start workers.

mod deqp;
mod devices;
mod faults;
mod gpu;
mod known;
mod limits;
mod messages;
mod options;
mod remote;
mod resume;
pub mod workspace;
