//! A launch: its kernel, its input buffers, its arguments, and its results.

use std::array::from_fn;
use std::rc::Rc;

use super::encoder::Encoder;
use crate::command::constants::CL_KERNEL_WORK_GROUP_SIZE;
use crate::command::{Argument, Build, Command, Handle, Span, cl};
use crate::kernel::Source;
use crate::program::{Array, Element, Kernel, Launch, POISON, Rows, WorkGroup};
use crate::reference::{Class, Color, Region};

impl Encoder<'_> {
    /// The kernel's arguments are the images, the sampler, the grid's size, buffers, and scalars.
    pub fn launch(&mut self, launch: &Launch) {
        let written = self.data.written.as_ref().map(|texels| Region::row(texels.len()));
        let (grid, result_bytes) = match &launch.kernel {
            Kernel::Read(read) => (read.grid, Some(size_of::<Color>() * read.grid.texels())),
            Kernel::Write(write) => (written.unwrap_or(write.tile), None),
            Kernel::Convert(convert) => (convert.tile, None),
            Kernel::Query(queries) => (Region::row(1), Some(4 * queries.len())),
        };
        if grid.texels() == 0 {
            return;
        }
        let mut buffers = Vec::from_iter(self.data.arrays.iter().map(|array| self.input(array)));
        buffers.extend(result_bytes.map(|bytes| self.poisoned(bytes)));
        let (kernel, limit) = self.kernel(&launch.source);

        let objects = launch.images.iter().map(|image| image.id).chain(launch.sampler);
        let by_address = |handle| (size_of::<usize>(), Argument::AddressOf(handle));
        let by_value = |array: Rc<Array>| (array.bytes.len(), Argument::Values(array));
        let [x, y, z] = grid.size.map(|length| length as i32);
        let mut arguments =
            Vec::from_iter(objects.map(|id| by_address(self.resources.handles[&id])));
        arguments.push(by_value(Array::words(Class::Int, &[x, y, z, x * y * z])));
        arguments.extend(buffers.iter().map(|&(buffer, _)| by_address(buffer)));
        arguments.extend(launch.scalars().into_iter().map(by_value));
        for (index, (bytes, value)) in arguments.into_iter().enumerate() {
            self.call(cl::clSetKernelArg(kernel, index, bytes, value));
        }

        let widest = |most| Argument::sizes([Argument::Divisor(most, limit), 1.into(), 1.into()]);
        let (multiple, local) = match launch.local {
            WorkGroup::Any => ([1; 3], Argument::Null),
            WorkGroup::AtMost(most) => ([most, 1, 1], widest(most)),
            WorkGroup::IfAllowed(size) | WorkGroup::Exactly(size) => (size, Argument::sizes(size)),
        };
        if let WorkGroup::IfAllowed([x, y, z]) = launch.local {
            self.commands.push(Command::RequireWorkGroup { limit, size: x * y * z });
        }
        let global = from_fn(|axis| grid.size[axis].next_multiple_of(multiple[axis]));
        let [offset, global] = [grid.origin, global].map(Argument::sizes);
        self.enqueue(cl::clEnqueueNDRangeKernel(kernel, 3, offset, global, local));

        if let Some((bytes, &(buffer, _))) = result_bytes.zip(buffers.last()) {
            let host = self.allocate(bytes, 1, true);
            self.move_buffer(false, buffer, 0, host);
            self.set_result(host.block);
        }
        buffers.into_iter().rev().for_each(|buffer| self.return_scratch(buffer));
    }

    /// The kernel of `source`, and where its largest work-group size is stored.
    fn kernel(&mut self, source: &Rc<Source>) -> (Handle, Span) {
        if let Some(&(_, kernel, limit)) = self.resources.kernels.iter().find(|it| it.0 == *source)
        {
            return (kernel, limit);
        }
        let build = Build { source: Rc::clone(source), number: self.number() };
        let [_, _, kernel] = build.handles();
        self.commands.push(Command::Build(build));
        let (name, limit) = (CL_KERNEL_WORK_GROUP_SIZE, self.filled(8, 1, 0));
        let size = size_of::<usize>();
        self.call(cl::clGetKernelWorkGroupInfo(kernel, Handle::DEVICE, name, size, limit));
        self.resources.kernels.push((Rc::clone(source), kernel, limit));
        (kernel, limit)
    }

    fn input(&mut self, array: &Rc<Array>) -> (Handle, usize) {
        let bytes = array.bytes.len();
        let (scratch, host) = (self.take_scratch(bytes), self.allocate(bytes, 1, true));
        self.commands.push(Command::Put(host, Rows::single(bytes), Rc::clone(array)));
        self.enqueue(cl::clEnqueueWriteBuffer(scratch.0, false, 0, bytes, host));
        self.retire(host.block);
        scratch
    }

    fn poisoned(&mut self, bytes: usize) -> (Handle, usize) {
        // The widest pattern is the fastest on CPU drivers.
        let (scratch, width) = (self.take_scratch(bytes), 1 << bytes.trailing_zeros().min(7));
        let pattern = Array::new("", Element { bytes: 4, class: None }, vec![POISON; width / 4]);
        self.enqueue(cl::clEnqueueFillBuffer(scratch.0, pattern, width, 0, bytes));
        scratch
    }
}
