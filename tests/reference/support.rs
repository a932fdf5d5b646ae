//! Small images, models and assertions.

use std::iter::zip;

pub use cltest::reference::{ChannelOrder as O, ChannelType as T, *};

pub const SIGN: u32 = 1 << 31;

pub fn codec(order: O, ty: T) -> Codec {
    Codec::new(Format::new(order, ty))
}

/// The default model after `change`.
pub fn model(change: impl FnOnce(&mut Model)) -> Model {
    let mut model = Model::default();
    change(&mut model);
    model
}

pub fn floats(color: [f32; 4]) -> Color {
    color.map(f32::to_bits)
}

/// What a one-channel float format reads as.
pub fn red(red: f32) -> Color {
    floats([red, 0.0, 0.0, 1.0])
}

/// An image of one level that holds `texels`, x fastest.
pub fn image(codec: Codec, ty: ImageType, size: [usize; 3], texels: &[Codes]) -> Image {
    let shape = Shape::new(ty, size);
    assert_eq!(texels.len(), shape.texels());
    let mut image = Image::new(codec, shape, 1);
    zip(0.., texels).for_each(|(index, &codes)| image.set_codes(0, shape.position(index), codes));
    image
}

/// An R FLOAT image whose texels count up from `first`.
pub fn counting(ty: ImageType, size: [usize; 3], first: usize) -> Image {
    let numbers = (first..).take(size.iter().product());
    let texels = Vec::from_iter(numbers.map(|number| red(number as f32)));
    image(codec(O::R, T::Float), ty, size, &texels)
}

/// A 1D R FLOAT image with four levels, each filled with its number times ten.
pub fn levels_of_ten() -> Image {
    let mut image = Image::new(codec(O::R, T::Float), Shape::new(ImageType::D1, [8, 1, 1]), 4);
    for level in 0..4 {
        (0..8 >> level).for_each(|x| image.set_codes(level, [x, 0, 0], red(10.0 * level as f32)));
    }
    image
}

/// Every bit of each channel.
pub fn masks(codec: &Codec) -> Vec<u32> {
    codec.load(&[0xFF; 16], 0)[..codec.format().channels()].to_vec()
}

/// The codes of all of the texels in `bytes`.
pub fn texels(codec: &Codec, bytes: &[u8]) -> Vec<Codes> {
    let count = bytes.len() / codec.bytes(1) * codec.format().ty.width_multiple();
    (0..count).map(|index| codec.load(bytes, index)).collect()
}

/// The judgement of a write of `color` that left `codes`.
pub fn judge_write(codec: &Codec, color: Color, codes: Codes, model: &Model) -> Judgement {
    zip(codec.write(color, model), codes).map(|(stored, code)| stored.judge(code)).max().unwrap()
}

/// Asserts that these bit patterns are accepted, and that their neighbours are rejected.
#[track_caller]
pub fn assert_only(judge: impl Fn(u32) -> Judgement, mask: u32, accepted: &[u32]) {
    for &bits in accepted {
        assert_eq!(judge(bits), Judgement::Accepted, "{bits:#X}");
        let neighbours = [-1, 1].map(|step| bits.wrapping_add_signed(step) & mask);
        for neighbour in neighbours.into_iter().filter(|bits| !accepted.contains(bits)) {
            assert_eq!(judge(neighbour), Judgement::Rejected, "{neighbour:#X}");
        }
    }
}
