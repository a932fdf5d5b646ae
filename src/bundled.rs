//! The plans, templates and OpenCL C helpers that are embedded in the binary.

use std::io;
use std::path::Path;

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

/// The text of the file at `path` in `folder`.
pub fn text(folder: &Dir, path: impl AsRef<Path>) -> io::Result<String> {
    let text = folder.get_file(path).and_then(|file| file.contents_utf8());
    Ok(text.ok_or(io::ErrorKind::NotFound)?.to_owned())
}
