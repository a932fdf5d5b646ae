//! Carries out one thread's commands on the driver.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use std::{ptr, thread};

use cl3::{kernel::release_kernel, program::release_program};

use super::error::{Called, Unusable, named};
use super::invoke::Variables;
use super::memory::HostMemory;
use super::session::{Owned, Session, SourceCache};
use crate::command::constants::CL_COMPLETE;
use crate::command::{Block, Handle, HandleKind, cl};
use crate::command::{Build, Call, Command, CommandError, DriverError, Executor};
use crate::program::Rows;

/// How many queues and scratch buffers are kept from one case to the next.
const MOST_KEPT: usize = 10;

pub struct DriverExecutor<'a> {
    session: &'a Session,
    variables: Variables,
    /// What earlier cases left for reuse, oldest first, each with the call that made it.
    kept: Vec<(String, HandleKind, u64)>,
    /// That call, for each such handle of this case.
    reusable: HashMap<Handle, String>,
    /// Each with its program.
    kernels: SourceCache<(Arc<Owned>, Owned)>,
}

impl<'a> DriverExecutor<'a> {
    /// Fails if the device cannot have a queue.
    pub fn new(session: &'a Session) -> Result<Self, Unusable> {
        let mut variables = Variables {
            is_traced: session.is_traced,
            platform: session.platform,
            memory: HostMemory::new(Arc::clone(&session.spare)),
            ..Variables::default()
        };
        variables.handles.insert(Handle::CONTEXT, session.context.get() as u64);
        variables.handles.insert(Handle::PLATFORM, session.platform);
        variables.handles.insert(Handle::DEVICE, session.context.default_device() as u64);
        let (kept, reusable, kernels) = Default::default();
        let mut executor = Self { session, variables, kept, reusable, kernels };
        let queue = Handle(HandleKind::Queue, 1);
        executor.reuse(&cl::clCreateCommandQueue(Handle::DEVICE, 0).creating(queue))?;
        executor.release_all()?;
        Ok(executor)
    }

    fn reuse(&mut self, call: &Call) -> Called<()> {
        let (handle, text) = (call.creates.expect("the call creates something"), call.to_string());
        match self.kept.iter().rposition(|kept| kept.0 == text) {
            Some(index) => _ = self.variables.handles.insert(handle, self.kept.remove(index).2),
            None => self.variables.call(call)?,
        }
        self.reusable.insert(handle, text);
        Ok(())
    }

    fn build(&mut self, build: &Build) -> Result<(), CommandError> {
        let (&Build { ref source, program, kernel, .. }, session) = (build, self.session);
        if let Some((own_program, own_kernel)) = self.kernels.get(source) {
            self.variables
                .handles
                .extend([(program, own_program.handle()), (kernel, own_kernel.handle())]);
            return Ok(());
        }
        let built = session.program(source, || {
            let result = build.commands.iter().try_for_each(|command| self.execute(command));
            // SAFETY: the program is new, and nothing else releases it.
            let made = self
                .variables
                .handles
                .remove(&program)
                .map(|it| unsafe { Owned::new(it, release_program) });
            result.map(|()| made.expect("the commands create the program"))
        })?;
        self.variables.handles.insert(program, built.handle());
        self.variables.call(&build.create_kernel())?;
        // SAFETY: as for the program.
        let made = unsafe { Owned::new(self.variables.handles[&kernel], release_kernel) };
        self.kernels.insert(source, (built, made));
        Ok(())
    }

    /// The error of a build comes with its log.
    fn call(&mut self, call: &Call) -> Called<()> {
        self.variables.call(call).map_err(|error| {
            let program = call.built_program().map(|it| self.variables.handles.get(&it));
            let log =
                program.map(|it| it.map(|&it| self.session.build_log(it)).unwrap_or_default());
            DriverError { log, ..error }
        })
    }

    /// Releases or keeps each of the case's handles: command buffers before what they use, and
    /// otherwise the newest first.
    fn release_all(&mut self) -> Called<()> {
        let (variables, mut result) = (&mut self.variables, Ok(()));
        let mut release = |variables: &mut Variables, handle| {
            let released = Call::release(handle).map_or(Ok(()), |call| variables.call(&call));
            result = result.clone().and(released);
            variables.handles.remove(&handle);
        };
        let mut handles = Vec::from_iter(variables.handles.keys().copied().filter(|it| it.1 > 0));
        handles.sort_by_key(|handle| (handle.0 == HandleKind::CommandBuffer, handle.1));
        for handle in handles.into_iter().rev() {
            let Some(text) = self.reusable.remove(&handle) else {
                release(variables, handle);
                continue;
            };
            self.kept.extend(variables.handles.remove(&handle).map(|it| (text, handle.0, it)));
        }
        self.reusable.clear();
        for (_, kind, value) in self.kept.drain(..self.kept.len().saturating_sub(MOST_KEPT)) {
            variables.handles.insert(Handle(kind, 0), value);
            release(variables, Handle(kind, 0));
        }
        result
    }
}

