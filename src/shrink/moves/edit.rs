//! What every move needs: how much of a case it may change, and small edits to a case.

use std::sync::Arc;

use crate::case::Case;
use crate::plan::value::{Data, Length, Pinned, Size};
use crate::reference::Shape;
use crate::shrink::search::{Search, SearchStop};

pub type MoveResult = Result<(), SearchStop>;

/// How much of a case may change. Each allows what those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditScope {
    /// Only `repeat`, `profile` and `pedantic`. With `expect_error`, almost any other change could
    /// make the call legal.
    Queue,
    /// Also pitches, memory flags and blocking. `expect` and a test's own template may depend on
    /// the image, the sampler and the coordinates.
    Host,
    All,
}

impl EditScope {
    pub fn of(case: &Case) -> Self {
        if !case.expect_error.is_empty() {
            Self::Queue
        } else if case.template.is_some() || !case.pinned.expect.is_empty() {
            Self::Host
        } else {
            Self::All
        }
    }
}

/// Whether the size may change. `expect` or a template cannot depend on a size that the test left
/// open.
pub fn may_resize(search: &Search) -> bool {
    let (first, case) = (&search.first().case, &search.best().case);
    match EditScope::of(case) {
        EditScope::Queue => false,
        EditScope::Host => !matches!(first.size, Size::Exact(_)) && case.pinned.at.is_empty(),
        EditScope::All => true,
    }
}

pub fn edited(case: &Case, edit: impl FnOnce(&mut Case)) -> Case {
    let mut case = case.clone();
    edit(&mut case);
    case
}

pub fn pins(case: &mut Case) -> &mut Pinned {
    Arc::make_mut(&mut case.pinned)
}

pub fn exact(size: [usize; 3]) -> Size {
    Size::Exact(size.map(Length::Fixed))
}

/// The case's shape, if every length is a number.
pub fn shape(case: &Case) -> Option<Shape> {
    let Size::Exact([Length::Fixed(x), Length::Fixed(y), Length::Fixed(z)]) = case.size else {
        return None;
    };
    Some(Shape::new(case.image, [x, y, z]))
}

/// The case with plain data, unless it pins its texels or has `expect_error`.
pub fn with_plain_data(case: &Case) -> Case {
    let is_free = EditScope::of(case) > EditScope::Queue && case.pinned.texels.is_empty();
    Case { data: if is_free { Data::Plain } else { case.data }, ..case.clone() }
}
