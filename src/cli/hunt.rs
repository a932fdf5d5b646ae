//! `cltest hunt`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::device_arg::OpenedDevice;
use super::device_names::title;
use super::execution::{DEFAULT_TIMEOUT, ExecutionArgs, ParallelArgs};
use super::header::LabelArg;
use super::init::write_new;
use super::run::new_folder;
use super::selection::{SelectionArgs, path_argument};
use super::status::{CliError, CommandResult, Exit};
use super::units::duration;
use super::{header, output};
use crate::hunt::{CaseSource, DEFAULT_PLAN_FILE, Findings, Hunt, default_plan};
use crate::journal::{self, EndRecord, Journal, RunRecord, WriteError, Writer};
use crate::platform;
use crate::report::{self, Run, RunStatus};
use crate::run::{ProgressDisplay, RunError, WorkerPool};
use crate::text::visible;

const FINDINGS: &str = "findings";
/// The default timeout without a plan, in seconds. Such cases are short, and a hang costs hunting time.
const DRAWN_TIMEOUT: f64 = 40.0;

/// Runs cases on new seeds until the time is up, and shrinks each distinct failure
///
/// Without a plan it runs generated sequences, and single operations whose axes are drawn at random.
/// Each finding is a folder DIR/findings/NAME with minimal.toml and repro.c.
#[derive(Debug, clap::Args)]
#[command(
    mut_arg("plans", |plans| plans.required(false)),
    mut_arg("seed", |seed| seed.help("The first seed [default: from the clock]")),
    after_help = "\
Examples:
  cltest hunt --time 10m --out night
  cltest hunt --time 1h --where op=sequence --overlay known_bugs.toml
  cltest hunt my.toml --time 90s --fail-fast"
)]
pub struct HuntArgs {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
    #[command(flatten)]
    parallel: ParallelArgs,
    /// How long to hunt, shrinking included: 90s, 10m or 1h30m
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration)]
    time: Duration,
    /// The folder for the results and the findings [default: a new one under cltest-results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    label: LabelArg,
    /// Stops at the first finding
    #[arg(long)]
    fail_fast: bool,
}

impl HuntArgs {
    pub fn run(mut self) -> CommandResult {
        platform::catch_signals();
        let clock = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let seed = self.selection.seed.get_or_insert(clock.into()).number;
        // The arguments are checked before anything is written.
        let (is_drawn, scratch) = (self.selection.plans.is_empty(), tempfile::tempdir());
        if is_drawn && self.execution.timeout == DEFAULT_TIMEOUT {
            self.execution.timeout = DRAWN_TIMEOUT;
        }
        if is_drawn {
            let scratch = scratch.as_ref().map_err(|error| {
                Exit::Unusable.because(format!("cannot make a temporary folder: {error}"))
            })?;
            self.selection.plans = vec![write_default_plan(scratch.path())?];
        }
        let loaded = self.selection.load()?;
        let OpenedDevice { device, mut launcher, name } = self.execution.open(false)?;
        let cases =
            if is_drawn { loaded.uncounted(&device)? } else { loaded.cases(Some(&device))? };
        cases.check_templates()?;
        let source = || {
            if is_drawn {
                CaseSource::drawn(&cases, seed)
            } else {
                CaseSource::listed(&cases, seed)
            }
        };
        if source().next().is_none() {
            return Err(Exit::NothingRan
                .because(format!("no case ran: none is selected on {}", title(&device))));
        }

        let folder = self.out.clone().map_or_else(new_folder, Ok).map_err(RunError::from)?;
        if folder.join(FINDINGS).symlink_metadata().is_ok()
            || folder.join(journal::RESULTS).exists()
        {
            return Err(Exit::BadInput.because(visible(&format!(
                "{} already holds results; choose another --out",
                folder.display()
            ))));
        }
        if is_drawn {
            self.selection.plans = vec![write_default_plan(&folder)?];
        }
        let header = header::run_record(
            &cases,
            (&device, &launcher),
            (&self.selection, &self.execution, &self.label),
            false,
        );
        let header = RunRecord {
            fingerprint: launcher.fingerprint(&device)?,
            cases: 0,
            shard: None,
            is_hunt: true,
            ..header
        };
        let writer = Writer::create(&folder, &header)?;
        journal::write_inputs(&folder, &loaded.suite.texts).map_err(RunError::from)?;
        launcher.log.keep_in(folder.join(journal::DRIVER_LOG));
        output::note(&format!(
            "hunting for {} on {}, from seed {seed}",
            humantime::format_duration(self.time),
            title(&device)
        ));

        let rerun = |plan: Result<&Path, &str>, seed: u64| {
            let own = |plan: &Path| SelectionArgs {
                plans: vec![path_argument(&plan.to_string_lossy())],
                ..SelectionArgs::default()
            };
            let selection = SelectionArgs {
                seed: Some(seed.into()),
                ..plan.map_or_else(|_| self.selection.clone(), own)
            };
            self.execution.rerun(&selection, &name, plan.err())
        };
        let setting = self.execution.setting(device.clone(), seed);
        let capacity = self.parallel.capacity(&setting, &launcher.machine);
        let started = Instant::now();
        let mut hunt = Hunt {
            findings: Findings::new(folder.join(FINDINGS), title(&device)),
            pool: WorkerPool::new(launcher, setting, capacity, self.execution.timeout),
            // A plan's cases group better by kernel, the more of them wait.
            window: capacity.jobs * if is_drawn { 2 } else { 64 },
            source: source(),
            rules: &cases.suite.rules,
            writer,
            progress: ProgressDisplay::new(self.time.as_secs(), false),
            started,
            time: self.time,
            timeout: self.execution.timeout,
            pedantic: self.execution.pedantic,
            fail_fast: self.fail_fast,
            rerun: &rerun,
            totals: Default::default(),
            recorded: Default::default(),
            spent_shrinking: Duration::ZERO,
        };
        let result = hunt.run();
        let Hunt { mut writer, totals, progress, pool, .. } = hunt;
        drop((progress, pool));
        let ended = writer.end(EndRecord {
            seconds: started.elapsed().as_secs_f64(),
            hunt: Some(totals),
            ..EndRecord::default()
        });

        let journal = Journal::read(&folder).map_err(|error| Exit::Unusable.because(error))?;
        let run = Run::alone(&journal);
        let printed = output::print(&report::summary(&run));
        result.and(ended.map_err(RunError::from))?;
        match run.status() {
            RunStatus::Failed | RunStatus::Incomplete => Ok(Exit::Regression),
            RunStatus::NothingRan => {
                Err(Exit::NothingRan
                    .because("no case ran: all were skipped, or none ended in time"))
            }
            RunStatus::AsExpected => printed.map(|()| Exit::AsExpected),
        }
    }
}

/// Returns the path of the plan. A file of the user's is never replaced.
fn write_default_plan(folder: &Path) -> Result<String, CliError> {
    let (path, text) = (folder.join(DEFAULT_PLAN_FILE), default_plan());
    let is_new = write_new(&path, text.as_bytes())
        .map_err(|error| RunError::from(WriteError(path.clone(), error)))?;
    if !is_new && fs::read(&path).ok().is_none_or(|own| own != text.as_bytes()) {
        return Err(Exit::BadInput.because(visible(&format!(
            "{} exists; move it, or give another --out",
            path.display()
        ))));
    }
    Ok(path.to_string_lossy().into())
}
