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
    #[error("one command reads through one alias, and writes through another")]
    Aliased,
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
    #[error("it lets step {0} start, which is not ordered after step {1}")]
    OpenedEarly(StepId, StepId),
    #[error("it blocks the host until the gate of step {0} is open")]
    BlockedByGate(StepId),
    #[error("it releases an object while a command waits for the gate of step {0}")]
    ReleasedBehindGate(StepId),
    #[error("it releases an argument of a kernel in the command buffer of step {0}")]
    ReleasedArgument(StepId),
    #[error("the gate of step {0} is never opened")]
    NeverOpened(StepId),
    #[error("of the step {0} that it records: {1}")]
    Recorded(StepId, Box<Self>),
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
    require(fits && place.level < place.levels(), Illegal::OutOfBounds)?;
    let fits_buffer = |bytes: usize| {
        place.shape.texels() / 4 <= bytes
            && place.offset_of(place.tight_length() - 1) < place.allocation_offset() + bytes
    };
    require(!place.is_rectangle || fits_buffer(place.named().shape.size[0]), Illegal::OutOfBounds)
}

/// Of one command, which reads `from` and writes `to`. \[API: Creating Buffer Objects\]
fn check_disjoint(action: &Action, from: &Place, to: &Place) -> Checked {
    if from.allocation() != to.allocation() {
        return Ok(());
    }
    let is_copy = matches!(action, Action::Copy(..));
    if from.named().id == to.named().id {
        return require(is_copy && !from.shares_bytes(to), Illegal::Overlap);
    }
    let sub_buffer = |place: &Place| {
        let mut lineage =
            std::iter::successors(Some(place.named()), |it| it.parent().map(|it| &**it));
        let own = lineage.find(|it| it.format.is_none()).filter(|it| it.parent.is_some())?;
        Some(own.allocation_offset()..own.allocation_offset() + own.shape.size[0])
    };
    let are_apart = sub_buffer(from)
        .zip(sub_buffer(to))
        .is_some_and(|(a, b)| a.end <= b.start || b.end <= a.start);
    require(are_apart, Illegal::Aliased)
}

pub fn check_arguments(action: &Action, Accesses { reads, writes }: &Accesses) -> Checked {
    if let ([from], [to], Action::Copy(..) | Action::Launch(_)) = (&reads[..], &writes[..], action)
    {
        check_disjoint(action, from, to)?;
    }
    let kernel_may = |reads: &[Place], writes: &[Place]| {
        let any_has = |places: &[Place], flag| places.iter().any(|it| it.inherits(&[flag]));
        require(
            !any_has(reads, MemFlag::WriteOnly) && !any_has(writes, MemFlag::ReadOnly),
            Illegal::Forbidden,
        )
    };
    let are_images = reads.iter().chain(writes).all(|it| it.format.is_some());
    let host_may = |place: &Place, reads: bool, writes: bool| {
        let is_refused = reads && !place.host_may_read() || writes && !place.host_may_write();
        require(!is_refused, Illegal::Forbidden)
    };
    match action {
        Action::Upload(_, None) => Err(Illegal::Malformed),
        Action::Upload(transfer, _) | Action::Download(transfer) => {
            require(fits_route(transfer), Illegal::WrongShape)?;
            match transfer.route {
                Route::Staging => Ok(()),
                Route::Kernel(_) => kernel_may(reads, writes),
                _ => host_may(&transfer.place, writes.is_empty(), reads.is_empty()),
            }
        }
        Action::Create(object, texels) => {
            require(texels.is_none() || object.flags.take_pointer(), Illegal::Malformed)?;
            let end = |offset: &usize| offset.saturating_add(object.layout.bytes());
            let fits = object.parent.iter().all(|(it, offset)| end(offset) <= it.layout.bytes());
            require(fits, Illegal::OutOfBounds)
        }
        Action::Copy(from, to) if from.format.is_some() != to.format.is_some() => {
            let is_run = !from.is_rectangle && !to.is_rectangle;
            require(is_run && from.tight_length() == to.tight_length(), Illegal::WrongShape)
        }
        Action::Copy(from, to) => {
            let is_same_format = from.format.map(|it| it.0) == to.format.map(|it| it.0);
            require(is_same_format && from.region.size == to.region.size, Illegal::WrongShape)
        }
        Action::Map(place, mode) => {
            require(!place.is_rectangle, Illegal::Malformed)?;
            let reads = matches!(mode, MapMode::Read | MapMode::ReadWrite);
            host_may(place, reads, *mode != MapMode::Read)
        }
        Action::FillBuffer(place, _) => {
            require(!are_images && !place.is_rectangle, Illegal::Malformed)
        }
        Action::Fill(..) | Action::Launch(_) if !are_images => Err(Illegal::Malformed),
        Action::Launch(launch) => match launch.kernel {
            Kernel::Query(_) => Ok(()),
            Kernel::Modify(..) => kernel_may(writes, writes),
            _ => kernel_may(reads, writes),
        },
        _ => Ok(()),
    }
}

fn fits_route(Transfer { place, route, layout }: &Transfer) -> bool {
    let (tight, is_image) = (place.host_layout(Pitch::Tight).rows, place.format.is_some());
    let Rows { length, counts, pitches: [row, slice] } = layout.rows;
    let fits = match route {
        Route::Image => is_image && row >= length && slice >= row * counts[0],
        Route::Rectangle => place.is_rectangle && row >= length && slice >= row * counts[0],
        _ if place.is_rectangle => false,
        Route::Kernel(_) => !is_image && layout.rows == tight,
        Route::Staging | Route::Mapping(_) => layout.rows == tight,
        // One run of the buffer's bytes: part of a row, or whole rows with their padding.
        Route::Buffer if is_image && place.parent.is_none() => false,
        Route::Buffer if counts == [1, 1] && layout.rows == tight => true,
        Route::Buffer => row == place.rows().1.pitches[0] && place.has_whole_rows(),
    };
    fits && (length, counts) == (tight.length, tight.counts)
}
