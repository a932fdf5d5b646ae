//! Texels in host memory: pitches, alignment, and the bytes around the rows.

use std::borrow::Cow;

use super::bench::{Bench, Step};
use super::check::{Answer, Answers, Rule};
use super::command::{Block, Command, Pointer, Rows};
use super::shapes::MOST_PADDING;
use crate::plan::value::Pitch;
use crate::reference::{Cause, Codec, ImageType, Random, Shape};

/// What every byte around and between the rows holds.
const CANARY: u8 = 0xA5;
/// How many such bytes follow the last row.
const MARGIN: usize = 64;

const PADDING: Rule = Rule::envelope(
    "A command changes no host byte outside its rows [API: Reading, Writing and Copying Image Objects]",
);

/// How a box of texels lies in host memory or a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub rows: Rows,
    /// The row and slice pitch as the driver is told them: 0 for the default.
    pub given: [usize; 2],
    /// The extra pixels in a row, and the extra rows in a slice.
    pub extra: [usize; 2],
}

/// Whether the host API has a slice pitch for this type. A 1D array's layers are slices.
pub fn has_slices(image: ImageType) -> bool {
    image == ImageType::D1Array || image.axes().len() == 3
}

impl Layout {
    /// Rows are rounded up to `alignment` pixels.
    pub fn new(
        shape: Shape,
        codec: &Codec,
        pitch: Pitch,
        alignment: usize,
        random: &mut Random,
    ) -> Self {
        let [width, height, depth] = shape.size;
        let counts = if shape.image == ImageType::D1Array { [1, height] } else { [height, depth] };
        let extra = match pitch {
            Pitch::Padded => {
                // The extra pixels must outlast the rounding.
                let to_aligned = width.next_multiple_of(alignment.max(1)) - width;
                let [pixels, rows] = MOST_PADDING;
                [to_aligned + random.within(1..=pixels), random.pick(&[0, 1, 1, 2, rows])]
            }
            Pitch::Extra { row, slice } => [row, slice],
            _ => [0, 0],
        };
        let (length, is_sliced) = (codec.bytes(width), has_slices(shape.image));
        let row = match pitch {
            Pitch::Short => length.saturating_sub(codec.bytes(1)).max(1),
            Pitch::Misaligned => length.saturating_add(1),
            _ => codec.bytes(width.saturating_add(extra[0]).next_multiple_of(alignment.max(1))),
        };
        let slice =
            row.saturating_mul(counts[0].saturating_add(if is_sliced { extra[1] } else { 0 }));
        let tells_slice = is_sliced && (pitch == Pitch::Exact || extra[1] > 0);
        let given = [
            if pitch == Pitch::Tight && row == length { 0 } else { row },
            if tells_slice { slice } else { 0 },
        ];
        Self { rows: Rows { length, counts, pitches: [row, slice] }, given, extra }
    }

    /// Slices that have a pitch, `bytes` further apart. Only a transfer may have a slice pitch that
    /// is not whole rows.
    pub fn skewed(mut self, bytes: usize) -> Self {
        if self.given[1] > 0 {
            self.rows.pitches[1] += bytes;
            self.given[1] += bytes;
        }
        self
    }

    /// The slices one row pitch apart: how some drivers read a transfer of a 1D array.
    pub fn without_slice_pitch(mut self) -> Self {
        self.rows.pitches[1] = self.rows.pitches[0] * self.rows.counts[0];
        self.given[1] = 0;
        self
    }

    pub fn bytes(&self) -> usize {
        let Rows { length, counts: [rows, slices], pitches: [_, slice] } = self.rows;
        slice.max(length.saturating_mul(rows)).saturating_mul(slices)
    }
}

/// A block that holds one [`Layout`] among canaries.
#[derive(Clone, Copy, Debug)]
pub struct Host {
    pub start: Pointer,
    pub layout: Layout,
}

impl Host {
    /// A block of nothing but canaries. It starts on a page or, in every other turn, with no more
    /// than `alignment` bytes of alignment.
    pub fn blank(bench: &mut Bench, layout: Layout, alignment: usize) -> Step<Self> {
        let offset = if bench.is_page_aligned {
            0
        } else {
            (2 * MARGIN).next_multiple_of(2 * alignment) + alignment
        };
        let block = bench.aligned_block(offset + layout.bytes() + MARGIN, alignment)?;
        bench.send(Command::Paint { block, byte: CANARY })?;
        Ok(Self { start: Pointer { block, offset }, layout })
    }

