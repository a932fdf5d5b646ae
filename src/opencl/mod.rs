//! The only caller of a driver: finds devices, and carries out commands.

mod error;
mod executor;
mod invoke;
mod library;
mod memory;
mod pages;
mod probe;
mod session;
#[cfg(test)]
mod tests;

pub use error::Unusable;
pub use executor::DriverExecutor;
pub use invoke::STACK_BYTES;
pub use library::library_variable;
pub use probe::{devices, entry_point, load_drivers};
pub use session::Session;
