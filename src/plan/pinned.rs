//! Reads the values that a test pins.

use super::forms::{short_list, within_bound};
use super::node::Node;
use super::problem::{Parsed, gather};
use super::value::{Number, as_color};
use crate::device::ErrorCode;

/// Past this, a float no longer tells one texel from the next.
const FARTHEST: f64 = (1 << 24) as f64;

/// Numbers, however they are nested.
pub fn texels(node: &Node) -> Parsed<Vec<Number>> {
    let numbers = match node.is_list() {
        true => node.each_nonempty(texels)?.concat(),
        false => vec![Number(node.number()?)],
    };
    within_bound(node, numbers.len()).map(|()| numbers)
}

pub fn at(node: &Node) -> Parsed<Vec<Vec<Number>>> {
    let component = |node: &Node| match node.number()? {
        number if number.abs() < FARTHEST => Ok(Number(number)),
        _ => Err(node.expected("a finite coordinate below 2^24 in magnitude")),
    };
    let rows = rows(node)?;
    gather(rows.iter().map(|row| match row.items().len() {
        parts if parts > 3 => Err(row.expected("one to three components: [[0.5, 0.5], …]")),
        parts if parts != rows[0].items().len() => {
            Err(row.expected("as many components as the first coordinate has"))
        }
        _ => row.each_nonempty(component),
    }))
}

pub fn colors(node: &Node) -> Parsed<Vec<[Number; 4]>> {
    let color = |row: &Node| {
        as_color(&numbers(row)?).ok_or_else(|| row.expected("[r, g, b, a], or [depth]"))
    };
    gather(rows(node)?.iter().map(color))
}

/// How many numbers each row needs depends on the operation and the format.
pub fn expect(node: &Node) -> Parsed<Vec<Vec<Number>>> {
    gather(rows(node)?.iter().map(numbers))
}

fn numbers(row: &Node) -> Parsed<Vec<Number>> {
    row.each(|number| number.number().map(Number))
}

/// The lists in a list. A list of numbers is one row.
fn rows(node: &Node) -> Parsed<&[Node]> {
    within_bound(node, node.each_nonempty(|row| Ok(row.items().len()))?.iter().sum())?;
    let nested = node.items().iter().any(Node::is_list);
    Ok(if nested { node.items() } else { std::slice::from_ref(node) })
}

/// `expect_error`.
pub fn errors(node: &Node) -> Parsed<Vec<ErrorCode>> {
    short_list(node)?.each_nonempty(error_code)
}

fn error_code(node: &Node) -> Parsed<ErrorCode> {
    let named = ErrorCode::NAMES.iter().map(|&(code, name)| (name, ErrorCode(code)));
    match node.text()?.trim().parse() {
        Ok(code @ ..0) => Ok(ErrorCode(code)),
        _ => node.word("OpenCL error", named.collect()),
    }
}
