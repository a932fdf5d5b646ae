//! `cltest report` and `cltest diff`.

mod diff;
mod formats;
mod merging;
mod overlay;
mod page;
mod results;
mod summary;
