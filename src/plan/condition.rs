//! Ways to match cases: by their axes, and by their IDs.

use std::fmt;

use globset::{GlobBuilder, GlobSet};

use super::alias::Aliases;
use super::axis::Axis;
use super::choice::{Choice, Chosen, Target, Value};
use super::node::{Data, Node};
use super::problem::{Parsed, Problems, Site, gather};
use super::test::Test;

/// An axis with some of its values.
#[derive(Clone, Debug)]
pub struct Condition {
    pub axis: Axis,
    pub choices: Vec<Choice>,
}

impl Condition {
    /// Reads `{ axis = values, … }`.
    pub(super) fn read_table(node: &Node, aliases: &Aliases) -> Parsed<Vec<Self>> {
        let mut problems = Problems::default();
        let keys = Vec::from_iter(Axis::ALL.iter().map(|axis| axis.name()));
        let fields = node.fields(&keys, &mut problems);
        let conditions = Vec::from_iter(Axis::ALL.iter().filter_map(|&axis| {
            let choices =
                fields.read(axis.name(), &mut problems, |node| axis.read(node, aliases))?;
            Some(Self { axis, choices })
        }));
        problems.or(conditions)
    }

    /// Reads the `AXIS=V[,V]` that follows `flag` on the command line.
    pub fn parse(flag: &str, argument: &str, aliases: &Aliases) -> Parsed<Self> {
        let site = Site::new(flag, argument.to_owned());
        let Some((name, _)) = argument.split_once('=') else {
            return Err(site.problem("expected AXIS=VALUE, such as filter=linear"));
        };
        let key = Node { site: site.part(0..name.len()), data: Data::Text(name.to_owned()) };
        let axis = key.word("axis", Axis::ALL.iter().map(|&axis| (axis.name(), axis)).collect())?;
        let values = Node::argument(&site.part(name.len() + 1..argument.len()))?;
        // Between commas, numbers are a sweep even where a list of them is one origin.
        let choices = match values.site.text().starts_with('[') {
            true => axis.read(&values, aliases)?,
            false => values.each(|value| axis.read(value, aliases))?.concat(),
        };
        Ok(Self { axis, choices })
    }

    /// Whether the case has one of the values. It has none on an axis that does not apply to it.
    pub fn holds(&self, chosen: &Chosen) -> bool {
        self.choices.iter().any(|choice| choice.matches(self.axis, chosen))
    }

    /// Whether `test` sets one of the values, or leaves the axis at a default that is one.
    pub(super) fn is_asked_by(&self, test: &Test) -> bool {
        let row = self.axis.row();
        let is_all = |choice: &Choice| choice.value == Value::All;
        let is_named = |own: &Choice| {
            is_all(own) || self.choices.iter().any(|it| is_all(it) || it.word == own.word)
        };
        test.ops().any(|op| row.ops.contains(&op))
            && match test.axes.get(&self.axis) {
                Some(set) => set.iter().any(is_named),
                None => self.axis.is_format() || is_named(&row.named[0]),
            }
    }

    /// The axes that [`Condition::holds`] looks at.
    pub fn axes(&self) -> impl Iterator<Item = Axis> {
        let parts = Axis::TO_PARTS.into_iter().filter(|_| self.axis == Axis::To);
        parts.chain([self.axis])
    }
}

impl Choice {
    fn matches(&self, axis: Axis, chosen: &Chosen) -> bool {
        let own = chosen.on(axis);
        match (&self.value, &own.value) {
            (_, Value::Absent) => false,
            (Value::All, _) => true,
            (Value::MemFlags(some), Value::MemFlags(own)) if some.0 != 0 => {
                own.0 & some.0 == some.0
            }
            (Value::Lengths(lengths), Value::Size(size)) => {
                let image = chosen.on(if axis == Axis::Size { Axis::Image } else { Axis::ToImage });
                matches!(image.value, Value::Image(image) if lengths.fit(image) == Some(*size))
            }
            (Value::To(Target::Image(parts)), Value::To(Target::Image(_))) => {
                parts.iter().all(|(&part, some)| some.iter().any(|one| one.matches(part, chosen)))
            }
            _ => self.word == own.word,
        }
    }
}

/// Globs, of which one must match. Letter case does not count, and `*` crosses everything.
#[derive(Clone)]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    /// Reads the globs that follow repeats of `flag` on the command line.
    pub fn parse(flag: &str, arguments: &[String]) -> Parsed<Self> {
        let node = |text: &String| Node {
            site: Site::new(flag, text.clone()),
            data: Data::Text(text.clone()),
        };
        Self::new(&Vec::from_iter(arguments.iter().map(node)))
    }

    pub(super) fn read(node: &Node) -> Parsed<Self> {
        node.some(Node::text)?;
        Self::new(node.items())
    }

    fn new(nodes: &[Node]) -> Parsed<Self> {
        let globs = gather(nodes.iter().map(|node| {
            let pattern = node.string()?.to_lowercase();
            let glob = GlobBuilder::new(&pattern).backslash_escape(true).build();
            glob.map_err(|error| node.site.problem(format!("bad glob: {}", error.kind())))
        }))?;
        let set = GlobSet::new(&globs).map_err(|_| {
            Problems::unplaced("this glob is too long").at(nodes.first().map(|node| &node.site))
        })?;
        Ok(Self { patterns: globs.iter().map(|glob| glob.glob().to_owned()).collect(), set })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.set.is_match(text.to_lowercase())
    }

    /// False if no ID that starts with `start` can match.
    pub fn may_match(&self, start: &str) -> bool {
        self.patterns.iter().any(|pattern| match pattern.split_once(['*', '?', '[', '{', '\\']) {
            Some((literal, _)) => literal.starts_with(start) || start.starts_with(literal),
            None => pattern.starts_with(start),
        })
    }
}

impl fmt::Debug for Globs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.patterns.fmt(f)
    }
}
