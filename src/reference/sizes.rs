//! Image sizes to test with, for any list of axes.

use std::array::from_fn;

use super::{ImageType, Random, Shape};

/// The sizes that are allowed for one image type and format.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    image: ImageType,
    limits: [usize; 3],
    most_texels: usize,
}

impl Sizes {
    /// Each axis stays within its part of `limits`, and each image within `most_texels`.
    pub fn new(image: ImageType, limits: [usize; 3], most_texels: usize) -> Self {
        Self { image, limits, most_texels: most_texels.max(1) }
    }

    fn axes(&self) -> usize {
        self.image.axes().len()
    }

    /// The closest allowed shape. Axis `first` is the last to be cut.
    fn fit(&self, first: usize, mut size: [usize; 3]) -> Shape {
        let mut room = self.most_texels;
        for axis in [first, (first + 1) % 3, (first + 2) % 3] {
            let limit = if axis < self.axes() { self.limits[axis] } else { 1 };
            size[axis] = size[axis].min(limit).min(room).max(1);
            room /= size[axis];
        }
        Shape::new(self.image, size)
    }

    /// A shape with `length` on `axis`, and a few texels on the others.
    fn long(&self, axis: usize, length: usize, random: &mut Random) -> Shape {
        self.fit(axis, from_fn(|other| if other == axis { length } else { random.pick(&[2, 3]) }))
    }

    /// Three random shapes of a few thousand texels. Each axis is the longest in one of them.
    pub fn random(&self, random: &mut Random) -> Vec<Shape> {
        let (long, short) = match self.axes() {
            1 => (300..=4000, 1..=1),
            2 => (100..=400, 9..=40),
            _ => (33..=80, 5..=15),
        };
        let shape = |turn: usize| {
            let longest = turn % self.axes();
            self.fit(
                longest,
                from_fn(|axis| {
                    random.within(if axis == longest { long.clone() } else { short.clone() })
                }),
            )
        };
        (0..3).map(shape).collect()
    }

    /// Every shape up to 12 by 8 by 8.
    pub fn small(&self) -> Vec<Shape> {
        let largest = self.fit(0, [12, 8, 8]);
        let shape = |index| Shape::new(self.image, largest.position(index).map(|part| part + 1));
        (0..largest.texels()).map(shape).collect()
    }

    /// Each axis in turn at 1, around powers of two, and at primes.
    pub fn edges(&self, random: &mut Random) -> Vec<Shape> {
        const LENGTHS: [usize; 19] = [
            1, 2, 3, 15, 16, 17, 63, 64, 65, 127, 251, 255, 256, 257, 1021, 1024, 1025, 2047, 4097,
        ];
        let lengths = (0..self.axes()).flat_map(|axis| LENGTHS.map(|length| (axis, length)));
        let open = lengths.filter(|&(axis, length)| length <= self.limits[axis]);
        open.map(|(axis, length)| self.long(axis, length, random)).collect()
    }

    /// Each axis in turn at its limit, or as near to it as the budget allows.
    pub fn max(&self, random: &mut Random) -> Vec<Shape> {
        (0..self.axes()).map(|axis| self.long(axis, self.limits[axis], random)).collect()
    }

    /// As few shapes as hold `texels` in all.
    #[doc(hidden)]
    pub fn holding(&self, texels: usize) -> Vec<Shape> {
        let shape = match self.axes() {
            1 => self.fit(0, [texels, 1, 1]),
            2 => self.fit(0, [256, texels.div_ceil(256), 1]),
            _ => self.fit(0, [64, 4, texels.div_ceil(256)]),
        };
        vec![shape; texels.div_ceil(shape.texels())]
    }
}
