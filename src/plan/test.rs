//! A test: its axes and its other keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::alias::Aliases;
use super::axis::Axis;
use super::choice::{Choice, Value};
use super::condition::Condition;
use super::node::{Data, Node};
use super::place::Place;
use super::problem::{Parsed, Problems, Site, gather};
use super::tolerance::Tolerance;
use super::value::{Op, OwnTemplate, Pinned};
use super::{bounds, pinned, spelling};
use crate::device::ErrorCode;

words! {
    /// The keys of a test that are not axes.
    pub enum Key {
        Texels, At, Colors, Expect, ExpectError, Template, Vars, Requires, Exclude, Tolerance,
        Pedantic, Repeat, Description, Tags, Timeout,
    }
}

impl Key {
    /// The operations that it applies to.
    pub fn ops(self) -> &'static [Op] {
        use Op::{Convert, Copy, Create, Fill, Map, Query, Read, Transfer, Write};
        match self {
            Self::Texels | Self::ExpectError => {
                &[Read, Write, Convert, Transfer, Copy, Fill, Map, Query, Create]
            }
            Self::At => &[Read, Write],
            Self::Colors => &[Write, Fill],
            Self::Expect => &[Read],
            Self::Template | Self::Vars => &[Read, Write, Convert],
            _ => Op::ALL,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Test {
    /// The axes that are set.
    pub axes: BTreeMap<Axis, Vec<Choice>>,
    pub pinned: Pinned,
    pub expect_error: Vec<ErrorCode>,
    pub template: Option<OwnTemplate>,
    pub vars: Arc<serde_json::Map<String, Json>>,
    pub requires: Vec<String>,
    pub exclude: Vec<Vec<Condition>>,
    pub tolerance: Tolerance,
    pub pedantic: bool,
    pub repeat: Option<u32>,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub timeout: Option<f64>,
    /// Where each key is set.
    pub sites: BTreeMap<&'static str, Site>,
}

/// What a file's keys are read against.
pub struct Context {
    pub place: Place,
    pub aliases: Aliases,
}

/// The axes that are keys of a test.
pub fn axes() -> impl Iterator<Item = Axis> {
    Axis::ALL.iter().copied().filter(|axis| !Axis::TO_PARTS.contains(axis))
}

impl Test {
    /// Replaces the keys that `table` sets. Defaults, tests and overlays are laid on in turn.
    pub(super) fn lay(&mut self, table: &Node, context: &Context) -> Parsed<()> {
        let mut problems = Problems::default();
        let keys = axes().map(Axis::name).chain(Key::ALL.iter().map(|key| key.name()));
        for (name, entry) in table.fields(&Vec::from_iter(keys), &mut problems).found {
            if let Ok(axis) = name.parse::<Axis>() {
                let choices = problems.keep(axis.read(&entry.value, &context.aliases));
                self.axes.insert(axis, choices.unwrap_or_default());
            } else if let Ok(key) = name.parse() {
                problems.keep(self.set(key, &entry.value, context));
            }
            self.sites.insert(name, entry.site.clone());
        }
        problems.or(())
    }

    fn set(&mut self, key: Key, node: &Node, context: &Context) -> Parsed<()> {
        match key {
            Key::Texels => self.pinned.texels = pinned::texels(node)?,
            Key::At => self.pinned.at = pinned::at(node)?,
            Key::Colors => self.pinned.colors = pinned::colors(node)?,
            Key::Expect => self.pinned.expect = pinned::colors(node)?,
            Key::ExpectError => self.expect_error = node.some(error_code)?,
            Key::Template => self.template = Some(context.place.template(node)?),
            Key::Vars => self.vars = Arc::new(json_table(node)?),
            Key::Requires => self.requires = node.each(extension)?,
            Key::Exclude => self.exclude = node.each(|node| exclusion(node, &context.aliases))?,
            Key::Tolerance => self.tolerance = Tolerance::read(node)?,
            Key::Pedantic => {
                self.pedantic = node.word("boolean", vec![("true", true), ("false", false)])?;
            }
            Key::Repeat => self.repeat = Some(node.whole(1..=bounds::REPEAT)? as u32),
            Key::Description => self.description = Some(node.string()?),
            Key::Tags => self.tags = node.each(|tag| tag.text().map(spelling::normalize))?,
            Key::Timeout => self.timeout = Some(seconds(node)?),
        }
        Ok(())
    }

    /// Adds the values that it holds to the `total` of all tests, and refuses too many.
    pub(super) fn weigh(&self, site: &Site, total: &mut usize) -> Parsed<()> {
        let Pinned { texels, at, colors, expect } = &self.pinned;
        let excluded = self.exclude.iter().flatten().map(|condition| &condition.choices);
        let lists = self.axes.values().chain(excluded).map(|choices| Choice::weight(choices));
        *total += lists.sum::<usize>() + texels.len() + at.len() + colors.len() + expect.len();
        match *total <= bounds::ALL_VALUES {
            true => Ok(()),
            false => {
                Err(site.problem(format!("the tests hold more than {} values", bounds::ALL_VALUES)))
            }
        }
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> {
        let choices = self.axes.get(&Axis::Op).into_iter().flatten();
        choices.filter_map(|choice| if let Value::Op(op) = choice.value { Some(op) } else { None })
    }
}

/// Refuses the keys of `table` that apply to none of `ops`.
pub fn check_keys_apply(table: &Node, ops: &[Op]) -> Parsed<()> {
    let names = |ops: &[Op]| Vec::from_iter(ops.iter().map(|op| op.name())).join(", ");
    let checks = table.entries().unwrap_or_default().iter().map(|entry| {
        let name = spelling::normalize(&entry.name);
        let of_axis = name.parse().map(|axis: Axis| axis.row().ops);
        let own = of_axis.or_else(|_| name.parse().map(Key::ops)).unwrap_or(Op::ALL);
        if ops.is_empty() || ops.iter().any(|op| own.contains(op)) {
            return Ok(());
        }
        let problem =
            entry.site.problem(format!("`{}` does not apply to {}", entry.name, names(ops)));
        Err(problem.help(format!("it is for {}", names(own))))
    });
    gather(checks).map(drop)
}

fn error_code(node: &Node) -> Parsed<ErrorCode> {
    let named = ErrorCode::NAMES.iter().map(|&(code, name)| (name, ErrorCode(code)));
    match node.text()?.trim().parse() {
        Ok(code @ ..0) => Ok(ErrorCode(code)),
        _ => node.word("OpenCL error", named.collect()),
    }
}

pub fn extension(node: &Node) -> Parsed<String> {
    let name = node.string()?;
    match !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        true => Ok(name),
        false => Err(node.expected("the name of one extension, such as \"cl_khr_fp16\"")),
    }
}

fn exclusion(node: &Node, aliases: &Aliases) -> Parsed<Vec<Condition>> {
    match Condition::read_table(node, aliases)? {
        conditions if conditions.is_empty() => Err(node.expected("at least one axis")),
        conditions => Ok(conditions),
    }
}

fn seconds(node: &Node) -> Parsed<f64> {
    match node.number() {
        Ok(seconds) if seconds > 0.0 && seconds <= bounds::TIMEOUT_SECONDS => Ok(seconds),
        _ => Err(node.expected(format!("seconds, above 0 and up to {}", bounds::TIMEOUT_SECONDS))),
    }
}

fn json_table(node: &Node) -> Parsed<serde_json::Map<String, Json>> {
    let entries = node.entries()?.iter().map(|entry| Ok((entry.name.clone(), json(&entry.value)?)));
    Ok(gather(entries)?.into_iter().collect())
}

fn json(node: &Node) -> Parsed<Json> {
    match &node.data {
        Data::Text(text) => Ok(text.as_str().into()),
        Data::Literal(text) => serde_json::from_str(text.trim_start_matches('+'))
            .map_err(|_| node.expected("a finite number").help("write \"NAN\" or \"INFINITY\"")),
        Data::List(_) => node.each(json).map(Json::Array),
        Data::Table(_) => json_table(node).map(Json::Object),
    }
}
