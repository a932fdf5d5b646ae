//! What a smaller case must still show.

use std::collections::BTreeSet;
use std::fmt;

use crate::case::Case;
use crate::outcome::{Observation, Outcome, UNEXPLAINED, WRONG_TEXEL};
use crate::reference::Cause;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Cause(String),
    Crash,
    Hang,
}

impl Fault {
    /// [`WRONG_TEXEL`] and [`UNEXPLAINED`] count as one fault, since the random data decide which
    /// of them shows. So do the causes that say whose texel a sequence found, since its other steps do.
    pub fn named(name: &str) -> Self {
        match name {
            "crash" => Self::Crash,
            "timeout" => Self::Hang,
            WRONG_TEXEL => Self::Cause(UNEXPLAINED.into()),
            cause if cause.parse().is_ok_and(Cause::is_of_sequences) => {
                Self::Cause(UNEXPLAINED.into())
            }
            cause => Self::Cause(cause.into()),
        }
    }

    /// Every fault that an observation shows.
    pub fn all(observation: &Observation) -> Vec<Self> {
        let causes = observation.failure.iter().flat_map(|failure| &failure.causes);
        match observation.outcome {
            Outcome::Crash => vec![Self::Crash],
            Outcome::Timeout => vec![Self::Hang],
            _ => {
                let mut faults = Vec::from_iter(causes.map(|cause| Self::named(cause)));
                let mut seen = BTreeSet::new();
                faults.retain(|fault| seen.insert(fault.clone()));
                faults
            }
        }
    }

    /// The name that it has in `observation`.
    pub fn shown_in(&self, observation: &Observation) -> String {
        let mut causes = observation.failure.iter().flat_map(|failure| &failure.causes);
        let named = causes
            .find(|it| it.parse().is_ok_and(Cause::is_of_sequences) && Self::named(it) == *self);
        named.cloned().unwrap_or(self.to_string())
    }

    pub fn is_among(&self, causes: &[String]) -> bool {
        causes.iter().any(|cause| *self == Self::named(cause))
    }

    /// `case` with its other faults taken as known, so that its example is of this one. `None` if
    /// `observation` does not show this fault beside another.
    pub fn with_others_known(&self, case: &Case, observation: &Observation) -> Option<Case> {
        let causes = observation.failure.iter().flat_map(|failure| &failure.causes);
        let (own, others): (Vec<_>, Vec<_>) = causes.partition(|it| Self::named(it) == *self);
        let known_causes =
            others.iter().flat_map(|&it| [it.clone(), Self::named(it).to_string()]).collect();
        (!own.is_empty() && !others.is_empty()).then(|| Case { known_causes, ..case.clone() })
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
