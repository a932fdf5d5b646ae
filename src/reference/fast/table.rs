//! Texels, decoded once into the form that the fast read path compares with.

use std::cell::RefCell;
use std::iter::zip;
use std::rc::Rc;

use super::{CHUNK, Plane};
use crate::reference::channel::{Channel, Tap};
use crate::reference::channel_order::ComponentSource;
use crate::reference::channel_type::Encoding;
use crate::reference::{Allowed, Cause, Codec, Filter, Model, Reader};

/// Two words for each of `(r, g, b, a)`. For a nearest filter they are the first accepted bit
/// pattern and how many follow it; for a linear one, a [`Tap`] as two `f32`s.
pub type DecodedTexel = [[u32; 4]; 2];

/// A level with more texels than this is decoded tap by tap.
const MOST_TEXELS: usize = 1 << 18;

/// The two words for every code of a channel or, of a float, for every exponent.
type CodeTable = Rc<[[u32; 2]]>;

/// How one component's words are found. A number names the stored channel.
enum ComponentDecoder {
    Constant([u32; 2]),
    /// Only the code itself is accepted.
    Verbatim(usize),
    /// A filtered float, which is its own value and whose slack follows from its exponent.
    Float(usize, CodeTable),
    Tabulated(usize, CodeTable),
    Computed(usize, Channel),
}

/// One level of an image, as entries.
pub struct TexelTable<'a> {
    codec: &'a Codec,
    bytes: &'a [u8],
    texels: u32,
    filter: Filter,
    model: Model,
    components: [ComponentDecoder; 4],
    border: DecodedTexel,
    /// Whether `entries` holds every texel and then the border, not only the latest taps.
    is_whole: bool,
    entries: Vec<DecodedTexel>,
}

impl<'a> TexelTable<'a> {
    /// Decodes the whole level up front if it is small and has no more texels than there are
    /// `taps`.
    pub fn new(reader: &Reader<'a>, level: u32, taps: usize) -> Self {
        let (codec, filter, model) = (reader.image.codec(), reader.sampler.filter, reader.model);
        let constant = |one: bool| match filter {
            Filter::Nearest => run(codec.constant(one)),
            Filter::Linear => tap(Tap::constant(one.into(), &model)),
        };
        let stored = |index: usize| {
            let channel = codec.fields()[index].channel;
            let table = || code_table(channel, filter, &model);
            match (channel.bits, filter) {
                _ if channel.is_float() && model.has(Cause::ConstantTexel) => {
                    ComponentDecoder::Constant(words(channel, 0, filter, &model))
                }
                (32, Filter::Nearest) => ComponentDecoder::Verbatim(index),
                (32, Filter::Linear) if channel.is_float() => {
                    ComponentDecoder::Float(index, table())
                }
                (bits @ ..=16, _) if taps >= 1 << bits >> 6 => {
                    ComponentDecoder::Tabulated(index, table())
                }
                _ => ComponentDecoder::Computed(index, channel),
            }
        };
        let components = codec.sources(&model).map(|source| match source {
            ComponentSource::Stored(index) => stored(index),
            _ => ComponentDecoder::Constant(constant(source == ComponentSource::One)),
        });
        let (opaque, _) = codec.border_alphas(&model)[0];
        let texels = reader.image.shape(level).texels();
        let mut table = Self {
            codec,
            bytes: reader.image.bytes(level),
            texels: texels as u32,
            filter,
            model,
            components,
            border: transpose([false, false, false, opaque].map(constant)),
            is_whole: texels <= MOST_TEXELS.min(taps),
            entries: Vec::new(),
        };
        if table.is_whole {
            table.entries.reserve_exact((texels + 1).next_multiple_of(CHUNK));
            for start in (0..=table.texels).step_by(CHUNK) {
                table.decode(&std::array::from_fn::<_, CHUNK, _>(|step| start + step as u32));
            }
        }
        table
    }

