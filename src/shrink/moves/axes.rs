//! Takes axes back to their defaults, and drops the keys that the fault does not need.

use super::crop;
use super::edit::{Freedom, Moved, edited, pins, shape};
use crate::case::Case;
use crate::plan::value::{
    Access, Builtin, Coords, Destination, LocalSize, Lod, LodClamp, MemFlag, MemFlags, Mips, Op,
    Pitch, Regions, SamplerSource, TestFormat,
};
use crate::reference::{Addressing, ChannelOrder, Filter, Format};
use crate::shrink::Search;

type Edit = fn(&mut Case);

/// Those that cost no build come first.
const RESETS: &[(Freedom, Edit)] = &[
    (Freedom::Queue, |case| case.repeat = 1),
    (Freedom::Queue, |case| case.profile = false),
    (Freedom::Queue, |case| case.pedantic = false),
    (Freedom::Host, |case| case.blocking = true),
    (Freedom::Host, |case| case.pitch = Pitch::Tight),
    (Freedom::Host, |case| case.mem_flags = MemFlags::default()),
    (Freedom::All, |case| case.lod_clamp = LodClamp::None),
    (Freedom::All, |case| case.mip_filter = Filter::Nearest),
    (Freedom::All, |case| case.filter = Filter::Nearest),
    (Freedom::All, clamp_to_edge),
    (Freedom::All, whole_region),
    (Freedom::All, like_the_source),
    (Freedom::All, without_mips),
    (Freedom::All, |case| case.images = 1),
    (Freedom::All, |case| case.local_size = LocalSize::Fixed),
    (Freedom::All, |case| case.build_options.clear()),
    (Freedom::All, |case| case.requires.clear()),
    (Freedom::All, |case| case.builtin = Builtin::Native),
    (Freedom::All, one_way_access),
    (Freedom::All, sampler_argument),
    (Freedom::All, float_coordinates),
    (Freedom::All, explicit_lod),
];

pub fn reset(search: &mut Search) -> Moved {
    for &(needed, edit) in RESETS {
        apply(search, needed, edit)?;
    }
    for flag in search.best().case.mem_flags.iter() {
        let others = |flags: MemFlags| flags.iter().filter(|&own: &MemFlag| own != flag).collect();
        apply(search, Freedom::Host, |case| case.mem_flags = others(case.mem_flags))?;
    }
    Ok(())
}

fn apply(search: &mut Search, needed: Freedom, edit: impl FnOnce(&mut Case)) -> Moved {
    let case = &search.best().case;
    let candidate = (Freedom::of(case) >= needed).then(|| edited(case, edit));
    search.attempt(candidate).map(drop)
}

/// Leaves the case to the bundled kernel and the reference, if they show the fault as well.
pub fn drop_claims(search: &mut Search) -> Moved {
    let case = &search.best().case;
    if Freedom::of(case) != Freedom::Host {
        return Ok(());
    }
    let candidate = edited(case, |case| {
        (case.template, case.vars) = (None, Default::default());
        pins(case).expect.clear();
    });
    search.attempt([candidate]).map(drop)
}

/// Moves a case with several faults to RGBA, if it has fewer there.
pub fn isolate(search: &mut Search) -> Moved {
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
        && let Some(trial) = search.probe(&candidate)?
        && trial.faults().len() < faults
    {
        search.keep(trial);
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
                *part = crop::single(part.0 * length as f64);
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
