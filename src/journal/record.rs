//! The lines of `results.jsonl`.

use std::collections::BTreeMap;
use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::budget::AxisCoverage;
use crate::device::DeviceIdentity;
use crate::outcome::{FailureRate, Observation, SequenceCoverage};
use crate::text::count;
use crate::verdict::Verdict;

/// The version of the format that is written, and the newest that is read.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Record {
    Run(Box<RunRecord>),
    Case(CaseRecord),
    End(EndRecord),
}

/// The first line: what was asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    pub version: u32,
    /// The user's name for the build under test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// In RFC 3339 and UTC. Results of release 0.1 lack this and the next three fields.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The version of cltest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cltest: Option<String>,
    /// The working directory, which the paths of plans and overlays are relative to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// The host's operating system, whose shell the `rerun` commands are for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// With `--remote`: the machine that has the device, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
    /// As text, since JSON readers round large numbers.
    pub seed: String,
    pub device: DeviceIdentity,
    /// Of the driver's libraries, since a rebuilt driver keeps its version.
    #[serde(default)]
    pub fingerprint: String,
    pub plans: Vec<String>,
    /// The overlays that applied.
    pub overlays: Vec<String>,
    /// The overlays whose `[match]` does not fit the device; `true` for one given by `--overlay`.
    #[serde(default)]
    pub unmatched_overlays: BTreeMap<String, bool>,
    /// How many cases this run, or shard, has.
    pub cases: u64,
    /// `[k, n]`, with `k` from 1.
    #[serde(default)]
    pub shard: Option<[u32; 2]>,
    /// The selection arguments, as given.
    #[serde(default)]
    pub selection: Vec<String>,
    /// Of `--repeat`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
    /// With a budget, a run is complete without all of its `cases`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget: Option<BudgetRecord>,
    #[serde(default)]
    pub max_memory: u64,
    #[serde(default)]
    pub strict: bool,
    #[serde(default)]
    pub pedantic: bool,
    /// Of the resolved plans, overlays and templates.
    #[serde(default)]
    pub digest: String,
    /// The descriptions of plans, by `PLAN`, and of tests, by `PLAN.TEST`.
    #[serde(default)]
    pub descriptions: BTreeMap<String, String>,
    /// Every limit that a plan or overlay loosens, in words.
    #[serde(default)]
    pub loosened: Vec<String>,
    /// The rules for these plans; case records refer to them by position.
    #[serde(default)]
    pub rules: Vec<RuleRecord>,
    /// The overlays' test overrides that name no test of these plans, in words.
    #[serde(default)]
    pub unused_overrides: Vec<String>,
    /// The selection arguments that match nothing, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmatched_selection: Vec<String>,
    /// A hunt has a record only for each finding and each known fault, and `cases` is 0.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_hunt: bool,
}

impl RunRecord {
    pub fn start_time(&self) -> Option<SystemTime> {
        humantime::parse_rfc3339_weak(self.started.as_ref()?).ok()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BudgetRecord {
    pub seconds: f64,
    /// What there is to cover, in the cases of all shards that the device can run.
    pub all: AxisCoverage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleRecord {
    /// `FILE:LINE`.
    pub origin: String,
    /// `fail`, `crash`, `timeout`, `flaky` or `skip`; none for a tolerance rule.
    pub expect: Option<String>,
    pub causes: Vec<String>,
    pub reason: String,
    pub bug: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub loosens_limits: bool,
    /// Whether it is expected to match nothing, so that it is never stale for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_other_plans: bool,
    /// Whether the run fails unless each of its causes shows: the run is strict, has all of the
    /// rule's cases, and was given its overlay by `--overlay`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub must_show: bool,
    /// Whether the run has a selection that keeps all of the rule's cases. It is worked out only
    /// for an overlay given by `--overlay`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_all_cases: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseRecord {
    pub id: String,
    /// Every axis that applies, as an ID would show it.
    pub axes: BTreeMap<String, String>,
    /// For a written sequence: the features that it uses, as a value of `using`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uses: Option<String>,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub observation: Observation,
    /// The rules that match the case, as positions in [`RunRecord::rules`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<usize>,
    /// For a known, flaky or fixed case, the reasons that its rules give.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<String>,
    /// For a regression: each bound of its rules that it is past, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub past_bounds: Vec<String>,
    /// For a regression: whether it recurred in a fresh worker.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduced: Option<bool>,
    /// For one that did not recur: the cases that its worker ran before it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub preceded_by: Vec<String>,
    /// For a failure, crash or timeout: the shell command that runs the case alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
}

impl CaseRecord {
    /// Whether it failed, and may well pass in another run.
    pub fn is_flaky(&self) -> bool {
        self.verdict == Verdict::Flaky
            || self.reproduced == Some(false)
            || self.observation.repeats.is_some_and(FailureRate::is_flaky)
    }
}

/// The last line of a run that reached its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EndRecord {
    pub seconds: f64,
    /// How many cases have a record, if the budget ran out before the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cases: Option<u64>,
    /// The cases that were running when the budget ran out. They have no record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cut_off: Vec<CutOffCase>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunt: Option<HuntTotals>,
    /// How often the board, or a worker on it, was lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub losses: Option<usize>,
}

/// The link to a board dropped, or something there killed a worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LossRecord {
    pub reason: String,
    /// The cases that were known to be running, and the others that the board had.
    pub running: Vec<String>,
    pub queued: Vec<String>,
}

impl fmt::Display for LossRecord {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.running.len() + self.queued.len() {
            0 => write!(f, "{}", self.reason),
            cases => write!(f, "{}; {} will run again alone", self.reason, count(cases, "case")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CutOffCase {
    pub id: String,
    pub seconds: f64,
    /// Whether it had run for so long that the run counts as incomplete.
    pub may_hang: bool,
}

/// What a hunt ran. The counts are of cases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HuntTotals {
    /// How many seeds it began, from the run's own on.
    pub seeds: u64,
    pub passed: u64,
    pub failed: u64,
    pub known: u64,
    pub skipped: u64,
    pub samples: u64,
    pub coverage: SequenceCoverage,
    /// The folder of each finding, with the failures that were like it.
    pub findings: BTreeMap<String, u64>,
    /// Whether a signal or an error ended it before its time.
    pub was_stopped: bool,
}

impl HuntTotals {
    pub fn add(&mut self, other: &Self) {
        self.was_stopped |= other.was_stopped;
        self.seeds += other.seeds;
        self.passed += other.passed;
        self.failed += other.failed;
        self.known += other.known;
        self.skipped += other.skipped;
        self.samples += other.samples;
        self.coverage.add(&other.coverage);
        self.findings.extend(other.findings.clone());
    }
}
