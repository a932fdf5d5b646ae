//! The files that a template may read.

use std::collections::btree_map::Entry;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::bundled;
use crate::plan::value::{Folder, OwnTemplate};
use crate::text::{self, Unreadable};

pub fn bundled_text(name: &str) -> Option<String> {
    let mut files = bundled::TEMPLATES.files().chain(bundled::KERNELS.files());
    files.find(|file| file.path().as_os_str() == name)?.contents_utf8().map(str::to_owned)
}

/// A file of up to `most_bytes` bytes in the plan's folder or below it, as it was when it was first read.
pub fn own_text(own: &OwnTemplate, name: &str, most_bytes: usize) -> io::Result<String> {
    let parts = Path::new(name.trim_start_matches("./")).components();
    if !parts.clone().all(|part| matches!(part, Component::Normal(_))) {
        return Err(outside());
    }
    // A worker on another system finds the file by the same key.
    let key =
        Vec::from_iter(parts.clone().map(|part| part.as_os_str().to_string_lossy())).join("/");
    let path = PathBuf::from_iter(parts);
    let text = match own.files().entry(key) {
        Entry::Occupied(known) => known.get().clone(),
        Entry::Vacant(new) => {
            let folder = own.folder.as_ref().ok_or(io::ErrorKind::NotFound)?;
            new.insert(read(folder, &path, most_bytes)?).clone()
        }
    };
    if text.len() <= most_bytes { Ok(text) } else { Err(too_large()) }
}

/// A link may not lead out of `folder`.
fn read(folder: &Folder, path: &Path, most_bytes: usize) -> io::Result<String> {
    match folder {
        Folder::Bundled(folder) => bundled::text(&bundled::PLANS, folder.join(path)),
        Folder::Disk(folder) => {
            let path = folder.join(path).canonicalize()?;
            if !path.starts_with(folder.canonicalize()?) || !path.is_file() {
                return Err(outside());
            }
            match text::read(&path, most_bytes as u64) {
                Ok(text) => Ok(text.replace("\r\n", "\n")),
                Err(Unreadable::TooLarge(_)) => Err(too_large()),
                Err(error) => Err(io::Error::other(error)),
            }
        }
    }
}

fn outside() -> io::Error {
    io::Error::other("a template reads only files in its plan's folder, and the bundled ones")
}

fn too_large() -> io::Error {
    io::Error::other("a template's files may be at most 1 MiB in all")
}

/// The name by which a test's template is loaded. It may share its own with the bundled template
/// that it extends.
pub fn entry(own: &OwnTemplate) -> String {
    format!("./{}", own.name)
}

/// Where the template of this name is, for a message.
pub fn path(name: &str, own: Option<&OwnTemplate>) -> String {
    match own.and_then(|own| own.folder.as_ref()) {
        Some(Folder::Disk(folder)) if bundled_text(name).is_none() => {
            folder.join(name.trim_start_matches("./")).display().to_string()
        }
        _ => name.into(),
    }
}
