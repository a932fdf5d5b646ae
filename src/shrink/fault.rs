//! What a smaller case must still show.

use std::fmt;

use crate::outcome::{Observation, Outcome, UNEXPLAINED, WRONG_TEXEL};
use crate::reference::Causes;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Cause(String),
    Crash,
    Hang,
}

impl Fault {
    /// Whether a wrong value is seen to be another texel's depends on the data, so
    /// [`WRONG_TEXEL`] and [`UNEXPLAINED`] are one fault.
    pub fn named(name: &str) -> Self {
        match name {
            "crash" => Self::Crash,
            "timeout" => Self::Hang,
            WRONG_TEXEL => Self::Cause(UNEXPLAINED.into()),
            cause => Self::Cause(cause.into()),
        }
    }

    /// Every fault that an observation shows.
    pub fn all(observation: &Observation) -> Vec<Self> {
        let causes = observation.failure.iter().flat_map(|failure| &failure.causes);
        match observation.outcome {
            Outcome::Crash => vec![Self::Crash],
            Outcome::Timeout => vec![Self::Hang],
            _ => causes.map(|cause| Self::named(cause)).collect(),
        }
    }

    pub fn is_among(&self, causes: Causes) -> bool {
        causes.iter().any(|cause| *self == Self::named(cause.name()))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Cause(cause) => cause,
            Self::Crash => Outcome::Crash.name(),
            Self::Hang => Outcome::Timeout.name(),
        })
    }
}
