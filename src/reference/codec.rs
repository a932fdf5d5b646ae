//! Whole texels: where a format's channels lie in memory, and how they become a kernel's colour.

use std::array::from_fn;

use super::channel::{Channel, Tap};
use super::channel_order::{BorderAlpha, ComponentSource, Slot};
use super::channel_type::{Encoding, Packing};
use super::{Allowed, Cause, Class, Color, Format, Model, Note, Stored};

/// The stored channels of a texel in memory order, then 0s.
pub type Codes = [u32; 4];

/// A channel, and its place in a texel: `shift` bits into the little-endian word at `byte`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Field {
    pub channel: Channel,
    pub slot: Slot,
    pub byte: usize,
    pub shift: u32,
}

/// Packs and unpacks the texels of one format.
#[derive(Clone, Debug, PartialEq)]
pub struct Codec {
    format: Format,
    fields: Vec<Field>,
    /// The size of a texel or, for a RAW type, of a group of them.
    bytes: usize,
    swizzle: [ComponentSource; 4],
}

impl Codec {
    /// The codec for `format`. Of an illegal one, only the size means anything.
    pub fn new(format: Format) -> Self {
        let (count, packing) = (format.channels(), format.ty.packing());
        let field = |index: usize| {
            let slot = format.order.slots().get(index).copied().unwrap_or(Slot::Padding);
            let is_curved = format.order.is_srgb() && matches!(slot, Slot::Component(0..3));
            let encoding = if is_curved { Encoding::Srgb } else { format.ty.encoding() };
            let (byte, shift) = match packing {
                Packing::Words { bytes, bits } => (index * usize::from(bytes), 8 * bytes - bits),
                Packing::Packed { fields, .. } => (0, fields[index].0),
                Packing::Raw { .. } => (0, 0),
            };
            let channel = Channel { encoding, bits: format.bits(index) };
            Field { channel, slot, byte, shift: shift.into() }
        };
        let bytes = match packing {
            Packing::Words { bytes, .. } => usize::from(bytes) * count,
            Packing::Packed { bytes, .. } => bytes.into(),
            Packing::Raw { .. } => format.ty.width_multiple() + 1,
        };
        Self {
            format,
            fields: (0..count).map(field).collect(),
            bytes,
            swizzle: format.order.swizzle().map(|source| match source {
                ComponentSource::Stored(index) if index >= count => ComponentSource::Zero,
                source => source,
            }),
        }
    }

    /// Whether the specification leaves the size of a texel open: drivers differ on whether an
    /// `x` channel is stored, and on whether three channels are padded to four.
    pub fn has_open_size(&self) -> bool {
        let has_padding = self.fields.iter().any(|field| field.slot == Slot::Padding);
        has_padding || !self.bytes.is_power_of_two() && self.format.ty.width_multiple() == 1
    }

    /// This codec for texels of the size that a device reports, if the format may have it.
    pub fn with_texel_size(mut self, bytes: usize) -> Option<Self> {
        if !self.has_open_size() {
            return (bytes == self.bytes).then_some(self);
        }
        self.fields.retain(|field| field.slot != Slot::Padding || field.byte < bytes);
        let fits = |field: &Field| {
            8 * field.byte + field.shift as usize + usize::from(field.channel.bits) <= 8 * bytes
        };
        (bytes <= 16 && self.fields.iter().all(fits)).then_some(Self { bytes, ..self })
    }

    /// The format.
    pub const fn format(&self) -> Format {
        self.format
    }

    /// The size of a row of `texels`.
    #[inline]
    pub fn bytes(&self, texels: usize) -> usize {
        texels.div_ceil(self.format.ty.width_multiple()).saturating_mul(self.bytes)
    }

    pub(crate) fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// For a RAW type, the byte with texel `index`'s top bits, the byte with its other bits, and
    /// those bits' place and number.
    fn raw_place(&self, index: usize) -> Option<(usize, usize, usize, usize)> {
        let Packing::Raw { bits } = self.format.ty.packing() else { return None };
        let (group, low_bits) = (self.bytes - 1, usize::from(bits) - 8);
        let start = index / group * self.bytes;
        Some((start + index % group, start + group, index % group * low_bits, low_bits))
    }

