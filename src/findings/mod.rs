//! Groups failures by their cause, and finds the axis values under which each occurs.

mod rules;
mod scope;
mod separate;
mod symptom;
mod table;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use rules::{RecordMatcher, accepts};
pub use scope::{Clause, Scope, TEST};
pub use separate::{Cover, Separator};
use symptom::is_fully_explained;
pub use symptom::{Symptom, rules_out_others};
pub use table::CaseTable;

use crate::journal::{CaseRecord, RuleRecord};
use crate::outcome::{Outcome, is_unnamed};
use crate::reference::Cause;
use crate::verdict::Verdict;

/// With more clauses than this, a scope is harder to read than a rough one.
pub const READABLE_CLAUSES: usize = 3;

/// A short scope may wrongly include one passing case for this many failing ones.
const CASES_PER_EXCEPTION: usize = 40;

/// A condition on test names is dropped if it excludes at most one case for this many failing ones.
const CASES_PER_EXCEPTION_BY_TEST: usize = 10;

/// The cases that share one symptom.
pub struct Finding<'a> {
    pub symptom: Symptom<'a>,
    /// Positions among the cases that were grouped, ascending.
    pub rows: Vec<usize>,
    /// The case that shows the symptom most plainly.
    pub example: &'a CaseRecord,
}

impl<'a> Finding<'a> {
    /// The cause, and what the driver does wrong.
    pub fn title(&self) -> String {
        format!("{}: {}", self.symptom, self.description())
    }

    /// What the driver does wrong. It is the example's explanation, unless that only repeats its
    /// values.
    pub fn description(&self) -> &'a str {
        let instance = self.symptom.instance(self.example);
        let is_informative = |words: &&str| {
            let cause = self.symptom.cause.parse::<Cause>();
            cause.is_ok_and(|it| !it.is_of_sequences()) && !words.starts_with("got ")
        };
        let words = instance.filter(is_informative).unwrap_or(self.symptom.meaning(self.example));
        words.trim_end_matches('.')
    }
}

/// Some cases, ready to be grouped. A row is a position among them.
pub struct CaseIndex<'a> {
    pub cases: &'a [&'a CaseRecord],
    passes: usize,
    /// How many of the passes were read without their axes. See `Journal::read_sampled`.
    without_axes: usize,
    table: OnceCell<CaseTable<'a>>,
}

