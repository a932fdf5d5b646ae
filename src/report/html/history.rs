//! The history page: the summaries and faults that its template shows.

use serde::Serialize;

use super::history_data::PageData;
use super::template::{Contents, render};
use crate::history::{CellState, DeviceHistory, Fault, FaultState, History};
use crate::report::ReportError;
use crate::report::remarks::{Remark, whole};
use crate::text::count;

#[derive(Serialize)]
struct PageView<'a> {
    devices: Vec<DeviceView<'a>>,
    empty_folders: &'a [String],
}

#[derive(Serialize)]
struct DeviceView<'a> {
    name: String,
    model: &'a str,
    /// A class of `shared/theme.css`, as is a fault's `style`.
    standing: &'static str,
    headline: String,
    facts: Vec<Remark>,
    faults: Vec<FaultView<'a>>,
}

#[derive(Serialize)]
struct FaultView<'a> {
    name: &'a str,
    description: &'a str,
    state: FaultState,
    style: &'static str,
    facts: Vec<Remark>,
    rerun: Option<&'a str>,
}

pub fn history(history: &History) -> Result<String, ReportError> {
    let devices = history.devices.iter().map(device_view).collect();
    let view = PageView { devices, empty_folders: &history.empty_folders };
    let PageData { overview, details } = PageData::new(history);
    render("history/page.html.j2", Contents { view, overview, details })
}

fn device_view(device: &DeviceHistory) -> DeviceView<'_> {
    let faults = Vec::from_iter(device.faults.iter().map(fault_view));
    let present = faults.iter().filter(|fault| fault.state == FaultState::Present).count();
    let known = faults.iter().filter(|fault| fault.style == "known").count();
    let newest_runs = device.builds.last().map_or(&[][..], |build| &build.runs);
    let is_incomplete = newest_runs.iter().any(|run| run.incomplete.is_some());

    let mut headline = match present {
        0 => "No fault present".to_owned(),
        _ => format!("{} present", count(present, "fault")),
    };
    if known > 0 {
        headline += &format!(", of which {known} known");
    }
    if is_incomplete {
        headline += "; the newest build is INCOMPLETE";
    }
    let is_clear = !is_incomplete && faults.iter().all(|fault| fault.state == FaultState::Gone);
    let mut facts = device.facts();
    facts.push(whole("In all", faults.first().map(|_| device.conclusion())));
    DeviceView {
        name: device.name(),
        model: &device.model,
        standing: match (present > known, is_clear) {
            (true, _) => "regression",
            (false, true) => "pass",
            (false, false) => "known",
        },
        headline,
        facts,
        faults,
    }
}

fn fault_view(fault: &Fault) -> FaultView<'_> {
    let latest = fault.last_bad_cell();
    let mut facts = fault.facts();
    for fact in facts.iter_mut().filter(|fact| fact.label == "flakes" && fact.lines.is_empty()) {
        fact.lines.push("none".to_owned());
    }
    FaultView {
        name: &fault.name,
        description: &fault.description,
        state: fault.state,
        style: match fault.state {
            FaultState::Present if latest.state == CellState::Known => "known",
            FaultState::Present => "regression",
            FaultState::Flaky => "flaky",
            FaultState::Untested => "skip",
            FaultState::Gone => "pass",
        },
        facts,
        rerun: latest
            .example
            .as_ref()
            .filter(|_| fault.state != FaultState::Gone)
            .and_then(|example| example.rerun.as_deref()),
    }
}
