//! What every operation builds its steps with: the case, its random choices, and their consumer.

use std::rc::Rc;

use super::setting::Setting;
use crate::case::Case;
use crate::device::ErrorCode;
use crate::kernel::{self, Source};
use crate::plan::interface::ArgumentError;
use crate::plan::value::Mips;
use crate::program::{
    Action, Kernel, KernelArguments, Launch, MapMode, Object, Place, Queue, Step,
};
use crate::reference::{Floats, Random, Sampler};

/// No more steps follow.
pub struct Stop;

pub type OpResult<T = ()> = Result<T, Stop>;

pub type Consumer<'a> = &'a mut dyn FnMut(&Rc<Step>) -> OpResult;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The case is about the step.
    Tested,
    /// The step prepares, tidies, or looks for damage.
    Supporting,
}

/// What a launch is for: some of the kernel's images, and one sampler.
pub struct Target {
    /// The case as it is for those.
    pub case: Case,
    pub images: Vec<Object>,
    pub sampler: Sampler,
    /// The value of the kernel's parameter `selected`, if it has that.
    pub selected: Option<usize>,
    pub arguments: Rc<KernelArguments>,
}

pub struct Steps<'a> {
    pub case: &'a Case,
    pub setting: &'a Setting,
    /// For sizes, regions and pitches.
    pub random: Random,
    /// Gives each step that has data a seed of its own.
    pub seeds: Random,
    /// Where the next ramp starts.
    pub ramp: usize,
    /// Whether host pointers start on a page.
    pub is_page_aligned: bool,
    /// Whether `pitch = "padded"` must pad the slices too, and not leave that to chance.
    pub must_pad_slices: bool,
    /// Set where memory keeps an axis of `size = "max"` from its limit.
    pub limited: Option<String>,
    is_attempt: bool,
    last_id: usize,
    source: Option<Rc<Source>>,
    consumer: Consumer<'a>,
}

impl<'a> Steps<'a> {
    pub fn new(case: &'a Case, setting: &'a Setting, consumer: Consumer<'a>) -> Self {
        let seed = setting.seed_of(case);
        let mut random = Random::new(seed, &case.id);
        Self {
            case,
            setting,
            is_page_aligned: random.coin(),
            random,
            seeds: Random::new(!seed, &case.id),
            must_pad_slices: false,
            ramp: 0,
            limited: None,
            is_attempt: false,
            last_id: 0,
            source: None,
            consumer,
        }
    }

    /// An ID for an object or a step.
    pub const fn id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    /// Yields a step, and leaves its result for the caller to check.
    pub fn emit_unchecked(&mut self, action: Action, role: Role) -> OpResult<Rc<Step>> {
        self.emit_with(action, role, |_| {})
    }

    /// The same, with an `edit` to the step's events.
    pub fn emit_with(
        &mut self,
        action: Action,
        role: Role,
        edit: impl FnOnce(&mut Step),
    ) -> OpResult<Rc<Step>> {
        let mut step = Step {
            queue: Queue { is_profiling: self.case.profile, ..Queue::default() },
            // If an attempted transfer or map did not block, its wait's error could pass for its own.
            is_blocking: self.case.blocking || self.is_attempt && !self.case.op.has_kernel(),
            is_tested: role == Role::Tested,
            is_attempt: self.is_attempt,
            recording: if self.is_attempt { self.case.recording } else { Default::default() },
            upload_from: self.case.upload_from,
            ..Step::new(self.id(), action)
        };
        edit(&mut step);
        let step = Rc::new(step);
        (self.consumer)(&step).map(|()| step)
    }

    /// Yields a supporting step, and the check of any result that it has.
    pub fn emit(&mut self, action: Action) -> OpResult {
        let step = self.emit_unchecked(action, Role::Supporting)?;
        if step.action.has_result() { self.check(step, None) } else { Ok(()) }
    }

    /// The same for a tested step.
    pub fn emit_tested(&mut self, action: Action) -> OpResult {
        let step = self.emit_unchecked(action, Role::Tested)?;
        let counted = step.action.transfer().map(|transfer| transfer.place.clone());
        if step.action.has_result() { self.check(step, counted.as_ref()) } else { Ok(()) }
    }

    pub fn check(&mut self, of: Rc<Step>, counted: Option<&Place>) -> OpResult {
        self.emit(Action::Check(of, counted.cloned()))
    }

    /// Maps `place` and waits until the host may use the mapping, whose check is left to the caller.
    pub fn map(&mut self, place: &Place, mode: MapMode, role: Role) -> OpResult<Rc<Step>> {
        let map = Action::Map(place.clone(), mode);
        let map = self.emit_with(map, role, |step| step.has_event = !step.is_blocking)?;
        if map.has_event {
            self.emit_with(Action::Wait { by_callback: false }, Role::Supporting, |step| {
                step.after = vec![map.id]
            })?;
            self.emit(Action::ReleaseEvent(map.id))?;
        }
        Ok(map)
    }

    /// Yields steps of which the driver must refuse one.
    pub fn attempt(&mut self, steps: impl FnOnce(&mut Self) -> OpResult) -> OpResult {
        self.attempt_expecting(self.case.expect_error.clone(), steps)
    }

    pub fn attempt_expecting(
        &mut self,
        errors: Vec<ErrorCode>,
        steps: impl FnOnce(&mut Self) -> OpResult,
    ) -> OpResult {
        self.is_attempt = true;
        steps(self)?;
        self.is_attempt = false;
        self.emit(Action::CheckRefused(errors))
    }

    pub fn source(&mut self) -> Rc<Source> {
        Rc::clone(self.source.get_or_insert_with(|| {
            let source = kernel::source(self.case, Some(&self.setting.device)).ok().flatten();
            Rc::new(source.expect("the kernel was rendered before the case was sent"))
        }))
    }

    /// Runs the case's kernel. With a wrong argument, the launch is the case's one attempt, and ends it.
    pub fn launch(&mut self, target: &Target, kernel: Kernel) -> OpResult {
        let launch = Action::Launch(Launch {
            source: self.source(),
            arguments: Rc::clone(&target.arguments),
            selected: target.selected,
            images: target.images.clone(),
            local: self.setting.work_group(self.case.local_size, self.is_attempt),
            has_mips: self.case.mips != Mips::None,
            object: Default::default(),
            kernel,
        });
        if self.case.argument == ArgumentError::Right {
            return self.emit_tested(launch);
        }
        self.attempt(|steps| steps.emit_unchecked(launch, Role::Tested).map(drop))?;
        Err(Stop)
    }

    /// The floats that a kernel may be given. Some build options let it assume finite ones.
    pub fn floats(&self) -> Floats {
        let assumes_finite = ["-cl-finite-math-only", "-cl-fast-relaxed-math"];
        let is_finite = assumes_finite.iter().any(|it| self.case.build_options.contains(it));
        if is_finite { Floats::Finite } else { Floats::Any }
    }
}
