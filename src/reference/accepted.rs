//! Acceptance as a value: the results that a conforming device may return for one lookup.

use std::iter::zip;

use super::{Class, Note};

/// A kernel's `(r, g, b, a)`, as bits: `f32` cannot tell large integers apart, nor `==` the zeros.
pub type Color = [u32; 4];

/// What the reference makes of a result, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Judgement {
    /// A conforming device may return it.
    Accepted,
    /// It is right under one reading of the specification.
    Noted(Note),
    /// No conforming device returns it.
    Rejected,
}

impl Judgement {
    pub(crate) fn of(accepted: bool) -> Self {
        if accepted { Self::Accepted } else { Self::Rejected }
    }

    /// The worst of `parts`.
    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().max().unwrap_or(Self::Accepted)
    }
}

/// The values that one component of a read may have.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Allowed {
    /// Exactly these bits.
    Bits(u32),
    /// Any float from the first to the second. Zero has either sign.
    Range(f32, f32),
    /// The bits of a subnormal, or zero. A zero is reported with the note, if there is one.
    Flushable(u32, Option<Note>),
    /// A range of values that are subnormal as halves, or zero, which is reported as
    /// [`Note::SubnormalHalfFlushed`].
    FlushableRange(f32, f32),
    /// Any NaN.
    AnyNan,
}

impl Allowed {
    /// The floats between two exact bounds.
    pub(crate) fn between(low: f64, high: f64) -> Self {
        let (first, last) = (low as f32, high as f32);
        Self::Range(
            if f64::from(first) < low { first.next_up() } else { first },
            if f64::from(last) > high { last.next_down() } else { last },
        )
    }

    /// Judges the component that a kernel saw.
    pub fn judge(self, bits: u32) -> Judgement {
        let float = f32::from_bits(bits);
        match self {
            Self::Flushable(_, Some(note)) if float == 0.0 => Judgement::Noted(note),
            Self::Flushable(own, _) => Judgement::of(bits == own || float == 0.0),
            Self::Bits(own) => Judgement::of(bits == own),
            Self::FlushableRange(..) if float == 0.0 => {
                Judgement::Noted(Note::SubnormalHalfFlushed)
            }
            Self::Range(low, high) | Self::FlushableRange(low, high) => {
                Judgement::of((low..=high).contains(&float))
            }
            Self::AnyNan => Judgement::of(float.is_nan()),
        }
    }

    /// How far a component of this `class` lies outside what is allowed.
    pub(crate) fn error(self, bits: u32, class: Class) -> f64 {
        let got = class.number(bits);
        match self {
            _ if self.judge(bits) != Judgement::Rejected => 0.0,
            Self::Bits(own) | Self::Flushable(own, _) => distance(got, [class.number(own); 2]),
            Self::Range(low, high) | Self::FlushableRange(low, high) => {
                distance(got, [low.into(), high.into()])
            }
            Self::AnyNan => f64::INFINITY,
        }
    }

    /// The bits in the middle of what is allowed.
    pub fn preferred(self) -> u32 {
        match self {
            Self::Bits(bits) | Self::Flushable(bits, _) => bits,
            Self::Range(low, high) | Self::FlushableRange(low, high) => {
                low.midpoint(high).to_bits()
            }
            Self::AnyNan => f32::NAN.to_bits(),
        }
    }

    /// The allowed bit patterns as inclusive runs, the likeliest first.
    pub(crate) fn runs(self) -> Vec<[u32; 2]> {
        const SIGN: u32 = 1 << 31;
        match self {
            Self::Bits(bits) => vec![[bits; 2]],
            Self::Flushable(bits, _) => vec![[bits; 2], [0; 2], [SIGN; 2]],
            Self::FlushableRange(low, high) => {
                [Self::Range(low, high).runs(), Self::Range(0.0, 0.0).runs()].concat()
            }
            Self::AnyNan => vec![[0x7F80_0001, !SIGN], [0xFF80_0001, u32::MAX]],
            Self::Range(low, high) => {
                let run =
                    |ends: [f32; 2], sign| ends.map(|end| end.max(0.0).abs().to_bits() | sign);
                let positive = (high >= 0.0).then(|| run([low, high], 0));
                let negative = (low <= 0.0).then(|| run([-high, -low], SIGN));
                positive.into_iter().chain(negative).collect()
            }
        }
    }

    pub(crate) fn show(self, class: Class) -> String {
        match self {
            Self::Bits(bits) => class.show(bits),
            Self::Range(low, high) if low == high => format!("{low:?}"),
            Self::Range(low, high) => format!("{low:?}..{high:?}"),
            Self::Flushable(bits, _) => format!("{} or 0.0", class.show(bits)),
            Self::FlushableRange(low, high) => format!("{low:?}..{high:?} or 0.0"),
            Self::AnyNan => "NaN".into(),
        }
    }
}

/// How far `value` lies outside a range. NaN is infinitely far from everything.
pub(crate) fn distance(value: f64, [low, high]: [f64; 2]) -> f64 {
    if (low..=high).contains(&value) {
        return 0.0;
    }
    let distance = if value < low { low - value } else { value - high };
    if distance.is_nan() { f64::INFINITY } else { distance }
}

/// One whole colour that a lookup may return.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// What each of `(r, g, b, a)` may be.
    pub components: [Allowed; 4],
    /// Set if the candidate rests on a disputed reading.
    pub note: Option<Note>,
}

impl Candidate {
    fn judge(&self, color: Color) -> Judgement {
        let components = zip(self.components, color).map(|(allowed, bits)| allowed.judge(bits));
        Judgement::all(components.chain(self.note.map(Judgement::Noted)))
    }
}

/// Every result that a conforming device may return for one lookup.
#[derive(Clone, Debug, PartialEq)]
pub struct Accepted(pub(crate) Vec<Candidate>);

impl From<Candidate> for Accepted {
    fn from(candidate: Candidate) -> Self {
        Self(vec![candidate])
    }
}

impl Accepted {
    /// One candidate must explain all four components: red from one texel with green from its
    /// neighbour is a driver bug.
    pub fn judge(&self, color: Color) -> Judgement {
        self.0.iter().map(|candidate| candidate.judge(color)).min().unwrap_or(Judgement::Rejected)
    }

    /// How far the worst component of `color` lies outside the nearest candidate.
    pub(crate) fn error(&self, color: Color, class: Class) -> f64 {
        let error = |candidate: &Candidate| {
            let components = zip(candidate.components, color);
            components.map(|(allowed, bits)| allowed.error(bits, class)).fold(0.0, f64::max)
        };
        self.0.iter().map(error).fold(f64::INFINITY, f64::min)
    }

    /// The candidates, the one that the specification's formulas give first.
    pub fn candidates(&self) -> &[Candidate] {
        &self.0
    }

    /// The middle of the first candidate: to within rounding, what the formulas give.
    pub fn preferred(&self) -> Color {
        self.0[0].components.map(Allowed::preferred)
    }
}
