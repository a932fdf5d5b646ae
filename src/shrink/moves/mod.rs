//! The ways in which a case can be made simpler.
//!
//! A move must leave a case that a correct driver passes. The reference sees to that, except where
//! the test makes claims of its own: see [`Freedom`].

mod axes;
mod crop;
mod data;
mod numbers;
mod pin;

use std::sync::Arc;

use super::search::{Halt, Search};
use crate::case::Case;
use crate::plan::value::{Length, Pinned, Size};
use crate::reference::Shape;

type Moved = Result<(), Halt>;

/// How much of a case may change. Each allows what those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freedom {
    /// With `expect_error`, almost any change could make the call legal.
    Queue,
    /// `expect` and an own template may count on the image, the sampler and the coordinates.
    Host,
    All,
}

impl Freedom {
    fn of(case: &Case) -> Self {
        if !case.expect_error.is_empty() {
            Self::Queue
        } else if case.template.is_some() || !case.pinned.expect.is_empty() {
            Self::Host
        } else {
            Self::All
        }
    }
}

/// Tries every move once.
pub fn round(search: &mut Search) -> Moved {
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

/// A test that leaves its size open cannot count on it.
fn may_resize(search: &Search) -> bool {
    let (first, case) = (&search.first().case, &search.best().case);
    match Freedom::of(case) {
        Freedom::Queue => false,
        Freedom::Host => !matches!(first.size, Size::Exact(_)) && case.pinned.at.is_empty(),
        Freedom::All => true,
    }
}

fn edited(case: &Case, edit: impl FnOnce(&mut Case)) -> Case {
    let mut case = case.clone();
    edit(&mut case);
    case
}

fn pins(case: &mut Case) -> &mut Pinned {
    Arc::make_mut(&mut case.pinned)
}

fn exact(size: [usize; 3]) -> Size {
    Size::Exact(size.map(Length::Fixed))
}

/// The case's shape, if every length is a number.
fn shape(case: &Case) -> Option<Shape> {
    let Size::Exact([Length::Fixed(x), Length::Fixed(y), Length::Fixed(z)]) = case.size else {
        return None;
    };
    Some(Shape::new(case.image, [x, y, z]))
}
