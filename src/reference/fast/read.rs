//! The fast path of a read: address a chunk of lookups axis by axis, then compare each result
//! with the one candidate that the formulas give.

use std::iter::zip;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4, u32x4};

use super::table::Table;
use super::{CHUNK, Vectors};
use crate::reference::address::{AxisRule, BORDER};
use crate::reference::{Cause, Class, Color, Coordinate, Filter, Reader};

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
}

impl Reader<'_> {
    /// The indices of the `results` that the fast path cannot accept, in order. Only these need
    /// [`Reader::accepted`].
    pub fn doubts(&self, lookups: Lookups, results: &[Color], vectors: Vectors) -> Vec<usize> {
        assert_eq!(results.len(), lookups.count, "each lookup has one result");
        let is_linear = self.sampler.filter == Filter::Linear;
        let blends_floats =
            !lookups.is_integer && self.image.codec().format().class() == Class::Float;
        let has_fast_path =
            !is_linear || blends_floats && !self.model.has(Cause::FilteredBeforeDecoding);
        // The fast path counts texels in 32 bits.
        let is_countable = self.image.shape(0).texels() < BORDER as usize;
        match self.level_choices(lookups.lod)[0][..] {
            [(level, _)] if has_fast_path && is_countable => {
                let rules: Vec<_> = self.axis_rules(level).collect();
                let taps = results.len() << if is_linear { rules.len() } else { 0 };
                let screen = Screen {
                    reader: self,
                    level,
                    rules,
                    table: Table::new(self, level, taps),
                    lookups,
                };
                dispatch!(vectors.0, simd => screen.doubts(simd, results))
            }
            _ => (0..results.len()).collect(),
        }
    }
}

/// A texel's index in its level for each lookup of a chunk. Sums saturate, so [`BORDER`] stays.
type Indices = [u32; CHUNK];

struct Screen<'a> {
    reader: &'a Reader<'a>,
    level: u32,
    rules: Vec<AxisRule>,
    table: Table<'a>,
    lookups: Lookups<'a>,
}

/// The two taps of a linear filter on one axis, for each lookup of a chunk.
struct Pairs {
    indices: [Indices; 2],
    weights: [f32; CHUNK],
}

