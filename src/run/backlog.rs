//! The cases that wait for a worker, grouped by kernel.
//!
//! Each worker must build a kernel for itself, and a build costs as much as hundreds of cases. So
//! a kernel goes to one worker, and to a second only when that would end the run sooner.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::process::WorkerId;

/// Seconds from starting a worker to its first case, roughly.
const START_SECONDS: f64 = 0.25;
/// A kernel none of whose cases was taken for this many seconds is shared, whatever that costs.
const STALL_SECONDS: f64 = 2.0;
/// How many kernels a worker builds ahead of need. It keeps only so many programs.
const MOST_AHEAD: usize = 16;

/// A case, with what scheduling needs to know of it.
pub struct Entry<J> {
    pub job: J,
    pub key: u64,
    pub memory: u64,
}

/// A worker that asks for a case.
#[derive(Clone, Copy)]
pub struct Asker {
    pub worker: WorkerId,
    pub lanes: usize,
    /// Whether the case would start at once, not wait behind another.
    pub has_idle_lane: bool,
    /// Whether the worker is yet to be started.
    pub is_new: bool,
    /// The most memory that the case may need.
    pub room: u64,
}

pub struct Backlog<J> {
    kernels: Vec<Kernel<J>>,
    positions: HashMap<u64, usize>,
    /// The positions of the kernels that have cases.
    active: BTreeSet<usize>,
    waiting: usize,
}

struct Kernel<J> {
    entries: VecDeque<Entry<J>>,
    holders: Vec<Holder>,
    /// When a case was last taken.
    served: f64,
    /// The seconds of the latest case that had to build.
    build: f64,
    /// The count and the total seconds of the cases that did not.
    timed: (f64, f64),
}

struct Holder {
    worker: WorkerId,
    lanes: usize,
    built: bool,
}

/// How much a worker wants a kernel's next case, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Appeal {
    /// Another worker has it, and needs help.
    Shared,
    Unclaimed,
    /// The lane would wait for a build that its worker has begun. That beats beginning another,
    /// since a driver may build one kernel at a time.
    Building,
    Built,
    /// Nobody has it, and one lane should build it while the others work.
    Next,
}

impl<J> Default for Backlog<J> {
    fn default() -> Self {
        Self { kernels: Vec::new(), positions: HashMap::new(), active: BTreeSet::new(), waiting: 0 }
    }
}

impl<J> Backlog<J> {
    pub fn len(&self) -> usize {
        self.waiting
    }

    pub fn push(&mut self, entry: Entry<J>) {
        let position = *self.positions.entry(entry.key).or_insert_with(|| {
            let (entries, holders) = Default::default();
            self.kernels.push(Kernel {
                entries,
                holders,
                served: 0.0,
                build: 0.0,
                timed: (0.0, 0.0),
            });
            self.kernels.len() - 1
        });
        self.kernels[position].entries.push_back(entry);
        self.active.insert(position);
        self.waiting += 1;
    }

    /// The best case for a worker at the time `now`, and whether it has yet to build the kernel.
    pub fn take(&mut self, asker: Asker, now: f64) -> Option<(Entry<J>, bool)> {
        let builds_ahead = asker.lanes > 1 && self.is_running_out(asker.worker);
        // Among equals the longest queue goes first, so that short ones are left to fill the end.
        let ranked = self.active.iter().rev().filter_map(|&position| {
            let kernel = &self.kernels[position];
            Some((kernel.appeal(asker, builds_ahead, now)?, kernel.entries.len(), position))
        });
        let (appeal, _, position) = ranked.max_by_key(|&(appeal, length, _)| (appeal, length))?;

        let kernel = &mut self.kernels[position];
        if matches!(appeal, Appeal::Next | Appeal::Unclaimed | Appeal::Shared) {
            kernel.holders.push(Holder { worker: asker.worker, lanes: asker.lanes, built: false });
        }
        kernel.served = now;
        let entry = kernel.entries.pop_front()?;
        if kernel.entries.is_empty() {
            kernel.entries.shrink_to_fit();
            self.active.remove(&position);
        }
        self.waiting -= 1;
        Some((entry, appeal != Appeal::Built))
    }

    /// Whether a worker is building no kernel that has cases waiting, and has few such.
    fn is_running_out(&self, worker: WorkerId) -> bool {
        let holders = self.active.iter().flat_map(|&position| &self.kernels[position].holders);
        let own: Vec<_> = holders.filter(|holder| holder.worker == worker).collect();
        own.len() < MOST_AHEAD && own.iter().all(|holder| holder.built)
    }

    /// Learns from a finished case.
    pub fn finished(&mut self, worker: WorkerId, key: u64, had_to_build: bool, seconds: f64) {
        let kernel = &mut self.kernels[self.positions[&key]];
        for holder in &mut kernel.holders {
            holder.built |= holder.worker == worker;
        }
        if had_to_build {
            kernel.build = seconds;
        } else {
            kernel.timed = (kernel.timed.0 + 1.0, kernel.timed.1 + seconds);
        }
    }

