//! The table of axes. It drives parsing, IDs, selection and the schema.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::axis::PlanAxis;
use super::choice::{Choice, Constant, ToValue, Value};
use super::forms;
use super::interface::{
    Amount, ArgumentError, Creation, Mix, ParameterOrder, Program, RecordingError, Relaunch,
    Results, Subject, UploadFrom,
};
use super::node::Node;
use super::problem::Parsed;
use super::sequence::{Feature, Set, StepKind};
use super::value::{
    Access, Builtin, Coords, Data, Level, LocalSize, Lod, LodClamp, MemFlag, MemFlags, Mips, Op,
    Pitch, Regions, SamplerSource, Size,
};
use crate::reference::{Addressing, ChannelOrder, ChannelType, Filter, ImageType};

/// Reads one value that is more than a word. A table may hold a sweep.
type ValueParser = fn(&Node) -> Parsed<Vec<Value>>;

pub struct Row {
    /// The operations whose tests may set it.
    pub ops: &'static [Op],
    /// The values that are words, the default first.
    pub named: Vec<Choice>,
    /// For an axis that takes more than words: an example of such a value, and its parser.
    pub(super) form: Option<(&'static str, ValueParser)>,
    pub about: &'static str,
}

impl Row {
    fn or(self, example: &'static str, parser: ValueParser) -> Self {
        Self { form: Some((example, parser)), ..self }
    }
}

fn row<T: Clone>(
    ops: &'static [Op],
    named: &[T],
    wrap: fn(T) -> Value,
    about: &'static str,
) -> Row {
    let named = named.iter().map(|value| wrap(value.clone()).into()).collect();
    Row { ops, named, form: None, about }
}

impl PlanAxis {
    #[rustfmt::skip]
    fn describe(self) -> Row {
        use Value as V;
        const ALL: &[Op] = Op::ALL;
        const SINGLE: &[Op] = Op::SINGLE;
        const SEQUENCE: &[Op] = &[Op::Sequence];
        const READ: &[Op] = &[Op::Read];
        const KERNELS: &[Op] = Op::WITH_KERNEL;
        const REGIONS: &[Op] = &[Op::Transfer, Op::Copy, Op::Fill, Op::Map];
        const PAIRS: &[Op] = &[Op::Copy, Op::Convert];
        let order = |order: ChannelOrder| V::Order(Constant::named(order, order.code()));
        let ty = |ty: ChannelType| V::Type(Constant::named(ty, ty.code()));
        let flags = [MemFlags(0)].into_iter().chain(MemFlag::ALL.iter().map(|&flag| MemFlags(0).with(flag)));
        let using = [Set::all(), Set::default()].into_iter().chain(Feature::ALL.iter().copied().map(Set::of));
        let sizes = [Size::Random, Size::Small, Size::Edges, Size::Max];
        let amounts = [Amount::ONE, Amount::Max];
        match self {
            Self::Op           => row(ALL, Op::ALL, V::Op, "What the test does."),
            Self::Image        => row(ALL, ImageType::ALL, V::Image, "The image type."),
            Self::Order        => row(ALL, ChannelOrder::ALL, order, "The channel order. The default, `all`, is what the device lists."),
            Self::Type         => row(ALL, ChannelType::ALL, ty, "The channel data type. The default, `all`, is what the device lists."),
            Self::Size         => row(ALL, &sizes, V::Size, "The image's size, in coordinate order with layers last.")
                                    .or("\"7x3\" or { width = \"max\", layers = 3 }", forms::size),
            Self::MemFlags     => row(ALL, &Vec::from_iter(flags), V::MemFlags, "Memory flags, joined by `|`.")
                                    .or("\"use_host_ptr | read_only\"", forms::mem_flags),
            Self::Creation     => row(SINGLE, Creation::ALL, V::Creation, "Which functions create images and samplers."),
            Self::Pitch        => row(ALL, &[Pitch::Tight, Pitch::Exact, Pitch::Padded, Pitch::Short, Pitch::Misaligned, Pitch::Unaligned], V::Pitch, "The layout of the host block.")
                                    .or("{ row = 3, slice = 1 }", forms::pitch),
            Self::Mips         => row(ALL, &[Mips::None, Mips::Full, Mips::Random], V::Mips, "How many mip levels the image has.")
                                    .or("3", forms::mips),
            Self::Level        => row(SINGLE, &[Level::Each, Level::Last], V::Level, "The mip level to test.")
                                    .or("0", forms::level),
            Self::Data         => row(SINGLE, Data::ALL, V::Data, "What the image holds."),
            Self::Profile      => row(SINGLE, &[false, true], V::Bool, "Also checks the timestamps of every command."),
            Self::Blocking     => row(SINGLE, &[true, false], V::Bool, "Whether each host command waits."),
            Self::UploadFrom   => row(SINGLE, UploadFrom::ALL, V::UploadFrom, "The kind of host memory that the driver copies texels from."),
            Self::Subject      => row(&[Op::Query], Subject::ALL, V::Subject, "What a query asks about."),
            Self::Access       => row(KERNELS, Access::ALL, V::Access, "The image's access qualifier in the kernel."),
            Self::Builtin      => row(&[Op::Read, Op::Write, Op::Convert], Builtin::ALL, V::Builtin, "The f, i or ui built-ins, by type, or the half ones."),
            Self::Images       => row(&[Op::Read, Op::Write], &amounts, V::Amount, "How many images one kernel takes.")
                                    .or("3", forms::amount),
            Self::Mix          => row(&[Op::Read, Op::Write], Mix::ALL, V::Mix, "What differs among a kernel's images."),
            Self::Results      => row(READ, Results::ALL, V::Results, "What the kernel stores its results in."),
            Self::Parameters   => row(KERNELS, ParameterOrder::ALL, V::Parameters, "Where the images and samplers stand among a kernel's parameters."),
            Self::Relaunch     => row(&[Op::Read, Op::Write, Op::Query], Relaunch::ALL, V::Relaunch, "What changes before the kernel object is launched again."),
            Self::Argument     => row(KERNELS, ArgumentError::ALL, V::Argument, "What is wrong with one of the kernel's arguments."),
            Self::Program      => row(KERNELS, Program::ALL, V::Program, "How the kernel's program is made."),
            Self::BuildOptions => row(KERNELS, &[String::new()], V::Text, "Options for the compiler, verbatim.")
                                    .or("\"-cl-opt-disable\"", forms::build_options),
            Self::LocalSize    => row(KERNELS, &[LocalSize::Fixed, LocalSize::Driver], V::LocalSize, "The size of a work-group.")
                                    .or("\"16x1\"", forms::local_size),
            Self::Sampler      => row(READ, SamplerSource::ALL, V::Sampler, "Where the sampler comes from."),
            Self::Samplers     => row(READ, &amounts, V::Amount, "How many samplers one kernel has, each with its own modes.")
                                    .or("3", forms::amount),
            Self::Filter       => row(READ, Filter::ALL, V::Filter, "The sampler's filter."),
            Self::Addressing   => row(READ, Addressing::ALL, V::Addressing, "The sampler's addressing mode."),
            Self::Coords       => row(READ, Coords::ALL, V::Coords, "The kind of coordinates."),
            Self::Jitter       => row(READ, &[true, false], V::Bool, "Whether coordinates stray, also outside the image."),
            Self::MipFilter    => row(READ, Filter::ALL, V::Filter, "The filter between mip levels."),
            Self::Lod          => row(READ, &[Lod::Integer, Lod::Fractional, Lod::Gradient], V::Lod, "How a read gives its level of detail.")
                                    .or("1.5", forms::lod),
            Self::LodClamp     => row(READ, &[LodClamp::None, LodClamp::Random], V::LodClamp, "The sampler's range of levels.")
                                    .or("{ min = 1, max = 2 }", forms::lod_clamp),
            Self::Region       => row(REGIONS, &[Regions::Random, Regions::Whole], |regions| V::Region(regions, 0), "The part of the image to work on.")
                                    .or("{ origin = [1, 2], size = [3, 4] }", forms::region),
            Self::Recording    => row(&[Op::Copy, Op::Fill], RecordingError::ALL, V::Recording, "What is wrong with the call that records the command in a command buffer."),
            Self::Using        => row(SEQUENCE, &Vec::from_iter(using), V::Using, "What a sequence uses beyond plain commands on one queue, joined by `|`.")
                                    .or("\"aliases | queues\"", forms::using),
            Self::Length       => row(SEQUENCE, &[40], V::Count, "How many steps a generated sequence has.")
                                    .or("12", forms::length),
            Self::Step         => row(SEQUENCE, StepKind::ALL, |kind| V::Steps(Set::of(kind), Set::default()), "Kinds of step that a sequence has, joined by `|`.")
                                    .or("\"fill | read\"", forms::steps),
            Self::To           => row(PAIRS, &[ToValue::Image(BTreeMap::new()), ToValue::Buffer], V::To, "The destination. Keys left out follow the source."),
            Self::ToImage      => row(PAIRS, ImageType::ALL, V::Image, "The destination's image type."),
            Self::ToOrder      => row(PAIRS, ChannelOrder::ALL, order, "The destination's channel order."),
            Self::ToType       => row(PAIRS, ChannelType::ALL, ty, "The destination's channel data type."),
            Self::ToSize       => row(PAIRS, &[&[V::Same], &sizes.map(V::Size)[..]].concat(), |size| size, "The destination's size.")
                                    .or("\"7x3\"", forms::size),
            Self::ToOrigin     => row(PAIRS, &[V::Same], |same| same, "Where a copy's region goes.")
                                    .or("[1, 2]", forms::origin),
        }
    }
    pub fn row(self) -> &'static Row {
        static TABLE: LazyLock<Vec<Row>> =
            LazyLock::new(|| PlanAxis::ALL.iter().map(|axis| axis.describe()).collect());
        &TABLE[self as usize]
    }
}
