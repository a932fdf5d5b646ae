//! One thread's interpreter of commands: its queues, objects and host memory.

use std::collections::HashMap;
use std::ffi::c_void;
use std::mem::take;
use std::ptr;

use cl3::memory::{self, cl_image_desc, cl_image_format};
use cl3::sampler;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::error_codes::CL_OUT_OF_HOST_MEMORY;
use opencl3::event::Event;
use opencl3::kernel::Kernel;

use super::memory::{Memory, Pool};
use super::{Called, Session, named};
use crate::case::Case;
use crate::device::{DeviceType, FormatCodes};
use crate::kernel::Source;
use crate::ops;
use crate::ops::command::{Block, Command, CommandError, Executor, ImageSpec, Object, Pointer};
use crate::outcome::{Evidence, Observation, Outcome};
use crate::reference::{ImageType, Sampler};

/// How many scratch buffers are kept, of those no larger than a launch's.
const MOST_SCRATCH: usize = 8;

/// Past this many unexplained samples, a lane's regressions end early. Measuring them takes about a
/// minute, so a driver that gets everything wrong would otherwise take hours.
const MOST_MEASURED: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Memory,
    /// With its size.
    Scratch(usize),
    Sampler,
}

pub struct Lane<'a> {
    pub(super) session: &'a Session,
    /// Without profiling, and with it once a case needs that.
    queues: Vec<CommandQueue>,
    pub(super) is_profiling: bool,
    pub(super) events: Vec<Event>,
    /// Each with its `CL_KERNEL_WORK_GROUP_SIZE`.
    pub(super) kernels: HashMap<Source, (Kernel, usize)>,
    objects: HashMap<Object, (Kind, *mut c_void)>,
    scratch: Vec<(Kind, *mut c_void)>,
    pub(super) blocks: HashMap<Block, Memory>,
    pool: Pool,
    is_sound: bool,
    /// How many unexplained samples its cases have had.
    unexplained: u64,
}

impl<'a> Lane<'a> {
    pub(super) fn new(session: &'a Session) -> Called<Self> {
        let mut lane = Self {
            session,
            queues: Vec::new(),
            is_profiling: false,
            events: Vec::new(),
            kernels: HashMap::new(),
            objects: HashMap::new(),
            scratch: Vec::new(),
            blocks: HashMap::new(),
            pool: Pool::default(),
            is_sound: true,
            unexplained: 0,
        };
        lane.add_queue(0)?;
        Ok(lane)
    }

    /// Runs and judges a case. A failure comes with evidence.
    pub fn run(&mut self, case: &Case) -> (Observation, Option<Evidence>) {
        let is_brief = self.unexplained > MOST_MEASURED;
        let result = ops::run(case, &self.session.setting, self, is_brief);
        let extent = result.0.failure.as_ref().and_then(|failure| failure.unexplained);
        self.unexplained += extent.map_or(0, |extent| extent.samples);
        // A driver that went ahead with an illegal call may have overrun its own memory.
        self.is_sound &= case.expect_error.is_empty() || result.0.outcome != Outcome::Fail;
        // A case that stopped early leaves commands queued, and objects and memory in use.
        if result.0.outcome == Outcome::Fail || !self.objects.is_empty() || !self.blocks.is_empty()
        {
            self.abandon();
        }
        self.events.clear();
        take(&mut self.blocks).into_values().for_each(|block| self.pool.give(block));
        result
    }

    /// False once the context has failed for good, as a GPU's does after a fault in a kernel.
    pub const fn is_sound(&self) -> bool {
        self.is_sound
    }

    fn add_queue(&mut self, properties: u64) -> Called<()> {
        let create = || CommandQueue::create_default(&self.session.context, properties);
        self.queues.push(self.session.call("clCreateCommandQueue", &properties, create)?);
        Ok(())
    }

    pub(super) fn queue(&self) -> *mut c_void {
        self.queues[usize::from(self.is_profiling)].get()
    }

