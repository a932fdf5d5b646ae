//! `map`: regions are read and written through a mapping, with the pitches that it reports.

use super::builder::{OpResult, Role, Steps};
use super::shapes::Variant;
use crate::plan::value::Pitch;
use crate::program::{Action, MapMode, Place, Route};
use crate::reference::Floats;

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    let image = steps.create_source(variant, case.data, Floats::Any)?;
    let mut modes = vec![MapMode::Write, MapMode::WriteInvalidate];
    modes.extend(image.host_may_read().then_some(MapMode::ReadWrite));
    let mut modes = modes.into_iter().cycle().skip(variant.index);
    for level in variant.tested_levels(case) {
        let places = variant.places(case, &image, level, &mut steps.random);
        for (place, mode) in places.into_iter().zip(&mut modes) {
            for tile in steps.tiles(&place) {
                if image.host_may_read() {
                    access(steps, &tile, MapMode::Read)?;
                }
                if image.host_may_write() {
                    access(steps, &tile, mode)?;
                }
            }
            steps.check_all(&image, image.host_may_write().then_some(&place))?;
        }
    }
    steps.release(&image)
}

/// Maps `place`, checks the pitches, reads or writes it, and unmaps.
fn access(steps: &mut Steps, place: &Place, mode: MapMode) -> OpResult {
    // Unless the mapping is invalidated, the texels that the host leaves alone must keep their
    // values. So it writes only half of each row, except in a whole level.
    let mut part = place.clone();
    if matches!(mode, MapMode::Write | MapMode::ReadWrite) && !place.is_whole() {
        let unit = place.codec.format().ty.width_multiple();
        part.region.size[0] = place.region.size[0].div_ceil(2).next_multiple_of(unit);
    }
    let texels = (mode != MapMode::Read).then(|| steps.new_texels(&part)).transpose()?;
    let map = steps.map(place, mode, Role::Tested)?;
    steps.check(map.clone(), None)?;
    let transfer = steps.transfer(&part, Route::Mapping(map.id), Pitch::Tight);
    let access = match texels {
        Some(_) => steps.emit_unchecked(Action::Upload(transfer, texels), Role::Tested)?,
        None => steps.emit_unchecked(Action::Download(transfer), Role::Tested)?,
    };
    steps.emit(Action::Unmap(map.id))?;
    if mode == MapMode::Read { steps.check(access, Some(place)) } else { Ok(()) }
}
