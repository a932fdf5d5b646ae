//! What an image holds: texels that were written, and texels that were moved or left alone.

use std::iter::zip;

use super::{Check, Mismatch, Rule, is_telling, picture, tuple};
use crate::ops::host::Host;
use crate::outcome::{Cell, Part, Sign};
use crate::reference::{
    Allowed, Cause, Causes, Class, Codec, Codes, Color, Judgement, Model, Region, Shape, Stored,
    Vectors, WrittenTexels,
};

const KEPT: Rule = Rule::must(
    "Texels move unchanged, and no other texel changes [API: Reading, Writing and Copying Image Objects]",
);

/// What each component of a texel's colour may be, on a model of the device.
type Inputs<'a> = &'a dyn Fn(usize, &Model) -> [Allowed; 4];

/// The colours that a command turned into texels, one for each texel of the region.
#[derive(Clone, Copy)]
pub struct Writes<'a> {
    pub colors: &'a [Color],
    /// Whether each was written at all.
    pub is_written: &'a [bool],
    /// For a colour that the device itself computed, all that it may have been.
    pub inputs: Option<Inputs<'a>>,
    pub rule: Rule,
}

/// What the whole region holds if the driver is wrong in one way.
#[derive(Clone, Copy)]
pub struct Mistake<'a> {
    pub cause: Cause,
    /// `None` if it may hold anything.
    pub bytes: Option<&'a [u8]>,
}

/// How a region may differ from the reference's copy of it.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    None,
    Writes(Writes<'a>),
    /// Not at all, but one of these would explain it.
    Mistakes(&'a [Mistake<'a>]),
    /// Not at all. It held these texels before the last command that moved others there.
    Replaced(&'a [u8]),
}

/// A region of one level, as it came back. All bytes are tightly packed.
pub struct Texels<'a> {
    pub codec: &'a Codec,
    pub shape: Shape,
    pub level: u32,
    pub region: Region,
    pub before: &'a [u8],
    pub found: &'a [u8],
    pub host: Host,
    pub change: Change<'a>,
    /// A cause whose replay gave every byte that was found.
    pub replayed: Option<Cause>,
}

impl Texels<'_> {
    fn write_of(&self, index: usize) -> Option<Writes<'_>> {
        match self.change {
            Change::Writes(writes) if writes.is_written[index] => Some(writes),
            _ => None,
        }
    }

    fn mistake(&self, model: &Model) -> Option<&Mistake<'_>> {
        let Change::Mistakes(mistakes) = self.change else { return None };
        mistakes.iter().find(|mistake| model.has(mistake.cause))
    }

    fn codes(&self, index: usize) -> [Codes; 2] {
        [self.before, self.found].map(|bytes| self.codec.load(bytes, index))
    }

    fn stored(&self, index: usize, model: &Model) -> Vec<Stored> {
        let [before, found] = self.codes(index);
        match self.write_of(index) {
            Some(Writes { inputs: Some(inputs), .. }) => {
                self.codec.write_any(inputs(index, model), model).collect()
            }
            Some(writes) => self.codec.write(writes.colors[index], model),
            None => self.codec.moved(before, found).collect(),
        }
    }

    fn position(&self, index: usize) -> Vec<usize> {
        self.region.position(index)[..self.shape.image.axes().len()].to_vec()
    }

    /// The texels near which something other than `expected` was found.
    fn differing(&self, expected: &[u8]) -> impl Iterator<Item = usize> {
        const RUN: usize = 64;
        let bytes = self.codec.bytes(RUN);
        let runs = zip(expected.chunks(bytes), self.found.chunks(bytes)).enumerate();
        let differing = runs.filter(|(_, (expected, found))| expected != found);
        differing.flat_map(|(run, _)| run * RUN..self.samples().min((run + 1) * RUN))
    }
}

