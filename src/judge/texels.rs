//! What an image holds: texels that were written, and texels that were moved or left alone.

use std::array::from_fn;
use std::borrow::Cow;
use std::iter::zip;

use super::check::{Check, Mismatch, Rule, is_significant, picture, tuple};
use crate::case::Case;
use crate::outcome::{Cell, Expectation, Part};
use crate::plan::value::{Builtin, Number};
use crate::program::{ColorSource, Conversions, Layout, Place, as_halves, pinned_color};
use crate::reference::{
    Allowed, Cause, Causes, Class, Codes, Color, Judgement, Model, Stored, Vectors, WrittenTexels,
};

const FILL: Rule =
    Rule::envelope("A fill stores its colour as a write would [API: Filling Image Objects]");
const WRITE: Rule =
    Rule::conversion("A write stores its colour, rounded and saturated [C: Conversion Rules]");
const CONVERT: Rule =
    Rule::conversion("A read and then a write keep the colour, or the code [C: Conversion Rules]");
const EXPECTED: Rule = Rule::must("The colour is stored as the plan's `expect` gives");
const KEPT: Rule = Rule::must(
    "Texels move unchanged, and no other texel changes [API: Reading, Writing and Copying Image Objects]",
);

/// How a region may differ from the model's bytes.
pub enum Change {
    None,
    Converted(Conversions),
    /// Not at all, but each cause would leave these bytes in it, or anything for `None`.
    Mistakes(Vec<(Cause, Option<Vec<u8>>)>),
    /// Not at all. It held these texels before the last command that moved others there.
    Replaced(Vec<u8>),
}

/// A region of one level, as it came back. All bytes are tightly packed.
pub struct TexelCheck<'a> {
    pub place: &'a Place,
    pub before: &'a [u8],
    pub found: &'a [u8],
    /// Where the found texels lie in host memory.
    pub block: usize,
    pub layout: Layout,
    pub change: Change,
    /// A cause whose simulation gave every byte that was found.
    pub simulated: Option<Cause>,
    /// How many of the texels the step under test moved.
    pub moved: usize,
    /// Each colour whose stored texel the plan's `expect` gives.
    pub pinned: &'a [(Color, Codes)],
    /// See [`Mismatch::within`].
    pub bounds: &'a [&'a dyn Check],
}

/// The colours and texels for [`TexelCheck::pinned`].
pub fn pinned_texels(case: &Case, place: &Place) -> Vec<(Color, Codes)> {
    let (format, pinned) = (place.codec.format(), &case.pinned);
    let texel = |(&color, stored): (_, &Vec<Number>)| {
        let color = pinned_color(color, format.class());
        let code = |channel| format.code(channel, stored.get(channel)?.0);
        (
            if case.builtin == Builtin::Half { as_halves(color) } else { color },
            from_fn(|it| code(it).unwrap_or(0)),
        )
    };
    zip(&pinned.colors, &pinned.expect).filter(|_| format == case.format.like).map(texel).collect()
}

