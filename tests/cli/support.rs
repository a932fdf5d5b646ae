//! Runs `cltest` as a user would, with one real driver visible.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock, PoisonError};

use serde_json::Value;

/// A path within the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// `cltest` on a machine with no OpenCL driver.
pub fn cltest() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cltest"));
    command.env("OCL_ICD_VENDORS", repo("tests/fixtures")).env_remove("OCL_ICD_FILENAMES");
    command
}

/// `program` with only `driver` visible, which is installed if it is missing.
pub fn with_driver(driver: &str, program: impl AsRef<OsStr>) -> Command {
    static KNOWN: Mutex<BTreeMap<String, Variables>> = Mutex::new(BTreeMap::new());
    // A driver that does not install must not fail the tests of the others.
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let variables = known.entry(driver.to_owned()).or_insert_with(|| environment_of(driver));
    let mut command = Command::new(program);
    command.env_clear().envs(variables.clone());
    command
}

type Variables = Vec<(OsString, OsString)>;

/// The whole environment that `scripts/with-driver` gives a program.
fn environment_of(driver: &str) -> Variables {
    let mut command = Command::new(repo("scripts/with-driver"));
    let output = command.args([driver, "env", "-0"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let variable = |line: &[u8]| {
        let mut parts = line.splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        Some((parts.next()?.to_owned(), parts.next()?.to_owned()))
    };
    output.stdout.split(|&byte| byte == 0).filter_map(variable).collect()
}

/// `cltest` with only `driver` visible.
pub fn cltest_on(driver: &str) -> Command {
    with_driver(driver, env!("CARGO_BIN_EXE_cltest"))
}

/// The library of the layer in `tests/layers/<name>`, for `OPENCL_LAYERS`.
pub fn layer(name: &str) -> PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("layers");
        Command::new(repo("scripts/build-layers")).arg(&folder).exits(0);
        folder
    });
    folder.join(format!("{name}_layer.so"))
}

/// Makes Intel's runtime build kernels sooner. It is for runs under a layer, whose faults do not
/// depend on the driver's compiler.
pub const NO_VECTORIZER: (&str, &str) = ("CL_CONFIG_USE_VECTORIZER", "False");

/// `cltest` on `driver`, made wrong by the fault layer's `fault`.
pub fn cltest_with_fault(driver: &str, fault: &str) -> Command {
    let mut command = cltest_on(driver);
    command.env("OPENCL_LAYERS", layer("fault")).env("FAULT_LAYER_FAULT", fault);
    command.envs([NO_VECTORIZER]);
    command
}

pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Finish {
    /// Runs to the end.
    fn finish(&mut self) -> Finished;

    /// Runs to the end, and fails the test unless the exit status is `status`.
    #[track_caller]
    fn exits(&mut self, status: i32) -> Finished {
        let finished = self.finish();
        assert_eq!(finished.status, Some(status), "{}\n{}", finished.stdout, finished.stderr);
        finished
    }
}

impl Finish for Command {
    fn finish(&mut self) -> Finished {
        let output = self.output().unwrap();
        Finished {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// The case records in `folder`'s journal, sorted by ID.
pub fn cases(folder: &Path) -> Vec<Value> {
    let journal = fs::read_to_string(folder.join("results.jsonl")).unwrap();
    let records = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut cases: Vec<_> = records.filter(|record| record["kind"] == "case").collect();
    cases.sort_by_key(|case| case["id"].to_string());
    cases
}

/// Fails the test unless the distribution's PoCL is the one whose faults the tests know.
#[track_caller]
pub fn require_pocl_3_1() {
    require_version("pocl", "3.1");
}

/// Fails the test unless `driver` has this version, or one of its patch releases.
#[track_caller]
pub fn require_version(driver: &str, version: &str) {
    let devices = cltest_on(driver).arg("devices").exits(0).stdout;
    let is_installed = devices
        .split_once(&format!("driver {version}"))
        .is_some_and(|(_, rest)| !rest.starts_with(|next: char| next.is_ascii_digit()));
    assert!(is_installed, "this test needs {driver} {version}, as in Debian 12, not:\n{devices}");
}
