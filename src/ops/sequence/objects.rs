//! A sequence's buffers, images and aliases, as they come out on one device.

use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::lowering::{Described, Lowering, Purpose};
use super::refusal::{Lowered, Refusal, Undefined, require, require_feature, undefined};
use crate::case::Case;
use crate::device::FormatCodes;
use crate::ops::texels::{chosen_pitch, least_alignment};
use crate::ops::{Setting, bounds, shapes};
use crate::plan::sequence::{ObjectSpec, Offset, Sequence};
use crate::plan::value::{
    Length, Level, MemFlag, MemFlags, Mips, Pitch, Regions, Size, TestFormat,
};
use crate::plan::{Constant, PlanAxis, Value};
use crate::program::{Layout, MemoryObject, StepId};
use crate::reference::{Axis, ChannelOrder, Format, ImageType, Random, Shape, Usage};

/// The widest texel, to which a buffer's host memory is aligned.
const WIDEST_TEXEL: usize = 16;

/// The shapes that `size = "small"` or `"edges"` stands for. Other sizes have no list.
pub fn listed_shapes(case: &Case, setting: &Setting) -> Vec<Shape> {
    if !matches!(case.size, Size::Small | Size::Edges) {
        return Vec::new();
    }
    shapes::shapes(
        case,
        setting,
        case.image,
        case.size,
        &mut Random::new(setting.seed_of(case), &case.id),
    )
}

/// A small shape, so that a sequence is mostly commands. Now and then it is wider than a GPU's tile.
pub fn random_shape(image: ImageType, random: &mut Random) -> Shape {
    let widest = if random.one_in(8) || image.axes().len() == 1 { 80 } else { 20 };
    let length = |axis| match image.axes().get(axis) {
        None => 1,
        Some(Axis::Width) => random.within(6..=widest),
        Some(Axis::Height) if image.axes().len() == 2 => random.within(3..=10),
        Some(_) => random.within(2..=4),
    };
    Shape::new(image, from_fn(length))
}

pub fn exact_size(shape: Shape) -> Value {
    Value::Size(Size::Exact(shape.size.map(Length::Fixed)))
}

/// The values of `order` and `type` for a format.
pub fn format_axes(TestFormat { like, codes }: TestFormat) -> [(PlanAxis, Value); 2] {
    [
        (PlanAxis::Order, Value::Order(Constant::named(like.order, codes.0))),
        (PlanAxis::Type, Value::Type(Constant::named(like.ty, codes.1))),
    ]
}

/// The order through which an image of this one may be viewed. \[API: Image Descriptor\]
pub fn view_order(order: ChannelOrder) -> Option<ChannelOrder> {
    use ChannelOrder::*;
    let pairs = [(Rgba, Srgba), (Bgra, Sbgra), (Rgb, Srgb), (Rgbx, Srgbx)];
    let both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.chain([(R, Depth)]).find(|pair| pair.0 == order).map(|pair| pair.1)
}

/// The least size that holds what the steps pin in the object with this name.
fn needed_size(sequence: &Sequence, name: &str, mips: Mips) -> [usize; 3] {
    let mut needed = [1; 3];
    for step in sequence.all_steps().filter(|step| step.expect_error.is_empty()) {
        let region = match step.axes.get(&PlanAxis::Region) {
            Some(&Value::Region(Regions::Exact(region), _)) => Some(region),
            _ => None,
        };
        let to_origin = match step.axes.get(&PlanAxis::ToOrigin) {
            Some(&Value::Origin(origin, _)) => Some(origin),
            _ => region.map(|region| region.origin),
        };
        let is_buffer = |name: &str| sequence.object(name).is_some_and(|it| it.bytes.is_some());
        let size =
            region.filter(|_| !step.source().is_some_and(is_buffer)).map_or([1; 3], |it| it.size);
        let level = match step.axes.get(&PlanAxis::Level) {
            Some(&Value::Level(Level::Number(level))) => level,
            _ => 0,
        };
        let sides = [
            (step.source(), region.map(|region| region.origin), level),
            (
                step.destination(),
                to_origin.filter(|_| step.axes.contains_key(&PlanAxis::ToOrigin) || size != [1; 3]),
                step.to_level.unwrap_or(level),
            ),
        ];
        for (_, origin, level) in sides.into_iter().filter(|side| side.0 == Some(name)) {
            let level = if mips == Mips::None { 0 } else { level };
            let end = |axis: usize| origin.unwrap_or_default()[axis].saturating_add(size[axis]);
            let scale = 2_usize.saturating_pow(level);
            needed = from_fn(|axis| {
                needed[axis].max(if axis == 0 || end(axis) > 1 {
                    end(axis).saturating_mul(scale)
                } else {
                    1
                })
            });
        }
    }
    needed
}

