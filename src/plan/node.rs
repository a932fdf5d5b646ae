//! A TOML document whose every part knows its place. A number in quotes equals one without.

use std::ops::RangeInclusive;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::problem::{Parsed, Problems, Site, gather};
use super::spelling;

#[derive(Clone, Debug)]
pub struct Node {
    pub site: Site,
    pub data: NodeData,
}

#[derive(Clone, Debug)]
pub enum NodeData {
    Text(String),
    /// A number or a boolean, as Rust parses it.
    Literal(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

/// A key with its value.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub site: Site,
    pub value: Node,
}

impl Node {
    /// Parses the document at `site`.
    pub fn document(site: &Site) -> Parsed<Self> {
        let (table, errors) = DeTable::parse_recoverable(site.text());
        let table = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        syntax(site, &errors).or(Self::new(site, &table))
    }

    /// Parses the values of a command-line argument: words between commas, or one TOML list, table or
    /// string.
    pub fn argument(site: &Site) -> Parsed<Self> {
        let site = &site.trimmed();
        if site.text().starts_with(['{', '[', '"', '\'']) {
            let value = DeValue::parse(site.text()).map_err(|error| syntax(site, &[error]))?;
            return Ok(Self::new(site, &value));
        }
        let mut start = 0;
        let words = site.text().split(',').map(|word| {
            let site = site.part(start..start + word.len());
            start += word.len() + 1;
            Self { site, data: NodeData::Text(word.to_owned()) }
        });
        Ok(Self { site: site.clone(), data: NodeData::List(words.collect()) })
    }

    fn new(whole: &Site, value: &Spanned<DeValue>) -> Self {
        let data = match value.get_ref() {
            DeValue::String(text) => NodeData::Text(text.to_string()),
            DeValue::Datetime(time) => NodeData::Text(time.to_string()),
            DeValue::Boolean(truth) => NodeData::Literal(truth.to_string()),
            DeValue::Float(float) => NodeData::Literal(float.as_str().to_owned()),
            DeValue::Integer(integer) => NodeData::Literal(
                i128::from_str_radix(integer.as_str(), integer.radix())
                    .map_or_else(|_| integer.to_string(), |integer| integer.to_string()),
            ),
            DeValue::Array(items) => {
                NodeData::List(items.iter().map(|item| Self::new(whole, item)).collect())
            }
            DeValue::Table(table) => {
                let mut pairs: Vec<_> = table.iter().collect();
                pairs.sort_by_key(|(key, _)| key.span().start);
                let entries = pairs.into_iter().map(|(key, value)| Entry {
                    name: key.get_ref().to_string(),
                    site: whole.part(key.span()),
                    value: Self::new(whole, value),
                });
                NodeData::Table(entries.collect())
            }
        };
        Self { site: whole.part(value.span()), data }
    }

    pub fn expected(&self, what: impl std::fmt::Display) -> Problems {
        self.site.problem(format!("expected {what}"))
    }

    /// The text of anything but a list or a table.
    pub fn scalar(&self) -> Option<&str> {
        match &self.data {
            NodeData::Text(text) | NodeData::Literal(text) => Some(text),
            NodeData::List(_) | NodeData::Table(_) => None,
        }
    }

    pub fn text(&self) -> Parsed<&str> {
        self.scalar().ok_or_else(|| self.expected("a string"))
    }

    /// For a message: a string without its quotes, and anything else as it is written.
    pub fn typed(&self) -> &str {
        match &self.data {
            NodeData::Text(text) => text,
            _ => self.site.text(),
        }
    }

    pub fn string(&self) -> Parsed<String> {
        self.text().map(|text| text.trim().to_owned())
    }

    pub fn number(&self) -> Parsed<f64> {
        let number = self.scalar().and_then(|text| text.trim().parse().ok());
        number.ok_or_else(|| self.expected("a number"))
    }

    pub fn whole(&self, range: RangeInclusive<usize>) -> Parsed<usize> {
        let number = self.scalar().and_then(spelling::parse_whole);
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.expected(format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// The item whose word this is. `what` names such words in a message.
    pub fn word<T>(&self, what: &str, items: Vec<(&str, T)>) -> Parsed<T> {
        let (text, words) = (self.text()?, Vec::from_iter(items.iter().map(|(word, _)| *word)));
        spelling::find(text, items)
            .ok_or_else(|| spelling::unknown(&self.site, what, self.typed(), &words))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.data, NodeData::List(_))
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.data {
            NodeData::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// Reads each of [`Node::items`].
    pub fn each<'a, T>(&'a self, read: impl FnMut(&'a Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        gather(self.items().iter().map(read))
    }

    /// Like [`Node::each`], where an empty list would silently test or match nothing.
    pub fn each_nonempty<'a, T>(
        &'a self,
        read: impl FnMut(&'a Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        match self.items() {
            [] => Err(self.expected("at least one value")),
            _ => self.each(read),
        }
    }

    pub fn entries(&self) -> Parsed<&[Entry]> {
        match &self.data {
            NodeData::Table(entries) => Ok(entries),
            _ => Err(self.expected("a table")),
        }
    }

    /// The entries of a table whose keys are among `keys`. The others go to `problems`.
    pub fn fields(&self, keys: &[&'static str], problems: &mut Problems) -> Fields<'_> {
        let mut fields = Fields { table: self, found: Vec::new() };
        for entry in problems.keep(self.entries()).unwrap_or_default() {
            let name = spelling::normalize(&entry.name);
            match keys.iter().find(|key| **key == name) {
                None if problems.is_full() => break,
                None => problems.add(spelling::unknown(&entry.site, "key", &entry.name, keys)),
                Some(key) if fields.get(key).is_some() => {
                    problems.add(entry.site.problem(format!("`{}` is set twice", entry.name)));
                }
                Some(key) => fields.found.push((key, entry)),
            }
        }
        fields
    }

    /// The entries of a table that has no keys but `keys`.
    pub fn only(&self, keys: &[&'static str]) -> Parsed<Fields<'_>> {
        let mut problems = Problems::default();
        let fields = self.fields(keys, &mut problems);
        problems.or(fields)
    }
}

/// The first syntax error of each line, since the rest follow from it.
fn syntax(site: &Site, errors: &[toml::de::Error]) -> Problems {
    let mut problems = Problems::default();
    let mut lines = std::collections::HashSet::new();
    for error in errors {
        if problems.is_full() {
            break;
        }
        let site = site.part(error.span().unwrap_or_default());
        if lines.insert(site.line()) {
            let problem = site.problem(error.message());
            problems.add(match site.text().chars().find(|c| !c.is_ascii()) {
                Some(odd) => problem.help(format!(
                    "`{odd}` is U+{:04X}; outside a string, TOML takes only plain spaces, quotes and letters",
                    u32::from(odd)
                )),
                None => problem,
            });
        }
    }
    problems
}

/// A table's known entries, in the file's order.
pub struct Fields<'a> {
    table: &'a Node,
    pub found: Vec<(&'static str, &'a Entry)>,
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.found.iter().find(|(own, _)| *own == key).map(|(_, entry)| &entry.value)
    }

    pub fn need(&self, key: &str) -> Parsed<&'a Node> {
        self.get(key).ok_or_else(|| self.table.site.problem(format!("`{key}` is missing")))
    }

    /// The value at `key`, unless it is absent or adds to `problems`.
    pub fn read<T>(
        &self,
        key: &str,
        problems: &mut Problems,
        read: impl FnOnce(&'a Node) -> Parsed<T>,
    ) -> Option<T> {
        problems.keep(read(self.get(key)?))
    }
}
