//! Sets of cases, described by their axis values.

use std::fmt;

use crate::case::test_of;
use crate::journal::CaseRecord;
use crate::text::count;

/// A pseudo-axis whose value is the case's `PLAN.TEST`.
pub const TEST: &str = "test";

/// The most values that a condition prints.
const LISTED: usize = 8;

/// The cases whose `axis` has one of `values`.
#[derive(Clone, Debug, PartialEq)]
pub struct ScopeCondition {
    pub axis: String,
    /// Sorted.
    pub values: Vec<String>,
    /// The axis's remaining values in the run.
    pub others: Vec<String>,
}

/// The cases that meet every condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause(pub Vec<ScopeCondition>);

/// The cases that meet any clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub clauses: Vec<Clause>,
    /// How many cases it holds that it was meant to leave out.
    pub exceptions: usize,
    /// Whether those were counted among a sample only.
    pub is_sampled: bool,
    /// How many cases it leaves out that it was meant to hold.
    pub missed: usize,
}

/// On these axes a condition matches by subset: naming some flags or steps admits every value that
/// includes them.
pub(super) const SETS: [&str; 2] = ["mem_flags", "step"];

/// Whether `value` has each of the `named` flags.
pub(super) fn includes(value: &str, named: &str) -> bool {
    named.split('-').all(|flag| value.split('-').any(|own| own == flag))
}

impl ScopeCondition {
    /// The values to print: all but those that another implies.
    pub fn named(&self) -> Vec<String> {
        let is_implied = |value: &String| {
            SETS.contains(&&*self.axis)
                && self.values.iter().any(|other| other != value && includes(value, other))
        };
        self.values.iter().filter(|value| !is_implied(value)).cloned().collect()
    }

    /// Whether it is shorter to name the values that it leaves out.
    fn is_negated(&self) -> bool {
        self.named().len() > self.others.len().max(3)
    }

    /// How hard it is to read. A test's name costs more than an axis, since it says less about a
    /// fault.
    pub(super) fn cost(&self) -> usize {
        let named = if self.is_negated() { self.others.len() + 2 } else { self.named().len() };
        named + if self.axis == TEST { 8 } else { 1 }
    }
}

fn either(values: &[String]) -> String {
    let values: Vec<_> = values.iter().map(|v| if v.is_empty() { "\"\"" } else { v }).collect();
    match values.split_last() {
        Some(_) if values.len() > LISTED => {
            format!("{} or {} more", values[..LISTED - 1].join(", "), values.len() + 1 - LISTED)
        }
        Some((last, rest @ [_, ..])) => format!("{} or {last}", rest.join(", ")),
        _ => values.concat(),
    }
}

impl fmt::Display for ScopeCondition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_negated(), self.others.is_empty()) {
            (true, true) => write!(f, "any {}", self.axis),
            (true, false) => write!(f, "any {} but {}", self.axis, either(&self.others)),
            (false, _) => write!(f, "{} {}", self.axis, either(&self.named())),
        }
    }
}

impl Clause {
    pub fn without(&self, axis: &str) -> Self {
        Self(self.0.iter().filter(|condition| condition.axis != axis).cloned().collect())
    }

    pub fn holds(&self, case: &CaseRecord) -> bool {
        self.0.iter().all(|ScopeCondition { axis, values, .. }| {
            let own = match axis.as_str() {
                TEST => Some(test_of(&case.id)),
                _ => case.axes.get(axis).map(String::as_str),
            };
            own.is_some_and(|own| values.binary_search_by_key(&own, String::as_str).is_ok())
        })
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let conditions: Vec<_> = self.0.iter().map(ScopeCondition::to_string).collect();
        if conditions.is_empty() {
            f.write_str("any case")
        } else {
            f.write_str(&conditions.join("; "))
        }
    }
}

impl Scope {
    /// A line for each clause, in words. The last says what the clauses get wrong.
    pub fn lines(&self) -> Vec<String> {
        let clauses = self.clauses.iter().enumerate();
        let clauses = clauses.map(|(at, it)| format!("{}{it}", if at == 0 { "" } else { "or " }));
        let mut lines = Vec::from_iter(clauses);
        let but_not = if self.is_sampled { "but not at least" } else { "but not" };
        let caveats = [(but_not, self.exceptions, "such case"), ("and", self.missed, "other case")];
        for (lead, number, noun) in caveats.into_iter().filter(|&(_, number, _)| number > 0) {
            if let Some(last) = lines.last_mut() {
                *last += &format!(" ({lead} {})", count(number, noun));
            }
        }
        lines
    }
}
