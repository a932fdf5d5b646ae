//! The rules by which a combination drops out of a sweep.

use std::sync::LazyLock;

use super::fit::{self, largest, largest_destination};
use super::partial::PartialCase;
use crate::case::Case;
use crate::plan::interface::{
    Amount, ArgumentError, Creation, Mix, Program, RecordingError, Relaunch, Subject, UploadFrom,
};
use crate::plan::value::{
    Access, Builtin, Coords, Destination, Length, LodClamp, MemFlag, Mips, Op, Pitch,
    SamplerSource, Size, as_color,
};
use crate::plan::{PlanAxis, Value};
use crate::reference::{Addressing, Class, Codec, Filter, Format, ImageType};
use crate::text::count;

pub struct DropRule {
    /// It is tried once this axis is chosen, and may look only at that axis and earlier ones.
    at: PlanAxis,
    /// An error points at the first of these keys that the test sets.
    pub keys: &'static [&'static str],
    /// Whether a driver must refuse the combination, so that `expect_error` lets it through.
    pub refused_by_driver: bool,
    /// Whether it says which formats exist, and so what `all` stands for.
    pub is_about_formats: bool,
    pub text: &'static str,
    pub is_broken: IsBroken,
    /// Describes how one case breaks the rule, where `text` is not specific enough.
    pub example: Option<fn(&Case) -> String>,
}

type IsBroken = fn(&PartialCase, &Case) -> bool;

pub const fn untestable(
    at: PlanAxis,
    keys: &'static [&str],
    text: &'static str,
    is_broken: IsBroken,
) -> DropRule {
    DropRule {
        at,
        keys,
        refused_by_driver: false,
        is_about_formats: false,
        text,
        is_broken,
        example: None,
    }
}

const fn illegal(
    at: PlanAxis,
    keys: &'static [&str],
    text: &'static str,
    is_broken: IsBroken,
) -> DropRule {
    DropRule { refused_by_driver: true, ..untestable(at, keys, text, is_broken) }
}

const fn not_a_format(
    at: PlanAxis,
    keys: &'static [&str],
    text: &'static str,
    is_broken: IsBroken,
) -> DropRule {
    DropRule { is_about_formats: true, ..illegal(at, keys, text, is_broken) }
}

impl DropRule {
    /// Whether it holds for the kernel of a sequence's step, whose regions and flags the validator checks.
    pub fn is_for_steps(&self) -> bool {
        !matches!(self.at, PlanAxis::Region | PlanAxis::ToOrigin | PlanAxis::ToSize)
            && self.keys != ["mem_flags"]
    }

    const fn with_example(self, example: fn(&Case) -> String) -> Self {
        Self { example: Some(example), ..self }
    }
}

/// Stands for the test's own `exclude` in counts and messages. `Exclusions` does the matching.
pub static EXCLUDED: DropRule =
    untestable(PlanAxis::Op, &["exclude"], "`exclude` leaves it out", |_, _| false);

