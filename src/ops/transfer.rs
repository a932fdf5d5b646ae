//! `transfer`: the host writes regions and reads them back.
//!
//! A write and a read that are wrong in the same way cancel out, so what was written also comes
//! back through a mapping or, under a 1D buffer image, through the buffer.

use std::rc::Rc;

use super::builder::{OpResult, Role, Steps};
use super::shapes::Variant;
use crate::plan::value::Pitch;
use crate::program::{Action, MapMode, Place, Route, Step, Transfer};
use crate::reference::{Floats, ImageType};

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    let image = steps.create_source(variant, case.data, Floats::Any)?;
    for level in variant.tested_levels(case) {
        for place in variant.places(case, &image, level, &mut steps.random) {
            steps.tiles(&place).iter().try_for_each(|tile| round_trip(steps, tile, 0))?;
            steps.check_all(&image, None)?;
        }
    }
    // Some drivers refuse slices that are not whole rows apart, which costs the image its
    // later checks; so that comes last.
    let level = variant.tested_levels(case).start;
    if case.pitch == Pitch::Padded
        && variant.is_last()
        && let Some(place) = variant.places(case, &image, level, &mut steps.random).first()
    {
        steps.must_pad_slices = true;
        round_trip(steps, &steps.tiles(place)[0], 1)?;
    }
    steps.release(&image)
}

/// Writes and reads `place`, with `slice_skew` pixels more from one slice to the next.
fn round_trip(steps: &mut Steps, place: &Place, slice_skew: usize) -> OpResult {
    let pitched = |steps: &mut Steps| {
        let transfer = steps.transfer(place, Route::Image, steps.case.pitch);
        Transfer { layout: transfer.layout.skewed(place.codec.bytes(slice_skew)), ..transfer }
    };
    if place.host_may_write() {
        let (upload, texels) = (pitched(steps), steps.new_texels(place)?);
        steps.emit_tested(Action::Upload(upload, Some(texels)))?;
    }
    // Where it is small, take the whole level, so that the other route's origin plays no part.
    let whole = place.object.whole(place.level);
    let other = by_other_route(steps, if steps.is_one_tile(&whole) { &whole } else { place })?;
    let read = place.host_may_read().then(|| Action::Download(pitched(steps)));
    let read = read.map(|download| steps.emit_unchecked(download, Role::Tested)).transpose()?;
    steps.check(other, Some(place))?;
    read.map_or(Ok(()), |read| steps.check(read, None))
}

fn by_other_route(steps: &mut Steps, place: &Place) -> OpResult<Rc<Step>> {
    if place.is(ImageType::D1Buffer) || !place.host_may_read() {
        return steps.read_back(place);
    }
    let map = steps.map(place, MapMode::Read, Role::Supporting)?.id;
    let download = steps.transfer(place, Route::Mapping(map), Pitch::Tight);
    let download = steps.emit_unchecked(Action::Download(download), Role::Supporting)?;
    steps.emit(Action::Unmap(map)).map(|()| download)
}
