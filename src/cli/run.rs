//! `cltest run`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::device_arg::OpenedDevice;
use super::device_names::title;
use super::execution::{ExecutionArgs, ParallelArgs};
use super::selection::{SelectionArgs, path_argument};
use super::status::{CliError, CommandResult, Exit};
use super::{header, output};
use crate::expand::PlannedCase;
use crate::journal::{
    self, EndRecord, Journal, OpenError, ResumeState, RunRecord, WriteError, Writer,
};
use crate::ops;
use crate::report::{self, Run, RunStatus};
use crate::run::{self, ProgressDisplay, Recorder, RunCounts, RunError, Supervisor, WorkerPool};
use crate::text::quoted;

/// Runs plans on a device, and judges the results
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest run builtin:1d_array
  cltest run builtin:1d_array --where op=read --where filter=linear --device nvidia
  cltest run my.toml --overlay known_bugs.toml --strict --shard 2/8 --out results/2
  cltest run my.toml --out results --resume
  cltest run my.toml --case 'my.sampled.*.rgba.float' --trace")]
pub struct RunArgs {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
    #[command(flatten)]
    parallel: ParallelArgs,
    /// The folder for the results [default: a new one under cltest-results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Continues the run in --out, if it holds one
    #[arg(long, requires = "out")]
    resume: bool,
    /// Stops at the first regression
    #[arg(long)]
    fail_fast: bool,
    /// Fails the run if a known fault no longer shows
    #[arg(long)]
    strict: bool,
    /// Logs each OpenCL call before it is made, and shows the driver's output
    #[arg(long)]
    trace: bool,
}

impl RunArgs {
    pub fn run(self) -> CommandResult {
        let started = Instant::now();
        run::catch_signals();
        let loaded = self.selection.load()?;
        let OpenedDevice { device, mut launcher, name } = self.execution.device.open(self.trace)?;
        let cases = loaded.cases(Some(&device))?;
        let templates = header::own_templates(&cases)?;
        self.selection.require_some(
            &cases,
            &format!("no case ran: none is selected on {}", title(&device)),
        )?;
        let header = RunRecord {
            fingerprint: launcher.fingerprint(&device)?,
            unmatched_selection: cases.unused_arguments().to_vec(),
            digest: header::digest(&cases.suite, &templates),
            ..header::run_record(&cases, &device, (&self.selection, &self.execution), self.strict)
        };

        let folder = self.out.clone().map_or_else(new_folder, Ok).map_err(RunError::from)?;
        let mut counts = RunCounts::default();
        let (writer, earlier) = match self.resume {
            true => Writer::resume(&folder, &header, |case| counts.add(&case))?,
            false => (Writer::create(&folder, &header)?, ResumeState::default()),
        };
        let was_complete = earlier.exists && counts.cases >= header.cases;
        launcher.log.keep_in(folder.join(journal::DRIVER_LOG));

        let capacity = self.parallel.capacity(&device, self.execution.max_memory);
        let setting = self.execution.setting(device, self.selection.seed());
        let mut supervisor = Supervisor {
            pool: WorkerPool::new(launcher, setting.clone(), capacity, self.execution.timeout),
            recorder: Recorder {
                writer,
                progress: ProgressDisplay::new(header.cases, self.trace),
                counts,
                rules: &cases.suite.rules,
                rerun: &|id| self.execution.rerun(&self.selection, &name, Some(id)),
                pending: Vec::new(),
            },
            pedantic: self.execution.pedantic,
            strict: self.strict,
            fail_fast: self.fail_fast,
        };
        let mut result = supervisor.run(&cases, earlier);
        let Supervisor { recorder: Recorder { mut writer, progress, counts, .. }, .. } = supervisor;
        drop(progress);

        let is_complete = counts.cases >= header.cases;
        if result.is_ok() && is_complete {
            let end = EndRecord { seconds: started.elapsed().as_secs_f64(), hunt: None };
            result = writer.end(end).map_err(RunError::from);
        }
        let journal = Journal::read_sampled(&folder, counts.cases)
            .map_err(|error| Exit::Unusable.because(error))?;
        let folder = quoted([path_argument(&folder.to_string_lossy())]);
        if was_complete && result.is_ok() {
            return Err(Exit::NothingRan.because(format!(
                "no case ran: the run in {folder} is already complete; `cltest report {folder}` gives its verdict"
            )));
        }
        let mut run = Run::alone(&journal);
        let can_run = |planned: PlannedCase| ops::skip_reason(&planned.case, &setting).is_none();
        run.may_run_nothing = header.shard.is_some() && cases.in_all_shards().any(can_run);
        let printed = output::print(&report::summary(&run));

        let how_to_go_on = format!("to run the rest, add --resume --out {folder}");
        if let Err(error) = result {
            let CliError { status, message } = error.into();
            return Err(status.because(format!("{message}\n{how_to_go_on}")));
        }
        if !is_complete {
            output::note(&format!("stopped by --fail-fast; {how_to_go_on}"));
        }
        match run.status() {
            RunStatus::Failed | RunStatus::Incomplete => Ok(Exit::Regression),
            RunStatus::NothingRan => Err(Exit::NothingRan.because("no case ran: all were skipped")),
            RunStatus::AsExpected => printed.map(|()| Exit::AsExpected),
        }
    }
}

/// Makes `cltest-results/N`, with `N` above every number there.
pub fn new_folder() -> Result<PathBuf, WriteError> {
    let parent = Path::new("cltest-results");
    let entries = fs::create_dir_all(parent).and_then(|()| fs::read_dir(parent));
    let entries = entries.map_err(|error| WriteError(parent.to_owned(), error))?;
    let numbers = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u32>().ok());
    let mut number = u64::from(numbers.max().unwrap_or(0));
    loop {
        number += 1;
        let folder = parent.join(format!("{number:04}"));
        match fs::create_dir(&folder) {
            Ok(()) => return Ok(folder),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(WriteError(folder, error)),
        }
    }
}

impl From<OpenError> for CliError {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Write(_) => Exit::Unusable.because(error),
            _ => Exit::BadInput.because(error),
        }
    }
}
