//! Counts a test's cases and dropped combinations, and refuses a test with no case.

use std::cmp::Reverse;

use super::drops::DropRule;
use super::sequence::UNDEFINED;
use super::sweep::Sweep;
use super::walk::{Walk, WalkStop};
use crate::ops::sequence::Undefined;
use crate::plan::{Parsed, Problems, Resolved, ResolvedTest, bounds};
use crate::program::Origin;

#[derive(Default)]
pub struct ExpansionCounts {
    pub cases: u64,
    pub drops: Vec<DropCount>,
    /// How many combinations were tried and gave no case.
    pub(super) dead_ends: u64,
    /// Whether there were too many drops to count them all.
    pub is_partial: bool,
    /// Whether the test has no case on this device. It is then reported as one skipped case.
    pub is_empty_test: bool,
}

/// The combinations that one rule left out.
pub struct DropCount {
    rule: &'static DropRule,
    /// 0 for a rule that only kept formats out of `all`.
    pub count: u64,
    /// How many axes had been chosen.
    depth: usize,
    /// How the first such combination breaks the rule.
    example: Option<String>,
    /// For a sequence: the first that broke one of the validator's rules.
    undefined: Option<Undefined>,
}

impl DropCount {
    pub fn rule(&self) -> String {
        self.undefined.as_ref().map_or(self.rule.text.into(), Undefined::to_string)
    }
}

impl ExpansionCounts {
    /// Counts until the walk ends, or has met `cases` cases or `dead_ends` dead ends. A walk that
    /// counts drops does not stop at `dead_ends`: from there it counts each pruned branch as one
    /// drop.
    pub(super) fn count(mut walk: Walk, cases: u64, dead_ends: u64) -> Self {
        let mut counts = Self::default();
        while counts.cases < cases {
            if counts.dead_ends >= dead_ends && !counts.is_partial {
                counts.is_partial = true;
                if !std::mem::take(&mut walk.counts_drops) {
                    break;
                }
            }
            let Some(stop) = walk.next() else { break };
            match stop {
                WalkStop::Case => counts.cases += 1,
                WalkStop::Filtered => counts.dead_ends += 1,
                WalkStop::Dropped { rule, depth, of_all } => {
                    counts.add_drop(rule, depth, !of_all, &walk)
                }
            }
        }
        counts.drops.sort_by_key(|drops| Reverse(drops.count));
        counts
    }

    fn add_drop(&mut self, rule: &'static DropRule, depth: usize, is_counted: bool, walk: &Walk) {
        let undefined = walk.undefined.as_ref().filter(|_| std::ptr::eq(rule, &UNDEFINED));
        // A sequence that was checked cost as much as several combinations for each of its steps.
        self.dead_ends +=
            undefined.and(walk.partial.sequences()).map_or(1, |it| 20 * it.length() as u64);
        let is_same =
            |it: &DropCount| it.undefined.as_ref().map(|it| it.rule) == undefined.map(|it| it.rule);
        match self.drops.iter_mut().find(|drops| std::ptr::eq(drops.rule, rule) && is_same(drops)) {
            Some(drops) => drops.count += u64::from(is_counted),
            None => {
                let example = rule
                    .example
                    .filter(|_| !walk.counts_drops)
                    .map(|describe| describe(&walk.partial.case));
                self.drops.push(DropCount {
                    rule,
                    count: is_counted.into(),
                    depth,
                    example,
                    undefined: undefined.cloned(),
                });
            }
        }
    }

    /// The error for a test with no case. It leads with the rule that applied deepest in the walk,
    /// which is the most specific.
    pub(super) fn no_cases_error(mut self, test: &ResolvedTest) -> Problems {
        let only_formats = self.drops.iter().all(|drops| drops.count == 0);
        self.drops.retain(|drops| only_formats || drops.count > 0);
        let is_format_rule = |drops: &DropCount| drops.rule.keys[0] == "type";
        let is_of_object =
            |drops: &DropCount| drops.undefined.as_ref().is_some_and(|it| it.step.is_none());
        self.drops.sort_by_key(|drops| {
            (Reverse(drops.depth), is_format_rule(drops), is_of_object(drops))
        });
        let Some((first @ DropCount { rule, example, undefined, .. }, others)) =
            self.drops.split_first()
        else {
            return test.site.problem(format!("the test `{}` has no cases", test.id));
        };
        let site = rule.keys.iter().find_map(|key| test.test.sites.get(key)).unwrap_or(&test.site);
        let step = match undefined.as_ref().and_then(|it| it.step) {
            Some(Origin::Written(step, _)) => test.sequences.as_ref().and_then(|it| it.site(step)),
            _ => None,
        };
        let mut problem = step.unwrap_or(site).problem(format!(
            "the test `{}` has no cases: {}",
            test.id,
            first.rule()
        ));
        problem = example.iter().fold(problem, Problems::help);
        for other in others.iter().filter(|_| !only_formats) {
            problem = problem.help(format!("other combinations drop out: {}", other.rule()));
        }
        match rule.refused_by_driver && test.test.expect_error.is_empty() {
            true => problem.help("to test that the driver refuses this, set `expect_error`"),
            false => problem,
        }
    }
}

/// Refuses each test that has no case on any device.
pub fn check_tests(suite: &Resolved, problems: &mut Problems) {
    let mut budget = bounds::DEAD_ENDS;
    for test in &suite.tests {
        problems.keep(has_a_case(test, &Sweep::new(test, &[], None), &mut budget));
        if budget == 0 {
            return;
        }
    }
}

/// Checks that the test has a case in some legal format. The dead ends met are taken from `budget`.
pub(super) fn has_a_case(test: &ResolvedTest, sweep: &Sweep, budget: &mut u64) -> Parsed<()> {
    let counts = ExpansionCounts::count(Walk::new(sweep, None, None), 1, *budget);
    *budget -= counts.dead_ends;
    match (counts.cases, *budget) {
        (1.., _) => Ok(()),
        (0, 0) => Err(too_many_dead_ends(test)),
        (0, _) => Err(counts.no_cases_error(test)),
    }
}

pub(super) fn too_many_dead_ends(test: &ResolvedTest) -> Problems {
    let message = format!("more than {} combinations are tried and left out", bounds::DEAD_ENDS);
    test.site.problem(message).help("split this test, so that more of each sweep is legal")
}
