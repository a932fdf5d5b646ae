//! Changes a case's size or levels, and adjusts its pinned texels, coordinates and regions to
//! match.

use std::array::from_fn;

use super::edit::{edited, exact, pins, shape};
use crate::case::Case;
use crate::plan::value::{Coords, Destination, Level, Mips, Number, Op, Regions};
use crate::reference::{ImageType, Shape};

/// Which end of an axis is kept when it is cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Start,
    End,
}

/// A size with `length` on each of the image type's axes.
pub fn cube(image: ImageType, length: usize) -> [usize; 3] {
    from_fn(|axis| if axis < image.axes().len() { length } else { 1 })
}

/// The shortest number that stands for the same `float`.
pub fn short_float(number: f64) -> Number {
    Number((number as f32).to_string().parse().unwrap_or(number))
}

/// The shape of each level.
pub fn levels(case: &Case) -> Vec<Shape> {
    let Some(shape) = shape(case) else { return Vec::new() };
    let count = match case.mips {
        Mips::None => 1,
        Mips::Count(count) => count,
        Mips::Full | Mips::Random => shape.full_levels(),
    };
    (0..count).map(|level| shape.level(level)).collect()
}

pub fn with_mips(case: &Case, mips: Mips) -> Case {
    edited(case, |case| {
        case.mips = mips;
        let levels = levels(case);
        case.level = match case.level {
            _ if mips == Mips::None => Level::Each,
            Level::Number(level) => Level::Number(level.min(levels.len().max(1) as u32 - 1)),
            level => level,
        };
        let texels: usize = levels.iter().map(|shape| shape.texels()).sum();
        let values = texels * case.format.like.channels();
        pins(case).texels.truncate(values);
    })
}

/// The case cut down to `size`. `level` is the one whose pixels its positions are in.
pub fn resized(old: &Case, size: [usize; 3], level: u32, keep: Keep) -> Case {
    let (from, to) =
        (shape(old).unwrap_or(Shape::new(old.image, size)), Shape::new(old.image, size));
    let mips = match old.mips {
        Mips::Count(count) => Mips::Count(count.min(to.full_levels())),
        mips => mips,
    };
    let mut new = with_mips(&Case { size: exact(size), ..old.clone() }, mips);
    pins(&mut new).texels = texels(old, &levels(&new), keep);

    let cuts = Cut::between(from.level(level), to.level(level), keep);
    let is_normalized = old.op == Op::Read && old.coords == Coords::Normalized;
    for at in &mut pins(&mut new).at {
        for (axis, (part, cut)) in at.iter_mut().zip(cuts).enumerate() {
            *part = match is_normalized && axis < old.image.filtered_axes() {
                _ if cut.from == cut.to => *part,
                true => short_float(cut.position(part.0 * cut.from as f64) / cut.to as f64),
                false => short_float(cut.position(part.0)),
            };
        }
    }
    if let Regions::Exact(region) = &mut new.region {
        region.size = from_fn(|axis| region.size[axis].min(cuts[axis].to));
        let size = region.size;
        let moved = |origin: [usize; 3]| from_fn(|axis| cuts[axis].start(origin[axis], size[axis]));
        region.origin = moved(region.origin);
        if let Some(Destination::Image { size: None, origin: Some(origin), .. }) = &mut new.to {
            *origin = moved(*origin);
        }
    }
    new
}

/// The case, whose image has `shape`, cut down to the texels that a read `at` a place may touch.
pub fn around(case: &Case, shape: Shape, at: &[f64]) -> Case {
    let ends: [usize; 3] = from_fn(|axis| {
        let is_scaled = case.coords == Coords::Normalized && axis < case.image.filtered_axes();
        let scale = if is_scaled { shape.size[axis] as f64 } else { 1.0 };
        let texel = at.get(axis).map_or(0.0, |part| part * scale) as usize;
        texel.saturating_add(2).min(shape.size[axis])
    });
    resized(&resized(case, ends, 0, Keep::Start), ends.map(|end| end.min(3)), 0, Keep::End)
}

/// The pinned texels that are left in levels of these shapes.
fn texels(old: &Case, shapes: &[Shape], keep: Keep) -> Vec<Number> {
    let (channels, mut rest) = (old.format.like.channels(), &old.pinned.texels[..]);
    let mut kept = Vec::new();
    for (from, &to) in levels(old).into_iter().zip(shapes) {
        let Some((level, after)) = rest.split_at_checked(from.texels() * channels) else { break };
        let cuts = Cut::between(from, to, keep);
        for position in (0..to.texels()).map(|index| to.position(index)) {
            let position = from_fn(|i| (position[i] + cuts[i].shift).min(from.size[i] - 1));
            kept.extend(&level[from.index(position) * channels..][..channels]);
        }
        rest = after;
    }
    kept
}

/// What becomes of one axis.
#[derive(Clone, Copy)]
struct Cut {
    from: usize,
    to: usize,
    /// How many texels go from its start.
    shift: usize,
}

impl Cut {
    fn between(from: Shape, to: Shape, keep: Keep) -> [Self; 3] {
        from_fn(|axis| {
            let (from, to) = (from.size[axis], to.size[axis]);
            Self { from, to, shift: if keep == Keep::End { from.saturating_sub(to) } else { 0 } }
        })
    }

    /// Where a run of `length` texels starts that started at `old`.
    fn start(self, old: usize, length: usize) -> usize {
        old.saturating_sub(self.shift).min(self.to.saturating_sub(length))
    }

    /// A position keeps its place within a texel, or its distance outside the image.
    fn position(self, old: f64) -> f64 {
        if old < 0.0 {
            old
        } else if old >= self.from as f64 {
            old - self.from as f64 + self.to as f64
        } else {
            self.start(old as usize, 1) as f64 + old.fract()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_keeps_its_fraction_and_its_side_of_the_image() {
        let moved = |shift| {
            [-1.25, 0.5, 8.75, 9.5, 11.0].map(|old| Cut { from: 10, to: 2, shift }.position(old))
        };
        assert_eq!(moved(0), [-1.25, 0.5, 1.75, 1.5, 3.0]);
        assert_eq!(moved(8), [-1.25, 0.5, 0.75, 1.5, 3.0]);
    }
}
