//! Buffers and images. Each is a view of an allocation, which is how two of them alias.

use std::ops::Deref;
use std::rc::Rc;

use super::byte_set::ByteSet;
use super::layout::{Layout, Rows};
use crate::device::FormatCodes;
use crate::plan::interface::Creation;
use crate::plan::sequence::Name;
use crate::plan::value::{MemFlag, MemFlags, Pitch};
use crate::reference::{ChannelOrder, ChannelType, Codec, Format, ImageType, Region, Shape, Usage};

pub type Object = Rc<MemoryObject>;

/// All that a buffer or an image is created with. A buffer's texels are its bytes.
#[derive(Clone, Debug)]
pub struct MemoryObject {
    pub id: usize,
    /// An image's format, and which of the device's lists has it. `None` for a buffer.
    pub format: Option<(FormatCodes, Usage)>,
    pub codec: Codec,
    pub shape: Shape,
    /// `num_mip_levels`, which is 0 for no mips.
    pub mip_levels: u32,
    pub flags: MemFlags,
    /// Which function creates an image.
    pub creation: Creation,
    /// How it lies in the host memory or the buffer that it is created from.
    pub layout: Layout,
    /// The buffer or image whose bytes it shares, and where in that it starts.
    pub parent: Option<(Object, usize)>,
    /// Whether it is only its parent seen as rows and slices, as the `Rect` calls see a buffer.
    pub is_rectangle: bool,
    /// What a sequence calls it.
    pub name: Option<Name>,
}

impl MemoryObject {
    pub fn buffer(id: usize, bytes: usize, flags: MemFlags) -> Self {
        let codec = Codec::new(Format::new(ChannelOrder::R, ChannelType::UnsignedInt8));
        let shape = Shape::new(ImageType::D1, [bytes, 1, 1]);
        let layout = Layout::new(shape, &codec, Pitch::Tight, 1);
        Self {
            id,
            format: None,
            codec,
            shape,
            mip_levels: 0,
            flags,
            creation: Creation::Plain,
            layout,
            parent: None,
            is_rectangle: false,
            name: None,
        }
    }

    /// A buffer seen as `size[2]` slices of `size[1]` rows of `size[0]` bytes.
    pub fn rectangle(self: &Rc<Self>, id: usize, size: [usize; 3]) -> Object {
        let shape = Shape::new(ImageType::D3, size);
        let (layout, parent) =
            (Layout::new(shape, &self.codec, Pitch::Tight, 1), Some((Rc::clone(self), 0)));
        Rc::new(Self { id, shape, layout, parent, is_rectangle: true, ..(**self).clone() })
    }

    /// The object that a call names.
    pub fn named(&self) -> &Self {
        self.parent().filter(|_| self.is_rectangle).map_or(self, |buffer| buffer)
    }

    /// Whether it or an object that it is over has one of these flags.
    pub fn inherits(&self, flags: &[MemFlag]) -> bool {
        flags.iter().any(|&flag| self.flags.has(flag))
            || self.parent().is_some_and(|it| it.inherits(flags))
    }

    pub fn levels(&self) -> u32 {
        self.mip_levels.max(1)
    }

    pub fn is(&self, image: ImageType) -> bool {
        self.shape.image == image
    }

    pub fn parent(&self) -> Option<&Object> {
        self.parent.as_ref().map(|(parent, _)| parent)
    }

    /// The object that owns the bytes.
    pub fn owner(&self) -> &Self {
        self.parent().map_or(self, |parent| parent.owner())
    }

    /// An allocation has the ID of its owner.
    pub fn allocation(&self) -> usize {
        self.owner().id
    }

    pub fn allocation_offset(&self) -> usize {
        self.parent.as_ref().map_or(0, |(parent, offset)| parent.allocation_offset() + offset)
    }

    pub fn uses_host_memory(&self) -> bool {
        self.owner().flags.has(MemFlag::UseHostPtr)
    }

    pub fn host_may_read(&self) -> bool {
        !self.inherits(&[MemFlag::HostWriteOnly, MemFlag::HostNoAccess])
    }

    pub fn host_may_write(&self) -> bool {
        !self.inherits(&[MemFlag::HostReadOnly, MemFlag::HostNoAccess])
    }

    /// The pitches to create it with. Only host memory, or a buffer with rows, may have any.
    pub fn pitches(&self) -> [usize; 2] {
        let has_pitches = self.is(ImageType::D2Buffer) || self.flags.take_pointer();
        if has_pitches { self.layout.given } else { [0; 2] }
    }

