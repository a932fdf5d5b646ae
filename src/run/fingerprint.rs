//! A fingerprint of a driver's libraries, since a rebuilt driver keeps its version string.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use crate::opencl;
use crate::platform::{self, Library};

/// How much is read of each library but the driver's own. A linker puts its build ID at the start,
/// and compilers run to hundreds of megabytes.
const MOST_BYTES: u64 = 8 << 20;

/// The libraries that listing the devices loads. Call it before any context is made: for that, NVIDIA's
/// driver loads its compiler only if its kernel cache is empty.
pub fn load_drivers() -> Vec<Library> {
    let before = platform::loaded_libraries();
    opencl::load_drivers();
    let is_new = |library: &Library| before.iter().all(|own| own.path != library.path);
    platform::loaded_libraries().into_iter().filter(is_new).collect()
}

/// Covers the library that holds the address `entry_point`, and the others that were `loaded` from its
/// folder or below. Where the libraries lie makes no difference.
pub fn of_driver(entry_point: Option<usize>, loaded: &[Library]) -> String {
    let holds_entry = |library: &&Library| entry_point.is_some_and(|it| library.code.contains(&it));
    let own = loaded.iter().find(holds_entry).map(|library| &library.path);
    let folder = own.and_then(|path| path.parent()).unwrap_or(Path::new("/"));
    let paths = loaded.iter().map(|library| &library.path);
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
