//! What a kernel read.

use std::array::from_fn;
use std::cell::RefCell;

use half::f16;

use super::check::{Check, Mismatch, Rule, is_significant, picture, tuple};
use crate::outcome::{Cell, Expectation, Part};
use crate::plan::value::{Coords, Number, as_color};
use crate::program::{FEWEST_TO_DIAGNOSE, POISON, Positions, Read};
use crate::reference::{
    Accepted, Allowed, Candidate, Cause, ChannelType, Class, Color, Coordinate, FastRead, Filter,
    Image, Judgement, Lookups, Model, Reader, Sampler, Vectors,
};

const EXACT: Rule = Rule::conversion(
    "A read returns the addressed texel, converted [C: Addressing and Filter Modes] [C: Conversion Rules]",
);
const NEAREST: Rule = Rule::envelope(
    "A normalized nearest read returns a texel within nearest_texels of its coordinate [C: Addressing and Filter Modes]",
);
const LINEAR: Rule = Rule::envelope(
    "A linear read blends its taps within linear_weight_bits, coord_bits and linear_codes [C: Addressing and Filter Modes]",
);
const EXPECTED: Rule = Rule::must("The read returns what the plan's `expect` gives");

/// The fast path of each image, which launches at one level of detail share.
pub type FastReads<'image> = RefCell<Vec<FastRead<'image>>>;

/// The results of one launch.
pub struct ReadCheck<'a, 'image> {
    pub read: &'a Read,
    /// Lookup `i` reads image `i % images`.
    pub images: &'image [Image],
    fast: &'a FastReads<'image>,
    lookups: Lookups<'a>,
    /// The plan's `expect`.
    expected: &'a [Vec<Number>],
    block: usize,
    results: &'a [Color],
    /// See [`Mismatch::within`].
    pub bounds: &'a [&'a dyn Check],
}

impl<'a, 'image> ReadCheck<'a, 'image> {
    pub fn new(
        read: &'a Read,
        images: &'image [Image],
        fast: &'a FastReads<'image>,
        coords: &'a [u32],
        block: usize,
        results: &'a [Color],
    ) -> Self {
        let axes = images[0].shape(0).image.axes().len();
        let lookups = Lookups::new(coords, axes, read.coords == Coords::Int, read.lod);
        let expected =
            if let Positions::Pinned(pinned) = &read.positions { &pinned.expect[..] } else { &[] };
        Self { read, images, fast, lookups, expected, block, results, bounds: &[] }
    }

    pub const fn has_expected(&self) -> bool {
        !self.expected.is_empty()
    }

    fn reader(&self, index: usize, model: &Model) -> Reader<'image> {
        let reader =
            Reader::new(&self.images[index % self.images.len()], self.read.sampler, *model);
        Reader { has_gradients: self.read.has_gradients, ..reader }
    }

    fn class(&self) -> Class {
        self.images[0].codec().format().class()
    }

    fn reference(&self, index: usize, model: &Model) -> Accepted {
        self.reader(index, model).accepted(self.lookups.coordinate(index), self.read.lod)
    }

    fn accepted(&self, index: usize, model: &Model) -> Accepted {
        let reference = self.reference(index, model);
        let Some(expected) = self.expected.get(index).and_then(|it| as_color(it)) else {
            return reference;
        };
        let conforming = self.reference(index, &model.with_causes(Default::default()));
        let components =
            from_fn(|i| self.around(expected[i].0, conforming.candidates()[0].components[i]));
        let pinned = Accepted::from(Candidate { components, note: None });
        // A cause bends the reference, so it can only explain a plan that agrees with that.
        let agrees = pinned.judge(conforming.preferred()) == Judgement::Accepted;
        if agrees && reference != conforming { reference } else { pinned }
    }

    /// `value`, with as much room as the reference gives its own.
    fn around(&self, value: f64, reference: Allowed) -> Allowed {
        let is_half = self.images[0].codec().format().ty == ChannelType::HalfFloat;
        let bits = self
            .class()
            .bits(if is_half { f16::from_f32(value as f32).to_f64() } else { value })
            .unwrap_or(POISON);
        match reference {
            _ if value.is_nan() => Allowed::AnyNan,
            Allowed::Range(low, high)
                if reference.judge((value as f32).to_bits()) == Judgement::Rejected =>
            {
                let room = (high - low) / 2.0;
                Allowed::Range(value as f32 - room, value as f32 + room)
            }
            Allowed::Range(..) => reference,
            Allowed::Flushable(own, _) if own == bits => reference,
            Allowed::FlushableRange(..) if reference.judge(bits) == Judgement::Accepted => {
                reference
            }
            _ => Allowed::Bits(bits),
        }
    }

    fn at(&self, index: usize) -> Vec<f64> {
        let parts = match self.lookups.coordinate(index) {
            Coordinate::Int(parts) => parts.map(f64::from),
            Coordinate::Float(parts) => parts.map(f64::from),
        };
        parts[..self.images[0].shape(0).image.axes().len()].to_vec()
    }
}

