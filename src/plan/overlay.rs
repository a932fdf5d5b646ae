//! One overlay by itself, for the commands that have results and no plans.

use std::collections::{BTreeMap, HashMap};

use super::alias::Aliases;
use super::axis::PlanAxis;
use super::choice::{Choice, Chosen, Value};
use super::document::{Document, top_level};
use super::file_context::FileContext;
use super::location::FileLocation;
use super::matcher::Matcher;
use super::node::{Node, NodeData};
use super::problem::{Parsed, Problems, Site};
use super::rule::Rule;

pub struct Overlay {
    pub matcher: Matcher,
    pub rules: Vec<Rule>,
    /// Its own, and those that it was given.
    pub aliases: Aliases,
}

impl Overlay {
    /// `aliases` are those of the plans, which an overlay may use.
    pub fn parse(name: &str, text: &str, aliases: &Aliases) -> Parsed<Self> {
        let (root, mut problems) =
            (Node::document(&Site::new(name, text.to_owned()))?, Problems::default());
        let own = top_level(&root, "alias")
            .map(|node| Aliases::read(node, &mut problems))
            .unwrap_or_default();
        let aliases: Aliases = [&own, aliases].into_iter().collect();
        let context =
            FileContext { location: FileLocation::Disk(name.into()), aliases: aliases.clone() };
        let Document { matcher, rules, .. } =
            Document::overlay(&root, context, own, &mut 0, &mut problems);
        problems.or(Self { matcher, rules, aliases })
    }

    /// The overlay of each driver that cltest knows, with the `builtin:NAME` that applies it.
    pub fn bundled() -> impl Iterator<Item = (String, Self)> {
        let locations = FileLocation::driver_overlays("builtin:vendors").unwrap_or_default();
        locations.into_iter().filter_map(|location| {
            let overlay = Self::parse(
                &location.to_string(),
                location.text().ok()?.text(),
                &Aliases::default(),
            );
            Some((format!("builtin:{}", location.stem()), overlay.ok()?))
        })
    }
}

/// Turns the words that results have for a case's axes back into values.
#[derive(Default)]
pub struct AxisWords<'a> {
    /// An axis, its word, and what else decides the value.
    known: HashMap<(PlanAxis, &'a str, &'a str), Choice>,
}

impl<'a> AxisWords<'a> {
    /// `uses` are the features of a written sequence.
    pub fn chosen(
        &mut self,
        axes: &'a BTreeMap<String, String>,
        uses: Option<&'a str>,
    ) -> Chosen<'_> {
        let word = |axis: PlanAxis| axes.get(axis.name()).map(String::as_str);
        let keys = Vec::from_iter(PlanAxis::ALL.iter().filter_map(|&axis| {
            let context = match axis {
                PlanAxis::Size => word(PlanAxis::Image),
                PlanAxis::ToSize => word(PlanAxis::ToImage),
                PlanAxis::Step => uses.or(word(PlanAxis::Using)),
                _ => None,
            };
            Some((axis, word(axis)?, context.unwrap_or_default()))
        }));
        for &key in &keys {
            self.known
                .entry(key)
                .or_insert_with(|| Choice { value: value(key), word: key.1.into() });
        }
        let mut chosen = Chosen::absent();
        keys.iter().for_each(|key| chosen.0[key.0 as usize] = &self.known[key]);
        chosen
    }
}

/// Free-form text and aliases do not parse back. Rules match those by their words.
fn value((axis, word, context): (PlanAxis, &str, &str)) -> Value {
    let read = |axis: PlanAxis, word: &str| {
        let node = Node {
            site: Site::new("results", word.to_owned()),
            data: NodeData::Text(word.to_owned()),
        };
        axis.read(&node, &Aliases::default()).ok()?.pop()
    };
    let Some(choice) = read(axis, word) else { return Value::Text(word.to_owned()) };
    let context =
        read(if axis == PlanAxis::Step { PlanAxis::Using } else { PlanAxis::Image }, context);
    match (&choice.value, context.map(|it| it.value)) {
        (&Value::Steps(kinds, _), Some(Value::Using(features))) => Value::Steps(kinds, features),
        (_, Some(Value::Image(image))) => choice.fitted(image).value,
        _ => choice.value,
    }
}
