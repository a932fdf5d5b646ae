//! Brings sizes, origins, pitches and counts down as far as the fault allows.

use super::crop::{self, Keep};
use super::edit::{EditScope, MoveResult, edited, pins, shape};
use super::pin;
use crate::case::Case;
use crate::plan::interface::Amount;
use crate::plan::value::{Destination, Length, Level, Mips, Pitch, Regions, Size};
use crate::shrink::search::Search;
use crate::shrink::search::SearchStop;

/// Gives access to one number in a case, for an axis.
type NumberField = fn(&mut Case, usize) -> Option<&mut usize>;

/// Each with its least value.
const FIELDS: &[(usize, NumberField)] = &[
    (1, |case, axis| match &mut case.region {
        Regions::Exact(region) => Some(&mut region.size[axis]),
        _ => None,
    }),
    (0, |case, axis| match &mut case.region {
        Regions::Exact(region) => Some(&mut region.origin[axis]),
        _ => None,
    }),
    (0, |case, axis| match &mut case.to {
        Some(Destination::Image { origin: Some(origin), .. }) => Some(&mut origin[axis]),
        _ => None,
    }),
    (1, |case, axis| match &mut case.to {
        Some(Destination::Image { size: Some(Size::Exact(lengths)), .. }) => {
            if let Length::Fixed(length) = &mut lengths[axis] { Some(length) } else { None }
        }
        _ => None,
    }),
    (0, |case, axis| match &mut case.pitch {
        Pitch::Extra { row, slice } => [row, slice].into_iter().nth(axis),
        _ => None,
    }),
];

/// The number of images, and then of samplers.
const ARGUMENTS: NumberField =
    |case, axis| match [&mut case.images, &mut case.samplers].into_iter().nth(axis)? {
        Amount::Exactly(count) => Some(count),
        Amount::Max => None,
    };

pub fn lower_all(search: &mut Search) -> MoveResult {
    lower_levels(search)?;
    lower_size(search)?;
    FIELDS.iter().try_for_each(|&(least, field)| lower_field(search, least, field))
}

pub fn lower_arguments(search: &mut Search) -> MoveResult {
    lower_field(search, 1, ARGUMENTS)
}

fn lower_field(search: &mut Search, least: usize, field: NumberField) -> MoveResult {
    for axis in 0..3 {
        let Some(&mut now) = field(&mut search.best().case.clone(), axis) else { continue };
        lower(least, now, |value| {
            let set = |case: &mut Case| field(case, axis).into_iter().for_each(|it| *it = value);
            search.attempt([edited(&search.best().case, set)])
        })?;
    }
    Ok(())
}

fn lower_levels(search: &mut Search) -> MoveResult {
    if let Level::Number(now) = search.best().case.level {
        lower(0, now as usize, |level| {
            let level = Level::Number(level as u32);
            search.attempt([Case { level, ..search.best().case.clone() }])
        })?;
    }
    lower(2, crop::levels(&search.best().case).len(), |count| {
        search.attempt([crop::with_mips(&search.best().case, Mips::Count(count as u32))])
    })
}

pub fn lower_size(search: &mut Search) -> MoveResult {
    let size = |search: &Search| shape(&search.best().case).map_or([1; 3], |shape| shape.size);
    // Cut all axes at once first, which avoids slow runs on an image that is still long on the
    // other axes.
    for most in [1, 2, 4, 16] {
        let smaller = size(search).map(|length| length.min(most));
        if smaller == size(search) || resize(search, smaller)? {
            break;
        }
    }
    for axis in 0..3 {
        lower(1, size(search)[axis], |length| {
            let mut smaller = size(search);
            smaller[axis] = length;
            resize(search, smaller)
        })?;
    }
    Ok(())
}

fn resize(search: &mut Search, size: [usize; 3]) -> Result<bool, SearchStop> {
    let level = search.best().witness().map_or(0, |witness| witness.level);
    let old = &search.best().case;
    let [start, end] = [Keep::Start, Keep::End].map(|keep| crop::resized(old, size, level, keep));
    let is_placed = !old.pinned.at.is_empty() || matches!(old.region, Regions::Exact(_));
    let may_unpin = is_placed && EditScope::of(old) == EditScope::All;
    let unpinned = edited(&start, |case| {
        (case.jitter, case.region) = (search.first().case.jitter, Regions::Random);
        pins(case).at.clear();
        if let Some(Destination::Image { origin, .. }) = &mut case.to {
            *origin = None;
        }
    });
    if search.attempt([start, end])? {
        return Ok(true);
    }
    // The fault may show at another place in the smaller image.
    let found = if may_unpin { search.try_candidate(&unpinned)? } else { None };
    let mut placed = found.as_ref().map(pin::place).unwrap_or_default();
    placed.retain(|case| !case.pinned.at.is_empty() || matches!(case.region, Regions::Exact(_)));
    search.attempt(placed)
}

/// Looks for the lowest value from `least` that `holds`, given that `now` does. Faults gather at
/// the smallest values and around powers of two, so those come before a bisection.
fn lower(
    least: usize,
    now: usize,
    mut holds: impl FnMut(usize) -> Result<bool, SearchStop>,
) -> MoveResult {
    let powers = (3..usize::BITS).flat_map(|power| [1 << power, (1 << power) + 1]);
    let (mut low, mut high) = (least, now);
    for value in (least..=5).chain(powers).take_while(|&value| value < now) {
        if holds(value)? {
            high = value;
            break;
        }
        low = value + 1;
    }
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle)? { high = middle } else { low = middle + 1 }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lowest(now: usize, holds: impl Fn(usize) -> bool) -> usize {
        let mut best = now;
        let ending = lower(1, now, |value| {
            best = if holds(value) { value } else { best };
            Ok(holds(value))
        });
        assert!(ending.is_ok());
        best
    }

    #[test]
    fn a_threshold_is_found_exactly_and_so_is_a_lone_power_of_two() {
        for threshold in [1, 2, 6, 1000, 8193, 16384] {
            assert_eq!(lowest(16384, |value| value >= threshold), threshold);
        }
        assert_eq!(lowest(16384, |value| value == 257), 257);
    }
}
