//! Where host memory comes from: pages between guard pages, or a buffer that stays mapped. Both are slow
//! to make, so a worker's threads share those that are free.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use memmap2::Mmap;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::CL_OUT_OF_HOST_MEMORY;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, ClMem};
use opencl3::types::CL_BLOCKING;
use region::{Allocation, Protection};

use super::error::{Called, named};

/// Up to this size, capacities are powers of two, so that few are needed.
const LARGEST_ROUNDED: usize = 4 << 20;
/// Pinning takes about as long for any size up to this.
const SMALLEST_PINNED: usize = 256 << 10;

/// Pages that are unmapped when they are dropped, which a driver's callback may do on any thread.
pub struct Pages {
    _allocation: Allocation,
}

// SAFETY: nothing is done with it but dropping it, and any thread may unmap pages.
unsafe impl Send for Pages {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pages {}

/// A buffer that is mapped for as long as it lives. A GPU reaches it directly, whereas its driver
/// copies other memory, row by row and for one thread at a time.
pub struct PinnedBuffer {
    queue: Arc<CommandQueue>,
    buffer: Buffer<u8>,
    mapping: *mut c_void,
}

impl Drop for PinnedBuffer {
    fn drop(&mut self) {
        // SAFETY: no command uses the mapping. No case can be blamed for an error here.
        let unmap =
            unsafe { self.queue.enqueue_unmap_mem_object(self.buffer.get(), self.mapping, &[]) };
        let _ = unmap.and_then(|event| event.wait());
    }
}

/// Where a block's bytes come from.
pub enum Backing {
    /// The driver holds a reference too, while one of its objects uses them.
    Pages(Arc<Pages>),
    Pinned {
        _buffer: PinnedBuffer,
    },
    /// A buffer that the case has mapped, and will unmap.
    Mapping,
    ReadOnly {
        _pages: Mmap,
    },
}

pub struct Memory {
    pub backing: Backing,
    pub start: *mut u8,
    pub capacity: usize,
}

// SAFETY: it owns the bytes at `start`, and any thread may use a driver's objects.
unsafe impl Send for Memory {}

impl Memory {
    fn guarded(capacity: usize, alignment: usize) -> region::Result<Self> {
        let page = region::page::size();
        let step = (page..).step_by(page).find(|step| step.is_multiple_of(alignment));
        let step = step.expect("their product is a common multiple");
        // On Windows, pages that start without access are only reserved, and cannot be given any.
        let mut pages = region::alloc(step + capacity + page, Protection::READ_WRITE)?;
        let start =
            pages.as_mut_ptr::<u8>().map_addr(|first| (first + page).next_multiple_of(step));
        let whole = pages.as_mut_ptr_range::<u8>();
        for guard in [whole.start..start, start.wrapping_add(capacity)..whole.end] {
            // SAFETY: the range lies inside the allocation, which nothing else refers to.
            unsafe {
                region::protect(
                    guard.start,
                    guard.end.addr() - guard.start.addr(),
                    Protection::NONE,
                )
            }?;
        }
        Ok(Self {
            backing: Backing::Pages(Arc::new(Pages { _allocation: pages })),
            start,
            capacity,
        })
    }

    fn pinned(
        capacity: usize,
        context: &Context,
        queue: Arc<CommandQueue>,
    ) -> opencl3::Result<Self> {
        let (mut mapping, access) = (ptr::null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: it takes no host pointer.
        let buffer =
            unsafe { Buffer::create(context, CL_MEM_ALLOC_HOST_PTR, capacity, ptr::null_mut()) }?;
        // SAFETY: the range is the whole buffer.
        unsafe {
            queue.enqueue_map_buffer(&buffer, CL_BLOCKING, access, 0, capacity, &mut mapping, &[])
        }?;
        let backing = Backing::Pinned { _buffer: PinnedBuffer { queue, buffer, mapping } };
        Ok(Self { backing, start: mapping.cast(), capacity })
    }

    const fn is_pinned(&self) -> bool {
        matches!(self.backing, Backing::Pinned { .. })
    }
}

/// Memory that awaits its next use, up to a limit.
#[derive(Default)]
pub struct FreeList {
    /// Oldest first.
    free: Vec<Memory>,
    most_bytes: usize,
}

impl FreeList {
    fn take(&mut self, fits: impl Fn(&Memory) -> bool) -> Option<Memory> {
        self.free.iter().rposition(fits).map(|position| self.free.remove(position))
    }

