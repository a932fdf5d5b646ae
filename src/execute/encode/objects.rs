//! Creating and releasing buffers, images and samplers.

use super::encoder::Encoder;
use crate::command::constants::{
    self, CL_BUFFER_CREATE_TYPE_REGION, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
    CL_MIGRATE_MEM_OBJECT_HOST,
};
use crate::command::{Argument, Call, Handle, HandleKind, cl};
use crate::device::Device;
use crate::plan::value::MemFlag;
use crate::program::{Object, Place};
use crate::reference::{Axis, Sampler, Shape};

const SIZE: usize = size_of::<usize>();

impl Encoder<'_> {
    /// `first` is the place of the step's texels.
    pub fn create(&mut self, object: &Object, first: Option<&Place>) {
        let layout = first.map_or(object.layout, |place| place.layout);
        let host = object.flags.take_pointer().then(|| self.host_block(layout, first.is_none()));
        let (flags, pointer) = (constants::mem_flags(object.flags), host.map(|it| it[1].into()));
        let parent = object.parent().map(|parent| self.resources.handles[&parent.id].into());
        let bytes = object.shape.size[0];
        let call = match (object.format, &object.parent) {
            (Some((format, _)), _) => {
                let desc = description(object, parent, &self.setting.device);
                cl::clCreateImage(flags, constants::format(format), desc, pointer)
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

    pub fn create_sampler(&mut self, id: usize, sampler: &Sampler) {
        let [normalized, addressing, filter] = constants::sampler_modes(sampler);
        let call = match constants::sampler_properties(sampler) {
            Some(properties) => cl::clCreateSamplerWithProperties(properties),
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

fn description(image: &Object, buffer: Option<Argument>, device: &Device) -> Argument {
    let (shape, [row, slice]) = (image.shape, image.pitches());
    let limits = Shape { size: device.max_size(shape.image), ..shape };
    // A length of `max+1` follows the reproducer's own device, unless memory was sized for it.
    let needs_memory = buffer.is_some() || image.flags.take_pointer();
    let length = |axis| match shape.along(axis).zip(limits.along(axis)) {
        Some((length, limit)) if length == limit.wrapping_add(1) && !needs_memory => {
            Argument::PastLimit(length as u64, constants::limit(shape.image, axis).name)
        }
        lengths => lengths.map_or(0, |(length, _)| length).into(),
    };
    let fields = vec![
        ("image_type", 4, constants::image_type(shape.image)),
        ("image_width", SIZE, length(Axis::Width)),
        ("image_height", SIZE, length(Axis::Height)),
        ("image_depth", SIZE, length(Axis::Depth)),
        ("image_array_size", SIZE, length(Axis::Layers)),
        ("image_row_pitch", SIZE, row.into()),
        ("image_slice_pitch", SIZE, slice.into()),
        ("num_mip_levels", 4, Argument::Number(image.mip_levels.into())),
        ("num_samples", 4, 0.into()),
        ("buffer", SIZE, buffer.into()),
    ];
    Argument::Compound("cl_image_desc", fields)
}
