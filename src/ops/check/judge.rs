//! Gathers a case's checks into what happened to it.
//!
//! At a wrong sample the judge looks for causes that explain it, and goes on with them switched
//! on. So a known fault hides no other: whatever it does not explain still comes to light.

use std::collections::BTreeMap;

use super::diagnosis::Diagnosis;
use super::{Check, Mismatch, Rule};
use crate::case::Case;
use crate::device::Device;
use crate::kernel::Source;
use crate::ops::bench::{Step, Stop};
use crate::ops::build_log;
use crate::ops::command::DriverError;
use crate::ops::shapes::Turn;
use crate::outcome::{
    BUILD_FAILED, Evidence, Failure, Observation, Outcome, Probe, RuleClass, Sign, UNEXPLAINED,
    WRONG_TEXEL, Witness,
};
use crate::plan::value::{Builtin, Op};
use crate::reference::{Cause, Causes, ChannelType, Edition, Judgement, Model, Note};

/// Counting wrong samples stops here.
const MOST_COUNTED: u64 = 1000;

const LEGAL_CALL: Rule = Rule::must("A legal call succeeds");

/// What makes one wrong sample a better example than another, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Interest {
    Known,
    New,
    /// It ended the case.
    Final,
}

/// One wrong sample, as it is reported.
type Example = (Failure, Evidence);

fn unexplained(got: &str, accepted: &[String]) -> String {
    format!("got {got} for {}", accepted.join(" or "))
}

pub struct Judge<'a> {
    case: &'a Case,
    /// Has the causes found so far.
    model: Model,
    pub is_idle: bool,
    /// How many commands have been sent.
    pub commands: usize,
    pub samples: u64,
    /// What the operation is working on.
    pub witness: Witness,
    size: String,
    notes: BTreeMap<String, u64>,
    bad: u64,
    explanations: BTreeMap<String, String>,
    /// The sample for which each cause was named.
    instances: Vec<(Cause, Example)>,
    example: Option<(Failure, Evidence, Interest)>,
}

impl<'a> Judge<'a> {
    pub fn new(case: &'a Case, device: &Device) -> Self {
        let model = Model {
            limits: case.limits,
            causes: Causes::default(),
            embedded: device.edition() == Edition::Embedded,
            half_reads: case.builtin == Builtin::Half && case.op != Op::Write,
            constant: 0.0,
        };
        Self {
            case,
            model,
            is_idle: false,
            commands: 0,
            samples: 0,
            witness: Witness::default(),
            size: String::new(),
            notes: BTreeMap::new(),
            bad: 0,
            explanations: BTreeMap::new(),
            instances: Vec::new(),
            example: None,
        }
    }

    /// The model of a conforming device.
    pub fn conforming(&self) -> Model {
        self.model.wrong_by(Causes::default())
    }

    pub const fn has_found(&self, cause: Cause) -> bool {
        self.model.has(cause)
    }

    pub fn begin(&mut self, turn: &Turn) {
        self.size = turn.shape.to_string();
        self.witness = Witness { size: turn.shape.size, levels: turn.levels, ..Witness::default() };
    }

    /// Judges every sample. The operation stops at one that no cause explains.
    pub fn assess(&mut self, check: &dyn Check) -> Step {
        if self.is_idle {
            return Ok(());
        }
        let ending = loop {
            let Some(sample) = self.first_wrong(check) else { break Ok(()) };
            if !self.explain(check, sample) {
                break Err(Stop::Judged);
            }
        };
        if self.bad < MOST_COUNTED && (ending.is_err() || self.model != self.conforming()) {
            let model = self.conforming();
            let wrong = check
                .doubts(&model)
                .into_iter()
                .filter(|&index| check.judge(index, &model) == Judgement::Rejected);
            self.bad += wrong.take((MOST_COUNTED - self.bad) as usize).count() as u64;
        }
        ending
    }

