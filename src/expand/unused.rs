//! Finds the selection arguments that have no effect. They are likely typos, so each gets a
//! warning.

use std::collections::BTreeSet;

use super::partial::PartialCase;
use super::selection::Selection;
use crate::plan::{PlanAxis, Resolved, Test, normalize};

/// Each `--set` and `--tag` that no test of `suite` has a use for, in words.
pub fn sets_and_tags(selection: &Selection, suite: &Resolved) -> Vec<String> {
    let tests = || suite.tests.iter().map(|resolved| &resolved.test);
    let set_op = selection.set.iter().any(|set| set.condition.axis == PlanAxis::Op);
    let applies =
        |axis: PlanAxis| tests().flat_map(Test::ops).any(|op| axis.row().ops.contains(&op));
    let sets = selection.set.iter().filter(|set| !set_op && !applies(set.condition.axis));

    let known = BTreeSet::from_iter(tests().flat_map(|test| &test.tags).map(String::as_str));
    let choices = match known.is_empty() {
        true => String::new(),
        false => format!("; the tags are {}", Vec::from_iter(known.clone()).join(", ")),
    };
    let tags = selection.tags.iter().filter(|tag| !known.contains(normalize(tag).as_str()));
    sets.map(|set| format!("--set {} applies to no test's operation", set.axis))
        .chain(tags.map(|tag| format!("no test has the tag `{}`{choices}", tag.trim())))
        .collect()
}

/// The `--case` globs and `--where` values that no selected case has matched so far.
pub struct Unmatched<'a> {
    selection: &'a Selection,
    /// Positions among the globs.
    globs: BTreeSet<usize>,
    /// For each `--where`, positions among its values.
    values: Vec<BTreeSet<usize>>,
    id: String,
}

impl<'a> Unmatched<'a> {
    pub fn new(selection: &'a Selection) -> Self {
        // A value of `AXIS!=V` that no case has leaves nothing untested.
        let values = selection
            .conditions
            .iter()
            .map(|it| (0..it.values.len()).filter(|_| !it.is_negated).collect());
        let globs = (0..selection.patterns.len()).collect();
        Self { selection, globs, values: values.collect(), id: String::new() }
    }

    /// How many globs and values are still unmatched.
    pub fn count(&self) -> usize {
        self.globs.len() + self.values.iter().map(BTreeSet::len).sum::<usize>()
    }

    /// How many unmatched globs cannot match any case of the test with this ID.
    pub fn count_for_other_tests(&self, test: &str) -> usize {
        let start = format!("{test}.");
        let own = self.selection.cases.iter().flat_map(|globs| globs.perhaps_matching(&start));
        self.globs.len() - own.filter(|position| self.globs.contains(position)).count()
    }

    pub fn match_case(&mut self, partial: &PartialCase) {
        let arguments = self.selection.conditions.iter().zip(&mut self.values);
        for (argument, values) in arguments.filter(|(_, values)| !values.is_empty()) {
            for position in argument.condition.matching(&partial.chosen) {
                values.remove(&argument.origins[position]);
            }
        }
        if !self.globs.is_empty() {
            let mut id = std::mem::take(&mut self.id);
            partial.write_id(&mut id);
            self.match_id(&id);
            self.id = id;
        }
    }

    pub fn match_id(&mut self, id: &str) {
        for position in self.selection.cases.iter().flat_map(|globs| globs.matching(id)) {
            self.globs.remove(&position);
        }
    }

    /// A warning for each glob and value that is still unmatched.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let Selection { patterns, conditions, .. } = self.selection;
        let globs = self.globs.iter().map(|&at| format!("--case {}", patterns[at]));
        let values = conditions.iter().zip(&self.values).flat_map(|(argument, values)| {
            values.iter().map(|&at| format!("--where {}={}", argument.axis, argument.values[at]))
        });
        globs.chain(values).map(|argument| format!("{argument} selects no case"))
    }
}
