//! The model of memory: what each allocation must hold. Only applying a step changes it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::zip;
use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;

use super::conversion::{Conversions, PendingConversion};
use super::data::StepData;
use super::layout::CANARY;
use super::object::{Accesses, Object, Place};
use super::step::{Action, Route, Step, StepId};
use super::uncertainty::{Certainties, Certainty, store_converted};
use crate::reference::Image;

/// The most texels that the model copies at once, or remembers from before a write.
const MOST_COPIED: usize = 1 << 17;

#[derive(Default)]
pub struct MemoryModel {
    allocations: HashMap<usize, Snapshot>,
    /// The allocation of each live object.
    objects: HashMap<usize, usize>,
    /// For each result that awaits its check: what its step read, and that step's data.
    results: HashMap<StepId, (Vec<Snapshot>, Rc<StepData>)>,
    /// Keeps the colours of the newest conversion.
    newest: Rc<StepData>,
    /// How many bytes have been left with either of two values.
    choices: u32,
}

/// An allocation between two writes. A write copies it only if a result still depends on it.
#[derive(Clone, Default)]
pub struct Snapshot(Rc<RefCell<Contents>>);

#[derive(Clone, Default)]
struct Contents {
    /// Empty until the first write.
    bytes: Arc<Vec<u8>>,
    /// Texels that `bytes` does not have yet. They have one object and one source, and do not overlap.
    converted: Vec<PendingConversion>,
    certainties: Certainties,
    last: Option<LastWrite>,
    /// The last image whose texels had to be gathered from among other bytes, with its object's ID.
    gathered: Option<(usize, Image)>,
}

/// The step that last wrote an allocation, by which a driver's mistake in it can be named.
#[derive(Clone)]
pub struct LastWrite {
    pub step: Rc<Step>,
    pub place: Place,
    /// What `place` held before, if the step moved few texels there, and is tested or staged.
    pub replaced: Option<Rc<[u8]>>,
    /// Whether a check has looked at the allocation since.
    pub is_checked: bool,
}

impl MemoryModel {
    /// Applies a step that the validator has admitted, other than a check.
    pub fn apply(&mut self, step: &Rc<Step>, data: StepData) {
        let (Accesses { reads, writes }, data) = (step.action.places(), Rc::new(data));
        match &step.action {
            Action::Replay(record) => {
                return record
                    .action
                    .recorded()
                    .iter()
                    .for_each(|it| self.apply(it, it.action.generate()));
            }
            Action::Migrate { discards: false, .. } => return,
            Action::Create(object, texels) => {
                self.objects.insert(object.id, object.allocation());
                if step.is_in_sequence() && texels.is_none() && object.parent.is_none() {
                    let mut contents = Contents {
                        bytes: vec![0; object.tight_bytes()].into(),
                        ..Contents::default()
                    };
                    (0..object.levels()).for_each(|it| {
                        contents.certainties.fill(&object.whole(it), Certainty::UNKNOWN)
                    });
                    self.allocations.insert(object.id, Snapshot(Rc::new(contents.into())));
                }
            }
            Action::Release(object) => {
                self.objects.remove(&object.id);
                if self.objects.values().all(|&other| other != object.allocation()) {
                    self.allocations.remove(&object.allocation());
                }
            }
            _ => {}
        }
        let is_download = matches!(step.action, Action::Download(_));
        let mut sources = Vec::from_iter(reads.iter().map(|place| {
            let snapshot = self.allocations[&place.allocation()].clone();
            // Only a download of the same object can be judged against the colours themselves.
            snapshot
                .0
                .borrow_mut()
                .resolve_conversions_if(|other| !is_download || other.place.id != place.id);
            snapshot
        }));
        let source = reads.first().zip(sources.first());
        for place in &writes {
            // A result that awaits its check keeps the contents as they were.
            let snapshot = self.allocations.entry(place.allocation()).or_default();
            let contents = Rc::make_mut(&mut snapshot.0).get_mut();
            contents.write(step, place.clone(), source, &data);
            if step.is_in_sequence() {
                contents.update_certainties(step, place, source, &mut self.choices);
            }
            if matches!(step.action, Action::Launch(_)) {
                self.newest = Rc::clone(&data);
            }
        }
        if step.action.has_result() {
            // A kernel that reads back what it wrote.
            sources
                .extend(writes.iter().map(|place| self.allocations[&place.allocation()].clone()));
            self.results.insert(step.id, (sources, data));
        }
    }

