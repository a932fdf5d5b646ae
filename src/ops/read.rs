//! `read`: a kernel reads the image, and each result is judged against the uploaded texels.

use std::rc::Rc;

use super::arguments;
use super::builder::{OpResult, Steps, Target};
use super::shapes::Variant;
use crate::case::Case;
use crate::plan::interface::{ArgumentError, Relaunch};
use crate::plan::value::{Builtin, Coords, Level, Lod, Mips, Size};
use crate::program::{Kernel, Positions, Read, TexelSpec, Walk};
use crate::reference::{Codec, Floats, Image, Reader, Region, Shape};

/// About how many lookups a case spreads over its images and levels, if they are small.
const LOOKUPS: usize = 200_000;
/// The same for each image and sampler where the arguments are under test. They fit one launch, so that
/// the next differs from it in no other argument.
const FEW_LOOKUPS: usize = 2_000;
/// How many times a case goes over an image of a pinned size, if that is not large.
const PASSES: usize = 16;

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    let floats = if case.may_blend() { Floats::Finite } else { steps.floats() };
    let like = TexelSpec { floats, ..steps.pinned_or(case.data) };
    arguments::run(steps, variant, &like, &|steps, targets| {
        targets.iter().try_for_each(|target| look_up(steps, variant, target))?;
        // A device that caches texels must see that a queued write has replaced them.
        if !case.blocking && case.pinned.texels.is_empty() && case.pinned.expect.is_empty() {
            targets[0].arguments.images.iter().try_for_each(|image| steps.reset(image))?;
            targets.iter().try_for_each(|target| look_up(steps, variant, target))?;
        }
        Ok(())
    })
}

/// Launches reads at every level of detail.
fn look_up(steps: &mut Steps, variant: &Variant, target: &Target) -> OpResult {
    let (case, sampler, batch) = (&target.case, target.sampler, steps.setting.lookups_at_once());
    let variant = &Variant { shape: target.images[0].shape, ..*variant };
    let launch = |steps: &mut Steps, read| steps.launch(target, Kernel::Read(read));
    let is_about_arguments =
        case.selects() || case.relaunch != Relaunch::None || case.argument != ArgumentError::Right;
    let lookups = match case.size {
        _ if is_about_arguments => FEW_LOOKUPS,
        Size::Exact(_) => (PASSES * variant.shape.texels()).clamp(LOOKUPS, 4 * LOOKUPS),
        Size::Random => LOOKUPS,
        _ => LOOKUPS / 8,
    };
    let (coords, has_gradients) =
        (case.coords, case.lod == Lod::Gradient && case.mips != Mips::None);
    let (walk, lods) = (Rc::new(Walk::new(case, &mut steps.random)), lods(case, variant));
    // Which levels a read may touch depends only on their number.
    let (codec, tiny) = (Codec::new(case.format.like), Shape::new(case.image, [1; 3]));
    let chain = Image::new(codec, tiny, variant.levels);
    let reader = Reader::new(&chain, sampler, steps.setting.conforming(case));
    for &lod in &lods {
        // Positions are in the pixels of the smallest of those.
        let level = reader.level_choices(lod).iter().flatten().fold(0, |most, it| it.0.max(most));
        let read = |positions, tile, grid, total| Read {
            sampler,
            coords,
            positions,
            lod,
            is_half: case.builtin == Builtin::Half,
            has_gradients,
            level,
            tile,
            grid,
            total,
        };
        let (shape, count) = (variant.shape.level(level), case.pinned.at.len());
        if count > 0 {
            let (positions, grid) = (Positions::Pinned(case.pinned.clone()), Region::row(count));
            launch(steps, read(positions, grid, grid, count))?;
        } else if walk.fits(shape) {
            let all = passes(case, shape, lookups / variant.count / lods.len());
            // Many passes over a small tile keep its texels in the cache, the device's and ours.
            let share = if case.jitter { all.len().min(PASSES) } else { 1 };
            for tile in shape.whole().tiles(batch / share.next_power_of_two()) {
                let together = if case.jitter { batch / tile.texels() } else { 1 };
                for first in all.clone().step_by(together) {
                    let passes = first..all.end.min(first + together);
                    let flat = Region::row(passes.len() * tile.texels());
                    let grid = if case.jitter { flat } else { tile };
                    let (walk, seed) = (Rc::clone(&walk), steps.seeds.bits());
                    let positions = Positions::Walk { walk, passes, seed };
                    launch(steps, read(positions, tile, grid, all.len() * shape.texels()))?;
                }
            }
        }
    }
    Ok(())
}

/// The passes over a level: each visits every texel, and a small level gets about `lookups` in all.
fn passes(case: &Case, shape: Shape, lookups: usize) -> std::ops::Range<usize> {
    let end = match (case.jitter, case.coords) {
        (true, Coords::Int) => (lookups / 4 / shape.texels()).clamp(2, 64),
        (true, _) => (lookups / shape.texels()).clamp(2, 256),
        // A test's own kernel may count on work-item (x, y, z) having texel (x, y, z)'s centre.
        (false, coords) if coords == Coords::Int || case.template.is_some() => 1,
        (false, _) => 3,
    };
    // At the limits it is the edges that matter, and jitter reaches those without the first pass.
    usize::from(case.jitter && case.size == Size::Max)..end
}

/// The levels of detail to read at.
fn lods(case: &Case, variant: &Variant) -> Vec<f32> {
    let fractions: &[f32] = match case.lod {
        _ if case.mips == Mips::None => return vec![0.0],
        Lod::Number(lod) => return vec![lod],
        Lod::Integer => &[0.0],
        Lod::Fractional | Lod::Gradient => &[0.25, 0.75],
    };
    let levels = variant.tested_levels(case);
    let lods =
        levels.flat_map(|level| fractions.iter().map(move |fraction| level as f32 + fraction));
    // The specification clamps a level of detail past the last level, but not one below 0.
    let beyond = case.level == Level::Each && case.pinned.at.is_empty();
    lods.chain(beyond.then_some(variant.levels as f32 + 1.0)).collect()
}
