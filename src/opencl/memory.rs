//! Host memory between guard pages, so that a driver that strays far from a block crashes.

use region::{Allocation, Protection};

/// Larger blocks go back to the system when they are freed.
const LARGEST_KEPT: usize = 4 << 20;

pub struct Guarded {
    pages: Allocation,
    length: usize,
}

impl Guarded {
    fn new(capacity: usize) -> region::Result<Self> {
        let page = region::page::size();
        let pages = region::alloc(capacity + 2 * page, Protection::NONE)?;
        // SAFETY: the range lies inside the allocation, which nothing else refers to.
        unsafe {
            region::protect(pages.as_ptr::<u8>().add(page), capacity, Protection::READ_WRITE)
        }?;
        Ok(Self { pages, length: 0 })
    }

    fn capacity(&self) -> usize {
        self.pages.len() - 2 * region::page::size()
    }

    /// The driver writes through this pointer.
    pub fn start(&self) -> *mut u8 {
        self.pages.as_ptr::<u8>().wrapping_add(region::page::size()).cast_mut()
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
pub struct Pool(Vec<Guarded>);

impl Pool {
    pub fn take(&mut self, length: usize) -> region::Result<Guarded> {
        let rounded = if length <= LARGEST_KEPT { length.next_power_of_two() } else { length };
        let capacity = rounded.next_multiple_of(region::page::size());
        let block = match self.0.iter().rposition(|block| block.capacity() == capacity) {
            Some(position) => self.0.remove(position),
            None => Guarded::new(capacity)?,
        };
        Ok(Guarded { length, ..block })
    }

    pub fn give(&mut self, block: Guarded) {
        self.0.push(block);
        while self.0.iter().map(Guarded::capacity).sum::<usize>() > 3 * LARGEST_KEPT {
            self.0.remove(0);
        }
    }
}
