//! Puts shards together, and says what a run lacks.

use std::collections::{BTreeMap, HashMap};

use indicatif::HumanCount;

use super::ReportError;
use crate::journal::{CaseRecord, Journal, RunRecord};
use crate::text::count;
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
            match groups.iter_mut().find(|group| belong_together(group[0], journal)) {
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

        journals.sort_by_key(|journal| (journal.run.shard, missing_cases(journal).is_some()));
        let mut best = journals.clone();
        best.dedup_by_key(|journal| journal.run.shard);
        let gaps = best.into_iter().filter_map(missing_cases).collect();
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
        let [_, n] = self.header.shard?;
        let is_here = |k| self.journals.iter().any(|journal| journal.run.shard == Some([k, n]));
        let mut missing = (1..=n).filter(|&k| !is_here(k)).map(|k| format!("{k}/{n}"));
        let listed: Vec<_> = missing.by_ref().take(16).collect();
        let more = if missing.next().is_some() { " and more" } else { "" };
        let mut gap = match listed.as_slice() {
            [] => return None,
            [shard] => format!("shard {shard} is missing"),
            shards => format!("shards {}{more} are missing", shards.join(", ")),
        };
        let shards = given.iter().filter(|other| other.run.shard.is_some());
        let mut other_runs = shards.filter_map(|it| Some((it, difference(self.header, &it.run)?)));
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

/// Whether two journals are shards of one run, or copies. Two unsharded runs with the same
/// arguments stay apart, since their results may differ.
fn belong_together(a: &Journal, b: &Journal) -> bool {
    difference(&a.run, &b.run).is_none() && (a.run.shard.is_some() || a.cases == b.cases)
}

/// Why `a` and `b` cannot be shards of one run, if they cannot.
fn difference(a: &RunRecord, b: &RunRecord) -> Option<&'static str> {
    let shards = |run: &RunRecord| run.shard.map(|[_, n]| n);
    let checks = [
        (a.device != b.device, "its device differs"),
        (a.fingerprint != b.fingerprint, "its driver is another build"),
        (a.seed != b.seed, "its seed differs"),
        (a.selection != b.selection, "its selection differs"),
        (shards(a) != shards(b), "its number of shards differs"),
        (a.max_memory != b.max_memory, "its --max-memory differs"),
        ((a.strict, a.pedantic) != (b.strict, b.pedantic), "its --strict or --pedantic differs"),
        (a.digest != b.digest, "its plans, overlays or templates differ"),
    ];
    checks.into_iter().find_map(|(differs, what)| differs.then_some(what))
}

/// How far a journal got, if not to its end.
fn missing_cases(journal: &Journal) -> Option<String> {
    if journal.run.is_hunt {
        let totals = journal.end.as_ref().and_then(|end| end.hunt.as_ref());
        return totals.is_none_or(|it| it.was_stopped).then(|| "the hunt was stopped early".into());
    }
    let (done, planned) = (journal.cases.len(), journal.run.cases as usize);
    let what = journal.run.shard.map_or("the run".to_owned(), |[k, n]| format!("shard {k}/{n}"));
    (journal.end.is_none() || done < planned).then(|| {
        format!("{what} stopped after {} of {}", HumanCount(done as u64), count(planned, "case"))
    })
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
        if run.header.device != runs[0].header.device {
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
