//! Puts the most different cases first.
//!
//! Each stage has something to cover. It takes the case that covers the most of what is left for
//! its cost, again and again, until nothing is left.

use std::collections::BinaryHeap;
use std::iter;

use super::candidates::{Candidate, Candidates};
use super::coverage::{PairSet, ValueNumber, pairs};
use crate::expand::CaseAddress;

/// After the stages, each batch of cases is this many times as large as all before it.
const BATCH_GROWTH: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Every test, operation, image type and format.
    Basics,
    /// Every value of every axis.
    Values,
    /// Every pair of the values that tell a case from the others.
    OwnPairs,
    /// Every pair of values, defaults included.
    AllPairs,
    /// The pairs of `OwnPairs` once more, in other cases.
    OwnPairsAgain,
}

impl Stage {
    const ALL: [Self; 6] = [
        Self::Basics,
        Self::Values,
        Self::OwnPairs,
        Self::AllPairs,
        Self::OwnPairsAgain,
        Self::OwnPairsAgain,
    ];

    /// Calls `visit` on what the case covers. A value alone is its pair with itself.
    fn visit(self, case: &Candidate, visit: impl FnMut([ValueNumber; 2])) {
        match self {
            Self::Basics => case.basics.iter().map(|&value| [value; 2]).for_each(visit),
            Self::Values => case.values.iter().map(|&value| [value; 2]).for_each(visit),
            Self::OwnPairs | Self::OwnPairsAgain => pairs(&case.own_values).for_each(visit),
            Self::AllPairs => pairs(&case.values).for_each(visit),
        }
    }
}

/// The cases of this shard, lazily. Skips come first, since they take no time, and known crashes
/// and hangs last.
/// The order is that of all shards together, so that these share the first cases out among them.
pub fn most_different_first(all: &Candidates) -> impl Iterator<Item = &CaseAddress> {
    let mut picker = Picker::new(all);
    let mut stages = Stage::ALL.into_iter();
    let batches = iter::from_fn(move || {
        let start = picker.taken.len();
        match stages.next() {
            Some(stage) => picker.cover(stage),
            None if start == all.runnable.len() => return None,
            None => picker.sample(),
        }
        Some(picker.taken[start..].to_vec())
    });
    let picked = batches.flatten().map(|position| &all.runnable[position].address);
    all.skipped.iter().chain(picked).chain(&all.fatal).filter(|address| address.is_in_shard)
}

struct Picker<'a> {
    cases: &'a [Candidate],
    /// Positions among `cases`, in their order.
    taken: Vec<usize>,
    is_taken: Vec<bool>,
    /// The cases of each kernel, until one of them is taken.
    unbuilt: Vec<Option<Vec<usize>>>,
}

impl<'a> Picker<'a> {
    fn new(all: &'a Candidates) -> Self {
        let mut unbuilt = vec![Some(Vec::new()); all.kernels];
        for (position, case) in all.runnable.iter().enumerate() {
            unbuilt[case.kernel].get_or_insert_default().push(position);
        }
        Self {
            cases: &all.runnable,
            taken: Vec::new(),
            is_taken: vec![false; all.runnable.len()],
            unbuilt,
        }
    }

    /// How much the case would add to `covered` for its cost, as a number that sorts; `None` if
    /// nothing.
    fn worth(&self, position: usize, stage: Stage, covered: &PairSet) -> Option<(u32, u64, usize)> {
        let (case, mut gain) = (&self.cases[position], 0);
        if !self.is_taken[position] {
            stage.visit(case, |pair| gain += u32::from(!covered.contains(pair)));
        }
        let build = if self.unbuilt[case.kernel].is_some() { case.cost.build } else { 0.0 };
        // The bits of positive floats sort as the floats do. The seed breaks ties.
        (gain > 0)
            .then(|| ((gain as f32 / (case.cost.run + build)).to_bits(), case.random, position))
    }

    fn cover(&mut self, stage: Stage) {
        let mut covered = PairSet::default();
        for &position in self.taken.iter().filter(|_| stage != Stage::OwnPairsAgain) {
            stage.visit(&self.cases[position], |pair| _ = covered.insert(pair));
        }
        let mut heap = BinaryHeap::from_iter(
            (0..self.cases.len()).filter_map(|it| self.worth(it, stage, &covered)),
        );
        // A case's worth only falls, except when its kernel is built. So the heap holds upper bounds.
        while let Some((.., position)) = heap.pop() {
            let Some(worth) = self.worth(position, stage, &covered) else { continue };
            if heap.peek().is_some_and(|next| *next > worth) {
                heap.push(worth);
                continue;
            }
            stage.visit(&self.cases[position], |pair| _ = covered.insert(pair));
            self.take(position);
            let now_cheaper = self.unbuilt[self.cases[position].kernel].take().unwrap_or_default();
            heap.extend(now_cheaper.into_iter().filter_map(|it| self.worth(it, stage, &covered)));
        }
    }

    /// Takes a random batch of the other cases. Those of a kernel stay together, since a worker
    /// keeps only so many programs.
    fn sample(&mut self) {
        let mut left =
            Vec::from_iter((0..self.cases.len()).filter(|&position| !self.is_taken[position]));
        left.sort_by_key(|&position| self.cases[position].random);
        left.truncate(BATCH_GROWTH * self.taken.len());
        let mut ranks = vec![usize::MAX; self.unbuilt.len()];
        for (rank, &position) in left.iter().enumerate().rev() {
            ranks[self.cases[position].kernel] = rank;
        }
        left.sort_by_key(|&position| ranks[self.cases[position].kernel]);
        left.into_iter().for_each(|position| self.take(position));
    }

    fn take(&mut self, position: usize) {
        self.is_taken[position] = true;
        self.taken.push(position);
    }
}
