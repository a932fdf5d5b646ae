//! Finds, among many rules or values of one axis, the few that can match a case.

use xxhash_rust::xxh3::xxh3_64;

use super::choice::{Choice, ToValue, Value};
use super::value::{Length, MemFlags, Size};
use crate::reference::ImageType;

/// Maps a hash to positions in a list.
#[derive(Clone, Debug)]
pub struct HashIndex {
    /// Sorted.
    hashed: Vec<(u64, usize)>,
    /// The positions that are candidates for every hash.
    broad: Vec<usize>,
}

impl HashIndex {
    pub fn new(mut hashed: Vec<(u64, usize)>, mut broad: Vec<usize>) -> Self {
        hashed.sort_unstable();
        hashed.dedup();
        broad.dedup();
        Self { hashed, broad }
    }

    /// The positions that are under `hash`, and then the broad ones.
    pub fn candidates(&self, hash: u64) -> impl Iterator<Item = usize> {
        let rest = &self.hashed[self.hashed.partition_point(|&(other, _)| other < hash)..];
        let equal = rest.iter().take_while(move |&&(other, _)| other == hash);
        equal.map(|&(_, position)| position).chain(self.broad.iter().copied())
    }
}

/// Values of one axis, each with the position of what it belongs to.
#[derive(Clone, Debug)]
pub struct ChoiceIndex(HashIndex);

impl ChoiceIndex {
    pub fn new<'a>(choices: impl IntoIterator<Item = (&'a Choice, usize)>) -> Self {
        let (mut hashed, mut broad) = (Vec::new(), Vec::new());
        for (choice, position) in choices {
            match &choice.value {
                // These match more than themselves.
                Value::All
                | Value::Using(_)
                | Value::Steps(..)
                | Value::MemFlags(MemFlags(1..))
                | Value::To(ToValue::Image(_)) => {
                    broad.push(position);
                }
                Value::Lengths(lengths) => {
                    let sizes = ImageType::ALL.iter().filter_map(|&image| lengths.fit(image));
                    let mut keys = Vec::from_iter(sizes.map(size_key).chain([key(choice)]));
                    keys.dedup();
                    hashed.extend(keys.into_iter().map(|key| (key, position)));
                }
                _ => hashed.push((key(choice), position)),
            }
        }
        Self(HashIndex::new(hashed, broad))
    }

    /// The positions of all the values that match a case's `own`, and perhaps of others.
    pub fn candidates(&self, own: &Choice) -> impl Iterator<Item = usize> {
        self.0.candidates(key(own))
    }
}

/// Equal for values that match each other. A size's word depends on the image type, so that is no key.
fn key(choice: &Choice) -> u64 {
    match choice.value {
        Value::Size(size) => size_key(size),
        _ => xxh3_64(choice.word.as_bytes()),
    }
}

fn size_key(size: Size) -> u64 {
    let Size::Exact(lengths) = size else { return 0 };
    let number = |length| if let Length::Fixed(number) = length { number as u64 } else { 0 };
    xxh3_64(bytemuck::bytes_of(&lengths.map(number)))
}