    pub(super) fn handle(&self, object: Object) -> *mut c_void {
        self.objects[&object].1
    }

    pub(super) fn address(&self, pointer: Pointer) -> *mut c_void {
        self.blocks[&pointer.block].start.wrapping_add(pointer.offset).cast()
    }

    pub(super) fn block_mut(&mut self, block: Block) -> &mut [u8] {
        self.blocks.get_mut(&block).expect("operations use only their own blocks").bytes_mut()
    }

    fn allocate(&mut self, bytes: usize, alignment: usize, is_staging: bool) -> Called<Memory> {
        let (session, queue) = (self.session, self.queue());
        if is_staging
            && session.setting.device.device_type != DeviceType::Cpu
            && let Some(pinned) = self.pool.take_pinned(bytes, session, queue)
        {
            return Ok(pinned);
        }
        let memory = self.pool.take(bytes, alignment);
        named("allocating host memory", memory.map_err(|_| CL_OUT_OF_HOST_MEMORY))
    }

    fn create_buffer(
        &self,
        flags: u64,
        bytes: usize,
        host: Option<Pointer>,
    ) -> Called<*mut c_void> {
        let (context, address) =
            (self.session.context.get(), host.map_or(ptr::null_mut(), |host| self.address(host)));
        // SAFETY: an operation's host memory is large enough, and outlives the buffer if it is used.
        self.session.call("clCreateBuffer", &(flags, bytes, host), || unsafe {
            memory::create_buffer(context, flags, bytes, address)
        })
    }

    fn create_image(&self, spec: &ImageSpec) -> Called<*mut c_void> {
        let FormatCodes(image_channel_order, image_channel_data_type) = spec.format;
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        let description =
            description(spec, spec.buffer.map_or(ptr::null_mut(), |buffer| self.handle(buffer)));
        let (context, address) = (
            self.session.context.get(),
            spec.host.map_or(ptr::null_mut(), |host| self.address(host)),
        );
        // SAFETY: as for a buffer.
        self.session.call("clCreateImage", spec, || unsafe {
            memory::create_image(context, spec.flags, &format, &description, address)
        })
    }

    fn create_sampler(&self, spec: &Sampler) -> Called<*mut c_void> {
        let context = self.session.context.get();
        let [normalized, addressing, filter] = spec.codes();
        match spec.properties() {
            None => self.session.call("clCreateSampler", spec, || {
                sampler::create_sampler(context, normalized, addressing, filter)
            }),
            Some(list) => self.session.call("clCreateSamplerWithProperties", spec, || {
                sampler::create_sampler_with_properties(context, list.as_ptr())
            }),
        }
    }

    fn release(&mut self, object: Object) -> Called<()> {
        let (mut kind, mut handle) =
            self.objects.remove(&object).expect("operations release only their own objects");
        // A queue is in order, so a scratch buffer is free for its next command at once.
        let largest = ops::launch_bytes(&self.session.setting);
        if matches!(kind, Kind::Scratch(bytes) if bytes <= largest) && !self.is_profiling {
            self.scratch.push((kind, handle));
            if self.scratch.len() <= MOST_SCRATCH {
                return Ok(());
            }
            (kind, handle) = self.scratch.remove(0);
        }
        // SAFETY: the handle is ours, and is released once.
        unsafe {
            match kind {
                Kind::Sampler => self
                    .session
                    .call("clReleaseSampler", &object, || sampler::release_sampler(handle)),
                _ => self
                    .session
                    .call("clReleaseMemObject", &object, || memory::release_mem_object(handle)),
            }
        }
    }

    fn keep(&mut self, object: Object, kind: Kind, handle: *mut c_void) {
        self.objects.insert(object, (kind, handle));
    }

    /// Keeps `host` from being reused while `object`, which was made with `flags`, may use it.
    fn lend(&self, object: Object, flags: u64, host: Option<Pointer>) -> Called<()> {
        match host.filter(|_| flags & memory::CL_MEM_USE_HOST_PTR != 0) {
            Some(host) => self.session.call("clSetMemObjectDestructorCallback", &object, || {
                self.blocks[&host.block].lend_to(self.handle(object))
            }),
            None => Ok(()),
        }
    }
}

