//! Host memory. It lies between guard pages, so that a driver that strays far from a block crashes,
//! unless it is the driver's own. Every use of it is checked.

use std::collections::HashMap;
use std::ffi::c_void;
use std::io::{self, Write};
use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::thread;
use std::time::Duration;

use memmap2::{Mmap, MmapMut};
use region::{Allocation, Protection};

use crate::command::{Argument, Block, Call, Handle, NO_STATUS, Span};

/// Larger blocks go back to the system when they are freed.
const LARGEST_KEPT: usize = 4 << 20;

const UNSET: i32 = i32::from_ne_bytes([NO_STATUS; 4]);

/// Pages that are unmapped when they are dropped, which a driver's callback may do on any thread.
struct Pages {
    _allocation: Allocation,
}

// SAFETY: nothing is done with it but dropping it, and any thread may unmap pages.
unsafe impl Send for Pages {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pages {}

/// Where a block's bytes come from.
enum Backing {
    /// The driver holds a reference too, while one of its objects uses them.
    Pages(Arc<Pages>),
    /// A buffer that stays mapped for good.
    Pinned,
    /// A buffer that the case has mapped, and will unmap.
    Mapping,
    ReadOnly {
        _pages: Mmap,
    },
}

struct Memory {
    backing: Backing,
    start: *mut u8,
    capacity: usize,
    length: usize,
}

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
        let backing = Backing::Pages(Arc::new(Pages { _allocation: pages }));
        Ok(Self { backing, start, capacity, length: 0 })
    }
}

/// The destructor callback for [`HostMemory::share`].
pub unsafe extern "C" fn on_destroyed(_object: *mut c_void, pages: *mut c_void) {
    // SAFETY: it is the reference that `share` made, and the driver calls back once.
    drop(unsafe { Arc::from_raw(pages.cast_const().cast::<Pages>()) });
}

/// The event callback for [`HostMemory::await_status`].
pub unsafe extern "C" fn store_status(_event: *mut c_void, status: i32, to: *mut c_void) {
    // SAFETY: `to` starts a block, whose owner is waiting for this and does nothing else.
    unsafe { AtomicI32::from_ptr(to.cast()) }.store(status, Ordering::Release);
}

/// The destructor callback for [`Argument::StoreOrder`].
pub unsafe extern "C" fn store_order(_object: *mut c_void, to: *mut c_void) {
    // SAFETY: both statuses lie in a block whose owner is waiting for this and does nothing else.
    let [own, next] = [0, 1].map(|at| unsafe { AtomicI32::from_ptr(to.cast::<i32>().add(at)) });
    own.store((next.load(Ordering::Acquire) != UNSET).into(), Ordering::Release);
}

#[derive(Default)]
pub struct HostMemory {
    blocks: HashMap<Block, Memory>,
    /// The blocks of transfers that may not have ended, each with its queue.
    in_use: Vec<(Block, Handle)>,
    /// Blocks for reuse: fresh pages cost a fault each.
    spare: Vec<Memory>,
    /// Free buffers that stay mapped for good. A GPU reaches them directly, whereas its driver
    /// copies other memory for one thread at a time.
    pinned: Vec<Memory>,
}

impl HostMemory {
    pub const fn has_pinned(&self) -> bool {
        !self.pinned.is_empty()
    }

    /// # Safety
    ///
    /// The memory must stay valid for good, and have no other user.
    pub unsafe fn add_pinned(&mut self, start: *mut u8, capacity: usize) {
        self.pinned.push(Memory { backing: Backing::Pinned, start, capacity, length: 0 });
    }

    /// # Safety
    ///
    /// The memory must stay valid for as long as commands name the block.
    pub unsafe fn add_mapping(&mut self, block: Block, start: *mut u8, length: usize) {
        let memory = Memory { backing: Backing::Mapping, start, capacity: length, length };
        self.blocks.insert(block, memory);
    }

    /// Makes a block that cannot be written, with the bytes of another.
    pub fn add_read_only_copy(
        &mut self,
        block: Block,
        from: Block,
        is_file: bool,
    ) -> io::Result<()> {
        let bytes = self.bytes(from);
        let pages = if is_file {
            let mut file = tempfile::tempfile()?;
            file.write_all(bytes)?;
            // SAFETY: the file has no name, so nothing else can change it.
            unsafe { Mmap::map(&file) }?
        } else {
            let mut pages = MmapMut::map_anon(bytes.len())?;
            pages.copy_from_slice(bytes);
            pages.make_read_only()?
        };
        let (start, length) = (pages.as_ptr().cast_mut(), pages.len());
        self.blocks.insert(
            block,
            Memory {
                backing: Backing::ReadOnly { _pages: pages },
                start,
                capacity: length,
                length,
            },
        );
        Ok(())
    }

