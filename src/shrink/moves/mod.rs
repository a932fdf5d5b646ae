//! The ways in which a case can be made simpler.
//!
//! A move must leave a case that a correct driver passes. The reference sees to that, except where
//! the test makes claims of its own: see [`Freedom`].

mod axes;
mod crop;
mod data;
mod edit;
mod numbers;
mod pin;

use std::time::Duration;

use super::search::{Halt, Search};
use crate::run::RunError;
use edit::{Freedom, Moved, may_resize};

/// Makes moves until none helps. Returns false if `limit` passed first.
pub fn reduce(search: &mut Search, limit: Duration) -> Result<bool, RunError> {
    search.set_time_limit(limit);
    loop {
        let before = search.kept_count();
        match round(search) {
            Ok(()) if search.kept_count() == before => return Ok(true),
            Ok(()) => {}
            Err(Halt::OutOfTime) => return Ok(false),
            Err(Halt::Error(error)) => return Err(error),
        }
    }
}

/// Tries every move once.
fn round(search: &mut Search) -> Moved {
    axes::drop_claims(search)?;
    pin::size(search)?;
    data::plain(search)?;
    axes::reset(search)?;
    data::single_out(search)?;
    if Freedom::of(&search.best().case) == Freedom::All {
        axes::isolate(search)?;
        search.attempt(pin::place(search.best()))?;
        search.attempt(pin::first_texel(search.best()))?;
        data::neighbours(search)?;
        numbers::lower_all(search)?;
        data::tidy(search)?;
    } else if may_resize(search) {
        numbers::lower_size(search)?;
    }
    Ok(())
}