impl<'a> Lowering<'a> {
    /// For the case's sequence with this `number`. Its steps' IDs come after `last_id`.
    pub fn new(
        case: &'a Case,
        setting: &'a Setting,
        number: usize,
        last_id: StepId,
        purpose: Purpose,
    ) -> Self {
        let mut random = Random::new(setting.seed_of(case), &format!("{}#{number}", case.id));
        let listed = listed_shapes(case, setting);
        let shape = match case.size {
            Size::Exact(lengths) => shapes::exact(case.image, lengths, &setting.device),
            _ if listed.is_empty() => random_shape(case.image, &mut random),
            _ => listed[number % listed.len()],
        };
        Self::with(case, setting, (number, last_id), purpose, (random, shape))
    }

    pub fn described(&self, name: &str) -> &Described {
        let named = self.objects.iter().find(|it| it.object.name.as_deref() == Some(name));
        named.expect("every object is described before its first use")
    }

    pub fn is_described(&self, name: &str) -> bool {
        self.objects.iter().any(|it| it.object.name.as_deref() == Some(name))
    }

    /// Describes one of the objects of `sequence`, and before it an image of the test's axes that it is over.
    pub fn describe(&mut self, spec: &ObjectSpec, sequence: &Sequence) -> Lowered {
        if let Some(name) = spec.over.clone().filter(|name| !self.is_described(name)) {
            self.describe(&ObjectSpec { name, ..ObjectSpec::default() }, sequence)?;
        }
        let parent = spec.over.as_deref().map(|name| self.described(name).clone());
        let mut pinned = ObjectSpec { axes: BTreeMap::new(), ..spec.clone() };
        let described = match spec.bytes {
            Some(bytes) => self.buffer(spec, bytes, parent.as_ref(), sequence, &mut pinned),
            None => self.image(spec, parent.as_ref(), sequence, &mut pinned),
        };
        let described = described.and_then(|it| self.admit_object(&it).map(|()| it));
        self.objects.push(described.map_err(|refusal| match refusal {
            Refusal::Undefined(undefined) => {
                Undefined { subject: format!("the object `{}`", spec.name), ..undefined }.into()
            }
            other => other,
        })?);
        self.pinned.objects.push(pinned);
        Ok(())
    }

    /// The flags as they are written, and those to create the object with.
    fn flags(
        &self,
        spec: &ObjectSpec,
        parent: Option<&Described>,
        is_writable: bool,
        pinned: &mut ObjectSpec,
    ) -> Lowered<[MemFlags; 2]> {
        use MemFlag::*;
        let own = match spec.axes.get(&PlanAxis::MemFlags) {
            Some(&Value::MemFlags(flags)) => flags,
            _ if parent.is_some() => MemFlags::default(),
            _ => self.case.mem_flags,
        };
        pinned.axes.extend((own.0 != 0).then_some((PlanAxis::MemFlags, Value::MemFlags(own))));
        let is_attempt = self.attempted.contains(&spec.name);
        require(is_attempt || !own.contradict(), "the memory flags contradict each other")?;
        let has = |flags: &[MemFlag]| flags.iter().any(|&flag| own.has(flag));
        let inherited = |flag: &MemFlag| parent.is_some_and(|it| it.object.inherits(&[*flag]));
        let access = [ReadOnly, WriteOnly].into_iter().find(inherited);
        let widens = |flag, wider: &[MemFlag]| inherited(&flag) && has(wider);
        let is_wider = widens(ReadOnly, &[WriteOnly, ReadWrite])
            || widens(WriteOnly, &[ReadOnly, ReadWrite])
            || widens(HostReadOnly, &[HostWriteOnly])
            || widens(HostWriteOnly, &[HostReadOnly])
            || widens(HostNoAccess, &[HostReadOnly, HostWriteOnly]);
        let has_memory = parent.is_some() && has(&[UseHostPtr, CopyHostPtr, AllocHostPtr]);
        require(
            is_attempt || !is_wider && !has_memory,
            "an alias has no host memory of its own, and no access that its parent lacks [API: Creating Buffer Objects]",
        )?;
        let access = access.unwrap_or(if is_writable { ReadWrite } else { ReadOnly });
        let created = if has(&[ReadOnly, WriteOnly, ReadWrite]) { own } else { own.with(access) };
        Ok([MemFlags(own.0 | parent.map_or(0, |it| it.flags.0)), created])
    }

