//! Waits and user events.

use std::mem::take;

use std::iter::zip;

use super::encoder::Encoder;
use crate::command::constants::CL_COMPLETE;
use crate::command::{Argument, Command, Handle, HandleKind, NO_STATUS, cl};
use crate::judge::CALLBACK_STATES;
use crate::program::StepId;

impl Encoder<'_> {
    pub fn wait_for_events(&mut self) {
        let events = Vec::from_iter(self.step.after.iter().map(|id| self.resources.events[id].0));
        self.call(cl::clWaitForEvents(events.len(), Argument::handles("cl_event[]", events)));
    }

    /// Setting a callback flushes no queue, as `clWaitForEvents` does. The result has the status that each
    /// callback got, for the [`CALLBACK_STATES`] of each event.
    pub fn wait_for_callbacks(&mut self) {
        let events = Vec::from_iter(self.step.after.iter().map(|id| self.resources.events[id]));
        let block = self.filled(4 * CALLBACK_STATES.len() * events.len(), 1, NO_STATUS).block;
        let mut statuses = (0..).step_by(4).map(|offset| block.span(offset, 4));
        for (event, queue) in events {
            queue.into_iter().for_each(|queue| self.call(cl::clFlush(queue)));
            let awaited =
                Vec::from_iter(zip(CALLBACK_STATES, &mut statuses).map(|(state, status)| {
                    self.call(cl::clSetEventCallback(event, state, Argument::StoreStatus, status));
                    Command::AwaitStatus(status)
                }));
            self.commands.extend(awaited);
        }
        self.set_result(block);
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
}