impl TexelCheck<'_> {
    /// The texel that the plan expects. Of two for one colour, it is one that was not found.
    fn expected(&self, index: usize) -> Option<Codes> {
        let ((_, input), [_, found]) = (self.write_of(index)?, self.codes(index));
        let texels = self.pinned.iter().filter(|(color, _)| *color == input).map(|it| it.1);
        texels.max_by_key(|&texel| texel != found)
    }

    /// What was converted into the texel.
    fn write_of(&self, index: usize) -> Option<(&ColorSource, Color)> {
        let Change::Converted(it) = &self.change else { return None };
        it.is_written[index].then(|| (&it.source, it.inputs.values()[index]))
    }

    fn mistake(&self, model: &Model) -> Option<Option<&[u8]>> {
        let Change::Mistakes(mistakes) = &self.change else { return None };
        mistakes.iter().find(|(cause, _)| model.has(*cause)).map(|(_, bytes)| bytes.as_deref())
    }

    fn codes(&self, index: usize) -> [Codes; 2] {
        [self.before, self.found].map(|bytes| self.place.codec.load(bytes, index))
    }

    fn stored(&self, index: usize, model: &Model) -> Vec<Stored> {
        let [before, found] = self.codes(index);
        let (codec, Some((source, input))) = (&self.place.codec, self.write_of(index)) else {
            return self.place.codec.moved(before, found).collect();
        };
        let written =
            |model: &Model| Vec::from_iter(codec.write_any(source.color(input, model), model));
        let Some(expected) = self.expected(index) else { return written(model) };
        // A cause bends the reference, so it can only explain a plan that agrees with that.
        let conforming = written(&model.with_causes(Causes::default()));
        let agrees = zip(&conforming, expected)
            .all(|(stored, code)| stored.judge(code) != Judgement::Rejected);
        if agrees && written(model) != conforming {
            return written(model);
        }
        zip(codec.fields(), zip(expected, found))
            .map(|(field, (code, found))| field.channel.exactly(code, found))
            .collect()
    }

    fn position(&self, index: usize) -> Vec<usize> {
        self.place.region.position(index)[..self.place.shape.image.axes().len()].to_vec()
    }

    /// The texels near which something other than `expected` was found.
    fn differing(&self, expected: &[u8]) -> impl Iterator<Item = usize> {
        const RUN: usize = 64;
        let bytes = self.place.codec.bytes(RUN);
        let runs = zip(expected.chunks(bytes), self.found.chunks(bytes)).enumerate();
        let differing = runs.filter(|(_, (expected, found))| expected != found);
        differing.flat_map(|(run, _)| run * RUN..self.samples().min((run + 1) * RUN))
    }
}