    fn own_buffer(&mut self, bytes: usize, flags: MemFlags, name: &str) -> MemoryObject {
        let buffer = MemoryObject::buffer(self.id(), bytes, flags);
        // Any image may come to lie over it. [API: Image Descriptor]
        let alignment = WIDEST_TEXEL * self.setting.device.limits.base_address_alignment.max(1);
        let layout = buffer.layout.aligned(alignment, self.is_page_aligned);
        MemoryObject { layout, name: Some(name.into()), ..buffer }
    }

    fn buffer(
        &mut self,
        spec: &ObjectSpec,
        bytes: usize,
        parent: Option<&Described>,
        sequence: &Sequence,
        pinned: &mut ObjectSpec,
    ) -> Lowered<Described> {
        let [written, flags] = self.flags(spec, parent, true, pinned)?;
        let mut buffer = self.own_buffer(bytes, flags, &spec.name);
        if let Some(Described { object: parent, .. }) = parent {
            let is_attempt = self.attempted.contains(&spec.name);
            require(
                is_attempt || parent.format.is_none() && parent.parent.is_none(),
                "a sub-buffer must be over a buffer that is no sub-buffer",
            )?;
            let limits = &self.setting.device.limits;
            let alignment = limits.sub_buffer_alignment.max(1);
            // An image with rows may need more.
            let has_rows = |it: &ObjectSpec| {
                match it.axes.get(&PlanAxis::Image) {
                    Some(&Value::Image(image)) => image,
                    _ => self.case.image,
                }
                .axes()
                .len()
                    > 1
            };
            let is_under_rows = sequence
                .objects
                .iter()
                .any(|it| it.over.as_ref() == Some(&spec.name) && has_rows(it));
            let offset = match spec.offset {
                Offset::Zero => 0,
                Offset::Bytes(offset) => offset,
                Offset::Aligned if is_under_rows => {
                    alignment.max(WIDEST_TEXEL * limits.base_address_alignment)
                }
                Offset::Aligned => alignment,
            };
            if !offset.is_multiple_of(alignment) && !is_attempt {
                return Err(Refusal::Lacking(format!(
                    "the device aligns a sub-buffer to {alignment} bytes"
                )));
            }
            buffer.parent = Some((Rc::clone(parent), offset));
        }
        Ok(Described {
            object: Rc::new(buffer),
            format: None,
            flags: written,
            pitch: Pitch::Tight,
            is_undefined: spec.is_undefined,
            has_own_buffer: false,
        })
    }

