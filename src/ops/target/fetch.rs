//! Brings a target's texels back to the host, and holds them against the reference's copy.

use super::{Target, host_may};
use crate::ops::bench::{Bench, Step};
use crate::ops::check::{Change, Mistake, Rest, Texels};
use crate::ops::command::{Command, Direction, MapMode, Pointer, Work};
use crate::ops::host::{Host, Layout, least_alignment};
use crate::ops::shapes;
use crate::plan::value::{Op, Pitch};
use crate::reference::{Cause, ImageType, Region};

/// A way from an image to host memory.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    /// A tight read, of the buffer itself under a 1D buffer image, if the host may read the image;
    /// else [`Route::Buffer`].
    Plain,
    /// A read into memory with this layout.
    Read(Layout),
    /// A copy into a buffer, which is then read.
    Buffer,
    /// A mapping, if the host may read the image; else [`Route::Buffer`].
    Map,
}

impl Target {
    /// Gives the reference's copy the tightly packed `bytes` that a command moved to `region`.
    pub fn expect(&mut self, level: u32, region: Region, bytes: &[u8]) {
        self.replaced = (region.texels() <= shapes::BATCH)
            .then(|| (level, region, self.image.extract(level, region)));
        self.image.insert(level, region, bytes);
    }

    /// What `region` would hold if the last such command had done nothing.
    fn without_last_move(&mut self, level: u32, region: Region) -> Option<Vec<u8>> {
        let (_, moved, old) = self.replaced.as_ref().filter(|replaced| replaced.0 == level)?;
        let new = self.image.extract(level, *moved);
        self.image.insert(level, *moved, old);
        let bytes = self.image.extract(level, region);
        self.image.insert(level, *moved, &new);
        Some(bytes)
    }

    /// Starts to bring `region` back.
    pub fn fetch(&self, bench: &mut Bench, level: u32, region: Region, route: Route) -> Step<Host> {
        let alignment = least_alignment(self.image.codec());
        let tight = self.transfer_layout(bench, region, Pitch::Tight);
        // Where creation is all that is tested, the texels must come through the image.
        let under =
            self.buffer.filter(|_| self.is(ImageType::D1Buffer) && bench.case.op != Op::Create);
        let layout = match route {
            Route::Read(layout) => layout,
            Route::Plain if host_may(bench, Direction::Out) => {
                if let Some(buffer) = under {
                    let host = Host::blank(bench, tight, alignment)?;
                    let offset = self.image.codec().bytes(region.origin[0]);
                    bench.move_buffer(Direction::Out, buffer, offset, tight.bytes(), host.start)?;
                    return Ok(host);
                }
                tight
            }
            Route::Map if host_may(bench, Direction::Out) => {
                let host = Host::blank(bench, tight, 1)?;
                let answers = self.map(bench, level, region, MapMode::Read, &host)?;
                return bench.retire(answers).map(|()| host);
            }
            Route::Plain | Route::Map | Route::Buffer => {
                // The buffer is the block's twin, so the canaries show a copy that strays in it.
                let host = Host::blank(bench, tight, self.image.codec().bytes(1))?;
                let (start, bytes) = (Pointer { offset: 0, ..host.start }, host.block_bytes());
                let (buffer, at) = (bench.scratch(bytes)?, self.spot(level, region.origin));
                bench.move_buffer(Direction::In, buffer, 0, bytes, start)?;
                bench.enqueue(Work::CopyBuffer {
                    direction: Direction::Out,
                    at,
                    size: region.size,
                    buffer,
                    offset: host.start.offset,
                })?;
                bench.move_buffer(Direction::Out, buffer, 0, bytes, start)?;
                bench.send(Command::Release(buffer))?;
                return Ok(host);
            }
        };
        let host = Host::blank(bench, layout, alignment)?;
        self.transfer(bench, Direction::Out, level, region, &host)?;
        Ok(host)
    }

