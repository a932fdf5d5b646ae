//! Finds why samples are wrong, by replaying the reference under hypotheses.

use std::ops::Range;

use super::check::Check;
use crate::reference::{Cause, Causes, Judgement, Model};

/// How many new causes one wrong sample may take to explain.
pub const MOST_AT_ONCE: usize = 3;

/// How many hypotheses are tried on a whole window, beside a fault that has no cause.
const MOST_TRIED: usize = 4;

/// The samples around a wrong one, on which hypotheses are tried.
pub struct Diagnosis<'a> {
    check: &'a dyn Check,
    model: Model,
    sample: usize,
    window: Range<usize>,
}

impl<'a> Diagnosis<'a> {
    pub fn new(check: &'a dyn Check, model: Model, sample: usize) -> Self {
        let window = sample.saturating_sub(256)..check.samples().min(sample + 1024);
        Self { check, model, sample, window }
    }

    fn rejects(&self, causes: Causes, index: usize) -> bool {
        self.check.judge(index, &self.model.with_causes(causes)) == Judgement::Rejected
    }

    fn wrong(&self, causes: Causes) -> impl Iterator<Item = usize> {
        self.window.clone().filter(move |&index| self.rejects(causes, index))
    }

    /// The model's causes with up to `most` more that explain the sample, and are not `refuted`.
    /// Those with `known` causes come first, and then the smallest.
    fn hypotheses(&self, known: Causes, refuted: Causes, most: usize) -> Vec<Causes> {
        let mut suspects = self.check.suspects();
        suspects.extend((self.model.constant != 0.0).then_some(Cause::ConstantTexel));
        suspects.retain(|&cause| !self.model.has(cause) && !refuted.has(cause));
        let mut hypotheses = Vec::new();
        extend(self.model.causes, &suspects, most, &mut hypotheses);
        hypotheses.retain(|&causes| !self.rejects(causes, self.sample));
        hypotheses.sort_by_key(|&causes| (!self.is_known(causes, known), causes.iter().count()));
        hypotheses
    }

    fn is_known(&self, causes: Causes, known: Causes) -> bool {
        causes.iter().all(|cause| known.has(cause) || self.model.has(cause))
    }

    /// Whether `causes` leave fewer of the window's wrong samples than chance would.
    fn is_beyond_chance(&self, causes: Causes, known: Causes, [before, left]: [usize; 2]) -> bool {
        left < before && (self.is_known(causes, known) || before - left > (before / 8).max(3))
    }

    /// Like [`Self::causes`] with up to `most` new ones, beside a fault that has no cause. Such a
    /// fault makes samples wrong in any way, so a hypothesis must also make no right sample wrong.
    pub fn further_causes(&self, known: Causes, refuted: Causes, most: usize) -> Option<Causes> {
        let hypotheses = self.hypotheses(known, refuted, most);
        if self.check.has_sure_causes() || hypotheses.is_empty() {
            return hypotheses.first().copied();
        }
        let before: Vec<_> = self.wrong(self.model.causes).collect();
        hypotheses.into_iter().take(MOST_TRIED).find(|&causes| {
            let mut still_wrong = self.wrong(causes);
            let left = still_wrong
                .try_fold(0, |left, index| before.binary_search(&index).ok().map(|_| left + 1));
            left.is_some_and(|left| self.is_beyond_chance(causes, known, [before.len(), left]))
        })
    }

    /// The model's causes with as few more as explain the sample, `known` ones by preference.
    /// Failing a set that explains the whole window, it is the one that leaves least unexplained.
    pub fn causes(&self, known: Causes) -> Option<Causes> {
        let hypotheses = self.hypotheses(known, Causes::default(), MOST_AT_ONCE);
        hypotheses.iter().copied().find(|&causes| self.wrong(causes).next().is_none()).or_else(
            || {
                let before = self.wrong(self.model.causes).count();
                let fewest = hypotheses.first()?.iter().count();
                let smallest = hypotheses.iter().filter(|causes| causes.iter().count() <= fewest);
                let (left, &best) = smallest
                    .map(|causes| (self.wrong(*causes).count(), causes))
                    .min_by_key(|&(left, _)| left)?;
                self.is_beyond_chance(best, known, [before, left]).then_some(best)
            },
        )
    }

    /// A wrong sample that `causes` explain only with `cause`; one that needs no other, if there is one.
    /// A reproducer looks at it, so it must not be one that only the other causes would make wrong.
    pub fn instance(&self, causes: Causes, cause: Cause) -> usize {
        let others = causes.iter().filter(|&other| other != cause).collect();
        let alone = Causes::default().with(cause);
        let is_explained =
            |&index: &usize| !self.rejects(causes, index) && self.rejects(Causes::default(), index);
        let mut needing = self.wrong(others).filter(is_explained).peekable();
        let first = needing.peek().copied();
        needing.find(|&index| !self.rejects(alone, index)).or(first).unwrap_or(self.sample)
    }
}

/// Collects `base` with each choice of up to `room` of the `suspects`.
fn extend(base: Causes, suspects: &[Cause], room: usize, sets: &mut Vec<Causes>) {
    for (position, &cause) in suspects.iter().enumerate().filter(|_| room > 0) {
        sets.push(base.with(cause));
        extend(base.with(cause), &suspects[position + 1..], room - 1, sets);
    }
}
