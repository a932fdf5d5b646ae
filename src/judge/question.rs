//! A question to the driver, and the room for its answer.

use super::answers::{Answer, LongAnswer};
use super::check::Rule;
use crate::command::constants::{Constant, SIZE};
use crate::device::FormatCodes;
use crate::program::CANARY;
use crate::reference::{Cause, ImageType, Usage};

#[derive(Clone, Copy)]
pub enum Question {
    Value(Function, Constant),
    /// 1 if the answer is this pointer; otherwise 0.
    IsPointer(Function, Constant, Pointer),
    /// 1 if `clGetSupportedImageFormats` lists the format or, without one, lists none; otherwise 0.
    IsListed(ImageType, Usage, Option<FormatCodes>),
    /// 1 if the device's answer has this 32-bit word; otherwise 0.
    HasWord(Constant, usize),
    /// 1 if the answer has this name in it; otherwise 0.
    HasName(Function, Constant, &'static str),
}

/// The `clGet…Info` function that is asked.
#[derive(Clone, Copy)]
pub enum Function {
    Image,
    MemObject,
    Sampler,
    /// `clGetKernelArgInfo`, for the parameter at this index.
    Parameter(usize),
    Device,
    Platform,
    Event,
}

#[derive(Clone, Copy)]
pub enum Pointer {
    Context,
    /// The object that it is over, or null.
    Parent,
    /// The object's place in the host's memory, or null if it uses none.
    HostMemory,
}

pub type Asked = (Question, Answer);

/// Makes the questions that go to one function, under one rule and with one cause.
#[derive(Clone, Copy)]
pub struct Asker(pub Function, pub Cause, pub Rule);

impl Asker {
    /// For a number of this many bytes.
    pub fn number(self, name: Constant, bytes: usize, value: u64) -> Asked {
        let answer = Answer::exactly(name.name, value, self.1, self.2);
        let (size, unset) = (Some(bytes as u64), Some(CANARY));
        (Question::Value(self.0, name), Answer { bytes, size, unset, ..answer })
    }

    pub fn at_least(self, name: Constant, bytes: usize, least: u64) -> Asked {
        let (question, answer) = self.number(name, bytes, least);
        (question, Answer { accepted: least..=u64::MAX - 1, ..answer })
    }

    /// `whose` ends the sentence "whether the answer is …".
    pub fn pointer(self, name: Constant, pointer: Pointer, whose: &str) -> Asked {
        let answer =
            Answer::exactly(format!("whether {} is {whose}", name.name), 1, self.1, self.2);
        (
            Question::IsPointer(self.0, name, pointer),
            Answer { size: Some(SIZE as u64), unset: Some(CANARY), ..answer },
        )
    }

    pub fn long(self, name: Constant, long: LongAnswer) -> Asked {
        let (question, answer) = self.number(name, long.bytes().len(), 0);
        (question, Answer { long: Some(long), unset: None, ..answer })
    }
}
