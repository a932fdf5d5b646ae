//! The ways in which a case can be made simpler.
//!
//! A move must leave a case that a correct driver passes. The reference ensures that, unless the
//! test has its own `expect`, `expect_error` or template: see [`EditScope`].

mod axes;
mod crop;
mod data;
mod edit;
mod numbers;
mod pin;
mod sequence;
mod sequence_edits;
#[cfg(test)]
mod sequence_tests;

use std::time::Duration;

use super::search::{Search, SearchStop};
use crate::plan::value::Op;
use crate::run::RunError;
use edit::{EditScope, MoveResult, may_resize};

/// Makes moves until none helps. Returns false if `limit` passed first.
pub fn reduce(search: &mut Search, limit: Duration) -> Result<bool, RunError> {
    search.set_time_limit(limit);
    let (is_sequence, mut is_first) = (search.first().case.op == Op::Sequence, true);
    loop {
        let before = search.kept().len();
        let round = match (is_sequence, std::mem::take(&mut is_first)) {
            (false, _) => round(search),
            (true, true) => sequence::isolate(search),
            (true, false) => sequence::round(search),
        };
        match round {
            Ok(()) if search.kept().len() == before => return Ok(true),
            Ok(()) => {}
            Err(SearchStop::OutOfTime) => return Ok(false),
            Err(SearchStop::Error(error)) => return Err(error),
        }
    }
}

/// Tries every move once.
fn round(search: &mut Search) -> MoveResult {
    axes::drop_template_and_expect(search)?;
    pin::argument_counts(search)?;
    if EditScope::of(&search.best().case) == EditScope::All {
        // These come early, since a kernel with hundreds of arguments takes seconds to build.
        numbers::lower_arguments(search)?;
    }
    pin::size(search)?;
    data::plain(search)?;
    axes::reset(search)?;
    data::keep_one_coordinate(search)?;
    if EditScope::of(&search.best().case) == EditScope::All {
        axes::try_rgba(search)?;
        search.attempt(pin::place(search.best()))?;
        search.attempt(pin::first_texel(search.best()))?;
        data::neighbours(search)?;
        numbers::lower_all(search)?;
        data::round_numbers(search)?;
    } else if may_resize(search) {
        numbers::lower_size(search)?;
    }
    Ok(())
}
