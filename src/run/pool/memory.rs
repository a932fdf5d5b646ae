//! Keeps a run within `--max-memory`: by the estimates of its cases, and by what its processes own.

use std::borrow::Borrow;

use super::WorkerPool;
use crate::case::Case;
use crate::run::worker_state::{USUAL_CASE, WorkerState};

/// The processes are measured at most once in this many seconds.
const MEASURING_SECONDS: f64 = 0.05;
/// Workers are replaced once less than one part in so many of the memory is left.
const RESERVE_PARTS: u64 = 8;

impl<J: Borrow<Case>> WorkerPool<J> {
    /// The memory left for one more case of a worker. Any case may run alone, on workers that have not grown.
    pub(super) fn free_memory(&self, asking: Option<usize>) -> u64 {
        let unowned = self
            .capacity
            .max_memory
            .saturating_sub(self.owned.saturating_add(self.unusual_memory()));
        let unowned = unowned.max(USUAL_CASE);
        if self.is_idle() {
            return if self.workers.iter().any(|it| it.growth().is_some()) {
                unowned
            } else {
                u64::MAX
            };
        }
        let held = self.workers.iter().enumerate().map(|(position, state)| {
            let cases = state.largest_cases(state.threads - usize::from(asking == Some(position)));
            cases.fold(0, u64::saturating_add)
        });
        held.fold(self.capacity.memory, u64::saturating_sub).min(unowned)
    }

    fn unusual_memory(&self) -> u64 {
        self.workers.iter().map(WorkerState::unusual_memory).fold(0, u64::saturating_add)
    }

    /// Measures the processes. Drivers leak, and keep memory that was released, so a worker retires if
    /// little is left.
    pub(super) fn measure_memory(&mut self) {
        if self.now < self.next_measuring && !self.is_idle() {
            return;
        }
        self.next_measuring = self.now + MEASURING_SECONDS;
        let workers = self.workers.iter_mut().map(|state| state.measure(&self.launcher));
        self.owned = workers.sum::<u64>() + self.launcher.own_memory();
        let limit = self.capacity.max_memory - self.capacity.max_memory / RESERVE_PARTS;
        let retiring = self.workers.iter().filter(|state| state.is_retiring);
        let freed = retiring
            .clone()
            .filter_map(WorkerState::growth)
            .fold(self.unusual_memory(), u64::saturating_add);
        let may_merge = self.capacity.may_merge && self.workers.len() > 1 && retiring.count() == 0;
        if self.owned.saturating_sub(freed) > limit && !self.retire_most_grown() && may_merge {
            // The driver itself is too large for so many processes.
            self.limit_workers(self.workers.len() - 1);
        }
    }

    /// Returns whether any worker has grown.
    pub(super) fn retire_most_grown(&mut self) -> bool {
        let grown =
            self.workers.iter_mut().filter(|state| !state.is_retiring && state.growth().is_some());
        grown.max_by_key(|state| state.growth()).map(|state| state.is_retiring = true).is_some()
    }
}
