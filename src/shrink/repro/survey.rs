//! A first pass over the commands, which finds out what each block and buffer is for.

use std::collections::{HashMap, HashSet};

use super::listen;
use crate::case::Case;
use crate::ops::Setting;
use crate::ops::command::{Argument, Block, Command, Object, Work};
use crate::outcome::{Probe, Sign};
use crate::plan::value::Op;

words! {
    /// What a kernel takes a buffer for.
    pub enum Role { Coords, Colors, Results }
}

#[derive(Default)]
pub struct Survey {
    /// How many commands to leave out at the start.
    pub first: usize,
    /// How many commands to print.
    pub commands: usize,
    /// The number of the last command for the queue, counted from 1.
    pub last_work: usize,
    pub events: usize,
    pub roles: HashMap<Object, Role>,
    /// The byte that each block is first painted with.
    pub paints: HashMap<Block, u8>,
    pub lengths: HashMap<Block, usize>,
    /// The blocks that are given data.
    filled: HashSet<Block>,
    /// The buffer that a block goes to or comes from.
    partners: HashMap<Block, Object>,
}

impl Survey {
    /// Without a probe, as after a crash, it covers all of the commands.
    pub fn take(case: &Case, setting: &Setting, probe: Option<&Probe>) -> Self {
        let most = match probe {
            // A correct driver may refuse a later call than this driver did.
            Some(Probe { sign: Sign::Fails(_), .. }) if !is_moved_by_host(case) => usize::MAX,
            Some(probe) => probe.commands,
            None => usize::MAX,
        };
        let first = probe.map_or(0, |probe| probe.first);
        let (mut survey, mut scratch) = (Self { first, ..Self::default() }, HashSet::new());
        listen(case, setting, first..most, |command| {
            survey.commands += 1;
            match *command {
                Command::Allocate { block, bytes, .. } => drop(survey.lengths.insert(block, bytes)),
                Command::Paint { block, byte } => drop(survey.paints.entry(block).or_insert(byte)),
                Command::Put { at, .. } => drop(survey.filled.insert(at.block)),
                Command::CreateScratch { buffer, .. } => drop(scratch.insert(buffer)),
                Command::Enqueue(ref work) => survey.note(case.op, work, &scratch),
                _ => {}
            }
        });
        survey
    }

    fn note(&mut self, op: Op, work: &Work, scratch: &HashSet<Object>) {
        (self.last_work, self.events) = (self.commands, self.events + work.calls().len());
        match *work {
            Work::TransferBuffer { buffer, host, .. } => {
                self.partners.insert(host.block, buffer);
            }
            Work::Launch { arguments, .. } => {
                let roles: &[Role] = match op {
                    Op::Write => &[Role::Coords, Role::Colors],
                    Op::Query => &[Role::Results],
                    _ => &[Role::Coords, Role::Results],
                };
                let buffers = arguments.iter().filter_map(|argument| match argument {
                    Argument::Object(object) => scratch.get(object).copied(),
                    _ => None,
                });
                self.roles.extend(buffers.zip(roles.iter().copied()));
            }
            _ => {}
        }
    }

    pub fn role(&self, block: Block) -> Option<Role> {
        self.roles.get(self.partners.get(&block)?).copied()
    }

    /// Whether a block holds its data and nothing else, so that an array can stand for it.
    pub fn is_array(&self, block: Block) -> bool {
        self.filled.contains(&block) && !self.paints.contains_key(&block)
    }
}

/// Whether the operation is one of the host's commands on an image. With `expect_error`, each such
/// command must be refused by itself.
pub fn is_moved_by_host(case: &Case) -> bool {
    matches!(case.op, Op::Transfer | Op::Copy | Op::Fill | Op::Map)
}