    /// The first byte of texel `index` and, from there, each channel's first bit, width and kind
    /// of number. Of a RAW texel, only the top bits have one place.
    pub(crate) fn places(&self, index: usize) -> (usize, Vec<(usize, u8, Class)>) {
        if let Some((top, ..)) = self.raw_place(index) {
            return (top, vec![(0, 8, Class::Uint)]);
        }
        let place = |Field { channel, byte, shift, .. }: &Field| {
            let class = if channel.is_float() {
                Class::Float
            } else if channel.is_signed() {
                Class::Int
            } else {
                Class::Uint
            };
            (8 * byte + *shift as usize, channel.bits, class)
        };
        (index * self.bytes, self.fields.iter().map(place).collect())
    }

    /// The codes of texel `index` in tightly packed `bytes`.
    #[inline(always)]
    pub fn load(&self, bytes: &[u8], index: usize) -> Codes {
        if let Some((top, rest, shift, low_bits)) = self.raw_place(index) {
            let low = u32::from(bytes[rest]) >> shift & ((1 << low_bits) - 1);
            return [u32::from(bytes[top]) << low_bits | low, 0, 0, 0];
        }
        let mut codes = [0; 4];
        let texel = &bytes[index * self.bytes..];
        for (code, field) in codes.iter_mut().zip(&self.fields) {
            *code = word(&texel[field.byte..]) >> field.shift & field.channel.mask();
        }
        codes
    }

    /// Sets the codes of texel `index` in tightly packed `bytes`. Unused bits keep their values.
    pub fn store(&self, bytes: &mut [u8], index: usize, codes: Codes) {
        if let Some((top, rest, shift, low_bits)) = self.raw_place(index) {
            let mask = ((1u8 << low_bits) - 1) << shift;
            bytes[top] = (codes[0] >> low_bits) as u8;
            bytes[rest] = bytes[rest] & !mask | (codes[0] << shift) as u8 & mask;
            return;
        }
        let (mut mask, mut bits) = (0, 0);
        for (code, field) in codes.into_iter().zip(&self.fields) {
            let first_bit = 8 * field.byte as u32 + field.shift;
            mask |= u128::from(field.channel.mask()) << first_bit;
            bits |= u128::from(code & field.channel.mask()) << first_bit;
        }
        let place = &mut bytes[index * self.bytes..];
        match place.first_chunk_mut() {
            Some(wide) => *wide = (u128::from_le_bytes(*wide) & !mask | bits).to_le_bytes(),
            None => {
                let merges = mask.to_le_bytes().into_iter().zip(bits.to_le_bytes());
                for (byte, (mask, bits)) in place[..self.bytes].iter_mut().zip(merges) {
                    *byte = *byte & !mask | bits;
                }
            }
        }
    }

    /// The same for one channel.
    #[inline]
    pub(crate) fn store_channel(&self, bytes: &mut [u8], index: usize, channel: usize, code: u32) {
        let Field { byte, shift, .. } = self.fields[channel];
        let mask = self.fields[channel].channel.mask() << shift;
        let word = bytes.get_mut(index * self.bytes + byte..).and_then(<[u8]>::first_chunk_mut);
        if let Some(word) = word.filter(|_| self.format.ty.width_multiple() == 1) {
            *word = (u32::from_le_bytes(*word) & !mask | code << shift & mask).to_le_bytes();
        } else {
            let mut codes = self.load(bytes, index);
            codes[channel] = code;
            self.store(bytes, index, codes);
        }
    }

    /// Where each of a kernel's components comes from on the modelled device.
    pub(crate) fn sources(&self, model: &Model) -> [ComponentSource; 4] {
        let mut sources = self.swizzle;
        // A depth read has no alpha. The 1 is added by this library, so no driver can get it wrong.
        if model.has(Cause::DefaultChannel)
            && sources[3] == ComponentSource::One
            && !self.format.order.is_depth()
        {
            sources[3] = ComponentSource::Zero;
        }
        if model.has(Cause::SwappedChannels) {
            sources.swap(0, 2);
        }
        sources
    }

