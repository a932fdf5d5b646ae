//! The digest and the rules that the first line of `results.jsonl` records.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use include_dir::Dir;
use xxhash_rust::xxh3::Xxh3;

use super::status::CliError;
use crate::bundled;
use crate::expand::Cases;
use crate::journal::RuleRecord;
use crate::plan::{Expect, Resolved, Rule};

/// The text of each file that a test's own template loads, by the test's ID and the file's name.
type OwnTemplates = BTreeMap<String, BTreeMap<String, String>>;

/// Checks the programs from tests' own templates, which loads their files, and returns those. It
/// covers all shards, so that they compute the same digest.
pub fn own_templates(cases: &Cases) -> Result<OwnTemplates, CliError> {
    cases.check_templates()?;
    let files = cases.with_templates().filter_map(|(test, _)| {
        Some((test.id.clone(), test.test.template.as_ref()?.files().clone()))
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

pub fn rule_records(cases: &Cases, is_strict: bool) -> Vec<RuleRecord> {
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
