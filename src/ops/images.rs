//! The steps that create a case's images, give them their first texels, and release them.

use std::array::from_fn;
use std::rc::Rc;

use super::bounds;
use super::builder::{OpResult, Steps};
use super::shapes::Variant;
use super::texels::least_alignment;
use crate::plan::interface::Creation;
use crate::plan::value::{Data, Destination, MemFlag, MemFlags, Mips, Pitch, Size, TestFormat};
use crate::program::{Action, Layout, MemoryObject, Object, TexelSpec};
use crate::reference::{Floats, ImageType, Shape, Usage};

/// What to create. The case gives the rest.
#[derive(Clone, Copy, Debug)]
pub struct ImageSpec {
    pub shape: Shape,
    pub levels: u32,
    pub format: TestFormat,
    pub usage: Usage,
}

impl Steps<'_> {
    /// The case's own image.
    pub fn source_spec(&self, &Variant { shape, levels, .. }: &Variant) -> ImageSpec {
        ImageSpec { shape, levels, format: self.case.format, usage: self.case.usage() }
    }

    /// The second image of a copy or a conversion, and the origin that the case pins in it.
    pub fn destination(&mut self, variant: &Variant) -> Option<(ImageSpec, Option<[usize; 3]>)> {
        let (case, setting) = (self.case, self.setting);
        let Destination::Image { image, format, origin, .. } = case.to? else { return None };
        let limits = setting.device.max_size(image);
        let mut room = bounds::most_texels(case, setting).0;
        // An axis that the source lacks is short, but has room for an origin.
        let length = |axis: usize| {
            let is_new = axis >= case.image.axes().len() && !matches!(case.size, Size::Exact(_));
            let wanted = if is_new { self.random.within(2..=5) } else { variant.shape.size[axis] };
            let length = wanted.min(limits[axis]).min(room).max(1);
            room /= length;
            length
        };
        let shape = variant.to.unwrap_or_else(|| Shape::new(image, from_fn(length)));
        let allows_mips = !image.is_buffer() && !format.like.order.is_depth();
        let levels = if allows_mips { variant.levels.min(shape.full_levels()) } else { 1 };
        Some((ImageSpec { shape, levels, format, usage: case.destination_usage() }, origin))
    }

    /// Describes an image, and the buffer under it if it has one.
    pub fn describe(&mut self, spec: &ImageSpec, pitch: Pitch) -> Object {
        let (case, device, shape) = (self.case, &self.setting.device, spec.shape);
        let codec = self.setting.codec(spec.format);
        let row_alignment = bounds::row_alignment(shape.image, device);
        let pitch = self.chosen_pitch(pitch, shape.size[0], row_alignment);
        // [API: Image Descriptor]
        let alignment = match device.limits.base_address_alignment {
            pixels @ 1.. if shape.image.is_buffer() => codec.bytes(pixels),
            _ => least_alignment(&codec),
        };
        let layout = Layout::new(shape, &codec, pitch, row_alignment);
        let layout = layout.aligned(alignment, self.is_page_aligned);

        // A test of the error for flags that forbid the kernel's access must keep those flags.
        let keeps = |flag| case.flag_forbids_access() && case.mem_flags.has(flag);
        let access = match spec.usage {
            _ if keeps(MemFlag::ReadOnly) => MemFlag::ReadOnly,
            _ if keeps(MemFlag::WriteOnly) => MemFlag::WriteOnly,
            Usage::ReadOnly => MemFlag::ReadOnly,
            Usage::WriteOnly => MemFlag::WriteOnly,
            Usage::ReadWrite | Usage::KernelReadAndWrite => MemFlag::ReadWrite,
        };
        let with_access =
            |flags: MemFlags| if case.has_default_access() { flags } else { flags.with(access) };
        let (mut flags, mut parent) = (with_access(case.mem_flags), None);
        if shape.image.is_buffer() {
            let buffer = MemoryObject::buffer(self.id(), layout.bytes(), flags);
            parent = Some((Rc::new(MemoryObject { layout: layout.flattened(), ..buffer }), 0));
            flags = MemFlags::default();
            // By default an image has the access of its buffer.
            if case.creation != Creation::Defaults {
                flags = flags.with(access);
            }
        }
        let has_mips = spec.levels > 1 || case.mips == Mips::Count(1);
        let mip_levels = if has_mips { spec.levels } else { 0 };
        // `clCreateImage3D` needs more than one slice.
        let has_function = match case.creation {
            Creation::Legacy => {
                shape.image == ImageType::D2 || shape.image == ImageType::D3 && shape.size[2] > 1
            }
            _ => device.version[0] >= 3,
        };
        let creation = if has_function { case.creation } else { Creation::Plain };
        let (id, format) = (self.id(), Some((spec.format.codes, spec.usage)));
        Rc::new(MemoryObject {
            id,
            format,
            codec,
            shape,
            mip_levels,
            flags,
            creation,
            layout,
            parent,
            is_rectangle: false,
            name: None,
        })
    }

    /// Creates a described image and its buffer, with the `texels` of their host pointer.
    pub fn create_objects(&mut self, image: &Object, texels: Option<TexelSpec>) -> OpResult {
        let mut texels = texels.map(|texels| (image.whole(0), texels));
        let mut objects = image.parent().into_iter().chain([image]);
        objects.try_for_each(|object| self.emit(Action::Create(Rc::clone(object), texels.take())))
    }

    /// Creates an image with texels `like` these, by the route that the case's flags ask for.
    pub fn create(&mut self, spec: &ImageSpec, like: &TexelSpec) -> OpResult<Object> {
        let image = self.describe(spec, self.case.pitch);
        let (whole, has_pointer) = (image.whole(0), self.case.mem_flags.take_pointer());
        let texels = has_pointer.then(|| self.texels(like, &whole));
        self.create_objects(&image, texels)?;
        // Check at once what drivers often get wrong here, or a later command would be blamed: the
        // pitches of host memory, and a copy into a 1D buffer image.
        let is_at_risk = if has_pointer {
            image.layout.rows != whole.host_layout(Pitch::Tight).rows && self.is_one_tile(&whole)
        } else {
            self.upload_all(&image, like)?;
            image.is(ImageType::D1Buffer) && !image.host_may_write()
        };
        if is_at_risk {
            self.check_all(&image, None)?;
        }
        Ok(image)
    }

    /// Creates the case's own image, with its pinned texels or else with this `kind`.
    pub fn create_source(&mut self, of: &Variant, kind: Data, floats: Floats) -> OpResult<Object> {
        self.create(&self.source_spec(of), &TexelSpec { floats, ..self.pinned_or(kind) })
    }

    pub fn create_destination(&mut self, spec: &ImageSpec) -> OpResult<Object> {
        self.create(spec, &TexelSpec::of_kind(self.background()))
    }

    /// The kind of texels for an image that the operation overwrites, which needs no ramp.
    pub fn background(&self) -> Data {
        if self.case.data == Data::Plain { Data::Plain } else { Data::Random }
    }

    /// Checks the buffer under an image, and releases both.
    pub fn release(&mut self, image: &Object) -> OpResult {
        self.check_buffer_under(image)?;
        if image.uses_host_memory() {
            self.emit(Action::Finish)?;
        }
        [image]
            .into_iter()
            .chain(image.parent())
            .try_for_each(|it| self.emit(Action::Release(it.clone())))
    }
}

/// The `create` operation: the image can be made, and holds what it was given.
pub fn create_only(steps: &mut Steps, variant: &Variant) -> OpResult {
    let image = steps.create_source(variant, steps.case.data, Floats::Any)?;
    steps.all_tiles(&image).iter().try_for_each(|tile| steps.check_place(tile, Some(tile)))?;
    steps.release(&image)
}
