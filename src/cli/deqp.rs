//! `cltest deqp`: the protocol of dEQP's binaries, as deqp-runner speaks it.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::device_arg::OpenedDevice;
use super::execution::ExecutionArgs;
use super::output;
use super::overwrite::refuse_overwrite;
use super::selection::SelectionArgs;
use super::status::{CliError, CommandResult, Exit};
use crate::case::Case;
use crate::expand::Cases;
use crate::kernel;
use crate::outcome::{Observation, Outcome};
use crate::run::Runner;
use crate::text::{self, visible};

/// The cases by which deqp-runner asks what the device is. They follow a name and a dot.
const INFO_CASES: [&str; 3] = ["info.renderer", "info.version", "info.extensions"];

/// The longest case list.
const LIST_BYTES: u64 = 256 << 20;

/// Speaks the dEQP protocol, for deqp-runner
///
/// It gives outcomes, not verdicts: deqp-runner's baseline says what is expected.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  cltest list builtin:1d_array > cases.txt
  deqp-runner run --deqp \"$(command -v cltest)\" --caselist cases.txt --output results \\
      --baseline fails.txt -- deqp builtin:1d_array")]
pub struct DeqpArgs {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
    /// A file with the ID of a case to run on each line [default: every selected case]
    #[arg(long, value_name = "FILE", conflicts_with = "deqp_case")]
    deqp_caselist_file: Option<PathBuf>,
    /// The IDs of the cases to run
    #[arg(long, value_name = "ID[,ID]", value_delimiter = ',')]
    deqp_case: Vec<String>,
    /// Is created, and left empty
    #[arg(long, value_name = "FILE")]
    deqp_log_filename: Option<PathBuf>,
    #[arg(long, hide = true)]
    deqp_log_flush: Option<String>,
    #[arg(long, hide = true)]
    deqp_shadercache_filename: Option<PathBuf>,
    #[arg(long, hide = true)]
    deqp_shadercache_truncate: Option<String>,
}

impl DeqpArgs {
    pub fn run(mut self) -> CommandResult {
        if let Some(path) = &self.deqp_log_filename {
            refuse_overwrite("--deqp-log-filename", path, None)?;
            File::create(path).map_err(|error| unusable("create", path, error))?;
        }
        let names = self.names()?;
        let loaded = self.selection.load()?;
        let OpenedDevice { device, launcher, .. } = self.execution.open(false)?;
        let is_info_case =
            |id: &String| id.split_once('.').is_some_and(|(_, it)| INFO_CASES.contains(&it));
        if !self.deqp_case.is_empty() && self.deqp_case.iter().all(is_info_case) {
            return Ok(Exit::AsExpected);
        }

        let cases = loaded.cases(Some(&device))?;
        let is_batch = names.is_some();
        let batch = names.map(|names| find(&cases, names));
        match &batch {
            Some(batch) => kernel::check_cases(batch.iter().filter_map(|(_, case)| case.clone()))?,
            None => cases.check_templates()?,
        }
        let all = cases.iter().map(|planned| (planned.case.id.clone(), Some(planned.case)));
        let wanted = batch.into_iter().flatten().chain(all.take_while(|_| !is_batch));

        let setting = self.execution.setting(device, self.selection.seed());
        let mut runner = Runner::new(launcher, setting, self.execution.timeout);
        let mut status = Exit::NothingRan;
        for (id, case) in wanted {
            output::print(&format!("Test case '{}'..\n", visible(&id)))?;
            let observation = match case {
                Some(case) => {
                    let pedantic = case.pedantic || self.execution.pedantic;
                    runner.run(&Case { pedantic, ..case })?.0
                }
                None => Observation::bare(Outcome::Fail, "the plans have no such case here"),
            };
            output::print(&result_lines(&observation))?;
            status = match (observation.outcome, status) {
                // deqp-runner may send a batch that holds only skips, which is no error.
                (Outcome::Skip, status) if !is_batch => status,
                (Outcome::Pass | Outcome::Skip, Exit::NothingRan) => Exit::AsExpected,
                (Outcome::Pass | Outcome::Skip, status) => status,
                _ => Exit::Regression,
            };
        }
        if status == Exit::NothingRan { Err(status.because("no case ran")) } else { Ok(status) }
    }

    /// The IDs that were asked for, if any were.
    fn names(&self) -> Result<Option<Vec<String>>, CliError> {
        let Some(path) = &self.deqp_caselist_file else {
            return Ok(Some(self.deqp_case.clone()).filter(|names| !names.is_empty()));
        };
        let list = text::read(path, LIST_BYTES).map_err(|error| unusable("read", path, error))?;
        let lines = list.lines().map(str::trim);
        Ok(Some(
            lines.filter(|it| !it.is_empty() && !it.starts_with('#')).map(From::from).collect(),
        ))
    }
}

fn unusable(verb: &str, path: &Path, error: impl Display) -> CliError {
    Exit::Unusable.because(format!("cannot {verb} {}: {error}", path.display()))
}

/// Each name with its case, if there is one, in the order given.
fn find(cases: &Cases, names: Vec<String>) -> Vec<(String, Option<Case>)> {
    let mut found: HashMap<_, _> = names.iter().map(|name| (name.clone(), None)).collect();
    for case in cases.iter().map(|planned| planned.case) {
        if let Some(slot) = found.get_mut(&case.id) {
            *slot = Some(case);
        }
    }
    names.into_iter().map(|name| (name.clone(), found[&name].clone())).collect()
}

/// Only the status may start with two spaces, so every other line has a prefix.
fn result_lines(observation: &Observation) -> String {
    let mut details = Vec::new();
    if let Some(failure) = &observation.failure {
        details.push(format!("causes: {}", failure.causes.join(", ")));
        if !failure.got.is_empty() {
            details.push(format!("size {} at {}", failure.size, failure.coordinate));
            details.push(format!("got {}", failure.got));
            details.push(format!("accepted {}", failure.accepted.join(" or ")));
        }
    }
    details.extend(observation.log.iter().flat_map(|log| log.lines()).map(String::from));
    let details: String =
        details.iter().map(|line| format!("cltest: {}\n", visible(line))).collect();

    let status = match observation.outcome {
        Outcome::Pass => "Pass",
        Outcome::Fail => "Fail",
        Outcome::Skip => "NotSupported",
        Outcome::Crash => "Crash",
        Outcome::Timeout => "Timeout",
    };
    let text = observation.reason.clone().unwrap_or(format!("{} samples", observation.samples));
    // deqp-runner starts a case at these words wherever they stand, even in a driver's log.
    format!("{details}  {status} ({})\n", visible(&text)).replace("Test case '", "Test case: '")
}
