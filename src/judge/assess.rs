//! Gathers a case's checks into what happened to it.
//!
//! At a wrong sample the judge looks for causes that explain it, and goes on with them switched
//! on. So a known fault hides no other: whatever it does not explain still comes to light. Samples
//! that nothing explains are measured, so that a rule can bound them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::check::{Check, Mismatch, Rule};
use super::diagnosis::{Diagnosis, MOST_AT_ONCE};
use super::failure::{Example, FailureBuilder, Priority};
use super::history::Trace;
use super::progress::{CaseProgress, SkipScope};
use super::repetitions::Repetitions;
use super::timeline::{RunningSequence, object_of};
use super::{build_log, witness};
use crate::case::Case;
use crate::command::DriverError;
use crate::device::{Device, ErrorCode};
use crate::kernel::Source;
use crate::ops::Setting;
use crate::outcome::{
    BUILD_FAILED, Evidence, Expectation, Extent, Failure, MOST_COUNTED, Observation, Outcome,
    Probe, RuleClass, SequenceCoverage, WRONG_TEXEL, Witness, is_unnamed,
};
use crate::program::{Action, FEWEST_TO_DIAGNOSE, Outline, Step};
use crate::reference::{Cause, Causes, Judgement, Model, Note};

/// A case ends after this many unexplained samples, unless a rule bounds them.
const MOST_UNEXPLAINED: u64 = 1 << 20;

/// How many of a check's unexplained samples are searched for a further cause.
const MOST_DIAGNOSED: usize = 8;

/// How many of a case's searches for a further cause try several causes at once.
const DEEP_SEARCHES: usize = 16;

const LEGAL_CALL: Rule = Rule::must("A legal call succeeds");
const ORDERED: Rule = Rule::must(
    "A command sees what the commands before it wrote, through any alias, and nothing later [API: Host-Side and Device-Side Commands] [API: Memory Model]",
);
const REFUSED: Rule =
    Rule::must("An illegal call returns the error that the plan's `expect_error` gives");
const CREATED: Rule = Rule::must(
    "A command can return its `expect_error` only if its images are created; `op = \"create\"` tests an illegal image",
);

pub struct Judge<'a> {
    pub case: &'a Case,
    pub device: &'a Device,
    /// Has the causes found so far.
    model: Model,
    /// Those of the reference's causes that rules accept.
    known: Causes,
    /// The case ends after this many unexplained samples.
    most_unexplained: u64,
    /// The causes that were withdrawn.
    refuted: Causes,
    /// How many searches there have been for a further cause.
    searches: usize,
    pub progress: CaseProgress,
    /// What the operation is working on.
    witness: Witness,
    size: String,
    notes: BTreeMap<String, u64>,
    failure: FailureBuilder<'a>,
    log: Option<String>,
    sequence: Option<RunningSequence>,
    coverage: Option<Box<SequenceCoverage>>,
    /// Whether the running sequence counts as failed already.
    has_sequence_failed: bool,
    repetitions: Repetitions,
}

/// What the exact path makes of a check's samples.
struct Scan {
    /// The rejected ones, in order.
    wrong: Vec<usize>,
    extent: Extent,
    /// The first sample with each note, and their number.
    notes: BTreeMap<Note, (usize, u64)>,
}

impl Scan {
    /// Judges `samples`, until `most` are wrong.
    fn of(check: &dyn Check, model: &Model, samples: Vec<usize>, most: u64) -> Self {
        let mut scan = Self { wrong: Vec::new(), extent: Extent::EMPTY, notes: BTreeMap::new() };
        let mut last = None;
        for index in samples {
            let alike = last.filter(|&(other, _)| check.are_alike([other, index], model));
            let (_, measured) =
                *last.insert(alike.unwrap_or_else(|| (index, check.measure(index, model))));
            match measured {
                (Judgement::Accepted, _) => {}
                (Judgement::Noted(note), _) => scan.notes.entry(note).or_insert((index, 0)).1 += 1,
                (Judgement::Rejected, _) if scan.extent.samples >= most => {
                    scan.extent.is_partial = true;
                    break;
                }
                (Judgement::Rejected, error) => {
                    scan.wrong.push(index);
                    scan.extent.add(Extent::of(error));
                }
            }
        }
        scan
    }
}

