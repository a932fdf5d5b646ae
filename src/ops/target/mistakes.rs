//! Replays host commands as some drivers get them wrong.
//!
//! A replay names its cause only if it gives every byte that came back.

use std::ops::Range;

use super::{Route, Target};
use crate::ops::host::{Host, Layout};
use crate::ops::shapes::BATCH;
use crate::reference::{Cause, ImageType, Region};

/// What the last command would have left in the image, had the driver been wrong in one way.
pub(super) enum Suspicion {
    /// The whole image holds these bytes.
    Holds(Cause, Vec<u8>),
    /// These bytes of a 1D buffer image all took one byte of a fill's colour.
    Filled(Range<usize>),
}

impl Target {
    /// Comes before the reference takes the `bytes` of a transfer, or of a copy from a buffer.
    pub fn suspect_write(&mut self, region: Region, bytes: &[u8]) {
        if self.may_count_bytes() {
            self.suspect_bytes_at(region.origin[0], &bytes[..region.size[0]]);
        }
    }

    /// Like [`Self::suspect_write`] for the whole of a new image, whose memory is taken to be zeros.
    pub(super) fn suspect_first_write(&mut self) {
        self.suspicion = self.may_count_bytes().then(|| {
            let mut contents = self.image.bytes(0).to_vec();
            contents[self.image.shape(0).texels()..].fill(0);
            Suspicion::Holds(Cause::TexelsAsBytes, contents)
        });
    }

    /// Comes before the reference takes a copy of `from`, in `source` or else in this image.
    pub fn suspect_copy(
        &mut self,
        source: Option<&Self>,
        (level, from): (u32, Region),
        to: Region,
    ) {
        if self.may_count_bytes() {
            let source = source.unwrap_or(self);
            let bytes = source.at_byte_origin(from).map(<[u8]>::to_vec);
            let bytes = bytes.unwrap_or_else(|| source.image.extract(level, from));
            self.suspect_bytes_at(to.origin[0], &bytes);
        }
    }

    pub fn suspect_fill(&mut self, Region { origin: [x, ..], size: [width, ..] }: Region) {
        self.suspicion = self.may_count_bytes().then_some(Suspicion::Filled(x..x + width));
    }

    /// Comes before the reference takes the `bytes` that were written to a mapping.
    pub fn suspect_unmap(&mut self, region: Region, bytes: &[u8]) {
        self.suspicion = self.close_layers(region).map(|close| {
            let taken = Host::overwritten((close, self.image.bytes(0)), (self.layout, bytes));
            Suspicion::Holds(Cause::MapLayers, taken)
        });
    }

    /// The cause by which the last command left `region` holding `found`.
    pub(super) fn miswritten(&self, region: Region, found: &[u8]) -> Option<Cause> {
        match self.suspicion.as_ref().filter(|_| region.origin == [0; 3])? {
            Suspicion::Holds(cause, bytes) => (bytes == found).then_some(*cause),
            Suspicion::Filled(range) => {
                let mut bytes = self.image.extract(0, region);
                bytes.get_mut(range.clone())?.fill(found[range.start]);
                (bytes == found).then_some(Cause::TexelsAsBytes)
            }
        }
    }

    /// The cause by which `route` gave `found` for `region`, although the image is right.
    pub(super) fn misread(&self, region: Region, route: Route, found: &[u8]) -> Option<Cause> {
        if !matches!(route, Route::Map) {
            return (self.at_byte_origin(region)? == found).then_some(Cause::TexelsAsBytes);
        }
        if found.iter().all(|&byte| byte == 0) {
            return Some(Cause::MapEmpty);
        }
        let (close, texels) = (self.close_layers(region)?, self.image.bytes(0));
        (Host::overwritten((self.layout, texels), (close, texels)) == found)
            .then_some(Cause::MapLayers)
    }

    /// Whether it is a 1D buffer image whose texels are not bytes, and small enough to replay.
    fn may_count_bytes(&self) -> bool {
        self.is(ImageType::D1Buffer)
            && self.image.codec().bytes(1) > 1
            && self.image.shape(0).texels() <= BATCH
    }

    fn suspect_bytes_at(&mut self, start: usize, bytes: &[u8]) {
        let mut contents = self.image.bytes(0).to_vec();
        contents[start..][..bytes.len()].copy_from_slice(bytes);
        self.suspicion = Some(Suspicion::Holds(Cause::TexelsAsBytes, contents));
    }

    /// What a `region` of a 1D buffer image holds if its origin counts bytes.
    fn at_byte_origin(&self, region: Region) -> Option<&[u8]> {
        let length = self.image.codec().bytes(region.size[0]);
        self.is(ImageType::D1Buffer).then(|| &self.image.bytes(0)[region.origin[0]..][..length])
    }

    /// The host's memory with its layers one row pitch apart, if `region` is a whole 1D array in it.
    fn close_layers(&self, region: Region) -> Option<Layout> {
        let is_whole_array = self.is(ImageType::D1Array) && region == self.image.shape(0).whole();
        self.host.filter(|_| is_whole_array).map(|_| self.layout.without_slice_pitch())
    }
}
