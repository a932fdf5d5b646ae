//! A test, made ready to expand on one device.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::exclusions::Exclusions;
use super::fit::PinnedValues;
use crate::device::{Device, FormatCodes};
use crate::plan::sequence::{Features, SequenceSweep, StepKind};
use crate::plan::value::{Op, Pinned};
use crate::plan::{
    Aliases, AxisArgument, Choice, Constant, PlanAxis, ResolvedTest, Test, ToValue, Value,
};
use crate::reference::ImageType;

pub struct Sweep {
    /// `PLAN.TEST`.
    pub id: String,
    pub test: Test,
    pub exclusions: Exclusions,
    pub source: AxisValues,
    /// One for each value of `to`.
    pub targets: Vec<AxisValues>,
    pub sequences: Option<Arc<SequenceSweep>>,
    /// For generated sequences: the value on the axis `step` for each value of `using`.
    pub drawn: Vec<Choice>,
    pub pins: BTreeMap<Op, PinnedValues>,
}

/// The values of the axes that are set, each once.
pub struct AxisValues {
    /// Empty for an axis that is not set.
    by_axis: [Vec<Choice>; PlanAxis::ALL.len()],
    /// The sizes, as they apply to each image type.
    sizes: [Vec<Choice>; ImageType::ALL.len()],
    /// The destination's origins, and its sizes by image type, as a set, since the lists may be
    /// long.
    words: HashSet<(PlanAxis, Option<ImageType>, Arc<str>)>,
}

impl AxisValues {
    /// `size` is `Size` or `ToSize`, and `images` are the image types that the sizes apply to.
    fn new(
        axes: &BTreeMap<PlanAxis, Vec<Choice>>,
        size: PlanAxis,
        images: &[Choice],
        formats: &AllFormats,
    ) -> Self {
        let by_axis = std::array::from_fn(|position| {
            let axis = PlanAxis::ALL[position];
            let choices = axes.get(&axis).map_or(&[][..], Vec::as_slice);
            match axis {
                PlanAxis::To => choices.to_vec(),
                PlanAxis::Size | PlanAxis::ToSize => Vec::new(),
                _ if axis.is_format() => formats.expand(axis, choices),
                _ => unique(choices.iter().cloned()),
            }
        });
        let sizes = std::array::from_fn(|image| {
            let image = ImageType::ALL[image];
            let is_met = images.iter().any(|choice| choice.value == Value::Image(image));
            unique(
                axes.get(&size)
                    .filter(|_| is_met)
                    .into_iter()
                    .flatten()
                    .map(|size| size.fitted(image)),
            )
        });
        let mut lists = Self { by_axis, sizes, words: HashSet::new() };
        let origins = lists.by_axis[PlanAxis::ToOrigin as usize]
            .iter()
            .map(|it| (PlanAxis::ToOrigin, None, it));
        let sizes = ImageType::ALL.iter().filter(|_| size == PlanAxis::ToSize).flat_map(|&image| {
            lists.sizes[image as usize].iter().map(move |it| (size, Some(image), it))
        });
        lists.words =
            origins.chain(sizes).map(|(axis, image, it)| (axis, image, it.word.clone())).collect();
        lists
    }

    /// Whether `word` is among the values of a part of `to`, if that is set.
    pub fn has(&self, axis: PlanAxis, image: ImageType, word: &Arc<str>) -> Option<bool> {
        let choices = self.get(axis, image)?;
        Some(match axis {
            PlanAxis::ToSize => self.words.contains(&(axis, Some(image), word.clone())),
            PlanAxis::ToOrigin => self.words.contains(&(axis, None, word.clone())),
            _ => choices.iter().any(|choice| choice.word == *word),
        })
    }

    /// The values of `axis` for an `image`, if it is set.
    pub fn get(&self, axis: PlanAxis, image: ImageType) -> Option<&[Choice]> {
        let choices = match axis {
            PlanAxis::Size | PlanAxis::ToSize => &self.sizes[image as usize],
            _ => &self.by_axis[axis as usize],
        };
        (!choices.is_empty()).then_some(choices)
    }
}

