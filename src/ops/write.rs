//! `write`: a kernel writes colours, and each stored code is judged against its input.
//!
//! Every level is written before any is checked, so that damage to an earlier one shows.

use std::array::from_fn;
use std::borrow::Cow;
use std::iter::zip;

use half::f16;

use super::bench::{Bench, Step, flat_grid};
use super::check::{Change, Rule, Writes};
use super::command::{Argument, Command, Object};
use super::shapes::{BATCH, Turn};
use super::target::{Route, Target};
use crate::case::Case;
use crate::plan::value::{Builtin, Data, Mips, Number, Pinned};
use crate::reference::{
    Allowed, Class, Codec, Color, Floats, Model, Note, PLAIN_PERIOD, Random, Region, Shape,
};

pub const WRITE: Rule =
    Rule::conversion("A write stores its colour, rounded and saturated [C: Conversion Rules]");

pub fn run(bench: &mut Bench, turn: &Turn) -> Step {
    let case = bench.case;
    let data = if case.data == Data::Plain { Data::Plain } else { Data::Random };
    let targets = (0..case.images).map(|_| Target::source(bench, turn, data, Floats::Any));
    let mut targets = targets.collect::<Step<Vec<_>>>()?;
    // Only where some texels are left alone can a write be seen to touch its neighbours.
    let is_free = case.pinned.at.is_empty() && case.template.is_none() && case.data != Data::Ramp;
    if is_free && turn.shape.texels() <= BATCH {
        pass(bench, turn, &mut targets, Coverage::Sparse)?;
        // A pinned colour recurs, and would not show on itself.
        if !case.pinned.colors.is_empty() {
            targets.iter_mut().try_for_each(|target| target.renew(bench))?;
        }
    }
    pass(bench, turn, &mut targets, Coverage::Dense)?;
    targets.into_iter().try_for_each(|target| target.release(bench))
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

fn pass(bench: &mut Bench, turn: &Turn, targets: &mut [Target], coverage: Coverage) -> Step {
    let objects: Vec<_> = targets.iter().map(|target| target.object).collect();
    let codec = targets[0].image.codec().clone();

    let mut plans = Vec::new();
    for level in 0..turn.levels {
        for tile in turn.shape.level(level).whole().tiles(BATCH) {
            plans.push(Plan { level, tile, coverage, seed: bench.seed(), ramp: bench.ramp });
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
    Ok(())
}

/// A plan's RGBA as a kernel's bits.
pub fn pinned_color(numbers: [Number; 4], class: Class) -> Color {
    numbers.map(|Number(number)| class.bits(number).unwrap_or(0))
}

impl Plan {
    fn batch(&self, bench: &Bench, turn: &Turn, codec: &Codec) -> Batch {
        let (case, mut random) = (bench.case, Random::new(self.seed, ""));
        let (shape, Pinned { at, colors, .. }) = (turn.shape.level(self.level), &*case.pinned);
        // The texels of the test's `at` that lie in the tile, each with its place in that list.
        let pinned = zip(at, 0..).filter_map(|(parts, place)| {
            let position = from_fn(|axis| parts.get(axis).map_or(0, |part| part.0 as usize));
            let within = from_fn(|axis| position[axis].wrapping_sub(self.tile.origin[axis]));
            let tile = Shape { size: self.tile.size, ..shape };
            self.tile.contains(position).then(|| (tile.index(within), place))
        });
        let (pinned, places): (Vec<usize>, Vec<usize>) = pinned.unzip();
        let texels = match self.coverage {
            _ if !turn.tested_levels(case).contains(&self.level) => Vec::new(),
            _ if !at.is_empty() => pinned,
            Coverage::Dense => (0..self.tile.texels()).collect(),
            Coverage::Sparse => random.half_of(self.tile.texels()),
        };
        let count = texels.len();
        let mut colors: Vec<Color> = match case.data {
            _ if !colors.is_empty() => {
                let first = shape.index(self.tile.origin);
                let place =
                    |write| if at.is_empty() { first + texels[write] } else { places[write] };
                let color = |write| colors[place(write) % colors.len()];
                (0..count).map(|write| pinned_color(color(write), codec.format().class())).collect()
            }
            Data::Ramp => (self.ramp..self.ramp + count).map(codec.color_ramp()).collect(),
            Data::Random => codec.random_colors(count, bench.floats(), &mut random),
            Data::Plain => {
                let run = codec.plain_colors(PLAIN_PERIOD, &mut random);
                run.into_iter().cycle().take(count).collect()
            }
        };
        if case.builtin == Builtin::Half {
            let narrow =
                |bits: &mut u32| *bits = f16::from_f32(f32::from_bits(*bits)).to_f32().to_bits();
            colors.as_flattened_mut().iter_mut().for_each(narrow);
        }
        Batch { texels, colors }
    }

    /// Whether `batch` writes every texel of the tile, in order.
    fn is_whole(&self, case: &Case, batch: &Batch) -> bool {
        case.pinned.at.is_empty() && batch.texels.len() == self.tile.texels()
    }

    fn launch(&self, bench: &mut Bench, objects: &[Object], batch: &Batch) -> Step {
        let case = bench.case;
        if batch.texels.is_empty() {
            return Ok(());
        }
        let axes = case.image.axes().len();
        let mut parts = super::coordinates::texels(self.tile, axes);
        let is_whole = self.is_whole(case, batch);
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
        let (images, texels) = (bench.case.images, self.tile.texels());
        let own = zip(&batch.texels, &batch.colors).skip(image).step_by(images);
        bench.judge.count(own.len());
        let (colors, is_written) = if images == 1 && self.is_whole(bench.case, batch) {
            (Cow::Borrowed(&batch.colors[..]), vec![true; texels])
        } else {
            let (mut colors, mut is_written) = (vec![[0; 4]; texels], vec![false; texels]);
            own.for_each(|(&texel, &color)| (colors[texel], is_written[texel]) = (color, true));
            (colors.into(), is_written)
        };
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
