//! The bytes of an allocation that a sequence leaves open: undefined ones, and those of a texel that
//! rounding may have given either of two codes.

use std::collections::HashMap;

use super::conversion::Conversions;
use super::object::Place;
use crate::reference::{Codec, Color, Model};

/// What the model knows of one byte. A copy moves it with the byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Certainty(u32);

impl Certainty {
    pub const EXACT: Self = Self(0);
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// The value that a byte with two may have in place of the model's.
    pub fn other(self) -> Option<u8> {
        (self != Self::EXACT && self != Self::UNKNOWN).then_some(self.0 as u8)
    }

    /// The lowest and the highest value of a byte, where the model has `own`.
    pub fn ends(self, own: u8) -> [u8; 2] {
        if self == Self::UNKNOWN { [0, u8::MAX] } else { [own, self.other().unwrap_or(own)] }
    }

    /// A byte that may be `other` in place of the model's. Each such choice has a `number` from 1.
    fn either(number: u32, other: u8) -> Self {
        if number < u32::MAX >> 8 { Self(number << 8 | u32::from(other)) } else { Self::UNKNOWN }
    }
}

/// A certainty for each byte of an allocation. It is empty while all are exact.
#[derive(Clone, Default)]
pub struct Certainties(Vec<Certainty>);

impl Certainties {
    /// Those of a place, tightly packed, unless all are exact.
    pub fn of(&self, place: &Place) -> Option<Vec<Certainty>> {
        let (start, rows) = place.rows();
        let all = self.0.get(place.allocation_offset() + start..).filter(|all| !all.is_empty())?;
        let own = rows.gather(all);
        own.iter().any(|&it| it != Certainty::EXACT).then(|| own.into_owned())
    }

    /// Sets those of a place. `None` makes all exact.
    pub fn set(&mut self, place: &Place, certainties: Option<&[Certainty]>) {
        let Some(certainties) = certainties else { return self.fill(place, Certainty::EXACT) };
        let (start, rows) = place.rows();
        rows.scatter(certainties, &mut self.all(place)[place.allocation_offset() + start..]);
    }

    pub fn fill(&mut self, place: &Place, certainty: Certainty) {
        if certainty != Certainty::EXACT || !self.0.is_empty() {
            let (start, rows) = place.rows();
            let (all, rows) =
                (&mut self.all(place)[place.allocation_offset() + start..], rows.joined());
            rows.starts().for_each(|row| all[row..][..rows.length].fill(certainty));
        }
    }

    /// A write to an image may change the padding of its rows in the buffer under it.
    pub fn forget_padding(&mut self, place: &Place) {
        let (_, rows) = place.object.whole(0).rows();
        if place.format.is_some() && rows.pitches[0] > rows.length {
            let all = &mut self.all(place)[place.allocation_offset()..];
            rows.starts().for_each(|row| {
                all[row + rows.length..row + rows.pitches[0]].fill(Certainty::UNKNOWN)
            });
        }
    }

    fn all(&mut self, place: &Place) -> &mut [Certainty] {
        self.0.resize(place.owner().tight_bytes(), Certainty::EXACT);
        &mut self.0
    }
}

/// Stores the texels of `conversions` in `bytes`, with their certainties. `choices` counts the bytes
/// that have had two values so far.
pub fn store_converted(
    (conversions, codec): (&Conversions, &Codec),
    (bytes, certainties): (&mut [u8], &mut [Certainty]),
    choices: &mut u32,
) {
    let (size, model) = (codec.bytes(1), Model::default());
    // Two channels in one byte could give it more than two values.
    let is_packed = codec.fields().iter().any(|field| !field.channel.bits.is_multiple_of(8));
    let texel = |codes| {
        let mut texel = [0; 16];
        codec.store(&mut texel, 0, codes);
        texel
    };
    let mut last: Option<(Color, Option<[[u8; 16]; 2]>)> = None;
    let inputs = conversions.inputs.values().iter().enumerate();
    for (index, &input) in inputs.filter(|&(index, _)| conversions.is_written[index]) {
        last.take_if(|(color, _)| *color != input);
        let (_, ends) = last.get_or_insert_with(|| {
            let codes = codec.either_codes(conversions.source.color(input, &model));
            (input, codes.filter(|[low, high]| !is_packed || low == high).map(|it| it.map(texel)))
        });
        let (bytes, certainties) =
            (&mut bytes[index * size..][..size], &mut certainties[index * size..][..size]);
        let Some([low, high]) = ends else {
            certainties.fill(Certainty::UNKNOWN);
            continue;
        };
        bytes.copy_from_slice(&low[..size]);
        for (at, certainty) in certainties.iter_mut().enumerate() {
            *choices = choices.saturating_add((low[at] != high[at]).into());
            *certainty = if low[at] == high[at] {
                Certainty::EXACT
            } else {
                Certainty::either(*choices, high[at])
            };
        }
    }
}

/// Which of its two values each byte has shown. It must show the same from then on.
#[derive(Default)]
pub struct SeenChoices(HashMap<Certainty, u8>);

impl SeenChoices {
    /// What a byte must be, where the model has `expected` and a step has `found`.
    pub fn settle(&mut self, certainty: Certainty, expected: u8, found: u8) -> u8 {
        match certainty {
            Certainty::EXACT => expected,
            Certainty::UNKNOWN => found,
            Certainty(bits) => *self.0.entry(certainty).or_insert(if found == bits as u8 {
                found
            } else {
                expected
            }),
        }
    }
}
