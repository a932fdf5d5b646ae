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

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    let mut target = Target::source(bench, turn, case.data, Floats::Any)?;
    for level in turn.tested_levels(case) {
        let shape = turn.shape.level(level);
        let regions = turn.regions(case, shape, &mut bench.random);
        let colors = colors(bench, turn, level, target.image.codec(), regions.len());
        // The whole image is the first of the random regions, and is filled only once.
        let parts = regions.iter().skip(usize::from(case.region == Regions::Random)).cycle();
        for (color, &region) in colors.into_iter().zip(regions.iter().chain(parts)) {
            fill(bench, &mut target, level, region, color)?;
        }
    }
    target.release(bench)
}

/// At least `regions` colours. Over a case's turns they take in every special value.
fn colors(bench: &mut Bench, turn: &Turn, level: u32, codec: &Codec, regions: usize) -> Vec<Color> {
    let case = bench.case;
    if !case.pinned.colors.is_empty() {
        let colors =
            case.pinned.colors.iter().map(|&color| pinned_color(color, codec.format().class()));
        return colors.cycle().take(case.pinned.colors.len().max(regions)).collect();
    }
    let mut colors = codec.plain_colors(regions, &mut bench.random);
    if case.data != Data::Plain
        && turn.shape.texels() <= BATCH / 8
        && level == turn.tested_levels(case).start
    {
        colors.extend(codec.special_colors().into_iter().skip(turn.index).step_by(turn.count));
    }
    colors
}

fn fill(bench: &mut Bench, target: &mut Target, level: u32, region: Region, color: Color) -> Step {
    (bench.judge.witness.level, bench.judge.witness.region) = (level, Some(region));
    bench.enqueue(Work::FillImage {
        at: target.spot(level, region.origin),
        size: region.size,
        color,
    })?;
    bench.judge.samples += region.texels() as u64;
    for other in 0..target.image.levels() {
        for tile in target.image.shape(other).whole().tiles(BATCH) {
            let is_written = if other == level { covered(tile, region) } else { Vec::new() };
            let colors = vec![color; is_written.len()];
            let writes =
                Writes { colors: &colors, is_written: &is_written, inputs: None, rule: FILL };
            let change = if other == level { Change::Writes(writes) } else { Change::None };
            target.inspect(bench, other, tile, Route::Plain, change)?;
        }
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
