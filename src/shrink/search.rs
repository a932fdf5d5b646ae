//! Runs candidates, and remembers those that kept the fault.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::time::{Duration, Instant};

use super::Fault;
use super::scratch_plans::ScratchPlans;
use crate::case::Case;
use crate::ops::Setting;
use crate::outcome::{Evidence, Observation, Witness};
use crate::plan::value::Op;
use crate::run::{RunError, Runner};

/// A case that showed the fault.
#[derive(Clone)]
pub struct FailingCase {
    /// The plan whose only case it is.
    pub plan: String,
    pub case: Case,
    /// As results record them.
    pub axes: BTreeMap<String, String>,
    pub seed: u64,
    pub observation: Observation,
    pub evidence: Evidence,
}

impl FailingCase {
    pub fn witness(&self) -> Option<&Witness> {
        self.evidence.witness.as_ref()
    }

    /// How many of its sequences failed, and how many ran.
    pub fn rate(&self) -> Option<[u64; 2]> {
        self.observation
            .coverage
            .as_ref()
            .map(|it| [it.failed, it.sequences])
            .filter(|it| it[0] > 0)
    }

    pub fn faults(&self) -> Vec<Fault> {
        Fault::all(&self.observation)
    }
}

/// Why a search ends before it has run out of moves.
pub enum SearchStop {
    OutOfTime,
    Error(RunError),
}

impl From<RunError> for SearchStop {
    fn from(error: RunError) -> Self {
        Self::Error(error)
    }
}

pub struct Search {
    pub setting: Setting,
    fault: Fault,
    scratch_plans: ScratchPlans,
    /// In seconds, for cases without their own.
    timeout: f64,
    runner: Runner,
    deadline: Option<Instant>,
    /// Each is simpler than the one before; never empty.
    kept: Vec<FailingCase>,
    seen: HashSet<String>,
    pub runs: usize,
}

impl Search {
    /// Candidates run under the default seed, so that the plan needs no argument.
    pub fn new(
        first: FailingCase,
        fault: Fault,
        scratch_plans: ScratchPlans,
        mut runner: Runner,
        setting: &Setting,
        timeout: f64,
    ) -> Self {
        let setting = Setting { seed: 0, ..setting.clone() };
        runner.restart(setting.clone());
        let (kept, seen) = (vec![first], HashSet::new());
        Self { setting, fault, scratch_plans, timeout, runner, deadline: None, kept, seen, runs: 0 }
    }

    pub fn best(&self) -> &FailingCase {
        &self.kept[self.kept.len() - 1]
    }

    pub fn first(&self) -> &FailingCase {
        &self.kept[0]
    }

    /// Whether `case` has the same plan as the best one.
    pub fn is_best(&self, case: &Case) -> bool {
        self.scratch_plans.plan(case) == self.best().plan
    }

    pub fn kept(&self) -> &[FailingCase] {
        &self.kept
    }

    pub fn set_time_limit(&mut self, limit: Duration) {
        self.deadline = Instant::now().checked_add(limit);
    }

    /// Runs a candidate, unless it is illegal or was run before. Returns it if it shows the fault,
    /// and none that the best case lacks.
    pub fn try_candidate(&mut self, candidate: &Case) -> Result<Option<FailingCase>, SearchStop> {
        /// A candidate that hangs may keep the search this long past its limit.
        const GRACE: Duration = Duration::from_secs(5);
        /// A sequence is taken to hang after this long. The one that is confirmed gets its whole timeout.
        const SEQUENCE_SECONDS: f64 = 3.0;

        let plan = self.scratch_plans.plan(candidate);
        if !self.seen.insert(plan.clone()) {
            return Ok(None);
        }
        let is_hanging_sequence = self.fault == Fault::Hang && candidate.op == Op::Sequence;
        let mut most = if is_hanging_sequence { SEQUENCE_SECONDS } else { f64::INFINITY };
        if let Some(deadline) = self.deadline {
            let left =
                deadline.checked_duration_since(Instant::now()).ok_or(SearchStop::OutOfTime)?;
            // A hang needs its timeout, so only other faults are cut short.
            if self.fault != Fault::Hang {
                most = (left + GRACE).as_secs_f64();
            }
        }
        let allowed = self.best().faults();
        let failing = self.run(plan, 0, most)?;
        Ok(failing.filter(|failing| failing.faults().iter().all(|fault| allowed.contains(fault))))
    }

    pub fn keep(&mut self, failing: FailingCase) {
        self.kept.push(failing);
    }

    /// Keeps the first of the candidates that shows the fault. Returns whether one did.
    pub fn attempt(
        &mut self,
        candidates: impl IntoIterator<Item = Case>,
    ) -> Result<bool, SearchStop> {
        for candidate in candidates {
            if let Some(failing) = self.try_candidate(&candidate)? {
                self.keep(failing);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The simplest of the kept cases that also shows the fault in a fresh worker, whose driver has
    /// no state from earlier candidates.
    pub fn confirm(&mut self) -> Result<Option<FailingCase>, RunError> {
        /// Each costs a worker, and where this many fail to recur, the others will too.
        const MOST_TRIED: usize = 6;
        let latest = self.kept.iter().skip(1).rev().take(MOST_TRIED);
        for FailingCase { plan, seed, .. } in Vec::from_iter(latest.chain([self.first()]).cloned())
        {
            let setting = Setting { seed, ..self.setting.clone() };
            self.runner.restart(setting);
            if let Some(failing) = self.run(plan, seed, f64::INFINITY)? {
                return Ok(Some(failing));
            }
        }
        Ok(None)
    }

    /// Loads a plan, and runs its case for at `most` so many seconds.
    fn run(&mut self, plan: String, seed: u64, most: f64) -> Result<Option<FailingCase>, RunError> {
        let unusable = |error: io::Error| {
            RunError::Unusable(format!("cannot write a temporary plan: {error}"))
        };
        let Some(planned) = self.scratch_plans.load(&plan).map_err(unusable)? else {
            return Ok(None);
        };
        // A candidate must not come to fail by a fault that the overlays know.
        let (axes, case) =
            (planned.axes(), Case { left_out: self.first().case.left_out.clone(), ..planned.case });
        let timeout = Some(case.timeout.unwrap_or(self.timeout).min(most));
        let bounded = Case { timeout, ..case.clone() };
        self.runs += 1;
        let (mut observation, mut evidence) = self.runner.run(&bounded)?;
        if let Some(case) = self.fault.with_others_known(&bounded, &observation) {
            (observation, evidence) = self.runner.run(&case)?;
        }
        let failing = FailingCase {
            plan,
            case,
            axes,
            seed,
            observation,
            evidence: evidence.unwrap_or_default(),
        };
        Ok(failing.faults().contains(&self.fault).then_some(failing))
    }
}
