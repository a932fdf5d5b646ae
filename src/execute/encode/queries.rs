//! Questions to the driver, and where their answers go.

use std::array::from_fn;
use std::mem::take;

use super::encoder::{Encoder, create_context};
use crate::command::constants::{
    self, CL_CONTEXT_REFERENCE_COUNT, CL_PROFILING_COMMAND_END, Constant,
};
use crate::command::{Argument, Command, Handle, HandleKind, NO_STATUS, Span, cl};
use crate::device::FormatCodes;
use crate::judge::{
    ANSWER_BYTES, ANSWER_ROOM, DESTRUCTORS, Function, Pointer, Question, TIMESTAMPS, questions,
};
use crate::plan::interface::Creation;
use crate::program::{CANARY, Object, Query};
use crate::reference::{Addressing, Filter, ImageType, Sampler, Usage};

/// Room for more formats, SPIR-V capabilities or names than the specification and its extensions have.
const MOST_LISTED: usize = 1024;

impl Encoder<'_> {
    /// The result has [`ANSWER_BYTES`] for each question: the answer, then its size in the last 8. They
    /// start as canaries, so that an answer which the driver leaves unset shows.
    pub fn query(&mut self, query: &Query) {
        let (subject, object) = match query {
            Query::ContextReferences(image) => return self.context_references(image),
            Query::Destructors(image) => return self.destructors(image),
            Query::Object { object, .. } | Query::WithoutModel(object) => {
                (self.resources.handles[&object.id], Some(object))
            }
            Query::Sampler(id, ..) => (self.resources.handles[id], None),
            Query::Parameters(source, _) => (self.kernel(source).0[1], None),
            Query::Event { of, .. } => (self.resources.events[of].0, None),
            Query::Format(..) | Query::Limits(_) | Query::Features => (Handle::DEVICE, None),
        };
        let questions = questions(query, &self.setting.device);
        let block = self.filled(ANSWER_BYTES * questions.len(), 1, CANARY).block;
        for (start, (question, answer)) in (0..).step_by(ANSWER_BYTES).zip(questions) {
            let (value, size) =
                (block.span(start, ANSWER_ROOM), block.span(start + ANSWER_ROOM, 8));
            let (function, name) = match question {
                Question::Value(function, name) | Question::IsPointer(function, name, _) => {
                    (function, name)
                }
                Question::IsListed(image, usage, format) => {
                    self.ask_whether_listed((image, usage, format), block.span(start, 8), size);
                    continue;
                }
                Question::HasWord(list, word) => {
                    self.ask_for_word(list, word, block.span(start, 8));
                    continue;
                }
                Question::HasName(function, list, name) => {
                    self.ask_for_name((function, list), name, block.span(start, 8));
                    continue;
                }
            };
            self.ask((function, subject, name), 0.into(), Argument::Null, size.into());
            // An empty answer is asked for with room, so that a wrong one can be shown.
            let room = match answer.size {
                Some(0) => ANSWER_ROOM.into(),
                _ => Argument::Stored(size, ANSWER_ROOM as u64),
            };
            self.ask((function, subject, name), room, value.into(), Argument::Null);
            if let Question::IsPointer(.., pointer) = question {
                let (to, value) = (block.span(start, 8), self.pointer(pointer, object));
                self.commands.push(Command::Contains {
                    to,
                    words: to,
                    width: Argument::size_of("void *"),
                    count: 1.into(),
                    value,
                });
            }
        }
        self.set_result(block);
    }

    fn ask(
        &mut self,
        (function, of, name): (Function, Handle, Constant),
        room: Argument,
        value: Argument,
        size: Argument,
    ) {
        self.call(match function {
            Function::Image => cl::clGetImageInfo(of, name, room, value, size),
            Function::MemObject => cl::clGetMemObjectInfo(of, name, room, value, size),
            Function::Sampler => cl::clGetSamplerInfo(of, name, room, value, size),
            Function::Parameter(index) => {
                cl::clGetKernelArgInfo(of, index, name, room, value, size)
            }
            Function::Event => cl::clGetEventInfo(of, name, room, value, size),
            Function::Device => cl::clGetDeviceInfo(of, name, room, value, size),
            Function::Platform => cl::clGetPlatformInfo(Handle::PLATFORM, name, room, value, size),
        });
    }

    fn pointer(&self, pointer: Pointer, object: Option<&Object>) -> Argument {
        let known = match pointer {
            Pointer::Context => Some(Handle::CONTEXT.into()),
            Pointer::Parent => {
                object.and_then(|it| Some((*self.resources.handles.get(&it.parent()?.id)?).into()))
            }
            Pointer::HostMemory => object.and_then(|it| {
                let Span { block, offset, .. } =
                    *self.resources.host_memory.get(&it.allocation())?;
                Some(block.span(offset + it.allocation_offset(), 0).into())
            }),
        };
        known.unwrap_or(Argument::Null)
    }

    fn ask_whether_listed(
        &mut self,
        (image, usage, format): (ImageType, Usage, Option<FormatCodes>),
        to: Span,
        count: Span,
    ) {
        let words = self.filled(8 * MOST_LISTED, 1, 0);
        self.commands.push(Command::Set(count, 0));
        let (flags, image) = (constants::usage(usage), constants::image_type(image));
        self.call(cl::clGetSupportedImageFormats(flags, image, MOST_LISTED, words, count));
        self.commands.push(match format {
            Some(FormatCodes(order, ty)) => {
                let value = Argument::Number(u64::from(ty) << 32 | u64::from(order));
                Command::Contains {
                    to,
                    words,
                    width: 8.into(),
                    count: Argument::Stored(count, MOST_LISTED as u64),
                    value,
                }
            }
            None => Command::Contains {
                to,
                words: count,
                width: 8.into(),
                count: 1.into(),
                value: 0.into(),
            },
        });
        self.retire(words.block);
    }

    fn ask_for_name(
        &mut self,
        (function, list): (Function, Constant),
        name: &'static str,
        to: Span,
    ) {
        let text = self.filled(64 * MOST_LISTED, 1, 0);
        self.ask(
            (function, Handle::DEVICE, list),
            (text.bytes - 1).into(),
            text.into(),
            Argument::Null,
        );
        self.commands.push(Command::ContainsName { to, text, name });
        self.retire(text.block);
    }

    fn ask_for_word(&mut self, list: Constant, word: usize, to: Span) {
        let words = self.filled(4 * MOST_LISTED, 1, 0);
        self.ask(
            (Function::Device, Handle::DEVICE, list),
            words.bytes.into(),
            words.into(),
            Argument::Null,
        );
        self.commands.push(Command::Contains {
            to,
            words,
            width: 4.into(),
            count: MOST_LISTED.into(),
            value: word.into(),
        });
        self.retire(words.block);
    }

    /// The result has a 32-bit word for each callback: whether the one that was set after it came first.
    fn destructors(&mut self, image: &Object) {
        let objects = Vec::from_iter(image.parent().into_iter().chain([image]));
        objects.iter().for_each(|object| self.create(object, None));
        let block = self.filled(4 * DESTRUCTORS + 4, 1, NO_STATUS).block;
        self.commands.push(Command::Set(block.span(4 * DESTRUCTORS, 4), 0));
        let places: [_; DESTRUCTORS] = from_fn(|number| block.span(4 * number, 4));
        for place in places {
            self.call(cl::clSetMemObjectDestructorCallback(
                self.resources.handles[&image.id],
                Argument::StoreOrder,
                place,
            ));
        }
        objects.iter().rev().for_each(|object| self.release_object(object.id));
        self.commands.extend(places.map(Command::AwaitStatus));
        self.set_result(block);
    }

    /// The result is the count before, and the count after, as 64-bit words. The context is a new one,
    /// since other cases change the count of the shared one.
    fn context_references(&mut self, image: &Object) {
        let (context, counts) =
            (Handle(HandleKind::Context, self.number()), self.filled(16, 1, 0).block);
        let count = |at| {
            cl::clGetContextInfo(
                context,
                CL_CONTEXT_REFERENCE_COUNT,
                4,
                counts.span(at, 4),
                Argument::Null,
            )
        };
        self.call(create_context(context));
        self.call(count(0));
        self.resources.own_context = Some(context);
        let objects = Vec::from_iter(image.parent().into_iter().chain([image]));
        objects.iter().for_each(|object| self.create(object, None));
        self.create_sampler(
            self.step.id,
            &Sampler::new(false, Addressing::Clamp, Filter::Nearest),
            Creation::Plain,
        );
        self.resources.own_context = None;
        self.release_object(self.step.id);
        objects.iter().rev().for_each(|object| self.release_object(object.id));
        self.call(count(8));
        self.release(context);
        self.set_result(counts);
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
