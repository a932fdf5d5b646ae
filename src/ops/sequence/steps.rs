//! What each kind of written step becomes.

use std::iter::zip;
use std::rc::Rc;

use super::lowering::{Described, HeldMap, Lowering, NamedStep};
use super::refusal::{Lowered, Refusal, require, require_feature, undefined};
use crate::case::Case;
use crate::plan::sequence::{KernelObject, MAIN_QUEUE, Name, SequenceStep, StepKey, StepKind};
use crate::plan::value::{Level, Op};
use crate::plan::{PlanAxis, Value};
use crate::program::{Action, Array, Element, Origin, Place, Query, Step, StepId, pinned_color};
use crate::reference::{Random, fill_ordinary};

/// The longest pattern that fills a buffer.
const LONGEST_PATTERN: usize = 128;
/// How long commands may run before a gate opens, in a case's first sequence and in its others. The
/// first may be the only one, so it allows for a busy machine.
const PAUSE_MICROSECONDS: [u64; 2] = [15_000, 2_000];

impl Lowering<'_> {
    /// Adds the next written step.
    pub fn add(&mut self, step: &SequenceStep) -> Lowered {
        let mut step = step.clone();
        self.origin = Origin::Written(self.pinned.steps.len(), None);
        self.lower(&mut step)?;
        self.check_ended()?;
        self.pinned.steps.push(step);
        Ok(())
    }

    /// The same, but a step that is refused leaves no trace.
    pub fn try_add(&mut self, step: &SequenceStep) -> Result<(), (Refusal, Option<Rc<Step>>)> {
        self.try_add_all(std::slice::from_ref(step))
    }

    /// Adds all of the steps, or none.
    pub fn try_add_all(&mut self, all: &[SequenceStep]) -> Result<(), (Refusal, Option<Rc<Step>>)> {
        let (state, steps, named) = (self.state.clone(), self.steps.len(), self.named.len());
        let written = self.pinned.steps.len();
        all.iter().try_for_each(|step| self.add(step)).map_err(|refusal| {
            let other = if let Refusal::Undefined(it) = &refusal { it.other } else { None };
            let other = other.and_then(|id| self.find(id).cloned());
            (self.state, self.recording) = (state, None);
            self.steps.truncate(steps);
            self.named.truncate(named);
            self.pinned.steps.truncate(written);
            (refusal, other)
        })
    }

    fn named(&self, name: &Name) -> Option<&NamedStep> {
        self.named.iter().rfind(|it| it.name == *name)
    }

    /// The step of this `kind` that `of` names.
    fn of(&self, step: &SequenceStep, kind: StepKind, rule: &'static str) -> Lowered<Rc<Step>> {
        let named = step
            .of
            .as_ref()
            .and_then(|name| self.named(name))
            .filter(|it| it.kind == kind && !it.step.is_attempt);
        named.map(|it| Rc::clone(&it.step)).ok_or_else(|| undefined(rule))
    }

    /// The events of `after`. What the host did by itself has none, and is over.
    fn awaited(&self, step: &SequenceStep) -> Lowered<Vec<StepId>> {
        let record = |origin| {
            if let Some(Origin::Written(record, Some(_))) = origin { Some(record) } else { None }
        };
        let mut awaited = Vec::new();
        for name in &step.after {
            let other = &self
                .named(name)
                .ok_or_else(|| undefined("a step cannot come after itself or its own `record`"))?
                .step;
            require(
                record(other.origin) == record(Some(self.origin)),
                "a recorded step is ordered only with those of its `record`",
            )?;
            awaited.extend(other.has_event.then_some(other.id));
        }
        Ok(awaited)
    }

    fn lower(&mut self, step: &mut SequenceStep) -> Lowered {
        use StepKind::*;
        let like = step.like.as_ref().and_then(|name| self.named(name));
        let like = like.filter(|it| StepKey::Like.applies_to(it.kind) && !it.step.is_attempt);
        require(
            like.is_some() || step.like.is_none(),
            "`like` needs an earlier step that sent data",
        )?;
        self.repeated_seed = like.map(|it| it.seed);
        let objects = Vec::from_iter(step.objects().map(|name| self.described(name).clone()));
        let single = objects.first().and_then(|on| self.single(step, on, objects.get(1)));
        let may_return_early = self.admit(step, &objects, single.as_ref())?;
        let (mut after, is_attempt) = (self.awaited(step)?, !step.expect_error.is_empty());
        let is_host = matches!(
            step.kind,
            Create | Release | Query | Flush | Finish | Wait | Gate | Open | Record
        );
        require(
            !is_attempt || !is_host && step.kind != Unmap || step.kind == Create,
            "only a command or a `create` can have `expect_error`",
        )?;
        require(
            !is_attempt || !step.uses_mapped_memory,
            "a step with `expect_error` cannot have `memory = \"mapped\"`",
        )?;
        let has_level = |object: &Described, level: Option<u32>| {
            level.is_none_or(|it| it < object.object.levels())
        };
        let level = match step.axes.get(&PlanAxis::Level) {
            Some(&Value::Level(Level::Number(level))) => Some(level),
            _ => None,
        };
        require(
            is_attempt
                || zip(&objects, [level, step.to_level]).all(|(it, level)| has_level(it, level)),
            "a level above 0 needs an image whose `mips` give it that level",
        )?;
        let mut last = None;
        if is_host && !after.is_empty() {
            let wait = self.step(Action::Wait { by_callback: step.waits_by_callback });
            let wait = Step { after: std::mem::take(&mut after), ..wait };
            last = Some(self.push(wait)?);
            self.check_ended()?;
        }

        let on = objects.first().map(|it| &it.object);
        let own_queue = step.queue.clone().map(|name| self.queue(&name));
        let mut command = match (step.kind, on) {
            (Create, _) => {
                return self
                    .create(&objects[0], step.expect_error.clone())
                    .map(|it| self.name(step, it));
            }
            (Release, Some(_)) => return self.release(&objects[0]).map(|it| self.name(step, it)),
            (Release, None) => {
                let record = self.of(step, Record, "`release` needs `of` to name a `record`")?;
                self.step(Action::ReleaseCommandBuffer(record.id))
            }
            (Wait, _) => {
                let wait = last.map_or_else(|| self.emit(Action::Flush), Ok)?;
                self.name(step, wait);
                return Ok(());
            }
            (Unmap, _) => {
                let is_named =
                    |held: &HeldMap| held.written.name.is_some() && held.written.name == step.of;
                let position = self
                    .state
                    .held
                    .iter()
                    .position(is_named)
                    .ok_or_else(|| undefined("`unmap` needs a map that is still held"))?;
                let object = self.state.held[position].place.id;
                let unmap = self.end_map(position)?;
                let queue = own_queue.unwrap_or(unmap.queue);
                let unmap = Step {
                    queue,
                    after,
                    has_event: step.name.is_some(),
                    is_on_new_thread: step.is_on_new_thread,
                    ..unmap
                };
                return self.push_unmap(object, unmap).map(|it| self.name(step, it));
            }
            (Replay, _) => {
                let record = self.of(step, Record, "`replay` needs a `record`")?;
                let queue = own_queue.unwrap_or(record.queue);
                self.admit_replay(&record, queue.is_out_of_order)?;
                self.check_last_replay(&record)?;
                Step { queue, ..self.step(Action::Replay(record)) }
            }
            (Query | Gate | Open, _) => {
                let action = self.host_action(step, &objects)?;
                self.step(action)
            }
            _ => {
                let queue = own_queue.unwrap_or_else(|| self.queue(MAIN_QUEUE));
                let action = self.action(step, &objects, single.as_ref())?;
                Step { queue, ..self.step(action) }
            }
        };
        let waits_later = step.kind.is_map() && !step.is_blocking();
        let is_awaited = step.name.is_some() && (!step.kind.is_map() || step.hold);
        command.has_event =
            step.kind == Gate || !is_host && !is_attempt && (waits_later || is_awaited);
        (command.after, command.is_blocking) = (after, step.is_blocking());
        (command.is_attempt, command.is_on_new_thread) = (is_attempt, step.is_on_new_thread);
        command.uses_mapped_memory = step.uses_mapped_memory;
        let mut command = self.push(Step { may_return_early, ..command })?;

        if is_attempt {
            self.emit(Action::CheckRefused(step.expect_error.clone()))?;
        } else if let Action::Replay(record) = &command.action {
            let results = record.action.recorded().iter().filter(|it| it.action.has_result());
            self.state.unchecked.extend(results.cloned());
        } else if step.kind.is_map() {
            self.hold(
                step,
                Rc::clone(&command),
                !single.is_some_and(|it| self.has_known_layout(&it)),
            )?;
            if !step.hold {
                let unmap = Step {
                    has_event: step.name.is_some(),
                    ..self.end_map(self.state.held.len() - 1)?
                };
                command = self.push_unmap(objects[0].object.id, unmap)?;
            }
        }
        self.name(step, command);
        Ok(())
    }

    fn name(&mut self, written: &SequenceStep, step: Rc<Step>) {
        let seed = self.last_seed;
        self.named.extend(written.name.clone().map(|name| NamedStep {
            name,
            kind: written.kind,
            step,
            seed,
        }));
    }

    /// Refuses a step that the device lacks, or that is left out. Returns whether it may return early.
    pub fn admit(
        &mut self,
        step: &SequenceStep,
        objects: &[Described],
        single: Option<&Case>,
    ) -> Lowered<bool> {
        let device = &self.setting.device;
        let is_out_of_order =
            self.pinned.out_of_order.contains(step.queue.as_deref().unwrap_or(MAIN_QUEUE));
        require_feature(device.out_of_order || !is_out_of_order, "out-of-order queues")?;
        require_feature(!device.lacks_compiler || !step.kind.has_kernel(), "compiler")?;
        require_feature(
            device.version >= [2, 1] || step.kernel != KernelObject::Clone,
            "clCloneKernel",
        )?;
        if step.kind == StepKind::Record {
            require_feature(device.command_buffers.is_some(), "cl_khr_command_buffer")?;
            let may_be_out_of_order = device.command_buffers.is_some_and(|it| it.out_of_order);
            require_feature(
                may_be_out_of_order || !is_out_of_order,
                "command buffers for out-of-order queues",
            )?;
        }
        if let Some(single) = single {
            self.admit_single(
                single,
                matches!(objects, [from, to] if from.object.id == to.object.id),
            )?;
        }
        if let Some(single) = single.filter(|_| step.kind == StepKind::Modify) {
            self.admit_single(&Case { op: Op::Read, ..single.clone() }, false)?;
        }
        self.admit_kind(step, objects)
    }

    fn admit_replay(&self, record: &Step, is_out_of_order: bool) -> Lowered {
        require(
            record.queue.is_out_of_order == is_out_of_order,
            "`replay` needs the kind of queue that its `record` had",
        )?;
        // Before version 0.9.8, a command buffer is pending until the host has seen it end.
        let is_early = self.setting.device.command_buffers.is_some_and(|it| it.version < [0, 9, 8]);
        require_feature(
            !is_early || !self.is_pending(record),
            "way to replay a command buffer that is pending",
        )
    }

    /// Whether the host has yet to wait for the last replay of `record`.
    fn is_pending(&self, record: &Step) -> bool {
        let replays =
            |it: &&Rc<Step>| matches!(&it.action, Action::Replay(it) if it.id == record.id);
        self.steps.iter().rfind(replays).is_some_and(|it| !self.state.validator.has_ended(it))
    }

    /// The next replay overwrites what the kernels of the last one read, so that is checked if it is there.
    fn check_last_replay(&mut self, record: &Step) -> Lowered {
        let is_pending = self.is_pending(record);
        let is_recorded =
            |step: &mut Rc<Step>| record.action.recorded().iter().any(|it| it.id == step.id);
        let results = Vec::from_iter(self.state.unchecked.extract_if(.., is_recorded));
        let mut results = results.into_iter().filter(|_| !is_pending);
        results.try_for_each(|step| self.emit_own(Action::Check(step, None)).map(drop))
    }

    fn host_action(&mut self, step: &SequenceStep, objects: &[Described]) -> Lowered<Action> {
        let Some(Described { object, .. }) = objects.first() else {
            if step.kind == StepKind::Query {
                return self.event_query(step);
            }
            if step.kind == StepKind::Gate {
                return Ok(Action::Gate);
            }
            let gate = self.of(step, StepKind::Gate, "`open` needs a `gate`")?;
            let is_open =
                self.steps.iter().any(|it| matches!(it.action, Action::Open(id) if id == gate.id));
            require(!is_open, "a gate is opened once")?;
            return self.pause().map(|()| Action::Open(gate.id));
        };
        let state = &self.state;
        let has_parent = object.parent().is_some_and(|parent| state.validator.is_alive(parent.id));
        // A driver may count an alias's mappings with the object's own.
        let shares = |id: &usize| {
            self.objects
                .iter()
                .any(|it| it.object.id == *id && it.object.allocation() == object.allocation())
        };
        let mut maps = state.map_commands.iter().filter(|(id, _)| shares(id));
        let is_settled = maps.all(|(id, step)| *id == object.id && state.validator.has_ended(step));
        let mappings =
            is_settled.then(|| state.held.iter().filter(|held| held.place.id == object.id).count());
        // A driver may count an unmap just after its event is complete. [API: Memory Object Queries]
        if is_settled && state.map_commands.iter().any(|(id, _)| *id == object.id) {
            self.emit(Action::Pause(PAUSE_MICROSECONDS[0]))?;
        }
        Ok(Action::Query(Query::Object { object: Rc::clone(object), has_parent, mappings }))
    }

    fn pause(&mut self) -> Lowered {
        self.emit(Action::Pause(PAUSE_MICROSECONDS[self.number.min(1)])).map(drop)
    }

    /// A command behind a gate gets the time to run, so that it would be complete if it did not wait.
    fn event_query(&mut self, step: &SequenceStep) -> Lowered<Action> {
        let named =
            step.of.as_ref().and_then(|name| self.named(name)).map(|it| Rc::clone(&it.step));
        let has_event =
            |it: &Rc<Step>| it.has_event && matches!(it.origin, Some(Origin::Written(_, None)));
        let of = named
            .filter(has_event)
            .ok_or_else(|| undefined("`query` needs `of` to name a command"))?;
        let is_held = self.state.validator.is_behind_gate(of.id);
        if is_held {
            self.pause()?;
        }
        let is_complete = (is_held || self.state.validator.has_ended(&of)).then_some(!is_held);
        Ok(Action::Query(Query::Event { of: of.id, is_complete }))
    }

    /// The action of a step that goes to a queue.
    pub fn action(
        &mut self,
        step: &mut SequenceStep,
        objects: &[Described],
        single: Option<&Case>,
    ) -> Lowered<Action> {
        use StepKind::*;
        let Some(Described { object, .. }) = objects.first() else {
            return Ok(match step.kind {
                Flush => Action::Flush,
                Finish => Action::Finish,
                Marker => Action::Marker,
                Barrier => Action::Barrier,
                _ => Action::Record(self.record(step)?),
            });
        };
        let is_attempt = !step.expect_error.is_empty();
        Ok(match step.kind {
            Upload => {
                let transfer = self.direct_transfer(step, object)?;
                let texels =
                    (!is_attempt).then(|| self.texels_of(step, &transfer.place)).transpose()?;
                Action::Upload(transfer, texels)
            }
            Download => Action::Download(self.direct_transfer(step, object)?),
            Fill => {
                let place = self.place(step, object)?;
                self.fill(step, place)?
            }
            Copy => {
                let [from, to] = self.pair(step, object, &objects[1].object)?;
                Action::Copy(from, to)
            }
            MapRead | MapWrite => {
                let place = self.place(step, object)?;
                self.admit_overlap(step, &place, objects)?;
                Action::Map(place, Self::map_mode(step))
            }
            Migrate => Action::Migrate {
                object: Rc::clone(object),
                to_host: step.migrates_to_host(),
                discards: step.discard,
            },
            _ => match single.filter(|_| objects.iter().all(|it| it.format.is_some())) {
                Some(single) => self.launch(
                    step,
                    single,
                    objects.iter().map(|it| Rc::clone(&it.object)).collect(),
                )?,
                None => self.buffer_kernel(step, object)?,
            },
        })
    }

    fn fill(&mut self, step: &SequenceStep, place: Place) -> Lowered<Action> {
        let colors = step.pinned.as_ref().map_or(&[][..], |pinned| &pinned.colors);
        let class = place.codec.format().class();
        require(
            colors.len() <= usize::from(place.format.is_some()),
            "a fill takes one colour, and only for an image",
        )?;
        require(
            colors.iter().flatten().all(|it| class.bits(it.0).is_some()),
            "a value of `colors` does not fit the format's built-ins",
        )?;
        // A buffer's pattern is as long as its offset and its size allow.
        let alignment =
            (place.region.origin[0] | place.region.size[0] | LONGEST_PATTERN).trailing_zeros();
        let mut texel =
            vec![0; if place.format.is_some() { place.codec.bytes(1) } else { 1 << alignment }];
        fill_ordinary(&mut texel, &mut Random::new(self.seed(), ""));
        Ok(match (place.format, colors) {
            (None, _) => {
                Action::FillBuffer(place, Array::new("", Element { bytes: 1, class: None }, texel))
            }
            (_, [color]) => Action::Fill(place, pinned_color(*color, class)),
            _ => Action::Fill(place.clone(), place.codec.exact_colors(&texel)[0]),
        })
    }

    fn record(&mut self, record: &mut SequenceStep) -> Lowered<Vec<Rc<Step>>> {
        let (origin, position) = (self.origin, self.pinned.steps.len());
        self.recording = Some(Vec::new());
        for (recorded, step) in record.steps.iter_mut().enumerate() {
            self.origin = Origin::Written(position, Some(recorded));
            step.queue.clone_from(&record.queue);
            self.lower(step)?;
            step.queue = None;
        }
        self.origin = origin;
        Ok(self.recording.take().unwrap_or_default())
    }
}
