//! Follows each fault through many runs: where it came, where it went, and how often it flakes.
//!
//! It goes by outcomes and causes, so a fault stays the same when an overlay comes to know it.

mod builds;
mod case_set;
mod fault;
mod observed;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

pub use builds::Build;
pub use fault::{Cell, CellState, Fault, FaultState, Period};

use crate::journal::JournalError;

#[derive(Serialize)]
pub struct History {
    /// Of the JSON format.
    version: u32,
    pub devices: Vec<DeviceHistory>,
    /// The folders whose run ended before it wrote anything.
    pub empty_folders: Vec<String>,
    /// The ID of each case that failed, by its number in [`Cell::cases`]. Other IDs are empty.
    #[serde(skip)]
    pub case_ids: Vec<String>,
}

#[derive(Serialize)]
pub struct DeviceHistory {
    pub platform: String,
    /// The device's name, without what changes from build to build.
    pub model: String,
    /// The oldest first.
    pub builds: Vec<Build>,
    /// Those that most need attention first.
    pub faults: Vec<Fault>,
}

impl DeviceHistory {
    pub fn name(&self) -> String {
        format!("{} ({})", self.model, self.platform)
    }
}

impl History {
    /// Reads folders that each hold a journal. Runs without a start time come first, in this order.
    pub fn read(mut folders: Vec<PathBuf>) -> Result<Self, JournalError> {
        let mut seen = BTreeSet::new();
        folders.retain(|folder| seen.insert(folder.canonicalize().unwrap_or(folder.clone())));
        let observed::Journals { mut journals, empty_folders, case_ids } =
            observed::read_all(&folders)?;
        journals.sort_by_key(|journal| journal.run.start_time());

        let mut devices = Vec::new();
        while let Some(device) = journals.first().map(|journal| journal.run.device.clone()) {
            let own = journals.extract_if(.., |it| it.run.device.hardware() == device.hardware());
            let builds = builds::group(own.collect());
            devices.push(DeviceHistory {
                platform: device.platform.clone(),
                model: device.model().to_owned(),
                faults: fault::follow_all(&builds),
                builds,
            });
        }
        Ok(Self { version: 1, devices, empty_folders, case_ids })
    }
}
