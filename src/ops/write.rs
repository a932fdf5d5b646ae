//! `write`: a kernel writes colours, and each stored code is judged against its input.
//!
//! Every level is written before any is checked, so that damage to an earlier one shows.

use std::array::from_fn;

use super::builder::{OpResult, Steps};
use super::setting::BATCH;
use super::shapes::Variant;
use crate::plan::value::{Builtin, Data, Number};
use crate::program::{Coverage, Kernel, Object, Write};
use crate::reference::{Floats, Region};

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    let create = |_| steps.create_source(variant, steps.background(), Floats::Any);
    let targets = (0..case.images).map(create).collect::<OpResult<Vec<_>>>()?;
    // Only where some texels are left alone can a write be seen to touch its neighbours.
    let may_write_sparsely =
        case.pinned.at.is_empty() && case.template.is_none() && case.data != Data::Ramp;
    if may_write_sparsely && variant.shape.texels() <= BATCH {
        pass(steps, variant, &targets, true)?;
        // Reset the images, or repeating a pinned colour would hide a skipped write.
        if !case.pinned.colors.is_empty() {
            targets.iter().try_for_each(|image| steps.reset(image))?;
        }
    }
    pass(steps, variant, &targets, false)?;
    targets.iter().try_for_each(|image| steps.release(image))
}

fn pass(steps: &mut Steps, variant: &Variant, targets: &[Object], is_sparse: bool) -> OpResult {
    let (case, levels) = (steps.case, (0..variant.levels).map(|level| targets[0].whole(level)));
    let tiles = levels.flat_map(|level| Vec::from_iter(level.tiles(BATCH)));
    let tiles = Vec::from_iter(tiles.map(|tile| (tile.level, tile.region)));
    for &(level, tile) in &tiles {
        let coverage = match &case.pinned.at[..] {
            [] if is_sparse => Coverage::Sparse,
            [] => Coverage::All,
            at => listed(at, tile),
        };
        let has_texels = coverage != Coverage::Listed(Vec::new());
        let write = Write {
            level,
            tile,
            coverage,
            kind: case.data,
            pinned: case.pinned.clone(),
            is_exact: false,
            floats: steps.floats(),
            is_half: case.builtin == Builtin::Half,
            seed: steps.seeds.bits(),
            ramp: steps.ramp,
        };
        steps.ramp += tile.texels();
        if variant.tested_levels(case).contains(&level) && has_texels {
            steps.launch(targets, None, Kernel::Write(write))?;
        }
    }
    // The last tile comes first, while the model still has its colours.
    for &(level, tile) in tiles.iter().rev() {
        targets.iter().try_for_each(|image| steps.check_place(&image.at(level, tile), None))?;
    }
    Ok(())
}

/// The texels of the test's `at` that lie in `tile`.
pub fn listed(at: &[Vec<Number>], tile: Region) -> Coverage {
    let listed = at.iter().enumerate().filter_map(|(number, parts)| {
        let origin = from_fn(|axis| parts.get(axis).map_or(0, |part| part.0 as usize));
        let texel = tile.contains(origin).then_some(Region { origin, size: [1; 3] })?;
        Some((tile.rows_of(texel).next()?.start, number))
    });
    Coverage::Listed(listed.collect())
}
