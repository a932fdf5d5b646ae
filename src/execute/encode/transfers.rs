//! The host's commands on texels: transfers, fills, copies and maps.

use super::encoder::Encoder;
use crate::command::{Argument, Call, Command, Handle, HandleKind, Span, cl, constants};
use crate::program::{Array, CANARY, Layout, MapMode, Place, Route, StepId, Transfer};
use crate::reference::Color;

/// A place's origin and size. Host calls take the mip level after the last coordinate.
fn region(place: &Place) -> [Argument; 2] {
    let [x, y, z] = place.region.origin;
    let mut origin = [x, y, z, 0];
    origin[place.shape.image.axes().len()] += place.level as usize;
    let parts = if place.mip_levels > 0 || place.level > 0 { 4 } else { 3 };
    [Argument::sizes(origin.into_iter().take(parts)), Argument::sizes(place.region.size)]
}

impl Encoder<'_> {
    /// A block of canaries, with the step's texels in its rows. Returns all of it, and its rows.
    pub fn host_block(&mut self, layout: Layout, may_be_illegal: bool) -> [Span; 2] {
        // If a driver goes ahead with an absurd size, it runs into a guard page.
        let most = if may_be_illegal { self.setting.max_memory as usize / 4 } else { usize::MAX };
        let block = self.filled(layout.block_bytes().min(most), layout.alignment, CANARY);
        let rows = block.block.span(layout.start, layout.bytes().min(block.bytes - layout.start));
        let texels = self.data.arrays.first().cloned();
        self.commands.extend(texels.map(|texels| Command::Put(rows, layout.rows, texels)));
        [block, rows]
    }

    /// Frees a block. If the driver `is_done` with it, a late read of it finds other bytes.
    pub fn overwrite_and_retire(&mut self, block: Span, is_done: bool) {
        self.commands.extend(is_done.then_some(Command::Set(block, !CANARY)));
        self.retire(block.block);
    }

    pub fn move_buffer(&mut self, is_write: bool, buffer: Handle, offset: usize, host: Span) {
        let function = if is_write { cl::clEnqueueWriteBuffer } else { cl::clEnqueueReadBuffer };
        self.enqueue(function(buffer, self.step.is_blocking, offset, host.bytes, host));
    }

    pub fn transfer(&mut self, transfer: &Transfer, is_write: bool) {
        let (Transfer { place, route, layout }, blocks) = (transfer, self.step.is_blocking);
        let (object, [origin, size]) =
            (self.resources.handles[&transfer.object().id], region(place));
        let may_be_illegal = self.step.is_attempt && self.data.arrays.is_empty();
        let ([block, host], [row, slice]) =
            (self.host_block(*layout, may_be_illegal), layout.given);
        match *route {
            Route::Image => {
                let call = if is_write { cl::clEnqueueWriteImage } else { cl::clEnqueueReadImage };
                self.enqueue(call(object, blocks, origin, size, row, slice, host));
            }
            Route::Buffer => self.move_buffer(is_write, object, place.rows().0, host),
            Route::Staging => {
                // The buffer gets the canaries too, so that a copy out of range overwrites them. An
                // attempt is the copy alone, so that no other call's error can pass for its own.
                let (scratch @ (buffer, _), offset) = (self.take_scratch(block.bytes), host.offset);
                if !self.step.is_attempt {
                    self.move_buffer(true, buffer, 0, block);
                }
                self.enqueue(match is_write {
                    true => cl::clEnqueueCopyBufferToImage(buffer, object, offset, origin, size),
                    false => cl::clEnqueueCopyImageToBuffer(object, buffer, origin, size, offset),
                });
                if !self.step.is_attempt && !is_write {
                    self.move_buffer(false, buffer, 0, block);
                }
                self.return_scratch(scratch);
            }
            Route::Mapping(map) => {
                // A pitch that the driver left unset, or that no mapping could have, is taken as 0.
                let (answers, most) =
                    (self.resources.results[&map].0, self.setting.device.limits.memory);
                let pitches = [0, 8].map(|offset| Argument::Stored(answers.span(offset, 8), most));
                let ([mapping, _], rows) = (self.resources.mappings[&map], layout.rows);
                self.commands.push(Command::CopyMapped { host, rows, mapping, pitches, is_write });
            }
        }
        if !is_write {
            return self.set_result(block.block);
        }
        self.overwrite_and_retire(block, blocks && !matches!(route, Route::Mapping(_)));
    }

    pub fn fill(&mut self, place: &Place, color: &Color) {
        let color = Array::words(place.codec.format().class(), color);
        let (image, [origin, size]) = (self.resources.handles[&place.id], region(place));
        self.enqueue(cl::clEnqueueFillImage(image, color, origin, size));
    }

    pub fn copy(&mut self, from: &Place, to: &Place) {
        let [source, target] = [from, to].map(|place| self.resources.handles[&place.id]);
        let [[from, size], [to, _]] = [from, to].map(region);
        self.enqueue(cl::clEnqueueCopyImage(source, target, from, to, size));
    }

    /// The result is the row pitch, the slice pitch, and the mapping's offset in any host memory.
    pub fn map(&mut self, place: &Place, mode: MapMode) {
        let (step, answers) = (self.step, self.filled(24, 1, 0).block);
        let [row, slice, to] = [0, 8, 16].map(|offset| answers.span(offset, 8));
        self.commands.push(Command::Set(answers.span(0, 16), 0xFF));
        let (image, [origin, size]) = (self.resources.handles[&place.id], region(place));
        let (mapping, flags) =
            (Handle(HandleKind::Mapping, self.number()), constants::map_flags(mode));
        let call = cl::clEnqueueMapImage(image, step.is_blocking, flags, origin, size, row, slice);
        self.enqueue(call.creating(mapping));
        if !step.is_blocking {
            let [event, _] = self.resources.events[&step.id];
            self.call(cl::clWaitForEvents(1, Argument::AddressOf(event)));
        }
        let host = self.resources.host_memory.get(&place.allocation());
        self.commands.extend(host.map(|&from| Command::Distance { to, mapping, from }));
        self.resources.mappings.insert(step.id, [mapping, image]);
        self.set_result(answers);
    }

    pub fn unmap(&mut self, map: StepId) {
        let [mapping, image] =
            self.resources.mappings.remove(&map).expect("the validator saw the map");
        let call = cl::clEnqueueUnmapMemObject(image, mapping);
        self.enqueue(Call { releases: Some(mapping), ..call });
        self.resources
            .results
            .remove(&map)
            .into_iter()
            .for_each(|(answers, _)| self.retire(answers));
    }
}
