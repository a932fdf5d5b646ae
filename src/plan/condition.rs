//! Matches cases by their axes.

use serde::{Deserialize, Serialize};

use super::alias::Aliases;
use super::axis::PlanAxis;
use super::choice::{Choice, Chosen, ToValue, Value};
use super::forms::{is_point, within_bound};
use super::index::ChoiceIndex;
use super::node::{Node, NodeData};
use super::problem::{Parsed, Problems, Site, gather};

/// An axis with some of its values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Condition {
    pub axis: PlanAxis,
    pub choices: Vec<Choice>,
    /// Built only if there are too many choices to try each.
    #[serde(skip)]
    index: Option<ChoiceIndex>,
}

/// A [`Condition`] from the command line, with its words as they were typed.
#[derive(Clone, Debug)]
pub struct AxisArgument {
    pub condition: Condition,
    pub axis: String,
    pub values: Vec<String>,
    /// For each of the condition's choices, the position of the value that gave it.
    pub origins: Vec<usize>,
    /// Whether it was `AXIS!=V`.
    pub is_negated: bool,
}

impl AxisArgument {
    /// Reads the `AXIS=V[,V]` or `AXIS!=V[,V]` that follows `flag`.
    pub fn parse(flag: &str, argument: &str, aliases: &Aliases) -> Parsed<Self> {
        let site = Site::new(flag, argument.to_owned());
        let Some((left, _)) = argument.split_once('=') else {
            return Err(site.problem("expected AXIS=VALUE, such as filter=linear"));
        };
        let name = left.strip_suffix('!').unwrap_or(left);
        let key = Node { site: site.part(0..name.len()), data: NodeData::Text(name.to_owned()) };
        let axis =
            key.word("axis", PlanAxis::ALL.iter().map(|&axis| (axis.name(), axis)).collect())?;
        let node = Node::argument(&site.part(left.len() + 1..argument.len()))?;
        // `1,2` is a sweep of two values, whereas `[1, 2]` is one value of `to_origin`.
        let is_list = node.site.text().starts_with('[');
        let values = match is_list && axis == PlanAxis::ToOrigin && is_point(&node) {
            true => std::slice::from_ref(&node),
            false => node.items(),
        };
        if is_list {
            axis.read(&node, aliases)?;
        }
        let mut count = 0;
        let sweeps = gather(values.iter().map(|value| {
            within_bound(&node, count)?;
            axis.read(value, aliases).inspect(|choices| count += choices.len())
        }))?;
        let origins = sweeps.iter().enumerate().flat_map(|(at, sweep)| vec![at; sweep.len()]);
        Ok(Self {
            condition: Condition::new(axis, sweeps.concat()),
            axis: name.trim().to_owned(),
            values: values.iter().map(|value| value.typed().trim().to_owned()).collect(),
            origins: origins.collect(),
            is_negated: name != left,
        })
    }

    /// Whether `--where` keeps the case.
    pub fn keeps(&self, chosen: &Chosen) -> bool {
        self.condition.holds(chosen) != self.is_negated
    }
}

impl PartialEq for Condition {
    fn eq(&self, other: &Self) -> bool {
        (self.axis, &self.choices) == (other.axis, &other.choices)
    }
}

impl Condition {
    /// Whether `conditions` ask what steps a sequence has.
    pub fn any_on_steps(conditions: &[Self]) -> bool {
        conditions.iter().any(|condition| condition.axis == PlanAxis::Step)
    }

    /// Whether they ask that, or what features it uses.
    pub fn any_on_steps_or_features(conditions: &[Self]) -> bool {
        conditions.iter().any(|it| matches!(it.axis, PlanAxis::Step | PlanAxis::Using))
    }

    pub fn new(axis: PlanAxis, choices: Vec<Choice>) -> Self {
        let index = (choices.len() > 8).then(|| ChoiceIndex::new(choices.iter().zip(0..)));
        Self { axis, choices, index }
    }

    /// Reads `{ axis = values, … }`.
    pub(super) fn read_table(node: &Node, aliases: &Aliases) -> Parsed<Vec<Self>> {
        let mut problems = Problems::default();
        let keys = Vec::from_iter(PlanAxis::ALL.iter().map(|axis| axis.name()));
        let fields = node.fields(&keys, &mut problems);
        let conditions = Vec::from_iter(PlanAxis::ALL.iter().filter_map(|&axis| {
            let choices =
                fields.read(axis.name(), &mut problems, |node| axis.read(node, aliases))?;
            Some(Self::new(axis, choices))
        }));
        problems.or(conditions)
    }

    /// Whether the case has one of the values. It has none on an axis that does not apply to it.
    pub fn holds(&self, chosen: &Chosen) -> bool {
        self.matching(chosen).next().is_some()
    }

    /// The positions of the values that the case has.
    pub fn matching(&self, chosen: &Chosen) -> impl Iterator<Item = usize> {
        let indexed = self.index.iter().flat_map(|index| index.candidates(chosen.on(self.axis)));
        let all = 0..if self.index.is_some() { 0 } else { self.choices.len() };
        all.chain(indexed).filter(|&position| self.choices[position].matches(self.axis, chosen))
    }

    /// Conditions that all hold where this does: one table of `to` becomes one for each of its keys.
    pub(super) fn split(self) -> Vec<Self> {
        let [Choice { value: Value::To(ToValue::Image(parts)), .. }] = &self.choices[..] else {
            return vec![self];
        };
        let any_image =
            Self::new(PlanAxis::To, vec![Value::To(ToValue::Image(Default::default())).into()]);
        let parts = parts.iter().map(|(&axis, choices)| Self::new(axis, choices.clone()));
        [any_image].into_iter().chain(parts).collect()
    }

    /// How many values `conditions` hold.
    pub(super) fn weight(conditions: &[Self]) -> usize {
        conditions.iter().map(|condition| Choice::weight(&condition.choices)).sum()
    }

    /// The axes that [`Condition::holds`] looks at.
    pub fn axes(&self) -> impl Iterator<Item = PlanAxis> {
        let parts = PlanAxis::TO_PARTS.into_iter().filter(|_| self.axis == PlanAxis::To);
        parts.chain([self.axis]).chain((self.axis == PlanAxis::Using).then_some(PlanAxis::Step))
    }
}

impl Choice {
    fn matches(&self, axis: PlanAxis, chosen: &Chosen) -> bool {
        // What a written sequence uses follows from its steps.
        let own = chosen.on(if axis == PlanAxis::Using { PlanAxis::Step } else { axis });
        match (&self.value, &own.value) {
            (_, Value::Absent) => false,
            (Value::All, _) => true,
            (Value::MemFlags(some), Value::MemFlags(own)) if some.0 != 0 => {
                own.0 & some.0 == some.0
            }
            (Value::Steps(some, _), Value::Steps(own, _)) => own.includes(*some),
            (Value::Using(some), Value::Steps(_, own)) => {
                own.includes(*some) && some.is_empty() == own.is_empty()
            }
            (Value::Lengths(lengths), Value::Size(size)) => {
                let image = chosen.on(if axis == PlanAxis::Size {
                    PlanAxis::Image
                } else {
                    PlanAxis::ToImage
                });
                matches!(image.value, Value::Image(image) if lengths.fit(image) == Some(*size))
            }
            (Value::To(ToValue::Image(parts)), Value::To(ToValue::Image(_))) => {
                parts.iter().all(|(&part, some)| some.iter().any(|one| one.matches(part, chosen)))
            }
            _ => self.word == own.word,
        }
    }
}
