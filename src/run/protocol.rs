//! What the supervisor and a worker say to each other: one JSON value a line.

use std::io::{self, BufRead, BufReader, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::case::Case;
use crate::device::{Device, Spirv};
use crate::kernel::{Source, SpirvModule};
use crate::ops::Setting;
use crate::outcome::Observation;

pub type WorkerId = u64;

/// Identifies one request to run a case.
pub type Ticket = u64;

/// [`Evidence`](crate::outcome::Evidence) as JSON. The supervisor only passes it on.
pub type RawEvidence = Box<RawValue>;

#[derive(Serialize, Deserialize)]
pub enum Request {
    ListDevices,
    /// Of the driver of the platform at this index. It follows `ListDevices`.
    Fingerprint(usize),
    /// Sent once, before any case.
    Open {
        setting: Box<Setting>,
        threads: usize,
        trace: bool,
        /// Whether the supervisor compiles SPIR-V for it.
        is_remote: bool,
    },
    /// Asks for `Started` before the case is sent, since a board that goes down loses its last messages.
    Announce(Ticket),
    /// The worker's threads take these in order.
    Run(Ticket, Box<Case>),
    /// Answers the `Compile` with this number.
    Compiled(usize, SpirvModule),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Devices(Vec<Device>),
    Fingerprint(String),
    /// The worker can do nothing more, for this reason.
    Unusable(String),
    /// Sent before the case's first OpenCL call.
    Started(Ticket),
    /// Sent before each repetition of a case with `repeat`.
    Repeating(Ticket, u32),
    Finished(Box<Finished>),
    /// Asks for a SPIR-V module, under a new number.
    Compile(usize, Source, Spirv),
    /// That module has arrived.
    Resumed,
    /// cltest's own code panicked, with this message.
    Panicked(String),
}

/// What arrived on a worker's connection.
#[derive(Serialize, Deserialize)]
pub enum WorkerMessage {
    Reply(Reply),
    /// A line that is no reply.
    Garbled(String),
    Ended {
        status: String,
        /// Whether something else ended it, so that it did not crash.
        was_killed: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub ticket: Ticket,
    pub observation: Observation,
    pub evidence: Option<RawEvidence>,
    /// False if the context would fail later cases, as a GPU's does after a fault in a kernel.
    pub is_context_usable: bool,
    /// Whether an illegal call may have damaged the worker's own memory.
    pub may_be_corrupt: bool,
}

pub fn send(mut channel: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    channel.write_all(&line)
}

/// The messages on a channel, until it closes or is cut off in mid-line.
pub fn receive<T: DeserializeOwned>(
    channel: impl Read,
) -> impl Iterator<Item = serde_json::Result<T>> {
    let mut reader = BufReader::new(channel);
    let mut line = Vec::new();
    std::iter::from_fn(move || {
        line.clear();
        reader.read_until(b'\n', &mut line).ok()?;
        line.ends_with(b"\n").then(|| serde_json::from_slice(&line))
    })
}
