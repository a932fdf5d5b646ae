//! The coordinates that kernels are given: every x, then every y, then every z, as bits.

use std::iter::zip;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::case::Case;
use crate::plan::value::{Coords, Number};
use crate::reference::{Addressing, Filter, Random, Region, Shape};

/// How many texels a jittered coordinate may move.
const MOST_JITTER: u32 = 10;
/// Twice this many offsets are drawn. Each run of this many texels takes them from a random start.
const RUN: usize = 2048;

/// The indices of the texels of `tile` on one axis.
fn indices(tile: Region, axis: usize) -> Vec<i32> {
    let mut indices = Vec::with_capacity(tile.texels());
    for first in tile.rows() {
        let step = i32::from(axis == 0);
        indices.extend((0..tile.size[0] as i32).map(|x| first[axis] as i32 + step * x));
    }
    indices
}

/// The integer coordinates of the texels of `tile`.
pub fn texels(tile: Region, axes: usize) -> Vec<u32> {
    bytemuck::cast_vec(Vec::from_iter((0..axes).map(|axis| indices(tile, axis))).concat())
}

/// A test's `at`.
pub fn pinned(at: &[Vec<Number>], coords: Coords) -> Vec<u32> {
    let bits = |Number(part)| {
        if coords == Coords::Int { (part as i32).cast_unsigned() } else { (part as f32).to_bits() }
    };
    (0..at[0].len()).flat_map(|axis| at.iter().map(move |parts| bits(parts[axis]))).collect()
}

/// Walks over an image's texels, pass after pass. The first pass takes their centres; the others
/// move off them by whole texels, by fractions, and by one float from where rounding changes.
pub struct Walk {
    coords: Coords,
    /// How far from the image's edges positions must stay, where leaving it is undefined.
    margin: Option<f32>,
    offsets: Vec<f32>,
    /// Steps to a neighbouring float.
    ulps: Vec<i32>,
}

impl Walk {
    /// A walk whose only pass is the first.
    pub const fn centres(coords: Coords) -> Self {
        Self { coords, margin: None, offsets: Vec::new(), ulps: Vec::new() }
    }

    pub fn new(case: &Case, random: &mut Random) -> Self {
        let offset = |_| {
            let bits = random.bits();
            let jitter = ((bits >> 32) as u32 % (2 * MOST_JITTER + 1)) as f32 - MOST_JITTER as f32;
            let whole = if case.jitter { jitter } else { 0.0 };
            let ulp = if case.jitter { [-1, 0, 0, 1][bits as usize >> 2 & 3] } else { 0 };
            if case.coords == Coords::Int {
                return (whole, 0);
            }
            let (kind, any) = (bits as usize & 3, (bits >> 8 & 0xFFFF) as f32 / 65536.0);
            (whole + [0.0, 0.5, any, any][kind], [ulp, ulp, 0, 0][kind])
        };
        let (offsets, ulps) = (0..2 * RUN).map(offset).unzip();
        let margin = if case.filter == Filter::Linear { 0.5 + 1.0 / 32.0 } else { 0.125 };
        Self {
            coords: case.coords,
            margin: (case.addressing == Addressing::None).then_some(margin),
            offsets,
            ulps,
        }
    }

    /// Whether any position in an image of this shape is defined.
    pub fn fits(&self, shape: Shape) -> bool {
        shape.size[..shape.image.filtered_axes()]
            .iter()
            .all(|&length| length as f32 > 2.0 * self.margin.unwrap_or(0.0))
    }

    /// The coordinates of these `passes` over `tile`, which is a part of `shape`.
    pub fn over(
        &self,
        shape: Shape,
        tile: Region,
        passes: Range<usize>,
        random: &mut Random,
    ) -> Vec<u32> {
        let axes = shape.image.axes().len();
        let mut parts = vec![0; axes * passes.len() * tile.texels()];
        for (axis, plane) in parts.chunks_exact_mut(passes.len() * tile.texels()).enumerate() {
            let (indices, is_layer) = (indices(tile, axis), axis >= shape.image.filtered_axes());
            let scale = AxisScale::new(self, shape.size[axis], is_layer);
            for (pass, parts) in zip(passes.clone(), plane.chunks_exact_mut(indices.len())) {
                for (parts, indices) in zip(parts.chunks_mut(RUN), indices.chunks(RUN)) {
                    if pass == 0 {
                        let centre = if is_layer || self.coords == Coords::Int { 0.0 } else { 0.5 };
                        scale.place(parts, indices, &[centre; RUN], &[0; RUN]);
                    } else {
                        let start = random.within(0..=RUN);
                        scale.place(parts, indices, &self.offsets[start..], &self.ulps[start..]);
                    }
                }
            }
        }
        parts
    }
}

/// How positions on one axis become coordinates.
#[derive(Clone, Copy)]
struct AxisScale {
    is_integer: bool,
    bounds: [f32; 2],
    integer_bounds: [i32; 2],
    divisor: f32,
}

impl AxisScale {
    fn new(walk: &Walk, length: usize, is_layer: bool) -> Self {
        let end = length as f32;
        Self {
            is_integer: walk.coords == Coords::Int,
            bounds: match walk.margin {
                Some(_) if is_layer => [0.0, end - 1.0],
                Some(margin) => [margin, end - margin],
                None => [f32::MIN, f32::MAX],
            },
            integer_bounds: if walk.margin.is_some() {
                [0, length as i32 - 1]
            } else {
                [i32::MIN, i32::MAX]
            },
            divisor: if walk.coords == Coords::Normalized && !is_layer { end } else { 1.0 },
        }
    }

    fn place(self, parts: &mut [u32], indices: &[i32], offsets: &[f32], ulps: &[i32]) {
        /// The neighbours of zero are subnormal, which a device may flush; this is not.
        const NEAR_ZERO: f32 = 1.0 / (1 << 30) as f32;
        let inputs = zip(parts, zip(indices, zip(offsets, ulps)));
        if self.is_integer {
            let [low, high] = self.integer_bounds;
            inputs.for_each(|(part, (index, (offset, _)))| {
                *part = index.saturating_add(*offset as i32).clamp(low, high).cast_unsigned()
            });
            return;
        }
        dispatch!(Level::new(), _ => for (part, (&index, (&offset, &ulp))) in inputs {
            let s = (index as f32 + offset).max(self.bounds[0]).min(self.bounds[1]) / self.divisor;
            // An exact zero takes its offset's sign, so that -0 occurs too.
            let at_zero = if ulp == 0 { 0.0_f32.copysign(offset) } else { ulp as f32 * NEAR_ZERO };
            *part = if s == 0.0 { at_zero.to_bits() } else { s.to_bits().wrapping_add_signed(ulp) };
        });
    }
}
