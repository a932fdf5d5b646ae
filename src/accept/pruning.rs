//! Removes and narrows the rules whose fault is gone.

use std::collections::BTreeSet;

use toml_edit::{Array, Value};

use super::document::{ListKey, OverlayDocument};
use super::evidence::{Evidence, Expectation, Weight};
use crate::expand::is_about_contents;
use crate::findings::RecordMatcher;
use crate::journal::{CaseRecord, RuleRecord};
use crate::outcome::Outcome;
use crate::plan::{
    AxisArgument, BUILTIN, Chosen, Condition, Expect, Globs, Overlay, PlanAxis, Rule,
};
use crate::report::Run;
use crate::report::overlay::literal;
use crate::text::count;

/// The most removed values of one list that are named.
const NAMED: usize = 3;

pub enum Pruning {
    /// With the lines that the rule had.
    Removed(Vec<String>),
    /// With each change in words.
    Narrowed(Vec<String>),
    /// The runs do not tell whether its fault is still there.
    NotExercised,
}

/// The values that a rule names on one axis, or its `cases`.
struct Selector {
    key: ListKey,
    /// As they are written.
    values: Vec<String>,
    /// Empty for `cases`.
    conditions: Vec<Condition>,
    /// By value, and then by expectation.
    evidence: Vec<Vec<Evidence>>,
}

impl Selector {
    fn is_exercised(&self) -> bool {
        self.evidence.iter().flatten().all(|evidence| evidence.is_exercised())
    }
}

/// What the runs show of one rule.
struct Trial<'a> {
    rule: &'a Rule,
    expectations: Vec<Expectation<'a>>,
    /// By expectation.
    evidence: Vec<Evidence>,
    selectors: Vec<Selector>,
    /// Whether it lists its cases by ID, so that each can be judged by itself.
    lists_ids: bool,
    /// The cases that show its fault.
    showing: Vec<&'a CaseRecord>,
    /// The cases that pass, although it says that they cannot.
    passing: BTreeSet<&'a str>,
    /// The positions of the runs in which some of its cases ran, and that have all of them.
    runs: BTreeSet<usize>,
}

impl<'a> Trial<'a> {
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
            let patterns = globs.patterns().into_iter().map(|(pattern, _)| format!("{pattern:?}"));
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
    fn is_exercised(&self, except: Option<ListKey>) -> bool {
        let counts = |key| Some(key) != except && (!self.lists_ids || key == ListKey::Top("cases"));
        self.selectors.iter().filter(|it| counts(it.key)).all(Selector::is_exercised)
    }

    fn prune(
        &self,
        position: usize,
        document: &mut OverlayDocument,
        leaves_steps_out: bool,
    ) -> Option<Pruning> {
        let is_exercised =
            self.is_exercised(None) && self.evidence.iter().all(|it| it.is_exercised());
        let gone = Vec::from_iter(self.evidence.iter().map(|it| is_exercised && it.is_gone()));
        // A tolerance in the same rule stays, for the same cases.
        let has_tolerance = document.has(position, "tolerance");
        if gone.iter().all(|&is_gone| is_gone) {
            if !has_tolerance {
                return Some(Pruning::Removed(document.remove_rule(position)));
            }
            ["expect", "cause", "about", "at_most"]
                .iter()
                .for_each(|key| document.remove_key(position, key));
            return Some(Pruning::Narrowed(vec!["only its tolerance is left".into()]));
        }

        let mut changes = Vec::from_iter(remove(
            document,
            position,
            ListKey::Top("cause"),
            &self.rule.causes,
            &gone,
        ));
        if is_exercised
            && !self.lists_ids
            && self.showing.iter().all(|case| case.observation.checks_not_run == 0)
        {
            let failures = self.showing.iter().flat_map(|case| &case.observation.failure);
            let subjects = failures
                .flat_map(|failure| self.rule.causes.iter().flat_map(|it| failure.subjects(it)));
            let subjects = BTreeSet::from_iter(subjects.map(|subject| subject.to_lowercase()));
            let gone = Vec::from_iter(
                self.rule.about.iter().map(|it| !subjects.contains(&it.to_lowercase())),
            );
            changes.extend(remove(
                document,
                position,
                ListKey::Top("about"),
                &self.rule.about,
                &gone,
            ));
        }
        let ids = BTreeSet::from_iter(self.showing.iter().map(|case| &*case.id));
        let has_passes = !self.lists_ids && !self.passing.is_subset(&ids);
        if has_passes && is_exercised && !has_tolerance && !leaves_steps_out {
            let mut list = Array::from_iter(
                ids.iter().map(|id| Value::from(literal(id)).decorated("\n    ", "")),
            );
            list.set_trailing_comma(true);
            list.set_trailing("\n");
            document.set(position, "cases", list.into());
            changes.push(format!("only the {} that it still holds for", count(ids.len(), "case")));
        } else if !has_tolerance {
            let narrowable =
                self.selectors.iter().filter(|it| !self.lists_ids || it.conditions.is_empty());
            for Selector { key, values, evidence, .. } in
                narrowable.filter(|it| self.is_exercised(Some(it.key)))
            {
                let gone =
                    Vec::from_iter(evidence.iter().map(|own| own.iter().all(|it| it.is_gone())));
                changes.extend(remove(document, position, *key, values, &gone));
            }
        }
        match changes.is_empty() {
            true => self.showing.is_empty().then_some(Pruning::NotExercised),
            false => Some(Pruning::Narrowed(changes)),
        }
    }
}