    /// Applies the check of the step `of`. The texels that it `found`, if any, stand from now on.
    pub fn apply_check(&mut self, of: &Step, found: Option<&[u8]>) {
        let result = self.results.remove(&of.id);
        let (Some((snapshots, _)), Some(transfer)) = (result, of.action.transfer()) else { return };
        let (mut contents, place) = (snapshots[0].0.borrow_mut(), &transfer.place);
        contents.last.iter_mut().for_each(|last| last.is_checked = true);
        found.into_iter().for_each(|found| contents.insert(place, found));
        contents.converted.retain_mut(|it| {
            if let Some(seen) = it.place.overlap(place) {
                it.unseen = it.unseen.iter().flat_map(|part| part.without(seen)).collect();
            }
            !it.unseen.is_empty()
        });
    }

    /// What the step `of` read, and its data.
    pub fn result(&self, of: &Step) -> (&[Snapshot], &StepData) {
        let (snapshots, data) = &self.results[&of.id];
        (snapshots, data)
    }

    /// What a live object holds now.
    pub fn snapshot(&self, object: &Object) -> Option<&Snapshot> {
        self.allocations.get(&object.allocation())
    }
}

/// The place that a copy or a conversion reads, and its contents.
type Input<'a> = Option<(&'a Place, &'a Snapshot)>;

impl Contents {
    fn write(&mut self, step: &Rc<Step>, place: Place, input: Input, data: &Rc<StepData>) {
        if self.bytes.is_empty() {
            self.bytes = vec![0; place.owner().tight_bytes()].into();
        }
        let mut replaced = None;
        if let Some(texels) = &data.texels {
            self.insert(&place, texels);
        } else if let Action::FillBuffer(_, pattern) = &step.action {
            self.insert(&place, &pattern.bytes.repeat(place.region.texels() / pattern.bytes.len()));
        } else if matches!(step.action, Action::Migrate { .. }) {
            return;
        } else if matches!(step.action, Action::Fill(..) | Action::Launch(_)) {
            let read = input.map(|(from, snapshot)| snapshot.image(&from.object));
            let new = PendingConversion::new(step, &place, data, read);
            let is_alike =
                |old: &PendingConversion| old.place.id == place.id && old.source == new.source;
            self.resolve_conversions_if(|old| {
                !is_alike(old) || old.place.overlap(&place).is_some()
            });
            self.converted.push(new);
        } else {
            self.resolve_conversions_if(|_| true);
            let is_staged = step.action.transfer().is_some_and(|it| it.route == Route::Staging);
            let is_kept = (step.is_tested || is_staged) && place.region.texels() <= MOST_COPIED;
            replaced = (is_kept && !step.is_in_sequence()).then(|| self.extract(&place).into());
            if let Some(padded) = step.action.with_padding() {
                let start = padded.allocation_offset() + padded.rows().0;
                Arc::make_mut(&mut self.bytes)[start..][..padded.region.texels()].fill(CANARY);
            }
            match input {
                Some((from, source)) if step.is_in_sequence() => {
                    self.insert(&place, &source.extract(from))
                }
                Some((from, source)) => zip(from.tiles(MOST_COPIED), place.tiles(MOST_COPIED))
                    .for_each(|(from, to)| source.inspect(&from, |bytes| self.insert(&to, bytes))),
                None => self.insert(&place, &data.arrays[0].bytes),
            }
        }
        self.last = Some(LastWrite { step: Rc::clone(step), place, replaced, is_checked: false });
    }

