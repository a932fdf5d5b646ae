//! The cases that wait for a worker, grouped by kernel.
//!
//! Each worker must build a kernel for itself, and a build costs as much as hundreds of cases. So
//! a kernel goes to one worker, and to a second only when that would end the run sooner.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::protocol::WorkerId;

/// Seconds from starting a worker to its first case, roughly.
const START_SECONDS: f64 = 0.25;
/// A kernel none of whose cases was taken for this many seconds is shared, whatever that costs.
const STALL_SECONDS: f64 = 2.0;
/// How many kernels a worker builds ahead of need. It keeps only so many programs.
const MOST_AHEAD: usize = 16;

/// A case that needs this many bytes takes long, and may find no room once the workers have grown.
pub const LARGE_CASE: u64 = 192 << 20;

/// Where the order is kept: a worker has one build under way for so many of its threads.
const THREADS_PER_BUILD: usize = 4;

/// A case, with what scheduling needs to know of it.
pub struct QueuedCase<J> {
    pub job: J,
    pub key: u64,
    pub memory: u64,
}

/// A worker that asks for a case.
#[derive(Clone, Copy)]
pub struct Requester {
    pub worker: WorkerId,
    pub threads: usize,
    /// Whether the case would start at once, not wait behind another.
    pub has_idle_thread: bool,
    /// How many of its cases have to build a kernel.
    pub builds: usize,
    /// Whether the worker is yet to be started.
    pub is_new: bool,
    /// The most memory that the case may need.
    pub free_memory: u64,
}

pub struct CaseQueue<J> {
    kernels: Vec<KernelQueue<J>>,
    positions: HashMap<u64, usize>,
    /// The positions of the kernels that have cases.
    active: BTreeSet<usize>,
    waiting: usize,
    /// How many cases there have been.
    pushed: usize,
    /// When a worker last asked for a case.
    now: f64,
    /// Whether cases start in the order in which they came, as far as their kernels allow.
    pub keeps_order: bool,
}

struct KernelQueue<J> {
    /// Each with its number among all that came.
    entries: VecDeque<(usize, QueuedCase<J>)>,
    assignments: Vec<Assignment>,
    /// When a case was last taken.
    last_taken: f64,
    /// The seconds of the latest case that had to build.
    build: f64,
    /// The count and the total seconds of the cases that did not.
    timed: (f64, f64),
}

struct Assignment {
    worker: WorkerId,
    threads: usize,
    built: bool,
}

/// How suitable a kernel's next case is for a worker, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    /// Another worker has the kernel, but sharing it would end the run sooner.
    Helping,
    Unclaimed,
    /// The thread would wait for a build that its worker has begun. That is better than beginning
    /// another, since a driver may build only one kernel at a time.
    Building,
    Built,
    /// No worker has the kernel, and one thread should build it while the others run cases.
    BuildAhead,
}

impl<J> Default for CaseQueue<J> {
    fn default() -> Self {
        Self {
            kernels: Vec::new(),
            positions: HashMap::new(),
            active: BTreeSet::new(),
            waiting: 0,
            pushed: 0,
            now: 0.0,
            keeps_order: false,
        }
    }
}

impl<J> CaseQueue<J> {
    pub fn len(&self) -> usize {
        self.waiting
    }

    pub fn push(&mut self, entry: QueuedCase<J>) {
        let position = *self.positions.entry(entry.key).or_insert_with(|| {
            let (entries, assignments) = Default::default();
            self.kernels.push(KernelQueue {
                entries,
                assignments,
                last_taken: 0.0,
                build: 0.0,
                timed: (0.0, 0.0),
            });
            self.kernels.len() - 1
        });
        let kernel = &mut self.kernels[position];
        kernel.entries.push_back((self.pushed, entry));
        if self.active.insert(position) && self.keeps_order {
            // A kernel that had no cases has not stalled.
            kernel.last_taken = self.now;
        }
        (self.waiting, self.pushed) = (self.waiting + 1, self.pushed + 1);
    }

