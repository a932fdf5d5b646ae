//! What a run's first line says of its plans.

use std::collections::{BTreeSet, HashSet};

use include_dir::Dir;
use xxhash_rust::xxh3::Xxh3;

use super::status::{Refusal, Status};
use crate::case::Cases;
use crate::journal::RuleRecord;
use crate::plan::{Resolved, Rule};
use crate::{bundled, kernel};

/// Renders every program that comes from a test's own template. Returns the templates' text.
/// It looks at all shards, which must agree on the digest.
pub fn own_templates(cases: &Cases) -> Result<BTreeSet<String>, Refusal> {
    let (mut programs, mut texts) = (HashSet::new(), BTreeSet::new());
    for case in cases.with_templates().flatten().filter(|case| programs.insert(kernel::key(case))) {
        // A case travels to its worker as JSON, which has no place for a path that is not Unicode.
        if let Err(error) = serde_json::to_vec(&case.template) {
            return Err(Status::BadInput.because(format!("the template of {}: {error}", case.id)));
        }
        texts.extend(kernel::own_files(&case)?.into_iter().map(|(_, text)| text));
    }
    Ok(texts)
}

/// Equal for runs of the same plans, overlays and templates by the same release of cltest.
pub fn digest(suite: &Resolved, own_templates: &BTreeSet<String>) -> String {
    let mut hasher = Xxh3::with_seed(suite.digest);
    let mut add = |bytes: &[u8]| {
        hasher.update(&(bytes.len() as u64).to_le_bytes());
        hasher.update(bytes);
    };
    add(env!("CARGO_PKG_VERSION").as_bytes());
    let bundled = [&bundled::TEMPLATES, &bundled::KERNELS].into_iter().flat_map(Dir::files);
    bundled.for_each(|file| add(file.contents()));
    own_templates.iter().for_each(|text| add(text.as_bytes()));
    format!("{:016x}", hasher.digest())
}

pub fn rule_record(rule: &Rule) -> RuleRecord {
    RuleRecord {
        origin: rule.origin.clone(),
        expect: rule.expect.map(|expect| expect.to_string()),
        causes: rule.causes.clone(),
        reason: rule.reason.clone(),
        bug: rule.bug.clone(),
        for_other_plans: rule.for_other_plans,
        must_show: false,
    }
}
