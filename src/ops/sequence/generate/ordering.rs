//! Puts a proposed step on a queue, and orders it after the steps that it conflicts with, each time
//! in another way.

use super::generator::Generator;
use crate::ops::sequence::refusal::{
    BLOCKED, RELEASED_ARGUMENT, RELEASED_BEHIND_GATE, Refusal, UNORDERED,
};
use crate::plan::sequence::{MAIN_QUEUE, Name, SequenceStep, StepKind};
use crate::program::{Origin, Step};

/// How many conflicts of one step are put right before it is given up.
const MOST_REPAIRS: usize = 6;

impl Generator<'_> {
    pub fn add_ordered(&mut self, mut step: SequenceStep) {
        use StepKind::*;
        let is_queued = step.kind <= Unmap || matches!(step.kind, Marker | Barrier | Replay);
        if is_queued || matches!(step.kind, Flush | Finish | Record) {
            let queue = if self.random.coin() { self.pick(&self.queues.clone()) } else { None };
            self.last.1 = queue.unwrap_or(self.last.1.clone());
            // An unmap and a replay take their map's or record's queue, unless they name another.
            let is_named =
                if step.of.is_some() { self.random.one_in(3) } else { *self.last.1 != *MAIN_QUEUE };
            step.queue = is_named.then(|| self.last.1.clone());
        }
        if is_queued && !self.gates.is_empty() {
            let is_first = self.lowering.pinned.steps.last().is_some_and(|it| it.kind == Gate);
            step.after
                .extend(self.gates.last().cloned().filter(|_| is_first || self.random.one_in(6)));
        }
        // A wait that is not needed makes a list with several events.
        if step.kind == Wait || is_queued && self.has_waits() && self.random.one_in(5) {
            for _ in 0..self.random.within(1..=2) {
                let Some(name) = self.recent_command() else { return };
                self.wait_for(&mut step, name);
            }
        }
        for _ in 0..MOST_REPAIRS {
            let (rule, other) = match self.lowering.try_add(&step) {
                Ok(()) => return self.note(&step),
                Err((Refusal::Undefined(undefined), Some(other))) => (undefined.rule, other),
                Err(_) => return,
            };
            if rule == UNORDERED && self.random.one_in(4) && self.order_by_gates(&step, &other) {
                return;
            }
            let is_repaired = match rule {
                UNORDERED => self.order(&mut step, &other),
                BLOCKED | RELEASED_BEHIND_GATE if self.random.one_in(3) => {
                    self.name_of(&other).is_some_and(|it| self.close(Open, it))
                }
                RELEASED_ARGUMENT if self.random.one_in(3) => {
                    self.name_of(&other).is_some_and(|it| self.close(Release, it))
                }
                _ => false,
            };
            if !is_repaired || self.room() <= step.steps.len() + usize::from(step.hold) {
                return;
            }
        }
    }

    pub fn has_waits(&self) -> bool {
        self.queues.len() > 1 || !self.lowering.pinned.out_of_order.is_empty()
    }

    pub fn recent_command(&mut self) -> Option<Name> {
        let named = self.lowering.named.iter().rev();
        let commands = named.filter(|it| {
            it.step.has_event && matches!(it.step.origin, Some(Origin::Written(_, None)))
        });
        self.pick(&Vec::from_iter(commands.take(6).map(|it| it.name.clone())))
    }

    fn wait_for(&mut self, step: &mut SequenceStep, name: Name) {
        if !step.after.contains(&name) {
            step.after.insert(self.random.within(0..=step.after.len()), name);
        }
    }

    fn name_of(&self, step: &Step) -> Option<Name> {
        let Some(Origin::Written(position, None)) = step.origin else { return None };
        self.lowering.pinned.steps.get(position)?.name.clone()
    }

    fn note(&mut self, step: &SequenceStep) {
        self.last.0 = step.objects().last().map_or(self.last.0.clone(), Name::from);
        match step.kind {
            StepKind::Gate => self.gates.extend(step.name.clone()),
            StepKind::Open => self.gates.retain(|gate| Some(gate) != step.of.as_ref()),
            StepKind::Create => self.late.retain(|name| Some(name) != step.on.as_ref()),
            _ => {}
        }
    }

    /// If `other` is behind a gate, adds `step` behind one of its own, which opens when `other` has ended.
    /// Returns whether it could.
    fn order_by_gates(&mut self, step: &SequenceStep, other: &Step) -> bool {
        use StepKind::*;
        let is_held = self.lowering.state.validator.is_behind_gate(other.id);
        let has_room = self.room() > 4 && step.kind <= Migrate;
        let Some(name) = self.name_of(other).filter(|_| is_held && has_room) else { return false };
        let (gate, wait) = (self.step(Gate), SequenceStep { after: vec![name], ..self.step(Wait) });
        let held = SequenceStep { after: Vec::from_iter(gate.name.clone()), ..step.clone() };
        let last = SequenceStep { of: gate.name.clone(), ..self.step(Open) };
        let mut steps = vec![gate, held];
        for earlier in self.gates.clone() {
            steps.push(SequenceStep { of: Some(earlier), ..self.step(Open) });
        }
        steps.extend([wait, last]);
        self.lowering.state.validator.require_immediate_order(false);
        let is_added = self.lowering.try_add_all(&steps).is_ok();
        self.lowering.state.validator.require_immediate_order(true);
        steps.iter().filter(|_| is_added).for_each(|step| self.note(step));
        is_added
    }

    /// A marker or a barrier like `first`, which waits for some other command. It must undo nothing.
    fn add_second(&mut self, first: &SequenceStep) {
        let after = Vec::from_iter(self.recent_command());
        let second = SequenceStep { queue: first.queue.clone(), after, ..self.step(first.kind) };
        _ = self.lowering.try_add(&second);
    }

    /// Orders `step` after `other`. Returns whether it could.
    fn order(&mut self, step: &mut SequenceStep, other: &Step) -> bool {
        use StepKind::*;
        if step.kind == Record {
            return self.order_recorded(step);
        }
        let Some(name) = self.name_of(other) else { return false };
        let theirs =
            self.lowering.state.queues.iter().find(|it| it.1 == other.queue).map(|it| it.0.clone());
        let theirs = theirs.filter(|queue| **queue != *MAIN_QUEUE);
        let way = self.random.within(0..=11);
        let mut between = self.step([Marker, Marker, Barrier, Barrier, Wait, Finish][way % 6]);
        match way {
            // Both wait for all that their queue has.
            0 | 2 | 5 => between.queue = theirs,
            1 | 3 if step.of.is_none() => {
                (between.queue, between.after) = (step.queue.clone(), vec![name.clone()])
            }
            4 => {
                between.after =
                    Vec::from_iter(self.recent_command().filter(|_| self.random.coin()));
                self.wait_for(&mut between, name.clone());
            }
            _ => {}
        }
        let is_between =
            way < 6 && (way.is_multiple_of(2) || way == 5 || step.of.is_none()) && self.room() > 2;
        if is_between && self.lowering.try_add(&between).is_ok() {
            if way < 4 && self.room() > 2 && self.random.one_in(3) {
                self.add_second(&between);
            }
            // On its own queue, a barrier needs no wait, and nor does anything if the queue is in order.
            let is_out_of_order = self
                .lowering
                .pinned
                .out_of_order
                .contains(step.queue.as_deref().unwrap_or(MAIN_QUEUE));
            let is_implied =
                between.queue == step.queue && (between.kind == Barrier || !is_out_of_order);
            between
                .name
                .filter(|_| way < 4 && !is_implied)
                .into_iter()
                .for_each(|name| self.wait_for(step, name));
        } else {
            self.wait_for(step, name);
        }
        true
    }

    /// Puts each recorded step after the one before it.
    fn order_recorded(&mut self, record: &mut SequenceStep) -> bool {
        let uses_barriers = self.random.one_in(3) && self.room() > 2 * record.steps.len();
        let mut steps: Vec<SequenceStep> = Vec::new();
        for mut step in std::mem::take(&mut record.steps) {
            match steps.last().map(|last| last.name.clone()) {
                Some(_) if uses_barriers => steps.push(self.step(StepKind::Barrier)),
                last => step.after = Vec::from_iter(last.flatten()),
            }
            steps.push(step);
        }
        record.steps = steps;
        true
    }

    /// Adds the `open`, the `unmap` or the `release` of the step with this name. Returns whether it could.
    fn close(&mut self, kind: StepKind, name: Name) -> bool {
        let step = SequenceStep { of: Some(name), ..self.step(kind) };
        self.lowering.try_add(&step).map(|()| self.note(&step)).is_ok()
    }

    /// Opens every gate, and ends every held map. One that is left is ended with the sequence.
    pub fn close_all(&mut self) {
        self.gates.clone().into_iter().for_each(|gate| _ = self.close(StepKind::Open, gate));
        let held = Vec::from_iter(
            self.lowering.state.held.iter().filter_map(|it| it.written.name.clone()),
        );
        held.into_iter().rev().for_each(|map| _ = self.close(StepKind::Unmap, map));
    }
}
