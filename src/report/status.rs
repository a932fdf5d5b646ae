//! Whether a run passed as a whole, and which of the overlays' rules it did not need.

use std::collections::{BTreeMap, BTreeSet};

use super::merge::Run;
use super::wording::skips;
use crate::findings::Symptom;
use crate::journal::{CaseRecord, RuleRecord};
use crate::outcome::Outcome;
use crate::plan::Expect;
use crate::verdict::Verdict;

/// The name of a made-up failing case that marks an incomplete run, in formats that list only
/// cases.
pub const INCOMPLETE: &str = "cltest.incomplete";

/// The overall result of a run, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    AsExpected,
    NothingRan,
    Incomplete,
    Failed,
}

impl Run<'_> {
    /// Whether `case` fails the run.
    pub fn is_failed_by(&self, case: &CaseRecord) -> bool {
        case.verdict == Verdict::Regression
            || (self.header.strict && case.verdict == Verdict::Fixed)
    }

    pub fn status(&self) -> RunStatus {
        let ran = self.count(|case| case.observation.outcome != Outcome::Skip);
        let ran = ran + self.hunt().map_or(0, |hunt| hunt.passed as usize);
        if self.count(|case| self.is_failed_by(case)) > 0 || !self.fixed_causes().is_empty() {
            RunStatus::Failed
        } else if !self.gaps.is_empty() {
            RunStatus::Incomplete
        } else if ran == 0 && !self.may_run_nothing {
            RunStatus::NothingRan
        } else {
            RunStatus::AsExpected
        }
    }

    /// What the run lacks, if anything: cases, shards, or any case that was not skipped.
    pub fn incompleteness(&self) -> Option<String> {
        match self.status() {
            RunStatus::NothingRan => Some("no case ran".to_owned()),
            _ => (!self.gaps.is_empty()).then(|| self.gaps.join("; ")),
        }
    }

    /// Whether it has a result for every case that was selected.
    pub fn is_whole(&self) -> bool {
        self.shard.is_none_or(|[_, n]| n == 1)
            && self.gaps.is_empty()
            && !self.header.is_hunt
            && !self.is_cut_by_budget()
    }

    /// Each `wanted` rule with a cause that none of its cases shows, although some of them ran.
    fn absent_causes(&self, wanted: impl Fn(&RuleRecord) -> bool) -> Vec<String> {
        let rules = &self.header.rules;
        let mut shown = BTreeMap::<usize, BTreeSet<&str>>::new();
        for case in self.cases.iter().filter(|case| case.observation.outcome != Outcome::Skip) {
            for &rule in case.rules.iter().filter(|&&rule| wanted(&rules[rule])) {
                let shown = shown.entry(rule).or_default();
                shown.extend(Symptom::of(case).iter().map(|symptom| symptom.cause));
                shown.extend(case.observation.notes.keys().map(String::as_str));
            }
        }
        let absent = shown.iter().flat_map(|(&rule, shown)| {
            let RuleRecord { origin, causes, reason, .. } = &rules[rule];
            let absent = causes.iter().filter(|cause| !shown.contains(cause.as_str()));
            absent.map(move |cause| format!("{origin}: no case needs {cause} ({reason})"))
        });
        absent.collect()
    }

    /// The causes whose absence fails the run, in words.
    pub fn fixed_causes(&self) -> Vec<String> {
        if self.is_whole() { self.absent_causes(|rule| rule.must_show) } else { Vec::new() }
    }

    /// Tells whether the rule with some reason has kept steps out of sequences.
    pub fn has_left_out(&self) -> impl Fn(&str) -> bool {
        let (left_out, skips) = (self.coverage().left_out, skips(self.cases.iter().copied()));
        move |reason| {
            left_out.contains(reason)
                || skips.iter().any(|(skip, _)| skip.ends_with(&format!(": {reason}")))
        }
    }

    /// The other rules, causes and overrides that nothing needed. Only a run of all cases can tell.
    pub fn stale(&self) -> Vec<String> {
        if !self.is_whole() || !self.header.selection.is_empty() {
            return Vec::new();
        }
        let matched = BTreeSet::from_iter(self.cases.iter().flat_map(|case| &case.rules));
        let rules = self.header.rules.iter().enumerate();
        let has_left_out = self.has_left_out();
        let is_flaky = |it: &RuleRecord| it.expect.as_deref() == Some(Expect::Flaky.name());
        let unmatched = rules.filter(|(index, rule)| {
            !matched.contains(index) && !rule.for_other_plans && !has_left_out(&rule.reason)
        });
        unmatched
            .map(|(_, rule)| format!("{}: the rule matches no case ({})", rule.origin, rule.reason))
            .chain(self.absent_causes(|rule| !rule.must_show && !is_flaky(rule)))
            .chain(self.header.unused_overrides.iter().cloned())
            .collect()
    }
}
