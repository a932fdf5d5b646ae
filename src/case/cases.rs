//! The cases of a run.

use std::collections::BTreeMap;

use super::Case;
use crate::plan::Resolved;

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

/// The selected cases of some plans on one device. It is `Send` and `Sync`.
pub struct Cases {
    pub suite: Resolved,
}

/// A case with its place in the plans. It is `Send`.
#[derive(Clone, Debug)]
pub struct Planned {
    /// Where `case.skip` is set, the case must not run.
    pub case: Case,
    /// The rules that match it, as positions in [`Resolved::rules`].
    pub rules: Vec<usize>,
}

impl Planned {
    /// Every axis that applies, as an ID would show it.
    pub fn axes(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

impl Cases {
    /// The cases of this shard, lazily, in the same order every time.
    pub fn iter(&self) -> impl Iterator<Item = Planned> + Send + '_ {
        std::iter::empty()
    }

    /// How many cases [`Cases::iter`] yields.
    pub fn count(&self) -> u64 {
        0
    }

    /// How many cases all shards have together.
    pub fn count_unsharded(&self) -> u64 {
        0
    }
}

/// A plan whose one test, `name`, has `case` as its only case, but for the ID and what overlays add.
/// An own template is named as in the case, so its files must be copied beside the plan.
pub fn to_plan(_case: &Case, _name: &str) -> String {
    String::new()
}
