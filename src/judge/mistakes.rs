//! Works out what a download would have found, had the driver got a host command wrong in one of
//! the ways that real drivers do. Such a cause is named only if it gives every byte.

use std::iter::zip;

use super::texels::Change;
use crate::plan::value::Pitch;
use crate::program::{
    Action, CANARY, LastWrite, Layout, MemoryModel, Place, Route, Snapshot, Transfer,
};
use crate::reference::{Cause, ImageType, Region};

/// A download, with the texels that the model expects and those that came.
pub struct FinishedDownload<'a> {
    transfer: &'a Transfer,
    snapshot: &'a Snapshot,
    /// The last write to the same level of the same object.
    last: Option<LastWrite>,
    expected: &'a [u8],
    found: &'a [u8],
}

/// What the rows of `assumed` hold, once each of `layers` is written to the same memory.
fn read_with_layout(assumed: Layout, layers: &[(Layout, &[u8])]) -> Vec<u8> {
    let mut memory =
        vec![CANARY; layers.iter().fold(assumed.bytes(), |most, it| it.0.bytes().max(most))];
    layers.iter().for_each(|(layout, bytes)| layout.rows.scatter(bytes, &mut memory));
    assumed.rows.gather(&memory).into_owned()
}

/// The other reading of a transfer's layout, if it differs: a 1D array's layers one row pitch apart.
pub fn disputed_layout(Transfer { place, layout, .. }: &Transfer) -> Option<Layout> {
    let differs = layout.rows.pitches[0] != layout.rows.pitches[1] && layout.rows.counts[1] > 1;
    (place.is(ImageType::D1Array) && differs).then(|| layout.without_slice_pitch())
}

/// What a place in a 1D buffer image holds if its origin counts bytes.
fn at_byte_origin(snapshot: &Snapshot, place: &Place) -> Option<Vec<u8>> {
    let buffer = place.parent().filter(|_| place.is(ImageType::D1Buffer))?;
    let size = [place.codec.bytes(place.region.size[0]), 1, 1];
    Some(snapshot.extract(&buffer.at(0, Region { size, ..place.region })))
}

/// An image's host memory with its layers one row pitch apart, if `place` is a whole 1D array in it.
fn layers_at_row_pitch(place: &Place) -> Option<Layout> {
    let is_whole_array = place.is(ImageType::D1Array) && place.is_whole();
    (is_whole_array && place.uses_host_memory()).then(|| place.layout.without_slice_pitch())
}

/// How the found texels may differ from the model's, and the known mistakes that would explain it.
pub struct Hypotheses {
    pub change: Change,
    /// A cause whose simulation gave every byte.
    pub simulated: Option<Cause>,
    /// Whether the image itself holds what was found, so that later checks must expect that.
    pub is_image_changed: bool,
}

impl<'a> FinishedDownload<'a> {
    pub fn new(
        transfer: &'a Transfer,
        snapshot: &'a Snapshot,
        expected: &'a [u8],
        found: &'a [u8],
    ) -> Self {
        let key = |place: &Place| (place.id, place.level);
        let last = snapshot.last_write().filter(|last| key(&last.place) == key(&transfer.place));
        Self { transfer, snapshot, last, expected, found }
    }

    pub fn hypotheses(&self, memory: &MemoryModel, may_blame_within: bool) -> Hypotheses {
        let conversions = self.snapshot.conversions(&self.transfer.place);
        let differs = conversions.is_some() || self.expected != self.found;
        let miswritten = differs.then(|| self.miswritten(memory)).flatten();
        let misread = || (differs && miswritten.is_none()).then(|| self.misread()).flatten();
        let last = self.last.as_ref().filter(|last| last.step.is_tested);
        let is_within = |it: &LastWrite| match &it.step.action {
            Action::Copy(from, to) => from.id == to.id && !it.is_checked && may_blame_within,
            _ => false,
        };
        let change = if let Some(conversions) = conversions {
            Change::Converted(conversions)
        } else if let Some(mistakes) = self.ignored_pitches() {
            Change::Mistakes(mistakes.into())
        } else if last.is_some_and(is_within) {
            Change::Mistakes(vec![(Cause::CopyWithinImage, None)])
        } else if let simulated @ Some(_) = misread() {
            return Hypotheses { change: Change::None, simulated, is_image_changed: false };
        } else {
            let old = last.filter(|_| differs && miswritten.is_none());
            old.and_then(|_| self.without_last_write()).map_or(Change::None, Change::Replaced)
        };
        let is_image_changed = miswritten.is_some() || !matches!(change, Change::None);
        Hypotheses { change, simulated: miswritten, is_image_changed }
    }

