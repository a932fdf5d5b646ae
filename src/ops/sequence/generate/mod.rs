//! Generates a sequence from the seed. Each step is proposed to the lowering, and kept if that admits
//! it, so the sequence is legal by construction.
//!
//! Each sequence draws on only some kinds of step and some features, and on few objects, since a
//! uniform choice seldom reaches the third step of a rare chain.

mod generator;
mod objects;
mod ordering;
mod proposals;
mod repeats;

use std::collections::BTreeSet;

use super::refusal::{Lowered, Refusal};
use crate::case::Case;
use crate::ops::Setting;
use crate::plan::sequence::Sequence;
use generator::Generator;

/// How many proposals may be refused for each step of the sequence.
const PATIENCE: usize = 20;

/// The case's sequence with this `number`, and the reasons for which steps were left out of it.
pub fn sequence(
    case: &Case,
    setting: &Setting,
    number: usize,
) -> Lowered<(Sequence, BTreeSet<String>)> {
    let mut generator = Generator::new(case, setting, number)?;
    generator.add_objects()?;
    generator.lowering.state.validator.require_immediate_order(true);
    for _ in 0..PATIENCE * case.length {
        if generator.room() == 0 {
            break;
        }
        generator.add_a_step();
    }
    generator.close_all();
    Ok(generator.finish())
}

/// Why no sequence of the case can be generated, if none can.
pub fn refusal(case: &Case, setting: &Setting) -> Option<Refusal> {
    Generator::new(case, setting, 0).and_then(|mut generator| generator.add_objects()).err()
}
