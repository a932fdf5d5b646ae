//! Makes a program: from source, from its own binary, from two units, or from SPIR-V.

use std::mem::{replace, take};
use std::rc::Rc;

use super::encoder::Encoder;
use crate::command::constants::{
    CL_KERNEL_WORK_GROUP_SIZE, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, SIZE,
};
use crate::command::{Argument, Block, Build, Call, Command, Handle, HandleKind, Span, cl};
use crate::kernel::Source;
use crate::plan::interface::Program;
use crate::program::{Array, Element, Rows};

/// A driver that claims a larger binary is taken to claim an empty one.
const LARGEST_BINARY: u64 = 1 << 30;

const fn device() -> Argument {
    Argument::AddressOf(Handle::DEVICE)
}

impl Encoder<'_> {
    /// The program and the kernel of `source`, and where its largest work-group size is stored.
    pub fn kernel(&mut self, source: &Rc<Source>) -> ([Handle; 2], Span) {
        if let Some(&(_, handles, limit)) = self.resources.kernels.iter().find(|it| it.0 == *source)
        {
            return (handles, limit);
        }
        let number = self.number();
        let [program, kernel] =
            [HandleKind::Program, HandleKind::Kernel].map(|kind| Handle(kind, number));
        let earlier = take(&mut self.commands);
        match source.program {
            Program::Source => self.build_source(source, program),
            Program::Binary => self.build_binary(source, program),
            Program::Linked => self.link(source, program),
            Program::Spirv | Program::Spirv14 => self.build_module(source, program),
        }
        let commands = replace(&mut self.commands, earlier);
        self.commands.push(Command::Build(Build {
            source: Rc::clone(source),
            program,
            kernel,
            commands,
        }));

        let limit = self.filled(8, 1, 0);
        self.call(cl::clGetKernelWorkGroupInfo(
            kernel,
            Handle::DEVICE,
            CL_KERNEL_WORK_GROUP_SIZE,
            Argument::size_of("size_t"),
            limit,
        ));
        // The build may be what the driver refuses, and the sequence goes on.
        if !(self.step.is_attempt && self.step.is_in_sequence()) {
            self.resources.kernels.push((Rc::clone(source), [program, kernel], limit));
        }
        ([program, kernel], limit)
    }

    /// A program outlives the case, so no call that makes it has its arguments overwritten.
    fn call_for_program(&mut self, call: Call) {
        self.commands.push(Command::Call(call));
    }

    fn create_unit(&mut self, source: &Rc<Source>, is_library: bool, program: Handle) {
        let handle = Handle(HandleKind::Source, program.1);
        self.commands.push(Command::Text { handle, source: Rc::clone(source), is_library });
        let length = Argument::sizes([source.unit(is_library).len()]);
        self.call_for_program(
            cl::clCreateProgramWithSource(1, Argument::AddressOf(handle), length).creating(program),
        );
    }

    fn build(&mut self, source: &Source, program: Handle) {
        self.call_for_program(cl::clBuildProgram(
            program,
            1,
            device(),
            Argument::Text(source.options.clone()),
        ));
    }

    fn build_source(&mut self, source: &Rc<Source>, program: Handle) {
        self.create_unit(source, false, program);
        self.build(source, program);
    }

    /// The program that gave the binary is released before that is loaded.
    fn build_binary(&mut self, source: &Rc<Source>, program: Handle) {
        let first = Handle(HandleKind::OwnProgram, self.number());
        self.build_source(source, first);
        let (size, block) = (self.filled(8, 1, 0), Block(self.number()));
        self.call_for_program(cl::clGetProgramInfo(
            first,
            CL_PROGRAM_BINARY_SIZES,
            Argument::size_of("size_t"),
            size,
        ));
        self.commands
            .push(Command::AllocateStored { block, bytes: Argument::Stored(size, LARGEST_BINARY) });
        let binaries = |ty| Argument::array(ty, SIZE, [block.span(0, 0)]);
        self.call_for_program(cl::clGetProgramInfo(
            first,
            CL_PROGRAM_BINARIES,
            Argument::size_of("bytes"),
            binaries("bytes[]"),
        ));
        self.release(first);
        let load = cl::clCreateProgramWithBinary(1, device(), size, binaries("const cl_uchar *[]"));
        self.call_for_program(load.creating(program));
        self.build(source, program);
        self.commands.extend([size.block, block].map(Command::Free));
    }

    fn link(&mut self, source: &Rc<Source>, program: Handle) {
        let units = [false, true].map(|is_library| {
            let unit = Handle(HandleKind::OwnProgram, self.number());
            self.create_unit(source, is_library, unit);
            self.call_for_program(cl::clCompileProgram(
                unit,
                1,
                device(),
                Argument::Text(source.options.clone()),
                0,
            ));
            unit
        });
        let (options, inputs) =
            (Argument::Text(String::new()), Argument::handles("cl_program[]", units));
        self.call_for_program(
            cl::clLinkProgram(1, device(), options, units.len(), inputs).creating(program),
        );
        units.into_iter().for_each(|unit| self.release(unit));
    }

    fn build_module(&mut self, source: &Source, program: Handle) {
        let target = self.setting.device.spirv.expect("the case is skipped on other devices");
        let module = match self.setting.spirv_tools.module(source, target) {
            Ok(module) => Array::new("module", Element { bytes: 4, class: None }, module.to_vec()),
            Err(reason) => return self.commands.push(Command::Skip(reason)),
        };
        let host = self.allocate(module.bytes.len(), 1, false);
        self.commands.push(Command::Put(host, Rows::single(host.bytes), module));
        self.call_for_program(cl::clCreateProgramWithIL(host, host.bytes).creating(program));
        self.build(source, program);
        self.commands.push(Command::Free(host.block));
    }
}
