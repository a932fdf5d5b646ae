//! Cases as numbers, so that a year of runs fits in memory.

use std::collections::HashMap;

pub type CaseNumber = u32;

/// Gives each case ID a number.
#[derive(Default)]
pub struct CaseNumbers {
    by_hash: HashMap<u64, CaseNumber>,
    /// By number. Only the IDs of cases that failed are kept.
    pub ids: Vec<String>,
}

impl CaseNumbers {
    pub fn hash(id: &str) -> u64 {
        xxhash_rust::xxh3::xxh3_64(id.as_bytes())
    }

    pub fn of_hash(&mut self, hash: u64) -> CaseNumber {
        *self.by_hash.entry(hash).or_insert_with(|| {
            self.ids.push(String::new());
            self.ids.len() as CaseNumber - 1
        })
    }

    pub fn of_failure(&mut self, id: String) -> CaseNumber {
        let number = self.of_hash(Self::hash(&id));
        self.ids[number as usize] = id;
        number
    }
}

/// A bit for each case.
#[derive(Default)]
pub struct CaseSet(Vec<u64>);

impl CaseSet {
    pub fn contains(&self, case: CaseNumber) -> bool {
        self.0.get(case as usize / 64).is_some_and(|word| word >> (case % 64) & 1 == 1)
    }
}

impl FromIterator<CaseNumber> for CaseSet {
    fn from_iter<I: IntoIterator<Item = CaseNumber>>(cases: I) -> Self {
        let mut words = Vec::new();
        for case in cases {
            words.resize(words.len().max(case as usize / 64 + 1), 0);
            words[case as usize / 64] |= 1 << (case % 64);
        }
        Self(words)
    }
}
