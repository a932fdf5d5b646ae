//! The objects of a generated sequence. Nearly all its images have the case's format, so that they may
//! be copied to each other.

use super::generator::Generator;
use crate::ops::bounds::row_alignment;
use crate::ops::sequence::objects::{exact_size, format_axes, random_shape, view_order};
use crate::ops::sequence::refusal::Lowered;
use crate::plan::sequence::{Feature, Name, ObjectSpec, Offset, Sequence};
use crate::plan::value::{MemFlag, MemFlags, Mips, Pitch, TestFormat};
use crate::plan::{PlanAxis, Value};
use crate::program::Layout;
use crate::reference::{ChannelOrder, Format, ImageType, Shape, Usage};

fn named(name: &str) -> ObjectSpec {
    ObjectSpec { name: name.into(), ..ObjectSpec::default() }
}

fn over(name: &str, parent: &str) -> ObjectSpec {
    ObjectSpec { over: Some(parent.into()), ..named(name) }
}

impl Generator<'_> {
    /// Describes and creates them. Only the case's own image, `a`, is sure to be among them.
    pub fn add_objects(&mut self) -> Lowered {
        let (case, has_aliases) = (self.lowering.case, self.features.has(Feature::Aliases));
        let shape = self.lowering.shape;
        if !(has_aliases && case.image.is_buffer() && self.pool("a", shape)) {
            let own = self.owner(named("a"));
            // The case's own flags are what it is about; drawn ones may be left out.
            self.describe(own).or_else(|_| self.describe(named("a")))?;
        }
        if has_aliases && !self.view() && !case.image.is_buffer() {
            let image = self.random.pick(&[ImageType::D1Buffer, ImageType::D2Buffer]);
            let shapes =
                [image, ImageType::D1Buffer].map(|image| random_shape(image, &mut self.random));
            _ = shapes.into_iter().any(|shape| self.pool("image", shape));
        }
        for name in ["b", "c"].into_iter().take(self.random.pick(&[0, 1, 1, 1, 2])) {
            let mut spec = self.owner(named(name));
            if self.random.one_in(4) {
                spec.axes.insert(PlanAxis::Image, Value::Image(self.random.pick(ImageType::ALL)));
            }
            let swapped = match case.format.like.order {
                ChannelOrder::Rgba => ChannelOrder::Bgra,
                _ => ChannelOrder::Rgba,
            };
            let like = Format::new(swapped, case.format.like.ty);
            if self.random.one_in(8)
                && self
                    .lowering
                    .setting
                    .device
                    .formats(case.image, Usage::ReadWrite)
                    .contains(&like.into())
            {
                spec.axes.extend(format_axes(TestFormat { like, codes: like.into() }));
            }
            _ = self.describe(spec);
        }
        let texel = self.lowering.setting.codec(case.format).bytes(1);
        for name in ["buffer", "other"].into_iter().take(self.random.pick(&[0, 0, 1, 1, 2])) {
            let bytes = Some(
                (texel * (shape.texels().min(1 << 12) + self.random.within(0..=40)))
                    .next_multiple_of(16),
            );
            let spec = self.owner(ObjectSpec { bytes, ..named(name) });
            _ = self.describe(spec);
        }
        if self.features.has(Feature::Lifetimes) {
            self.add_late_objects();
        }
        // A rule about what a sequence uses must hold from its first step.
        let mut features = self.features.without_aliases().union(self.lowering.pinned.features());
        features.add_if(self.holds_maps(), Feature::Maps);
        self.lowering.state.history.1 = features;
        self.lowering.start(&self.late.iter().map(|name| &**name).collect())
    }

    fn describe(&mut self, spec: ObjectSpec) -> Lowered {
        self.lowering.describe(&spec, &Sequence::default())
    }

    /// Draws the flags, pitch and first contents of an object with bytes of its own, as far as the case
    /// leaves them open.
    fn owner(&mut self, mut spec: ObjectSpec) -> ObjectSpec {
        use MemFlag::*;
        let case = self.lowering.case;
        if case.mem_flags == MemFlags::default() && case.mips == Mips::None {
            let memory: &[_] = self.random.pick(&[
                &[][..],
                &[],
                &[],
                &[UseHostPtr],
                &[UseHostPtr],
                &[CopyHostPtr],
                &[CopyHostPtr],
                &[AllocHostPtr],
                &[AllocHostPtr, CopyHostPtr],
            ]);
            let access =
                self.random.pick(&[ReadOnly, WriteOnly, HostReadOnly, HostWriteOnly, HostNoAccess]);
            // The pool's aliases must inherit its access.
            let is_restricted = self.random.one_in(if &*spec.name == "pool" { 4 } else { 8 });
            let flags = memory.iter().copied().chain(is_restricted.then_some(access)).collect();
            spec.axes.insert(PlanAxis::MemFlags, Value::MemFlags(flags));
            if spec.bytes.is_none() && case.pitch == Pitch::Tight && self.random.one_in(5) {
                spec.axes.insert(PlanAxis::Pitch, Value::Pitch(Pitch::Padded));
            }
        }
        ObjectSpec { is_undefined: self.random.one_in(10), ..spec }
    }

    /// A buffer with some sub-buffers, and the image `name` over one of these. Returns whether the
    /// device has that image.
    fn pool(&mut self, name: &str, shape: Shape) -> bool {
        let (setting, format) = (self.lowering.setting, self.lowering.case.format);
        let (limits, codec) = (&setting.device.limits, setting.codec(format));
        let bytes =
            Layout::new(shape, &codec, Pitch::Tight, row_alignment(shape.image, &setting.device))
                .bytes()
                .next_multiple_of(16);
        let of_image = if shape.image == ImageType::D2Buffer {
            codec.bytes(limits.base_address_alignment)
        } else {
            0
        };
        let unit = limits.sub_buffer_alignment.max(of_image).max(16);
        let before = (self.lowering.objects.len(), self.lowering.pinned.objects.len());

        let slack = 16 * self.random.within(0..=8);
        let pool =
            self.owner(ObjectSpec { bytes: Some(2 * unit + bytes + slack), ..named("pool") });
        let (mut specs, mut parents) = (vec![pool], vec!["pool"]);
        let parts = ["part", "sibling"].into_iter().take(self.random.pick(&[0, 1, 1, 2, 2]));
        for part in parts.filter(|_| self.features.has(Feature::SubBuffers)) {
            let offset = self.random.pick(&[
                Offset::Zero,
                Offset::Bytes(unit),
                Offset::Bytes(unit),
                Offset::Bytes(2 * unit),
            ]);
            specs.push(ObjectSpec { bytes: Some(bytes), offset, ..over(part, "pool") });
            if self.features.has(Feature::ImagesOverSubBuffers) {
                parents.extend([part, part]);
            }
        }
        let mut image = |name: &str, shape: Shape| {
            let axes = [
                (PlanAxis::Image, Value::Image(shape.image)),
                (PlanAxis::Size, exact_size(shape)),
                (PlanAxis::Pitch, Value::Pitch(Pitch::Tight)),
            ];
            ObjectSpec { axes: axes.into(), ..over(name, self.random.pick(&parents)) }
        };
        let row = Shape::new(ImageType::D1Buffer, [(bytes / codec.bytes(1)).min(256), 1, 1]);
        let (first, second) = (image(name, shape), image("row", row));
        specs.push(first);
        if specs.into_iter().try_for_each(|spec| self.describe(spec)).is_err() {
            self.lowering.objects.truncate(before.0);
            self.lowering.pinned.objects.truncate(before.1);
            return false;
        }
        if self.random.one_in(3) {
            _ = self.describe(second);
        }
        true
    }

    /// A view of `a`, if it can have one. Returns whether it has.
    fn view(&mut self) -> bool {
        let Format { order, ty } = self.lowering.case.format.like;
        let Some(like) = view_order(order).map(|order| Format::new(order, ty)) else {
            return false;
        };
        let [order, _] = format_axes(TestFormat { like, codes: like.into() });
        !self.random.one_in(3)
            && self.describe(ObjectSpec { axes: [order].into(), ..over("view", "a") }).is_ok()
    }

    /// Leaves some aliases for later, and adds objects that may take the memory of released ones.
    fn add_late_objects(&mut self) {
        let specs = self.lowering.pinned.objects.clone();
        for spec in &specs {
            let is_parent_late =
                spec.over.as_ref().is_some_and(|parent| self.late.contains(parent));
            if is_parent_late || spec.over.is_some() && self.random.one_in(3) {
                self.late.push(spec.name.clone());
            }
        }
        for number in 1..=self.random.within(1..=4) {
            let Some(like) = self.pick(&specs) else { return };
            let name = Name::from(format!("{}{number}", like.name));
            let is_undefined = like.over.is_none() && self.random.one_in(4);
            if self.describe(ObjectSpec { name: name.clone(), is_undefined, ..like }).is_ok() {
                self.late.push(name);
            }
        }
    }
}
