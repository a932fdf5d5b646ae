//! Runs candidates, and remembers those that kept the fault.

use std::collections::HashSet;
use std::io;
use std::time::{Duration, Instant};

use super::{Fault, Workshop};
use crate::case::Case;
use crate::ops::Setting;
use crate::outcome::{Evidence, Observation, Witness};
use crate::run::{Launcher, RunError, Runner};

/// A case that showed the fault.
#[derive(Clone)]
pub struct Trial {
    /// The plan whose only case it is.
    pub plan: String,
    pub case: Case,
    pub seed: u64,
    pub observation: Observation,
    pub evidence: Evidence,
}

impl Trial {
    pub fn witness(&self) -> Option<&Witness> {
        self.evidence.witness.as_ref()
    }

    pub fn faults(&self) -> Vec<Fault> {
        Fault::all(&self.observation)
    }
}

/// Why a search ends before it has run out of moves.
pub enum Halt {
    OutOfTime,
    Error(RunError),
}

impl From<RunError> for Halt {
    fn from(error: RunError) -> Self {
        Self::Error(error)
    }
}

pub struct Search {
    pub setting: Setting,
    fault: Fault,
    workshop: Workshop,
    /// In seconds, for cases without their own.
    timeout: f64,
    runner: Runner,
    deadline: Option<Instant>,
    /// Each is simpler than the one before; never empty.
    kept: Vec<Trial>,
    seen: HashSet<String>,
    pub runs: usize,
}

impl Search {
    /// Candidates run under the default seed, so that the plan needs no argument.
    pub fn new(
        first: Trial,
        fault: Fault,
        workshop: Workshop,
        setting: &Setting,
        timeout: f64,
    ) -> Self {
        let setting = Setting { seed: 0, ..setting.clone() };
        let runner = Runner::new(Launcher::new(false), setting.clone(), timeout);
        let (kept, seen) = (vec![first], HashSet::new());
        Self { setting, fault, workshop, timeout, runner, deadline: None, kept, seen, runs: 0 }
    }

    pub fn best(&self) -> &Trial {
        &self.kept[self.kept.len() - 1]
    }

    pub fn first(&self) -> &Trial {
        &self.kept[0]
    }

    pub fn kept_count(&self) -> usize {
        self.kept.len()
    }

    pub fn set_time_limit(&mut self, limit: Duration) {
        self.deadline = Instant::now().checked_add(limit);
    }

    /// Runs a candidate, unless it is illegal or was run before. Returns it if it shows the fault,
    /// and none that the best case lacks.
    pub fn probe(&mut self, candidate: &Case) -> Result<Option<Trial>, Halt> {
        /// A candidate that hangs may keep the search this long past its limit.
        const GRACE: Duration = Duration::from_secs(5);

        let plan = self.workshop.plan(candidate);
        if !self.seen.insert(plan.clone()) {
            return Ok(None);
        }
        let mut most = f64::INFINITY;
        if let Some(deadline) = self.deadline {
            let left = deadline.checked_duration_since(Instant::now()).ok_or(Halt::OutOfTime)?;
            // Only the whole timeout shows a hang.
            if self.fault != Fault::Hang {
                most = (left + GRACE).as_secs_f64();
            }
        }
        let allowed = self.best().faults();
        let trial = self.run(plan, 0, most)?;
        Ok(trial.filter(|trial| trial.faults().iter().all(|fault| allowed.contains(fault))))
    }

    pub fn keep(&mut self, trial: Trial) {
        self.kept.push(trial);
    }

    /// Keeps the first of the candidates that shows the fault. Returns whether one did.
    pub fn attempt(&mut self, candidates: impl IntoIterator<Item = Case>) -> Result<bool, Halt> {
        for candidate in candidates {
            if let Some(trial) = self.probe(&candidate)? {
                self.keep(trial);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The simplest of the kept cases that shows the fault in a new worker too, where no earlier
    /// candidate has left its mark on the driver.
    pub fn confirm(&mut self) -> Result<Option<Trial>, RunError> {
        for Trial { plan, seed, .. } in self.kept.clone().into_iter().rev() {
            let setting = Setting { seed, ..self.setting.clone() };
            self.runner = Runner::new(Launcher::new(false), setting, self.timeout);
            if let Some(trial) = self.run(plan, seed, f64::INFINITY)? {
                return Ok(Some(trial));
            }
        }
        Ok(None)
    }

    /// Loads a plan, and runs its case for at `most` so many seconds.
    fn run(&mut self, plan: String, seed: u64, most: f64) -> Result<Option<Trial>, RunError> {
        let unusable = |error: io::Error| {
            RunError::Unusable(format!("cannot write a temporary plan: {error}"))
        };
        let Some(case) = self.workshop.load(&plan).map_err(unusable)? else { return Ok(None) };
        let timeout = Some(case.timeout.unwrap_or(self.timeout).min(most));
        let bounded = Case { timeout, ..case.clone() };
        self.runs += 1;
        let (mut observation, mut evidence) = self.runner.run(&bounded)?;
        if let Some(case) = self.fault.singled_out(&bounded, &observation) {
            (observation, evidence) = self.runner.run(&case)?;
        }
        let trial = Trial { plan, case, seed, observation, evidence: evidence.unwrap_or_default() };
        Ok(trial.faults().contains(&self.fault).then_some(trial))
    }
}
