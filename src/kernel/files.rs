//! The files that a template may read.

use std::io;
use std::path::{Component, Path};

use crate::bundled;
use crate::plan::value::{Folder, OwnTemplate};
use crate::text::{self, Unreadable};

pub fn bundled_text(name: &str) -> Option<String> {
    let mut files = bundled::TEMPLATES.files().chain(bundled::KERNELS.files());
    files.find(|file| file.path().as_os_str() == name)?.contents_utf8().map(str::to_owned)
}

/// Reads a file of up to `room` bytes in the plan's folder or below it. A link may not lead out.
pub fn own_text(folder: &Folder, name: &str, room: usize) -> io::Result<String> {
    let outside = || {
        io::Error::other("a template reads only files in its plan's folder, and the bundled ones")
    };
    let path: &Path = name.trim_start_matches("./").as_ref();
    if !path.components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(outside());
    }
    match folder {
        Folder::Bundled(folder) => bundled::text(&bundled::PLANS, folder.join(path)),
        Folder::Disk(folder) => {
            let path = folder.join(path).canonicalize()?;
            if !path.starts_with(folder.canonicalize()?) || !path.is_file() {
                return Err(outside());
            }
            match text::read(&path, room as u64) {
                Ok(text) => Ok(text.replace("\r\n", "\n")),
                Err(Unreadable::TooLarge(_)) => {
                    Err(io::Error::other("a template's files may be at most 1 MiB in all"))
                }
                Err(error) => Err(io::Error::other(error)),
            }
        }
    }
}

/// Where the template of this name is, for a message.
pub fn path(name: &str, own: Option<&OwnTemplate>) -> String {
    match own.map(|own| &own.folder) {
        Some(Folder::Disk(folder)) if bundled_text(name).is_none() => {
            folder.join(name.trim_start_matches("./")).display().to_string()
        }
        _ => name.into(),
    }
}
