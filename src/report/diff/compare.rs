//! Sorts the cases of two runs by how they changed.

use std::collections::BTreeSet;

use crate::findings::{CaseIndex, Finding, Scope, Symptom, rules_out_others};
use crate::journal::CaseRecord;
use crate::outcome::{Outcome, is_unnamed};
use crate::report::merge::Run;
use crate::report::overlay::{bound_for, extent_of};
use crate::verdict::bound;

words! {
    /// How some cases came to have a symptom.
    pub enum Worsening { Broke, NewCause, Grew, NewCase }
}

words! {
    /// How some cases came to run in only one of the runs.
    pub enum Absence { Vanished, SkippedNow, Appeared, NoLongerSkipped }
}

/// One of the two runs, able to look its cases up in the other.
pub struct Side<'a> {
    pub run: &'a Run<'a>,
    pub case_index: CaseIndex<'a>,
    other: &'a Run<'a>,
}

impl<'a> Side<'a> {
    pub fn counterpart(&self, case: &CaseRecord) -> Option<&'a CaseRecord> {
        let cases = &self.other.cases;
        cases.binary_search_by_key(&&case.id, |other| &other.id).ok().map(|row| cases[row])
    }

    pub fn other_outcome(&self, case: &CaseRecord) -> Option<Outcome> {
        self.counterpart(case).map(|counterpart| counterpart.observation.outcome)
    }

    pub fn cases(&self, rows: &[usize]) -> impl Iterator<Item = &'a CaseRecord> {
        rows.iter().map(|&row| self.case_index.cases[row])
    }

    /// What tells `rows`, which ascend, from the side's other cases.
    pub fn scope(&self, rows: &[usize]) -> Scope {
        let others =
            (0..self.case_index.cases.len()).filter(|row| rows.binary_search(row).is_err());
        self.case_index.tell_apart(rows, &Vec::from_iter(others))
    }

    /// A case that the other run's budget did not reach is not compared.
    fn is_compared(&self, case: &CaseRecord) -> bool {
        !self.other.is_cut_by_budget() || self.counterpart(case).is_some()
    }

    fn count(&self, wanted: impl Fn(&CaseRecord) -> bool) -> usize {
        self.run.count(|case| self.is_compared(case) && wanted(case))
    }
}

/// Counts of cases.
#[derive(serde::Serialize)]
pub struct Totals {
    pub passes_lost: usize,
    pub new_or_worse: usize,
    pub fixed: usize,
    pub same_outcome: usize,
    /// Those that the other run's budget did not reach.
    pub not_compared: usize,
}

