//! Builds up a case's failure: its causes in words, its extent, and the best example of it.

use std::collections::{BTreeMap, BTreeSet};

use crate::outcome::{Evidence, Extent, Failure, RuleClass, UNEXPLAINED, is_unnamed};
use crate::reference::Cause;

/// One wrong sample, as it is reported.
pub type Example = (Failure, Evidence);

/// What makes one wrong sample a better example than another, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Priority {
    Known,
    New,
    /// A call returned the wrong status.
    Status,
    Unexplained,
}

pub struct FailureBuilder<'a> {
    /// The causes that rules accept. An example of any other is preferred.
    known: &'a [String],
    /// The wrong samples that the named causes explain.
    pub explained: Extent,
    pub unexplained: Extent,
    explanations: BTreeMap<String, String>,
    about: BTreeMap<String, BTreeSet<String>>,
    /// The sample for which each of the reference's causes was named.
    instances: Vec<(Cause, Example)>,
    best: Option<(Example, Priority)>,
}

impl<'a> FailureBuilder<'a> {
    pub const fn new(known: &'a [String]) -> Self {
        Self {
            known,
            about: BTreeMap::new(),
            explained: Extent::EMPTY,
            unexplained: Extent::EMPTY,
            explanations: BTreeMap::new(),
            instances: Vec::new(),
            best: None,
        }
    }

    pub fn has_causes(&self) -> bool {
        !self.explanations.is_empty()
    }

    pub fn has_unexplained(&self) -> bool {
        self.explanations.keys().any(|cause| is_unnamed(cause))
    }

    /// Names a cause. The first words for it stand.
    pub fn add(&mut self, cause: &str, words: impl Into<String>) {
        self.explanations.entry(cause.into()).or_insert_with(|| words.into());
    }

    /// Records a call or a question that showed `cause`.
    pub fn add_subject(&mut self, cause: &str, subject: &str) {
        self.about.entry(cause.into()).or_default().insert(subject.into());
    }

    /// Makes this instance of `cause` the failure's example, unless it has as good a one.
    pub fn offer(&mut self, cause: &str, (failure, evidence): Example, priority: Priority) {
        let name = if is_unnamed(cause) { UNEXPLAINED } else { cause };
        let priority =
            if self.known.iter().any(|it| it == name) { Priority::Known } else { priority };
        if self.best.as_ref().is_none_or(|(_, best)| *best < priority) {
            let failure = Failure { example_of: Some(cause.into()), ..failure };
            self.best = Some(((failure, evidence), priority));
        }
    }

    pub fn add_instance(&mut self, cause: Cause, words: String, example: Example) {
        self.add(cause.name(), words);
        self.offer(cause.name(), example.clone(), Priority::New);
        self.instances.push((cause, example));
    }

    pub fn add_unexplained(&mut self, example: Example) {
        if !self.has_unexplained() {
            let Failure { got, accepted, .. } = &example.0;
            self.add(UNEXPLAINED, format!("got {got} for {}", accepted.join(" or ")));
            self.offer(UNEXPLAINED, example, Priority::Unexplained);
        }
    }

    /// Replaces the words for the samples that have no named cause, if there are any.
    pub fn reword_unexplained(&mut self, words: Option<String>) {
        let unnamed = self.explanations.iter_mut().find(|(cause, _)| is_unnamed(cause));
        unnamed.into_iter().zip(words).for_each(|((_, own), words)| *own = words);
    }

    /// Withdraws the latest cause that `is_to_blame`, or else the latest, and returns it. The samples
    /// that have been explained so far may have needed it, and so count as unexplained.
    pub fn retract(&mut self, is_to_blame: impl Fn(Cause) -> bool) -> Cause {
        let blamed = self.instances.iter().rposition(|(cause, _)| is_to_blame(*cause));
        let (cause, example) = self.instances.remove(blamed.unwrap_or(self.instances.len() - 1));
        self.explanations.remove(cause.name());
        self.add_unexplained(example);
        self.unexplained.add(std::mem::replace(&mut self.explained, Extent::EMPTY));
        cause
    }

    /// The failure, if there was one.
    pub fn close(self) -> Option<Example> {
        let unexplained = self.has_unexplained().then_some(self.unexplained);
        let without_example =
            (Failure { class: RuleClass::Disputed, ..Failure::default() }, Evidence::default());
        let (example, evidence) = self.best.map_or(without_example, |(example, _)| example);
        let failure = Failure {
            causes: self.explanations.keys().cloned().collect(),
            explanations: self.explanations,
            about: self.about,
            bad: self.explained.samples + self.unexplained.samples,
            explained: Some(self.explained).filter(|extent| extent.samples > 0),
            unexplained,
            ..example
        };
        (!failure.causes.is_empty()).then_some((failure, evidence))
    }
}
