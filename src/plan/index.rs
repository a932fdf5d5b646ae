//! Finds, among many values of one axis, the few that can match a case's.

use xxhash_rust::xxh3::xxh3_64;

use super::choice::{Choice, Target, Value};
use super::value::{Length, MemFlags, Size};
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
                    let mut keys = Vec::from_iter(sizes.map(size_key).chain([key(choice)]));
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