pub(super) fn blank_description(image: ImageType) -> cl_image_desc {
    cl_image_desc {
        image_type: image.code(),
        image_width: 0,
        image_height: 0,
        image_depth: 0,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    }
}

fn description(spec: &ImageSpec, buffer: *mut c_void) -> cl_image_desc {
    let (
        [image_width, image_height, image_depth, image_array_size],
        [image_row_pitch, image_slice_pitch],
    ) = (spec.lengths, spec.pitches);
    cl_image_desc {
        image_width,
        image_height,
        image_depth,
        image_array_size,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: spec.levels,
        buffer,
        ..blank_description(spec.image)
    }
}

impl Executor for Lane<'_> {
    fn execute(&mut self, command: &Command) -> Result<(), CommandError> {
        match *command {
            Command::Begin { profile } => {
                if profile && self.queues.len() == 1 {
                    self.add_queue(CL_QUEUE_PROFILING_ENABLE)?;
                }
                self.is_profiling = profile;
            }
            Command::Allocate { block, bytes, alignment, is_staging } => {
                let memory = self.allocate(bytes, alignment, is_staging)?;
                self.blocks.insert(block, memory);
            }
            Command::Paint { block, byte } => self.block_mut(block).fill(byte),
            Command::Put { at, rows, bytes } => {
                rows.scatter(bytes, &mut self.block_mut(at.block)[at.offset..])
            }
            Command::Free(block) => {
                self.blocks.remove(&block).into_iter().for_each(|block| self.pool.give(block))
            }
            Command::CreateBuffer { buffer, flags, bytes, host } => {
                self.keep(buffer, Kind::Memory, self.create_buffer(flags, bytes, host)?);
                self.lend(buffer, flags, host)?;
            }
            Command::CreateScratch { buffer, bytes } => {
                let bytes = if bytes <= ops::launch_bytes(&self.session.setting) {
                    bytes.next_power_of_two().max(1 << 16)
                } else {
                    bytes
                };
                let kind = Kind::Scratch(bytes);
                let handle = match self
                    .scratch
                    .iter()
                    .rposition(|&(own, _)| own == kind && !self.is_profiling)
                {
                    Some(position) => self.scratch.remove(position).1,
                    None => self.create_buffer(0, bytes, None)?,
                };
                self.keep(buffer, kind, handle);
            }
            Command::CreateImage { image, ref spec } => {
                self.keep(image, Kind::Memory, self.create_image(spec)?);
                self.lend(image, spec.flags, spec.host)?;
            }
            Command::CreateSampler { object, ref sampler } => {
                self.keep(object, Kind::Sampler, self.create_sampler(sampler)?)
            }
            Command::Release(object) => self.release(object)?,
            Command::Enqueue(ref work) => self.enqueue(work)?,
            Command::Finish => {
                self.session.call("clFinish", &(), || cl3::command_queue::finish(self.queue()))?
            }
            Command::Ask { question, answer } => {
                let value = self.answer(question)?;
                self.block_mut(answer.block)[answer.offset..][..8]
                    .copy_from_slice(&value.to_le_bytes());
            }
            Command::Timestamps(block) => {
                let stamps = self.timestamps()?;
                self.block_mut(block).copy_from_slice(bytemuck::cast_slice(&stamps));
            }
        }
        Ok(())
    }

    fn abandon(&mut self) -> bool {
        self.is_sound &= self.execute(&Command::Finish).is_ok();
        self.events.clear();
        let mut objects: Vec<_> = self.objects.keys().copied().collect();
        objects.sort_by_key(|object| std::cmp::Reverse(object.0));
        for object in objects {
            self.is_sound &= self.release(object).is_ok();
        }
        self.is_sound
    }

    fn bytes(&self, block: Block) -> &[u8] {
        self.blocks[&block].bytes()
    }
}
