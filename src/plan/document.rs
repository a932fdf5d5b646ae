//! One plan or one overlay.

use std::collections::HashMap;

use super::alias::Aliases;
use super::bounds;
use super::condition::Condition;
use super::file_context::FileContext;
use super::location::{FileLocation, InputSize};
use super::matcher::Matcher;
use super::node::{Entry, Fields, Node};
use super::problem::{Parsed, Problems};
use super::rule::Rule;
use super::spelling;
use super::test::{Test, add_to_total, check_keys_apply, check_sequence_keys};
use super::value::Op;

const PLAN_KEYS: &[&str] =
    &["version", "name", "description", "include", "overlays", "alias", "defaults", "test"];
const OVERLAY_KEYS: &[&str] =
    &["version", "description", "match", "alias", "defaults", "test", "rule"];

/// Whether the file that `argument` names is an overlay by its keys. One that cannot be read is not.
pub fn is_overlay(argument: &str) -> bool {
    FileLocation::argument(argument)
        .and_then(|location| location.parse(&location.text()?, &mut InputSize::default()))
        .is_ok_and(|root| reads_as_overlay(&root))
}

fn reads_as_overlay(root: &Node) -> bool {
    let has = |keys: [&'static str; 2]| keys.iter().any(|key| top_level(root, key).is_some());
    has(["match", "rule"]) || has(["alias", "defaults"]) && !has(["test", "include"])
}

/// The value at `key`, for reading it before the rest of the file.
pub fn top_level<'a>(root: &'a Node, key: &str) -> Option<&'a Node> {
    let mut entries = root.entries().ok()?.iter();
    entries.find(|entry| spelling::normalize(&entry.name) == key).map(|entry| &entry.value)
}

/// A parsed file. Invalid parts are left out, so that the rest can still be checked.
pub struct Document {
    pub context: FileContext,
    /// As IDs show it.
    pub name: String,
    pub description: Option<String>,
    /// The aliases that this file declares.
    pub aliases: Aliases,
    pub defaults: Option<Node>,
    /// Each with its name as IDs show it.
    pub tests: Vec<Entry>,
    /// Of `tests`, by name.
    positions: HashMap<String, usize>,
    pub matcher: Matcher,
    pub rules: Vec<Rule>,
}

impl Document {
    /// `values` is the running count of values in all the run's files.
    pub fn plan(
        root: &Node,
        context: FileContext,
        aliases: Aliases,
        values: &mut usize,
        problems: &mut Problems,
    ) -> Self {
        if top_level(root, "match").or(top_level(root, "rule")).is_some() {
            let problem =
                Problems::without_site(format!("{} is an overlay, not a plan", context.location));
            problems.add(problem.help("name it after --overlay, or in a plan's `overlays`"));
            let fields = root.fields(&[], &mut Problems::default());
            return Self::new(&fields, context, aliases, values, problems, true);
        }
        let fields = root.fields(PLAN_KEYS, problems);
        let is_empty =
            |node: &Node| node.items().is_empty() || node.entries().is_ok_and(<[_]>::is_empty);
        if ["test", "include"].iter().all(|key| fields.get(key).is_none_or(is_empty)) {
            let problem = Problems::without_site(format!("{} has no tests", context.location));
            problems.add(problem.help("a test is a table such as [test.NAME], with an `op`"));
        }
        Self::new(&fields, context, aliases, values, problems, true)
    }

    pub fn overlay(
        root: &Node,
        context: FileContext,
        aliases: Aliases,
        values: &mut usize,
        problems: &mut Problems,
    ) -> Self {
        let fields = root.fields(OVERLAY_KEYS, problems);
        let mut overlay = Self::new(&fields, context, aliases, values, problems, false);
        for node in fields.get("rule").map_or(&[][..], Node::items) {
            if problems.is_full() || *values > bounds::ALL_VALUES {
                break;
            }
            let Some(rule) = problems.keep(Rule::read(node, &overlay.context.aliases)) else {
                continue;
            };
            problems.keep(add_to_total(
                1 + Condition::weight(&rule.conditions),
                &node.site,
                values,
            ));
            overlay.rules.push(rule);
        }
        overlay.matcher = fields.read("match", problems, Matcher::read).unwrap_or_default();
        overlay
    }

