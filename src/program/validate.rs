//! Whether steps are legal: their bounds, lifetimes, mappings, contents and order.

use std::collections::{BTreeMap, BTreeSet};

use super::defined::ByteStates;
use super::object::{Accesses, Place};
use super::order::Order;
use super::rules::{Checked, Illegal, check_arguments, check_bounds, require};
use super::step::{Action, MapMode, Query, Queue, Route, Step, StepId, Transfer};

/// Takes a program's steps one by one. Only the lifetimes of an attempt are checked.
#[derive(Clone, Default)]
pub struct Validator {
    /// Objects, samplers and command buffers.
    alive: BTreeSet<usize>,
    /// Each argument of a recorded kernel, with its command buffer.
    recorded_arguments: BTreeSet<(usize, StepId)>,
    mappings: BTreeMap<StepId, (Place, MapMode, Queue)>,
    /// The steps whose results await their checks.
    unchecked: BTreeSet<StepId>,
    bytes: ByteStates,
    order: Order,
}

impl Validator {
    /// After an error, it must take no further step.
    pub fn admit(&mut self, step: &Step) -> Checked {
        let mut places = step.action.places();
        // A map and its unmap each count as a use of the region.
        let mapped = match &step.action {
            Action::Begin(..) | Action::BeginSequence(_) => return std::mem::take(self).finish(),
            Action::Map(place, mode) => Some((place.clone(), *mode, step.queue)),
            Action::Unmap(id) => Some(self.mappings.remove(id).ok_or(Illegal::NotAlive(*id))?),
            _ => None,
        };
        match &mapped {
            Some((place, MapMode::Read, _)) => places.reads.push(place.clone()),
            Some((place, ..)) => places.writes.push(place.clone()),
            None => {}
        }
        self.check_lifetimes(&step.action, &places)?;
        if step.is_attempt {
            return Ok(());
        }
        check_alone(&step.action, &places)?;
        self.check_mappings(&step.action, &places, mapped.as_ref().map(|it| (&it.0, it.1)))?;
        match &step.action {
            Action::Map(..) => self.mappings.extend(mapped.map(|mapped| (step.id, mapped))),
            Action::Check(of, _) if !self.mappings.contains_key(&of.id) => {
                require(self.unchecked.remove(&of.id), Illegal::NotAlive(of.id))?;
            }
            Action::Record(steps) => {
                let (record, mut order) = (step.id, Order::default());
                self.alive.insert(record);
                for step in steps {
                    let places = step.action.places();
                    self.check_lifetimes(&step.action, &places)
                        .and_then(|()| check_alone(&step.action, &places))
                        .and_then(|()| order.admit(step, &places.reads, &places.writes))
                        .map_err(|error| Illegal::Recorded(step.id, error.into()))?;
                    let used = places.reads.iter().chain(&places.writes);
                    let arguments = used.filter(|_| step.action.has_kernel());
                    self.recorded_arguments.extend(arguments.map(|it| (it.named().id, record)));
                }
            }
            // A command buffer holds no reference to those. [API: Command-Buffers]
            Action::Release(object) if let Some(record) = self.recording_of(object.id) => {
                return Err(Illegal::ReleasedArgument(record));
            }
            Action::EndSequence => self.recorded_arguments.clear(),
            Action::Replay(record) => {
                let results = record.action.recorded().iter().filter(|it| it.action.has_result());
                self.unchecked.extend(results.map(|step| step.id));
            }
            action => self.unchecked.extend(action.has_result().then_some(step.id)),
        }
        // A sequence may read undefined bytes, which are then not judged.
        if !step.is_in_sequence() {
            self.bytes.admit(step)?;
        }
        self.order.admit(step, &places.reads, &places.writes)
    }

    /// For an object whose creation was refused.
    pub fn forget(&mut self, id: usize) {
        self.alive.remove(&id);
    }

    pub fn is_alive(&self, id: usize) -> bool {
        self.alive.contains(&id)
    }

    /// A live command buffer in which the object is a kernel's argument.
    fn recording_of(&self, object: usize) -> Option<StepId> {
        let mut arguments = self.recorded_arguments.iter();
        arguments.find(|it| it.0 == object && self.is_alive(it.1)).map(|it| it.1)
    }

