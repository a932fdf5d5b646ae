//! Whether steps are legal: their bounds, lifetimes, mappings, contents and order.

use std::collections::{BTreeMap, BTreeSet};

use super::defined::ByteStates;
use super::object::{Accesses, Place};
use super::order::Order;
use super::rules::{Checked, Illegal, check_arguments, check_bounds, require};
use super::step::{Action, MapMode, Query, Route, Step, StepId, Transfer};

/// Takes a program's steps one by one. Only the lifetimes of an attempt are checked.
#[derive(Default)]
pub struct Validator {
    /// Objects and samplers.
    alive: BTreeSet<usize>,
    mappings: BTreeMap<StepId, (Place, MapMode)>,
    /// The steps whose results await their checks.
    unchecked: BTreeSet<StepId>,
    bytes: ByteStates,
    order: Order,
}

impl Validator {
    pub fn admit(&mut self, step: &Step) -> Checked {
        let Accesses { mut reads, mut writes } = step.action.places();
        // A map and its unmap each count as a use of the region.
        let mapped = match &step.action {
            Action::Begin(..) => return std::mem::take(self).finish(),
            Action::Map(place, mode) => Some((place.clone(), *mode)),
            Action::Unmap(id) => Some(self.mappings.remove(id).ok_or(Illegal::NotAlive(*id))?),
            _ => None,
        };
        match mapped {
            Some((place, MapMode::Read)) => reads.push(place),
            Some((place, _)) => writes.push(place),
            None => {}
        }
        self.check_lifetimes(&step.action, reads.iter().chain(&writes).map(|it| it.id).collect())?;
        if step.is_attempt {
            return Ok(());
        }
        reads
            .iter()
            .chain(&writes)
            .chain(&step.action.with_padding())
            .try_for_each(check_bounds)?;
        check_arguments(&step.action)?;
        self.check_mappings(&step.action, &reads, &writes)?;
        match &step.action {
            Action::Map(place, mode) => _ = self.mappings.insert(step.id, (place.clone(), *mode)),
            Action::Check(of, _) if !self.mappings.contains_key(&of.id) => {
                require(self.unchecked.remove(&of.id), Illegal::NotAlive(of.id))?;
            }
            action => self.unchecked.extend(action.has_result().then_some(step.id)),
        }
        self.bytes.admit(step)?;
        self.order.admit(step, &reads, &writes)
    }

    /// Ends the program.
    pub fn finish(self) -> Checked {
        let open = self.unchecked.iter().chain(self.mappings.keys()).next().copied();
        open.or(self.bytes.not_read_back()).map_or(Ok(()), |step| Err(Illegal::Unfinished(step)))
    }

    fn check_lifetimes(&mut self, action: &Action, mut used: Vec<usize>) -> Checked {
        match action {
            Action::Create(object, _) => used = Vec::from_iter(object.parent().map(|it| it.id)),
            Action::Release(object) | Action::Query(Query::Image(object)) => used.push(object.id),
            Action::ReleaseSampler(sampler) => used.push(*sampler),
            Action::Launch(launch) => used.extend(launch.sampler),
            _ => used.extend(action.transfer().map(|transfer| transfer.object().id)),
        }
        used.iter().try_for_each(|&id| require(self.alive.contains(&id), Illegal::NotAlive(id)))?;
        match action {
            Action::Create(object, _) => self.alive.insert(object.id),
            Action::Release(object) => self.alive.remove(&object.id),
            Action::CreateSampler(id, _) => self.alive.insert(*id),
            Action::ReleaseSampler(id) => self.alive.remove(id),
            _ => false,
        };
        Ok(())
    }

    /// \[API: Accessing Mapped Regions of a Memory Object\]
    fn check_mappings(&self, action: &Action, reads: &[Place], writes: &[Place]) -> Checked {
        if let Some(&Transfer { ref place, route: Route::Mapping(id), .. }) = action.transfer() {
            let (mapped, mode) = self.mappings.get(&id).ok_or(Illegal::NotAlive(id))?;
            let is_inside = mapped.overlap(place) == Some(place.region);
            require(
                is_inside && mapped.region.origin == place.region.origin,
                Illegal::OutOfBounds,
            )?;
            let is_allowed = (*mode == MapMode::Read) == writes.is_empty();
            return require(is_allowed || *mode == MapMode::ReadWrite, Illegal::Mapped(id));
        }
        self.mappings.iter().try_for_each(|(&id, (mapped, mode))| {
            let aliases = |place: &Place| place.allocation() == mapped.allocation();
            let is_released = matches!(action, Action::Release(it) if it.id == mapped.id);
            let is_read = *mode != MapMode::Read && reads.iter().any(aliases);
            require(!is_released && !is_read && !writes.iter().any(aliases), Illegal::Mapped(id))
        })
    }
}
