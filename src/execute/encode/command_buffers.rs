//! Records commands in the command buffers of `cl_khr_command_buffer`, updates them, and replays them.

use std::collections::HashMap;
use std::iter::zip;
use std::mem::take;

use super::arguments::ArgumentValue;
use super::encoder::{Encoder, UpdatedLaunch, create_context};
use crate::command::constants::{CL_COMMAND_BUFFER_FLAGS, CL_COMMAND_BUFFER_MUTABLE, SIZE};
use crate::command::{Argument, Call, Command, Handle, HandleKind, cl};
use crate::plan::interface::RecordingError;
use crate::program::{Step, StepId};
use crate::reference::Region;

/// A recorded launch of up to this many work-items gets more, for the images of later updates.
const ROOMY_LAUNCH: usize = 1 << 17;

fn queue_list(queue: Handle) -> Argument {
    Argument::handles("cl_command_queue[]", [queue])
}

fn finalize(buffer: Handle) -> Call {
    cl::extension("clFinalizeCommandBufferKHR").with("command_buffer", buffer)
}

fn replay_on_own_queue(buffer: Handle) -> Call {
    cl::extension("clEnqueueCommandBufferKHR").with("command_buffer", buffer).with("count", 0)
}

impl Encoder<'_> {
    /// A handle, and the call that creates it.
    fn new_command_buffer(&mut self, queue: Handle) -> (Handle, Call) {
        let (buffer, call) = (
            Handle(HandleKind::CommandBuffer, self.number()),
            cl::extension("clCreateCommandBufferKHR"),
        );
        (buffer, call.with("count", 1).with("queues", queue_list(queue)).creating(buffer))
    }

    /// The call that records what `enqueue` would enqueue.
    fn recorded(&self, enqueue: &Call, buffer: Handle) -> Call {
        let call = Call { is_on_new_thread: enqueue.is_on_new_thread, ..enqueue.recorded() }
            .with("command_buffer", buffer);
        // Before version 0.9.5, only a launch had properties.
        let is_early = self.setting.device.command_buffers.is_some_and(|it| it.version < [0, 9, 5]);
        if is_early && enqueue.get("kernel").is_none() {
            call.with("properties", Argument::Omitted)
        } else {
            call
        }
    }

    /// Records the command that `enqueue` would make, in the sequence's command buffer.
    pub fn record_command(&mut self, enqueue: &Call) {
        let point = self.step.has_event.then(|| self.filled(8, 1, 0));
        let (buffer, points) = self.resources.recording.as_mut().expect("the recording has begun");
        let awaited =
            self.step.after.iter().map(|id| Argument::Stored(points[id], u32::MAX.into()));
        let (buffer, awaited) = (*buffer, Argument::array("cl_uint[]", 4, awaited));
        points.extend(point.map(|point| (self.step.id, point)));
        let mut call = self.recorded(enqueue, buffer).with("sync_point", point.map(Argument::from));
        if !self.step.after.is_empty() {
            call = call.with("waits", self.step.after.len()).with("wait_list", awaited);
        }
        self.call(call);
    }

    /// Until [`Self::end_recording`], commands go to a new command buffer.
    pub fn begin_recording(&mut self) {
        let queue = self.queue();
        let (buffer, create) = self.new_command_buffer(queue);
        self.call(create);
        self.resources.handles.insert(self.step.id, buffer);
        self.resources.recording = Some((buffer, HashMap::new()));
        self.keep_until_end(buffer);
    }

    pub fn end_recording(&mut self) {
        let (buffer, _) = self.resources.recording.take().expect("the recording has begun");
        self.call(finalize(buffer));
    }

    pub fn replay(&mut self, record: &Step) {
        let call = replay_on_own_queue(self.resources.handles[&record.id]);
        let call = match record.queue == self.step.queue {
            true => call,
            false => call.with("count", 1).with("queues", queue_list(self.queue())),
        };
        self.enqueue(call);
    }

    pub fn release_command_buffer(&mut self, record: StepId) {
        let buffer = self.resources.handles[&record];
        self.resources.until_end.retain(|&handle| handle != buffer);
        self.release(buffer);
    }

    /// Records the command with the step's error. No other call's error can pass for its own.
    pub fn attempt_recording(&mut self, enqueue: &Call) {
        use RecordingError::*;
        let (own, mut preparations) = (self.queue(), Vec::new());
        let mut queue = own;
        if self.step.recording == OtherContext {
            let context = Handle(HandleKind::Context, self.number());
            queue = Handle(HandleKind::Queue, self.number());
            preparations.push(create_context(context));
            preparations.push(
                cl::clCreateCommandQueue(Handle::DEVICE, 0)
                    .with("context", context)
                    .creating(queue),
            );
        }
        let (buffer, create) = self.new_command_buffer(queue);
        preparations.push(create);
        preparations.extend((self.step.recording == Finalized).then(|| finalize(buffer)));
        self.commands.extend(
            preparations.into_iter().map(|call| Command::Prepare { call, is_reusable: false }),
        );

        let (call, unknown) =
            (self.recorded(enqueue, buffer), Argument::array("cl_uint[]", 4, [12345]));
        let call = match self.step.recording {
            None | OtherContext | Finalized => call,
            WithQueue => call.with("no_queue", own),
            MissingSyncPoints => call.with("waits", 1),
            UncountedSyncPoints => call.with("wait_list", unknown),
            UnknownSyncPoint => call.with("waits", 1).with("wait_list", unknown),
            NullCommandBuffer => call.with("command_buffer", Argument::Null),
            MutableHandle => call.with("mutable", self.filled(8, 1, 0)),
        };
        self.call(call);
    }

    /// Replays the command buffer that has a launch which covers this `grid`, with the arguments that differ
    /// updated. If there is none, it records one, and `launch` sets the kernel's arguments for that.
    pub fn replay_updated(
        &mut self,
        grid: Region,
        arguments: Vec<ArgumentValue>,
        launch: impl FnOnce(&mut Self, Region, Vec<ArgumentValue>) -> Call,
    ) {
        let (queue, texts) =
            (self.queue(), Vec::from_iter(arguments.iter().map(|it| it.1.to_string())));
        let covers = |it: &UpdatedLaunch| {
            it.grid.origin == grid.origin && Region { origin: [0; 3], ..grid }.fits(it.grid.size)
        };
        let earlier = self.resources.updated.iter().position(covers);
        let (buffer, command, grid) = match earlier.map(|at| self.resources.updated.remove(at)) {
            Some(recorded) => {
                let is_changed = zip(&texts, &recorded.arguments).map(|(new, old)| new != old);
                for ((index, argument), _) in
                    zip(arguments.into_iter().enumerate(), is_changed).filter(|it| it.1)
                {
                    self.call(update(&recorded, index, argument));
                }
                (recorded.buffer, recorded.command, recorded.grid)
            }
            None => {
                let ((buffer, create), command) =
                    (self.new_command_buffer(queue), self.filled(8, 1, 0));
                let flags = [
                    CL_COMMAND_BUFFER_FLAGS.into(),
                    CL_COMMAND_BUFFER_MUTABLE.into(),
                    Argument::Number(0),
                ];
                self.call(create.with("properties", Argument::array("cl_ulong[]", 8, flags)));
                // Idle work-items leave room for an image of another size.
                let [x, y, z] = grid.size;
                let size = if grid.texels() <= ROOMY_LAUNCH {
                    [2 * x + 4, y + 3, z + 3]
                } else {
                    grid.size
                };
                let grid = Region { size, ..grid };
                let launch = launch(self, grid, arguments);
                self.call(self.recorded(&launch, buffer).with("mutable", command));
                self.call(finalize(buffer));
                (buffer, command, grid)
            }
        };
        self.resources.updated.push(UpdatedLaunch { grid, buffer, command, arguments: texts });
        self.enqueue(replay_on_own_queue(buffer));
        // A command buffer that is pending cannot be updated.
        self.call(cl::clFinish(queue));
    }

    /// A command buffer must go before the arguments of its kernels.
    pub fn release_updated(&mut self) {
        take(&mut self.resources.updated).into_iter().for_each(|it| self.release(it.buffer));
    }
}

fn update(
    launch: &UpdatedLaunch,
    index: usize,
    ArgumentValue(bytes, value): ArgumentValue,
) -> Call {
    let argument =
        vec![("arg_index", 4, index.into()), ("arg_size", SIZE, bytes), ("arg_value", SIZE, value)];
    let mut config = vec![
        ("command", SIZE, Argument::Stored(launch.command, i64::MAX as u64)),
        ("num_args", 4, 1.into()),
    ];
    config.extend(["num_svm_args", "num_exec_infos", "work_dim"].map(|name| (name, 4, 0.into())));
    config.push(("arg_list", SIZE, Argument::Compound("mutable_argument", argument)));
    config.extend(
        ["arg_svm_list", "exec_info_list", "offset", "global", "local"]
            .map(|name| (name, SIZE, Argument::Null)),
    );
    cl::extension("clUpdateMutableCommandsKHR")
        .with("command_buffer", launch.buffer)
        .with("count", 1)
        .with("types", Argument::array("cl_uint[]", 4, [0]))
        .with(
            "configs",
            Argument::array("const void *[]", SIZE, [Argument::Compound("mutable_config", config)]),
        )
}
