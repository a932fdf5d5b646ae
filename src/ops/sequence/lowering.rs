//! Turns a written sequence into the steps of a program, and has the validator admit each.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::refusal::{Lowered, Refusal, UNORDERED, Undefined, rule_of};
use crate::case::Case;
use crate::ops::Setting;
use crate::outcome::SequenceCoverage;
use crate::plan::sequence::{
    Features, MAIN_QUEUE, Name, Sequence, SequenceStep, StepKind, StepKinds,
};
use crate::plan::value::{Data, MemFlags, Pitch, TestFormat};
use crate::program::{
    Action, Illegal, MapMode, Object, Origin, Place, Queue, Route, Step, StepId, TexelSpec,
    Validator,
};
use crate::reference::{Random, Sampler, Shape};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    /// The steps are only looked at, so no kernel is rendered.
    Inspect,
    /// The same, and the single operation of each kernel is kept.
    Check,
}

pub struct Lowering<'a> {
    pub case: &'a Case,
    pub setting: &'a Setting,
    pub purpose: Purpose,
    /// The sequence's place among the case's.
    pub number: usize,
    pub random: Random,
    /// Of the images that take their size from the test.
    pub shape: Shape,
    pub is_page_aligned: bool,
    pub objects: Vec<Described>,
    /// The objects whose `create` must be refused.
    pub attempted: Vec<Name>,
    /// The written steps so far, with every size and region pinned.
    pub pinned: Sequence,
    pub steps: Vec<Rc<Step>>,
    /// The written steps that have a name.
    pub named: Vec<NamedStep>,
    pub state: State,
    /// Where the steps that are being added come from.
    pub origin: Origin,
    /// The steps of the `record` that is being lowered.
    pub recording: Option<Vec<Rc<Step>>>,
    pub kernels: Vec<(Origin, Case)>,
    pub left_out: BTreeSet<String>,
    /// The reason of a rule by which a blocking upload so far orders nothing.
    pub early_return: Option<String>,
    pub last_seed: u64,
    pub repeated_seed: Option<u64>,
    /// A case with every default, to copy.
    pub blank: Case,
    last_id: StepId,
}

/// What is taken back if a step is refused.
#[derive(Clone, Default)]
pub struct State {
    pub validator: Validator,
    pub queues: Vec<(Name, Queue)>,
    pub held: Vec<HeldMap>,
    /// The steps whose results await their checks.
    pub unchecked: Vec<Rc<Step>>,
    /// The commands that mapped or unmapped an object, with its ID.
    pub map_commands: Vec<(usize, Rc<Step>)>,
    pub samplers: Vec<(usize, Sampler)>,
    /// The kinds of the steps so far, and what the whole sequence uses.
    pub history: (StepKinds, Features),
    /// The host memory that results and scratch buffers take until the end.
    pub bytes: usize,
}

#[derive(Clone)]
pub struct NamedStep {
    pub name: Name,
    pub kind: StepKind,
    /// The step of the program that stands for it, which may have an event.
    pub step: Rc<Step>,
    /// Of the data that it sent, if it sent any.
    pub seed: u64,
}

#[derive(Clone)]
pub struct HeldMap {
    pub written: Rc<SequenceStep>,
    pub step: Rc<Step>,
    pub place: Place,
    pub mode: MapMode,
}

/// An object, with the values that a single operation on it would have.
#[derive(Clone)]
pub struct Described {
    pub object: Object,
    /// `None` for a buffer.
    pub format: Option<TestFormat>,
    /// As they were written, with those of the object that it is over.
    pub flags: MemFlags,
    pub pitch: Pitch,
    pub is_undefined: bool,
    /// Whether it is over a buffer that the plan does not name, and that lives as long as it.
    pub has_own_buffer: bool,
}

impl<'a> Lowering<'a> {
    /// `random` and `shape` are those of the case's sequence with this `number`.
    pub fn with(
        case: &'a Case,
        setting: &'a Setting,
        (number, last_id): (usize, StepId),
        purpose: Purpose,
        (mut random, shape): (Random, Shape),
    ) -> Self {
        Self {
            case,
            setting,
            purpose,
            number,
            is_page_aligned: random.coin(),
            random,
            shape,
            objects: Vec::new(),
            attempted: Vec::new(),
            pinned: Sequence::default(),
            steps: Vec::new(),
            named: Vec::new(),
            state: State::default(),
            origin: Origin::Start,
            recording: None,
            kernels: Vec::new(),
            left_out: BTreeSet::new(),
            early_return: None,
            last_seed: 0,
            repeated_seed: None,
            blank: Case::default(),
            last_id,
        }
    }

