//! The places that a step works on. Each choice that was left to chance is pinned in the step.

use std::array::from_fn;

use super::lowering::Lowering;
use super::refusal::{Lowered, require};
use crate::ops::shapes::random_region;
use crate::ops::texels::{chosen_pitch, least_alignment};
use crate::plan::sequence::{SequenceStep, StepKind};
use crate::plan::value::{Level, Pitch, Regions};
use crate::plan::{PlanAxis, Value};
use crate::program::{Object, Place, Route, Transfer};
use crate::reference::{Axis, ImageType, Region};

const PARTS: &str = "a region and `to_origin` need one part for each axis of their image, or as many for both buffers";

const ROWS: &str =
    "`pitch` needs an image's upload or download, or a region of buffers in two or three axes";

/// The step's `region`, and how many parts it was written with.
fn regions(step: &SequenceStep) -> (Regions, usize) {
    match step.axes.get(&PlanAxis::Region) {
        Some(&Value::Region(regions, parts)) => (regions, parts),
        _ => (Regions::Whole, 0),
    }
}

fn axes(object: &Object) -> usize {
    object.shape.image.axes().len()
}

fn pin_region(step: &mut SequenceStep, region: Option<Region>, parts: usize) {
    step.axes.remove(&PlanAxis::Region);
    step.axes.extend(region.map(|it| (PlanAxis::Region, Value::Region(Regions::Exact(it), parts))));
}

fn level(step: &SequenceStep, object: &Object) -> u32 {
    match step.axes.get(&PlanAxis::Level) {
        Some(&Value::Level(Level::Number(level))) => level,
        Some(Value::Level(Level::Last)) => object.levels() - 1,
        _ => 0,
    }
}

/// As much of `size` as has at most `most` texels, with whole rows and slices while they fit.
fn within_count(size: [usize; 3], most: usize) -> [usize; 3] {
    let width = size[0].min(most).max(1);
    let rows = size[1].min(most / width).max(1);
    [width, rows, size[2].min(most / width / rows).max(1)]
}

