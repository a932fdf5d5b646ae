//! The second image of a copy or a conversion.

use std::array::from_fn;

use super::bench::{Bench, Step};
use super::shapes::{self, Turn};
use super::target::{Recipe, Target};
use crate::plan::value::{Data, Destination, Size};
use crate::reference::{Floats, Shape};

/// What the case's `to` comes to beside this turn's source; `None` if it is a buffer.
pub fn recipe(bench: &mut Bench, turn: &Turn) -> Option<Recipe> {
    let (case, setting) = (bench.case, bench.setting);
    let Destination::Image { image, format, .. } = case.to? else { return None };
    let shape = match turn.to {
        Some(shape) => shape,
        None => {
            let limits = setting.device.max_size(image);
            let mut room = shapes::memory_bound(case, setting).0;
            // An axis that the source lacks is short, but has room for an origin.
            let length = |axis: usize| {
                let is_new =
                    axis >= case.image.axes().len() && !matches!(case.size, Size::Exact(_));
                let wanted =
                    if is_new { bench.random.within(2..=5) } else { turn.shape.size[axis] };
                let length = wanted.min(limits[axis]).min(room).max(1);
                room /= length;
                length
            };
            Shape::new(image, from_fn(length))
        }
    };
    let allows_mips = !image.is_buffer() && !format.like.order.is_depth();
    let levels = if allows_mips { turn.levels.min(shape.full_levels()) } else { 1 };
    Some(Recipe { shape, levels, format, usage: case.destination_usage() })
}

/// The origin that the case pins in its destination.
pub fn origin(bench: &Bench) -> Option<[usize; 3]> {
    match bench.case.to? {
        Destination::Image { origin, .. } => origin,
        Destination::Buffer => None,
    }
}

/// Creates the destination, full of texels of its own.
pub fn create(bench: &mut Bench, recipe: &Recipe) -> Step<Target> {
    let data = if bench.case.data == Data::Plain { Data::Plain } else { Data::Random };
    let image = recipe.image(bench, data, Floats::Any);
    Target::new(bench, recipe, image)
}
