//! What comes back from a pool of workers.

use super::protocol::RawEvidence;
use crate::device::ErrorCode;
use crate::outcome::{Failure, Observation, Outcome, UNEXPLAINED};

/// Begins the reason of a result that a bug of ours caused.
pub const OWN_FAULT: &str = "a bug in cltest, not in the driver";

pub enum Event<J> {
    Finished(Ran<J>),
    /// A worker was lost. It died, and all that it had in flight is `blamed`; or those cases hung
    /// or lost the context, while the `bystanders` were in flight beside them.
    Incident {
        blamed: Vec<Ran<J>>,
        bystanders: Vec<J>,
    },
    /// Something went wrong that no case can be blamed for.
    Warning(String),
}

/// A case that ran.
pub struct Ran<J> {
    pub job: J,
    pub observation: Observation,
    pub evidence: Option<RawEvidence>,
    /// Whether it crashed, hung, or failed and left its context unusable.
    pub is_fatal: bool,
    /// Unless it passed, the last cases that its worker finished before it.
    pub preceded_by: Vec<String>,
}

pub fn may_have_lost_context(observation: &Observation) -> bool {
    let mut causes = observation.failure.iter().flat_map(|failure| &failure.causes);
    causes.any(|cause| ErrorCode::may_lose_context(cause))
}

pub fn is_own_fault(observation: &Observation) -> bool {
    observation.reason.as_ref().is_some_and(|reason| reason.starts_with(OWN_FAULT))
}

/// Turns a pass that judged nothing into a failure.
pub fn vetted(observation: Observation) -> Observation {
    if observation.outcome != Outcome::Pass || observation.samples > 0 {
        return observation;
    }
    let failure = Failure { causes: vec![UNEXPLAINED.to_owned()], ..Failure::default() };
    let bare = Observation::bare(Outcome::Fail, format!("{OWN_FAULT}: the case judged nothing"));
    Observation { seconds: observation.seconds, failure: Some(Box::new(failure)), ..bare }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_some_errors_end_a_worker() {
        let ends_worker = |code| {
            let causes = vec![ErrorCode(code).to_string()];
            let failure = Some(Box::new(Failure { causes, ..Failure::default() }));
            may_have_lost_context(&Observation { failure, ..Observation::bare(Outcome::Fail, "") })
        };
        assert!([-2, -5, -14, -36, -9999].into_iter().all(ends_worker));
        assert!(![-4, -11, -30].into_iter().any(ends_worker));
    }

    #[test]
    fn a_pass_that_judged_nothing_is_a_failure_of_ours() {
        let pass =
            |samples| Observation { samples, reason: None, ..Observation::bare(Outcome::Pass, "") };
        assert_eq!(vetted(pass(1)), pass(1));
        assert_eq!(vetted(pass(0)).outcome, Outcome::Fail);
        assert!(is_own_fault(&vetted(pass(0))) && !is_own_fault(&pass(1)));
    }
}
