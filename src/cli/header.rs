//! The first line of `results.jsonl`: what was asked for, with its digest and its rules.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::env;
use std::time::SystemTime;

use include_dir::Dir;
use xxhash_rust::xxh3::Xxh3;

use super::execution::ExecutionArgs;
use super::selection::SelectionArgs;
use super::status::CliError;
use crate::bundled;
use crate::device::Device;
use crate::expand::Cases;
use crate::journal::{self, RuleRecord, RunRecord};
use crate::plan::{Expect, Resolved, Rule};
use crate::run::Launcher;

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

fn rule_records(cases: &Cases, is_strict: bool, has_selection: bool) -> Vec<RuleRecord> {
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
        loosens_limits: rule.tolerance.loosened().next().is_some(),
        for_other_plans: rule.for_other_plans,
        must_show: must_show(rule) && has_all_cases[position],
        has_all_cases: has_selection
            && rule.is_given
            && rule.expect.is_some()
            && has_all_cases[position],
    };
    cases.suite.rules.iter().enumerate().map(record).collect()
}

#[derive(Clone, Debug, clap::Args)]
pub struct LabelArg {
    /// Names the build under test in the results, such as by its commit or build number
    #[arg(long, value_name = "TEXT", value_parser = label, allow_hyphen_values = true)]
    label: Option<String>,
}

fn label(text: &str) -> Result<String, &'static str> {
    let label = Some(text.trim()).filter(|label| (1..=200).contains(&label.chars().count()));
    label.map(String::from).ok_or("give a label of 1 to 200 characters")
}

/// All but the fingerprint, the digest, the budget and the unmatched selection.
pub fn run_record(
    cases: &Cases,
    (device, launcher): (&Device, &Launcher),
    (selection, execution, label): (&SelectionArgs, &ExecutionArgs, &LabelArg),
    strict: bool,
) -> RunRecord {
    let suite = &cases.suite;
    RunRecord {
        version: journal::VERSION,
        label: label.label.clone(),
        started: Some(humantime::format_rfc3339_millis(SystemTime::now()).to_string()),
        host: Some(gethostname::gethostname().to_string_lossy().into()),
        cltest: Some(env!("CARGO_PKG_VERSION").into()),
        directory: env::current_dir().ok().map(|directory| directory.to_string_lossy().into()),
        system: Some(env::consts::OS.into()),
        board: launcher.is_remote().then(|| launcher.machine.to_string()),
        repeat: selection.repeat,
        budget: None,
        seed: selection.seed().to_string(),
        device: device.identity(),
        fingerprint: String::new(),
        unmatched_selection: Vec::new(),
        plans: suite.plans.clone(),
        overlays: suite.overlays.clone(),
        unmatched_overlays: suite.unmatched_overlays.clone(),
        cases: cases.count(),
        shard: selection.shard.map(|shard| [shard.index, shard.count]),
        selection: selection.selection(),
        max_memory: execution.max_memory(),
        strict,
        pedantic: execution.pedantic,
        digest: String::new(),
        descriptions: suite.descriptions.clone(),
        loosened: suite.loosened.clone(),
        rules: rule_records(cases, strict, !selection.selection().is_empty()),
        unused_overrides: suite.unused_overrides.clone(),
        is_hunt: false,
    }
}
