//! Takes axes back to their defaults, and drops the keys that the fault does not need.

use super::crop;
use super::edit::{EditScope, MoveResult, edited, pins, shape};
use crate::case::Case;
use crate::plan::interface::{
    Amount, Creation, Mix, ParameterOrder, Program, Relaunch, Results, UploadFrom,
};
use crate::plan::value::{
    Access, Builtin, Coords, Destination, LocalSize, Lod, LodClamp, MemFlag, MemFlags, Mips, Op,
    Pitch, Regions, SamplerSource, TestFormat,
};
use crate::reference::{Addressing, ChannelOrder, Filter, Format};
use crate::shrink::search::Search;

type Edit = fn(&mut Case);

/// The edits that need no new kernel come first.
const RESETS: &[(EditScope, Edit)] = &[
    (EditScope::Queue, |case| case.repeat = 1),
    (EditScope::Queue, |case| case.profile = false),
    (EditScope::Queue, |case| case.pedantic = false),
    (EditScope::Host, |case| case.blocking = true),
    (EditScope::Host, |case| case.upload_from = UploadFrom::Ordinary),
    (EditScope::Host, |case| case.creation = Creation::Plain),
    (EditScope::Host, |case| case.pitch = Pitch::Tight),
    (EditScope::Host, |case| case.mem_flags = MemFlags::default()),
    (EditScope::All, |case| case.lod_clamp = LodClamp::None),
    (EditScope::All, |case| case.mip_filter = Filter::Nearest),
    (EditScope::All, |case| case.filter = Filter::Nearest),
    (EditScope::All, clamp_to_edge),
    (EditScope::All, whole_region),
    (EditScope::All, like_the_source),
    (EditScope::All, without_mips),
    (EditScope::All, |case| case.relaunch = Relaunch::None),
    (EditScope::All, |case| (case.images, case.mix) = (Amount::ONE, Mix::None)),
    (EditScope::All, |case| case.mix = Mix::None),
    (EditScope::All, |case| case.mix = case.mix.min(Mix::Formats)),
    (EditScope::All, |case| case.mix = case.mix.min(Mix::Types)),
    (EditScope::All, |case| case.samplers = Amount::ONE),
    (EditScope::All, |case| case.results = Results::Buffer),
    (EditScope::All, |case| case.parameters = ParameterOrder::First),
    (EditScope::Host, |case| case.program = Program::Source),
    (EditScope::All, |case| case.local_size = LocalSize::Fixed),
    (EditScope::All, |case| case.build_options.clear()),
    (EditScope::All, |case| case.requires.clear()),
    (EditScope::All, |case| case.builtin = Builtin::Native),
    (EditScope::All, one_way_access),
    (EditScope::All, sampler_argument),
    (EditScope::All, float_coordinates),
    (EditScope::All, explicit_lod),
];

pub fn reset(search: &mut Search) -> MoveResult {
    for &(needed, edit) in RESETS {
        apply(search, needed, edit)?;
    }
    for flag in search.best().case.mem_flags.iter() {
        let others = |flags: MemFlags| flags.iter().filter(|&own: &MemFlag| own != flag).collect();
        apply(search, EditScope::Host, |case| case.mem_flags = others(case.mem_flags))?;
    }
    Ok(())
}

fn apply(search: &mut Search, needed: EditScope, edit: impl FnOnce(&mut Case)) -> MoveResult {
    let case = &search.best().case;
    let candidate = (EditScope::of(case) >= needed).then(|| edited(case, edit));
    search.attempt(candidate).map(drop)
}

/// Drops the test's own template and `expect`, if the bundled kernel and the reference show the
/// fault too.
pub fn drop_template_and_expect(search: &mut Search) -> MoveResult {
    let case = &search.best().case;
    if EditScope::of(case) != EditScope::Host {
        return Ok(());
    }
    let candidate = edited(case, |case| {
        (case.template, case.vars) = (None, Default::default());
        pins(case).expect.clear();
    });
    search.attempt([candidate]).map(drop)
}

/// Moves a case with several faults to RGBA, if it has fewer there.
pub fn try_rgba(search: &mut Search) -> MoveResult {
    let faults = search.best().faults().len();
    let candidate = edited(&search.best().case, |case| {
        let like = Format::new(ChannelOrder::Rgba, case.format.like.ty);
        let rgba = TestFormat { like, codes: like.into() };
        if let Some(Destination::Image { format, .. }) = &mut case.to
            && *format == case.format
        {
            *format = rgba;
        }
        case.format = rgba;
        pins(case).texels.clear();
    });
    if faults > 1
        && let Some(failing) = search.try_candidate(&candidate)?
        && failing.faults().len() < faults
    {
        search.keep(failing);
    }
    Ok(())
}

fn clamp_to_edge(case: &mut Case) {
    if case.sampler != SamplerSource::None {
        case.addressing = Addressing::ClampToEdge;
    }
}

fn whole_region(case: &mut Case) {
    if case.region == Regions::Random {
        case.region = Regions::Whole;
    }
}

fn like_the_source(case: &mut Case) {
    if let Some(Destination::Image { image, format, size, origin }) = &mut case.to
        && (*image, *format) != (case.image, case.format)
    {
        (*image, *format, *size, *origin) = (case.image, case.format, None, None);
    }
}

fn without_mips(case: &mut Case) {
    *case = crop::with_mips(case, Mips::None);
    (case.mip_filter, case.lod, case.lod_clamp) = (Filter::Nearest, Lod::Integer, LodClamp::None);
}

fn one_way_access(case: &mut Case) {
    if case.access == Access::ReadWrite {
        case.access = if case.op == Op::Write { Access::WriteOnly } else { Access::ReadOnly };
    }
}

fn sampler_argument(case: &mut Case) {
    if case.sampler == SamplerSource::None {
        case.addressing = Addressing::ClampToEdge;
    }
    case.sampler = SamplerSource::Argument;
}

fn float_coordinates(case: &mut Case) {
    if case.coords == Coords::Normalized
        && let Some(shape) = shape(case)
    {
        let filtered = &shape.size[..case.image.filtered_axes()];
        for at in &mut pins(case).at {
            at.iter_mut().zip(filtered).for_each(|(part, &length)| {
                *part = crop::short_float(part.0 * length as f64);
            });
        }
    }
    case.coords = Coords::Float;
}

fn explicit_lod(case: &mut Case) {
    if case.lod == Lod::Gradient {
        case.lod = Lod::Fractional;
    }
}
