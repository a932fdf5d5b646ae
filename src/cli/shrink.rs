//! `cltest shrink`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::device_arg::OpenedDevice;
use super::device_names::title;
use super::execution::ExecutionArgs;
use super::init::write_new;
use super::output;
use super::recorded::RecordedFailure;
use super::selection::{NONE_SELECTED, SelectionArgs, path_argument};
use super::status::{CliError, CommandResult, Exit};
use super::units::seconds;
use crate::case::Case;
use crate::expand::{Cases, PlannedCase};
use crate::journal::{Journal, RESULTS};
use crate::outcome::{Observation, Outcome};
use crate::plan::normalize;
use crate::plan::value::Op;
use crate::platform::catch_signals;
use crate::run::Runner;
use crate::shell::quoted;
use crate::shrink::{Ending, Fault, PLAN_FILE, PROGRAM_FILE, Reduction, template_files};
use crate::text::visible;

/// How often a written sequence that passes is run again.
const PATIENCE: u32 = 200;

/// Reduces a failing case to a small plan and a standalone C program
///
/// In place of the plans, name a folder of results: the plans, overlays, seed and device are then
/// those of its run. It writes DIR/minimal.toml and DIR/repro.c. The program exits 1 while the bug is there, 0 on a
/// correct driver and 2 if it cannot run.
#[derive(Debug, clap::Args)]
#[command(
    mut_arg("plans", |plans| plans.value_name("PLAN|RESULTS").help("A plan's path, builtin:NAME, or a folder of results")),
    after_help = "\
Examples:
  cltest shrink results --case 1d_array.sampled.read.1d_array.r.float
  cltest shrink builtin:1d_array --case 1d_array.sampled.read.1d_array.r.float --out bug
  cc bug/repro.c -lOpenCL -o repro && ./repro")]
pub struct ShrinkArgs {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
    /// The folder to write to, which is made if need be [default with results: a new one under RESULTS/shrunk/]
    #[arg(long = "out", value_name = "DIR")]
    given_out: Option<PathBuf>,
    #[arg(skip)]
    out: PathBuf,
    /// The cause to keep, of a case with several [default: one that no overlay knows]
    #[arg(long, value_name = "NAME")]
    cause: Option<String>,
    /// Stops searching after this long, and writes the smallest case so far
    #[arg(long, value_name = "SECONDS", default_value_t = 60.0, value_parser = seconds)]
    time_limit: f64,
}

impl ShrinkArgs {
    /// Takes the arguments that were not given from the results, if they are named.
    fn complete(mut self) -> Result<Self, CliError> {
        let results = match &self.selection.plans[..] {
            [only] if Path::new(only).is_dir() || Path::new(only).ends_with(RESULTS) => {
                Journal::read_all(Path::new(only))?
            }
            _ => {
                self.out = self
                    .given_out
                    .take()
                    .ok_or(Exit::BadInput.because("name the folder to write to with --out DIR"))?;
                return Ok(self);
            }
        };
        let recorded = RecordedFailure::find(&results, &self.selection.cases)?;
        let numbered =
            (1..).map(|number| recorded.journal.folder.join(format!("shrunk/{number:04}")));
        let mut unused = numbered.filter(|folder| !folder.exists());
        Ok(Self {
            out: self.given_out.take().or_else(|| unused.next()).unwrap_or_default(),
            selection: self.selection.over(recorded.selection),
            execution: self.execution.or(recorded.execution)?,
            ..self
        })
    }

    pub fn run(self) -> CommandResult {
        catch_signals();
        self.complete()?.shrink()
    }

