//! Image types, sizes, mip levels and regions. An image type is a list of axes.

use std::fmt;

use serde::{Deserialize, Serialize};

words! {
    /// One direction of an image.
    #[allow(missing_docs)]
    #[non_exhaustive]
    pub enum Axis { Width, Height, Depth, Layers }
}

words! {
    /// The kind of an image. The buffer kinds keep their texels in a buffer object.
    #[allow(missing_docs)]
    #[non_exhaustive]
    pub enum ImageType {
        #[strum(serialize = "2d")] #[serde(rename = "2d")] D2,
        #[strum(serialize = "1d")] #[serde(rename = "1d")] D1,
        #[strum(serialize = "1d_buffer")] #[serde(rename = "1d_buffer")] D1Buffer,
        #[strum(serialize = "1d_array")] #[serde(rename = "1d_array")] D1Array,
        #[strum(serialize = "2d_buffer")] #[serde(rename = "2d_buffer")] D2Buffer,
        #[strum(serialize = "2d_array")] #[serde(rename = "2d_array")] D2Array,
        #[strum(serialize = "3d")] #[serde(rename = "3d")] D3,
    }
}

impl ImageType {
    #[rustfmt::skip]
    const fn row(self) -> (u32, &'static str, &'static [Axis]) {
        use Axis::{Depth, Height, Layers, Width};
        match self {
            Self::D1       => (0x10F4, "image1d",        &[Width]),
            Self::D1Buffer => (0x10F6, "image1d_buffer", &[Width]),
            Self::D1Array  => (0x10F5, "image1d_array",  &[Width, Layers]),
            Self::D2       => (0x10F1, "image2d",        &[Width, Height]),
            Self::D2Buffer => (0x10F1, "image2d",        &[Width, Height]),
            Self::D2Array  => (0x10F3, "image2d_array",  &[Width, Height, Layers]),
            Self::D3       => (0x10F2, "image3d",        &[Width, Height, Depth]),
        }
    }

    /// The value of the `cl_mem_object_type` enum.
    pub const fn code(self) -> u32 {
        self.row().0
    }

    /// The OpenCL C type, less its `_t` or `_depth_t`.
    pub(crate) const fn kernel_type(self) -> &'static str {
        self.row().1
    }

    /// The axes in coordinate order, layers last.
    pub const fn axes(self) -> &'static [Axis] {
        self.row().2
    }

    /// How many of the axes a sampler addresses and filters, and a mip chain shrinks.
    pub fn filtered_axes(self) -> usize {
        self.axes().iter().filter(|&&axis| axis != Axis::Layers).count()
    }

    /// Whether the texels live in a buffer object.
    pub(crate) const fn is_buffer(self) -> bool {
        matches!(self, Self::D1Buffer | Self::D2Buffer)
    }

    /// Whether depth formats exist for this type.
    pub(crate) const fn allows_depth(self) -> bool {
        matches!(self, Self::D2 | Self::D2Buffer | Self::D2Array)
    }
}

/// An image type with a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    /// The kind of image.
    pub image: ImageType,
    /// The length of each axis in coordinate order, then 1s.
    pub size: [usize; 3],
}

impl Shape {
    /// An image of this type and `size`.
    pub const fn new(image: ImageType, size: [usize; 3]) -> Self {
        Self { image, size }
    }

    /// The length along `axis`, if the image type has it.
    pub(crate) fn along(self, axis: Axis) -> Option<usize> {
        let position = self.image.axes().iter().position(|&own| own == axis);
        position.map(|position| self.size[position])
    }

    /// The number of texels, saturating.
    pub fn texels(self) -> usize {
        self.whole().texels()
    }

    /// The region that covers the image.
    pub const fn whole(self) -> Region {
        Region { origin: [0; 3], size: self.size }
    }

    /// The shape of mip `level`. Layers never shrink.
    pub fn level(mut self, level: u32) -> Self {
        for length in &mut self.size[..self.image.filtered_axes()] {
            *length = length.checked_shr(level).unwrap_or(0).max(1);
        }
        self
    }

    /// The number of levels in a full mip chain.
    pub fn full_levels(self) -> u32 {
        let filtered = &self.size[..self.image.filtered_axes()];
        filtered.iter().fold(1, |longest, &length| length.max(longest)).ilog2() + 1
    }

    /// Where the texel at `position` comes when texels are counted with x fastest.
    pub const fn index(self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.size[1] + y) * self.size[0] + x
    }

    /// The inverse of [`Shape::index`].
    pub const fn position(self, index: usize) -> [usize; 3] {
        let [width, rows, _] = self.size;
        [index % width, index / width % rows, index / width / rows]
    }
}

