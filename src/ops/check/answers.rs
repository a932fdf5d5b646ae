//! Numbers that a driver returned: queries, pitches, timestamps.

use std::ops::RangeInclusive;

use super::{Check, Mismatch, Rule};
use crate::ops::command::{Block, NO_ANSWER, TIMESTAMPS, number};
use crate::outcome::{Part, Sign};
use crate::reference::{Cause, Class, Judgement, Model, Note};

const ORDER: Rule = Rule::must(
    "An event's timestamps follow its states in order [API: Profiling Operations on Memory Objects and Kernels]",
);
const PLAUSIBLE: Rule = Rule::envelope(
    "Timestamps are not all zero, and at most 30 s apart [API: Profiling Operations on Memory Objects and Kernels]",
);

/// The most nanoseconds from one timestamp to the next.
const LONGEST: u64 = 30_000_000_000;

/// One number, and what it may be.
#[derive(Clone, Debug)]
pub struct Answer {
    pub what: String,
    /// Its place in the block.
    pub offset: usize,
    pub bytes: usize,
    pub accepted: RangeInclusive<u64>,
    pub disputed: Option<(Note, RangeInclusive<u64>)>,
    /// The cause of any wrong value.
    pub cause: Cause,
    pub rule: Rule,
    /// Whether `accepted` depends on the 64-bit word before.
    pub follows: bool,
}

impl Answer {
    pub fn within(
        what: impl Into<String>,
        accepted: RangeInclusive<u64>,
        cause: Cause,
        rule: Rule,
    ) -> Self {
        Self {
            what: what.into(),
            offset: 0,
            bytes: 8,
            accepted,
            disputed: None,
            cause,
            rule,
            follows: false,
        }
    }

    pub fn exactly(what: impl Into<String>, value: u64, cause: Cause, rule: Rule) -> Self {
        Self::within(what, value..=value, cause, rule)
    }

    fn show_accepted(&self) -> String {
        match self.accepted.clone().into_inner() {
            (first, last) if first == last => first.to_string(),
            (first, last) if last >= NO_ANSWER - 1 => format!("{first} or more"),
            (first, last) => format!("{first}..{last}"),
        }
    }
}

pub struct Answers<'a> {
    block: Block,
    contents: &'a [u8],
    answers: Vec<Answer>,
}

impl<'a> Answers<'a> {
    pub const fn new(block: Block, contents: &'a [u8], answers: Vec<Answer>) -> Self {
        Self { block, contents, answers }
    }

    /// Answers of `bytes` each, one after another from the start of the block.
    pub fn packed(
        block: Block,
        contents: &'a [u8],
        bytes: usize,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Self {
        let placed = answers.into_iter().zip(0..).map(|(answer, index)| Answer {
            offset: index * bytes,
            bytes,
            ..answer
        });
        Self::new(block, contents, placed.collect())
    }

    fn got(&self, index: usize) -> u64 {
        number(&self.contents[self.answers[index].offset..][..self.answers[index].bytes])
    }
}

/// The timestamps of the events of these `calls`.
pub fn timestamps<'a>(calls: &[&str], block: Block, contents: &'a [u8]) -> Answers<'a> {
    let mut answers = Vec::new();
    for (event, call) in calls.iter().enumerate() {
        for (stamp, name) in TIMESTAMPS.into_iter().enumerate().skip(1) {
            let offset = 8 * (event * TIMESTAMPS.len() + stamp);
            let previous = number(&contents[offset - 8..offset]);
            let answer = |accepted, rule| Answer {
                offset,
                ..Answer::within(format!("{name} of {call}"), accepted, Cause::Timestamps, rule)
            };
            answers.push(Answer { follows: true, ..answer(previous..=u64::MAX, ORDER) });
            answers.push(match name {
                "COMPLETE" => answer(1..=u64::MAX, PLAUSIBLE),
                _ => {
                    let soon = answer(0..=previous.saturating_add(LONGEST), PLAUSIBLE);
                    Answer { follows: true, ..soon }
                }
            });
        }
    }
    Answers::new(block, contents, answers)
}

impl Check for Answers<'_> {
    fn samples(&self) -> usize {
        self.answers.len()
    }

    fn judge(&self, index: usize, model: &Model) -> Judgement {
        let (answer, got) = (&self.answers[index], self.got(index));
        match &answer.disputed {
            _ if answer.accepted.contains(&got) || model.has(answer.cause) => Judgement::Accepted,
            Some((note, range)) if range.contains(&got) => Judgement::Noted(*note),
            _ => Judgement::Rejected,
        }
    }

    fn suspects(&self) -> Vec<Cause> {
        Cause::ALL
            .iter()
            .copied()
            .filter(|&cause| self.answers.iter().any(|answer| answer.cause == cause))
            .collect()
    }

    fn describe(&self, index: usize, _: &Model) -> Mismatch {
        let (answer, Block(block)) = (&self.answers[index], self.block);
        let ranges =
            [&answer.accepted].into_iter().chain(answer.disputed.as_ref().map(|(_, range)| range));
        let holds = || Sign::Holds {
            block,
            offset: answer.offset,
            parts: vec![Part { first_bit: 0, bits: 8 * answer.bytes as u8, class: Class::Uint }],
            candidates: vec![vec![ranges.map(|range| [*range.start(), *range.end()]).collect()]],
            found: vec![self.got(index)],
        };
        Mismatch {
            coordinate: answer.what.clone(),
            got: self.got(index).to_string(),
            accepted: vec![answer.show_accepted()],
            rule: answer.rule,
            level: 0,
            at: Vec::new(),
            color: None,
            picture: None,
            sign: if answer.follows {
                Sign::Ascends { block, offset: answer.offset - 8, most: LONGEST }
            } else {
                holds()
            },
        }
    }

    fn explain(&self, index: usize, _: Cause, _: &Model) -> String {
        let answer = &self.answers[index];
        format!("{} is {}, should be {}", answer.what, self.got(index), answer.show_accepted())
    }
}
