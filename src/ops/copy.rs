//! `copy`: between two images, within one, or to a buffer and back.

use std::array::from_fn;

use super::builder::{OpResult, Steps};
use super::shapes::{Variant, random_region};
use crate::plan::value::{Destination, Pitch, Regions};
use crate::program::{Action, Object, Place, Route};
use crate::reference::{Axis, Floats, Region, Shape};

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    let source = steps.create_source(variant, case.data, Floats::Any)?;
    let Some((spec, origin)) = steps.destination(variant) else {
        through_buffer(steps, variant, &source)?;
        return steps.release(&source);
    };
    let target = steps.create_destination(&spec)?;
    for level in variant.tested_levels(case) {
        let places = variant.places(case, &source, level, &mut steps.random);
        for (index, mut from) in places.into_iter().enumerate() {
            let last = spec.levels as usize - 1;
            let level =
                if index > 0 { steps.random.within(0..=last) } else { last.min(level as _) };
            if let Some(to) = fit(steps, &from, target.whole(level as u32), origin) {
                from.region.size = to.region.size;
                steps.emit_tested(Action::Copy(from, to.clone()))?;
                steps.check_all(&target, Some(&to))?;
            }
        }
    }
    steps.check_all(&source, None)?;
    let is_plain = matches!(case.to, Some(Destination::Image { image, size: None, origin: None, .. }) if image == case.image);
    // Some drivers refuse such copies, which costs the image its later checks; so they come last.
    if is_plain && case.region == Regions::Random && variant.is_last() {
        let level = source.whole(variant.tested_levels(case).start);
        (0..case.image.axes().len()).try_for_each(|axis| within(steps, &level, axis))?;
    }
    steps.release(&source)?;
    steps.release(&target)
}

/// Finds a place in the destination's `level` for as much of `from` as it has room for.
fn fit(steps: &mut Steps, from: &Place, level: Place, origin: Option<[usize; 3]>) -> Option<Place> {
    let exact = if let Regions::Exact(region) = steps.case.region { Some(region) } else { None };
    let pinned = origin.or(exact.map(|region| region.origin));
    let start = pinned.unwrap_or_default();
    let room: [usize; 3] = from_fn(|axis| level.region.size[axis].saturating_sub(start[axis]));
    let mut size = from.region.size;
    if exact.is_none() {
        size = from_fn(|axis| size[axis].min(room[axis]));
        // The specification does not say that a 1D array's layers may stand for rows.
        let has_layer_rows = |shape: Shape| shape.image.axes().get(1) == Some(&Axis::Layers);
        if has_layer_rows(from.shape) != has_layer_rows(level.shape) {
            size[1] = size[1].min(1);
        }
    }
    if !size.iter().zip(room).all(|(&length, room)| (1..=room).contains(&length)) {
        return None;
    }
    let mut origin =
        pinned.unwrap_or_else(|| from_fn(|axis| steps.random.within(0..=room[axis] - size[axis])));
    origin[0] -= origin[0] % steps.case.format.like.ty.width_multiple();
    Some(level.with(Region { origin, size }))
}

/// Copies between two parts of one `level` that touch along `axis`, but do not overlap.
fn within(steps: &mut Steps, level: &Place, axis: usize) -> OpResult {
    let (unit, mut half) = (steps.case.format.like.ty.width_multiple(), level.region.size);
    half[axis] = if axis == 0 { half[0] / unit / 2 * unit } else { half[axis] / 2 };
    if half[axis] == 0 || !steps.is_one_tile(&level.object.whole(0)) {
        return Ok(());
    }
    let mut regions = [random_region(half, unit, &mut steps.random); 2];
    regions[usize::from(steps.random.coin())].origin[axis] += regions[0].size[axis];
    let [from, to] = regions.map(|region| level.with(region));
    steps.emit_tested(Action::Copy(from, to.clone()))?;
    steps.check_place(level, Some(&to))?;
    steps.check_all(&level.object, None)
}

fn through_buffer(steps: &mut Steps, variant: &Variant, image: &Object) -> OpResult {
    for level in variant.tested_levels(steps.case) {
        for place in variant.places(steps.case, image, level, &mut steps.random) {
            for tile in steps.tiles(&place) {
                let download = steps.transfer(&tile, Route::Staging, Pitch::Tight);
                steps.emit_tested(Action::Download(download))?;
                let texels = steps.new_texels(&tile)?;
                let upload = steps.staged_upload(&tile);
                steps.emit_tested(Action::Upload(upload, Some(texels)))?;
            }
            steps.check_all(image, Some(&place))?;
        }
    }
    Ok(())
}
