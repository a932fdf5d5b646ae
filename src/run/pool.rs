//! Feeds cases to workers, and replaces the workers that are lost.

use std::borrow::Borrow;
use std::time::{Duration, Instant};
use std::{mem, thread};

use super::backlog::{Asker, Backlog, Entry};
use super::capacity::Capacity;
use super::event::{self, Event, Ran};
use super::process::{self, Heard, Launcher};
use super::protocol::{Finished, Reply, Request};
use super::shift::{Given, Shift};
use super::{RunError, platform};
use crate::case::Case;
use crate::ops::{self, Setting};
use crate::outcome::{Observation, Outcome};
use crate::text::visible;

/// How many workers in a row may fail to start before the device counts as unusable.
const START_ATTEMPTS: u32 = 3;
/// A device may need a moment after the worker before was killed.
const START_PAUSE: Duration = Duration::from_millis(300);

/// How a worker was lost.
enum Loss {
    Died,
    Hung,
    /// cltest's own code panicked in it.
    Panicked(String),
    /// It sent a message that makes no sense.
    Corrupt(String),
    /// It could not make a context or a queue.
    Unusable(String),
}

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

    fn hear(&mut self, position: usize, heard: Heard) -> Result<Option<Event<J>>, RunError> {
        let garbled = |how| Loss::Corrupt(format!("the worker's memory is corrupt: it sent {how}"));
        let loss = match heard {
            Heard::Reply(Reply::Started(ticket)) => {
                match self.shifts[position].start(ticket, self.now) {
                    Some(()) => return Ok(None),
                    None => garbled("an unknown case".to_owned()),
                }
            }
            Heard::Reply(Reply::Finished(finished)) => match self.finish(position, *finished) {
                Some(event) => return Ok(Some(event)),
                None => garbled("an unknown case".to_owned()),
            },
            Heard::Reply(Reply::Devices(_) | Reply::Fingerprint(_)) => {
                garbled("a list of devices".to_owned())
            }
            Heard::Reply(Reply::Unusable(why)) => Loss::Unusable(why),
            Heard::Reply(Reply::Panicked(panic)) => Loss::Panicked(panic),
            Heard::Garbled(error) => garbled(format!("an unreadable message ({error})")),
            Heard::Closed => Loss::Died,
        };
        self.lose(position, loss).map(Some)
    }

    fn finish(&mut self, position: usize, finished: Finished) -> Option<Event<J>> {
        let Finished { ticket, observation, evidence, is_sound } = finished;
        let shift = &mut self.shifts[position];
        let Given { entry, has_to_build, .. } =
            shift.finish(ticket, observation.seconds, self.now)?;
        self.backlog.finished(shift.worker.id, entry.key, has_to_build, observation.seconds);
        self.failed_starts = 0;

        let rejected = event::reject_empty_pass(&observation);
        let is_cltest_bug = rejected.is_some();
        let observation = rejected.unwrap_or(observation);
        let passed = observation.outcome == Outcome::Pass;
        let preceded_by = if passed { Vec::new() } else { shift.history.clone().into() };
        shift.remember(entry.job.borrow());
        let is_sound = is_sound && !event::may_have_lost_context(&observation);
        let is_fatal = !is_sound && !passed;
        let ran =
            Ran { job: entry.job, observation, evidence, is_fatal, is_cltest_bug, preceded_by };

        if !is_sound {
            let shift = self.remove(position);
            self.launcher.dismiss(shift.worker);
            let bystanders = self.requeue_unstarted(shift.given).map(|it| it.entry.job).collect();
            return Some(Event::Incident { blamed: vec![ran], bystanders });
        }
        if self.mode == Mode::Alone {
            let shift = self.remove(position);
            self.launcher.dismiss(shift.worker);
        }
        Some(Event::Finished(ran))
    }

    fn remove(&mut self, position: usize) -> Shift<J> {
        self.backlog.forget(self.shifts[position].worker.id);
        self.shifts.remove(position)
    }

    /// Returns the others.
    fn requeue_unstarted(&mut self, given: Vec<Given<J>>) -> std::vec::IntoIter<Given<J>> {
        let (started, queued): (Vec<_>, _) = given.into_iter().partition(|it| it.started.is_some());
        queued.into_iter().for_each(|given| self.backlog.push(given.entry));
        started.into_iter()
    }

    fn lose(&mut self, position: usize, loss: Loss) -> Result<Event<J>, RunError> {
        let mut shift = self.remove(position);
        let (was_running, hung) = (shift.is_running(), matches!(loss, Loss::Hung));
        let is_cltest_bug = matches!(loss, Loss::Panicked(_));
        let never_started =
            matches!(loss, Loss::Unusable(_)) || (shift.history.is_empty() && !was_running);
        let (reason, output) = match loss {
            Loss::Died => {
                let (status, output) = self.launcher.bury(shift.worker);
                (format!("the worker died ({status})"), output)
            }
            Loss::Hung => ("the worker hangs".to_owned(), self.launcher.dismiss(shift.worker)),
            Loss::Panicked(panic) => {
                (event::cltest_bug(&panic), self.launcher.dismiss(shift.worker))
            }
            Loss::Corrupt(why) | Loss::Unusable(why) => (why, self.launcher.dismiss(shift.worker)),
        };
        let reason = visible(&reason);
        if never_started {
            shift.given.into_iter().for_each(|given| self.backlog.push(given.entry));
            return self.failed_to_start(&reason, &output);
        }
        if !was_running {
            // A driver's own threads can strike between cases. The next case takes the blame.
            match shift.given.first_mut() {
                Some(next) => next.started = Some(self.now),
                None => return Ok(Event::Warning(format!("between cases, {reason}"))),
            }
        }

        let (mut blamed, mut bystanders) = (Vec::new(), Vec::new());
        for given in self.requeue_unstarted(shift.given) {
            let mut observation = match hung {
                false => Observation::bare(Outcome::Crash, &reason),
                true if !was_running => Observation::bare(Outcome::Timeout, &reason),
                true if given.is_overdue(self.now) => {
                    Observation::bare(Outcome::Timeout, format!("no result in {} s", given.timeout))
                }
                true => {
                    bystanders.push(given.entry.job);
                    continue;
                }
            };
            observation.seconds = given.started.map_or(0.0, |started| self.now - started);
            observation.log = Some(output.clone()).filter(|output| !output.is_empty());
            let (job, preceded_by) = (given.entry.job, shift.history.clone().into());
            blamed.push(Ran {
                job,
                observation,
                evidence: None,
                is_fatal: true,
                is_cltest_bug,
                preceded_by,
            });
        }
        Ok(Event::Incident { blamed, bystanders })
    }

    fn failed_to_start(&mut self, reason: &str, output: &str) -> Result<Event<J>, RunError> {
        if !self.shifts.is_empty() {
            // Some devices allow only one context, or have memory for only a few.
            self.capacity.workers = self.shifts.len();
            return Ok(Event::Warning(format!("going on with fewer workers: {reason}")));
        }
        self.failed_starts += 1;
        if self.failed_starts >= START_ATTEMPTS {
            return Err(process::unusable(&format!("cannot use the device: {reason}"), output));
        }
        thread::sleep(START_PAUSE);
        Ok(Event::Warning(format!("a worker could not start: {reason}")))
    }
}

impl<J: Borrow<Case>> Drop for Pool<J> {
    fn drop(&mut self) {
        self.restart(Mode::Together);
    }
}
