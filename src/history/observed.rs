//! Reduces each journal to the faults that it shows, and the cases that could have shown one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde::Serialize;

use super::case_set::{CaseNumber, CaseNumbers, CaseSet};
use crate::findings::{Symptom, is_new, rules_of, rules_out_others};
use crate::journal::{CaseRecord, Journal, JournalError, RunRecord, scan_briefly};
use crate::outcome::{Outcome, UNEXPLAINED, is_unnamed};

/// Each thread holds the failures of one journal.
const MOST_THREADS: usize = 8;

/// What makes failures in different runs alike.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FaultKey {
    pub cause: String,
    /// For a cause that says too little by itself: the rule that was broken.
    pub rule: String,
    pub op: String,
}

impl FaultKey {
    fn of(case: &CaseRecord, symptom: Symptom) -> Self {
        let op = case.axes.get("op");
        // The random data decide which of the two unnamed causes a fault shows as.
        let cause = if is_unnamed(symptom.cause) { UNEXPLAINED } else { symptom.cause };
        Self {
            cause: cause.into(),
            op: op.cloned().unwrap_or_default(),
            rule: symptom.broken_rule().into(),
        }
    }
}

/// One case that shows a fault.
#[derive(Clone, Serialize)]
pub struct Example {
    pub id: String,
    pub reason: String,
    pub rerun: Option<String>,
    /// What the driver does wrong.
    #[serde(skip)]
    pub meaning: String,
}

/// A fault in one journal. `C` is a case.
pub struct Sighting<C = CaseNumber> {
    /// The cases in which no overlay knows it.
    pub regressions: Vec<C>,
    pub known: Vec<C>,
    /// How many of all those may well pass in another run.
    pub flaky: usize,
    /// Of those with `repeat`: how many repetitions failed, and how many ran.
    pub repetitions: [u64; 2],
    /// A regression, if there is one.
    pub example: Option<Example>,
}

pub struct ObservedJournal {
    pub folder: PathBuf,
    /// Without its rules and descriptions.
    pub run: RunRecord,
    pub cases: usize,
    /// How far it got, if not to its end.
    pub missing_cases: Option<String>,
    pub faults: BTreeMap<FaultKey, Sighting>,
    /// The cases that neither crashed nor hung, and ran every check.
    finished: CaseSet,
    /// Those in which no failure may hide another.
    judged: CaseSet,
    /// The limits that rules loosened, and the steps that they left out.
    pub allowances: [Allowance; 2],
}

/// One way in which overlays made a run ask less of the driver.
#[derive(Default)]
pub struct Allowance<C = CaseSet> {
    /// In words.
    pub what: BTreeSet<String>,
    pub cases: C,
}

impl ObservedJournal {
    /// Whether the case would have shown a fault with this cause, had there been one.
    pub fn has_tested(&self, cause: &str, case: CaseNumber) -> bool {
        if cause.parse::<Outcome>().is_ok() { &self.finished } else { &self.judged }.contains(case)
    }

