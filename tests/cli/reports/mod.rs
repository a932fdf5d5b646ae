//! `cltest report` and `cltest diff`.

mod diff;
mod formats;
mod merging;
mod overlay;
mod overwrite;
mod page;
pub mod results;
mod summary;