    /// The expected texels, with `bytes` where the last write went.
    fn with_last_as(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (place, written) = (&self.transfer.place, &self.last.as_ref()?.place);
        let mut texels = self.expected.to_vec();
        let in_bytes =
            |row: std::ops::Range<usize>| place.codec.bytes(row.start)..place.codec.bytes(row.end);
        for part in place.overlap(written).into_iter() {
            for (to, from) in zip(place.region.rows_of(part), written.region.rows_of(part)) {
                texels[in_bytes(to)].copy_from_slice(&bytes[in_bytes(from)]);
            }
        }
        Some(texels)
    }

    /// What the download would find if the last write, which moved texels, had done nothing.
    fn without_last_write(&self) -> Option<Vec<u8>> {
        self.with_last_as(self.last.as_ref()?.replaced.as_ref()?)
    }

    /// Whether the last write was an upload that took the [`disputed_layout`] layout.
    pub fn shows_disputed_upload(&self) -> bool {
        let last = self.last.as_ref().filter(|last| !last.is_checked);
        let upload = last.and_then(|last| last.step.action.transfer());
        let Some((upload, other)) = upload.zip(upload.and_then(disputed_layout)) else {
            return false;
        };
        let taken =
            || read_with_layout(other, &[(upload.layout, &self.snapshot.extract(&upload.place))]);
        self.expected != self.found
            && self.with_last_as(&taken()).is_some_and(|it| it == self.found)
    }

    /// What an image that was just made from padded host memory holds if a pitch was ignored.
    fn ignored_pitches(&self) -> Option<[(Cause, Option<Vec<u8>>); 2]> {
        let (place, last) = (&self.transfer.place, self.last.as_ref().filter(|it| !it.is_checked)?);
        let tight = place.host_layout(Pitch::Tight);
        let is_padded = place.is_whole() && place.layout.rows != tight.rows;
        let taken = |assumed| Some(read_with_layout(assumed, &[(place.layout, self.expected)]));
        (is_padded && matches!(last.step.action, Action::Create(..))).then(|| {
            [
                (Cause::HostSlicePitch, taken(place.layout.without_slice_pitch())),
                (Cause::HostPitches, taken(tight)),
            ]
        })
    }

    /// The cause by which the last write left what was found.
    fn miswritten(&self, memory: &MemoryModel) -> Option<Cause> {
        let (place, last) = (&self.transfer.place, self.last.as_ref()?);
        let ([x, ..], [width, ..]) = (last.place.region.origin, last.place.region.size);
        let action = &last.step.action;
        if let Some(Transfer { route: Route::Mapping(_), .. }) = action.transfer() {
            let close = layers_at_row_pitch(&last.place).filter(|_| place.is_whole())?;
            let taken = read_with_layout(
                close,
                &[(close, &self.without_last_write()?), (place.layout, self.expected)],
            );
            return (taken == self.found).then_some(Cause::MapLayers);
        }
        // The others take the origin, and perhaps the width, of a 1D buffer image as bytes.
        if !place.is(ImageType::D1Buffer) || place.codec.bytes(1) == 1 || place.region.origin[0] > 0
        {
            return None;
        }
        let mut texels = match action {
            Action::Fill(..) => self.expected.to_vec(),
            _ => self.without_last_write().filter(|_| place.is_whole())?,
        };
        let written = || self.snapshot.extract(&last.place);
        let bytes = match action {
            Action::Fill(..) => vec![*self.found.get(x)?; width],
            Action::Copy(from, _) if from.id == place.id => {
                texels[from.region.origin[0]..][..place.codec.bytes(width)].to_vec()
            }
            Action::Copy(from, _) => {
                at_byte_origin(memory.snapshot(&from.object)?, from).unwrap_or_else(written)
            }
            _ => written()[..width].to_vec(),
        };
        texels.get_mut(x..x + bytes.len())?.copy_from_slice(&bytes);
        (texels == self.found).then_some(Cause::TexelsAsBytes)
    }

    /// The cause by which the download found what it did, although the image is right.
    fn misread(&self) -> Option<Cause> {
        let Transfer { place, route, .. } = self.transfer;
        if !matches!(route, Route::Mapping(_)) {
            return (at_byte_origin(self.snapshot, place)? == self.found)
                .then_some(Cause::TexelsAsBytes);
        }
        if self.found.iter().all(|&byte| byte == 0) {
            return Some(Cause::MapEmpty);
        }
        let layers =
            [place.layout, layers_at_row_pitch(place)?].map(|layout| (layout, self.expected));
        (read_with_layout(place.layout, &layers) == self.found).then_some(Cause::MapLayers)
    }
}
