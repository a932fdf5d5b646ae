//! Puts one device's shards together into runs, and its runs into builds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::case_set::CaseNumber;
use super::observed::{FaultKey, ObservedJournal, Sighting};
use crate::journal::{RunRecord, are_kept_apart, missing_shards};

/// The runs with one label and driver, or one run without a label.
#[derive(Serialize)]
pub struct Build {
    /// Its label, or else its folder. No other build of the device has the same.
    pub name: String,
    pub label: Option<String>,
    pub driver: String,
    /// The oldest first.
    pub runs: Vec<BuildRun>,
}

#[derive(Serialize)]
pub struct BuildRun {
    pub folders: Vec<String>,
    pub started: Option<String>,
    pub host: Option<String>,
    pub seed: String,
    pub cases: usize,
    /// What it lacks, in words.
    pub incomplete: Option<String>,
    #[serde(skip)]
    journals: Vec<ObservedJournal>,
}

impl BuildRun {
    fn new(mut journals: Vec<ObservedJournal>) -> Self {
        let RunRecord { started, host, seed, .. } = journals[0].run.clone();
        journals.sort_by_key(|journal| journal.run.shard);
        let mut gaps = Vec::from_iter(journals.iter().filter_map(|it| it.missing_cases.clone()));
        gaps.extend(missing_shards(&Vec::from_iter(journals.iter().map(|it| &it.run))));
        Self {
            folders: journals.iter().map(|it| it.folder.display().to_string()).collect(),
            started,
            host,
            seed,
            cases: journals.iter().map(|it| it.cases).sum(),
            incomplete: (!gaps.is_empty()).then(|| gaps.join("; ")),
            journals,
        }
    }

    pub(super) fn header(&self) -> &RunRecord {
        &self.journals[0].run
    }

    pub(super) fn faults(&self) -> impl Iterator<Item = &FaultKey> {
        self.journals.iter().flat_map(|journal| journal.faults.keys())
    }

    /// One for each shard and key that shows.
    pub(super) fn sightings(&self, keys: &[&FaultKey]) -> impl Iterator<Item = &Sighting> {
        self.journals
            .iter()
            .flat_map(|journal| keys.iter().filter_map(|&key| journal.faults.get(key)))
    }

    pub(super) fn shows(&self, keys: &[&FaultKey]) -> bool {
        self.sightings(keys).next().is_some()
    }

    /// How many of the `cases` that show a fault in the `bad` runs would have shown it here. A case
    /// does not count where an overlay asks less of it than in those runs.
    pub(super) fn cleared(&self, keys: &[&FaultKey], cases: &[CaseNumber], bad: &[Self]) -> usize {
        let was_allowed = |kind: usize, what| {
            bad.iter()
                .flat_map(|run| &run.journals)
                .any(|it| it.allowances[kind].what.contains(what))
        };
        let journals = Vec::from_iter(self.journals.iter().map(|journal| {
            let allowances = journal.allowances.iter().enumerate();
            let new = allowances
                .filter(|(kind, it)| !it.what.iter().all(|what| was_allowed(*kind, what)));
            (journal, Vec::from_iter(new.map(|(_, allowance)| &allowance.cases)))
        }));
        let is_cleared = |&&case: &&CaseNumber| {
            journals.iter().any(|(journal, eased)| {
                journal.has_tested(&keys[0].cause, case)
                    && !eased.iter().any(|it| it.contains(case))
            })
        };
        cases.iter().filter(is_cleared).count()
    }

    /// The folder that holds it, or all of its shards.
    fn folder(&self) -> String {
        let first = &self.journals[0].folder;
        let holds_all = |parent: &&std::path::Path| {
            self.header().shard.is_some()
                && !parent.as_os_str().is_empty()
                && self.journals.iter().all(|it| it.folder.starts_with(parent))
        };
        first.parent().filter(holds_all).unwrap_or(first).display().to_string()
    }
}

/// `journals` are in the order of their start.
pub fn group(journals: Vec<ObservedJournal>) -> Vec<Build> {
    let mut builds = Vec::<Build>::new();
    let mut names = BTreeMap::<String, usize>::new();
    for run in runs(journals) {
        let RunRecord { label, device, fingerprint, .. } = run.header();
        let is_same = |build: &&mut Build| {
            let own = build.runs[0].header();
            label.is_some()
                && (&own.label, &own.device.driver, &own.fingerprint)
                    == (label, &device.driver, fingerprint)
        };
        match builds.iter_mut().find(is_same) {
            Some(build) => build.runs.push(run),
            None => {
                let mut name = label.clone().unwrap_or_else(|| run.folder());
                let uses = names.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
                if *uses > 1 {
                    name += &format!(" ({uses})");
                }
                builds.push(Build {
                    name,
                    label: label.clone(),
                    driver: device.driver.clone(),
                    runs: vec![run],
                });
            }
        }
    }
    builds
}

/// A shard joins the latest run that it fits, unless that has its number already.
fn runs(journals: Vec<ObservedJournal>) -> impl Iterator<Item = BuildRun> {
    let folders = Vec::from_iter(journals.iter().map(|journal| journal.folder.clone()));
    let mut runs = Vec::<Vec<ObservedJournal>>::new();
    for journal in journals {
        let fits = |run: &&mut Vec<ObservedJournal>| {
            journal.run.shard.is_some()
                && run[0].run.difference(&journal.run).is_none()
                && !are_kept_apart(&run[0].folder, &journal.folder, folders.iter().map(|it| &**it))
        };
        match runs
            .iter_mut()
            .rfind(fits)
            .filter(|run| run.iter().all(|it| it.run.shard != journal.run.shard))
        {
            Some(run) => run.push(journal),
            None => runs.push(vec![journal]),
        }
    }
    runs.into_iter().map(BuildRun::new)
}
