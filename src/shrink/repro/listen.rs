//! An executor without a device.

use std::collections::HashMap;

use crate::case::Case;
use crate::ops::command::{Block, Command, CommandError, Executor};
use crate::ops::{self, Setting};

/// Shows `hear` the first `most` commands that a case sends.
pub fn listen(case: &Case, setting: &Setting, most: usize, hear: impl FnMut(&Command)) {
    ops::replay(case, setting, &mut Listener { hear, left: most, blocks: HashMap::new() });
}

struct Listener<F> {
    hear: F,
    left: usize,
    /// Zeros, in words for their alignment, with the length in bytes.
    blocks: HashMap<Block, (Vec<u64>, usize)>,
}

impl<F: FnMut(&Command)> Executor for Listener<F> {
    fn execute(&mut self, command: &Command) -> Result<(), CommandError> {
        let enough = || CommandError::Unsupported("the replay has ended".into());
        self.left = self.left.checked_sub(1).ok_or_else(enough)?;
        (self.hear)(command);
        match *command {
            Command::Allocate { block, bytes, .. } => {
                self.blocks.insert(block, (vec![0; bytes.div_ceil(8)], bytes));
            }
            Command::Free(block) => drop(self.blocks.remove(&block)),
            _ => {}
        }
        Ok(())
    }

    fn bytes(&self, block: Block) -> &[u8] {
        let (words, bytes) = &self.blocks[&block];
        &bytemuck::cast_slice(words)[..*bytes]
    }
}
