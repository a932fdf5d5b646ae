//! `cltest run`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs, thread};

use clap::builder::RangedU64ValueParser;

use super::device_arg::OpenedDevice;
use super::device_names::title;
use super::execution::ExecutionArgs;
use super::selection::{SelectionArgs, path_argument};
use super::status::{CliError, CommandResult, Exit};
use super::{header, output};
use crate::device::Device;
use crate::expand::{Cases, PlannedCase};
use crate::journal::{
    self, DeviceRecord, EndRecord, Journal, OpenError, ResumeState, RunRecord, WriteError, Writer,
};
use crate::ops;
use crate::report::{self, Run, RunStatus};
use crate::run::{
    self, Capacity, ProgressDisplay, Recorder, RunCounts, RunError, Supervisor, WorkerPool,
};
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
    /// The most cases that run at once; on a CPU device, one for each worker unless --workers is given [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = count())]
    jobs: Option<usize>,
    /// How many processes share the jobs [default: one on a GPU, else one for each 512MiB of --max-memory]
    #[arg(long, value_name = "N", value_parser = count())]
    workers: Option<usize>,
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

fn count() -> RangedU64ValueParser<usize> {
    (1..=1024).into()
}

impl RunArgs {
    pub fn run(self) -> CommandResult {
        let started = Instant::now();
        run::catch_signals();
        let loaded = self.selection.load()?;
        let OpenedDevice { device, mut launcher, name } = self.execution.device.open(self.trace)?;
        let cases = loaded.cases(Some(&device))?;
        let header = self.header(&cases, &device, launcher.fingerprint(&device)?)?;

        let folder = self.out.clone().map_or_else(new_folder, Ok).map_err(RunError::from)?;
        let mut counts = RunCounts::default();
        let (writer, earlier) = match self.resume {
            true => Writer::resume(&folder, &header, |case| counts.add(&case))?,
            false => (Writer::create(&folder, &header)?, ResumeState::default()),
        };
        let was_complete = earlier.exists && counts.cases >= header.cases;
        launcher.log.keep_in(folder.join(journal::DRIVER_LOG));

        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.jobs.unwrap_or_else(cores);
        let capacity =
            Capacity::for_device(device.device_type, jobs, self.workers, self.execution.max_memory);
        let setting = self.execution.setting(device, self.selection.seed);
        let mut supervisor = Supervisor {
            pool: WorkerPool::new(launcher, setting.clone(), capacity, self.execution.timeout),
            recorder: Recorder {
                writer,
                progress: ProgressDisplay::new(header.cases, self.trace),
                counts,
                rules: &cases.suite.rules,
                rerun: &|id| self.rerun(id, &name),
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
            let end = EndRecord { seconds: started.elapsed().as_secs_f64() };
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

    /// Checks that there is something to run and that its templates render, and describes it.
    fn header(
        &self,
        cases: &Cases,
        device: &Device,
        fingerprint: String,
    ) -> Result<RunRecord, CliError> {
        let templates = header::own_templates(cases)?;
        self.selection
            .require_some(cases, &format!("no case ran: none is selected on {}", title(device)))?;

        let suite = &cases.suite;
        let Device { platform, name, driver, .. } = device.clone();
        Ok(RunRecord {
            version: journal::VERSION,
            seed: self.selection.seed.to_string(),
            device: DeviceRecord { platform, name, driver },
            fingerprint,
            unmatched_selection: cases.unused_arguments().to_vec(),
            plans: suite.plans.clone(),
            overlays: suite.overlays.clone(),
            unmatched_overlays: suite.unmatched_overlays.clone(),
            cases: cases.count(),
            shard: self.selection.shard.map(|shard| [shard.index, shard.count]),
            selection: self.selection.selection(),
            max_memory: self.execution.max_memory,
            strict: self.strict,
            pedantic: self.execution.pedantic,
            digest: header::digest(suite, &templates),
            descriptions: suite.descriptions.clone(),
            loosened: suite.loosened.clone(),
            rules: header::rule_records(cases, self.strict),
            unused_overrides: suite.unused_overrides.clone(),
        })
    }

    /// The shell command that runs one case as this run did, from the same working directory.
    fn rerun(&self, id: &str, device: &str) -> String {
        let program = env::args_os().next().unwrap_or("cltest".into());
        let arguments =
            [self.selection.rerun_arguments(), self.execution.rerun_arguments(device)].concat();
        // An ID needs no quotes. It comes last, so that a summary can shorten later commands to
        // `... --case ID`.
        format!("{} run {} --case {id}", quoted([program]), quoted(arguments))
    }
}

/// Makes `cltest-results/N`, with `N` above every number there.
fn new_folder() -> Result<PathBuf, WriteError> {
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
