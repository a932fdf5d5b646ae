//! Numbers that a driver returned: queries, pitches, timestamps.

use std::ops::RangeInclusive;

use super::{Check, Mismatch, Rule};
use crate::ops::command::{Block, NO_ANSWER, TIMESTAMPS, number};
use crate::outcome::{Part, Sign};
use crate::reference::{Cause, Class, Judgement, Model, Note};

const ORDER: Rule = Rule::must(
    "An event's timestamps follow its states in order [API: Profiling Operations on Memory Objects and Kernels]",
);
const COMPLETE: Rule = Rule::must(
    "A command without child kernels is complete when it ends [API: Profiling Operations on Memory Objects and Kernels]",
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
    /// Whether 0 is accepted too.
    pub or_zero: bool,
    pub disputed: Option<(Note, RangeInclusive<u64>)>,
    /// The cause of any wrong value.
    pub cause: Cause,
    pub rule: Rule,
    /// Set if `accepted` depends on the 64-bit word before: how much larger than that it may be.
    pub follows: Option<u64>,
    /// What [`NO_ANSWER`] means here. Without it, the answer is a signed number.
    pub unanswered: Option<&'static str>,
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
            or_zero: false,
            disputed: None,
            cause,
            rule,
            follows: None,
            unanswered: Some("was left unset"),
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

    /// The words for an answer that the driver did not give.
    fn missing(&self, index: usize) -> Option<&'static str> {
        self.answers[index].unanswered.filter(|_| self.got(index) == NO_ANSWER)
    }

    fn show_got(&self, index: usize) -> String {
        match self.answers[index].unanswered {
            Some(_) => self.got(index).to_string(),
            None => self.got(index).cast_signed().to_string(),
        }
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
            let following =
                |accepted, rule, most| Answer { follows: Some(most), ..answer(accepted, rule) };
            answers.extend(match name {
                "COMPLETE" => [
                    following(previous..=previous, COMPLETE, 0),
                    answer(1..=NO_ANSWER - 1, PLAUSIBLE),
                ],
                _ => [
                    following(previous..=u64::MAX, ORDER, LONGEST),
                    following(0..=previous.saturating_add(LONGEST), PLAUSIBLE, LONGEST),
                ],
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
            _ if answer.or_zero && got == 0 => Judgement::Accepted,
            Some((note, range)) if range.contains(&got) => Judgement::Noted(*note),
            _ => Judgement::Rejected,
        }
    }

    fn measure(&self, index: usize, model: &Model) -> (Judgement, f64) {
        let (accepted, got) = (&self.answers[index].accepted, self.got(index));
        let error = accepted.start().saturating_sub(got).max(got.saturating_sub(*accepted.end()));
        (self.judge(index, model), error as f64)
    }

    fn wrong_answers(&self) -> Vec<(Cause, &str)> {
        let wrong = (0..self.samples())
            .filter(|&index| self.judge(index, &Model::default()) == Judgement::Rejected);
        let subjects = wrong.map(|index| &self.answers[index]).filter_map(|answer| {
            let subject = match answer.cause {
                // A stray byte's place differs from image to image, and is no question.
                Cause::PaddingChanged => return None,
                // The call alone: which of its timestamps is out of order differs between runs.
                Cause::Timestamps => answer.what.rsplit(' ').next()?,
                _ => &answer.what,
            };
            Some((answer.cause, subject))
        });
        subjects.collect()
    }

    fn has_sure_causes(&self) -> bool {
        true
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
        let ranges = ranges.chain(answer.or_zero.then_some(&(0..=0)));
        let holds = || Sign::Holds {
            block,
            offset: answer.offset,
            parts: vec![Part { first_bit: 0, bits: 8 * answer.bytes as u8, class: Class::Uint }],
            candidates: vec![vec![ranges.map(|range| [*range.start(), *range.end()]).collect()]],
            found: vec![self.got(index)],
        };
        Mismatch {
            coordinate: answer.what.clone(),
            got: self
                .missing(index)
                .map_or(self.show_got(index), |words| format!("nothing (it {words})")),
            accepted: vec![answer.show_accepted()],
            rule: answer.rule,
            level: 0,
            at: Vec::new(),
            color: None,
            picture: None,
            sign: match answer.follows {
                Some(most) => Sign::Ascends { block, offset: answer.offset - 8, most },
                None => holds(),
            },
        }
    }

    fn explain(&self, index: usize, _: Cause, _: &Model) -> String {
        let answer = &self.answers[index];
        let got = self.missing(index).map_or(format!("is {}", self.show_got(index)), String::from);
        format!("{} {got}, should be {}", answer.what, answer.show_accepted())
    }
}