impl Executor for DriverExecutor<'_> {
    fn execute(&mut self, command: &Command) -> Result<(), CommandError> {
        let Variables { handles, memory, .. } = &mut self.variables;
        match *command {
            Command::Prepare { ref call, is_reusable: true } => self.reuse(call)?,
            Command::Call(ref call) | Command::Prepare { ref call, .. } => self.call(call)?,
            Command::Build(ref build) => self.build(build)?,
            Command::RequireWorkGroup { limit, size } if size as u64 > memory.word(limit) => {
                let reason = "the local size is past the kernel's limit of";
                return Err(CommandError::Unsupported(format!("{reason} {}", memory.word(limit))));
            }
            Command::RequireWorkGroup { .. } => {}
            Command::Allocate { block, bytes, alignment, is_pinned: false } => {
                memory.allocate(block, bytes, alignment)?
            }
            Command::Allocate { block, bytes, is_pinned: true, .. } => {
                if self.session.is_traced {
                    let line = format!("pinned_memory({bytes})\n");
                    eprint!("{line}");
                }
                memory.allocate_pinned(block, bytes, &self.session.context)?;
            }
            Command::AllocateStored { block, ref bytes } => {
                let bytes = self.variables.number(bytes) as usize;
                self.variables.memory.allocate(block, bytes, 1)?;
            }
            Command::ReadOnlyCopy { block, from, is_file } => {
                let unsupported = |error| {
                    CommandError::Unsupported(format!("cannot make read-only memory: {error}"))
                };
                memory.add_read_only_copy(block, from.block, is_file).map_err(unsupported)?;
            }
            Command::Text { handle, ref source, is_library } => {
                handles.insert(handle, source.unit(is_library).as_ptr() as u64);
            }
            Command::Skip(ref reason) => return Err(CommandError::Unsupported(reason.clone())),
            Command::UseMapping { block, bytes, mapping } => {
                // SAFETY: the driver has said that the mapping holds these bytes.
                unsafe { memory.add_mapping(block, handles[&mapping] as *mut u8, bytes) }
            }
            Command::AwaitStatus(span) => match memory.await_status(span) {
                0.. => {}
                status => named("the event's callback", Err(status))?,
            },
            Command::Free(block) => memory.free(block),
            Command::Transferred(block) => memory.end_transfer(block),
            Command::Pause(microseconds) => thread::sleep(Duration::from_micros(microseconds)),
            Command::Set(span, byte) => memory.bytes_mut(span).fill(byte),
            Command::Put(span, rows, ref it) => rows.scatter(&it.bytes, memory.bytes_mut(span)),
            Command::CopyMapped { host, rows, mapping, ref pitches, is_write } => {
                let mapping = handles[&mapping] as *mut u8;
                let pitches = pitches.each_ref().map(|pitch| self.variables.number(pitch) as usize);
                let host = self.variables.memory.bytes_mut(host);
                for (ours, theirs) in rows.starts().zip(Rows { pitches, ..rows }.starts()) {
                    let ours = host[ours..][..rows.length].as_mut_ptr();
                    let theirs = mapping.wrapping_add(theirs);
                    let (from, to) = if is_write { (ours, theirs) } else { (theirs, ours) };
                    // SAFETY: the driver has said that the mapping holds these rows. If that was
                    // wrong, this is a worker, whose crash is a result.
                    unsafe { ptr::copy_nonoverlapping(from, to, rows.length) };
                }
            }
            Command::Distance { to, mapping, from } => {
                let distance = handles[&mapping].wrapping_sub(memory.address(from) as u64);
                memory.bytes_mut(to).copy_from_slice(&distance.to_le_bytes());
            }
            Command::ContainsName { to, text, name } => {
                let is_there = String::from_utf8_lossy(memory.bytes_mut(text)).contains(name);
                memory.bytes_mut(to).copy_from_slice(&u64::from(is_there).to_le_bytes());
            }
            Command::Contains { to, words, ref width, ref count, ref value } => {
                let [width, count, value] =
                    [width, count, value].map(|it| self.variables.number(it));
                let (memory, width) = (&mut self.variables.memory, width as usize);
                let mut words = memory.bytes_mut(words).chunks_exact(width).take(count as usize);
                let is_there = words.any(|word| *word == value.to_le_bytes()[..width]);
                memory.bytes_mut(to).copy_from_slice(&u64::from(is_there).to_le_bytes());
            }
        }
        Ok(())
    }

    fn reset(&mut self) -> Called<()> {
        let queues = self.variables.handles.keys().filter(|handle| handle.0 == HandleKind::Queue);
        // A sequence that failed midway leaves commands behind gates, and on queues that others await.
        let flushes = Vec::from_iter(queues.map(|&queue| cl::clFlush(queue)));
        let gates = self
            .variables
            .closed_gates
            .iter()
            .map(|&gate| cl::clSetUserEventStatus(gate, CL_COMPLETE));
        for call in Vec::from_iter(gates).iter().chain(flushes.iter().filter(|_| flushes.len() > 1))
        {
            let _ = self.variables.call(call);
        }
        self.variables.closed_gates.clear();
        let queues = self.variables.handles.keys().filter(|handle| handle.0 == HandleKind::Queue);
        let finishes = Vec::from_iter(queues.map(|&queue| cl::clFinish(queue)));
        let finished = finishes.iter().try_for_each(|finish| self.variables.call(finish));
        let released = self.release_all();
        self.variables.memory.free_all();
        self.variables.overwritten.clear();
        self.kernels.trim();
        finished.and(released)
    }

    fn bytes(&self, block: Block) -> &[u8] {
        self.variables.memory.bytes(block)
    }
}
