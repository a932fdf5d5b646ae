//! Which bytes of each allocation are undefined, and which were written for the test but not yet
//! read back. The model holds only defined bytes, so a step may read no others.

use std::collections::BTreeMap;

use super::byte_set::ByteSet;
use super::kernel::{Kernel, Launch};
use super::object::Place;
use super::rules::{Checked, Illegal, require};
use super::step::{Action, MapMode, Step, StepId};

#[derive(Clone, Default)]
pub struct ByteStates {
    /// By allocation.
    undefined: BTreeMap<usize, ByteSet>,
    /// Each with the step that wrote it.
    not_read_back: Vec<(Place, StepId)>,
}

impl ByteStates {
    pub fn admit(&mut self, step: &Step) -> Checked {
        let (action, places) = (&step.action, step.action.places());
        let bytes = |place: &Place| action.with_padding().as_ref().unwrap_or(place).bytes();
        match action {
            Action::Create(object, _) if object.parent.is_none() => {
                self.undefined.insert(object.id, ByteSet::from_iter(Some(0..object.tight_bytes())));
            }
            Action::Map(place, MapMode::WriteInvalidate) => {
                self.undefined.entry(place.allocation()).or_default().add(place.bytes());
            }
            _ => {}
        }
        for place in &places.reads {
            let undefined = &self.undefined[&place.allocation()];
            require(
                undefined.is_empty() || !undefined.overlaps(&bytes(place)),
                Illegal::Undefined,
            )?;
            if matches!(action, Action::Download(_)) {
                let parts = self.not_read_back.iter().flat_map(|(written, step)| {
                    not_fetched(written, place).into_iter().map(|part| (part, *step))
                });
                self.not_read_back = parts.collect();
            }
        }
        for place in &places.writes {
            let undefined = self.undefined.entry(place.allocation()).or_default();
            // Such a kernel may write only some of the texels.
            let is_sparse =
                matches!(action, Action::Launch(Launch { kernel: Kernel::Write(_), .. }));
            if !is_sparse && !undefined.is_empty() {
                *undefined = undefined.without(&bytes(place));
            }
            let replaced = self.not_read_back.iter().find(|it| it.0.shares_bytes(place));
            replaced.map_or(Ok(()), |&(_, step)| Err(Illegal::Unfinished(step)))?;
            self.not_read_back.extend(step.is_tested.then(|| (place.clone(), step.id)));
        }
        Ok(())
    }

    /// A step under test whose texels no download has fetched.
    pub fn not_read_back(&self) -> Option<StepId> {
        self.not_read_back.first().map(|&(_, step)| step)
    }
}

/// The parts of `written` that a download of `fetched` leaves out. A download through an alias
/// counts only if it has all of them.
fn not_fetched(written: &Place, fetched: &Place) -> Vec<Place> {
    if let Some(seen) = written.overlap(fetched) {
        return written.region.without(seen).into_iter().map(|part| written.with(part)).collect();
    }
    let is_alias = written.id != fetched.id && written.allocation() == fetched.allocation();
    let is_fetched = is_alias && written.bytes().without(&fetched.bytes()).is_empty();
    Vec::from_iter((!is_fetched).then(|| written.clone()))
}
