//! `fill`: a region takes one colour, and nothing else changes.

use super::bench::{Bench, Step};
use super::check::{Change, Rule, Writes};
use super::command::Work;
use super::shapes::{BATCH, Turn};
use super::target::{Route, Target};
use super::write::pinned_color;
use crate::plan::value::{Data, Regions};
use crate::reference::{Codec, Color, Floats, Region};

const FILL: Rule =
    Rule::envelope("A fill stores its colour as a write would [API: Filling Image Objects]");

/// In a larger image, checking every texel after each special colour would take too long.
const LARGEST_SWEPT: usize = 1 << 15;

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    let mut target = Target::source(bench, turn, case.data, Floats::Any)?;
    let codec = target.image.codec().clone();
    // Over a case's turns, the colours take in every special value.
    let mut specials: Vec<_> = match case.pinned.colors.is_empty() && case.data != Data::Plain {
        true => codec.special_colors().into_iter().skip(turn.index).step_by(turn.count).collect(),
        false => Vec::new(),
    };
    for level in turn.tested_levels(case) {
        let regions = turn.regions(case, turn.shape.level(level), &mut bench.random);
        let Some(&first) = regions.first() else { continue };
        let mut colors = colors(bench, &codec, regions.len());
        if turn.shape.texels() <= LARGEST_SWEPT {
            colors.append(&mut specials);
        }
        // The whole image is the first of the random regions, and is filled only once.
        let parts = regions.iter().skip(usize::from(case.region == Regions::Random)).cycle();
        for (index, (color, &region)) in
            colors.into_iter().zip(regions.iter().chain(parts)).enumerate()
        {
            // A pinned colour recurs, and would not show on itself.
            if index > 0 && !case.pinned.colors.is_empty() {
                target.renew(bench)?;
            }
            fill(bench, &mut target, level, region, color, turn.shape.level(level).whole())?;
            target.verify_other_levels(bench, level)?;
        }
        let corner = first.tiles(16).next().unwrap_or(first);
        specials
            .drain(..)
            .try_for_each(|color| fill(bench, &mut target, level, corner, color, corner))?;
    }
    target.release(bench)
}

/// The pinned colours or else ordinary ones: at least one for each of `regions`.
fn colors(bench: &mut Bench, codec: &Codec, regions: usize) -> Vec<Color> {
    let pinned = &bench.case.pinned.colors;
    if pinned.is_empty() {
        return codec.plain_colors(regions, &mut bench.random);
    }
    let colors = pinned.iter().map(|&color| pinned_color(color, codec.format().class()));
    colors.cycle().take(pinned.len().max(regions)).collect()
}

/// Fills `region`, and judges the `checked` part of its level.
fn fill(
    bench: &mut Bench,
    target: &mut Target,
    level: u32,
    region: Region,
    color: Color,
    checked: Region,
) -> Step {
    (bench.judge.witness.level, bench.judge.witness.region) = (level, Some(region));
    bench.enqueue(Work::FillImage {
        at: target.spot(level, region.origin),
        size: region.size,
        color,
    })?;
    target.suspect_fill(region);
    bench.judge.count(region.texels());
    for tile in checked.tiles(BATCH) {
        let (is_written, colors) = (covered(tile, region), vec![color; tile.texels()]);
        let writes = Writes { colors: &colors, is_written: &is_written, inputs: None, rule: FILL };
        target.inspect(bench, level, tile, Route::Plain, Change::Writes(writes))?;
    }
    Ok(())
}

/// Whether `region` holds each texel of `tile`.
fn covered(tile: Region, region: Region) -> Vec<bool> {
    let ([left, ..], [width, ..]) = (region.origin, tile.size);
    let ends = [left, left + region.size[0]];
    let [first, end] = ends.map(|x| x.saturating_sub(tile.origin[0]).min(width));
    let mut is_covered = vec![false; tile.texels()];
    for (row, [_, y, z]) in is_covered.chunks_exact_mut(width).zip(tile.rows()) {
        row[first..end].fill(region.contains([left, y, z]));
    }
    is_covered
}
