//! `convert`: a kernel reads one image and writes another.

use std::array::from_fn;
use std::rc::Rc;

use super::arguments;
use super::builder::{OpResult, Steps, Target};
use super::setting::BATCH;
use super::shapes::Variant;
use crate::case::SamplerModes;
use crate::program::{Convert, Kernel};
use crate::reference::Region;

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    let Some((spec, origin)) = steps.destination(variant) else { return Ok(()) };
    let source = steps.create_source(variant, case.data, steps.floats())?;
    let (pair, origin) = ([source, steps.create_destination(&spec)?], origin.unwrap_or_default());
    let target = Target {
        case: case.clone(),
        images: pair.to_vec(),
        sampler: arguments::with_modes(SamplerModes::NONE),
        selected: None,
        arguments: Rc::new(arguments::arguments(steps, pair.to_vec())?),
    };
    for level in variant.tested_levels(case).filter(|&level| level < spec.levels) {
        let [from, to] = [variant.shape, spec.shape].map(|shape| shape.level(level).size);
        let size = from_fn(|axis| from[axis].min(to[axis].saturating_sub(origin[axis])));
        let converted = Some(Region { origin: [0; 3], size }).filter(|region| region.texels() > 0);
        for tile in converted.into_iter().flat_map(|region| region.tiles(BATCH)) {
            steps.launch(
                &target,
                Kernel::Convert(Convert { level, tile, shift: origin.map(usize::cast_signed) }),
            )?;
        }
    }
    for level in (0..spec.levels).map(|level| pair[1].whole(level)) {
        level.tiles(BATCH).try_for_each(|tile| steps.check_place(&tile, None))?;
    }
    pair.iter().try_for_each(|image| steps.release(image))
}