    /// Frees the kernels of a worker that is gone.
    pub fn forget(&mut self, worker: WorkerId) {
        for kernel in &mut self.kernels {
            kernel.holders.retain(|holder| holder.worker != worker);
        }
    }

    pub fn into_jobs(self) -> impl Iterator<Item = J> {
        self.kernels.into_iter().flat_map(|kernel| kernel.entries).map(|entry| entry.job)
    }
}

impl<J> Kernel<J> {
    fn appeal(&self, asker: Asker, builds_ahead: bool, now: f64) -> Option<Appeal> {
        if self.entries.front()?.memory > asker.room {
            return None;
        }
        match self.holders.iter().find(|holder| holder.worker == asker.worker) {
            Some(Holder { built: true, .. }) => Some(Appeal::Built),
            None if builds_ahead && self.holders.is_empty() => Some(Appeal::Next),
            _ if !asker.has_idle_lane => None,
            Some(_) => Some(Appeal::Building),
            None if self.holders.is_empty() => Some(Appeal::Unclaimed),
            None => self.needs_help(asker, now).then_some(Appeal::Shared),
        }
    }

    fn needs_help(&self, asker: Asker, now: f64) -> bool {
        let lanes: usize = self.holders.iter().map(|holder| holder.lanes).sum();
        let (count, seconds) = self.timed;
        let left = self.entries.len() as f64 * seconds / count.max(1.0) / lanes as f64;
        let delay = self.build + if asker.is_new { START_SECONDS } else { 0.0 };
        left > delay || now - self.served > STALL_SECONDS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn backlog(kernels: &[(u64, usize)]) -> Backlog<()> {
        let mut backlog = Backlog::default();
        for &(key, cases) in kernels {
            (0..cases).for_each(|_| backlog.push(Entry { job: (), key, memory: 10 }));
        }
        backlog
    }

    fn idle(worker: WorkerId) -> Asker {
        Asker { worker, lanes: 1, has_idle_lane: true, is_new: false, room: 10 }
    }

    fn key(backlog: &mut Backlog<()>, asker: Asker, now: f64) -> Option<u64> {
        backlog.take(asker, now).map(|(entry, _)| entry.key)
    }

    #[test]
    fn one_lane_builds_the_next_kernel_while_the_others_work() {
        for (lanes, expected) in [(4, [1, 2]), (1, [2, 2])] {
            let (mut backlog, asker) = (backlog(&[(1, 3), (2, 9)]), Asker { lanes, ..idle(1) });
            assert_eq!([(); 2].map(|()| key(&mut backlog, asker, 0.0)), [Some(2); 2]);
            backlog.finished(1, 2, true, 0.2);
            assert_eq!([(); 2].map(|()| key(&mut backlog, asker, 0.2)), expected.map(Some));
        }
    }

    #[test]
    fn only_cases_of_a_built_kernel_queue_behind_a_busy_lane() {
        let mut backlog = backlog(&[(1, 3), (2, 2)]);
        let busy = Asker { has_idle_lane: false, ..idle(1) };
        assert_eq!(key(&mut backlog, idle(1), 0.0), Some(1));
        assert_eq!(key(&mut backlog, busy, 0.0), None);
        backlog.finished(1, 1, true, 0.2);
        assert_eq!(key(&mut backlog, busy, 0.2), Some(1));
    }

    #[test]
    fn a_second_worker_builds_a_kernel_only_if_that_ends_the_run_sooner() {
        for (cases, expected) in [(100, None), (1000, Some(1))] {
            let mut backlog = backlog(&[(1, cases)]);
            key(&mut backlog, idle(1), 0.0);
            assert_eq!(key(&mut backlog, idle(2), 0.0), None);
            backlog.finished(1, 1, true, 0.2);
            backlog.finished(1, 1, false, 0.001);
            assert_eq!(key(&mut backlog, idle(2), 0.3), expected);
        }
    }

    #[test]
    fn a_kernel_passes_on_when_its_worker_stalls_or_dies() {
        let mut backlog = backlog(&[(1, 5)]);
        key(&mut backlog, idle(1), 0.0);
        assert_eq!(key(&mut backlog, idle(2), 1.0), None);
        assert_eq!(key(&mut backlog, idle(2), 3.0), Some(1));
        assert_eq!(key(&mut backlog, idle(3), 3.0), None);
        [1, 2].into_iter().for_each(|worker| backlog.forget(worker));
        assert_eq!(key(&mut backlog, idle(3), 3.0), Some(1));
    }

    #[test]
    fn a_case_waits_for_room() {
        let mut backlog = backlog(&[(1, 1)]);
        assert_eq!(key(&mut backlog, Asker { room: 9, ..idle(1) }, 0.0), None);
        assert_eq!(key(&mut backlog, idle(1), 0.0), Some(1));
    }
}
