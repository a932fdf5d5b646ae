//! The steps that put texels into an image, and bring them back to be checked.

use std::rc::Rc;

use super::bounds::MOST_PADDING;
use super::builder::{OpResult, Role, Steps};
use crate::plan::value::{Data, Op, Pitch};
use crate::program::{Action, Layout, Object, Place, Route, Step, TexelSpec, Transfer};
use crate::reference::{Codec, ImageType, Random};

/// The least alignment that a pointer to such texels needs: a texel's, or a channel's where
/// texels are not a power of two.
pub fn least_alignment(codec: &Codec) -> usize {
    1 << codec.bytes(1).trailing_zeros()
}

/// `pitch`, with the amounts of any padding chosen: on top of the rows' `alignment`, and at least
/// `fewest` rows in a slice.
pub fn chosen_pitch(
    pitch: Pitch,
    width: usize,
    alignment: usize,
    fewest: usize,
    random: &mut Random,
) -> Pitch {
    let [pixels, rows] = MOST_PADDING;
    if pitch != Pitch::Padded {
        return pitch;
    }
    let row = width.next_multiple_of(alignment) - width + random.within(1..=pixels);
    Pitch::Extra { row, slice: random.pick(&[fewest, fewest, 1, 2, rows]) }
}

impl Steps<'_> {
    pub fn pinned_or(&self, kind: Data) -> TexelSpec {
        let pinned = Some(self.case.pinned.clone()).filter(|pinned| !pinned.texels.is_empty());
        TexelSpec { pinned, ..TexelSpec::of_kind(kind) }
    }

    /// Texels `like` these for `place`, with a seed and a part of the ramp of their own.
    pub fn texels(&mut self, like: &TexelSpec, place: &Place) -> TexelSpec {
        let texels = TexelSpec { seed: self.seeds.bits(), ramp: self.ramp, ..like.clone() };
        self.ramp += if like.kind == Data::Ramp { place.region.texels() } else { 0 };
        texels
    }

    /// Texels that differ from those in `place`: the ones that the test pins, or its kind of data.
    pub fn new_texels(&mut self, place: &Place) -> OpResult<TexelSpec> {
        // A ramp's period may be the image's size, and must not repeat what is there.
        self.ramp += 1;
        let texels = self.texels(&self.pinned_or(self.case.data), place);
        // Pinned texels are there already, so invert them, or a write that did nothing would pass.
        if texels.pinned.is_some() {
            let inverted = TexelSpec { is_inverted: true, ..texels.clone() };
            let upload = Action::Upload(self.staged_upload(place), Some(inverted));
            // That is the call that `copy` tests, and it may skip the same texels both times.
            if self.case.op == Op::Copy {
                self.emit_tested(upload)?;
                self.check_place(place, None)?;
            } else {
                self.emit(upload)?;
            }
        }
        Ok(texels)
    }

    /// Gives the image new, plain texels. That renews any padding too, so it is checked first.
    pub fn reset(&mut self, image: &Object) -> OpResult {
        self.check_buffer_under(image)?;
        self.upload_all(image, &TexelSpec::of_kind(Data::Plain))
    }

    pub fn upload_all(&mut self, image: &Object, like: &TexelSpec) -> OpResult {
        for tile in self.all_tiles(image) {
            let texels = self.texels(like, &tile);
            let mut upload = match image.parent {
                _ if !image.host_may_write() => self.staged_upload(&tile),
                Some(_) => self.transfer(&tile, Route::Buffer, Pitch::Tight),
                None => self.transfer(&tile, Route::Image, self.case.pitch),
            };
            // Whole rows of a buffer go with their padding.
            let is_padded = upload.route == Route::Buffer && tile.has_whole_rows();
            if is_padded {
                upload.layout.rows.pitches[0] = image.layout.rows.pitches[0];
            }
            // Whether a 1D array's transfers heed the slice pitch is for `transfer` to test.
            if is_padded || image.is(ImageType::D1Array) {
                upload.layout = upload.layout.without_slice_pitch();
            }
            self.emit(Action::Upload(upload, Some(texels)))?;
        }
        Ok(())
    }

    /// A place in parts that one host command may move.
    pub fn tiles(&self, place: &Place) -> Vec<Place> {
        place.tiles(self.setting.tile_texels(&place.codec)).collect()
    }

    pub fn all_tiles(&self, image: &Object) -> Vec<Place> {
        (0..image.levels()).flat_map(|level| self.tiles(&image.whole(level))).collect()
    }

    pub fn is_one_tile(&self, place: &Place) -> bool {
        place.region.texels() <= self.setting.tile_texels(&place.codec)
    }

    pub fn chosen_pitch(&mut self, pitch: Pitch, width: usize, alignment: usize) -> Pitch {
        chosen_pitch(pitch, width, alignment, self.must_pad_slices.into(), &mut self.random)
    }

    pub fn transfer(&mut self, place: &Place, route: Route, pitch: Pitch) -> Transfer {
        let pitch = self.chosen_pitch(pitch, place.region.size[0], 1);
        let alignment = match route {
            Route::Staging => place.codec.bytes(1),
            _ => least_alignment(&place.codec),
        };
        let layout = place.host_layout(pitch).aligned(alignment, self.is_page_aligned);
        Transfer { place: place.clone(), route, layout }
    }

    /// A copy from a buffer in which the texels start at one of several offsets.
    pub fn staged_upload(&mut self, place: &Place) -> Transfer {
        let start = place.codec.bytes(1) * self.random.within(0..=5);
        let layout = Layout { start, ..place.host_layout(Pitch::Tight) };
        Transfer { place: place.clone(), route: Route::Staging, layout }
    }

    /// Yields the plainest download that the image's flags allow.
    pub fn read_back(&mut self, place: &Place) -> OpResult<Rc<Step>> {
        let route = match place.is(ImageType::D1Buffer) {
            _ if !place.host_may_read() => Route::Staging,
            // Where creation is all that is tested, the texels must come through the image.
            true if self.case.op != Op::Create => Route::Buffer,
            _ => Route::Image,
        };
        let download = self.transfer(place, route, Pitch::Tight);
        self.emit_unchecked(Action::Download(download), Role::Supporting)
    }

    /// Reads a place back and checks it. Texels that were moved to `counted` are samples.
    pub fn check_place(&mut self, place: &Place, counted: Option<&Place>) -> OpResult {
        self.read_back(place).and_then(|download| self.check(download, counted))
    }

    /// The same for every texel of every level.
    pub fn check_all(&mut self, image: &Object, counted: Option<&Place>) -> OpResult {
        self.all_tiles(image).iter().try_for_each(|tile| self.check_place(tile, counted))
    }

    /// Checks the buffer under a small image, with the padding that we gave it.
    pub fn check_buffer_under(&mut self, image: &Object) -> OpResult {
        let (place, layout) = (image.whole(0), image.layout.aligned(1, self.is_page_aligned));
        let has_padding = self.case.mem_flags.take_pointer() || image.host_may_write();
        if image.parent.is_some()
            && has_padding
            && image.host_may_read()
            && self.is_one_tile(&place)
        {
            self.emit(Action::Download(Transfer { place, route: Route::Buffer, layout }))?;
        }
        Ok(())
    }
}
