//! `[alias]`: a vendor's own channel orders and types.

use std::sync::Arc;

use super::axis::PlanAxis;
use super::choice::{Choice, Constant, Value};
use super::node::{Entry, Node};
use super::problem::{Parsed, Problems};
use super::{bounds, spelling};

/// Where two have one name, the first counts.
#[derive(Clone, Debug, Default)]
pub struct Aliases(Arc<Vec<Choice>>);

impl Aliases {
    pub(super) fn read(node: &Node, problems: &mut Problems) -> Self {
        let mut aliases = Self::default();
        for entry in problems.keep(node.entries()).unwrap_or_default() {
            if problems.is_full() {
                break;
            }
            if aliases.0.len() == bounds::TABLES {
                problems.add(entry.site.problem(format!("more than {} aliases", bounds::TABLES)));
                break;
            }
            let alias = problems.keep(aliases.read_one(entry));
            Arc::make_mut(&mut aliases.0).extend(alias);
        }
        aliases
    }

    fn read_one(&self, entry: &Entry) -> Parsed<Choice> {
        let standard = || PlanAxis::Order.row().named.iter().chain(&PlanAxis::Type.row().named);
        let name = spelling::normalize(&entry.name);
        let word = spelling::slug(name.strip_prefix("cl_").unwrap_or(&name));
        let taken = standard().chain(self.iter()).any(|choice| *choice.word == word);
        if taken || matches!(word.as_str(), "" | "all") {
            return Err(entry.site.problem(format!("the name `{}` is taken", entry.name)));
        }

        let fields = entry.value.only(&["enum", "like"])?;
        let code = read_code(fields.need("enum")?)?;
        let like = standard().map(|choice| (&*choice.word, &choice.value)).collect();
        let value = match *fields.need("like")?.word("order or type", like)? {
            Value::Order(like) => Value::Order(Constant { code, ..like }),
            Value::Type(like) => Value::Type(Constant { code, ..like }),
            ref other => other.clone(),
        };
        Ok(Choice { value, word: word.into() })
    }

    /// Stands in for the aliases that plans declared, given the `words` that results have on the
    /// axes of formats.
    pub fn of_words<'a>(words: impl IntoIterator<Item = (PlanAxis, &'a str)>) -> Self {
        let aliases = words.into_iter().filter_map(|(axis, word)| {
            let named = &axis.row().named;
            let is_alias =
                !word.starts_with("0x") && named.iter().all(|choice| *choice.word != *word);
            is_alias.then(|| Choice { value: named[0].value.clone(), word: word.into() })
        });
        Self(Arc::new(aliases.collect()))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Choice> {
        self.0.iter()
    }
}

impl<'a> FromIterator<&'a Self> for Aliases {
    fn from_iter<I: IntoIterator<Item = &'a Self>>(tables: I) -> Self {
        Self(Arc::new(tables.into_iter().flat_map(Self::iter).cloned().collect()))
    }
}

pub(super) fn read_code(node: &Node) -> Parsed<u32> {
    let text = node.text()?.trim().to_lowercase();
    match text.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
        Some(code) => Ok(code),
        None => Ok(node.whole(0..=u32::MAX as usize)? as u32),
    }
}