    /// The first sample that the model rejects. If there is none, the notes are counted.
    fn first_wrong(&mut self, check: &dyn Check) -> Option<usize> {
        let mut notes: BTreeMap<Note, (usize, u64)> = BTreeMap::new();
        for index in check.doubts(&self.model) {
            match check.judge(index, &self.model) {
                Judgement::Accepted => {}
                Judgement::Noted(note) => notes.entry(note).or_insert((index, 0)).1 += 1,
                Judgement::Rejected => return Some(index),
            }
        }
        for (note, (first, count)) in notes {
            if self.case.pedantic && !self.notes.contains_key(note.name()) {
                let mismatch = check.describe(first, &self.model);
                self.keep(
                    Mismatch { rule: Rule(mismatch.rule.0, RuleClass::Disputed), ..mismatch },
                    Interest::Known,
                );
            }
            self.note(note, count);
        }
        None
    }

    pub fn note(&mut self, note: Note, count: u64) {
        *self.notes.entry(note.name().into()).or_default() += count;
        if self.case.pedantic {
            self.bad += count;
            self.explanations.insert(note.name().into(), note.meaning().into());
        }
    }

    /// Records why `sample` is wrong. Returns whether the model now accepts it.
    fn explain(&mut self, check: &dyn Check, sample: usize) -> bool {
        if !self.model.has(Cause::ConstantTexel) {
            let is_known = self.case.known_causes.has(Cause::ConstantTexel);
            self.model.constant = check.constant(is_known).unwrap_or_default();
        }
        let (known, conforming) = (self.case.known_causes, self.conforming());
        let diagnosis = Diagnosis::new(check, self.model, sample);
        let Some(causes) = diagnosis.causes(known) else {
            if check.judge(sample, &conforming) != Judgement::Rejected {
                self.retract(check, sample);
                return false;
            }
            let mismatch = check.describe(sample, &conforming);
            let (cause, words) = match check.misplaced(sample, &self.model) {
                Some(words) => (WRONG_TEXEL, words),
                None => (UNEXPLAINED, unexplained(&mismatch.got, &mismatch.accepted)),
            };
            self.explanations.insert(cause.into(), words);
            self.keep(mismatch, Interest::Final);
            return false;
        };
        let before = std::mem::replace(&mut self.model.causes, causes);
        for cause in causes.iter().filter(|&cause| !before.has(cause)) {
            let instance = diagnosis.instance(causes, cause);
            self.explanations
                .insert(cause.name().into(), check.explain(instance, cause, &self.model));
            let interest = if known.has(cause) { Interest::Known } else { Interest::New };
            let example = self.example(check.describe(instance, &conforming));
            self.offer(example.clone(), interest);
            self.instances.push((cause, example));
        }
        true
    }

    /// The causes so far would make `sample` wrong, yet it is right. So one of them fitted by
    /// chance, and what that was named for is unexplained.
    fn retract(&mut self, check: &dyn Check, sample: usize) {
        let is_to_blame = |cause: Cause| {
            let others = self.model.causes.iter().filter(|&other| other != cause).collect();
            check.judge(sample, &self.model.wrong_by(others)) != Judgement::Rejected
        };
        let blamed = self.instances.iter().rfind(|(cause, _)| is_to_blame(*cause));
        let (cause, example) =
            blamed.or(self.instances.last()).cloned().expect("only a cause rejects a right sample");
        self.explanations.remove(cause.name());
        self.explanations
            .insert(UNEXPLAINED.into(), unexplained(&example.0.got, &example.0.accepted));
        self.offer(example, Interest::Final);
    }

    fn keep(&mut self, mismatch: Mismatch, interest: Interest) {
        self.offer(self.example(mismatch), interest);
    }

    /// Makes this the failure's example, unless it has as good a one.
    fn offer(&mut self, (failure, evidence): Example, interest: Interest) {
        if self.example.as_ref().is_none_or(|example| example.2 < interest) {
            self.example = Some((failure, evidence, interest));
        }
    }

