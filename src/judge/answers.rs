//! What a driver answered: queries, pitches, timestamps.

use std::iter::zip;
use std::ops::RangeInclusive;

use super::check::{Check, Mismatch, Rule};
use crate::command::constants::*;
use crate::outcome::{Expectation, Part};
use crate::reference::{Cause, Class, Judgement, Model, Note};

/// The room for each answer. Its last 8 bytes start with the `size_t` that the driver gave for it.
pub const ANSWER_BYTES: usize = 128;
pub const ANSWER_ROOM: usize = ANSWER_BYTES - 8;

const ORDER: Rule = Rule::must(
    "An event's timestamps follow its states in order [API: Profiling Operations on Memory Objects and Kernels]",
);
const COMPLETE: Rule = Rule::must(
    "A command without child kernels is complete when it ends [API: Profiling Operations on Memory Objects and Kernels]",
);
const PLAUSIBLE: Rule = Rule::envelope(
    "Timestamps are not all zero, and at most 30 s apart [API: Profiling Operations on Memory Objects and Kernels]",
);

/// An event's timestamps, in the order in which they must ascend.
pub const TIMESTAMPS: [Constant; 5] = [
    CL_PROFILING_COMMAND_QUEUED,
    CL_PROFILING_COMMAND_SUBMIT,
    CL_PROFILING_COMMAND_START,
    CL_PROFILING_COMMAND_END,
    CL_PROFILING_COMMAND_COMPLETE,
];

/// Stands for a value that the driver did not set, or gave in the wrong size. No check accepts it.
pub const NO_ANSWER: u64 = u64::MAX;

/// What each byte of a mapping's pitch holds until the driver sets it.
pub const UNSET_PITCH: u8 = 0xFF;

/// The most nanoseconds from one timestamp to the next.
const LONGEST: u64 = 30_000_000_000;

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The little-endian 64-bit word at `offset`.
pub fn word(bytes: &[u8], offset: usize) -> u64 {
    number(&bytes[offset..][..8])
}

/// The mapping's pitch at `offset`, or [`NO_ANSWER`].
pub fn pitch(bytes: &[u8], offset: usize) -> u64 {
    let bytes = &bytes[offset..][..SIZE];
    if bytes == [UNSET_PITCH; SIZE] { NO_ANSWER } else { number(bytes) }
}

#[derive(Clone, Debug)]
pub enum LongAnswer {
    Text(String),
    /// Of properties, with the 0 that ends it.
    List(Vec<u64>),
}

impl LongAnswer {
    pub fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => [text.as_bytes(), &[0]].concat(),
            Self::List(words) => bytemuck::cast_slice(words).to_vec(),
        }
    }

    /// `bytes` as an answer of this kind.
    fn show(&self, bytes: &[u8]) -> String {
        match self {
            Self::Text(_) => {
                format!("\"{}\"", bytes.strip_suffix(&[0]).unwrap_or(bytes).escape_ascii())
            }
            Self::List(_) => {
                format!(
                    "[{}]",
                    Vec::from_iter(bytes.chunks(8).map(|it| format!("{:#X}", number(it))))
                        .join(", ")
                )
            }
        }
    }
}

/// One number, and what it may be.
#[derive(Clone, Debug)]
pub struct Answer {
    pub what: String,
    /// Its place in the block.
    pub offset: usize,
    pub bytes: usize,
    /// What the driver must give as its size, which is at the end of the answer's room.
    pub size: Option<u64>,
    /// What each of its bytes holds until the driver sets it.
    pub unset: Option<u8>,
    /// Set if it is no number. Its first wrong byte then stands for it.
    pub long: Option<LongAnswer>,
    pub accepted: RangeInclusive<u64>,
    /// More values that are accepted.
    pub or: Vec<u64>,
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
            size: None,
            unset: None,
            accepted,
            long: None,
            or: Vec::new(),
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

    /// The answer at `offset` in `contents`, where it may have this many `bytes` at most.
    pub fn placed(self, offset: usize, bytes: usize, contents: &[u8]) -> Self {
        let Some(expected) = self.long.as_ref().map(LongAnswer::bytes) else {
            return Self { offset, bytes: self.bytes.min(bytes), ..self };
        };
        let at =
            zip(&expected, &contents[offset..]).position(|(right, got)| right != got).unwrap_or(0);
        let byte = expected.get(at).map_or(0, |&byte| byte.into());
        Self { offset: offset + at, bytes: expected.len().min(1), accepted: byte..=byte, ..self }
    }

    /// Where its room starts.
    const fn start(&self) -> usize {
        self.offset - self.offset % ANSWER_BYTES
    }

    fn show_accepted(&self) -> String {
        if let Some(long) = &self.long {
            return long.show(&long.bytes());
        }
        match self.accepted.clone().into_inner() {
            (first, last) if first == last => first.to_string(),
            (first, last) if last >= NO_ANSWER - 1 || last == u64::from(u32::MAX) => {
                format!("{first} or more")
            }
            (first, last) => format!("{first}..{last}"),
        }
    }
}

pub struct AnswerCheck<'a> {
    block: usize,
    contents: &'a [u8],
    answers: Vec<Answer>,
    is_counted: bool,
}