    /// Turns the first `count` texel indices of each tap into places among the returned entries.
    /// Past the last texel lies the border.
    #[inline(always)]
    pub fn look_up(&mut self, taps: &mut [Plane], count: usize) -> &[DecodedTexel] {
        if self.is_whole {
            taps.as_flattened_mut().iter_mut().for_each(|index| *index = self.texels.min(*index));
        } else {
            self.entries.clear();
            for indices in taps {
                let first = self.entries.len() as u32;
                self.decode(&indices[..count]);
                *indices = std::array::from_fn(|step| first + step as u32);
            }
        }
        &self.entries
    }

    /// Appends the entries of up to a chunk of texels, component by component.
    fn decode(&mut self, indices: &[u32]) {
        let start = self.entries.len();
        self.entries.resize(start + indices.len(), [[0; 4]; 2]);
        let entries = &mut self.entries[start..];
        let inside = indices.iter().map(|&index| index.min(self.texels - 1) as usize);
        let codes = self.codec.planes(self.bytes, inside);
        for (position, component) in self.components.iter().enumerate() {
            match *component {
                ComponentDecoder::Constant(words) => set(entries, position, &[0; CHUNK], |_| words),
                ComponentDecoder::Verbatim(index) => {
                    set(entries, position, &codes[index], |code| [code, 0])
                }
                ComponentDecoder::Float(index, ref table) => {
                    set(entries, position, &codes[index], |code| {
                        [code, table[(code >> 23 & 0xFF) as usize][1]]
                    })
                }
                ComponentDecoder::Tabulated(index, ref table) => {
                    set(entries, position, &codes[index], |code| table[code as usize])
                }
                ComponentDecoder::Computed(index, channel) => {
                    set(entries, position, &codes[index], |code| {
                        words(channel, code, self.filter, &self.model)
                    })
                }
            }
        }
        for (entry, _) in zip(entries, indices).filter(|&(_, &index)| index >= self.texels) {
            *entry = self.border;
        }
    }
}

/// Gives one component of each entry the words for its code.
#[inline(always)]
fn set(
    entries: &mut [DecodedTexel],
    position: usize,
    codes: &Plane,
    words: impl Fn(u32) -> [u32; 2],
) {
    for (entry, &code) in zip(entries, codes) {
        [entry[0][position], entry[1][position]] = words(code);
    }
}

fn transpose(components: [[u32; 2]; 4]) -> DecodedTexel {
    [components.map(|words| words[0]), components.map(|words| words[1])]
}

fn words(channel: Channel, code: u32, filter: Filter, model: &Model) -> [u32; 2] {
    match filter {
        Filter::Nearest => match channel.read(code, model) {
            // Devices keep a half NaN's payload, and quiet it.
            Allowed::AnyNan if channel.encoding == Encoding::Half => {
                [code << 16 & 1 << 31 | 0x7F80_0001, 0x7F_FFFE]
            }
            allowed => run(allowed),
        },
        Filter::Linear => tap(channel.tap(code, model)),
    }
}

fn run(allowed: Allowed) -> [u32; 2] {
    let [first, last] = allowed.runs()[0];
    [first, last - first]
}

/// The tolerance is cut by 0.1% to allow for rounding. A subnormal tolerance becomes 0, since some
/// processors are a hundred times slower on subnormals.
fn tap(tap: Tap) -> [u32; 2] {
    let slack = (tap.slack * 0.999) as f32;
    [tap.value as f32, if slack.is_subnormal() { 0.0 } else { slack }].map(f32::to_bits)
}

/// Tabulates a channel. Each thread keeps its latest tables, since cases share few kinds of channel.
fn code_table(channel: Channel, filter: Filter, model: &Model) -> CodeTable {
    const KEPT: usize = 16;
    type CacheKey = (Channel, Filter, Model);
    thread_local!(static TABLES: RefCell<Vec<(CacheKey, CodeTable)>> = const { RefCell::new(Vec::new()) });

    let key = (channel, filter, *model);
    let of = |code| words(channel, code, filter, model);
    TABLES.with_borrow_mut(|tables| {
        let table = match tables.iter().position(|(own, _)| *own == key) {
            Some(position) => tables.remove(position).1,
            None if channel.bits == 32 => (0..256).map(|exponent| of(exponent << 23)).collect(),
            None => (0..=channel.mask()).map(of).collect(),
        };
        tables.insert(0, (key, Rc::clone(&table)));
        tables.truncate(KEPT);
        table
    })
}
