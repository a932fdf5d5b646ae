//! The cases that may have taken a board down.
//!
//! A lost link is no result. Each case that the board had at the time becomes a suspect, and runs
//! again alone. One that is running at two losses has failed.

use std::borrow::Borrow;
use std::collections::{HashSet, VecDeque};

use super::queue::QueuedCase;
use crate::case::Case;
use crate::journal::LossRecord;

pub struct Suspects<J> {
    all: HashSet<String>,
    /// Those that were running at a loss. The others may have been: their reports are lost with it.
    were_running: HashSet<String>,
    /// Those that no worker has.
    pub waiting: VecDeque<QueuedCase<J>>,
}

/// What a [`LossRecord`] calls a case. A hunt runs one ID on many seeds.
pub fn name(case: &Case) -> String {
    case.seed.map_or_else(|| case.id.clone(), |seed| format!("{} --seed {seed}", case.id))
}

impl<J: Borrow<Case>> Suspects<J> {
    pub fn new() -> Self {
        Self { all: HashSet::new(), were_running: HashSet::new(), waiting: VecDeque::new() }
    }

    pub fn add(&mut self, loss: &LossRecord) {
        self.all.extend(loss.running.iter().chain(&loss.queued).cloned());
        self.were_running.extend(loss.running.iter().cloned());
    }

    pub fn contains(&self, case: &Case) -> bool {
        !self.all.is_empty() && self.all.contains(&name(case))
    }

    pub fn was_running(&self, case: &Case) -> bool {
        self.were_running.contains(&name(case))
    }

    /// The likeliest go first.
    pub fn enqueue(&mut self, entry: QueuedCase<J>) {
        match self.was_running(entry.job.borrow()) {
            true => self.waiting.push_front(entry),
            false => self.waiting.push_back(entry),
        }
    }

    /// For a case that has a result.
    pub fn remove(&mut self, case: &Case) {
        self.all.remove(&name(case));
        self.were_running.remove(&name(case));
    }
}
