//! What went wrong in a case, in a form that cases with one fault share.

use std::fmt;

use crate::journal::CaseRecord;
use crate::outcome::{BUILD_FAILED, Outcome, UNEXPLAINED, is_unnamed};
use crate::reference::Cause;

/// One of a case's causes, or its crash or timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symptom<'a> {
    pub cause: &'a str,
    /// For a cause that says too little by itself: the operation, and the rule that it broke.
    context: Option<(&'a str, &'a str)>,
}

impl<'a> Symptom<'a> {
    /// Empty for a pass or a skip.
    pub fn of(case: &'a CaseRecord) -> Vec<Self> {
        let failure = case.observation.failure.as_deref();
        let symptom = |cause: &'a str| {
            let op = case.axes.get("op").map_or("", String::as_str);
            let shown = failure.filter(|it| it.example_of.as_ref().is_none_or(|of| of == cause));
            let rule = shown.map_or("", |failure| &failure.rule);
            Self { cause, context: is_unnamed(cause).then_some((op, rule)) }
        };
        match (case.observation.outcome, failure.map(|failure| failure.causes.as_slice())) {
            (Outcome::Pass | Outcome::Skip, _) => Vec::new(),
            (Outcome::Fail, None | Some([])) => vec![symptom(UNEXPLAINED)],
            (Outcome::Fail, Some(causes)) => causes.iter().map(|cause| symptom(cause)).collect(),
            (outcome @ (Outcome::Crash | Outcome::Timeout), _) => vec![symptom(outcome.name())],
        }
    }

    /// For a cause that says too little by itself: the rule that was broken.
    pub fn broken_rule(&self) -> &'a str {
        self.context.map_or("", |(_, rule)| rule)
    }

    /// What the driver does wrong, in words, as `example` shows it.
    pub fn meaning(&self, example: &'a CaseRecord) -> &'a str {
        let reason = example.observation.reason.as_deref().unwrap_or(self.cause);
        match (self.cause.parse::<Cause>(), self.context) {
            (Ok(cause), _) => cause.meaning().trim_end_matches('.'),
            (_, Some((_, rule))) if !rule.is_empty() => rule,
            _ if self.cause == BUILD_FAILED => "a kernel does not build",
            _ => self.instance(example).unwrap_or(reason),
        }
    }

    /// Whether the example values recorded in `case` belong to this symptom, and not to another of
    /// its causes.
    pub fn is_shown_by(&self, case: &CaseRecord) -> bool {
        case.observation.failure.as_ref().is_none_or(|failure| match &failure.example_of {
            Some(cause) => cause == self.cause,
            None => failure.causes.len() <= 1 || self.cause.parse::<Cause>().is_err(),
        })
    }

    /// Least for the case that makes the best example: one whose values show this symptom, with
    /// no other cause, repeatable, with few axes set, and short to read.
    pub fn example_rank(&self, case: &CaseRecord) -> impl Ord + use<> {
        let failure = case.observation.failure.iter();
        let length: usize =
            failure.flat_map(|it| it.accepted.iter().chain([&it.got])).map(String::len).sum();
        let (causes, axes) = (Symptom::of(case).len(), case.id.matches('.').count());
        (!self.is_shown_by(case), causes, case.reproduced == Some(false), axes, length)
    }

    /// How it showed in `case`, in words.
    pub fn instance(&self, case: &'a CaseRecord) -> Option<&'a str> {
        case.observation.failure.as_ref()?.explanations.get(self.cause).map(String::as_str)
    }
}

impl fmt::Display for Symptom<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.context {
            Some((op, _)) => write!(f, "{} in {op}", self.cause),
            None => f.write_str(self.cause),
        }
    }
}

/// Whether the case's values were all judged, so that a cause which it lacks is really absent. A
/// crash, an error, a check that did not run or a value that nothing explains may hide any fault.
pub fn is_fully_explained(case: &CaseRecord) -> bool {
    case.observation.outcome != Outcome::Skip
        && case.observation.checks_not_run == 0
        && Symptom::of(case).iter().all(|symptom| symptom.cause.parse::<Cause>().is_ok())
}

/// Whether a fault that the case does not show is gone from it. A cause may hide it, unless the
/// fault showed beside that cause `earlier`.
pub fn rules_out_others(case: &CaseRecord, earlier: Option<&CaseRecord>) -> bool {
    let hides = |symptom: &Symptom| {
        symptom.cause.parse().is_ok_and(Cause::hides_others)
            && !earlier.is_some_and(|it| Symptom::of(it).contains(symptom))
    };
    is_fully_explained(case) && !Symptom::of(case).iter().any(hides)
}
