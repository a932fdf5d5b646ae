//! `cltest run`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::device_arg::OpenedDevice;
use super::device_names::title;
use super::execution::{ExecutionArgs, ParallelArgs};
use super::header::LabelArg;
use super::seed::Seed;
use super::selection::{SelectionArgs, path_argument};
use super::status::{CliError, CommandResult, Exit};
use super::units::duration;
use super::{header, output};
use crate::budget::{self, Candidates};
use crate::expand::{Cases, PlannedCase};
use crate::journal::{
    self, BudgetRecord, EndRecord, Journal, OpenError, ResumeState, RunRecord, WriteError, Writer,
};
use crate::ops::{self, Setting};
use crate::platform;
use crate::report::{self, Run, RunStatus};
use crate::run::{
    ProgressDisplay, Recorder, RunCounts, RunError, Supervisor, TimeBudget, WorkerPool,
};
use crate::shell::quoted;
use crate::text::count;

/// Runs plans on a device, and judges the results
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest run builtin:1d_array
  cltest run builtin:1d_array --where op=read --where filter=linear --device nvidia
  cltest run my.toml --overlay known_bugs.toml --strict --shard 2/8 --out results/2
  cltest run builtin:full --budget 2m --seed random --label r1234
  cltest run builtin:full --remote 'ssh board ./cltest'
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
    #[command(flatten)]
    label: LabelArg,
    /// Continues the run in --out, if it holds one
    #[arg(long, requires = "out")]
    resume: bool,
    /// Tests as much as fits in this time, the most different cases first: 30s, 2m or 1h
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    budget: Option<Duration>,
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
    /// A random seed must be the same in every part of a run.
    fn settle_seed(&mut self) -> Result<(), CliError> {
        let Some(seed @ Seed { is_random: true, .. }) = &mut self.selection.seed else {
            return Ok(());
        };
        if self.selection.shard.is_some_and(|shard| shard.count > 1) {
            return Err(Exit::BadInput.because(
                "with --seed random, each shard would draw its own seed; give all of them one number, such as the CI pipeline's",
            ));
        }
        let earlier =
            self.out.as_deref().filter(|_| self.resume).and_then(|out| Journal::header(out).ok());
        seed.number = earlier.and_then(|run| run.seed.parse().ok()).unwrap_or(seed.number);
        Ok(())
    }

    pub fn run(mut self) -> CommandResult {
        let started = Instant::now();
        platform::catch_signals();
        self.settle_seed()?;
        let loaded = self.selection.load()?;
        let OpenedDevice { device, mut launcher, name } = self.execution.open(self.trace)?;
        let cases = loaded.cases(Some(&device))?;
        let templates = header::own_templates(&cases)?;
        self.selection.require_some(
            &cases,
            &format!("no case ran: none is selected on {}", title(&device)),
        )?;
        let setting = self.execution.setting(device.clone(), self.selection.seed());
        let budget = self.budget.map(|length| TimeBudget { started, length });
        let candidates = budget.map(|budget| candidates(&cases, &setting, budget)).transpose()?;
        let header = RunRecord {
            budget: (self.budget.zip(candidates.as_ref())).map(|(length, all)| BudgetRecord {
                seconds: length.as_secs_f64(),
                all: all.coverage,
            }),
            fingerprint: launcher.fingerprint(&device)?,
            unmatched_selection: cases.unused_arguments().to_vec(),
            digest: header::digest(&cases.suite, &templates),
            ..header::run_record(
                &cases,
                (&device, &launcher),
                (&self.selection, &self.execution, &self.label),
                self.strict,
            )
        };

        let folder = self.out.clone().map_or_else(new_folder, Ok).map_err(RunError::from)?;
        let mut counts = RunCounts::default();
        let (writer, earlier) = match self.resume {
            true => Writer::resume(&folder, &header, |case| counts.add(&case))?,
            false => (Writer::create(&folder, &header)?, ResumeState::default()),
        };
        if !earlier.exists {
            journal::write_inputs(&folder, &loaded.suite.texts).map_err(RunError::from)?;
        }
        let was_complete = earlier.has_ended || earlier.exists && counts.cases >= header.cases;
        launcher.log.keep_in(folder.join(journal::DRIVER_LOG));

        let capacity = self.parallel.capacity(&setting, &launcher.machine);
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
            budget,
            cut_off: Vec::new(),
        };
        let mut result = match &candidates {
            Some(_) if was_complete => Ok(()),
            Some(all) => supervisor.run(|| cases.at(budget::most_different_first(all)), earlier),
            None => supervisor.run(|| cases.iter(), earlier),
        };
        let Supervisor { recorder: Recorder { mut writer, progress, counts, .. }, cut_off, .. } =
            supervisor;
        drop(progress);

        let has_all = counts.cases >= header.cases;
        let is_complete =
            has_all || budget.is_some() && !(self.fail_fast && counts.failing(self.strict) > 0);
        if result.is_ok() && is_complete {
            let (seconds, cases) =
                (started.elapsed().as_secs_f64(), (!has_all).then_some(counts.cases));
            result = writer
                .end(EndRecord { seconds, cases, cut_off, ..EndRecord::default() })
                .map_err(RunError::from);
        }
        // What a budget covered is counted from the axes of every case.
        let journal = if has_all || budget.is_none() {
            Journal::read_sampled(&folder, counts.cases)
        } else {
            Journal::read(&folder)
        };
        let journal = journal.map_err(|error| Exit::Unusable.because(error))?;
        let folder = quoted([path_argument(&folder.to_string_lossy())]);
        if was_complete && result.is_ok() {
            return Err(Exit::NothingRan.because(format!(
                "no case ran: the run in {folder} is already complete; `cltest report {folder}` gives its verdict"
            )));
        }
        let mut run = Run::alone(&journal);
        let can_run = |planned: PlannedCase| ops::skip_reason(&planned.case, &setting).is_none();
        run.may_run_nothing =
            header.shard.is_some() && has_all && cases.in_all_shards().any(can_run);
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
            RunStatus::NothingRan if !has_all => {
                Err(Exit::NothingRan.because("no case ran: none ended within the budget"))
            }
            RunStatus::NothingRan => Err(Exit::NothingRan.because("no case ran: all were skipped")),
            RunStatus::AsExpected => printed.map(|()| Exit::AsExpected),
        }
    }
}

/// The cases that a budget chooses from.
fn candidates(
    cases: &Cases,
    setting: &Setting,
    budget: TimeBudget,
) -> Result<Candidates, CliError> {
    let all = count(cases.count_unsharded() as usize, "case");
    if cases.count_unsharded() > budget::MOST_CASES {
        let most = budget::MOST_CASES;
        return Err(Exit::BadInput.because(format!(
            "--budget chooses from at most {most} cases, not {all}; select with --where"
        )));
    }
    Candidates::gather(cases, setting, || platform::interrupted() || budget.is_spent()).ok_or_else(
        || match platform::interrupted() {
            true => RunError::Interrupted.into(),
            false => Exit::NothingRan.because(format!(
                "no case ran: the budget was spent before the {all} were in order"
            )),
        },
    )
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