    /// Follows a write in a sequence. A conversion is not kept as colours there, since any other step
    /// may use its texels before a check has seen them.
    fn update_certainties(&mut self, step: &Step, place: &Place, input: Input, choices: &mut u32) {
        let inherited = input.and_then(|(from, source)| source.certainties(from));
        if let Some(conversions) = Conversions::within(&take(&mut self.converted), place) {
            let mut bytes = self.extract(place);
            let mut own =
                self.certainties.of(place).unwrap_or_else(|| vec![Certainty::EXACT; bytes.len()]);
            store_converted((&conversions, &place.codec), (&mut bytes, &mut own), choices);
            if let Some((inherited, (from, _))) = inherited.zip(input) {
                let texels = zip(
                    inherited.chunks(from.codec.bytes(1)),
                    own.chunks_mut(place.codec.bytes(1)),
                );
                let open = texels.filter(|(read, _)| read.iter().any(|&it| it != Certainty::EXACT));
                open.for_each(|(_, written)| written.fill(Certainty::UNKNOWN));
            }
            self.insert(place, &bytes);
            self.certainties.set(
                place,
                Some(&own[..]).filter(|own| own.iter().any(|&it| it != Certainty::EXACT)),
            );
        } else if matches!(step.action, Action::Migrate { .. }) {
            self.certainties.fill(place, Certainty::UNKNOWN);
        } else {
            self.certainties.set(place, inherited.as_deref());
        }
        self.certainties.forget_padding(place);
    }

    fn extract(&self, place: &Place) -> Vec<u8> {
        let (start, rows) = place.rows();
        rows.gather(&self.bytes[place.allocation_offset() + start..]).into_owned()
    }

    fn insert(&mut self, place: &Place, bytes: &[u8]) {
        let (start, rows) = place.rows();
        self.gathered = None;
        rows.scatter(
            bytes,
            &mut Arc::make_mut(&mut self.bytes)[place.allocation_offset() + start..],
        );
    }

    /// If a conversion `conflicts` with the next step, gives every converted texel its likeliest
    /// code. That is exact for colours that have only one accepted code.
    fn resolve_conversions_if(&mut self, conflicts: impl Fn(&PendingConversion) -> bool) {
        if !self.converted.iter().any(conflicts) {
            return;
        }
        let steps = take(&mut self.converted);
        for step in &steps {
            for part in step.unseen.iter().flat_map(|part| part.tiles(MOST_COPIED)) {
                let place = step.place.with(part);
                let mut bytes = self.extract(&place);
                Conversions::within(&steps, &place)
                    .inspect(|it| it.store_preferred(&place.codec, &mut bytes));
                self.insert(&place, &bytes);
            }
        }
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Snapshot {
    /// The texels of a place in the allocation, tightly packed, as they were before its conversions.
    pub fn extract(&self, place: &Place) -> Vec<u8> {
        self.0.borrow().extract(place)
    }

    /// Gives `consumer` the same bytes, which are not copied if they lie together.
    pub fn inspect<T>(&self, place: &Place, consumer: impl FnOnce(&[u8]) -> T) -> T {
        let (bytes, (start, rows)) = (Arc::clone(&self.0.borrow().bytes), place.rows());
        consumer(&rows.gather(&bytes[place.allocation_offset() + start..]))
    }

    /// The certainty of each of those bytes, unless all are exact.
    pub fn certainties(&self, place: &Place) -> Option<Vec<Certainty>> {
        self.0.borrow().certainties.of(place)
    }

    /// Up to `count` of the allocation's bytes.
    pub fn bytes_at(&self, offset: usize, count: usize) -> Vec<u8> {
        self.0.borrow().bytes.iter().skip(offset).take(count).copied().collect()
    }

    pub fn conversions(&self, place: &Place) -> Option<Conversions> {
        Conversions::within(&self.0.borrow().converted, place)
    }

    pub fn last_write(&self) -> Option<LastWrite> {
        self.0.borrow().last.clone()
    }

    /// The texels of `object` for the reference. They are not copied if they are the whole allocation.
    pub fn image(&self, object: &Object) -> Image {
        let (mut contents, levels) = (self.0.borrow_mut(), object.levels());
        let image = |bytes| Image::sharing(object.codec.clone(), object.shape, levels, bytes);
        if contents.bytes.len() == object.tight_bytes() {
            return image(Arc::clone(&contents.bytes));
        }
        let kept = contents.gathered.take().filter(|(id, _)| *id == object.id);
        let gathered =
            kept.unwrap_or_else(|| (object.id, image(contents.extract(&object.whole(0)).into())));
        contents.gathered.insert(gathered).1.clone()
    }
}