impl<'a> AnswerCheck<'a> {
    pub const fn new(block: usize, contents: &'a [u8], answers: Vec<Answer>) -> Self {
        Self { block, contents, answers, is_counted: false }
    }

    pub fn counted(self) -> Self {
        Self { is_counted: true, ..self }
    }

    /// Answers that are `bytes` apart, from the start of the block.
    pub fn packed(
        block: usize,
        contents: &'a [u8],
        bytes: usize,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Self {
        let placed =
            zip(answers, 0..).map(|(answer, index)| answer.placed(index * bytes, bytes, contents));
        Self::new(block, contents, placed.collect())
    }

    fn got(&self, index: usize) -> u64 {
        let Answer { offset, bytes, unset, .. } = self.answers[index];
        let bytes = &self.contents[offset..][..bytes];
        let is_unset = unset.is_some_and(|unset| bytes.iter().all(|&byte| byte == unset));
        if is_unset || self.wrong_size(index).is_some() { NO_ANSWER } else { number(bytes) }
    }

    fn size_at(&self, offset: usize) -> u64 {
        number(&self.contents[offset..][..SIZE])
    }

    /// If the answer's size is wrong: where that is stored, and what it should be.
    fn wrong_size(&self, index: usize) -> Option<(usize, u64)> {
        let answer = &self.answers[index];
        Some((answer.start() + ANSWER_ROOM, answer.size?)).filter(|it| self.size_at(it.0) != it.1)
    }

    /// The words for an answer that the driver did not give.
    fn missing(&self, index: usize) -> Option<String> {
        let answer = &self.answers[index];
        match self.wrong_size(index).map(|(offset, _)| self.size_at(offset)) {
            Some(size) if size > ANSWER_ROOM as u64 => {
                Some("has no size, or one far too large".into())
            }
            Some(_) if answer.long.is_some() => None,
            Some(size) => Some(format!("has a size of {size}")),
            None => answer.unanswered.filter(|_| self.got(index) == NO_ANSWER).map(String::from),
        }
    }

    fn show_got(&self, index: usize) -> String {
        let answer = &self.answers[index];
        match (&answer.long, answer.unanswered) {
            (Some(long), _) => {
                let size = self.size_at(answer.start() + ANSWER_ROOM).min(ANSWER_ROOM as u64);
                long.show(&self.contents[answer.start()..][..size as usize])
            }
            (None, Some(_)) => self.got(index).to_string(),
            (None, None) => self.got(index).cast_signed().to_string(),
        }
    }
}

/// The timestamps of the events of these `calls`.
pub fn timestamps<'a>(calls: &[&str], block: usize, contents: &'a [u8]) -> AnswerCheck<'a> {
    let mut answers = Vec::new();
    for (event, call) in calls.iter().enumerate() {
        for (stamp, name) in TIMESTAMPS.into_iter().enumerate().skip(1) {
            let name = name.name.trim_start_matches("CL_PROFILING_COMMAND_");
            let offset = 8 * (event * TIMESTAMPS.len() + stamp);
            let previous = word(contents, offset - 8);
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
    AnswerCheck::new(block, contents, answers)
}

impl Check for AnswerCheck<'_> {
    fn samples(&self) -> usize {
        self.answers.len()
    }

    fn counted(&self) -> usize {
        if self.is_counted { self.samples() } else { 0 }
    }

    fn judge(&self, index: usize, model: &Model) -> Judgement {
        let (answer, got) = (&self.answers[index], self.got(index));
        match &answer.disputed {
            _ if answer.accepted.contains(&got) || model.has(answer.cause) => Judgement::Accepted,
            _ if answer.or.contains(&got) => Judgement::Accepted,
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
        let (answer, block) = (&self.answers[index], self.block);
        let ranges =
            [&answer.accepted].into_iter().chain(answer.disputed.as_ref().map(|(_, range)| range));
        let ranges = ranges.map(|range| [*range.start(), *range.end()]);
        let ranges = ranges.chain(answer.or.iter().map(|&value| [value; 2])).collect();
        let size = self.wrong_size(index).map(|(offset, size)| (offset, vec![[size; 2]]));
        let bytes = if size.is_some() { SIZE } else { answer.bytes };
        let (offset, ranges) = size.unwrap_or((answer.offset, ranges));
        let holds = || Expectation::Holds {
            block,
            offset,
            parts: vec![Part { first_bit: 0, bits: 8 * bytes as u8, class: Class::Uint }],
            candidates: vec![vec![ranges]],
            found: vec![number(&self.contents[offset..][..bytes])],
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
            expectation: match answer.follows {
                Some(most) => Expectation::Ascends { block, offset: answer.offset - 8, most },
                None => holds(),
            },
        }
    }

    fn explain(&self, index: usize, _: Cause, _: &Model) -> String {
        let answer = &self.answers[index];
        if let (Some(claim), None) = (answer.what.strip_prefix("whether "), self.missing(index)) {
            return format!("it should be {} that {claim}", self.got(index) == 0);
        }
        let got = self.missing(index).unwrap_or_else(|| format!("is {}", self.show_got(index)));
        format!("{} {got}, should be {}", answer.what, answer.show_accepted())
    }
}