    /// The test with this name, as IDs show it.
    pub fn test(&self, name: &str) -> Option<&Entry> {
        self.positions.get(name).map(|&position| &self.tests[position])
    }

    /// Whether it can change a test, as an overlay.
    pub fn changes_tests(&self) -> bool {
        self.defaults.is_some() || !self.tests.is_empty() || self.aliases.iter().len() > 0
    }

    fn new(
        fields: &Fields,
        context: FileContext,
        aliases: Aliases,
        values: &mut usize,
        problems: &mut Problems,
        needs_op: bool,
    ) -> Self {
        fields.read("version", problems, |node| {
            node.whole(1..=1).map_err(|_| node.site.problem("this cltest reads only version 1"))
        });
        let name = fields.read("name", problems, |node| name(node.text()?, node));
        let mut base = Test::default();
        let defaults = fields
            .read("defaults", problems, |node| base.apply_defaults(node, &context).map(|()| node));
        let base_is_sound = defaults.is_some() == fields.get("defaults").is_some();

        if let Some(node) = fields.get("defaults") {
            problems.keep(add_to_total(base.weight, &node.site, values));
        }

        let (mut tests, mut positions) = (Vec::new(), HashMap::new());
        for entry in fields.read("test", problems, test_entries).unwrap_or_default() {
            if problems.is_full() || *values > bounds::ALL_VALUES {
                break;
            }
            let mut test = base.clone();
            let sound = problems.keep(read_test(entry, &mut test, &context, needs_op));
            problems.keep(add_to_total(test.weight, &entry.site, values));
            let Some(test) = sound.filter(|_| base_is_sound) else { continue };
            if *positions.entry(test.name.clone()).or_insert(tests.len()) == tests.len() {
                tests.push(test);
            } else {
                problems.add(test.site.problem(format!("two tests are named `{}`", entry.name)));
            }
        }
        Self {
            name: name.unwrap_or_else(|| spelling::name(&context.location.stem())),
            description: fields.read("description", problems, Node::string),
            defaults: defaults.cloned(),
            context,
            aliases,
            tests,
            positions,
            matcher: Matcher::default(),
            rules: Vec::new(),
        }
    }
}

fn name(text: &str, node: &Node) -> Parsed<String> {
    Some(spelling::name(text))
        .filter(|name| !name.is_empty())
        .ok_or_else(|| node.expected("a name"))
}

fn test_entries(node: &Node) -> Parsed<&[Entry]> {
    let refuse = || node.expected("tests with names").help("write each as [test.NAME]");
    let entries = node.entries().map_err(|_| refuse())?;
    if entries.iter().any(|entry| entry.name == "op" && entry.value.entries().is_err()) {
        return Err(refuse());
    }
    match entries.get(bounds::TESTS) {
        Some(entry) => Err(entry.site.problem(format!("more than {} tests", bounds::TESTS))),
        None => Ok(entries),
    }
}

fn read_test(
    entry: &Entry,
    test: &mut Test,
    context: &FileContext,
    needs_op: bool,
) -> Parsed<Entry> {
    entry.value.entries()?;
    let mut problems = Problems::default();
    let name = problems.keep(name(&entry.name, &entry.value)).unwrap_or_default();
    problems.keep(test.apply_table(&entry.value, context));
    problems.keep(check_keys_apply(&entry.value, &Vec::from_iter(test.ops())));
    if needs_op && test.ops().any(|op| op == Op::Sequence) {
        if !test.sites.contains_key("steps") {
            let problem = entry.site.problem(format!("the test `{}` has no `steps`", entry.name));
            problems.add(problem.help("list them, or set steps = \"random\""));
        } else if problems.clone().or(()).is_ok() {
            problems.keep(check_sequence_keys(&entry.value, test));
        }
    }
    if needs_op && !test.sites.contains_key("op") {
        let problem = entry.site.problem(format!("the test `{}` has no `op`", entry.name));
        problems.add(problem.help("add one, such as op = \"read\", here or in [defaults]"));
    }
    problems.or(Entry { name, ..entry.clone() })
}
