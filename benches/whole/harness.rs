//! Runs cltest on its default device, and reads the results.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs, thread};

use serde::Deserialize;
use tempfile::TempDir;

use crate::Fallible;
use crate::measure::{self, ResourceUsage};

pub struct Harness {
    pub cltest: PathBuf,
    pub folder: TempDir,
    pub device: Device,
    pub cores: usize,
}

#[derive(Default, Deserialize)]
pub struct Device {
    pub name: String,
    driver: String,
    #[serde(default)]
    pub device_type: String,
    #[serde(default)]
    pub platform_index: usize,
    #[serde(default)]
    pub device_index: usize,
}

/// A line of results.jsonl.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Line {
    Run {
        device: Device,
    },
    Case(Case),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    pub outcome: String,
    axes: BTreeMap<String, String>,
    verdict: String,
    pub samples: u64,
    /// Says so if memory kept an axis from its limit.
    pub limited: Option<String>,
    #[serde(default)]
    pub coverage: Coverage,
}

#[derive(Default, Deserialize)]
pub struct Coverage {
    pub sequences: usize,
    pub steps: usize,
}

impl Case {
    pub fn axis(&self, name: &str) -> Option<&str> {
        self.axes.get(name).map(String::as_str)
    }
}

pub struct Run {
    pub usage: ResourceUsage,
    device: Device,
    /// The cases that were not skipped.
    pub cases: Vec<Case>,
    pub regressions: usize,
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { usage, cases, regressions, .. } = self;
        let millions = cases.iter().map(|case| case.samples).sum::<u64>() as f64 / 1e6;
        let cases = cases.len();
        write!(
            f,
            "{usage}; {millions:.1} million samples, {cases} cases, {regressions} regressions"
        )
    }
}

impl Harness {
    /// Runs one case, which also brings the driver's files into memory for every later measurement.
    pub fn new(cltest: PathBuf) -> Fallible<Self> {
        let cores = thread::available_parallelism()?.get();
        let mut harness =
            Self { cltest, folder: TempDir::new()?, device: Device::default(), cores };
        let used = harness.run(&["benches/pinned.toml"])?.device;
        let listing =
            harness.cltest().args(["devices", "--json"]).stdout(Stdio::piped()).output()?;
        let devices: Vec<Device> = serde_json::from_slice(&listing.stdout)?;
        let is_used = |device: &Device| device.name == used.name && device.driver == used.driver;
        harness.device = devices.into_iter().find(is_used).ok_or("the device has gone")?;
        println!("{}, driver {}, {cores} cores", used.name, used.driver);
        Ok(harness)
    }

    /// A command whose report is dropped.
    pub fn cltest(&self) -> Command {
        let mut command = Command::new(&self.cltest);
        command.stdout(Stdio::null());
        command
    }

    /// Builds `benches/NAME.c`, once.
    pub fn build(&self, name: &str, flags: &[&str]) -> Fallible<PathBuf> {
        let (source, program) = (format!("benches/{name}.c"), self.folder.path().join(name));
        let mut cc = Command::new("cc");
        cc.args(flags)
            .args(["-O2", "-Wall", "-Wextra", "-Werror", "-pthread", &source, "-lOpenCL", "-o"]);
        if !program.exists() && !cc.arg(&program).status()?.success() {
            return Err(format!("{source} needs the OpenCL headers and loader").into());
        }
        Ok(program)
    }

    /// A command for one of those programs, with the device's indices.
    pub fn on_device(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .args([self.device.platform_index, self.device.device_index].map(|it| it.to_string()));
        command
    }

    /// Measures `benches/NAME.c` on the device.
    pub fn bare(&self, name: &str, argument: usize, input: Stdio) -> Fallible<ResourceUsage> {
        let mut command = self.on_device(&self.build(name, &[])?);
        let usage = measure::cold(command.arg(argument.to_string()).stdin(input))?;
        if usage.status.success() {
            Ok(usage)
        } else {
            Err(format!("{name}: {}", usage.status).into())
        }
    }

    /// Measures `cltest run`.
    pub fn run(&self, arguments: &[&str]) -> Fallible<Run> {
        self.measure(self.cltest(), "run", arguments)
    }

    pub fn measure(
        &self,
        mut command: Command,
        subcommand: &str,
        arguments: &[&str],
    ) -> Fallible<Run> {
        let (out, log) = (TempDir::new()?, self.folder.path().join("cltest.log"));
        command.arg(subcommand).args(arguments).arg("--out").arg(out.path());
        let usage = measure::cold(command.stderr(fs::File::create(&log)?))?;
        if !matches!(usage.status.code(), Some(0 | 1)) {
            return Err(format!("{command:?}: {}", fs::read_to_string(log)?).into());
        }
        let mut run = Run { usage, device: Device::default(), cases: Vec::new(), regressions: 0 };
        for line in fs::read_to_string(out.path().join("results.jsonl"))?.lines() {
            match serde_json::from_str(line)? {
                Line::Run { device } => run.device = device,
                Line::Case(case) => {
                    run.regressions += usize::from(case.verdict == "regression");
                    run.cases.extend((case.outcome != "skip").then_some(case));
                }
                Line::Other => {}
            }
        }
        if run.regressions > 0 {
            // A fault may be rare, so its evidence outlives the benchmark.
            let kept = out.keep();
            Command::new(&self.cltest).arg("report").arg(kept).status()?;
        }
        Ok(run)
    }
}
