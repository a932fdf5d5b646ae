//! What a case's commands share: handles, queues, events, host memory and scratch buffers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::take;
use std::rc::Rc;

use crate::command::constants::{
    self, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE,
};
use crate::command::{Argument, Block, Call, Command, Handle, HandleKind, Span, cl};
use crate::kernel::Source;
use crate::ops::Setting;
use crate::plan::interface::{RecordingError, UploadFrom};
use crate::plan::value::{MemFlag, MemFlags};
use crate::program::{Array, Queue, Step, StepData, StepId};
use crate::reference::Region;

/// How many scratch buffers are kept for reuse.
const MOST_SCRATCH: usize = 8;
/// Past this many blocks that await their commands, waiting is better than holding the memory.
const MOST_RETIRED: usize = 3;

/// The call that makes a context for the device, beside the shared one.
pub fn create_context(context: Handle) -> Call {
    cl::clCreateContext(Argument::Null, 1, Argument::AddressOf(Handle::DEVICE)).creating(context)
}

/// A command buffer that holds one launch, whose arguments can be updated.
pub struct UpdatedLaunch {
    pub grid: Region,
    pub buffer: Handle,
    /// Where the launch's `cl_mutable_command_khr` is.
    pub command: Span,
    /// What each argument is, as C.
    pub arguments: Vec<String>,
}

/// What earlier steps have made.
#[derive(Default)]
pub struct Resources {
    /// Objects and samplers, by their IDs.
    pub(super) handles: HashMap<usize, Handle>,
    pub(super) queues: BTreeMap<Queue, Handle>,
    /// Each with its program, and the place of its `CL_KERNEL_WORK_GROUP_SIZE`.
    pub(super) kernels: Vec<(Rc<Source>, [Handle; 2], Span)>,
    /// Where unchanged arguments are not set again: what each of a kernel's was last set to, as C.
    pub(super) arguments: HashMap<Handle, HashMap<usize, String>>,
    /// The context in which objects are created, if it is not the shared one.
    pub(super) own_context: Option<Handle>,
    /// In a sequence: the scratch buffer that holds a kernel's result until its check, and its size.
    pub(super) on_device: HashMap<StepId, (Handle, usize)>,
    /// In a sequence: the buffers that kernels only read, with their contents.
    pub(super) inputs: Vec<(Rc<Array>, Handle)>,
    /// What to release at the end of a sequence.
    pub(super) until_end: Vec<Handle>,
    /// The command buffer that is being recorded, and where each of its steps' sync points is.
    pub(super) recording: Option<(Handle, HashMap<StepId, Span>)>,
    /// The command buffers whose launches are updated, until an object is released.
    pub(super) updated: Vec<UpdatedLaunch>,
    /// Each with its image.
    pub(super) mappings: HashMap<StepId, [Handle; 2]>,
    /// In a sequence: the host memory of each step that uses mapped memory, with its mapping and buffer.
    pub(super) mapped_memory: BTreeMap<StepId, (Span, [Handle; 2])>,
    /// The host memory that an object uses, by its ID.
    pub(super) host_memory: HashMap<usize, Span>,
    /// Where each step left its result. For timestamps, also the function behind each event.
    pub results: HashMap<StepId, (Block, Vec<&'static str>)>,
    /// The events whose timestamps have not been asked for, with their functions.
    pub(super) timed: Vec<(Handle, &'static str)>,
    /// The last event of each step that has one, with its queue unless it is a user event.
    pub(super) events: BTreeMap<StepId, (Handle, Option<Handle>)>,
    /// The queues on which a command may still use host memory.
    pub(super) busy: BTreeSet<Handle>,
    /// Blocks to free once no queue is busy.
    pub(super) retired: Vec<Block>,
    /// Whether there has been a tested step, and whether a result has been checked since.
    pub(super) has_tested: bool,
    pub(super) has_checked: bool,
    /// Free scratch buffers, each with its queue and its size.
    scratch: Vec<((Handle, usize), Handle)>,
    last_number: usize,
}

/// Collects the commands of one step.
pub struct Encoder<'a> {
    pub step: &'a Step,
    pub data: &'a StepData,
    pub setting: &'a Setting,
    pub resources: &'a mut Resources,
    pub commands: Vec<Command>,
    /// The events and kernels to release when the step ends.
    pub unneeded: Vec<Handle>,
}

impl Encoder<'_> {
    /// A number for a new block or handle.
    pub const fn number(&mut self) -> usize {
        self.resources.last_number += 1;
        self.resources.last_number
    }