impl Sweep {
    /// `set` holds the `--set` arguments, which override the test and its overlays.
    pub fn new(resolved: &ResolvedTest, set: &[AxisArgument], device: Option<&Device>) -> Self {
        let mut test = resolved.test.clone();
        test.axes.extend(set.iter().map(|set| (set.condition.axis, set.condition.choices.clone())));
        for axis in [PlanAxis::Order, PlanAxis::Type] {
            test.axes.entry(axis).or_insert_with(|| vec![Value::All.into()]);
        }
        for axis in [PlanAxis::Image, PlanAxis::To] {
            test.axes.entry(axis).or_insert_with(|| axis.row().named[..1].to_vec());
        }
        for name in &mut test.requires {
            let mut own = device.iter().flat_map(|device| &device.extensions);
            *name = own.find(|own| own.eq_ignore_ascii_case(name)).unwrap_or(name).clone();
        }

        let formats = AllFormats::new(&resolved.aliases, device);
        let images = &test.axes[&PlanAxis::Image];
        let targets = test.axes[&PlanAxis::To].iter().map(|to| {
            let mut parts = match &to.value {
                Value::To(ToValue::Image(parts)) => parts.clone(),
                _ => BTreeMap::new(),
            };
            let replaced = test.axes.range(PlanAxis::ToImage..);
            parts.extend(replaced.map(|(axis, choices)| (*axis, choices.clone())));
            AxisValues::new(
                &parts,
                PlanAxis::ToSize,
                parts.get(&PlanAxis::ToImage).unwrap_or(images),
                &formats,
            )
        });
        let using = test
            .axes
            .get(&PlanAxis::Using)
            .map_or(&PlanAxis::Using.row().named[..1], Vec::as_slice);
        let drawn = using.iter().filter_map(|it| {
            if let Value::Using(using) = it.value { Some(may_draw(using)) } else { None }
        });
        Self {
            sequences: resolved.sequences.clone(),
            drawn: drawn.collect(),
            id: resolved.id.clone(),
            exclusions: Exclusions::new(&test),
            source: AxisValues::new(&test.axes, PlanAxis::Size, images, &formats),
            targets: targets.collect(),
            pins: test.ops().map(|op| (op, pins(&test, op))).collect(),
            test,
        }
    }
}

/// A read's `expect` is a colour, and a write's a texel. In `[defaults]`, or in a test that has both,
/// it is the read's.
fn pins(test: &Test, op: Op) -> PinnedValues {
    match op != Op::Read && (test.has_default_expect || test.ops().any(|other| other == Op::Read)) {
        true => PinnedValues::new(&Pinned { expect: Vec::new(), ..test.pinned.clone() }, op),
        false => PinnedValues::new(&test.pinned, op),
    }
}

/// The value on the axis `step` of a generated case: every step that it may draw.
fn may_draw(using: Features) -> Choice {
    let may_draw = |kind: &StepKind| {
        kind.needs_one_of().is_empty() || kind.needs_one_of().iter().any(|&it| using.has(it))
    };
    Value::Steps(StepKind::ALL.iter().copied().filter(may_draw).collect(), using.with_implied())
        .into()
}

/// What `all` stands for among orders and types.
struct AllFormats<'a> {
    aliases: &'a Aliases,
    listed: Vec<FormatCodes>,
}

impl<'a> AllFormats<'a> {
    fn new(aliases: &'a Aliases, device: Option<&Device>) -> Self {
        let lists = device.iter().flat_map(|device| device.formats.values());
        let all = lists.flat_map(|by_usage| by_usage.values()).flatten();
        let mut listed = Vec::from_iter(all.copied().filter(|codes| codes.named().is_none()));
        listed.sort();
        Self { aliases, listed }
    }

    /// `choices`, with `all` replaced by every name and by each listed enum that has none.
    fn expand(&self, axis: PlanAxis, choices: &[Choice]) -> Vec<Choice> {
        let (all, mut expanded): (Vec<_>, Vec<_>) =
            choices.iter().cloned().partition(|choice| choice.value == Value::All);
        if all.is_empty() {
            return unique(expanded);
        }
        let mut named = HashSet::new();
        for mut choice in axis.vocabulary(self.aliases).cloned() {
            if let Value::Order(Constant { code, from_all, .. })
            | Value::Type(Constant { code, from_all, .. }) = &mut choice.value
            {
                *from_all = true;
                named.insert(*code);
            }
            expanded.push(choice);
        }
        for &FormatCodes(order, ty) in &self.listed {
            let (code, value) = match axis {
                PlanAxis::Order | PlanAxis::ToOrder => {
                    (order, Value::Order(Constant::unnamed(order)))
                }
                _ => (ty, Value::Type(Constant::unnamed(ty))),
            };
            expanded.extend(named.insert(code).then(|| value.into()));
        }
        unique(expanded)
    }
}

fn unique(choices: impl IntoIterator<Item = Choice>) -> Vec<Choice> {
    let mut seen = HashSet::<Arc<str>>::new();
    choices.into_iter().filter(|choice| seen.insert(choice.word.clone())).collect()
}