    /// An ID for an object or a step.
    pub const fn id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    pub fn queue(&mut self, name: &str) -> Queue {
        if let Some(&(_, queue)) = self.state.queues.iter().find(|it| *it.0 == *name) {
            return queue;
        }
        let is_out_of_order = self.pinned.out_of_order.contains(name);
        let queue = Queue { number: self.state.queues.len(), is_out_of_order, is_profiling: false };
        self.state.queues.push((name.into(), queue));
        queue
    }

    /// An in-order queue for cltest's own commands, which must not wait for those of the plan.
    pub fn own_queue(&mut self) -> Queue {
        let is_idle = matches!(self.origin, Origin::Start | Origin::End);
        // No plan can give a queue this name.
        self.queue(if is_idle && !self.pinned.out_of_order.contains(MAIN_QUEUE) {
            MAIN_QUEUE
        } else {
            ""
        })
    }

    /// A step that waits for nothing. The host's own steps go with the first queue, and need no other.
    pub fn step(&mut self, action: Action) -> Step {
        let queue = self.state.queues.first().map(|it| it.1).unwrap_or_else(|| self.own_queue());
        Step { origin: Some(self.origin), queue, is_tested: true, ..Step::new(self.id(), action) }
    }

    pub fn emit(&mut self, action: Action) -> Lowered<Rc<Step>> {
        let step = self.step(action);
        self.push(step)
    }

    /// Adds one of cltest's own commands, which blocks.
    pub fn emit_own(&mut self, action: Action) -> Lowered<Rc<Step>> {
        let step = Step { queue: self.own_queue(), is_blocking: true, ..self.step(action) };
        self.push(step)
    }

    pub fn push(&mut self, step: Step) -> Lowered<Rc<Step>> {
        let (step, places) = (Rc::new(step), |step: &Step| step.action.places());
        let texels = |places: Vec<Place>| {
            places.iter().map(|it| it.region.texels()).fold(0, usize::saturating_add)
        };
        let bytes = match &step.action {
            _ if step.is_attempt => 0,
            Action::Launch(_) => texels(places(&step).reads)
                .saturating_add(texels(places(&step).writes))
                .saturating_mul(64),
            action => action.transfer().map_or(0, |it| {
                it.layout.block_bytes().saturating_add(it.place.owner().tight_bytes())
            }),
        };
        self.state.bytes = self.state.bytes.saturating_add(bytes);
        if let Some(recorded) = &mut self.recording {
            recorded.push(Rc::clone(&step));
            return Ok(step);
        }
        self.steps.push(Rc::clone(&step));
        self.state.validator.admit(&step).map_err(|illegal| self.undefined(&illegal))?;
        self.state
            .unchecked
            .extend((step.action.has_result() && !step.is_attempt).then(|| Rc::clone(&step)));
        Ok(step)
    }

    /// Checks the results that the host has waited for, as soon as it has. That makes no call, and
    /// catches a wait that returned too early.
    pub fn check_ended(&mut self) -> Lowered {
        let State { unchecked, validator, .. } = &mut self.state;
        let is_there = |step: &mut Rc<Step>| match &step.action {
            Action::Query(_) | Action::Wait { .. } => true,
            Action::Download(transfer) => match transfer.route {
                Route::Mapping(_) => true,
                Route::Kernel(_) => false,
                _ => validator.has_ended(step),
            },
            _ => false,
        };
        let ended = Vec::from_iter(unchecked.extract_if(.., is_there));
        ended.into_iter().try_for_each(|step| self.emit(Action::Check(step, None)).map(drop))
    }

    /// The seed for a step's data: a new one, unless the step is `like` another.
    pub fn seed(&mut self) -> u64 {
        self.last_seed = self.repeated_seed.take().unwrap_or_else(|| self.random.bits());
        self.last_seed
    }

    pub fn texels(&mut self) -> TexelSpec {
        TexelSpec { seed: self.seed(), is_in_sequence: true, ..TexelSpec::of_kind(Data::Random) }
    }