    fn image(
        &mut self,
        spec: &ObjectSpec,
        parent: Option<&Described>,
        sequence: &Sequence,
        pinned: &mut ObjectSpec,
    ) -> Lowered<Described> {
        let (case, device) = (self.case, &self.setting.device);
        let viewed = parent.and_then(|it| Some((&it.object, it.format?)));
        let TestFormat { mut like, codes: FormatCodes(mut order, mut ty) } =
            viewed.map_or(case.format, |it| it.1);
        let (mut image, mut pitch, mut mips) = (case.image, case.pitch, case.mips);
        for value in spec.axes.values() {
            match *value {
                Value::Image(own) => image = own,
                Value::Order(Constant { like: Some(own), code, .. }) => {
                    (like.order, order) = (own, code)
                }
                Value::Type(Constant { like: Some(own), code, .. }) => (like.ty, ty) = (own, code),
                Value::Pitch(own) => pitch = own,
                Value::Mips(own) => mips = own,
                _ => {}
            }
        }
        let format = TestFormat { like, codes: FormatCodes(order, ty) };
        let is_attempt = self.attempted.contains(&spec.name);
        let legal = |is_legal: bool, rule| require(is_legal || is_attempt, rule);
        image = match (image, viewed, parent) {
            (_, Some((viewed, _)), _) => viewed.shape.image,
            (ImageType::D1, _, Some(_)) => ImageType::D1Buffer,
            (ImageType::D2, _, Some(_)) => ImageType::D2Buffer,
            _ => image,
        };
        legal(
            like.is_legal() && (image.allows_depth() || !like.order.is_depth()),
            "the order and the type must be a legal format for the image type",
        )?;
        let codec = self.setting.codec(format);
        legal(
            codec.uses_every_bit(),
            "a sequence needs texels of whole bytes, with no unused bit",
        )?;
        legal(
            !matches!(pitch, Pitch::Short | Pitch::Misaligned),
            "a short or misaligned pitch is illegal",
        )?;

        let is_writable = device.formats(image, Usage::ReadWrite).contains(&format.codes);
        let [written, flags] = self.flags(spec, parent, is_writable, pinned)?;
        let usage = match () {
            _ if flags.has(MemFlag::ReadOnly) => Usage::ReadOnly,
            _ if flags.has(MemFlag::WriteOnly) => Usage::WriteOnly,
            _ => Usage::ReadWrite,
        };
        let (id, name) = (self.id(), Some(spec.name.clone()));
        let mut described = |object, pitch, has_own_buffer| {
            let (order, ty) = format_axes(format).into();
            let own = [
                (order, format.codes.0 != case.format.codes.0 || viewed.is_some()),
                (ty, format.codes.1 != case.format.codes.1 && viewed.is_none()),
            ];
            pinned.axes.extend(own.into_iter().filter(|it| it.1).map(|it| it.0));
            Described {
                object: Rc::new(object),
                format: Some(format),
                flags: written,
                pitch,
                is_undefined: spec.is_undefined,
                has_own_buffer,
            }
        };
        if let Some((viewed, Described { pitch, .. })) = viewed.map(|it| it.0).zip(parent) {
            let (of, is_flat) =
                (viewed.codec.format(), matches!(image, ImageType::D2 | ImageType::D2Buffer));
            let is_view =
                view_order(of.order).is_some_and(|order| like == Format::new(order, of.ty));
            let has_own_shape = spec.axes.iter().any(|(axis, value)| match *value {
                Value::Image(own) => own != image && own != ImageType::D2,
                _ => matches!(axis, PlanAxis::Size | PlanAxis::Pitch | PlanAxis::Mips),
            });
            legal(
                is_flat && is_view && !has_own_shape && viewed.mip_levels == 0,
                "a view is of a 2D image without mips, and changes only its order: sRGB for linear or back, or DEPTH for R [API: Image Descriptor]",
            )?;
            legal(
                viewed.parent.is_some() || viewed.pitches() == [0; 2],
                "a view's pitches cannot match those of padded host memory [API: Image Descriptor]",
            )?;
            require_feature(
                device.version >= [2, 0] && device.supports(ImageType::D2Buffer, Usage::ReadOnly),
                "views of images",
            )?;
            let (format, parent) = (Some((format.codes, usage)), Some((Rc::clone(viewed), 0)));
            return Ok(described(
                MemoryObject { id, format, codec, flags, parent, name, ..(**viewed).clone() },
                *pitch,
                false,
            ));
        }

        legal(
            parent.is_none() || image.is_buffer(),
            "an image over a buffer must be 1d_buffer or 2d_buffer",
        )?;
        let row_alignment = bounds::row_alignment(image, device);
        let (mut shape, is_random) = self.shape(spec, image, sequence, mips)?;
        let has_pitch =
            image == ImageType::D2Buffer || flags.take_pointer() && image != ImageType::D1Buffer;
        let pitch = if has_pitch {
            chosen_pitch(pitch, shape.size[0], row_alignment, 0, &mut self.random)
        } else {
            Pitch::Tight
        };
        let layout = |shape| Layout::new(shape, &codec, pitch, row_alignment);
        if let Some(room) = parent.map(|it| it.object.shape.size[0]) {
            for axis in (0..image.axes().len()).rev() {
                while is_random && layout(shape).bytes() > room && shape.size[axis] > 1 {
                    shape.size[axis] -= 1;
                }
            }
        }
        let layout = layout(shape).aligned(least_alignment(&codec), self.is_page_aligned);
        let mip_levels = match mips {
            Mips::None => 0,
            Mips::Count(count) => count,
            Mips::Full => shape.full_levels(),
            Mips::Random => self
                .random
                .within(shape.full_levels().min(2) as usize..=shape.full_levels() as usize)
                as u32,
        };
        let may_have_mips = !image.is_buffer() && !like.order.is_depth() && !flags.take_pointer();
        legal(
            mip_levels == 0 || may_have_mips && mip_levels <= shape.full_levels(),
            "mips need a size with that many levels, and no buffer, depth format or host pointer",
        )?;

        let (mut flags, has_own_buffer) = (flags, parent.is_none() && image.is_buffer());
        let mut buffer = parent.map(|it| Rc::clone(&it.object));
        if has_own_buffer {
            buffer = Some(Rc::new(self.own_buffer(
                layout.bytes(),
                flags,
                &format!("the buffer under {}", spec.name),
            )));
            flags = flags
                .iter()
                .filter(|it| {
                    matches!(it, MemFlag::ReadOnly | MemFlag::WriteOnly | MemFlag::ReadWrite)
                })
                .collect();
        }
        let alignment = codec.bytes(if image == ImageType::D2Buffer {
            device.limits.base_address_alignment.max(1)
        } else {
            1
        });
        if buffer.as_ref().is_some_and(|it| !it.allocation_offset().is_multiple_of(alignment))
            && alignment > WIDEST_TEXEL
        {
            return Err(Refusal::Lacking(format!(
                "the device aligns an image over a buffer to {alignment} bytes"
            )));
        }
        let (format, parent) = (Some((format.codes, usage)), buffer.map(|buffer| (buffer, 0)));
        let object = MemoryObject {
            id,
            format,
            codec: codec.clone(),
            shape,
            mip_levels,
            flags,
            creation: Default::default(),
            layout,
            parent,
            is_rectangle: false,
            name,
        };
        let described = described(object, pitch, has_own_buffer);
        pinned
            .axes
            .extend([(PlanAxis::Image, Value::Image(image)), (PlanAxis::Size, exact_size(shape))]);
        pinned
            .axes
            .extend((pitch != Pitch::Tight).then_some((PlanAxis::Pitch, Value::Pitch(pitch))));
        pinned.axes.extend(
            (mip_levels > 0).then_some((PlanAxis::Mips, Value::Mips(Mips::Count(mip_levels)))),
        );
        Ok(described)
    }

