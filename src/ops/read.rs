//! `read`: a kernel reads the image, and each result is judged against the uploaded texels.

use super::bench::{Bench, Step, flat_grid};
use super::check::{Reads, Screens};
use super::command::{Argument, Command, Object};
use super::coordinates::{self, Walk};
use super::shapes::{Turn, lookups_at_once};
use super::target::Target;
use crate::case::Case;
use crate::plan::value::{Coords, Level, Lod, LodClamp, Mips, SamplerSource, Size};
use crate::reference::{Color, Filter, Floats, Image, Lookups, Random, Reader, Region, Sampler};

/// About how many lookups a case spreads over its images and levels, if they are small.
const LOOKUPS: usize = 200_000;
/// How many times a case goes over an image of a pinned size, if that is not large.
const PASSES: usize = 16;

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    let blends = case.filter == Filter::Linear || case.mip_filter == Filter::Linear;
    let floats = if blends { Floats::Finite } else { bench.floats() };
    let targets = (0..case.images).map(|_| Target::source(bench, turn, case.data, floats));
    let mut targets = targets.collect::<Step<Vec<_>>>()?;
    let mut objects: Vec<_> = targets.iter().map(|target| target.object).collect();
    let sampler = sampler(case, turn, &mut bench.random);
    if case.sampler == SamplerSource::Argument {
        let object = bench.object();
        bench.send(Command::CreateSampler { object, sampler })?;
        objects.push(object);
    }
    bench.judge.witness.lod_clamp = (case.lod_clamp != LodClamp::None).then_some(sampler.lod_clamp);

    look_up(bench, turn, &targets, &objects, sampler)?;
    // A device that caches texels must see that a queued write has replaced them.
    if !case.blocking && case.pinned.texels.is_empty() && case.pinned.expect.is_empty() {
        targets.iter_mut().try_for_each(|target| target.renew(bench))?;
        look_up(bench, turn, &targets, &objects, sampler)?;
    }
    objects[case.images..].iter().try_for_each(|&sampler| bench.send(Command::Release(sampler)))?;
    targets.into_iter().try_for_each(|target| target.release(bench))
}

/// Reads the `targets` at every level of detail. `objects` are the kernel's first arguments.
fn look_up(
    bench: &mut Bench,
    turn: &Turn,
    targets: &[Target],
    objects: &[Object],
    sampler: Sampler,
) -> Step {
    let case = bench.case;
    let images: Vec<_> = targets.iter().map(|target| &target.image).collect();
    let lookups = match case.size {
        Size::Exact(_) => (PASSES * turn.shape.texels()).clamp(LOOKUPS, 4 * LOOKUPS),
        Size::Random => LOOKUPS,
        _ => LOOKUPS / 8,
    };
    let (walk, lods) = (Walk::new(case, &mut bench.random), lods(case, turn));
    for &lod in &lods {
        // Positions are in the pixels of the smallest level that the read may touch.
        let choices = Reader::new(images[0], sampler, bench.judge.conforming()).level_choices(lod);
        let level = choices.iter().flatten().fold(0, |smallest, &(level, _)| level.max(smallest));
        let (images, screens) = (&images[..], Screens::default());
        let launch = Launch { objects, images, screens, sampler, lod, level };
        bench.judge.witness.lod = (case.mips != Mips::None).then_some(lod);
        if case.pinned.at.is_empty() {
            launch.walk(bench, &walk, lookups / turn.count / lods.len())?;
        } else {
            let grid = flat_grid(case.pinned.at.len());
            let parts = coordinates::pinned(&case.pinned.at, case.coords);
            launch.judge(bench, &parts, [grid; 2], grid.texels())?;
        }
    }
    Ok(())
}

fn sampler(case: &Case, turn: &Turn, random: &mut Random) -> Sampler {
    let mut sampler = Sampler::new(case.coords == Coords::Normalized, case.addressing, case.filter);
    sampler.mip_filter = case.mip_filter;
    match case.lod_clamp {
        LodClamp::None => {}
        LodClamp::Range { min, max } => sampler.lod_clamp = [min, max],
        LodClamp::Random => {
            let last = turn.levels as usize - 1;
            let min = random.within(last.min(1)..=last.div_ceil(2));
            let max = random.within(min..=last.saturating_sub(1).max(min));
            sampler.lod_clamp = [min as f32, max as f32 + 0.25];
        }
    }
    sampler
}

