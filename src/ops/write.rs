//! `write`: a kernel writes colours, and each stored code is judged against its input.
//!
//! Every level is written before any is checked, so that damage to an earlier one shows.

use std::array::from_fn;

use half::f16;

use super::bench::{Bench, Step, flat_grid};
use super::check::{Change, Rule, Writes};
use super::command::{Argument, Command};
use super::shapes::{BATCH, Turn};
use super::target::{Route, Target};
use crate::plan::value::{Builtin, Data, Mips, Number};
use crate::reference::{
    Allowed, Class, Codec, Color, Floats, Model, Note, PLAIN_PERIOD, Random, Region,
};

pub const WRITE: Rule =
    Rule::must("A write stores its colour, rounded and saturated [C: Conversion Rules]");

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    pass(bench, turn, Coverage::Dense)?;
    // Only where some texels are left alone can a write be seen to touch its neighbours.
    let is_free = case.pinned.at.is_empty() && case.template.is_none() && case.data != Data::Ramp;
    if is_free && turn.shape.texels() <= BATCH {
        pass(bench, turn, Coverage::Sparse)
    } else {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Coverage {
    Dense,
    Sparse,
}

/// The writes of one launch.
struct Batch {
    /// Indices into the tile, in the order of the work-items.
    texels: Vec<usize>,
    colors: Vec<Color>,
}

/// All that a batch is made from, so that it need not be kept until it is checked.
struct Plan {
    level: u32,
    tile: Region,
    coverage: Coverage,
    seed: u64,
    ramp: usize,
}

fn pass(bench: &mut Bench, turn: &Turn, coverage: Coverage) -> Step {
    let case = bench.case;
    let data = if case.data == Data::Plain { Data::Plain } else { Data::Random };
    let targets = (0..case.images).map(|_| Target::source(bench, turn, data, Floats::Any));
    let mut targets = targets.collect::<Step<Vec<_>>>()?;
    let objects: Vec<_> = targets.iter().map(|target| target.object).collect();
    let codec = targets[0].image.codec().clone();

    let mut plans = Vec::new();
    for level in 0..turn.levels {
        for tile in turn.shape.level(level).whole().tiles(BATCH) {
            plans.push(Plan { level, tile, coverage, seed: bench.random.bits(), ramp: bench.ramp });
            bench.ramp += tile.texels();
        }
    }
    let mut last = None;
    for plan in &plans {
        let batch = plan.batch(bench, turn, &codec);
        plan.launch(bench, &objects, &batch)?;
        last = Some(batch);
    }
    for plan in plans.iter().rev() {
        let batch = last.take().unwrap_or_else(|| plan.batch(bench, turn, &codec));
        for (image, target) in targets.iter_mut().enumerate() {
            plan.judge(bench, target, image, &batch)?;
        }
    }
    targets.into_iter().try_for_each(|target| target.release(bench))
}

/// A plan's RGBA as a kernel's bits.
pub fn pinned_color(numbers: [Number; 4], class: Class) -> Color {
    numbers.map(|Number(number)| class.bits(number).unwrap_or(0))
}

impl Plan {
    fn batch(&self, bench: &Bench, turn: &Turn, codec: &Codec) -> Batch {
        let (case, mut random) = (bench.case, Random::new(self.seed, ""));
        let pinned = |index: usize| {
            pinned_color(
                case.pinned.colors[index % case.pinned.colors.len()],
                codec.format().class(),
            )
        };
        let shape = turn.shape.level(self.level);
        let within = crate::reference::Shape { size: self.tile.size, ..shape };

        // Each write's texel in the tile, and its place among the level's writes.
        let first = shape.index(self.tile.origin);
        let writes: Vec<(usize, usize)> = match &case.pinned.at[..] {
            _ if !turn.tested_levels(case).contains(&self.level) => Vec::new(),
            [] if self.coverage == Coverage::Dense => {
                (0..self.tile.texels()).map(|index| (index, first + index)).collect()
            }
            [] => (0..self.tile.texels())
                .filter(|_| random.coin())
                .map(|index| (index, first + index))
                .collect(),
            at => {
                let positions = at
                    .iter()
                    .map(|parts| from_fn(|axis| parts.get(axis).map_or(0, |part| part.0 as usize)));
                let inside =
                    positions.zip(0..).filter(|&(position, _)| self.tile.contains(position));
                inside
                    .map(|(position, place)| {
                        (within.index(from_fn(|i| position[i] - self.tile.origin[i])), place)
                    })
                    .collect()
            }
        };
        let mut colors: Vec<Color> = match case.data {
            _ if !case.pinned.colors.is_empty() => {
                writes.iter().map(|&(_, place)| pinned(place)).collect()
            }
            Data::Ramp => (self.ramp..self.ramp + writes.len()).map(codec.color_ramp()).collect(),
            Data::Random => codec.random_colors(writes.len(), bench.floats(), &mut random),
            Data::Plain => codec
                .plain_colors(PLAIN_PERIOD, &mut random)
                .into_iter()
                .cycle()
                .take(writes.len())
                .collect(),
        };
        if case.builtin == Builtin::Half {
            let narrow =
                |bits: &mut u32| *bits = f16::from_f32(f32::from_bits(*bits)).to_f32().to_bits();
            colors.as_flattened_mut().iter_mut().for_each(narrow);
        }
        Batch { texels: writes.into_iter().map(|(texel, _)| texel).collect(), colors }
    }

    fn launch(&self, bench: &mut Bench, objects: &[super::command::Object], batch: &Batch) -> Step {
        let case = bench.case;
        if batch.texels.is_empty() {
            return Ok(());
        }
        let axes = case.image.axes().len();
        let mut parts = super::coordinates::texels(self.tile, axes);
        let is_whole = self.coverage == Coverage::Dense && case.pinned.at.is_empty();
        if !is_whole {
            let planes = parts.chunks_exact(self.tile.texels());
            let chosen = |plane: &[u32]| Vec::from_iter(batch.texels.iter().map(|&i| plane[i]));
            parts = Vec::from_iter(planes.map(chosen)).concat();
        }
        let inputs = [
            bench.input(bytemuck::cast_slice(&parts))?,
            bench.input(bytemuck::cast_slice(&batch.colors))?,
        ];
        let mut arguments = inputs.map(Argument::Object).to_vec();
        arguments.extend((case.mips != Mips::None).then_some(Argument::Int(self.level as i32)));
        bench.launch(
            objects,
            if is_whole { self.tile } else { flat_grid(batch.texels.len()) },
            &arguments,
        )?;
        inputs.into_iter().try_for_each(|input| bench.send(Command::Release(input)))
    }

    /// Judges the tile in the case's `image`th image, which took every so many writes.
    fn judge(&self, bench: &mut Bench, target: &mut Target, image: usize, batch: &Batch) -> Step {
        let mut colors = vec![[0; 4]; self.tile.texels()];
        let mut is_written = vec![false; colors.len()];
        for (&texel, &color) in
            batch.texels.iter().zip(&batch.colors).skip(image).step_by(bench.case.images)
        {
            (colors[texel], is_written[texel]) = (color, true);
            bench.judge.samples += 1;
        }
        // On its way to `write_imageh`, a subnormal half may be flushed.
        let as_halves = |index: usize, _: &Model| {
            colors[index].map(|bits: u32| match f16::from_f32(f32::from_bits(bits)).classify() {
                std::num::FpCategory::Subnormal => Allowed::Flushable(bits, None::<Note>),
                _ => Allowed::Bits(bits),
            })
        };
        let inputs = (bench.case.builtin == Builtin::Half).then_some(&as_halves as _);
        let writes = Writes { colors: &colors, is_written: &is_written, inputs, rule: WRITE };
        target.inspect(bench, self.level, self.tile, Route::Plain, Change::Writes(writes))
    }
}
