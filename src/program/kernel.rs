//! Launches of the kernels that `templates/` generate, and the data that each takes.

use std::array::from_fn;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::arguments::KernelArguments;
use super::coordinates::{self, Walk};
use super::data::{Array, Element, StepData, as_halves, pinned_color};
use super::object::{Accesses, Object, Place};
use super::recode::Recode;
use crate::kernel::{KernelQuery, Source};
use crate::plan::sequence::KernelObject;
use crate::plan::value::{Coords, Data, Pinned};
use crate::reference::{
    Class, Color, Floats, PLAIN_PERIOD, Random, Region, Sampler, fill_ordinary,
};

/// What a result buffer holds until a kernel writes it, so that a kernel that did nothing fails.
pub const POISON: u32 = 0xDEAD_BEEF;

pub struct Launch {
    pub source: Rc<Source>,
    pub arguments: Rc<KernelArguments>,
    /// The value of the parameter `selected`, if the kernel has it.
    pub selected: Option<usize>,
    /// The arguments that this launch uses. Work-item `i` of a read or a write takes image `i % images`.
    pub images: Vec<Object>,
    pub local: WorkGroup,
    /// Whether the kernel was generated for images with mips.
    pub has_mips: bool,
    pub object: KernelObject,
    pub kernel: Kernel,
}

/// The size of a launch's work-groups. A kernel's own limit is known only once it is built.
#[derive(Clone, Copy, Debug)]
pub enum WorkGroup {
    /// The driver chooses.
    Any,
    /// Along x: the largest divisor of this number that the kernel allows.
    AtMost(usize),
    /// This size. The case is skipped if the kernel allows less.
    IfAllowed([usize; 3]),
    /// This size, even if it is illegal.
    Exactly([usize; 3]),
}

pub enum Kernel {
    Read(Read),
    Write(Write),
    Convert(Convert),
    /// The write, a fence, and the read of the same texels.
    Modify(Write, Read),
    Query(Vec<KernelQuery>),
}

pub struct Read {
    pub sampler: Sampler,
    pub coords: Coords,
    pub positions: Positions,
    pub lod: f32,
    /// Whether the built-in is `read_imageh`.
    pub is_half: bool,
    /// Whether the kernel is given gradients in place of the level of detail.
    pub has_gradients: bool,
    /// The level whose pixels the positions are in.
    pub level: u32,
    /// The texels that the lookups start from, pass after pass.
    pub tile: Region,
    /// The work-items.
    pub grid: Region,
    /// About how many lookups all launches at this level of detail have.
    pub total: usize,
}

pub enum Positions {
    Walk {
        walk: Rc<Walk>,
        passes: Range<usize>,
        seed: u64,
    },
    /// The test's `at`, with its `expect`.
    Pinned(Arc<Pinned>),
}

pub struct Write {
    pub level: u32,
    pub tile: Region,
    pub coverage: Coverage,
    /// The kind of colours, unless the test pins its own.
    pub kind: Data,
    pub pinned: Arc<Pinned>,
    /// Whether the colours have one code each, in place of their `kind`.
    pub is_exact: bool,
    pub floats: Floats,
    /// Whether the built-in is `write_imageh`.
    pub is_half: bool,
    pub seed: u64,
    /// Where a ramp starts.
    pub ramp: usize,
}

/// Which texels of its tile a kernel writes.
#[derive(Clone, PartialEq)]
pub enum Coverage {
    All,
    /// About half of them, at random.
    Sparse,
    /// Indices into the tile, each with the number of its pinned colour.
    Listed(Vec<(usize, usize)>),
}

/// Reads `tile` of the first image, and writes it to the second, moved by `shift`.
pub struct Convert {
    pub level: u32,
    pub tile: Region,
    pub shift: [isize; 3],
}

impl Launch {
    pub fn places(&self) -> Accesses {
        let each = |place: &dyn Fn(&Object) -> Place| self.images.iter().map(place).collect();
        let [reads, writes] = match &self.kernel {
            Kernel::Read(read) => [each(&|image| image.whole(read.level)), vec![]],
            Kernel::Query(_) => [each(&|image| image.whole(0)), vec![]],
            Kernel::Write(write) | Kernel::Modify(write, _) => {
                [vec![], each(&|image| image.at(write.level, write.tile))]
            }
            &Kernel::Convert(Convert { level, tile, shift }) => {
                let to = Region {
                    origin: from_fn(|i| tile.origin[i].wrapping_add_signed(shift[i])),
                    ..tile
                };
                [vec![self.images[0].at(level, tile)], vec![self.images[1].at(level, to)]]
            }
        };
        Accesses { reads, writes }
    }

