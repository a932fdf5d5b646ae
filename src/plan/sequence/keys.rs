//! The keys of a step and of an object, and what each applies to.

use super::vocabulary::StepKind;
use crate::plan::axis::PlanAxis;

words! {
    /// A key of a step. One that an axis of a test has too takes the same values.
    pub enum StepKey {
        Do, Name, On, To, Of, Like, Queue, After, Region, ToOrigin, Level, ToLevel, Pitch, Blocking, Hold,
        Invalidate, Discard, Kernel, Thread, Memory, By, Access, Builtin, Parameters, Program, BuildOptions,
        LocalSize, Sampler, Filter, Addressing, Coords, Jitter, MipFilter, Lod, LodClamp, Texels, At, Colors, Expect,
        Template, Vars, ExpectError, Steps,
    }
}

impl StepKey {
    pub fn axis(self) -> Option<PlanAxis> {
        self.name().parse().ok().filter(|_| self != Self::To)
    }

    /// If it is a choice between two words: the default, and the other.
    pub const fn two_words(self) -> Option<[&'static str; 2]> {
        match self {
            Self::Thread => Some(["same", "new"]),
            Self::Memory => Some(["ordinary", "mapped"]),
            Self::By => Some(["call", "callback"]),
            _ => None,
        }
    }

    pub fn applies_to(self, kind: StepKind) -> bool {
        use StepKind::*;
        let is_transfer = matches!(kind, Upload | Download);
        match self {
            Self::Do | Self::Name | Self::Queue | Self::After | Self::ExpectError => true,
            Self::Thread => kind <= Unmap || matches!(kind, Marker | Barrier | Replay),
            Self::On => kind.has_object(),
            Self::To => kind.has_destination() || kind == Migrate,
            Self::Of => matches!(kind, Unmap | Open | Replay | Query | Release),
            Self::Like => matches!(kind, Upload | Fill | Write | Modify),
            Self::Region | Self::Level => kind < Migrate,
            Self::ToOrigin => kind.has_destination(),
            Self::ToLevel => kind == Copy,
            Self::Pitch => is_transfer || kind == Copy,
            Self::Blocking => is_transfer || kind.is_map(),
            Self::Memory => is_transfer,
            Self::By => kind == Wait,
            Self::Hold => kind.is_map(),
            Self::Invalidate => kind == MapWrite,
            Self::Discard => kind == Migrate,
            Self::Kernel
            | Self::Parameters
            | Self::Program
            | Self::BuildOptions
            | Self::LocalSize => kind.has_kernel(),
            Self::Access | Self::Template | Self::Vars => matches!(kind, Read | Write | Convert),
            Self::Builtin | Self::At => matches!(kind, Read | Write),
            Self::Sampler
            | Self::Filter
            | Self::Addressing
            | Self::Coords
            | Self::Jitter
            | Self::MipFilter
            | Self::Lod
            | Self::LodClamp
            | Self::Expect => kind == Read,
            Self::Texels => matches!(kind, Upload | MapWrite),
            Self::Colors => matches!(kind, Fill | Write | Modify),
            Self::Steps => kind == Record,
        }
    }
}

/// The axes that an object may set for itself.
pub const OBJECT_AXES: [PlanAxis; 7] = {
    use PlanAxis::*;
    [Image, Order, Type, Size, MemFlags, Pitch, Mips]
};

/// An object's other keys.
pub const OBJECT_KEYS: [&str; 4] = ["bytes", "over", "offset", "initial"];
