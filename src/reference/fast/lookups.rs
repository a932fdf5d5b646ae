//! The coordinates of many reads.

use super::CHUNK;
use crate::reference::Coordinate;

/// Many coordinates at one level of detail.
#[derive(Clone, Copy, Debug)]
pub struct Lookups<'a> {
    pub(super) parts: &'a [u32],
    pub(super) count: usize,
    pub(super) is_integer: bool,
    pub(super) lod: f32,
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

    pub(super) fn chunk(&self, axis: usize, start: usize) -> &'a [u32] {
        &self.parts[axis * self.count..][start..self.count.min(start + CHUNK)]
    }

    /// The parts of the lookups at `indices`.
    pub(super) fn parts_of(&self, indices: &[usize]) -> Vec<u32> {
        let planes = self.parts.chunks_exact(self.count);
        planes.flat_map(|plane| indices.iter().map(|&index| plane[index])).collect()
    }
}