impl fmt::Display for Shape {
    /// The size as a plan writes it: `7x3`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lengths = self.size.map(|length| length.to_string());
        f.write_str(&lengths[..self.image.axes().len()].join("x"))
    }
}

/// A box of texels, in coordinate order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Region {
    /// The first texel; 0 on axes that the image lacks.
    pub origin: [usize; 3],
    /// The lengths; 1 on axes that the image lacks.
    pub size: [usize; 3],
}

impl Region {
    /// The first `length` texels of a row.
    pub(crate) const fn row(length: usize) -> Self {
        Self { origin: [0; 3], size: [length, 1, 1] }
    }

    /// The number of texels, saturating.
    pub fn texels(self) -> usize {
        self.size.into_iter().fold(1, usize::saturating_mul)
    }

    /// Whether the region is not empty and lies inside an image of `size`.
    pub fn fits(self, size: [usize; 3]) -> bool {
        (0..3).all(|i| self.size[i] > 0 && self.origin[i].saturating_add(self.size[i]) <= size[i])
    }

    /// Whether the texel at `position` is inside.
    pub(crate) fn contains(self, position: [usize; 3]) -> bool {
        (0..3).all(|i| position[i].wrapping_sub(self.origin[i]) < self.size[i])
    }

    /// The place in the image of the region's texel `index`, counting with x fastest.
    pub(crate) fn position(self, index: usize) -> [usize; 3] {
        let within = Shape::new(ImageType::D3, self.size).position(index);
        std::array::from_fn(|i| self.origin[i] + within[i])
    }

    /// Cuts the region into runs of slices, of rows or of texels, each of at most `most` texels,
    /// which must be a power of two. In order, they visit its texels with x fastest.
    pub(crate) fn tiles(self, most: usize) -> impl Iterator<Item = Self> {
        let [width, rows, _] = self.size;
        let step = [most, (most / width).max(1), (most / width / rows).max(1)];
        let counts =
            Self { origin: [0; 3], size: std::array::from_fn(|i| self.size[i].div_ceil(step[i])) };
        (0..counts.texels()).map(move |tile| {
            let start: [usize; 3] = std::array::from_fn(|i| counts.position(tile)[i] * step[i]);
            Self {
                origin: std::array::from_fn(|i| self.origin[i] + start[i]),
                size: std::array::from_fn(|i| step[i].min(self.size[i] - start[i])),
            }
        })
    }

    /// The texels that both regions have.
    pub(crate) fn overlap(self, other: Self) -> Option<Self> {
        let origin: [usize; 3] = std::array::from_fn(|i| self.origin[i].max(other.origin[i]));
        let end = |region: Self, i: usize| region.origin[i] + region.size[i];
        let size =
            std::array::from_fn(|i| end(self, i).min(end(other, i)).saturating_sub(origin[i]));
        Some(Self { origin, size }).filter(|overlap| overlap.texels() > 0)
    }

    /// The texels that are not in `other`, as regions that do not overlap.
    pub(crate) fn without(mut self, other: Self) -> Vec<Self> {
        let Some(hole) = self.overlap(other) else { return vec![self] };
        let mut parts = Vec::new();
        for axis in (0..3).rev() {
            let ends = [self, hole].map(|region| region.origin[axis] + region.size[axis]);
            for [start, end] in [[self.origin[axis], hole.origin[axis]], [ends[1], ends[0]]] {
                let mut part = self;
                (part.origin[axis], part.size[axis]) = (start, end - start);
                parts.extend((start < end).then_some(part));
            }
            (self.origin[axis], self.size[axis]) = (hole.origin[axis], hole.size[axis]);
        }
        parts
    }

    /// Which of the region's texels each row of `part` is, counting with x fastest.
    pub(crate) fn rows_of(self, part: Self) -> impl Iterator<Item = std::ops::Range<usize>> {
        part.rows().map(move |first| {
            let within = std::array::from_fn(|i| first[i] - self.origin[i]);
            let start = Shape::new(ImageType::D3, self.size).index(within);
            start..start + part.size[0]
        })
    }

    /// The first texel of each row.
    pub(crate) fn rows(self) -> impl Iterator<Item = [usize; 3]> {
        let [x, y, z] = self.origin;
        (z..z + self.size[2]).flat_map(move |z| (y..y + self.size[1]).map(move |y| [x, y, z]))
    }
}
