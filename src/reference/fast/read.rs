//! The fast path of a read: address a chunk of lookups axis by axis, then compare each result
//! with the one candidate that the formulas give.

use std::array::from_fn;
use std::iter::zip;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4, u32x4};

use super::table::Table;
use super::{CHUNK, Plane, Vectors, push_unsure};
use crate::reference::address::{AxisRule, BORDER, LayerRule};
use crate::reference::{Cause, Class, Color, Coordinate, Filter, Model, Reader};

/// Many coordinates at one level of detail.
#[derive(Clone, Copy, Debug)]
pub struct Lookups<'a> {
    parts: &'a [u32],
    count: usize,
    is_integer: bool,
    lod: f32,
}

impl<'a> Lookups<'a> {
    /// `parts` holds the bits of every x, then of every y, and so on for the image's `axes`.
    pub const fn new(parts: &'a [u32], axes: usize, is_integer: bool, lod: f32) -> Self {
        Self { parts, count: parts.len() / axes, is_integer, lod }
    }

    /// The coordinate of lookup `index`.
    pub fn coordinate(&self, index: usize) -> Coordinate {
        let parts =
            [0, 1, 2].map(|axis| self.parts.get(axis * self.count + index).copied().unwrap_or(0));
        match self.is_integer {
            true => Coordinate::Int(parts.map(u32::cast_signed)),
            false => Coordinate::Float(parts.map(f32::from_bits)),
        }
    }

    fn chunk(&self, axis: usize, start: usize) -> &'a [u32] {
        &self.parts[axis * self.count..][start..self.count.min(start + CHUNK)]
    }

    /// The parts of the lookups at `indices`.
    fn parts_of(&self, indices: &[usize]) -> Vec<u32> {
        let planes = self.parts.chunks_exact(self.count);
        planes.flat_map(|plane| indices.iter().map(|&index| plane[index])).collect()
    }
}

#[doc(hidden)]
impl Reader<'_> {
    /// The indices of the `results` that the fast path cannot accept, in order. Only these need
    /// [`Reader::accepted`].
    pub fn doubts(&self, lookups: Lookups, results: &[Color], vectors: Vectors) -> Vec<usize> {
        Screen::new(*self, lookups, lookups.count, vectors).doubts(lookups, results)
    }
}

/// The fast path of one reader at one level of detail. It keeps the texels that it has decoded.
pub(crate) struct Screen<'a> {
    pub model: Model,
    /// None where every lookup needs the exact path.
    sieve: Option<Sieve<'a>>,
}

impl<'a> Screen<'a> {
    /// A screen for about `count` lookups `like` these.
    pub fn new(reader: Reader<'a>, like: Lookups, count: usize, vectors: Vectors) -> Self {
        let Reader { image, sampler, model } = reader;
        let is_linear = sampler.filter == Filter::Linear;
        let blends_floats = !like.is_integer && image.codec().format().class() == Class::Float;
        let slow = [Cause::FilteredBeforeDecoding, Cause::LinearAsBorder, Cause::LinearTapsLate];
        let has_fast_path =
            !is_linear || blends_floats && !slow.iter().any(|&cause| model.has(cause));
        // The fast path counts texels in 32 bits.
        let is_countable = image.shape(0).texels() < BORDER as usize;
        let sieve = match reader.level_choices(like.lod)[0][..] {
            [(level, _)] if has_fast_path && is_countable => {
                let rules: Vec<_> = reader.axis_rules(level).collect();
                let taps = count << if is_linear { rules.len() } else { 0 };
                Some(Sieve {
                    reader,
                    strides: from_fn(|axis| {
                        image.shape(level).size[..axis].iter().product::<usize>() as u32
                    }),
                    rules,
                    layer_rule: reader.layer_rule(),
                    filter_error: reader.filter_error(level) as f32,
                    table: Table::new(&reader, level, taps),
                    vectors,
                })
            }
            _ => None,
        };
        Self { model, sieve }
    }

    /// See [`Reader::doubts`].
    pub fn doubts(&mut self, lookups: Lookups, results: &[Color]) -> Vec<usize> {
        assert_eq!(results.len(), lookups.count, "each lookup has one result");
        let Some(sieve) = &mut self.sieve else { return (0..results.len()).collect() };
        let sampler = sieve.reader.sampler;
        if sampler.normalized && sampler.filter == Filter::Nearest && !lookups.is_integer {
            let doubts = sieve.leaning_doubts(lookups, results);
            return sieve.reconsider(lookups, results, doubts);
        }
        sieve.doubts(lookups, results, [0.0; 3])
    }
}

