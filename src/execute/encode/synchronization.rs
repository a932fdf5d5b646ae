//! Waits, user events and command buffers.

use std::collections::HashMap;
use std::mem::take;

use super::encoder::Encoder;
use crate::command::constants::CL_COMPLETE;
use crate::command::{Argument, Command, Handle, HandleKind, NO_STATUS, cl};
use crate::program::{Step, StepId};

impl Encoder<'_> {
    pub fn wait_for_events(&mut self) {
        let events = Vec::from_iter(self.step.after.iter().map(|id| self.resources.events[id].0));
        self.call(cl::clWaitForEvents(events.len(), Argument::handles("cl_event[]", events)));
    }

    /// Setting a callback flushes no queue, as `clWaitForEvents` does.
    pub fn wait_for_callbacks(&mut self) {
        for (event, queue) in
            Vec::from_iter(self.step.after.iter().map(|id| self.resources.events[id]))
        {
            queue.into_iter().for_each(|queue| self.call(cl::clFlush(queue)));
            let status = self.filled(4, 1, NO_STATUS);
            self.call(cl::clSetEventCallback(event, CL_COMPLETE, Argument::StoreStatus, status));
            self.commands.push(Command::AwaitStatus(status));
        }
    }

    pub fn gate(&mut self) {
        let gate = Handle(HandleKind::Gate, self.number());
        self.call(cl::clCreateUserEvent(Handle::CONTEXT).creating(gate));
        self.resources.events.insert(self.step.id, (gate, None));
    }

    pub fn pause(&mut self, microseconds: u64) {
        Vec::from_iter(self.resources.queues.values().copied())
            .into_iter()
            .for_each(|it| self.call(cl::clFlush(it)));
        self.commands.push(Command::Pause(microseconds));
    }

    pub fn open(&mut self, gate: StepId) {
        self.call(cl::clSetUserEventStatus(self.resources.events[&gate].0, CL_COMPLETE));
    }

    /// An event whose timestamps are still to be asked for is released after that.
    pub fn release_event(&mut self, step: StepId) {
        let (event, _) = self.resources.events.remove(&step).expect("the validator saw the event");
        if self.resources.timed.iter().all(|&(timed, _)| timed != event) {
            self.release(event);
        }
    }

    pub fn end_sequence(&mut self) {
        self.resources.on_device.clear();
        let events = take(&mut self.resources.events).into_values().map(|(event, _)| event);
        // A command buffer must go before the arguments of its kernels.
        self.resources.until_end.sort_by_key(|handle| handle.0 != HandleKind::CommandBuffer);
        events.chain(take(&mut self.resources.until_end)).for_each(|handle| self.release(handle));
    }

    /// Until [`Self::end_recording`], commands go to a new command buffer.
    pub fn begin_recording(&mut self) {
        let (buffer, queues) =
            (Handle(HandleKind::CommandBuffer, self.number()), self.own_queue_list());
        self.call(
            cl::extension("clCreateCommandBufferKHR")
                .with("count", 1)
                .with("queues", queues)
                .creating(buffer),
        );
        self.resources.handles.insert(self.step.id, buffer);
        self.resources.recording = Some((buffer, HashMap::new()));
        self.keep_until_end(buffer);
    }

    pub fn end_recording(&mut self) {
        let (buffer, _) = self.resources.recording.take().expect("the recording has begun");
        self.call(cl::extension("clFinalizeCommandBufferKHR").with("command_buffer", buffer));
    }

    pub fn replay(&mut self, record: &Step) {
        let call = cl::extension("clEnqueueCommandBufferKHR")
            .with("command_buffer", self.resources.handles[&record.id]);
        let call = match record.queue == self.step.queue {
            true => call.with("count", 0),
            false => call.with("count", 1).with("queues", self.own_queue_list()),
        };
        self.enqueue(call);
    }

    pub fn release_command_buffer(&mut self, record: StepId) {
        let buffer = self.resources.handles[&record];
        self.resources.until_end.retain(|&handle| handle != buffer);
        self.release(buffer);
    }

    fn own_queue_list(&mut self) -> Argument {
        Argument::handles("cl_command_queue[]", [self.queue()])
    }
}
