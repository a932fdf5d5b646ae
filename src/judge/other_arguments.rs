//! Finds whether a kernel used another of its images or samplers than it should have.

use std::collections::BTreeMap;
use std::iter::zip;
use std::rc::Rc;

use super::check::{Check, Mismatch, is_significant, tuple};
use super::lookups::ReadCheck;
use super::texels::TexelCheck;
use crate::plan::value::Coords;
use crate::program::{Action, Kernel, KernelArguments, Launch, MemoryModel, Object, Step};
use crate::reference::{
    Addressing, Allowed, Cause, Class, Color, Filter, Image, ImageType, Judgement, Model, Region,
    Sampler,
};

/// Another argument must explain this many of an image's wrong samples, or all if it has fewer.
const MOST_TRIED: usize = 32;

/// Whether so many `texels` of an image are unlikely to match by chance, at one of so many `tries`.
fn is_beyond_chance(image: &Object, texels: usize, tries: usize) -> bool {
    is_significant(8 * image.codec.bytes(texels), tries.max(1) << 6)
}

/// Each of the images with its name.
fn named_images(arguments: &KernelArguments) -> impl Iterator<Item = (String, &Object)> {
    let passed =
        arguments.images.iter().enumerate().map(|(number, it)| (format!("image {number}"), it));
    passed.chain(arguments.earlier_images.iter().map(|it| ("an earlier launch's image".into(), it)))
}

/// The results of a launch that has other images or samplers, where some are wrong.
pub struct ReadOfOthers<'a, 'image> {
    own: &'a ReadCheck<'a, 'image>,
    launch: &'a Launch,
    /// The kernel's images, each with its name.
    images: Vec<(String, &'a Object, Image)>,
    /// For each of the launch's images that has one: which of those explains its wrong samples.
    other_images: BTreeMap<usize, usize>,
    other_sampler: Option<(String, Sampler)>,
}

impl<'a, 'image> ReadOfOthers<'a, 'image> {
    pub fn new(
        own: &'a ReadCheck<'a, 'image>,
        launch: &'a Launch,
        memory: &MemoryModel,
        model: &Model,
    ) -> Self {
        let (arguments, count) = (&launch.arguments, launch.images.len());
        let with_texels =
            |(name, object)| Some((name, object, memory.snapshot(object)?.image(object)));
        let images = Vec::from_iter(named_images(arguments).filter_map(with_texels));
        let mut wrong = BTreeMap::<_, Vec<_>>::new();
        for index in own.unverified(model) {
            let samples = wrong.entry(index % count).or_default();
            if samples.len() < MOST_TRIED && own.judge(index, model) == Judgement::Rejected {
                samples.push(index);
            }
        }
        wrong.retain(|_, samples| !samples.is_empty());
        let explains = |image: &Image, sampler, samples: &[usize]| {
            samples
                .iter()
                .all(|&it| own.judge_with(image, sampler, it, model) != Judgement::Rejected)
        };

        let other_image = |(&position, samples): (&usize, &Vec<usize>)| {
            let meant: &Object = &launch.images[position];
            let is_like = |other: &Object| {
                let kind = |it: &Object| {
                    (it.shape.image.kernel_type(), it.codec.format().class(), it.levels())
                };
                other.id != meant.id && kind(other) == kind(meant)
            };
            let found = images.iter().position(|(_, object, image)| {
                is_like(object) && explains(image, own.read.sampler, samples)
            })?;
            // A border or a constant is the same in many images.
            let mut colors = Vec::from_iter(samples.iter().map(|&it| own.result(it)));
            colors.retain(|color| {
                color.iter().any(|&bits| ![0, 1, 1.0_f32.to_bits()].contains(&bits))
            });
            colors.dedup();
            is_beyond_chance(images[found].1, colors.len(), images.len())
                .then_some((position, found))
        };
        let other_images = wrong.iter().filter_map(other_image).collect();

        let passed = arguments
            .samplers
            .iter()
            .enumerate()
            .map(|(number, it)| (format!("sampler {number}"), it.1));
        let earlier =
            arguments.earlier_samplers.iter().map(|&it| ("an earlier launch's sampler".into(), it));
        let is_defined = |sampler: &Sampler| {
            let takes_integers = !sampler.normalized && sampler.filter == Filter::Nearest;
            (own.read.coords != Coords::Int || takes_integers)
                && (sampler.filter == Filter::Nearest
                    || launch.images[0].codec.format().class() == Class::Float)
        };
        let mut samplers = Vec::from_iter(
            passed.chain(earlier).filter(|(_, it)| *it != own.read.sampler && is_defined(it)),
        );
        // Without an addressing mode, a sampler may do what any other does.
        samplers.sort_by_key(|(_, sampler)| sampler.addressing == Addressing::None);
        let other_sampler = samplers.into_iter().find(|&(_, sampler)| {
            wrong
                .iter()
                .all(|(&position, samples)| explains(&own.images[position], sampler, samples))
        });
        Self { own, launch, images, other_images, other_sampler }
    }

    fn other_image(&self, index: usize) -> Option<&(String, &'a Object, Image)> {
        self.other_images.get(&(index % self.launch.images.len())).map(|&found| &self.images[found])
    }

    /// The image and the sampler that a model takes the lookup to use, unless they are its own.
    fn substitutes(&self, index: usize, model: &Model) -> Option<(&Image, Sampler)> {
        let image =
            self.other_image(index).filter(|_| model.has(Cause::OtherImage)).map(|it| &it.2);
        let sampler =
            self.other_sampler.as_ref().filter(|_| model.has(Cause::OtherSampler)).map(|it| it.1);
        let own = &self.own.images[index % self.launch.images.len()];
        (image.is_some() || sampler.is_some())
            .then(|| (image.unwrap_or(own), sampler.unwrap_or(self.own.read.sampler)))
    }

