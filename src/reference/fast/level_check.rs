//! Addresses a chunk of lookups axis by axis, then compares each result with the one candidate
//! that the formulas give.

use std::array::from_fn;
use std::iter::zip;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4, f32x8, u32x4};

use super::table::TexelTable;
use super::{CHUNK, Lookups, Plane, Vectors, push_unverified};
use crate::reference::address::{AxisRule, BORDER, LayerRule};
use crate::reference::{Color, Filter, Reader};

/// One level of an image, seen through a sampler.
pub struct LevelCheck<'a> {
    pub reader: Reader<'a>,
    /// How far apart neighbours along each axis lie.
    strides: [u32; 3],
    pub rules: Vec<AxisRule>,
    layer_rule: Option<LayerRule>,
    filter_error: f32,
    table: TexelTable<'a>,
    vectors: Vectors,
}

/// Up to [`CHUNK`] lookups from `start` on, and their results.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub lookups: Lookups<'a>,
    pub start: usize,
    pub results: &'a [Color],
}

impl Chunk<'_> {
    fn parts(&self, axis: usize) -> &[u32] {
        self.lookups.chunk(axis, self.start)
    }
}

impl<'a> LevelCheck<'a> {
    /// `count` is roughly how many lookups will be checked.
    pub fn new(reader: Reader<'a>, level: u32, count: usize, vectors: Vectors) -> Self {
        let (size, rules) =
            (reader.image.shape(level).size, Vec::from_iter(reader.axis_rules(level)));
        let taps = count << if reader.sampler.filter == Filter::Linear { rules.len() } else { 0 };
        Self {
            reader,
            strides: from_fn(|axis| size[..axis].iter().product::<usize>() as u32),
            rules,
            layer_rule: reader.layer_rule(),
            filter_error: reader.filter_error(level) as f32,
            table: TexelTable::new(&reader, level, taps),
            vectors,
        }
    }

    /// Appends the indices of the chunk's results that do not match to `unverified`. Under a
    /// nearest filter, each position is first moved by its axis's part of `shifts`.
    pub fn check_chunk(&mut self, chunk: Chunk, shifts: [f32; 3], unverified: &mut Vec<usize>) {
        let verified = &mut [false; CHUNK];
        dispatch!(self.vectors.0, simd => {
            match (self.reader.sampler.filter, self.rules.len()) {
                (Filter::Nearest, _) => self.nearest(simd, chunk, shifts, verified),
                (Filter::Linear, 1) => self.linear::<_, 1, 2>(simd, chunk, verified),
                (Filter::Linear, 2) => self.linear::<_, 2, 4>(simd, chunk, verified),
                (Filter::Linear, _) => self.linear::<_, 3, 8>(simd, chunk, verified),
            }
            push_unverified(unverified, chunk.start, &verified[..chunk.results.len()]);
        });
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
        verified: &mut [bool; CHUNK],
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
        for (verified, (&index, result)) in zip(verified, zip(&indices[0], chunk.results)) {
            let [first, more] = &entries[index as usize];
            let past_first = u32x4::from_slice(simd, result) - u32x4::from_slice(simd, first);
            *verified = past_first.simd_le(u32x4::from_slice(simd, more)).all_true();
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
        verified: &mut [bool; CHUNK],
    ) {
        // This path computes in f32, so it gives up that much of the exact path's tolerance.
        const OWN_ERROR: f32 = 2.5 * f32::EPSILON;
        let weight_error = self.filter_error * 0.999 - OWN_ERROR;
        let floats = |colors: [&Color; 2]| {
            let [one, other] =
                colors.map(|bits| f32x4::from_slice(simd, bytemuck::cast_slice(bits)));
            one.combine(other)
        };

        // A vector holds two lookups. After an odd number, the last verdict is not used.
        let (mut taps, weights) = self.taps::<AXES, TAPS>(chunk);
        let entries = self.table.look_up(&mut taps, chunk.results.len().next_multiple_of(2));
        for (half, results) in zip(0..CHUNK / 2, chunk.results.chunks(2)) {
            let (lookups, zero) = ([2 * half, 2 * half + 1], f32x8::splat(simd, 0.0));
            let (mut values, mut slack) = ([zero; TAPS], zero);
            for (value, indices) in zip(&mut values, &taps) {
                let [one, other] = lookups.map(|lookup| &entries[indices[lookup] as usize]);
                *value = floats([&one[0], &other[0]]);
                slack = slack.max(floats([&one[1], &other[1]]));
            }
            let (mut lowest, mut highest) = (values[0], values[0]);
            for &value in &values[1..] {
                (lowest, highest) = (lowest.min(value), highest.max(value));
            }
            for (axis, weights) in weights.iter().enumerate() {
                let [one, other] = lookups.map(|lookup| f32x4::splat(simd, weights[lookup]));
                for pair in 0..TAPS >> (axis + 1) {
                    let (first, second) = (values[2 * pair], values[2 * pair + 1]);
                    values[pair] = first + (second - first) * one.combine(other);
                }
            }
            // SSE, NEON and scalar code differ on the `min` and `max` of a NaN. That decides nothing,
            // since a NaN among the taps makes the blend a NaN, to which no result is close.
            let (spread, largest) = (highest - lowest, highest.max(-lowest));
            let tolerance = (spread * weight_error + slack - largest * OWN_ERROR).max(zero);
            let results = floats([&results[0], &results[results.len() - 1]]);
            let is_close = (results - values[0]).abs().simd_le(tolerance);
            let components = (is_close & spread.simd_le(f32::MAX)).to_bitmask();
            verified[lookups[0]] = components & 0xF == 0xF;
            verified[lookups[1]] = components >> 4 == 0xF;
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