    pub fn await_status(&self, span: Span) -> i32 {
        // SAFETY: the span is aligned, and only a callback uses it meanwhile.
        let stored = unsafe { AtomicI32::from_ptr(self.address(span).cast()) };
        while stored.load(Ordering::Acquire) == UNSET {
            thread::sleep(Duration::from_micros(20));
        }
        stored.load(Ordering::Acquire)
    }

    pub fn allocate(
        &mut self,
        block: Block,
        length: usize,
        alignment: usize,
        pinned: bool,
    ) -> region::Result<()> {
        let rounded = if length <= LARGEST_KEPT { length.next_power_of_two() } else { length };
        let capacity = rounded.next_multiple_of(region::page::size());
        let fits =
            |it: &Memory| it.capacity == capacity && it.start.addr().is_multiple_of(alignment);
        let memory = match (
            self.pinned.pop_if(|it| pinned && it.capacity >= length),
            self.spare.iter().rposition(fits),
        ) {
            (Some(memory), _) => memory,
            (None, Some(position)) => self.spare.remove(position),
            (None, None) => Memory::guarded(capacity, alignment)?,
        };
        self.blocks.insert(block, Memory { length, ..memory });
        Ok(())
    }

    pub fn free(&mut self, block: Block) {
        self.assert_idle(block);
        self.give_back(block);
        self.trim_spare();
    }

    fn give_back(&mut self, block: Block) {
        let memory = self.blocks.remove(&block).expect("a block is freed once");
        match &memory.backing {
            Backing::Pinned => self.pinned.push(memory),
            Backing::Mapping | Backing::ReadOnly { .. } => {}
            // The driver still uses them. They are unmapped when it lets go.
            Backing::Pages(pages) if Arc::strong_count(pages) > 1 => {}
            Backing::Pages(_) => self.spare.push(memory),
        }
    }

    fn trim_spare(&mut self) {
        let mut bytes: usize = self.spare.iter().map(|it| it.capacity).sum();
        while bytes > 3 * LARGEST_KEPT {
            bytes -= self.spare.remove(0).capacity;
        }
    }

    /// A block whose queue could not be finished is never reused or unmapped.
    pub fn free_all(&mut self) {
        take(&mut self.in_use)
            .iter()
            .for_each(|(block, _)| std::mem::forget(self.blocks.remove(block)));
        Vec::from_iter(self.blocks.keys().copied())
            .into_iter()
            .for_each(|block| self.give_back(block));
        self.trim_spare();
    }

    /// Takes note of what a call that succeeded has started or ended.
    pub fn track(&mut self, call: &Call) {
        let Some(&Argument::Handle(queue)) = call.get("queue") else { return };
        if call.drains_queue() {
            self.in_use.retain(|it| it.1 != queue);
        } else if let Some(span) = call.pending_access() {
            self.in_use.push((span.block, queue));
        }
    }

    pub fn end_transfer(&mut self, block: Block) {
        self.in_use.retain(|it| it.0 != block);
    }

    /// Keeps the block's pages until [`on_destroyed`] is called with the result.
    pub fn share(&self, block: Block) -> *const c_void {
        let Backing::Pages(pages) = &self.blocks[&block].backing else {
            panic!("the driver's own memory is not lent to it")
        };
        Arc::into_raw(Arc::clone(pages)).cast()
    }

    pub fn address(&self, Span { block, offset, bytes }: Span) -> *mut u8 {
        let memory = &self.blocks[&block];
        assert!(
            offset.saturating_add(bytes) <= memory.length,
            "{bytes} bytes at {offset} are outside {block:?}"
        );
        memory.start.wrapping_add(offset)
    }

    fn assert_idle(&self, block: Block) {
        assert!(
            self.in_use.iter().all(|it| it.0 != block),
            "a queued command may still use {block:?}"
        );
    }

    pub fn bytes(&self, block: Block) -> &[u8] {
        self.assert_idle(block);
        let Memory { start, length, .. } = self.blocks[&block];
        // SAFETY: that is the whole block, and no queued transfer uses it.
        unsafe { std::slice::from_raw_parts(start, length) }
    }

    pub fn bytes_mut(&mut self, span: Span) -> &mut [u8] {
        self.assert_idle(span.block);
        // SAFETY: the span is inside its block, and no queued transfer uses that.
        unsafe { std::slice::from_raw_parts_mut(self.address(span), span.bytes) }
    }

    /// The `size_t` at the start of the span.
    pub fn word(&self, span: Span) -> u64 {
        let bytes = &self.bytes(span.block)[span.offset..][..size_of::<usize>()];
        bytemuck::pod_read_unaligned::<usize>(bytes) as u64
    }
}
