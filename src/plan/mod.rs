//! Plans and overlays: parsing, includes, and the table of axes.

pub mod value;
