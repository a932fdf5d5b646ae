//! Queries, each answered with a number.

use std::mem::take;

use cl3::{device, event, memory};

use super::{Called, Lane, probe};
use crate::ops::command::{NO_ANSWER, Question, TIMESTAMPS, number};

impl Lane<'_> {
    pub(super) fn answer(&self, question: Question) -> Called<u64> {
        let session = self.session;
        let about_image = |image, name| {
            session.call("clGetImageInfo", &question, || {
                memory::get_image_data(self.handle(image), name)
            })
        };
        Ok(match question {
            Question::Image { image, name, bytes } => match about_image(image, name)? {
                value if value.len() == bytes => number(&value),
                _ => NO_ANSWER,
            },
            Question::IsOver { image, buffer } => {
                let expected = buffer.map_or(0, |buffer| self.handle(buffer).addr());
                (number(&about_image(image, memory::CL_IMAGE_BUFFER)?) == expected as u64).into()
            }
            Question::ObjectType(object) => {
                number(&session.call("clGetMemObjectInfo", &question, || {
                    memory::get_mem_object_data(self.handle(object), memory::CL_MEM_TYPE)
                })?)
            }
            Question::Device { name } => {
                number(&session.call("clGetDeviceInfo", &question, || {
                    device::get_device_data(session.context.default_device(), name)
                })?)
            }
            Question::IsListed { image, usage, format } => {
                let list =
                    || probe::formats(&session.context, image, usage).map_err(|error| error.code.0);
                session
                    .call("clGetSupportedImageFormats", &question, list)?
                    .contains(&format)
                    .into()
            }
        })
    }

    pub(super) fn timestamps(&mut self) -> Called<Vec<u64>> {
        let last = if self.session.setting.device.version[0] >= 2 {
            event::CL_PROFILING_COMMAND_COMPLETE
        } else {
            event::CL_PROFILING_COMMAND_END
        };
        let mut stamps = Vec::new();
        for event in take(&mut self.events) {
            for (name, word) in (event::CL_PROFILING_COMMAND_QUEUED..).zip(TIMESTAMPS) {
                let ask = || event::get_event_profiling_data(event.get(), name.min(last));
                stamps.push(number(&self.session.call("clGetEventProfilingInfo", &word, ask)?));
            }
        }
        Ok(stamps)
    }
}