impl<'a> Judge<'a> {
    /// If it `is_brief`, the case ends soon after unexplained samples have made it a regression.
    pub fn new(case: &'a Case, setting: &'a Setting, is_brief: bool) -> Self {
        let may_be_accepted = case.known_causes.iter().any(|cause| is_unnamed(cause));
        Self {
            case,
            device: &setting.device,
            model: setting.conforming(case),
            known: case.known_causes.iter().filter_map(|cause| cause.parse().ok()).collect(),
            most_unexplained: if is_brief && !may_be_accepted {
                MOST_COUNTED
            } else {
                MOST_UNEXPLAINED
            },
            refuted: Causes::default(),
            searches: 0,
            progress: CaseProgress::default(),
            witness: Witness::default(),
            size: String::new(),
            notes: BTreeMap::new(),
            failure: FailureBuilder::new(&case.known_causes),
            log: None,
            sequence: None,
            coverage: None,
            has_sequence_failed: false,
            repetitions: Repetitions::default(),
        }
    }

    /// The model of a conforming device.
    pub fn conforming(&self) -> Model {
        self.model.with_causes(Causes::default())
    }

    /// The model with the causes found so far.
    pub const fn model(&self) -> &Model {
        &self.model
    }

    pub const fn has_found(&self, cause: Cause) -> bool {
        self.model.has(cause)
    }

    pub fn has_failed(&self) -> bool {
        self.failure.has_causes()
    }

    pub fn has_unexplained(&self) -> bool {
        self.failure.has_unexplained()
    }

    /// Comes before each step, even one that a failure keeps from running.
    pub fn begin_step(&mut self, step: &Rc<Step>) {
        match &step.action {
            Action::BeginSequence(outline) => {
                self.progress.begin_sequence(step.id);
                self.witness = Witness { sequence: outline.number, ..Witness::default() };
                let (outline, step) = (Rc::clone(outline), Rc::clone(step));
                if self.progress.is_running() {
                    self.coverage.get_or_insert_default().add(&outline.coverage);
                }
                self.sequence = Some(RunningSequence { outline, step, trace: Trace::default() });
                self.has_sequence_failed = false;
                // A cause may need the steps of one sequence, so another neither shows nor refutes it.
                self.forget_causes();
            }
            action
                if let Some(sequence) =
                    self.sequence.as_mut().filter(|_| self.progress.is_running()) =>
            {
                match action {
                    Action::CheckRefused(_) => {}
                    Action::Check(of, _) => sequence.step = Rc::clone(of),
                    _ => sequence.step = Rc::clone(step),
                }
            }
            &Action::Begin(shape, levels) => {
                self.progress.begin_image(step.id);
                self.size = shape.to_string();
                self.witness = Witness { size: shape.size, levels, ..Witness::default() };
            }
            _ if self.progress.is_running() => witness::update(&mut self.witness, step),
            Action::Check(of, _) if step.is_attempt || matches!(of.action, Action::Release(_)) => {}
            Action::Check(..) | Action::CheckRefused(_) => self.progress.checks_not_run += 1,
            _ => {}
        }
        if let Some(repetition) = step.repetition.filter(|_| self.progress.is_running()) {
            self.repetitions.begin(repetition);
        }
    }

    /// The causes found so far stay in the failure, but later checks must show them anew.
    pub fn forget_causes(&mut self) {
        (self.model, self.refuted) = (self.conforming(), Causes::default());
    }

    pub fn outline(&self) -> Option<&Outline> {
        self.sequence.as_ref().map(|sequence| &*sequence.outline)
    }

    /// Each read of a sequence has a built-in of its own.
    pub const fn read_as_halves(&mut self, is_half: bool) {
        self.model.half_reads = is_half;
    }

    /// The first sample that the causes so far do not explain. Without one, the check is judged.
    pub fn first_rejected(&mut self, check: &dyn Check) -> Option<usize> {
        let unverified = check.unverified(&self.model);
        let first = unverified
            .iter()
            .copied()
            .find(|&it| check.judge(it, &self.model) == Judgement::Rejected);
        match first {
            None if unverified.is_empty() && self.model.causes == Causes::default() => {
                self.progress.samples += check.counted() as u64;
            }
            None => self.assess(check),
            Some(_) => {}
        }
        first
    }

