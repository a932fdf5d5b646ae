//! What an image is created from: its description, its layout and its first texels.

use std::array::from_fn;

use crate::ops::bench::{Bench, Step};
use crate::ops::command::{Command, ImageSpec, Object, Pointer};
use crate::ops::host::{Layout, least_alignment};
use crate::ops::shapes::{self, Turn};
use crate::plan::value::{Data, MemFlag, MemFlags, Mips, Pitch, TestFormat};
use crate::reference::{Axis, Codec, Floats, Image, ImageType, Random, Shape, Usage};

/// What to create.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub shape: Shape,
    pub levels: u32,
    pub format: TestFormat,
    pub usage: Usage,
}

impl Recipe {
    /// The case's own image.
    pub fn of(bench: &Bench, turn: &Turn) -> Self {
        Self {
            shape: turn.shape,
            levels: turn.levels,
            format: bench.case.format,
            usage: bench.case.usage(),
        }
    }

    pub fn codec(&self, bench: &Bench) -> Codec {
        shapes::codec(self.format, &bench.setting.device)
    }

    /// The reference's copy of the image, filled with `data`.
    pub fn image(&self, bench: &mut Bench, data: Data, floats: Floats) -> Image {
        let codec = self.codec(bench);
        let mut image = Image::new(codec.clone(), self.shape, self.levels);
        for level in 0..self.levels {
            if bench.case.mem_flags.take_pointer() {
                fill(bench, &codec, image.bytes_mut(level), data, floats);
            } else {
                fill_by_tiles(bench, &mut image, level, data, floats);
            }
        }
        image
    }

    /// How the image lies in the memory or buffer that it is created from.
    pub fn layout(&self, bench: &mut Bench) -> Layout {
        self.layout_with(bench, bench.case.pitch)
    }

    pub fn layout_with(&self, bench: &mut Bench, pitch: Pitch) -> Layout {
        let is_aligned = self.shape.image == ImageType::D2Buffer;
        let alignment = if is_aligned { bench.setting.device.limits.pitch_alignment } else { 1 };
        Layout::new(self.shape, &self.codec(bench), pitch, alignment, &mut bench.random)
    }

    /// What the address of the host memory that it is created from must be a multiple of.
    /// \[API: Image Descriptor\]
    pub fn host_alignment(&self, bench: &Bench) -> usize {
        let codec = self.codec(bench);
        match bench.setting.device.limits.base_address_alignment {
            pixels @ 1.. if self.shape.image.is_buffer() => codec.bytes(pixels),
            _ => least_alignment(&codec),
        }
    }

    /// The pitches to create it with. Only host memory, or a buffer with rows, may have any.
    pub fn pitches(&self, bench: &Bench, layout: &Layout) -> [usize; 2] {
        match self.shape.image {
            ImageType::D1Buffer => [0; 2],
            ImageType::D2Buffer => layout.given,
            _ if bench.case.mem_flags.take_pointer() => layout.given,
            _ => [0; 2],
        }
    }

    /// Creates the image, and the buffer under it.
    pub fn create(
        &self,
        bench: &mut Bench,
        layout: &Layout,
        host: Option<Pointer>,
    ) -> Step<(Object, Option<Object>)> {
        let access = match self.usage {
            Usage::ReadOnly => MemFlag::ReadOnly,
            Usage::WriteOnly => MemFlag::WriteOnly,
            Usage::ReadWrite | Usage::KernelReadAndWrite => MemFlag::ReadWrite,
        };
        // A test of the error for flags that forbid the kernel's access must keep those flags.
        let given = bench.case.mem_flags;
        let forbidding =
            [MemFlag::ReadOnly, MemFlag::WriteOnly].into_iter().find(|&flag| given.has(flag));
        let access = forbidding.filter(|_| bench.case.flag_forbids_access()).unwrap_or(access);
        let flags = given.with(access).0;
        let mut spec = ImageSpec {
            image: self.shape.image,
            flags,
            format: self.format.codes,
            lengths: from_fn(|axis| self.shape.along(Axis::ALL[axis]).unwrap_or(0)),
            pitches: self.pitches(bench, layout),
            levels: if self.levels > 1 || bench.case.mips == Mips::Count(1) {
                self.levels
            } else {
                0
            },
            buffer: None,
            host,
        };
        if self.shape.image.is_buffer() {
            let buffer = bench.object();
            bench.send(Command::CreateBuffer { buffer, flags, bytes: layout.bytes(), host })?;
            spec = ImageSpec {
                flags: MemFlags::default().with(access).0,
                buffer: Some(buffer),
                host: None,
                ..spec
            };
        }
        let image = bench.object();
        bench.send(Command::CreateImage { image, spec })?;
        Ok((image, spec.buffer))
    }
}

/// Fills tightly packed texels with `data`.
pub fn fill(bench: &mut Bench, codec: &Codec, bytes: &mut [u8], data: Data, floats: Floats) {
    let random = &mut Random::new(bench.seed(), "");
    match data {
        Data::Random => codec.fill_random(bytes, floats, random),
        Data::Plain => codec.fill_plain(bytes, random),
        Data::Ramp => {
            codec.fill_ramp(bytes, bench.ramp, floats);
            bench.ramp += codec.texels(bytes);
        }
    }
}

/// Fills a level, with a seed for each part that one command uploads.
pub fn fill_by_tiles(bench: &mut Bench, image: &mut Image, level: u32, data: Data, floats: Floats) {
    let (codec, shape) = (image.codec().clone(), image.shape(level));
    for tile in shape.whole().tiles(shapes::tile_texels(bench.setting, &codec)) {
        let bytes = &mut image.bytes_mut(level)[codec.bytes(shape.index(tile.origin))..];
        fill(bench, &codec, &mut bytes[..codec.bytes(tile.texels())], data, floats);
    }
}
