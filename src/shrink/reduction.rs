//! From a failure to the files that show it: `minimal.toml`, its templates and `repro.c`.

use std::io;
use std::time::Duration;

use super::repro::{Unprintable, program};
use super::scratch_plans::{PLAN_FILE, ScratchPlans};
use super::search::{FailingCase, Search};
use super::{Fault, moves};
use crate::case::Case;
use crate::expand::PlannedCase;
use crate::ops::Setting;
use crate::outcome::{Evidence, Observation};
use crate::run::{RunError, Runner};
use crate::text::visible;

pub const PROGRAM_FILE: &str = "repro.c";

/// How a search ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Finished,
    OutOfTime,
    /// By Ctrl-C, or by the loss of the device.
    Stopped,
    /// The failure did not happen again in a fresh worker. The case is the one that first showed it.
    NotRepeated,
}

/// The smallest case that was found.
pub struct Reduction {
    pub failing: FailingCase,
    pub ending: Ending,
    /// What stopped it.
    pub error: Option<RunError>,
    /// How many cases the search ran.
    pub runs: usize,
    setting: Setting,
}

/// The names and texts of a case's own templates.
pub fn template_files(case: &Case) -> Vec<(String, String)> {
    let mut files = Vec::from_iter(case.templates().flat_map(|own| own.files().clone()));
    files.sort();
    files.dedup();
    files
}

impl Reduction {
    /// Shrinks a case that has just shown `fault`, for up to `limit`. `timeout` is in seconds, for a
    /// case without its own.
    pub fn search(
        planned: &PlannedCase,
        (observation, evidence): (Observation, Option<Evidence>),
        fault: Fault,
        (runner, setting, timeout): (Runner, &Setting, f64),
        limit: Duration,
    ) -> Result<Self, RunError> {
        let (mut case, seed) = (planned.case.clone(), setting.seed_of(&planned.case));
        (case.known_causes, case.is_bounded) = (Vec::new(), false);
        (case.seed, case.time_slice) = (None, None);
        if fault == Fault::Hang {
            case.timeout = case.timeout.or(Some(timeout));
        }
        let unwritable = |error: io::Error| {
            RunError::Unusable(visible(&format!(
                "cannot write {}: {error}",
                std::env::temp_dir().display()
            )))
        };
        let scratch_plans =
            ScratchPlans::new((&case.id, seed), &fault, &template_files(&case), &setting.device)
                .map_err(unwritable)?;
        let (plan, axes, evidence) =
            (scratch_plans.original_plan(&case), planned.axes(), evidence.unwrap_or_default());
        let first = FailingCase { plan, case, axes, seed, observation, evidence };
        let mut search = Search::new(first, fault, scratch_plans, runner, setting, timeout);
        let confirmed = moves::reduce(&mut search, limit)
            .and_then(|is_finished| Ok((search.confirm()?, is_finished)));
        let mut error = None;
        let (failing, ending) = match confirmed {
            Ok((Some(failing), is_finished)) => {
                (failing, if is_finished { Ending::Finished } else { Ending::OutOfTime })
            }
            Ok((None, _)) => (search.first().clone(), Ending::NotRepeated),
            Err(why) => {
                error = Some(why);
                (search.best().clone(), Ending::Stopped)
            }
        };
        Ok(Self {
            setting: Setting { seed: failing.seed, ..setting.clone() },
            failing,
            ending,
            error,
            runs: search.runs,
        })
    }

    /// How often a sequence fails, if it does not always.
    pub fn rate(&self) -> Option<String> {
        let rate = self
            .failing
            .rate()
            .filter(|[failed, ran]| failed < ran && !self.failing.case.is_generated());
        rate.map(|[failed, ran]| format!("It showed in {failed} of {ran} runs."))
    }

    /// The names and texts of the plan and its templates. `device` is in words.
    pub fn plan_files(&self, device: &str) -> Vec<(String, String)> {
        let FailingCase { plan, case, seed, observation, .. } = &self.failing;
        let reason = visible(observation.reason.as_deref().unwrap_or_default());
        let remarks = [reason, format!("Seen on {device}.")].into_iter().chain(self.rate());
        let is_general = case.is_generated() && !case.left_out.is_empty();
        let remarks = remarks.chain(is_general.then(|| {
            "It needs the overlays of its run, which decide what steps its sequences leave out."
                .into()
        }));
        let remarks = remarks.chain((*seed != 0).then(|| format!("It needs --seed {seed}.")));
        let heading = String::from_iter(remarks.map(|remark| format!("# {remark}\n")));
        [template_files(case), vec![(PLAN_FILE.into(), heading + plan)]].concat()
    }

    pub fn program(&self) -> Result<String, Unprintable> {
        program(&self.failing, &self.setting)
    }
}
