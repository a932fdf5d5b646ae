//! `fill`: a region takes one colour, and nothing else changes.

use super::builder::{OpResult, Steps};
use super::setting::BATCH;
use super::shapes::Variant;
use crate::plan::value::{Data, Regions};
use crate::program::{Action, Place, pinned_color};
use crate::reference::{Codec, Color, Floats};

/// In a larger image, checking every texel after each special colour would take too long.
const LARGEST_SWEPT: usize = 1 << 15;

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    let image = steps.create_source(variant, case.data, Floats::Any)?;
    // The special colours are shared out among the case's images.
    let mut specials = Vec::new();
    if case.pinned.colors.is_empty() && case.data != Data::Plain {
        let all = image.codec.special_colors().into_iter();
        specials.extend(all.skip(variant.index).step_by(variant.count));
    }
    for level in variant.tested_levels(case) {
        let places = variant.places(case, &image, level, &mut steps.random);
        let Some(first) = places.first() else { continue };
        let mut colors = colors(steps, &image.codec, places.len());
        if variant.shape.texels() <= LARGEST_SWEPT {
            colors.append(&mut specials);
        }
        // The whole image is the first of the random regions, and is filled only once.
        let parts = places.iter().skip(usize::from(case.region == Regions::Random)).cycle();
        for (index, (place, color)) in places.iter().chain(parts).zip(colors).enumerate() {
            // Reset the image, or repeating a pinned colour would hide a skipped fill.
            if index > 0 && !case.pinned.colors.is_empty() {
                steps.reset(&image)?;
            }
            fill(steps, place, color, &image.whole(level))?;
            for tile in steps.all_tiles(&image).iter().filter(|tile| tile.level != level) {
                steps.check_place(tile, None)?;
            }
        }
        let corner = first.tiles(16).next().expect("a place is not empty");
        specials.drain(..).try_for_each(|color| fill(steps, &corner, color, &corner))?;
    }
    steps.release(&image)
}

/// The pinned colours or else ordinary ones: at least one for each of `regions`.
fn colors(steps: &mut Steps, codec: &Codec, regions: usize) -> Vec<Color> {
    let pinned = &steps.case.pinned.colors;
    if pinned.is_empty() {
        return codec.plain_colors(regions, &mut steps.random);
    }
    let colors = pinned.iter().map(|&color| pinned_color(color, codec.format().class()));
    colors.cycle().take(pinned.len().max(regions)).collect()
}

fn fill(steps: &mut Steps, place: &Place, color: Color, checked: &Place) -> OpResult {
    steps.emit_tested(Action::Fill(place.clone(), color))?;
    checked.tiles(BATCH).try_for_each(|tile| steps.check_place(&tile, None))
}
