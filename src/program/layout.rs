//! Texels in host memory or a buffer: pitches, alignment, and the bytes around the rows.

use std::borrow::Cow;
use std::ops::Range;

use crate::plan::value::Pitch;
use crate::reference::{Codec, ImageType, Shape};

/// What every byte around and between the rows holds, so that a stray write shows.
pub const CANARY: u8 = 0xA5;
/// How many such bytes follow the last row.
const MARGIN: usize = 64;

/// Rows of bytes with gaps between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub length: usize,
    /// The rows in a slice, and the slices.
    pub counts: [usize; 2],
    /// From one row to the next, and from one slice to the next.
    pub pitches: [usize; 2],
}

impl Rows {
    pub const fn single(length: usize) -> Self {
        Self { length, counts: [1, 1], pitches: [length, length] }
    }

    /// Where each row starts.
    pub fn starts(self) -> impl Iterator<Item = usize> {
        let ([rows, slices], [row_pitch, slice_pitch]) = (self.counts, self.pitches);
        (0..slices)
            .flat_map(move |slice| (0..rows).map(move |row| slice * slice_pitch + row * row_pitch))
    }

    /// Spreads tightly packed `bytes` over the rows in `memory`.
    pub fn scatter<T: Copy>(self, bytes: &[T], memory: &mut [T]) {
        let rows = self.joined();
        for (start, row) in rows.starts().zip(bytes.chunks_exact(rows.length.max(1))) {
            memory[start..][..row.len()].copy_from_slice(row);
        }
    }

    /// One row, if there are no gaps.
    pub const fn joined(self) -> Self {
        let Self { length, counts: [rows, slices], pitches: [row, slice] } = self;
        let is_tight = (rows == 1 || row == length) && (slices == 1 || slice == length * rows);
        if is_tight { Self::single(length * rows * slices) } else { self }
    }

    /// The rows in `memory`, tightly packed.
    pub fn gather<T: Copy>(self, memory: &[T]) -> Cow<'_, [T]> {
        let Self { length, counts, .. } = self.joined();
        if counts == [1, 1] {
            return memory[..length].into();
        }
        let mut packed = Vec::with_capacity(length * counts[0] * counts[1]);
        self.starts().for_each(|start| packed.extend_from_slice(&memory[start..][..length]));
        packed.into()
    }
}

/// How a box of texels lies in a block of host memory, or in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub rows: Rows,
    /// The row and slice pitch as the driver is told them: 0 for the default.
    pub given: [usize; 2],
    /// The extra pixels in a row, and the extra rows in a slice.
    pub extra: [usize; 2],
    /// Where the first row starts in its block.
    pub start: usize,
    /// The block's address is a multiple of this, as well as of the page size.
    pub alignment: usize,
}

/// Whether the host API has a slice pitch for this type. A 1D array's layers are slices.
pub fn has_slices(image: ImageType) -> bool {
    image == ImageType::D1Array || image.axes().len() == 3
}

impl Layout {
    /// Rows are rounded up to `row_alignment` pixels. Padding is given as [`Pitch::Extra`].
    pub fn new(shape: Shape, codec: &Codec, pitch: Pitch, row_alignment: usize) -> Self {
        let [width, height, depth] = shape.size;
        let counts = if shape.image == ImageType::D1Array { [1, height] } else { [height, depth] };
        let extra = if let Pitch::Extra { row, slice } = pitch { [row, slice] } else { [0, 0] };
        let (length, is_sliced) = (codec.bytes(width), has_slices(shape.image));
        let aligned = |width: usize| width.div_ceil(row_alignment).saturating_mul(row_alignment);
        let row = match pitch {
            Pitch::Short => length.saturating_sub(codec.bytes(1)).max(1),
            Pitch::Misaligned => length.saturating_add(1),
            Pitch::Unaligned => codec.bytes(aligned(width).saturating_add(1)),
            _ => codec.bytes(aligned(width.saturating_add(extra[0]))),
        };
        let slice =
            row.saturating_mul(counts[0].saturating_add(if is_sliced { extra[1] } else { 0 }));
        let tells_slice = is_sliced && (pitch == Pitch::Exact || extra[1] > 0);
        let given = [
            if pitch == Pitch::Tight && row == length { 0 } else { row },
            if tells_slice { slice } else { 0 },
        ];
        let rows = Rows { length, counts, pitches: [row, slice] };
        Self { rows, given, extra, start: 0, alignment: 1 }
    }

    /// The first row on a page, or else at an address with no more than `alignment`.
    pub const fn aligned(self, alignment: usize, is_on_page: bool) -> Self {
        let odd_multiple = (2 * MARGIN).next_multiple_of(2 * alignment) + alignment;
        Self { start: if is_on_page { 0 } else { odd_multiple }, alignment, ..self }
    }

    /// Slices that have a pitch, `bytes` further apart. Only a transfer may have a slice pitch that
    /// is not whole rows.
    pub const fn skewed(mut self, bytes: usize) -> Self {
        if self.given[1] > 0 {
            self.rows.pitches[1] += bytes;
            self.given[1] += bytes;
        }
        self
    }

    /// The slices with no gap between them: how some drivers read the layers of a 1D array.
    pub const fn without_slice_pitch(mut self) -> Self {
        self.rows.pitches[1] = self.rows.pitches[0] * self.rows.counts[0];
        self.given[1] = 0;
        self
    }

    /// The same bytes as one row, padding included.
    pub fn flattened(self) -> Self {
        Self { rows: Rows::single(self.bytes()), ..self }
    }

    /// From the first row to the end of the last slice's padding.
    pub fn bytes(&self) -> usize {
        let Rows { length, counts: [rows, slices], pitches: [_, slice] } = self.rows;
        slice.max(length.saturating_mul(rows)).saturating_mul(slices)
    }

    pub fn block_bytes(&self) -> usize {
        self.bytes().saturating_add(self.start + MARGIN)
    }

    /// The rows in `block`, tightly packed.
    pub fn gather<'a>(&self, block: &'a [u8]) -> Cow<'a, [u8]> {
        self.rows.gather(&block[self.start..])
    }

    /// Where in the block byte `tight` of the gathered rows lies.
    pub fn offset_of(&self, tight: usize) -> usize {
        let length = self.rows.length;
        self.start + self.rows.starts().nth(tight / length).unwrap_or(0) + tight % length
    }

    /// The runs of bytes outside the rows, in a block of this `length`.
    pub fn gaps(self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let (rows, mut end) = (self.rows.joined(), 0);
        let starts = rows.starts().map(move |start| self.start + start).chain([length]);
        let gaps = starts.map(move |start| std::mem::replace(&mut end, start + rows.length)..start);
        gaps.filter(|gap| !gap.is_empty())
    }
}
