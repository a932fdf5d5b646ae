//! A case's blocks of host memory. Every use of them is checked.

use std::collections::HashMap;
use std::ffi::c_void;
use std::io::{self, Write};
use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::thread;
use std::time::Duration;

use memmap2::{Mmap, MmapMut};
use opencl3::context::Context;

use super::error::Called;
use super::pages::{Backing, FreeList, Memory, Pages, SpareMemory};
use crate::command::{Argument, Block, Call, Handle, NO_STATUS, Span};

const UNSET: i32 = i32::from_ne_bytes([NO_STATUS; 4]);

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
    /// Each with its length.
    blocks: HashMap<Block, (Memory, usize)>,
    /// The blocks of transfers that may not have ended, each with its queue.
    in_use: Vec<(Block, Handle)>,
    /// What this case has freed. A faulty driver may still write there, so no other case gets it yet.
    freed: FreeList,
    spare: Arc<SpareMemory>,
}

impl HostMemory {
    pub fn new(spare: Arc<SpareMemory>) -> Self {
        Self { freed: spare.empty_list(), spare, ..Self::default() }
    }

    pub fn allocate(&mut self, block: Block, length: usize, alignment: usize) -> Called<()> {
        let memory = self.spare.guarded(&mut self.freed, length, alignment)?;
        self.add(block, memory, length);
        Ok(())
    }

    /// No case is about pinning, so if the driver has no such memory, the block is an ordinary one.
    pub fn allocate_pinned(
        &mut self,
        block: Block,
        length: usize,
        context: &Context,
    ) -> Called<()> {
        match self.spare.pinned(&mut self.freed, length, context) {
            Ok(memory) => self.add(block, memory, length),
            Err(_) => self.allocate(block, length, 1)?,
        }
        Ok(())
    }

    fn add(&mut self, block: Block, memory: Memory, length: usize) {
        assert!(length <= memory.capacity, "{block:?} fits its memory");
        self.blocks.insert(block, (memory, length));
    }

    /// # Safety
    ///
    /// The memory must stay valid for as long as commands name the block.
    pub unsafe fn add_mapping(&mut self, block: Block, start: *mut u8, length: usize) {
        self.add(block, Memory { backing: Backing::Mapping, start, capacity: length }, length);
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
        let (start, capacity) = (pages.as_ptr().cast_mut(), pages.len());
        let backing = Backing::ReadOnly { _pages: pages };
        self.add(block, Memory { backing, start, capacity }, capacity);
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

    pub fn free(&mut self, block: Block) {
        self.assert_idle(block);
        self.freed.keep(self.blocks.remove(&block).expect("a block is freed once").0);
    }

    /// A block whose queue could not be finished is never reused or unmapped.
    pub fn free_all(&mut self) {
        take(&mut self.in_use)
            .iter()
            .for_each(|(block, _)| std::mem::forget(self.blocks.remove(block)));
        let blocks = self.blocks.drain().map(|(_, (memory, _))| memory);
        self.freed.drain().chain(blocks).for_each(|memory| self.spare.give_back(memory));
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
        let Backing::Pages(pages) = &self.blocks[&block].0.backing else {
            panic!("the driver's own memory is not lent to it")
        };
        Arc::into_raw(Arc::clone(pages)).cast()
    }

    pub fn address(&self, Span { block, offset, bytes }: Span) -> *mut u8 {
        let &(ref memory, length) = &self.blocks[&block];
        assert!(
            offset.saturating_add(bytes) <= length,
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
        let (Memory { start, .. }, length) = self.blocks[&block];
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
