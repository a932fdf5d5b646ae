//! Which cases the command line asks for.

use std::collections::BTreeSet;
use std::str::FromStr;

use xxhash_rust::xxh3::xxh3_64;

use crate::plan::{AxisArgument, Globs, Parsed, PlanAxis, Problems, ResolvedTest, normalize};

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Axes to replace.
    pub set: Vec<AxisArgument>,
    pub cases: Option<Globs>,
    /// The patterns of `cases`, as typed.
    pub patterns: Vec<String>,
    /// All must hold.
    pub conditions: Vec<AxisArgument>,
    /// A test needs one of these, if there are any. They are as typed.
    pub tags: Vec<String>,
    pub shard: Option<Shard>,
    /// Replaces the `repeat` of every test.
    pub repeat: Option<u32>,
}

impl Selection {
    /// Refuses two `--set`s of one axis, which could mean both values or the last.
    pub fn check(&self) -> Parsed<()> {
        if self.set.iter().any(|set| set.condition.axis == PlanAxis::Step) {
            return Err(Problems::without_site("--set cannot change `step`")
                .help("--where step=… selects by it"));
        }
        if let Some(set) = self.set.iter().find(|set| set.is_negated) {
            let problem = Problems::without_site("--set takes AXIS=VALUE");
            return Err(problem.help(format!("--where {}!=… leaves values out", set.axis)));
        }
        let mut seen = BTreeSet::new();
        let Some(set) = self.set.iter().find(|set| !seen.insert(set.condition.axis)) else {
            return Ok(());
        };
        let problem = Problems::without_site(format!("--set gives `{}` twice", set.axis));
        Err(problem.help(format!("put its values between commas: --set {}=A,B", set.axis)))
    }

    /// False if no case of the test can be selected.
    pub(super) fn may_take(&self, test: &ResolvedTest) -> bool {
        (self.tags.is_empty()
            || self.tags.iter().any(|tag| test.test.tags.contains(&normalize(tag))))
            && self.cases.as_ref().is_none_or(|globs| globs.may_match(&format!("{}.", test.id)))
    }
}

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub(super) const WHOLE: Self = Self { index: 1, count: 1 };

    /// Whether this shard has the case at `position`. Cases go round-robin, and each round starts
    /// at a pseudo-random shard. Otherwise, if a sweep had as many values as there are shards, one
    /// shard would get all the cases of its slowest value.
    pub(super) fn has(self, position: u64) -> bool {
        let count = u64::from(self.count);
        let first = xxh3_64(&(position / count).to_le_bytes()) % count;
        (first + position) % count + 1 == u64::from(self.index)
    }

    /// How many of `total` cases it has.
    pub(super) fn share(self, total: u64) -> u64 {
        let count = u64::from(self.count);
        let last_round = total - total % count..total;
        total / count + last_round.filter(|&position| self.has(position)).count() as u64
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.trim().parse().ok();
        let parts =
            text.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
        match parts {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected K/N with K from 1 to N, such as 1/4"),
        }
    }
}
