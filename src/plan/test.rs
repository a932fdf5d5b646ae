//! A test: its axes and its other keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::alias::Aliases;
use super::axis::PlanAxis;
use super::choice::{Choice, Value};
use super::condition::Condition;
use super::file_context::FileContext;
use super::forms::short_list;
use super::node::Node;
use super::problem::{Parsed, Problems, Site, gather};
use super::sequence::{self, SequenceKeys};
use super::tolerance::Tolerance;
use super::value::{Op, OwnTemplate, Pinned};
use super::vars::Vars;
use super::{bounds, pinned, spelling};
use crate::device::ErrorCode;

words! {
    /// The keys of a test that are not axes.
    pub enum Key {
        Texels, At, Colors, Expect, ExpectError, Template, Vars, Requires, Exclude, Tolerance,
        Pedantic, Repeat, Description, Tags, Timeout, Objects, Queues, Steps,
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
            Self::Expect => &[Read, Write, Fill],
            Self::Template | Self::Vars => &[Read, Write, Convert],
            Self::Objects | Self::Queues | Self::Steps => &[Op::Sequence],
            _ => Op::ALL,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Test {
    /// The axes that are set.
    pub axes: BTreeMap<PlanAxis, Vec<Choice>>,
    pub pinned: Pinned,
    pub expect_error: Vec<ErrorCode>,
    pub template: Option<OwnTemplate>,
    pub vars: Vars,
    pub requires: Vec<String>,
    pub exclude: Vec<Vec<Condition>>,
    pub tolerance: Tolerance,
    pub pedantic: bool,
    pub repeat: Option<u32>,
    /// Whether the timeout starts anew with each repetition.
    pub times_each_repetition: bool,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub timeout: Option<f64>,
    pub sequence: SequenceKeys,
    /// Whether its `expect` comes from `[defaults]`.
    pub has_default_expect: bool,
    /// Where each key is set.
    pub sites: BTreeMap<&'static str, Site>,
    /// How many values it counts toward `bounds::ALL_VALUES`, including those that were overridden.
    pub(super) weight: usize,
}

/// The axes that are keys of a test.
pub fn axes() -> impl Iterator<Item = PlanAxis> {
    PlanAxis::ALL
        .iter()
        .copied()
        .filter(|axis| *axis != PlanAxis::Step && !PlanAxis::TO_PARTS.contains(axis))
}

impl Test {
    pub(super) fn apply_defaults(&mut self, table: &Node, context: &FileContext) -> Parsed<()> {
        let applied = self.apply_table(table, context);
        self.has_default_expect = true;
        applied
    }

    /// Replaces the keys that `table` sets. It is called for the defaults, the test and each
    /// overlay in turn.
    pub(super) fn apply_table(&mut self, table: &Node, context: &FileContext) -> Parsed<()> {
        let mut problems = Problems::default();
        let keys = axes().map(PlanAxis::name).chain(Key::ALL.iter().map(|key| key.name()));
        for (name, entry) in table.fields(&Vec::from_iter(keys), &mut problems).found {
            if let Ok(axis) = name.parse::<PlanAxis>() {
                let choices = problems.keep(axis.read(&entry.value, &context.aliases));
                let choices = choices.unwrap_or_default();
                self.weight += Choice::weight(&choices);
                self.axes.insert(axis, choices);
            } else if let Ok(key) = name.parse() {
                problems.keep(self.set(key, &entry.value, context));
                self.weight += self.weight_of(key);
            }
            self.sites.insert(name, entry.site.clone());
        }
        problems.or(())
    }

    fn set(&mut self, key: Key, node: &Node, context: &FileContext) -> Parsed<()> {
        match key {
            Key::Texels => self.pinned.texels = pinned::texels(node)?,
            Key::At => self.pinned.at = pinned::at(node)?,
            Key::Colors => self.pinned.colors = pinned::colors(node)?,
            Key::Expect => {
                (self.pinned.expect, self.has_default_expect) = (pinned::expect(node)?, false);
            }
            Key::ExpectError => self.expect_error = pinned::errors(node)?,
            Key::Template => self.template = Some(context.location.template(node)?),
            Key::Vars => self.vars = Vars::read(node)?,
            Key::Requires => self.requires = short_list(node)?.each(extension)?,
            Key::Exclude => self.exclude = exclusions(node, &context.aliases)?,
            Key::Tolerance => self.tolerance = Tolerance::read(node)?,
            Key::Pedantic => {
                self.pedantic = node.word("boolean", vec![("true", true), ("false", false)])?;
            }
            Key::Repeat => self.repeat = Some(node.whole(1..=bounds::REPEAT)? as u32),
            Key::Description => self.description = Some(node.string()?),
            Key::Tags => self.tags = node.each(|tag| tag.text().map(spelling::normalize))?,
            Key::Timeout => self.timeout = Some(seconds(node)?),
            Key::Objects => {
                self.sequence.objects = sequence::read_objects(node, &context.aliases)?.into()
            }
            Key::Queues => self.sequence.queues = sequence::read_queues(node)?.into(),
            Key::Steps => self.sequence.steps = sequence::read_steps(node, context)?.map(Arc::new),
        }
        Ok(())
    }

    fn weight_of(&self, key: Key) -> usize {
        let of_text = |text: &String| 1 + text.len() / bounds::BYTES_PER_VALUE;
        match key {
            Key::Texels => self.pinned.texels.len(),
            Key::At => self.pinned.at.len(),
            Key::Colors => self.pinned.colors.len(),
            Key::Expect => self.pinned.expect.len(),
            Key::ExpectError => self.expect_error.len(),
            Key::Vars => self.vars.weight(),
            Key::Requires => self.requires.iter().map(of_text).sum(),
            Key::Exclude => self.exclude.iter().map(|all| Condition::weight(all)).sum(),
            Key::Description => self.description.iter().map(of_text).sum(),
            Key::Tags => self.tags.iter().map(of_text).sum(),
            Key::Objects | Key::Steps => self.sequence.weight(),
            Key::Queues
            | Key::Template
            | Key::Tolerance
            | Key::Pedantic
            | Key::Repeat
            | Key::Timeout => 1,
        }
    }

    /// Its own templates, and those of its steps.
    pub fn templates(&self) -> impl Iterator<Item = &OwnTemplate> {
        let steps = self.sequence.steps.iter().flat_map(|it| &it.steps).flat_map(|it| &it.1);
        let steps = steps.flat_map(|step| [&step.item].into_iter().chain(&step.item.steps));
        self.template.iter().chain(steps.filter_map(|step| step.template.as_ref()))
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> {
        let choices = self.axes.get(&PlanAxis::Op).into_iter().flatten();
        choices.filter_map(|choice| if let Value::Op(op) = choice.value { Some(op) } else { None })
    }
}

/// Adds the `weight` of what is at `site` to the `total` of a run, and refuses too much.
pub fn add_to_total(weight: usize, site: &Site, total: &mut usize) -> Parsed<()> {
    *total += weight;
    if *total <= bounds::ALL_VALUES {
        return Ok(());
    }
    let (values, bytes) = (bounds::ALL_VALUES, bounds::BYTES_PER_VALUE);
    let problem = site.problem(format!("the tests and rules hold more than {values} values"));
    Err(problem
        .help(format!("a default counts for each test, and {bytes} bytes of text as one value")))
}

/// Refuses the keys of `table` that apply to none of `ops`.
pub fn check_keys_apply(table: &Node, ops: &[Op]) -> Parsed<()> {
    let names = |ops: &[Op]| Vec::from_iter(ops.iter().map(|op| op.name())).join(", ");
    let checks = table.entries().unwrap_or_default().iter().map(|entry| {
        let name = spelling::normalize(&entry.name);
        let of_axis = name.parse().map(|axis: PlanAxis| axis.row().ops);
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

pub fn extension(node: &Node) -> Parsed<String> {
    let name = node.string()?;
    match !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        true => Ok(name),
        false => Err(node.expected("the name of one extension, such as \"cl_khr_fp16\"")),
    }
}

/// Refuses the keys of `table` that are for the other kind of sequence than `test` has.
pub fn check_sequence_keys(table: &Node, test: &Test) -> Parsed<()> {
    let (keys, kind) = match test.sequence.steps {
        Some(_) => (["length", "using"], "`steps = \"random\"`"),
        None => (["objects", "queues"], "a list of `steps`"),
    };
    let entries = table.entries().unwrap_or_default().iter();
    let others = entries.filter(|entry| keys.contains(&&*spelling::normalize(&entry.name)));
    gather(others.map(|it| Err::<(), _>(it.site.problem(format!("`{}` needs {kind}", it.name)))))
        .map(drop)
}

fn exclusions(node: &Node, aliases: &Aliases) -> Parsed<Vec<Vec<Condition>>> {
    let mut total = 0;
    node.each(|table| {
        add_to_total(0, &node.site, &mut total)?;
        let conditions = Condition::read_table(table, aliases)?;
        total += Condition::weight(&conditions);
        let conditions = Vec::from_iter(conditions.into_iter().flat_map(Condition::split));
        if conditions.is_empty() {
            Err(table.expected("at least one axis"))
        } else {
            Ok(conditions)
        }
    })
}

fn seconds(node: &Node) -> Parsed<f64> {
    match node.number() {
        Ok(seconds) if seconds > 0.0 && seconds <= bounds::TIMEOUT_SECONDS => Ok(seconds),
        _ => Err(node.expected(format!("seconds, above 0 and up to {}", bounds::TIMEOUT_SECONDS))),
    }
}
