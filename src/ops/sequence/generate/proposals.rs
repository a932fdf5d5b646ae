//! Proposes the next step: its kind, its objects and its keys.

use super::generator::Generator;
use crate::ops::sequence::lowering::Described;
use crate::plan::sequence::{Feature, KernelObject, Name, SequenceStep, StepKind};
use crate::plan::value::{Level, Pitch, Regions, SamplerSource};
use crate::plan::{PlanAxis, Value};
use crate::reference::{Addressing, Class, Filter, ImageType, Region};

impl Generator<'_> {
    pub fn add_a_step(&mut self) {
        let kind = self.random.pick(&self.kinds);
        let last = self.lowering.pinned.steps.last().map(|it| it.kind);
        let kind = match self.random.within(0..=19) {
            // A new object may take the memory of one that was just released.
            0..12 if last == Some(StepKind::Release) && !self.late.is_empty() => StepKind::Create,
            // A command buffer may be released while it runs.
            0..4 if last == Some(StepKind::Replay) && self.features.has(Feature::Lifetimes) => {
                StepKind::Release
            }
            // A gate stays shut for a few steps.
            0..4 if !self.gates.is_empty() => StepKind::Open,
            4 if !self.gates.is_empty() => StepKind::Query,
            // An application asks about several events or objects in a row.
            4..16 if last == Some(StepKind::Query) => StepKind::Query,
            _ => kind,
        };
        let repeated = if self.random.one_in(6) { self.repeated() } else { None };
        if let Some(step) = repeated.or_else(|| self.propose(kind)) {
            self.add_ordered(step);
        }
    }

    /// How a `read` samples an image. All ways with a sampler share one kernel.
    fn sampling(&mut self, image: &Described) -> Vec<(PlanAxis, Value)> {
        let Some(format) = image.format.filter(|_| !image.object.is(ImageType::D1Buffer)) else {
            return Vec::new();
        };
        match self.random.within(0..=2) {
            0 if image.object.mip_levels == 0 => {
                vec![(PlanAxis::Sampler, Value::Sampler(SamplerSource::None))]
            }
            1 => {
                let is_linear = format.like.class() == Class::Float && self.random.coin();
                let modes = [
                    Addressing::ClampToEdge,
                    Addressing::Clamp,
                    Addressing::Repeat,
                    Addressing::MirroredRepeat,
                ];
                let filter = is_linear.then_some((PlanAxis::Filter, Value::Filter(Filter::Linear)));
                let others = [
                    (PlanAxis::Addressing, Value::Addressing(self.random.pick(&modes))),
                    (PlanAxis::Jitter, Value::Bool(true)),
                ];
                filter.into_iter().chain(others).collect()
            }
            _ => Vec::new(),
        }
    }

    fn propose(&mut self, kind: StepKind) -> Option<SequenceStep> {
        use StepKind::*;
        let mut step = if kind <= Migrate { self.on_bytes(kind)? } else { self.step(kind) };
        let named = |generator: &Self, kind| {
            Vec::from_iter(
                generator
                    .lowering
                    .named
                    .iter()
                    .filter(|it| it.kind == kind)
                    .map(|it| it.name.clone()),
            )
        };
        match kind {
            Unmap => {
                let held = Vec::from_iter(
                    self.lowering.state.held.iter().filter_map(|it| it.written.name.clone()),
                );
                step.of = Some(self.pick(&held)?);
            }
            Create => step.on = Some(self.pick(&self.late.clone())?),
            Release if let Some(replayed) = self.just_replayed() => step.of = Some(replayed),
            Release if self.alive().len() > 1 => step.on = self.object()?.object.name.clone(),
            Query if self.has_waits() && (self.random.coin() || !self.gates.is_empty()) => {
                step.of = Some(self.recent_command()?)
            }
            Query => {
                // Much of what an alias answers comes from its parent.
                let aliases = Vec::from_iter(
                    self.alive().into_iter().filter(|it| it.object.parent.is_some()),
                );
                let alias = self.pick(&aliases).filter(|_| !self.random.one_in(3));
                step.on = alias.or_else(|| self.object())?.object.name.clone()
            }
            Gate if self.gates.len() < 2 && self.room() > 3 => {}
            Open => step.of = Some(self.pick(&self.gates.clone())?),
            Record if self.room() > 2 && named(self, Record).len() < 3 => {
                let kinds = Vec::from_iter(
                    self.kinds.iter().copied().filter(|kind| kind.can_be_recorded()),
                );
                for _ in 0..self.random.within(1..=3).min(self.room() - 2) {
                    let kind = self.pick(&kinds).unwrap_or(Fill);
                    step.steps.push(if kind == Barrier {
                        self.step(kind)
                    } else {
                        self.on_bytes(kind)?
                    });
                }
            }
            Replay => step.of = Some(self.pick(&named(self, Record))?),
            Release | Gate | Record => return None,
            _ => {}
        }
        let may_be_on_thread = self.features.has(Feature::Threads) && kind <= Unmap;
        step.is_on_new_thread = may_be_on_thread && self.random.coin();
        Some(step)
    }

    fn just_replayed(&self) -> Option<Name> {
        self.lowering.pinned.steps.last().filter(|it| it.kind == StepKind::Replay)?.of.clone()
    }

    pub fn alive(&self) -> Vec<Described> {
        let objects = self.lowering.objects.iter();
        objects.filter(|it| self.lowering.state.validator.is_alive(it.object.id)).cloned().collect()
    }

    /// A live object: most often the last step's, or an alias of that.
    fn object(&mut self) -> Option<Described> {
        let mut objects = self.alive();
        let last = &self.lowering.described(&self.last.0).object;
        let is_near = |it: &Described| it.object.allocation() == last.allocation();
        if objects.iter().any(is_near) && !self.random.one_in(4) {
            objects.retain(is_near);
        }
        self.pick(&objects)
    }

    fn on_bytes(&mut self, kind: StepKind) -> Option<SequenceStep> {
        use StepKind::*;
        let (mut step, mut on) = (self.step(kind), self.object()?);
        // No built-in takes a level of a `read_write` image.
        if kind == Modify && on.object.mip_levels > 0 {
            return None;
        }
        let name = |it: &Described| it.object.name.clone();
        let mut is_rectangle =
            on.format.is_none() && matches!(kind, Upload | Download) && self.random.one_in(3);
        let mut bytes = on.object.shape.size[0];
        if kind.has_destination() {
            let fits = |to: &Described| match (kind, on.format.zip(to.format)) {
                (Copy, Some((from, to))) => from == to,
                (Copy, None) => true,
                // Any other pair would need a kernel of its own.
                (_, formats) => {
                    formats.is_some()
                        && to.object.shape.image.kernel_type()
                            == on.object.shape.image.kernel_type()
                }
            };
            let others = Vec::from_iter(self.alive().into_iter().filter(fits));
            let mut to = self.pick(&others)?;
            if self.random.coin() {
                std::mem::swap(&mut on, &mut to);
            }
            is_rectangle =
                kind == Copy && on.format.or(to.format).is_none() && self.random.one_in(3);
            bytes = on.object.shape.size[0].min(to.object.shape.size[0]);
            step.to = name(&to);
            step.to_level = (kind == Copy && to.object.levels() > 1).then(|| self.level(&to));
        }
        step.on = name(&on);

        // A random region keeps clear of the maps that are held.
        let may_overlap = kind == MapRead && self.features.has(Feature::OverlappingMaps);
        let is_within = step.to == step.on;
        let is_part = is_within
            || !self.random.one_in(self.whole_one_in)
            || kind.is_map() && !may_overlap && !self.lowering.state.held.is_empty();
        let mut axes = vec![
            (is_part && kind != Migrate, PlanAxis::Region, Value::Region(Regions::Random, 0)),
            (
                on.object.levels() > 1 && kind != Migrate,
                PlanAxis::Level,
                Value::Level(Level::Number(self.level(&on))),
            ),
            (
                (matches!(kind, Upload | Download) || kind.is_map()) && self.random.one_in(3),
                PlanAxis::Blocking,
                Value::Bool(true),
            ),
            (
                matches!(kind, Upload | Download) && on.format.is_some() && self.random.one_in(4),
                PlanAxis::Pitch,
                Value::Pitch(Pitch::Padded),
            ),
        ];
        if is_rectangle {
            let [row, slice] = [5, 1].map(|most| self.random.within(0..=most));
            let (region, parts) = self.rectangle(bytes);
            // A region whose last padding lies outside the buffer is legal, but some drivers refuse
            // it, and no rule could leave only that out. `builtin:regressions` has one.
            let padded =
                |axis: usize| region.origin[axis] + region.size[axis] + [row, slice, 0][axis];
            if (0..3).map(padded).product::<usize>() > bytes {
                return None;
            }
            axes.extend([
                (true, PlanAxis::Region, Value::Region(Regions::Exact(region), parts)),
                (true, PlanAxis::Pitch, Value::Pitch(Pitch::Extra { row, slice })),
            ]);
        }
        step.axes.extend(axes.into_iter().filter(|it| it.0).map(|(_, axis, value)| (axis, value)));
        if kind == Read {
            step.axes.extend(self.sampling(&on));
        }
        if kind == Fill && on.format.is_some() {
            step.pinned = self.clear_color();
        }
        step.hold = kind.is_map() && self.holds_maps() && self.room() > 2 && self.random.coin();
        step.invalidate = kind == MapWrite && self.random.one_in(3);
        if kind == Migrate {
            (step.to, step.discard) =
                (Some(Name::from(self.random.pick(&["host", "device"]))), self.random.one_in(6));
        }
        if kind.has_kernel() && self.random.one_in(6) {
            step.kernel = self.random.pick(&[KernelObject::Clone, KernelObject::New]);
        }
        Some(step)
    }

    fn level(&mut self, of: &Described) -> u32 {
        self.random.within(0..=of.object.levels() as usize - 1) as u32
    }

    /// A region in two or three axes that is likely to fit a buffer of this size, and its parts.
    fn rectangle(&mut self, bytes: usize) -> (Region, usize) {
        let parts = self.random.within(2..=3);
        let longest = [
            (bytes / if parts == 2 { 12 } else { 48 }).clamp(1, 64),
            3,
            if parts == 3 { 2 } else { 1 },
        ];
        let size = longest.map(|most| self.random.within(1..=most));
        (Region { origin: longest.map(|most| self.random.within(0..=most / 2)), size }, parts)
    }
}
