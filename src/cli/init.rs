//! `cltest init`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::output;
use super::schema::SchemaKind;
use super::status::{CommandResult, Exit};
use crate::bundled;
use crate::shell::quoted;
use crate::text::visible;

const STARTER: &str = "starter.toml";

/// Writes a starter plan, the schemas, and copies of the bundled plans and templates
///
/// A file that is there already is left as it is.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest init image-tests
  cltest run image-tests/starter.toml")]
pub struct InitArgs {
    /// The folder, which is made if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl InitArgs {
    pub fn run(self) -> CommandResult {
        let (plan, overlay) = (SchemaKind::Plan.schema(), SchemaKind::Overlay.schema());
        let own = [
            (STARTER, include_str!("starter.toml")),
            ("plan.schema.json", &plan),
            ("overlay.schema.json", &overlay),
        ];
        let own = own.map(|(name, text)| (PathBuf::from(name), text.as_bytes()));
        // The folders below `templates` are for reports and reproducers, which no plan can change.
        let folders = [
            ("plans", bundled::files(&bundled::PLANS)),
            ("templates", bundled::TEMPLATES.files().collect()),
            ("kernels", bundled::files(&bundled::KERNELS)),
        ];
        let copies = folders.into_iter().flat_map(|(name, files)| {
            files.into_iter().map(move |file| (Path::new(name).join(file.path()), file.contents()))
        });

        let (mut written, mut report) = (0, String::new());
        for (name, contents) in own.into_iter().chain(copies) {
            let path = self.folder.join(name);
            let shown = visible(&path.to_string_lossy());
            let refuse = |error| Exit::Unusable.because(format!("cannot write {shown}: {error}"));
            match write_new(&path, contents).map_err(refuse)? {
                true => written += 1,
                false => report += &format!("kept {shown}, which exists\n"),
            }
        }
        let command = visible(&quoted([self.folder.join(STARTER)]));
        output::print(&format!("{report}wrote {written} files. Try:\n  cltest run {command}\n"))?;
        Ok(Exit::AsExpected)
    }
}

/// False if the file exists. A file that cannot be finished is removed, so that no later call
/// keeps it.
pub fn write_new(path: &Path, contents: &[u8]) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => {
            file?.write_all(contents).map(|()| true).inspect_err(|_| drop(fs::remove_file(path)))
        }
    }
}
