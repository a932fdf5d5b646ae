//! `map`: regions are read and written through a mapping, with the pitches that it reports.

use super::bench::{Bench, Step};
use super::check::{Answer, Answers, Change, Rest, Rule};
use super::command::{Direction, MapMode, NO_ANSWER, Rows, number};
use super::host::{Host, has_slices};
use super::shapes::{self, Turn};
use super::target::{Route, Target, host_may};
use super::transfer::new_texels;
use crate::plan::value::Pitch;
use crate::reference::{Cause, Floats, ImageType, Note, Region};

const LAYOUT: Rule = Rule::must(
    "A map reports pitches that hold its region, and is that region of the host's memory if the image uses it [API: Mapping Image Objects]",
);

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    let mut target = Target::source(bench, turn, case.data, Floats::Any)?;
    let most = shapes::tile_texels(bench.setting, target.image.codec());
    let mut modes = vec![MapMode::Write, MapMode::WriteInvalidate];
    modes.extend(host_may(bench, Direction::Out).then_some(MapMode::ReadWrite));
    let mut modes = modes.into_iter().cycle().skip(turn.index);
    for level in turn.tested_levels(case) {
        for (region, mode) in turn
            .regions(case, turn.shape.level(level), &mut bench.random)
            .into_iter()
            .zip(&mut modes)
        {
            (bench.judge.witness.level, bench.judge.witness.region) = (level, Some(region));
            let mut has_row_pitch = true;
            for tile in region.tiles(most) {
                if host_may(bench, Direction::Out) {
                    let layout = target.transfer_layout(bench, tile, Pitch::Tight);
                    let host = Host::blank(bench, layout, 1)?;
                    has_row_pitch &= map(bench, &target, level, tile, MapMode::Read, &host)?;
                    target.verify(bench, level, tile, Route::Map, host, Change::None)?;
                }
                if host_may(bench, Direction::In) {
                    let part = written_part(&target, level, tile, mode);
                    let layout = target.transfer_layout(bench, part, Pitch::Tight);
                    let bytes = new_texels(bench, &target, level, part)?;
                    let host = Host::holding(bench, layout, 1, &bytes)?;
                    has_row_pitch &= map(bench, &target, level, tile, mode, &host)?;
                    bench.retire(host.block())?;
                    target.suspect_unmap(part, &bytes);
                    target.expect(level, part, &bytes);
                }
            }
            target.verify_all(bench)?;
            // A driver that has no row pitch may place the next region anywhere, or crash over it.
            if !has_row_pitch && case.image.axes().len() > 1 {
                bench.judge.progress.skip(Rest::OfImage);
            }
        }
    }
    target.release(bench)
}

/// What the host writes of a mapped `region`. Unless the mapping is invalidated, the texels that
/// it leaves alone must keep their values; so it leaves half of each row, except in a whole level.
fn written_part(target: &Target, level: u32, mut region: Region, mode: MapMode) -> Region {
    if mode != MapMode::WriteInvalidate && region != target.image.shape(level).whole() {
        let unit = target.image.codec().format().ty.width_multiple();
        region.size[0] = region.size[0].div_ceil(2).next_multiple_of(unit);
    }
    region
}

/// Maps a region and judges its layout. Returns whether the driver set the row pitch.
fn map(
    bench: &mut Bench,
    target: &Target,
    level: u32,
    region: Region,
    mode: MapMode,
    host: &Host,
) -> Step<bool> {
    let (rows, answers) = (host.layout.rows, target.map(bench, level, region, mode, host)?);
    bench.judge.count(region.texels());

    let expected = layout(bench, target, region, rows);
    bench.judge.assess(&Answers::packed(answers, bench.executor.bytes(answers), 8, expected));
    let is_unset = bench.judge.has_found(Cause::MapLayout)
        && number(&bench.executor.bytes(answers)[..8]) == NO_ANSWER;
    bench.retire(answers).map(|()| !is_unset)
}

/// The row pitch, slice pitch and place that a mapping of `region`, which has these `rows`, may have.
fn layout(bench: &Bench, target: &Target, region: Region, rows: Rows) -> [Answer; 3] {
    let image = target.image.shape(0).image;
    let answer = |what, accepted| Answer::within(what, accepted, Cause::MapLayout, LAYOUT);
    let at_least = |bytes: usize| bytes as u64..=bench.setting.device.limits.memory;
    let mut row = answer("the mapped row pitch", at_least(rows.length));
    // An image with one axis has no next row for a pitch to lead to.
    row.or_zero = image.filtered_axes() == 1;
    let mut slice = answer("the mapped slice pitch", 0..=0);
    if has_slices(image) {
        slice.accepted = at_least(rows.length * rows.counts[0]);
    } else if image == ImageType::D1Buffer {
        slice.disputed = Some((Note::MapSlicePitch, 0..=u64::MAX));
    }
    let mut offset = answer("the mapping's offset in the host's memory", 0..=0);
    offset.unanswered = None;

    let Some(host) = target.host else { return [row, slice, offset] };
    let ([x, y, z], [row_pitch, slice_pitch]) = (region.origin, host.layout.rows.pitches);
    let [y, z] = if image == ImageType::D1Array { [0, y] } else { [y, z] };
    let exactly = |bytes: usize| bytes as u64..=bytes as u64;
    offset.accepted = exactly(target.image.codec().bytes(x) + y * row_pitch + z * slice_pitch);
    if image.is_buffer() {
        // The promise is for images that are themselves created with the host's pointer.
        offset.disputed = Some((Note::MapOutsideHostMemory, 0..=u64::MAX));
    } else {
        // A pitch that the region never follows cannot lead away from the host's texels.
        for (answer, count, pitch) in
            [(&mut row, rows.counts[0], row_pitch), (&mut slice, rows.counts[1], slice_pitch)]
        {
            if count > 1 {
                answer.accepted = exactly(pitch);
            }
        }
    }
    [row, slice, offset]
}
