//! How much runs at once.

use crate::device::DeviceType;

/// What a worker holds with no case in flight: a driver, its compiler and a context.
const WORKER_BYTES: u64 = 256 << 20;
/// A GPU has a worker for so many jobs, up to [`MOST_GPU_WORKERS`].
const JOBS_PER_GPU_WORKER: usize = 4;
const MOST_GPU_WORKERS: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    /// Cases in flight.
    pub jobs: usize,
    /// Processes.
    pub workers: usize,
    /// The bytes that the cases in flight may hold together.
    pub memory: u64,
    /// The bytes for all processes together.
    pub max_memory: u64,
    /// Whether fewer workers would do, each with more threads.
    pub may_merge: bool,
}

impl Capacity {
    /// Workers get up to half of `max_memory`, and cases the rest.
    pub fn new(jobs: usize, workers: Option<usize>, max_memory: u64) -> Self {
        let affordable = usize::try_from(max_memory / 2 / WORKER_BYTES).unwrap_or(jobs);
        let workers = workers.unwrap_or(affordable).clamp(1, jobs);
        let allowance = (workers as u64 * WORKER_BYTES).min(max_memory / 2);
        Self { jobs, workers, memory: max_memory - allowance, max_memory, may_merge: false }
    }

    /// The capacity that suits a device, unless `workers` is given.
    pub fn for_device(
        device: DeviceType,
        jobs: usize,
        workers: Option<usize>,
        max_memory: u64,
    ) -> Self {
        match (device, workers) {
            (_, Some(_)) => Self::new(jobs, workers, max_memory),
            // A driver may serve one thread of a process at a time, and build one kernel. But a GPU runs
            // one process's kernels at a time, so each process needs several threads to fill its turn.
            (DeviceType::Gpu, None) => {
                let most = (max_memory / WORKER_BYTES).clamp(1, MOST_GPU_WORKERS) as usize;
                let workers = most.min(jobs / JOBS_PER_GPU_WORKER);
                Self { may_merge: true, ..Self::new(jobs, Some(workers), max_memory) }
            }
            // A CPU driver spreads each kernel over the cores itself, and PoCL aborts now and then
            // when two threads launch one kernel. So each worker has one thread.
            (_, None) => {
                let capacity = Self::new(jobs, None, max_memory);
                Self { jobs: capacity.workers, ..capacity }
            }
        }
    }

    /// The threads of one more worker, beside `workers` that have `threads` between them.
    pub fn next_threads(&self, workers: usize, threads: usize) -> Option<usize> {
        (workers < self.workers && threads < self.jobs)
            .then(|| (self.jobs - threads).div_ceil(self.workers - workers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_take_at_most_half_of_the_memory() {
        let shape = |jobs, workers, mib: u64| {
            let capacity = Capacity::new(jobs, workers, mib << 20);
            (capacity.workers, capacity.memory >> 20)
        };
        assert_eq!(shape(16, None, 1024), (2, 512));
        assert_eq!(shape(2, None, 8192), (2, 7680));
        assert_eq!(shape(16, None, 64), (1, 32));
        assert_eq!(shape(4, Some(9), 1024), (4, 512));
    }

    #[test]
    fn only_a_gpu_or_the_user_puts_several_threads_in_a_worker() {
        let shape = |device, workers| {
            let capacity = Capacity::for_device(device, 16, workers, 1 << 30);
            (capacity.workers, capacity.jobs)
        };
        assert_eq!(shape(DeviceType::Gpu, None), (4, 16));
        assert_eq!(shape(DeviceType::Cpu, None), (2, 2));
        assert_eq!(shape(DeviceType::Cpu, Some(4)), (4, 16));
    }

    #[test]
    fn a_gpu_has_the_workers_that_its_jobs_and_memory_allow() {
        let workers = |(jobs, mib): (usize, u64)| {
            Capacity::for_device(DeviceType::Gpu, jobs, None, mib << 20).workers
        };
        assert_eq!(
            [(2, 1024), (8, 1024), (64, 8192), (16, 512), (16, 128)].map(workers),
            [1, 2, 4, 2, 1]
        );
    }

    #[test]
    fn the_threads_add_up_to_the_jobs() {
        let capacity = Capacity::new(7, Some(3), 1 << 30);
        let threads = [(0, 0), (1, 3), (2, 5), (3, 7)].map(|(w, l)| capacity.next_threads(w, l));
        assert_eq!(threads, [Some(3), Some(2), Some(2), None]);
    }
}
