//! What the host and the agent say to each other.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::run::machine::Machine;
use crate::run::protocol::{Request, WorkerId, WorkerMessage};

/// The agent's first line is this and its [`VERSION`]. Every release must keep to that.
pub const GREETING: &str = "cltest agent, version ";

/// The agent judges results, so the two ends must be built from the same source.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (build ", env!("CLTEST_BUILD"), ")");

/// An end that hears nothing for this long takes the link for lost.
pub const SILENCE_LIMIT: Duration = Duration::from_secs(30);

/// From the host.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Sent first, and whenever there has been no other order for a second.
    KeepAlive,
    Start(WorkerId),
    Send(WorkerId, Request),
    Kill(WorkerId),
    /// Like `Kill`, but the next order waits until the worker has gone.
    Reap(WorkerId),
}

/// From the agent.
#[derive(Serialize, Deserialize)]
pub enum Report {
    /// Answers the first order.
    Machine(Machine),
    Message(WorkerId, WorkerMessage),
    /// A line that a worker printed.
    Output(WorkerId, String),
    /// The seconds since the last tick, and the bytes that each worker holds. Timeouts go by these
    /// seconds, so that a slow link makes no case time out.
    Tick(f64, HashMap<WorkerId, u64>),
}
