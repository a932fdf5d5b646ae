//! One fault through the builds of a device.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::builds::{Build, BuildRun};
use super::case_set::CaseNumber;
use super::observed::{Example, FaultKey};
use crate::reference::Cause;

/// A flaky fault is gone only after this many runs without it,
const QUIET_RUNS: usize = 10;
/// and this many times as long as it stayed away on average.
const QUIET_FACTOR: usize = 3;

words! {
    pub enum FaultState {
        /// The newest build shows it.
        Present,
        /// The newest build does not show it, which may be chance.
        Flaky,
        /// No build since the last that showed it has tested it.
        Untested,
        Gone,
    }
}

words! {
    pub enum CellState {
        /// It shows, in some case that no overlay knows.
        Regression,
        Known,
        /// It does not show, in cases that show it in the nearest bad builds.
        Good,
        Untested,
    }
}

#[derive(Serialize)]
pub struct Fault {
    /// Such as `layer_rounding` or `crash in copy`.
    pub name: String,
    pub cause: String,
    pub description: String,
    pub state: FaultState,
    /// The latest period.
    #[serde(flatten)]
    pub period: Period,
    /// The oldest first.
    pub earlier_periods: Vec<Period>,
    pub flakes: Flakes,
    /// One for each build.
    pub builds: Vec<Cell>,
}

impl Fault {
    /// In the newest build that shows it.
    pub fn last_bad_cell(&self) -> &Cell {
        self.builds.iter().rfind(|cell| cell.is_bad()).expect("some build shows the fault")
    }
}

/// A stretch of builds that show a fault, with no good one among them. Builds are given by name.
#[derive(Serialize)]
pub struct Period {
    pub last_good: Option<String>,
    pub first_bad: String,
    pub last_bad: String,
    /// The first good build after it.
    pub gone_in: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Flakes {
    /// Whether it never showed steadily, or one build with one seed both showed it and did not.
    pub is_flaky: bool,
    /// The runs that tested it, from the first bad build on.
    pub runs_tested: usize,
    pub runs_shown: usize,
    /// Its failed cases in all runs.
    pub failures: usize,
    /// Those that did not recur, failed only in a few repetitions, or have a `flaky` rule.
    pub flaky_failures: usize,
    /// Of its failed cases with `repeat`.
    pub repetitions_run: u64,
    pub repetitions_failed: u64,
}

/// A fault in one build.
#[derive(Serialize)]
pub struct Cell {
    pub state: CellState,
    /// The cases that show it, with the `regressions` first.
    #[serde(rename = "failed", serialize_with = "length")]
    pub cases: Vec<CaseNumber>,
    pub regressions: usize,
    /// How many of the failures were flaky.
    pub flaky: usize,
    /// In a good build: how many cases were without it.
    pub cleared: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
}

fn length<S: serde::Serializer>(cases: &[CaseNumber], serializer: S) -> Result<S::Ok, S::Error> {
    cases.len().serialize(serializer)
}

impl Cell {
    fn of(build: &Build, keys: &[&FaultKey]) -> Self {
        let sightings = || build.runs.iter().flat_map(|run| run.sightings(keys));
        let regressions =
            BTreeSet::from_iter(sightings().flat_map(|it| it.regressions.iter().copied()));
        let known = BTreeSet::from_iter(sightings().flat_map(|it| it.known.iter().copied()));
        let example = sightings()
            .min_by_key(|it| it.regressions.is_empty())
            .and_then(|it| it.example.clone());
        Self {
            state: match (regressions.is_empty(), known.is_empty()) {
                (false, _) => CellState::Regression,
                (true, false) => CellState::Known,
                (true, true) => CellState::Untested,
            },
            cases: regressions.iter().chain(known.difference(&regressions)).copied().collect(),
            regressions: regressions.len(),
            flaky: sightings().map(|it| it.flaky).sum(),
            cleared: 0,
            example,
        }
    }