    fn example(&self, mismatch: Mismatch) -> Example {
        let Mismatch {
            coordinate,
            got,
            accepted,
            rule: Rule(rule, class),
            level,
            at,
            color,
            picture,
            sign,
        } = mismatch;
        // The specification gives these types no conversion, so the usual one is only our envelope.
        use ChannelType::{UnormInt101010A2, UnormIntA2101010Ext, UnormShort555, UnormShort565};
        let is_by_analogy = matches!(
            self.case.format.like.ty,
            UnormShort565 | UnormShort555 | UnormInt101010A2 | UnormIntA2101010Ext
        ) && rule.contains("Conversion Rules");
        let class =
            if is_by_analogy && class == RuleClass::Must { RuleClass::Envelope } else { class };
        let failure = Failure {
            size: self.size.clone(),
            level,
            coordinate,
            got,
            accepted,
            rule: rule.into(),
            class,
            ..Failure::default()
        };
        let witness = Witness { level, at, color, ..self.witness.clone() };
        let probe = Probe { commands: self.commands, sign };
        (failure, Evidence { picture, kernel: None, witness: Some(witness), probe: Some(probe) })
    }

    /// Records that a call returned `got` in place of one of `accepted`.
    pub fn wrong_status(
        &mut self,
        call: &str,
        cause: String,
        got: String,
        accepted: Vec<String>,
        rule: Rule,
        sign: Sign,
    ) {
        self.explanations
            .insert(cause, format!("{call} returned {got}, not {}", accepted.join(" or ")));
        let (coordinate, level) = (call.into(), self.witness.level);
        self.keep(
            Mismatch {
                coordinate,
                got,
                accepted,
                rule,
                level,
                at: Vec::new(),
                color: None,
                picture: None,
                sign,
            },
            Interest::Final,
        );
    }

    pub fn conclude(
        mut self,
        ending: Step,
        source: Option<&Source>,
    ) -> (Observation, Option<Evidence>) {
        let mut log = None;
        match ending {
            Ok(()) | Err(Stop::Judged) => {}
            Err(Stop::Template(error)) => {
                self.explanations
                    .insert(BUILD_FAILED.into(), "the template cannot be rendered".into());
                log = Some(error.to_string());
            }
            Err(Stop::Driver(DriverError { call, code, log: build })) => {
                let cause = if build.is_some() { BUILD_FAILED.into() } else { code.to_string() };
                self.wrong_status(
                    call,
                    cause,
                    code.to_string(),
                    vec!["success".into()],
                    LEGAL_CALL,
                    Sign::Succeeds,
                );
                log = build.map(|build| {
                    build_log::annotate(&build, source.map_or("", |source| &source.text))
                });
            }
        }
        let base = Observation {
            samples: self.samples,
            notes: self.notes,
            reason: None,
            log,
            ..Observation::bare(Outcome::Pass, "")
        };
        if self.explanations.is_empty() && self.samples > 0 {
            return (base, None);
        } else if self.explanations.is_empty() {
            return (
                Observation::bare(
                    Outcome::Skip,
                    "none of the case's sizes has room for what it pins",
                ),
                None,
            );
        }
        let (example, evidence, _) = self.example.unwrap_or_else(|| {
            (
                Failure { class: RuleClass::Disputed, ..Failure::default() },
                Evidence::default(),
                Interest::Known,
            )
        });
        let reason = self.explanations.values().cloned().collect::<Vec<_>>().join("; ");
        let failure = Failure {
            causes: self.explanations.keys().cloned().collect(),
            explanations: self.explanations,
            bad: self.bad,
            ..example
        };
        let evidence = Evidence { kernel: source.map(|source| source.text.clone()), ..evidence };
        (
            Observation {
                outcome: Outcome::Fail,
                reason: Some(reason),
                failure: Some(Box::new(failure)),
                ..base
            },
            Some(evidence),
        )
    }
}