    fn read(folder: &Path, numbers: &Mutex<CaseNumbers>) -> Result<Self, JournalError> {
        let RunRecord { rules, loosened, .. } = Journal::header(folder)?;
        let [mut limits, mut steps] = <[Allowance<Vec<u64>>; 2]>::default();
        // Each ends in its place in a file, which changes with any edit.
        limits.what = loosened
            .iter()
            .filter_map(|limit| Some(limit.split_once(" (")?.0.to_owned()))
            .collect();
        let (mut cases, mut finished, mut judged) = (0, Vec::new(), Vec::new());
        let mut faults = BTreeMap::<_, Sighting<String>>::new();
        let (run, end) = scan_briefly(folder, |case, whole| {
            cases += 1;
            let hash = CaseNumbers::hash(&case.id);
            if rules_of(case, &rules).any(|rule| rule.loosens_limits || rule.expect.is_none()) {
                limits.cases.push(hash);
            }
            for reason in case.observation.coverage.iter().flat_map(|coverage| &coverage.left_out) {
                steps.what.insert(reason.clone());
                steps.cases.push(hash);
            }
            if case.observation.ran_to_end() {
                if rules_out_others(case, None) { &mut judged } else { &mut finished }.push(hash);
            }
            for symptom in Symptom::of(case) {
                let nothing = || Sighting {
                    regressions: Vec::new(),
                    known: Vec::new(),
                    flaky: 0,
                    repetitions: [0; 2],
                    example: None,
                };
                let sighting = faults.entry(FaultKey::of(case, symptom)).or_insert_with(nothing);
                let is_regression = is_new(case, symptom, &rules);
                if sighting.example.is_none() || is_regression && sighting.regressions.is_empty() {
                    sighting.example = whole().map(|whole| example(&whole, symptom));
                }
                sighting.flaky += usize::from(case.is_flaky());
                if let Some(rate) = case.observation.repeats {
                    sighting.repetitions[0] += u64::from(rate.failed);
                    sighting.repetitions[1] += u64::from(rate.ran);
                }
                if is_regression { &mut sighting.regressions } else { &mut sighting.known }
                    .push(case.id.clone());
            }
        })?;

        let mut numbers = numbers.lock().expect("no reader panics");
        let [finished, judged] = [finished, judged]
            .map(|hashes| Vec::from_iter(hashes.into_iter().map(|hash| numbers.of_hash(hash))));
        let allowances = [limits, steps].map(|Allowance { what, cases }| Allowance {
            what,
            cases: cases.into_iter().map(|hash| numbers.of_hash(hash)).collect(),
        });
        let faults = faults.into_iter().map(
            |(key, Sighting { regressions, known, flaky, repetitions, example })| {
                let [regressions, known] = [regressions, known].map(|ids| {
                    let mut cases = Vec::with_capacity(ids.len());
                    cases.extend(ids.into_iter().map(|id| numbers.of_failure(id)));
                    cases
                });
                (key, Sighting { regressions, known, flaky, repetitions, example })
            },
        );
        Ok(Self {
            folder: folder.to_owned(),
            cases,
            missing_cases: run.missing_cases(cases, end.as_ref()),
            faults: faults.collect(),
            finished: finished.iter().chain(&judged).copied().collect(),
            judged: judged.into_iter().collect(),
            allowances,
            run: RunRecord { rules: Vec::new(), descriptions: BTreeMap::new(), ..run },
        })
    }
}

fn example(case: &CaseRecord, symptom: Symptom) -> Example {
    let reason = symptom.instance(case).or(case.observation.reason.as_deref()).unwrap_or_default();
    Example {
        id: case.id.clone(),
        reason: reason.into(),
        rerun: case.rerun.clone(),
        meaning: symptom.meaning(case).into(),
    }
}

pub struct Journals {
    /// In the order of their folders.
    pub journals: Vec<ObservedJournal>,
    pub empty_folders: Vec<String>,
    pub case_ids: Vec<String>,
}

/// An empty journal is passed over, unless all are.
pub fn read_all(folders: &[PathBuf]) -> Result<Journals, JournalError> {
    let (numbers, next) = (Mutex::default(), AtomicUsize::new(0));
    let results = Mutex::new(BTreeMap::new());
    let read = || {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for position in positions.take_while(|&position| position < folders.len()) {
            let result = ObservedJournal::read(&folders[position], &numbers);
            results.lock().expect("no reader panics").insert(position, result);
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(read))));

    let results = results.into_inner().expect("no reader panics");
    let has_any = results.values().any(Result::is_ok);
    let (mut journals, mut empty_folders) = (Vec::new(), Vec::new());
    for (position, result) in results {
        match result {
            Err(JournalError::Empty(_)) if has_any => {
                empty_folders.push(folders[position].display().to_string())
            }
            result => journals.push(result?),
        }
    }
    Ok(Journals {
        journals,
        empty_folders,
        case_ids: numbers.into_inner().expect("no reader panics").ids,
    })
}
