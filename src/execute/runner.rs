//! Takes a case's steps through the validator, the encoder, an executor, the model and the judge.

use std::rc::Rc;
use std::time::Instant;

use super::encode::{Resources, encode};
use crate::case::Case;
use crate::command::{Command, CommandError, DriverError, Executor, HandleKind};
use crate::device::ErrorCode;
use crate::judge::{Found, Judge, ResultChecks, SkipScope};
use crate::kernel::Source;
use crate::ops::{self, Consumer, OpResult, Setting, Stop};
use crate::outcome::{Evidence, Observation, Outcome};
use crate::plan::value::Op;
use crate::program::{Action, MemoryModel, Step, Validator};

/// Past this many unexplained samples, a thread's regressions end early. Measuring them takes
/// about a minute, so a driver that gets everything wrong would otherwise take hours.
const MOST_MEASURED: u64 = 1 << 24;

const NO_ROOM: &str = "none of the case's sizes has room for what it pins";
const NOTHING_DEFINED: &str =
    "the sequence reads no texel that is defined, so nothing can be judged";

/// Runs one thread's cases.
pub struct CaseRunner<'a, E> {
    setting: &'a Setting,
    executor: E,
    /// False once the context has failed for good, as a GPU's does after a fault in a kernel.
    pub is_context_usable: bool,
    /// True once a case with an illegal call has failed. The driver may have overrun its own memory.
    pub may_be_corrupt: bool,
    unexplained: u64,
}

impl<'a, E: Executor> CaseRunner<'a, E> {
    pub const fn new(setting: &'a Setting, executor: E) -> Self {
        Self { setting, executor, is_context_usable: true, may_be_corrupt: false, unexplained: 0 }
    }

    /// Runs and judges a case. A failure comes with evidence. With `repeat`, `announce` is called
    /// before each repetition.
    pub fn run(&mut self, case: &Case, announce: impl Fn(u32)) -> (Observation, Option<Evidence>) {
        let (setting, mut limited) = (self.setting, None);
        if let Some(reason) = ops::skip_reason(case, setting) {
            return (Observation::bare(Outcome::Skip, reason), None);
        }
        let mut announced = None;
        let (observation, evidence) = self.run_steps(case, |consumer| {
            limited = ops::yield_steps(case, setting, &mut |step| {
                if let Some(repetition) =
                    step.repetition.filter(|&it| announced.replace(it) != Some(it))
                {
                    announce(repetition);
                }
                consumer(step)
            });
        });
        (Observation { limited, ..observation }, evidence)
    }

    /// Runs the steps that `program` yields. The `case` gives their tolerance and known causes.
    pub fn run_steps(
        &mut self,
        case: &Case,
        program: impl FnOnce(Consumer),
    ) -> (Observation, Option<Evidence>) {
        let start = Instant::now();
        let mut run = Run {
            judge: Judge::new(case, self.setting, self.unexplained > MOST_MEASURED),
            validator: Validator::default(),
            state: Some(State::default()),
            runner: self,
            refusal: None,
            skip_reason: None,
            has_tested: false,
            has_attempted: false,
            source: None,
        };
        let mut is_cut_short = false;
        program(&mut |step| {
            is_cut_short |= matches!(step.action, Action::Begin(..) | Action::BeginSequence(_))
                && run.judge.progress.samples > 0
                && case.time_slice.is_some_and(|seconds| start.elapsed().as_secs_f64() > seconds);
            if is_cut_short { Err(Stop) } else { run.take(step) }
        });
        let Run { mut judge, validator, skip_reason, has_tested, has_attempted, source, .. } = run;
        if skip_reason.is_none() && !is_cut_short {
            validator.finish().unwrap_or_else(|error| panic!("an operation ended early: {error}"));
        }
        if let Err(error) = self.executor.reset() {
            self.is_context_usable = false;
            // After a failure, or an attempt, this error may only follow from that.
            if !judge.has_failed() && case.expect_error.is_empty() {
                judge.failed_call(error, false);
            }
        }
        if let Some((.., code)) = ops::failed_list(case, &self.setting.device) {
            let error = DriverError { call: "clGetSupportedImageFormats", code, log: None };
            judge.failed_call(error, false);
        }
        let unjudged = match case.op {
            Op::Sequence => Some(NOTHING_DEFINED),
            _ => (!has_tested).then_some(NO_ROOM),
        };
        let unjudged = unjudged.filter(|_| judge.progress.samples == 0).map(String::from);
        let (observation, evidence) = judge.conclude(skip_reason.or(unjudged), source.as_deref());
        self.unexplained +=
            observation.failure.as_ref().and_then(|it| it.unexplained).map_or(0, |it| it.samples);
        self.may_be_corrupt |= has_attempted && observation.outcome == Outcome::Fail;
        (Observation { seconds: start.elapsed().as_secs_f64(), ..observation }, evidence)
    }
}

