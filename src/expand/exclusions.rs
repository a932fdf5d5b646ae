//! A test's `exclude`, arranged so that a case is tried against only a few of its tables.

use std::collections::BTreeMap;

use super::order::AxisOrder;
use crate::plan::{ChoiceIndex, Chosen, Condition, PlanAxis, Test};

pub struct Exclusions {
    /// For each depth of the walk, the tables that can be decided there, indexed by the values of
    /// one of their axes.
    by_depth: [Vec<(PlanAxis, ChoiceIndex)>; PlanAxis::ALL.len()],
}

impl Exclusions {
    pub fn new(test: &Test) -> Self {
        let order = AxisOrder::of(test);
        // The axis with the longest sweep tells the tables apart best.
        let length = |axis| test.axes.get(&axis).map_or(1, Vec::len);
        let mut filed = BTreeMap::<_, Vec<_>>::new();
        for (position, table) in test.exclude.iter().enumerate() {
            // A generated sequence does without the steps, and is not left out itself.
            if test.sequence.steps.is_none() && Condition::any_on_steps(table) {
                continue;
            }
            if let Some(best) = table.iter().max_by_key(|condition| length(condition.axis)) {
                let choices = best.choices.iter().map(|choice| (choice, position));
                filed.entry((order.depth_of(table), best.axis)).or_default().extend(choices);
            }
        }
        let mut exclusions = Self { by_depth: std::array::from_fn(|_| Vec::new()) };
        for ((depth, axis), choices) in filed {
            exclusions.by_depth[depth].push((axis, ChoiceIndex::new(choices)));
        }
        exclusions
    }

    /// Whether one of `test`'s tables that is decided at `depth` matches.
    pub fn exclude(&self, test: &Test, depth: usize, chosen: &Chosen) -> bool {
        let holds = |table: usize| test.exclude[table].iter().all(|it| it.holds(chosen));
        self.by_depth[depth]
            .iter()
            .any(|(axis, index)| index.candidates(chosen.on(*axis)).any(holds))
    }
}
