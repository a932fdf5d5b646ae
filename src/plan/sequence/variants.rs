//! The sweep of one step, object or queue: each way to choose among the values of its keys.

use std::collections::HashSet;

use super::model::Name;
use crate::plan::alias::Aliases;
use crate::plan::axis::PlanAxis;
use crate::plan::choice::Value;
use crate::plan::forms::{is_point, within_bound};
use crate::plan::node::Node;
use crate::plan::problem::Parsed;
use crate::plan::spelling;
use crate::plan::value::Level;

/// One way to choose.
#[derive(Clone, Debug)]
pub struct Variant<T> {
    pub item: T,
    /// What it adds to a case's ID.
    pub id: String,
}

/// The values of one key, each with its word in IDs.
pub struct Values<V> {
    pub values: Vec<(String, V)>,
    is_swept: bool,
}

impl<V> Values<V> {
    pub fn new(is_swept: bool, mut values: Vec<(String, V)>) -> Self {
        let mut seen = HashSet::new();
        values.retain(|(word, _)| seen.insert(word.clone()));
        Self { is_swept: is_swept || values.len() > 1, values }
    }

    /// Reads one value, or a list of them.
    pub fn read(
        node: &Node,
        read: impl Fn(&Node) -> Parsed<V>,
        word: impl Fn(&V) -> String,
    ) -> Parsed<Self> {
        within_bound(node, node.items().len())?;
        let values = node.each_nonempty(read)?.into_iter().map(|value| (word(&value), value));
        Ok(Self::new(node.is_list(), values.collect()))
    }

    /// Replaces each variant that the key `applies` to by one for each value. `label` names the key
    /// in IDs.
    pub fn multiply<T: Clone>(
        &self,
        variants: &mut Vec<Variant<T>>,
        (node, label): (&Node, &str),
        applies: impl Fn(&T) -> bool,
        set: impl Fn(&mut T, &V),
    ) -> Parsed<()> {
        within_bound(node, variants.len().saturating_mul(self.values.len()))?;
        for variant in std::mem::take(variants) {
            if !applies(&variant.item) {
                variants.push(variant);
                continue;
            }
            variants.extend(self.values.iter().map(|(word, value)| {
                let mut variant = variant.clone();
                set(&mut variant.item, value);
                variant.id.extend([".", label, "=", word].into_iter().filter(|_| self.is_swept));
                variant
            }));
        }
        Ok(())
    }
}

impl Values<Value> {
    pub fn of_axis(axis: PlanAxis, node: &Node, aliases: &Aliases) -> Parsed<Self> {
        let choices = axis.read(node, aliases)?;
        if choices.iter().any(|choice| choice.value == Value::All) {
            return Err(node
                .expected("named values")
                .help("`all` formats is for the test's own axes"));
        }
        if choices.iter().any(|choice| choice.value == Value::Level(Level::Each)) {
            return Err(node.expected("a number or `last`").help("a step works on one level"));
        }
        let is_swept = node.is_list() && !(axis == PlanAxis::ToOrigin && is_point(node));
        Ok(Self::new(
            is_swept,
            choices.into_iter().map(|it| (it.word.to_string(), it.value)).collect(),
        ))
    }
}

/// The name of an object, a queue or a step. As in other words, case and dashes do not matter.
pub fn name(text: &str, node: &Node) -> Parsed<Name> {
    let name = spelling::normalize(text);
    match !name.is_empty() && spelling::slug(&name) == name {
        true => Ok(name.into()),
        false => Err(node.expected("a name of up to 64 letters, digits and underscores")),
    }
}

pub fn read_name(node: &Node) -> Parsed<Name> {
    name(node.text()?, node)
}
