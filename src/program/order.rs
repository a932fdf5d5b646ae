//! Whether two steps that use one allocation are ordered, where either writes it. Order comes from
//! in-order queues, events, and the host's waits. \[API: Host-Side and Device-Side Commands\]

use std::collections::{BTreeMap, HashMap};

use super::object::Place;
use super::rules::{Checked, Illegal, require};
use super::step::{Action, Queue, Route, Step, StepId};

/// For each queue, the last step on it that is known to have ended.
type Clock = BTreeMap<Queue, StepId>;

fn merge(clock: &mut Clock, other: &Clock) {
    for (&queue, &step) in other {
        clock.entry(queue).and_modify(|own| *own = step.max(*own)).or_insert(step);
    }
}

#[derive(Default)]
pub struct Order {
    /// The last write to each allocation, and the reads since.
    uses: HashMap<usize, [Clock; 2]>,
    /// What the host has waited for.
    host: Clock,
    /// What ends before each queue's next command starts.
    queues: HashMap<Queue, Clock>,
    /// What has ended when a step's event is complete.
    events: HashMap<StepId, Clock>,
    /// What has ended when a step's result is there.
    results: HashMap<StepId, Clock>,
}

impl Order {
    pub fn admit(&mut self, step: &Step, reads: &[Place], writes: &[Place]) -> Checked {
        // The host's own accesses are on no queue.
        let route = step.action.transfer().map(|transfer| transfer.route);
        let is_host = matches!(step.action, Action::Create(..));
        let is_host = is_host || matches!(route, Some(Route::Mapping(_)));
        let is_queued = !is_host && reads.len() + writes.len() > 0;
        require(is_queued || !step.has_event && step.after.is_empty(), Illegal::NotQueued)?;

        let clock = self.queues.entry(step.queue).or_default();
        merge(clock, &self.host);
        for id in &step.after {
            merge(clock, self.events.get(id).ok_or(Illegal::NotAlive(*id))?);
        }
        // The canaries around an object's host memory are checked once nothing uses that.
        if let (Action::Release(object), true) = (&step.action, step.action.has_result()) {
            for (queue, &other) in self.uses.get(&object.id).into_iter().flatten().flatten() {
                require(self.host.get(queue) >= Some(&other), Illegal::Unordered(other))?;
            }
        }
        let own = Clock::from_iter(is_queued.then_some((step.queue, step.id)));
        merge(clock, &own);
        for (index, place) in reads.iter().chain(writes).enumerate() {
            let (allocation, is_write) = (place.allocation(), index >= reads.len());
            let [written, read] = self.uses.entry(allocation).or_default();
            for (queue, &other) in written.iter().chain(read.iter().filter(|_| is_write)) {
                require(clock.get(queue) >= Some(&other), Illegal::Unordered(other))?;
            }
            merge(if is_write { written } else { read }, &own);
        }

        self.events.extend(step.has_event.then(|| (step.id, clock.clone())));
        self.results
            .extend((is_queued && step.action.has_result()).then(|| (step.id, clock.clone())));
        // A blocking write may return as soon as the driver has copied the texels.
        let blocks = step.is_blocking && is_queued && matches!(step.action, Action::Download(_));
        if blocks || matches!(step.action, Action::Finish | Action::Map(..)) {
            merge(&mut self.host, clock);
        } else if let Action::Check(of, _) = &step.action {
            merge(&mut self.host, &self.results.remove(&of.id).unwrap_or_default());
        }
        Ok(())
    }
}
