//! An image in host memory, with its mip levels.

use std::ops::Range;
use std::sync::Arc;

use super::{Codec, Codes, Color, Judgement, Model, Region, Shape};

/// The texels of an image, tightly packed, level after level.
#[derive(Clone, Debug)]
pub struct Image {
    codec: Codec,
    shape: Shape,
    /// Where each level starts in `bytes`, then where the last ends.
    offsets: Vec<usize>,
    /// Shared with its clones until one of them changes.
    bytes: Arc<Vec<u8>>,
}

impl Image {
    /// An image of zero bytes. `levels` counts the base level. The width of each level must be
    /// a multiple of its type's [`width_multiple`](super::ChannelType::width_multiple).
    ///
    /// Panics if the size is past the address space.
    pub fn new(codec: Codec, shape: Shape, levels: u32) -> Self {
        let image = Self::sharing(codec, shape, levels, Arc::default());
        Self { bytes: vec![0; image.offsets[image.levels() as usize]].into(), ..image }
    }

    /// An image of these `bytes`.
    pub(crate) fn sharing(codec: Codec, shape: Shape, levels: u32, bytes: Arc<Vec<u8>>) -> Self {
        let mut offsets = vec![0];
        let mut end = 0_usize;
        for level in 0..levels.max(1) {
            let [width, rows, slices] = shape.level(level).size;
            end =
                end.saturating_add(codec.bytes(width).saturating_mul(rows).saturating_mul(slices));
            offsets.push(end);
        }
        Self { codec, shape, offsets, bytes }
    }

    /// How its texels are stored.
    pub const fn codec(&self) -> &Codec {
        &self.codec
    }

    /// The type and size of `level`.
    pub fn shape(&self, level: u32) -> Shape {
        self.shape.level(level)
    }

    /// The number of mip levels.
    pub fn levels(&self) -> u32 {
        self.offsets.len() as u32 - 1
    }

    /// Where `level` lies when all levels are packed one after another.
    #[doc(hidden)]
    pub fn span(&self, level: u32) -> Range<usize> {
        self.offsets[level as usize]..self.offsets[level as usize + 1]
    }

    /// The bytes of `level`.
    pub fn bytes(&self, level: u32) -> &[u8] {
        &self.bytes[self.span(level)]
    }

    /// The bytes of `level`.
    pub fn bytes_mut(&mut self, level: u32) -> &mut [u8] {
        let span = self.span(level);
        &mut Arc::make_mut(&mut self.bytes)[span]
    }

    /// The codes of the texel at `position`.
    pub fn codes(&self, level: u32, position: [usize; 3]) -> Codes {
        self.codec.load(self.bytes(level), self.shape(level).index(position))
    }

    /// Sets the codes of the texel at `position`.
    pub fn set_codes(&mut self, level: u32, position: [usize; 3], codes: Codes) {
        let (span, index) = (self.span(level), self.shape(level).index(position));
        self.codec.store(&mut Arc::make_mut(&mut self.bytes)[span], index, codes);
    }

    /// Where each row of `region` lies in `bytes`.
    fn rows(&self, level: u32, region: Region) -> Vec<Range<usize>> {
        let (shape, start) = (self.shape(level), self.span(level).start);
        assert!(region.fits(shape.size), "{region:?} is outside {shape}");
        let length = self.codec.bytes(region.size[0]);
        let starts = region.rows().map(|first| start + self.codec.bytes(shape.index(first)));
        starts.map(|start| start..start + length).collect()
    }

    /// The texels of `region`, tightly packed. Panics if it is not inside the level.
    pub fn extract(&self, level: u32, region: Region) -> Vec<u8> {
        let rows: Vec<_> =
            self.rows(level, region).into_iter().map(|row| &self.bytes[row]).collect();
        rows.concat()
    }

    /// Replaces the texels of `region` with tightly packed `bytes`. Panics if it is not inside.
    pub fn insert(&mut self, level: u32, region: Region, bytes: &[u8]) {
        let new_rows = bytes.chunks_exact(self.codec.bytes(region.size[0]));
        for (row, new) in self.rows(level, region).into_iter().zip(new_rows) {
            Arc::make_mut(&mut self.bytes)[row].copy_from_slice(new);
        }
    }

    /// The level and position of each texel that a read could have turned into `color`.
    #[doc(hidden)]
    pub fn find(&self, color: Color, model: &Model) -> impl Iterator<Item = (u32, [usize; 3])> {
        (0..self.levels()).flat_map(move |level| {
            let (shape, bytes) = (self.shape(level), self.bytes(level));
            let matches = move |&index: &usize| {
                let allowed = self.codec.read(self.codec.load(bytes, index), model);
                (0..4).all(|i| allowed[i].judge(color[i]) != Judgement::Rejected)
            };
            (0..shape.texels()).filter(matches).map(move |index| (level, shape.position(index)))
        })
    }
}
