//! The account of a failure: its causes in words, and the best example of it.

use std::collections::BTreeMap;

use crate::outcome::{Evidence, Failure, RuleClass, UNEXPLAINED};
use crate::reference::Cause;

/// One wrong sample, as it is reported.
pub type Example = (Failure, Evidence);

/// What makes one wrong sample a better example than another, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Interest {
    Known,
    New,
    /// It ended the case.
    Final,
}

#[derive(Default)]
pub struct Account {
    /// How many samples were wrong.
    pub bad: u64,
    explanations: BTreeMap<String, String>,
    /// The sample for which each of the reference's causes was named.
    instances: Vec<(Cause, Example)>,
    best: Option<(Example, Interest)>,
}

impl Account {
    pub fn add(&mut self, cause: &str, words: impl Into<String>) {
        self.explanations.insert(cause.into(), words.into());
    }

    /// Makes this the failure's example, unless it has as good a one.
    pub fn offer(&mut self, example: Example, interest: Interest) {
        if self.best.as_ref().is_none_or(|(_, best)| *best < interest) {
            self.best = Some((example, interest));
        }
    }

    pub fn add_instance(
        &mut self,
        cause: Cause,
        words: String,
        example: Example,
        interest: Interest,
    ) {
        self.add(cause.name(), words);
        let failure = Failure { example_of: Some(cause.to_string()), ..example.0.clone() };
        self.offer((failure, example.1.clone()), interest);
        self.instances.push((cause, example));
    }

    pub fn add_unexplained(&mut self, example: Example) {
        let Failure { got, accepted, .. } = &example.0;
        self.add(UNEXPLAINED, format!("got {got} for {}", accepted.join(" or ")));
        self.offer(example, Interest::Final);
    }

    /// Withdraws the latest cause that `is_to_blame`, or else the latest. What it was named for is
    /// then unexplained.
    pub fn retract(&mut self, is_to_blame: impl Fn(Cause) -> bool) {
        let blamed = self.instances.iter().rfind(|(cause, _)| is_to_blame(*cause));
        let (cause, example) =
            blamed.or(self.instances.last()).cloned().expect("only a cause rejects a right sample");
        self.explanations.remove(cause.name());
        self.add_unexplained(example);
    }

    /// The failure, if there was one.
    pub fn close(self) -> Option<Example> {
        let without_example =
            (Failure { class: RuleClass::Disputed, ..Failure::default() }, Evidence::default());
        let (example, evidence) = self.best.map_or(without_example, |(example, _)| example);
        let causes: Vec<_> = self.explanations.keys().cloned().collect();
        let failure = Failure { causes, explanations: self.explanations, bad: self.bad, ..example };
        (!failure.causes.is_empty()).then_some((failure, evidence))
    }
}
