//! The exact path of a read: every result that a sampler may give for one coordinate.

use std::array::from_fn;

use super::address::{AxisRule, BORDER, LayerRule};
use super::channel::Tap;
use super::float::srgb_decode;
use super::{
    Accepted, Addressing, Allowed, Candidate, Cause, Class, Filter, Image, Model, Note, Sampler,
};

/// Where a kernel reads, in coordinate order with the layer last. Unused parts are ignored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinate {
    /// Texel indices, under an unnormalized nearest sampler or none.
    Int([i32; 3]),
    /// Positions, which the sampler may take as normalized.
    Float([f32; 3]),
}

/// An image seen through a sampler, on a modelled device.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    pub(crate) image: &'a Image,
    pub(crate) sampler: Sampler,
    pub(crate) model: Model,
    /// Whether the device computes the level of detail from gradients, and is not given it.
    pub(crate) has_gradients: bool,
}

/// The texels that one result is made of.
#[derive(Clone, Debug)]
struct Footprint {
    /// The level, position and weight of each. A position with a [`BORDER`] part is the border.
    texels: Vec<(u32, [u32; 3], f64)>,
    /// How far the weights may be off in all; none if there is no blending.
    weight_error: Option<f64>,
}

/// One way in which an axis may be sampled: texel indices with their weights.
type AxisTaps = Vec<(u32, f64)>;

impl<'a> Reader<'a> {
    /// Integer formats, and reads without a sampler, take a nearest sampler.
    pub fn new(image: &'a Image, mut sampler: Sampler, model: Model) -> Self {
        if model.has(Cause::NearestForLinear) {
            sampler.filter = Filter::Nearest;
        }
        Self { image, sampler, model, has_gradients: false }
    }

    /// Every result of a read at `coordinate` and level of detail `lod`, which is 0 without mips.
    pub fn accepted(&self, coordinate: Coordinate, lod: f32) -> Accepted {
        self.accepted_with(self.any_levels(), coordinate, lod)
    }

    /// The part of [`Self::accepted`] that comes from the levels that `lod` selects.
    pub(crate) fn accepted_at_lod(&self, coordinate: Coordinate, lod: f32) -> Accepted {
        self.accepted_with(std::iter::empty(), coordinate, lod)
    }

    /// The level and position of each texel that a read may use, other than the border.
    pub(crate) fn taps(&self, coordinate: Coordinate, lod: f32) -> Vec<(u32, [usize; 3])> {
        let levels = self.level_choices(lod).into_iter().chain(self.any_levels());
        let footprints = levels.flat_map(|levels| self.footprints(&levels, coordinate));
        let texels = footprints.flat_map(|it| it.texels).filter(|(_, at, _)| !at.contains(&BORDER));
        texels.map(|(level, at, _)| (level, at.map(|part| part as usize))).collect()
    }

    fn accepted_with(
        &self,
        disputed: impl Iterator<Item = AxisTaps>,
        coordinate: Coordinate,
        lod: f32,
    ) -> Accepted {
        let mut candidates = Vec::new();
        let expected = self.level_choices(lod).into_iter().map(|levels| (levels, None));
        let disputed = disputed.map(|levels| (levels, Some(Note::GradientLevel)));
        for (levels, of_levels) in expected.chain(disputed) {
            for mut footprint in self.footprints(&levels, coordinate) {
                if of_levels.is_some() && levels.len() > 1 {
                    // Widen the 50:50 blend so that it covers every weight, up to either level
                    // alone.
                    footprint.weight_error = footprint.weight_error.map(|error| error + 0.5);
                }
                let alphas = self.image.codec().border_alphas(&self.model);
                let has_border = footprint.texels.iter().any(|(_, at, _)| at.contains(&BORDER));
                for &(opaque, note) in if has_border { alphas } else { &[(false, None::<Note>)] } {
                    let components = self.components(&footprint, opaque);
                    let candidate = Candidate { components, note: of_levels.or(note) };
                    if !candidates.contains(&candidate) {
                        candidates.push(candidate);
                    }
                }
            }
        }
        Accepted(candidates)
    }

    /// The error of one weight.
    fn weight_step(&self) -> f64 {
        (-f64::from(self.model.limits.linear_weight_bits)).exp2()
    }

    /// How far a coordinate may be off under a linear filter, in texels.
    fn drift(&self, rule: AxisRule) -> f64 {
        let fraction = (-f64::from(self.model.limits.coord_bits)).exp2();
        if rule.normalized { fraction * f64::from(rule.length) } else { 0.0 }
    }

    /// How far the weights of a linear filter may be off in all at `level`.
    pub(crate) fn filter_error(&self, level: u32) -> f64 {
        self.axis_rules(level).map(|rule| self.weight_step() + self.drift(rule)).sum()
    }

