//! Creates a kernel's images and samplers, replaces some between launches, and releases them.

use std::array::from_fn;
use std::rc::Rc;
use std::slice;

use super::builder::{OpResult, Steps, Target};
use super::images::ImageSpec;
use super::shapes::Variant;
use crate::case::{ANY_FORMAT, Bindings, Case, ImageKind, SamplerModes};
use crate::plan::interface::{ArgumentError, Mix, Relaunch};
use crate::plan::value::{Coords, LodClamp, MemFlags, Mips, Pitch, SamplerSource, TestFormat};
use crate::program::{Action, ArgumentUpdate, KernelArguments, MemoryObject, Object, TexelSpec};
use crate::reference::{ImageType, Random, Sampler, Shape};

/// The longest that an axis is in an image that is not like the case's own.
const LONGEST_OTHER: usize = 40;
/// How many other samplers take the place of one.
const REPLACEMENTS: usize = 4;

/// Makes all launches for some arguments, and checks what they did.
pub type Launches<'f> = &'f dyn Fn(&mut Steps, &[Target]) -> OpResult;

/// A kernel's arguments, with what each of them is.
#[derive(Clone)]
struct Bound {
    bindings: Bindings,
    arguments: KernelArguments,
    /// Whether the first image and the first sampler are the case's own, which its pinned values are for.
    is_first_own: bool,
}

/// Takes the kernel through its `launches`, and through them again after each change that `relaunch`
/// asks for. Its images hold texels `like` these.
pub fn run(steps: &mut Steps, variant: &Variant, like: &TexelSpec, launches: Launches) -> OpResult {
    let case = steps.case;
    let bindings = case.bindings(&steps.setting.device);
    let mut images = Vec::new();
    for (number, &kind) in bindings.images.iter().enumerate() {
        let is_alike = number == 0 || case.mix == Mix::None;
        images.push(create_image(
            steps,
            variant,
            like,
            (!is_alike).then_some((kind, number)),
            number == 0 || !case.selects(),
        )?);
    }
    let samplers = bindings.samplers.iter().map(|&modes| create_sampler(steps, variant, modes));
    let samplers = samplers.collect::<OpResult<_>>()?;
    let arguments = KernelArguments { samplers, ..arguments(steps, images)? };
    let own = Bound { bindings, arguments, is_first_own: true };
    launches(steps, &own.targets(case))?;

    // What has taken the place of the case's own arguments stays alive, so that a stale one is named.
    let mut replacements = KernelArguments::default();
    for mut changed in changes(steps, variant, like, &own, &mut replacements)? {
        let all = [&own.arguments, &replacements];
        let KernelArguments { images, samplers, earlier_images, earlier_samplers, .. } =
            &mut changed.arguments;
        let is_passed = |image: &&Object| images.iter().any(|it| it.id == image.id);
        earlier_images
            .extend(all.iter().flat_map(|it| &it.images).filter(|it| !is_passed(it)).cloned());
        earlier_samplers.extend(
            all.iter()
                .flat_map(|it| &it.samplers)
                .filter(|it| !samplers.contains(it))
                .map(|it| it.1),
        );
        launches(steps, &changed.targets(case))?;
    }
    for arguments in [&own.arguments, &replacements] {
        arguments.sampler_ids().try_for_each(|id| steps.emit(Action::ReleaseSampler(id)))?;
        arguments.images.iter().try_for_each(|image| steps.release(image))?;
    }
    Ok(())
}

/// The arguments of each further round of launches. The last round has the case's `own` again.
fn changes(
    steps: &mut Steps,
    variant: &Variant,
    like: &TexelSpec,
    own: &Bound,
    replacements: &mut KernelArguments,
) -> OpResult<Vec<Bound>> {
    let (case, device) = (steps.case, &steps.setting.device);
    let mut rounds = Vec::new();
    if case.relaunch == Relaunch::Clone {
        rounds.push(own.clone());
    }
    if matches!(case.relaunch, Relaunch::Image | Relaunch::Clone | Relaunch::Update) {
        // First only the image's handle changes. Then its size and format do too, as far as the
        // kernel's type and built-ins allow.
        let last = own.bindings.images.len() - 1;
        let (image, format) = own.bindings.images[last];
        let mut others = case.other_formats(image, device).into_iter();
        let other = others.find(|it| {
            it.like.class() == format.like.class() && *it != format && !format.like.order.is_depth()
        });
        let alike = (last > 0 && case.mix != Mix::None).then_some(((image, format), last));
        for unlike in [alike, Some(((image, other.unwrap_or(format)), last + 1))] {
            let mut changed = Bound { is_first_own: last > 0, ..own.clone() };
            changed.bindings.images[last] = unlike.map_or((image, format), |it| it.0);
            changed.arguments.images[last] = create_image(steps, variant, like, unlike, false)?;
            replacements.images.push(Rc::clone(&changed.arguments.images[last]));
            rounds.push(changed);
        }
    }
    if case.replaces_sampler() {
        let last = own.bindings.samplers.len() - 1;
        let (modes, formats) = (
            own.bindings.samplers[last],
            Vec::from_iter(own.bindings.images.iter().map(|it| it.1)),
        );
        // The kernel's coordinates keep their type.
        let retyped = |other: SamplerModes| match (modes.coords, other.coords) {
            (Coords::Int, Coords::Int)
            | (Coords::Float | Coords::Normalized, Coords::Float | Coords::Normalized) => {
                Some(other)
            }
            _ => None,
        };
        let mut others =
            Vec::from_iter(case.other_modes(&formats, device).into_iter().filter_map(retyped));
        others.retain(|other| *other != modes);
        for _ in 0..REPLACEMENTS.min(others.len()) {
            let mut changed = Bound { is_first_own: last > 0, ..own.clone() };
            changed.bindings.samplers[last] =
                others.remove(steps.random.within(0..=others.len() - 1));
            changed.arguments.samplers[last] =
                create_sampler(steps, variant, changed.bindings.samplers[last])?;
            replacements.samplers.push(changed.arguments.samplers[last]);
            rounds.push(changed);
        }
    }
    if case.relaunch == Relaunch::Clone {
        rounds.iter_mut().for_each(|round| round.arguments.update = ArgumentUpdate::ChangedOnClone);
    }
    rounds.extend((case.relaunch != Relaunch::None).then(|| own.clone()));
    Ok(rounds)
}

