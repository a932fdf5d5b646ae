//! The images and samplers of a case's kernel. They depend on the device, but not on the seed, so a
//! case has one kernel.

use super::Case;
use crate::device::Device;
use crate::plan::bounds;
use crate::plan::interface::{Amount, Mix, ParameterOrder, Relaunch, Results};
use crate::plan::value::{Access, Builtin, Coords, Mips, SamplerSource, TestFormat};
use crate::reference::{Addressing, ChannelOrder, ChannelType, Class, Filter, Format, ImageType};

/// The formats of a kernel's other images. Neighbours differ in their built-ins and texel sizes. Their
/// number is no power of two, so a driver whose index wraps finds an image of another format.
#[rustfmt::skip]
const OTHER_FORMATS: [Format; 13] = {
    use ChannelOrder::{Bgra, R, Rg, Rgba};
    use ChannelType::*;
    [
        Format::new(Rgba, SignedInt16), Format::new(Bgra, UnormInt8),    Format::new(Rgba, UnsignedInt32),
        Format::new(Rgba, HalfFloat),   Format::new(Rgba, SignedInt8),   Format::new(R, Float),
        Format::new(Rgba, UnsignedInt8), Format::new(Rgba, UnormInt16),  Format::new(Rgba, SignedInt32),
        Format::new(Rgba, Float),       Format::new(Rgba, UnsignedInt16), Format::new(Rg, UnormInt16),
        Format::new(Rgba, UnormInt8),
    ]
};

pub type ImageKind = (ImageType, TestFormat);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerModes {
    pub coords: Coords,
    pub addressing: Addressing,
    pub filter: Filter,
}

impl SamplerModes {
    /// What a read without a sampler is equal to.
    pub const NONE: Self =
        Self { coords: Coords::Int, addressing: Addressing::None, filter: Filter::Nearest };

    /// Every legal sampler, each with float or normalized coordinates.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let addressings = Addressing::ALL.iter().copied();
        let pairs = addressings.flat_map(|it| Filter::ALL.iter().map(move |&filter| (it, filter)));
        let all = [Coords::Normalized, Coords::Float].into_iter().flat_map(move |coords| {
            pairs.clone().map(move |(addressing, filter)| Self { coords, addressing, filter })
        });
        let repeats =
            |it: &Self| matches!(it.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
        all.filter(move |it| it.coords == Coords::Normalized || !repeats(it))
    }
}

/// The first image and the first sampler are the case's own.
#[derive(Clone)]
pub struct Bindings {
    pub images: Vec<ImageKind>,
    /// Empty if the kernel has no sampler.
    pub samplers: Vec<SamplerModes>,
}

impl Bindings {
    /// The image and the sampler that each value of the kernel's `selected` stands for.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, Option<usize>)> {
        pairs(&self.images, self.samplers.len()).into_iter()
    }
}

/// Takes the images in turn, and the samplers in turn for those that can have one, until all have been used.
fn pairs(images: &[ImageKind], samplers: usize) -> Vec<(usize, Option<usize>)> {
    let takes_sampler = |image: usize| images[image].0 != ImageType::D1Buffer;
    let needed = if (0..images.len()).any(takes_sampler) { samplers } else { 0 };
    let (mut pairs, mut used) = (Vec::new(), 0_usize);
    while pairs.len() < images.len() || used < needed {
        let image = pairs.len() % images.len();
        let sampler = used.checked_rem(samplers).filter(|_| takes_sampler(image));
        used += usize::from(sampler.is_some());
        pairs.push((image, sampler));
    }
    pairs
}

impl Case {
    /// Whether the kernel has a parameter `selected`, which picks the image and the sampler of a whole
    /// launch. Otherwise its images are alike, and each work-item picks one.
    pub fn selects(&self) -> bool {
        self.mix != Mix::None
            || self.samplers != Amount::ONE
            || self.relaunch != Relaunch::None && self.images != Amount::ONE
    }

    /// Whether its launches differ in their kind of image or in their sampler's modes.
    pub fn has_unlike_arguments(&self) -> bool {
        self.selects() || self.relaunch != Relaunch::None
    }

    pub fn replaces_sampler(&self) -> bool {
        matches!(self.relaunch, Relaunch::Sampler | Relaunch::Clone | Relaunch::Update)
            && self.has_sampler()
            && self.sampler == SamplerSource::Argument
    }

    /// Whether one of the samplers that its kernel gets may have a linear filter.
    pub fn may_blend(&self) -> bool {
        [self.filter, self.mip_filter].contains(&Filter::Linear)
            || self.samplers != Amount::ONE
            || self.replaces_sampler()
    }

    /// The most images and samplers that the device allows in such a kernel, of each kind alone.
    pub fn argument_limits(&self, device: &Device) -> [usize; 2] {
        let images = match self.access {
            Access::ReadOnly => device.limits.read_images,
            Access::WriteOnly => device.limits.write_images,
            // This limit counts the `write_only` images too.
            Access::ReadWrite => device
                .limits
                .read_write_images
                .saturating_sub(usize::from(self.results == Results::Image)),
        };
        [images, device.limits.samplers].map(|limit| limit.max(1))
    }

    /// How many images and sampler arguments fit `CL_DEVICE_MAX_PARAMETER_SIZE` together.
    pub fn room_for_arguments(&self, device: &Device) -> usize {
        // The bytes of the kernel's other parameters, with their padding.
        let others = 48
            + if self.mips == Mips::None { 0 } else { 48 }
            + if self.parameters == ParameterOrder::Between { 80 } else { 0 };
        (device.limits.parameter_bytes.saturating_sub(others) / 8).max(2)
    }

