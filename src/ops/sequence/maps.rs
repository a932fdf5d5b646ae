//! The steps of a map: the command, the host's loads and stores, and the unmap.

use std::rc::Rc;

use super::lowering::{HeldMap, Lowering};
use super::refusal::{Lowered, require};
use crate::plan::sequence::{SequenceStep, StepKind};
use crate::plan::value::Pitch;
use crate::program::{Action, MapMode, Place, Route, Step, TexelSpec};

impl Lowering<'_> {
    /// Texels for `place`: the step's own, or generated ones.
    pub fn texels_of(&mut self, step: &SequenceStep, place: &Place) -> Lowered<TexelSpec> {
        let pinned = step.pinned.clone().filter(|pinned| !pinned.texels.is_empty());
        if let Some(pinned) = &pinned {
            let format = place.codec.format();
            let count = place.region.texels().saturating_mul(format.channels());
            require(
                pinned.texels.len() == count,
                "`texels` needs one value for each channel of each texel of the region",
            )?;
            let mut values = pinned.texels.iter().zip((0..format.channels()).cycle());
            require(
                values.all(|(it, channel)| format.code(channel, it.0).is_some()),
                "a value of `texels` does not fit the format",
            )?;
        }
        Ok(TexelSpec { pinned, ..self.texels() })
    }

    pub const fn map_mode(step: &SequenceStep) -> MapMode {
        match step.kind {
            StepKind::MapRead => MapMode::Read,
            _ if step.invalidate => MapMode::WriteInvalidate,
            _ => MapMode::Write,
        }
    }

    /// Follows the command of a map. If it blocked, the mapping is looked at now too.
    pub fn hold(
        &mut self,
        written: &SequenceStep,
        step: Rc<Step>,
        checks_answers: bool,
    ) -> Lowered {
        let Action::Map(place, mode) = &step.action else { unreachable!("the step is a map") };
        self.state.map_commands.push((place.id, Rc::clone(&step)));
        let held = HeldMap {
            written: Rc::new(written.clone()),
            place: place.clone(),
            mode: *mode,
            step: Rc::clone(&step),
        };
        if checks_answers {
            self.emit(Action::Check(Rc::clone(&step), None))?;
        }
        if written.hold && step.is_blocking {
            self.look(&held)?;
        }
        self.state.held.push(held);
        Ok(())
    }

    /// Even a mapping for writing holds the latest texels, unless it is invalidated.
    fn look(&mut self, HeldMap { step, place, mode, .. }: &HeldMap) -> Lowered {
        if *mode != MapMode::WriteInvalidate && place.host_may_read() {
            let transfer = self.transfer(place, Route::Mapping(step.id), Pitch::Tight);
            self.emit(Action::Download(transfer))?;
        }
        self.check_ended()
    }

    /// Waits for the held map at this `position`, reads and writes it, and returns its unmap.
    pub fn end_map(&mut self, position: usize) -> Lowered<Step> {
        let held = self.state.held.remove(position);
        if !self.state.validator.has_ended(&held.step) {
            let wait = Step {
                after: vec![held.step.id],
                ..self.step(Action::Wait { by_callback: false })
            };
            self.push(wait)?;
        }
        self.look(&held)?;
        if held.mode != MapMode::Read {
            let transfer = self.transfer(&held.place, Route::Mapping(held.step.id), Pitch::Tight);
            let texels = self.texels_of(&held.written, &held.place)?;
            self.emit(Action::Upload(transfer, Some(texels)))?;
        }
        Ok(Step { queue: held.step.queue, ..self.step(Action::Unmap(held.step.id)) })
    }

    /// Adds an unmap of the object with this ID.
    pub fn push_unmap(&mut self, object: usize, unmap: Step) -> Lowered<Rc<Step>> {
        self.push(unmap).inspect(|unmap| self.state.map_commands.push((object, Rc::clone(unmap))))
    }
}
