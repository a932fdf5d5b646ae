//! An image on the device, beside the reference's copy of it.

mod fetch;
mod mistakes;
mod recipe;

use std::array::from_fn;

pub use fetch::Route;
pub use recipe::{Recipe, fill};

use mistakes::Suspicion;

use super::bench::{Bench, Step};
use super::command::{Block, Command, Direction, MapMode, Object, Rows, Spot, Work};
use super::host::{Host, Layout, least_alignment};
use super::shapes::{self, Turn};
use crate::plan::value::{Data, MemFlag, Pitch};
use crate::reference::{Floats, Image, ImageType, Region, Shape};

pub struct Target {
    pub object: Object,
    /// What the device's image should hold.
    pub image: Image,
    /// The pitches that it was created with.
    pub pitches: [usize; 2],
    pub buffer: Option<Object>,
    /// The memory that it uses, under `use_host_ptr`.
    pub host: Option<Host>,
    layout: Layout,
    /// The level and region that last took new texels, if it is small, and its old ones.
    replaced: Option<(u32, Region, Vec<u8>)>,
    suspicion: Option<Suspicion>,
}

impl Target {
    /// The case's own image, with its pinned texels or else with `data`.
    pub fn source(bench: &mut Bench, turn: &Turn, data: Data, floats: Floats) -> Step<Self> {
        let recipe = Recipe::of(bench, turn);
        let mut image = recipe.image(bench, data, floats);
        let format = bench.case.format.like;
        let mut texels = bench.case.pinned.texels.chunks_exact(format.channels());
        for level in 0..turn.levels {
            let shape = image.shape(level);
            for (index, numbers) in (0..shape.texels()).zip(&mut texels) {
                let code = |channel| format.code(channel, numbers.get(channel)?.0);
                image.set_codes(
                    level,
                    shape.position(index),
                    from_fn(|channel| code(channel).unwrap_or(0)),
                );
            }
        }
        Self::new(bench, &recipe, image)
    }

    /// Creates an image that holds `image`'s texels, by the route that the case's flags ask for.
    pub fn new(bench: &mut Bench, recipe: &Recipe, image: Image) -> Step<Self> {
        let (flags, layout) = (bench.case.mem_flags, recipe.layout(bench));
        let alignment = recipe.host_alignment(bench);
        let host = flags
            .take_pointer()
            .then(|| Host::holding(bench, layout, alignment, image.bytes(0)))
            .transpose()?;
        let pitches = recipe.pitches(bench, &layout);
        bench.judge.witness.pitch = Some(layout.extra);
        let (object, buffer) = recipe.create(bench, &layout, host.map(|host| host.start))?;
        let mut target =
            Self { object, image, pitches, buffer, host, layout, replaced: None, suspicion: None };
        match host {
            Some(host) if flags.has(MemFlag::CopyHostPtr) => {
                target.host = None;
                host.give_up(bench, true)?;
            }
            Some(_) => {}
            None => target.upload(bench)?,
        }
        if host.is_some() {
            target.verify_pitches(bench)?;
        } else if target.is(ImageType::D1Buffer) && !host_may(bench, Direction::In) {
            // A fault of the copy that filled it is named here, and not laid to a later command.
            target.suspect_first_write();
            target.verify_all(bench)?;
        }
        Ok(target)
    }

    pub fn is(&self, image: ImageType) -> bool {
        self.image.shape(0).image == image
    }

    /// Gives the image new, plain texels.
    pub fn renew(&mut self, bench: &mut Bench) -> Step {
        for level in 0..self.image.levels() {
            recipe::fill_by_tiles(bench, &mut self.image, level, Data::Plain, Floats::Any);
        }
        self.upload(bench)
    }

    fn upload(&self, bench: &mut Bench) -> Step {
        let codec = self.image.codec();
        for (level, tile) in self.tiles(bench) {
            let bytes = self.image.extract(level, tile);
            match self.buffer {
                _ if !host_may(bench, Direction::In) => self.copy_in(bench, level, tile, &bytes)?,
                Some(buffer) => {
                    let pitch = self.layout.rows.pitches[0];
                    let offset = tile.origin[1] * pitch + codec.bytes(tile.origin[0]);
                    let length = codec.bytes(tile.size[0]);
                    let pitch = if length == self.layout.rows.length { pitch } else { length };
                    let rows = Rows {
                        length,
                        counts: [tile.size[1], 1],
                        pitches: [pitch, pitch * tile.size[1]],
                    };
                    let host = Host::holding(
                        bench,
                        Layout { rows, ..self.layout },
                        least_alignment(codec),
                        &bytes,
                    )?;
                    bench.move_buffer(
                        Direction::In,
                        buffer,
                        offset,
                        host.layout.bytes(),
                        host.start,
                    )?;
                    host.give_up(bench, bench.case.blocking)?;
                }
                None => {
                    let mut layout = self.transfer_layout(bench, tile, bench.case.pitch);
                    // Whether this type's transfers heed the slice pitch is for `transfer` to see.
                    if self.is(ImageType::D1Array) {
                        layout = layout.without_slice_pitch();
                    }
                    self.write(bench, level, tile, layout, &bytes)?;
                }
            }
        }
        Ok(())
    }