impl<'a> CaseIndex<'a> {
    pub fn new(cases: &'a [&'a CaseRecord]) -> Self {
        let passes = cases.iter().filter(|case| case.observation.outcome == Outcome::Pass).count();
        let without_axes = cases.iter().filter(|case| lacks_axes(case)).count();
        Self { cases, passes, without_axes, table: OnceCell::new() }
    }

    pub fn table(&self) -> &CaseTable<'a> {
        self.table.get_or_init(|| CaseTable::new(self.cases))
    }

    pub fn rows(&self, wanted: impl Fn(&CaseRecord) -> bool) -> Vec<usize> {
        (0..self.cases.len()).filter(|&row| wanted(self.cases[row])).collect()
    }

    /// Groups the cases by those of their symptoms that count, the largest group first.
    pub fn findings(&self, counts: impl Fn(&CaseRecord, Symptom) -> bool) -> Vec<Finding<'a>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (row, &case) in self.cases.iter().enumerate() {
            for symptom in Symptom::of(case).into_iter().filter(|&symptom| counts(case, symptom)) {
                groups.entry(symptom).or_default().push(row);
            }
        }
        let findings = groups.into_iter().filter_map(|(symptom, rows)| {
            let example = rows
                .iter()
                .map(|&row| self.cases[row])
                .min_by_key(|it| symptom.example_rank(it))?;
            Some(Finding { symptom, rows, example })
        });
        let mut findings: Vec<_> = findings.collect();
        findings.sort_by_key(|finding| Reverse(finding.rows.len()));
        findings
    }

    /// The findings that make regressions, and those that the overlays expect.
    pub fn new_and_known(&self, rules: &[RuleRecord]) -> [Vec<Finding<'a>>; 2] {
        [true, false].map(|new| self.findings(|case, symptom| is_new(case, symptom, rules) == new))
    }

    /// What separates the finding's cases from the passing ones.
    pub fn scope(&self, finding: &Finding) -> Scope {
        let mut unaffected = self.rows(|case| !lacks_axes(case) && is_fully_explained(case));
        unaffected.retain(|row| finding.rows.binary_search(row).is_err());
        let (passing, explained): (Vec<usize>, Vec<usize>) = unaffected
            .iter()
            .partition(|&&row| self.cases[row].observation.outcome == Outcome::Pass);

        // If other faults fail most cases, too few pass to delimit this one. So also try to exclude
        // the cases that other causes fully explain, and fall back if that gives no short scope.
        let strict = Separator { avoided: &explained, ..Separator::new(self.table(), &passing) };
        let rare = self.allowance(finding.rows.len(), CASES_PER_EXCEPTION);
        let mut cover = match strict.in_one_clause(&finding.rows, rare) {
            Some(clause) => Cover { parts: vec![(clause, Vec::new())], rest: Vec::new() },
            None => strict.cover(&finding.rows, READABLE_CLAUSES),
        };
        // A further clause for only a few cases reflects their random data, not the fault.
        let is_chance = cover.parts.iter().skip(1).any(|(_, held)| held.len() <= rare);
        if is_chance || !cover.rest.is_empty() {
            cover = self.short_cover(&finding.rows, &passing);
        }
        for (clause, _) in &mut cover.parts {
            let shorter = clause.without(TEST);
            let allowed =
                self.allowance(self.held(clause, &finding.rows), CASES_PER_EXCEPTION_BY_TEST);
            let passes = self.held(&shorter, &passing);
            let gained = self.held(&shorter, &explained) - self.held(clause, &explained);
            if passes <= allowed.max(self.held(clause, &passing)) && gained <= allowed {
                *clause = shorter;
            }
        }
        self.prune(&mut cover, &finding.rows);
        self.scope_of(cover, &passing)
    }

    fn held(&self, clause: &Clause, rows: &[usize]) -> usize {
        rows.iter().filter(|&&row| clause.holds(self.cases[row])).count()
    }

    /// How many exceptions to allow: one for each `per` of `cases`, scaled by the share of passes
    /// that kept their axes.
    fn allowance(&self, cases: usize, per: usize) -> usize {
        let kept = self.passes - self.without_axes;
        (cases * kept).checked_div(self.passes).unwrap_or(cases) / per
    }

    /// Drops each clause that the others make redundant, and the leftover rows that a clause holds.
    fn prune(&self, cover: &mut Cover, rows: &[usize]) {
        let is_held = |parts: &[(Clause, Vec<usize>)], row: usize| {
            parts.iter().any(|(clause, _)| clause.holds(self.cases[row]))
        };
        for position in (0..cover.parts.len()).rev() {
            let part = cover.parts.remove(position);
            if rows.iter().any(|&row| part.0.holds(self.cases[row]) && !is_held(&cover.parts, row))
            {
                cover.parts.insert(position, part);
            }
        }
        cover.rest.retain(|&row| !is_held(&cover.parts, row));
    }

    /// What separates `rows` from `others`: exactly if that is short, else roughly.
    pub fn tell_apart(&self, rows: &[usize], others: &[usize]) -> Scope {
        self.scope_of(self.short_cover(rows, others), others)
    }

    fn short_cover(&self, rows: &[usize], others: &[usize]) -> Cover {
        let exact = Separator::new(self.table(), others);
        let mut cover = exact.cover(rows, READABLE_CLAUSES);
        if !cover.rest.is_empty() {
            let rough = Separator { unwanted: &[], avoided: others, ..exact };
            cover = rough.cover(rows, READABLE_CLAUSES);
        }
        if cover.rest.len() > rows.len() / 5 {
            cover = Cover { parts: vec![(exact.around(rows), Vec::new())], rest: Vec::new() };
        }
        cover
    }

    fn scope_of(&self, cover: Cover, others: &[usize]) -> Scope {
        let clauses: Vec<_> = cover.parts.into_iter().map(|(clause, _)| clause).collect();
        let is_held = |&&row: &&usize| clauses.iter().any(|clause| clause.holds(self.cases[row]));
        let exceptions = others.iter().filter(is_held).count();
        Scope { clauses, exceptions, is_sampled: self.without_axes > 0, missed: cover.rest.len() }
    }
}

/// `Journal::read_sampled` keeps the axes of only some passes.
fn lacks_axes(case: &CaseRecord) -> bool {
    case.observation.outcome == Outcome::Pass && case.axes.is_empty()
}

/// The rules that match `case`.
pub fn rules_of<'r>(
    case: &CaseRecord,
    rules: &'r [RuleRecord],
) -> impl Iterator<Item = &'r RuleRecord> {
    case.rules.iter().filter_map(|&index| rules.get(index))
}

/// Whether `symptom` makes `case` a regression. Only the causes that no rule covers count, so that
/// a new fault is reported apart from known ones in the same cases.
pub fn is_new(case: &CaseRecord, symptom: Symptom, rules: &[RuleRecord]) -> bool {
    let is_named = |symptom: &Symptom| {
        let covers = |rule: &RuleRecord| match rule.expect.as_deref() {
            Some("fail" | "flaky") if rule.causes.is_empty() => is_unnamed(symptom.cause),
            _ => rule.causes.iter().any(|cause| cause == symptom.cause),
        };
        rules_of(case, rules).any(covers)
    };
    case.verdict == Verdict::Regression
        && (!is_named(&symptom) || Symptom::of(case).iter().all(is_named))
}
