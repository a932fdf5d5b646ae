//! What makes a step illegal, and the rules that need no earlier step.

use super::kernel::Kernel;
use super::layout::Rows;
use super::object::{Accesses, Place};
use super::step::{Action, MapMode, Route, StepId, Transfer};
use crate::plan::value::{MemFlag, Pitch};

/// A step whose result OpenCL leaves undefined, or that a correct driver may refuse.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Illegal {
    #[error("it reaches outside its object")]
    OutOfBounds,
    #[error("its texels do not fit their layout or their destination")]
    WrongShape,
    #[error("it reads the bytes that it writes")]
    Overlap,
    #[error("the object's flags forbid it")]
    Forbidden,
    #[error("it does not suit its kind of object, or lacks its texels")]
    Malformed,
    #[error("it uses {0}, which does not exist at that point")]
    NotAlive(usize),
    #[error("it reads bytes that are undefined")]
    Undefined,
    #[error("step {0} has the object mapped")]
    Mapped(StepId),
    #[error("it is not ordered after step {0}, and one of them writes what the other uses")]
    Unordered(StepId),
    #[error("it has an event or waits for one, but enqueues nothing")]
    NotQueued,
    #[error("step {0} is left mapped, or nothing checks what it did")]
    Unfinished(StepId),
}

pub type Checked = Result<(), Illegal>;

pub fn require(is_legal: bool, otherwise: Illegal) -> Checked {
    if is_legal { Ok(()) } else { Err(otherwise) }
}

pub fn check_bounds(place: &Place) -> Checked {
    let fits = place.region.fits(place.shape.level(place.level).size);
    require(fits && place.level < place.levels(), Illegal::OutOfBounds)
}

pub fn check_arguments(action: &Action) -> Checked {
    let Accesses { reads, writes } = &action.places();
    if let ([from], [to]) = (&reads[..], &writes[..]) {
        require(!from.shares_bytes(to), Illegal::Overlap)?;
    }
    let host_may = |place: &Place, reads: bool, writes: bool| {
        let is_refused = reads && !place.host_may_read() || writes && !place.host_may_write();
        require(!is_refused, Illegal::Forbidden)
    };
    match action {
        Action::Upload(_, None) => Err(Illegal::Malformed),
        Action::Upload(transfer, _) | Action::Download(transfer) => {
            require(fits_route(transfer), Illegal::WrongShape)?;
            let is_direct = transfer.route != Route::Staging;
            host_may(&transfer.place, is_direct && writes.is_empty(), is_direct && reads.is_empty())
        }
        Action::Create(object, texels) => {
            require(texels.is_none() || object.flags.take_pointer(), Illegal::Malformed)?;
            let end = |offset: &usize| offset.saturating_add(object.layout.bytes());
            let fits = object.parent.iter().all(|(it, offset)| end(offset) <= it.layout.bytes());
            require(fits, Illegal::OutOfBounds)
        }
        // The other steps have calls only for images.
        _ if reads.iter().chain(writes).any(|it| it.format.is_none()) => Err(Illegal::Malformed),
        Action::Copy(from, to) => {
            let is_same_format = from.format.map(|it| it.0) == to.format.map(|it| it.0);
            require(is_same_format && from.region.size == to.region.size, Illegal::WrongShape)
        }
        Action::Map(place, mode) => {
            require(place.format.is_some(), Illegal::Malformed)?;
            let reads = matches!(mode, MapMode::Read | MapMode::ReadWrite);
            host_may(place, reads, *mode != MapMode::Read)
        }
        Action::Launch(launch) if !matches!(launch.kernel, Kernel::Query(_)) => {
            let any_has = |places: &[Place], flag| places.iter().any(|it| it.flags.has(flag));
            let is_refused =
                any_has(reads, MemFlag::WriteOnly) || any_has(writes, MemFlag::ReadOnly);
            require(!is_refused, Illegal::Forbidden)
        }
        _ => Ok(()),
    }
}

fn fits_route(Transfer { place, route, layout }: &Transfer) -> bool {
    let (tight, is_image) = (place.host_layout(Pitch::Tight).rows, place.format.is_some());
    let Rows { length, counts, pitches: [row, slice] } = layout.rows;
    let fits = match route {
        Route::Image => is_image && row >= length && slice >= row * counts[0],
        Route::Staging | Route::Mapping(_) => is_image && layout.rows == tight,
        // One run of the buffer's bytes: part of a row, or whole rows with their padding.
        Route::Buffer if is_image && place.parent.is_none() => false,
        Route::Buffer if counts == [1, 1] && layout.rows == tight => true,
        Route::Buffer => row == place.rows().1.pitches[0] && place.has_whole_rows(),
    };
    fits && (length, counts) == (tight.length, tight.counts)
}
