//! Sizes as plans write them: `"7x3"`, `64`, `{ width = "max", layers = 3 }`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::spelling::parse_whole;
use super::value::{Length, Size};
use crate::reference::{Axis, ImageType};

/// The lengths that were written, each along a named direction or else in coordinate order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lengths(pub(super) Vec<(Option<Axis>, Length)>);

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
        // With one axis, `Exact([Max])` and `Size::Max` would have the same ID, so use one of them.
        let only_max = axes.len() == 1 && lengths[0] == Length::Max;
        Some(if only_max { Size::Max } else { Size::Exact(lengths) })
    }

    pub(super) fn texels(&self) -> u64 {
        self.0.iter().fold(1, |texels, (_, length)| match length {
            Length::Fixed(length) => texels.saturating_mul(*length as u64),
            _ => texels,
        })
    }
}

impl fmt::Display for Lengths {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = self.0.iter().map(|(direction, length)| {
            let direction = direction.map_or("", Axis::name);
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
