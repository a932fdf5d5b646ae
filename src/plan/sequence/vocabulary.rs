//! The kinds of step, the features that a sequence may use, and sets of either.

use std::fmt;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

words! {
    /// The values of `do`. Those up to `Migrate` use an object's bytes.
    pub enum StepKind {
        Upload, Download, Fill, Copy, Read, Write, Convert, Modify, MapRead, MapWrite, Migrate,
        Unmap, Create, Release, Query, Flush, Finish, Marker, Barrier, Wait, Gate, Open, Record,
        Replay,
    }
}

impl StepKind {
    pub const ON_BYTES: &[Self] = Self::ALL.split_at(Self::Migrate as usize + 1).0;

    /// Whether it has an object `on`.
    pub fn has_object(self) -> bool {
        self <= Self::Query && self != Self::Unmap
    }

    /// Whether it has a second object, `to`.
    pub const fn has_destination(self) -> bool {
        matches!(self, Self::Copy | Self::Convert)
    }

    pub const fn has_kernel(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Convert | Self::Modify)
    }

    pub const fn is_map(self) -> bool {
        matches!(self, Self::MapRead | Self::MapWrite)
    }

    /// Whether a command buffer can hold it.
    pub const fn can_be_recorded(self) -> bool {
        self.has_kernel() || matches!(self, Self::Fill | Self::Copy | Self::Barrier)
    }

    /// What a generated sequence must be `using` to have such a step, if anything.
    pub const fn needs_one_of(self) -> &'static [Feature] {
        match self {
            Self::Unmap => &[Feature::Maps, Feature::OverlappingMaps],
            Self::Create | Self::Release => &[Feature::Lifetimes],
            Self::Gate | Self::Open => &[Feature::Queues, Feature::OutOfOrder],
            Self::Record | Self::Replay => &[Feature::CommandBuffers],
            _ => &[],
        }
    }
}

words! {
    /// The parts of `using`: what a sequence has beyond plain commands on one queue.
    pub enum Feature {
        Aliases, SubBuffers, ImagesOverSubBuffers, Queues, OutOfOrder, Maps, OverlappingMaps,
        Lifetimes, CommandBuffers, Threads, Callbacks, MappedMemory,
    }
}

impl Feature {
    /// Each is a special kind of the one before.
    pub const OF_ALIASES: [Self; 3] = [Self::Aliases, Self::SubBuffers, Self::ImagesOverSubBuffers];
}

impl Features {
    /// What a sequence that is generated with these may have: `aliases` stands for every kind of alias.
    pub fn with_implied(self) -> Self {
        let [any, sub_buffers, images] = Feature::OF_ALIASES.map(|it| self.has(it));
        let count = if any || images { 3 } else { 2 * usize::from(sub_buffers) };
        self.union(Feature::OF_ALIASES.into_iter().take(count).collect())
    }

    pub fn without_aliases(self) -> Self {
        self.iter().filter(|it| !Feature::OF_ALIASES.contains(it)).collect()
    }
}

words! {
    /// Which `cl_kernel` a step launches.
    #[derive(Default)]
    pub enum KernelObject { #[default] Shared, Clone, New }
}

pub type StepKinds = Set<StepKind>;
pub type Features = Set<Feature>;

/// Some of the variants of `T`. It prints them joined by `-`, as IDs do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Set<T>(u32, #[serde(skip)] PhantomData<T>);

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl<T: VariantArray + Copy + PartialEq> Set<T> {
    pub fn all() -> Self {
        Self((1 << T::VARIANTS.len()) - 1, PhantomData)
    }

    pub fn of(item: T) -> Self {
        let position = T::VARIANTS.iter().position(|&it| it == item);
        Self(1 << position.expect("every variant is listed"), PhantomData)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn has(self, item: T) -> bool {
        self.includes(Self::of(item))
    }

    pub const fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0, PhantomData)
    }

    pub fn add_if(&mut self, is_added: bool, item: T) {
        self.0 |= if is_added { Self::of(item).0 } else { 0 };
    }

    pub fn iter(self) -> impl Iterator<Item = T> {
        T::VARIANTS.iter().zip(0..).filter(move |(_, bit)| self.0 >> bit & 1 == 1).map(|it| *it.0)
    }
}

impl<T: VariantArray + Copy + PartialEq> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        items.into_iter().map(Self::of).fold(Self::default(), Self::union)
    }
}

impl<T: VariantArray + Copy + PartialEq + ToString> fmt::Display for Set<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.iter().map(|item| item.to_string())).join("-"))
    }
}
