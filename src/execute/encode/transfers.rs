//! The host's commands on texels: transfers, fills, copies and maps.

use std::rc::Rc;

use super::encoder::Encoder;
use crate::command::{Argument, Block, Call, Command, Handle, HandleKind, Span, cl, constants};
use crate::judge::UNSET_PITCH;
use crate::plan::interface::UploadFrom;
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

/// The offset and the size of a place in a buffer.
const fn run(place: &Place) -> [usize; 2] {
    [place.region.origin[0], place.region.size[0]]
}

impl Encoder<'_> {
    /// A block of canaries, with the step's texels in its rows. Returns all of it, and its rows.
    pub fn host_block(&mut self, layout: Layout, may_be_illegal: bool) -> [Span; 2] {
        // If a driver goes ahead with an absurd size, it runs into a guard page.
        let most = usize::try_from(self.setting.max_memory / 4).ok().filter(|_| may_be_illegal);
        let most = most.unwrap_or(usize::MAX);
        let is_pinned = self.is_fast_transfer();
        let block = match self.resources.mapped_memory.get(&self.step.id) {
            Some(&(mapped, _)) => mapped,
            None => self.allocate(layout.block_bytes().min(most), layout.alignment, is_pinned),
        };
        self.commands.push(Command::Set(block, CANARY));
        let rows = block.block.span(layout.start, layout.bytes().min(block.bytes - layout.start));
        let texels = self.data.arrays.first().cloned();
        self.commands.extend(texels.map(|texels| Command::Put(rows, layout.rows, texels)));
        [block, rows]
    }

    fn is_fast_transfer(&self) -> bool {
        self.step.action.transfer().is_some_and(|Transfer { route, layout, .. }| {
            let is_tested = self.step.is_tested || layout.given != [0, 0];
            !is_tested
                && !matches!(route, Route::Mapping(_))
                && self.takes_fast_path(layout.block_bytes())
        })
    }

    /// Moves a block and its rows to the kind of memory that the step uploads from.
    pub fn upload_memory(&mut self, spans @ [from, _]: [Span; 2]) -> [Span; 2] {
        if self.step.upload_from == UploadFrom::Ordinary {
            return spans;
        }
        let (block, is_file) = (Block(self.number()), self.step.upload_from == UploadFrom::File);
        self.commands
            .extend([Command::ReadOnlyCopy { block, from, is_file }, Command::Free(from.block)]);
        spans.map(|span| Span { block, ..span })
    }

    /// Frees a block. If the driver `is_done` with it, a late read of it finds other bytes, or none.
    pub fn overwrite_and_retire(&mut self, block: Span, is_done: bool) {
        let is_writable = self.step.upload_from == UploadFrom::Ordinary;
        self.commands.extend((is_done && is_writable).then_some(Command::Set(block, !CANARY)));
        self.retire(block.block);
    }

    pub fn transfer(&mut self, transfer: &Transfer, is_write: bool) {
        let Transfer { place, route, layout } = transfer;
        let blocks = self.step.is_blocking && (is_write || !self.is_fast_transfer());
        let move_buffer = |is_write: bool, buffer: Handle, offset: usize, host: Span| {
            let function =
                if is_write { cl::clEnqueueWriteBuffer } else { cl::clEnqueueReadBuffer };
            function(buffer, blocks, offset, host.bytes, host)
        };
        let (object, [origin, size]) =
            (self.resources.handles[&transfer.object().id], region(place));
        let may_be_illegal = self.step.is_attempt && self.data.arrays.is_empty();
        let (mut spans, [row, slice]) = (self.host_block(*layout, may_be_illegal), layout.given);
        if is_write && !matches!(route, Route::Mapping(_)) {
            spans = self.upload_memory(spans);
        }
        let [block, host] = spans;
        match *route {
            Route::Image => {
                let call = if is_write { cl::clEnqueueWriteImage } else { cl::clEnqueueReadImage };
                self.enqueue(call(object, blocks, origin, size, row, slice, host));
            }
            Route::Buffer => self.enqueue(move_buffer(is_write, object, place.rows().0, host)),
            Route::Rectangle => {
                let call = if is_write {
                    cl::clEnqueueWriteBufferRect
                } else {
                    cl::clEnqueueReadBufferRect
                };
                let ([own_row, own_slice], start) =
                    (place.layout.rows.pitches, Argument::sizes([0; 3]));
                self.enqueue(call(
                    object, blocks, origin, start, size, own_row, own_slice, row, slice, host,
                ));
            }
            Route::Kernel(kernel) => {
                let scratch = self.buffer_from(block, Default::default());
                let mut sides = [(object, run(place)[0]), (scratch, host.offset)];
                sides.rotate_left(is_write.into());
                self.copy_by_kernel(sides, host.bytes, kernel);
                return self
                    .resources
                    .on_device
                    .extend((!is_write).then_some((self.step.id, (scratch, block.bytes))));
            }
            Route::Staging => {
                // The buffer gets the canaries too, so that a copy out of range overwrites them. An
                // attempt is the copy alone, so that no other call's error can pass for its own.
                let (scratch @ (buffer, _), offset) = (self.take_scratch(block.bytes), host.offset);
                if !self.step.is_attempt {
                    self.enqueue(move_buffer(true, buffer, 0, block));
                }
                let ([own, bytes], is_buffer) = (run(place), place.format.is_none());
                self.enqueue(match is_write {
                    true if is_buffer => {
                        cl::clEnqueueCopyBuffer(buffer, object, offset, own, bytes)
                    }
                    false if is_buffer => {
                        cl::clEnqueueCopyBuffer(object, buffer, own, offset, bytes)
                    }
                    true => cl::clEnqueueCopyBufferToImage(buffer, object, offset, origin, size),
                    false => cl::clEnqueueCopyImageToBuffer(object, buffer, origin, size, offset),
                });
                if !self.step.is_attempt && !is_write {
                    self.enqueue(move_buffer(false, buffer, 0, block));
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

    pub fn fill_buffer(&mut self, place: &Place, pattern: &Rc<Array>) {
        let (buffer, [offset, bytes]) = (self.resources.handles[&place.id], run(place));
        self.enqueue(cl::clEnqueueFillBuffer(
            buffer,
            Rc::clone(pattern),
            pattern.bytes.len(),
            offset,
            bytes,
        ));
    }

    pub fn copy(&mut self, from: &Place, to: &Place) {
        let [source, target] = [from, to].map(|place| self.resources.handles[&place.named().id]);
        let [[from_origin, from_size], [to_origin, to_size]] = [from, to].map(region);
        let [[from_offset, bytes], [to_offset, _]] = [from, to].map(run);
        self.enqueue(match (from.format.is_some(), to.format.is_some()) {
            (true, true) => {
                cl::clEnqueueCopyImage(source, target, from_origin, to_origin, from_size)
            }
            (true, false) => {
                cl::clEnqueueCopyImageToBuffer(source, target, from_origin, from_size, to_offset)
            }
            (false, true) => {
                cl::clEnqueueCopyBufferToImage(source, target, from_offset, to_origin, to_size)
            }
            _ if from.is_rectangle => {
                let [[from_row, from_slice], [to_row, to_slice]] =
                    [from, to].map(|it| it.layout.rows.pitches);
                cl::clEnqueueCopyBufferRect(
                    source,
                    target,
                    from_origin,
                    to_origin,
                    from_size,
                    from_row,
                    from_slice,
                    to_row,
                    to_slice,
                )
            }
            _ => cl::clEnqueueCopyBuffer(source, target, from_offset, to_offset, bytes),
        });
    }

    /// The result is the row pitch, the slice pitch, and the mapping's offset in any host memory.
    /// They are 8 bytes apart, whatever the size of a `size_t`.
    pub fn map(&mut self, place: &Place, mode: MapMode) {
        let (step, answers) = (self.step, self.filled(24, 1, 0).block);
        let [row, slice, to] = [0, 8, 16].map(|offset| answers.span(offset, 8));
        let (object, blocks) = (self.resources.handles[&place.id], step.is_blocking);
        let (mapping, flags) =
            (Handle(HandleKind::Mapping, self.number()), constants::map_flags(mode));
        let call = if place.format.is_some() {
            self.commands.push(Command::Set(answers.span(0, 16), UNSET_PITCH));
            let [origin, size] = region(place);
            cl::clEnqueueMapImage(object, blocks, flags, origin, size, row, slice)
        } else {
            let [offset, bytes] = run(place);
            cl::clEnqueueMapBuffer(object, blocks, flags, offset, bytes)
        };
        self.enqueue(call.creating(mapping));
        let host = self.resources.host_memory.get(&place.allocation());
        self.commands.extend(host.map(|&from| Command::Distance { to, mapping, from }));
        self.resources.mappings.insert(step.id, [mapping, object]);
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
