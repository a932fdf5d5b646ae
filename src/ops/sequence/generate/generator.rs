//! What a generated sequence may draw on, and how far it has come.

use std::collections::BTreeSet;

use crate::case::Case;
use crate::ops::Setting;
use crate::ops::sequence::lowering::{Lowering, Purpose};
use crate::ops::sequence::refusal::{Lowered, require_feature};
use crate::plan::sequence::{
    Feature, Features, MAIN_QUEUE, Name, Sequence, SequenceStep, StepKey, StepKind,
};
use crate::reference::Random;

pub struct Generator<'a> {
    pub lowering: Lowering<'a>,
    pub random: Random,
    /// Those of the case's `using` that this sequence has.
    pub features: Features,
    /// The kinds of step to draw, each as often as it should come.
    pub kinds: Vec<StepKind>,
    pub queues: Vec<Name>,
    /// The objects that wait for their `create`.
    pub late: Vec<Name>,
    /// The gates that are not open yet.
    pub gates: Vec<Name>,
    /// The last step's object and queue, which the next is likely to share.
    pub last: (Name, Name),
    /// One region in this many is the whole object.
    pub whole_one_in: usize,
    /// Which plain colours its fills have, if any.
    pub first_clear_color: Option<usize>,
    names: usize,
}

impl<'a> Generator<'a> {
    pub fn new(case: &'a Case, setting: &'a Setting, number: usize) -> Lowered<Self> {
        let (device, mut lowering) =
            (&setting.device, Lowering::new(case, setting, number, 0, Purpose::Inspect));
        let mut random = Random::new(!setting.seed_of(case), &format!("{}#{number}", case.id));
        let mut features = Features::default();
        let is_everything = case.using == Features::all();
        let (using, is_alone) = (case.using.with_implied(), case.using.iter().count() == 1);
        for feature in using.iter() {
            let (has_it, what) = match feature {
                Feature::OutOfOrder => (device.out_of_order, "out-of-order queues"),
                Feature::CommandBuffers => {
                    (device.command_buffers.is_some(), "cl_khr_command_buffer")
                }
                _ => (true, ""),
            };
            require_feature(has_it || is_everything, what)?;
            let is_drawn = match feature {
                Feature::SubBuffers => features.has(Feature::Aliases),
                Feature::ImagesOverSubBuffers => features.has(Feature::SubBuffers),
                Feature::Threads | Feature::Callbacks | Feature::MappedMemory => {
                    is_alone || random.one_in(4)
                }
                _ => is_alone || random.coin(),
            };
            let more = features.union(Features::of(feature));
            if has_it && is_drawn && lowering.admit_features(more).is_ok() {
                features = more;
            }
        }

        let mut generator = Self {
            lowering,
            features,
            kinds: Vec::new(),
            queues: vec![MAIN_QUEUE.into()],
            late: Vec::new(),
            gates: Vec::new(),
            last: ("a".into(), MAIN_QUEUE.into()),
            whole_one_in: random.pick(&[1, 2, 2, 3, 6]),
            first_clear_color: random.one_in(4).then(|| random.within(0..=3)),
            names: 0,
            random,
        };
        generator.draw_queues();
        generator.draw_kinds();
        Ok(generator)
    }

    fn draw_queues(&mut self) {
        if self.features.has(Feature::Queues) {
            self.queues.extend(
                ["second", "third"].into_iter().take(self.random.pick(&[1, 1, 2])).map(Name::from),
            );
        }
        if self.features.has(Feature::OutOfOrder) {
            let first = self.random.within(0..=self.queues.len() - 1);
            self.lowering.pinned.out_of_order.extend(self.queues[first..].iter().cloned());
        }
    }

    fn draw_kinds(&mut self) {
        use StepKind::*;
        let keeps_one_in = self.random.pick(&[1, 2, 2, 3]);
        for &kind in StepKind::ALL {
            let needed = kind.needs_one_of();
            let weight = match kind {
                _ if !needed.is_empty() && !needed.iter().any(|&it| self.features.has(it)) => 0,
                Wait if self.features.has(Feature::Callbacks) => 3,
                // These follow from others.
                Open | Wait if !self.random.one_in(3) => 0,
                Unmap | Create | Replay => 6,
                Release | Record | Gate => 3,
                _ if !self.random.one_in(keeps_one_in) => 0,
                Upload | Download | Fill | Copy | Read | Write => 6,
                Convert | MapRead | MapWrite | Migrate => 4,
                Modify => 2,
                Query | Flush | Finish | Marker | Barrier | Wait | Open => 1,
            };
            self.kinds.extend(std::iter::repeat_n(kind, weight));
        }
        // Something must write, and something must look.
        let held =
            if self.holds_maps() { self.random.pick(&[MapRead, MapWrite]) } else { Download };
        let (writer, reader) = (
            self.random.pick(&[Upload, Fill, Copy, Write, MapWrite]),
            self.random.pick(&[Download, Read, MapRead]),
        );
        self.kinds.extend([writer, reader, held].repeat(4));
    }

    pub fn holds_maps(&self) -> bool {
        self.features.has(Feature::Maps) || self.features.has(Feature::OverlappingMaps)
    }

    /// How many more steps may come, other than those that open gates and end maps.
    pub fn room(&self) -> usize {
        let taken = self.lowering.pinned.all_steps().count()
            + self.gates.len()
            + self.lowering.state.held.len();
        self.lowering.case.length.saturating_sub(taken)
    }

    /// A step with a name, since any may come to be waited for.
    pub fn step(&mut self, kind: StepKind) -> SequenceStep {
        self.names += 1;
        let mut step = SequenceStep::new(kind);
        let mut draws = |key: StepKey, feature| {
            key.applies_to(kind) && self.features.has(feature) && self.random.coin()
        };
        step.waits_by_callback = draws(StepKey::By, Feature::Callbacks);
        step.uses_mapped_memory = draws(StepKey::Memory, Feature::MappedMemory);
        SequenceStep { name: Some(format!("s{}", self.names).into()), ..step }
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.len().checked_sub(1).map(|last| items[self.random.within(0..=last)].clone())
    }

    pub fn finish(self) -> (Sequence, BTreeSet<String>) {
        let mut sequence = self.lowering.pinned;
        sequence.objects.retain(|object| !self.late.contains(&object.name));
        sequence.tidy();
        (sequence, self.lowering.left_out)
    }
}
