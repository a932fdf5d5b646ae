//! A case's axes: which of them apply to it, and the defaults of those that are unset.

use std::sync::LazyLock;

use super::Case;
use crate::plan::interface::{Amount, Mix, Subject};
use crate::plan::value::{
    Access, Coords, Destination, MemFlag, Mips, Op, SamplerSource, TestFormat,
};
use crate::plan::{Choice, PlanAxis, Value};
use crate::reference::{Addressing, ImageType};

/// Binds each axis that is one field of [`Case`] to its kind of [`Value`].
macro_rules! fields {
    ($($axis:ident: $field:ident = $kind:ident,)*) => {
        impl Case {
            pub fn set(&mut self, axis: PlanAxis, value: &Value) {
                match (axis, value) {
                    $((PlanAxis::$axis, Value::$kind(value)) => self.$field.clone_from(value),)*
                    (PlanAxis::Region, Value::Region(region, _)) => self.region = *region,
                    _ => {}
                }
            }

            /// The value on an axis that is one field.
            pub fn get(&self, axis: PlanAxis) -> Option<Value> {
                match axis {
                    $(PlanAxis::$axis => Some(Value::$kind(self.$field.clone())),)*
                    PlanAxis::Region => Some(Value::Region(self.region, self.image.axes().len())),
                    _ => None,
                }
            }
        }
    };
}

fields! {
    Op: op = Op,
    Image: image = Image,
    Size: size = Size,
    MemFlags: mem_flags = MemFlags,
    Pitch: pitch = Pitch,
    Mips: mips = Mips,
    Level: level = Level,
    Data: data = Data,
    Profile: profile = Bool,
    Blocking: blocking = Bool,
    Access: access = Access,
    Builtin: builtin = Builtin,
    Images: images = Amount,
    Mix: mix = Mix,
    Results: results = Results,
    Recording: recording = Recording,
    Parameters: parameters = Parameters,
    Relaunch: relaunch = Relaunch,
    Argument: argument = Argument,
    Program: program = Program,
    Creation: creation = Creation,
    Subject: subject = Subject,
    UploadFrom: upload_from = UploadFrom,
    Samplers: samplers = Amount,
    BuildOptions: build_options = Text,
    LocalSize: local_size = LocalSize,
    Sampler: sampler = Sampler,
    Filter: filter = Filter,
    Addressing: addressing = Addressing,
    Coords: coords = Coords,
    Jitter: jitter = Bool,
    MipFilter: mip_filter = Filter,
    Lod: lod = Lod,
    LodClamp: lod_clamp = LodClamp,
    Using: using = Using,
    Length: length = Count,
}

impl Case {
    /// Whether the case has a value on `axis`. It looks only at axes that are chosen before it.
    pub fn applies(&self, axis: PlanAxis) -> bool {
        let has_mips = self.mips != Mips::None;
        match axis {
            PlanAxis::Op | PlanAxis::Image | PlanAxis::Order | PlanAxis::Type => true,
            _ if self.op == Op::Formats || !axis.row().ops.contains(&self.op) => false,
            PlanAxis::Level => has_mips,
            PlanAxis::Using | PlanAxis::Length => self.is_generated(),
            PlanAxis::Parameters | PlanAxis::Program => self.has_kernel(),
            PlanAxis::Relaunch | PlanAxis::Argument => self.subject == Subject::Image,
            PlanAxis::Samplers | PlanAxis::Filter | PlanAxis::Addressing => self.has_sampler(),
            PlanAxis::MipFilter | PlanAxis::Lod | PlanAxis::LodClamp => {
                has_mips && self.has_sampler()
            }
            PlanAxis::ToImage
            | PlanAxis::ToOrder
            | PlanAxis::ToType
            | PlanAxis::ToSize
            | PlanAxis::ToOrigin => self.to != Some(Destination::Buffer),
            _ => true,
        }
    }

    /// The first value of an axis, which IDs leave out.
    pub fn first(&self, axis: PlanAxis) -> &'static Choice {
        let is_write = axis == PlanAxis::Access && self.op == Op::Write;
        &axis.row().named[if is_write { Access::WriteOnly as usize } else { 0 }]
    }

    /// The value of an axis that the test leaves unset. It may depend on earlier axes.
    pub fn implied(&self, axis: PlanAxis) -> &'static Choice {
        static MIXED_IMAGES: LazyLock<Choice> =
            LazyLock::new(|| Value::Amount(Amount::Exactly(8)).into());
        let value = match axis {
            PlanAxis::Images if self.mix != Mix::None => return &MIXED_IMAGES,
            PlanAxis::Access if self.op == Op::Query && self.mem_flags.has(MemFlag::WriteOnly) => {
                Value::Access(Access::WriteOnly)
            }
            PlanAxis::Sampler if self.forbids_sampler() => Value::Sampler(SamplerSource::None),
            PlanAxis::Coords if !self.has_sampler() => Value::Coords(Coords::Int),
            PlanAxis::Coords if self.mips != Mips::None || self.repeats() => {
                Value::Coords(Coords::Normalized)
            }
            PlanAxis::Jitter
                if self.addressing == Addressing::None || !self.pinned.at.is_empty() =>
            {
                Value::Bool(false)
            }
            _ => return self.first(axis),
        };
        axis.row().named.iter().find(|choice| choice.value == value).unwrap_or(self.first(axis))
    }

    /// Whether `mem_flags` forbid what the kernel does with one of its images.
    pub fn flag_forbids_access(&self) -> bool {
        let reads = self.access != Access::WriteOnly;
        let writes = self.access != Access::ReadOnly || self.op == Op::Convert;
        self.applies(PlanAxis::Access)
            && (reads && self.mem_flags.has(MemFlag::WriteOnly)
                || writes && self.mem_flags.has(MemFlag::ReadOnly))
    }

    pub fn forbids_sampler(&self) -> bool {
        self.access == Access::ReadWrite || self.image == ImageType::D1Buffer
    }

    pub fn has_sampler(&self) -> bool {
        self.op == Op::Read && self.sampler != SamplerSource::None
    }

    pub fn repeats(&self) -> bool {
        matches!(self.addressing, Addressing::Repeat | Addressing::MirroredRepeat)
    }

    /// The type and format of the destination, if it is an image.
    pub fn to_image(&self) -> Option<(ImageType, TestFormat)> {
        match self.to? {
            Destination::Image { image, format, .. } => Some((image, format)),
            Destination::Buffer => None,
        }
    }
}
