//! What a pool makes of its workers' replies, deaths and silences.

use std::borrow::Borrow;
use std::thread;
use std::time::Duration;

use super::{Mode, Pool};
use crate::case::Case;
use crate::outcome::{Observation, Outcome};
use crate::run::RunError;
use crate::run::event::{self, Event, OWN_FAULT, Ran};
use crate::run::process::{self, Heard};
use crate::run::protocol::{Finished, Reply};
use crate::run::shift::{Given, Shift};
use crate::text::visible;

/// How many workers in a row may fail to start before the device counts as unusable.
const START_ATTEMPTS: u32 = 3;
/// A device may need a moment after the worker before was killed.
const START_PAUSE: Duration = Duration::from_millis(300);

/// How a worker was lost.
pub enum Loss {
    Died,
    Hung,
    /// It panicked, or sent nonsense.
    Broke(String),
    /// It could not make a context or a queue.
    Unusable(String),
}

impl<J: Borrow<Case>> Pool<J> {
    pub(super) fn hear(
        &mut self,
        position: usize,
        heard: Heard,
    ) -> Result<Option<Event<J>>, RunError> {
        let garbled = |how| Loss::Broke(format!("the worker's memory is corrupt: it sent {how}"));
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
            Heard::Reply(Reply::Panicked(panic)) => Loss::Broke(format!("{OWN_FAULT}: {panic}")),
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

        let observation = event::vetted(observation);
        let passed = observation.outcome == Outcome::Pass;
        let preceded_by = if passed { Vec::new() } else { shift.history.clone().into() };
        shift.remember(entry.job.borrow());
        let is_sound = is_sound && !event::may_have_lost_context(&observation);
        let is_fatal = !is_sound && !passed;
        let ran = Ran { job: entry.job, observation, evidence, is_fatal, preceded_by };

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

    pub(super) fn lose(&mut self, position: usize, loss: Loss) -> Result<Event<J>, RunError> {
        let mut shift = self.remove(position);
        let (was_running, hung) = (shift.is_running(), matches!(loss, Loss::Hung));
        let never_started =
            matches!(loss, Loss::Unusable(_)) || (shift.history.is_empty() && !was_running);
        let (reason, output) = match loss {
            Loss::Died => {
                let (status, output) = self.launcher.bury(shift.worker);
                (format!("the worker died ({status})"), output)
            }
            Loss::Hung => ("the worker hangs".to_owned(), self.launcher.dismiss(shift.worker)),
            Loss::Broke(why) | Loss::Unusable(why) => (why, self.launcher.dismiss(shift.worker)),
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
            blamed.push(Ran { job, observation, evidence: None, is_fatal: true, preceded_by });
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
