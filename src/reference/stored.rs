//! The codes that a write or a copy may leave in one channel. \[C: Conversion Rules\]

use super::accepted::distance;
use super::channel::Channel;
use super::channel_type::Encoding;
use super::float::{half_rte, half_rtz, srgb_encode};
use super::{Allowed, Cause, HalfRounding, Judgement, Model, Note};

/// An inclusive run of [`Channel::ordinal`]s.
type OrdinalRange = [i64; 2];

/// The two zeros of a floating-point channel.
const ZEROS: OrdinalRange = [-1, 0];

const HALF_INFINITY: i64 = 0x7C00;

/// The codes that one stored channel may hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stored {
    channel: Channel,
    preferred: i64,
    span: OrdinalRange,
    /// Also right: a flushed zero, or the NaNs of the other sign.
    other: Option<OrdinalRange>,
    disputed: Option<(Note, OrdinalRange)>,
}

impl Stored {
    /// The code that the specification prefers.
    pub fn preferred(&self) -> u32 {
        self.channel.code(self.preferred)
    }

    /// Judges the code that a device stored.
    pub fn judge(&self, code: u32) -> Judgement {
        let ordinal = self.channel.ordinal(code);
        let holds = |[first, last]: OrdinalRange| (first..=last).contains(&ordinal);
        match self.disputed {
            _ if holds(self.span) || self.other.is_some_and(holds) => Judgement::Accepted,
            Some((note, span)) if holds(span) => Judgement::Noted(note),
            _ => Judgement::Rejected,
        }
    }

    /// The lowest and the highest code that is not rejected, if there is none between them.
    pub(crate) fn either(&self) -> Option<[u32; 2]> {
        let others = self.other.into_iter().chain(self.disputed.map(|(_, span)| span));
        let ends = others.fold(self.span, |[low, high], it| [low.min(it[0]), high.max(it[1])]);
        (ends[1] - ends[0] <= 1).then(|| ends.map(|end| self.channel.code(end)))
    }

    /// How far the value of `code` lies outside those of the accepted codes, as a kernel reads them.
    pub(crate) fn error(&self, code: u32) -> f64 {
        if self.judge(code) != Judgement::Rejected {
            return 0.0;
        }
        let value = |code| self.channel.value(code, &Model::default());
        distance(value(code), self.span.map(|end| value(self.channel.code(end))))
    }

    /// The codes that are not rejected, as inclusive runs of bit patterns.
    pub(crate) fn runs(&self) -> Vec<[u32; 2]> {
        let spans = [Some(self.span), self.other, self.disputed.map(|(_, span)| span)];
        let by_sign = |[first, last]: OrdinalRange| [[first, last.min(-1)], [first.max(0), last]];
        let halves = spans.into_iter().flatten().flat_map(by_sign);
        let codes = halves
            .filter(|[first, last]| first <= last)
            .map(|span| span.map(|end| self.channel.code(end)));
        codes.map(|[a, b]| [a.min(b), a.max(b)]).collect()
    }

    pub(crate) fn show(&self) -> String {
        let show =
            |span: OrdinalRange| match span.map(|end| self.channel.show(self.channel.code(end))) {
                [first, last] if first == last => first,
                [first, last] => format!("{first}..{last}"),
            };
        match self.other.map(show) {
            Some(other) if other != show(self.span) => format!("{} or {other}", show(self.span)),
            _ => show(self.span),
        }
    }
}

impl Channel {
    /// The code as a plan writes it.
    pub fn show(self, code: u32) -> String {
        let number = self.number(code);
        if self.is_float() { format!("{:?}", number as f32) } else { number.to_string() }
    }

    const fn only(self, ordinal: i64) -> Stored {
        Stored {
            channel: self,
            preferred: ordinal,
            span: [ordinal; 2],
            other: None,
            disputed: None,
        }
    }

    /// This code alone or, for a NaN, any NaN. `found` only selects the sign of that.
    pub(crate) fn exactly(self, code: u32, found: u32) -> Stored {
        let is_nan = self.is_float() && self.number(code).is_nan();
        if is_nan { self.moved(code, found) } else { self.only(self.ordinal(code)) }
    }

    /// Any code at all.
    pub fn anything(self) -> Stored {
        let half = i64::from(self.mask() / 2);
        let span = if self.is_float() { [-half - 1, half] } else { self.range() };
        Stored { span, ..self.only(0) }
    }

    /// The NaNs of a floating-point channel, positive and negative.
    const fn nans(self) -> [OrdinalRange; 2] {
        let (infinity, last) =
            if self.bits == 16 { (HALF_INFINITY, 0x7FFF) } else { (0x7F80_0000, 0x7FFF_FFFF) };
        [[infinity + 1, last], [-1 - last, -2 - infinity]]
    }

    /// What the channel may hold after `code` was copied into it or left alone. A copy need not be
    /// bit-exact, but it must keep the value. `found` only selects the sign of an accepted NaN.
    pub fn moved(self, code: u32, found: u32) -> Stored {
        let same = self.only(self.ordinal(code));
        let [lowest, _] = self.range();
        match self.encoding {
            Encoding::Snorm if same.preferred <= lowest + 1 => {
                Stored { span: [lowest, lowest + 1], ..same }
            }
            _ if self.number(code).is_nan() => {
                let nans = self.nans()[usize::from(self.ordinal(found) < 0)];
                Stored { disputed: Some((Note::NanBitsChanged, nans)), ..same }
            }
            _ => same,
        }
    }

