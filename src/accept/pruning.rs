//! Removes and narrows the rules whose fault is gone.

use std::collections::BTreeSet;

use toml_edit::{Array, Value};

use super::document::{ListKey, OverlayDocument};
use super::trial::{Selector, Trial};
use crate::expand::is_about_contents;
use crate::journal::RuleRecord;
use crate::plan::{Overlay, Rule};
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

impl Trial<'_> {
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

/// Edits the `document` of `overlay`. Returns what became of each rule that the runs no longer need.
pub fn prune<'a>(
    overlay: &'a Overlay,
    document: &mut OverlayDocument,
    runs: &'a [Run],
    is_own: &dyn Fn(&Run, &RuleRecord) -> bool,
) -> Vec<(&'a Rule, Pruning)> {
    let trials = Trial::all(overlay, document, runs, is_own);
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
