//! The cases that may have taken a board down.
//!
//! A lost link is no result. Each case that the board had at the time becomes a suspect, and runs
//! again alone. If the link is lost again while it does, that is its failure.

use std::borrow::Borrow;
use std::collections::{HashSet, VecDeque};

use super::queue::QueuedCase;
use crate::case::Case;

pub struct Suspects<J> {
    names: HashSet<String>,
    /// Those that no worker has.
    pub waiting: VecDeque<QueuedCase<J>>,
}

/// A hunt runs one ID on many seeds.
fn name(case: &Case) -> String {
    case.seed.map_or_else(|| case.id.clone(), |seed| format!("{} --seed {seed}", case.id))
}

impl<J: Borrow<Case>> Suspects<J> {
    pub fn new() -> Self {
        Self { names: HashSet::new(), waiting: VecDeque::new() }
    }

    /// Returns the name that it goes by.
    pub fn add(&mut self, entry: QueuedCase<J>) -> String {
        let name = name(entry.job.borrow());
        self.names.insert(name.clone());
        self.waiting.push_back(entry);
        name
    }

    /// Takes over the suspects of an earlier part of the run.
    pub fn remember(&mut self, names: impl IntoIterator<Item = String>) {
        self.names.extend(names);
    }

    pub fn contains(&self, case: &Case) -> bool {
        !self.names.is_empty() && self.names.contains(&name(case))
    }

    /// For a case that has a result.
    pub fn remove(&mut self, case: &Case) {
        self.names.remove(&name(case));
    }
}
