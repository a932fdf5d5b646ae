//! Puts shards together, and says what a run lacks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::ReportError;
use crate::journal::{CaseRecord, Journal, RunRecord, are_kept_apart, missing_shards};
use crate::verdict::Verdict;

/// One run: a journal, or the journals of its shards.
pub struct Run<'a> {
    pub header: &'a RunRecord,
    pub journals: Vec<&'a Journal>,
    /// Sorted by ID, each once.
    pub cases: Vec<&'a CaseRecord>,
    /// What is missing, in words.
    pub gaps: Vec<String>,
    /// `[k, n]` if it stands for that shard alone.
    pub shard: Option<[u32; 2]>,
    /// Whether it is as expected even if no case ran, since another shard may have some.
    pub may_run_nothing: bool,
}

impl<'a> Run<'a> {
    /// One journal, whose sibling shards are not looked for.
    pub fn alone(journal: &'a Journal) -> Self {
        Self { shard: journal.run.shard, ..Self::of(vec![journal]) }
    }

    /// The runs that `journals` make up, in the order given.
    pub fn merge(journals: &'a [Journal]) -> Vec<Self> {
        let mut groups = Vec::<Vec<&Journal>>::new();
        for journal in journals {
            match groups.iter_mut().find(|group| belong_together(group[0], journal, journals)) {
                Some(group) => group.push(journal),
                None => groups.push(vec![journal]),
            }
        }
        let mut runs: Vec<_> = groups.into_iter().map(Self::of).collect();
        for run in &mut runs {
            run.gaps.extend(run.missing_shards(journals));
        }
        runs
    }

    fn of(mut journals: Vec<&'a Journal>) -> Self {
        let mut cases: Vec<_> = journals.iter().flat_map(|journal| &journal.cases).collect();
        // Where a shard was run twice, a pass must not hide a failure.
        cases.sort_by_key(|&case| {
            (&case.id, case.verdict != Verdict::Regression, case.verdict == Verdict::Ok)
        });
        cases.dedup_by_key(|case| &case.id);

        journals.sort_by_key(|journal| (journal.run.shard, journal.missing_cases().is_some()));
        let mut best = journals.clone();
        best.dedup_by_key(|journal| journal.run.shard);
        let gaps = best.into_iter().filter_map(Journal::missing_cases).collect();
        Self {
            header: &journals[0].run,
            journals,
            cases,
            gaps,
            shard: None,
            may_run_nothing: false,
        }
    }

    fn missing_shards(&self, given: &[Journal]) -> Option<String> {
        let mut gap = missing_shards(&Vec::from_iter(self.journals.iter().map(|it| &it.run)))?;
        let shards = given.iter().filter(|other| other.run.shard.is_some());
        let mut other_runs = shards.filter_map(|it| Some((it, self.header.difference(&it.run)?)));
        if let Some((other_run, what)) = other_runs.next() {
            gap += &format!(" ({} is of another run: {what})", other_run.folder.display());
        }
        Some(gap)
    }

    pub fn count(&self, wanted: impl Fn(&CaseRecord) -> bool) -> usize {
        self.cases.iter().filter(|case| wanted(case)).count()
    }

    /// The time that its shards took together, if they all came to an end.
    pub fn seconds(&self) -> Option<f64> {
        let mut shards = BTreeMap::new();
        for journal in &self.journals {
            shards.entry(journal.run.shard).or_insert(journal.end.as_ref().map(|end| end.seconds));
        }
        shards.into_values().sum()
    }

    /// Whether its budget ran out before its last case.
    pub fn is_cut_by_budget(&self) -> bool {
        self.journals
            .iter()
            .any(|journal| journal.end.as_ref().is_some_and(|end| end.cases.is_some()))
    }

    /// Its label, when and where it started, and by which cltest, as far as that was recorded.
    pub fn origin(&self) -> Option<String> {
        let headers = || self.journals.iter().map(|journal| &journal.run);
        let started =
            humantime::format_rfc3339_seconds(headers().filter_map(RunRecord::start_time).min()?);
        let hosts = BTreeSet::from_iter(headers().filter_map(|header| header.host.as_deref()));
        let label =
            self.header.label.as_ref().map(|label| format!("{label}; ")).unwrap_or_default();
        let version = self.header.cltest.as_deref().unwrap_or_default();
        let boards = BTreeSet::from_iter(headers().filter_map(|header| header.board.as_deref()));
        let boards = String::from_iter(boards.iter().map(|board| format!("; board {board}")));
        Some(format!(
            "{label}started {started} on {}{boards}; cltest {version}",
            Vec::from_iter(hosts).join(", ")
        ))
    }

    /// `NAME (PLATFORM, driver VERSION)`
    pub fn device(&self) -> String {
        let device = &self.header.device;
        format!("{} ({}, driver {})", device.name, device.platform, device.driver)
    }

    pub fn folders(&self) -> String {
        let folders = self.journals.iter().map(|journal| journal.folder.display().to_string());
        let mut folders: Vec<_> = folders.collect();
        folders.dedup();
        folders.join(", ")
    }
}

/// Whether two of the `given` journals are shards of one run, or copies. Two unsharded runs with the
/// same arguments stay apart, since their results may differ. So do two folders of shards.
fn belong_together(a: &Journal, b: &Journal, given: &[Journal]) -> bool {
    let is_in_other_folder = || {
        a.was_found
            && b.was_found
            && are_kept_apart(&a.folder, &b.folder, given.iter().map(|it| &*it.folder))
    };
    a.run.difference(&b.run).is_none()
        && if a.run.shard.is_some() { !is_in_other_folder() } else { a.cases == b.cases }
}

/// The cases of `runs`, run after run, provided that they can stand in one list.
pub fn cases_of_one_device<'a>(runs: &[Run<'a>]) -> Result<Vec<&'a CaseRecord>, ReportError> {
    let mut owners = HashMap::new();
    for run in runs {
        let ambiguous = |first: &Run, conflict: String| ReportError::Ambiguous {
            first: first.folders(),
            second: run.folders(),
            conflict,
        };
        if !run.header.device.is_same(&runs[0].header.device) {
            return Err(ambiguous(&runs[0], "on different devices".to_owned()));
        }
        for case in &run.cases {
            if let Some(first) = owners.insert(&case.id, run) {
                return Err(ambiguous(first, format!("that both have {}", case.id)));
            }
        }
    }
    Ok(runs.iter().flat_map(|run| run.cases.iter().copied()).collect())
}
