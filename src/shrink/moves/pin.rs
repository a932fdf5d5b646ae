//! Pins what a case left open to the values at which it failed.

use super::crop;
use super::edit::{EditScope, MoveResult, edited, exact, may_resize, pins, shape, with_plain_data};
use crate::case::Case;
use crate::ops::{self, Setting};
use crate::outcome::Witness;
use crate::plan::interface::Amount;
use crate::plan::value::{
    Data, Destination, Level, Lod, LodClamp, Mips, Number, Op, Pitch, Regions, Size,
};
use crate::program::Action;
use crate::reference::Class;
use crate::shrink::search::{FailingCase, Search};

/// Replaces `random`, `small`, `edges` or `max` by one exact size.
pub fn size(search: &mut Search) -> MoveResult {
    let FailingCase { case, seed, .. } = search.best().clone();
    let is_illegal_size =
        EditScope::of(&case) == EditScope::Queue && matches!(case.size, Size::Exact(_));
    if shape(&case).is_some() || is_illegal_size {
        return Ok(());
    }
    let Some(witness) = search.best().witness().cloned() else {
        // A crash leaves no witness. Most need no more than a texel or a few.
        let tiny = if may_resize(search) { &[1, 4][..] } else { &[] };
        let tiny = tiny.iter().map(|&length| crop::cube(case.image, length));
        let sizes = tiny.chain(created_sizes(&case, &Setting { seed, ..search.setting.clone() }));
        let sized = |size| Case { size: exact(size), ..case.clone() };
        let candidates = sizes.map(sized).flat_map(|case| [with_plain_data(&case), case]);
        return search.attempt(candidates).map(drop);
    };
    let sized = edited(&case, |case| {
        case.size = exact(witness.size);
        if matches!(case.mips, Mips::Full | Mips::Random) {
            case.mips = Mips::Count(witness.levels);
        }
    });
    let with_destination = edited(&sized, |case| {
        if let (Some(Destination::Image { size, .. }), Some((to, _))) = (&mut case.to, witness.to) {
            *size = Some(exact(to));
        }
    });
    // A new ID seeds new data and regions, which may miss the fault. So also try with its place
    // pinned.
    let placed = match EditScope::of(&case) {
        EditScope::All => placed(&with_destination, &witness),
        _ => Vec::new(),
    };
    search.attempt([sized, with_destination].into_iter().chain(placed)).map(drop)
}

/// Replaces `max` images or samplers by their number.
pub fn argument_counts(search: &mut Search) -> MoveResult {
    let case = &search.best().case;
    let [images, samplers] =
        case.argument_counts(&search.setting.device).map(|it| Amount::Exactly(it.max(1)));
    let counted = Some(Case { images, samplers, ..case.clone() }).filter(|it| it != case);
    search.attempt(counted).map(drop)
}

/// The sizes of the images that a case creates, smallest first.
fn created_sizes(case: &Case, setting: &Setting) -> Vec<[usize; 3]> {
    let mut sizes = Vec::new();
    ops::yield_steps(case, setting, &mut |step| {
        if let Action::Create(image, _) = &step.action {
            sizes.extend(image.format.map(|_| image.shape.size));
        }
        Ok(())
    });
    sizes.sort_by_key(|size: &[usize; 3]| {
        size.iter().map(|&length| length as u128).product::<u128>()
    });
    sizes
}

/// The case with the place of its failure pinned, in several ways; the most pinned come first.
pub fn place(failing: &FailingCase) -> Vec<Case> {
    let placed = failing.witness().map(|witness| placed(&failing.case, witness));
    let mut placed = placed.unwrap_or_default();
    // Those after the case itself would pin less than it does.
    let own = placed.iter().position(|case| *case == failing.case);
    placed.truncate(own.unwrap_or(placed.len()));
    placed
}

/// For a fault that has no coordinate, such as a crash: the first texel alone.
pub fn first_texel(failing: &FailingCase) -> Option<Case> {
    let FailingCase { case, .. } = failing;
    let is_placed = failing.witness().is_some_and(|witness| !witness.at.is_empty());
    let witness = Witness { at: vec![0.0; case.image.axes().len()], ..Witness::default() };
    let is_open = !is_placed && case.pinned.at.is_empty();
    is_open.then(|| edited(case, |case| coordinate(case, &witness)))
}

fn placed(case: &Case, witness: &Witness) -> Vec<Case> {
    let parts: [fn(&mut Case, &Witness); _] = [color, pitch, region, coordinate];
    let pinned = |case: &Case, parts: &[fn(&mut Case, &Witness)]| {
        edited(case, |case| parts.iter().for_each(|pin| pin(case, witness)))
    };
    // The level in which a texel went wrong need not be the one that was written.
    let levels = [witness.level].into_iter().chain(0..witness.levels);
    let leveled = levels.map(|level| edited(case, |case| self::level(case, witness, level)));
    let leveled = Vec::from_iter(leveled);
    let whole = leveled.iter().map(|case| pinned(case, &parts));
    let singly = parts.map(|part| pinned(case, &[part])).into_iter().chain(leveled.clone());
    whole.chain(singly.filter(|candidate| candidate != case)).collect()
}

fn level(case: &mut Case, witness: &Witness, level: u32) {
    match witness.lod {
        _ if case.mips == Mips::None => {}
        Some(lod) if case.lod != Lod::Gradient => {
            (case.lod, case.level) = (Lod::Number(lod), Level::Each);
        }
        _ if matches!(case.level, Level::Number(_)) => {}
        _ => case.level = Level::Number(level),
    }
    if let (LodClamp::Random, Some([min, max])) = (case.lod_clamp, witness.lod_clamp) {
        case.lod_clamp = LodClamp::Range { min, max };
    }
}

pub fn coordinate(case: &mut Case, witness: &Witness) {
    if matches!(case.op, Op::Read | Op::Write) && !witness.at.is_empty() {
        pins(case).at = vec![witness.at.iter().map(|&part| crop::short_float(part)).collect()];
        case.jitter = false;
    }
}

fn color(case: &mut Case, witness: &Witness) {
    let class = case.format.like.class();
    let number = |bits| match class {
        Class::Float => crop::short_float(class.number(bits)),
        _ => Number(class.number(bits)),
    };
    if let (Op::Write | Op::Fill, Some(color)) = (case.op, witness.color) {
        pins(case).colors = vec![color.map(number)];
        case.data = Data::Plain;
    }
}

fn pitch(case: &mut Case, witness: &Witness) {
    if let (Pitch::Padded, Some([row, slice])) = (case.pitch, witness.pitch) {
        case.pitch = Pitch::Extra { row, slice };
    }
}

fn region(case: &mut Case, witness: &Witness) {
    let Some(region) = witness.region else { return };
    case.region = Regions::Exact(region);
    if let (Some(Destination::Image { origin, .. }), Some((_, to))) = (&mut case.to, witness.to)
        && origin.unwrap_or(region.origin) != to
    {
        *origin = Some(to);
    }
}
