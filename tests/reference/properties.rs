//! What holds for every format, sampler and model.

use std::iter::zip;

use proptest::prelude::any;

use crate::strategies::{ends, for_each_format, models, scenes};
use crate::support::*;

#[test]
fn a_read_accepts_its_preferred_result_and_its_ends_but_not_one_step_outside() {
    for_each_format(6, (scenes(), models(0)), |codec, (scene, model)| {
        let image = scene.image(codec);
        let (reader, parts) = (scene.reader(&image, model), scene.parts(&image));
        for index in 0..scene.count.min(40) {
            let accepted = reader.accepted(scene.lookups(&parts).coordinate(index), scene.lod);
            assert_eq!(accepted.judge(accepted.preferred()), Judgement::Accepted);
            for (component, allowed) in accepted.candidates()[0].components.into_iter().enumerate()
            {
                let judge = |bits| {
                    let mut color = accepted.preferred();
                    color[component] = bits;
                    accepted.judge(color)
                };
                let [inside, outside] = ends(allowed);
                assert_eq!(inside.map(judge), [Judgement::Accepted; 2]);
                assert_eq!(outside.map(|bits| allowed.judge(bits)), [Judgement::Rejected; 2]);
                if accepted.candidates().len() == 1 {
                    assert_eq!(outside.map(judge), [Judgement::Rejected; 2]);
                }
            }
        }
    });
}

#[test]
fn a_write_accepts_its_preferred_code_and_at_most_one_neighbour() {
    for_each_format(4, (any::<u64>(), models(0)), |codec, (seed, model)| {
        let Format { order, ty } = codec.format();
        let has_x = order.name().ends_with('x') || order == O::DepthStencil;
        let channels = codec.format().channels() - usize::from(has_x && codec.has_open_size());
        let is_exact = ty.class() != Class::Float || ty == T::Float;
        for color in codec.random_colors(64, Floats::Finite, &mut Random::new(seed, "")) {
            for (stored, mask) in zip(codec.write(color, &model), masks(codec)).take(channels) {
                let is_accepted = |step: i32| {
                    let code = stored.preferred().wrapping_add_signed(step) & mask;
                    let is_flushed = ty == T::HalfFloat && step != 0 && code & 0x7FFF == 0;
                    stored.judge(code) == Judgement::Accepted && !is_flushed
                };
                let neighbours = [-2, -1, 1, 2].map(is_accepted);
                assert!(is_accepted(0), "{color:X?}");
                assert!(
                    matches!(neighbours, [false, false, false, false])
                        || !is_exact && matches!(neighbours, [false, a, b, false] if a != b),
                    "{color:X?} {neighbours:?}"
                );
            }
        }
    });
}

#[test]
fn storing_a_texel_changes_that_texel_alone() {
    let inputs = (any::<[u32; 4]>(), 0..8_usize, any::<u64>());
    for_each_format(8, inputs, |codec, (codes, index, seed)| {
        let mut bytes = vec![0; codec.bytes(8)];
        codec.fill_random(&mut bytes, Floats::Any, &mut Random::new(seed, ""));
        let mut expected = texels(codec, &bytes);
        let masks = masks(codec);
        expected[index] = std::array::from_fn(|i| codes[i] & masks.get(i).unwrap_or(&0));
        codec.store(&mut bytes, index, expected[index]);
        assert_eq!(texels(codec, &bytes), expected);
    });
}

#[test]
fn writing_back_what_was_read_gives_a_texel_that_reads_the_same() {
    for_each_format(2, any::<u64>(), |codec, seed| {
        let mut bytes = vec![0; codec.bytes(128)];
        codec.fill_random(&mut bytes, Floats::Any, &mut Random::new(seed, ""));
        // An f32 has no bit to spare for a 24-bit code's read error.
        let is_lossy = codec.format().ty == T::UnormInt24;
        for codes in texels(codec, &bytes) {
            let read = codec.read(codes, &Model::default());
            let again = codec.pack(read.map(Allowed::preferred));
            if is_lossy {
                assert!(again[0].abs_diff(codes[0]) <= 1);
            } else {
                assert_eq!(codec.read(again, &Model::default()), read, "{codes:X?}");
            }
        }
    });
}
