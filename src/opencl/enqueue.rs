//! The commands that go to a queue.

use std::ffi::c_void;
use std::ptr::{self, null};

use cl3::command_queue as cl;
use opencl3::event::Event;
use opencl3::kernel::Kernel;

use super::session::make_room;
use super::{Called, Lane};
use crate::kernel::{KERNEL_NAME, Source};
use crate::ops::command::{Argument, CommandError, Direction, MapMode, Rows, Work, WorkGroup};

impl Lane<'_> {
    pub(super) fn enqueue(&mut self, work: &Work) -> Result<(), CommandError> {
        let (kernel, local) = match *work {
            Work::Launch { source, arguments, local, .. } => {
                let (kernel, limit) = self.kernel(source, arguments)?;
                if matches!(local, WorkGroup::IfAllowed([x, y, z]) if x * y * z > limit) {
                    let reason = format!("the local size is past the kernel's limit of {limit}");
                    return Err(CommandError::Unsupported(reason));
                }
                (kernel, local.under(limit))
            }
            Work::Map { .. } => return Ok(self.map(work)?),
            _ => (ptr::null_mut(), None),
        };
        // SAFETY: an operation keeps its host memory large enough, alive and untouched until it
        // has waited for the command; every other pointer outlives the call.
        let event = self
            .session
            .call(work.calls()[0], work, || unsafe { self.submit(work, kernel, local) })?;
        self.record(event);
        Ok(())
    }

    fn record(&mut self, event: *mut c_void) {
        let event = Event::new(event);
        if self.is_profiling {
            self.events.push(event);
        }
    }

    #[rustfmt::skip]
    unsafe fn submit(&self, work: &Work, kernel: *mut c_void, local: Option<[usize; 3]>) -> Result<*mut c_void, i32> {
        use Direction::{In, Out};
        let queue = self.queue();
        // SAFETY: the caller's.
        unsafe {
            match *work {
                Work::TransferImage { direction, at, size, pitches: [row, slice], host, blocking } => {
                    let (image, origin, host) = (self.handle(at.image), at.origin.as_ptr(), self.address(host));
                    let transfer = if direction == In { cl::enqueue_write_image } else { cl::enqueue_read_image };
                    transfer(queue, image, blocking.into(), origin, size.as_ptr(), row, slice, host, 0, null())
                }
                Work::TransferBuffer { direction: In, buffer, offset, bytes, host, blocking } => {
                    cl::enqueue_write_buffer(queue, self.handle(buffer), blocking.into(), offset, bytes, self.address(host), 0, null())
                }
                Work::TransferBuffer { direction: Out, buffer, offset, bytes, host, blocking } => {
                    cl::enqueue_read_buffer(queue, self.handle(buffer), blocking.into(), offset, bytes, self.address(host), 0, null())
                }
                Work::CopyBuffer { direction: In, at, size, buffer, offset } => {
                    cl::enqueue_copy_buffer_to_image(queue, self.handle(buffer), self.handle(at.image), offset, at.origin.as_ptr(), size.as_ptr(), 0, null())
                }
                Work::CopyBuffer { direction: Out, at, size, buffer, offset } => {
                    cl::enqueue_copy_image_to_buffer(queue, self.handle(at.image), self.handle(buffer), at.origin.as_ptr(), size.as_ptr(), offset, 0, null())
                }
                Work::CopyImage { from, to, size } => {
                    cl::enqueue_copy_image(queue, self.handle(from.image), self.handle(to.image), from.origin.as_ptr(), to.origin.as_ptr(), size.as_ptr(), 0, null())
                }
                Work::FillImage { at, size, color } => {
                    cl::enqueue_fill_image(queue, self.handle(at.image), color.as_ptr().cast(), at.origin.as_ptr(), size.as_ptr(), 0, null())
                }
                Work::FillBuffer { buffer, bytes, word } => {
                    // The widest pattern is the fastest on CPU drivers.
                    let width = 1 << bytes.trailing_zeros().min(7);
                    cl::enqueue_fill_buffer(queue, self.handle(buffer), [word; 32].as_ptr().cast(), width, 0, bytes, 0, null())
                }
                Work::Launch { offset, global, .. } => {
                    let local = local.as_ref().map_or(null(), |local| local.as_ptr());
                    cl::enqueue_nd_range_kernel(queue, kernel, 3, offset.as_ptr(), global.as_ptr(), local, 0, null())
                }
                Work::Map { .. } => unreachable!("a map is several calls"),
            }
        }
    }

    /// This thread's kernel for `source`, with its arguments set, and its largest work-group.
    fn kernel(&mut self, source: &Source, arguments: &[Argument]) -> Called<(*mut c_void, usize)> {
        make_room(&mut self.kernels, source);
        if !self.kernels.contains_key(source) {
            let program = self.session.program(source)?;
            let kernel = self
                .session
                .call("clCreateKernel", &KERNEL_NAME, || Kernel::create(&program, KERNEL_NAME))?;
            let limit = self.session.call("clGetKernelWorkGroupInfo", &KERNEL_NAME, || {
                kernel.get_work_group_size(self.session.context.default_device())
            })?;
            self.kernels.insert(source.clone(), (kernel, limit));
        }
        let (kernel, limit) = &self.kernels[source];
        for (index, argument) in (0..).zip(arguments) {
            // SAFETY: the driver copies each value, and checks its size against the parameter.
            self.session.call("clSetKernelArg", &(index, argument), || unsafe {
                match argument {
                    Argument::Object(object) => kernel.set_arg(index, &self.handle(*object)),
                    Argument::Int(value) => kernel.set_arg(index, value),
                    Argument::Ints(values) => kernel.set_arg(index, values),
                    Argument::Float(value) => kernel.set_arg(index, value),
                    Argument::Floats(values) => kernel.set_arg(index, values),
                }
            })?;
        }
        Ok((kernel.get(), *limit))
    }

    fn map(&mut self, work: &Work) -> Called<()> {
        let Work::Map { at, size, mode, blocking, rows, host, base, answers } = *work else {
            return Ok(());
        };
        let (queue, image) = (self.queue(), self.handle(at.image));
        let (mut row, mut slice, mut mapping) = (usize::MAX, usize::MAX, ptr::null_mut());
        // SAFETY: every pointer outlives the call.
        let event = self.session.call("clEnqueueMapImage", work, || unsafe {
            cl::enqueue_map_image(
                queue,
                image,
                blocking.into(),
                mode as u64,
                at.origin.as_ptr(),
                size.as_ptr(),
                &mut row,
                &mut slice,
                &mut mapping,
                0,
                null(),
            )
        })?;
        if !blocking {
            self.session.call("clWaitForEvents", &(), || cl3::event::wait_for_events(&[event]))?;
        }
        self.record(event);

        let distance =
            base.map_or(0, |base| mapping.addr().wrapping_sub(self.address(base).addr()));
        self.block_mut(answers).copy_from_slice(bytemuck::cast_slice(
            &[row, slice, distance].map(|answer| answer as u64),
        ));
        // A pitch that the driver left unset must not be followed; the answers show it.
        let pitches = [row, slice].map(|pitch| if pitch == usize::MAX { 0 } else { pitch });
        for (ours, theirs) in rows.starts().zip(Rows { pitches, ..rows }.starts()) {
            let (ours, theirs) =
                (self.address(host).wrapping_byte_add(ours), mapping.wrapping_byte_add(theirs));
            let (from, to) = if mode == MapMode::Read { (theirs, ours) } else { (ours, theirs) };
            // SAFETY: the block holds `rows`, and the driver has said that the mapping does. If it
            // lied, this is a worker, whose crash is a result.
            unsafe { ptr::copy_nonoverlapping(from.cast::<u8>(), to.cast(), rows.length) };
        }
        // SAFETY: `mapping` came from this image.
        let event = self.session.call("clEnqueueUnmapMemObject", &at.image, || unsafe {
            cl::enqueue_unmap_mem_object(queue, image, mapping, 0, null())
        })?;
        self.record(event);
        Ok(())
    }
}
