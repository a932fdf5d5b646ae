//! A fingerprint of a driver's libraries, since a rebuilt driver keeps its version string.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use crate::platform::{self, Library};

/// How much is read of each library but the driver's own. A linker puts its build ID at the start,
/// and compilers run to hundreds of megabytes.
const MOST_BYTES: u64 = 8 << 20;

/// Covers the library that holds the address `entry_point`, and those from its folder or below
/// that were not loaded `before` OpenCL. Where the libraries lie makes no difference.
pub fn of_driver(entry_point: Option<usize>, before: &[Library]) -> String {
    let loaded = platform::loaded_libraries();
    let holds_entry = |library: &&Library| entry_point.is_some_and(|it| library.code.contains(&it));
    let own = loaded.iter().find(holds_entry).map(|library| &library.path);
    let folder = own.and_then(|path| path.parent()).unwrap_or(Path::new("/"));
    let is_new = |path: &&PathBuf| before.iter().all(|library| library.path != **path);
    let paths = loaded.iter().map(|library| &library.path).filter(is_new);
    let paths = BTreeSet::from_iter(paths.filter(|path| path.starts_with(folder)));

    // A library that has been replaced since it was loaded cannot be read, and so changes the sum.
    let hash = |path: &PathBuf| {
        hash(path, if Some(path) == own { u64::MAX } else { MOST_BYTES }).unwrap_or(1)
    };
    format!("{:016x}", paths.into_iter().map(hash).fold(0, u64::wrapping_add))
}

/// Of the file's length and its first `most` bytes.
fn hash(path: &Path, most: u64) -> io::Result<u64> {
    let file = File::open(path)?;
    let mut hasher = Xxh3::with_seed(file.metadata()?.len());
    io::copy(&mut io::BufReader::with_capacity(1 << 18, file.take(most)), &mut hasher)?;
    Ok(hasher.digest())
}
