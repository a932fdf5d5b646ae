//! What changed between two runs, by outcome and by cause. Overlays play no part.

mod compare;
mod json;
mod text;

pub use compare::Diff;
