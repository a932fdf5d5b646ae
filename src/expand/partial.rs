//! A case while its axes are being chosen, and the spelling of its ID.

use std::slice;
use std::sync::{Arc, LazyLock};

use super::fit::PinnedValues;
use super::sweep::{AxisValues, Sweep};
use crate::case::{ANY_FORMAT, Case};
use crate::device::FormatCodes;
use crate::plan::sequence::SequenceSweep;
use crate::plan::value::{Destination, Op, TestFormat};
use crate::plan::{Choice, Chosen, Key, PlanAxis, ToValue, Value, Vars};
use crate::reference::{Addressing, Format, ImageType};

static ABSENT: LazyLock<Choice> = LazyLock::new(|| Value::Absent.into());

/// A case with only some axes chosen. The fields of the others hold stale values.
pub struct PartialCase<'a> {
    pub sweep: &'a Sweep,
    pub chosen: Chosen<'a>,
    pub case: Case,
    pub pins: &'a PinnedValues,
    /// The position of the chosen value of `to`.
    pub target: usize,
    /// The chosen combination of the test's `vars`.
    pub vars: usize,
    /// The chosen one of its written sequences.
    pub combination: usize,
    /// Whether the source's format, and the destination's, is listed but cannot be judged.
    pub unjudgeable: [bool; 2],
}

impl<'a> PartialCase<'a> {
    pub fn new(sweep: &'a Sweep) -> Self {
        static NO_PINS: LazyLock<PinnedValues> = LazyLock::new(PinnedValues::default);
        let chosen = Chosen::absent();
        Self {
            sweep,
            chosen,
            case: Case::default(),
            pins: &NO_PINS,
            target: 0,
            vars: 0,
            combination: 0,
            unjudgeable: [false; 2],
        }
    }

