//! A case with the overlays' rules that match it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::partial::PartialCase;
use super::rule_index::RuleIndex;
use super::{drops, sequence};
use crate::case::Case;
use crate::device::FormatCodes;
use crate::outcome::UNEXPLAINED;
use crate::plan::interface::{Relaunch, Subject};
use crate::plan::sequence::Features;
use crate::plan::value::Op;
use crate::plan::{Expect, Key, PlanAxis, Rule, Value};

/// Why a test has no case on a device.
pub const NO_CASE_REASON: &str = "the device lists no format that the test can use";

/// A case, with its axis values and the rules that match it.
#[derive(Clone, Debug)]
pub struct PlannedCase {
    /// Where `case.skip` is set, the case must not run.
    pub case: Case,
    /// The rules that match it, as positions in [`Resolved::rules`](crate::plan::Resolved::rules).
    pub rules: Vec<usize>,
    /// For a written sequence: the features that it uses.
    pub uses: Option<Features>,
    words: Vec<(PlanAxis, Arc<str>)>,
}

impl PlannedCase {
    /// Every axis that applies, as an ID would show it.
    pub fn axes(&self) -> BTreeMap<String, String> {
        self.words().map(|(axis, word)| (axis.to_owned(), word.to_owned())).collect()
    }

    /// The same, in the order of an ID.
    pub fn words(&self) -> impl Iterator<Item = (&str, &str)> {
        self.words.iter().map(|(axis, word)| (axis.name(), &**word))
    }

    /// Whether it is the skipped case that is reported for a test with no case on the device. It
    /// has no axes.
    pub fn is_empty_test(&self) -> bool {
        self.words.is_empty()
    }

    pub(super) fn empty_test(id: String) -> Self {
        let case = Case { id, skip: Some(NO_CASE_REASON.into()), ..Case::default() };
        Self { case, rules: Vec::new(), uses: None, words: Vec::new() }
    }

    /// `of_plan` are the positions of the rules for the case's plan.
    pub(super) fn new(partial: &PartialCase, of_plan: &[usize], index: &RuleIndex) -> Self {
        let (mut case, all) = (complete_case(partial), index.all);
        let rules = index.matching(&case.id, &partial.chosen, |position| {
            of_plan.binary_search(&position).is_ok()
        });
        if case.op == Op::Sequence {
            let others =
                of_plan.iter().filter(|position| !rules.contains(position)).map(|&it| &all[it]);
            let is_named = index.names_written_sequence(&rules, &partial.chosen);
            let others = others.filter(|rule| !(is_named && sequence::is_about_contents(rule)));
            case.left_out = sequence::left_out(&case, &partial.sweep.test, others);
        }
        let matching = rules.iter().map(|&position| &all[position]);

        matching.clone().for_each(|rule| rule.tolerance.apply(&mut case.limits));
        case.known_causes = matching.clone().flat_map(|rule| rule.causes.clone()).collect();
        case.is_bounded = matching.clone().any(|rule| rule.at_most.is_some());
        match Rule::deciding(matching).and_then(|rule| Some((rule.expect?, &rule.reason))) {
            Some((Expect::Skip, reason)) => case.skip = Some(reason.clone()),
            Some((Expect::Fail | Expect::Flaky, _)) => case.known_causes.push(UNEXPLAINED.into()),
            Some((Expect::Crash | Expect::Timeout, _)) => case.is_known_to_be_fatal = true,
            _ => {}
        }

        let words = partial.applying().map(|(axis, choice)| (axis, choice.word.clone())).collect();
        let uses = match partial.chosen.on(PlanAxis::Step).value {
            Value::Steps(_, features) if !case.is_generated() => Some(features),
            _ => None,
        };
        Self { case, rules, uses, words }
    }
}

/// The case, once every axis is chosen, without what overlays' rules add.
pub(super) fn complete_case(partial: &PartialCase) -> Case {
    let (test, mut case) = (&partial.sweep.test, partial.case.clone());
    partial.write_id(&mut case.id);
    if Key::ExpectError.ops().contains(&case.op) {
        case.expect_error.clone_from(&test.expect_error);
        let mut illegal = drops::RULES.iter().filter(|rule| rule.refused_by_driver);
        case.is_illegal =
            !test.expect_error.is_empty() && illegal.any(|rule| (rule.is_broken)(partial, &case));
    }
    if let Some(vars) = partial.test_vars() {
        (case.template, case.vars) = (test.template.clone(), vars.values(partial.vars));
    }
    case.requires.clone_from(&test.requires);
    test.tolerance.apply(&mut case.limits);
    (case.pedantic, case.repeat) = (test.pedantic, test.repeat.unwrap_or(1));
    (case.timeout, case.times_each_repetition) = (test.timeout, test.times_each_repetition);

    // Only the host is asked about such an image, so a case that is about its kernel stays a skip.
    let is_about_kernel = (case.program, case.parameters, case.argument) != Default::default()
        || case.relaunch != Relaunch::None;
    case.lacks_model = partial.unjudgeable[0]
        && case.format.codes.named().is_none()
        && matches!(case.op, Op::Create | Op::Query)
        && case.subject == Subject::Image
        && !is_about_kernel;
    let own = Some(case.format).filter(|_| !case.lacks_model);
    let formats = [own, case.to_image().map(|(_, format)| format)];
    let mut formats = formats.into_iter().zip(partial.unjudgeable);
    case.skip = formats.find_map(|(format, is)| format.filter(|_| is)).map(|format| {
        let FormatCodes(order, ty) = format.codes;
        match format.codes.named() {
            Some(format) => format!("the device lists {format}, which is not a legal format"),
            None => {
                format!("order {order:#X} with type {ty:#X} has no name; [alias] gives one")
            }
        }
    });
    case
}
