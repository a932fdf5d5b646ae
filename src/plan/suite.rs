//! The plans and overlays of a run.

use std::collections::BTreeMap;

use super::Rule;
use crate::device::Device;

/// Everything that is wrong with some files, ready to print.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(String);

/// The files that the command line names.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Paths, or `builtin:NAME`.
    pub plans: Vec<String>,
    pub overlays: Vec<String>,
    /// Leaves out the overlays that the plans name.
    pub no_overlays: bool,
}

/// Plans and overlays, parsed, before any device is known.
pub struct Suite;

/// A suite with the overlays that fit one device applied.
#[derive(Default)]
pub struct Resolved {
    /// The names of the plans, includes among them.
    pub plans: Vec<String>,
    /// The overlays that applied.
    pub overlays: Vec<String>,
    /// The overlays whose `[match]` does not fit; `true` for one given by `--overlay`.
    pub unmatched_overlays: BTreeMap<String, bool>,
    /// By `PLAN` and `PLAN.TEST`.
    pub descriptions: BTreeMap<String, String>,
    /// Every limit that a plan or overlay loosens, in words.
    pub loosened: Vec<String>,
    /// The rules that fit the device and can match these plans.
    pub rules: Vec<Rule>,
    /// The overlays' test overrides that name no test of these plans, in words.
    pub unused_overrides: Vec<String>,
    /// A hash of the plans and applied overlays, whatever their paths and the working directory.
    /// It does not cover templates.
    pub digest: u64,
}

impl Suite {
    pub fn load(_request: &Request) -> Result<Self, PlanError> {
        Ok(Self)
    }

    pub fn resolve(&self, _device: Option<&Device>) -> Result<Resolved, PlanError> {
        Ok(Resolved::default())
    }
}
