//! Turns steps into commands. They depend on the steps alone, never on what a driver returned.

mod arguments;
mod command_buffers;
mod encoder;
mod launch;
mod mapped_memory;
mod objects;
mod programs;
mod queries;
mod steps;
mod synchronization;
mod transfers;

pub use encoder::Resources;
pub use steps::encode;
