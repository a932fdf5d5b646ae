//! A scratch folder with a plan, to run commands in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{self, Finish, cltest_on, cltest_with_fault};

/// Five cases that a correct driver passes. The fault layer strikes the one named [`VICTIM`].
pub const TRANSFERS: &str = r#"
[test.t]
op = "transfer"
order = "RGBA"
type = ["unorm_int8", "unorm_int16", "signed_int16", "half_float", "float"]
size = "9x7"
"#;
pub const VICTIM: &str = "plan.t.transfer.2d.rgba.signed_int16.size=9x7";

/// One case that every driver fails, since it expects the wrong colour.
pub const WRONG: &str = r#"
[test.wrong]
op = "read"
order = "RGBA"
type = "FLOAT"
size = "1x1"
texels = [1, 2, 3, 4]
at = [[0.5, 0.5]]
expect = [[4, 3, 2, 1]]
"#;

/// One sequence that a correct driver passes, and the fault [`STALE`] fails.
pub const FILL_THEN_READ: &str = r#"
[test.t]
op = "sequence"
order = "RGBA"
type = "UNORM_INT8"
steps = [{ do = "read" }, { do = "fill", name = "filled" }, { do = "read", queue = "second", after = "filled" }]
"#;
pub const STALE: &str = "texture_stale_after_fill";

pub struct Workspace(TempDir);

impl Workspace {
    /// With `plan` as `plan.toml`.
    pub fn new(plan: &str) -> Self {
        let workspace = Self(TempDir::new().unwrap());
        workspace.write("plan.toml", plan);
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    /// Makes `command` run here, with `arguments` split at spaces.
    pub fn here(&self, mut command: Command, arguments: &str) -> Command {
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command.env("FAULT_LAYER_MARKER", self.path("marker"));
        command
    }

    /// `cltest` on a correct driver.
    pub fn cltest(&self, arguments: &str) -> Command {
        self.here(cltest_on("intel"), arguments)
    }

    /// `cltest run plan.toml --out out` on a correct driver.
    pub fn run(&self, arguments: &str) -> Command {
        self.cltest(&format!("run plan.toml --out out {arguments}"))
    }

    /// Like [`Self::run`], on a driver with a planted fault.
    pub fn run_with(&self, fault: &str, arguments: &str) -> Command {
        self.faulty(fault, &format!("run plan.toml --out out {arguments}"))
    }

    /// `cltest` on a driver with a planted fault.
    pub fn faulty(&self, fault: &str, arguments: &str) -> Command {
        self.here(cltest_with_fault("intel", fault), arguments)
    }

    /// The case records in `out`, sorted by ID.
    pub fn cases(&self) -> Vec<Value> {
        support::cases(&self.path("out"))
    }

    /// The one case that did not pass, of `total`.
    #[track_caller]
    pub fn only_failure(&self, total: usize) -> Value {
        let cases = self.cases();
        let failures: Vec<_> = cases.iter().filter(|case| case["outcome"] != "pass").collect();
        assert_eq!((failures.len(), cases.len()), (1, total), "{failures:#?}");
        failures[0].clone()
    }

    /// The IDs of the living processes that [`Self::here`] led to.
    pub fn processes(&self) -> Vec<String> {
        let marker = self.path("marker").display().to_string();
        let is_ours = |pid: &String| {
            let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(&marker)
        };
        let entries = fs::read_dir("/proc").unwrap().flatten();
        entries.map(|entry| entry.file_name().display().to_string()).filter(is_ours).collect()
    }
}

/// The deadline only keeps a broken build from hanging the suite.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(100);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(20));
    }
}

pub fn send(signal: &str, processes: &[String]) {
    Command::new("bash").args(["-c", r#"kill -s "$0" "$@""#, signal]).args(processes).finish();
}

/// Records without what may differ from run to run.
pub fn timeless(mut cases: Vec<Value>) -> Vec<Value> {
    for case in &mut cases {
        case.as_object_mut().unwrap().remove("seconds");
    }
    cases.sort_by_key(|case| case["id"].to_string());
    cases
}
