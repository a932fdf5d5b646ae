//! Why a sequence does not run.

use crate::program::{Illegal, Origin, StepId};

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Undefined(#[from] Undefined),
    /// The device lacks something, which these words name.
    #[error("{0}")]
    Lacking(String),
    /// An overlay's rule, or `exclude`, leaves a step out for this reason.
    #[error("a step is left out: {0}")]
    LeftOut(String),
}

/// A sequence whose result OpenCL does not define, or that makes no sense.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{subject}: {rule}")]
pub struct Undefined {
    /// The steps or the object, in words. It is empty until the lowering knows them.
    pub subject: String,
    pub rule: &'static str,
    pub step: Option<Origin>,
    /// The earlier step that the rule is about.
    pub other: Option<StepId>,
}

pub type Lowered<T = ()> = Result<T, Refusal>;

pub const UNORDERED: &str = "two steps that use one allocation, where either writes it, must be ordered by a queue, \
    `after`, a barrier or a wait [API: Host-Side and Device-Side Commands] [API: Creating Buffer Objects]";
pub const OUTSIDE: &str = "a region, a level or an alias must lie inside its object";
pub const MAPPED: &str = "an allocation must not be used while it is mapped for writing, nor written or released while it is mapped [API: Accessing Mapped Regions of a Memory Object]";
pub const BLOCKED: &str = "the host must not wait for a gate that is not yet open, nor for a queue that waits for one [API: Event Objects]";
pub const RELEASED_BEHIND_GATE: &str = "no object may be released while a command waits for a gate that is not yet open [API: clSetUserEventStatus]";
pub const RELEASED_ARGUMENT: &str = "an argument of a recorded kernel must not be released before its command buffer is [API: Command-Buffers]";

pub fn undefined(rule: &'static str) -> Refusal {
    Undefined { subject: String::new(), rule, step: None, other: None }.into()
}

pub fn require(is_defined: bool, rule: &'static str) -> Lowered {
    if is_defined { Ok(()) } else { Err(undefined(rule)) }
}

pub fn require_feature(has_it: bool, what: &str) -> Lowered {
    if has_it { Ok(()) } else { Err(Refusal::Lacking(format!("the device has no {what}"))) }
}

/// The validator's verdict in a plan's words, and the other step that it is about.
pub fn rule_of(illegal: &Illegal) -> (&'static str, Option<StepId>) {
    match *illegal {
        Illegal::OutOfBounds => (OUTSIDE, None),
        Illegal::WrongShape => (
            "a copy needs one format and as many texels on both sides, and a pitch must hold its rows",
            None,
        ),
        Illegal::Overlap => (
            "one command must not read and write the same bytes, nor a kernel the same image [API: Reading, Writing and Copying Image Objects]",
            None,
        ),
        Illegal::Aliased => (
            "one kernel or copy must not read through one alias and write through another [API: Image Descriptor] [API: Creating Buffer Objects]",
            None,
        ),
        Illegal::Forbidden => {
            ("a step must keep to its object's memory flags [API: Creating Buffer Objects]", None)
        }
        Illegal::NotAlive(_) => {
            ("an object can be used only after its `create` and before its `release`", None)
        }
        Illegal::Mapped(map) => (MAPPED, Some(map)),
        Illegal::Unordered(other) | Illegal::OpenedEarly(_, other) => (UNORDERED, Some(other)),
        Illegal::BlockedByGate(gate) => (BLOCKED, Some(gate)),
        Illegal::ReleasedBehindGate(gate) => (RELEASED_BEHIND_GATE, Some(gate)),
        Illegal::ReleasedArgument(record) => (RELEASED_ARGUMENT, Some(record)),
        Illegal::NeverOpened(_) => ("a gate must be opened", None),
        Illegal::Recorded(_, ref illegal) => rule_of(illegal),
        Illegal::Malformed => (
            "only upload, download and copy between buffers take a buffer's region in two or three axes",
            None,
        ),
        Illegal::Undefined | Illegal::NotQueued | Illegal::Unfinished(_) => {
            unreachable!("a bug in cltest: {illegal}")
        }
    }
}
