//! Random numbers that depend only on a seed and a name.

use std::ops::RangeInclusive;

use rand_mt::Mt64;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A stream of random numbers that is the same on every machine.
#[derive(Clone, Debug)]
pub struct Random(Mt64);

impl Random {
    /// The stream for `name` under `seed`.
    pub fn new(seed: u64, name: &str) -> Self {
        Self(Mt64::new(xxh3_64_with_seed(name.as_bytes(), seed)))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub(crate) fn fill(&mut self, bytes: &mut [u8]) {
        self.0.fill_bytes(bytes);
    }

    #[inline]
    pub(crate) fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        let count = (range.end() - range.start()) as u128 + 1;
        range.start() + ((u128::from(self.bits()) * count) >> 64) as usize
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.within(0..=items.len() - 1)]
    }

    /// About half of the numbers below `end`, in order.
    pub(crate) fn half_of(&mut self, end: usize) -> Vec<usize> {
        let mut numbers = Vec::with_capacity(end);
        for first in (0..end).step_by(64) {
            let mut bits = self.bits() >> (first + 64).saturating_sub(end);
            while bits != 0 {
                numbers.push(first + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
        numbers
    }

    pub(crate) fn one_in(&mut self, count: usize) -> bool {
        self.within(1..=count) == 1
    }

    #[inline]
    pub(crate) fn coin(&mut self) -> bool {
        self.bits() & 1 == 0
    }
}
