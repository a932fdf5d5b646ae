//! Gathers what some runs show of each rule of an overlay.

use std::collections::BTreeSet;

use super::document::{ListKey, OverlayDocument};
use super::evidence::{Evidence, Expectation, Weight};
use crate::findings::RecordMatcher;
use crate::journal::{CaseRecord, RuleRecord};
use crate::outcome::Outcome;
use crate::plan::{
    AxisArgument, BUILTIN, Chosen, Condition, Expect, Globs, Overlay, PlanAxis, Rule,
};
use crate::report::Run;

/// The values that a rule names on one axis, or its `cases`.
pub struct Selector {
    pub key: ListKey,
    /// As they are written.
    pub values: Vec<String>,
    /// Empty for `cases`.
    pub conditions: Vec<Condition>,
    /// By value, and then by expectation.
    pub evidence: Vec<Vec<Evidence>>,
}

impl Selector {
    fn is_exercised(&self) -> bool {
        self.evidence.iter().flatten().all(|evidence| evidence.is_exercised())
    }
}

/// What the runs show of one rule.
pub struct Trial<'a> {
    pub rule: &'a Rule,
    pub expectations: Vec<Expectation<'a>>,
    /// By expectation.
    pub evidence: Vec<Evidence>,
    pub selectors: Vec<Selector>,
    /// Whether it lists its cases by ID, so that each can be judged by itself.
    pub lists_ids: bool,
    /// The cases that show its fault.
    pub showing: Vec<&'a CaseRecord>,
    /// The cases that pass, although it says that they cannot.
    pub passing: BTreeSet<&'a str>,
    /// The positions of the runs in which some of its cases ran, and that have all of them.
    pub runs: BTreeSet<usize>,
}

impl<'a> Trial<'a> {
    /// One for each rule. `is_own` tells the overlay's rules among a run's.
    pub fn all(
        overlay: &'a Overlay,
        document: &OverlayDocument,
        runs: &'a [Run],
        is_own: &dyn Fn(&Run, &RuleRecord) -> bool,
    ) -> Vec<Self> {
        let rules = &overlay.rules;
        let mut trials =
            Vec::from_iter((0..rules.len()).map(|position| Self::new(overlay, position, document)));
        for (number, run) in runs.iter().enumerate() {
            let (mut matcher, is_whole) =
                (RecordMatcher::new(rules, &run.header.device), run.is_whole());
            let has_all = Vec::from_iter(
                trials
                    .iter()
                    .map(|it| it.lists_ids || is_whole && has_all_cases(run, it.rule, is_own)),
            );
            let skips =
                Vec::from_iter(run.header.rules.iter().map(|rule| skip_weight(run, rule, is_own)));
            for &case in &run.cases {
                let outcome = case.observation.outcome;
                let weight = match outcome {
                    Outcome::Skip => case
                        .rules
                        .iter()
                        .rev()
                        .find_map(|&rule| skips[rule])
                        .unwrap_or(Weight::FailureOnly),
                    _ => Weight::Full,
                };
                let (matching, chosen) = matcher.matching(case);
                let deciding = Rule::deciding(matching.iter().map(|&position| &rules[position]));
                for position in matching {
                    let trial = &mut trials[position];
                    trial.add(
                        case,
                        &chosen,
                        if has_all[position] { weight } else { Weight::FailureOnly },
                    );
                    trial
                        .runs
                        .extend((has_all[position] && outcome != Outcome::Skip).then_some(number));
                    if outcome == Outcome::Pass
                        && deciding.is_some_and(|rule| std::ptr::eq(rule, trial.rule))
                    {
                        trial.passing.insert(&case.id);
                    }
                }
            }
        }

        trials
    }

    fn new(overlay: &'a Overlay, position: usize, document: &OverlayDocument) -> Self {
        let rule = &overlay.rules[position];
        let expectations = Expectation::of(rule);
        let selector = |key, values: Vec<String>, conditions| {
            let evidence = vec![vec![Evidence::default(); expectations.len()]; values.len()];
            Selector { key, values, conditions, evidence }
        };
        // `to_origin = [1, 2]` is one value.
        let axes =
            rule.conditions.iter().map(|it| it.axis).filter(|&axis| axis != PlanAxis::ToOrigin);
        let axes = axes.filter_map(|axis| {
            let key = ListKey::Where(axis.name());
            let values = document.list(position, key);
            let parse = |value| {
                AxisArgument::parse("where", &format!("{axis}={value}"), &overlay.aliases).ok()
            };
            let conditions =
                values.iter().map(|value| Some(parse(value)?.condition)).collect::<Option<_>>()?;
            (!values.is_empty()).then(|| selector(key, values, conditions))
        });
        let cases = rule.cases.iter().map(|globs| {
            let patterns = globs.patterns().into_iter().map(|pattern| format!("{pattern:?}"));
            selector(ListKey::Top("cases"), patterns.collect(), Vec::new())
        });
        Self {
            rule,
            selectors: axes.chain(cases).collect(),
            evidence: vec![Evidence::default(); expectations.len()],
            expectations,
            lists_ids: rule.cases.as_ref().and_then(Globs::exact_ids).is_some(),
            showing: Vec::new(),
            passing: BTreeSet::new(),
            runs: BTreeSet::new(),
        }
    }

    fn add(&mut self, case: &'a CaseRecord, chosen: &Chosen, weight: Weight) {
        let add = |evidence: &mut [Evidence]| {
            for (evidence, &expectation) in evidence.iter_mut().zip(&self.expectations) {
                evidence.add(expectation, case, weight);
            }
        };
        add(&mut self.evidence);
        for Selector { conditions, evidence, .. } in &mut self.selectors {
            let globs = self.rule.cases.iter().filter(|_| conditions.is_empty());
            let by_id = globs.flat_map(|globs| globs.matching(&case.id));
            let by_value = (0..conditions.len()).filter(|&value| conditions[value].holds(chosen));
            by_id.chain(by_value).for_each(|value| add(&mut evidence[value]));
        }
        if self.expectations.iter().any(|expectation| expectation.is_met_by(case)) {
            self.showing.push(case);
        }
    }

    /// Whether the runs had cases for every value that the rule names, apart from those of `except`.
    pub fn is_exercised(&self, except: Option<ListKey>) -> bool {
        let counts = |key| Some(key) != except && (!self.lists_ids || key == ListKey::Top("cases"));
        self.selectors.iter().filter(|it| counts(it.key)).all(Selector::is_exercised)
    }
}

/// Whether the run has every case that the rule matches in its plans.
fn has_all_cases(run: &Run, rule: &Rule, is_own: &dyn Fn(&Run, &RuleRecord) -> bool) -> bool {
    let is_same = |it: &&RuleRecord| {
        (&it.reason, &it.causes) == (&rule.reason, &rule.causes) && is_own(run, it)
    };
    let records = || run.header.rules.iter().filter(is_same);
    run.header.selection.is_empty()
        || records().next().is_some() && records().all(|record| record.has_all_cases)
}

/// For a `skip` rule of the run: what the cases that it skips say. Those that the overlay itself or a
/// bundled one always skips may hide a fault, as a crash does.
fn skip_weight(
    run: &Run,
    rule: &RuleRecord,
    is_own: &dyn Fn(&Run, &RuleRecord) -> bool,
) -> Option<Weight> {
    let is_lasting = || rule.origin.starts_with(BUILTIN) || is_own(run, rule);
    (rule.expect.as_deref() == Some(Expect::Skip.name()))
        .then(|| if is_lasting() { Weight::Full } else { Weight::Gap })
}