    /// The best case for a worker at the time `now`, and whether it has yet to build the kernel.
    pub fn take(&mut self, requester: Requester, now: f64) -> Option<(QueuedCase<J>, bool)> {
        self.now = now;
        let (priority, position) =
            if self.keeps_order { self.oldest(requester) } else { self.best(requester) }?;
        let kernel = &mut self.kernels[position];
        if matches!(priority, Priority::BuildAhead | Priority::Unclaimed | Priority::Helping) {
            kernel.assignments.push(Assignment {
                worker: requester.worker,
                threads: requester.threads,
                built: false,
            });
        }
        kernel.last_taken = now;
        let (_, entry) = kernel.entries.pop_front()?;
        if kernel.entries.is_empty() {
            kernel.entries.shrink_to_fit();
            self.active.remove(&position);
        }
        self.waiting -= 1;
        Some((entry, priority != Priority::Built))
    }

    /// The kernel that makes the best use of the worker, as its position.
    fn best(&self, requester: Requester) -> Option<(Priority, usize)> {
        let builds_ahead = requester.threads > 1 && self.should_build_ahead(requester.worker);
        let ranked = self.active.iter().rev().filter_map(|&position| {
            Some((self.kernels[position].priority(requester, builds_ahead, self.now)?, position))
        });
        ranked.max_by_key(|&(priority, position)| {
            // Among equals the longest queue goes first, so that short ones are left to fill the end. But
            // several threads finish their short ones first, which keeps room for building ahead.
            let length = self.kernels[position].entries.len() as isize;
            let is_shortest_first = requester.threads > 1 && priority == Priority::Built;
            let is_large = self.kernels[position].entries[0].1.memory >= LARGE_CASE;
            (is_large, priority, if is_shortest_first { -length } else { length })
        })
    }

    /// The kernel of the oldest case that is the worker's to run. The worker gets nothing until it has
    /// the memory for that and, if it needs a build, an idle thread. So no later case overtakes it. But
    /// a driver may build one kernel at a time, so most threads are kept for kernels that are built.
    fn oldest(&self, requester: Requester) -> Option<(Priority, usize)> {
        let idle = Requester { has_idle_thread: true, free_memory: u64::MAX, ..requester };
        let may_build = requester.builds < requester.threads.div_ceil(THREADS_PER_BUILD);
        let ranked = self.active.iter().filter_map(|&position| {
            let priority = self.kernels[position].priority(idle, false, self.now)?;
            // An only thread gains nothing by passing a build, and its order would depend on timing.
            (requester.threads == 1
                || priority == Priority::Built
                || may_build && priority != Priority::Building)
                .then_some((priority, position))
        });
        let oldest = ranked.min_by_key(|&(_, position)| self.kernels[position].entries[0].0);
        oldest.filter(|&(priority, position)| {
            self.kernels[position].entries[0].1.memory <= requester.free_memory
                && (requester.has_idle_thread || priority == Priority::Built)
        })
    }

    /// Whether a worker should start on another kernel: its own are all built, and it has few of
    /// them.
    fn should_build_ahead(&self, worker: WorkerId) -> bool {
        let assignments =
            self.active.iter().flat_map(|&position| &self.kernels[position].assignments);
        let own: Vec<_> = assignments.filter(|assignment| assignment.worker == worker).collect();
        own.len() < MOST_AHEAD && own.iter().all(|assignment| assignment.built)
    }

    /// Records that the worker has built the kernel, and updates the kernel's timings.
    pub fn finished(&mut self, worker: WorkerId, key: u64, had_to_build: bool, seconds: f64) {
        let kernel = &mut self.kernels[self.positions[&key]];
        for assignment in &mut kernel.assignments {
            assignment.built |= assignment.worker == worker;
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
            kernel.assignments.retain(|assignment| assignment.worker != worker);
        }
    }