    /// Judges a `region` that came by `route`: its texels are the reference's, but for `change`.
    /// The reference then takes on what changed.
    pub fn verify(
        &mut self,
        bench: &mut Bench,
        level: u32,
        region: Region,
        route: Route,
        host: Host,
        change: Change,
    ) -> Step {
        bench.wait()?;
        let found = host.gather(bench.executor.bytes(host.block()));
        let before = self.image.extract(level, region);
        let is_kept = matches!(change, Change::None);
        let needs_replay = bench.judge.progress.is_judging() && (!is_kept || *found != *before);
        let miswritten = needs_replay.then(|| self.miswritten(region, &found)).flatten();
        let is_open = needs_replay && is_kept && miswritten.is_none();
        let misread = is_open.then(|| self.misread(region, route, &found)).flatten();
        let old =
            (is_open && misread.is_none()).then(|| self.without_last_move(level, region)).flatten();
        let change = old.as_deref().map_or(change, Change::Replaced);
        let shape = self.image.shape(level);
        let codec = self.image.codec();
        bench.judge.assess(&Texels {
            codec,
            shape,
            level,
            region,
            before: &before,
            found: &found,
            host,
            change,
            replayed: miswritten.or(misread),
        });
        // The host's memory is now in disorder, so nothing more can be judged in it.
        if miswritten.or(misread) == Some(Cause::MapLayers)
            && bench.judge.has_found(Cause::MapLayers)
        {
            bench.judge.progress.skip(Rest::OfImage);
        }
        if miswritten.is_some() || !matches!(change, Change::None) {
            self.image.insert(level, region, &found);
        }
        host.check_canaries(bench);
        bench.retire(host.block())
    }

    /// Fetches and judges `region`.
    pub fn inspect(
        &mut self,
        bench: &mut Bench,
        level: u32,
        region: Region,
        route: Route,
        change: Change,
    ) -> Step {
        let host = self.fetch(bench, level, region, route)?;
        self.verify(bench, level, region, route, host, change)
    }

    /// Judges every texel of every level against the reference's copy.
    pub fn verify_all(&mut self, bench: &mut Bench) -> Step {
        self.tiles(bench).into_iter().try_for_each(|(level, tile)| {
            self.inspect(bench, level, tile, Route::Plain, Change::None)
        })
    }

    /// Judges every level but one against the reference's copy.
    pub fn verify_other_levels(&mut self, bench: &mut Bench, except: u32) -> Step {
        let mut tiles = self.tiles(bench).into_iter().filter(|&(level, _)| level != except);
        tiles.try_for_each(|(level, tile)| {
            self.inspect(bench, level, tile, Route::Plain, Change::None)
        })
    }

    /// Judges an image that was just made from host memory with gaps in it. Drivers that ignore a
    /// pitch are common, and would otherwise fail every later check unexplained.
    pub(super) fn verify_pitches(&mut self, bench: &mut Bench) -> Step {
        let whole = self.image.shape(0).whole();
        let tight = self.transfer_layout(bench, whole, Pitch::Tight);
        if self.layout.rows == tight.rows
            || whole.texels() > shapes::tile_texels(bench.setting, self.image.codec())
        {
            return Ok(());
        }
        let taken = [self.layout.without_slice_pitch(), tight]
            .map(|assumed| Host::reread(self.layout, assumed, self.image.bytes(0)));
        let mistakes = [
            Mistake { cause: Cause::HostSlicePitch, bytes: Some(&taken[0]) },
            Mistake { cause: Cause::HostPitches, bytes: Some(&taken[1]) },
        ];
        let given = self.image.bytes(0).to_vec();
        self.inspect(bench, 0, whole, Route::Plain, Change::Mistakes(&mistakes))?;
        // Even in a copy of that memory, the driver's other commands may heed the pitch or not.
        let is_mistaken = mistakes.iter().any(|mistake| bench.judge.has_found(mistake.cause));
        if is_mistaken && self.image.bytes(0) != given {
            bench.judge.progress.skip(Rest::OfImage);
        }
        Ok(())
    }

    /// Judges the buffer under a small image, padding included, by reading the buffer itself.
    pub(super) fn verify_buffer(&mut self, bench: &mut Bench) -> Step {
        let whole = self.image.shape(0).whole();
        let is_padded_by_us = bench.case.mem_flags.take_pointer() || host_may(bench, Direction::In);
        let is_small = whole.texels() <= shapes::tile_texels(bench.setting, self.image.codec());
        let Some(buffer) =
            self.buffer.filter(|_| is_padded_by_us && is_small && host_may(bench, Direction::Out))
        else {
            return Ok(());
        };
        let host = Host::blank(bench, self.layout, 1)?;
        bench.move_buffer(Direction::Out, buffer, 0, self.layout.bytes(), host.start)?;
        self.verify(bench, 0, whole, Route::Plain, host, Change::None)
    }
}