    pub(crate) fn axis_rules(&self, level: u32) -> impl Iterator<Item = AxisRule> {
        let shape = self.image.shape(level);
        let lengths = shape.size.into_iter().take(shape.image.filtered_axes());
        lengths.map(|length| AxisRule::new(length, &self.sampler, &self.model))
    }

    pub(crate) fn layer_rule(&self) -> Option<LayerRule> {
        let layers = self.image.shape(0).along(super::Axis::Layers)?;
        Some(LayerRule::new(layers, &self.sampler, &self.model))
    }

    /// The layer that `coordinate` selects, if the image has layers.
    pub(crate) fn layer(&self, coordinate: Coordinate) -> Option<u32> {
        let (rule, axis) = (self.layer_rule()?, self.image.shape(0).image.filtered_axes());
        Some(match coordinate {
            Coordinate::Int(indices) => rule.resolve(indices[axis]),
            Coordinate::Float(parts) => rule.nearest(parts[axis]),
        })
    }

    /// The sets of levels, with their weights, that `lod` may select.
    pub(crate) fn level_choices(&self, lod: f32) -> Vec<AxisTaps> {
        let [lowest, highest] = self.sampler.lod_clamp;
        let lod = if self.model.has(Cause::LodIgnored) { 0.0 } else { lod };
        let mut choices = self.levels_at(lod.min(highest).max(lowest));
        // The sampler's minimum is promised only for a level of detail that the device computes.
        if lod < lowest && !self.has_gradients {
            choices.extend(self.levels_at(lod));
        }
        choices
    }

    /// Every level, or every pair that a linear mip filter may blend, if there are gradients: the
    /// specification has no formula for them.
    fn any_levels(&self) -> impl Iterator<Item = AxisTaps> {
        let [lowest, highest] = self.sampler.lod_clamp;
        let halves = (0..2 * self.image.levels() - 1).filter(|_| self.has_gradients);
        halves
            .flat_map(move |halves| self.levels_at((halves as f32 / 2.0).min(highest).max(lowest)))
    }

    fn levels_at(&self, lod: f32) -> Vec<AxisTaps> {
        let lod = f64::from(lod).clamp(0.0, f64::from(self.image.levels() - 1));
        let (below, fraction) = (lod as u32, lod.fract());
        let alone = |level: u32| vec![(level, 1.0)];
        match self.sampler.mip_filter {
            Filter::Linear if fraction > 0.0 => {
                vec![vec![(below, 1.0 - fraction), (below + 1, fraction)]]
            }
            _ if fraction > 0.0 && (fraction - 0.5).abs() <= self.weight_step() => {
                vec![alone(below), alone(below + 1)]
            }
            _ => vec![alone(lod.round() as u32)],
        }
    }

    fn footprints(&self, levels: &[(u32, f64)], coordinate: Coordinate) -> Vec<Footprint> {
        let blend_error = (levels.len() > 1).then(|| self.weight_step());
        let mut footprints = vec![Footprint { texels: Vec::new(), weight_error: blend_error }];
        for &(level, weight) in levels {
            let options = self.texel_choices(level, weight, coordinate);
            let extend = |so_far: &Footprint, texels: &Vec<_>| Footprint {
                texels: [so_far.texels.as_slice(), texels].concat(),
                weight_error: match self.sampler.filter {
                    Filter::Linear => {
                        Some(so_far.weight_error.unwrap_or(0.0) + weight * self.filter_error(level))
                    }
                    Filter::Nearest => so_far.weight_error,
                },
            };
            footprints = product(&footprints, &options, extend);
        }
        footprints
    }

    /// The sets of weighted texels that one level may contribute.
    fn texel_choices(
        &self,
        level: u32,
        weight: f64,
        coordinate: Coordinate,
    ) -> Vec<Vec<(u32, [u32; 3], f64)>> {
        let mut axes: Vec<Vec<AxisTaps>> = self
            .axis_rules(level)
            .enumerate()
            .map(|(axis, rule)| match coordinate {
                Coordinate::Int(indices) => vec![vec![(rule.resolve(indices[axis]), 1.0)]],
                Coordinate::Float(parts) => self.axis_choices(rule, parts[axis]),
            })
            .collect();
        if let Some(layer) = self.layer(coordinate) {
            let other = match coordinate {
                Coordinate::Float(parts) => {
                    self.layer_rule().and_then(|rule| rule.by_adding(parts[axes.len()]))
                }
                Coordinate::Int(_) => None,
            };
            let layers = [layer].into_iter().chain(other.filter(|&other| other != layer));
            axes.push(layers.map(|layer| vec![(layer, 1.0)]).collect());
        }
        let mut choices = vec![vec![(level, [0; 3], weight)]];
        for (axis, options) in axes.iter().enumerate() {
            choices = product(&choices, options, |texels, taps| {
                product(texels, taps, |&(level, mut at, weight), &(index, share)| {
                    at[axis] = index;
                    (level, at, weight * share)
                })
            });
        }
        choices
    }

