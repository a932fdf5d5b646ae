//! Brings a target's texels back to the host, and holds them against the reference's copy.

use super::{Target, host_may};
use crate::ops::bench::{Bench, Step, Stop};
use crate::ops::check::{Change, Mistake, Texels};
use crate::ops::command::{Command, Direction, MapMode, Pointer, Work};
use crate::ops::host::{Host, Layout, least_alignment};
use crate::ops::shapes;
use crate::plan::value::Pitch;
use crate::reference::{Cause, Region};

/// A way from an image to host memory.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    /// A tight read, if the host may read the image; else [`Route::Buffer`].
    Plain,
    /// A read into memory with this layout.
    Read(Layout),
    /// A copy into a buffer, which is then read.
    Buffer,
    /// A mapping, if the host may read the image; else [`Route::Buffer`].
    Map,
}

impl Target {
    /// Starts to bring `region` back.
    pub fn fetch(&self, bench: &mut Bench, level: u32, region: Region, route: Route) -> Step<Host> {
        let alignment = least_alignment(self.image.codec());
        let tight = self.transfer_layout(bench, region, Pitch::Tight);
        let layout = match route {
            Route::Read(layout) => layout,
            Route::Plain if host_may(bench, Direction::Out) => tight,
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

    /// Judges a fetched `region`: its texels are the reference's, but for `change`. The reference
    /// then takes on what changed.
    pub fn verify(
        &mut self,
        bench: &mut Bench,
        level: u32,
        region: Region,
        host: Host,
        change: Change,
    ) -> Step {
        bench.wait()?;
        let found = host.gather(bench.executor.bytes(host.block()));
        let before = self.image.extract(level, region);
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
        })?;
        if !matches!(change, Change::None) {
            self.image.insert(level, region, &found);
        }
        host.check_canaries(bench)?;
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
        self.verify(bench, level, region, host, change)
    }

    /// Judges every texel of every level against the reference's copy.
    pub fn verify_all(&mut self, bench: &mut Bench) -> Step {
        self.tiles(bench).into_iter().try_for_each(|(level, tile)| {
            self.inspect(bench, level, tile, Route::Plain, Change::None)
        })
    }

    /// Judges an image that was just made from host memory with gaps between its slices. Drivers
    /// that ignore those are common, and would otherwise fail every later check unexplained.
    pub(super) fn verify_slices(&mut self, bench: &mut Bench) -> Step {
        let whole = self.image.shape(0).whole();
        if self.layout.given[1] == 0
            || whole.texels() > shapes::tile_texels(bench.setting, self.image.codec())
        {
            return Ok(());
        }
        let bytes =
            Host::reread(self.layout, self.layout.without_slice_pitch(), self.image.bytes(0));
        let mistake = Mistake { cause: Cause::HostSlicePitch, bytes: Some(&bytes) };
        self.inspect(bench, 0, whole, Route::Plain, Change::Mistake(mistake))?;
        // The driver's other commands may heed the pitch or not, so nothing more can be judged.
        if bench.judge.has_found(mistake.cause) { Err(Stop::Judged) } else { Ok(()) }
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
        self.verify(bench, 0, whole, host, Change::None)
    }
}
