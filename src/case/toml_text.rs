//! Values as a plan's author would write them.

use toml::{Table, Value as Toml};

use crate::device::ErrorCode;
use crate::plan::interface::Amount;
use crate::plan::value::{Level, Lod, LodClamp, Mips, Number, OwnTemplate, Pinned, Pitch, Regions};
use crate::plan::{Choice, Key, Value, Vars};
use crate::reference::ImageType;

/// Lists longer than this get a line for each item.
const WIDTH: usize = 80;

pub fn line(key: &str, value: &Toml) -> String {
    match (value, to_toml_text(value)) {
        (Toml::Array(items), text) if text.len() > WIDTH => {
            let items = items.iter().map(|item| format!("    {},\n", to_toml_text(item)));
            format!("{key} = [\n{}]\n", items.collect::<String>())
        }
        (_, text) => format!("{key} = {text}\n"),
    }
}

/// As `toml` prints it, but with an exponent in a float that would be mostly zeros.
pub fn to_toml_text(value: &Toml) -> String {
    let is_bare = |key: &String| !key.is_empty() && *key == crate::plan::name(key);
    match value {
        Toml::Float(number) if number.is_finite() => format!("{number:?}"),
        Toml::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(to_toml_text)).join(", "))
        }
        Toml::Table(table) if !table.is_empty() && table.keys().all(is_bare) => {
            let entries =
                table.iter().map(|(key, value)| format!("{key} = {}", to_toml_text(value)));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
        _ => value.to_string(),
    }
}

/// With no more digits than an `f32` needs.
fn short_float(number: f32) -> Toml {
    number.to_string().parse::<f64>().expect("a printed float parses").into()
}

/// A value in the form that a plan's author would write, not that of an ID.
pub fn write(value: Value, image: Option<ImageType>) -> Toml {
    let table =
        |entries: [(&str, Toml); 2]| Table::from_iter(entries.map(|(k, v)| (k.into(), v))).into();
    let whole = |number: usize| Toml::from(number as i64);
    let parts = |numbers: &[usize]| Toml::from(Vec::from_iter(numbers.iter().copied().map(whole)));
    match value {
        Value::Bool(truth) => truth.into(),
        Value::Count(count) | Value::Amount(Amount::Exactly(count)) => whole(count),
        Value::Text(text) => text.into(),
        Value::Mips(Mips::Count(number)) | Value::Level(Level::Number(number)) => number.into(),
        Value::Lod(Lod::Number(lod)) => short_float(lod),
        Value::LodClamp(LodClamp::Range { min, max }) => {
            table([("min", short_float(min)), ("max", short_float(max))])
        }
        Value::Pitch(Pitch::Extra { row, slice }) => {
            table([("row", whole(row)), ("slice", whole(slice))])
        }
        Value::Region(Regions::Exact(region), count) => table([
            ("origin", parts(&region.origin[..count])),
            ("size", parts(&region.size[..count])),
        ]),
        Value::Origin(origin, count) => parts(&origin[..count]),
        Value::MemFlags(_) | Value::Using(_) => Choice::from(value).word.replace('-', " | ").into(),
        Value::Size(_) | Value::Lengths(_) => {
            let choice = Choice::from(value);
            let word = image.map_or(choice.word.clone(), |image| choice.fitted(image).word);
            word.replace("maxm1", "max-1").replace("maxp1", "max+1").into()
        }
        _ => (*Choice::from(value).word).into(),
    }
}

/// An integer where that loses nothing, not even the sign of a zero.
fn number(Number(number): Number) -> Toml {
    let whole = number as i64;
    let is_whole = number.abs() < 1e15 && (whole as f64).to_bits() == number.to_bits();
    if is_whole { whole.into() } else { number.into() }
}

/// The name of an order or a type that is judged like a `standard` one. A vendor's own `code` is
/// added to `aliases`.
pub fn format_part((name, standard, code): (&str, u32, u32), aliases: &mut Table) -> Toml {
    if code == standard {
        return name.into();
    }
    let alias = format!("{name}_{code:x}");
    let entries = [("enum".into(), code.into()), ("like".into(), name.into())];
    aliases.insert(alias.clone(), Table::from_iter(entries).into());
    alias.into()
}

/// `None` if there are no items.
pub fn list<T: Into<Toml>>(items: impl IntoIterator<Item = T>) -> Option<Toml> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty()).map(Toml::from)
}

/// The keys that a test and a step both have. A texel has this many `channels`.
pub fn pinned_keys(
    pinned: &Pinned,
    channels: usize,
    expect_error: &[ErrorCode],
    (template, vars): (Option<&OwnTemplate>, &serde_json::Map<String, serde_json::Value>),
) -> impl Iterator<Item = (&'static str, Toml)> + use<> {
    let row = |numbers: &[Number]| Vec::from_iter(numbers.iter().map(|&own| number(own)));
    let error = |code: &ErrorCode| match code.to_string() {
        name if ErrorCode::named(&name).is_some() => name.into(),
        _ => Toml::from(code.0),
    };
    let keys = [
        (Key::Texels, list(pinned.texels.chunks(channels).map(row))),
        (Key::At, list(pinned.at.iter().map(|at| row(at)))),
        (Key::Colors, list(pinned.colors.iter().map(|color| row(color)))),
        (Key::Expect, list(pinned.expect.iter().map(|color| row(color)))),
        (Key::ExpectError, list(expect_error.iter().map(error))),
        (Key::Template, template.map(|template| template.name.as_str().into())),
        (Key::Vars, Toml::try_from(Vars::written(vars)).ok().filter(|_| !vars.is_empty())),
    ];
    keys.into_iter().filter_map(|(key, value)| Some((key.name(), value?)))
}
