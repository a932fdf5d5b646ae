//! The history of faults, in words and as JSON.

use super::ReportError;
use super::remarks::{Remark, whole};
use super::wording::{TextPage, shorten};
use crate::history::{Build, Cell, CellState, DeviceHistory, Fault, FaultState, History, Period};
use crate::text::count;

/// How many of the newest builds have a mark in the text.
const MARKED_BUILDS: usize = 60;
/// How many of a fault's earlier periods are named, and how many incomplete runs.
const LISTED: usize = 4;
const LISTED_CASES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum HistoryFormat {
    /// A paragraph for each fault
    Text,
    /// For scripts
    Json,
    /// One page that works offline, with a table of faults and builds
    Html,
}

pub fn render(history: &History, format: HistoryFormat) -> Result<String, ReportError> {
    Ok(match format {
        HistoryFormat::Text => text(history),
        HistoryFormat::Json => serde_json::to_string_pretty(history)? + "\n",
        HistoryFormat::Html => super::html::history(history)?,
    })
}

fn text(history: &History) -> String {
    let mut page = TextPage::default();
    for device in &history.devices {
        page.gap();
        device
            .facts()
            .into_iter()
            .for_each(|Remark { label, lines, .. }| page.field(0, label, lines));
        let shown = device.builds.len().min(MARKED_BUILDS);
        let legend = format!(
            "the last {}, oldest first: X regression, k known, . good, ? untested",
            count(shown, "build")
        );
        page.field(0, "Marks", device.faults.first().map(|_| legend));
        page.gap();
        for (number, fault) in (1..).zip(&device.faults) {
            page.line(format!("{number}. {}: {}", fault.name, fault.description));
            page.field(
                3,
                "builds",
                [String::from_iter(fault.builds[device.builds.len() - shown..].iter().map(mark))],
            );
            fault
                .facts()
                .into_iter()
                .for_each(|Remark { label, lines, .. }| page.field(3, label, lines));
            if fault.state != FaultState::Gone {
                let cell = fault.last_bad_cell();
                page.field(
                    3,
                    "cases",
                    cell.cases
                        .iter()
                        .take(LISTED_CASES)
                        .map(|&case| &history.case_ids[case as usize]),
                );
                page.field(3, "rerun", cell.example.iter().flat_map(|example| &example.rerun));
            }
        }
        page.gap();
        page.line(device.conclusion());
    }
    page.gap();
    page.field(
        0,
        "Empty",
        history.empty_folders.iter().map(|folder| format!("{folder} holds no results")),
    );
    page.finish().trim_end().to_owned() + "\n"
}

fn mark(cell: &Cell) -> char {
    match cell.state {
        CellState::Regression => 'X',
        CellState::Known => 'k',
        CellState::Good => '.',
        CellState::Untested => '?',
    }
}

/// The newest few of `lines`, which has the oldest first.
fn newest(mut lines: Vec<String>) -> Vec<String> {
    lines.reverse();
    shorten(&mut lines, LISTED, "--format json");
    lines
}

impl DeviceHistory {
    /// The device, its builds, and what is amiss with their runs.
    pub(super) fn facts(&self) -> Vec<Remark> {
        let dated = |build: &Build| {
            let day = build.runs[0].started.as_ref().and_then(|time| time.get(..10));
            format!(
                "{} ({}driver {})",
                build.name,
                day.map(|day| format!("{day}, ")).unwrap_or_default(),
                build.driver
            )
        };
        let span = match &self.builds[..] {
            [first, .., last] => {
                format!("{}, from {} to {}", self.builds.len(), dated(first), dated(last))
            }
            builds => builds.iter().map(dated).collect(),
        };
        let runs =
            || self.builds.iter().flat_map(|build| build.runs.iter().map(move |run| (build, run)));
        let undated = runs().filter(|(_, run)| run.started.is_none()).count();
        let undated = (undated > 0 && self.builds.len() > 1).then(|| {
            format!("no start time in {}: first, in the order given", count(undated, "run"))
        });
        let gaps = runs().filter_map(|(build, run)| {
            Some(format!("{} is incomplete: {}", build.name, run.incomplete.as_ref()?))
        });
        vec![
            whole("Device", [self.name()]),
            whole("Builds", [span].into_iter().chain(undated).chain(newest(gaps.collect()))),
        ]
    }

    /// How many faults are in each state.
    pub(super) fn conclusion(&self) -> String {
        let states = FaultState::ALL.iter().filter_map(|&state| {
            let faults = self.faults.iter().filter(|fault| fault.state == state).count();
            (faults > 0 || state == FaultState::Present).then(|| format!("{faults} {state}"))
        });
        format!("{}: {}", count(self.faults.len(), "fault"), Vec::from_iter(states).join(", "))
    }
}

impl Fault {
    /// Whether it is still there, when it came, and how often it flakes.
    pub(super) fn facts(&self) -> Vec<Remark> {
        let Period { last_good, first_bad, last_bad, gone_in } = &self.period;
        let state = match (self.state, self.builds.last(), gone_in) {
            (FaultState::Present, Some(cell), _) => {
                let known = match cell.cases.len() - cell.regressions {
                    0 => String::new(),
                    _ if cell.regressions == 0 => ", known".to_owned(),
                    known => format!(", of which {known} known"),
                };
                format!("still there in {last_bad}: {}{known}", count(cell.cases.len(), "case"))
            }
            (FaultState::Gone, _, Some(build)) => {
                let since = self.builds.rsplit(Cell::is_bad).next().unwrap_or_default();
                let cleared = since.iter().map(|cell| cell.cleared).max().unwrap_or(0);
                let failed = self.last_bad_cell().cases.len();
                let caveat = (cleared < failed)
                    .then(|| format!("; only {cleared} of its {failed} cases were tested since"));
                format!("gone in {build}; last seen in {last_bad}{}", caveat.unwrap_or_default())
            }
            (FaultState::Flaky, ..) => {
                format!("flaky, and so perhaps still there; last seen in {last_bad}")
            }
            _ => format!("not tested since it showed in {last_bad}"),
        };
        let earlier = self.earlier_periods.iter().map(|period| {
            format!(
                "from {}, gone in {}",
                period.first_bad,
                period.gone_in.as_deref().unwrap_or_default()
            )
        });
        let flakes = &self.flakes;
        let mut rates = Vec::from_iter(flakes.is_flaky.then(|| {
            format!(
                "it showed in {} of the {} that tested it",
                flakes.runs_shown,
                count(flakes.runs_tested, "run")
            )
        }));
        rates.extend((flakes.flaky_failures > 0).then(|| {
            format!(
                "{} of its {} did not happen every time",
                flakes.flaky_failures,
                count(flakes.failures, "failure")
            )
        }));
        rates.extend((flakes.repetitions_failed < flakes.repetitions_run).then(|| {
            format!(
                "{} of {} failed",
                flakes.repetitions_failed,
                count(flakes.repetitions_run as usize, "repetition")
            )
        }));
        vec![
            whole("state", [state]),
            whole("last good", [last_good.clone().unwrap_or("none".into())]),
            whole("first bad", [first_bad.clone()]),
            whole("earlier", newest(earlier.collect())),
            whole("flakes", rates),
        ]
    }
}