    /// Judges a check of a sequence whose first wrong `sample` has this `trace`. Unless the reference
    /// explains the samples, that ends the sequence, since later steps would meet the same texels.
    pub fn assess_traced(&mut self, check: &dyn Check, sample: usize, trace: Trace) {
        // A sample that only an earlier step's cause rejects has nothing to trace, and refutes that cause.
        let is_wrong = check.judge(sample, &self.conforming()) == Judgement::Rejected;
        let Some(sequence) = &mut self.sequence else { return };
        sequence.trace = if is_wrong { trace } else { Trace::default() };
        let cause = sequence.trace.source.as_ref().map(|&(cause, ..)| cause);
        let mismatch = check.describe(sample, &self.conforming());
        let words = self
            .sequence
            .as_ref()
            .map(|it| it.explanation(&mismatch.coordinate))
            .unwrap_or_default();
        let unexplained = self.failure.unexplained;
        if let Some(cause) = cause {
            self.progress.samples += check.counted() as u64;
            let most = self.room(Extent::EMPTY, MOST_COUNTED);
            self.failure
                .explained
                .add(Scan::of(check, &self.model, check.unverified(&self.model), most).extent);
            let example = self.example(Mismatch { rule: ORDERED, ..mismatch });
            self.failure.add(cause.name(), words);
            self.count_failed_repetition(cause.name());
            self.failure.offer(cause.name(), example, Priority::Unexplained);
        } else {
            let is_first = is_wrong && !self.failure.has_unexplained();
            self.assess(check);
            self.failure.reword_unexplained(is_first.then_some(words));
        }
        if cause.is_some() || self.failure.unexplained != unexplained {
            self.progress.skip(SkipScope::Image);
        }
        self.count_failed_sequence();
        self.sequence.iter_mut().for_each(|sequence| sequence.trace = Trace::default());
    }

    fn count_failed_sequence(&mut self) {
        let is_first = !std::mem::replace(&mut self.has_sequence_failed, true);
        self.coverage.iter_mut().for_each(|coverage| coverage.failed += u64::from(is_first));
    }

    fn count_failed_repetition(&mut self, cause: &str) {
        self.repetitions.fail(self.case.known_causes.iter().any(|known| known == cause));
    }

    /// Counts the repetition as failed if `check` has a wrong sample, explained or not.
    fn count_wrong_repetition(&mut self, check: &dyn Check) {
        let rejects = |model: Model| {
            let mut samples = check.unverified(&model).into_iter();
            samples.any(|sample| check.judge(sample, &model) == Judgement::Rejected)
        };
        if self.has_failed() && self.repetitions.is_undecided() && rejects(self.conforming()) {
            let known = self.model.causes.iter().filter(|&cause| self.known.has(cause));
            self.repetitions.fail(!rejects(self.model.with_causes(known.collect())));
        }
    }

    /// Judges every sample.
    pub fn assess(&mut self, check: &dyn Check) {
        if let Some(object) = self.sequence.as_ref().and_then(|it| object_of(&it.step)) {
            self.witness.size = object.shape.size;
        }
        self.progress.samples += check.counted() as u64;
        let texels = self.witness.size.into_iter().fold(1, usize::saturating_mul);
        // In a tiny image, some cause fits almost any fault.
        let may_name = check.has_sure_causes()
            || texels >= FEWEST_TO_DIAGNOSE
            || self.failure.unexplained.samples == 0;
        let scan = loop {
            let is_measuring = self.failure.has_unexplained();
            let most = if is_measuring {
                self.room(self.failure.unexplained, self.most_unexplained)
            } else {
                1
            };
            let scan = Scan::of(check, &self.model, check.unverified(&self.model), most);
            match scan.wrong.first() {
                Some(&sample) if !is_measuring => self.diagnose_first(check, sample),
                Some(_) if self.retract(check, &scan.wrong) => {}
                Some(_) if may_name && self.diagnose_further(check, &scan.wrong) => {}
                _ => break scan,
            }
        };
        let model = self.model;
        for (cause, question) in check.wrong_answers().into_iter().filter(|it| model.has(it.0)) {
            self.failure.add_subject(cause.name(), question);
            self.count_failed_sequence();
        }
        self.count_wrong_repetition(check);
        self.failure.unexplained.add(scan.extent);
        if scan.extent.is_partial {
            self.progress.skip(SkipScope::Case);
        } else {
            self.count_explained(check, &scan.wrong);
        }
        for (note, (first, count)) in scan.notes {
            if self.case.pedantic && !self.notes.contains_key(note.name()) {
                let mismatch = check.describe(first, &self.model);
                let rule = Rule { class: RuleClass::Disputed, ..mismatch.rule };
                let example = self.example(Mismatch { rule, ..mismatch });
                self.failure.offer(note.name(), example, Priority::Known);
            }
            self.note(note, count);
        }
    }

    /// How many more wrong samples to count beyond `counted`. A rule's bound needs them all.
    const fn room(&self, counted: Extent, most: u64) -> u64 {
        if self.case.is_bounded { u64::MAX } else { most.saturating_sub(counted.samples) }
    }

