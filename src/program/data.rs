//! What a step sends to the device. It is made from the step alone, when the step runs.

use std::array::from_fn;
use std::rc::Rc;
use std::sync::Arc;

use bytemuck::Pod;
use bytemuck::allocation::{BoxBytes, box_bytes_of};

use super::object::Place;
use crate::plan::value::{Data, Number, Pinned};
use crate::reference::{Class, Codec, Color, Floats, Random};

/// Among fewer texels than this, any wrong value would look constant.
pub const FEWEST_TO_DIAGNOSE: usize = 8;

/// The type of an array's elements, for printing them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element {
    pub bytes: usize,
    /// `None` is printed as bits.
    pub class: Option<Class>,
}

impl Element {
    pub const fn word(class: Class) -> Self {
        Self { bytes: 4, class: Some(class) }
    }

    /// A channel of the format, if its channels are whole words.
    fn of(codec: &Codec) -> Self {
        match codec.places(0).1[..] {
            [(_, 16, Class::Float), ..] => Self { bytes: 2, class: None },
            [(_, bits @ (8 | 16 | 32), class), ..] => {
                Self { bytes: bits as usize / 8, class: Some(class) }
            }
            _ => Self { bytes: 1, class: None },
        }
    }
}

/// Numbers of one type.
pub struct Array {
    /// What they are, such as `coords`.
    pub name: &'static str,
    pub element: Element,
    pub bytes: BoxBytes,
}

impl Array {
    pub fn new<T: Pod>(name: &'static str, element: Element, values: Vec<T>) -> Rc<Self> {
        Rc::new(Self { name, element, bytes: box_bytes_of(values.into_boxed_slice()) })
    }

    /// A few 32-bit numbers, for an argument.
    pub fn words<T: Pod>(class: Class, values: &[T]) -> Rc<Self> {
        Self::new("", Element::word(class), values.to_vec())
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes)
    }
}

#[derive(Default)]
pub struct StepData {
    /// The texels of an upload, or the contents of a kernel's input buffers.
    pub arrays: Vec<Rc<Array>>,
    /// For a kernel that writes only some texels of its tile: those of its work-items, in order.
    pub written: Option<Vec<usize>>,
}

/// How the texels that a step supplies are generated.
#[derive(Clone, Debug)]
pub struct TexelSpec {
    pub kind: Data,
    pub floats: Floats,
    pub seed: u64,
    /// Where a ramp starts.
    pub ramp: usize,
    /// The test's own `texels`, which cover the whole image and take the place of generated ones.
    pub pinned: Option<Arc<Pinned>>,
    /// Whether every bit is flipped.
    pub is_inverted: bool,
}

impl TexelSpec {
    pub const fn of_kind(kind: Data) -> Self {
        Self { kind, floats: Floats::Any, seed: 0, ramp: 0, pinned: None, is_inverted: false }
    }

    /// The texels for `place`, tightly packed.
    pub fn generate(&self, place: &Place) -> StepData {
        let (codec, random) = (&place.codec, &mut Random::new(self.seed, ""));
        let mut bytes = vec![0; codec.bytes(place.region.texels())];
        match self.kind {
            Data::Random => codec.fill_random(&mut bytes, self.floats, random),
            Data::Plain => codec.fill_plain(&mut bytes, random),
            Data::Ramp => codec.fill_ramp(&mut bytes, self.ramp, self.floats),
        }
        if let Some(pinned) = &self.pinned {
            let (format, shape) = (codec.format(), place.shape.level(place.level));
            let first = place.texels_before(place.level);
            for index in 0..place.region.texels() {
                let mut texels = pinned.texels.chunks_exact(format.channels());
                let numbers = texels.nth(first + shape.index(place.region.position(index)));
                let Some(numbers) = numbers else { break };
                let code = |channel| format.code(channel, numbers.get(channel)?.0);
                codec.store(&mut bytes, index, from_fn(|channel| code(channel).unwrap_or(0)));
            }
        }
        if self.is_inverted {
            bytes.iter_mut().for_each(|byte| *byte = !*byte);
        }
        StepData { arrays: vec![Array::new("texels", Element::of(codec), bytes)], written: None }
    }
}

/// A plan's RGBA as a kernel's bits.
pub fn pinned_color(numbers: [Number; 4], class: Class) -> Color {
    numbers.map(|Number(number)| class.bits(number).unwrap_or(0))
}
