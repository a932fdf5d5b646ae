//! `tolerance`: changes to the limits of acceptance.

use super::node::Node;
use super::problem::{Parsed, Problems, Site};
use crate::reference::{HalfRounding, Limits};

/// A limit that is a number.
pub struct Limit {
    pub name: &'static str,
    pub about: &'static str,
    pub whole: bool,
    /// The strictest and the loosest that a plan may set.
    pub ends: [f64; 2],
    get: fn(&Limits) -> f64,
    set: fn(&mut Limits, f64),
}

/// The [`Limit`] for a field of [`Limits`].
macro_rules! limit {
    (@whole u32) => { true };
    (@whole f64) => { false };
    ($field:ident: $type:ident, $ends:expr, $about:literal) => {
        Limit {
            name: stringify!($field),
            about: $about,
            whole: limit!(@whole $type),
            ends: $ends,
            get: |limits| limits.$field as f64,
            set: |limits, number| limits.$field = number as $type,
        }
    };
}

#[rustfmt::skip]
pub const LIMITS: [Limit; 5] = [
    limit!(linear_weight_bits: u32, [30.0, 1.0],  "Each filtered axis adds an error of 2^-bits of the taps' spread."),
    limit!(linear_codes:       f64, [0.0, 1e6],   "A linear result may be off by this many steps of the format."),
    limit!(coord_bits:         u32, [30.0, 1.0],  "Under a linear filter, a normalized coordinate may be off by 2^-bits of the axis."),
    limit!(nearest_texels:     f64, [0.0, 0.999], "Under a nearest filter, a normalized coordinate may be off by this many texels."),
    limit!(write_codes:        f64, [0.5, 0.6],   "The error of a normalized write. The specification sets it: it cannot be loosened."),
];

pub const HALF_ROUNDING: &str = "half_rounding";

impl Limit {
    /// The lowest and highest value.
    pub fn range(&self) -> [f64; 2] {
        let [strictest, loosest] = self.ends;
        [strictest.min(loosest), strictest.max(loosest)]
    }

    fn read(&self, node: &Node) -> Parsed<f64> {
        let (number, [low, high]) = (node.number()?, self.range());
        if (low..=high).contains(&number) && (!self.whole || number.fract() == 0.0) {
            return Ok(number);
        }
        let kind = if self.whole { "a whole number" } else { "a number" };
        Err(node.expected(format!("{kind} from {low} to {high}")).help(self.about))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    /// For each of [`LIMITS`].
    numbers: [Option<(f64, Site)>; LIMITS.len()],
    half_rounding: Option<HalfRounding>,
}

impl Tolerance {
    pub(super) fn read(node: &Node) -> Parsed<Self> {
        let mut problems = Problems::default();
        let keys = [&LIMITS.map(|limit| limit.name)[..], &[HALF_ROUNDING]].concat();
        let fields = node.fields(&keys, &mut problems);
        let numbers = LIMITS.map(|limit| {
            fields
                .read(limit.name, &mut problems, |node| Ok((limit.read(node)?, node.site.clone())))
        });
        let modes = HalfRounding::ALL.iter().map(|&mode| (mode.name(), mode)).collect();
        let half_rounding =
            fields.read(HALF_ROUNDING, &mut problems, |node| node.word("rounding mode", modes));
        problems.or(Self { numbers, half_rounding })
    }

    pub fn apply(&self, limits: &mut Limits) {
        for (limit, number, _) in self.changes() {
            (limit.set)(limits, number);
        }
        limits.half_rounding = self.half_rounding.unwrap_or(limits.half_rounding);
    }

    /// Each limit that is looser than its default, in words.
    pub fn loosened(&self) -> impl Iterator<Item = String> {
        self.changes().filter_map(|(limit, number, site)| {
            let (default, [strictest, loosest]) = ((limit.get)(&Limits::default()), limit.ends);
            ((number - default) * (loosest - strictest) > 0.0).then(|| {
                format!("{} = {number} in place of {default} ({})", limit.name, site.origin())
            })
        })
    }

    fn changes(&self) -> impl Iterator<Item = (&Limit, f64, &Site)> {
        let pairs = LIMITS.iter().zip(&self.numbers);
        pairs.filter_map(|(limit, set)| set.as_ref().map(|(number, site)| (limit, *number, site)))
    }

    /// The TOML table that makes the default limits into `limits`.
    pub fn table(limits: &Limits) -> toml::Table {
        let default = Limits::default();
        let changed = LIMITS.iter().filter(|limit| (limit.get)(limits) != (limit.get)(&default));
        let mut table = toml::Table::from_iter(changed.map(|limit| {
            let number = (limit.get)(limits);
            (limit.name.into(), if limit.whole { (number as i64).into() } else { number.into() })
        }));
        if limits.half_rounding != default.half_rounding {
            table.insert(HALF_ROUNDING.into(), limits.half_rounding.name().into());
        }
        table
    }
}
