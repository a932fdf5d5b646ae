//! One value of any axis, with its spelling in IDs.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::axis::PlanAxis;
use super::bounds;
use super::interface::{
    Amount, ArgumentError, Creation, Mix, ParameterOrder, Program, RecordingError, Relaunch,
    Results, Subject, UploadFrom,
};
use super::sequence::{Features, StepKinds};
use super::size::Lengths;
use super::spelling::{decimal, slug};
use super::value::{
    Access, Builtin, Coords, Data, Level, LocalSize, Lod, LodClamp, MemFlag, MemFlags, Mips, Op,
    Pitch, Regions, SamplerSource, Size,
};
use crate::reference::{Addressing, ChannelOrder, ChannelType, Filter, ImageType, Region};

/// A channel order or type as a plan names it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constant<T> {
    /// What it is judged as; `None` for an enum that a device lists and nothing names.
    pub like: Option<T>,
    pub code: u32,
    /// Whether it comes from `all`, so that it counts only where the device lists it.
    pub from_all: bool,
}

/// One value of `to`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToValue {
    /// The values of the `to_` axes that the table sets.
    Image(BTreeMap<PlanAxis, Vec<Choice>>),
    Buffer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// The axis does not apply to the case.
    Absent,
    /// Every order or type, which depends on the device and the aliases.
    All,
    /// The destination's size or origin follows the source's.
    Same,
    Op(Op),
    Image(ImageType),
    Order(Constant<ChannelOrder>),
    Type(Constant<ChannelType>),
    Size(Size),
    /// A size that has not been fitted to an image type, or does not fit it.
    Lengths(Lengths),
    MemFlags(MemFlags),
    Pitch(Pitch),
    Mips(Mips),
    Level(Level),
    Data(Data),
    Bool(bool),
    Access(Access),
    Builtin(Builtin),
    Count(usize),
    Amount(Amount),
    Mix(Mix),
    Parameters(ParameterOrder),
    Relaunch(Relaunch),
    Argument(ArgumentError),
    Recording(RecordingError),
    Results(Results),
    Program(Program),
    Creation(Creation),
    Subject(Subject),
    UploadFrom(UploadFrom),
    Text(String),
    LocalSize(LocalSize),
    Sampler(SamplerSource),
    Filter(Filter),
    Addressing(Addressing),
    Coords(Coords),
    Lod(Lod),
    LodClamp(LodClamp),
    /// With the number of parts that were written.
    Region(Regions, usize),
    Using(Features),
    /// The kinds of step that a sequence has or may draw, and what it uses.
    Steps(StepKinds, Features),
    To(ToValue),
    /// With the number of parts that were written.
    Origin([usize; 3], usize),
}

