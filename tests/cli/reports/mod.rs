//! `cltest report` and `cltest diff`.

mod diff;
mod formats;
mod merging;
mod overlay;
mod overwrite;
mod page;
mod results;
mod summary;
