//! Finds the rules that match a case.

use xxhash_rust::xxh3::xxh3_64;

use super::sequence::{is_about_contents, loosens_reads};
use crate::plan::value::Op;
use crate::plan::{Chosen, Globs, HashIndex, PlanAxis, Rule, Value};

/// Rules that list exact IDs are indexed by ID, so that a case is not tried against them all.
pub struct RuleIndex<'a> {
    pub all: &'a [Rule],
    by_id: HashIndex,
}

impl<'a> RuleIndex<'a> {
    pub fn new(all: &'a [Rule]) -> Self {
        let (mut listed, mut others) = (Vec::new(), Vec::new());
        for (position, rule) in all.iter().enumerate() {
            match rule.cases.as_ref().and_then(Globs::exact_ids) {
                Some(ids) => listed.extend(ids.map(|id| (xxh3_64(id.as_bytes()), position))),
                None => others.push(position),
            }
        }
        Self { all, by_id: HashIndex::new(listed, others) }
    }

    /// The positions of the rules that match the case, ascending, among those that `apply`.
    pub fn matching(&self, id: &str, chosen: &Chosen, apply: impl Fn(usize) -> bool) -> Vec<usize> {
        let matches = |&position: &usize| {
            let rule = &self.all[position];
            apply(position)
                && !(is_generated(chosen) && is_about_contents(rule))
                && (rule.matches(id, chosen) || is_sequence(chosen) && loosens_reads(rule, chosen))
        };
        let mut rules =
            Vec::from_iter(self.by_id.candidates(xxh3_64(id.as_bytes())).filter(matches));
        rules.sort_unstable();
        if self.names_written_sequence(&rules, chosen) {
            rules.retain(|&position| !is_about_contents(&self.all[position]));
        }
        rules
    }

    /// A rule that names a written sequence is there to see its steps go wrong, so the rules for
    /// those steps do not apply.
    pub(super) fn names_written_sequence(&self, rules: &[usize], chosen: &Chosen) -> bool {
        is_sequence(chosen)
            && !is_generated(chosen)
            && rules.iter().any(|&it| self.all[it].cases.is_some())
    }
}

fn is_sequence(chosen: &Chosen) -> bool {
    chosen.on(PlanAxis::Op).value == Value::Op(Op::Sequence)
}

fn is_generated(chosen: &Chosen) -> bool {
    chosen.on(PlanAxis::Using).value != Value::Absent
}
