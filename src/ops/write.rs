//! `write`: a kernel writes colours, and each stored code is judged against its input.
//!
//! Every level is written before any is checked, so that damage to an earlier one shows.

use std::array::from_fn;

use super::arguments;
use super::builder::{OpResult, Steps, Target};
use super::setting::BATCH;
use super::shapes::Variant;
use crate::plan::interface::{ArgumentError, Relaunch};
use crate::plan::value::{Builtin, Data, Number};
use crate::program::{Coverage, Kernel, Object, Place, Write};
use crate::reference::Region;

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    // Only where some texels are left alone can a write be seen to touch its neighbours.
    // Such a pass may draw no texel, and would then not set a wrong argument.
    let may_write_sparsely = case.pinned.at.is_empty()
        && case.template.is_none()
        && case.data != Data::Ramp
        && case.argument == ArgumentError::Right;
    // A sparse pass has a grid of its own, so a launch after it would differ in more than one argument.
    let is_sparse_first =
        may_write_sparsely && variant.shape.texels() <= BATCH && case.relaunch == Relaunch::None;
    let passes = &[true, false][usize::from(!is_sparse_first)..];
    arguments::run(steps, variant, &steps.pinned_or(steps.background()), &|steps, targets| {
        let arguments = &targets[0].arguments;
        for &is_sparse in passes {
            // Reset the images, or repeating a pinned colour would hide a skipped write.
            let is_repeated = is_sparse != passes[0] || !arguments.earlier_images.is_empty();
            if is_repeated && !case.pinned.colors.is_empty() {
                arguments.images.iter().try_for_each(|image| steps.reset(image))?;
            }
            targets
                .iter()
                .try_for_each(|target| write_levels(steps, variant, target, is_sparse))?;
            for image in arguments.images.iter().chain(&arguments.earlier_images) {
                // The last tile comes first, while the model still has its colours.
                tiles(image).iter().rev().try_for_each(|tile| steps.check_place(tile, None))?;
            }
        }
        Ok(())
    })
}

fn tiles(image: &Object) -> Vec<Place> {
    (0..image.levels()).flat_map(|level| Vec::from_iter(image.whole(level).tiles(BATCH))).collect()
}

fn write_levels(
    steps: &mut Steps,
    variant: &Variant,
    target: &Target,
    is_sparse: bool,
) -> OpResult {
    let case = &target.case;
    for Place { level, region: tile, .. } in tiles(&target.images[0]) {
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
            steps.launch(target, Kernel::Write(write))?;
        }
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
