//! Counts the tests, axis values and pairs of values that some cases have.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

/// Further values count as one, which bounds the table of pairs to 16 MiB.
const MOST_VALUES: usize = 1 << 14;

/// One value of one axis.
pub type ValueNumber = u16;

/// Numbers the values of all axes as they are met.
#[derive(Default)]
pub struct ValueNumbers {
    by_hash: HashMap<u64, ValueNumber>,
}

impl ValueNumbers {
    pub fn of(&mut self, axis: &str, value: &str) -> ValueNumber {
        use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
        let next = self.by_hash.len().min(MOST_VALUES - 1) as ValueNumber;
        *self
            .by_hash
            .entry(xxh3_64_with_seed(value.as_bytes(), xxh3_64(axis.as_bytes())))
            .or_insert(next)
    }
}

/// A set of pairs of values. A value alone is its pair with itself.
#[derive(Default)]
pub struct PairSet(Vec<u64>);

impl PairSet {
    fn position(pair: [ValueNumber; 2]) -> (usize, u64) {
        let [low, high] = [pair[0].min(pair[1]), pair[0].max(pair[1])].map(usize::from);
        let bit = high * (high + 1) / 2 + low;
        (bit / 64, 1 << (bit % 64))
    }

    pub fn contains(&self, pair: [ValueNumber; 2]) -> bool {
        let (word, bit) = Self::position(pair);
        self.0.get(word).is_some_and(|word| word & bit != 0)
    }

    /// Whether the pair is new.
    pub fn insert(&mut self, pair: [ValueNumber; 2]) -> bool {
        let (word, bit) = Self::position(pair);
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        let is_new = self.0[word] & bit == 0;
        self.0[word] |= bit;
        is_new
    }
}

/// Each two of `values`.
pub fn pairs(values: &[ValueNumber]) -> impl Iterator<Item = [ValueNumber; 2]> {
    (0..values.len()).flat_map(move |at| values[..at].iter().map(move |&other| [other, values[at]]))
}

/// How many different ones some cases have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AxisCoverage {
    pub tests: usize,
    pub operations: usize,
    pub image_types: usize,
    pub formats: usize,
    pub values: usize,
    /// Of values on two axes of one case.
    pub pairs: usize,
}

#[derive(Default)]
pub struct CoverageCounter {
    pub coverage: AxisCoverage,
    pub numbers: ValueNumbers,
    tests: HashSet<String>,
    formats: PairSet,
    met: PairSet,
}

impl CoverageCounter {
    /// Adds a case of the test with this ID. Returns the numbers of its values.
    pub fn add<'a>(
        &mut self,
        test: &str,
        axes: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Vec<ValueNumber> {
        let (mut values, mut format) = (Vec::with_capacity(axes.size_hint().0), [0; 2]);
        for (axis, value) in axes {
            let number = self.numbers.of(axis, value);
            let is_new = usize::from(self.met.insert([number; 2]));
            self.coverage.values += is_new;
            match axis {
                "op" => self.coverage.operations += is_new,
                "image" => self.coverage.image_types += is_new,
                "order" => format[0] = number,
                "type" => format[1] = number,
                _ => {}
            }
            values.push(number);
        }
        self.coverage.formats += usize::from(self.formats.insert(format));
        self.coverage.pairs += pairs(&values).filter(|&pair| self.met.insert(pair)).count();
        if !self.tests.contains(test) {
            self.tests.insert(test.to_owned());
            self.coverage.tests += 1;
        }
        values
    }
}
