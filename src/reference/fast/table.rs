//! Texels, decoded once into the form that the fast read path compares with.

use std::cell::RefCell;
use std::rc::Rc;

use crate::reference::channel::{Channel, Tap};
use crate::reference::channel_order::Source;
use crate::reference::channel_type::Encoding;
use crate::reference::{Allowed, Codec, Filter, Model, Reader};

/// Two words for each of `(r, g, b, a)`. For a nearest filter they are the first accepted bit
/// pattern and how many follow it; for a linear one, a [`Tap`] as two `f32`s.
pub type Entry = [[u32; 4]; 2];

/// A level with more texels than this is decoded tap by tap.
const MOST_TEXELS: usize = 1 << 18;

/// The two words for every code of a channel.
type CodeTable = Rc<[[u32; 2]]>;

enum Component {
    Constant([u32; 2]),
    /// A stored channel that is narrow enough to tabulate.
    Coded(usize, CodeTable),
    Wide(usize, Channel),
}

/// One level of an image, as entries.
pub struct Table<'a> {
    codec: &'a Codec,
    bytes: &'a [u8],
    texels: usize,
    filter: Filter,
    model: Model,
    components: [Component; 4],
    border: Entry,
    /// Every texel and then the border, or nothing.
    entries: Vec<Entry>,
}

impl<'a> Table<'a> {
    /// Decodes the whole level beforehand if `taps` lookups repay that.
    pub fn new(reader: &Reader<'a>, level: u32, taps: usize) -> Self {
        let (codec, filter, model) = (reader.image.codec(), reader.sampler.filter, reader.model);
        let constant = |one: bool| match filter {
            Filter::Nearest => run(codec.constant(one)),
            Filter::Linear => tap(Tap::constant(one.into(), &model)),
        };
        let components = codec.sources(&model).map(|source| match source {
            Source::Stored(index) => match codec.fields()[index].channel {
                channel if channel.bits <= 16 && taps >= 1 << channel.bits >> 6 => {
                    Component::Coded(index, code_table(channel, filter, &model))
                }
                channel => Component::Wide(index, channel),
            },
            _ => Component::Constant(constant(source == Source::One)),
        });
        let (opaque, _) = codec.border_alphas(&model)[0];
        let border = transpose([false, false, false, opaque].map(constant));
        let (bytes, texels) = (reader.image.bytes(level), reader.image.shape(level).texels());
        let mut table =
            Self { codec, bytes, texels, filter, model, components, border, entries: Vec::new() };
        if texels <= MOST_TEXELS.min(taps) {
            table.entries = (0..=texels).map(|index| table.decode(index)).collect();
        }
        table
    }

    /// The entry of texel `index`; past the last texel, of the border.
    #[inline(always)]
    pub fn entry(&self, index: u32) -> Entry {
        let index = self.texels.min(index as usize);
        self.entries.get(index).copied().unwrap_or_else(|| self.decode(index))
    }

    fn decode(&self, index: usize) -> Entry {
        if index == self.texels {
            return self.border;
        }
        let codes = self.codec.load(self.bytes, index);
        let mut entry = [[0; 4]; 2];
        for (lane, component) in self.components.iter().enumerate() {
            [entry[0][lane], entry[1][lane]] = match *component {
                Component::Constant(words) => words,
                Component::Coded(channel, ref table) => table[codes[channel] as usize],
                Component::Wide(index, channel) => {
                    words(channel, codes[index], self.filter, &self.model)
                }
            };
        }
        entry
    }
}

fn transpose(components: [[u32; 2]; 4]) -> Entry {
    [components.map(|words| words[0]), components.map(|words| words[1])]
}

#[inline]
fn words(channel: Channel, code: u32, filter: Filter, model: &Model) -> [u32; 2] {
    match filter {
        Filter::Nearest if channel.bits == 32 => [code, 0],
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

fn tap(tap: Tap) -> [u32; 2] {
    [tap.value, tap.slack].map(|part| (part as f32).to_bits())
}

/// Tabulates a channel. Each thread keeps its latest tables, since cases share few kinds of channel.
fn code_table(channel: Channel, filter: Filter, model: &Model) -> CodeTable {
    const KEPT: usize = 16;
    type Key = (Channel, Filter, Model);
    thread_local!(static TABLES: RefCell<Vec<(Key, CodeTable)>> = const { RefCell::new(Vec::new()) });

    let key = (channel, filter, *model);
    TABLES.with_borrow_mut(|tables| {
        let table = match tables.iter().position(|(own, _)| *own == key) {
            Some(position) => tables.remove(position).1,
            None => (0..=channel.mask()).map(|code| words(channel, code, filter, model)).collect(),
        };
        tables.insert(0, (key, Rc::clone(&table)));
        tables.truncate(KEPT);
        table
    })
}