    /// Empties it, and returns its jobs in the order in which they came.
    pub fn drain(&mut self) -> impl Iterator<Item = J> {
        let old =
            std::mem::replace(self, Self { keeps_order: self.keeps_order, ..Self::default() });
        let mut entries = Vec::from_iter(old.kernels.into_iter().flat_map(|kernel| kernel.entries));
        entries.sort_by_key(|&(number, _)| number);
        entries.into_iter().map(|(_, entry)| entry.job)
    }
}

impl<J> KernelQueue<J> {
    fn priority(&self, requester: Requester, builds_ahead: bool, now: f64) -> Option<Priority> {
        if self.entries.front()?.1.memory > requester.free_memory {
            return None;
        }
        match self.assignments.iter().find(|assignment| assignment.worker == requester.worker) {
            Some(Assignment { built: true, .. }) => Some(Priority::Built),
            None if builds_ahead && self.assignments.is_empty() => Some(Priority::BuildAhead),
            _ if !requester.has_idle_thread => None,
            Some(_) => Some(Priority::Building),
            None if self.assignments.is_empty() => Some(Priority::Unclaimed),
            None => self.needs_help(requester, now).then_some(Priority::Helping),
        }
    }

    fn needs_help(&self, requester: Requester, now: f64) -> bool {
        let threads: usize = self.assignments.iter().map(|assignment| assignment.threads).sum();
        let (count, seconds) = self.timed;
        let left = self.entries.len() as f64 * seconds / count.max(1.0) / threads as f64;
        let delay = self.build + if requester.is_new { START_SECONDS } else { 0.0 };
        left > delay || now - self.last_taken > STALL_SECONDS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue(kernels: &[(u64, usize)]) -> CaseQueue<()> {
        let mut queue = CaseQueue::default();
        for &(key, cases) in kernels {
            (0..cases).for_each(|_| queue.push(QueuedCase { job: (), key, memory: 10 }));
        }
        queue
    }

    fn idle(worker: WorkerId) -> Requester {
        Requester {
            worker,
            threads: 1,
            has_idle_thread: true,
            builds: 0,
            is_new: false,
            free_memory: 10,
        }
    }

    fn key(queue: &mut CaseQueue<()>, requester: Requester, now: f64) -> Option<u64> {
        queue.take(requester, now).map(|(entry, _)| entry.key)
    }

    #[test]
    fn one_thread_builds_the_next_kernel_while_the_others_work() {
        for (threads, expected) in [(4, [1, 2]), (1, [2, 2])] {
            let (mut queue, requester) =
                (queue(&[(1, 3), (2, 9)]), Requester { threads, ..idle(1) });
            assert_eq!([(); 2].map(|()| key(&mut queue, requester, 0.0)), [Some(2); 2]);
            queue.finished(1, 2, true, 0.2);
            assert_eq!([(); 2].map(|()| key(&mut queue, requester, 0.2)), expected.map(Some));
        }
    }

    #[test]
    fn several_threads_finish_the_shortest_built_kernel_first() {
        let (mut queue, requester) =
            (queue(&[(1, 9), (2, 3)]), Requester { threads: 4, ..idle(1) });
        for kernel in [1, 2] {
            assert_eq!(key(&mut queue, requester, 0.0), Some(kernel));
            queue.finished(1, kernel, true, 0.2);
        }
        assert_eq!([(); 3].map(|()| key(&mut queue, requester, 0.4)), [2, 2, 1].map(Some));
    }

    #[test]
    fn only_cases_of_a_built_kernel_queue_behind_a_busy_thread() {
        let mut queue = queue(&[(1, 3), (2, 2)]);
        let busy = Requester { has_idle_thread: false, ..idle(1) };
        assert_eq!(key(&mut queue, idle(1), 0.0), Some(1));
        assert_eq!(key(&mut queue, busy, 0.0), None);
        queue.finished(1, 1, true, 0.2);
        assert_eq!(key(&mut queue, busy, 0.2), Some(1));
    }

    #[test]
    fn a_second_worker_builds_a_kernel_only_if_that_ends_the_run_sooner() {
        for (cases, expected) in [(100, None), (1000, Some(1))] {
            let mut queue = queue(&[(1, cases)]);
            key(&mut queue, idle(1), 0.0);
            assert_eq!(key(&mut queue, idle(2), 0.0), None);
            queue.finished(1, 1, true, 0.2);
            queue.finished(1, 1, false, 0.001);
            assert_eq!(key(&mut queue, idle(2), 0.3), expected);
        }
    }

    #[test]
    fn a_kernel_passes_on_when_its_worker_stalls_or_dies() {
        let mut queue = queue(&[(1, 5)]);
        key(&mut queue, idle(1), 0.0);
        assert_eq!(key(&mut queue, idle(2), 1.0), None);
        assert_eq!(key(&mut queue, idle(2), 3.0), Some(1));
        assert_eq!(key(&mut queue, idle(3), 3.0), None);
        [1, 2].into_iter().for_each(|worker| queue.forget(worker));
        assert_eq!(key(&mut queue, idle(3), 3.0), Some(1));
    }

    #[test]
    fn a_queue_that_keeps_its_order_lets_no_case_of_a_built_kernel_overtake() {
        let mut queue = queue(&[(1, 1), (2, 1), (1, 5)]);
        queue.keeps_order = true;
        assert_eq!(key(&mut queue, idle(1), 0.0), Some(1));
        queue.finished(1, 1, true, 0.2);
        assert_eq!(key(&mut queue, Requester { has_idle_thread: false, ..idle(1) }, 0.2), None);
        assert_eq!([(); 2].map(|()| key(&mut queue, idle(1), 0.2)), [Some(2), Some(1)]);
    }

    #[test]
    fn in_order_an_only_thread_lets_no_case_overtake_one_that_awaits_a_build() {
        let mut queue = queue(&[(1, 1), (2, 2), (1, 1)]);
        queue.keeps_order = true;
        assert_eq!(key(&mut queue, idle(1), 0.0), Some(1));
        queue.finished(1, 1, true, 0.2);
        assert_eq!(key(&mut queue, idle(1), 0.2), Some(2));
        assert_eq!(
            key(&mut queue, Requester { has_idle_thread: false, builds: 1, ..idle(1) }, 0.2),
            None
        );
    }

    #[test]
    fn in_order_the_threads_that_may_not_build_run_built_kernels() {
        let mut queue = queue(&[(1, 1), (2, 1), (3, 1), (1, 1)]);
        queue.keeps_order = true;
        let with = |builds| Requester { threads: 4, builds, ..idle(1) };
        assert_eq!(key(&mut queue, with(0), 0.0), Some(1));
        queue.finished(1, 1, true, 0.2);
        assert_eq!(
            [0, 1, 1, 0].map(|builds| key(&mut queue, with(builds), 0.2)),
            [Some(2), Some(1), None, Some(3)]
        );
    }

    #[test]
    fn in_order_a_small_case_does_not_keep_the_memory_from_a_large_one() {
        let mut queue = queue(&[(1, 1)]);
        queue.keeps_order = true;
        queue.push(QueuedCase { job: (), key: 2, memory: 1 });
        assert_eq!(key(&mut queue, Requester { free_memory: 9, ..idle(1) }, 0.0), None);
        assert_eq!(key(&mut queue, idle(1), 0.0), Some(1));
    }

    #[test]
    fn a_large_case_goes_first_if_it_fits() {
        for (free_memory, expected) in [(LARGE_CASE, 2), (LARGE_CASE - 1, 1)] {
            let mut queue = queue(&[(1, 5)]);
            queue.push(QueuedCase { job: (), key: 2, memory: LARGE_CASE });
            assert_eq!(key(&mut queue, Requester { free_memory, ..idle(1) }, 0.0), Some(expected));
        }
    }

    #[test]
    fn a_case_waits_for_memory() {
        let mut queue = queue(&[(1, 1)]);
        assert_eq!(key(&mut queue, Requester { free_memory: 9, ..idle(1) }, 0.0), None);
        assert_eq!(key(&mut queue, idle(1), 0.0), Some(1));
    }
}
