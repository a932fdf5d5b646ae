//! `cltest shrink`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::device_arg::OpenedDevice;
use super::device_names::title;
use super::execution::{ExecutionArgs, seconds};
use super::init::write_new;
use super::output;
use super::selection::{NONE_SELECTED, SelectionArgs, path_argument};
use super::status::{CliError, CommandResult, Exit};
use crate::case::Case;
use crate::expand::Cases;
use crate::kernel;
use crate::ops::Setting;
use crate::outcome::{Observation, Outcome};
use crate::plan::normalize;
use crate::run::{RunError, Runner, catch_signals};
use crate::shrink::{self, FailingCase, Fault, PLAN_FILE, ScratchPlans, Search};
use crate::text::{quoted, visible};

const PROGRAM_FILE: &str = "repro.c";

/// Reduces a failing case to a small plan and a standalone C program
///
/// It writes DIR/minimal.toml and DIR/repro.c. The program exits 1 while the bug is there, 0 on a
/// correct driver and 2 if it cannot run.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  cltest shrink builtin:1d_array --case 1d_array.sampled.read.1d_array.r.float --out bug
  cc bug/repro.c -lOpenCL -o repro && ./repro")]
pub struct ShrinkArgs {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
    /// The folder to write to, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The cause to keep, of a case with several [default: one that no overlay knows]
    #[arg(long, value_name = "NAME")]
    cause: Option<String>,
    /// Stops searching after this long, and writes the smallest case so far
    #[arg(long, value_name = "SECONDS", default_value_t = 60.0, value_parser = seconds)]
    time_limit: f64,
}

impl ShrinkArgs {
    pub fn run(self) -> CommandResult {
        catch_signals();
        let loaded = self.selection.load()?;
        [PLAN_FILE, PROGRAM_FILE].iter().try_for_each(|name| self.refuse_existing(name, None))?;
        let OpenedDevice { device, launcher, name } = self.execution.device.open(false)?;
        let cases = loaded.cases(Some(&device))?;
        self.selection.require_some(&cases, NONE_SELECTED)?;
        let planned = only_case(&cases)?;
        let pedantic = planned.pedantic || self.execution.pedantic;
        let mut case =
            Case { pedantic, known_causes: Vec::new(), is_bounded: false, ..planned.clone() };
        kernel::check_template(&case)?;
        let files = Vec::from_iter(case.template.iter().flat_map(|own| own.files().clone()));
        files.iter().try_for_each(|(name, text)| self.refuse_existing(name, Some(text)))?;

        let (timeout, seed) = (self.execution.timeout, self.selection.seed);
        let setting = self.execution.setting(device, seed);
        let mut runner = Runner::new(launcher, setting.clone(), timeout);
        let (mut observation, mut evidence) = runner.run(&case)?;
        let fault = self.fault(&planned, &observation)?;
        if let Some(case) = fault.with_others_known(&case, &observation) {
            (observation, evidence) = runner.run(&case)?;
        }
        drop(runner);
        if fault == Fault::Hang {
            case.timeout = case.timeout.or(Some(timeout));
        }
        fs::create_dir_all(&self.out).map_err(|error| unwritable(&self.out, &error))?;
        output::note(&format!("shrinking {} while it shows {fault}", case.id));

        let scratch_plans = ScratchPlans::new(&case.id, &fault, &files, &setting.device)
            .map_err(|error| unwritable(&std::env::temp_dir(), &error))?;
        let plan = scratch_plans.original_plan(&case);
        let first =
            FailingCase { plan, case, seed, observation, evidence: evidence.unwrap_or_default() };
        let mut search = Search::new(first, fault, scratch_plans, &setting, timeout);
        let (failing, status) = self.search(&mut search)?;

        let setting = Setting { seed: failing.seed, ..setting };
        let has_template = failing.case.template.is_some();
        files
            .iter()
            .filter(|_| has_template)
            .try_for_each(|(name, text)| self.write(name, text))?;
        self.write(PLAN_FILE, &(heading(&failing, &setting) + &failing.plan))?;
        let program = shrink::program(&failing, &setting).map_err(|why| {
            Exit::Unusable.because(format!("wrote {PLAN_FILE}, but no {PROGRAM_FILE}: {why}"))
        })?;
        self.write(PROGRAM_FILE, &program)?;
        output::print(&self.summary(&failing, search.runs, &name))?;
        Ok(status)
    }

