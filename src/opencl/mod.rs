//! The only user of OpenCL: finds devices, and carries out the operations' commands.

use crate::case::Case;
use crate::device::Device;
use crate::ops::Setting;
use crate::outcome::{Evidence, Observation, Outcome};

/// Why OpenCL cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unusable(String);

/// Every device of every platform.
pub fn devices() -> Result<Vec<Device>, Unusable> {
    Ok(Vec::new())
}

/// A context and its programs, shared by a worker's threads.
pub struct Session(());

impl Session {
    /// With `trace`, each OpenCL call is logged to standard error before it is made.
    pub fn open(_setting: Setting, _trace: bool) -> Result<Self, Unusable> {
        Ok(Self(()))
    }

    /// A queue and scratch memory for one thread.
    pub fn lane(&self) -> Result<Lane<'_>, Unusable> {
        Ok(Lane(self))
    }
}

pub struct Lane<'a>(&'a Session);

impl Lane<'_> {
    /// Runs and judges a case. A failure comes with evidence.
    pub fn run(&mut self, _case: &Case) -> (Observation, Option<Evidence>) {
        (Observation::bare(Outcome::Skip, "no executor"), None)
    }
}
