//! What some cases say of a fault that a rule expects.

use crate::findings::{Symptom, rules_out_others};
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
            Self::Ending(_) => case.observation.ran_to_end(),
            _ => rules_out_others(case, None),
        }
    }
}

/// How much a case says if it does not show the fault.
#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    Full,
    /// Nothing: the device cannot run it, or its run lacks other cases of the rule.
    FailureOnly,
    /// Another overlay of the user's skipped it, so the fault may be just there.
    Gap,
}

/// Counts of the cases that ran.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    showing: usize,
    clear: usize,
    hidden: usize,
    /// Whether some case was skipped for this run alone.
    has_gap: bool,
}

impl Evidence {
    pub fn add(&mut self, expectation: Expectation, case: &CaseRecord, weight: Weight) {
        match weight {
            _ if expectation.is_met_by(case) => self.showing += 1,
            Weight::FailureOnly => {}
            Weight::Gap => self.has_gap = true,
            Weight::Full if expectation.could_show_in(case) => self.clear += 1,
            Weight::Full => self.hidden += 1,
        }
    }

    /// No case shows the fault, and most of them would have.
    pub const fn is_gone(self) -> bool {
        self.showing == 0 && !self.has_gap && self.clear > self.hidden
    }

    pub const fn is_exercised(self) -> bool {
        self.showing > 0 || self.is_gone()
    }
}
