//! A launch: its kernel, its input buffers, its arguments, and its results.

use std::array::from_fn;
use std::rc::Rc;

use super::encoder::Encoder;
use crate::command::constants::CL_KERNEL_WORK_GROUP_SIZE;
use crate::command::{Argument, Build, Call, Command, Handle, HandleKind, Span, cl};
use crate::kernel::{KERNEL_NAME, Source, copying_source};
use crate::plan::sequence::KernelObject;
use crate::plan::value::{LocalSize, MemFlag, MemFlags};
use crate::program::{Array, Element, Kernel, Launch, POISON, Rows, StepId, WorkGroup};
use crate::reference::{Class, Color, Region};

/// A kernel with all that a launch of it needs, other than its arguments.
struct Dispatch<'a> {
    source: &'a Rc<Source>,
    object: KernelObject,
    grid: Region,
    local: WorkGroup,
}

impl Encoder<'_> {
    /// The kernel's arguments are the images, the sampler, the grid's size, buffers, and scalars.
    pub fn launch(&mut self, launch: &Launch) {
        let written = self.data.written.as_ref().map(|texels| Region::row(texels.len()));
        let (grid, result_bytes) = match &launch.kernel {
            Kernel::Read(read) | Kernel::Modify(_, read) => {
                (read.grid, Some(size_of::<Color>() * read.grid.texels()))
            }
            Kernel::Write(write) => (written.unwrap_or(write.tile), None),
            Kernel::Convert(convert) => (convert.tile, None),
            Kernel::Query(queries) => (Region::row(1), Some(4 * queries.len())),
        };
        if grid.texels() == 0 {
            return;
        }
        let mut buffers = Vec::from_iter(self.data.arrays.iter().map(|array| self.input(array)));
        buffers.extend(result_bytes.map(|bytes| self.poisoned(bytes)));

        let objects = launch.images.iter().map(|image| image.id).chain(launch.sampler);
        let [x, y, z] = grid.size.map(|length| length as i32);
        let mut arguments =
            Vec::from_iter(objects.map(|id| Argument::AddressOf(self.resources.handles[&id])));
        arguments.push(Array::words(Class::Int, &[x, y, z, x * y * z]).into());
        arguments.extend(buffers.iter().map(|&(buffer, _)| Argument::AddressOf(buffer)));
        arguments.extend(launch.scalars().into_iter().map(Argument::Values));
        self.dispatch(
            &Dispatch { source: &launch.source, object: launch.object, grid, local: launch.local },
            arguments,
        );

        let result = result_bytes.zip(buffers.last()).map(|(bytes, &(buffer, _))| (buffer, bytes));
        if self.step.is_in_sequence() {
            return self.resources.on_device.extend(result.map(|result| (self.step.id, result)));
        }
        if let Some((buffer, bytes)) = result {
            let host = self.allocate(bytes, 1, true);
            self.move_buffer(false, buffer, 0, host);
            self.set_result(host.block);
        }
        buffers.into_iter().rev().for_each(|buffer| self.return_scratch(buffer));
    }

    /// A kernel copies `bytes` from one buffer and offset to another.
    pub fn copy_by_kernel(
        &mut self,
        [from, to]: [(Handle, usize); 2],
        bytes: usize,
        object: KernelObject,
    ) {
        let run = Array::words(Class::Uint, &[from.1, to.1, bytes, 0].map(|number| number as u32));
        let (source, local) =
            (&Rc::new(copying_source()), self.setting.work_group(LocalSize::Fixed, false));
        let arguments = vec![Argument::AddressOf(from.0), Argument::AddressOf(to.0), run.into()];
        self.dispatch(&Dispatch { source, object, grid: Region::row(bytes), local }, arguments);
    }

    /// Brings the result of a step of a sequence to the host, which has waited for that step.
    pub fn fetch_result(&mut self, of: StepId) {
        let Some(&(buffer, bytes)) = self.resources.on_device.get(&of) else {
            return self.commands.push(Command::Transferred(self.resources.results[&of].0));
        };
        let host = self.allocate(bytes, 1, false);
        self.enqueue(cl::clEnqueueReadBuffer(buffer, true, 0, bytes, host));
        self.resources.results.insert(of, (host.block, Vec::new()));
    }

    fn dispatch(
        &mut self,
        &Dispatch { source, object, grid, local: group }: &Dispatch,
        arguments: Vec<Argument>,
    ) {
        let ([program, mut kernel], limit) = self.kernel(source);
        if object == KernelObject::New {
            kernel =
                self.own_kernel(cl::clCreateKernel(program, Argument::Text(KERNEL_NAME.into())));
        }
        for (index, argument) in arguments.into_iter().enumerate() {
            self.set_argument(kernel, index, argument);
        }
        if object == KernelObject::Clone {
            kernel = self.own_kernel(cl::clCloneKernel(kernel));
        }

        let widest = |most| Argument::sizes([Argument::Divisor(most, limit), 1.into(), 1.into()]);
        let (multiple, local) = match group {
            WorkGroup::Any => ([1; 3], Argument::Null),
            WorkGroup::AtMost(most) => ([most, 1, 1], widest(most)),
            WorkGroup::IfAllowed(size) | WorkGroup::Exactly(size) => (size, Argument::sizes(size)),
        };
        if let WorkGroup::IfAllowed([x, y, z]) = group {
            self.commands.push(Command::RequireWorkGroup { limit, size: x * y * z });
        }
        let global = from_fn(|axis| grid.size[axis].next_multiple_of(multiple[axis]));
        let [offset, global] = [grid.origin, global].map(Argument::sizes);
        self.enqueue(cl::clEnqueueNDRangeKernel(kernel, 3, offset, global, local));
    }

    /// Like an application, a sequence does not set an argument that the kernel has already.
    fn set_argument(&mut self, kernel: Handle, index: usize, argument: Argument) {
        let last = self.resources.arguments.remove(&(kernel, index));
        if self.step.is_in_sequence() && !self.step.is_attempt {
            let text = argument.to_string();
            let is_set = last.as_ref() == Some(&text);
            self.resources.arguments.insert((kernel, index), text);
            if is_set {
                return;
            }
        }
        let bytes = if let Argument::Values(array) = &argument {
            array.bytes.len()
        } else {
            size_of::<usize>()
        };
        self.call(cl::clSetKernelArg(kernel, index, bytes, argument));
    }

    fn own_kernel(&mut self, call: Call) -> Handle {
        let kernel = Handle(HandleKind::OwnKernel, self.number());
        self.call(call.creating(kernel));
        self.keep_until_end(kernel);
        kernel
    }

    /// The program and the kernel of `source`, and where its largest work-group size is stored.
    fn kernel(&mut self, source: &Rc<Source>) -> ([Handle; 2], Span) {
        if let Some(&(_, handles, limit)) = self.resources.kernels.iter().find(|it| it.0 == *source)
        {
            return (handles, limit);
        }
        let build = Build { source: Rc::clone(source), number: self.number() };
        let [_, program, kernel] = build.handles();
        self.commands.push(Command::Build(build));
        let (name, limit) = (CL_KERNEL_WORK_GROUP_SIZE, self.filled(8, 1, 0));
        let size = size_of::<usize>();
        self.call(cl::clGetKernelWorkGroupInfo(kernel, Handle::DEVICE, name, size, limit));
        // The build may be what the driver refuses, and the sequence goes on.
        if !(self.step.is_attempt && self.step.is_in_sequence()) {
            self.resources.kernels.push((Rc::clone(source), [program, kernel], limit));
        }
        ([program, kernel], limit)
    }

    fn buffer_with(&mut self, array: &Rc<Array>, flags: MemFlags) -> Handle {
        let host = self.allocate(array.bytes.len(), 1, false);
        self.commands.push(Command::Put(host, Rows::single(host.bytes), Rc::clone(array)));
        self.buffer_from(host, flags)
    }

    /// In a sequence, launches with the same input share a buffer, so that only their images may differ.
    fn input(&mut self, array: &Rc<Array>) -> (Handle, usize) {
        let bytes = array.bytes.len();
        if self.step.is_in_sequence() {
            let earlier = self.resources.inputs.iter().find(|it| *it.0.bytes == *array.bytes);
            if let Some(&(_, buffer)) = earlier {
                return (buffer, bytes);
            }
            let buffer = self.buffer_with(array, MemFlags::default().with(MemFlag::ReadOnly));
            self.resources
                .inputs
                .extend((!self.step.is_attempt).then(|| (Rc::clone(array), buffer)));
            return (buffer, bytes);
        }
        let (scratch, host) = (self.take_scratch(bytes), self.allocate(bytes, 1, true));
        self.commands.push(Command::Put(host, Rows::single(bytes), Rc::clone(array)));
        self.enqueue(cl::clEnqueueWriteBuffer(scratch.0, false, 0, bytes, host));
        self.retire(host.block);
        scratch
    }

    fn poisoned(&mut self, bytes: usize) -> (Handle, usize) {
        if self.step.is_in_sequence() {
            let element = Element { bytes: 4, class: None };
            let poison = Array::new("poison", element, vec![POISON; bytes / 4]);
            return (self.buffer_with(&poison, MemFlags::default()), bytes);
        }
        // The widest pattern is the fastest on CPU drivers.
        let (scratch, width) = (self.take_scratch(bytes), 1 << bytes.trailing_zeros().min(7));
        let pattern = Array::new("", Element { bytes: 4, class: None }, vec![POISON; width / 4]);
        self.enqueue(cl::clEnqueueFillBuffer(scratch.0, pattern, width, 0, bytes));
        scratch
    }
}
