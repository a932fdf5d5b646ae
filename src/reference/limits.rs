//! The named limits of acceptance.

use serde::{Deserialize, Serialize};

words! {
    /// How a float may become a half.
    #[non_exhaustive]
    pub enum HalfRounding {
        /// Either of the others, value by value.
        Any,
        /// To nearest, ties to even.
        Rte,
        /// Toward zero.
        Rtz,
    }
}

/// How far a result may stray. The first four model hardware where the specification sets no
/// bound; the last two are the specification's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// Each filtered axis adds an error of 2^-bits of the taps' spread.
    pub linear_weight_bits: u32,
    /// A linear result may be off by this many steps of the format at its largest tap.
    pub linear_codes: f64,
    /// Under a linear filter, a normalized coordinate may be off by 2^-bits of the axis.
    pub coord_bits: u32,
    /// Under a nearest filter, a normalized coordinate may be off by this many texels, below 1.
    pub nearest_texels: f64,
    /// The error of a normalized write, in codes, from 0.5 up.
    pub write_codes: f64,
    /// How a write rounds to half.
    pub half_rounding: HalfRounding,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            linear_weight_bits: 8,
            linear_codes: 1.0,
            coord_bits: 21,
            nearest_texels: 0.1,
            write_codes: 0.6,
            half_rounding: HalfRounding::Any,
        }
    }
}
