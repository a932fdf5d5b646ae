//! Whether two steps that use one allocation are ordered, where either writes it. Order comes from
//! in-order queues, events, barriers, markers and the host's waits.
//! \[API: Host-Side and Device-Side Commands\]

use std::collections::BTreeMap;
use std::rc::Rc;

use super::gates::Gates;
use super::object::Place;
use super::rules::{Checked, Illegal, require};
use super::step::{Action, Queue, Route, Step, StepId};

/// Steps that end in the order of their IDs: those of an in-order queue, or one step alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Chain {
    Queue(Queue),
    Alone(StepId),
}

impl Chain {
    const fn of(queue: Queue, step: StepId) -> Self {
        if queue.is_out_of_order { Self::Alone(step) } else { Self::Queue(queue) }
    }
}

/// For each chain, the last step on it that is known to have ended. It is sorted by chain.
#[derive(Clone, Default)]
struct Clock(Rc<Vec<(Chain, StepId)>>);

impl Clock {
    fn position(&self, chain: Chain) -> Result<usize, usize> {
        self.0.binary_search_by_key(&chain, |&(chain, _)| chain)
    }

    fn has(&self, chain: Chain, step: StepId) -> bool {
        self.position(chain).is_ok_and(|position| self.0[position].1 >= step)
    }

    fn add(&mut self, chain: Chain, step: StepId) {
        match self.position(chain) {
            Ok(position) if self.0[position].1 >= step => {}
            Ok(position) => Rc::make_mut(&mut self.0)[position].1 = step,
            Err(position) => Rc::make_mut(&mut self.0).insert(position, (chain, step)),
        }
    }

    fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&(chain, step)| self.add(chain, step));
    }

    /// The steps of `others` that have not ended by this clock.
    fn lacks(&self, others: &Self) -> impl DoubleEndedIterator<Item = (Chain, StepId)> {
        others.0.iter().copied().filter(|&(chain, step)| !self.has(chain, step))
    }

    fn follows(&self, others: &Self) -> Checked {
        self.lacks(others).next_back().map_or(Ok(()), |(_, step)| Err(Illegal::Unordered(step)))
    }
}

/// A step that follows an earlier one only if the host waits for that before it has opened all these gates.
#[derive(Clone)]
struct GatedStep {
    id: StepId,
    earlier: (Chain, StepId),
    gates: Vec<StepId>,
}

#[derive(Clone, Default)]
pub struct Order {
    /// The last write to each allocation, and the reads since. A replay writes its command buffer.
    uses: BTreeMap<usize, [Clock; 2]>,
    /// What the host has waited for.
    host: Clock,
    /// For each queue: what ends before its next command starts, and before all its commands have.
    queues: BTreeMap<Queue, [Clock; 2]>,
    /// What has ended when a step's event is complete.
    events: BTreeMap<StepId, Clock>,
    /// What has ended when a step's result is there.
    results: BTreeMap<StepId, Clock>,
    pub gates: Gates,
    gated: Vec<GatedStep>,
    /// Whether a step must be ordered when it is admitted, whatever comes after it.
    pub is_immediate: bool,
}

