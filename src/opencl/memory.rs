//! Host memory. It lies between guard pages, so that a driver that strays far from a block crashes,
//! unless it is the driver's own.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cl3::command_queue::enqueue_map_buffer;
use cl3::memory::{
    CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, create_buffer,
    set_mem_object_destructor_callback,
};
use opencl3::event::Event;
use region::{Allocation, Protection};

use super::{Called, Session};
use crate::ops::launch_bytes;

/// Larger blocks go back to the system when they are freed.
const LARGEST_KEPT: usize = 4 << 20;

/// Pages that are unmapped when they are dropped, which a driver's callback may do on any thread.
struct Mapping {
    _pages: Allocation,
}

// SAFETY: nothing is done with it but dropping it, and any thread may unmap pages.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

enum Pages {
    /// The driver holds a reference too, while one of its objects uses them.
    Guarded(Arc<Mapping>),
    /// A buffer that stays mapped for good. A GPU reaches it directly, whereas its driver copies
    /// other memory for one thread at a time.
    Pinned,
}

pub struct Memory {
    pages: Pages,
    /// The driver writes through this pointer.
    pub start: *mut u8,
    capacity: usize,
    length: usize,
}

impl Memory {
    fn guarded(capacity: usize, alignment: usize) -> region::Result<Self> {
        let page = region::page::size();
        let step = (page..).step_by(page).find(|step| step.is_multiple_of(alignment));
        let step = step.expect("their product is a common multiple");
        let mut pages = region::alloc(step + capacity + page, Protection::NONE)?;
        let start =
            pages.as_mut_ptr::<u8>().map_addr(|first| (first + page).next_multiple_of(step));
        // SAFETY: the range lies inside the allocation, which nothing else refers to.
        unsafe { region::protect(start, capacity, Protection::READ_WRITE) }?;
        Ok(Self {
            pages: Pages::Guarded(Arc::new(Mapping { _pages: pages })),
            start,
            capacity,
            length: 0,
        })
    }

    /// Keeps the pages until the driver destroys `object`, which may be long after its release.
    pub fn lend_to(&self, object: *mut c_void) -> Result<(), i32> {
        extern "C" fn give_back(_object: *mut c_void, pages: *mut c_void) {
            // SAFETY: it is the reference that `lend_to` made, and the driver calls back once.
            drop(unsafe { Arc::from_raw(pages.cast_const().cast::<Mapping>()) });
        }
        let Pages::Guarded(pages) = &self.pages else { return Ok(()) };
        let pages = Arc::into_raw(Arc::clone(pages)).cast_mut().cast();
        // SAFETY: `object` is alive, and any thread may drop the reference.
        unsafe { set_mem_object_destructor_callback(object, give_back, pages) }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `length` is within the mapped pages, and no queued command is writing them.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `bytes`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }
}

/// Blocks for reuse: fresh pages cost a fault each.
#[derive(Default)]
pub struct Pool {
    guarded: Vec<Memory>,
    pinned: Vec<*mut u8>,
}

impl Pool {
    pub fn take(&mut self, length: usize, alignment: usize) -> region::Result<Memory> {
        let rounded = if length <= LARGEST_KEPT { length.next_power_of_two() } else { length };
        let capacity = rounded.next_multiple_of(region::page::size());
        let fits = |block: &Memory| {
            block.capacity == capacity && block.start.addr().is_multiple_of(alignment)
        };
        let block = match self.guarded.iter().rposition(fits) {
            Some(position) => self.guarded.remove(position),
            None => Memory::guarded(capacity, alignment)?,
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
        Some(Memory { pages: Pages::Pinned, start, capacity: length, length })
    }

    pub fn give(&mut self, block: Memory) {
        match &block.pages {
            Pages::Pinned => self.pinned.push(block.start),
            // The driver still uses them. They are unmapped when it lets go.
            Pages::Guarded(pages) if Arc::strong_count(pages) > 1 => {}
            Pages::Guarded(_) => self.guarded.push(block),
        }
        while self.guarded.iter().map(|block| block.capacity).sum::<usize>() > 3 * LARGEST_KEPT {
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