#[rustfmt::skip]
pub static RULES: &[DropRule] = &[
    // [API: Image Format Descriptor] [API: Restrictions on Depth/Stencil Images]
    not_a_format(PlanAxis::Type, &["type", "order"], "the order and the type are not a legal format",
        |_, case| !case.format.like.is_legal()),
    not_a_format(PlanAxis::Type, &["order", "image"], "depth orders need a 2d, 2d_buffer or 2d_array image",
        |_, case| !allows_format(case.format.like, case.image)),
    not_a_format(PlanAxis::ToType, &["to"], "the destination's format is not legal for its image type",
        |_, case| case.to_image().is_some_and(|(image, to)| !to.like.is_legal() || !allows_format(to.like, image))),

    // [API: Creating Image Objects] [API: Setting Kernel Arguments]
    illegal(PlanAxis::MemFlags, &["mem_flags"], "the memory flags contradict each other",
        |_, case| case.mem_flags.contradict()),
    illegal(PlanAxis::MemFlags, &["mem_flags"], "transfer and map cannot use host_no_access",
        |_, case| matches!(case.op, Op::Transfer | Op::Map) && case.mem_flags.has(MemFlag::HostNoAccess)),
    untestable(PlanAxis::Access, &["access"], "read and convert cannot use write_only access, nor write read_only",
        |_, case| matches!((case.op, case.access), (Op::Read | Op::Convert, Access::WriteOnly) | (Op::Write, Access::ReadOnly))),
    untestable(PlanAxis::Access, &["mem_flags"], "a read_write image cannot be read_only or write_only memory",
        |_, case| case.access == Access::ReadWrite && case.flag_forbids_access()),
    illegal(PlanAxis::Access, &["mem_flags"], "a memory flag forbids what the kernel does",
        |_, case| case.flag_forbids_access()),
    untestable(PlanAxis::Pitch, &["pitch"], "a short or misaligned pitch needs host memory or a 2d_buffer image, and a row that makes it illegal",
        |_, case| matches!(case.pitch, Pitch::Short | Pitch::Misaligned) && !sends_illegal_pitch(case)),
    illegal(PlanAxis::Pitch, &["pitch"], "a short or misaligned pitch is illegal",
        |_, case| matches!(case.pitch, Pitch::Short | Pitch::Misaligned)),
    untestable(PlanAxis::Pitch, &["pitch"], "an unaligned pitch is for creating a 2d_buffer image",
        |_, case| case.pitch == Pitch::Unaligned && (case.image != ImageType::D2Buffer || case.op != Op::Create)),
    illegal(PlanAxis::Pitch, &["pitch"], "an unaligned pitch is illegal",
        |_, case| case.pitch == Pitch::Unaligned),
    untestable(PlanAxis::Mips, &["creation"], "the legacy functions create only 2d and 3d images, without mips",
        |_, case| case.creation == Creation::Legacy && (has_mips(case) || !matches!(case.image, ImageType::D2 | ImageType::D3))),
    untestable(PlanAxis::MemFlags, &["upload_from"], "with use_host_ptr, only a transfer uploads texels",
        |_, case| case.upload_from != UploadFrom::Ordinary && case.mem_flags.has(MemFlag::UseHostPtr) && case.op != Op::Transfer),

    // [API: Setting Kernel Arguments] [API: Kernel Object Queries]
    untestable(PlanAxis::Images, &["mix"], "a mix needs several images",
        |_, case| case.mix != Mix::None && case.images == Amount::ONE),
    untestable(PlanAxis::Mips, &["mix"], "a mix cannot have mips",
        |_, case| case.mix != Mix::None && has_mips(case)),
    untestable(PlanAxis::Sampler, &["relaunch", "argument"], "only a sampler that is an argument can be replaced, or be wrong",
        |_, case| (case.relaunch == Relaunch::Sampler || case.argument.is_of_sampler()) && !(case.has_sampler() && case.sampler == SamplerSource::Argument)),
    illegal(PlanAxis::Argument, &["argument"], "a wrong argument is illegal",
        |_, case| case.argument != ArgumentError::Right),
    illegal(PlanAxis::Recording, &["recording"], "a wrong recording is illegal",
        |_, case| case.recording != RecordingError::None),
    untestable(PlanAxis::Program, &["program"], "only a program from source must describe its parameters",
        |_, case| case.subject == Subject::Parameters && case.program != Program::Source),

    // [API: Reading, Writing and Copying Image Objects]
    illegal(PlanAxis::ToType, &["to"], "a copy needs the same format on both sides",
        |_, case| case.op == Op::Copy && case.to_image().is_some_and(|(_, to)| to.codes != case.format.codes)),
    untestable(PlanAxis::To, &["to"], "only a copy can go to a buffer",
        |_, case| case.op == Op::Convert && case.to == Some(Destination::Buffer)),
    untestable(PlanAxis::ToImage, &["to"], "convert needs two image types with as many axes",
        |_, case| case.op == Op::Convert && case.to_image().is_some_and(|(image, _)| image.axes().len() != case.image.axes().len())),
    untestable(PlanAxis::ToType, &["to"], "convert between classes needs a common code width, and neither sRGB nor depth",
        |_, case| case.op == Op::Convert && case.to_image().is_some_and(|(_, to)| !converts(case.format.like, to.like))),
    untestable(PlanAxis::Builtin, &["builtin"], "the half built-ins cannot use integer, FLOAT or depth formats",
        |_, case| case.builtin == Builtin::Half && !case.format.like.takes_half()),

    // cl_khr_mipmap_image
    illegal(PlanAxis::Mips, &["mips"], "buffer images and depth formats cannot have mips",
        |_, case| has_mips(case) && any_image(case, |image, format| image.is_buffer() || format.order.is_depth())),
    illegal(PlanAxis::Mips, &["mips"], "an image with mips cannot take a host pointer",
        |_, case| has_mips(case) && case.mem_flags.take_pointer()),
    untestable(PlanAxis::Mips, &["mips"], "mips have no read_write or half built-ins",
        |_, case| has_mips(case) && (case.access == Access::ReadWrite || case.builtin == Builtin::Half)),
    untestable(PlanAxis::Coords, &["coords", "sampler", "mips"], "a read with mips needs a sampler and normalized coordinates",
        |_, case| has_mips(case) && case.op == Op::Read && case.coords != Coords::Normalized),
    untestable(PlanAxis::MipFilter, &["mip_filter"], "integer reads cannot use a linear mip filter",
        |_, case| case.mip_filter == Filter::Linear && case.format.like.class() != Class::Float),
    untestable(PlanAxis::LodClamp, &["sampler"], "a sampler declared in source has no linear mip filter or lod_clamp",
        |_, case| case.sampler != SamplerSource::Argument && (case.mip_filter == Filter::Linear || case.lod_clamp != LodClamp::None)),

    // [C: Samplers] [C: Built-in Image Read Functions]
    untestable(PlanAxis::Sampler, &["sampler"], "read_write images and 1d_buffer images cannot use a sampler",
        |_, case| case.has_sampler() && case.forbids_sampler()),
    untestable(PlanAxis::Filter, &["filter"], "integer reads cannot use a linear filter",
        |_, case| case.filter == Filter::Linear && case.format.like.class() != Class::Float),
    untestable(PlanAxis::Coords, &["coords"], "a read without a sampler needs integer coordinates",
        |_, case| case.op == Op::Read && !case.has_sampler() && case.coords != Coords::Int),
    untestable(PlanAxis::Coords, &["coords"], "the repeat modes need normalized coordinates",
        |_, case| case.repeats() && case.coords != Coords::Normalized),
    untestable(PlanAxis::Coords, &["coords"], "integer coordinates cannot use a linear filter",
        |_, case| case.coords == Coords::Int && case.filter == Filter::Linear),
    untestable(PlanAxis::Level, &["size", "level"], "a linear filter with no addressing needs two texels on each axis",
        |_, case| case.filter == Filter::Linear && case.addressing == Addressing::None && has_one_texel_axis(case)),

    // Sizes and regions.
    untestable(PlanAxis::Size, &["size"], "the size has an axis that the image type lacks",
        |partial, _| matches!(partial.chosen.on(PlanAxis::Size).value, Value::Lengths(_))),
    untestable(PlanAxis::Size, &["size"], "a sequence cannot have size = \"max\"",
        |_, case| case.op == Op::Sequence && case.size == Size::Max),
    untestable(PlanAxis::Size, &["size"], "expect_error tries one image, so its size cannot be small, edges or max",
        |partial, case| !partial.sweep.test.expect_error.is_empty() && matches!(case.size, Size::Small | Size::Edges | Size::Max)),
    illegal(PlanAxis::Size, &["size"], "a length of 0 or max+1 is illegal",
        |_, case| is_out_of_range(case.size)),
    illegal(PlanAxis::Size, &["mips"], "the size cannot have that many mip levels",
        |_, case| has_mips(case) && !fit::has_level_count(case, largest(case))),
    untestable(PlanAxis::Level, &["level"], "a kernel cannot use a mip level that the image does not have",
        |_, case| matches!(case.op, Op::Read | Op::Write | Op::Convert) && has_mips(case) && !fit::has_level(case, largest(case))),
    illegal(PlanAxis::Level, &["level"], "the image does not have that mip level",
        |_, case| has_mips(case) && !fit::has_level(case, largest(case))),
    untestable(PlanAxis::Region, &["region"], "the region needs one part for each axis of the image type",
        |partial, case| matches!(partial.chosen.on(PlanAxis::Region).value, Value::Region(_, parts @ 1..) if parts != case.image.axes().len())),
    illegal(PlanAxis::Region, &["region"], "the region is empty, or outside the image or one of its levels",
        |_, case| fit::region(case).is_some_and(|region| !fit::holds_region(case, largest(case), region))),
    untestable(PlanAxis::ToSize, &["to"], "the destination's size has an axis that its image type lacks",
        |partial, _| matches!(partial.chosen.on(PlanAxis::ToSize).value, Value::Lengths(_))),
    illegal(PlanAxis::ToSize, &["to"], "the destination's length of 0 or max+1 is illegal",
        |_, case| matches!(case.to, Some(Destination::Image { size: Some(size), .. }) if is_out_of_range(size))),
    illegal(PlanAxis::ToSize, &["to"], "the destination cannot have the source's mip levels",
        |_, case| has_mips(case) && largest_destination(case).is_some_and(|to| !fit::has_level_count(case, to) || !fit::has_level(case, to))),
    untestable(PlanAxis::ToOrigin, &["to"], "the destination's origin needs one part for each axis of its image type",
        |partial, case| matches!(partial.chosen.on(PlanAxis::ToOrigin).value, Value::Origin(_, parts)
            if case.to_image().is_some_and(|(image, _)| parts != image.axes().len()))),
    illegal(PlanAxis::ToOrigin, &["to", "region"], "the region is outside the destination",
        |_, case| fit::destination_region(case).is_some_and(|region| largest_destination(case).is_some_and(|to| !fit::holds_region(case, to, region)))),
    illegal(PlanAxis::ToOrigin, &["region", "size", "to"], "RAW widths and x origins must be whole groups of pixels",
        |_, case| !fit::keeps_groups(case)),

    // Pinned values.
    untestable(PlanAxis::Op, &["expect"], "`expect` needs one colour for each of `at`",
        |_, case| case.op == Op::Read && ![0, case.pinned.at.len()].contains(&case.pinned.expect.len())),
    untestable(PlanAxis::Op, &["expect"], "a read's `expect` needs [r, g, b, a], or [depth]",
        |_, case| case.op == Op::Read && case.pinned.expect.iter().any(|color| as_color(color).is_none())),
    untestable(PlanAxis::Op, &["expect"], "`expect` needs one stored texel for each of `colors`",
        |_, case| case.op != Op::Read && ![0, case.pinned.colors.len()].contains(&case.pinned.expect.len())),
    untestable(PlanAxis::Op, &["colors"], "with `at`, `colors` needs one colour, or one for each coordinate",
        |partial, _| partial.pins.at.is_some() && ![0, 1, partial.pins.values.at.len()].contains(&partial.pins.values.colors.len())),
    untestable(PlanAxis::Op, &["at"], "a write needs `at` to be whole numbers, and all different",
        |partial, case| case.op == Op::Write && partial.pins.at.as_ref().is_some_and(|at| !at.whole || !at.distinct)),
    untestable(PlanAxis::Image, &["at"], "`at` needs one component for each axis of the image type",
        |partial, case| partial.pins.at.as_ref().is_some_and(|at| at.ends.len() != case.image.axes().len())),
    untestable(PlanAxis::Access, &["texels"], "a value of `texels` does not fit the format",
        |_, case| fit::unstorable(&case.pinned.texels, case.format.like).is_some())
        .with_example(|case| format!("{} cannot store {}; it holds codes, unless it is HALF_FLOAT or FLOAT", case.format.like, fit::unstorable(&case.pinned.texels, case.format.like).unwrap_or_default())),
    untestable(PlanAxis::Access, &["colors"], "a value of `colors` does not fit the format's built-ins",
        |partial, case| !fit::colors_fit(partial.pins.values.colors.as_flattened(), case.format.like)),
    untestable(PlanAxis::Access, &["expect"], "a value of `expect` does not fit the format's built-ins",
        |_, case| case.op == Op::Read && !case.pinned.expect.iter().all(|color| fit::colors_fit(color, case.format.like))),
    untestable(PlanAxis::Access, &["expect"], "a stored texel of `expect` needs a value that fits each channel",
        |_, case| case.op != Op::Read && case.pinned.expect.iter().any(|texel| texel.len() != case.format.like.channels() || fit::unstorable(texel, case.format.like).is_some()))
        .with_example(|case| format!("{} has {} in memory order; they hold codes, unless it is HALF_FLOAT or FLOAT", case.format.like, count(case.format.like.channels(), "channel"))),
    untestable(PlanAxis::Coords, &["at"], "integer coordinates need `at` to be whole numbers",
        |partial, case| case.coords == Coords::Int && partial.pins.at.as_ref().is_some_and(|at| !at.whole)),
    untestable(PlanAxis::MipFilter, &["texels"], "a linear filter over infinity or NaN is undefined",
        |partial, case| partial.pins.has_non_finite_texel && case.may_blend()),
    untestable(PlanAxis::Size, &["texels"], "`texels` needs a fixed size and a fixed number of levels",
        |partial, case| !partial.pins.values.texels.is_empty() && fit::channel_values(case).is_none()),
    untestable(PlanAxis::Size, &["texels"], "`texels` needs one value for each channel of each texel",
        |partial, case| matches!(partial.pins.values.texels.len(), count @ 1.. if Some(count) != fit::channel_values(case)))
        .with_example(|case| format!("it has {}, and {} of {} needs {}", case.pinned.texels.len(), largest(case), case.format.like, fit::channel_values(case).unwrap_or_default())),
    untestable(PlanAxis::Size, &["colors"], "a write has more `colors` than texels",
        |partial, case| case.op == Op::Write && partial.pins.at.is_none() && fit::fixed(case).is_some_and(|shape| partial.pins.values.colors.len() > shape.texels())),
    untestable(PlanAxis::Size, &["at"], "a normalized coordinate of `at` is too far out for an int",
        |partial, case| partial.pins.at.as_ref().is_some_and(|at| at.overflows(case))),
    untestable(PlanAxis::Level, &["at"], "without an addressing mode, `at` must be inside an image of a fixed size",
        |partial, case| partial.pins.at.as_ref().is_some_and(|at| fit::must_stay_inside(case) && !at.is_inside(case))),
];