    /// How many images and samplers the kernel has. Where both are `max` and do not fit together, the
    /// samplers take at most half of the room.
    pub fn argument_counts(&self, device: &Device) -> [usize; 2] {
        let ([most_images, most_samplers], room) =
            (self.argument_limits(device), self.room_for_arguments(device));
        let count = |amount, most: usize| match amount {
            Amount::Exactly(count) => count,
            Amount::Max => most.clamp(1, bounds::ARGUMENTS),
        };
        let for_samplers = match (self.sampler, self.images) {
            (SamplerSource::Argument, Amount::Exactly(images)) => room.saturating_sub(images),
            (SamplerSource::Argument, Amount::Max) => room / 2,
            _ => usize::MAX,
        };
        let samplers =
            usize::from(self.has_sampler()) * count(self.samplers, most_samplers.min(for_samplers));
        let passed = if self.sampler == SamplerSource::Argument { samplers } else { 0 };
        [count(self.images, most_images.min(room.saturating_sub(passed))), samplers]
    }

    pub fn bindings(&self, device: &Device) -> Bindings {
        let [images, samplers] = self.argument_counts(device);
        let images = self.image_kinds(images, device);
        let pairs = pairs(&images, samplers);
        let sampler = |number: usize| {
            if number == 0 {
                return self.modes();
            }
            let paired = pairs.iter().filter(|pair| pair.1 == Some(number));
            let formats = Vec::from_iter(paired.map(|pair| images[pair.0].1));
            let others = self.other_modes(&formats, device);
            others[(number - 1) % others.len()]
        };
        Bindings { samplers: (0..samplers).map(sampler).collect(), images }
    }

    pub const fn modes(&self) -> SamplerModes {
        SamplerModes { coords: self.coords, addressing: self.addressing, filter: self.filter }
    }

    /// The samplers other than the case's own that can read images of these formats. Their number is
    /// no power of two, for the same reason as that of [`OTHER_FORMATS`].
    pub fn other_modes(&self, formats: &[TestFormat], device: &Device) -> Vec<SamplerModes> {
        let may_blend = formats.iter().all(|format| can_blend(format.like, device));
        let with_own_coords = |modes: SamplerModes| match (self.coords, modes.coords, modes.filter)
        {
            (Coords::Int, Coords::Float, Filter::Nearest) => {
                SamplerModes { coords: Coords::Int, ..modes }
            }
            _ => modes,
        };
        let suits = |modes: &SamplerModes| {
            (may_blend || modes.filter == Filter::Nearest)
                && (self.mips == Mips::None || modes.coords == Coords::Normalized)
                && *modes != self.modes()
        };
        SamplerModes::all().map(with_own_coords).filter(suits).collect()
    }

    /// The formats other than the case's own that its kernel can use for such an image.
    pub fn other_formats(&self, image: ImageType, device: &Device) -> Vec<TestFormat> {
        let suits = |format: &TestFormat| {
            device.formats(image, self.usage()).contains(&format.codes)
                && format.like != self.format.like
                && (self.filter == Filter::Nearest && self.mip_filter == Filter::Nearest
                    || can_blend(format.like, device))
                && (self.builtin == Builtin::Native || format.like.takes_half())
        };
        OTHER_FORMATS
            .into_iter()
            .map(|like| TestFormat { like, codes: like.into() })
            .filter(suits)
            .collect()
    }

    fn image_kinds(&self, count: usize, device: &Device) -> Vec<ImageKind> {
        let own = (self.image, self.format);
        if self.mix == Mix::None {
            return vec![own; count];
        }
        let formats = |image| match self.mix {
            Mix::Types => {
                let is_listed = device.formats(image, self.usage()).contains(&self.format.codes);
                let is_legal = image.allows_depth() || !self.format.like.order.is_depth();
                Vec::from_iter((is_listed && is_legal).then_some(self.format))
            }
            _ => self.other_formats(image, device),
        };
        let from_own = ImageType::ALL.iter().copied().cycle().skip(self.image as usize);
        let types = from_own.take(if self.mix == Mix::Formats { 1 } else { ImageType::ALL.len() });
        let mut kinds = Vec::from_iter(types.map(|image| (image, formats(image))));
        kinds.retain(|(_, formats)| !formats.is_empty());
        // A case whose images cannot differ on the device is skipped.
        let kind = |number: usize| match kinds.get(number % kinds.len().max(1)) {
            Some((image, formats)) if number > 0 => (*image, formats[(number - 1) % formats.len()]),
            _ => own,
        };
        (0..count).map(kind).collect()
    }

    /// The case as it is for the launches on one image, with one sampler or none.
    pub fn narrowed(&self, (image, format): ImageKind, modes: Option<SamplerModes>) -> Self {
        let mut case = Self { image, format, ..self.clone() };
        if self.has_sampler() {
            SamplerModes {
                coords: case.coords,
                addressing: case.addressing,
                filter: case.filter,
            } = modes.unwrap_or(SamplerModes::NONE);
            case.sampler = modes.map_or(SamplerSource::None, |_| self.sampler);
        }
        case
    }
}

fn can_blend(format: Format, device: &Device) -> bool {
    let is_float = matches!(format.ty, ChannelType::HalfFloat | ChannelType::Float);
    format.class() == Class::Float && !(is_float && device.is_early_embedded())
}