    /// An image's shape, and whether that was left to chance.
    fn shape(
        &mut self,
        spec: &ObjectSpec,
        image: ImageType,
        sequence: &Sequence,
        mips: Mips,
    ) -> Lowered<(Shape, bool)> {
        let (case, axes) = (self.case, image.axes().len());
        let size = match spec.axes.get(&PlanAxis::Size) {
            Some(&Value::Size(size)) => size,
            Some(Value::Lengths(lengths)) => lengths
                .fit(image)
                .ok_or_else(|| undefined("the size has an axis that the image type lacks"))?,
            _ if axes == case.image.axes().len() => case.size,
            _ => Size::Random,
        };
        let is_of_test =
            !spec.axes.contains_key(&PlanAxis::Size) && axes == case.image.axes().len();
        let mut shape = match size {
            Size::Exact(lengths) => {
                let shape = shapes::exact(image, lengths, &self.setting.device);
                let is_legal = shape.texels() > 0
                    && !lengths.contains(&Length::MaxPlusOne)
                    && shape.size[axes..].iter().all(|&it| it == 1);
                require(
                    is_legal || self.attempted.contains(&spec.name),
                    "a size needs the axes of its image type, and no length of 0 or max+1",
                )?;
                return Ok((shape, false));
            }
            Size::Small | Size::Edges if is_of_test => {
                return Ok((Shape { image, ..self.shape }, false));
            }
            Size::Random if is_of_test => Shape { image, ..self.shape },
            Size::Random => random_shape(image, &mut self.random),
            _ => {
                return Err(undefined(
                    "an object's size is random or pinned; a test's may also be small or edges",
                ));
            }
        };
        // Images of the test's size all grow alike, so that a copy between them is whole.
        let names = sequence.all_steps().flat_map(|step| step.objects());
        let alike = names
            .filter(|&name| name == &*spec.name || is_of_test && sequence.object(name).is_none());
        for needed in
            BTreeSet::from_iter(alike).into_iter().map(|name| needed_size(sequence, name, mips))
        {
            (0..axes).for_each(|axis| shape.size[axis] = shape.size[axis].max(needed[axis]));
        }
        if let Mips::Count(count) = mips {
            shape.size[0] = shape.size[0].max(1 << (count - 1));
        }
        Ok((shape, true))
    }
}
