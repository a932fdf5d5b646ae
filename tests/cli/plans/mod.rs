//! Plans and overlays, through `check`, `list`, `schema` and `init`.

mod authoring;
mod diagnostics;
mod docs;
mod files;
mod limits;
mod listing;
mod runs;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Finish, cltest, cltest_on};

/// A test of one case, to which keys can be added.
const ONE: &str = "[test.t]\nop = 'read'\norder = 'rgba'\ntype = 'float'\n";

/// The capabilities of Intel's runtime.
static INTEL: LazyLock<Value> = LazyLock::new(|| {
    let listed = cltest_on("intel").args(["devices", "--json"]).exits(0).stdout;
    serde_json::from_str::<Value>(&listed).unwrap()[0].take()
});

/// A working directory.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// `cltest` without a driver, with the words of `arguments`.
    fn cltest(&self, arguments: &str) -> Command {
        let mut command = cltest();
        command.current_dir(&self.0).args(shlex::split(arguments).unwrap());
        command
    }

    /// The IDs that `list` prints for a saved `device`.
    #[track_caller]
    fn list_on(&self, device: &Value, arguments: &str) -> Vec<String> {
        self.write("device.json", device.to_string());
        let listed = self.cltest(&format!("list --device device.json {arguments}")).exits(0);
        listed.stdout.lines().map(String::from).collect()
    }

    #[track_caller]
    fn list(&self, arguments: &str) -> Vec<String> {
        self.list_on(&INTEL, arguments)
    }
}

/// The files in `folder` and below it whose names end in `ending`.
fn files_in(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/**/*{ending}", glob::Pattern::escape(folder.to_str().unwrap()));
    glob::glob(&pattern).unwrap().map(Result::unwrap).filter(|path| path.is_file()).collect()
}
