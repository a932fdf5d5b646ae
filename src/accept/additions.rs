//! Finds the failures that no rule accepts yet, and the bounds that they are past.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::findings::{RecordMatcher, Symptom, accepts};
use crate::journal::{CaseRecord, RuleRecord};
use crate::outcome::CLTEST_BUG;
use crate::plan::{AtMost, Overlay, Rule};
use crate::report::Run;
use crate::report::overlay::bound_for;
use crate::verdict::{self, Verdict, bound, bound_of, not_about};

/// The failures of some runs that would still be regressions with an overlay.
#[derive(Default)]
pub struct Regressions<'a> {
    pub ids: BTreeSet<&'a str>,
    /// Those that a further rule would accept: each record, by its address, with a cause.
    unaccepted: HashSet<(*const CaseRecord, &'a str)>,
    /// By position: the bounds that the overlay's rules with a cause need. No other rule can lift one.
    pub bounds: BTreeMap<usize, AtMost>,
}

impl<'a> Regressions<'a> {
    /// `is_own` tells the overlay's rules among a run's. The run's other rules count too.
    pub fn find(
        overlay: &Overlay,
        runs: &'a [Run],
        is_own: &dyn Fn(&Run, &RuleRecord) -> bool,
    ) -> Self {
        let mut found = Self::default();
        for run in runs {
            let is_other =
                Vec::from_iter(run.header.rules.iter().map(|record| !is_own(run, record)));
            let mut matcher = RecordMatcher::new(&overlay.rules, &run.header.device);
            for &case in run.cases.iter().filter(|case| !Symptom::of(case).is_empty()) {
                if case.verdict == Verdict::Regression
                    || case.rules.iter().any(|&rule| !is_other[rule])
                {
                    let others = case
                        .rules
                        .iter()
                        .filter(|&&rule| is_other[rule])
                        .map(|&rule| &run.header.rules[rule]);
                    found.add(case, others, overlay, &matcher.matching(case).0);
                }
            }
        }
        found
    }

    fn add<'r>(
        &mut self,
        case: &'a CaseRecord,
        others: impl Iterator<Item = &'r RuleRecord>,
        overlay: &Overlay,
        own: &[usize],
    ) {
        let says = |words: String| case.past_bounds.iter().any(|line| line.contains(&words));
        let (exceeded, others): (Vec<_>, Vec<_>) =
            others.partition(|it| says(bound_of(&it.origin)) || says(not_about(&it.origin)));
        // Results do not have a rule's bound, only whether the case was within it.
        let within =
            (case.verdict != Verdict::Regression).then_some(AtMost { error: None, percent: None });
        let others = others.into_iter().map(|record| {
            let expect = record.expect.as_ref().and_then(|expect| expect.parse().ok());
            Rule { expect, causes: record.causes.clone(), at_most: within, ..Rule::default() }
        });
        let rules = Vec::from_iter(
            others.chain(own.iter().map(|&position| overlay.rules[position].clone())),
        );
        let all = Vec::from_iter(0..rules.len());

        let is_beyond_rules =
            case.observation.reason.as_ref().is_some_and(|it| it.starts_with(CLTEST_BUG))
                || exceeded.iter().any(|it| !it.causes.is_empty() && says(bound_of(&it.origin)));
        if !is_beyond_rules
            && verdict::judge(&rules, &all, &case.observation).verdict != Verdict::Regression
        {
            return;
        }
        self.ids.insert(&case.id);
        if !is_beyond_rules && !self.raise_bounds(case, overlay, own) {
            let unaccepted =
                Symptom::of(case).into_iter().filter(|&it| !accepts(&rules, &all, case, it));
            self.unaccepted
                .extend(unaccepted.map(|symptom| (std::ptr::from_ref(case), symptom.cause)));
        }
    }

    /// Whether the case is past the bound of one of its `own` rules with a cause.
    fn raise_bounds(&mut self, case: &CaseRecord, overlay: &Overlay, own: &[usize]) -> bool {
        let Some(failure) = &case.observation.failure else { return false };
        let Some(extent) = failure.explained else { return false };
        let samples = case.observation.samples;
        let exceeded = own.iter().filter_map(|&position| {
            let rule = &overlay.rules[position];
            let cause = rule.causes.iter().find(|cause| failure.causes.contains(cause))?;
            let old = rule.at_most.filter(|&old| bound::excess(old, extent, samples).is_some())?;
            Some((position, cause, old))
        });
        let mut is_past = false;
        for (position, cause, old) in exceeded {
            is_past = true;
            // A bound on the error is never dropped, so a wrong NaN or infinity stays a regression.
            if extent.error.is_none() && old.error.is_some() {
                continue;
            }
            let bound = self.bounds.entry(position).or_insert(old);
            if let Some((_, error)) =
                bound.error.zip(extent.error).filter(|(most, error)| error > most)
            {
                bound.error = Some(bound::rounded_up(2.0 * error));
            }
            if bound.percent.is_some_and(|most| extent.percent_of(samples) > most) {
                bound.percent = bound_for(case, cause, extent).percent;
            }
        }
        is_past
    }

    pub fn needs_rule(&self, case: &CaseRecord, symptom: Symptom) -> bool {
        self.unaccepted.contains(&(std::ptr::from_ref(case), symptom.cause))
    }
}