    /// Measures the samples that only the model's causes make right. The `unexplained` are in order.
    fn count_explained(&mut self, check: &dyn Check, unexplained: &[usize]) {
        if self.model.causes == Causes::default() || self.failure.explained.is_partial {
            return;
        }
        let (model, most) = (self.conforming(), self.room(self.failure.explained, MOST_COUNTED));
        let mut samples = check.unverified(&model);
        samples.retain(|index| unexplained.binary_search(index).is_err());
        self.failure.explained.add(Scan::of(check, &model, samples, most).extent);
    }

    /// Counts disputed behaviour.
    pub fn note(&mut self, note: Note, count: u64) {
        *self.notes.entry(note.name().into()).or_default() += count;
        if self.case.pedantic {
            self.failure.explained.samples += count;
            self.failure.add(note.name(), note.meaning());
            self.count_failed_repetition(note.name());
        }
    }

    fn diagnosis<'c>(&mut self, check: &'c dyn Check, sample: usize) -> Diagnosis<'c> {
        if !self.model.has(Cause::ConstantTexel) {
            let is_known = self.known.has(Cause::ConstantTexel);
            self.model.constant = check.constant(is_known).unwrap_or_default();
        }
        Diagnosis::new(check, self.model, sample)
    }

    /// Records why `sample` is wrong, in a case where all has been explained so far.
    fn diagnose_first(&mut self, check: &dyn Check, sample: usize) {
        let diagnosis = self.diagnosis(check, sample);
        if let Some(causes) = diagnosis.causes(self.known) {
            return self.adopt(check, &diagnosis, causes);
        }
        if self.retract(check, &[sample]) {
            return;
        }
        let example = self.example(check.describe(sample, &self.conforming()));
        match check.misplaced(sample, &self.model) {
            None => self.failure.add_unexplained(example),
            Some(words) => {
                self.failure.add(WRONG_TEXEL, words);
                self.failure.offer(WRONG_TEXEL, example, Priority::Unexplained);
            }
        }
    }

    /// Looks for a cause of some of the `wrong` samples, so that a fault without one does not hide
    /// it. Returns whether the model has changed.
    fn diagnose_further(&mut self, check: &dyn Check, wrong: &[usize]) -> bool {
        wrong.iter().step_by(wrong.len().div_ceil(MOST_DIAGNOSED)).any(|&sample| {
            self.searches += 1;
            let most = if self.searches <= DEEP_SEARCHES { MOST_AT_ONCE } else { 1 };
            let diagnosis = self.diagnosis(check, sample);
            let causes = diagnosis.further_causes(self.known, self.refuted, most);
            causes.inspect(|&causes| self.adopt(check, &diagnosis, causes)).is_some()
        })
    }

    /// Switches `causes` on, and records those that are new.
    fn adopt(&mut self, check: &dyn Check, diagnosis: &Diagnosis, causes: Causes) {
        let before = std::mem::replace(&mut self.model.causes, causes);
        for cause in causes.iter().filter(|&cause| !before.has(cause)) {
            let instance = diagnosis.instance(causes, cause);
            let words = check.explain(instance, cause, &self.model);
            let example = self.example(check.describe(instance, &self.conforming()));
            self.failure.add_instance(cause, words, example);
        }
    }

    /// Withdraws a cause if one of the samples that the model rejects is right, since that cause
    /// fitted by chance. Returns whether it did.
    fn retract(&mut self, check: &dyn Check, rejected: &[usize]) -> bool {
        let model = self.model;
        let without = |cause| model.causes.iter().filter(|&other| other != cause).collect();
        let is_right_by =
            |sample, causes| check.judge(sample, &model.with_causes(causes)) != Judgement::Rejected;
        let mut suspicious = rejected.iter().take_while(|_| model.causes != Causes::default());
        let Some(&sample) = suspicious.find(|&&sample| is_right_by(sample, Causes::default()))
        else {
            return false;
        };
        let cause = self.failure.retract(|cause| is_right_by(sample, without(cause)));
        (self.model.causes, self.refuted) = (without(cause), self.refuted.with(cause));
        true
    }

    fn example(&self, mismatch: Mismatch) -> Example {
        let Mismatch { coordinate, got, accepted, rule, level, at, color, picture, expectation } =
            mismatch;
        let object = self.sequence.as_ref().and_then(|it| object_of(&it.step));
        let failure = Failure {
            size: object.map_or(self.size.clone(), |object| object.shape.to_string()),
            timeline: self.sequence.as_ref().map(RunningSequence::timeline).unwrap_or_default(),
            level,
            coordinate,
            got,
            accepted,
            rule: rule.text.into(),
            class: rule.class_for(self.case.format.like.ty),
            ..Failure::default()
        };
        let witness = Witness { level, at, color, ..self.witness.clone() };
        let probe = Probe {
            commands: self.progress.commands,
            first: self.progress.resumed_at,
            expectation,
        };
        (failure, Evidence { picture, kernel: None, witness: Some(witness), probe: Some(probe) })
    }

    /// Records that a call returned `got` in place of what `expectation` expects.
    fn wrong_status(
        &mut self,
        call: &str,
        cause: String,
        got: String,
        rule: Rule,
        expectation: Expectation,
    ) {
        let accepted = match &expectation {
            Expectation::Fails(errors) => errors.iter().map(ToString::to_string).collect(),
            _ => vec!["success".to_owned()],
        };
        self.failure.add(&cause, format!("{call} returned {got}, not {}", accepted.join(" or ")));
        self.failure.add_subject(&cause, call);
        self.count_failed_repetition(&cause);
        self.count_failed_sequence();
        let (coordinate, level) = (call.into(), self.witness.level);
        let (at, color, picture) = (Vec::new(), None, None);
        let mismatch =
            Mismatch { coordinate, got, accepted, rule, level, at, color, picture, expectation };
        self.failure.offer(&cause, self.example(mismatch), Priority::Status);
    }

    /// Records that a legal call failed, which may be one that creates an object.
    pub fn failed_call(&mut self, DriverError { call, code, log }: DriverError, is_creation: bool) {
        let cause = if log.is_some() { BUILD_FAILED.into() } else { code.to_string() };
        let rule =
            if is_creation && !self.case.expect_error.is_empty() { CREATED } else { LEGAL_CALL };
        self.wrong_status(call, cause, code.to_string(), rule, Expectation::Succeeds);
        self.log = self.log.take().or(log);
    }

    /// The same for the call that asks this `question`.
    pub fn failed_question(&mut self, DriverError { code, .. }: DriverError, question: &str) {
        let code = code.to_string();
        self.wrong_status(question, code.clone(), code, LEGAL_CALL, Expectation::Succeeds);
    }

    /// Judges the error that some attempts met, if they met one.
    pub fn check_refused(&mut self, errors: &[ErrorCode], refusal: Option<DriverError>) {
        let expected = Expectation::Fails(errors.to_vec());
        match refusal {
            Some(error) if errors.contains(&error.code) => self.progress.samples += 1,
            Some(DriverError { call, code, .. }) => {
                self.wrong_status(call, code.to_string(), code.to_string(), REFUSED, expected);
            }
            None => {
                let step =
                    self.sequence.as_ref().and_then(|it| it.outline.written_step(it.step.origin?));
                let call =
                    format!("the {}", step.map_or(self.case.op.name(), |step| step.kind.name()));
                let cause = Cause::NoError.name().into();
                self.wrong_status(&call, cause, "success".into(), REFUSED, expected);
                // A driver that went ahead may have overrun its memory, and is asked nothing more.
                self.progress.skip(SkipScope::Case);
            }
        }
    }

    /// What happened to the case. Unless it failed, a `skip_reason` makes it a skip.
    pub fn conclude(
        self,
        skip_reason: Option<String>,
        source: Option<&Source>,
    ) -> (Observation, Option<Evidence>) {
        let CaseProgress { samples, checks_not_run, .. } = self.progress;
        let kernel = source.map(|source| source.text.clone());
        let log =
            self.log.map(|log| build_log::annotate(&log, kernel.as_deref().unwrap_or_default()));
        let (outcome, reason, failure, evidence) = match self.failure.close() {
            None if skip_reason.is_none() => (Outcome::Pass, None, None, None),
            None => (Outcome::Skip, skip_reason, None, None),
            Some((failure, evidence)) => {
                let reason = failure.explanations.values().map(|words| words.trim_end_matches('.'));
                let reason = Vec::from_iter(reason).join("; ");
                let evidence = Evidence { kernel, ..evidence };
                (Outcome::Fail, Some(reason), Some(Box::new(failure)), Some(evidence))
            }
        };
        let (notes, bare) = (self.notes, Observation::bare(outcome, ""));
        (
            Observation {
                samples,
                reason,
                notes,
                checks_not_run,
                coverage: self.coverage,
                repeats: self.repetitions.rate(),
                failure,
                log,
                ..bare
            },
            evidence,
        )
    }
}
