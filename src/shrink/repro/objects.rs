//! The statements that create images and samplers, and ask about them.

use super::script::Script;
use super::{c, constants};
use crate::ops::command::{Block, ImageSpec, Object, Pointer, Question};
use crate::outcome::Sign;
use crate::reference::{Axis, Sampler};

impl Script<'_> {
    pub(super) fn create(&mut self, ty: &str, name: &str, call: &str, arguments: &str) {
        self.blame();
        self.line(format!("{ty} {name} = {call}(context, {arguments}, &status);"));
        self.line(format!("check(status, \"{call}\");"));
    }

    pub(super) fn create_image(&mut self, image: Object, spec: &ImageSpec) {
        self.format = spec.format.named().unwrap_or(self.format);
        let (name, format, desc) =
            (self.name(image.0, "image"), self.fresh("format"), self.fresh("desc"));
        let (ty, is_legal) = (constants::image_type(spec.image), self.case.expect_error.is_empty());
        let limits = self.device.max_size(spec.image);

        let mut fields = vec![format!(".image_type = {ty}")];
        for (&axis, most) in spec.image.axes().iter().zip(limits) {
            let (length, limit) = (spec.lengths[axis as usize], constants::limit(spec.image, axis));
            let field = if axis == Axis::Layers { "array_size" } else { axis.name() };
            let needs_memory = spec.host.is_some() || spec.buffer.is_some();
            fields.push(match length == most + 1 && !needs_memory {
                true => format!(".image_{field} = device_info({limit}) + 1"),
                false => format!(".image_{field} = {length}"),
            });
            // Every device with images allows this much.
            if is_legal && length > 256 {
                self.line(format!(
                    "require(device_info({limit}) >= {length}, \"room for this size\");"
                ));
            }
        }
        let [row, slice] = spec.pitches;
        let others = [
            ("image_row_pitch", row),
            ("image_slice_pitch", slice),
            ("num_mip_levels", spec.levels as usize),
        ];
        let others = others.into_iter().filter(|&(_, value)| value > 0);
        fields.extend(others.map(|(field, value)| format!(".{field} = {value}")));
        fields.extend(spec.buffer.map(|buffer| format!(".buffer = {}", self.object(buffer))));

        self.line(format!("cl_image_format {format} = {{{}}};", constants::format(spec.format)));
        self.line(format!("cl_image_desc {desc} = {{{}}};", c::list(fields)));
        if !crate::ops::expects_format_error(self.case) {
            let is_source = spec.flags & self.case.usage().flags() != 0;
            let usage = if is_source { self.case.usage() } else { self.case.destination_usage() };
            let usage = constants::usage(usage);
            self.line(format!("require(is_listed({usage}, {ty}, {format}), \"the format\");"));
        }
        let (flags, host) = (constants::flags(spec.flags), self.optional(spec.host));
        self.create(
            "cl_mem",
            &name,
            "clCreateImage",
            &format!("{flags}, &{format}, &{desc}, {host}"),
        );
        self.close(&format!("Create a {} image", spec.image));
    }

    pub(super) fn create_sampler(&mut self, object: Object, sampler: &Sampler) {
        let name = self.name(object.0, "sampler");
        let [normalized, addressing, filter, mip_filter] = constants::sampler(sampler);
        if sampler.properties().is_none() {
            let arguments = format!("{normalized}, {addressing}, {filter}");
            self.create("cl_sampler", &name, "clCreateSampler", &arguments);
        } else {
            let [min, max] =
                sampler.lod_clamp.map(|lod| format!("{:#X} /* {lod:?} */", lod.to_bits()));
            let properties = format!(
                "(cl_sampler_properties[]){{CL_SAMPLER_NORMALIZED_COORDS, {normalized}, \
                 CL_SAMPLER_ADDRESSING_MODE, {addressing}, CL_SAMPLER_FILTER_MODE, {filter}, \
                 CL_SAMPLER_MIP_FILTER_MODE, {mip_filter}, CL_SAMPLER_LOD_MIN, {min}, \
                 CL_SAMPLER_LOD_MAX, {max}, 0}}"
            );
            self.create("cl_sampler", &name, "clCreateSamplerWithProperties", &properties);
        }
        self.close("Create the sampler");
    }

    pub(super) fn ask(&mut self, question: Question, answer: Pointer) {
        let is_probed = matches!(self.sign, Some(&Sign::Holds { block, offset, .. })
            if answer == Pointer { block: Block(block), offset });
        if !is_probed && !self.may_be_at_fault() {
            return;
        }
        let value = match question {
            Question::Image { image, name, bytes } => {
                format!("image_info({}, {}, {bytes})", self.object(image), constants::query(name))
            }
            Question::IsOver { image, buffer } => format!(
                "image_info({}, CL_IMAGE_BUFFER, sizeof(cl_mem)) == (size_t){}",
                self.object(image),
                buffer.map_or("NULL".into(), |buffer| self.object(buffer))
            ),
            Question::ObjectType(object) => format!("object_type({})", self.object(object)),
            Question::Device { name } => format!("device_info({})", constants::query(name)),
            Question::IsListed { image, usage, format } => format!(
                "is_listed({}, {}, (cl_image_format){{{}}})",
                constants::usage(usage),
                constants::image_type(image),
                constants::format(format)
            ),
        };
        self.blame();
        self.line(format!("*(cl_ulong *)({}) = {value};", self.pointer(answer)));
        self.close("Ask the driver");
    }
}
