//! `query` and `formats`: questions about images, samplers and kernels, and about the device.

use std::rc::Rc;

use super::arguments;
use super::builder::{OpResult, Steps};
use super::images::ImageSpec;
use super::shapes::Variant;
use crate::case::{ANY_FORMAT, Case, SamplerModes};
use crate::device::ErrorCode;
use crate::kernel::{self, KernelQuery};
use crate::plan::interface::{Creation, Subject};
use crate::plan::value::{Data, MemFlag, Mips, Pitch, Size};
use crate::program::{Action, Kernel, MemoryObject, Query};
use crate::reference::{Filter, ImageType, Shape, Usage};

pub fn run(steps: &mut Steps, variant: &Variant) -> OpResult {
    let case = steps.case;
    match case.subject {
        Subject::Image => image(steps, variant),
        // The others do not depend on the size.
        _ if variant.index > 0 => Ok(()),
        Subject::Samplers => samplers(steps),
        Subject::Parameters => {
            let parameters = kernel::object_parameters(case, &steps.setting.device);
            let query = Query::Parameters(steps.source(), parameters);
            steps.emit_tested(Action::Query(query))
        }
        Subject::Context | Subject::Destructors => {
            let image = steps.describe(&steps.source_spec(variant), case.pitch);
            let query = if case.subject == Subject::Context {
                Query::ContextReferences
            } else {
                Query::Destructors
            };
            steps.emit_tested(Action::Query(query(image)))
        }
    }
}

/// The host and a kernel ask about an image.
fn image(steps: &mut Steps, variant: &Variant) -> OpResult {
    arguments::run(steps, variant, &steps.pinned_or(Data::Plain), &|steps, targets| {
        let object = Rc::clone(&targets[0].images[0]);
        steps.emit_tested(Action::Query(Query::Object {
            object,
            has_parent: true,
            mappings: Some(0),
        }))?;
        let queries = KernelQuery::all(variant.shape.image, steps.case.mips != Mips::None);
        steps.launch(&targets[0], Kernel::Query(queries))
    })
}

/// Every legal sampler is created, and then asked about. With mips, each has their properties too.
fn samplers(steps: &mut Steps) -> OpResult {
    let (creation, mut created) = (steps.case.creation, Vec::new());
    for modes in SamplerModes::all() {
        let (id, mut sampler) = (steps.id(), arguments::with_modes(modes));
        if steps.case.mips != Mips::None && sampler.normalized {
            (sampler.mip_filter, sampler.lod_clamp) = (Filter::Linear, [0.5, 2.0]);
        }
        steps.emit(Action::CreateSampler(id, sampler, creation))?;
        created.push((id, sampler));
    }
    created.into_iter().try_for_each(|(id, sampler)| {
        steps.emit_tested(Action::Query(Query::Sampler(id, sampler, creation)))?;
        steps.emit(Action::ReleaseSampler(id))
    })
}

/// An image of a format without a name is created empty, and the host asks about it.
pub fn without_model(steps: &mut Steps, variant: &Variant) -> OpResult {
    // Packed and planar YUV formats need such lengths, and the planar ones this flag.
    let mut spec = steps.source_spec(variant);
    if !matches!(steps.case.size, Size::Exact(_)) {
        let filtered = &mut spec.shape.size[..variant.shape.image.filtered_axes()];
        filtered.iter_mut().for_each(|length| *length = (*length / 4).max(1) * 4);
    }
    let image = steps.describe(&spec, Pitch::Tight);
    let has_host_flag = !image.host_may_read() || !image.host_may_write();
    let flags = if has_host_flag { image.flags } else { image.flags.with(MemFlag::HostNoAccess) };
    let image = Rc::new(MemoryObject { flags, ..(*image).clone() });
    steps.create_objects(&image, None)?;
    steps.emit_tested(Action::Query(Query::WithoutModel(Rc::clone(&image))))?;
    steps.release(&image)
}

/// The device lists what it must, and its limits reach the required minimums.
pub fn formats(steps: &mut Steps) -> OpResult {
    let Case { image, format, .. } = *steps.case;
    for &usage in Usage::ALL {
        if steps.setting.device.must_list(format.like, image, usage) {
            steps.emit_tested(Action::Query(Query::Format(image, usage, format.codes)))?;
        }
    }
    steps.emit_tested(Action::Query(Query::Limits(image)))?;
    // The features are checked once, with the format that every device has.
    if image != ImageType::D2 || format.like != ANY_FORMAT {
        return Ok(());
    }
    steps.emit_tested(Action::Query(Query::Features))?;
    let device = &steps.setting.device;
    if device.version[0] < 3 || device.supports(ImageType::D2Buffer, Usage::ReadOnly) {
        return Ok(());
    }
    // [API: Creating 2D Images From Buffers]
    let shape = Shape::new(ImageType::D2Buffer, [4, 4, 1]);
    let image = steps
        .describe(&ImageSpec { shape, levels: 1, format, usage: Usage::ReadOnly }, Pitch::Tight);
    image
        .parent()
        .into_iter()
        .try_for_each(|buffer| steps.emit(Action::Create(Rc::clone(buffer), None)))?;
    [Creation::Plain, Creation::Defaults].into_iter().try_for_each(|creation| {
        let image = Rc::new(MemoryObject { id: steps.id(), creation, ..(*image).clone() });
        let errors = Vec::from_iter(ErrorCode::named("invalid_operation"));
        steps.attempt_expecting(errors, |steps| steps.emit(Action::Create(image, None)))
    })
}