    /// The numbers of the image and the sampler that the lookup should use.
    fn meant(&self, index: usize) -> [usize; 2] {
        let (arguments, selected) = (&self.launch.arguments, self.launch.selected);
        let earlier = arguments.images.iter().cycle().take(selected.unwrap_or(0));
        let sampled = earlier.filter(|it| it.shape.image != ImageType::D1Buffer).count();
        [
            selected.unwrap_or(index) % arguments.images.len(),
            sampled % arguments.samplers.len().max(1),
        ]
    }
}

impl Check for ReadOfOthers<'_, '_> {
    fn samples(&self) -> usize {
        self.own.samples()
    }

    fn judge(&self, index: usize, model: &Model) -> Judgement {
        match self.substitutes(index, model) {
            Some((image, sampler)) => self.own.judge_with(image, sampler, index, model),
            None => self.own.judge(index, model),
        }
    }

    fn measure(&self, index: usize, model: &Model) -> (Judgement, f64) {
        match self.judge(index, model) {
            Judgement::Rejected => (Judgement::Rejected, self.own.measure(index, model).1),
            judgement => (judgement, 0.0),
        }
    }

    /// A sample that is right for its own image and sampler needs no other.
    fn unverified(&self, model: &Model) -> Vec<usize> {
        self.own.unverified(model)
    }

    fn suspects(&self) -> Vec<Cause> {
        let image = (!self.other_images.is_empty()).then_some(Cause::OtherImage);
        let sampler = self.other_sampler.as_ref().map(|_| Cause::OtherSampler);
        image.into_iter().chain(sampler).chain(self.own.suspects()).collect()
    }

    fn constant(&self, is_known: bool) -> Option<f32> {
        self.own.constant(is_known)
    }

    fn describe(&self, index: usize, model: &Model) -> Mismatch {
        let (mut mismatch, [image, sampler]) = (self.own.describe(index, model), self.meant(index));
        if self.launch.arguments.images.len() > 1 {
            mismatch.coordinate += &format!(" of image {image}");
        }
        if self.launch.arguments.samplers.len() > 1 {
            mismatch.coordinate += &format!(" with sampler {sampler}");
        }
        mismatch
    }

    fn explain(&self, index: usize, cause: Cause, model: &Model) -> String {
        let [image, sampler] = self.meant(index);
        match (cause, self.other_image(index), &self.other_sampler) {
            (Cause::OtherImage, Some((name, ..)), _) => {
                format!("a read of image {image} gave the texel of {name}")
            }
            (Cause::OtherSampler, _, Some((name, _))) => {
                format!("a read with sampler {sampler} followed the modes of {name}")
            }
            _ => self.own.explain(index, cause, model),
        }
    }

    fn misplaced(&self, index: usize, model: &Model) -> Option<String> {
        let texels = self.images.iter().map(|it| it.1.shape.texels()).sum();
        let mut searched = self
            .images
            .iter()
            .filter(|(_, object, _)| is_significant(8 * object.codec.bytes(1), texels));
        let in_other = |(name, object, image): &(String, &Object, Image)| {
            let (_, position) = image.find(self.own.result(index), model).next()?;
            Some(format!(
                "the value is that of texel {} of {name}",
                tuple(&position[..object.shape.image.axes().len()])
            ))
        };
        self.own.misplaced(index, model).or_else(|| searched.find_map(in_other))
    }
}

/// Whether a region is wrong, and holds the colours that one of these launches wrote to another image.
pub fn has_writes_of_other_image(check: &TexelCheck, launches: &[Rc<Step>], model: &Model) -> bool {
    let (place, model) = (
        check.place,
        &model.with_causes(model.causes.iter().filter(|&it| it != Cause::OtherImage).collect()),
    );
    let is_wrong = |index| check.judge(index, model) == Judgement::Rejected;
    if launches.is_empty() || !check.unverified(model).into_iter().any(is_wrong) {
        return false;
    }
    launches.iter().rev().any(|step| {
        let Action::Launch(launch @ Launch { kernel: Kernel::Write(write), images, .. }) =
            &step.action
        else {
            return false;
        };
        let data = launch.generate();
        let colors: &[Color] = data.arrays[1].values();
        let mut others = images
            .iter()
            .enumerate()
            .filter(|(_, it)| it.id != place.id && write.level == place.level);
        others.any(|(first, _)| {
            let writes = (first..colors.len()).step_by(images.len()).filter_map(|number| {
                let position = write
                    .tile
                    .position(data.written.as_ref().map_or(number, |texels| texels[number]));
                let texel = place
                    .region
                    .contains(position)
                    .then_some(Region { origin: position, size: [1; 3] })?;
                Some((place.region.rows_of(texel).next()?.start, colors[number]))
            });
            let writes = Vec::from_iter(writes.take(MOST_TRIED));
            let holds = |&(index, color): &(usize, Color)| {
                let stored = place.codec.write_any(color.map(Allowed::Bits), model);
                zip(stored, place.codec.load(check.found, index))
                    .all(|(stored, code)| stored.judge(code) != Judgement::Rejected)
            };
            let changed = writes.iter().filter(|&&(index, _)| is_wrong(index)).count();
            writes.iter().all(holds)
                && is_beyond_chance(&place.object, changed, launches.len() * images.len())
        })
    })
}
