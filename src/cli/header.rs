//! The first line of `results.jsonl`: what was asked for, with its digest and its rules.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use include_dir::Dir;
use xxhash_rust::xxh3::Xxh3;

use super::execution::ExecutionArgs;
use super::selection::SelectionArgs;
use super::status::CliError;
use crate::bundled;
use crate::device::Device;
use crate::expand::Cases;
use crate::journal::{self, DeviceRecord, RuleRecord, RunRecord};
use crate::plan::{Expect, Resolved, Rule};

/// The text of each file that a test's own template loads, by the test's ID and the file's name.
type OwnTemplates = BTreeMap<String, BTreeMap<String, String>>;

/// Checks the programs from tests' own templates, which loads their files, and returns those. It
/// covers all shards, so that they compute the same digest.
pub fn own_templates(cases: &Cases) -> Result<OwnTemplates, CliError> {
    cases.check_templates()?;
    let files = cases.with_templates().map(|(test, _)| {
        (test.id.clone(), test.test.templates().flat_map(|it| it.files().clone()).collect())
    });
    Ok(files.collect())
}

/// Equal for runs of the same plans, overlays and templates by the same release of cltest.
pub fn digest(suite: &Resolved, own_templates: &OwnTemplates) -> String {
    let mut hasher = Xxh3::with_seed(suite.digest);
    let mut add = |bytes: &[u8]| {
        hasher.update(&(bytes.len() as u64).to_le_bytes());
        hasher.update(bytes);
    };
    add(env!("CARGO_PKG_VERSION").as_bytes());
    let bundled = [&bundled::TEMPLATES, &bundled::KERNELS].into_iter().flat_map(Dir::files);
    bundled.for_each(|file| add(file.contents()));
    for (test, files) in own_templates {
        files.iter().flat_map(|(name, text)| [test, name, text]).for_each(|it| add(it.as_bytes()));
    }
    format!("{:016x}", hasher.digest())
}

fn rule_records(cases: &Cases, is_strict: bool) -> Vec<RuleRecord> {
    let must_show = |rule: &Rule| {
        is_strict && rule.is_given && rule.expect == Some(Expect::Fail) && !rule.causes.is_empty()
    };
    let has_all_cases = LazyCell::new(|| cases.has_all_cases_of_rules());
    let record = |(position, rule): (usize, &Rule)| RuleRecord {
        origin: rule.origin.clone(),
        expect: rule.expect.map(|expect| expect.to_string()),
        causes: rule.causes.clone(),
        reason: rule.reason.clone(),
        bug: rule.bug.clone(),
        for_other_plans: rule.for_other_plans,
        must_show: must_show(rule) && has_all_cases[position],
    };
    cases.suite.rules.iter().enumerate().map(record).collect()
}

/// All but the fingerprint, the digest and the unmatched selection.
pub fn run_record(
    cases: &Cases,
    device: &Device,
    (selection, execution): (&SelectionArgs, &ExecutionArgs),
    strict: bool,
) -> RunRecord {
    let (suite, Device { platform, name, driver, .. }) = (&cases.suite, device.clone());
    RunRecord {
        version: journal::VERSION,
        seed: selection.seed().to_string(),
        device: DeviceRecord { platform, name, driver },
        fingerprint: String::new(),
        unmatched_selection: Vec::new(),
        plans: suite.plans.clone(),
        overlays: suite.overlays.clone(),
        unmatched_overlays: suite.unmatched_overlays.clone(),
        cases: cases.count(),
        shard: selection.shard.map(|shard| [shard.index, shard.count]),
        selection: selection.selection(),
        max_memory: execution.max_memory,
        strict,
        pedantic: execution.pedantic,
        digest: String::new(),
        descriptions: suite.descriptions.clone(),
        loosened: suite.loosened.clone(),
        rules: rule_records(cases, strict),
        unused_overrides: suite.unused_overrides.clone(),
        is_hunt: false,
    }
}
