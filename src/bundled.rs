//! The plans, templates and OpenCL C helpers that are embedded in the binary.

use include_dir::{Dir, include_dir};

pub static PLANS: Dir = include_dir!("$CARGO_MANIFEST_DIR/plans");
pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
pub static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernels");

/// Every file in `folder` and below it, sorted by path.
pub fn files(folder: &'static Dir) -> Vec<&'static include_dir::File<'static>> {
    let mut files: Vec<_> = folder.files().chain(folder.dirs().flat_map(files)).collect();
    files.sort_by_key(|file| file.path());
    files
}
