//! The fast path of a read: which lookups it can take, and which candidates it tries.

use std::iter::zip;

use super::sieve::{Chunk, Sieve};
use super::{CHUNK, Lookups, Vectors};
use crate::reference::address::BORDER;
use crate::reference::{Cause, Class, Color, Filter, Model, Reader};

#[doc(hidden)]
impl Reader<'_> {
    /// The indices of the `results` that the fast path cannot accept, in order. Only these need
    /// [`Reader::accepted`].
    pub fn doubts(&self, lookups: Lookups, results: &[Color], vectors: Vectors) -> Vec<usize> {
        Screen::new(*self, lookups, lookups.count, vectors).doubts(lookups, results)
    }
}

/// The fast path of one reader at one level of detail. It keeps the texels that it has decoded.
pub(crate) struct Screen<'a> {
    pub model: Model,
    /// None where every lookup needs the exact path.
    sieve: Option<Sieve<'a>>,
}

impl<'a> Screen<'a> {
    /// A screen for about `count` lookups `like` these.
    pub fn new(reader: Reader<'a>, like: Lookups, count: usize, vectors: Vectors) -> Self {
        let Reader { image, sampler, model, .. } = reader;
        let is_linear = sampler.filter == Filter::Linear;
        let blends_floats = !like.is_integer && image.codec().format().class() == Class::Float;
        let slow = [Cause::FilteredBeforeDecoding, Cause::LinearAsBorder, Cause::LinearTapsLate];
        let has_fast_path =
            !is_linear || blends_floats && !slow.iter().any(|&cause| model.has(cause));
        // The fast path counts texels in 32 bits.
        let is_countable = image.shape(0).texels() < BORDER as usize;
        let sieve = match reader.level_choices(like.lod)[0][..] {
            [(level, _)] if has_fast_path && is_countable => {
                Some(Sieve::new(reader, level, count, vectors))
            }
            _ => None,
        };
        Self { model, sieve }
    }

    /// See [`Reader::doubts`].
    pub fn doubts(&mut self, lookups: Lookups, results: &[Color]) -> Vec<usize> {
        assert_eq!(results.len(), lookups.count, "each lookup has one result");
        let Some(sieve) = &mut self.sieve else { return (0..results.len()).collect() };
        let sampler = sieve.reader.sampler;
        if sampler.normalized && sampler.filter == Filter::Nearest && !lookups.is_integer {
            let doubts = sieve.leaning_doubts(lookups, results);
            return sieve.reconsider(lookups, results, doubts);
        }
        sieve.doubts(lookups, results, [0.0; 3])
    }
}

fn chunks<'a>(lookups: Lookups<'a>, results: &'a [Color]) -> impl Iterator<Item = Chunk<'a>> {
    let runs = zip((0..).step_by(CHUNK), results.chunks(CHUNK));
    runs.map(move |(start, results)| Chunk { lookups, start, results })
}

impl Sieve<'_> {
    fn doubts(&mut self, lookups: Lookups, results: &[Color], shifts: [f32; 3]) -> Vec<usize> {
        let mut doubts = Vec::new();
        chunks(lookups, results).for_each(|chunk| self.sift(chunk, shifts, &mut doubts));
        doubts
    }

    /// The doubts of a normalized nearest read. Many coordinates lie on an edge between texels,
    /// where texture hardware takes the lower one; so when much is doubted, this tries leaning
    /// that way too. A lean picks no texel that the whole slack or none would not.
    fn leaning_doubts(&mut self, lookups: Lookups, results: &[Color]) -> Vec<usize> {
        let slack = self.reader.model.limits.nearest_texels as f32;
        let mut leans = [0.0, if slack < 1.0 { -slack / 16.0 } else { 0.0 }];
        let mut doubts = Vec::new();
        for chunk in chunks(lookups, results) {
            let before = doubts.len();
            self.sift(chunk, [leans[0]; 3], &mut doubts);
            if doubts.len() - before > CHUNK / 16 {
                leans.reverse();
            }
        }
        doubts
    }

    /// Drops the `doubts` that a normalized coordinate explains by being off by the slack, or not.
    fn reconsider(
        &mut self,
        lookups: Lookups,
        results: &[Color],
        mut doubts: Vec<usize>,
    ) -> Vec<usize> {
        let slack = self.reader.model.limits.nearest_texels as f32;
        for choice in 0..3_usize.pow(self.rules.len() as u32) {
            if doubts.is_empty() {
                break;
            }
            let shifts = [1, 3, 9].map(|place| [0.0, -slack, slack][choice / place % 3]);
            let parts = lookups.parts_of(&doubts);
            let lookups = Lookups { parts: &parts, count: doubts.len(), ..lookups };
            let results: Vec<_> = doubts.iter().map(|&index| results[index]).collect();
            let left = self.doubts(lookups, &results, shifts);
            doubts = left.into_iter().map(|place| doubts[place]).collect();
        }
        doubts
    }
}
