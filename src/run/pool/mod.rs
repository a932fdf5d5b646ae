//! Feeds cases to workers, and replaces the workers that are lost.

mod replies;

use std::borrow::Borrow;
use std::mem;
use std::time::Instant;

use super::backlog::{Asker, Backlog, Entry};
use super::capacity::Capacity;
use super::event::Event;
use super::process::Launcher;
use super::protocol::Request;
use super::shift::Shift;
use super::{RunError, platform};
use crate::case::Case;
use crate::ops::{self, Setting};
use replies::Loss;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Together,
    /// Each case has a fresh worker to itself.
    Alone,
}

/// Runs jobs, each of which holds a case. On Linux, workers end with the thread that started them.
pub struct Pool<J: Borrow<Case>> {
    pub setting: Setting,
    launcher: Launcher,
    capacity: Capacity,
    /// In seconds, for cases without their own.
    timeout: f64,
    mode: Mode,
    backlog: Backlog<J>,
    shifts: Vec<Shift<J>>,
    failed_starts: u32,
    /// Seconds so far, without those for which this process was stopped.
    now: f64,
    ticked: Instant,
}

impl<J: Borrow<Case>> Pool<J> {
    pub fn new(launcher: Launcher, setting: Setting, capacity: Capacity, timeout: f64) -> Self {
        Self {
            setting,
            launcher,
            capacity,
            timeout,
            mode: Mode::Together,
            backlog: Backlog::default(),
            shifts: Vec::new(),
            failed_starts: 0,
            now: 0.0,
            ticked: Instant::now(),
        }
    }

    pub fn push(&mut self, job: J) {
        let key = match self.mode {
            Mode::Together => crate::kernel::key(job.borrow()),
            Mode::Alone => xxhash_rust::xxh3::xxh3_64(job.borrow().id.as_bytes()),
        };
        let memory = ops::memory(job.borrow(), &self.setting);
        self.backlog.push(Entry { job, key, memory });
    }

    /// How many jobs no worker has been given yet.
    pub fn waiting(&self) -> usize {
        self.backlog.len()
    }

    /// Ends every worker, so that what follows meets fresh ones. Returns the unfinished jobs.
    pub fn restart(&mut self, mode: Mode) -> Vec<J> {
        self.mode = mode;
        let mut jobs = Vec::new();
        for shift in mem::take(&mut self.shifts) {
            self.launcher.dismiss(shift.worker);
            jobs.extend(shift.given.into_iter().map(|given| given.entry.job));
        }
        jobs.extend(mem::take(&mut self.backlog).into_jobs());
        jobs
    }

    /// Waits for the next event; `None` when every job has come back.
    pub fn next(&mut self) -> Result<Option<Event<J>>, RunError> {
        loop {
            if platform::interrupted() {
                return Err(RunError::Interrupted);
            }
            self.tick();
            self.feed()?;
            if self.shifts.iter().all(|shift| shift.given.is_empty()) {
                return Ok(None);
            }
            // A case is overdue only if its result is not already on the way.
            let mut heard = self.launcher.listen(false);
            if heard.is_none() {
                if let Some(position) = self.shifts.iter().position(|it| it.hangs(self.now)) {
                    return self.lose(position, Loss::Hung).map(Some);
                }
                heard = self.launcher.listen(true);
                self.tick();
            }
            if let Some((worker, heard)) = heard
                && let Some(position) = self.shifts.iter().position(|it| it.worker.id == worker)
                && let Some(event) = self.hear(position, heard)?
            {
                return Ok(Some(event));
            }
        }
    }

    /// After Ctrl-Z, or a machine's sleep, the cases in flight must not seem to have hung.
    fn tick(&mut self) {
        let before = mem::replace(&mut self.ticked, Instant::now());
        self.now += (self.ticked - before).as_secs_f64().min(0.5);
    }

    fn feed(&mut self) -> Result<(), RunError> {
        for position in 0..self.shifts.len() {
            self.fill(position);
        }
        while self.backlog.len() > 0 && self.hire()? {
            self.fill(self.shifts.len() - 1);
        }
        Ok(())
    }

    fn fill(&mut self, position: usize) {
        while self.mode == Mode::Together && self.shifts[position].wants_more() {
            let shift = &self.shifts[position];
            let asker = Asker {
                worker: shift.worker.id,
                lanes: shift.lanes,
                has_idle_lane: shift.given.len() < shift.lanes,
                is_new: false,
                room: self.room(Some(position)),
            };
            let Some((entry, has_to_build)) = self.backlog.take(asker, self.now) else { return };
            self.shifts[position].give(entry, has_to_build, self.timeout, self.now);
        }
    }

    /// Starts one more worker, if there is a place and a case for it.
    fn hire(&mut self) -> Result<bool, RunError> {
        let taken = self.shifts.iter().map(|shift| shift.lanes).sum();
        let Some(lanes) = self.capacity.next_lanes(self.shifts.len(), taken) else {
            return Ok(false);
        };
        let lanes = if self.mode == Mode::Alone { 1 } else { lanes };
        let (worker, room) = (self.launcher.next_id(), self.room(None));
        let asker = Asker { worker, lanes, has_idle_lane: true, is_new: true, room };
        let Some((entry, _)) = self.backlog.take(asker, self.now) else { return Ok(false) };

        let mut shift = Shift::new(self.launcher.start()?, lanes);
        let (setting, trace) = (Box::new(self.setting.clone()), self.launcher.trace);
        shift.worker.send(Request::Open { setting, lanes, trace });
        shift.give(entry, true, self.timeout, self.now);
        self.shifts.push(shift);
        Ok(true)
    }

    /// The memory left for one more case of a worker. Any case may run alone.
    fn room(&self, asking: Option<usize>) -> u64 {
        if self.shifts.iter().all(|shift| shift.given.is_empty()) {
            return u64::MAX;
        }
        let held = self.shifts.iter().enumerate().map(|(position, shift)| {
            shift.memory(shift.lanes - usize::from(asking == Some(position)))
        });
        held.fold(self.capacity.memory, u64::saturating_sub)
    }
}

impl<J: Borrow<Case>> Drop for Pool<J> {
    fn drop(&mut self) {
        self.restart(Mode::Together);
    }
}
