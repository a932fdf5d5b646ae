//! `at_most`: how large a failure a rule accepts.

use std::fmt;

use super::node::Node;
use super::problem::{Parsed, Problems};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct AtMost {
    /// How far a sample may lie outside its accepted values, in the units of the built-in.
    pub error: Option<f64>,
    /// The share of a case's samples that may be wrong, in percent.
    pub percent: Option<f64>,
}

impl AtMost {
    pub(super) fn read(node: &Node) -> Parsed<Self> {
        if node.entries()?.is_empty() {
            return Err(node.site.problem("`at_most` needs `error` or `samples`"));
        }
        let mut problems = Problems::default();
        let fields = node.fields(&["error", "samples"], &mut problems);
        let error = fields.read("error", &mut problems, error);
        let percent = fields.read("samples", &mut problems, percent);
        problems.or(Self { error, percent })
    }
}

fn error(node: &Node) -> Parsed<f64> {
    let number = node.number().ok().filter(|number| (0.0..=f64::MAX).contains(number));
    number.ok_or_else(|| node.expected("a number from 0 up"))
}

/// A bare number is refused, since it could be a count, a fraction or a percentage.
fn percent(node: &Node) -> Parsed<f64> {
    let digits = node.scalar().and_then(|text| text.trim().strip_suffix('%'));
    let number = digits.and_then(|digits| digits.trim().parse().ok());
    let number = number.filter(|number| (0.0..=100.0).contains(number));
    number.ok_or_else(|| node.expected("a share from \"0%\" to \"100%\""))
}

/// As an overlay writes it.
impl fmt::Display for AtMost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let error = self.error.map(|error| format!("error = {error:?}"));
        let samples = self.percent.map(|percent| format!("samples = \"{percent}%\""));
        write!(f, "{{ {} }}", Vec::from_iter(error.into_iter().chain(samples)).join(", "))
    }
}
