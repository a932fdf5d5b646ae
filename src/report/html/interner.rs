//! Stores repeated items once, so that a large page opens quickly.

use std::collections::HashMap;
use std::hash::Hash;

use serde::{Serialize, Serializer};

/// Distinct items, which serialize as a list.
#[derive(Default)]
pub struct Interner<T>(HashMap<T, usize>);

impl<T: Hash + Eq> Interner<T> {
    pub fn position(&mut self, item: T) -> usize {
        let next = self.0.len();
        *self.0.entry(item).or_insert(next)
    }
}

impl<T: Serialize> Serialize for Interner<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items = Vec::from_iter(&self.0);
        items.sort_by_key(|&(_, position)| position);
        serializer.collect_seq(items.into_iter().map(|(item, _)| item))
    }
}
