//! Many texels, channel by channel.

use std::array::from_fn;
use std::iter::zip;

use super::{CHUNK, Plane};
use crate::reference::Codec;

impl Codec {
    /// The codes of each channel of up to a chunk of `texels` in tightly packed `bytes`.
    #[inline(always)]
    pub(super) fn planes(&self, bytes: &[u8], texels: impl Iterator<Item = usize>) -> [Plane; 4] {
        let mut planes = [[0; CHUNK]; 4];
        let words = match self.bytes(1) {
            1 => words::<1>(bytes, texels),
            2 => words::<2>(bytes, texels),
            4 => words::<4>(bytes, texels),
            8 => words::<8>(bytes, texels),
            16 => words::<16>(bytes, texels),
            // Texels of other sizes, the RAW types' among them, do not lie in whole words.
            _ => {
                for (place, texel) in zip(0..CHUNK, texels) {
                    zip(&mut planes, self.load(bytes, texel))
                        .for_each(|(to, code)| to[place] = code);
                }
                return planes;
            }
        };
        for (plane, field) in zip(&mut planes, self.fields()) {
            let (shift, mask) = (8 * (field.byte as u32 % 4) + field.shift, field.channel.mask());
            zip(plane, &words[field.byte / 4])
                .for_each(|(code, word)| *code = word >> shift & mask);
        }
        planes
    }
}

/// The first word of each of these `texels` of `SIZE` bytes, then the second, and so on.
#[inline(always)]
fn words<const SIZE: usize>(bytes: &[u8], texels: impl Iterator<Item = usize>) -> [Plane; 4] {
    let (all, _) = bytes.as_chunks::<SIZE>();
    let mut planes = [[0; CHUNK]; 4];
    for (place, texel) in zip(0..CHUNK, texels) {
        let texel = all[texel];
        for (word, plane) in zip(0..SIZE.div_ceil(4), &mut planes) {
            let byte = |byte: usize| texel.get(4 * word + byte).copied().unwrap_or(0);
            plane[place] = u32::from_le_bytes(from_fn(byte));
        }
    }
    planes
}
