//! The values of axes that are more than a word. Each reader also takes the spelling of IDs.

use strum::VariantArray;

use super::bounds;
use super::choice::Value;
use super::interface::Amount;
use super::node::{Fields, Node};
use super::problem::{Parsed, gather};
use super::size::{Lengths, parse_lengths};
use super::spelling::{self, parse_decimal, parse_whole};
use super::value::{Length, Level, LocalSize, Lod, LodClamp, MemFlag, Mips, Pitch, Regions};
use crate::reference::{Axis, Region};

/// Every way to take one item from each of `sweeps`, which the table `node` holds.
pub fn product<T: Clone>(node: &Node, sweeps: &[Vec<T>]) -> Parsed<Vec<Vec<T>>> {
    within_bound(node, sweeps.iter().map(Vec::len).fold(1, usize::saturating_mul))?;
    Ok(sweeps.iter().fold(vec![Vec::new()], |rows, sweep| {
        let longer = |row: &Vec<T>, item: &T| [row, std::slice::from_ref(item)].concat();
        rows.iter().flat_map(|row| sweep.iter().map(move |item| longer(row, item))).collect()
    }))
}

pub fn within_bound(node: &Node, values: usize) -> Parsed<()> {
    match values <= bounds::VALUES {
        true => Ok(()),
        false => Err(node.site.problem(format!("this has more than {} values", bounds::VALUES))),
    }
}

/// The two parts of an ID's `row3-slice1`.
fn labelled<T>(text: &str, keys: [&str; 2], parse: fn(&str) -> Option<T>) -> Option<Vec<T>> {
    let text = text.trim().to_lowercase();
    let (first, second) = text.strip_prefix(keys[0])?.split_once('-')?;
    Some(vec![parse(first)?, parse(second.strip_prefix(keys[1])?)?])
}

/// The values of a table's `key`, or else `default`.
fn sweep<T>(
    fields: &Fields,
    key: &str,
    default: T,
    read: impl Fn(&Node) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    fields.get(key).map_or(Ok(vec![default]), |node| node.each_nonempty(read))
}

/// Reads words that are joined by `|`, or by `-` as in IDs.
fn joined<T: VariantArray + Copy + Into<&'static str>>(node: &Node, what: &str) -> Parsed<Vec<T>> {
    let words = Vec::from_iter(T::VARIANTS.iter().map(|&item| item.into()));
    let find = |text| spelling::find(text, words.iter().copied().zip(T::VARIANTS.iter().copied()));
    let parts = node.text()?.split('|').map(|part| {
        let joined_as_in_ids = || part.split('-').map(find).collect();
        let items = find(part).map(|item| vec![item]).or_else(joined_as_in_ids);
        items.ok_or_else(|| {
            let plural = what.rsplit(' ').next().unwrap_or(what);
            spelling::unknown(&node.site, what, part, &words)
                .help(format!("{plural}s are joined by `|`"))
        })
    });
    Ok(gather(parts)?.concat())
}

pub fn mem_flags(node: &Node) -> Parsed<Vec<Value>> {
    Ok(vec![Value::MemFlags(joined::<MemFlag>(node, "memory flag")?.into_iter().collect())])
}

pub fn using(node: &Node) -> Parsed<Vec<Value>> {
    Ok(vec![Value::Using(joined(node, "feature")?.into_iter().collect())])
}

pub fn steps(node: &Node) -> Parsed<Vec<Value>> {
    Ok(vec![Value::Steps(joined(node, "step")?.into_iter().collect(), Default::default())])
}

pub fn length(node: &Node) -> Parsed<Vec<Value>> {
    Ok(vec![Value::Count(node.whole(1..=bounds::STEPS)?)])
}

