//! Writes a case back out as a plan.

use toml::{Table, Value as Toml};

use super::Case;
use crate::device::ErrorCode;
use crate::plan::value::{
    Destination, Level, Lod, LodClamp, Mips, Number, Pitch, Regions, TestFormat,
};
use crate::plan::{Choice, Key, PlanAxis, Tolerance, Value, Vars};
use crate::reference::ImageType;

/// Lists longer than this get a line for each item.
const WIDTH: usize = 80;

/// A plan with one test, `name`, whose only case equals `case` except for its ID and what overlays
/// add. A template keeps its name, so its files must be copied beside the plan.
pub fn to_plan(case: &Case, name: &str) -> String {
    let mut aliases = Table::new();
    let axes = axes(case, &mut aliases);
    let lines = axes.into_iter().chain(keys(case)).map(|(key, value)| line(key, &value));
    let test = format!("[test.{}]\n{}", crate::plan::name(name), lines.collect::<String>());
    match aliases.is_empty() {
        true => test,
        false => {
            let lines = aliases.iter().map(|(name, alias)| line(name, alias));
            format!("[alias]\n{}\n{test}", lines.collect::<String>())
        }
    }
}

fn line(key: &str, value: &Toml) -> String {
    match (value, to_toml_text(value)) {
        (Toml::Array(items), text) if text.len() > WIDTH => {
            let items = items.iter().map(|item| format!("    {},\n", to_toml_text(item)));
            format!("{key} = [\n{}]\n", items.collect::<String>())
        }
        (_, text) => format!("{key} = {text}\n"),
    }
}

/// As `toml` prints it, but with an exponent in a float that would be mostly zeros.
fn to_toml_text(value: &Toml) -> String {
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

/// The axes that apply, less those that the others imply.
fn axes(case: &Case, aliases: &mut Table) -> Vec<(&'static str, Toml)> {
    let [order, ty] = format(case.format, aliases);
    let applying = PlanAxis::ALL.iter().copied().filter(|&axis| case.applies(axis));
    let entries = applying.filter_map(|axis| {
        let value = match (axis, case.get(axis)) {
            (PlanAxis::Order, _) => order.clone(),
            (PlanAxis::Type, _) => ty.clone(),
            (PlanAxis::To, _) => destination(case, aliases)?,
            (_, Some(value)) if axis <= PlanAxis::Image || !is_implied(case, axis, &value) => {
                write(value, case.image)
            }
            _ => return None,
        };
        Some((axis.name(), value))
    });
    entries.collect()
}

fn is_implied(case: &Case, axis: PlanAxis, value: &Value) -> bool {
    Choice::from(value.clone()).word == case.implied(axis).word
}

/// A value in the form that a plan's author would write, not that of an ID.
fn write(value: Value, image: ImageType) -> Toml {
    let table =
        |entries: [(&str, Toml); 2]| Table::from_iter(entries.map(|(k, v)| (k.into(), v))).into();
    let whole = |number: usize| Toml::from(number as i64);
    let parts = |numbers: &[usize]| Toml::from(Vec::from_iter(numbers.iter().copied().map(whole)));
    match value {
        Value::Bool(truth) => truth.into(),
        Value::Count(count) => whole(count),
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
        Value::MemFlags(_) => Choice::from(value).word.replace('-', " | ").into(),
        Value::Size(_) => {
            let word = Choice::from(value).fitted(image).word;
            word.replace("maxm1", "max-1").replace("maxp1", "max+1").into()
        }
        _ => (*Choice::from(value).word).into(),
    }
}

/// The names of an order and a type. A vendor's own are added to `aliases`.
fn format(TestFormat { like, codes }: TestFormat, aliases: &mut Table) -> [Toml; 2] {
    let parts = [
        (like.order.name(), like.order.code(), codes.0),
        (like.ty.name(), like.ty.code(), codes.1),
    ];
    parts.map(|(name, standard, code)| {
        if code == standard {
            return name.into();
        }
        let alias = format!("{name}_{code:x}");
        let entries = [("enum".into(), code.into()), ("like".into(), name.into())];
        aliases.insert(alias.clone(), Table::from_iter(entries).into());
        alias.into()
    })
}

/// `to`, unless it is like the source in every way.
fn destination(case: &Case, aliases: &mut Table) -> Option<Toml> {
    let Destination::Image { image, format: to, size, origin } = case.to? else {
        return Some("buffer".into());
    };
    let ([order, ty], [own_order, own_ty]) = (format(to, aliases), format(case.format, aliases));
    let values = [
        (image != case.image).then(|| image.name().into()),
        (order != own_order).then_some(order),
        (ty != own_ty).then_some(ty),
        size.map(|size| write(Value::Size(size), image)),
        origin.map(|origin| write(Value::Origin(origin, image.axes().len()), image)),
    ];
    let entries = PlanAxis::TO_PARTS.into_iter().zip(values);
    let table =
        Table::from_iter(entries.filter_map(|(axis, value)| Some((axis.key().into(), value?))));
    (!table.is_empty()).then(|| table.into())
}

fn keys(case: &Case) -> impl Iterator<Item = (&'static str, Toml)> {
    fn list<T: Into<Toml>>(items: impl IntoIterator<Item = T>) -> Option<Toml> {
        Some(Vec::from_iter(items)).filter(|items| !items.is_empty()).map(Toml::from)
    }
    let row = |numbers: &[Number]| Vec::from_iter(numbers.iter().map(|&own| number(own)));
    let (pinned, tolerance) = (&case.pinned, Tolerance::table(&case.limits));
    let error = |code: &ErrorCode| match code.to_string() {
        name if ErrorCode::named(&name).is_some() => name.into(),
        _ => Toml::from(code.0),
    };
    let keys = [
        (Key::Texels, list(pinned.texels.chunks(case.format.like.channels()).map(row))),
        (Key::At, list(pinned.at.iter().map(|at| row(at)))),
        (Key::Colors, list(pinned.colors.iter().map(|color| row(color)))),
        (Key::Expect, list(pinned.expect.iter().map(|color| row(color)))),
        (Key::ExpectError, list(case.expect_error.iter().map(error))),
        (Key::Template, case.template.as_ref().map(|template| template.name.as_str().into())),
        (
            Key::Vars,
            Toml::try_from(Vars::written(&case.vars)).ok().filter(|_| !case.vars.is_empty()),
        ),
        (Key::Requires, list(case.requires.iter().cloned())),
        (Key::Tolerance, (!tolerance.is_empty()).then(|| tolerance.into())),
        (Key::Pedantic, case.pedantic.then(|| true.into())),
        (Key::Repeat, (case.repeat > 1).then(|| case.repeat.into())),
        (Key::Timeout, case.timeout.map(Toml::from)),
    ];
    keys.into_iter().filter_map(|(key, value)| Some((key.name(), value?)))
}

/// An integer where that loses nothing, not even the sign of a zero.
fn number(Number(number): Number) -> Toml {
    let whole = number as i64;
    let is_whole = number.abs() < 1e15 && (whole as f64).to_bits() == number.to_bits();
    if is_whole { whole.into() } else { number.into() }
}