impl ReadCheck<'_, '_> {
    pub fn preferred(&self, index: usize, model: &Model) -> Color {
        self.accepted(index, model).preferred()
    }

    /// Judges a result as if the lookup had been made on another image, or with another sampler.
    pub fn judge_with(
        &self,
        image: &Image,
        sampler: Sampler,
        index: usize,
        model: &Model,
    ) -> Judgement {
        let reader = Reader {
            has_gradients: self.read.has_gradients,
            ..Reader::new(image, sampler, *model)
        };
        reader.accepted(self.lookups.coordinate(index), self.read.lod).judge(self.results[index])
    }

    pub fn result(&self, index: usize) -> Color {
        self.results[index]
    }

    pub fn taps(&self, index: usize, model: &Model) -> Vec<(u32, [usize; 3])> {
        self.reader(index, model).taps(self.lookups.coordinate(index), self.read.lod)
    }

    /// Whether a result lies between what this check's image gives, and what that of `other` does.
    pub fn is_between(&self, other: &ReadCheck, index: usize, model: &Model) -> bool {
        let [own, other] = [self.reference(index, model), other.reference(index, model)];
        let holds = |ends: [Allowed; 2], bits: u32| {
            let [one, other] = ends.map(|end| f32::from_bits(end.preferred()));
            ends.iter().any(|end| end.judge(bits) != Judgement::Rejected)
                || self.class() == Class::Float
                    && (one.min(other)..=one.max(other)).contains(&f32::from_bits(bits))
        };
        own.candidates().iter().any(|own| {
            other.candidates().iter().any(|other| {
                (0..4).all(|i| {
                    holds([own.components[i], other.components[i]], self.results[index][i])
                })
            })
        })
    }

    /// The one texel that a lookup must return, unless it blends, leaves the image or lies near an edge.
    pub fn texel(&self, index: usize) -> Option<[usize; 3]> {
        let (sampler, shape) = (self.read.sampler, self.images[0].shape(self.read.level));
        let is_one_level = self.images[0].levels() == 1
            || self.read.lod == self.read.level as f32 && !self.read.has_gradients;
        let mut texel = [0; 3];
        for (axis, part) in self.at(index).into_iter().enumerate() {
            let position = match self.read.coords {
                _ if axis >= shape.image.filtered_axes() => part + 0.5,
                Coords::Int => part + 0.5,
                Coords::Float => part,
                Coords::Normalized => part * shape.size[axis] as f64,
            };
            let is_inside = (0.0..shape.size[axis] as f64).contains(&position);
            texel[axis] = (is_inside && (0.1..0.9).contains(&position.fract()))
                .then_some(position as usize)?;
        }
        (sampler.filter == Filter::Nearest && is_one_level).then_some(texel)
    }
}

impl Check for ReadCheck<'_, '_> {
    fn samples(&self) -> usize {
        self.results.len()
    }

    fn judge(&self, index: usize, model: &Model) -> Judgement {
        self.accepted(index, model).judge(self.results[index])
    }

    fn measure(&self, index: usize, model: &Model) -> (Judgement, f64) {
        let (accepted, result) = (self.accepted(index, model), self.results[index]);
        match accepted.judge(result) {
            Judgement::Rejected => (Judgement::Rejected, accepted.error(result, self.class())),
            judgement => (judgement, 0.0),
        }
    }

    fn unverified(&self, model: &Model) -> Vec<usize> {
        if self.has_expected() {
            return (0..self.samples()).collect();
        }
        let (count, mut fast) = (self.images.len(), self.fast.borrow_mut());
        if fast.first().is_none_or(|path| path.model != *model) {
            let (lookups, total, vectors) = (self.lookups, self.read.total, Vectors::best());
            let path = |image| FastRead::new(self.reader(image, model), lookups, total, vectors);
            *fast = (0..count).map(path).collect();
        }
        let of_image = |(image, path): (usize, &mut FastRead)| {
            let unverified = path.unverified(self.lookups, self.results);
            unverified.into_iter().filter(move |index| index % count == image)
        };
        let mut unverified: Vec<_> = fast.iter_mut().enumerate().flat_map(of_image).collect();
        unverified.sort_unstable();
        if self.read.has_gradients {
            // Any other level would be accepted with a note, which takes far longer to work out.
            unverified.retain(|&index| {
                let (reader, at) = (self.reader(index, model), self.lookups.coordinate(index));
                let accepted = reader.accepted_at_lod(at, self.read.lod);
                accepted.judge(self.results[index]) != Judgement::Accepted
            });
        }
        unverified
    }

    fn suspects(&self) -> Vec<Cause> {
        use Cause::*;
        vec![
            DefaultChannel,
            LayerRounding,
            LayerTruncated,
            LayerNormalized,
            BorderColor,
            BorderAsEdge,
            SwappedChannels,
            NearestForLinear,
            HalfTexelShift,
            SrgbNotDecoded,
            FilteredBeforeDecoding,
            NoSignExtension,
            SnormNotClamped,
            CoordinateTruncated,
            MirrorAsRepeat,
            LodIgnored,
            LinearAsBorder,
            LinearTapsLate,
        ]
    }

