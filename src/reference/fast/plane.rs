//! One channel of many texels.

use std::iter::zip;

use super::{CHUNK, Plane};
use crate::reference::Codec;

impl Codec {
    /// The codes of one `channel` of up to a chunk of `texels` in tightly packed `bytes`.
    #[inline(always)]
    pub(super) fn plane(
        &self,
        bytes: &[u8],
        channel: usize,
        texels: impl Iterator<Item = usize>,
    ) -> Plane {
        let (field, stride) = (self.fields()[channel], self.bytes(1));
        let is_raw = self.format().ty.width_multiple() > 1;
        // Texels that share bytes, and those with no whole word after them, go the slow way.
        let words = if is_raw { &[] } else { bytes.get(field.byte..).unwrap_or_default() };
        let mut codes = [0; CHUNK];
        for (code, texel) in zip(&mut codes, texels) {
            *code = match words.get(texel * stride..).and_then(<[u8]>::first_chunk) {
                Some(&word) => u32::from_le_bytes(word) >> field.shift & field.channel.mask(),
                None => self.code(bytes, texel, channel),
            };
        }
        codes
    }

    #[cold]
    fn code(&self, bytes: &[u8], texel: usize, channel: usize) -> u32 {
        self.load(bytes, texel)[channel]
    }
}
