//! Parses the value of an axis, or a sweep of values, as the table of axes describes it.

use super::alias::{Aliases, read_code};
use super::axis::PlanAxis;
use super::choice::{Choice, Constant, ToValue, Value};
use super::node::Node;
use super::problem::{Parsed, Problems};
use super::value::Op;
use super::{bounds, forms, spelling};

impl PlanAxis {
    /// The words that it takes, and the choices that they stand for.
    pub fn vocabulary(self, aliases: &Aliases) -> impl Iterator<Item = &Choice> {
        let named = &self.row().named;
        let kind = std::mem::discriminant(&named[0].value);
        let fits = move |alias: &&Choice| std::mem::discriminant(&alias.value) == kind;
        named.iter().chain(aliases.iter().filter(fits))
    }

    /// Reads one value or a sweep.
    pub(super) fn read(self, node: &Node, aliases: &Aliases) -> Parsed<Vec<Choice>> {
        if self == Self::ToOrigin && forms::is_point(node) {
            return self.read_one(node, aliases);
        }
        if self == Self::To && node.items().len() > bounds::TABLES {
            return Err(node.site.problem(format!("more than {} destinations", bounds::TABLES)));
        }
        // One table can expand to many values, so check the bound after each item, not only at the
        // end.
        let mut count = 0;
        let sweeps = node.each_nonempty(|item| {
            forms::within_bound(node, count)?;
            self.read_one(item, aliases).inspect(|choices| count += Choice::weight(choices))
        })?;
        forms::within_bound(node, count).map(|()| sweeps.concat())
    }

    fn read_one(self, node: &Node, aliases: &Aliases) -> Parsed<Vec<Choice>> {
        let word = node.scalar().filter(|_| self != Self::BuildOptions);
        if let Some(text) = word {
            if spelling::normalize(text) == "all" {
                return Ok(self.all());
            }
            let named = self.vocabulary(aliases).map(|choice| (&*choice.word, choice));
            if let Some(choice) = spelling::find(text, named) {
                return Ok(vec![choice.clone()]);
            }
            if self.is_format() && node.typed().trim().to_lowercase().starts_with("0x") {
                return Ok(vec![self.with_code(read_code(node)?, aliases)]);
            }
        }
        let values = match self.row().form {
            _ if node.is_list() && self != Self::ToOrigin => {
                let problem = node.expected(format!("one value of `{self}`, not a list"));
                return Err(self.with_example(problem));
            }
            Some((_, read)) => read(node),
            None if self == Self::To && word.is_none() => Ok(vec![read_to_table(node, aliases)?]),
            None => Err(node.expected(format!("a word for `{self}`"))),
        };
        let is_word = |text: &str| {
            let letter = |c: char| c.is_alphabetic() || matches!(c, '_' | '-');
            self.row().form.is_none() || text.trim().chars().all(letter)
        };
        match (values, word) {
            (Ok(values), _) => Ok(values.into_iter().map(Choice::from).collect()),
            (Err(_), Some(text)) if is_word(text) => {
                let words = self.vocabulary(aliases).map(|choice| &*choice.word).chain(["all"]);
                let (what, words) = (format!("`{self}` value"), Vec::from_iter(words));
                Err(self.with_example(spelling::unknown(&node.site, &what, node.typed(), &words)))
            }
            (Err(problems), _) => Err(problems),
        }
    }

    /// The order or type that has this enum. One without a name has no model.
    fn with_code(self, code: u32, aliases: &Aliases) -> Choice {
        let has_code = |choice: &&Choice| matches!(choice.value, Value::Order(Constant { code: own, .. }) | Value::Type(Constant { code: own, .. }) if own == code);
        let unnamed = || match self {
            Self::Order | Self::ToOrder => {
                Value::Order(Constant { like: None, code, from_all: false })
            }
            _ => Value::Type(Constant { like: None, code, from_all: false }),
        };
        self.vocabulary(aliases).find(has_code).cloned().unwrap_or_else(|| unnamed().into())
    }

    fn with_example(self, problem: Problems) -> Problems {
        match self.row().form {
            Some((example, _)) => problem.help(format!("a value may also look like {example}")),
            None => problem,
        }
    }

    /// What `all` stands for: every named value that is legal, and needs no other key.
    fn all(self) -> Vec<Choice> {
        let legal = |choice: &&Choice| match choice.value {
            Value::Pitch(pitch) => !pitch.is_illegal(),
            Value::Op(op) => op != Op::Sequence,
            _ => true,
        };
        match self.is_format() {
            true => vec![Value::All.into()],
            false => self.row().named.iter().filter(legal).cloned().collect(),
        }
    }
}

fn read_to_table(node: &Node, aliases: &Aliases) -> Parsed<Value> {
    let mut problems = Problems::default();
    let fields = node.fields(&PlanAxis::TO_PARTS.map(PlanAxis::key), &mut problems);
    let parts = PlanAxis::TO_PARTS.into_iter().filter_map(|axis| {
        Some((axis, fields.read(axis.key(), &mut problems, |node| axis.read(node, aliases))?))
    });
    let target = ToValue::Image(parts.collect());
    problems.or(Value::To(target))
}