pub fn pitch(node: &Node) -> Parsed<Vec<Value>> {
    const KEYS: [&str; 2] = ["row", "slice"];
    let pairs = match node.scalar() {
        Some(text) => {
            let parse = |text: &str| parse_whole(text).filter(|&extra| extra <= bounds::PADDING);
            let expected = || node.expected("extra pixels and rows: { row = 3, slice = 1 }");
            vec![labelled(text, KEYS, parse).ok_or_else(expected)?]
        }
        None => {
            let fields = node.only(&KEYS)?;
            let extras = |key| sweep(&fields, key, 0, |node| node.whole(0..=bounds::PADDING));
            product(node, &gather(KEYS.map(extras))?)?
        }
    };
    let pitches = pairs.iter().map(|pair| Pitch::Extra { row: pair[0], slice: pair[1] });
    Ok(pitches.map(Value::Pitch).collect())
}

pub fn mips(node: &Node) -> Parsed<Vec<Value>> {
    Ok(vec![Value::Mips(Mips::Count(node.whole(1..=bounds::LEVELS)? as u32))])
}

pub fn level(node: &Node) -> Parsed<Vec<Value>> {
    Ok(vec![Value::Level(Level::Number(node.whole(0..=bounds::LEVELS - 1)? as u32))])
}

pub fn amount(node: &Node) -> Parsed<Vec<Value>> {
    Ok(vec![Value::Amount(Amount::Exactly(node.whole(1..=bounds::ARGUMENTS)?))])
}

pub fn build_options(node: &Node) -> Parsed<Vec<Value>> {
    match node.text()? {
        text if text.contains('\0') => Err(node.expected("options without a NUL character")),
        text if text.len() > bounds::CASE_TEXT_BYTES => {
            Err(node.expected(format!("at most {} KiB of options", bounds::CASE_TEXT_BYTES >> 10)))
        }
        text => Ok(vec![Value::Text(text.to_owned())]),
    }
}

pub fn local_size(node: &Node) -> Parsed<Vec<Value>> {
    let in_range = |parts: &Vec<usize>| parts.iter().all(|n| (1..=bounds::PADDING).contains(n));
    let parts = node.scalar().and_then(parse_numbers).filter(in_range).ok_or_else(|| {
        node.expected(format!("one to three lengths from 1 to {}: \"16x1\"", bounds::PADDING))
    })?;
    Ok(vec![Value::LocalSize(LocalSize::Exact(padded(&parts, 1)))])
}

fn finite(node: &Node) -> Parsed<f32> {
    node.scalar().and_then(parse_decimal).ok_or_else(|| node.expected("a finite number"))
}

pub fn lod(node: &Node) -> Parsed<Vec<Value>> {
    Ok(vec![Value::Lod(Lod::Number(finite(node)?))])
}

pub fn lod_clamp(node: &Node) -> Parsed<Vec<Value>> {
    const KEYS: [&str; 2] = ["min", "max"];
    let expected = || node.expected("{ min = A, max = B } with 0 <= A <= B");
    let pairs = match node.scalar() {
        Some(text) => vec![labelled(text, KEYS, parse_decimal).ok_or_else(expected)?],
        None => {
            let fields = node.only(&KEYS)?;
            let ends =
                [sweep(&fields, "min", 0.0, finite), sweep(&fields, "max", f32::MAX, finite)];
            product(node, &gather(ends)?)?
        }
    };
    // In a sweep, the pairs that are the wrong way round drop out.
    let ordered = pairs.iter().filter(|pair| 0.0 <= pair[0] && pair[0] <= pair[1]);
    let ranges = ordered.map(|pair| LodClamp::Range { min: pair[0], max: pair[1] });
    let values: Vec<_> = ranges.map(Value::LodClamp).collect();
    if values.is_empty() { Err(expected()) } else { Ok(values) }
}

