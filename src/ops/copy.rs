//! `copy`: between two images, within one, or to a buffer and back.

use std::array::from_fn;

use super::bench::{Bench, Step};
use super::check::{Change, Mistake};
use super::command::{Spot, Work};
use super::destination;
use super::shapes::{self, Turn, random_region};
use super::target::{Route, Target};
use super::transfer::new_texels;
use crate::plan::value::{Destination, Regions};
use crate::reference::{Axis, Cause, Floats, Region, Shape};

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    let mut source = Target::source(bench, turn, case.data, Floats::Any)?;
    let Some(recipe) = destination::recipe(bench, turn) else {
        through_buffer(bench, turn, &mut source)?;
        return source.release(bench);
    };
    let mut target = destination::create(bench, &recipe)?;
    for level in turn.tested_levels(case) {
        for (index, region) in
            turn.regions(case, turn.shape.level(level), &mut bench.random).into_iter().enumerate()
        {
            let last = recipe.levels - 1;
            let to_level = if index == 0 {
                level.min(last)
            } else {
                bench.random.within(0..=last as usize) as u32
            };
            let Some((from, to)) = place(bench, turn.shape, region, recipe.shape.level(to_level))
            else {
                continue;
            };
            bench.judge.witness.to = Some((recipe.shape.size, to.origin));
            copy(bench, &source, (level, from), target.spot(to_level, to.origin))?;
            mirror(bench, &source, (level, from), &mut target, (to_level, to));
            target.verify_all(bench)?;
        }
    }
    source.verify_all(bench)?;
    let is_plain = matches!(case.to, Some(Destination::Image { image, size: None, origin: None, .. }) if image == case.image);
    // Some drivers refuse such copies, which costs the image its later checks; so they come last.
    if is_plain && case.region == Regions::Random && turn.index + 1 == turn.count {
        (0..case.image.axes().len()).try_for_each(|axis| within(bench, turn, &mut source, axis))?;
    }
    source.release(bench)?;
    target.release(bench)
}

/// Cuts `region` down to what the destination has room for, and finds it a place there.
fn place(
    bench: &mut Bench,
    source: Shape,
    mut region: Region,
    to: Shape,
) -> Option<(Region, Region)> {
    let pinned = match bench.case.region {
        Regions::Exact(region) => destination::origin(bench).or(Some(region.origin)),
        _ => destination::origin(bench),
    };
    let room: [usize; 3] =
        from_fn(|axis| to.size[axis].saturating_sub(pinned.map_or(0, |origin| origin[axis])));
    if !matches!(bench.case.region, Regions::Exact(_)) {
        region.size = from_fn(|axis| region.size[axis].min(room[axis]));
        // The specification does not say that a 1D array's layers may stand for rows.
        let has_layer_rows = |shape: Shape| shape.image.axes().get(1) == Some(&Axis::Layers);
        if has_layer_rows(source) != has_layer_rows(to) {
            region.size[1] = region.size[1].min(1);
        }
    }
    if !region.size.iter().zip(room).all(|(&length, room)| (1..=room).contains(&length)) {
        return None;
    }
    let unit = bench.case.format.like.ty.width_multiple();
    let mut origin = pinned
        .unwrap_or_else(|| from_fn(|axis| bench.random.within(0..=room[axis] - region.size[axis])));
    origin[0] -= origin[0] % unit;
    Some((region, Region { origin, size: region.size }))
}

fn copy(bench: &mut Bench, source: &Target, (level, from): (u32, Region), to: Spot) -> Step {
    (bench.judge.witness.level, bench.judge.witness.region) = (level, Some(from));
    bench.judge.count(from.texels());
    bench.enqueue(Work::CopyImage { from: source.spot(level, from.origin), to, size: from.size })
}

/// Does to the reference's images what a copy does to the device's.
fn mirror(
    bench: &Bench,
    source: &Target,
    (level, from): (u32, Region),
    target: &mut Target,
    (to_level, to): (u32, Region),
) {
    let most = shapes::tile_texels(bench.setting, source.image.codec());
    target.suspect_copy(Some(source), (level, from), to);
    for (from, to) in from.tiles(most).zip(to.tiles(most)) {
        target.expect(to_level, to, &source.image.extract(level, from));
    }
}

/// Copies between two parts of one level that touch along `axis`, but do not overlap.
fn within(bench: &mut Bench, turn: &Turn, target: &mut Target, axis: usize) -> Step {
    let unit = bench.case.format.like.ty.width_multiple();
    let level = turn.tested_levels(bench.case).start;
    let mut half = turn.shape.level(level).size;
    half[axis] = if axis == 0 { half[0] / unit / 2 * unit } else { half[axis] / 2 };
    if half[axis] == 0
        || turn.shape.texels() > shapes::tile_texels(bench.setting, target.image.codec())
    {
        return Ok(());
    }
    let mut regions = [random_region(half, unit, &mut bench.random); 2];
    regions[usize::from(bench.random.coin())].origin[axis] += regions[0].size[axis];
    let [from, to] = regions;
    bench.judge.witness.to = None;
    copy(bench, target, (level, from), target.spot(level, to.origin))?;
    target.suspect_copy(None, (level, from), to);
    target.expect(level, to, &target.image.extract(level, from));
    // Where other copies go wrong too, being within one image is not the cause.
    let is_general = bench.judge.has_found(Cause::NotWritten) || bench.judge.has_unexplained();
    let mistake = [Mistake { cause: Cause::CopyWithinImage, bytes: None }];
    let change = if is_general { Change::None } else { Change::Mistakes(&mistake) };
    target.inspect(bench, level, turn.shape.level(level).whole(), Route::Plain, change)?;
    target.verify_all(bench)
}

fn through_buffer(bench: &mut Bench, turn: &Turn, target: &mut Target) -> Step {
    let (case, most) = (bench.case, shapes::tile_texels(bench.setting, target.image.codec()));
    for level in turn.tested_levels(case) {
        for region in turn.regions(case, turn.shape.level(level), &mut bench.random) {
            (bench.judge.witness.level, bench.judge.witness.region) = (level, Some(region));
            for tile in region.tiles(most) {
                bench.judge.count(2 * tile.texels());
                target.inspect(bench, level, tile, Route::Buffer, Change::None)?;
                let bytes = new_texels(bench, target, level, tile)?;
                target.copy_in(bench, level, tile, &bytes)?;
                target.suspect_write(tile, &bytes);
                target.expect(level, tile, &bytes);
            }
            target.verify_all(bench)?;
        }
    }
    Ok(())
}