    /// While it is required, a step behind a gate gains no order from when that is opened.
    pub const fn require_immediate_order(&mut self, is_required: bool) {
        self.order.is_immediate = is_required;
    }

    /// Whether the host has waited for the step's command.
    pub fn has_ended(&self, step: &Step) -> bool {
        self.order.has_ended(step.queue, step.id)
    }

    pub fn is_behind_gate(&self, step: StepId) -> bool {
        self.order.is_behind_gate(step)
    }

    pub fn check_gates(&self) -> Checked {
        self.order.gates.require_open()
    }

    /// Ends the program.
    pub fn finish(self) -> Checked {
        self.check_gates()?;
        let open = self.unchecked.iter().chain(self.mappings.keys()).next().copied();
        open.or(self.bytes.not_read_back()).map_or(Ok(()), |step| Err(Illegal::Unfinished(step)))
    }

    fn check_lifetimes(&mut self, action: &Action, places: &Accesses) -> Checked {
        let mut used =
            Vec::from_iter(places.reads.iter().chain(&places.writes).map(|it| it.named().id));
        match action {
            Action::Create(object, _) => used = Vec::from_iter(object.parent().map(|it| it.id)),
            Action::Release(object)
            | Action::Query(Query::WithoutModel(object) | Query::Object { object, .. }) => {
                used.push(object.id)
            }
            Action::Query(Query::Sampler(id, ..))
            | Action::ReleaseSampler(id)
            | Action::ReleaseCommandBuffer(id) => used.push(*id),
            Action::Replay(record) => used.push(record.id),
            Action::Launch(launch) => used.extend(launch.arguments.ids()),
            _ => used.extend(action.transfer().map(|transfer| transfer.object().id)),
        }
        used.iter().try_for_each(|&id| require(self.alive.contains(&id), Illegal::NotAlive(id)))?;
        match action {
            Action::Create(object, _) => self.alive.insert(object.id),
            Action::Release(object) => self.alive.remove(&object.id),
            Action::CreateSampler(id, ..) => self.alive.insert(*id),
            Action::ReleaseSampler(id) | Action::ReleaseCommandBuffer(id) => self.alive.remove(id),
            _ => false,
        };
        Ok(())
    }

    /// `own` is the mapping that the step makes or ends.
    /// \[API: Accessing Mapped Regions of a Memory Object\]
    fn check_mappings(
        &self,
        action: &Action,
        Accesses { reads, writes }: &Accesses,
        own: Option<(&Place, MapMode)>,
    ) -> Checked {
        if let Some(&Transfer { ref place, route: Route::Mapping(id), .. }) = action.transfer() {
            let (mapped, mode, queue) = self.mappings.get(&id).ok_or(Illegal::NotAlive(id))?;
            require(self.order.has_ended(*queue, id), Illegal::Unordered(id))?;
            let is_inside = mapped.overlap(place) == Some(place.region);
            require(
                is_inside && mapped.region.origin == place.region.origin,
                Illegal::OutOfBounds,
            )?;
            let forbidden =
                if writes.is_empty() { MapMode::WriteInvalidate } else { MapMode::Read };
            return require(*mode != forbidden, Illegal::Mapped(id));
        }
        self.mappings.iter().try_for_each(|(&id, (mapped, mode, _))| {
            let aliases = |place: &Place| place.allocation() == mapped.allocation();
            let is_refused = match (own, action) {
                // Several regions of one object may be mapped at once.
                (Some((place, own)), _) if place.id == mapped.id => {
                    [own, *mode] != [MapMode::Read; 2] && place.shares_bytes(mapped)
                }
                (_, Action::Release(object)) => object.id == mapped.id,
                _ => {
                    *mode != MapMode::Read && reads.iter().any(aliases)
                        || writes.iter().any(aliases)
                }
            };
            require(!is_refused, Illegal::Mapped(id))
        })
    }
}

/// The rules that need no earlier step.
fn check_alone(action: &Action, places: &Accesses) -> Checked {
    places
        .reads
        .iter()
        .chain(&places.writes)
        .chain(&action.with_padding())
        .try_for_each(check_bounds)?;
    check_arguments(action, places)
}