impl Lowering<'_> {
    /// The step's `pitch`, with the amounts of any padding chosen.
    fn pitch(&mut self, step: &mut SequenceStep) -> Lowered<Pitch> {
        let Some(Value::Pitch(pitch)) = step.axes.get_mut(&PlanAxis::Pitch) else {
            return Ok(Pitch::Tight);
        };
        let is_legal = !matches!(pitch, Pitch::Short | Pitch::Misaligned);
        require(
            is_legal || !step.expect_error.is_empty(),
            "a short or misaligned pitch is illegal",
        )?;
        *pitch = chosen_pitch(*pitch, 1, 1, 0, &mut self.random);
        Ok(*pitch)
    }

    fn random_part(&mut self, object: &Object, level: u32) -> Region {
        let size = object.shape.level(level).size;
        let unit =
            if object.format.is_none() { self.random.pick(&[1, 4, 4, 16, 16, 128]) } else { 1 };
        let mut region =
            random_region(size, if unit <= size[0] { unit } else { 1 }, &mut self.random);
        // Drivers have paths of their own for whole rows and whole slices.
        let whole_axes =
            if self.random.one_in(3) { self.random.within(0..=axes(object) - 1) } else { 0 };
        (0..whole_axes).for_each(|axis| (region.origin[axis], region.size[axis]) = (0, size[axis]));
        region
    }

    /// A buffer as rows and slices that end with the furthest of `regions`, and the step's padding.
    fn rectangle(
        &mut self,
        step: &mut SequenceStep,
        buffer: &Object,
        region: Region,
    ) -> Lowered<Place> {
        let extra = if let Pitch::Extra { row, slice } = self.pitch(step)? {
            [row, slice, 0]
        } else {
            [0; 3]
        };
        let other = match step.axes.get(&PlanAxis::ToOrigin) {
            Some(&Value::Origin(origin, _)) => origin,
            _ => [0; 3],
        };
        let own = if let (Regions::Exact(own), _) = regions(step) { own.origin } else { [0; 3] };
        let size = from_fn(|axis| {
            own[axis].max(other[axis]).saturating_add(region.size[axis]).saturating_add(extra[axis])
        });
        Ok(buffer.rectangle(self.id(), size).at(0, region))
    }

    /// The place of a step that has one object.
    pub fn place(&mut self, step: &mut SequenceStep, object: &Object) -> Lowered<Place> {
        let level = level(step, object);
        match regions(step) {
            (Regions::Whole, _) => Ok(object.whole(level)),
            (Regions::Random, _) => {
                // Maps that are held at once must not overlap.
                let mut place = object.whole(level);
                for _ in 0..64 {
                    place.region = self.random_part(object, level);
                    if !self
                        .state
                        .held
                        .iter()
                        .any(|held| step.kind.is_map() && held.place.shares_bytes(&place))
                    {
                        break;
                    }
                }
                pin_region(step, Some(place.region), axes(object));
                Ok(place)
            }
            (Regions::Exact(region), 2..) if object.format.is_none() => {
                self.rectangle(step, object, region)
            }
            (Regions::Exact(region), parts) => {
                require(parts == axes(object), PARTS).map(|()| object.at(level, region))
            }
        }
    }

    pub fn transfer(&mut self, place: &Place, route: Route, mut pitch: Pitch) -> Transfer {
        // Drivers differ on whether a 1D array's transfers heed the slice pitch; `transfer` tests that.
        if let (Pitch::Extra { slice, .. }, true) = (&mut pitch, place.is(ImageType::D1Array)) {
            *slice = 0;
        }
        let alignment = if route == Route::Staging {
            place.codec.bytes(1)
        } else {
            least_alignment(&place.codec)
        };
        let layout = place.host_layout(pitch).aligned(alignment, self.is_page_aligned);
        Transfer { place: place.clone(), route, layout }
    }

    /// The transfer of an `upload` or a `download`.
    pub fn direct_transfer(
        &mut self,
        step: &mut SequenceStep,
        object: &Object,
    ) -> Lowered<Transfer> {
        let (place, pitch) = (self.place(step, object)?, self.pitch(step)?);
        Ok(match (place.format, place.is_rectangle) {
            (Some(_), _) => self.transfer(&place, Route::Image, pitch),
            (None, true) => self.transfer(&place, Route::Rectangle, pitch),
            (None, false) => {
                require(pitch == Pitch::Tight, ROWS)?;
                self.transfer(&place, Route::Buffer, pitch)
            }
        })
    }

    /// The two places of a `copy` or a `convert`. What the step leaves open is cut to fit both.
    pub fn pair(
        &mut self,
        step: &mut SequenceStep,
        from: &Object,
        to: &Object,
    ) -> Lowered<[Place; 2]> {
        let ((regions, parts), from_level) = (regions(step), level(step, from));
        let to_level = step.to_level.unwrap_or(if to.mip_levels > 0 { from_level } else { 0 });
        let (is_exact, is_random) =
            (matches!(regions, Regions::Exact(_)), regions == Regions::Random);
        let to_parts =
            if to.format.is_none() && from.format.is_none() { parts.max(1) } else { axes(to) };
        let pinned = match step.axes.get(&PlanAxis::ToOrigin) {
            Some(&Value::Origin(origin, parts)) => {
                require(parts == to_parts, PARTS).map(|()| Some(origin))?
            }
            _ => None,
        };
        let target = to.whole(to_level);
        let room = |origin: [usize; 3]| {
            from_fn(|axis| target.region.size[axis].saturating_sub(origin[axis]).max(1))
        };
        let (source, origin, size) = match (from.format, to.format) {
            (None, Some(_)) => {
                let (texel, bytes) = (to.codec.bytes(1), from.shape.size[0]);
                let mut region = Region {
                    origin: pinned.unwrap_or_default(),
                    size: room(pinned.unwrap_or_default()),
                };
                let (offset, length) = if let Regions::Exact(own) = regions {
                    require(
                        own.origin[1..] == [0, 0],
                        "a region of a buffer that goes to an image starts at a byte of its first row",
                    )?;
                    let texels = own.size[0] / texel;
                    region.size = if parts > 1 {
                        [texels, own.size[1], own.size[2]]
                    } else {
                        within_count(region.size, texels)
                    };
                    (own.origin[0], own.texels())
                } else {
                    if is_random && pinned.is_none() {
                        region = self.random_part(to, to_level);
                    }
                    region.size = within_count(region.size, bytes / texel);
                    let spare = (bytes / texel).saturating_sub(region.texels());
                    (
                        if is_random { texel * self.random.within(0..=spare) } else { 0 },
                        texel * region.texels(),
                    )
                };
                let [width, rows, slices] = region.size;
                if !is_exact {
                    pin_region(
                        step,
                        Some(Region {
                            origin: [offset, 0, 0],
                            size: [texel * width, rows, slices],
                        }),
                        to_parts,
                    );
                }
                (
                    from.at(0, Region { origin: [offset, 0, 0], size: [length, 1, 1] }),
                    region.origin,
                    region.size,
                )
            }
            (Some(_), None) => {
                let (mut source, texel) = (self.place(step, from)?, from.codec.bytes(1));
                let most = room(pinned.unwrap_or_default())[0] / texel;
                if !is_exact {
                    source.region.size = within_count(source.region.size, most);
                }
                let spare = most.saturating_sub(source.region.texels());
                let offset = if is_random { texel * self.random.within(0..=spare) } else { 0 };
                let size = [source.tight_length(), 1, 1];
                (source, pinned.unwrap_or([offset, 0, 0]), size)
            }
            _ => {
                let mut source = self.place(step, from)?;
                let mut origin =
                    pinned.unwrap_or(if is_exact { source.region.origin } else { [0; 3] });
                let size = &mut source.region.size;
                if !is_exact {
                    *size = from_fn(|axis| size[axis].min(room(origin)[axis]));
                    // The specification does not say that a 1D array's layers may stand for rows.
                    let has_layer_rows =
                        |it: &Object| it.shape.image.axes().get(1) == Some(&Axis::Layers);
                    size[1] = if has_layer_rows(from) == has_layer_rows(to) { size[1] } else { 1 };
                }
                if is_random && pinned.is_none() {
                    origin =
                        from_fn(|axis| self.random.within(0..=room(origin)[axis] - size[axis]));
                    if from.id == to.id && from_level == to_level && step.kind == StepKind::Copy {
                        origin = self.apart(&mut source.region, target.region.size);
                    }
                }
                let size = source.region.size;
                (source, origin, size)
            }
        };
        if !is_exact && (from.format.is_some() || to.format.is_none()) {
            let is_whole = source.is_whole() && origin == [0; 3];
            pin_region(step, (!is_whole).then_some(source.region), axes(from));
        }
        let implied = if from.format.is_some() == to.format.is_some() {
            source.region.origin
        } else {
            [0; 3]
        };
        if pinned.is_none() && origin != implied {
            step.axes.insert(PlanAxis::ToOrigin, Value::Origin(origin, to_parts));
        }
        let region = Region { origin, size };
        let target = if source.is_rectangle {
            self.rectangle(step, to, region)?
        } else {
            require(self.pitch(step)? == Pitch::Tight, ROWS)?;
            target.with(region)
        };
        Ok([source, target])
    }

    /// Moves `region` into one half of an object of this `size`, and returns its origin in the other.
    fn apart(&mut self, region: &mut Region, size: [usize; 3]) -> [usize; 3] {
        let axis = Some(self.random.within(0..=2)).filter(|&axis| size[axis] > 1).unwrap_or(0);
        let mut half = size;
        half[axis] = (size[axis] / 2).max(1);
        let mut regions = [random_region(half, 1, &mut self.random); 2];
        regions[usize::from(self.random.coin())].origin[axis] += half[axis];
        *region = regions[0];
        regions[1].origin
    }
}
