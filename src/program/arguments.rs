//! The images and samplers that a kernel is launched with, and how they are set.

use super::object::Object;
use crate::plan::interface::{ArgumentError, ParameterOrder, Results};
use crate::reference::Sampler;

#[derive(Clone, Default)]
pub struct KernelArguments {
    pub images: Vec<Object>,
    /// Each with its ID, unless the source declares it.
    pub samplers: Vec<(Option<usize>, Sampler)>,
    /// What the kernel object had in the place of one of those at an earlier launch.
    pub earlier_images: Vec<Object>,
    pub earlier_samplers: Vec<Sampler>,
    pub results: Results,
    pub order: ParameterOrder,
    pub update: ArgumentUpdate,
    pub error: ArgumentError,
    /// What takes the place of an image, if that is the error.
    pub substitute: Option<Object>,
}

/// Which of its arguments a launch sets.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ArgumentUpdate {
    #[default]
    All,
    /// Those that the kernel object does not have already, as an application would.
    Changed,
    /// The same, on a new clone of the kernel object.
    ChangedOnClone,
    /// The same, in a command buffer that holds the launch.
    Recorded,
}

impl KernelArguments {
    pub fn sampler_ids(&self) -> impl Iterator<Item = usize> {
        self.samplers.iter().filter_map(|&(id, _)| id)
    }

    /// The IDs of all objects that are passed.
    pub fn ids(&self) -> impl Iterator<Item = usize> {
        self.images.iter().map(|image| image.id).chain(self.sampler_ids())
    }

    /// Whether a driver could take one of the images or samplers for another.
    pub const fn has_others(&self) -> bool {
        self.images.len() + self.earlier_images.len() > 1
            || self.samplers.len() + self.earlier_samplers.len() > 1
    }
}