    /// Keeps `memory` if it can be used again. Returns the oldest that there is no room for.
    pub fn keep(&mut self, memory: Memory) -> Vec<Memory> {
        let is_reusable = match &memory.backing {
            // If the driver still uses them, they are unmapped when it lets go.
            Backing::Pages(pages) => Arc::strong_count(pages) == 1,
            Backing::Pinned { .. } => true,
            Backing::Mapping | Backing::ReadOnly { .. } => false,
        };
        if !is_reusable || memory.capacity > self.most_bytes {
            return vec![memory];
        }
        self.free.push(memory);
        let mut bytes: usize = self.free.iter().map(|it| it.capacity).sum();
        let surplus = self.free.iter().take_while(|it| {
            bytes -= it.capacity;
            bytes + it.capacity > self.most_bytes
        });
        let count = surplus.count();
        self.free.drain(..count).collect()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Memory> {
        self.free.drain(..)
    }
}

/// What a worker's finished cases have freed, for any of its threads.
#[derive(Default)]
pub struct SpareMemory {
    list: Mutex<FreeList>,
    /// Buffers are pinned on a queue of their own, so that no case's commands are waited for.
    pinning_queue: Mutex<Option<Arc<CommandQueue>>>,
}

impl SpareMemory {
    pub fn new(most_bytes: usize) -> Self {
        Self { list: FreeList { free: Vec::new(), most_bytes }.into(), ..Self::default() }
    }

    fn list(&self) -> MutexGuard<'_, FreeList> {
        self.list.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For what one case frees while it runs.
    pub fn empty_list(&self) -> FreeList {
        FreeList { free: Vec::new(), most_bytes: self.list().most_bytes }
    }

    /// Takes from the case's `own` list first. The distance to the guard page follows from `length` alone.
    pub fn guarded(&self, own: &mut FreeList, length: usize, alignment: usize) -> Called<Memory> {
        let rounded = if length <= LARGEST_ROUNDED { length.next_power_of_two() } else { length };
        let capacity = rounded.next_multiple_of(region::page::size());
        let fits = |it: &Memory| {
            !it.is_pinned() && it.capacity == capacity && it.start.addr().is_multiple_of(alignment)
        };
        let spare = own.take(fits).or_else(|| self.list().take(fits));
        let memory = spare.map_or_else(|| Memory::guarded(capacity, alignment), Ok);
        named("allocating host memory", memory.map_err(|_| CL_OUT_OF_HOST_MEMORY))
    }

    pub fn pinned(
        &self,
        own: &mut FreeList,
        length: usize,
        context: &Context,
    ) -> opencl3::Result<Memory> {
        let capacity = length.next_power_of_two().max(SMALLEST_PINNED);
        let fits = |it: &Memory| it.is_pinned() && it.capacity == capacity;
        if let Some(memory) = own.take(fits).or_else(|| self.list().take(fits)) {
            return Ok(memory);
        }
        let mut kept = self.pinning_queue.lock().unwrap_or_else(PoisonError::into_inner);
        let create = || CommandQueue::create_default(context, 0).map(Arc::new);
        let queue = kept.clone().map_or_else(create, Ok)?;
        Memory::pinned(capacity, context, Arc::clone(kept.insert(queue)))
    }

    pub fn give_back(&self, memory: Memory) {
        let surplus = self.list().keep(memory);
        // Other threads need not wait while it is freed.
        drop(surplus);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_memory_is_kept_up_to_the_limit() {
        let (page, spare) = (region::page::size(), SpareMemory::new(6 * region::page::size()));
        let guarded = |length| spare.guarded(&mut spare.empty_list(), length, 1).unwrap();
        let blocks = [4, 2, 1, 8].map(|pages| guarded(pages * page));
        let second = blocks[1].start;
        blocks.into_iter().for_each(|memory| spare.give_back(memory));
        assert_eq!(Vec::from_iter(spare.list().free.iter().map(|it| it.capacity / page)), [2, 1]);
        assert_eq!(guarded(page + 1).start, second);
    }
}
