//! The cases of a run.

use std::iter::zip;
use std::sync::OnceLock;

use super::counts::{ExpansionCounts, has_a_case, too_many_dead_ends};
use super::partial::PartialCase;
use super::planned::{PlannedCase, complete_case};
use super::rule_index::RuleIndex;
use super::selection::{Selection, Shard};
use super::sequence::template_cases;
use super::sweep::Sweep;
use super::unused::{self, Unmatched};
use super::walk::{Walk, WalkPath};
use crate::case::Case;
use crate::device::Device;
use crate::kernel;
use crate::plan::value::Op;
use crate::plan::{Parsed, Problems, Resolved, ResolvedTest, bounds};
use crate::reference::Random;

/// The selected cases of some plans on one device.
pub struct Cases {
    pub suite: Resolved,
    device: Option<Device>,
    selection: Selection,
    selected: Vec<SelectedTest>,
    /// In all shards.
    total: u64,
    unused: OnceLock<Vec<String>>,
}

/// A test that may have selected cases.
struct SelectedTest {
    /// Its index in the suite's tests.
    position: usize,
    sweep: Sweep,
    /// Whether it has no case on this device. It is then reported as one skipped case.
    is_empty: bool,
}

/// Takes far less memory than the case that [`Cases::at`] makes of it.
pub struct CaseAddress {
    /// The index among the selected tests.
    test: usize,
    /// `None` for a test that has no case on the device.
    path: Option<WalkPath>,
    pub is_in_shard: bool,
}

/// The ID of the skipped case that is reported for a test with no case on the device.
fn empty_test_id(sweep: &Sweep) -> String {
    format!("{}.no_case", sweep.id)
}

impl Cases {
    /// Counts the cases, and refuses too many. Without a device, `all` is every legal format.
    pub fn new(suite: Resolved, device: Option<&Device>, selection: Selection) -> Parsed<Self> {
        let mut cases = Self::uncounted(suite, device, selection);
        cases.count_within_bounds()?;
        if cases.total == 0 && !cases.selection.set.is_empty() {
            cases.check_set()?;
        }
        Ok(cases)
    }

    /// For plans with more cases than can be counted, from which to [`Cases::draw`].
    pub fn uncounted(mut suite: Resolved, device: Option<&Device>, selection: Selection) -> Self {
        selection.repeat.into_iter().for_each(|repeat| suite.set_repeat(repeat));
        let tests = suite.tests.iter().enumerate().filter(|(_, test)| selection.may_take(test));
        let selected = tests.map(|(position, test)| SelectedTest {
            position,
            sweep: Sweep::new(test, &selection.set, device),
            is_empty: false,
        });
        let (selected, device) = (selected.collect(), device.cloned());
        Self { suite, device, selection, selected, total: 0, unused: OnceLock::new() }
    }

    /// A case of the selected test at this `position`, with every axis chosen at random. `None` if many
    /// tries find none.
    pub fn draw(&self, position: usize, random: &mut Random) -> Option<PlannedCase> {
        const TRIES: usize = 20_000;
        let (test, selected) = self.tests().nth(position)?;
        let (mut walk, index) = (self.walk(&selected.sweep), RuleIndex::new(&self.suite.rules));
        (0..TRIES).find_map(|_| Some(PlannedCase::new(walk.draw(random)?, &test.rules, &index)))
    }

    pub const fn test_count(&self) -> usize {
        self.selected.len()
    }

    fn count_within_bounds(&mut self) -> Parsed<()> {
        self.require_few_steps()?;
        let mut budget = bounds::DEAD_ENDS;
        for index in 0..self.selected.len() {
            let SelectedTest { position, sweep, .. } = &self.selected[index];
            let test = &self.suite.tests[*position];
            let counts =
                ExpansionCounts::count(self.walk(sweep), bounds::CASES + 1 - self.total, budget);
            budget -= counts.dead_ends;
            let is_empty = counts.cases == 0 && self.is_emptied_by_device(sweep, &mut budget);
            self.selected[index].is_empty = is_empty;
            self.total += counts.cases + u64::from(is_empty);
            if self.total > bounds::CASES {
                let message =
                    format!("with this test, the run has more than {} cases", bounds::CASES);
                return Err(test
                    .site
                    .problem(message)
                    .help("narrow a sweep, or select with --where"));
            }
            if budget == 0 {
                return Err(too_many_dead_ends(test));
            }
        }
        Ok(())
    }

