//! Runs one case at a time.

use std::io::{self, Write};

use super::capacity::Capacity;
use super::event::PoolEvent;
use super::pool::{WorkerMode, WorkerPool};
use super::{Launcher, RunError};
use crate::case::Case;
use crate::ops::Setting;
use crate::outcome::{Evidence, Observation};

/// Keeps one worker, and so its built kernels, from case to case; replaces it after a crash or a
/// timeout.
pub struct Runner(WorkerPool<Case>);

impl Runner {
    /// `timeout` is in seconds, for cases without their own.
    pub fn new(launcher: Launcher, setting: Setting, timeout: f64) -> Self {
        let capacity = Capacity::new(1, None, setting.max_memory);
        Self(WorkerPool::new(launcher, setting, capacity, timeout))
    }

    /// The next case meets a fresh worker, under this `setting`.
    pub fn restart(&mut self, setting: Setting) {
        self.0.restart(WorkerMode::Shared);
        self.0.setting = setting;
    }

    /// A case that the device or a rule does not allow is a skip. A failure comes with evidence.
    pub fn run(&mut self, case: &Case) -> Result<(Observation, Option<Evidence>), RunError> {
        if let Some(skip) = super::skipped(case, &self.0.setting) {
            return Ok((skip, None));
        }
        self.0.push(case.clone());
        loop {
            let result = match self.0.next() {
                Ok(Some(PoolEvent::Finished(result))) => result,
                Ok(Some(PoolEvent::WorkerLost { mut failed, .. })) => failed.remove(0),
                Ok(Some(PoolEvent::Loss(loss))) => {
                    let _ = writeln!(io::stderr(), "warning: {loss}");
                    continue;
                }
                Ok(Some(PoolEvent::Warning(_))) => continue,
                Ok(None) => unreachable!("a pool gives back every job"),
                Err(error) => {
                    self.0.restart(WorkerMode::Shared);
                    return Err(error);
                }
            };
            let evidence = result.evidence.and_then(|json| serde_json::from_str(json.get()).ok());
            return Ok((result.observation, evidence));
        }
    }
}
