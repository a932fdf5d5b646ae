//! The values of the axes, and of a test's other keys. The first variant is the default.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use crate::device::FormatCodes;
use crate::reference::{Format, ImageType, Region};

words! {
    pub enum Op { Read, Write, Convert, Transfer, Copy, Fill, Map, Query, Create, Formats, Sequence }
}

impl Op {
    /// All but `sequence`.
    pub const SINGLE: &[Self] = Self::ALL.split_at(Self::Sequence as usize).0;
    /// The operations that run a kernel.
    pub const WITH_KERNEL: &[Self] = &[Self::Read, Self::Write, Self::Convert, Self::Query];

    pub fn has_kernel(self) -> bool {
        Self::WITH_KERNEL.contains(&self)
    }
}

/// A format to test. The two parts differ for an alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestFormat {
    /// What the reference judges it as.
    pub like: Format,
    /// What the driver is given.
    pub codes: FormatCodes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Size {
    Random,
    Small,
    Edges,
    Max,
    /// In the image type's coordinate order, then 1s.
    Exact([Length; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Length {
    Fixed(usize),
    Max,
    MaxMinusOne,
    MaxPlusOne,
}

words! {
    /// In alphabetical order, as IDs show them.
    pub enum MemFlag {
        AllocHostPtr, CopyHostPtr, HostNoAccess, HostReadOnly, HostWriteOnly, ReadOnly, ReadWrite,
        UseHostPtr, WriteOnly,
    }
}

impl MemFlag {
    /// The bit in `cl_mem_flags`.
    const fn bit(self) -> u64 {
        match self {
            Self::ReadWrite => 1,
            Self::WriteOnly => 2,
            Self::ReadOnly => 4,
            Self::UseHostPtr => 8,
            Self::AllocHostPtr => 16,
            Self::CopyHostPtr => 32,
            Self::HostWriteOnly => 128,
            Self::HostReadOnly => 256,
            Self::HostNoAccess => 512,
        }
    }
}

/// A set of [`MemFlag`]s, as `cl_mem_flags`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MemFlags(pub u64);

impl MemFlags {
    pub const fn has(self, flag: MemFlag) -> bool {
        self.0 & flag.bit() != 0
    }

    pub const fn with(self, flag: MemFlag) -> Self {
        Self(self.0 | flag.bit())
    }

    pub fn iter(self) -> impl Iterator<Item = MemFlag> {
        MemFlag::ALL.iter().copied().filter(move |&flag| self.has(flag))
    }

    /// Whether no memory object may have all of these.
    pub fn contradict(self) -> bool {
        use MemFlag::*;
        let exclusive: [&[MemFlag]; _] = [
            &[UseHostPtr, CopyHostPtr],
            &[UseHostPtr, AllocHostPtr],
            &[ReadOnly, WriteOnly, ReadWrite],
            &[HostReadOnly, HostWriteOnly, HostNoAccess],
        ];
        exclusive.iter().any(|flags| flags.iter().filter(|&&flag| self.has(flag)).count() > 1)
    }

    /// Whether the first texels arrive by a host pointer.
    pub const fn take_pointer(self) -> bool {
        self.has(MemFlag::UseHostPtr) || self.has(MemFlag::CopyHostPtr)
    }
}

impl FromIterator<MemFlag> for MemFlags {
    fn from_iter<I: IntoIterator<Item = MemFlag>>(flags: I) -> Self {
        flags.into_iter().fold(Self::default(), Self::with)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Pitch {
    Tight,
    Exact,
    Padded,
    /// Extra pixels in a row, and extra rows in a slice.
    Extra {
        row: usize,
        slice: usize,
    },
    Short,
    /// Not whole pixels.
    Misaligned,
    /// Whole pixels, but not a multiple of `CL_DEVICE_IMAGE_PITCH_ALIGNMENT`.
    Unaligned,
}

impl Pitch {
    pub const fn is_illegal(self) -> bool {
        matches!(self, Self::Short | Self::Misaligned | Self::Unaligned)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mips {
    None,
    Full,
    Random,
    Count(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Level {
    Each,
    Last,
    Number(u32),
}

words! {
    /// `Plain` repeats a short run of distinct texels, so a reproducer can print a large image.
    pub enum Data { Random, Ramp, Plain }
}

words! {
    pub enum Access { ReadOnly, WriteOnly, ReadWrite }
}

words! {
    pub enum Builtin { Native, Half }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LocalSize {
    Fixed,
    Driver,
    /// Parts left out are 1.
    Exact([usize; 3]),
}

words! {
    /// Where a read's sampler comes from.
    pub enum SamplerSource { Argument, Kernel, Program, None }
}

words! {
    pub enum Coords { Float, Int, Normalized }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lod {
    Integer,
    Fractional,
    Gradient,
    /// Finite.
    Number(f32),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LodClamp {
    None,
    Random,
    /// Finite, with `0 <= min <= max`.
    Range {
        min: f32,
        max: f32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Regions {
    Random,
    Whole,
    Exact(Region),
}

/// Where a copy or a conversion goes. Keys that the plan leaves out hold the source's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Destination {
    Image {
        image: ImageType,
        format: TestFormat,
        /// `None` is the source's size, as far as the image type has its axes.
        size: Option<Size>,
        /// `None` is the source region's origin where that is pinned, and random otherwise.
        origin: Option<[usize; 3]>,
    },
    /// To a buffer and back.
    Buffer,
}

/// A number from a plan. It travels as text, since JSON has no NaN or infinity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Number(pub f64);

impl From<Number> for String {
    fn from(number: Number) -> Self {
        format!("{:?}", number.0)
    }
}

impl TryFrom<String> for Number {
    type Error = std::num::ParseFloatError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// The values that a test pins; empty where it pins none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pinned {
    /// Stored channel values: channels in memory order, x fastest, level after level.
    pub texels: Vec<Number>,
    /// Coordinates, each with a component for every axis of the image.
    pub at: Vec<Vec<Number>>,
    /// A depth is `(depth, 0, 0, 1)`.
    pub colors: Vec<[Number; 4]>,
    /// The colour that a read gives at each of `at`, or the texel that is stored for each of `colors`.
    pub expect: Vec<Vec<Number>>,
}

/// `[r, g, b, a]` or `[depth]` as a colour.
pub fn as_color(numbers: &[Number]) -> Option<[Number; 4]> {
    match *numbers {
        [Number(depth)] => Some([depth, 0.0, 0.0, 1.0].map(Number)),
        _ => numbers.try_into().ok(),
    }
}

/// The folder of a plan, which its paths are relative to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Folder {
    /// An absolute path.
    Disk(PathBuf),
    /// A path within the bundled plans.
    Bundled(PathBuf),
}

/// A template that a test names in place of the bundled one.
#[derive(Clone, Serialize, Deserialize)]
pub struct OwnTemplate {
    /// `None` in a worker, which has only the files that came with the case.
    #[serde(skip)]
    pub folder: Option<Folder>,
    /// As the plan gives it, relative to `folder`.
    pub name: String,
    /// The text of each file that it has loaded, by its path from `folder`. All the test's cases
    /// share these, so a file is read once, and an edit during the run changes nothing.
    pub(super) files: Arc<Mutex<BTreeMap<String, String>>>,
}

impl OwnTemplate {
    /// Equal for the copies that share their files.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.files).addr()
    }

    pub fn files(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.files.lock().expect("no panic holds the lock")
    }
}

impl PartialEq for OwnTemplate {
    fn eq(&self, other: &Self) -> bool {
        (&self.folder, &self.name) == (&other.folder, &other.name)
    }
}

/// Prints only the name, so that a digest does not depend on where the plan lies.
impl fmt::Debug for OwnTemplate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name.fmt(f)
    }
}
