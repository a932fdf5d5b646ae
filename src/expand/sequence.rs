//! What expansion does for `op = "sequence"`: which sequences drop out, and which steps a case
//! does without.

use std::sync::Arc;

use super::drops::{self, DropRule};
use super::fit::PinnedValues;
use super::partial::PartialCase;
use crate::case::{Case, LeftOut};
use crate::ops::sequence::{self, Undefined};
use crate::plan::value::Op;
use crate::plan::{Chosen, Condition, PlanAxis, Rule, Test, Value};

/// Stands for the validator's rules in counts and messages.
pub static UNDEFINED: DropRule =
    drops::untestable(PlanAxis::Step, &["steps"], "the sequence is undefined", |_, _| false);

/// Refuses a sequence that is undefined, or has a kernel that would drop out as a single operation.
pub fn check(partial: &PartialCase) -> Result<(), Undefined> {
    let (sweep, unjudgeable) = (partial.sweep, [false; 2]);
    if partial.unjudgeable[0] {
        return Ok(());
    }
    for (origin, case) in sequence::check(&partial.case)? {
        let pins = &PinnedValues::new(&case.pinned, case.op);
        let single = PartialCase {
            sweep,
            chosen: Chosen::absent(),
            case,
            pins,
            target: 0,
            vars: 0,
            combination: 0,
            unjudgeable,
        };
        let is_let_through =
            |rule: &DropRule| rule.refused_by_driver && !single.case.expect_error.is_empty();
        let rules = drops::RULES.iter().filter(|rule| !is_let_through(rule) && rule.is_for_steps());
        if let Some(rule) = rules.into_iter().find(|rule| (rule.is_broken)(&single, &single.case)) {
            let subject = format!("step {origin} ({})", single.case.op);
            return Err(Undefined { subject, rule: rule.text, step: Some(origin), other: None });
        }
    }
    Ok(())
}

/// The case itself or, for a sequence, the single operations of its steps that have templates.
pub fn template_cases(case: Case) -> Vec<Case> {
    if case.op != Op::Sequence {
        return vec![case];
    }
    let kernels = sequence::check(&case).unwrap_or_default().into_iter();
    let kernels = kernels.filter(|(_, kernel)| kernel.template.is_some());
    kernels
        .map(move |(origin, kernel)| Case { id: format!("{}, step {origin}", case.id), ..kernel })
        .collect()
}

/// Whether a rule is about every sequence that has some steps or features. It keeps them out of a
/// generated case, and is not about its verdict.
pub fn is_about_contents(rule: &Rule) -> bool {
    rule.cases.is_none()
        && rule.expect.is_some()
        && Condition::any_on_steps_or_features(&rule.conditions)
}

/// Whether a rule sets only a tolerance, and for reads of the image type and format of a sequence. Its
/// other conditions do not count, since each step has its own sampler.
pub fn loosens_reads(rule: &Rule, chosen: &Chosen) -> bool {
    let holds = |condition: &Condition| match condition.axis {
        PlanAxis::Op => condition.choices.iter().any(|it| it.value == Value::Op(Op::Read)),
        PlanAxis::Image | PlanAxis::Order | PlanAxis::Type | PlanAxis::Step | PlanAxis::Using => {
            condition.holds(chosen)
        }
        _ => true,
    };
    rule.expect.is_none() && rule.cases.is_none() && rule.conditions.iter().all(holds)
}

/// The steps that a case does without. `rules` are those of its plan that do not match the case itself.
pub fn left_out<'a>(
    case: &Case,
    test: &Test,
    rules: impl Iterator<Item = &'a Rule>,
) -> Arc<[LeftOut]> {
    let rules = rules.filter(|rule| rule.expect.is_some() && rule.cases.is_none());
    let known = rules.map(|rule| LeftOut {
        conditions: rule.conditions.clone(),
        causes: rule.causes.clone(),
        reason: rule.reason.clone(),
    });
    let excluded =
        test.exclude.iter().filter(|table| case.is_generated() && Condition::any_on_steps(table));
    let excluded = excluded.map(|table| {
        let choices = table.iter().flat_map(|condition| &condition.choices);
        let words = Vec::from_iter(choices.map(|choice| &*choice.word)).join(", ");
        let reason = format!("The steps that `exclude` names: {words}");
        LeftOut { conditions: table.clone(), causes: Vec::new(), reason }
    });
    known.chain(excluded).collect()
}
