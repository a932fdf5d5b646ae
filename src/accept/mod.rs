//! Brings an overlay up to date with some runs, and changes nothing else in it.
//!
//! The runs may have been made with the overlay, with an earlier state of it, or without it. So its
//! rules are matched against the recorded cases anew.

mod additions;
mod devices;
mod document;
mod evidence;
mod pruning;
mod trial;
mod update;

pub use update::{AcceptError, Change, Target, Update};
