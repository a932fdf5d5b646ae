//! Sizes as plans write them: `"7x3"`, `64`, `{ width = "max", layers = 3 }`.

use std::fmt;

use super::bounds;
use super::choice::Value;
use super::forms::product;
use super::node::Node;
use super::problem::{Parsed, gather};
use super::spelling::parse_whole;
use super::value::{Length, Size};
use crate::reference::{Axis as Direction, ImageType};

/// The lengths that were written, each along a named direction or else in coordinate order.
#[derive(Clone, Debug, PartialEq)]
pub struct Lengths(Vec<(Option<Direction>, Length)>);

impl Lengths {
    pub fn in_order(lengths: &[Length]) -> Self {
        Self(lengths.iter().map(|&length| (None, length)).collect())
    }

    /// The size of an `image` with these lengths, if it has an axis for each.
    pub fn fit(&self, image: ImageType) -> Option<Size> {
        let axes = image.axes();
        let mut lengths = [Length::Fixed(1); 3];
        for (position, &(direction, length)) in self.0.iter().enumerate() {
            let direction = direction.or(axes.get(position).copied())?;
            lengths[axes.iter().position(|&own| own == direction)?] = length;
        }
        // Both would be spelled `max`.
        let only_max = axes.len() == 1 && lengths[0] == Length::Max;
        Some(if only_max { Size::Max } else { Size::Exact(lengths) })
    }

    fn texels(&self) -> usize {
        self.0.iter().fold(1, |texels, (_, length)| match length {
            Length::Fixed(length) => texels.saturating_mul(*length),
            _ => texels,
        })
    }
}

impl fmt::Display for Lengths {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = self.0.iter().map(|(direction, length)| {
            let direction = direction.map_or("", Direction::name);
            match length {
                Length::Fixed(length) => format!("{direction}{length}"),
                Length::Max => format!("{direction}max"),
                Length::MaxMinusOne => format!("{direction}maxm1"),
                Length::MaxPlusOne => format!("{direction}maxp1"),
            }
        });
        f.write_str(&Vec::from_iter(parts).join("x"))
    }
}

/// One to three lengths with `x` between them.
pub fn parse_lengths(text: &str) -> Option<Vec<Length>> {
    // `max` has an x of its own.
    let text = text.to_lowercase().replace("max", "M");
    let lengths = text.split(['x', '×', '*']).map(|part| {
        match part.split_whitespace().collect::<String>().as_str() {
            "M" => Some(Length::Max),
            "M-1" | "Mm1" => Some(Length::MaxMinusOne),
            "M+1" | "Mp1" => Some(Length::MaxPlusOne),
            _ => parse_whole(part).map(Length::Fixed),
        }
    });
    lengths.collect::<Option<Vec<_>>>().filter(|lengths| lengths.len() <= 3)
}

pub fn read(node: &Node) -> Parsed<Vec<Value>> {
    let sizes = match node.scalar() {
        Some(text) => {
            let lengths = parse_lengths(text);
            let expected = || node.expected("one to three whole lengths, such as \"7x3\"");
            vec![Lengths::in_order(&lengths.ok_or_else(expected)?)]
        }
        None => read_table(node)?,
    };
    let too_long = |&(_, length): &_| matches!(length, Length::Fixed(n) if n > bounds::LENGTH);
    if sizes.iter().any(|size| size.0.iter().any(too_long) || size.texels() > bounds::TEXELS) {
        let (length, texels) = (bounds::LENGTH, bounds::TEXELS.ilog2());
        let limit = format!("the limits are {length} along an axis and 2^{texels} texels in all");
        return Err(node.site.problem("this size is too large").help(limit));
    }
    Ok(sizes.into_iter().map(Value::Lengths).collect())
}

fn read_table(node: &Node) -> Parsed<Vec<Lengths>> {
    let fields = node.only(&Vec::from_iter(Direction::ALL.iter().map(|own| own.name())))?;
    let sweeps = Direction::ALL.iter().filter_map(|&direction| {
        let read = |node: &Node| match node.scalar().and_then(parse_lengths).as_deref() {
            Some(&[length]) => Ok((Some(direction), length)),
            _ => Err(node.expected("a whole number, \"max\", \"max-1\" or \"max+1\"")),
        };
        Some(fields.get(direction.name())?.some(read))
    });
    Ok(product(node, &gather(sweeps)?)?.into_iter().map(Lengths).collect())
}