    /// Checking a sequence takes long, so their steps are first counted without that.
    fn require_few_steps(&self) -> Parsed<()> {
        let mut left = bounds::ALL_STEPS;
        for (test, selected) in
            self.tests().filter(|(test, _)| test.test.ops().any(|op| op == Op::Sequence))
        {
            let (mut walk, length) = (
                self.walk(&selected.sweep),
                test.sequences.as_ref().map_or(4, |it| it.length() as u64),
            );
            walk.checks_sequences = false;
            let cases = ExpansionCounts::count(walk, left / length + 1, bounds::DEAD_ENDS).cases;
            left = left.checked_sub(cases * length).ok_or_else(|| {
                let message = format!(
                    "with this test, the run's sequences have more than {} steps",
                    bounds::ALL_STEPS
                );
                test.site.problem(message).help("narrow a sweep, or select with --where")
            })?;
        }
        Ok(())
    }

    /// Whether a test has no case on the device at all, and the selection would take one on a device
    /// that listed every format. `--case` may also name the skip itself.
    fn is_emptied_by_device(&self, sweep: &Sweep, budget: &mut u64) -> bool {
        let Some(device) = &self.device else { return false };
        let mut finds_a_case = |device: Option<&Device>, selection: Option<&Selection>| {
            let counts = ExpansionCounts::count(Walk::new(sweep, device, selection), 1, *budget);
            *budget -= counts.dead_ends;
            counts.cases > 0
        };
        if finds_a_case(Some(device), None) {
            return false;
        }
        let globs = self.selection.cases.clone().filter(|it| !it.matches(&empty_test_id(sweep)));
        let conditions = self.selection.conditions.clone();
        let selection = Selection { cases: globs, conditions, ..Selection::default() };
        finds_a_case(None, Some(&selection))
    }

    /// Refuses a `--set` that leaves no test with a case, and names the drop rules responsible.
    fn check_set(&self) -> Parsed<()> {
        let (mut problems, mut budget) = (Problems::default(), bounds::DEAD_ENDS);
        for (test, _) in self.tests() {
            let sweep = Sweep::new(test, &self.selection.set, None);
            match has_a_case(test, &sweep, &mut budget) {
                Ok(()) => return Ok(()),
                Err(problem) => problems.add(problem.help("this is after --set")),
            }
        }
        problems.or(())
    }

    fn tests(&self) -> impl Iterator<Item = (&ResolvedTest, &SelectedTest)> {
        self.selected.iter().map(|selected| (&self.suite.tests[selected.position], selected))
    }

    fn walk<'a>(&'a self, sweep: &'a Sweep) -> Walk<'a> {
        Walk::new(sweep, self.device.as_ref(), Some(&self.selection))
    }

