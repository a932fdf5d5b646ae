//! What the scripts of the history page read; `templates/report/history/data.js` describes each
//! field.
//!
//! A fault mostly shows in the same cases night after night, so each set of cases is stored once.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::interner::Interner;
use crate::history::{Build, Cell, CellState, DeviceHistory, Fault, FaultState, History};
use crate::text::{count, visible};

pub struct PageData {
    pub overview: Vec<DeviceOverview>,
    pub details: Details,
}

/// All that a device's table needs.
#[derive(Serialize)]
pub struct DeviceOverview {
    name: String,
    builds: Vec<BuildOverview>,
    faults: Vec<FaultOverview>,
}

#[derive(Serialize)]
struct BuildOverview {
    name: String,
    driver: String,
    runs: Vec<String>,
    gaps: Vec<String>,
}

#[derive(Serialize)]
struct FaultOverview {
    name: String,
    key: String,
    brief: String,
    states: String,
    counts: Vec<usize>,
}

/// Parsed only when a reader opens a cell.
#[derive(Default, Serialize)]
pub struct Details {
    texts: Interner<String>,
    sets: Interner<Vec<usize>>,
    devices: Vec<Vec<FaultDetails>>,
}

#[derive(Serialize)]
struct FaultDetails {
    ids: Vec<usize>,
    cells: BTreeMap<usize, CellDetails>,
}

/// The set of its regressions, that of its known cases, its count of flaky failures, and its example.
type CellDetails = (usize, usize, usize, Option<CellExample>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CellExample {
    id: usize,
    reason: usize,
    command: usize,
    is_by_case: bool,
}

impl PageData {
    pub fn new(history: &History) -> Self {
        let mut details = Details::default();
        for device in &history.devices {
            let faults = device.faults.iter().map(|it| details.of_fault(it, &history.case_ids));
            let faults = faults.collect();
            details.devices.push(faults);
        }
        let overview = history.devices.iter().map(|device| DeviceOverview {
            name: visible(&device.name()),
            builds: device.builds.iter().map(build_overview).collect(),
            faults: device.faults.iter().map(|it| fault_overview(it, device)).collect(),
        });
        Self { overview: overview.collect(), details }
    }
}

fn build_overview(build: &Build) -> BuildOverview {
    let runs = build.runs.iter().map(|run| {
        let mut parts = vec![count(run.cases, "case"), format!("seed {}", run.seed)];
        parts.extend(run.started.as_ref().map(|time| format!("started {time}")));
        parts.extend(run.host.as_ref().map(|host| format!("on {host}")));
        visible(&format!("{}: {}", run.folders.join(", "), parts.join(", ")))
    });
    BuildOverview {
        name: visible(&build.name),
        driver: visible(&build.driver),
        runs: runs.collect(),
        gaps: build.runs.iter().filter_map(|run| run.incomplete.as_deref()).map(visible).collect(),
    }
}

fn fault_overview(fault: &Fault, device: &DeviceHistory) -> FaultOverview {
    let Fault { name, description, period, flakes, .. } = fault;
    let is_name_shared = device.faults.iter().filter(|other| other.name == *name).count() > 1;
    let brief = match (fault.state, &period.gone_in) {
        (FaultState::Present | FaultState::Flaky, _) if flakes.is_flaky => {
            format!("flaky, in {} of {}", flakes.runs_shown, count(flakes.runs_tested, "run"))
        }
        (FaultState::Present, _) => format!("present since {}", period.first_bad),
        (FaultState::Gone, Some(build)) => format!("gone in {build}"),
        (state, _) => format!("{state}, last seen in {}", period.last_bad),
    };
    FaultOverview {
        name: visible(name),
        key: visible(&if is_name_shared { format!("{name}: {description}") } else { name.clone() }),
        brief: visible(&brief),
        states: fault.builds.iter().map(state).collect(),
        counts: fault.builds.iter().map(|cell| cell.cases.len() + cell.cleared).collect(),
    }
}

/// The letter of one of the script's `CELL_STATES`.
fn state(cell: &Cell) -> char {
    match (cell.state, cell.flaky >= cell.cases.len()) {
        (CellState::Regression, false) => 'r',
        (CellState::Regression, true) => 'u',
        (CellState::Known, false) => 'k',
        (CellState::Known, true) => 'f',
        (CellState::Good, _) => 'g',
        (CellState::Untested, _) => '?',
    }
}

impl Details {
    fn of_fault(&mut self, fault: &Fault, case_ids: &[String]) -> FaultDetails {
        let mut all = Vec::from_iter(fault.builds.iter().flat_map(|cell| &cell.cases).copied());
        all.sort_unstable();
        all.dedup();
        all.sort_by_key(|&case| &case_ids[case as usize]);
        let positions = HashMap::<_, _>::from_iter(all.iter().zip(0..));

        let mut text = |text: &str| self.texts.position(visible(text));
        let ids = all.iter().map(|&case| text(&case_ids[case as usize])).collect();
        let bad = fault.builds.iter().enumerate().filter(|(_, cell)| cell.is_bad());
        let cells = bad.map(|(build, cell)| {
            let [regressions, known] = <[_; 2]>::from(cell.cases.split_at(cell.regressions))
                .map(|cases| run_lengths(cases.iter().map(|case| positions[case]).collect()))
                .map(|set| self.sets.position(set));
            let example = cell.example.as_ref().map(|example| {
                let rerun = example.rerun.as_deref().unwrap_or_default();
                let start = rerun.strip_suffix(&example.id).filter(|it| it.ends_with(" --case "));
                CellExample {
                    id: text(&example.id),
                    reason: text(&example.reason),
                    command: text(start.unwrap_or(rerun)),
                    is_by_case: start.is_some(),
                }
            });
            (build, (regressions, known, cell.flaky, example))
        });
        FaultDetails { ids, cells: cells.collect() }
    }
}

/// How many positions to pass over, how many to take, and so on: 1, 2, 3 and 7 give `[1, 3, 3, 1]`.
fn run_lengths(mut positions: Vec<usize>) -> Vec<usize> {
    positions.sort_unstable();
    let (mut lengths, mut end) = (Vec::new(), 0);
    for run in positions.chunk_by(|one, next| one + 1 == *next) {
        lengths.extend([run[0] - end, run.len()]);
        end = run[0] + run.len();
    }
    lengths
}
