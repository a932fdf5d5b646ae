//! When the parts of a run with a time budget end.

use std::time::{Duration, Instant};

/// Cases and reruns end at this share of the budget, which leaves time for the summary.
const END: f64 = 0.98;
/// Where failures wait for their rerun, the other cases end at this share.
const RERUNS: f64 = 0.91;
/// A case that is cut off after this share of the budget, and this many seconds, may hang.
const LONGEST_CASE: (f64, f64) = (1.0 / 3.0, 3.0);

#[derive(Clone, Copy)]
pub struct TimeBudget {
    pub started: Instant,
    pub length: Duration,
}

impl TimeBudget {
    /// `None` if no clock counts that far.
    fn at(self, share: f64) -> Option<Instant> {
        self.started.checked_add(self.length.mul_f64(share))
    }

    pub fn end(self) -> Option<Instant> {
        self.at(END)
    }

    pub fn start_of_reruns(self) -> Option<Instant> {
        self.at(RERUNS)
    }

    pub fn is_spent(self) -> bool {
        self.end().is_some_and(|end| Instant::now() >= end)
    }

    /// Whether a case that was cut off after `seconds` must not pass for one that was not reached.
    pub fn may_hang(self, seconds: f64) -> bool {
        seconds > (self.length.as_secs_f64() * LONGEST_CASE.0).max(LONGEST_CASE.1)
    }
}
