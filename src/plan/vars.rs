//! `vars`: the values that a test's own template sees. A list is a sweep.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::bounds;
use super::forms::within_bound;
use super::node::{Node, NodeData};
use super::problem::{Parsed, gather};
use super::spelling::{shorten, slug};

type JsonTable = Map<String, Json>;

#[derive(Clone, Debug, Default)]
pub struct Vars {
    /// With null in the place of each list.
    fixed: Arc<JsonTable>,
    /// Sorted by name, so that an ID does not depend on the order of keys.
    swept: Vec<Swept>,
    /// The length of all the values as JSON.
    bytes: usize,
}

#[derive(Clone, Debug)]
struct Swept {
    /// The keys that lead to it.
    path: Vec<String>,
    /// As IDs show it.
    name: String,
    /// Each with its spelling in IDs.
    values: Vec<(String, Json)>,
}

impl Vars {
    pub(super) fn read(node: &Node) -> Parsed<Self> {
        node.entries()?;
        let bytes = json(node)?.to_string().len();
        if bytes > bounds::CASE_TEXT_BYTES {
            let most = bounds::CASE_TEXT_BYTES >> 10;
            return Err(node.expected(format!("at most {most} KiB of `vars`")));
        }
        let mut swept = Vec::new();
        let fixed = Arc::new(read_table(node, &[], &mut swept)?);
        swept.sort_by(|one, other| one.path.cmp(&other.path));
        let vars = Self { fixed, swept, bytes };
        within_bound(node, vars.count()).map(|()| vars)
    }

    /// How many combinations there are.
    pub fn count(&self) -> usize {
        self.swept.iter().map(|swept| swept.values.len()).fold(1, usize::saturating_mul)
    }

    pub(super) fn weight(&self) -> usize {
        let values = self.swept.iter().map(|swept| swept.values.len());
        values.sum::<usize>() + self.bytes / bounds::BYTES_PER_VALUE
    }

    /// The value of each list in a combination. The last list changes fastest.
    fn chosen(&self, combination: usize) -> impl Iterator<Item = (&Swept, &(String, Json))> {
        self.swept.iter().scan(self.count(), move |stride, swept| {
            *stride /= swept.values.len();
            Some((swept, &swept.values[combination / *stride % swept.values.len()]))
        })
    }

    /// Appends `.vars_NAME=VALUE` for each list.
    pub fn write_id(&self, combination: usize, id: &mut String) {
        for (swept, (word, _)) in self.chosen(combination) {
            id.extend([".vars_", &swept.name, "=", word]);
        }
    }

    /// What the template sees.
    pub fn values(&self, combination: usize) -> Arc<JsonTable> {
        let mut table = self.fixed.clone();
        for (Swept { path, .. }, (_, value)) in self.chosen(combination) {
            let outermost = &mut Arc::make_mut(&mut table)[&path[0]];
            *path[1..].iter().fold(outermost, |inner, key| &mut inner[key]) = value.clone();
        }
        table
    }

    /// The `vars` of a plan whose only combination is `values`.
    pub fn written(values: &JsonTable) -> JsonTable {
        let written = |value: &Json| match value {
            Json::Array(_) => Json::Array(vec![value.clone()]),
            Json::Object(table) => Json::Object(Self::written(table)),
            _ => value.clone(),
        };
        values.iter().map(|(key, value)| (key.clone(), written(value))).collect()
    }
}

/// The table at `path`, whose lists go to `swept`.
fn read_table(node: &Node, path: &[String], swept: &mut Vec<Swept>) -> Parsed<JsonTable> {
    let entries = node.entries()?.iter().map(|entry| {
        let path = || [path, std::slice::from_ref(&entry.name)].concat();
        let value = match entry.value.data {
            NodeData::Table(_) => Json::Object(read_table(&entry.value, &path(), swept)?),
            NodeData::List(_) => {
                let values = read_sweep(&entry.value)?;
                swept.push(Swept { name: slug(&path().join("-")), path: path(), values });
                Json::Null
            }
            _ => json(&entry.value)?,
        };
        Ok((entry.name.clone(), value))
    });
    Ok(gather(entries)?.into_iter().collect())
}

/// The items of a list, each once. A list within an item is a value, not a sweep.
fn read_sweep(list: &Node) -> Parsed<Vec<(String, Json)>> {
    if list.items().is_empty() {
        return Err(list.expected("at least one value").help("an empty list as a value is [[]]"));
    }
    let mut seen = HashMap::new();
    let values = list.each(|item| {
        let value = json(item)?;
        let word = match &value {
            Json::String(text) => slug(text),
            Json::Number(number) => number.to_string().replace('.', "p").replace('+', ""),
            _ => slug(&value.to_string()),
        };
        match seen.insert(word.clone(), value.clone()) {
            None => Ok(Some((word, value))),
            Some(earlier) if earlier == value => Ok(None),
            Some(_) => Err(item.site.problem(format!(
                "{} and an earlier value are both `{word}` in IDs",
                shorten(item.site.text())
            ))),
        }
    })?;
    Ok(values.into_iter().flatten().collect())
}

fn json(node: &Node) -> Parsed<Json> {
    match &node.data {
        NodeData::Text(text) => Ok(text.as_str().into()),
        NodeData::Literal(text) => serde_json::from_str(text.trim_start_matches('+'))
            .map_err(|_| node.expected("a finite number").help("write \"NAN\" or \"INFINITY\"")),
        NodeData::List(_) => node.each(json).map(Json::Array),
        NodeData::Table(entries) => {
            let entries = entries.iter().map(|entry| Ok((entry.name.clone(), json(&entry.value)?)));
            Ok(Json::Object(gather(entries)?.into_iter().collect()))
        }
    }
}