    fn shrink(mut self) -> CommandResult {
        let loaded = self.selection.load()?;
        [PLAN_FILE, PROGRAM_FILE].iter().try_for_each(|name| self.refuse_existing(name, None))?;
        let OpenedDevice { device, launcher, name } = self.execution.open(false)?;
        let cases = loaded.cases(Some(&device))?;
        self.selection.require_some(&cases, NONE_SELECTED)?;
        let mut planned = only_case(&cases)?;
        planned.case.pedantic |= self.execution.pedantic;
        let case = Case { known_causes: Vec::new(), is_bounded: false, ..planned.case.clone() };
        cases.check_templates()?;
        template_files(&case)
            .iter()
            .try_for_each(|(name, text)| self.refuse_existing(name, Some(text)))?;

        let timeout = self.execution.timeout;
        let setting = self.execution.setting(device, self.selection.seed());
        let mut runner = Runner::new(launcher, setting.clone(), timeout);
        let mut result = runner.run(&case)?;
        // A sequence may fail only now and then.
        if case.op == Op::Sequence && !case.is_generated() && result.0.outcome == Outcome::Pass {
            planned.case.repeat = case.repeat.max(PATIENCE);
            result = runner.run(&Case { repeat: planned.case.repeat, ..case.clone() })?;
        }
        let fault = self.fault(&planned.case, &result.0)?;
        if let Some(case) = fault.with_others_known(&planned.case, &result.0) {
            result = runner.run(&Case { is_bounded: false, ..case })?;
        }
        fs::create_dir_all(&self.out).map_err(|error| unwritable(&self.out, &error))?;
        output::note(&format!(
            "shrinking {} while it shows {}",
            case.id,
            fault.shown_in(&result.0)
        ));

        let limit = Duration::try_from_secs_f64(self.time_limit).unwrap_or(Duration::MAX);
        let reduction =
            Reduction::search(&planned, result, fault, (runner, &setting, timeout), limit)?;
        match reduction.ending {
            Ending::NotRepeated => {
                return Err(Exit::NothingRan.because("the failure did not happen again"));
            }
            Ending::OutOfTime => {
                output::note("the time limit has passed; a larger --time-limit may shrink it more")
            }
            Ending::Finished | Ending::Stopped => {}
        }
        let files = reduction.plan_files(&title(&setting.device));
        files.iter().try_for_each(|(name, text)| self.write(name, text))?;
        let program = reduction.program().map_err(|why| {
            Exit::Unusable.because(format!("wrote {PLAN_FILE}, but no {PROGRAM_FILE}: {why}"))
        })?;
        self.write(PROGRAM_FILE, &program)?;
        output::print(&self.summary(&reduction, &name))?;
        reduction.error.map_or(Ok(Exit::AsExpected), |error| Err(error.into()))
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
        let names = Vec::from_iter(faults.iter().map(|it| it.shown_in(observation))).join(", ");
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

    fn summary(&self, reduction: &Reduction, device: &str) -> String {
        let Reduction { failing, runs, .. } = reduction;
        let path = |name| path_argument(&self.out.join(name).to_string_lossy());
        let line = |words: &[String]| visible(&quoted(words));
        let mut run = vec![path(PLAN_FILE)];
        run.extend((failing.seed != 0).then(|| format!("--seed={}", failing.seed)));
        run.extend(self.execution.rerun_arguments(device));
        // PowerShell 5 has no `&&`.
        let [compile, run_it] =
            if cfg!(windows) { ["gcc", "\n  .\\repro"] } else { ["cc", " && ./repro"] };
        let test = failing.plan.split_once("\n\n").map_or("", |(_, test)| test);
        format!(
            "{}\n{test}\n{}Shrunk in {runs} runs. To see it again:\n  cltest run {}\n  \
             {compile} {} -lOpenCL -o repro{run_it} {}\n",
            visible(failing.observation.reason.as_deref().unwrap_or_default()),
            reduction.rate().map(|rate| rate + " ").unwrap_or_default(),
            line(&run),
            line(&[path(PROGRAM_FILE)]),
            line(&[device.into()]),
        )
    }
}

pub fn only_case(cases: &Cases) -> Result<PlannedCase, CliError> {
    let mut selected = cases.iter().filter(|it| !it.is_empty_test());
    let case = selected.next().ok_or(Exit::NothingRan.because(NONE_SELECTED))?;
    let Some(other) = selected.next() else { return Ok(case) };
    Err(Exit::BadInput.because(format!(
        "{} cases are selected; choose one with --case, such as:\n  {}\n  {}",
        cases.count(),
        case.case.id,
        other.case.id
    )))
}

fn unwritable(path: &Path, error: &std::io::Error) -> CliError {
    Exit::Unusable.because(visible(&format!("cannot write {}: {error}", path.display())))
}
