//! Cases with `expect_error`. Illegal values reach the driver, which must refuse them.
//!
//! The model cannot hold an illegal image or region, so nothing is uploaded for these steps, and
//! nothing that they leave is checked.

use super::builder::{OpResult, Steps};
use super::images::ImageSpec;
use super::shapes::{self, Variant};
use super::support;
use crate::plan::interface::ArgumentError;
use crate::plan::value::{Level, Mips, Op, Pitch, Regions};
use crate::program::{Action, MapMode, Object, Route, Transfer};
use crate::reference::Region;

/// `operation` yields the steps that the case would have without `expect_error`.
pub fn run(steps: &mut Steps, operation: fn(&mut Steps) -> OpResult) -> OpResult {
    let (case, setting) = (steps.case, steps.setting);
    if case.argument != ArgumentError::Right {
        return operation(steps);
    }
    let shape = shapes::shapes(case, setting, case.image, case.size, &mut steps.random)[0];
    let levels = match case.mips {
        Mips::None => 1,
        Mips::Count(count) => count,
        Mips::Full | Mips::Random => shape.full_levels(),
    };
    let to = shapes::destinations(case, setting, &mut steps.random).first().copied();
    let variant = Variant { shape, levels, to, index: 0, count: 1 };
    steps.emit(Action::Begin(shape, levels))?;
    let (source, destination) = (steps.source_spec(&variant), steps.destination(&variant));
    let specs = Vec::from_iter([source].into_iter().chain(destination.map(|(spec, _)| spec)));
    if matches!(case.op, Op::Transfer | Op::Copy | Op::Fill | Op::Map) {
        for action in host_commands(steps, &specs, destination.and_then(|(_, origin)| origin))? {
            steps.attempt(|steps| steps.emit(action))?;
        }
        return steps.emit(Action::Finish);
    }
    // Such flags are refused only when the image becomes the kernel's argument.
    let is_refused_late = case.flag_forbids_access() && !case.mem_flags.contradict();
    let is_supported = |&ImageSpec { shape, format, usage, .. }: &ImageSpec| {
        shape.whole().fits(setting.device.max_size(shape.image))
            && setting.device.formats(shape.image, usage).contains(&format.codes)
    };
    let can_create = (!case.is_illegal || is_refused_late) && specs.iter().all(is_supported);
    if can_create && case.op != Op::Create {
        return steps.attempt(operation);
    }
    steps.attempt(|steps| specs.iter().try_for_each(|spec| create(steps, spec).map(drop)))
}

/// Creates the images, and returns the commands that must each be refused.
fn host_commands(
    steps: &mut Steps,
    specs: &[ImageSpec],
    origin: Option<[usize; 3]>,
) -> OpResult<Vec<Action>> {
    let (case, image) = (steps.case, create(steps, &specs[0])?);
    let level = if let Level::Number(level) = case.level { level } else { image.levels() - 1 };
    let place = match case.region {
        Regions::Exact(region) => image.at(level, region),
        _ => image.whole(level),
    };
    let mut transfer = steps.transfer(&place, Route::Image, case.pitch);
    transfer.layout = transfer.layout.aligned(4096, steps.is_page_aligned);
    let [write, read] = match (case.op, specs.get(1)) {
        (Op::Fill, _) => return Ok(vec![Action::Fill(place, [0; 4])]),
        (Op::Copy, Some(to)) => {
            // Only a copy within one image can overlap.
            let is_within = support::expects(case, "mem_copy_overlap");
            let other = if is_within { image } else { create(steps, to)? };
            let origin = origin.unwrap_or(place.region.origin);
            let to = other.at(level, Region { origin, ..place.region });
            return Ok(vec![Action::Copy(place, to)]);
        }
        (Op::Copy, None) => {
            let staged = Transfer { route: Route::Staging, ..transfer };
            return Ok(vec![Action::Download(staged.clone()), Action::Upload(staged, None)]);
        }
        (Op::Map, _) => {
            [MapMode::Write, MapMode::Read].map(|mode| Action::Map(place.clone(), mode))
        }
        _ => [Action::Upload(transfer.clone(), None), Action::Download(transfer)],
    };
    // Where the flags forbid one direction, only that one must fail.
    Ok(match (image.host_may_write(), image.host_may_read()) {
        (false, true) => vec![write],
        (true, false) => vec![read],
        _ => vec![write, read],
    })
}

/// Creates an image without filling it. A transfer's pitch is for the transfer alone.
fn create(steps: &mut Steps, spec: &ImageSpec) -> OpResult<Object> {
    let pitch = if steps.case.op == Op::Transfer { Pitch::Tight } else { steps.case.pitch };
    let image = steps.describe(spec, pitch);
    steps.create_objects(&image, None).map(|()| image)
}
