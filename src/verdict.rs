//! What the overlays' rules make of an outcome.

use crate::outcome::{Observation, Outcome};
use crate::plan::{Expect, Rule};

words! {
    pub enum Verdict { Ok, Known, Regression, Fixed, Flaky }
}

/// A verdict, with the reasons of the rules that gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Empty unless the case is known, flaky or fixed.
    pub reasons: Vec<String>,
}

/// Sets `observation` against the rules at the positions `matching`.
pub fn judge(rules: &[Rule], matching: &[usize], observation: &Observation) -> Judgement {
    let matching = || matching.iter().map(|&position| &rules[position]);
    let with_cause: Vec<_> = matching().filter(|rule| !rule.causes.is_empty()).collect();
    let last = Rule::last_word(matching());

    let (verdict, deciding) = match (observation.outcome, last.and_then(|rule| rule.expect)) {
        (Outcome::Skip, _) | (Outcome::Pass, None | Some(Expect::Flaky | Expect::Skip)) => {
            (Verdict::Ok, Vec::new())
        }
        (Outcome::Pass, _) => (Verdict::Fixed, Vec::from_iter(last)),
        (Outcome::Crash, Some(Expect::Crash)) | (Outcome::Timeout, Some(Expect::Timeout)) => {
            (Verdict::Known, Vec::from_iter(last))
        }
        (Outcome::Fail, expect) => match (explaining(&with_cause, observation), expect) {
            (Some(rules), _) if rules.iter().any(|rule| rule.expect == Some(Expect::Flaky)) => {
                (Verdict::Flaky, rules)
            }
            (Some(rules), _) => (Verdict::Known, rules),
            (None, Some(Expect::Fail)) => (Verdict::Known, Vec::from_iter(last)),
            (None, Some(Expect::Flaky)) => (Verdict::Flaky, Vec::from_iter(last)),
            (None, _) => (Verdict::Regression, Vec::new()),
        },
        (Outcome::Crash | Outcome::Timeout, _) => (Verdict::Regression, Vec::new()),
    };
    Judgement { verdict, reasons: deciding.iter().map(|rule| rule.reason.clone()).collect() }
}

/// The rules that name a cause of the failure, if together they name every one.
fn explaining<'a>(rules: &[&'a Rule], observation: &Observation) -> Option<Vec<&'a Rule>> {
    let needed = &observation.failure.as_ref()?.causes;
    let named = |cause| rules.iter().any(|rule| rule.causes.contains(cause));
    let helps = |rule: &&Rule| rule.causes.iter().any(|cause| needed.contains(cause));
    (!needed.is_empty() && needed.iter().all(named))
        .then(|| rules.iter().copied().filter(helps).collect())
}