    /// The exact 0 or 1 of the format's class.
    pub(crate) fn constant(&self, one: bool) -> Allowed {
        match self.format.class() {
            Class::Float => Allowed::Range(one.into(), one.into()),
            Class::Int | Class::Uint => Allowed::Bits(one.into()),
        }
    }

    /// What an unfiltered read of a texel with these `codes` may return.
    pub fn read(&self, codes: Codes, model: &Model) -> [Allowed; 4] {
        self.sources(model).map(|source| match source {
            ComponentSource::Stored(index) if self.format.ty.has_conversion_rule() => {
                self.fields[index].channel.read(codes[index], model)
            }
            ComponentSource::Stored(index) => {
                self.fields[index].channel.read_roughly(codes[index], model)
            }
            _ => self.constant(source == ComponentSource::One),
        })
    }

    /// A texel with these `codes` as an input of a linear filter.
    pub(crate) fn taps(&self, codes: Codes, model: &Model) -> [Tap; 4] {
        self.sources(model).map(|source| match source {
            ComponentSource::Stored(index) => self.fields[index].channel.tap(codes[index], model),
            _ => Tap::constant((source == ComponentSource::One).into(), model),
        })
    }

    /// Whether the border's alpha is 1, for each reading of the specification, the surest first.
    pub(crate) fn border_alphas(&self, model: &Model) -> &'static [(bool, Option<Note>)] {
        let flipped = model.has(Cause::BorderColor);
        match (self.format.order.border_alpha(), flipped) {
            (BorderAlpha::Zero, false) | (BorderAlpha::One, true) => &[(false, None)],
            (BorderAlpha::One, false) | (BorderAlpha::Zero, true) => &[(true, None)],
            (BorderAlpha::Disputed, _) => &[(false, None), (true, Some(Note::OpaqueBorder))],
            (BorderAlpha::Unlisted, _) => &[(true, None), (false, None)],
        }
    }

    /// What each stored channel may hold after a write whose components may be any of `color`.
    pub(crate) fn write_any(
        &self,
        mut color: [Allowed; 4],
        model: &Model,
    ) -> impl Iterator<Item = Stored> {
        if model.has(Cause::SwappedChannels) {
            color.swap(0, 2);
        }
        let mut model = *model;
        if !self.format.ty.has_conversion_rule() {
            // Either neighbouring code, but only itself for a colour that is exactly a code.
            model.limits.write_codes = 0.999_999;
        }
        self.fields.iter().map(move |Field { channel, slot, .. }| match *slot {
            Slot::Component(component) => channel.write_any(color[component], &model),
            Slot::Opaque => channel.moved(channel.mask(), 0),
            Slot::Padding => channel.anything(),
        })
    }

    /// What each stored channel may hold after a write of `color`.
    pub fn write(&self, color: Color, model: &Model) -> Vec<Stored> {
        self.write_any(color.map(Allowed::Bits), model).collect()
    }

    /// The codes that the specification prefers for `color`.
    pub fn pack(&self, color: Color) -> Codes {
        let stored = self.write(color, &Model::default());
        from_fn(|index| stored.get(index).map_or(0, Stored::preferred))
    }

    /// What each stored channel may hold after `codes` were copied or left alone. `found` is what
    /// it does hold, which only selects the sign of an accepted NaN.
    pub(crate) fn moved(&self, codes: Codes, found: Codes) -> impl Iterator<Item = Stored> {
        self.fields.iter().enumerate().map(move |(index, field)| match field.slot {
            Slot::Component(_) => field.channel.moved(codes[index], found[index]),
            Slot::Opaque | Slot::Padding => field.channel.anything(),
        })
    }

    /// The codes as a plan writes them: `[7, -8]`.
    pub(crate) fn show(&self, codes: Codes) -> String {
        let shown: Vec<_> =
            self.fields.iter().zip(codes).map(|(field, code)| field.channel.show(code)).collect();
        format!("[{}]", shown.join(", "))
    }
}

/// The little-endian word at the start of `bytes`, with 0s for what lies past their end.
#[inline(always)]
fn word(bytes: &[u8]) -> u32 {
    match bytes.first_chunk() {
        Some(chunk) => u32::from_le_bytes(*chunk),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)),
    }
}