    pub fn is_bad(&self) -> bool {
        !self.cases.is_empty()
    }
}

pub fn follow_all(builds: &[Build]) -> Vec<Fault> {
    let keys =
        BTreeSet::from_iter(builds.iter().flat_map(|build| &build.runs).flat_map(BuildRun::faults));
    // One cause in several operations is one fault only if they come and go together.
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for key in keys {
        let shows = |build: &Build| build.runs.iter().any(|run| run.shows(&[key]));
        let op = key.cause.parse::<Cause>().is_err().then_some(&key.op);
        groups
            .entry((&key.cause, &key.rule, op, Vec::from_iter(builds.iter().map(shows))))
            .or_default()
            .push(key);
    }
    let mut faults = Vec::from_iter(groups.iter().map(|((cause, _, op, _), keys)| {
        let is_only = op.is_none() && groups.keys().filter(|other| other.0 == *cause).count() == 1;
        let ops = Vec::from_iter(keys.iter().map(|key| &*key.op)).join(", ");
        follow(builds, keys, if is_only { cause.to_string() } else { format!("{cause} in {ops}") })
    }));
    faults.sort_by_cached_key(|fault| {
        let latest = fault.last_bad_cell().state;
        let since = fault.period.gone_in.as_ref().unwrap_or(&fault.period.first_bad);
        let is_known = fault.state != FaultState::Gone && latest == CellState::Known;
        (fault.state, is_known, Reverse(builds.iter().position(|build| build.name == *since)))
    });
    faults
}

fn follow(builds: &[Build], keys: &[&FaultKey], name: String) -> Fault {
    let mut cells = Vec::from_iter(builds.iter().map(|build| Cell::of(build, keys)));
    let bad = Vec::from_iter((0..builds.len()).filter(|&at| cells[at].is_bad()));
    let (first_bad, last_bad) = (bad[0], bad[bad.len() - 1]);
    let (mut flakes, mut quiet_runs) = (Flakes::default(), 0);
    for (at, build) in builds.iter().enumerate() {
        // Only the cases that show the fault around this build can tell that it is absent.
        let nearest = [bad.iter().rfind(|&&it| it <= at), bad.iter().find(|&&it| it >= at)];
        for run in &build.runs {
            let shows = run.shows(keys);
            let evidence = nearest.into_iter().flatten().filter(|_| !shows).map(|&it| {
                let (cases, runs) = (&cells[it].cases, &builds[it].runs);
                let cleared = run.cleared(keys, cases, runs);
                // With another seed, a few cases may pass by the luck of their data.
                let has_same_data = runs.iter().any(|other| other.seed == run.seed);
                if has_same_data || 2 * cleared > cases.len() { cleared } else { 0 }
            });
            let cleared = evidence.max().unwrap_or(0);
            if cleared > cells[at].cleared && !cells[at].is_bad() {
                (cells[at].state, cells[at].cleared) = (CellState::Good, cleared);
            }
            if at < first_bad {
                continue;
            }
            let has_tested = shows || cleared > 0;
            flakes.runs_tested += usize::from(has_tested);
            flakes.runs_shown += usize::from(shows);
            quiet_runs += usize::from(has_tested && at > last_bad);
            for sighting in run.sightings(keys) {
                flakes.failures += sighting.regressions.len() + sighting.known.len();
                flakes.flaky_failures += sighting.flaky;
                flakes.repetitions_failed += sighting.repetitions[0];
                flakes.repetitions_run += sighting.repetitions[1];
            }
        }
    }
    flakes.is_flaky = flakes.flaky_failures == flakes.failures || is_contradicted(builds, keys);

    let usual_gap = (flakes.runs_tested - quiet_runs) / flakes.runs_shown;
    let state = match quiet_runs {
        _ if last_bad + 1 == builds.len() => FaultState::Present,
        0 => FaultState::Untested,
        runs if flakes.is_flaky && runs < QUIET_RUNS.max(QUIET_FACTOR * usual_gap) => {
            FaultState::Flaky
        }
        _ => FaultState::Gone,
    };
    let mut earlier_periods = periods(builds, &cells);
    Fault {
        name,
        cause: keys[0].cause.clone(),
        description: cells[last_bad]
            .example
            .as_ref()
            .map(|it| it.meaning.clone())
            .unwrap_or_default(),
        state,
        period: earlier_periods.pop().expect("some build shows the fault"),
        earlier_periods,
        flakes,
        builds: cells,
    }
}

/// Whether a run lacks the fault in cases that show it in another run of the same build and seed.
fn is_contradicted(builds: &[Build], keys: &[&FaultKey]) -> bool {
    builds.iter().any(|build| {
        let (showing, others): (Vec<_>, Vec<_>) =
            build.runs.iter().partition(|run| run.shows(keys));
        others.iter().any(|run| {
            showing.iter().filter(|other| other.seed == run.seed).any(|&other| {
                let cases =
                    other.sightings(keys).flat_map(|it| it.regressions.iter().chain(&it.known));
                run.cleared(keys, &Vec::from_iter(cases.copied()), std::slice::from_ref(other)) > 0
            })
        })
    })
}

fn periods(builds: &[Build], cells: &[Cell]) -> Vec<Period> {
    let (mut periods, mut last_good) = (Vec::<Period>::new(), None);
    for (Build { name, .. }, cell) in builds.iter().zip(cells) {
        match (periods.last_mut().filter(|period| period.gone_in.is_none()), cell.state) {
            (_, CellState::Untested) => {}
            (open, CellState::Good) => {
                open.into_iter().for_each(|period| period.gone_in = Some(name.clone()));
                last_good = Some(name.clone());
            }
            (Some(open), _) => open.last_bad.clone_from(name),
            (None, _) => periods.push(Period {
                last_good: last_good.clone(),
                first_bad: name.clone(),
                last_bad: name.clone(),
                gone_in: None,
            }),
        }
    }
    periods
}
