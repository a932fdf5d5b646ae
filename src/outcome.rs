//! What happened to a case. A wrong texel is an outcome, not an error.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::device::ErrorCode;
use crate::reference::{Class, Region};
use crate::text::count;

words! {
    pub enum Outcome { Pass, Fail, Skip, Crash, Timeout }
}

/// A cause that no rule may name: the value is another texel's.
pub const WRONG_TEXEL: &str = "wrong_texel";
/// A cause that no rule may name: no hypothesis fits.
pub const UNEXPLAINED: &str = "unexplained";
pub const BUILD_FAILED: &str = "build_failed";

/// Starts the reason for a failure that is cltest's own.
pub const CLTEST_BUG: &str = "a bug in cltest, not in the driver";

/// Whether `cause` says only that samples are wrong, and not how.
pub fn is_unnamed(cause: &str) -> bool {
    cause == WRONG_TEXEL || cause == UNEXPLAINED
}

/// Counting the samples that named causes explain stops here, unless a rule bounds them.
pub const MOST_COUNTED: u64 = 1000;

/// One run of one case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub outcome: Outcome,
    /// The lookups, texels or answers that the operation produced and that were judged.
    pub samples: u64,
    pub seconds: f64,
    /// Why it did not pass, in one line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How often each disputed behaviour was seen.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<String, u64>,
    /// Set where the memory cap kept an axis of `size = "max"` from its limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limited: Option<String>,
    /// How many of the case's checks a failure kept from running.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub checks_not_run: u64,
    /// Set for sequences.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Box<SequenceCoverage>>,
    /// Set when the outcome is [`Outcome::Fail`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    /// Set for a case with `repeat` that fails, crashes or times out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<FailureRate>,
    /// The driver's own words: a build log, or the last output before a crash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

const fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Observation {
    /// An outcome with nothing judged.
    pub fn bare(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            samples: 0,
            seconds: 0.0,
            reason: Some(reason.into()),
            notes: BTreeMap::new(),
            limited: None,
            checks_not_run: 0,
            coverage: None,
            failure: None,
            repeats: None,
            log: None,
        }
    }

    /// Whether the case ran every check, and neither crashed nor hung.
    pub const fn ran_to_end(&self) -> bool {
        matches!(self.outcome, Outcome::Pass | Outcome::Fail) && self.checks_not_run == 0
    }
}

/// How many of a case's repetitions failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureRate {
    pub failed: u32,
    /// Fewer than `repeat` if a failure ended the case.
    pub ran: u32,
    /// The first that failed, counted from 1.
    pub first: u32,
}

impl FailureRate {
    /// Of a case that this repetition ended.
    pub const fn ending_in(repetition: u32) -> Self {
        Self { failed: 1, ran: repetition, first: repetition }
    }

    /// Whether so few failed that another run may well have none.
    pub const fn is_flaky(self) -> bool {
        self.failed < self.ran && self.failed <= 3
    }
}

impl fmt::Display for FailureRate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { failed, ran, first } = *self;
        write!(
            f,
            "{failed} of {} failed; the first was repetition {first}",
            count(ran as usize, "repetition")
        )
    }
}

/// What some sequences did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SequenceCoverage {
    pub sequences: u64,
    /// How many of them failed.
    #[serde(skip_serializing_if = "is_zero")]
    pub failed: u64,
    pub steps: u64,
    /// For each kind of step that uses bytes, a bit for each kind that was the next to use some of
    /// the same. Both are in the order of `StepKind::ON_BYTES`.
    pub pairs: [u16; 11],
    /// The kinds that the device allows, as bits in that order.
    pub kinds: u16,
    /// The reasons for which steps were left out.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub left_out: BTreeSet<String>,
}

impl SequenceCoverage {
    pub fn add(&mut self, other: &Self) {
        self.sequences += other.sequences;
        self.failed += other.failed;
        self.steps += other.steps;
        self.pairs.iter_mut().zip(other.pairs).for_each(|(own, other)| *own |= other);
        self.kinds |= other.kinds;
        self.left_out.extend(other.left_out.iter().cloned());
    }
}

/// One step of a failed sequence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TimelineStep {
    /// Its number from 1, `2.1` for a recorded one, or `start` or `end`.
    pub step: String,
    /// Empty for what the host does by itself.
    pub queue: String,
    pub text: String,
    /// Its part in the failure, if it has one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
}

/// How firm a broken rule is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum RuleClass {
    /// The specification fixes the result.
    #[default]
    Must,
    /// The specification gives no bound, and the result is outside ours.
    Envelope,
    /// A note, in a pedantic run.
    Disputed,
}

