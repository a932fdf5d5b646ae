//! Judges a texture unit's results with `cltest::reference`, and no OpenCL driver.
//!
//! Run it with `cargo run --example judge_a_read`.

use cltest::reference::{
    Addressing, Cause, ChannelOrder, ChannelType, Codec, Coordinate, Filter, Format, Image,
    ImageType, Judgement, Model, Reader, Sampler, Shape,
};

fn main() {
    // A black texel beside a white one, read halfway between them.
    let codec = Codec::new(Format::new(ChannelOrder::Srgba, ChannelType::UnormInt8));
    let mut image = Image::new(codec, Shape::new(ImageType::D1, [2, 1, 1]), 1);
    image.bytes_mut(0).copy_from_slice(&[0, 0, 0, 255, 255, 255, 255, 255]);
    let sampler = Sampler::new(false, Addressing::ClampToEdge, Filter::Linear);
    let halfway = Coordinate::Float([1.0, 0.0, 0.0]);

    for grey in [0.501, 0.214] {
        let result = [grey, grey, grey, 1.0].map(f32::to_bits);
        let judge =
            |model| Reader::new(&image, sampler, model).accepted(halfway, 0.0).judge(result);
        let judgement = judge(Model::default());
        println!("{grey}: {judgement:?}");
        if judgement != Judgement::Rejected {
            continue;
        }
        // Would a device with one known fault return it?
        for &cause in Cause::ALL {
            let mut faulty = Model::default();
            faulty.causes = faulty.causes.with(cause);
            if judge(faulty) == Judgement::Accepted {
                println!("  {cause}: {}", cause.meaning());
            }
        }
    }
}
