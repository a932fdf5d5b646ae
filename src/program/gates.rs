//! Which gates a command may be held behind. A driver may run even an out-of-order queue in order,
//! so a gate may hold every later command of a queue that waits for it.

use std::collections::{BTreeMap, BTreeSet};

use super::rules::{Checked, Illegal};
use super::step::{Action, Queue, Step, StepId};

/// The gates that are not open yet.
#[derive(Clone, Default)]
pub struct Gates(BTreeMap<StepId, Held>);

/// What one gate may hold back.
#[derive(Clone, Default)]
struct Held {
    queues: BTreeSet<Queue>,
    events: BTreeSet<StepId>,
}

impl Gates {
    /// `is_command` says whether the step goes to a queue, and `blocks` whether the host waits for that.
    pub fn admit(&mut self, step: &Step, is_command: bool, blocks: bool) -> Checked {
        match step.action {
            Action::Gate => {
                _ = self.0.insert(step.id, Held { events: [step.id].into(), ..Held::default() })
            }
            Action::Open(gate) => _ = self.0.remove(&gate).ok_or(Illegal::NotAlive(gate))?,
            _ => {}
        }
        let is_on_queue = is_command || matches!(step.action, Action::Finish);
        let blocks = blocks || matches!(step.action, Action::Finish | Action::Wait { .. });
        for (&gate, held) in &mut self.0 {
            // [API: clSetUserEventStatus]
            if matches!(
                step.action,
                Action::Release(_) | Action::ReleaseSampler(_) | Action::ReleaseCommandBuffer(_)
            ) && !held.queues.is_empty()
            {
                return Err(Illegal::ReleasedBehindGate(gate));
            }
            let awaits = step.after.iter().any(|event| held.events.contains(event));
            if awaits || is_on_queue && held.queues.contains(&step.queue) {
                if blocks {
                    return Err(Illegal::BlockedByGate(gate));
                }
                held.queues.insert(step.queue);
                held.events.insert(step.id);
            }
        }
        Ok(())
    }

    pub fn closed(&self) -> impl Iterator<Item = StepId> {
        self.0.keys().copied()
    }

    pub fn require_open(&self) -> Checked {
        self.closed().next().map_or(Ok(()), |gate| Err(Illegal::NeverOpened(gate)))
    }
}
