//! Sets of an allocation's bytes. A place has a range for each of its rows, often thousands, so
//! every operation is one pass over both sets.

use std::ops::Range;

/// Ranges in ascending order. None is empty, and no two overlap.
#[derive(Clone, Default, PartialEq)]
pub struct ByteSet(Vec<Range<usize>>);

impl FromIterator<Range<usize>> for ByteSet {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ascending: I) -> Self {
        Self(ascending.into_iter().collect())
    }
}

impl ByteSet {
    pub const fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.without(other) != *self
    }

    pub fn without(&self, other: &Self) -> Self {
        let (mut kept, mut cuts) = (Vec::with_capacity(self.0.len()), other.0.iter().peekable());
        for &Range { mut start, end } in &self.0 {
            while let Some(cut) = cuts.peek().filter(|cut| cut.start < end) {
                kept.extend((start < cut.start).then_some(start..cut.start));
                start = start.max(cut.end);
                if start >= end {
                    break;
                }
                cuts.next();
            }
            kept.extend((start < end).then_some(start..end));
        }
        Self(kept)
    }

    pub fn add(&mut self, other: Self) {
        *self = self.without(&other);
        self.0.extend(other.0);
        self.0.sort_by_key(|range| range.start);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The set of the bits of `mask`, with each run of bits as one range.
    fn set(mask: u8) -> ByteSet {
        let bits = Vec::from_iter((0..8).filter(|bit| mask >> bit & 1 == 1));
        bits.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect()
    }

    fn bytes(set: ByteSet) -> Vec<usize> {
        set.0.into_iter().flatten().collect()
    }

    #[test]
    fn every_operation_agrees_with_that_on_bit_masks() {
        for (a, b) in (0..=u8::MAX).flat_map(|a| (0..=u8::MAX).map(move |b| (a, b))) {
            assert_eq!(set(a).overlaps(&set(b)), a & b != 0);
            assert_eq!(bytes(set(a).without(&set(b))), bytes(set(a & !b)));
            let mut union = set(a);
            union.add(set(b));
            assert_eq!(bytes(union), bytes(set(a | b)));
        }
    }
}