    /// Every level, in parts that one host command may move.
    pub fn tiles(&self, bench: &Bench) -> Vec<(u32, Region)> {
        let most = shapes::tile_texels(bench.setting, self.image.codec());
        let tiles =
            |level| self.image.shape(level).whole().tiles(most).map(move |tile| (level, tile));
        (0..self.image.levels()).flat_map(tiles).collect()
    }

    pub fn spot(&self, level: u32, origin: [usize; 3]) -> Spot {
        spot(self.object, self.image.shape(0).image, level, origin)
    }

    pub fn transfer_layout(&self, bench: &mut Bench, region: Region, pitch: Pitch) -> Layout {
        let shape = Shape { size: region.size, ..self.image.shape(0) };
        Layout::new(shape, self.image.codec(), pitch, 1, &mut bench.random)
    }

    /// Writes tightly packed `bytes` from host memory that has this `layout`.
    pub fn write(
        &self,
        bench: &mut Bench,
        level: u32,
        region: Region,
        layout: Layout,
        bytes: &[u8],
    ) -> Step {
        let host = Host::holding(bench, layout, least_alignment(self.image.codec()), bytes)?;
        self.transfer(bench, Direction::In, level, region, &host)?;
        host.give_up(bench, bench.case.blocking)
    }

    fn transfer(
        &self,
        bench: &mut Bench,
        direction: Direction,
        level: u32,
        region: Region,
        host: &Host,
    ) -> Step {
        bench.enqueue(Work::TransferImage {
            direction,
            at: self.spot(level, region.origin),
            size: region.size,
            pitches: host.layout.given,
            host: host.start,
            blocking: bench.case.blocking,
        })
    }

    /// Maps a region, and copies it to or from `host`. Returns the block with the map's answers.
    pub fn map(
        &self,
        bench: &mut Bench,
        level: u32,
        region: Region,
        mode: MapMode,
        host: &Host,
    ) -> Step<Block> {
        let answers = bench.block(24)?;
        bench.enqueue(Work::Map {
            at: self.spot(level, region.origin),
            size: region.size,
            mode,
            blocking: bench.case.blocking,
            rows: host.layout.rows,
            host: host.start,
            base: self.host.map(|host| host.start),
            answers,
        })?;
        Ok(answers)
    }

    /// Writes tightly packed `bytes` by way of a buffer.
    pub fn copy_in(&self, bench: &mut Bench, level: u32, region: Region, bytes: &[u8]) -> Step {
        let offset = self.image.codec().bytes(1) * bench.random.within(0..=5);
        let buffer = bench.input(&[&vec![0; offset], bytes].concat())?;
        let at = self.spot(level, region.origin);
        bench.enqueue(Work::CopyBuffer {
            direction: Direction::In,
            at,
            size: region.size,
            buffer,
            offset,
        })?;
        bench.send(Command::Release(buffer))
    }

    /// Checks the memory under the image, and releases it.
    pub fn release(mut self, bench: &mut Bench) -> Step {
        self.verify_buffer(bench)?;
        if self.host.is_some() {
            bench.send(Command::Finish)?;
        }
        [self.object]
            .into_iter()
            .chain(self.buffer)
            .try_for_each(|object| bench.send(Command::Release(object)))?;
        let Some(host) = self.host else { return Ok(()) };
        // Between its rows, the memory was the driver's.
        let whole = Layout { rows: Rows::single(host.layout.bytes()), ..host.layout };
        Host { layout: whole, ..host }.check_canaries(bench);
        bench.retire(host.block())
    }
}

/// Host calls take the mip level after the last coordinate.
pub fn spot(image: Object, kind: ImageType, level: u32, [x, y, z]: [usize; 3]) -> Spot {
    let mut origin = [x, y, z, 0];
    origin[kind.axes().len()] += level as usize;
    Spot { image, origin }
}

/// Whether the case's flags let the host move texels in this direction.
pub fn host_may(bench: &Bench, direction: Direction) -> bool {
    let forbidding =
        if direction == Direction::In { MemFlag::HostReadOnly } else { MemFlag::HostWriteOnly };
    !bench.case.mem_flags.has(forbidding) && !bench.case.mem_flags.has(MemFlag::HostNoAccess)
}

/// The `create` operation: the image can be made, and holds what it was given.
pub fn create_only(bench: &mut Bench, turn: &Turn) -> Step {
    let mut target = Target::source(bench, turn, bench.case.data, Floats::Any)?;
    target.verify_all(bench)?;
    bench.judge.count(1);
    target.release(bench)
}
