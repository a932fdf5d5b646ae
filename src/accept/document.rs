//! Edits an overlay's text, and keeps its comments, order and spelling.

use std::collections::BTreeSet;

use toml_edit::{Array, DocumentMut, Item, RawString, Table, TableLike, Value};

use crate::plan::normalize;

/// Marks the header of a removed rule until the text is printed. No TOML file has this character.
const REMOVED: &str = "\0";
const SEEN_IN: &str = "# seen in ";
const REMOVED_NOTE: &str = "# (The rule that stood here was removed, since its fault was gone.)";

pub struct OverlayDocument(DocumentMut);

/// Where a rule has a list of values.
#[derive(Clone, Copy, PartialEq)]
pub enum ListKey {
    Top(&'static str),
    Where(&'static str),
}

/// Keys are read in any letter case, and with `-` for `_`.
fn own_key(table: &dyn TableLike, key: &str) -> Option<String> {
    table.iter().map(|(own, _)| own).find(|own| normalize(own) == key).map(String::from)
}

fn get<'a>(table: &'a dyn TableLike, key: &str) -> Option<&'a Item> {
    table.get(&own_key(table, key)?)
}

fn get_mut<'a>(table: &'a mut dyn TableLike, key: &str) -> Option<&'a mut Item> {
    table.get_mut(&own_key(table, key)?)
}

fn text_of(decor: Option<&RawString>) -> &str {
    decor.and_then(RawString::as_str).unwrap_or_default()
}

impl OverlayDocument {
    /// `None` unless its rules are `[[rule]]` tables, after which more can be written.
    pub fn parse(text: &str) -> Option<Self> {
        let mut document: DocumentMut = text.parse().ok()?;
        if let Some(rules) = get_mut(document.as_table_mut(), "rule") {
            let tables = Some(std::mem::take(rules)).filter(|rules| !rules.is_value())?;
            *rules = Item::ArrayOfTables(tables.into_array_of_tables().ok()?);
        }
        Some(Self(document))
    }

    /// The first line of a further rule, spelled as the others are, for a fault seen in these `plans`.
    pub fn rule_header(&self, plans: &BTreeSet<String>) -> String {
        let key = own_key(self.0.as_table(), "rule").unwrap_or("rule".into());
        format!(
            "[[{key}]] {SEEN_IN}{}\n",
            Vec::from_iter(plans.iter().map(String::as_str)).join(", ")
        )
    }

    /// The plans that [`Self::rule_header`] named for a rule. A user's own words may follow them.
    pub fn seen_in(&self, position: usize) -> Vec<String> {
        let comment = self
            .rule(position)
            .and_then(|rule| text_of(rule.decor().suffix()).trim().strip_prefix(SEEN_IN));
        let names = comment
            .into_iter()
            .flat_map(|names| names.split([';', '#', '(', ':', '.']).take(1))
            .flat_map(|it| it.split(','));
        names.filter_map(|name| name.split_whitespace().next()).map(String::from).collect()
    }

    fn rule(&self, position: usize) -> Option<&Table> {
        get(self.0.as_table(), "rule")?.as_array_of_tables()?.get(position)
    }

    fn rule_mut(&mut self, position: usize) -> &mut Table {
        let rules = get_mut(self.0.as_table_mut(), "rule").and_then(Item::as_array_of_tables_mut);
        rules.and_then(|rules| rules.get_mut(position)).expect("the overlay has this rule")
    }

    pub fn has(&self, position: usize, key: &str) -> bool {
        self.rule(position).is_some_and(|rule| get(rule, key).is_some())
    }

    /// The values of a list as TOML; none if the key holds a single value.
    pub fn list(&self, position: usize, key: ListKey) -> Vec<String> {
        let item = self.rule(position).and_then(|rule| match key {
            ListKey::Top(key) => get(rule, key),
            ListKey::Where(axis) => get(get(rule, "where")?.as_table_like()?, axis),
        });
        let values = item.and_then(Item::as_array).into_iter().flatten();
        values.map(|value| value.clone().decorated("", "").to_string()).collect()
    }

    /// Removes the values of a list whose place in `is_gone` is set. Returns the comments beside them.
    pub fn remove_values(
        &mut self,
        position: usize,
        key: ListKey,
        is_gone: &[bool],
    ) -> Vec<String> {
        let rule = self.rule_mut(position);
        forget_count(rule);
        let item = match key {
            ListKey::Top(key) => get_mut(rule, key),
            ListKey::Where(axis) => {
                get_mut(rule, "where").and_then(|it| get_mut(it.as_table_like_mut()?, axis))
            }
        };
        let Some(array) = item.and_then(Item::as_array_mut) else { return Vec::new() };
        let before = comments_in(array);
        remove_from(array, is_gone);
        let after = BTreeSet::from_iter(comments_in(array));
        before.into_iter().filter(|comment| !after.contains(comment)).collect()
    }

    /// Gives `key` another value, where it stands, or else last. Comments within the old value move
    /// above the rule.
    pub fn set(&mut self, position: usize, key: &str, mut value: Value) {
        let rule = self.rule_mut(position);
        forget_count(rule);
        let Some(item) = get_mut(rule, key) else { return rule[key] = Item::Value(value) };
        item.as_value().into_iter().for_each(|old| *value.decor_mut() = old.decor().clone());
        let old = std::mem::replace(item, Item::Value(value));
        write_above(rule, old.as_array().map(comments_in).unwrap_or_default());
    }