impl Check for TexelCheck<'_> {
    fn samples(&self) -> usize {
        self.place.region.texels()
    }

    fn counted(&self) -> usize {
        let Change::Converted(it) = &self.change else { return self.moved };
        it.is_written.iter().filter(|&&is_written| is_written).count()
    }

    fn judge(&self, index: usize, model: &Model) -> Judgement {
        if self.simulated.is_some_and(|cause| model.has(cause)) {
            return Judgement::Accepted;
        }
        let [before, found] = self.codes(index);
        if let Some(bytes) = self.mistake(model) {
            return Judgement::of(
                bytes.is_none_or(|bytes| found == self.place.codec.load(bytes, index)),
            );
        }
        if let Change::Replaced(old) = &self.change
            && model.has(Cause::NotWritten)
            && found == self.place.codec.load(old, index)
        {
            return Judgement::Accepted;
        }
        if before == found && (self.write_of(index).is_none() || model.has(Cause::NotWritten)) {
            return Judgement::Accepted;
        }
        let judge = |(stored, code): (Stored, u32)| stored.judge(code);
        match self.write_of(index) {
            // The common case, without the allocation of `stored`.
            Some((source, input)) if self.pinned.is_empty() => {
                let stored = self.place.codec.write_any(source.color(input, model), model);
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

    /// A fill gives many texels one colour. What they held counts only where that may have stayed.
    fn are_alike(&self, indices: [usize; 2], model: &Model) -> bool {
        let Change::Converted(Conversions { source: ColorSource::Fill, .. }) = self.change else {
            return false;
        };
        let [one, other] = indices.map(|index| {
            let input = self.write_of(index).map(|(_, input)| input);
            (input, self.place.codec.load(self.found, index))
        });
        one.0.is_some() && one == other && !model.has(Cause::NotWritten)
    }

    fn unverified(&self, model: &Model) -> Vec<usize> {
        let Change::Converted(Conversions { source, inputs, is_written }) = &self.change else {
            let expected =
                self.mistake(model).map_or(self.before, |bytes| bytes.unwrap_or(self.found));
            return self.differing(expected).collect();
        };
        if !matches!(source, ColorSource::Fill | ColorSource::Write)
            && model.causes != Causes::default()
            || !self.pinned.is_empty()
        {
            return (0..self.samples()).collect();
        }
        let preferred = |&input: &Color| source.preferred(input, model);
        let colors: Cow<[Color]> = match source {
            ColorSource::Convert(..) => inputs.values().iter().map(preferred).collect(),
            _ => inputs.values().into(),
        };
        let written =
            WrittenTexels { colors: &colors, is_written, before: self.before, after: self.found };
        self.place.codec.unverified_texels(written, model, Vectors::best())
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
        match &self.change {
            Change::None => Vec::from_iter(self.simulated),
            Change::Replaced(_) => vec![NotWritten],
            Change::Mistakes(mistakes) => {
                self.simulated.into_iter().chain(mistakes.iter().map(|it| it.0)).collect()
            }
            // A simulation may fit a fill by chance, where that changed little.
            Change::Converted(Conversions {
                source: ColorSource::Fill | ColorSource::Write,
                ..
            }) => of_writes.into_iter().chain(self.simulated).collect(),
            Change::Converted(_) => of_writes
                .into_iter()
                .chain(of_reads)
                .chain(self.simulated.filter(|&it| it == OtherImage))
                .collect(),
        }
    }

    fn describe(&self, index: usize, model: &Model) -> Mismatch {
        let (class, stored) = (self.place.codec.format().class(), self.stored(index, model));
        let color = self.write_of(index).map(|(source, input)| source.preferred(input, model));
        let from =
            color.map(|color| format!(" from {}", tuple(color.map(|bits| class.show(bits)))));
        let as_read =
            |codes| self.place.codec.read(codes, &Model::default()).map(Allowed::preferred);
        let cell = |index: usize| {
            let stored = self.stored(index, model);
            Cell {
                expected: as_read(from_fn(|channel| {
                    stored.get(channel).map_or(0, Stored::preferred)
                })),
                actual: as_read(self.codes(index)[1]),
                bad: self.judge(index, model) == Judgement::Rejected,
            }
        };
        let (first_byte, places) = self.place.codec.places(index);
        let part = |(first_bit, bits, class): (usize, u8, Class)| Part { first_bit, bits, class };
        // Of a RAW texel, the first byte holds only the top bits.
        let runs = |(stored, &(_, bits, _)): (&Stored, &(usize, u8, Class))| {
            let dropped = if self.place.codec.format().ty.width_multiple() > 1 {
                self.place.codec.format().bits(0) - bits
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
            got: self.place.codec.show(self.codes(index)[1]) + &from.unwrap_or_default(),
            accepted: vec![format!(
                "[{}]",
                stored.iter().map(Stored::show).collect::<Vec<_>>().join(", ")
            )],
            rule: match self.write_of(index) {
                None => KEPT,
                Some(_) if self.expected(index).is_some() => EXPECTED,
                Some((ColorSource::Fill, _)) => FILL,
                Some((ColorSource::Write | ColorSource::WriteHalf, _)) => WRITE,
                Some((ColorSource::Convert(..), _)) => CONVERT,
            },
            level: self.place.level,
            at: self.position(index).into_iter().map(|part| part as f64).collect(),
            color,
            picture: Some(picture(self.place.region, index, class, cell)),
            expectation: Expectation::Holds {
                block: self.block,
                offset: self.layout.offset_of(first_byte),
                found: self.codes(index)[1].map(u64::from).into(),
                candidates: vec![zip(&stored, &places).map(runs).collect()],
                parts: places.into_iter().map(part).collect(),
            },
        }
        .within(self.bounds, index, model)
    }

    fn misplaced(&self, index: usize, _: &Model) -> Option<String> {
        if matches!(self.change, Change::Converted(_))
            || !is_significant(8 * self.place.codec.bytes(1), self.samples())
        {
            return None;
        }
        let [_, found] = self.codes(index);
        let mut places =
            (0..self.samples()).filter(|&other| self.place.codec.load(self.before, other) == found);
        let other = places.next().filter(|_| places.next().is_none())?;
        Some(format!("the value belongs at {}", tuple(self.position(other))))
    }
}
