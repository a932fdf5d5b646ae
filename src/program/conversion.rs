//! Colours that a fill or a kernel has turned into texels. Rounding may give such a texel one of
//! several codes, so the model keeps its colour until a check has seen which.

use std::array::from_fn;
use std::iter::zip;
use std::rc::{Rc, Weak};

use half::f16;

use super::data::{Array, Element, StepData};
use super::kernel::{Kernel, Launch};
use super::object::Place;
use super::recode::Recode;
use super::step::{Action, Step};
use crate::reference::{Allowed, Class, Codec, Color, Image, Model, Note, Region};

/// Where the colours came from.
#[derive(Clone, PartialEq)]
pub enum ColorSource {
    Fill,
    Write,
    WriteHalf,
    /// They were read from texels of this format, so their inputs are those texels' codes.
    Convert(Codec, Recode),
}

impl ColorSource {
    /// All that the colour of `input` may have been, on a model of the device.
    pub fn color(&self, input: Color, model: &Model) -> [Allowed; 4] {
        match self {
            Self::Fill | Self::Write => input.map(Allowed::Bits),
            // On its way to `write_imageh`, a subnormal half may be flushed.
            Self::WriteHalf => {
                input.map(|bits| match f16::from_f32(f32::from_bits(bits)).classify() {
                    std::num::FpCategory::Subnormal => Allowed::Flushable(bits, None::<Note>),
                    _ => Allowed::Bits(bits),
                })
            }
            Self::Convert(codec, recode) => recode.apply(codec.read(input, model)),
        }
    }

    /// The likeliest of those on a conforming device.
    pub fn preferred(&self, input: Color, model: &Model) -> Color {
        self.color(input, &model.with_causes(Default::default())).map(Allowed::preferred)
    }
}

/// What was converted into a region, with an entry for each of its texels.
pub struct Conversions {
    pub source: ColorSource,
    pub inputs: Rc<Array>,
    /// Whether the texel was written at all.
    pub is_written: Vec<bool>,
}

/// What one step converted into one image.
#[derive(Clone)]
pub struct PendingConversion {
    step: Rc<Step>,
    pub source: ColorSource,
    pub place: Place,
    /// The parts of `place` that no check has seen.
    pub unseen: Vec<Region>,
    /// A kernel's colours. Only the newest step's are kept; the others are generated again.
    data: Weak<StepData>,
    /// The image that a `convert` kernel read.
    read: Option<Image>,
}

impl PendingConversion {
    pub fn new(step: &Rc<Step>, place: &Place, data: &Rc<StepData>, read: Option<Image>) -> Self {
        let source = match (&step.action, read.as_ref().map(Image::codec)) {
            (_, Some(from)) => ColorSource::Convert(from.clone(), Recode::new(from, &place.codec)),
            (Action::Launch(Launch { kernel: Kernel::Write(it), .. }), _) if it.is_half => {
                ColorSource::WriteHalf
            }
            (Action::Launch(_), _) => ColorSource::Write,
            _ => ColorSource::Fill,
        };
        let (step, place, data) = (Rc::clone(step), place.clone(), Rc::downgrade(data));
        Self { step, unseen: vec![place.region], place, source, data, read }
    }

    /// The inputs and written texels of a region that holds `part`, and that region.
    fn inputs(&self, part: Region) -> (Rc<Array>, Vec<bool>, Region) {
        let all = |inputs: Vec<Color>| (colors(inputs), vec![true; part.texels()], part);
        match (&self.step.action, &self.read) {
            (Action::Fill(_, color), _) => all(vec![*color; part.texels()]),
            (Action::Launch(Launch { kernel: Kernel::Convert(convert), .. }), Some(read)) => {
                let positions = (0..part.texels()).map(|index| part.position(index));
                let moved = positions
                    .map(|to| from_fn(|axis| to[axis].wrapping_add_signed(-convert.shift[axis])));
                all(moved.map(|position| read.codes(convert.level, position)).collect())
            }
            (Action::Launch(launch), _) => {
                let data = self.data.upgrade().unwrap_or_else(|| Rc::new(launch.generate()));
                let (tile, count) = (self.place.region, launch.images.len());
                if count == 1 && data.written.is_none() {
                    return (Rc::clone(&data.arrays[1]), vec![true; tile.texels()], tile);
                }
                let own =
                    launch.images.iter().take_while(|image| image.id != self.place.id).count();
                let (mut inputs, mut is_written) = blank(tile);
                let writes = data.arrays[1].values().iter().enumerate();
                for (write, &color) in writes.skip(own).step_by(count) {
                    let texel = data.written.as_ref().map_or(write, |texels| texels[write]);
                    (inputs[texel], is_written[texel]) = (color, true);
                }
                (colors(inputs), is_written, tile)
            }
            _ => unreachable!("only fills and kernels convert colours"),
        }
    }
}

fn colors(inputs: Vec<Color>) -> Rc<Array> {
    Array::new("colors", Element::word(Class::Uint), inputs)
}

fn blank(region: Region) -> (Vec<Color>, Vec<bool>) {
    (vec![[0; 4]; region.texels()], vec![false; region.texels()])
}

impl Conversions {
    /// What `steps` left unseen in `place`. They have one source of colours, and do not overlap.
    pub fn within(steps: &[PendingConversion], place: &Place) -> Option<Self> {
        let parts = steps.iter().flat_map(|step| {
            let unseen = step.unseen.iter().map(|&part| step.place.with(part));
            unseen.filter_map(|part| part.overlap(place)).map(move |part| (step, part))
        });
        let parts = Vec::from_iter(parts);
        let source = parts.first()?.0.source.clone();
        let mut merged = None;
        for &(step, part) in &parts {
            let (inputs, is_written, region) = step.inputs(part);
            if [region, part] == [place.region; 2] {
                return Some(Self { source, inputs, is_written });
            }
            let merged = merged.get_or_insert_with(|| blank(place.region));
            for (to, from) in zip(place.region.rows_of(part), region.rows_of(part)) {
                merged.0[to.clone()].copy_from_slice(&inputs.values()[from.clone()]);
                merged.1[to].copy_from_slice(&is_written[from]);
            }
        }
        merged.map(|(inputs, is_written)| Self { source, inputs: colors(inputs), is_written })
    }

    /// Stores the likeliest code of each written texel in `bytes`.
    pub fn store_preferred(&self, codec: &Codec, bytes: &mut [u8]) {
        for (index, &input) in self.inputs.values().iter().enumerate() {
            if self.is_written[index] {
                let color = self.source.preferred(input, &Model::default());
                codec.store(bytes, index, codec.pack(color));
            }
        }
    }
}