struct Sieve<'a> {
    reader: Reader<'a>,
    /// How far apart neighbours along each axis lie.
    strides: [u32; 3],
    rules: Vec<AxisRule>,
    layer_rule: Option<LayerRule>,
    filter_error: f32,
    table: Table<'a>,
    vectors: Vectors,
}

/// Up to [`CHUNK`] lookups from `start` on, and their results.
#[derive(Clone, Copy)]
struct Chunk<'a> {
    lookups: Lookups<'a>,
    start: usize,
    results: &'a [Color],
}

impl Chunk<'_> {
    fn parts(&self, axis: usize) -> &[u32] {
        self.lookups.chunk(axis, self.start)
    }
}

impl Sieve<'_> {
    /// Under a nearest filter, each position is first moved by its axis's part of `shifts`.
    fn doubts(&mut self, lookups: Lookups, results: &[Color], shifts: [f32; 3]) -> Vec<usize> {
        let mut doubts = Vec::new();
        for (start, results) in zip((0..).step_by(CHUNK), results.chunks(CHUNK)) {
            self.sift(Chunk { lookups, start, results }, shifts, &mut doubts);
        }
        doubts
    }

    /// The doubts of a normalized nearest read. Many coordinates lie on an edge between texels,
    /// where texture hardware takes the lower one; so when much is doubted, this tries leaning
    /// that way too. A lean picks no texel that the whole slack or none would not.
    fn leaning_doubts(&mut self, lookups: Lookups, results: &[Color]) -> Vec<usize> {
        let slack = self.reader.model.limits.nearest_texels as f32;
        let mut leans = [0.0, if slack < 1.0 { -slack / 16.0 } else { 0.0 }];
        let mut doubts = Vec::new();
        for (start, results) in zip((0..).step_by(CHUNK), results.chunks(CHUNK)) {
            let before = doubts.len();
            self.sift(Chunk { lookups, start, results }, [leans[0]; 3], &mut doubts);
            if doubts.len() - before > CHUNK / 16 {
                leans.reverse();
            }
        }
        doubts
    }

    fn sift(&mut self, chunk: Chunk, shifts: [f32; 3], doubts: &mut Vec<usize>) {
        let sure = &mut [false; CHUNK];
        dispatch!(self.vectors.0, simd => {
            match (self.reader.sampler.filter, self.rules.len()) {
                (Filter::Nearest, _) => self.nearest(simd, chunk, shifts, sure),
                (Filter::Linear, 1) => self.linear::<_, 1, 2>(simd, chunk, sure),
                (Filter::Linear, 2) => self.linear::<_, 2, 4>(simd, chunk, sure),
                (Filter::Linear, _) => self.linear::<_, 3, 8>(simd, chunk, sure),
            }
            push_unsure(doubts, chunk.start, &sure[..chunk.results.len()]);
        });
    }

    /// Drops the `doubts` that a normalized coordinate explains by being off by the slack, or not.
    fn reconsider(
        &mut self,
        lookups: Lookups,
        results: &[Color],
        mut doubts: Vec<usize>,
    ) -> Vec<usize> {
        let slack = self.reader.model.limits.nearest_texels as f32;
        for choice in 0..3_usize.pow(self.rules.len() as u32) {
            if doubts.is_empty() {
                break;
            }
            let shifts = [1, 3, 9].map(|place| [0.0, -slack, slack][choice / place % 3]);
            let parts = lookups.parts_of(&doubts);
            let lookups = Lookups { parts: &parts, count: doubts.len(), ..lookups };
            let results: Vec<_> = doubts.iter().map(|&index| results[index]).collect();
            let left = self.doubts(lookups, &results, shifts);
            doubts = left.into_iter().map(|place| doubts[place]).collect();
        }
        doubts
    }

    /// The index of the first texel of each lookup's layer.
    #[inline(always)]
    fn layers(&self, chunk: Chunk) -> Plane {
        let mut indices = [0; CHUNK];
        if let Some(rule) = self.layer_rule {
            let axis = self.rules.len();
            let (parts, stride) = (chunk.parts(axis), self.strides[axis]);
            match chunk.lookups.is_integer {
                true => {
                    advance(&mut indices, parts, stride, |bits| rule.resolve(bits.cast_signed()))
                }
                false => {
                    advance(&mut indices, parts, stride, |bits| rule.nearest(f32::from_bits(bits)))
                }
            }
        }
        indices
    }

    #[inline(always)]
    fn nearest<S: Simd>(
        &mut self,
        simd: S,
        chunk: Chunk,
        shifts: [f32; 3],
        sure: &mut [bool; CHUNK],
    ) {
        let mut indices = [self.layers(chunk)];
        for (axis, &rule) in self.rules.iter().enumerate() {
            let ([indices], parts, stride) = (&mut indices, chunk.parts(axis), self.strides[axis]);
            match chunk.lookups.is_integer {
                true => advance(indices, parts, stride, |bits| rule.resolve(bits.cast_signed())),
                false => {
                    let (positions, shift) = (positions(rule, parts), shifts[axis]);
                    advance(indices, &positions, stride, |u| rule.nearest(u + shift));
                }
            }
        }
        let entries = self.table.look_up(&mut indices, chunk.results.len());
        for (sure, (&index, result)) in zip(sure, zip(&indices[0], chunk.results)) {
            let [first, more] = &entries[index as usize];
            let past_first = u32x4::from_slice(simd, result) - u32x4::from_slice(simd, first);
            *sure = past_first.simd_le(u32x4::from_slice(simd, more)).all_true();
        }
    }

    /// The texel index of each tap, whose number has a bit for each axis, and each axis's weights.
    #[inline(always)]
    fn taps<const AXES: usize, const TAPS: usize>(
        &self,
        chunk: Chunk,
    ) -> ([Plane; TAPS], [[f32; CHUNK]; AXES]) {
        let (mut taps, mut weights) = ([self.layers(chunk); TAPS], [[0.0; CHUNK]; AXES]);
        for (axis, weights) in weights.iter_mut().enumerate() {
            let (rule, mut pairs) = (self.rules[axis], [[0; CHUNK]; 2]);
            for (lookup, &u) in positions(rule, chunk.parts(axis)).iter().enumerate() {
                ([pairs[0][lookup], pairs[1][lookup]], weights[lookup]) = rule.linear(u);
            }
            for (tap, indices) in taps.iter_mut().enumerate() {
                advance(indices, &pairs[tap >> axis & 1], self.strides[axis], |texel| texel);
            }
        }
        (taps, weights)
    }

    #[inline(always)]
    fn linear<S: Simd, const AXES: usize, const TAPS: usize>(
        &mut self,
        simd: S,
        chunk: Chunk,
        sure: &mut [bool; CHUNK],
    ) {
        // This path computes in f32, so it gives up that much of the exact path's tolerance.
        const OWN_ERROR: f32 = 2.5 * f32::EPSILON;
        let weight_error = self.filter_error * 0.999 - OWN_ERROR;
        let floats = |bits: &Color| f32x4::from_slice(simd, bytemuck::cast_slice(bits));

        let (mut taps, weights) = self.taps::<AXES, TAPS>(chunk);
        let entries = self.table.look_up(&mut taps, chunk.results.len());
        for (lookup, result) in zip(0..CHUNK, chunk.results) {
            let zero = f32x4::splat(simd, 0.0);
            let (mut values, mut slack) = ([zero; TAPS], zero);
            for (value, indices) in zip(&mut values, &taps) {
                let entry = &entries[indices[lookup] as usize];
                *value = floats(&entry[0]);
                slack = slack.max(floats(&entry[1]));
            }
            let (mut lowest, mut highest) = (values[0], values[0]);
            for &value in &values[1..] {
                (lowest, highest) = (lowest.min(value), highest.max(value));
            }
            for (axis, weights) in weights.iter().enumerate() {
                for pair in 0..TAPS >> (axis + 1) {
                    let (first, second) = (values[2 * pair], values[2 * pair + 1]);
                    values[pair] = first + (second - first) * weights[lookup];
                }
            }
            let (spread, largest) = (highest - lowest, highest.max(-lowest));
            let tolerance = (spread * weight_error + slack - largest * OWN_ERROR).max(zero);
            let is_close = (floats(result) - values[0]).abs().simd_le(tolerance);
            sure[lookup] = (is_close & spread.simd_le(f32::MAX)).all_true();
        }
    }
}

#[inline(always)]
fn positions(rule: AxisRule, parts: &[u32]) -> [f32; CHUNK] {
    let mut positions = [0.0; CHUNK];
    for (position, &bits) in zip(&mut positions, parts) {
        *position = rule.position(f32::from_bits(bits));
    }
    positions
}

#[inline(always)]
fn scale(texel: u32, stride: u32) -> u32 {
    if texel == BORDER { BORDER } else { texel.wrapping_mul(stride) }
}

/// Moves each index along one axis, to the texel that `select` picks for its part. Sums
/// saturate, so [`BORDER`] stays.
#[inline(always)]
fn advance<T: Copy>(indices: &mut Plane, parts: &[T], stride: u32, select: impl Fn(T) -> u32) {
    for (index, &part) in zip(indices, parts) {
        *index = index.saturating_add(scale(select(part), stride));
    }
}
