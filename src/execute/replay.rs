//! A case's commands without a driver.

use super::encode::{Resources, encode};
use crate::case::Case;
use crate::command::Command;
use crate::ops::{self, Setting, Stop};
use crate::outcome::Probe;
use crate::program::{Action, Step};

/// Gives `consumer` each step with its commands, until it returns false. They are those of a run,
/// up to its `probe` if there is one.
pub fn replay(
    case: &Case,
    setting: &Setting,
    probe: Option<&Probe>,
    mut consumer: impl FnMut(&Step, &[Command]) -> bool,
) {
    let (first, mut left) = probe.map_or((0, usize::MAX), |probe| (probe.first, probe.commands));
    let (mut resources, mut has_sequence) = (Resources::default(), false);
    ops::yield_steps(case, setting, &mut |step| {
        if step.id < first {
            return Ok(());
        }
        // A reproducer has one sequence.
        if matches!(step.action, Action::BeginSequence(_))
            && std::mem::replace(&mut has_sequence, true)
        {
            return Err(Stop);
        }
        let mut commands = encode(step, &step.action.generate(), setting, &mut resources);
        commands.truncate(left);
        left -= commands.len();
        if consumer(step, &commands) && left > 0 { Ok(()) } else { Err(Stop) }
    });
}
