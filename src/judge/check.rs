//! A check: samples that came back from the device, and how the reference judges each.

use std::iter::zip;

use crate::outcome::{Cell, Expectation, Picture, RuleClass};
use crate::reference::{
    Cause, ChannelType, Class, Color, ImageType, Judgement, Model, Region, Shape,
};

/// A rule in our words, with its section of the specification.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub text: &'static str,
    pub class: RuleClass,
    pub is_conversion: bool,
}

impl Rule {
    pub const fn must(text: &'static str) -> Self {
        Self { text, class: RuleClass::Must, is_conversion: false }
    }

    pub const fn envelope(text: &'static str) -> Self {
        Self { class: RuleClass::Envelope, ..Self::must(text) }
    }

    /// A MUST that rests on the conversion rules.
    pub const fn conversion(text: &'static str) -> Self {
        Self { is_conversion: true, ..Self::must(text) }
    }

    /// The specification gives some packed types no conversion, so the bound on theirs is our envelope.
    pub fn class_for(self, ty: ChannelType) -> RuleClass {
        match self.class {
            RuleClass::Must if self.is_conversion && !ty.has_conversion_rule() => {
                RuleClass::Envelope
            }
            class => class,
        }
    }
}

/// A batch of samples that the reference can judge on any model of a device.
pub trait Check {
    fn samples(&self) -> usize;

    /// How many of them the case is about, which its result counts. The rest only show damage.
    fn counted(&self) -> usize {
        self.samples()
    }

    /// The exact path.
    fn judge(&self, index: usize, model: &Model) -> Judgement;

    /// [`Check::judge`], with how far a rejected sample lies outside its accepted values.
    fn measure(&self, index: usize, model: &Model) -> (Judgement, f64);

    /// Whether [`Check::measure`] is sure to give the same for two samples.
    fn are_alike(&self, _indices: [usize; 2], _model: &Model) -> bool {
        false
    }

    /// The samples that the fast path does not accept, in order.
    fn unverified(&self, _model: &Model) -> Vec<usize> {
        (0..self.samples()).collect()
    }

    /// The causes that could change a judgement here.
    fn suspects(&self) -> Vec<Cause>;

    /// Each question that a conforming device would have answered otherwise, with its cause.
    fn wrong_answers(&self) -> Vec<(Cause, &str)> {
        Vec::new()
    }

    /// Whether a cause that explains one sample is sure to be that sample's cause.
    fn has_sure_causes(&self) -> bool {
        false
    }

    /// The value that [`Cause::ConstantTexel`] would have, if one stands out.
    fn constant(&self, _is_known: bool) -> Option<f32> {
        None
    }

    fn describe(&self, index: usize, model: &Model) -> Mismatch;

    /// How `cause`, which `model` has, made this sample wrong.
    fn explain(&self, _index: usize, cause: Cause, _model: &Model) -> String {
        cause.meaning().into()
    }

    /// Says where the sample's value belongs, if it is clearly another texel's.
    fn misplaced(&self, _index: usize, _model: &Model) -> Option<String> {
        None
    }
}

/// One wrong sample.
pub struct Mismatch {
    pub coordinate: String,
    pub got: String,
    pub accepted: Vec<String>,
    pub rule: Rule,
    pub level: u32,
    pub at: Vec<f64>,
    pub color: Option<Color>,
    pub picture: Option<Picture>,
    pub expectation: Expectation,
}

impl Mismatch {
    /// Makes the expectation hold on every correct driver, where the model leaves some bytes open.
    /// `bounds` check the same samples with those bytes at their lowest and at their highest.
    pub fn within(mut self, bounds: &[&dyn Check], index: usize, model: &Model) -> Self {
        let Expectation::Holds { candidates, found, .. } = &mut self.expectation else {
            return self;
        };
        let mut others = Vec::new();
        for bound in bounds {
            if let Expectation::Holds { candidates, .. } = bound.describe(index, model).expectation
            {
                others.extend(candidates);
            }
        }
        if others.iter().all(|other| candidates.contains(other)) {
            return self;
        }
        let span = |part: usize| {
            let ends = || others.iter().flat_map(|other| other[part].as_flattened()).copied();
            Vec::from_iter(ends().min().zip(ends().max()).map(<[u64; 2]>::from))
        };
        others.insert(0, (0..others[0].len()).map(span).collect());
        // One that takes in the wrong result would hide the fault.
        let is_found = |other: &Vec<Vec<[u64; 2]>>| {
            zip(other, &*found)
                .all(|(runs, bits)| runs.iter().any(|[a, b]| (a..=b).contains(&bits)))
        };
        others.retain(|other| !is_found(other) && !candidates.contains(other));
        candidates.extend(others);
        self
    }
}

pub fn tuple<T: ToString>(parts: impl IntoIterator<Item = T>) -> String {
    let parts: Vec<_> = parts.into_iter().map(|part| part.to_string()).collect();
    format!("({})", parts.join(", "))
}

/// Pictures the samples around `index` in its slice of `region`.
pub fn picture(
    region: Region,
    index: usize,
    class: Class,
    cell: impl Fn(usize) -> Cell,
) -> Picture {
    const SIDE: usize = 16;
    let shape = Shape::new(ImageType::D3, region.size);
    let centre = shape.position(index);
    let size = [region.size[0].min(SIDE), region.size[1].min(SIDE), 1];
    let origin = std::array::from_fn(|i| {
        centre[i].saturating_sub(size[i] / 2).min(region.size[i] - size[i])
    });
    let window = Region { origin, size };
    Picture {
        width: size[0],
        origin: region.position(shape.index(origin)),
        class,
        cells: (0..window.texels())
            .map(|place| cell(shape.index(window.position(place))))
            .collect(),
    }
}

/// Whether a match of a texel's `bits` somewhere among `texels` is unlikely to be chance.
pub fn is_significant(bits: usize, texels: usize) -> bool {
    const MOST_SEARCHED: usize = 1 << 20;
    texels <= MOST_SEARCHED && bits >= texels.ilog2() as usize + 6
}
