//! The steps that launch a kernel: `read`, `write`, `convert` and `modify`.

use std::array::from_fn;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::lowering::{Lowering, Purpose};
use super::refusal::{Lowered, require, undefined};
use crate::case::Case;
use crate::kernel::{self, Source};
use crate::ops::{arguments, write};
use crate::plan::PlanAxis;
use crate::plan::sequence::{SequenceStep, StepKind};
use crate::plan::value::{Builtin, Coords, Data, Lod, Mips, Pitch, SamplerSource};
use crate::program::{
    Action, Convert, Coverage, Kernel, KernelArguments, Launch, Object, Place, Positions, Read,
    Route, Walk, Write,
};
use crate::reference::{Addressing, Filter, Floats, Region, Sampler};

/// How many passes over its region a read with jitter makes, the first at the texels' centres.
const JITTERED_PASSES: usize = 4;
const MOST_SOURCES: usize = 1024;

/// What a kernel's source depends on: a hash of its axes, whether it modifies, and the device's language.
type SourceKey = (u64, bool, [u32; 2]);

thread_local! {
    /// Rendering a kernel takes longer than running a step.
    static SOURCES: RefCell<HashMap<SourceKey, Rc<Source>>> = RefCell::default();
}

impl Lowering<'_> {
    fn source(&self, single: &Case, modifies: bool) -> Rc<Source> {
        let device = &self.setting.device;
        let render = || {
            let source = if modifies {
                kernel::modifying_source(single, device)
            } else {
                kernel::source(single, Some(device)).ok().flatten()
            };
            Rc::new(source.expect("the kernel was rendered before the case was sent"))
        };
        match self.purpose {
            Purpose::Inspect | Purpose::Check => Rc::default(),
            Purpose::Run if single.template.is_some() => render(),
            Purpose::Run => SOURCES.with_borrow_mut(|sources| {
                if sources.len() > MOST_SOURCES {
                    sources.clear();
                }
                Rc::clone(
                    sources
                        .entry((kernel::key(single), modifies, device.language))
                        .or_insert_with(render),
                )
            }),
        }
    }

    /// A kernel reads or writes a buffer's bytes.
    pub fn buffer_kernel(&mut self, step: &mut SequenceStep, buffer: &Object) -> Lowered<Action> {
        require(
            matches!(step.kind, StepKind::Read | StepKind::Write),
            "convert and modify need images",
        )?;
        let is_of_place = |axis: &PlanAxis| matches!(axis, PlanAxis::Region | PlanAxis::Level);
        require(
            step.pinned.is_none() && step.template.is_none() && step.axes.keys().all(is_of_place),
            "a kernel on a buffer only copies bytes, so of a kernel's keys it takes only `kernel`",
        )?;
        let place = self.place(step, buffer)?;
        require(!place.is_rectangle, "a kernel's region of a buffer has one axis")?;
        let transfer = self.transfer(&place, Route::Kernel(step.kernel), Pitch::Tight);
        Ok(if step.kind == StepKind::Read {
            Action::Download(transfer)
        } else {
            Action::Upload(transfer, Some(self.texels()))
        })
    }

    /// `single` is the operation that the step would be.
    pub fn launch(
        &mut self,
        step: &mut SequenceStep,
        single: &Case,
        images: Vec<Object>,
    ) -> Lowered<Action> {
        let mut samplers = Vec::new();
        let kernel = match (step.kind, &images[..]) {
            (StepKind::Convert, [from, to]) => {
                let [from, to] = self.pair(step, from, to)?;
                require(
                    from.level == to.level && (from.mip_levels > 0) == (to.mip_levels > 0),
                    "convert needs mips on both sides or on neither",
                )?;
                let shift = from_fn(|axis| {
                    to.region.origin[axis] as isize - from.region.origin[axis] as isize
                });
                Kernel::Convert(Convert { level: from.level, tile: from.region, shift })
            }
            (StepKind::Read, _) => {
                let (place, own) = (
                    self.place(step, &images[0])?,
                    arguments::sampler(
                        single,
                        single.modes(),
                        images[0].levels(),
                        &mut self.random,
                    ),
                );
                if single.sampler == SamplerSource::Argument {
                    samplers.push((Some(self.sampler(own)?), own));
                }
                Kernel::Read(self.read(single, &place, own)?)
            }
            _ => {
                let place = self.place(step, &images[0])?;
                let write = self.write(single, &place)?;
                match step.kind {
                    StepKind::Modify => {
                        let single = Case {
                            coords: Coords::Int,
                            pinned: Default::default(),
                            ..single.clone()
                        };
                        Kernel::Modify(
                            write,
                            self.read(
                                &single,
                                &place,
                                Sampler::new(false, Addressing::None, Filter::Nearest),
                            )?,
                        )
                    }
                    _ => Kernel::Write(write),
                }
            }
        };
        if self.purpose == Purpose::Check {
            self.kernels.push((self.origin, single.clone()));
        }
        Ok(Action::Launch(Launch {
            source: self.source(single, step.kind == StepKind::Modify),
            arguments: Rc::new(KernelArguments {
                images: images.clone(),
                samplers,
                order: single.parameters,
                ..Default::default()
            }),
            selected: None,
            images,
            local: self.setting.work_group(single.local_size, !step.expect_error.is_empty()),
            has_mips: single.mips != Mips::None,
            object: step.kernel,
            kernel,
        }))
    }

    /// The ID of such a sampler, which is created if it is new.
    fn sampler(&mut self, sampler: Sampler) -> Lowered<usize> {
        if let Some(&(id, _)) = self.state.samplers.iter().find(|it| it.1 == sampler) {
            return Ok(id);
        }
        let (id, recording) = (self.id(), self.recording.take());
        self.state.samplers.push((id, sampler));
        let created = self.emit(Action::CreateSampler(id, sampler, Default::default()));
        self.recording = recording;
        created.map(|_| id)
    }

    fn read(&mut self, single: &Case, place: &Place, sampler: Sampler) -> Lowered<Read> {
        let (tile, count) = (place.region, single.pinned.at.len());
        require(
            place.level < place.levels() && tile.fits(place.shape.level(place.level).size),
            "a region, a level or an alias must lie inside its object",
        )?;
        let (positions, tile, grid) = if count > 0 {
            (Positions::Pinned(single.pinned.clone()), Region::row(count), Region::row(count))
        } else {
            // Without an addressing mode, a linear filter must keep away from the edges.
            let strays = single.jitter || single.filter == Filter::Linear;
            let walk = if strays {
                Walk::new(single, &mut self.random)
            } else {
                Walk::centres(single.coords)
            };
            require(
                walk.fits(place.shape.level(place.level)),
                "a linear filter with no addressing needs two texels on each axis",
            )?;
            let passes = if single.jitter { JITTERED_PASSES } else { 1 };
            let grid = if single.jitter { Region::row(passes * tile.texels()) } else { tile };
            (
                Positions::Walk {
                    walk: Rc::new(walk),
                    passes: 0..passes,
                    seed: self.random.bits(),
                },
                tile,
                grid,
            )
        };
        let lod = match single.lod {
            Lod::Number(lod) => lod,
            Lod::Integer => place.level as f32,
            Lod::Fractional | Lod::Gradient => place.level as f32 + 0.25,
        };
        let (is_half, has_gradients) =
            (single.builtin == Builtin::Half, single.lod == Lod::Gradient);
        Ok(Read {
            sampler,
            coords: single.coords,
            positions,
            lod,
            is_half,
            has_gradients,
            level: place.level,
            tile,
            grid,
            total: grid.texels(),
        })
    }

    fn write(&mut self, single: &Case, place: &Place) -> Lowered<Write> {
        let coverage = match &single.pinned.at[..] {
            [] => Coverage::All,
            at => Some(write::listed(at, place.region))
                .filter(|it| matches!(it, Coverage::Listed(all) if all.len() == at.len()))
                .ok_or_else(|| undefined("a write's `at` must lie inside its region"))?,
        };
        Ok(Write {
            level: place.level,
            tile: place.region,
            coverage,
            kind: Data::Random,
            pinned: single.pinned.clone(),
            is_exact: true,
            floats: Floats::Finite,
            is_half: single.builtin == Builtin::Half,
            seed: self.seed(),
            ramp: 0,
        })
    }
}