    fn search(&self, search: &mut Search) -> Result<(FailingCase, Exit), CliError> {
        let limit = Duration::try_from_secs_f64(self.time_limit).unwrap_or(Duration::MAX);
        let confirmed = shrink::reduce(search, limit).and_then(|is_finished| {
            if !is_finished {
                output::note("the time limit has passed; a larger --time-limit may shrink it more");
            }
            search.confirm()
        });
        match confirmed {
            Ok(Some(failing)) => Ok((failing, Exit::AsExpected)),
            Ok(None) => Err(Exit::NothingRan.because("the failure did not happen again")),
            Err(RunError::Interrupted) => Ok((search.best().clone(), Exit::Interrupted)),
            Err(error) => Err(error.into()),
        }
    }

    /// The fault to keep, among those that the case showed.
    fn fault(&self, case: &Case, observation: &Observation) -> Result<Fault, CliError> {
        let faults = Fault::all(observation);
        let is_new = |fault: &&Fault| !fault.is_among(&case.known_causes);
        let Some(default) = faults.iter().find(is_new).or(faults.first()) else {
            let reason = visible(observation.reason.as_deref().unwrap_or_default());
            return Err(Exit::NothingRan.because(match observation.outcome {
                Outcome::Skip => format!("{} is skipped: {reason}", case.id),
                _ => format!("{} passes on this device, so there is nothing to shrink", case.id),
            }));
        };
        let names = Vec::from_iter(faults.iter().map(Fault::to_string)).join(", ");
        match self.cause.as_deref().map(|typed| (typed, Fault::named(&normalize(typed)))) {
            Some((_, fault)) if faults.contains(&fault) => Ok(fault),
            Some((typed, _)) => Err(Exit::BadInput
                .because(visible(&format!("the case does not show {typed}, only {names}")))),
            None => {
                if faults.len() > 1 {
                    output::note(&format!("the case shows {names}; --cause picks one"));
                }
                Ok(default.clone())
            }
        }
    }

    /// Refuses a file that is there already, unless it holds `text`.
    fn refuse_existing(&self, name: &str, text: Option<&str>) -> Result<(), CliError> {
        let path = self.out.join(name);
        let holds =
            |text: &str| fs::read_to_string(&path).is_ok_and(|own| own.lines().eq(text.lines()));
        let is_same = text.is_some_and(holds);
        if path.symlink_metadata().is_err() || is_same {
            return Ok(());
        }
        let path = visible(&path.to_string_lossy());
        Err(Exit::BadInput.because(format!("{path} exists; move it, or give another --out")))
    }

    fn write(&self, name: &str, text: &str) -> Result<(), CliError> {
        let path = self.out.join(name);
        match write_new(&path, text.as_bytes()).map_err(|error| unwritable(&path, &error))? {
            true => Ok(()),
            false => self.refuse_existing(name, Some(text)),
        }
    }

    fn summary(&self, failing: &FailingCase, runs: usize, device: &str) -> String {
        let path = |name| path_argument(&self.out.join(name).to_string_lossy());
        let line = |words: &[String]| visible(&quoted(words));
        let mut run = vec![path(PLAN_FILE)];
        run.extend((failing.seed != 0).then(|| format!("--seed={}", failing.seed)));
        run.extend(self.execution.rerun_arguments(device));
        let test = failing.plan.split_once("\n\n").map_or("", |(_, test)| test);
        format!(
            "{}\n{test}\nShrunk in {runs} runs. To see it again:\n  cltest run {}\n  \
             cc {} -lOpenCL -o repro && ./repro {}\n",
            visible(failing.observation.reason.as_deref().unwrap_or_default()),
            line(&run),
            line(&[path(PROGRAM_FILE)]),
            line(&[device.into()]),
        )
    }
}

fn only_case(cases: &Cases) -> Result<Case, CliError> {
    let mut selected = cases.iter().filter(|it| !it.is_empty_test()).map(|it| it.case);
    let case = selected.next().ok_or(Exit::NothingRan.because(NONE_SELECTED))?;
    let Some(other) = selected.next() else { return Ok(case) };
    Err(Exit::BadInput.because(format!(
        "{} cases are selected; choose one with --case, such as:\n  {}\n  {}",
        cases.count(),
        case.id,
        other.id
    )))
}

/// The comments at the top of the plan.
fn heading(failing: &FailingCase, setting: &Setting) -> String {
    let reason = visible(failing.observation.reason.as_deref().unwrap_or_default());
    let seed = (failing.seed != 0).then(|| format!("# It needs --seed {}.\n", failing.seed));
    format!("# {reason}\n# Seen on {}.\n{}", title(&setting.device), seed.unwrap_or_default())
}

fn unwritable(path: &Path, error: &std::io::Error) -> CliError {
    Exit::Unusable.because(visible(&format!("cannot write {}: {error}", path.display())))
}
