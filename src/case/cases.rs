//! The cases of a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Case;
use super::census::{Census, has_a_case, too_many_dead_ends};
use super::point::Point;
use super::selection::{Selection, Shard};
use super::sweep::Sweep;
use super::walk::Walk;
use crate::device::Device;
use crate::plan::{Axis, Expect, Parsed, Problems, Resolved, ResolvedTest, Rule, bounds};

/// The selected cases of some plans on one device.
pub struct Cases {
    pub suite: Resolved,
    device: Option<Device>,
    selection: Selection,
    /// The selected tests, each with its position in the suite.
    sweeps: Vec<(usize, Sweep)>,
    /// In all shards.
    total: u64,
}

/// A case with its place in the plans.
#[derive(Clone, Debug)]
pub struct Planned {
    /// Where `case.skip` is set, the case must not run.
    pub case: Case,
    /// The rules that match it, as positions in [`Resolved::rules`].
    pub rules: Vec<usize>,
    words: Vec<(Axis, Arc<str>)>,
}

impl Planned {
    /// Every axis that applies, as an ID would show it.
    pub fn axes(&self) -> BTreeMap<String, String> {
        self.words.iter().map(|(axis, word)| (axis.to_string(), word.to_string())).collect()
    }

    fn new(point: &Point, all: &[Rule]) -> Self {
        let mut case = point.finish();
        let matches = |&position: &usize| all[position].matches(&case.id, &point.chosen);
        let rules = Vec::from_iter(point.sweep.rules.iter().copied().filter(matches));
        let matching = rules.iter().map(|&position| &all[position]);

        matching.clone().for_each(|rule| rule.tolerance.apply(&mut case.limits));
        let causes = matching.clone().flat_map(|rule| &rule.causes);
        case.known_causes = causes.filter_map(|cause| cause.parse().ok()).collect();
        let skip = Rule::last_word(matching).filter(|rule| rule.expect == Some(Expect::Skip));
        case.skip = skip.map(|rule| rule.reason.clone()).or(case.skip);

        let words = point.applying().map(|(axis, choice)| (axis, choice.word.clone())).collect();
        Self { case, rules, words }
    }
}

impl Cases {
    /// Counts the cases, and refuses too many. Without a device, `all` is every legal format.
    pub fn new(suite: Resolved, device: Option<&Device>, selection: Selection) -> Parsed<Self> {
        let tests = suite.tests.iter().enumerate().filter(|(_, test)| selection.may_take(test));
        let sweeps =
            tests.map(|(position, test)| (position, Sweep::new(test, &selection.set, device)));
        let (sweeps, device) = (sweeps.collect(), device.cloned());
        let mut cases = Self { suite, device, selection, sweeps, total: 0 };
        cases.total = cases.count_within_bounds()?;
        if cases.total == 0 && !cases.selection.set.is_empty() {
            cases.check_set()?;
        }
        Ok(cases)
    }

    fn count_within_bounds(&self) -> Parsed<u64> {
        let (mut total, mut allowance) = (0, bounds::DEAD_ENDS);
        for (test, sweep) in self.tests() {
            let census = Census::take(self.walk(sweep), bounds::CASES + 1 - total, allowance);
            (total, allowance) = (total + census.cases, allowance - census.dead_ends);
            if total > bounds::CASES {
                let message =
                    format!("with this test, the run has more than {} cases", bounds::CASES);
                return Err(test
                    .site
                    .problem(message)
                    .help("narrow a sweep, or select with --where"));
            }
            if allowance == 0 {
                return Err(too_many_dead_ends(test));
            }
        }
        Ok(total)
    }

    /// `--set` may empty some tests. If it empties them all, the rules say why.
    fn check_set(&self) -> Parsed<()> {
        let (mut problems, mut allowance) = (Problems::default(), bounds::DEAD_ENDS);
        for (test, _) in self.tests() {
            let sweep = Sweep::new(test, &self.selection.set, None);
            match has_a_case(test, &sweep, &mut allowance) {
                Ok(()) => return Ok(()),
                Err(problem) => problems.add(problem.help("this is after --set")),
            }
        }
        problems.or(())
    }

    fn tests(&self) -> impl Iterator<Item = (&ResolvedTest, &Sweep)> {
        self.sweeps.iter().map(|(position, sweep)| (&self.suite.tests[*position], sweep))
    }

    fn walk<'a>(&'a self, sweep: &'a Sweep) -> Walk<'a> {
        Walk::new(sweep, self.device.as_ref(), Some(&self.selection))
    }

    /// What `make` gives for each case of this shard.
    fn map<'a, T>(&'a self, make: impl Fn(&Point) -> T + 'a) -> impl Iterator<Item = T> + 'a {
        let mut walks = self.sweeps.iter().map(|(_, sweep)| self.walk(sweep));
        let (mut walk, mut positions) = (walks.next(), 0..);
        std::iter::from_fn(move || {
            loop {
                match walk.as_mut()?.next_case() {
                    Some(point) if self.shard().has(positions.next()?) => return Some(make(point)),
                    Some(_) => {}
                    None => walk = walks.next(),
                }
            }
        })
    }

    fn shard(&self) -> Shard {
        self.selection.shard.unwrap_or(Shard::WHOLE)
    }

    /// The cases of this shard, lazily, in the same order every time.
    pub fn iter(&self) -> impl Iterator<Item = Planned> + Send + '_ {
        self.map(|point| Planned::new(point, &self.suite.rules))
    }

    /// The IDs of [`Cases::iter`], for less work.
    pub fn ids(&self) -> impl Iterator<Item = String> + '_ {
        self.map(|point| {
            let mut id = String::with_capacity(256);
            point.write_id(&mut id);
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

    /// What each selected test expands to and drops, in all shards.
    pub fn census(&self) -> impl Iterator<Item = (&ResolvedTest, Census)> {
        let mut allowance = bounds::CASES;
        self.tests().map(move |(test, sweep)| {
            let mut walk = self.walk(sweep);
            walk.counts_drops = true;
            let census = Census::take(walk, u64::MAX, allowance);
            allowance = allowance.saturating_sub(census.dead_ends);
            (test, census)
        })
    }

    /// For each test with a template of its own, its cases in all shards.
    pub fn with_templates(&self) -> impl Iterator<Item = impl Iterator<Item = Case>> {
        self.tests().filter(|(test, _)| test.test.template.is_some()).map(|(_, sweep)| {
            let mut walk = self.walk(sweep);
            std::iter::from_fn(move || walk.next_case().map(Point::finish))
        })
    }
}