impl Order {
    pub fn admit(&mut self, step: &Step, reads: &[Place], writes: &[Place]) -> Checked {
        // The host's own accesses are on no queue.
        let is_host = matches!(step.action, Action::Create(..))
            || step.action.transfer().is_some_and(|it| matches!(it.route, Route::Mapping(_)));
        let is_command =
            matches!(step.action, Action::Marker | Action::Barrier | Action::Replay(_));
        let is_command = is_command || !is_host && reads.len() + writes.len() > 0;
        self.gates.admit(step, is_command, is_command && blocks(step))?;
        if is_command {
            return self.enqueue(step, reads, writes);
        }
        let may_wait = step.after.is_empty() || matches!(step.action, Action::Wait { .. });
        require(
            may_wait && (!step.has_event || matches!(step.action, Action::Gate)),
            Illegal::NotQueued,
        )?;
        match &step.action {
            Action::Gate => {
                self.events.entry(step.id).or_default().add(Chain::Alone(step.id), step.id)
            }
            Action::Open(gate) => {
                self.gated.retain(|it| !self.host.has(it.earlier.0, it.earlier.1));
                for GatedStep { id, earlier, gates } in &mut self.gated {
                    gates.retain(|it| it != gate);
                    require(!gates.is_empty(), Illegal::OpenedEarly(*id, earlier.1))?;
                }
            }
            Action::ReleaseEvent(id) => _ = self.events.remove(id).ok_or(Illegal::NotAlive(*id))?,
            Action::Wait { .. } => self.host = self.awaited(step)?,
            Action::Finish => {
                self.host.merge(&self.queues.get(&step.queue).cloned().unwrap_or_default()[1])
            }
            // The canaries around an object's host memory are checked once nothing uses that.
            Action::Check(of, _) if let Action::Release(object) = &of.action => {
                self.uses
                    .get(&object.id)
                    .into_iter()
                    .flatten()
                    .try_for_each(|it| self.host.follows(it))?;
            }
            Action::Check(of, _) => {
                let result = self.results.remove(&of.id).unwrap_or_default();
                self.host.merge(&result);
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the host has waited for the command of this step.
    pub fn has_ended(&self, queue: Queue, step: StepId) -> bool {
        self.host.has(Chain::of(queue, step), step)
    }

    /// Whether the event of this step cannot complete until a gate opens.
    pub fn is_behind_gate(&self, step: StepId) -> bool {
        let awaits =
            |gate| self.events.get(&step).is_some_and(|it| it.has(Chain::Alone(gate), gate));
        self.gates.closed().any(awaits)
    }

    fn awaited(&self, step: &Step) -> Result<Clock, Illegal> {
        let mut clock = self.host.clone();
        for id in &step.after {
            clock.merge(self.events.get(id).ok_or(Illegal::NotAlive(*id))?);
        }
        Ok(clock)
    }

    fn enqueue(&mut self, step: &Step, reads: &[Place], writes: &[Place]) -> Checked {
        let (mut clock, chain) = (self.awaited(step)?, Chain::of(step.queue, step.id));
        let [next, all] = self.queues.entry(step.queue).or_default();
        let awaits_all =
            matches!(step.action, Action::Marker | Action::Barrier) && step.after.is_empty();
        clock.merge(if awaits_all { all } else { next });
        clock.add(chain, step.id);
        let is_awaited = |&gate: &StepId| !self.is_immediate && clock.has(Chain::Alone(gate), gate);
        let gates = Vec::from_iter(self.gates.closed().filter(is_awaited));

        let replayed =
            if let Action::Replay(record) = &step.action { Some(record.id) } else { None };
        let written =
            writes.iter().map(|place| place.allocation()).chain(replayed).map(|it| (it, true));
        for (allocation, is_write) in
            reads.iter().map(|place| (place.allocation(), false)).chain(written)
        {
            let [written, read] = self.uses.entry(allocation).or_default();
            for others in [&*written].into_iter().chain(is_write.then_some(&*read)) {
                if gates.is_empty() {
                    clock.follows(others)?;
                    continue;
                }
                let gated = |earlier| GatedStep { id: step.id, earlier, gates: gates.clone() };
                self.gated.extend(clock.lacks(others).map(gated));
                clock.merge(others);
            }
            if is_write {
                (*written, *read) = Default::default();
            }
            if is_write { written } else { read }.add(chain, step.id);
        }

        all.merge(&clock);
        if !step.queue.is_out_of_order || matches!(step.action, Action::Barrier) {
            *next = clock.clone();
        }
        self.events.extend(step.has_event.then(|| (step.id, clock.clone())));
        self.results.extend(step.action.has_result().then(|| (step.id, clock.clone())));
        if blocks(step) && !step.may_return_early {
            self.host.merge(&clock);
        }
        Ok(())
    }
}

/// Only these calls have a flag for blocking.
const fn blocks(step: &Step) -> bool {
    step.is_blocking
        && matches!(step.action, Action::Upload(..) | Action::Download(_) | Action::Map(..))
}