    /// The ways in which one axis may be sampled at `s`, the formula's first. Only a normalized
    /// coordinate may be off, which matters where that takes it to other texels.
    fn axis_choices(&self, rule: AxisRule, s: f32) -> Vec<AxisTaps> {
        let slack = match self.sampler.filter {
            Filter::Nearest if rule.normalized => self.model.limits.nearest_texels,
            Filter::Nearest => 0.0,
            Filter::Linear => self.drift(rule),
        };
        let mut choices: Vec<AxisTaps> = Vec::new();
        for shift in [0.0, -slack, slack] {
            let u = rule.position(s) + shift as f32;
            let taps = match self.sampler.filter {
                Filter::Nearest => vec![(rule.nearest(u), 1.0)],
                Filter::Linear => {
                    let (taps, weight) = rule.linear(u);
                    let [first, second] = self.mistaken_taps(rule, u).unwrap_or(taps);
                    vec![(first, 1.0 - f64::from(weight)), (second, weight.into())]
                }
            };
            if !choices.iter().any(|known| known.iter().zip(&taps).all(|(a, b)| a.0 == b.0)) {
                choices.push(taps);
            }
        }
        choices
    }

    /// The texels that a linear filter takes at `u`, under the causes that affect
    /// `CLK_ADDRESS_NONE`.
    fn mistaken_taps(&self, rule: AxisRule, u: f32) -> Option<[u32; 2]> {
        let inside = |index: f32| if index < rule.length as f32 { index as u32 } else { BORDER };
        match self.sampler.addressing {
            Addressing::None if self.model.has(Cause::LinearAsBorder) => Some([BORDER; 2]),
            Addressing::None if self.model.has(Cause::LinearTapsLate) => {
                Some([u.floor(), u.floor() + 1.0].map(inside))
            }
            _ => None,
        }
    }

    /// What each component may be, given whether the border's alpha is 1.
    fn components(&self, footprint: &Footprint, opaque_border: bool) -> [Allowed; 4] {
        let codec = self.image.codec();
        let codes = |level, at: [u32; 3]| {
            (!at.contains(&BORDER)).then(|| self.image.codes(level, at.map(|i| i as usize)))
        };
        let border = [false, false, false, opaque_border];
        let Some(weight_error) =
            footprint.weight_error.filter(|_| codec.format().class() == Class::Float)
        else {
            let (level, at, _) = footprint.texels[0];
            return codes(level, at).map_or(border.map(|one| codec.constant(one)), |codes| {
                codec.read(codes, &self.model)
            });
        };

        let decodes_late =
            codec.format().order.is_srgb() && self.model.has(Cause::FilteredBeforeDecoding);
        let causes = self.model.causes;
        let model = self.model.with_causes(if decodes_late {
            causes.with(Cause::SrgbNotDecoded)
        } else {
            causes
        });
        let border = border.map(|one| Tap::constant(one.into(), &model));
        let taps: Vec<_> = footprint
            .texels
            .iter()
            .map(|&(level, at, weight)| {
                (codes(level, at).map_or(border, |codes| codec.taps(codes, &model)), weight)
            })
            .collect();
        from_fn(|component| {
            let ends =
                blend(taps.iter().map(|(taps, weight)| (taps[component], *weight)), weight_error);
            let [low, high] =
                if decodes_late && component < 3 { ends.map(srgb_decode) } else { ends };
            Allowed::between(low, high)
        })
    }
}

/// The bounds of a weighted sum on hardware whose weights may be off by `weight_error` in all.
fn blend(taps: impl Iterator<Item = (Tap, f64)>, weight_error: f64) -> [f64; 2] {
    let (mut sum, mut slack, mut lowest, mut highest) = (0.0, 0.0_f64, f64::MAX, f64::MIN);
    // The most that flushing subnormal floats loses before the last step, which `slack` covers.
    let mut flushed = 0.0;
    for (tap, weight) in taps {
        sum += tap.value * weight;
        flushed += (tap.value * weight).abs().min(f32::MIN_POSITIVE.into());
        slack = slack.max(tap.slack);
        lowest = lowest.min(tap.value);
        highest = highest.max(tap.value);
    }
    let error = weight_error * (highest - lowest) + slack + flushed;
    [sum - error, sum + error]
}

/// Combines each of `left` with each of `right`.
fn product<L, R, T>(left: &[L], right: &[R], combine: impl Fn(&L, &R) -> T) -> Vec<T> {
    let combine = &combine;
    left.iter().flat_map(|a| right.iter().map(move |b| combine(a, b))).collect()
}