/// The arguments of a kernel that takes only these images.
pub fn arguments(steps: &mut Steps, images: Vec<Object>) -> OpResult<KernelArguments> {
    let case = steps.case;
    let substitute = match case.argument {
        ArgumentError::BufferForImage => {
            let buffer =
                MemoryObject::buffer(steps.id(), images[0].tight_bytes(), MemFlags::default());
            Some(Rc::new(buffer))
        }
        ArgumentError::OtherImageType => {
            // Every device has both, with such formats.
            let image = if case.image.kernel_type() == ImageType::D2.kernel_type() {
                ImageType::D1
            } else {
                ImageType::D2
            };
            let like =
                if case.format.like.order.is_depth() { ANY_FORMAT } else { case.format.like };
            let format = if like == case.format.like {
                case.format
            } else {
                TestFormat { like, codes: like.into() }
            };
            let shape = other_shape(images[0].shape, image, 1);
            Some(steps.describe(
                &ImageSpec { shape, levels: 1, format, usage: case.usage() },
                Pitch::Tight,
            ))
        }
        _ => None,
    };
    substitute.iter().try_for_each(|object| steps.create_objects(object, None))?;
    let update = match case.relaunch {
        Relaunch::None => ArgumentUpdate::All,
        Relaunch::Update => ArgumentUpdate::Recorded,
        _ => ArgumentUpdate::Changed,
    };
    Ok(KernelArguments {
        images,
        order: case.parameters,
        results: case.results,
        update,
        error: case.argument,
        substitute,
        ..KernelArguments::default()
    })
}

impl Bound {
    fn targets(&self, case: &Case) -> Vec<Target> {
        let arguments = Rc::new(self.arguments.clone());
        let target = |(selected, (image, sampler)): (usize, (usize, Option<usize>))| {
            let mut narrowed = case.narrowed(
                self.bindings.images[image],
                sampler.map(|it| self.bindings.samplers[it]),
            );
            if selected > 0 || !self.is_first_own {
                narrowed.pinned = Default::default();
            }
            let images = if case.selects() {
                slice::from_ref(&arguments.images[image])
            } else {
                &arguments.images
            };
            Target {
                sampler: sampler
                    .map_or(with_modes(SamplerModes::NONE), |it| arguments.samplers[it].1),
                case: narrowed,
                images: images.to_vec(),
                selected: case.selects().then_some(selected),
                arguments: Rc::clone(&arguments),
            }
        };
        let count = if case.selects() { usize::MAX } else { 1 };
        self.bindings.pairs().take(count).enumerate().map(target).collect()
    }
}

/// Creates an image that is like the case's own, unless it has a kind and a number of its own.
fn create_image(
    steps: &mut Steps,
    variant: &Variant,
    like: &TexelSpec,
    unlike: Option<(ImageKind, usize)>,
    has_pinned_texels: bool,
) -> OpResult<Object> {
    let mut spec = steps.source_spec(variant);
    if let Some(((image, format), number)) = unlike {
        spec.format = format;
        if steps.case.mips == Mips::None {
            spec.shape = other_shape(variant.shape, image, number);
            spec.shape.size[0] =
                spec.shape.size[0].next_multiple_of(format.like.ty.width_multiple());
        }
    }
    steps.create(
        &spec,
        &TexelSpec { pinned: like.pinned.clone().filter(|_| has_pinned_texels), ..like.clone() },
    )
}

/// A small shape, which differs from those with neighbouring numbers.
fn other_shape(own: Shape, image: ImageType, number: usize) -> Shape {
    let length = |axis: usize| match axis < image.axes().len() {
        true => own.size[axis].min(LONGEST_OTHER) + 1 + (number + axis) % 3,
        false => 1,
    };
    Shape::new(image, from_fn(length))
}

fn create_sampler(
    steps: &mut Steps,
    variant: &Variant,
    modes: SamplerModes,
) -> OpResult<(Option<usize>, Sampler)> {
    let case = steps.case;
    let sampler = sampler(case, modes, variant.levels, &mut steps.random);
    let id = (case.sampler == SamplerSource::Argument).then(|| steps.id());
    id.into_iter()
        .try_for_each(|id| steps.emit(Action::CreateSampler(id, sampler, case.creation)))?;
    Ok((id, sampler))
}

pub fn with_modes(SamplerModes { coords, addressing, filter }: SamplerModes) -> Sampler {
    Sampler::new(coords == Coords::Normalized, addressing, filter)
}

/// A sampler with the case's mip properties, for an image with this many `levels`.
pub fn sampler(case: &Case, modes: SamplerModes, levels: u32, random: &mut Random) -> Sampler {
    let mut sampler = with_modes(modes);
    sampler.mip_filter = case.mip_filter;
    match case.lod_clamp {
        LodClamp::None => {}
        LodClamp::Range { min, max } => sampler.lod_clamp = [min, max],
        LodClamp::Random => {
            let last = levels as usize - 1;
            let min = random.within(last.min(1)..=last.div_ceil(2));
            let max = random.within(min..=last.saturating_sub(1).max(min));
            sampler.lod_clamp = [min as f32, max as f32 + 0.25];
        }
    }
    sampler
}
