//! The operations. Each turns a case into commands, and checks what they leave in host memory.

mod bench;
mod build_log;
mod check;
pub mod command;
mod convert;
mod coordinates;
mod copy;
mod destination;
mod fill;
mod formats;
mod host;
mod illegal;
mod map;
mod memory;
mod query;
mod read;
mod shapes;
mod support;
mod target;
mod transfer;
mod write;

use std::time::Instant;

use serde::{Deserialize, Serialize};

pub use illegal::expects_format_error;
pub use memory::memory;
pub use shapes::launch_bytes;
pub use support::skip_reason;

use crate::case::Case;
use crate::device::Device;
use crate::outcome::{Evidence, Observation, Outcome};
use crate::plan::value::Op;
use bench::{Bench, Step};
use command::{Command, Executor};

/// With a case's ID, this decides its sizes and data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    pub device: Device,
    pub seed: u64,
    /// `--max-memory`, in bytes.
    pub max_memory: u64,
}

/// Runs and judges a case. A failure comes with evidence. If it `is_brief`, unexplained samples
/// that no rule could accept are not all measured.
pub fn run(
    case: &Case,
    setting: &Setting,
    executor: &mut dyn Executor,
    is_brief: bool,
) -> (Observation, Option<Evidence>) {
    if let Some(reason) = skip_reason(case, setting) {
        return (Observation::bare(Outcome::Skip, reason), None);
    }
    let start = Instant::now();
    let mut bench = Bench::new(case, setting, executor, is_brief);
    let ending = repeat(&mut bench);
    let (observation, evidence) = bench.conclude(ending);
    (Observation { seconds: start.elapsed().as_secs_f64(), ..observation }, evidence)
}

/// Sends a case's commands without judging anything. They are those that [`run`] sends, since no
/// command depends on a result.
pub fn replay(case: &Case, setting: &Setting, executor: &mut dyn Executor) {
    let mut bench = Bench::new(case, setting, executor, false);
    bench.judge.progress.is_idle = true;
    // The executor ends a replay early by returning an error.
    repeat(&mut bench).ok();
}

fn repeat(bench: &mut Bench) -> Step {
    let case = bench.case;
    bench.send(Command::Begin { profile: case.profile })?;
    bench.is_page_aligned = bench.random.coin();
    formats::require_lists(bench)?;
    if !case.expect_error.is_empty() {
        return illegal::run(bench);
    }
    (0..case.repeat).try_for_each(|_| operate(bench))
}

fn operate(bench: &mut Bench) -> Step {
    let each_image = match bench.case.op {
        Op::Read => read::run,
        Op::Write => write::run,
        Op::Convert => convert::run,
        Op::Transfer => transfer::run,
        Op::Copy => copy::run,
        Op::Fill => fill::run,
        Op::Map => map::run,
        Op::Query => query::run,
        Op::Create => target::create_only,
        Op::Formats => return formats::run(bench),
    };
    let mut turns = bench.turns();
    // Host pointers change their alignment from turn to turn, and one image must meet both.
    if turns.len() == 1 && (bench.case.op == Op::Transfer || bench.case.mem_flags.take_pointer()) {
        turns.push(turns[0]);
    }
    for turn in turns {
        bench.is_page_aligned = !bench.is_page_aligned;
        bench.judge.begin(&turn);
        each_image(bench, &turn)?;
        bench.settle()?;
    }
    Ok(())
}
