//! `cltest bisect`

use std::path::PathBuf;

use super::device_arg::OpenedDevice;
use super::device_names::title;
use super::execution::ExecutionArgs;
use super::output;
use super::recorded::RecordedFailure;
use super::selection::SelectionArgs;
use super::shrink::only_case;
use super::status::{CliError, CommandResult, Exit};
use crate::device::Device;
use crate::findings::{Symptom, is_new, rules_out_others};
use crate::journal::{CaseRecord, Journal};
use crate::outcome::{Observation, Outcome};
use crate::plan::{bounds, normalize};
use crate::platform::catch_signals;
use crate::run::Runner;
use crate::shrink::Fault;
use crate::text::visible;

/// Says whether this build of the driver has a recorded fault, for `git bisect run`
///
/// It runs one failed case of some results again, with their plans, overlays, seed and device.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  git bisect run sh -c 'make || exit 125; cltest bisect ../results --case ID'

Exit status: 0 good, 1 bad, 125 cannot tell (no device, a skip, another failure that
may hide the fault, or a build that fails other cases too), 128 a bad argument.")]
pub struct BisectArgs {
    /// The results of a run in which the case failed
    #[arg(value_name = "DIR")]
    results: PathBuf,
    /// The case, if more than one failed
    #[arg(long, value_name = "GLOB", allow_hyphen_values = true)]
    case: Option<String>,
    /// The cause to look for, of a case with several [default: one that no overlay knew]
    #[arg(long, value_name = "NAME")]
    cause: Option<String>,
    /// Runs the case N times, for a fault that shows only now and then [default: enough for a flaky failure]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=bounds::REPEAT as i64))]
    repeat: Option<u32>,
    #[command(flatten)]
    execution: ExecutionArgs,
}

/// To git, 125 means "skip this commit", 128 and above "stop", and any other but 0 "bad".
pub const fn status_for_git(status: Exit) -> u8 {
    match status {
        Exit::Unusable | Exit::NothingRan => 125,
        Exit::BadInput => 128,
        Exit::AsExpected | Exit::Regression | Exit::Interrupted => status as u8,
    }
}

fn cannot_tell(why: &str) -> CliError {
    Exit::NothingRan.because(visible(&format!("cannot tell whether this build is good: {why}")))
}

impl BisectArgs {
    pub fn run(self) -> CommandResult {
        catch_signals();
        let journals = Journal::read_all(&self.results)?;
        // No other commit would have the case either.
        let recorded = RecordedFailure::find(&journals, self.case.as_slice())
            .map_err(|it| Exit::BadInput.because(it.message))?;
        let fault = self.fault(&recorded)?;
        let RecordedFailure { journal, case, selection, execution } = recorded;
        let selection = SelectionArgs {
            repeat: self.repeat.or(repeat_for(case)).or(selection.repeat),
            ..selection
        };
        selection.load()?;

        let is_device_given = self.execution.device.device.is_some();
        let mut execution = self.execution.or(execution)?;
        let OpenedDevice { device, launcher, .. } =
            execution.open(false).map_err(|error| match error.status {
                Exit::Interrupted => error,
                _ => Exit::Unusable.because(error.message),
            })?;
        if !is_device_given && device.identity().hardware() != journal.run.device.hardware() {
            let (now, then) = (title(&device), &journal.run.device.name);
            return Err(cannot_tell(&format!(
                "the device is {now}, not {then}; to use it, name it with --device"
            )));
        }
        let mut runner = Runner::new(
            launcher,
            execution.setting(device.clone(), selection.seed()),
            execution.timeout,
        );
        let mut run =
            |selection: &SelectionArgs| run_only_case(selection, &execution, &device, &mut runner);

        let now = CaseRecord { observation: run(&selection)?, ..case.clone() };
        let reason = now.observation.reason.as_deref().unwrap_or_default();
        if !Fault::all(&now.observation).contains(&fault) {
            if !rules_out_others(&now, Some(case)) {
                return Err(cannot_tell(&format!("{}: {reason}", now.observation.outcome)));
            }
            output::print(&format!("good: {} does not show {fault}\n", visible(&case.id)))?;
            return Ok(Exit::AsExpected);
        }
        // A broken build has crashes, errors and wrong texels too, but in every case.
        if let Some(control) = control(&journals, case) {
            let observation =
                run(&SelectionArgs { cases: vec![control.id.clone()], repeat: None, ..selection })?;
            if Fault::all(&observation).contains(&fault) {
                return Err(cannot_tell(&format!(
                    "{} shows {fault} too, and passed in the results",
                    control.id
                )));
            }
        }
        let rate = now.observation.repeats.map(|rate| format!(" ({rate})")).unwrap_or_default();
        output::print(
            &(visible(&format!("bad: {} shows {fault}: {reason}{rate}", case.id)) + "\n"),
        )?;
        Ok(Exit::Regression)
    }

    fn fault(
        &self,
        RecordedFailure { journal, case, .. }: &RecordedFailure,
    ) -> Result<Fault, CliError> {
        let symptoms = Symptom::of(case);
        let new = symptoms
            .iter()
            .find(|&&symptom| is_new(case, symptom, &journal.run.rules))
            .unwrap_or(&symptoms[0]);
        let fault = Fault::named(&self.cause.as_deref().map_or(new.cause.to_owned(), normalize));
        if symptoms.iter().all(|symptom| Fault::named(symptom.cause) != fault) {
            let names = Vec::from_iter(symptoms.iter().map(|symptom| symptom.cause)).join(", ");
            return Err(Exit::BadInput
                .because(visible(&format!("the case did not show {fault}, only {names}"))));
        }
        Ok(fault)
    }
}

/// How often to run a flaky case, so that a pass means something.
fn repeat_for(case: &CaseRecord) -> Option<u32> {
    /// How many failures a bad build should then have.
    const EXPECTED: u32 = 10;
    /// For a failure whose rate is not known.
    const DEFAULT: u32 = 200;
    let by_rate =
        case.observation.repeats.map(|rate| EXPECTED.saturating_mul(rate.ran) / rate.failed.max(1));
    case.is_flaky().then(|| by_rate.unwrap_or(0).clamp(DEFAULT, bounds::REPEAT as u32))
}

fn run_only_case(
    selection: &SelectionArgs,
    execution: &ExecutionArgs,
    device: &Device,
    runner: &mut Runner,
) -> Result<Observation, CliError> {
    let cases = selection.load()?.cases(Some(device))?;
    cases.check_templates()?;
    let mut case = only_case(&cases)
        .map_err(|error| {
            if error.status == Exit::NothingRan {
                cannot_tell("the device does not have the case")
            } else {
                error
            }
        })?
        .case;
    case.pedantic |= execution.pedantic;
    Ok(runner.run(&case)?.0)
}

/// A plain case that passed beside the `failed` one, with the same operation if there is one.
fn control<'a>(journals: &'a [Journal], failed: &CaseRecord) -> Option<&'a CaseRecord> {
    let passed = journals
        .iter()
        .flat_map(|journal| &journal.cases)
        .filter(|case| case.observation.outcome == Outcome::Pass);
    passed.min_by_key(|case| {
        (case.axes.get("op") != failed.axes.get("op"), case.id.matches('.').count(), &case.id)
    })
}