/// A failed case: its causes, and one example.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// Every cause that was needed, sorted; never empty. Each is a `reference::Cause`, an OpenCL
    /// error, a note (in a pedantic run), or one of the constants above.
    pub causes: Vec<String>,
    /// For each cause, an instance in words: "layer 2.5 was rounded to 3; ties go to even".
    pub explanations: BTreeMap<String, String>,
    /// For each cause that a call or a question showed, all of those: `CL_IMAGE_ROW_PITCH`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub about: BTreeMap<String, BTreeSet<String>>,
    /// The cause that the example was chosen for. Without one, it is of the failure that ended the
    /// case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example_of: Option<String>,
    /// How many samples were seen to be wrong.
    pub bad: u64,
    /// Those of them that the named causes explain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explained: Option<Extent>,
    /// The others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unexplained: Option<Extent>,
    /// The image's size as a plan writes it, or empty.
    pub size: String,
    pub level: u32,
    /// The example's place, such as `(0.5, 2.5)`, or empty.
    pub coordinate: String,
    pub got: String,
    /// Any one of these would have passed.
    pub accepted: Vec<String>,
    /// The rule that was broken, with its section of the specification.
    pub rule: String,
    pub class: RuleClass,
    /// For a sequence: its steps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<TimelineStep>,
}

impl Failure {
    /// The calls or questions that showed `cause`.
    pub fn subjects(&self, cause: &str) -> impl Iterator<Item = &String> {
        self.about.get(cause).into_iter().flatten()
    }

    /// Whether more samples may have been wrong than `bad` counts.
    pub fn is_count_partial(&self) -> bool {
        match [self.explained, self.unexplained] {
            [None, None] => self.bad >= MOST_COUNTED,
            extents => extents.iter().flatten().any(|extent| extent.is_partial),
        }
    }
}

/// How many of a case's samples are wrong, and by how much.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub samples: u64,
    /// How far the worst lies outside its accepted values, in the units of the built-in. `None` if
    /// that is no finite number.
    pub error: Option<f64>,
    /// Whether counting stopped, so that both figures may be too low.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
}

impl Extent {
    pub const EMPTY: Self = Self { samples: 0, error: Some(0.0), is_partial: false };

    /// Of one sample.
    pub fn of(error: f64) -> Self {
        Self { samples: 1, error: error.is_finite().then_some(error), is_partial: false }
    }

    pub fn add(&mut self, other: Self) {
        self.samples += other.samples;
        self.error = self.error.zip(other.error).map(|(own, other)| own.max(other));
        self.is_partial |= other.is_partial;
    }

    /// Its share of the `judged` samples in percent. A texel that stays wrong counts each time that
    /// it is looked at, so the share is capped.
    pub fn percent_of(&self, judged: u64) -> f64 {
        (100.0 * self.samples as f64 / judged.max(1) as f64).min(100.0)
    }
}

/// What a report shows of a failure, and what shrinking starts from. It is too bulky for the
/// journal's lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub picture: Option<Picture>,
    /// The source of the last kernel that the case ran or tried to build.
    pub kernel: Option<String>,
    pub witness: Option<Witness>,
    pub probe: Option<Probe>,
}

/// How to see a failure again without the reference: replay the case's commands, then look.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// How many commands to replay.
    pub commands: usize,
    /// The step to start from. Another failure cut the images before it short.
    #[serde(default)]
    pub first: usize,
    #[serde(rename = "sign")]
    pub expectation: Expectation,
}

/// What a correct driver shows after the replay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expectation {
    /// The last command succeeds.
    Succeeds,
    /// The last command returns one of these errors.
    Fails(Vec<ErrorCode>),
    /// The `parts` at `offset` in a host block match one of the candidates. A candidate gives, for
    /// each part, inclusive runs of bit patterns.
    Holds {
        block: usize,
        offset: usize,
        parts: Vec<Part>,
        candidates: Vec<Vec<Vec<[u64; 2]>>>,
        /// What the parts held on this driver.
        found: Vec<u64>,
    },
    /// The 64-bit word at `offset` in a host block is followed by one that is up to `most` larger.
    Ascends { block: usize, offset: usize, most: u64 },
}

/// A little-endian field of bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub first_bit: usize,
    pub bits: u8,
    /// How to print it.
    pub class: Class,
}

/// Up to 16 by 16 samples around a failure's example, row by row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub width: usize,
    /// The work-item or texel of the first cell.
    pub origin: [usize; 3],
    /// How to read the cells' bits.
    pub class: Class,
    pub cells: Vec<Cell>,
}

/// One sample, as the bits of a kernel's `(r, g, b, a)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub expected: [u32; 4],
    pub actual: [u32; 4],
    pub bad: bool,
}

/// The values that a failure's example came to, so that a plan can pin them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Witness {
    /// The size of level 0, in coordinate order.
    pub size: [usize; 3],
    pub levels: u32,
    pub level: u32,
    /// The coordinate read, or the texel written, with a component for each axis.
    pub at: Vec<f64>,
    pub lod: Option<f32>,
    pub lod_clamp: Option<[f32; 2]>,
    /// The bits of the colour written or filled.
    pub color: Option<[u32; 4]>,
    pub region: Option<Region>,
    /// The size of the destination image, and the region's origin in it.
    pub to: Option<([usize; 3], [usize; 3])>,
    /// Extra pixels in a row, and extra rows in a slice.
    pub pitch: Option<[usize; 2]>,
    /// Which of the case's sequences it is in.
    pub sequence: usize,
}