impl Screen<'_> {
    #[inline(always)]
    fn doubts<S: Simd>(&self, simd: S, results: &[Color]) -> Vec<usize> {
        let mut doubts = Vec::new();
        for (start, results) in zip((0..).step_by(CHUNK), results.chunks(CHUNK)) {
            let mut doubt = |index: usize| doubts.push(start + index);
            match (self.reader.sampler.filter, self.rules.len()) {
                (Filter::Nearest, _) => self.nearest(simd, start, results, &mut doubt),
                (Filter::Linear, 1) => self.linear::<S, 1, 2>(simd, start, results, &mut doubt),
                (Filter::Linear, 2) => self.linear::<S, 2, 4>(simd, start, results, &mut doubt),
                (Filter::Linear, _) => self.linear::<S, 3, 8>(simd, start, results, &mut doubt),
            }
        }
        doubts
    }

    /// How far apart neighbours along `axis` lie.
    fn stride(&self, axis: usize) -> u32 {
        self.reader.image.shape(self.level).size[..axis].iter().product::<usize>() as u32
    }

    /// The index of the first texel of each lookup's layer.
    #[inline(always)]
    fn layers(&self, start: usize) -> Indices {
        let mut indices = [0; CHUNK];
        if let Some(rule) = self.reader.layer_rule() {
            let axis = self.rules.len();
            let (parts, stride) = (self.lookups.chunk(axis, start), self.stride(axis));
            match self.lookups.is_integer {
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
        &self,
        simd: S,
        start: usize,
        results: &[Color],
        doubt: &mut impl FnMut(usize),
    ) {
        let mut indices = self.layers(start);
        for (axis, &rule) in self.rules.iter().enumerate() {
            let (parts, stride) = (self.lookups.chunk(axis, start), self.stride(axis));
            match self.lookups.is_integer {
                true => {
                    advance(&mut indices, parts, stride, |bits| rule.resolve(bits.cast_signed()))
                }
                false => {
                    let positions = positions(rule, parts);
                    advance(&mut indices, &positions, stride, |u| rule.nearest(u));
                }
            }
        }
        for (lookup, (&index, result)) in zip(&indices, results).enumerate() {
            let [first, more] = self.table.entry(index);
            let past_first = u32x4::from_slice(simd, result) - u32x4::from_slice(simd, &first);
            if !past_first.simd_le(u32x4::from_slice(simd, &more)).all_true() {
                doubt(lookup);
            }
        }
    }

    #[inline(always)]
    fn pairs(&self, axis: usize, start: usize) -> Pairs {
        let (rule, stride) = (self.rules[axis], self.stride(axis));
        let mut pairs = Pairs { indices: [[0; CHUNK]; 2], weights: [0.0; CHUNK] };
        for (lookup, u) in positions(rule, self.lookups.chunk(axis, start)).into_iter().enumerate()
        {
            let ([first, second], weight) = rule.linear(u);
            pairs.indices[0][lookup] = scale(first, stride);
            pairs.indices[1][lookup] = scale(second, stride);
            pairs.weights[lookup] = weight;
        }
        pairs
    }

    #[inline(always)]
    fn linear<S: Simd, const AXES: usize, const TAPS: usize>(
        &self,
        simd: S,
        start: usize,
        results: &[Color],
        doubt: &mut impl FnMut(usize),
    ) {
        // This path computes in f32, so it gives up that much of the exact path's tolerance.
        const OWN_ERROR: f32 = 2.5 * f32::EPSILON;
        let weight_error = self.reader.filter_error(self.level) as f32 * 0.999 - OWN_ERROR;
        let floats = |bits: &Color| f32x4::from_slice(simd, bytemuck::cast_slice(bits));

        let layers = self.layers(start);
        let mut axes = [const { Pairs { indices: [[0; CHUNK]; 2], weights: [0.0; CHUNK] } }; AXES];
        for (axis, pairs) in axes.iter_mut().enumerate() {
            *pairs = self.pairs(axis, start);
        }
        for (lookup, (result, layer)) in zip(results, layers).enumerate() {
            let zero = f32x4::splat(simd, 0.0);
            let (mut values, mut slack) = ([zero; TAPS], zero);
            for (tap, value) in values.iter_mut().enumerate() {
                let mut index = layer;
                for (axis, pairs) in axes.iter().enumerate() {
                    index = index.saturating_add(pairs.indices[tap >> axis & 1][lookup]);
                }
                let entry = self.table.entry(index);
                *value = floats(&entry[0]);
                slack = slack.max(floats(&entry[1]));
            }
            let (mut lowest, mut highest) = (values[0], values[0]);
            for &value in &values[1..] {
                (lowest, highest) = (lowest.min(value), highest.max(value));
            }
            for (axis, pairs) in axes.iter().enumerate() {
                for pair in 0..TAPS >> (axis + 1) {
                    let (first, second) = (values[2 * pair], values[2 * pair + 1]);
                    values[pair] = first + (second - first) * pairs.weights[lookup];
                }
            }
            let (spread, largest) = (highest - lowest, highest.max(-lowest));
            let tolerance = (spread * weight_error + slack * 0.999 - largest * OWN_ERROR).max(zero);
            let is_close = (floats(result) - values[0]).abs().simd_le(tolerance);
            if !(is_close & spread.simd_le(f32::MAX)).all_true() {
                doubt(lookup);
            }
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

/// Moves each index along one axis, to the texel that `select` picks for its part.
#[inline(always)]
fn advance<T: Copy>(indices: &mut Indices, parts: &[T], stride: u32, select: impl Fn(T) -> u32) {
    for (index, &part) in zip(indices, parts) {
        *index = index.saturating_add(scale(select(part), stride));
    }
}