/// The rules to try once `axis` is chosen.
pub fn at(axis: PlanAxis) -> &'static [&'static DropRule] {
    static BY_AXIS: LazyLock<Vec<Vec<&DropRule>>> = LazyLock::new(|| {
        let at = |&axis: &PlanAxis| RULES.iter().filter(|rule| rule.at == axis).collect();
        PlanAxis::ALL.iter().map(at).collect()
    });
    &BY_AXIS[axis as usize]
}

fn allows_format(format: Format, image: ImageType) -> bool {
    image.allows_depth() || !format.order.is_depth()
}

/// Whether the source or the destination image satisfies `like`.
fn any_image(case: &Case, like: impl Fn(ImageType, Format) -> bool) -> bool {
    like(case.image, case.format.like)
        || case.to_image().is_some_and(|(image, format)| like(image, format.like))
}

fn has_mips(case: &Case) -> bool {
    case.mips != Mips::None
}

fn converts(from: Format, to: Format) -> bool {
    let width = |format: Format| {
        format.ty.code_width().filter(|_| !format.order.is_srgb() && !format.order.is_depth())
    };
    from.class() == to.class() || width(from).is_some() && width(from) == width(to)
}

/// Whether even the largest level to be read has a filtered axis of one texel.
fn has_one_texel_axis(case: &Case) -> bool {
    let level = largest(case).level(*fit::levels(case).start());
    level.size[..case.image.filtered_axes()].contains(&1)
}

fn is_out_of_range(size: Size) -> bool {
    let bad = |length| matches!(length, Length::Fixed(0) | Length::MaxPlusOne);
    matches!(size, Size::Exact(lengths) if lengths.into_iter().any(bad))
}

/// Whether the case's short or misaligned pitch reaches the driver, and is one that it must refuse.
fn sends_illegal_pitch(case: &Case) -> bool {
    let is_created_with = case.image == ImageType::D2Buffer
        || case.mem_flags.take_pointer() && case.image != ImageType::D1Buffer;
    let has_wide_texels = Codec::new(case.format.like).bytes(1) > 1;
    match (case.pitch, case.op) {
        (Pitch::Misaligned, op) => op != Op::Transfer && is_created_with && has_wide_texels,
        (_, op) => {
            (op == Op::Transfer || is_created_with)
                && (has_wide_texels || largest(case).size[0] > 1)
        }
    }
}