struct Run<'r, 'c, 'a, E> {
    runner: &'r mut CaseRunner<'a, E>,
    judge: Judge<'c>,
    validator: Validator,
    /// `None` while a failure keeps steps from running.
    state: Option<State>,
    /// The error that an attempt has met. The other attempts before its check are not made.
    refusal: Option<DriverError>,
    /// Why the device cannot run the case.
    skip_reason: Option<String>,
    has_tested: bool,
    has_attempted: bool,
    /// Of the last kernel.
    source: Option<Rc<Source>>,
}

/// All that a failure leaves unknown. It starts anew where the case goes on.
#[derive(Default)]
struct State {
    resources: Resources,
    memory: MemoryModel,
    checks: ResultChecks,
}

impl<E: Executor> Run<'_, '_, '_, E> {
    fn take(&mut self, step: &Rc<Step>) -> OpResult {
        if let Err(error) = self.validator.admit(step) {
            panic!("step {} ({}) is illegal: {error}", step.id, <&str>::from(&step.action));
        }
        self.has_tested |= step.is_tested;
        self.has_attempted |= step.is_attempt;
        if self.state.as_ref().is_some_and(|state| !state.checks.may_map_again(step)) {
            self.judge.progress.skip(SkipScope::Image);
        }
        let starts_anew = matches!(step.action, Action::BeginSequence(_));
        if (starts_anew || !self.judge.progress.is_running()) && self.state.take().is_some() {
            self.runner.is_context_usable &= self.runner.executor.reset().is_ok();
        }
        if !self.runner.is_context_usable && self.state.is_none() {
            self.judge.progress.skip(SkipScope::Case);
        }
        self.judge.begin_step(step);
        if self.judge.progress.is_running() {
            let mut state = self.state.take().unwrap_or_default();
            self.run(step, &mut state);
            self.state = Some(state);
        }
        if self.skip_reason.is_some() { Err(Stop) } else { Ok(()) }
    }

    fn run(&mut self, step: &Rc<Step>, State { resources, memory, checks }: &mut State) {
        checks.begin_step(step);
        let data = step.action.generate();
        if let Action::Launch(launch) = &step.action {
            self.source = Some(Rc::clone(&launch.source));
        }
        for command in encode(step, &data, self.runner.setting, resources) {
            self.judge.progress.commands += 1;
            if self.refusal.is_some() {
                continue;
            }
            match self.runner.executor.execute(&command) {
                Ok(()) => {}
                Err(CommandError::Unsupported(reason)) => {
                    self.skip_reason = Some(reason);
                    return;
                }
                Err(CommandError::Driver(error)) if step.is_attempt && command.may_be_refused() => {
                    self.refusal = Some(error);
                }
                Err(CommandError::Driver(error))
                    if let (Action::Query(_), Command::Call(call)) = (&step.action, &command)
                        && let Some((question, place)) = call.question() =>
                {
                    self.judge.failed_question(error, question);
                    checks.forget_answer(place);
                }
                Err(CommandError::Driver(error)) => return self.fail(step, &command, error),
            }
        }
        match &step.action {
            _ if step.is_attempt => {}
            Action::CheckRefused(errors) => self.judge.check_refused(errors, self.refusal.take()),
            Action::Check(of, counted) => {
                let (block, calls) = &resources.results[&of.id];
                let found =
                    Found { block: block.0, bytes: self.runner.executor.bytes(*block), calls };
                let adopted = checks.check(&mut self.judge, of, counted.as_ref(), &found, memory);
                memory.apply_check(of, adopted.as_deref());
                if of.action.has_result() {
                    resources.results.remove(&of.id);
                }
            }
            _ => memory.apply(step, data),
        }
    }

    fn fail(&mut self, step: &Step, command: &Command, error: DriverError) {
        // Every image needs the same queue, kernel and context, and host memory.
        let is_lasting = error.log.is_some()
            || ErrorCode::may_lose_context(&error.code.to_string())
            || matches!(command, Command::Prepare { call, .. } if call.creates.is_some_and(|it| it.0 == HandleKind::Queue))
            || matches!(command, Command::Allocate { .. });
        self.judge.failed_call(error, matches!(step.action, Action::Create(..)));
        self.judge.progress.skip(if is_lasting { SkipScope::Case } else { SkipScope::Image });
    }
}
