//! Makes texels, colours and coordinates plain.

use std::array::from_fn;

use super::crop::{self, Keep};
use super::edit::{EditScope, MoveResult, edited, exact, pins, with_plain_data};
use super::pin;
use crate::case::Case;
use crate::command::Command;
use crate::execute::replay;
use crate::ops::Setting;
use crate::outcome::Expectation;
use crate::plan::interface::Amount;
use crate::plan::value::{Coords, Data, Level, Mips, Number, Op};
use crate::reference::{Class, Codec, Codes, Color, Shape};
use crate::shrink::search::{FailingCase, Search};

/// The most texels that a plan is given by value.
const MOST_LISTED: usize = 16;

/// Tries plain data, and then a small image filled with the texel that went wrong.
pub fn plain(search: &mut Search) -> MoveResult {
    let case = search.best().case.clone();
    if case.data == Data::Plain || search.attempt([with_plain_data(&case)])? {
        return Ok(());
    }
    if EditScope::of(&case) < EditScope::All || matches!(case.op, Op::Write | Op::Fill) {
        return Ok(());
    }
    let mut candidates = Vec::new();
    for texel in wrong_colors(search.best()).map(|color| stored(&case, color)) {
        let sizes = [1, 2, 4].map(|length| crop::cube(case.image, length));
        candidates.extend(sizes.map(|size| filled(&case, size, &texel)));
    }
    let listed = case.pinned.texels.len();
    candidates.retain(|candidate| listed == 0 || candidate.pinned.texels.len() < listed);
    search.attempt(candidates).map(drop)
}

/// Pins a read's coordinate with the very texels around it, for a fault that shows only between
/// certain neighbours.
pub fn neighbours(search: &mut Search) -> MoveResult {
    const MOST_SEARCHED: usize = 1 << 20;
    let FailingCase { case, evidence, seed, .. } = search.best();
    let (Some(witness), Some(probe)) = (&evidence.witness, &evidence.probe) else { return Ok(()) };
    let (shape, codec) = (Shape::new(case.image, witness.size), Codec::new(case.format.like));
    let is_open = case.op == Op::Read && case.pinned.texels.is_empty() && case.mips == Mips::None;
    if !is_open
        || case.pinned.at.len() == 1
        || witness.at.is_empty()
        || shape.texels() > MOST_SEARCHED
    {
        return Ok(());
    }
    let (setting, mut upload) = (Setting { seed: *seed, ..search.setting.clone() }, Vec::new());
    replay(case, &setting, Some(probe), |_, commands| {
        for command in commands {
            if let Command::Put(_, _, array) = command
                && array.name == "texels"
                && array.bytes.len() == codec.bytes(shape.texels())
            {
                upload = array.bytes.to_vec();
            }
        }
        true
    });
    let whole = edited(case, |case| {
        pin::coordinate(case, witness);
        (case.size, case.data) = (exact(shape.size), data_with_pinned_texels(case));
        let texels = (0..codec.texels(&upload)).map(|index| codec.load(&upload, index));
        pins(case).texels = texels.flat_map(|codes| numbers(&codec, codes)).collect();
    });
    search.attempt([crop::around(&whole, shape, &witness.at), whole]).map(drop)
}

/// Colours that went wrong.
fn wrong_colors(failing: &FailingCase) -> impl Iterator<Item = Color> {
    let cells = failing.evidence.picture.iter().flat_map(|picture| &picture.cells);
    let bad = cells.filter(|cell| cell.bad).map(|cell| cell.expected);
    let expected = match failing.evidence.probe.as_ref().map(|probe| &probe.expectation) {
        Some(Expectation::Holds { candidates, .. }) if failing.case.op == Op::Read => {
            let lowest = |part: usize| Some(candidates.first()?.get(part)?.first()?[0] as u32);
            Some(from_fn(|part| lowest(part).unwrap_or(0)))
        }
        _ => failing.witness().and_then(|witness| witness.color),
    };
    bad.take(2).chain(expected)
}

/// The texel that reads as `color`.
fn stored(case: &Case, color: Color) -> Vec<Number> {
    let codec = Codec::new(case.format.like);
    numbers(&codec, codec.pack(color))
}

/// A texel as a plan writes it.
fn numbers(codec: &Codec, codes: Codes) -> Vec<Number> {
    let channels = codec.fields().iter().map(|field| field.channel);
    let numbers = channels.zip(codes).map(|(channel, code)| match channel.is_float() {
        true => crop::short_float(channel.number(code)),
        false => Number(channel.number(code)),
    });
    numbers.collect()
}

