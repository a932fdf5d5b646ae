//! `convert`: a kernel reads one image and writes another.
//!
//! Within one class of built-ins the colour passes unchanged. Between classes the code is kept: a
//! normalized side is scaled by its largest code, and the result wraps to the destination's width.

use std::array::from_fn;

use super::bench::{Bench, Step};
use super::check::{Change, Rule, Writes};
use super::command::{Argument, Command};
use super::coordinates::Walk;
use super::destination;
use super::shapes::{BATCH, Turn};
use super::target::{Route, Target};
use crate::plan::value::{Coords, Mips};
use crate::reference::{Allowed, Class, Codec, Model, Region};

const CONVERT: Rule =
    Rule::conversion("A read and then a write keep the colour, or the code [C: Conversion Rules]");

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    let Some(recipe) = destination::recipe(bench, turn) else { return Ok(()) };
    let source = Target::source(bench, turn, case.data, bench.floats())?;
    let mut target = destination::create(bench, &recipe)?;
    let recode = Recode::new(source.image.codec(), target.image.codec());
    let origin = destination::origin(bench).unwrap_or([0; 3]);
    bench.judge.witness.to = Some((recipe.shape.size, origin));

    // The part of each level that is converted, in the source's pixels.
    let converted = |level: u32| {
        let (from, to) = (turn.shape.level(level).size, recipe.shape.level(level).size);
        let size = from_fn(|axis| from[axis].min(to[axis].saturating_sub(origin[axis])));
        let region = Region { origin: [0; 3], size };
        (turn.tested_levels(case).contains(&level) && region.texels() > 0).then_some(region)
    };
    let has_mips = case.mips != Mips::None;
    let walk = Walk::centres(if has_mips { Coords::Normalized } else { Coords::Int });
    for level in 0..recipe.levels {
        for tile in converted(level).into_iter().flat_map(|region| region.tiles(BATCH)) {
            let parts = walk.over(turn.shape.level(level), tile, 0..1, &mut bench.random);
            let input = bench.input(bytemuck::cast_slice(&parts))?;
            let offset = from_fn(|axis| origin.get(axis).map_or(0, |&part| part as i32));
            let mut arguments =
                vec![Argument::Object(input), Argument::Ints(offset), recode.argument()];
            arguments.extend(has_mips.then_some(Argument::Int(level as i32)));
            bench.launch(&[source.object, target.object], tile, &arguments)?;
            bench.send(Command::Release(input))?;
        }
    }

    for level in 0..recipe.levels {
        for tile in recipe.shape.level(level).whole().tiles(BATCH) {
            let from = |index: usize| {
                let position = tile.position(index);
                let position = from_fn(|axis| position[axis].wrapping_sub(origin[axis]));
                converted(level)?.contains(position).then_some(position)
            };
            let codes: Vec<_> = (0..tile.texels())
                .map(|index| Some(source.image.codes(level, from(index)?)))
                .collect();
            let inputs = |index: usize, model: &Model| {
                recode.apply(source.image.codec().read(codes[index].unwrap_or_default(), model))
            };
            let model = bench.judge.conforming();
            let colors: Vec<_> = (0..codes.len())
                .map(|index| inputs(index, &model).map(Allowed::preferred))
                .collect();
            let is_written: Vec<_> = codes.iter().map(Option::is_some).collect();
            bench.judge.count(codes.iter().flatten().count());
            let writes = Writes {
                colors: &colors,
                is_written: &is_written,
                inputs: Some(&inputs),
                rule: CONVERT,
            };
            target.inspect(bench, level, tile, Route::Plain, Change::Writes(writes))?;
        }
    }
    source.release(bench)?;
    target.release(bench)
}

/// What the kernel does between its read and its write.
struct Recode {
    classes: [Class; 2],
    largest: [i64; 2],
    bits: u8,
    is_signed: bool,
}

impl Recode {
    fn new(from: &Codec, to: &Codec) -> Self {
        let channels = [from, to].map(|codec| codec.fields()[0].channel);
        Self {
            classes: [from, to].map(|codec| codec.format().class()),
            largest: channels.map(|channel| channel.range()[1]),
            bits: channels[1].bits,
            is_signed: channels[1].is_signed(),
        }
    }

    fn argument(&self) -> Argument {
        Argument::Ints([
            self.largest[0] as i32,
            self.largest[1] as i32,
            self.bits.into(),
            self.is_signed.into(),
        ])
    }

    fn apply(&self, color: [Allowed; 4]) -> [Allowed; 4] {
        let [from, to] = self.classes;
        if from == to {
            return color;
        }
        color.map(|allowed| {
            let scale = if from == Class::Float { self.largest[0] as f64 } else { 1.0 };
            let high = ((from.number(allowed.preferred()) * scale).round() as i64 as u32)
                << (32 - self.bits);
            let kept = if self.is_signed {
                (high.cast_signed() >> (32 - self.bits)).cast_unsigned()
            } else {
                high >> (32 - self.bits)
            };
            Allowed::Bits(if to == Class::Float {
                (kept.cast_signed() as f32 / self.largest[1] as f32).to_bits()
            } else {
                kept
            })
        })
    }
}