pub struct Diff<'a> {
    pub(super) old: Side<'a>,
    pub(super) new: Side<'a>,
    /// The rows of their findings are the new side's.
    pub(super) worse: [(Worsening, Vec<Finding<'a>>); 4],
    pub(super) totals: Totals,
}

impl<'a> Diff<'a> {
    pub fn new(before: &'a Run<'a>, after: &'a Run<'a>) -> Self {
        use Outcome::{Crash, Fail, Pass, Skip, Timeout};
        type IsReported = fn(&CaseRecord, Symptom, Option<&CaseRecord>) -> bool;

        let side =
            |run: &'a Run<'a>, other| Side { run, case_index: CaseIndex::new(&run.cases), other };
        let (old, new) = (side(before, after), side(after, before));
        let sections: [(_, &[_], IsReported); 4] = [
            (Worsening::Broke, &[Some(Pass)], is_new),
            (Worsening::NewCause, &[Some(Fail), Some(Crash), Some(Timeout)], is_new),
            (Worsening::Grew, &[Some(Fail)], has_grown),
            (Worsening::NewCase, &[Some(Skip), None], is_new),
        ];
        let worse = sections.map(|(worsening, formerly, counts)| {
            let findings = new.case_index.findings(|case, symptom| {
                new.is_compared(case)
                    && formerly.contains(&new.other_outcome(case))
                    && counts(case, symptom, new.counterpart(case))
            });
            (worsening, findings)
        });

        let failing = worse.iter().flat_map(|(_, findings)| findings).flat_map(|it| &it.rows);
        let passes = |case: &CaseRecord| old.other_outcome(case) == Some(Pass);
        let totals = Totals {
            passes_lost: old.count(|case| case.observation.outcome == Pass && !passes(case)),
            new_or_worse: BTreeSet::from_iter(failing).len(),
            fixed: old.count(|case| !Symptom::of(case).is_empty() && passes(case)),
            same_outcome: old
                .count(|case| old.other_outcome(case) == Some(case.observation.outcome)),
            not_compared: [&old, &new]
                .map(|side| side.run.count(|case| !side.is_compared(case)))
                .iter()
                .sum(),
        };
        Self { old, new, worse, totals }
    }

    /// Whether both runs are complete, no pass was lost, and no failure is new or worse.
    pub fn is_no_worse(&self) -> bool {
        self.incompleteness().is_none() && self.totals.passes_lost + self.totals.new_or_worse == 0
    }

    /// Why the comparison may have missed something, if it may.
    pub(super) fn incompleteness(&self) -> Option<&'static str> {
        let ran = |outcome| outcome != Outcome::Skip;
        let both_ran = |case: &CaseRecord| {
            ran(case.observation.outcome) && self.old.other_outcome(case).is_some_and(ran)
        };
        if self.old.run.incompleteness().or(self.new.run.incompleteness()).is_some() {
            Some("only the cases that ran were compared")
        } else {
            (self.totals.not_compared > 0 && self.old.count(both_ran) == 0)
                .then_some("no case ran in both")
        }
    }

    /// The symptoms of the old side that are gone. One that a worse failure may now hide does not
    /// count.
    pub(super) fn fixes(&self) -> Vec<Finding<'a>> {
        self.old.case_index.findings(|case, symptom| {
            self.old.counterpart(case).is_some_and(|counterpart| {
                rules_out_others(counterpart, Some(case))
                    && !Symptom::of(counterpart).contains(&symptom)
            })
        })
    }

    /// Each group with the side on which its cases ran, and their rows there.
    pub(super) fn absences(&self) -> impl Iterator<Item = (Absence, &Side<'a>, Vec<usize>)> {
        Absence::ALL.iter().map(|&absence| {
            let (side, other_outcome) = match absence {
                Absence::Vanished => (&self.old, None),
                Absence::SkippedNow => (&self.old, Some(Outcome::Skip)),
                Absence::Appeared => (&self.new, None),
                Absence::NoLongerSkipped => (&self.new, Some(Outcome::Skip)),
            };
            let rows = side.case_index.rows(|case| {
                side.is_compared(case)
                    && side.other_outcome(case) == other_outcome
                    && other_outcome != Some(case.observation.outcome)
            });
            (absence, side, rows)
        })
    }
}

/// Whether `symptom` is new to the case. `wrong_texel` and `unexplained` count as one, since the
/// random data decide which of them a fault shows as.
fn is_new(_: &CaseRecord, symptom: Symptom, before: Option<&CaseRecord>) -> bool {
    let is_same =
        |old: &Symptom| *old == symptom || is_unnamed(old.cause) && is_unnamed(symptom.cause);
    !before.is_some_and(|before| Symptom::of(before).iter().any(is_same))
}

/// Whether a symptom that the case had `before` is past the rule that would have accepted it then.
fn has_grown(case: &CaseRecord, symptom: Symptom, before: Option<&CaseRecord>) -> bool {
    let Some(before) = before.filter(|_| !is_new(case, symptom, before)) else { return false };
    let cause = symptom.cause;
    let [old, new] = [before, case].map(|it| it.observation.failure.as_ref()?.about.get(cause));
    let is_past_bound = || {
        let earlier = extent_of(before, cause).filter(|extent| !extent.is_partial)?;
        let bound = bound_for(before, cause, earlier);
        bound::excess(bound, extent_of(case, cause)?, case.observation.samples)
    };
    old.zip(new).is_some_and(|(old, new)| !new.is_subset(old)) || is_past_bound().is_some()
}