    /// The step of the program with this ID, which may be a recorded one.
    pub fn find(&self, id: StepId) -> Option<&Rc<Step>> {
        let all =
            self.steps.iter().rev().flat_map(|step| step.action.recorded().iter().chain([step]));
        all.into_iter().find(|step| step.id == id)
    }

    pub fn undefined(&self, illegal: &Illegal) -> Refusal {
        let (rule, mut other) = rule_of(illegal);
        let step = match *illegal {
            Illegal::Recorded(step, _)
            | Illegal::NeverOpened(step)
            | Illegal::OpenedEarly(step, _) => self.find(step).and_then(|it| it.origin),
            Illegal::NotAlive(object) => {
                let releases = |step: &&Rc<Step>| match &step.action {
                    Action::Release(it) => it.id == object,
                    action => matches!(action, Action::ReleaseCommandBuffer(id) if *id == object),
                };
                other =
                    self.steps[..self.steps.len() - 1].iter().find(releases).map(|step| step.id);
                None
            }
            _ => None,
        };
        Undefined { subject: String::new(), rule, step, other }.into()
    }

    /// Names the steps of a refusal. `sequence` has the step that was being added.
    pub fn with_subject(&self, refusal: Refusal, sequence: &Sequence) -> Refusal {
        let Refusal::Undefined(undefined) = refusal else { return refusal };
        if !undefined.subject.is_empty() {
            return undefined.into();
        }
        if let Some(reason) = self.early_return.clone().filter(|_| undefined.rule == UNORDERED) {
            return Refusal::LeftOut(reason);
        }
        let step = undefined.step.unwrap_or(self.origin);
        let name = |origin: Origin| {
            let Origin::Written(position, recorded) = origin else {
                return format!("the {origin} of the sequence");
            };
            let outer = &sequence.steps[position];
            let step = recorded.map_or(outer, |recorded| &outer.steps[recorded]);
            let name = step.name.as_ref().map(|name| format!(", `{name}`")).unwrap_or_default();
            format!("step {origin} ({}{name})", step.kind)
        };
        let other =
            undefined.other.and_then(|id| self.find(id)?.origin).filter(|&other| other != step);
        let subject = Vec::from_iter(other.into_iter().chain([step]).map(name)).join(" and ");
        Undefined { subject, step: Some(step), ..undefined }.into()
    }

    /// Which kinds of step met on the same bytes, one after the other.
    pub fn coverage(&self) -> SequenceCoverage {
        let allows = |kind: &StepKind| {
            *kind != StepKind::Modify || self.setting.device.limits.read_write_images > 0
        };
        let kinds = StepKind::ON_BYTES
            .iter()
            .filter(|it| allows(it))
            .fold(0, |bits, &it| bits | 1 << it as u16);
        let (steps, left_out) = (self.pinned.all_steps().count() as u64, self.left_out.clone());
        let mut coverage = SequenceCoverage {
            sequences: 1,
            steps,
            kinds,
            left_out,
            ..SequenceCoverage::default()
        };
        let mut last = BTreeMap::<usize, (Origin, StepKind, Place)>::new();
        let replayed = self.steps.iter().flat_map(|step| match &step.action {
            Action::Replay(record) => record.action.recorded(),
            _ => std::slice::from_ref(step),
        });
        for step in replayed.filter(|step| !step.is_attempt) {
            let Some(origin @ Origin::Written(position, recorded)) = step.origin else { continue };
            let outer = &self.pinned.steps[position];
            let (kind, mut places) =
                (recorded.map_or(outer, |it| &outer.steps[it]).kind, step.action.places());
            if let Action::Map(place, _) = &step.action {
                places.reads.push(place.clone());
            }
            for place in
                places.reads.into_iter().chain(places.writes).filter(|_| kind <= StepKind::Migrate)
            {
                let before = last.insert(place.allocation(), (origin, kind, place.clone()));
                let Some((_, first, other)) = before.filter(|it| it.0 != origin) else { continue };
                let pairs = &mut coverage.pairs[first as usize];
                if *pairs >> kind as u16 & 1 == 0 && other.shares_bytes(&place) {
                    *pairs |= 1 << kind as u16;
                }
            }
        }
        coverage
    }
}