pub fn region(node: &Node) -> Parsed<Vec<Value>> {
    const KEYS: [&str; 2] = ["origin", "size"];
    let pairs = match node.scalar() {
        Some(text) => {
            let expected = || node.expected("a region: { origin = [1, 2], size = [3, 4] }");
            vec![labelled(text, KEYS, parse_numbers).ok_or_else(expected)?]
        }
        None => {
            let fields = node.only(&KEYS)?;
            let origins = fields.get("origin").map_or(Ok(vec![Vec::new()]), points);
            product(node, &gather([origins, fields.need("size").and_then(points)])?)?
        }
    };
    let alike = pairs.iter().filter(|pair| pair[0].is_empty() || pair[0].len() == pair[1].len());
    let values = Vec::from_iter(alike.map(|pair| {
        let region = Region { origin: padded(&pair[0], 0), size: padded(&pair[1], 1) };
        Value::Region(Regions::Exact(region), pair[1].len())
    }));
    match values.is_empty() {
        true => Err(node.expected("as many parts in `origin` as in `size`")),
        false => Ok(values),
    }
}

pub fn origin(node: &Node) -> Parsed<Vec<Value>> {
    Ok(points(node)?.iter().map(|parts| Value::Origin(padded(parts, 0), parts.len())).collect())
}

/// Whether `node` is a list of numbers, which is one point and no sweep.
pub fn is_point(node: &Node) -> bool {
    node.is_list() && node.items().iter().all(|item| item.number().is_ok())
}

/// `[1, 2]` or `"1x2"`, or a list of those.
fn points(node: &Node) -> Parsed<Vec<Vec<usize>>> {
    let point = |node: &Node| {
        let parts = match node.scalar() {
            Some(text) => parse_numbers(text),
            None => Some(node.each(|part| part.whole(0..=bounds::LENGTH))?),
        };
        let parts = parts.filter(|parts| (1..=3).contains(&parts.len()));
        parts.ok_or_else(|| node.expected("one to three whole numbers, such as [1, 2]"))
    };
    if is_point(node) { Ok(vec![point(node)?]) } else { node.each_nonempty(point) }
}

fn parse_numbers(text: &str) -> Option<Vec<usize>> {
    let number = |length| match length {
        Length::Fixed(number) if (..=bounds::LENGTH).contains(&number) => Some(number),
        _ => None,
    };
    parse_lengths(text)?.into_iter().map(number).collect()
}

fn padded(parts: &[usize], rest: usize) -> [usize; 3] {
    std::array::from_fn(|position| parts.get(position).copied().unwrap_or(rest))
}

pub fn size(node: &Node) -> Parsed<Vec<Value>> {
    let sizes = match node.scalar() {
        Some(text) => {
            let lengths = parse_lengths(text);
            let expected = || node.expected("one to three whole lengths, such as \"7x3\"");
            vec![Lengths::in_order(&lengths.ok_or_else(expected)?)]
        }
        None => size_table(node)?,
    };
    let too_long =
        |&(_, length): &_| matches!(length, Length::Fixed(n) if !(..=bounds::LENGTH).contains(&n));
    if sizes.iter().any(|size| size.0.iter().any(too_long) || size.texels() > bounds::TEXELS) {
        let (length, texels) = (bounds::LENGTH, bounds::TEXELS.ilog2());
        let limit = format!("the limits are {length} along an axis and 2^{texels} texels in all");
        return Err(node.site.problem("this size is too large").help(limit));
    }
    Ok(sizes.into_iter().map(Value::Lengths).collect())
}

fn size_table(node: &Node) -> Parsed<Vec<Lengths>> {
    let fields = node.only(&Vec::from_iter(Axis::ALL.iter().map(|own| own.name())))?;
    let sweeps = Axis::ALL.iter().filter_map(|&direction| {
        let read = |node: &Node| match node.scalar().and_then(parse_lengths).as_deref() {
            Some(&[length]) => Ok((Some(direction), length)),
            _ => Err(node.expected("a whole number, \"max\", \"max-1\" or \"max+1\"")),
        };
        Some(fields.get(direction.name())?.each_nonempty(read))
    });
    Ok(product(node, &gather(sweeps)?)?.into_iter().map(Lengths).collect())
}

/// Refuses a list that is too long for each case to have a copy.
pub fn short_list(node: &Node) -> Parsed<&Node> {
    match node.items().len() <= bounds::TABLES {
        true => Ok(node),
        false => Err(node.expected(format!("at most {} values", bounds::TABLES))),
    }
}
