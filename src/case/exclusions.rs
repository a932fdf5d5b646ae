//! A test's `exclude`, arranged so that a case is tried against only a few of its tables.

use std::collections::BTreeMap;

use super::order::Order;
use crate::plan::{Axis, ChoiceIndex, Chosen, Condition, Test};

pub struct Exclusions<'a> {
    tables: &'a [Vec<Condition>],
    /// The tables that can be decided at each depth, each under the values of one of its axes.
    by_depth: [Vec<(Axis, ChoiceIndex)>; Axis::ALL.len()],
}

impl<'a> Exclusions<'a> {
    pub fn new(test: &'a Test, order: &Order) -> Self {
        // The axis with the longest sweep tells the tables apart best.
        let length = |axis| test.axes.get(&axis).map_or(1, Vec::len);
        let mut filed = BTreeMap::<_, Vec<_>>::new();
        for (position, table) in test.exclude.iter().enumerate() {
            if let Some(best) = table.iter().max_by_key(|condition| length(condition.axis)) {
                let choices = best.choices.iter().map(|choice| (choice, position));
                filed.entry((order.depth_of(table), best.axis)).or_default().extend(choices);
            }
        }
        let mut exclusions = Self { tables: &test.exclude, by_depth: Default::default() };
        for ((depth, axis), choices) in filed {
            exclusions.by_depth[depth].push((axis, ChoiceIndex::new(choices)));
        }
        exclusions
    }

    /// Whether a table that is decided at `depth` matches.
    pub fn exclude(&self, depth: usize, chosen: &Chosen) -> bool {
        let holds = |table: usize| self.tables[table].iter().all(|it| it.holds(chosen));
        self.by_depth[depth]
            .iter()
            .any(|(axis, index)| index.candidates(chosen.on(*axis)).any(holds))
    }
}
