//! What some cases say of a fault that a rule expects.

use crate::findings::{Symptom, is_fully_explained};
use crate::journal::CaseRecord;
use crate::outcome::{Outcome, is_unnamed};
use crate::plan::{Expect, Rule};

/// One thing that a rule expects.
#[derive(Clone, Copy)]
pub enum Expectation<'a> {
    Cause(&'a str),
    /// Wrong samples that have no cause.
    Unexplained,
    Ending(Outcome),
}

impl<'a> Expectation<'a> {
    /// None for a rule that a pass says nothing against: a skip, a flaky fault or a tolerance.
    pub fn of(rule: &'a Rule) -> Vec<Self> {
        match rule.expect {
            Some(Expect::Fail) if rule.causes.is_empty() => vec![Self::Unexplained],
            Some(Expect::Fail) => rule.causes.iter().map(|cause| Self::Cause(cause)).collect(),
            Some(Expect::Crash) => vec![Self::Ending(Outcome::Crash)],
            Some(Expect::Timeout) => vec![Self::Ending(Outcome::Timeout)],
            Some(Expect::Flaky | Expect::Skip) | None => Vec::new(),
        }
    }

    pub fn is_met_by(self, case: &CaseRecord) -> bool {
        let mut causes = Symptom::of(case).into_iter().map(|symptom| symptom.cause);
        match self {
            Self::Cause(cause) => {
                causes.any(|own| own == cause) || case.observation.notes.contains_key(cause)
            }
            Self::Unexplained => causes.any(is_unnamed),
            Self::Ending(outcome) => case.observation.outcome == outcome,
        }
    }

    /// Whether no other failure of the case could have hidden this one.
    fn could_show_in(self, case: &CaseRecord) -> bool {
        match self {
            Self::Ending(_) => {
                matches!(case.observation.outcome, Outcome::Pass | Outcome::Fail)
                    && case.observation.checks_not_run == 0
            }
            _ => is_fully_explained(case),
        }
    }
}

/// Counts of the cases that ran.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    pub showing: usize,
    clear: usize,
    hidden: usize,
}

impl Evidence {
    /// Only a case that `can_clear` counts as one without the fault.
    pub fn add(&mut self, expectation: Expectation, case: &CaseRecord, can_clear: bool) {
        match expectation.is_met_by(case) {
            true => self.showing += 1,
            false if !can_clear => {}
            false if expectation.could_show_in(case) => self.clear += 1,
            false => self.hidden += 1,
        }
    }

    /// No case shows the fault, and most of them would have.
    pub const fn is_gone(self) -> bool {
        self.showing == 0 && self.clear > self.hidden
    }

    pub const fn is_exercised(self) -> bool {
        self.showing > 0 || self.is_gone()
    }
}