/// The levels of detail to read at.
fn lods(case: &Case, turn: &Turn) -> Vec<f32> {
    let fractions: &[f32] = match case.lod {
        _ if case.mips == Mips::None => return vec![0.0],
        Lod::Number(lod) => return vec![lod],
        Lod::Integer => &[0.0],
        Lod::Fractional | Lod::Gradient => &[0.25, 0.75],
    };
    let levels = turn.tested_levels(case);
    let lods =
        levels.flat_map(|level| fractions.iter().map(move |fraction| level as f32 + fraction));
    // The specification clamps a level of detail past the last level, but not one below 0.
    let beyond = case.level == Level::Each && case.pinned.at.is_empty();
    lods.chain(beyond.then_some(turn.levels as f32 + 1.0)).collect()
}

/// The kernel at one level of detail.
struct Launch<'a> {
    objects: &'a [Object],
    images: &'a [&'a Image],
    screens: Screens<'a>,
    sampler: Sampler,
    lod: f32,
    level: u32,
}

impl Launch<'_> {
    /// Visits every texel, and goes over a small image again until it has about `lookups`.
    fn walk(&self, bench: &mut Bench, walk: &Walk, lookups: usize) -> Step {
        let (case, shape) = (bench.case, self.images[0].shape(self.level));
        if !walk.fits(shape) {
            return Ok(());
        }
        let passes = match (case.jitter, case.coords) {
            (true, Coords::Int) => (lookups / 4 / shape.texels()).clamp(2, 64),
            (true, _) => (lookups / shape.texels()).clamp(2, 256),
            // A test's own kernel may count on work-item (x, y, z) having texel (x, y, z)'s centre.
            (false, coords) if coords == Coords::Int || case.template.is_some() => 1,
            (false, _) => 3,
        };
        // At the limits it is the edges that matter, and jitter reaches those.
        let skipped = usize::from(case.jitter && case.size == Size::Max);
        let total = (passes - skipped) * shape.texels();
        let batch = lookups_at_once(bench.setting);
        // Many passes over a small tile keep its texels in the cache, the device's and ours.
        let share = if case.jitter { (passes - skipped).min(PASSES) } else { 1 };
        for tile in shape.whole().tiles(batch / share.next_power_of_two()) {
            let together = if case.jitter { batch / tile.texels() } else { 1 };
            for first in (skipped..passes).step_by(together) {
                let passes = first..passes.min(first + together);
                let grid = if case.jitter { flat_grid(passes.len() * tile.texels()) } else { tile };
                let parts = walk.over(shape, tile, passes, &mut Random::new(bench.seed(), ""));
                self.judge(bench, &parts, [tile, grid], total)?;
            }
        }
        Ok(())
    }

    /// Reads at the coordinates in `parts`, which are some of `total`, and judges the results.
    fn judge(
        &self,
        bench: &mut Bench,
        parts: &[u32],
        [tile, grid]: [Region; 2],
        total: usize,
    ) -> Step {
        let (case, bytes) = (bench.case, size_of::<Color>() * grid.texels());
        let (input, output) = (bench.input(bytemuck::cast_slice(parts))?, bench.output(bytes)?);
        let arguments =
            [vec![Argument::Object(input), Argument::Object(output)], self.detail(case)].concat();
        bench.launch(self.objects, grid, &arguments)?;
        let block = bench.collect(output, bytes)?;
        bench.send(Command::Release(input))?;

        bench.judge.count(grid.texels());
        bench.judge.assess(&Reads {
            images: self.images,
            screens: &self.screens,
            total,
            sampler: self.sampler,
            lookups: Lookups::new(
                parts,
                case.image.axes().len(),
                case.coords == Coords::Int,
                self.lod,
            ),
            lod: self.lod,
            has_gradients: case.lod == Lod::Gradient && case.mips != Mips::None,
            level: self.level,
            tile,
            expected: &case.pinned.expect,
            block,
            results: bytemuck::cast_slice(bench.executor.bytes(block)),
        });
        bench.retire(block)
    }

    /// The arguments that give the level of detail. Gradients lie along the axes, where the usual
    /// formulas for them agree, and take turns at being the longer.
    fn detail(&self, case: &Case) -> Vec<Argument> {
        let size = self.images[0].shape(0).size;
        let gradient = |axis: usize, share: f32| {
            let axis = axis.min(case.image.filtered_axes() - 1);
            Argument::Floats(std::array::from_fn(|i| {
                if i == axis { share * self.lod.exp2() / size[axis] as f32 } else { 0.0 }
            }))
        };
        match case.lod {
            _ if case.mips == Mips::None => Vec::new(),
            Lod::Gradient if self.level.is_multiple_of(2) => {
                vec![gradient(0, 1.0), gradient(1, 0.25)]
            }
            Lod::Gradient => vec![gradient(0, 0.25), gradient(1, 1.0)],
            _ => vec![Argument::Float(self.lod)],
        }
    }
}
