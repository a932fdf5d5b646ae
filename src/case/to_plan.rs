//! Writes a case back out as a plan.

use toml::{Table, Value as Toml};

use super::Case;
use super::sequence_text::sequence_lines;
use super::toml_text::{format_part, line, list, pinned_keys, write};
use crate::device::FormatCodes;
use crate::plan::value::{Destination, Op, TestFormat};
use crate::plan::{Choice, Key, PlanAxis, Tolerance, Value};

/// A plan with one test, `name`, whose only case equals `case` except for its ID and what overlays
/// add. A template keeps its name, so its files must be copied beside the plan.
pub fn to_plan(case: &Case, name: &str) -> String {
    let mut aliases = Table::new();
    let axes = axes(case, &mut aliases);
    let lines = axes.into_iter().chain(keys(case)).map(|(key, value)| line(key, &value));
    let sequence = case.sequence.as_ref().map(|it| sequence_lines(it, &mut aliases));
    let test =
        format!("[test.{}]\n{}", crate::plan::name(name), String::from_iter(lines.chain(sequence)));
    match aliases.is_empty() {
        true => test,
        false => {
            let lines = aliases.iter().map(|(name, alias)| line(name, alias));
            format!("[alias]\n{}\n{test}", lines.collect::<String>())
        }
    }
}

/// The axes that apply, less those that the others imply.
fn axes(case: &Case, aliases: &mut Table) -> Vec<(&'static str, Toml)> {
    let FormatCodes(order, ty) = case.format.codes;
    let [order, ty] = match case.lacks_model {
        true => [order, ty].map(|code| format!("{code:#X}").into()),
        false => format(case.format, aliases),
    };
    let applying = PlanAxis::ALL.iter().copied().filter(|&axis| case.applies(axis));
    let entries = applying.filter_map(|axis| {
        let value = match (axis, case.get(axis)) {
            (PlanAxis::Order, _) => order.clone(),
            (PlanAxis::Type, _) => ty.clone(),
            (PlanAxis::To, _) => destination(case, aliases)?,
            (_, Some(value)) if axis <= PlanAxis::Image || !is_implied(case, axis, &value) => {
                write(value, Some(case.image))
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
        size.map(|size| write(Value::Size(size), Some(image))),
        origin.map(|origin| write(Value::Origin(origin, image.axes().len()), Some(image))),
    ];
    let entries = PlanAxis::TO_PARTS.into_iter().zip(values);
    let table =
        Table::from_iter(entries.filter_map(|(axis, value)| Some((axis.key().into(), value?))));
    (!table.is_empty()).then(|| table.into())
}

/// The names of an order and a type. A vendor's own are added to `aliases`.
fn format(TestFormat { like, codes }: TestFormat, aliases: &mut Table) -> [Toml; 2] {
    [(like.order.name(), like.order.code(), codes.0), (like.ty.name(), like.ty.code(), codes.1)]
        .map(|part| format_part(part, aliases))
}

fn keys(case: &Case) -> impl Iterator<Item = (&'static str, Toml)> {
    let (tolerance, channels) = (Tolerance::table(&case.limits), case.format.like.channels());
    let pinned = pinned_keys(
        &case.pinned,
        channels,
        &case.expect_error,
        (case.template.as_ref(), &case.vars),
    );
    let keys = [
        (Key::Requires, list(case.requires.iter().cloned())),
        (Key::Tolerance, (!tolerance.is_empty()).then(|| tolerance.into())),
        (Key::Pedantic, case.pedantic.then(|| true.into())),
        (Key::Repeat, (case.repeat > 1).then(|| case.repeat.into())),
        (Key::Timeout, case.timeout.map(Toml::from)),
        (Key::Steps, (case.op == Op::Sequence && case.sequence.is_none()).then(|| "random".into())),
    ];
    pinned.chain(keys.into_iter().filter_map(|(key, value)| Some((key.name(), value?))))
}
