//! The values of the axes that say how objects are made, and how they reach a kernel. The first
//! variant is the default.

use serde::{Deserialize, Serialize};

words! {
    /// How a kernel's program is made.
    #[derive(Default)]
    pub enum Program { #[default] Source, Binary, Linked, Spirv, Spirv14 }
}

impl Program {
    pub fn is_spirv(self) -> bool {
        self >= Self::Spirv
    }
}

/// How many images or samplers a kernel has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Amount {
    Exactly(usize),
    /// As many as the device allows.
    Max,
}

impl Amount {
    pub const ONE: Self = Self::Exactly(1);
}

words! {
    /// What differs among a kernel's images.
    pub enum Mix { None, Formats, Types, Both }
}

words! {
    /// Where a kernel's images and samplers stand among its parameters.
    #[derive(Default)]
    pub enum ParameterOrder { #[default] First, Last, Between }
}

words! {
    /// What changes before a kernel object is launched again.
    pub enum Relaunch { None, Image, Sampler, Clone, Update }
}

words! {
    /// What is wrong with one of a kernel's arguments.
    #[derive(Default)]
    pub enum ArgumentError {
        #[default] Right,
        BufferForImage, ImageForBuffer, OtherImageType, NullImage, NoImageValue, ShortImage, LongImage,
        UnsetImage, NullSampler, NoSamplerValue, ShortSampler, LongSampler, UnsetSampler,
    }
}

impl ArgumentError {
    pub fn is_of_sampler(self) -> bool {
        self >= Self::NullSampler
    }
}

words! {
    /// What is wrong with the call that records a command in a command buffer.
    #[derive(Default)]
    pub enum RecordingError {
        /// The command is enqueued, and not recorded.
        #[default] None,
        WithQueue, OtherContext, MissingSyncPoints, UncountedSyncPoints, UnknownSyncPoint, NullCommandBuffer,
        Finalized, MutableHandle,
    }
}

words! {
    /// What a kernel that reads stores its results in.
    #[derive(Default)]
    pub enum Results { #[default] Buffer, Image }
}

words! {
    /// Which functions create images and samplers.
    #[derive(Default)]
    pub enum Creation { #[default] Plain, Properties, Defaults, Legacy }
}

words! {
    /// What a query asks about.
    pub enum Subject { Image, Samplers, Parameters, Context, Destructors }
}

words! {
    /// The kind of host memory that a driver copies texels from.
    #[derive(Default)]
    pub enum UploadFrom { #[default] Ordinary, ReadOnly, File }
}
