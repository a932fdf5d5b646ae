//! When the parts of a run with a time budget end.

use std::time::{Duration, Instant};

/// No case starts after this share of the budget.
const LAST_START: f64 = 0.92;
/// Running cases and reruns are waited for until this share. So a hang has time to show as one.
const END: f64 = 1.07;
/// A case that is cut off after this many seconds may hang. Half of a short budget is enough too,
/// down to the second figure.
const LONGEST_CASE: [f64; 2] = [3.0, 1.0];

#[derive(Clone, Copy)]
pub struct TimeBudget {
    pub started: Instant,
    pub length: Duration,
}

impl TimeBudget {
    /// `None` if no clock counts that far.
    fn at(self, share: f64) -> Option<Instant> {
        self.started
            .checked_add(Duration::try_from_secs_f64(self.length.as_secs_f64() * share).ok()?)
    }

    pub fn end(self) -> Option<Instant> {
        self.at(END)
    }

    pub fn last_start(self) -> Option<Instant> {
        self.at(LAST_START)
    }

    pub fn is_spent(self) -> bool {
        self.last_start().is_some_and(|last| Instant::now() >= last)
    }

    /// Whether a case that was cut off after `seconds` must not pass for one that was not reached.
    pub fn may_hang(self, seconds: f64) -> bool {
        seconds > (self.length.as_secs_f64() / 2.0).clamp(LONGEST_CASE[1], LONGEST_CASE[0])
    }
}
