//! One sequence, as a plan writes it, with one value for every key.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::vocabulary::{Feature, Features, KernelObject, StepKind, StepKinds};
use crate::device::ErrorCode;
use crate::plan::axis::PlanAxis;
use crate::plan::choice::Value;
use crate::plan::value::{OwnTemplate, Pinned};

/// Of an object, a queue or a step.
pub type Name = Arc<str>;

/// The names that stand for an image of the test's axes, unless `objects` has them.
pub const IMPLICIT_IMAGES: [&str; 4] = ["a", "b", "c", "d"];
pub const MAIN_QUEUE: &str = "main";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sequence {
    /// Each comes after the one that it is `over`.
    pub objects: Vec<ObjectSpec>,
    pub out_of_order: BTreeSet<Name>,
    pub steps: Vec<SequenceStep>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ObjectSpec {
    pub name: Name,
    /// Set for a buffer.
    pub bytes: Option<usize>,
    pub over: Option<Name>,
    pub offset: Offset,
    /// `initial = "none"`.
    pub is_undefined: bool,
    /// The others come from the test.
    pub axes: BTreeMap<PlanAxis, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Offset {
    #[default]
    Zero,
    Bytes(usize),
    /// The least above 0 that the device allows.
    Aligned,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SequenceStep {
    pub kind: StepKind,
    pub name: Option<Name>,
    pub on: Option<Name>,
    /// An object; for `migrate`, `host` or `device`.
    pub to: Option<Name>,
    pub of: Option<Name>,
    /// The step whose data it generates again.
    pub like: Option<Name>,
    pub queue: Option<Name>,
    pub after: Vec<Name>,
    /// The keys that are axes of the single operations too, such as `region` and `filter`.
    pub axes: BTreeMap<PlanAxis, Value>,
    pub to_level: Option<u32>,
    pub hold: bool,
    pub invalidate: bool,
    pub discard: bool,
    pub kernel: KernelObject,
    /// `thread = "new"`.
    pub is_on_new_thread: bool,
    /// `memory = "mapped"`.
    pub uses_mapped_memory: bool,
    /// `by = "callback"`.
    pub waits_by_callback: bool,
    pub pinned: Option<Arc<Pinned>>,
    pub template: Option<OwnTemplate>,
    pub vars: Option<Arc<serde_json::Map<String, serde_json::Value>>>,
    pub expect_error: Vec<ErrorCode>,
    /// Of a `record`.
    pub steps: Vec<SequenceStep>,
}

impl SequenceStep {
    pub fn new(kind: StepKind) -> Self {
        Self {
            kind,
            name: None,
            on: None,
            to: None,
            of: None,
            like: None,
            queue: None,
            after: Vec::new(),
            axes: BTreeMap::new(),
            to_level: None,
            hold: false,
            invalidate: false,
            discard: false,
            kernel: KernelObject::Shared,
            is_on_new_thread: false,
            uses_mapped_memory: false,
            waits_by_callback: false,
            pinned: None,
            template: None,
            vars: None,
            expect_error: Vec::new(),
            steps: Vec::new(),
        }
    }

    pub fn source(&self) -> Option<&str> {
        (self.kind.has_object() && self.of.is_none())
            .then(|| self.on.as_deref().unwrap_or(IMPLICIT_IMAGES[0]))
    }

    pub fn destination(&self) -> Option<&str> {
        self.kind.has_destination().then(|| self.to.as_deref().unwrap_or(IMPLICIT_IMAGES[1]))
    }

    pub fn objects(&self) -> impl Iterator<Item = &str> {
        self.source().into_iter().chain(self.destination())
    }

    pub fn is_blocking(&self) -> bool {
        self.axes.get(&PlanAxis::Blocking) == Some(&Value::Bool(true))
    }

    pub fn migrates_to_host(&self) -> bool {
        self.to.as_deref() == Some("host")
    }
}

impl Sequence {
    /// The steps, with those of each `record` after it.
    pub fn all_steps(&self) -> impl Iterator<Item = &SequenceStep> {
        self.steps.iter().flat_map(|step| [step].into_iter().chain(&step.steps))
    }

    pub fn object(&self, name: &str) -> Option<&ObjectSpec> {
        self.objects.iter().find(|object| *object.name == *name)
    }

    /// Drops the queues and the steps' names that nothing uses, and names the others by their numbers.
    pub fn tidy(&mut self) {
        let used = BTreeSet::from_iter(
            self.all_steps().flat_map(|it| it.after.iter().chain(&it.of).chain(&it.like)).cloned(),
        );
        let (mut names, mut queues) = (BTreeMap::new(), BTreeSet::new());
        let mut rename = |step: &mut SequenceStep, number: String| {
            let name = step.name.take().filter(|name| used.contains(name));
            step.name = name.map(|name| {
                Arc::clone(names.entry(name).or_insert(format!("{}{number}", step.kind).into()))
            });
            step.after
                .iter_mut()
                .chain(&mut step.of)
                .chain(&mut step.like)
                .for_each(|name: &mut Name| *name = names.get(name).unwrap_or(name).clone());
        };
        for (number, step) in (1..).zip(&mut self.steps) {
            rename(step, format!("{number}"));
            (1..)
                .zip(&mut step.steps)
                .for_each(|(inner, step)| rename(step, format!("{number}_{inner}")));
            queues.insert(step.queue.clone().unwrap_or(MAIN_QUEUE.into()));
        }
        self.out_of_order.retain(|queue| queues.contains(queue));
    }

    pub fn kinds(&self) -> StepKinds {
        self.all_steps().map(|step| step.kind).collect()
    }

    /// Whether it has commands that their queue alone does not order.
    pub fn has_unordered_commands(&self) -> bool {
        self.features().iter().any(|it| matches!(it, Feature::Queues | Feature::OutOfOrder))
    }

    pub fn features(&self) -> Features {
        let mut features = Features::default();
        for object in &self.objects {
            let Some(parent) = &object.over else { continue };
            let is_sub_buffer = |it: &ObjectSpec| it.over.is_some() && it.bytes.is_some();
            features.add_if(true, Feature::Aliases);
            features.add_if(is_sub_buffer(object), Feature::SubBuffers);
            features.add_if(
                self.object(parent).is_some_and(is_sub_buffer),
                Feature::ImagesOverSubBuffers,
            );
        }
        // Whether they do overlap may depend on the seed.
        let reading =
            || self.steps.iter().enumerate().filter(|(_, it)| it.kind == StepKind::MapRead);
        let is_held_over = |(first, held): (usize, &SequenceStep)| {
            held.hold
                && reading().any(|(second, it)| second > first && it.source() == held.source())
        };
        features.add_if(reading().any(is_held_over), Feature::OverlappingMaps);
        self.all_steps().map(|step| self.features_of(step)).fold(features, Features::union)
    }

    /// What one of its steps uses, apart from aliases.
    fn features_of(&self, step: &SequenceStep) -> Features {
        let queue = step.queue.as_deref().unwrap_or(MAIN_QUEUE);
        let mut features = Features::default();
        features.add_if(queue != MAIN_QUEUE, Feature::Queues);
        features.add_if(self.out_of_order.contains(queue), Feature::OutOfOrder);
        features.add_if(step.hold, Feature::Maps);
        features.add_if(step.is_on_new_thread, Feature::Threads);
        features.add_if(step.uses_mapped_memory, Feature::MappedMemory);
        features.add_if(step.waits_by_callback, Feature::Callbacks);
        // A gate by itself is no feature.
        let needed = step.kind.needs_one_of();
        features.union(needed.iter().copied().filter(|_| needed.len() == 1).collect())
    }
}
