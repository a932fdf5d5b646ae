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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::{BUILD_FAILED, Failure, UNEXPLAINED, WRONG_TEXEL};
    use crate::plan::nameable_causes;

    /// Rules stand between commas. A rule or an outcome is a word, then its causes.
    fn verdict(rules: &str, outcome: &str) -> Judgement {
        let split = |text: &str| {
            let mut words = text.split_whitespace().map(String::from);
            (words.next().unwrap_or_default(), Vec::from_iter(words))
        };
        let rules = Vec::from_iter(rules.split(',').map(|text| {
            let (expect, causes) = split(text);
            let mut rule = Rule::default();
            (rule.expect, rule.causes, rule.reason) =
                (expect.parse().ok(), causes, text.trim().into());
            rule
        }));
        let (outcome, causes) = split(outcome);
        let mut observation = Observation::bare(outcome.parse().unwrap(), "");
        observation.failure = Some(Box::new(Failure { causes, ..Failure::default() }));
        judge(&rules, &Vec::from_iter(0..rules.len()), &observation)
    }

    #[test]
    fn a_rule_accepts_what_it_names_and_nothing_else() {
        use Verdict::{Fixed, Flaky, Known, Ok, Regression};
        for (rules, outcome, expected) in [
            ("", "pass", Ok),
            ("", "skip", Ok),
            ("", "fail a", Regression),
            ("", "crash", Regression),
            ("fail", "fail unexplained", Known),
            ("fail", "pass", Fixed),
            ("fail", "skip", Ok),
            ("fail", "crash", Regression),
            ("flaky", "fail a", Flaky),
            ("flaky", "pass", Ok),
            ("flaky", "timeout", Regression),
            ("crash", "crash", Known),
            ("crash", "timeout", Regression),
            ("crash", "fail a", Regression),
            ("timeout", "pass", Fixed),
            ("fail, crash", "fail a", Regression),
            ("crash, fail, tolerance", "fail a", Known),
            ("fail a", "fail a", Known),
            ("fail a", "pass", Ok),
            ("fail a", "fail", Regression),
            ("fail a", "fail a b", Regression),
            ("fail a", "crash a", Regression),
            ("fail a, fail b", "fail a b", Known),
            ("fail a, flaky b", "fail a", Known),
            ("fail a, flaky b", "fail a b", Flaky),
            ("flaky a", "fail b", Regression),
            ("fail a, fail", "fail b", Regression),
            ("fail, fail a", "pass", Ok),
            ("crash, fail a", "crash", Known),
        ] {
            assert_eq!(verdict(rules, outcome).verdict, expected, "{rules}: {outcome}");
        }
    }

    #[test]
    fn the_reasons_are_those_of_the_rules_that_were_needed() {
        assert_eq!(verdict("fail a, fail b, fail c", "fail a c").reasons, ["fail a", "fail c"]);
        assert_eq!(verdict("fail, crash", "pass").reasons, ["crash"]);
        assert!(verdict("fail a", "fail a b").reasons.is_empty());
    }

    #[test]
    fn a_rule_may_name_a_failed_build_but_no_catch_all_cause() {
        let nameable = |cause| nameable_causes().any(|own| own == cause);
        assert!(nameable(BUILD_FAILED) && !nameable(WRONG_TEXEL) && !nameable(UNEXPLAINED));
    }
}
