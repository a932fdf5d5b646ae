//! Finds, among many values of one axis, the few that can match a case's.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::choice::{Choice, Target, Value};
use super::value::MemFlags;
use crate::reference::ImageType;

/// Values of one axis, each with the position of what it belongs to.
#[derive(Clone, Debug, Default)]
pub struct ChoiceIndex {
    /// The hash of each value that one of them matches, sorted.
    hashed: Vec<(u64, usize)>,
    /// Those that match more than themselves, such as `all` or one memory flag.
    broad: Vec<usize>,
}

impl ChoiceIndex {
    pub fn new<'a>(choices: impl IntoIterator<Item = (&'a Choice, usize)>) -> Self {
        let mut index = Self::default();
        for (choice, position) in choices {
            match &choice.value {
                Value::All | Value::MemFlags(MemFlags(1..)) | Value::To(Target::Image(_)) => {
                    index.broad.push(position);
                }
                Value::Lengths(lengths) => {
                    let sizes = ImageType::ALL.iter().filter_map(|&image| lengths.fit(image));
                    let mut keys = Vec::from_iter(sizes.map(hash).chain([key(choice)]));
                    keys.dedup();
                    index.hashed.extend(keys.into_iter().map(|key| (key, position)));
                }
                _ => index.hashed.push((key(choice), position)),
            }
        }
        index.hashed.sort_unstable();
        index.hashed.dedup();
        index.broad.dedup();
        index
    }

    /// The positions of all the values that match a case's `own`, and perhaps of others.
    pub fn candidates(&self, own: &Choice) -> impl Iterator<Item = usize> {
        let key = key(own);
        let rest = &self.hashed[self.hashed.partition_point(|&(other, _)| other < key)..];
        let equal = rest.iter().take_while(move |&&(other, _)| other == key);
        equal.map(|&(_, position)| position).chain(self.broad.iter().copied())
    }
}

fn key(choice: &Choice) -> u64 {
    match choice.value {
        Value::Size(size) => hash(size),
        _ => hash(&choice.word),
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