    /// How many texels the levels before `level` have.
    pub fn texels_before(&self, level: u32) -> usize {
        (0..level).map(|earlier| self.shape.level(earlier).texels()).fold(0, usize::saturating_add)
    }

    /// The size of all its levels, without padding.
    pub fn tight_bytes(&self) -> usize {
        self.codec.bytes(self.texels_before(self.levels()))
    }

    pub fn whole(self: &Rc<Self>, level: u32) -> Place {
        self.at(level, self.shape.level(level).whole())
    }

    pub fn at(self: &Rc<Self>, level: u32, region: Region) -> Place {
        Place { object: Rc::clone(self), level, region }
    }
}

/// A region of one level of an object.
#[derive(Clone, Debug)]
pub struct Place {
    pub object: Object,
    pub level: u32,
    pub region: Region,
}

impl Deref for Place {
    type Target = MemoryObject;

    fn deref(&self) -> &MemoryObject {
        &self.object
    }
}

impl Place {
    pub fn with(&self, region: Region) -> Self {
        Self { region, ..self.clone() }
    }

    /// The place in parts of at most `most` texels, which must be a power of two.
    pub fn tiles(&self, most: usize) -> impl Iterator<Item = Self> {
        self.region.tiles(most).map(|tile| self.with(tile))
    }

    pub fn has_whole_rows(&self) -> bool {
        self.region.size[0] == self.shape.level(self.level).size[0]
    }

    pub fn is_whole(&self) -> bool {
        self.region == self.shape.level(self.level).whole()
    }

    /// What it has in common with another place in the same object.
    pub fn overlap(&self, other: &Self) -> Option<Region> {
        let is_same_level = (self.id, self.level) == (other.id, other.level);
        self.region.overlap(other.region).filter(|_| is_same_level)
    }

    /// The region in host memory.
    pub fn host_layout(&self, pitch: Pitch) -> Layout {
        Layout::new(Shape { size: self.region.size, ..self.shape }, &self.codec, pitch, 1)
    }

    /// Whether it has a byte in common with a place in any object.
    pub fn shares_bytes(&self, other: &Self) -> bool {
        if self.id == other.id {
            return self.overlap(other).is_some();
        }
        self.allocation() == other.allocation() && self.bytes().overlaps(&other.bytes())
    }

    /// How many bytes its texels have.
    pub fn tight_length(&self) -> usize {
        let [width, height, depth] = self.region.size;
        self.codec.bytes(width).saturating_mul(height).saturating_mul(depth)
    }

    /// Where in the allocation byte `tight` of its texels lies.
    pub fn offset_of(&self, tight: usize) -> usize {
        let (start, Rows { length, counts: [rows, _], pitches: [row, slice] }) = self.rows();
        let number = tight / length;
        self.allocation_offset()
            + start
            + number / rows * slice
            + number % rows * row
            + tight % length
    }

    /// The inverse of [`Place::offset_of`], if the place has that byte.
    pub fn tight_offset(&self, offset: usize) -> Option<usize> {
        let (start, Rows { length, counts: [rows, slices], pitches: [row, slice] }) = self.rows();
        let offset = offset.checked_sub(self.allocation_offset() + start)?;
        let [x, y, z] = [offset % slice % row, offset % slice / row, offset / slice];
        (x < length && y < rows && z < slices).then_some((z * rows + y) * length + x)
    }

    /// Its bytes in the allocation.
    pub fn bytes(&self) -> ByteSet {
        let (start, rows) = self.rows();
        let (start, rows) = (self.allocation_offset() + start, rows.joined());
        rows.starts().map(|row| start + row..start + row + rows.length).collect()
    }

    /// Where its first row starts among the object's bytes, and its rows. An object that owns its
    /// bytes has them tightly packed, level after level.
    pub fn rows(&self) -> (usize, Rows) {
        let Region { origin: [x, y, z], size: [width, height, depth] } = self.region;
        let [level_width, level_height, _] = self.shape.level(self.level).size;
        let tight = self.codec.bytes(level_width);
        let is_over_buffer = self.parent.is_some() && self.owner().format.is_none();
        let row = if is_over_buffer { self.layout.rows.pitches[0] } else { tight };
        let (length, pitches) = (self.codec.bytes(width), [row, row * level_height]);
        let start = self.codec.bytes(self.texels_before(self.level) + x);
        (start + y * row + z * pitches[1], Rows { length, counts: [height, depth], pitches })
    }
}

/// What a step reads, and what it writes.
#[derive(Default)]
pub struct Accesses {
    pub reads: Vec<Place>,
    pub writes: Vec<Place>,
}
