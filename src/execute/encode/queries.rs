//! Questions to the driver, each answered with a number.

use std::mem::take;

use super::encoder::Encoder;
use crate::command::constants::{
    self, CL_IMAGE_BUFFER, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_HOST_PTR, CL_PROFILING_COMMAND_END,
};
use crate::command::{Argument, Command, Handle, Span, cl};
use crate::device::FormatCodes;
use crate::judge::{ANSWER_BYTES, Question, TIMESTAMPS, questions};
use crate::program::Query;

/// Room for more formats than the specification and its extensions have.
const MOST_FORMATS: usize = 1024;

impl Encoder<'_> {
    /// The result has [`ANSWER_BYTES`] for each question: the answer, then its size in the last 8.
    pub fn query(&mut self, query: &Query) {
        const ROOM: usize = ANSWER_BYTES - 8;
        let questions = questions(query, &self.setting.device);
        let block = self.filled(ANSWER_BYTES * questions.len(), 1, 0).block;
        let object = if let Query::Image(object) | Query::Object { object, .. } = query {
            Some(object)
        } else {
            None
        };
        let subject = match query {
            Query::Event { of, .. } => self.resources.events[of].0,
            _ => object.map_or(Handle::DEVICE, |object| self.resources.handles[&object.id]),
        };
        let parent =
            object.and_then(|it| self.resources.handles.get(&it.parent()?.id)).map(|&it| it.into());
        let host = object.and_then(|it| {
            let Span { block, offset, .. } = *self.resources.host_memory.get(&it.allocation())?;
            Some(block.span(offset + it.allocation_offset(), 0).into())
        });
        for (start, (question, _)) in (0..).step_by(ANSWER_BYTES).zip(questions) {
            let (to, size) = (block.span(start, 8), block.span(start + ROOM, 8));
            let (function, name): (fn(_, _, Argument, Argument, Argument) -> _, _) = match question
            {
                Question::Image(name) => (cl::clGetImageInfo, name),
                Question::IsOverParent => (cl::clGetImageInfo, CL_IMAGE_BUFFER),
                Question::IsAssociated => (cl::clGetMemObjectInfo, CL_MEM_ASSOCIATED_MEMOBJECT),
                Question::IsHostMemory => (cl::clGetMemObjectInfo, CL_MEM_HOST_PTR),
                Question::MemObject(name) => (cl::clGetMemObjectInfo, name),
                Question::Event(name) => (cl::clGetEventInfo, name),
                Question::Device(name) => (cl::clGetDeviceInfo, name),
                Question::IsListed(image, usage, FormatCodes(order, ty)) => {
                    let words = self.filled(8 * MOST_FORMATS, 1, 0);
                    let (flags, image) = (constants::usage(usage), constants::image_type(image));
                    self.call(cl::clGetSupportedImageFormats(
                        flags,
                        image,
                        MOST_FORMATS,
                        words,
                        size,
                    ));
                    let count = Argument::Stored(size, MOST_FORMATS as u64);
                    let value = Argument::Number(u64::from(ty) << 32 | u64::from(order));
                    self.commands.push(Command::Contains { to, words, count, value });
                    self.retire(words.block);
                    continue;
                }
            };
            self.call(function(subject, name, 0.into(), Argument::Null, size.into()));
            let (room, value) = (Argument::Stored(size, ROOM as u64), block.span(start, ROOM));
            self.call(function(subject, name, room, value.into(), Argument::Null));
            let pointer: Option<Argument> = match question {
                Question::IsOverParent | Question::IsAssociated => parent.clone(),
                Question::IsHostMemory => host.clone(),
                _ => continue,
            };
            self.commands.push(Command::Contains {
                to,
                words: to,
                count: 1.into(),
                value: pointer.into(),
            });
        }
        self.set_result(block);
    }

    /// The result has the [`TIMESTAMPS`] of each event. Before OpenCL 2.0, `COMPLETE` is `END`.
    pub fn timestamps(&mut self) {
        self.resources.busy.extend(self.resources.queues.values());
        self.wait();
        let (timed, mut names) = (take(&mut self.resources.timed), TIMESTAMPS);
        if self.setting.device.version[0] < 2 {
            names[4] = CL_PROFILING_COMMAND_END;
        }
        let block = self.filled(8 * names.len() * timed.len(), 1, 0).block;
        let mut stamps = (0..).step_by(8).map(|offset| block.span(offset, 8));
        for &(event, _) in &timed {
            for (name, stamp) in names.into_iter().zip(&mut stamps) {
                self.call(cl::clGetEventProfilingInfo(event, name, 8, stamp));
            }
            if self.resources.events.values().all(|&(kept, _)| kept != event) {
                self.release(event);
            }
        }
        self.resources.results.insert(self.step.id, (block, timed.iter().map(|it| it.1).collect()));
    }
}