/// Removes the `values` of a list that are `gone`, unless that is none or all. Says what it did.
fn remove(
    document: &mut OverlayDocument,
    position: usize,
    key: ListKey,
    values: &[String],
    gone: &[bool],
) -> Option<String> {
    let removed = Vec::from_iter(
        values.iter().zip(gone).filter(|(_, is_gone)| **is_gone).map(|it| it.0.as_str()),
    );
    (1..values.len()).contains(&removed.len()).then(|| {
        let comments = String::from_iter(
            document.remove_values(position, key, gone).iter().map(|it| format!("  {it}")),
        );
        let (ListKey::Top(name) | ListKey::Where(name)) = key;
        let more =
            removed.len().checked_sub(NAMED + 1).map(|more| format!(" and {} more", more + 1));
        format!(
            "without {name} {}{}{comments}",
            removed[..removed.len().min(NAMED)].join(", "),
            more.unwrap_or_default()
        )
    })
}

/// Whether the run has every case that the rule matches in its plans. `is_own` tells the overlay's
/// rules among the run's.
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

/// Edits the `document` of `overlay`. Returns what became of each rule that the runs no longer need.
pub fn prune<'a>(
    overlay: &'a Overlay,
    document: &mut OverlayDocument,
    runs: &'a [Run],
    is_own: &dyn Fn(&Run, &RuleRecord) -> bool,
) -> Vec<(&'a Rule, Pruning)> {
    let rules = &overlay.rules;
    let mut trials =
        Vec::from_iter((0..rules.len()).map(|position| Trial::new(overlay, position, document)));
    for (number, run) in runs.iter().enumerate() {
        let (mut matcher, is_whole) =
            (RecordMatcher::new(rules, &run.header.device), run.is_whole());
        let has_all = Vec::from_iter(
            trials.iter().map(|it| it.lists_ids || is_whole && has_all_cases(run, it.rule, is_own)),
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

    let left_out = Vec::from_iter(runs.iter().map(Run::has_left_out));
    let trials = trials.iter().enumerate().filter(|(_, trial)| {
        !trial.expectations.is_empty()
            && runs.iter().any(|run| trial.rule.matcher.misfit(&run.header.device).is_none())
    });
    let prunings = trials.filter_map(|(position, trial @ Trial { rule, .. })| {
        let leaves_steps_out = left_out.iter().any(|has_left_out| has_left_out(&rule.reason));
        let devices = Vec::from_iter(trial.runs.iter().map(|&run| &runs[run].header.device));
        let has_its_plans = trial.lists_ids
            || document
                .seen_in(position)
                .iter()
                .all(|plan| trial.runs.iter().any(|&run| runs[run].header.plans.contains(plan)));
        let has_its_devices = rule.matcher.names_only(&devices)
            && (rule.matcher.names_one_device() || overlay.matcher.names_only(&devices));
        let pruning = match has_its_devices
            && has_its_plans
            && !(leaves_steps_out && is_about_contents(rule))
        {
            true => trial.prune(position, document, leaves_steps_out),
            false => trial.showing.is_empty().then_some(Pruning::NotExercised),
        };
        Some((*rule, pruning?))
    });
    prunings.collect()
}
