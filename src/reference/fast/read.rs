//! The fast path of a read: which lookups it can take, and which candidates it tries.

use std::iter::zip;

use super::level_check::{Chunk, LevelCheck};
use super::{CHUNK, Lookups, Vectors};
use crate::reference::address::BORDER;
use crate::reference::{Cause, Class, Color, Filter, Model, Reader};

#[doc(hidden)]
impl Reader<'_> {
    /// The indices of the `results` that the fast path cannot accept, in order. Only these need
    /// [`Reader::accepted`].
    pub fn unverified(&self, lookups: Lookups, results: &[Color], vectors: Vectors) -> Vec<usize> {
        FastRead::new(*self, lookups, lookups.count, vectors).unverified(lookups, results)
    }
}

/// The fast path of one reader at one level of detail. It keeps the texels that it has decoded.
pub(crate) struct FastRead<'a> {
    pub model: Model,
    /// None where every lookup needs the exact path.
    level_check: Option<LevelCheck<'a>>,
}

impl<'a> FastRead<'a> {
    /// `like` is a sample of the lookups to come, of which there are about `count`.
    pub fn new(reader: Reader<'a>, like: Lookups, count: usize, vectors: Vectors) -> Self {
        let Reader { image, sampler, model, .. } = reader;
        let is_linear = sampler.filter == Filter::Linear;
        let blends_floats = !like.is_integer && image.codec().format().class() == Class::Float;
        let slow = [Cause::FilteredBeforeDecoding, Cause::LinearAsBorder, Cause::LinearTapsLate];
        let has_fast_path =
            !is_linear || blends_floats && !slow.iter().any(|&cause| model.has(cause));
        // The fast path counts texels in 32 bits.
        let is_countable = image.shape(0).texels() < BORDER as usize;
        let level_check = match reader.level_choices(like.lod)[0][..] {
            [(level, _)] if has_fast_path && is_countable => {
                Some(LevelCheck::new(reader, level, count, vectors))
            }
            _ => None,
        };
        Self { model, level_check }
    }

    /// See [`Reader::unverified`].
    pub fn unverified(&mut self, lookups: Lookups, results: &[Color]) -> Vec<usize> {
        assert_eq!(results.len(), lookups.count, "each lookup has one result");
        let Some(level_check) = &mut self.level_check else { return (0..results.len()).collect() };
        let sampler = level_check.reader.sampler;
        if sampler.normalized && sampler.filter == Filter::Nearest && !lookups.is_integer {
            let unverified = level_check.check_with_bias(lookups, results);
            return level_check.retry_shifted(lookups, results, unverified);
        }
        level_check.unverified(lookups, results, [0.0; 3])
    }
}

fn chunks<'a>(lookups: Lookups<'a>, results: &'a [Color]) -> impl Iterator<Item = Chunk<'a>> {
    let runs = zip((0..).step_by(CHUNK), results.chunks(CHUNK));
    runs.map(move |(start, results)| Chunk { lookups, start, results })
}

impl LevelCheck<'_> {
    fn unverified(&mut self, lookups: Lookups, results: &[Color], shifts: [f32; 3]) -> Vec<usize> {
        let mut unverified = Vec::new();
        chunks(lookups, results).for_each(|chunk| self.check_chunk(chunk, shifts, &mut unverified));
        unverified
    }

    /// Checks a normalized nearest read. Many coordinates lie on an edge between texels, where
    /// texture hardware takes the lower one. So after a chunk with many misses, this switches a
    /// small negative bias on or off. The bias selects no texel that the tolerance does not allow.
    fn check_with_bias(&mut self, lookups: Lookups, results: &[Color]) -> Vec<usize> {
        let slack = self.reader.model.limits.nearest_texels as f32;
        let mut biases = [0.0, if slack < 1.0 { -slack / 16.0 } else { 0.0 }];
        let mut unverified = Vec::new();
        for chunk in chunks(lookups, results) {
            let before = unverified.len();
            self.check_chunk(chunk, [biases[0]; 3], &mut unverified);
            if unverified.len() - before > CHUNK / 16 {
                biases.reverse();
            }
        }
        unverified
    }

    /// Retries the `unverified` lookups with each axis shifted by 0, minus and plus the tolerance.
    /// Returns those that still do not match.
    fn retry_shifted(
        &mut self,
        lookups: Lookups,
        results: &[Color],
        mut unverified: Vec<usize>,
    ) -> Vec<usize> {
        let slack = self.reader.model.limits.nearest_texels as f32;
        for choice in 0..3_usize.pow(self.rules.len() as u32) {
            if unverified.is_empty() {
                break;
            }
            let shifts = [1, 3, 9].map(|place| [0.0, -slack, slack][choice / place % 3]);
            let parts = lookups.parts_of(&unverified);
            let lookups = Lookups { parts: &parts, count: unverified.len(), ..lookups };
            let results: Vec<_> = unverified.iter().map(|&index| results[index]).collect();
            let left = self.unverified(lookups, &results, shifts);
            unverified = left.into_iter().map(|place| unverified[place]).collect();
        }
        unverified
    }
}
