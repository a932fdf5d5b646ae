//! The lines of `results.jsonl`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::outcome::{Observation, SequenceCoverage};
use crate::verdict::Verdict;

/// The version of the format that is written, and the newest that is read.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Record {
    Run(RunRecord),
    Case(CaseRecord),
    End(EndRecord),
}

/// The first line: what was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    pub version: u32,
    /// As text, since JSON readers round large numbers.
    pub seed: String,
    pub device: DeviceRecord,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceRecord {
    pub platform: String,
    pub name: String,
    pub driver: String,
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
    /// Whether it is expected to match nothing, so that it is never stale for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_other_plans: bool,
    /// Whether the run fails unless each of its causes shows: the run is strict, has all of the
    /// rule's cases, and was given its overlay by `--overlay`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub must_show: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseRecord {
    pub id: String,
    /// Every axis that applies, as an ID would show it.
    pub axes: BTreeMap<String, String>,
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

/// The last line of a run that reached its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndRecord {
    pub seconds: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunt: Option<HuntTotals>,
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

/// The `PLAN.TEST` that a case ID starts with.
pub fn test_of(id: &str) -> &str {
    id.match_indices('.').nth(1).map_or(id, |(dot, _)| &id[..dot])
}
