//! An executor without a device.

use std::collections::HashMap;
use std::ops::Range;

use crate::case::Case;
use crate::ops::command::{Block, Command, CommandError, Executor};
use crate::ops::{self, Setting};

/// Shows `hear` the commands of a case whose numbers, counted from 0, are `wanted`.
pub fn listen(case: &Case, setting: &Setting, wanted: Range<usize>, hear: impl FnMut(&Command)) {
    ops::replay(case, setting, &mut Listener { hear, wanted, sent: 0, blocks: HashMap::new() });
}

struct Listener<F> {
    hear: F,
    wanted: Range<usize>,
    sent: usize,
    /// Zeros, in words for their alignment, with the length in bytes.
    blocks: HashMap<Block, (Vec<u64>, usize)>,
}

impl<F: FnMut(&Command)> Executor for Listener<F> {
    fn execute(&mut self, command: &Command) -> Result<(), CommandError> {
        if self.sent >= self.wanted.end {
            return Err(CommandError::Unsupported("the replay has ended".into()));
        }
        if self.wanted.contains(&self.sent) {
            (self.hear)(command);
        }
        self.sent += 1;
        match *command {
            Command::Allocate { block, bytes, .. } => {
                self.blocks.insert(block, (vec![0; bytes.div_ceil(8)], bytes));
            }
            Command::Free(block) => drop(self.blocks.remove(&block)),
            _ => {}
        }
        Ok(())
    }

    fn abandon(&mut self) -> bool {
        true
    }

    fn bytes(&self, block: Block) -> &[u8] {
        let (words, bytes) = &self.blocks[&block];
        &bytemuck::cast_slice(words)[..*bytes]
    }
}
