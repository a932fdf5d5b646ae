//! The builds for Windows and Arm, under wine and qemu, on real drivers.

mod arm;
mod windows;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::running::workspace::Workspace;
use crate::support::repo;

/// The program that `scripts/test` has built for a Rust `target`.
fn cltest_for(target: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(target).join("quick");
    let program = folder.join(if target.contains("windows") { "cltest.exe" } else { "cltest" });
    assert!(program.exists(), "`scripts/test --quick platforms::` builds {}", program.display());
    program
}

/// What must not depend on the platform, for each case in a folder of results.
fn verdicts(workspace: &Workspace, folder: &str) -> Vec<[Value; 5]> {
    let cases = crate::support::cases(&workspace.path(folder));
    let verdict = |case: &Value| {
        ["/id", "/verdict", "/outcome", "/samples", "/failure/bad"]
            .map(|key| case.pointer(key).cloned().unwrap_or_default())
    };
    cases.iter().map(verdict).collect()
}

/// The value of `--remote` that starts `program` by a `runner`, with only `driver` visible.
fn remote(driver: &str, runner: &str, program: &Path) -> String {
    let script = repo("scripts/with-driver");
    shlex::try_join([script.to_str().unwrap(), driver, runner, program.to_str().unwrap()]).unwrap()
}
