//! The cases that a budget chooses from, each reduced to its values and its cost.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cost::Cost;
use super::coverage::{AxisCoverage, CoverageCounter, ValueNumber};
use crate::case::test_of;
use crate::expand::{CaseAddress, Cases};
use crate::kernel;
use crate::ops::{self, Setting};

/// All cases are held at once, in about 300 bytes each.
pub const MOST_CASES: u64 = 1_000_000;

pub struct Candidate {
    pub address: CaseAddress,
    /// Its test, operation, image type and format.
    pub basics: [ValueNumber; 4],
    /// Its value on every axis.
    pub values: Vec<ValueNumber>,
    /// Its test, what its ID names, and its values on the other axes that its test sweeps.
    pub own_values: Vec<ValueNumber>,
    pub cost: Cost,
    /// The kernels are numbered from 0.
    pub kernel: usize,
    /// From the seed and its ID.
    pub random: u64,
}

#[derive(Default)]
pub struct Candidates {
    pub skipped: Vec<CaseAddress>,
    pub runnable: Vec<Candidate>,
    pub fatal: Vec<CaseAddress>,
    pub kernels: usize,
    /// Of those that are not skipped.
    pub coverage: AxisCoverage,
}

impl Candidates {
    /// `None` if it `must_stop` first.
    pub fn gather(cases: &Cases, setting: &Setting, must_stop: impl Fn() -> bool) -> Option<Self> {
        let (mut all, mut counter, mut kernels) =
            (Self::default(), CoverageCounter::default(), HashMap::new());
        for (planned, address) in cases.with_addresses() {
            let (case, test) = (&planned.case, test_of(&planned.case.id));
            if must_stop() {
                return None;
            }
            if ops::skip_reason(case, setting).is_some() {
                all.skipped.push(address);
                continue;
            }
            let values = counter.add(test, planned.words());
            if planned.case.is_known_to_be_fatal {
                all.fatal.push(address);
                continue;
            }
            let numbers = &mut counter.numbers;
            let stem = Vec::from_iter(planned.words().take(4).map(|(_, word)| word));
            let basics =
                [numbers.of("test", test), values[0], values[1], numbers.of(stem[2], stem[3])];
            // An ID also names what a test's `vars` and steps sweep.
            let named = case.id.split('.').filter_map(|part| part.split_once('='));
            let mut own_values = [&basics[..1], &values[..4]].concat();
            own_values.extend(named.map(|(key, word)| numbers.of(key, word)));
            let next = kernels.len();
            all.runnable.push(Candidate {
                address,
                basics,
                values,
                own_values,
                cost: Cost::of(case, setting),
                kernel: *kernels.entry(kernel::key(case)).or_insert(next),
                random: xxh3_64_with_seed(case.id.as_bytes(), setting.seed),
            });
        }
        all.runnable.chunk_by_mut(|a, b| a.basics[0] == b.basics[0]).for_each(add_swept_values);
        Some(Self { kernels: kernels.len(), coverage: counter.coverage, ..all })
    }
}

/// Gives the cases of one test the values that not all of them have. An ID leaves out a default.
fn add_swept_values(test: &mut [Candidate]) {
    let mut shared = test[0].values.clone();
    test.iter().for_each(|candidate| shared.retain(|value| candidate.values.contains(value)));
    for Candidate { values, own_values, .. } in test {
        own_values.extend(values.iter().filter(|value| !shared.contains(value)));
        own_values.sort_unstable();
        own_values.dedup();
    }
}