    fn constant(&self, is_known: bool) -> Option<f32> {
        let values = self
            .results
            .as_flattened()
            .iter()
            .filter(|&&bits| bits != POISON)
            .map(|&bits| f32::from_bits(bits));
        // The border and the missing components give 0 and 1, and the border only dilutes others.
        let largest = values
            .filter(|&value| value != 0.0 && value != 1.0)
            .max_by(|a, b| a.abs().total_cmp(&b.abs()));
        let texels = self.samples().min(self.images[0].shape(self.read.level).texels());
        let is_significant = texels >= FEWEST_TO_DIAGNOSE;
        largest.filter(|_| self.class() == Class::Float && (is_known || is_significant))
    }

    fn describe(&self, index: usize, model: &Model) -> Mismatch {
        let (class, accepted) = (self.class(), self.accepted(index, model));
        let is_integer = matches!(self.lookups.coordinate(index), Coordinate::Int(_));
        let show =
            |part: &f64| if is_integer { part.to_string() } else { format!("{:?}", *part as f32) };
        let lod = if self.images[0].levels() > 1 {
            format!(", lod {:?}", self.read.lod)
        } else {
            String::new()
        };
        let pass = index - index % self.read.tile.texels();
        let cell = |place: usize| Cell {
            expected: self.accepted(pass + place, model).preferred(),
            actual: self.results[pass + place],
            bad: self.judge(pass + place, model) == Judgement::Rejected,
        };
        let runs =
            |allowed: &Allowed| allowed.runs().into_iter().map(|run| run.map(u64::from)).collect();
        Mismatch {
            coordinate: tuple(self.at(index).iter().map(show)) + &lod,
            got: match self.results[index] {
                [POISON, POISON, POISON, POISON] => "nothing (the kernel stored no result)".into(),
                color => tuple(color.map(|bits| class.show(bits))),
            },
            accepted: accepted
                .candidates()
                .iter()
                .map(|one| tuple(one.components.map(|allowed| allowed.show(class))))
                .collect(),
            rule: match self.read.sampler {
                _ if self.has_expected() => EXPECTED,
                Sampler { filter: Filter::Linear, .. }
                | Sampler { mip_filter: Filter::Linear, .. } => LINEAR,
                Sampler { normalized: true, .. } => NEAREST,
                _ => EXACT,
            },
            level: self.read.level,
            at: self.at(index),
            color: None,
            picture: Some(picture(self.read.tile, index - pass, class, cell)),
            expectation: Expectation::Holds {
                block: self.block,
                offset: size_of::<Color>() * index,
                found: self.results[index].map(u64::from).into(),
                parts: (0..4)
                    .map(|component| Part { first_bit: 32 * component, bits: 32, class })
                    .collect(),
                candidates: accepted
                    .candidates()
                    .iter()
                    .map(|one| one.components.iter().map(runs).collect())
                    .collect(),
            },
        }
        .within(self.bounds, index, model)
    }

    fn explain(&self, index: usize, cause: Cause, model: &Model) -> String {
        let layer = |model: &Model| {
            self.reader(index, model).layer(self.lookups.coordinate(index)).unwrap_or(0)
        };
        let (given, taken) = (self.at(index).last().map_or(0.0, |&part| part as f32), layer(model));
        match cause {
            Cause::DefaultChannel => "alpha is 0, should be 1".into(),
            Cause::ConstantTexel => format!("every texel reads as {:?}", model.constant),
            Cause::LayerRounding
                if model.has(Cause::LayerNormalized) && self.read.sampler.normalized =>
            {
                cause.meaning().into()
            }
            Cause::LayerRounding if taken == layer(&model.with_causes(Default::default())) => {
                let (above, right) = (taken + 1, taken);
                format!("layer {given:?} was rounded to {above}; the nearest is {right}")
            }
            Cause::LayerRounding => {
                format!("layer {given:?} was rounded to {taken}; ties go to even")
            }
            Cause::LayerTruncated => {
                format!("layer {given:?} was truncated to {taken}; it rounds to the nearest")
            }
            Cause::LayerNormalized => {
                format!("layer {given:?} was scaled to {taken}; a layer is never normalized")
            }
            _ => cause.meaning().into(),
        }
    }

    fn misplaced(&self, index: usize, model: &Model) -> Option<String> {
        let image = &self.images[index % self.images.len()];
        let shape = image.shape(0);
        if !is_significant(8 * image.codec().bytes(1), shape.texels()) || self.has_expected() {
            return None;
        }
        let mut places = image.find(self.results[index], model);
        let (level, position) = places.next().filter(|_| places.next().is_none())?;
        let level = if image.levels() > 1 { format!(" of level {level}") } else { String::new() };
        Some(format!(
            "the value is that of texel {}{level}",
            tuple(&position[..shape.image.axes().len()])
        ))
    }
}