    pub fn generate(&self) -> StepData {
        let walked = |walk: &Walk, level, tile, passes, seed| {
            walk.over(self.images[0].shape.level(level), tile, passes, &mut Random::new(seed, ""))
        };
        let (parts, coords) = match &self.kernel {
            Kernel::Query(_) => return StepData::default(),
            Kernel::Write(write) | Kernel::Modify(write, _) => {
                return write.generate(&self.images[0]);
            }
            Kernel::Read(Read { positions: Positions::Pinned(pinned), coords, .. }) => {
                (coordinates::pinned(&pinned.at, *coords), *coords)
            }
            Kernel::Read(read @ Read { positions: Positions::Walk { walk, passes, seed }, .. }) => {
                (walked(walk, read.level, read.tile, passes.clone(), *seed), read.coords)
            }
            &Kernel::Convert(Convert { level, tile, .. }) => {
                let coords = if self.has_mips { Coords::Normalized } else { Coords::Int };
                (walked(&Walk::centres(coords), level, tile, 0..1, 0), coords)
            }
        };
        let class = if coords == Coords::Int { Class::Int } else { Class::Float };
        StepData {
            arrays: vec![Array::new("coords", Element::word(class), parts)],
            ..StepData::default()
        }
    }

    /// The lookups whose results it stores.
    pub const fn read(&self) -> Option<&Read> {
        if let Kernel::Read(read) | Kernel::Modify(_, read) = &self.kernel {
            Some(read)
        } else {
            None
        }
    }

    /// The arguments that follow the buffers.
    pub fn scalars(&self) -> Vec<Rc<Array>> {
        let mut scalars = Vec::new();
        if let Kernel::Convert(Convert { shift, .. }) = self.kernel {
            let recode = Recode::new(&self.images[0].codec, &self.images[1].codec);
            let [x, y, z] = shift.map(|part| part as i32);
            scalars
                .extend([[x, y, z, 0], recode.argument()].map(|it| Array::words(Class::Int, &it)));
        }
        match self.kernel {
            _ if !self.has_mips => {}
            Kernel::Query(_) | Kernel::Modify(..) => {}
            Kernel::Write(Write { level, .. }) | Kernel::Convert(Convert { level, .. }) => {
                scalars.push(Array::words(Class::Int, &[level]));
            }
            Kernel::Read(Read { has_gradients: false, lod, .. }) => {
                scalars.push(Array::words(Class::Float, &[lod]));
            }
            // Gradients lie along the axes, where the usual formulas for them agree. Which is the
            // longer changes from level to level.
            Kernel::Read(Read { lod, level, .. }) => scalars.extend([0, 1].map(|axis| {
                let share = if level as usize % 2 == axis { 1.0 } else { 0.25 };
                let (shape, mut parts) = (self.images[0].shape, [0.0; 4]);
                let axis = axis.min(shape.image.filtered_axes() - 1);
                // In 64 bits, so that every platform's library rounds to the same float.
                parts[axis] = share * f64::from(lod).exp2() as f32 / shape.size[axis] as f32;
                Array::words(Class::Float, &parts)
            })),
        }
        scalars.extend(self.selected.map(|it| Array::words(Class::Int, &[it as u32])));
        scalars
    }
}

impl Write {
    fn generate(&self, image: &Object) -> StepData {
        let (codec, random) = (&image.codec, &mut Random::new(self.seed, ""));
        let (class, pinned) = (codec.format().class(), &self.pinned.colors);
        let written = match &self.coverage {
            Coverage::All => None,
            Coverage::Sparse => Some(random.half_of(self.tile.texels())),
            Coverage::Listed(listed) => Some(listed.iter().map(|&(texel, _)| texel).collect()),
        };
        let count = written.as_ref().map_or(self.tile.texels(), Vec::len);
        let texels = (self.is_exact && pinned.is_empty()).then(|| {
            let mut texels = vec![0; codec.bytes(count)];
            fill_ordinary(&mut texels, random);
            texels
        });
        let mut colors: Vec<Color> = match self.kind {
            _ if !pinned.is_empty() => {
                let first = image.shape.level(self.level).index(self.tile.origin);
                let first = if self.is_exact { 0 } else { first };
                let number = |write: usize| match &self.coverage {
                    Coverage::Listed(listed) => listed[write].1,
                    _ => first + written.as_ref().map_or(write, |texels| texels[write]),
                };
                (0..count).map(|i| pinned_color(pinned[number(i) % pinned.len()], class)).collect()
            }
            _ if let Some(texels) = &texels => codec.exact_colors(texels),
            Data::Ramp => (self.ramp..self.ramp + count).map(codec.color_ramp()).collect(),
            Data::Random => codec.random_colors(count, self.floats, random),
            Data::Plain => {
                codec.plain_colors(PLAIN_PERIOD, random).into_iter().cycle().take(count).collect()
            }
        };
        if self.is_half {
            colors.iter_mut().for_each(|color| *color = as_halves(*color));
        }
        let mut parts = coordinates::texels(self.tile, image.shape.image.axes().len());
        if let Some(texels) = &written {
            let chosen = |plane: &[u32]| Vec::from_iter(texels.iter().map(|&i| plane[i]));
            parts = Vec::from_iter(parts.chunks_exact(self.tile.texels()).map(chosen)).concat();
        }
        let coords = Array::new("coords", Element::word(Class::Int), parts);
        let colors = Array::new("colors", Element::word(class), colors);
        let texels = texels.filter(|_| written.is_none() && !self.is_half);
        StepData { arrays: vec![coords, colors], written, texels }
    }
}