    /// What a write may store, given the values that its `input` may have.
    pub fn write_any(self, input: Allowed, model: &Model) -> Stored {
        let preferred = self.write(input.preferred(), model);
        let hull = |low: f32, high: f32| {
            let [first, last] = [low, high].map(|end| self.write(end.to_bits(), model));
            Stored { span: [first.span[0], last.span[1]], disputed: first.disputed, ..preferred }
        };
        match input {
            Allowed::Range(low, high) => {
                hull(if low == 0.0 { -0.0 } else { low }, if high == 0.0 { 0.0 } else { high })
            }
            Allowed::FlushableRange(low, high) => {
                Stored { other: Some(hull(-0.0, 0.0).span), ..hull(low, high) }
            }
            Allowed::Flushable(..) => Stored { other: Some(hull(-0.0, 0.0).span), ..preferred },
            Allowed::Bits(_) | Allowed::AnyNan => preferred,
        }
    }

    /// What a write of the component with these `bits` may store.
    pub fn write(self, bits: u32, model: &Model) -> Stored {
        let x = f32::from_bits(bits);
        match self.encoding {
            Encoding::Signed => self.write_integer((bits as i32).into(), model),
            Encoding::Unsigned => self.write_integer(bits.into(), model),
            Encoding::Half | Encoding::Float if x.is_nan() => {
                let [span, negative] = self.nans();
                Stored { span, other: Some(negative), ..self.only(span[1]) }
            }
            Encoding::Float => {
                Stored { other: x.is_subnormal().then_some(ZEROS), ..self.only(self.ordinal(bits)) }
            }
            Encoding::Half => self.write_half(x, model),
            Encoding::Unorm | Encoding::Snorm | Encoding::Srgb | Encoding::Fixed14 => {
                self.write_normalized(x, model)
            }
        }
    }

    fn write_integer(self, x: i64, model: &Model) -> Stored {
        if x > i32::MAX.into() && self.bits < 32 && model.has(Cause::HugeNotSaturated) {
            return self.anything();
        }
        let [lowest, highest] = self.range();
        self.only(if model.has(Cause::NoSaturation) {
            self.ordinal(self.code(x))
        } else {
            x.clamp(lowest, highest)
        })
    }

    fn write_half(self, x: f32, model: &Model) -> Stored {
        let codes = match model.limits.half_rounding {
            _ if x.is_infinite() && model.has(Cause::InfinityLost) => [half_rte(x) - 1; 2],
            _ if model.has(Cause::RoundingMode) => [half_rtz(x); 2],
            HalfRounding::Any => [half_rte(x), half_rtz(x)],
            HalfRounding::Rte => [half_rte(x); 2],
            HalfRounding::Rtz => [half_rtz(x); 2],
        };
        let [a, b] = codes.map(|code| self.ordinal(code.into()));
        let underflows = x != 0.0 && codes[1] & 0x7C00 == 0;
        let error = i64::from(x.is_finite() && model.has(Cause::WritePrecision));
        let span =
            [(a.min(b) - error).max(-1 - HALF_INFINITY), (a.max(b) + error).min(HALF_INFINITY)];
        Stored { span, other: underflows.then_some(ZEROS), ..self.only(a) }
    }

    /// The code that `x` would have if codes were not whole.
    fn scale(self, x: f64, model: &Model) -> f64 {
        match self.encoding {
            Encoding::Srgb if !model.has(Cause::SrgbNotEncoded) => 255.0 * srgb_encode(x),
            Encoding::Fixed14 => (x + 1.0) * 16384.0,
            _ => x * self.range()[1] as f64,
        }
    }

    fn write_normalized(self, x: f32, model: &Model) -> Stored {
        let [lowest, highest] = self.range();
        let scaled = self.scale(if x.is_nan() { 0.0 } else { x.into() }, model);
        let target = scaled.clamp(lowest as f64, highest as f64);
        if scaled != target && x.is_finite() && model.has(Cause::NoSaturation) {
            let wrapped = self.ordinal(self.code(scaled.round_ties_even() as i64));
            let near = Stored { span: [wrapped - 1, wrapped + 1], ..self.only(wrapped) };
            return if scaled.abs() < f64::from(1 << 22) { near } else { self.anything() };
        }
        if scaled.abs() >= f64::from(i32::MAX) && model.has(Cause::HugeNotSaturated) {
            return self.anything();
        }
        let error = if model.has(Cause::WritePrecision) { 1.0 } else { model.limits.write_codes };
        let (preferred, bounds) =
            match model.has(Cause::RoundingMode) && !model.has(Cause::WritePrecision) {
                // The 0.01 allows for rounding in the device's multiplication.
                true => (target.trunc(), [(target - 0.01).trunc(), (target + 0.01).trunc()]),
                false => {
                    (target.round_ties_even(), [(target - error).ceil(), (target + error).floor()])
                }
            };
        let mut span = bounds.map(|bound| (bound as i64).clamp(lowest, highest));
        // Only for sRGB do the language and the environment agree on NaN and infinity.
        let is_defined = x.is_finite() || self.encoding == Encoding::Srgb && !model.fills;
        let mut disputed = (!is_defined).then_some((Note::NonFiniteWrite, [lowest, highest]));
        // The two lowest SNORM codes both mean -1, but the formula gives only one of them.
        if self.encoding == Encoding::Snorm && x <= -1.0 {
            if x < -1.0 && (model.fills || model.has(Cause::SnormSaturatesEarly)) {
                span = [lowest, lowest + 1];
            }
            disputed = disputed.or(Some((Note::SnormLowestCode, [lowest; 2])));
        }
        Stored { channel: self, preferred: preferred as i64, span, other: None, disputed }
    }
}
