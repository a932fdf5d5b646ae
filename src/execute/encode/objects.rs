//! Creating and releasing buffers, images and samplers.

use super::encoder::Encoder;
use crate::command::constants::{
    self, CL_BUFFER_CREATE_TYPE_REGION, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
    CL_MIGRATE_MEM_OBJECT_HOST, SIZE,
};
use crate::command::{Argument, Call, Handle, HandleKind, cl};
use crate::device::Device;
use crate::plan::interface::Creation;
use crate::plan::value::MemFlag;
use crate::program::{Object, Place};
use crate::reference::{Axis, ImageType, Sampler, Shape};

impl Encoder<'_> {
    /// `first` is the place of the step's texels.
    pub fn create(&mut self, object: &Object, first: Option<&Place>) {
        let layout = first.map_or(object.layout, |place| place.layout);
        let mut host =
            object.flags.take_pointer().then(|| self.host_block(layout, first.is_none()));
        if !object.flags.has(MemFlag::UseHostPtr) {
            host = host.map(|host| self.upload_memory(host));
        }
        let (flags, pointer) = (constants::mem_flags(object.flags), host.map(|it| it[1].into()));
        let parent = object.parent().map(|parent| self.resources.handles[&parent.id].into());
        let bytes = object.shape.size[0];
        let call = match (object.format, &object.parent) {
            (Some((format, _)), _) => {
                let (format, desc) = (
                    constants::format(format),
                    description_of(object, parent, &self.setting.device),
                );
                let ([width, height, depth], [row, slice]) = (object.shape.size, object.pitches());
                match (object.creation, constants::image_properties(object.creation)) {
                    (Creation::Legacy, _) if object.is(ImageType::D2) => {
                        cl::clCreateImage2D(flags, format, width, height, row, pointer)
                    }
                    (Creation::Legacy, _) => cl::clCreateImage3D(
                        flags, format, width, height, depth, row, slice, pointer,
                    ),
                    (_, Some(list)) => cl::clCreateImageWithProperties(
                        properties("cl_mem_properties[]", list),
                        flags,
                        format,
                        desc,
                        pointer,
                    ),
                    (_, None) => cl::clCreateImage(flags, format, desc, pointer),
                }
            }
            (None, None) => cl::clCreateBuffer(flags, bytes, pointer),
            (None, &Some((_, offset))) => {
                let range = vec![("origin", SIZE, offset.into()), ("size", SIZE, bytes.into())];
                let range = Argument::Compound("cl_buffer_region", range);
                cl::clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, range)
            }
        };
        let kind = if object.format.is_some() { HandleKind::Image } else { HandleKind::Buffer };
        let handle = self.create_handle(object.id, kind, call);
        match host {
            Some([_, rows]) if object.flags.has(MemFlag::UseHostPtr) => {
                // The driver may use the memory long after the object's release.
                let (callback, data) = (Argument::Destructor, Argument::DestructorData(rows.block));
                self.call(cl::clSetMemObjectDestructorCallback(handle, callback, data));
                self.resources.host_memory.insert(object.id, rows);
            }
            Some([block, _]) => self.overwrite_and_retire(block, true),
            None => {}
        }
    }

    pub fn create_sampler(&mut self, id: usize, sampler: &Sampler, creation: Creation) {
        let [normalized, addressing, filter] = constants::sampler_modes(sampler);
        let call = match constants::sampler_properties(sampler, creation) {
            Some(list) => {
                cl::clCreateSamplerWithProperties(properties("cl_sampler_properties[]", list))
            }
            None => cl::clCreateSampler(normalized, addressing, filter),
        };
        self.create_handle(id, HandleKind::Sampler, call);
    }

    fn create_handle(&mut self, id: usize, kind: HandleKind, call: Call) -> Handle {
        let handle = Handle(kind, self.number());
        self.resources.handles.insert(id, handle);
        self.call(call.creating(handle));
        handle
    }

    /// A `use_host_ptr` object's block becomes the step's result, so that its canaries can be checked.
    pub fn release_object(&mut self, id: usize) {
        self.release_updated();
        self.resources.handles.remove(&id).into_iter().for_each(|handle| self.release(handle));
        // An alias may still map that memory.
        self.resources
            .host_memory
            .get(&id)
            .copied()
            .into_iter()
            .for_each(|host| self.set_result(host.block));
    }

    pub fn migrate(&mut self, object: &Object, to_host: bool, discards: bool) {
        let flags = constants::flags([
            (to_host, CL_MIGRATE_MEM_OBJECT_HOST),
            (discards, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
        ]);
        let objects = Argument::handles("cl_mem[]", [self.resources.handles[&object.id]]);
        self.enqueue(cl::clEnqueueMigrateMemObjects(1, objects, flags));
    }
}

fn properties(ty: &'static str, list: Vec<Argument>) -> Argument {
    if list.is_empty() { Argument::Null } else { Argument::array(ty, 8, list) }
}

fn description_of(image: &Object, buffer: Option<Argument>, device: &Device) -> Argument {
    let shape = image.shape;
    let limits = Shape { size: device.max_size(shape.image), ..shape };
    // A length of `max+1` follows the reproducer's own device, unless memory was sized for it.
    let needs_memory = buffer.is_some() || image.flags.take_pointer();
    description(shape, image.pitches(), image.mip_levels, buffer.into(), |axis, length| {
        match !needs_memory && limits.along(axis).map(|it| it.wrapping_add(1)) == Some(length) {
            true => Argument::PastLimit(length as u64, constants::limit(shape.image, axis).name),
            false => length.into(),
        }
    })
}

/// A `cl_image_desc`. `written` gives the argument for the length along an axis.
pub fn description(
    shape: Shape,
    [row, slice]: [usize; 2],
    mip_levels: u32,
    buffer: Argument,
    written: impl Fn(Axis, usize) -> Argument,
) -> Argument {
    let length = |axis| shape.along(axis).map_or(0.into(), |length| written(axis, length));
    let fields = vec![
        ("image_type", 4, constants::image_type(shape.image)),
        ("image_width", SIZE, length(Axis::Width)),
        ("image_height", SIZE, length(Axis::Height)),
        ("image_depth", SIZE, length(Axis::Depth)),
        ("image_array_size", SIZE, length(Axis::Layers)),
        ("image_row_pitch", SIZE, row.into()),
        ("image_slice_pitch", SIZE, slice.into()),
        ("num_mip_levels", 4, Argument::Number(mip_levels.into())),
        ("num_samples", 4, 0.into()),
        ("buffer", SIZE, buffer),
    ];
    Argument::Compound("cl_image_desc", fields)
}