    /// Calls `make` on each case of `shard`, with the index of its test and the walk that is at it.
    /// There is no walk for a test that has no case on the device.
    fn map<'a, T>(
        &'a self,
        shard: Shard,
        make: impl Fn(usize, Option<&Walk>) -> T + 'a,
    ) -> impl Iterator<Item = T> + 'a {
        let mut walks = self.selected.iter().map(|selected| self.walk(&selected.sweep)).enumerate();
        let (mut current, mut positions) = (walks.next(), 0..);
        std::iter::from_fn(move || {
            loop {
                let (test, walk) = current.as_mut()?;
                let is_at_case = walk.next_case().is_some();
                let is_case = is_at_case || self.selected[*test].is_empty;
                let made = (is_case && shard.has(positions.next()?))
                    .then(|| make(*test, is_at_case.then_some(walk)));
                if !is_at_case {
                    current = walks.next();
                }
                if made.is_some() {
                    return made;
                }
            }
        })
    }

    fn shard(&self) -> Shard {
        self.selection.shard.unwrap_or(Shard::WHOLE)
    }

    /// The cases of this shard, lazily, in the same order every time.
    pub fn iter(&self) -> impl Iterator<Item = PlannedCase> + Send + '_ {
        self.planned(self.shard())
    }

    pub fn in_all_shards(&self) -> impl Iterator<Item = PlannedCase> + '_ {
        self.planned(Shard::WHOLE)
    }

    fn planned(&self, shard: Shard) -> impl Iterator<Item = PlannedCase> + Send + '_ {
        let index = RuleIndex::new(&self.suite.rules);
        self.map(shard, move |test, walk| self.plan(test, walk.map(|walk| &walk.partial), &index))
    }

    fn plan(&self, test: usize, partial: Option<&PartialCase>, index: &RuleIndex) -> PlannedCase {
        let SelectedTest { position, sweep, .. } = &self.selected[test];
        match partial {
            Some(partial) => PlannedCase::new(partial, &self.suite.tests[*position].rules, index),
            None => PlannedCase::empty_test(empty_test_id(sweep)),
        }
    }

    /// The cases of all shards, each with its address.
    pub fn with_addresses(&self) -> impl Iterator<Item = (PlannedCase, CaseAddress)> + '_ {
        let index = RuleIndex::new(&self.suite.rules);
        let all = self.map(Shard::WHOLE, move |test, walk| {
            (self.plan(test, walk.map(|walk| &walk.partial), &index), test, walk.map(Walk::path))
        });
        zip(0.., all).map(|(position, (planned, test, path))| {
            (planned, CaseAddress { test, path, is_in_shard: self.shard().has(position) })
        })
    }

    /// The cases at `addresses`, lazily.
    pub fn at<'a>(
        &'a self,
        addresses: impl Iterator<Item = &'a CaseAddress> + 'a,
    ) -> impl Iterator<Item = PlannedCase> + 'a {
        let index = RuleIndex::new(&self.suite.rules);
        addresses.map(move |CaseAddress { test, path, .. }| {
            let mut walk = self.walk(&self.selected[*test].sweep);
            self.plan(*test, path.as_ref().map(|path| walk.follow(path)), &index)
        })
    }

    /// The IDs of [`Cases::iter`], without the cost of building the cases.
    pub fn ids(&self) -> impl Iterator<Item = String> + '_ {
        self.map(self.shard(), |test, walk| {
            let Some(Walk { partial, .. }) = walk else {
                return empty_test_id(&self.selected[test].sweep);
            };
            let mut id = String::with_capacity(256);
            partial.write_id(&mut id);
            id
        })
    }

    /// How many cases [`Cases::iter`] yields.
    pub fn count(&self) -> u64 {
        self.shard().share(self.total)
    }

    /// How many cases all shards have together.
    pub fn count_unsharded(&self) -> u64 {
        self.total
    }

    /// For each rule, whether the shards together have every case that it matches in the plans.
    pub fn has_all_cases_of_rules(&self) -> Vec<bool> {
        let Selection { set, cases, conditions, tags, .. } = &self.selection;
        let rules = self.suite.rules.len();
        if !set.is_empty() || cases.is_none() && conditions.is_empty() && tags.is_empty() {
            return vec![set.is_empty(); rules];
        }
        let counts = |cases: &Self| {
            let mut counts = vec![0_u64; rules];
            cases
                .in_all_shards()
                .flat_map(|planned| planned.rules)
                .for_each(|rule| counts[rule] += 1);
            counts
        };
        match Self::new(self.suite.clone(), self.device.as_ref(), Selection::default()) {
            Ok(all) => {
                zip(counts(self), counts(&all)).map(|(selected, all)| selected == all).collect()
            }
            // The plans are too large to run without a selection.
            Err(_) => vec![false; rules],
        }
    }

    /// Each `--set`, `--tag`, `--case` glob and `--where` value that changes nothing in any shard,
    /// in words. It may walk all the cases once.
    pub fn unused_arguments(&self) -> &[String] {
        self.unused.get_or_init(|| self.find_unused_arguments())
    }

    fn find_unused_arguments(&self) -> Vec<String> {
        let mut unmatched = Unmatched::new(&self.selection);
        for SelectedTest { sweep, is_empty, .. } in &self.selected {
            if *is_empty {
                unmatched.match_id(&empty_test_id(sweep));
            }
            let (mut walk, for_other_tests) =
                (self.walk(sweep), unmatched.count_for_other_tests(&sweep.id));
            while unmatched.count() > for_other_tests
                && let Some(partial) = walk.next_case()
            {
                unmatched.match_case(partial);
            }
        }
        let mut remarks = unused::sets_and_tags(&self.selection, &self.suite);
        remarks.extend(unmatched.remarks());
        remarks
    }

    /// What each selected test expands to and drops, in all shards.
    pub fn expansion_counts(&self) -> impl Iterator<Item = (&ResolvedTest, ExpansionCounts)> {
        let mut budget = bounds::CASES;
        self.tests().map(move |(test, selected)| {
            let mut walk = self.walk(&selected.sweep);
            walk.counts_drops = true;
            let counts = ExpansionCounts::count(walk, u64::MAX, budget);
            budget = budget.saturating_sub(counts.dead_ends);
            (test, ExpansionCounts { is_empty_test: selected.is_empty, ..counts })
        })
    }

    /// Checks the programs of all shards, as far as each test's first error. After this, each
    /// template holds the text of its files.
    pub fn check_templates(&self) -> Parsed<()> {
        kernel::check_cases(self.with_templates().flat_map(|(_, cases)| cases))
    }

    /// Each test with a template of its own, and its cases in all shards.
    pub fn with_templates(
        &self,
    ) -> impl Iterator<Item = (&ResolvedTest, impl Iterator<Item = Case>)> {
        self.tests().filter(|(test, _)| test.test.templates().next().is_some()).map(
            |(test, selected)| {
                let mut walk = self.walk(&selected.sweep);
                let cases = std::iter::from_fn(move || walk.next_case().map(complete_case));
                (test, cases.flat_map(template_cases))
            },
        )
    }
}