fn filled(case: &Case, mut size: [usize; 3], texel: &[Number]) -> Case {
    size[0] = size[0].next_multiple_of(case.format.like.ty.width_multiple());
    edited(&crop::resized(case, size, 0, Keep::Start), |case| {
        (case.size, case.data) = (exact(size), data_with_pinned_texels(case));
        if case.mips != Mips::None {
            (case.mips, case.level) = (Mips::Full, Level::Each);
        }
        pins(case).texels = texel.repeat(texel_count(case));
    })
}

fn texel_count(case: &Case) -> usize {
    crop::levels(case).iter().map(|shape| shape.texels()).sum()
}

/// The data of a case with pinned texels: the default, unless it has a second image.
fn data_with_pinned_texels(case: &Case) -> Data {
    if case.to.is_some() { Data::Plain } else { Data::Random }
}

/// Keeps one of the coordinates that the test lists, with its colour and its `expect`.
pub fn keep_one_coordinate(search: &mut Search) -> MoveResult {
    let case = &search.best().case;
    let (Some(witness), 2.., None) =
        (search.best().witness(), case.pinned.at.len(), &case.template)
    else {
        return Ok(());
    };
    let is_witness = |at: &Vec<Number>| {
        at.iter().map(|part| part.0 as f32).eq(witness.at.iter().map(|&part| part as f32))
    };
    let candidate = case.pinned.at.iter().position(is_witness).map(|index| {
        edited(case, |case| {
            let pins = pins(case);
            pins.at = vec![pins.at[index].clone()];
            pins.colors = Vec::from_iter(pins.colors.iter().copied().cycle().nth(index));
            pins.expect = Vec::from_iter(pins.expect.iter().cycle().nth(index).cloned());
        })
    });
    search.attempt(candidate).map(drop)
}

/// Puts round numbers in the place of those that the fault does not need.
pub fn round_numbers(search: &mut Search) -> MoveResult {
    search.attempt(counting(&search.best().case))?;
    for axis in 0..3 {
        search.attempt(round_coordinates(&search.best().case, axis))?;
    }
    for component in 0..4 {
        search.attempt(round_color(&search.best().case, component))?;
    }
    for index in 0..search.best().case.pinned.texels.len().min(4 * MOST_LISTED) {
        let case = &search.best().case;
        let zeroed = edited(case, |case| pins(case).texels[index] = Number(0.0));
        let Number(now) = case.pinned.texels[index];
        let is_round = now.fract() == 0.0 && (1.0..127.0).contains(&now);
        search.attempt((!is_round).then_some(zeroed))?;
    }
    Ok(())
}

/// A small image that a kernel reads, with texels that count up: by ones, or else in strides.
fn counting(case: &Case) -> Vec<Case> {
    let (count, channels) = (texel_count(case), case.format.like.channels());
    let is_read = matches!(case.op, Op::Read | Op::Convert) && case.images == Amount::ONE;
    if !is_read || !case.pinned.texels.is_empty() || !(1..=MOST_LISTED).contains(&count) {
        return Vec::new();
    }
    let with_stride = |stride: usize| {
        edited(case, |case| {
            let values = (1..=count * channels).map(|step| Number((step * stride % 127) as f64));
            (pins(case).texels, case.data) = (values.collect(), data_with_pinned_texels(case));
        })
    };
    [1, 53].map(with_stride).into()
}

/// Rounder values for one component of a lone coordinate, the roundest first.
fn round_coordinates(case: &Case, axis: usize) -> Vec<Case> {
    let [at] = &case.pinned.at[..] else { return Vec::new() };
    let Some(&Number(now)) = at.get(axis) else { return Vec::new() };
    let is_whole = case.op == Op::Write || case.coords == Coords::Int;
    let centre = if is_whole || axis >= case.image.filtered_axes() { 0.0 } else { 0.5 };
    let near = [centre, 0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.0];
    let rounded = [1.0, 2.0, 4.0, 10.0, 100.0, 1000.0].map(|steps| (now * steps).round() / steps);
    rounder(near.into_iter().chain(rounded), now, |value| {
        edited(case, |case| pins(case).at[0][axis] = value)
    })
}

/// The same for a lone colour.
fn round_color(case: &Case, component: usize) -> Vec<Case> {
    let [color] = &case.pinned.colors[..] else { return Vec::new() };
    let Number(now) = color[component];
    let steps =
        if case.format.like.class() == Class::Float { &[1.0, 10.0, 1000.0][..] } else { &[] };
    let rounded = steps.iter().map(|steps| (now * steps).round() / steps);
    rounder([0.0, 1.0].into_iter().chain(rounded), now, |value| {
        edited(case, |case| pins(case).colors[0][component] = value)
    })
}

/// A case for each of the `values` that comes before `now`.
fn rounder(
    values: impl Iterator<Item = f64>,
    now: f64,
    with: impl Fn(Number) -> Case,
) -> Vec<Case> {
    values.take_while(|value| value.to_bits() != now.to_bits()).map(Number).map(with).collect()
}
