//! Host memory. It lies between guard pages, so that a driver that strays far from a block crashes,
//! unless it is the driver's own.

use std::ffi::c_void;
use std::ptr;

use cl3::command_queue::enqueue_map_buffer;
use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, create_buffer};
use opencl3::event::Event;
use region::{Allocation, Protection};

use super::{Called, Session};
use crate::ops::launch_bytes;

/// Larger blocks go back to the system when they are freed.
const LARGEST_KEPT: usize = 4 << 20;

enum Pages {
    Guarded(Allocation),
    /// A buffer that stays mapped for good. A GPU reaches it directly, whereas its driver copies
    /// other memory for one thread at a time.
    Pinned(*mut u8),
}

pub struct Memory {
    pages: Pages,
    length: usize,
}

impl Memory {
    fn guarded(capacity: usize) -> region::Result<Self> {
        let page = region::page::size();
        let pages = region::alloc(capacity + 2 * page, Protection::NONE)?;
        // SAFETY: the range lies inside the allocation, which nothing else refers to.
        unsafe {
            region::protect(pages.as_ptr::<u8>().add(page), capacity, Protection::READ_WRITE)
        }?;
        Ok(Self { pages: Pages::Guarded(pages), length: 0 })
    }

    fn capacity(&self) -> usize {
        match &self.pages {
            Pages::Guarded(pages) => pages.len() - 2 * region::page::size(),
            Pages::Pinned(_) => self.length,
        }
    }

    /// The driver writes through this pointer.
    pub fn start(&self) -> *mut u8 {
        match &self.pages {
            Pages::Guarded(pages) => {
                pages.as_ptr::<u8>().wrapping_add(region::page::size()).cast_mut()
            }
            Pages::Pinned(start) => *start,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `length` is within the mapped pages, and no queued command is writing them.
        unsafe { std::slice::from_raw_parts(self.start(), self.length) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `bytes`.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.length) }
    }
}

/// Blocks for reuse: fresh pages cost a fault each.
#[derive(Default)]
pub struct Pool {
    guarded: Vec<Memory>,
    pinned: Vec<*mut u8>,
}

impl Pool {
    pub fn take(&mut self, length: usize) -> region::Result<Memory> {
        let rounded = if length <= LARGEST_KEPT { length.next_power_of_two() } else { length };
        let capacity = rounded.next_multiple_of(region::page::size());
        let block = match self.guarded.iter().rposition(|block| block.capacity() == capacity) {
            Some(position) => self.guarded.remove(position),
            None => Memory::guarded(capacity)?,
        };
        Ok(Memory { length, ..block })
    }

    /// A pinned block, if `length` fits one and the driver has one to give.
    pub fn take_pinned(
        &mut self,
        length: usize,
        session: &Session,
        queue: *mut c_void,
    ) -> Option<Memory> {
        if length > launch_bytes(&session.setting) {
            return None;
        }
        let start = self.pinned.pop().or_else(|| pin(session, queue).ok())?;
        Some(Memory { pages: Pages::Pinned(start), length })
    }

    pub fn give(&mut self, block: Memory) {
        match block.pages {
            Pages::Pinned(start) => self.pinned.push(start),
            Pages::Guarded(_) => self.guarded.push(block),
        }
        while self.guarded.iter().map(Memory::capacity).sum::<usize>() > 3 * LARGEST_KEPT {
            self.guarded.remove(0);
        }
    }
}

/// Has the driver allocate host memory for one launch's colours, and maps it.
fn pin(session: &Session, queue: *mut c_void) -> Called<*mut u8> {
    let (flags, bytes, mut start) =
        (CL_MEM_ALLOC_HOST_PTR, launch_bytes(&session.setting), ptr::null_mut());
    // SAFETY: there is no host pointer.
    let buffer = session.call("clCreateBuffer", &(flags, bytes), || unsafe {
        create_buffer(session.context.get(), flags, bytes, ptr::null_mut())
    })?;
    let mode = CL_MAP_READ | CL_MAP_WRITE;
    // SAFETY: every pointer outlives the call.
    let event = session.call("clEnqueueMapBuffer", &bytes, || unsafe {
        enqueue_map_buffer(queue, buffer, true.into(), mode, 0, bytes, &mut start, 0, ptr::null())
    })?;
    drop(Event::new(event));
    Ok(start.cast())
}
