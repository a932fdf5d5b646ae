//! Gathers a case's checks into what happened to it.
//!
//! At a wrong sample the judge looks for causes that explain it, and goes on with them switched
//! on. So a known fault hides no other: whatever it does not explain still comes to light.

use std::collections::BTreeMap;

use super::account::{Account, Example, Interest};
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
    BUILD_FAILED, Evidence, Failure, Observation, Outcome, Probe, RuleClass, Sign, WRONG_TEXEL,
    Witness,
};
use crate::plan::value::{Builtin, Op};
use crate::reference::{Cause, Causes, Edition, Judgement, Model, Note};

/// Counting wrong samples stops here.
const MOST_COUNTED: u64 = 1000;

const NO_ROOM: &str = "none of the case's sizes has room for what it pins";

const LEGAL_CALL: Rule = Rule::must("A legal call succeeds");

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
    account: Account,
}

impl<'a> Judge<'a> {
    pub fn new(case: &'a Case, device: &Device) -> Self {
        let model = Model {
            limits: case.limits,
            causes: Causes::default(),
            embedded: device.edition() == Edition::Embedded,
            half_reads: case.builtin == Builtin::Half && case.op != Op::Write,
            constant: 0.0,
            fills: case.op == Op::Fill,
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
            account: Account::default(),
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
        if self.account.bad < MOST_COUNTED && (ending.is_err() || self.model != self.conforming()) {
            let model = self.conforming();
            let wrong = check
                .doubts(&model)
                .into_iter()
                .filter(|&index| check.judge(index, &model) == Judgement::Rejected);
            self.account.bad +=
                wrong.take((MOST_COUNTED - self.account.bad) as usize).count() as u64;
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
                    Mismatch {
                        rule: Rule { class: RuleClass::Disputed, ..mismatch.rule },
                        ..mismatch
                    },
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
            self.account.bad += count;
            self.account.add(note.name(), note.meaning());
        }
    }

    /// Records why `sample` is wrong. Returns whether the model now accepts it.
    fn explain(&mut self, check: &dyn Check, sample: usize) -> bool {
        if !self.model.has(Cause::ConstantTexel) {
            let is_known = self.case.known_causes.has(Cause::ConstantTexel);
            self.model.constant = check.constant(is_known).unwrap_or_default();
        }
        let known = self.case.known_causes;
        let diagnosis = Diagnosis::new(check, self.model, sample);
        let Some(causes) = diagnosis.causes(known) else {
            self.give_up(check, sample);
            return false;
        };
        let before = std::mem::replace(&mut self.model.causes, causes);
        for cause in causes.iter().filter(|&cause| !before.has(cause)) {
            let instance = diagnosis.instance(causes, cause);
            let words = check.explain(instance, cause, &self.model);
            let example = self.example(check.describe(instance, &self.conforming()));
            let interest = if known.has(cause) { Interest::Known } else { Interest::New };
            self.account.add_instance(cause, words, example, interest);
        }
        true
    }

    /// Records a sample that the model rejects, and that no further cause explains.
    fn give_up(&mut self, check: &dyn Check, sample: usize) {
        let model = self.model;
        let is_right_by =
            |causes| check.judge(sample, &model.wrong_by(causes)) != Judgement::Rejected;
        if is_right_by(Causes::default()) {
            // So one of the causes so far fitted by chance.
            return self.account.retract(|cause| {
                is_right_by(model.causes.iter().filter(|&other| other != cause).collect())
            });
        }
        let example = self.example(check.describe(sample, &self.conforming()));
        let Some(words) = check.misplaced(sample, &model) else {
            return self.account.add_unexplained(example);
        };
        self.account.add(WRONG_TEXEL, words);
        self.account.offer(example, Interest::Final);
    }

    fn keep(&mut self, mismatch: Mismatch, interest: Interest) {
        self.account.offer(self.example(mismatch), interest);
    }

    fn example(&self, mismatch: Mismatch) -> Example {
        let Mismatch { coordinate, got, accepted, rule, level, at, color, picture, sign } =
            mismatch;
        let failure = Failure {
            size: self.size.clone(),
            level,
            coordinate,
            got,
            accepted,
            rule: rule.text.into(),
            class: rule.class_for(self.case.format.like.ty),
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
        self.account.add(&cause, format!("{call} returned {got}, not {}", accepted.join(" or ")));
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
        let mut lack = (self.samples == 0).then(|| NO_ROOM.to_owned());
        let log = match ending {
            Ok(()) | Err(Stop::Judged) => None,
            Err(Stop::Unsupported(reason)) => {
                lack = Some(reason);
                None
            }
            Err(Stop::Template(error)) => {
                self.account.add(BUILD_FAILED, "the template cannot be rendered");
                Some(error.to_string())
            }
            Err(Stop::Driver(DriverError { call, code, log })) => {
                let cause = if log.is_some() { BUILD_FAILED.into() } else { code.to_string() };
                let accepted = vec!["success".into()];
                self.wrong_status(
                    call,
                    cause,
                    code.to_string(),
                    accepted,
                    LEGAL_CALL,
                    Sign::Succeeds,
                );
                log.map(|log| build_log::annotate(&log, source.map_or("", |source| &source.text)))
            }
        };
        let (outcome, reason, failure, evidence) = match self.account.close() {
            None if lack.is_none() => (Outcome::Pass, None, None, None),
            None => (Outcome::Skip, lack, None, None),
            Some((failure, evidence)) => {
                let reason = Vec::from_iter(failure.explanations.values().cloned()).join("; ");
                let evidence =
                    Evidence { kernel: source.map(|source| source.text.clone()), ..evidence };
                (Outcome::Fail, Some(reason), Some(Box::new(failure)), Some(evidence))
            }
        };
        let (samples, notes) = (self.samples, self.notes);
        (
            Observation {
                outcome,
                samples,
                seconds: 0.0,
                reason,
                notes,
                limited: None,
                failure,
                log,
            },
            evidence,
        )
    }
}