    pub fn call(&mut self, mut call: Call) {
        if let Some(context) = self.resources.own_context.filter(|_| call.get("context").is_some())
        {
            call = call.with("context", context);
        }
        if let Some(&Argument::Handle(queue)) = call.get("queue") {
            self.resources.busy.retain(|&busy| busy != queue || !call.drains_queue());
            self.resources.busy.extend(call.pending_access().map(|_| queue));
        }
        self.commands
            .push(Command::Call(Call { overwrites_arguments: self.step.is_in_sequence(), ..call }));
    }

    pub fn release(&mut self, handle: Handle) {
        self.commands.extend(Call::release(handle).map(Command::Call));
    }

    /// The step's queue, which is created if it is new.
    pub fn queue(&mut self) -> Handle {
        if let Some(&queue) = self.resources.queues.get(&self.step.queue) {
            return queue;
        }
        let properties = constants::flags([
            (self.step.queue.is_profiling, CL_QUEUE_PROFILING_ENABLE),
            (self.step.queue.is_out_of_order, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        ]);
        let queue = Handle(HandleKind::Queue, self.number());
        let call = cl::clCreateCommandQueue(Handle::DEVICE, properties).creating(queue);
        self.commands.push(Command::Prepare { call, is_reusable: true });
        self.resources.queues.insert(self.step.queue, queue);
        queue
    }

    /// Makes a call on the step's queue, after its wait list. In a `Record`, it records it.
    pub fn enqueue(&mut self, call: Call) {
        let call = Call { is_on_new_thread: self.step.is_on_new_thread, ..call };
        if self.resources.recording.is_some() {
            return self.record_command(&call);
        }
        if self.step.recording != RecordingError::None {
            return self.attempt_recording(&call);
        }
        let (step, queue) = (self.step, self.queue());
        let awaited = Vec::from_iter(step.after.iter().map(|id| self.resources.events[id]));
        // Another queue's event may never complete unless that queue is flushed.
        let others = awaited.iter().filter_map(|&(_, other)| other).filter(|&other| other != queue);
        BTreeSet::from_iter(others).into_iter().for_each(|other| self.call(cl::clFlush(other)));
        let mut call = if call.get("queue").is_some() { call.with("queue", queue) } else { call };
        if !awaited.is_empty() {
            let list = Argument::handles("cl_event[]", awaited.iter().map(|&(event, _)| event));
            call = call.with("waits", awaited.len()).with("wait_list", list);
        }
        // Cases that block pass no event, and the others do, so that drivers are tested both ways.
        if step.has_event || step.queue.is_profiling || !step.is_blocking && !step.is_in_sequence()
        {
            let event = Handle(HandleKind::Event, self.number());
            if step.queue.is_profiling {
                self.resources.timed.push((event, call.function.name));
            } else if !step.has_event {
                self.unneeded.push(event);
            }
            self.resources.events.insert(step.id, (event, Some(queue)));
            call = call.with("event", Argument::AddressOf(event));
        }
        self.call(call);
    }

    /// A block `may_be_pinned` if the case is not about the transfer that uses it.
    pub fn allocate(&mut self, bytes: usize, alignment: usize, may_be_pinned: bool) -> Span {
        let (block, is_pinned) = (Block(self.number()), may_be_pinned && self.setting.pins(bytes));
        self.commands.push(Command::Allocate { block, bytes, alignment, is_pinned });
        block.span(0, bytes)
    }

    /// Whether a transfer that only prepares or checks the step's work may take a GPU's fast path: texels are
    /// pinned, and a read does not block, since a driver may keep every other thread out while one does.
    /// That waits until a case's first result has been checked, so that each case tests the plain path too.
    pub fn takes_fast_path(&self, bytes: usize) -> bool {
        let step = self.step;
        let has_own_path = !step.is_blocking
            || step.upload_from != UploadFrom::Ordinary
            || step.is_in_sequence()
            || step.is_attempt;
        !has_own_path && self.resources.has_checked && self.setting.pins(bytes)
    }

    /// A new block that holds `byte` throughout.
    pub fn filled(&mut self, bytes: usize, alignment: usize, byte: u8) -> Span {
        let span = self.allocate(bytes, alignment, false);
        self.commands.push(Command::Set(span, byte));
        span
    }

    pub fn set_result(&mut self, block: Block) {
        self.resources.results.insert(self.step.id, (block, Vec::new()));
    }

    /// Frees a block once no queued command can use it. A sequence keeps all, since it may not wait.
    pub fn retire(&mut self, block: Block) {
        if self.step.is_in_sequence() {
            return;
        }
        self.resources.retired.push(block);
        if self.resources.busy.is_empty() || self.resources.retired.len() > MOST_RETIRED {
            self.wait();
        }
    }

    /// Makes host memory safe to look at. After blocking commands it makes no call, so that one
    /// which returned too early is caught.
    pub fn wait(&mut self) {
        take(&mut self.resources.busy).into_iter().for_each(|queue| self.call(cl::clFinish(queue)));
        self.commands.extend(self.resources.retired.drain(..).map(Command::Free));
    }

    /// A buffer of at least this size, which is not under test, and its size.
    pub fn take_scratch(&mut self, bytes: usize) -> (Handle, usize) {
        let (queue, is_reusable) = (self.queue(), bytes <= self.setting.launch_bytes());
        let bytes = if is_reusable { bytes.next_power_of_two().max(1 << 16) } else { bytes };
        if let Some(position) = self.resources.scratch.iter().rposition(|it| it.0 == (queue, bytes))
        {
            return (self.resources.scratch.remove(position).1, bytes);
        }
        let buffer = Handle(HandleKind::Buffer, self.number());
        let call = cl::clCreateBuffer(0, bytes, Argument::Null).creating(buffer);
        self.commands.push(Command::Prepare { call, is_reusable });
        (buffer, bytes)
    }

    /// Releases a handle at the end of the sequence. What an attempt makes may not exist.
    pub fn keep_until_end(&mut self, handle: Handle) {
        self.resources.until_end.extend((!self.step.is_attempt).then_some(handle));
    }

    /// A scratch buffer with these bytes, for one step of a sequence. No command fills it, since
    /// that would wait in place of the step's own.
    pub fn buffer_from(&mut self, host: Span, flags: MemFlags) -> Handle {
        let buffer = Handle(HandleKind::Buffer, self.number());
        let call = cl::clCreateBuffer(
            constants::mem_flags(flags.with(MemFlag::CopyHostPtr)),
            host.bytes,
            host,
        );
        self.commands.push(Command::Prepare { call: call.creating(buffer), is_reusable: false });
        self.commands.push(Command::Free(host.block));
        self.keep_until_end(buffer);
        buffer
    }

    /// The queue is in order, so its next command may use the buffer at once.
    pub fn return_scratch(&mut self, (mut buffer, bytes): (Handle, usize)) {
        if bytes <= self.setting.launch_bytes() {
            let queue = self.queue();
            self.resources.scratch.push(((queue, bytes), buffer));
            if self.resources.scratch.len() <= MOST_SCRATCH {
                return;
            }
            buffer = self.resources.scratch.remove(0).1;
        }
        if self.step.is_in_sequence() { self.keep_until_end(buffer) } else { self.release(buffer) }
    }
}
