//! Sets of cases, described by their axis values.

use std::fmt;

use indicatif::HumanCount;

/// Stands beside the axes for a case's `PLAN.TEST`.
pub const TEST: &str = "test";

/// The most values that a condition prints.
const LISTED: usize = 8;

/// The cases whose `axis` has one of `values`.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub axis: String,
    pub values: Vec<String>,
    /// The axis's remaining values in the run.
    pub others: Vec<String>,
}

/// The cases that meet every condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause(pub Vec<Condition>);

/// The cases that meet any clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub clauses: Vec<Clause>,
    /// How many cases it holds that it was meant to leave out.
    pub exceptions: usize,
}

impl Condition {
    /// Whether it is shorter to name the values that it leaves out.
    fn is_negated(&self) -> bool {
        self.values.len() > 3 && self.others.len() < self.values.len()
    }

    /// How much it asks of a reader. Axes say more about a fault than a test's name does.
    pub(super) fn cost(&self) -> usize {
        let named = if self.is_negated() { self.others.len() + 2 } else { self.values.len() };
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

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_negated(), self.others.is_empty()) {
            (true, true) => write!(f, "any {}", self.axis),
            (true, false) => write!(f, "any {} but {}", self.axis, either(&self.others)),
            (false, _) => write!(f, "{} {}", self.axis, either(&self.values)),
        }
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let conditions: Vec<_> = self.0.iter().map(Condition::to_string).collect();
        if conditions.is_empty() {
            f.write_str("any case")
        } else {
            f.write_str(&conditions.join("; "))
        }
    }
}

impl Scope {
    /// A line for each clause, in words.
    pub fn lines(&self) -> Vec<String> {
        let cases = if self.exceptions == 1 { "case" } else { "cases" };
        let lines = self.clauses.iter().enumerate().map(|(index, clause)| match index {
            0 if self.exceptions > 0 => {
                format!(
                    "{clause} (though not in {} such {cases})",
                    HumanCount(self.exceptions as u64)
                )
            }
            0 => clause.to_string(),
            _ => format!("or {clause}"),
        });
        lines.collect()
    }
}
