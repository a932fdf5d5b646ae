//! Counts the repetitions of a case that fail.

use crate::outcome::FailureRate;

#[derive(Default)]
pub struct Repetitions {
    /// The one that is running, counted from 1.
    current: u32,
    ran: u32,
    /// Those with any failure.
    failed: Tally,
    /// Those with a failure that the causes of the case's rules do not explain.
    failed_anew: Tally,
}

#[derive(Default)]
struct Tally {
    count: u32,
    first: u32,
    last: u32,
}

impl Tally {
    const fn add(&mut self, repetition: u32) {
        if self.last != repetition {
            self.first = if self.count == 0 { repetition } else { self.first };
            (self.count, self.last) = (self.count + 1, repetition);
        }
    }
}

impl Repetitions {
    /// A repetition may begin several times, once for each of its images.
    pub const fn begin(&mut self, repetition: u32) {
        self.ran += (self.current != repetition) as u32;
        self.current = repetition;
    }

    /// Whether a further failure of the running repetition could change the rate.
    pub const fn is_undecided(&self) -> bool {
        self.failed_anew.last != self.current
    }

    pub const fn fail(&mut self, is_known: bool) {
        self.failed.add(self.current);
        if !is_known {
            self.failed_anew.add(self.current);
        }
    }

    /// A known fault that shows every time must not hide how rare a new one is, so it counts only
    /// where there is no new one.
    pub fn rate(&self) -> Option<FailureRate> {
        let tally = [&self.failed_anew, &self.failed].into_iter().find(|it| it.count > 0)?;
        Some(FailureRate { failed: tally.count, ran: self.ran, first: tally.first })
    }
}
