//! The C expressions that look at a result and say whether it is right.

use serde::Serialize;

use crate::command::{Block, c};
use crate::outcome::{Expectation, Part, RuleClass};
use crate::reference::Class;

#[derive(Serialize)]
pub struct Verdict {
    /// Where the result is.
    result: String,
    /// The initializers of the array `got`.
    fields: Vec<String>,
    /// How `printf` shows it.
    format: String,
    arguments: Vec<String>,
    /// Set where the failure's own words hold for one run only.
    expected: Option<String>,
    /// The result is right if any of these is true.
    conditions: Vec<String>,
}

impl Verdict {
    /// `None` if the expectation is a call's status.
    pub fn new(expectation: &Expectation, class: RuleClass) -> Option<Self> {
        let at = |block, offset| Block(block).span(offset, 0).to_string();
        match *expectation {
            Expectation::Succeeds | Expectation::Fails(_) => None,
            Expectation::Holds { block, offset, ref parts, ref candidates, ref found } => {
                let conditions = match class {
                    // The candidates take in what is disputed, so only the one result is refused.
                    RuleClass::Disputed => {
                        let found = Vec::from_iter(found.iter().map(|&bits| vec![[bits; 2]]));
                        vec![format!("!({})", condition(parts, &found))]
                    }
                    _ => candidates.iter().map(|candidate| condition(parts, candidate)).collect(),
                };
                Some(Self::of(at(block, offset), parts, conditions))
            }
            Expectation::Ascends { block, offset, most } => {
                let parts =
                    [0, 64].map(|first_bit| Part { first_bit, bits: 64, class: Class::Uint });
                let condition = format!("got[0] <= got[1] && got[1] - got[0] <= {most}u");
                let expected = Some(format!("the second to follow the first by at most {most} ns"));
                Some(Self { expected, ..Self::of(at(block, offset), &parts, vec![condition]) })
            }
        }
    }

    fn of(result: String, parts: &[Part], conditions: Vec<String>) -> Self {
        let field = |part: &Part| format!("field(result, {}, {})", part.first_bit, part.bits);
        let shown = parts.iter().enumerate().map(|(index, part)| match (part.class, part.bits) {
            (Class::Float, 16) => ("%.9g", format!("half_value(got[{index}])")),
            (Class::Float, _) => ("%.9g", format!("float_value(got[{index}])")),
            (Class::Int, bits) => ("%lld", format!("signed_value(got[{index}], {bits})")),
            (Class::Uint, _) => ("%llu", format!("got[{index}]")),
        });
        let (formats, arguments): (Vec<_>, Vec<_>) = shown.unzip();
        Self {
            result,
            fields: parts.iter().map(field).collect(),
            format: if parts.len() > 1 {
                format!("({})", c::list(formats))
            } else {
                c::list(formats)
            },
            arguments,
            expected: None,
            conditions,
        }
    }
}

/// That each part lies in one of its runs of bit patterns.
fn condition(parts: &[Part], candidate: &[Vec<[u64; 2]>]) -> String {
    let of_part = |(index, (part, runs)): (usize, (&Part, &Vec<[u64; 2]>))| {
        let literal = |bits: u64| match part.class {
            Class::Uint if bits >> 32 == 0 => bits.to_string(),
            _ => format!("{bits:#X}"),
        };
        let mut tests = Vec::from_iter(runs.iter().map(|&[first, last]| match first == last {
            true => format!("got[{index}] == {}", literal(first)),
            false => format!("within(got[{index}], {}, {})", literal(first), literal(last)),
        }));
        tests.dedup();
        if let [only] = &tests[..] { only.clone() } else { format!("({})", tests.join(" || ")) }
    };
    Vec::from_iter(parts.iter().zip(candidate).enumerate().map(of_part)).join(" &&\n        ")
}
