//! Host memory that is a mapped buffer. Applications transfer through it because a GPU reaches it
//! directly, so drivers have a path of its own for it.

use std::mem::take;
use std::rc::Rc;

use super::encoder::Encoder;
use crate::command::{Argument, Block, Call, Command, Handle, HandleKind, cl, constants};
use crate::plan::value::{MemFlag, MemFlags};
use crate::program::{MapMode, Step};

impl Encoder<'_> {
    /// Maps a buffer for each of a sequence's steps that needs one. A map between the steps would
    /// wait, and so could repair the state that is under test.
    pub fn map_host_memory(&mut self, steps: &[Rc<Step>]) {
        let flags = constants::mem_flags(MemFlags::default().with(MemFlag::AllocHostPtr));
        for step in steps.iter().filter(|step| step.uses_mapped_memory) {
            let bytes = step.action.transfer().map_or(0, |it| it.layout.block_bytes());
            let [buffer, mapping] =
                [HandleKind::Buffer, HandleKind::Mapping].map(|kind| Handle(kind, self.number()));
            let call = cl::clCreateBuffer(flags.clone(), bytes, Argument::Null).creating(buffer);
            self.commands.push(Command::Prepare { call, is_reusable: false });
            self.keep_until_end(buffer);

            let (mode, block) = (constants::map_flags(MapMode::ReadWrite), Block(self.number()));
            self.enqueue(cl::clEnqueueMapBuffer(buffer, true, mode, 0, bytes).creating(mapping));
            self.commands.push(Command::UseMapping { block, bytes, mapping });
            self.resources.mapped_memory.insert(step.id, (block.span(0, bytes), [mapping, buffer]));
        }
    }

    pub fn unmap_host_memory(&mut self) {
        let (mapped, queue) = (take(&mut self.resources.mapped_memory), self.queue());
        for &(_, [mapping, buffer]) in mapped.values() {
            let call = cl::clEnqueueUnmapMemObject(buffer, mapping);
            self.enqueue(Call { releases: Some(mapping), ..call });
        }
        if !mapped.is_empty() {
            self.call(cl::clFinish(queue));
        }
    }
}
