//! A launch: its kernel, its input buffers, its arguments, and its results.

use std::array::from_fn;
use std::rc::Rc;

use super::arguments::ArgumentValue;
use super::encoder::Encoder;
use super::objects::description;
use crate::command::{Argument, Call, Command, Handle, HandleKind, Span, cl, constants};
use crate::kernel::{KERNEL_NAME, RESULTS_WIDTH, Source, copying_source};
use crate::plan::interface::{ArgumentError, Results};
use crate::plan::sequence::KernelObject;
use crate::plan::value::{LocalSize, MemFlag, MemFlags};
use crate::program::{
    ArgumentUpdate, Array, CANARY, Element, Kernel, Launch, POISON, Rows, StepId, WorkGroup,
};
use crate::reference::{ChannelOrder, ChannelType, Class, Color, Format, ImageType, Region, Shape};

/// How many bytes at the end of a launch's results are overwritten on the host before they are read.
const POISONED_END: usize = 4096;

/// A kernel with all that a launch of it needs, other than its arguments.
struct Dispatch<'a> {
    source: &'a Rc<Source>,
    object: KernelObject,
    update: ArgumentUpdate,
    grid: Region,
    local: WorkGroup,
}

impl Encoder<'_> {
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
        let image = (launch.arguments.results == Results::Image)
            .then(|| self.poisoned_image(grid.texels()));
        let result_bytes = result_bytes.filter(|_| image.is_none());
        buffers.extend(result_bytes.map(|bytes| self.poisoned(bytes)));
        let result = result_bytes.zip(buffers.last()).map(|(bytes, &(buffer, _))| (buffer, bytes));

        let [x, y, z] = grid.size.map(|length| length as i32);
        let mut others = vec![Array::words(Class::Int, &[x, y, z, x * y * z]).into()];
        others.extend(buffers.iter().map(|&(buffer, _)| ArgumentValue::from(buffer)));
        others.extend(image.map(|(image, _)| ArgumentValue::from(image)));
        others.extend(launch.scalars().into_iter().map(ArgumentValue::from));
        let arguments = self.all_arguments(&launch.arguments, others, &mut buffers);
        let Launch { source, object, local, .. } = launch;
        if launch.arguments.error != ArgumentError::Right {
            return self.attempt_arguments(source, arguments, grid, *local);
        }
        let dispatch = Dispatch {
            source,
            object: *object,
            update: launch.arguments.update,
            grid,
            local: *local,
        };
        self.dispatch(&dispatch, arguments.into_iter().flatten());

        if self.step.is_in_sequence() {
            return self.resources.on_device.extend(result.map(|result| (self.step.id, result)));
        }
        if let Some((buffer, bytes)) = result {
            let host = self.allocate(bytes, 1, true);
            // The block may hold an earlier launch's results, and a read may deliver none, or too few.
            let end = bytes.min(POISONED_END);
            self.commands.push(Command::Set(host.block.span(bytes - end, end), CANARY));
            let blocks = self.step.is_blocking && !self.takes_fast_path(bytes);
            self.enqueue(cl::clEnqueueReadBuffer(buffer, blocks, 0, bytes, host));
            self.set_result(host.block);
        }
        if let Some((image, size)) = image {
            let host = self.allocate(size_of::<Color>() * size[0] * size[1], 1, false);
            let [origin, size] = [[0; 3], size].map(Argument::sizes);
            self.enqueue(cl::clEnqueueReadImage(
                image,
                self.step.is_blocking,
                origin,
                size,
                0,
                0,
                host,
            ));
            self.set_result(host.block);
            // Otherwise the kernel or its command buffer keeps the argument, and the case's end releases it.
            if launch.arguments.update == ArgumentUpdate::All {
                self.release(image);
            }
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
        let dispatch = Dispatch {
            source,
            object,
            update: ArgumentUpdate::Changed,
            grid: Region::row(bytes),
            local,
        };
        self.dispatch(&dispatch, [from.0.into(), to.0.into(), run.into()]);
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
        &Dispatch { source, object, update, grid, local }: &Dispatch,
        arguments: impl IntoIterator<Item = ArgumentValue>,
    ) {
        let ([program, shared], limit) = self.kernel(source);
        if update == ArgumentUpdate::Recorded {
            return self.replay_updated(
                grid,
                Vec::from_iter(arguments),
                |encoder, grid, arguments| {
                    for (index, argument) in arguments.into_iter().enumerate() {
                        encoder.set_argument(shared, index, argument, false);
                    }
                    encoder.launch_call(shared, limit, grid, local)
                },
            );
        }
        let mut kernel = match (object, update) {
            (KernelObject::New, _) => self.new_kernel(program),
            (_, ArgumentUpdate::ChangedOnClone) => self.clone_kernel(shared),
            _ => shared,
        };
        let keeps_unchanged = update != ArgumentUpdate::All || self.step.is_in_sequence();
        for (index, argument) in arguments.into_iter().enumerate() {
            self.set_argument(kernel, index, argument, keeps_unchanged && !self.step.is_attempt);
        }
        if object == KernelObject::Clone {
            kernel = self.clone_kernel(kernel);
        }
        let launch = self.launch_call(kernel, limit, grid, local);
        self.enqueue(launch);
    }

    /// Sets the arguments of a new kernel object. Only one that is left unset needs a launch to be
    /// refused; any other launch would run with an argument that the driver should not have taken.
    fn attempt_arguments(
        &mut self,
        source: &Rc<Source>,
        arguments: Vec<Option<ArgumentValue>>,
        grid: Region,
        local: WorkGroup,
    ) {
        let ([program, _], limit) = self.kernel(source);
        let (kernel, is_incomplete) =
            (self.new_kernel(program), arguments.iter().any(Option::is_none));
        for (index, argument) in arguments.into_iter().enumerate() {
            argument.into_iter().for_each(|it| self.set_argument(kernel, index, it, false));
        }
        if is_incomplete {
            let launch = self.launch_call(kernel, limit, grid, local);
            self.enqueue(launch);
        }
    }

    /// `limit` holds the kernel's largest work-group size.
    fn launch_call(&mut self, kernel: Handle, limit: Span, grid: Region, group: WorkGroup) -> Call {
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
        cl::clEnqueueNDRangeKernel(kernel, 3, offset, global, local)
    }

    fn set_argument(
        &mut self,
        kernel: Handle,
        index: usize,
        ArgumentValue(bytes, value): ArgumentValue,
        keeps_unchanged: bool,
    ) {
        let known = self.resources.arguments.entry(kernel).or_default();
        let last = known.remove(&index);
        if keeps_unchanged {
            let text = value.to_string();
            let is_set = last.as_ref() == Some(&text);
            known.insert(index, text);
            if is_set {
                return;
            }
        }
        self.call(cl::clSetKernelArg(kernel, index, bytes, value));
    }

    fn new_kernel(&mut self, program: Handle) -> Handle {
        self.own_kernel(cl::clCreateKernel(program, Argument::Text(KERNEL_NAME.into())))
    }

    fn clone_kernel(&mut self, kernel: Handle) -> Handle {
        let clone = self.own_kernel(cl::clCloneKernel(kernel));
        let inherited = self.resources.arguments.get(&kernel).cloned().unwrap_or_default();
        self.resources.arguments.insert(clone, inherited);
        clone
    }

    fn own_kernel(&mut self, call: Call) -> Handle {
        let kernel = Handle(HandleKind::OwnKernel, self.number());
        self.call(call.creating(kernel));
        match self.step.is_in_sequence() || self.step.is_attempt {
            true => self.keep_until_end(kernel),
            false => self.unneeded.push(kernel),
        }
        kernel
    }

    fn buffer_with(&mut self, array: &Rc<Array>, flags: MemFlags) -> Handle {
        let host = self.allocate(array.bytes.len(), 1, false);
        self.commands.push(Command::Put(host, Rows::single(host.bytes), Rc::clone(array)));
        self.buffer_from(host, flags)
    }

    /// In a sequence, launches with the same input share a buffer, so that only their images may differ.
    pub fn input(&mut self, array: &Rc<Array>) -> (Handle, usize) {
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

    /// An image with room for this many results, and its size.
    fn poisoned_image(&mut self, results: usize) -> (Handle, [usize; 3]) {
        let (image, size) = (
            Handle(HandleKind::Image, self.number()),
            [RESULTS_WIDTH, results.div_ceil(RESULTS_WIDTH), 1],
        );
        let format =
            constants::format(Format::new(ChannelOrder::Rgba, ChannelType::UnsignedInt32).into());
        let flags = constants::mem_flags(MemFlags::default().with(MemFlag::WriteOnly));
        let desc =
            description(Shape::new(ImageType::D2, size), [0; 2], 0, Argument::Null, |_, length| {
                length.into()
            });
        let call = cl::clCreateImage(flags, format, desc, Argument::Null).creating(image);
        self.commands.push(Command::Prepare { call, is_reusable: false });
        let poison = Array::new("", Element { bytes: 4, class: None }, vec![POISON; 4]);
        self.enqueue(cl::clEnqueueFillImage(
            image,
            poison,
            Argument::sizes([0; 3]),
            Argument::sizes(size),
        ));
        (image, size)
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
