//! `transfer`: the host writes regions and reads them back.
//!
//! A write and a read that are wrong in the same way cancel out, so what was written also comes
//! back through a mapping or, under a 1D buffer image, through the buffer.

use super::bench::{Bench, Step};
use super::check::Change;
use super::command::Direction;
use super::host::{Host, Layout};
use super::shapes::{self, Turn};
use super::target::{self, Route, Target, host_may};
use crate::plan::value::Pitch;
use crate::reference::{Floats, ImageType, Note, Region};

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    let mut target = Target::source(bench, turn, case.data, Floats::Any)?;
    let most = shapes::tile_texels(bench.setting, target.image.codec());
    for level in turn.tested_levels(case) {
        for region in turn.regions(case, turn.shape.level(level), &mut bench.random) {
            (bench.judge.witness.level, bench.judge.witness.region) = (level, Some(region));
            for tile in region.tiles(most) {
                round_trip(bench, &mut target, level, tile, 0)?;
            }
            target.verify_all(bench)?;
        }
    }
    // Some drivers refuse slices that are not whole rows apart, which costs the image its
    // later checks; so that comes last.
    if case.pitch == Pitch::Padded && turn.index + 1 == turn.count {
        let level = turn.tested_levels(case).start;
        if let Some(tile) = turn
            .regions(case, turn.shape.level(level), &mut bench.random)
            .first()
            .and_then(|region| region.tiles(most).next())
        {
            (bench.judge.witness.level, bench.judge.witness.region) = (level, Some(tile));
            round_trip(bench, &mut target, level, tile, 1)?;
        }
    }
    target.release(bench)
}

/// New texels for a region: the ones that the test pins there, or its kind of data.
pub fn new_texels(bench: &mut Bench, target: &Target, level: u32, region: Region) -> Step<Vec<u8>> {
    let mut bytes = target.image.extract(level, region);
    if bench.case.pinned.texels.is_empty() {
        // A ramp's period may be the image's size, and must not repeat what is there.
        bench.ramp += 1;
        target::fill(bench, target.image.codec(), &mut bytes, bench.case.data, Floats::Any);
    } else {
        // The image holds them already, so a write that did nothing would pass.
        target.copy_in(
            bench,
            level,
            region,
            &bytes.iter().map(|byte| !byte).collect::<Vec<_>>(),
        )?;
    }
    Ok(bytes)
}

/// A layout for one transfer, with `slice_skew` pixels more from one slice to the next.
fn layout(bench: &mut Bench, target: &Target, region: Region, slice_skew: usize) -> Layout {
    let layout = target.transfer_layout(bench, region, bench.case.pitch);
    bench.judge.witness.pitch = Some(layout.extra);
    layout.skewed(target.image.codec().bytes(slice_skew))
}

/// The other reading of a 1D array's layout, if it differs: layers one row pitch apart.
fn disputed(target: &Target, layout: Layout) -> Option<Layout> {
    let [row, slice] = layout.rows.pitches;
    let differs = target.is(ImageType::D1Array) && row != slice && layout.rows.counts[1] > 1;
    differs.then(|| layout.without_slice_pitch())
}

fn round_trip(
    bench: &mut Bench,
    target: &mut Target,
    level: u32,
    region: Region,
    slice_skew: usize,
) -> Step {
    let mut written = None;
    if host_may(bench, Direction::In) {
        let (layout, bytes) =
            (layout(bench, target, region, slice_skew), new_texels(bench, target, level, region)?);
        target.write(bench, level, region, layout, &bytes)?;
        target.suspect_write(region, &bytes);
        target.expect(level, region, &bytes);
        written = Some((layout, bytes));
    }
    // A whole level owes nothing to how the other route treats an origin.
    let whole = target.image.shape(level).whole();
    let is_small = whole.texels() <= shapes::tile_texels(bench.setting, target.image.codec());
    let around = if is_small { whole } else { region };
    let other_route = if target.is(ImageType::D1Buffer) { Route::Plain } else { Route::Map };
    let witness = target.fetch(bench, level, around, other_route)?;
    let route = host_may(bench, Direction::Out)
        .then(|| Route::Read(layout(bench, target, region, slice_skew)));
    let read = route.map(|route| target.fetch(bench, level, region, route)).transpose()?;
    bench.wait()?;

    if let Some((layout, bytes)) = written
        && let Some(other) = disputed(target, layout)
    {
        let taken = Host::reread(layout, other, &bytes);
        target.image.insert(level, region, &taken);
        let found = witness.gather(bench.executor.bytes(witness.block()));
        if taken != bytes && *found == target.image.extract(level, around) {
            bench.judge.note(Note::SlicePitchIgnored);
        } else {
            target.image.insert(level, region, &bytes);
        }
    }
    bench.judge.count(region.texels());
    target.verify(bench, level, around, other_route, witness, Change::None)?;

    let Some(mut read) = read else { return Ok(()) };
    if let Some(layout) = disputed(target, read.layout) {
        let (other, contents) = (Host { layout, ..read }, bench.executor.bytes(read.block()));
        let fits = |host: &Host| {
            *host.gather(contents) == target.image.extract(level, region)
                && host.first_stray(contents).is_none()
        };
        if fits(&other) && !fits(&read) {
            bench.judge.note(Note::SlicePitchIgnored);
            read = other;
        }
    }
    target.verify(bench, level, region, Route::Read(read.layout), read, Change::None)
}