    /// A block whose rows hold the tightly packed `bytes`.
    pub fn holding(
        bench: &mut Bench,
        layout: Layout,
        alignment: usize,
        bytes: &[u8],
    ) -> Step<Self> {
        let host = Self::blank(bench, layout, alignment)?;
        bench.send(Command::Put { at: host.start, rows: layout.rows, bytes })?;
        Ok(host)
    }

    pub const fn block(&self) -> Block {
        self.start.block
    }

    pub fn block_bytes(&self) -> usize {
        self.start.offset + self.layout.bytes() + MARGIN
    }

    /// Spoils and frees a block that the driver must have finished with, if the command that
    /// took it was `blocking`.
    pub fn give_up(self, bench: &mut Bench, blocking: bool) -> Step {
        if blocking {
            bench.send(Command::Paint { block: self.block(), byte: !CANARY })?;
        }
        bench.retire(self.block())
    }

    /// The rows, tightly packed, out of the block's `contents`.
    pub fn gather<'a>(&self, contents: &'a [u8]) -> Cow<'a, [u8]> {
        let (rows, contents) = (self.layout.rows, &contents[self.start.offset..]);
        match rows.length * rows.counts[0] * rows.counts[1] {
            tight if tight == self.layout.bytes() => Cow::Borrowed(&contents[..tight]),
            _ => rows
                .starts()
                .map(|start| &contents[start..][..rows.length])
                .collect::<Vec<_>>()
                .concat()
                .into(),
        }
    }

    /// What a driver takes from memory that holds `bytes` in one layout, if it assumes another.
    pub fn reread(held: Layout, assumed: Layout, bytes: &[u8]) -> Vec<u8> {
        let mut contents = vec![CANARY; held.bytes()];
        held.rows.scatter(bytes, &mut contents);
        Self::rows_of(assumed, &contents)
    }

    /// What the rows of one layout hold, once those of another are written over the same memory.
    pub fn overwritten(under: (Layout, &[u8]), over: (Layout, &[u8])) -> Vec<u8> {
        let mut contents = vec![CANARY; under.0.bytes().max(over.0.bytes())];
        for (layout, bytes) in [under, over] {
            layout.rows.scatter(bytes, &mut contents);
        }
        Self::rows_of(under.0, &contents)
    }

    fn rows_of(layout: Layout, contents: &[u8]) -> Vec<u8> {
        Self { start: Pointer { block: Block(0), offset: 0 }, layout }.gather(contents).into_owned()
    }

    /// Where in the block byte `tight` of the gathered rows lies.
    pub fn offset_of(&self, tight: usize) -> usize {
        let rows = self.layout.rows;
        self.start.offset
            + rows.starts().nth(tight / rows.length).unwrap_or(0)
            + tight % rows.length
    }

    /// The offset of the first byte outside the rows that is no longer a canary.
    pub fn first_stray(&self, contents: &[u8]) -> Option<usize> {
        let rows = self.layout.rows;
        let mut end = 0;
        rows.starts().map(|start| self.start.offset + start).chain([contents.len()]).find_map(
            |start| {
                let gap = std::mem::replace(&mut end, start + rows.length)..start;
                gap.into_iter().find(|&offset| contents[offset] != CANARY)
            },
        )
    }

    pub fn check_canaries(&self, bench: &mut Bench) {
        if !bench.judge.progress.is_judging() {
            return;
        }
        let contents = bench.executor.bytes(self.block());
        let Some(offset) = self.first_stray(contents) else { return };
        let what = format!("host byte {}", offset as i64 - self.start.offset as i64);
        let answer = Answer {
            offset,
            bytes: 1,
            ..Answer::exactly(what, CANARY.into(), Cause::PaddingChanged, PADDING)
        };
        bench.judge.assess(&Answers::new(self.block(), contents, vec![answer]));
    }
}

/// The least alignment that a pointer to such texels needs: a texel's, or a channel's where
/// texels are not a power of two.
pub fn least_alignment(codec: &Codec) -> usize {
    1 << codec.bytes(1).trailing_zeros()
}