impl Value {
    /// The spelling in IDs. But for free-form text, it parses back to the value.
    fn word(&self) -> String {
        match self {
            Self::Absent => String::new(),
            Self::All => "all".into(),
            Self::Same => "same".into(),
            Self::Op(op) => op.to_string(),
            Self::Image(image) => image.to_string(),
            Self::Order(order) => order.word(),
            Self::Type(ty) => ty.word(),
            Self::Size(Size::Exact(lengths)) => Lengths::in_order(lengths).to_string(),
            Self::Size(size) => variant(size),
            Self::Lengths(lengths) => lengths.to_string(),
            Self::MemFlags(MemFlags(0)) => "none".into(),
            Self::MemFlags(flags) => Vec::from_iter(flags.iter().map(MemFlag::name)).join("-"),
            Self::Pitch(Pitch::Extra { row, slice }) => format!("row{row}-slice{slice}"),
            Self::Pitch(pitch) => variant(pitch),
            Self::Mips(Mips::Count(number)) | Self::Level(Level::Number(number)) => {
                number.to_string()
            }
            Self::Mips(mips) => variant(mips),
            Self::Level(level) => variant(level),
            Self::Data(data) => data.to_string(),
            Self::Bool(truth) => truth.to_string(),
            Self::Access(access) => access.to_string(),
            Self::Builtin(builtin) => builtin.to_string(),
            Self::Count(count) | Self::Amount(Amount::Exactly(count)) => count.to_string(),
            Self::Amount(amount) => variant(amount),
            Self::Mix(mix) => mix.to_string(),
            Self::Parameters(order) => order.to_string(),
            Self::Relaunch(relaunch) => relaunch.to_string(),
            Self::Argument(error) => error.to_string(),
            Self::Recording(error) => error.to_string(),
            Self::Results(results) => results.to_string(),
            Self::Program(program) => program.to_string(),
            Self::Creation(creation) => creation.to_string(),
            Self::Subject(subject) => subject.to_string(),
            Self::UploadFrom(memory) => memory.to_string(),
            Self::Text(text) => slug(text),
            Self::LocalSize(LocalSize::Exact(size @ [_, _, 1])) => parts(&size[..2]),
            Self::LocalSize(LocalSize::Exact(size)) => parts(size),
            Self::LocalSize(size) => variant(size),
            Self::Sampler(sampler) => sampler.to_string(),
            Self::Filter(filter) => filter.to_string(),
            Self::Addressing(addressing) => addressing.to_string(),
            Self::Coords(coords) => coords.to_string(),
            Self::Lod(Lod::Number(lod)) => decimal(*lod),
            Self::Lod(lod) => variant(lod),
            Self::LodClamp(LodClamp::Range { min, max }) => {
                format!("min{}-max{}", decimal(*min), decimal(*max))
            }
            Self::LodClamp(clamp) => variant(clamp),
            Self::Region(Regions::Exact(Region { origin, size }), count) => {
                format!("origin{}-size{}", parts(&origin[..*count]), parts(&size[..*count]))
            }
            Self::Region(regions, _) => variant(regions),
            Self::Using(features) if features.is_empty() => "one_queue".into(),
            Self::Using(features) if *features == Features::all() => "everything".into(),
            Self::Using(features) => features.to_string(),
            Self::Steps(kinds, _) => kinds.to_string(),
            Self::To(ToValue::Image(_)) => "image".into(),
            Self::To(ToValue::Buffer) => "buffer".into(),
            Self::Origin(origin, count) => parts(&origin[..*count]),
        }
    }
}

impl<T: ToString + Copy> Constant<T> {
    pub fn named(like: T, code: u32) -> Self {
        Self { like: Some(like), code, from_all: false }
    }

    pub fn unnamed(code: u32) -> Self {
        Self { like: None, code, from_all: true }
    }

    fn word(self) -> String {
        self.like.map_or_else(|| format!("{:#x}", self.code), |like| like.to_string())
    }
}

/// The word for a variant that holds nothing and is named by one word.
fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn parts(numbers: &[usize]) -> String {
    Vec::from_iter(numbers.iter().map(usize::to_string)).join("x")
}

/// A value with its spelling in IDs. Equal values of an axis have one spelling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub value: Value,
    pub word: Arc<str>,
}

impl From<Value> for Choice {
    fn from(value: Value) -> Self {
        Self { word: value.word().into(), value }
    }
}

impl Choice {
    /// The size of `choices` for `bounds::ALL_VALUES`: roughly their memory, in units of one plain
    /// value.
    pub(super) fn weight(choices: &[Self]) -> usize {
        let weights = choices.iter().map(|choice| match &choice.value {
            Value::To(ToValue::Image(parts)) => 32 + parts.values().map(Vec::len).sum::<usize>(),
            Value::Text(text) => 1 + text.len() / bounds::BYTES_PER_VALUE,
            _ => 1,
        });
        weights.sum()
    }

    /// A size as it applies to `image`. Anything else, and a size that does not suit it, stays.
    pub fn fitted(&self, image: ImageType) -> Self {
        let size = match &self.value {
            Value::Lengths(lengths) => lengths.fit(image),
            Value::Size(size) => Some(*size),
            _ => None,
        };
        match size {
            Some(size @ Size::Exact(lengths)) => {
                let word = Lengths::in_order(&lengths[..image.axes().len()]).to_string();
                Self { value: Value::Size(size), word: word.into() }
            }
            Some(size) => Value::Size(size).into(),
            None => self.clone(),
        }
    }
}

/// A case's choice on every axis.
#[derive(Clone)]
pub struct Chosen<'a>(pub [&'a Choice; PlanAxis::ALL.len()]);

impl<'a> Chosen<'a> {
    /// With no value on any axis.
    pub fn absent() -> Self {
        static ABSENT: LazyLock<Choice> = LazyLock::new(|| Value::Absent.into());
        Self([&ABSENT; _])
    }

    pub fn on(&self, axis: PlanAxis) -> &'a Choice {
        self.0[axis as usize]
    }
}