    /// The values to try on `axis`.
    pub fn candidates(&self, axis: PlanAxis) -> &'a [Choice] {
        match self.case.applies(axis) {
            true if axis == PlanAxis::Step => match &self.sweep.sequences {
                Some(sequences) => &sequences.choices,
                None => {
                    let is_chosen = |it: &&Choice| matches!(it.value, Value::Steps(_, using) if using == self.case.using.with_implied());
                    self.sweep.drawn.iter().find(is_chosen).map_or(&[], slice::from_ref)
                }
            },
            true if axis > PlanAxis::To => self.of_target(&self.sweep.targets[self.target], axis),
            true => self
                .sweep
                .source
                .get(axis, self.case.image)
                .unwrap_or_else(|| slice::from_ref(self.case.implied(axis))),
            false => slice::from_ref(&ABSENT),
        }
    }

    /// The values that one table of `to` gives to its part `axis`.
    fn of_target(&self, target: &'a AxisValues, axis: PlanAxis) -> &'a [Choice] {
        target.get(axis, self.to_image()).unwrap_or_else(|| slice::from_ref(self.default(axis)))
    }

    /// Whether one table of `to` gives the value that is chosen for its part `axis`.
    pub fn is_given_by(&self, target: &AxisValues, axis: PlanAxis) -> bool {
        let word = &self.chosen.on(axis).word;
        target.has(axis, self.to_image(), word).unwrap_or_else(|| self.default(axis).word == *word)
    }

    fn to_image(&self) -> ImageType {
        self.case.to_image().map_or(self.case.image, |(image, _)| image)
    }

    /// The test's `vars`, if they apply to the operation.
    pub fn test_vars(&self) -> Option<&'a Vars> {
        Key::Vars.ops().contains(&self.case.op).then_some(&self.sweep.test.vars)
    }

    /// The test's written sequences, if they apply to the operation.
    pub fn sequences(&self) -> Option<&'a SequenceSweep> {
        self.sweep.sequences.as_deref().filter(|_| self.case.op == Op::Sequence)
    }

    /// Puts the chosen sequence together, which costs more than any axis.
    pub fn assemble_sequence(&mut self) {
        self.case.sequence = self.sequences().map(|it| Arc::new(it.sequence(self.combination)));
    }

    /// The value that an ID leaves out.
    fn default(&self, axis: PlanAxis) -> &'a Choice {
        match axis {
            PlanAxis::ToImage => self.chosen.on(PlanAxis::Image),
            PlanAxis::ToOrder => self.chosen.on(PlanAxis::Order),
            PlanAxis::ToType => self.chosen.on(PlanAxis::Type),
            _ => self.case.first(axis),
        }
    }

    /// Takes the candidate `choice`, which is at `position` among them.
    pub fn choose(&mut self, axis: PlanAxis, choice: &'a Choice, position: usize) {
        self.chosen.0[axis as usize] = choice;
        match (axis, &choice.value) {
            (PlanAxis::Op, &Value::Op(op)) => {
                self.pins = &self.sweep.pins[&op];
                (self.case.op, self.case.pinned) = (op, self.pins.values.clone());
                self.case.sequence = self
                    .sweep
                    .sequences
                    .as_ref()
                    .filter(|_| op == Op::Sequence)
                    .map(|_| Arc::default());
            }
            (PlanAxis::Step, _) => self.combination = position,
            (PlanAxis::Type, _) => self.case.format = self.format(PlanAxis::Order, PlanAxis::Type),
            (PlanAxis::To, value) => {
                let Case { image, format, .. } = self.case;
                self.target = position;
                self.case.to = match value {
                    Value::To(ToValue::Buffer) => Some(Destination::Buffer),
                    Value::To(_) => {
                        Some(Destination::Image { image, format, size: None, origin: None })
                    }
                    _ => None,
                };
            }
            (_, value) if axis > PlanAxis::To => self.choose_destination(axis, value),
            (PlanAxis::Addressing, Value::Absent) if self.case.op == Op::Read => {
                self.case.addressing = Addressing::None;
            }
            (_, Value::Absent) => self.case.set(axis, &axis.row().named[0].value),
            (_, value) => self.case.set(axis, value),
        }
    }

    fn choose_destination(&mut self, axis: PlanAxis, value: &Value) {
        let Some(Destination::Image { mut image, mut format, mut size, mut origin }) = self.case.to
        else {
            return;
        };
        match (axis, value) {
            (PlanAxis::ToImage, &Value::Image(chosen)) => image = chosen,
            (PlanAxis::ToType, _) => format = self.format(PlanAxis::ToOrder, PlanAxis::ToType),
            (PlanAxis::ToSize, &Value::Size(chosen)) => size = Some(chosen),
            (PlanAxis::ToSize, _) => size = None,
            (PlanAxis::ToOrigin, &Value::Origin(chosen, _)) => origin = Some(chosen),
            (PlanAxis::ToOrigin, _) => origin = None,
            _ => {}
        }
        self.case.to = Some(Destination::Image { image, format, size, origin });
    }

    fn format(&self, order: PlanAxis, ty: PlanAxis) -> TestFormat {
        match (&self.chosen.on(order).value, &self.chosen.on(ty).value) {
            (Value::Order(order), Value::Type(ty)) => TestFormat {
                like: order
                    .like
                    .zip(ty.like)
                    .map_or(ANY_FORMAT, |(order, ty)| Format::new(order, ty)),
                codes: FormatCodes(order.code, ty.code),
            },
            _ => self.case.format,
        }
    }

    /// Writes `PLAN.TEST.OP.IMAGE.ORDER.TYPE` over `id`.
    pub fn write_stem(&self, id: &mut String) {
        id.clone_from(&self.sweep.id);
        for choice in &self.chosen.0[..=PlanAxis::Type as usize] {
            id.extend([".", &choice.word]);
        }
    }

    pub fn write_id(&self, id: &mut String) {
        self.write_stem(id);
        for (axis, choice) in self.applying().skip(PlanAxis::Type as usize + 1) {
            if axis == PlanAxis::Using
                || axis != PlanAxis::Step && choice.word != self.default(axis).word
            {
                id.extend([".", axis.name(), "=", &choice.word]);
            }
        }
        self.sequences().inspect(|it| it.write_id(self.combination, id));
        if let Some(vars) = self.test_vars() {
            vars.write_id(self.vars, id);
        }
    }

    pub fn applying(&self) -> impl Iterator<Item = (PlanAxis, &'a Choice)> {
        let pairs = PlanAxis::ALL.iter().copied().zip(self.chosen.0);
        pairs.filter(|(_, choice)| !matches!(choice.value, Value::Absent))
    }
}