    /// Its comments move above the rule.
    pub fn remove_key(&mut self, position: usize, key: &str) {
        let rule = self.rule_mut(position);
        let Some((key, item)) = own_key(rule, key).and_then(|key| rule.remove_entry(&key)) else {
            return;
        };
        let mut moved = Vec::from_iter(comments(key.leaf_decor().prefix()));
        moved.extend(item.as_array().into_iter().flat_map(comments_in));
        moved
            .extend(item.as_value().into_iter().flat_map(|value| comments(value.decor().suffix())));
        write_above(rule, moved);
    }

    /// Returns the lines that it had. The comments above it stay, since they may be about others too.
    pub fn remove_rule(&mut self, position: usize) -> Vec<String> {
        let rule = self.rule_mut(position);
        forget_count(rule);
        let mut body = rule.clone();
        body.decor_mut().clear();
        let text =
            format!("{}\n{}", text_of(rule.decor().suffix()).trim(), DocumentMut::from(body));
        rule.clear();
        rule.decor_mut().set_suffix(REMOVED);
        text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect()
    }

    /// The `driver_text` of `[match]`, if that is one string, and there is no `driver`.
    pub fn driver_text(&self) -> Option<&str> {
        let table = get(self.0.as_table(), "match")?.as_table_like()?;
        get(table, "driver_text").filter(|_| get(table, "driver").is_none())?.as_str()
    }

    pub fn replace_driver_text(&mut self, versions: &str) {
        let table = get_mut(self.0.as_table_mut(), "match").and_then(Item::as_table_mut);
        let Some(table) = table else { return };
        let Some((key, old)) =
            own_key(table, "driver_text").and_then(|key| table.remove_entry(&key))
        else {
            return;
        };
        let mut value = Value::from(versions);
        old.as_value().into_iter().for_each(|old| *value.decor_mut() = old.decor().clone());
        table.insert_formatted(
            &toml_edit::Key::new("driver").with_leaf_decor(key.leaf_decor().clone()),
            Item::Value(value),
        );
    }

    pub fn text(&self) -> String {
        let (text, mut lines) = (self.0.to_string(), Vec::<&str>::new());
        for line in text.split_inclusive('\n') {
            match lines.last().map(|above| above.trim()) {
                _ if !line.contains(REMOVED) => lines.push(line),
                Some(above) if above.starts_with('#') => lines.extend([REMOVED_NOTE, "\n"]),
                Some("") if lines.iter().nth_back(1) != Some(&REMOVED_NOTE) => drop(lines.pop()),
                _ => {}
            }
        }
        lines.concat()
    }
}

fn comments(decor: Option<&RawString>) -> impl Iterator<Item = String> {
    text_of(decor).lines().map(str::trim).filter(|line| line.starts_with('#')).map(String::from)
}

fn comments_in(array: &Array) -> Vec<String> {
    let decors = array.iter().flat_map(|value| [value.decor().prefix(), value.decor().suffix()]);
    decors.chain([Some(array.trailing())]).flat_map(comments).collect()
}

fn write_above(rule: &mut Table, comments: Vec<String>) {
    let lines = String::from_iter(comments.into_iter().map(|comment| comment + "\n"));
    let prefix = text_of(rule.decor().prefix()).to_owned() + &lines;
    rule.decor_mut().set_prefix(prefix);
}

/// Drops the comment `# 12 cases` of a generated rule, which is about to change.
fn forget_count(rule: &mut Table) {
    let words = Vec::from_iter(text_of(rule.decor().suffix()).split_whitespace());
    if matches!(words[..], ["#", number, "case" | "cases"] if number.replace(',', "").parse::<u64>().is_ok())
    {
        rule.decor_mut().set_suffix("");
    }
}

/// A comment after a value's comma is stored before the next value. It goes with its own.
fn remove_from(array: &mut Array, is_gone: &[bool]) {
    let join = |earlier: &str, later: &str| match (earlier.rfind('\n'), later.find('\n')) {
        (Some(end), Some(start)) => format!("{}{}", &earlier[..end], &later[start..]),
        (None, Some(_)) => later.to_owned(),
        (_, None) => earlier.to_owned(),
    };
    let (mut values, mut carried) = (Vec::<Value>::new(), None::<String>);
    let mut trailing = text_of(Some(array.trailing())).to_owned();
    for (position, (value, &is_gone)) in array.iter().zip(is_gone).enumerate() {
        let own = text_of(value.decor().prefix());
        let prefix = carried.take().map_or(own.to_owned(), |earlier| join(&earlier, own));
        if is_gone {
            carried = Some(prefix);
            if position + 1 == array.len() {
                trailing.insert_str(0, text_of(value.decor().suffix()));
            }
        } else {
            values.push(value.clone().decorated(prefix, text_of(value.decor().suffix())));
        }
    }
    if let Some(earlier) = carried.filter(|earlier| earlier.contains('\n')) {
        trailing = join(&earlier, &trailing);
        array.set_trailing_comma(trailing.contains('\n'));
    }
    array.clear();
    values.into_iter().for_each(|value| array.push_formatted(value));
    array.set_trailing(trailing);
}
