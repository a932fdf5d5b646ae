//! Keeps the values that a case is working with, so that `cltest shrink` can pin them.

use crate::outcome::Witness;
use crate::program::{Action, Kernel, Launch, Place, Route, Step};

pub fn update(witness: &mut Witness, step: &Step) {
    let mut work_on =
        |place: &Place| (witness.level, witness.region) = (place.level, Some(place.region));
    match &step.action {
        Action::Create(image, _) => witness.pitch = Some(image.layout.extra),
        _ if !step.is_tested => {}
        Action::Fill(place, _) | Action::Map(place, _) => work_on(place),
        Action::Copy(from, to) => {
            work_on(from);
            witness.to = (from.id != to.id).then_some((to.shape.size, to.region.origin));
        }
        Action::Upload(transfer, _) | Action::Download(transfer) => match transfer.route {
            Route::Mapping(_) => {}
            Route::Buffer | Route::Rectangle | Route::Kernel(_) | Route::Staging => {
                work_on(&transfer.place)
            }
            Route::Image => {
                work_on(&transfer.place);
                witness.pitch = Some(transfer.layout.extra);
            }
        },
        Action::Launch(Launch { kernel: Kernel::Read(read), has_mips: true, .. }) => {
            (witness.lod, witness.lod_clamp) = (Some(read.lod), Some(read.sampler.lod_clamp));
        }
        Action::Launch(Launch { kernel: Kernel::Convert(convert), images, .. }) => {
            // Only a sequence has a negative shift, and its steps pin their own origins.
            let origin = convert.shift.map(|part| part.try_into().unwrap_or(0));
            witness.to = Some((images[1].shape.size, origin));
        }
        _ => {}
    }
}