impl Check for Texels<'_> {
    fn samples(&self) -> usize {
        self.region.texels()
    }

    fn judge(&self, index: usize, model: &Model) -> Judgement {
        if self.replayed.is_some_and(|cause| model.has(cause)) {
            return Judgement::Accepted;
        }
        let [before, found] = self.codes(index);
        if let Some(mistake) = self.mistake(model) {
            return Judgement::of(
                mistake.bytes.is_none_or(|bytes| found == self.codec.load(bytes, index)),
            );
        }
        if let Change::Replaced(old) = self.change
            && model.has(Cause::NotWritten)
            && found == self.codec.load(old, index)
        {
            return Judgement::Accepted;
        }
        if before == found && (self.write_of(index).is_none() || model.has(Cause::NotWritten)) {
            return Judgement::Accepted;
        }
        let judge = |(stored, code): (Stored, u32)| stored.judge(code);
        match self.write_of(index) {
            // The common case, which is worth not collecting.
            Some(Writes { colors, inputs: None, .. }) => {
                let stored = self.codec.write_any(colors[index].map(Allowed::Bits), model);
                Judgement::all(zip(stored, found).map(judge))
            }
            _ => Judgement::all(zip(self.stored(index, model), found).map(judge)),
        }
    }

    fn measure(&self, index: usize, model: &Model) -> (Judgement, f64) {
        let judgement = self.judge(index, model);
        if judgement != Judgement::Rejected {
            return (judgement, 0.0);
        }
        let channels = zip(self.stored(index, model), self.codes(index)[1]);
        (judgement, channels.map(|(stored, code)| stored.error(code)).fold(0.0, f64::max))
    }

    fn doubts(&self, model: &Model) -> Vec<usize> {
        let Change::Writes(writes) = self.change else {
            let expected = self
                .mistake(model)
                .map_or(self.before, |mistake| mistake.bytes.unwrap_or(self.found));
            return self.differing(expected).collect();
        };
        if writes.inputs.is_some() && model.causes != Causes::default() {
            return (0..self.samples()).collect();
        }
        let Writes { colors, is_written, .. } = writes;
        let rewrite = WrittenTexels { colors, is_written, before: self.before, after: self.found };
        self.codec.unverified_texels(rewrite, model, Vectors::best())
    }

    fn suspects(&self) -> Vec<Cause> {
        use Cause::*;
        // Of two that explain the same texels the earlier is named, so the narrower come first.
        let of_writes = [
            SnormSaturatesEarly,
            HugeNotSaturated,
            InfinityLost,
            RoundingMode,
            NoSaturation,
            SwappedChannels,
            SrgbNotEncoded,
            WritePrecision,
            NotWritten,
        ];
        let of_reads = [DefaultChannel, SrgbNotDecoded, NoSignExtension, SnormNotClamped];
        match self.change {
            Change::None => Vec::from_iter(self.replayed),
            Change::Replaced(_) => vec![NotWritten],
            Change::Mistakes(mistakes) => {
                self.replayed.into_iter().chain(mistakes.iter().map(|it| it.cause)).collect()
            }
            // A replay may fit a fill by chance, where that changed little.
            Change::Writes(Writes { inputs: None, .. }) => {
                of_writes.into_iter().chain(self.replayed).collect()
            }
            Change::Writes(_) => [of_writes.as_slice(), &of_reads].concat(),
        }
    }

    fn describe(&self, index: usize, model: &Model) -> Mismatch {
        let (class, stored) = (self.codec.format().class(), self.stored(index, model));
        let color = self.write_of(index).map(|writes| writes.colors[index]);
        let from =
            color.map(|color| format!(" from {}", tuple(color.map(|bits| class.show(bits)))));
        let as_read = |codes| self.codec.read(codes, &Model::default()).map(Allowed::preferred);
        let cell = |index: usize| {
            let stored = self.stored(index, model);
            Cell {
                expected: as_read(std::array::from_fn(|channel| {
                    stored.get(channel).map_or(0, Stored::preferred)
                })),
                actual: as_read(self.codes(index)[1]),
                bad: self.judge(index, model) == Judgement::Rejected,
            }
        };
        let (first_byte, places) = self.codec.places(index);
        let part = |(first_bit, bits, class): (usize, u8, Class)| Part { first_bit, bits, class };
        // Of a RAW texel, the first byte holds only the top bits.
        let runs = |(stored, &(_, bits, _)): (&Stored, &(usize, u8, Class))| {
            let dropped = if self.codec.format().ty.width_multiple() > 1 {
                self.codec.format().bits(0) - bits
            } else {
                0
            };
            stored
                .runs()
                .into_iter()
                .map(|run| run.map(|code| u64::from(code >> dropped)))
                .collect()
        };
        Mismatch {
            coordinate: tuple(self.position(index)),
            got: self.codec.show(self.codes(index)[1]) + &from.unwrap_or_default(),
            accepted: vec![format!(
                "[{}]",
                stored.iter().map(Stored::show).collect::<Vec<_>>().join(", ")
            )],
            rule: self.write_of(index).map_or(KEPT, |writes| writes.rule),
            level: self.level,
            at: self.position(index).into_iter().map(|part| part as f64).collect(),
            color,
            picture: Some(picture(self.region, index, class, cell)),
            sign: Sign::Holds {
                block: self.host.block().0,
                offset: self.host.offset_of(first_byte),
                found: self.codes(index)[1].map(u64::from).into(),
                candidates: vec![zip(&stored, &places).map(runs).collect()],
                parts: places.into_iter().map(part).collect(),
            },
        }
    }

    fn misplaced(&self, index: usize, _: &Model) -> Option<String> {
        if matches!(self.change, Change::Writes(_))
            || !is_telling(8 * self.codec.bytes(1), self.samples())
        {
            return None;
        }
        let [_, found] = self.codes(index);
        let mut places =
            (0..self.samples()).filter(|&other| self.codec.load(self.before, other) == found);
        let other = places.next().filter(|_| places.next().is_none())?;
        Some(format!("the value belongs at {}", tuple(self.position(other))))
    }
}
