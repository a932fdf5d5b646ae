//! What the overlays' rules make of an outcome.

pub mod bound;

use crate::outcome::{Failure, Observation, Outcome, is_unnamed};
use crate::plan::{Expect, Rule};

words! {
    pub enum Verdict { Ok, Known, Regression, Fixed, Flaky }
}

/// A verdict, with the rules that gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerdictDetails {
    pub verdict: Verdict,
    /// Empty unless the case is known, flaky or fixed.
    pub reasons: Vec<String>,
    /// For a regression: each bound that the failure is past, in words.
    pub past_bounds: Vec<String>,
}

impl VerdictDetails {
    pub fn new<'a>(verdict: Verdict, deciding: impl IntoIterator<Item = &'a Rule>) -> Self {
        let reasons = deciding.into_iter().map(|rule| rule.reason.clone()).collect();
        Self { verdict, reasons, past_bounds: Vec::new() }
    }
}

/// How a line of `past_bounds` names the rule whose `at_most` a failure is past. `accept` looks for
/// these words in stored results.
pub fn bound_of(origin: &str) -> String {
    format!("the bound of {origin} ")
}

/// The same for a rule's `about`.
pub fn not_about(origin: &str) -> String {
    format!("which {origin} is not about ")
}

/// The verdict on `observation` under the rules at the positions `matching`.
pub fn judge(rules: &[Rule], matching: &[usize], observation: &Observation) -> VerdictDetails {
    let matching: Vec<_> = matching.iter().map(|&position| &rules[position]).collect();
    let last = Rule::deciding(matching.iter().copied());

    match (observation.outcome, last.and_then(|rule| rule.expect), &observation.failure) {
        (Outcome::Skip, ..) | (Outcome::Pass, None | Some(Expect::Flaky | Expect::Skip), _) => {
            VerdictDetails::new(Verdict::Ok, None)
        }
        (Outcome::Pass, ..) => VerdictDetails::new(Verdict::Fixed, last),
        (Outcome::Crash, Some(Expect::Crash), _) | (Outcome::Timeout, Some(Expect::Timeout), _) => {
            VerdictDetails::new(Verdict::Known, last)
        }
        (Outcome::Fail, expect, Some(failure)) if !failure.causes.is_empty() => {
            let causeless = last.filter(|_| matches!(expect, Some(Expect::Fail | Expect::Flaky)));
            judge_failure(&matching, causeless, failure, observation.samples)
        }
        _ => VerdictDetails::new(Verdict::Regression, None),
    }
}

/// Each named cause needs a rule that names it, and samples without one need the `causeless` rule.
/// The failure must be within the bounds of all those rules, and in the calls that they are about.
fn judge_failure(
    matching: &[&Rule],
    causeless: Option<&Rule>,
    failure: &Failure,
    judged: u64,
) -> VerdictDetails {
    let naming = matching.iter().copied();
    let naming =
        naming.filter(|rule| rule.causes.iter().any(|cause| failure.causes.contains(cause)));
    let causeless = causeless.filter(|_| failure.causes.iter().any(|cause| is_unnamed(cause)));
    let is_covered = |cause: &String| match is_unnamed(cause) {
        true => causeless.is_some(),
        false => naming.clone().any(|rule| rule.causes.contains(cause)),
    };
    let needed = naming.clone().chain(causeless);

    let excess = |rule: &Rule| {
        let extent = if rule.causes.is_empty() { failure.unexplained } else { failure.explained };
        let excess = bound::excess(rule.at_most?, extent?, judged)?;
        Some(format!("{excess}, {}({})", bound_of(&rule.origin), rule.reason))
    };
    let mut past_bounds: Vec<_> = needed.clone().filter_map(excess).collect();
    for cause in &failure.causes {
        let rules = || naming.clone().filter(|rule| rule.causes.contains(cause));
        let Some(rule) = rules().next_back() else { continue };
        let others = failure.subjects(cause).filter(|it| !rules().any(|rule| rule.allows(it)));
        past_bounds.extend(others.map(|subject| {
            format!("{cause} shows in \"{subject}\", {}({})", not_about(&rule.origin), rule.reason)
        }));
    }
    if !failure.causes.iter().all(is_covered) || !past_bounds.is_empty() {
        return VerdictDetails { past_bounds, ..VerdictDetails::new(Verdict::Regression, None) };
    }
    let is_flaky = needed.clone().any(|rule| rule.expect == Some(Expect::Flaky));
    VerdictDetails::new(if is_flaky { Verdict::Flaky } else { Verdict::Known }, needed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::Extent;
    use crate::plan::AtMost;

    /// Rules stand between commas. A rule or an outcome is a word, then its causes. A rule may end
    /// in a bound on the error, such as `<2`: explained samples are off by 1, and others by 3.
    fn verdict(rules: &str, outcome: &str) -> VerdictDetails {
        let split = |text: &str| {
            let mut words = text.split_whitespace().map(String::from);
            (words.next().unwrap_or_default(), Vec::from_iter(words))
        };
        let rules = Vec::from_iter(rules.split(',').map(|text| {
            let (expect, mut causes) = split(text);
            let mut rule = Rule::default();
            let bound = causes.pop_if(|word| word.starts_with('<'));
            rule.at_most =
                bound.map(|word| AtMost { error: word[1..].parse().ok(), percent: None });
            (rule.expect, rule.causes, rule.reason) =
                (expect.parse().ok(), causes, text.trim().into());
            rule
        }));
        let (outcome, causes) = split(outcome);
        let mut observation = Observation::bare(outcome.parse().unwrap(), "");
        let [explained, unexplained] = [1.0, 3.0].map(|error| Some(Extent::of(error)));
        observation.failure =
            Some(Box::new(Failure { causes, explained, unexplained, ..Failure::default() }));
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
            ("fail", "fail wrong_texel", Known),
            ("fail", "fail a", Regression),
            ("fail", "fail a unexplained", Regression),
            ("fail", "fail build_failed", Regression),
            ("fail", "fail invalid_value", Regression),
            ("fail", "fail", Regression),
            ("flaky", "fail a", Regression),
            ("flaky", "fail unexplained", Flaky),
            ("flaky", "pass", Ok),
            ("flaky", "timeout", Regression),
            ("crash", "crash", Known),
            ("crash", "timeout", Regression),
            ("crash", "fail a", Regression),
            ("timeout", "pass", Fixed),
            ("fail, crash", "fail a", Regression),
            ("crash, fail, tolerance", "fail unexplained", Known),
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
            ("fail a, fail", "fail a unexplained", Regression),
            ("fail a, fail <3", "fail a unexplained", Known),
            ("fail a, fail <2", "fail a unexplained", Regression),
            ("fail a, fail <2", "fail a", Known),
            ("fail a <2, fail <3", "fail a unexplained", Known),
            ("fail a <0.5", "fail a", Regression),
            ("fail a <0.5, fail a", "fail a", Regression),
            ("fail a <0.5, fail b", "fail b", Known),
            ("flaky <2", "fail unexplained", Regression),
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
}
