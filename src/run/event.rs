//! What comes back from a pool of workers.

use super::protocol::RawEvidence;
use crate::device::ErrorCode;
use crate::journal::LossRecord;
use crate::outcome::{CLTEST_BUG, Failure, Observation, Outcome, UNEXPLAINED};

pub enum PoolEvent<J> {
    Finished(CaseResult<J>),
    /// A worker is gone. If it died, every case that it was running is in `failed`. Otherwise
    /// `failed` holds the cases that hung or lost the context, and `concurrent` the others that
    /// were running.
    WorkerLost {
        failed: Vec<CaseResult<J>>,
        concurrent: Vec<J>,
    },
    /// The board, or a worker on it, was lost. The pool runs its cases again.
    Loss(LossRecord),
    /// Something went wrong that no case can be blamed for.
    Warning(String),
}

/// How a worker was lost.
pub enum WorkerFailure {
    /// With this exit status.
    Died(String),
    Hung,
    /// cltest's own code panicked in it.
    Panicked(String),
    /// It sent a message that makes no sense.
    Corrupt(String),
    /// It could not make a context or a queue.
    Unusable(String),
}

/// A case that ran.
pub struct CaseResult<J> {
    pub job: J,
    pub observation: Observation,
    pub evidence: Option<RawEvidence>,
    /// Whether it crashed, hung, or failed and left its context unusable.
    pub is_fatal: bool,
    /// Whether it has taken the board down twice, and so needs no rerun.
    pub is_confirmed: bool,
    /// Whether cltest itself is at fault. No overlay's rule may then accept the failure.
    pub is_cltest_bug: bool,
    /// Unless it passed, the last cases that its worker finished before it.
    pub preceded_by: Vec<String>,
}

pub fn may_have_lost_context(observation: &Observation) -> bool {
    let mut causes = observation.failure.iter().flat_map(|failure| &failure.causes);
    causes.any(|cause| ErrorCode::may_lose_context(cause))
}

/// The reason to give for a failure that is cltest's own.
pub fn cltest_bug(what: &str) -> String {
    format!("{CLTEST_BUG}: {what}")
}

/// The failure to record in place of a pass that judged no sample. `None` for any other result.
pub fn reject_empty_pass(observation: &Observation) -> Option<Observation> {
    if observation.outcome != Outcome::Pass || observation.samples > 0 {
        return None;
    }
    let failure = Failure { causes: vec![UNEXPLAINED.to_owned()], ..Failure::default() };
    let bare = Observation::bare(Outcome::Fail, cltest_bug("the case judged nothing"));
    Some(Observation { seconds: observation.seconds, failure: Some(Box::new(failure)), ..bare })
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
    fn a_pass_that_judged_nothing_is_a_failure() {
        let pass = |samples| Observation { samples, ..Observation::bare(Outcome::Pass, "") };
        assert_eq!(reject_empty_pass(&pass(1)), None);
        assert_eq!(reject_empty_pass(&pass(0)).unwrap().outcome, Outcome::Fail);
    }
}
