//! Every OpenCL function that a case calls. A row gives a constructor of [`Call`]s, and the code
//! that passes a call's values to the driver, whose types the compiler checks.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::fmt;

use super::argument::{Argument, Handle, HandleKind, Span};
use super::c;

/// A parameter's word, as the type that the function declares for it.
macro_rules! typed {
    ($parameter:ident) => {
        typed!($parameter, $parameter)
    };
    (notify, $word:ident) => {
        // SAFETY: an optional function pointer is an address, with 0 for `None`.
        unsafe { std::mem::transmute::<usize, Option<unsafe extern "C" fn(_, _)>>($word as usize) }
    };
    (callback, $word:ident) => {
        // SAFETY: as above.
        unsafe {
            std::mem::transmute::<usize, Option<unsafe extern "C" fn(_, _, _)>>($word as usize)
        }
    };
    (on_error, $word:ident) => {
        // SAFETY: as above.
        unsafe {
            std::mem::transmute::<usize, Option<unsafe extern "C" fn(_, _, _, _)>>($word as usize)
        }
    };
    ($parameter:ident, $word:ident) => {
        $word as _
    };
}

/// A parameter in brackets is not given to the constructor. It starts as its [`default_for`], and
/// [`Call::with`] sets it.
macro_rules! functions {
    ($($name:ident($([$first:ident])? $($given:ident),+ $([$($last:ident),*])?);)*) => {$(
        pub fn $name($($given: impl Into<Argument>),*) -> Call {
            static FUNCTION: Function = Function {
                name: stringify!($name),
                parameters: &[$(stringify!($first),)? $(stringify!($given),)* $($(stringify!($last)),*)?],
                invoke: Some(|opencl, words| {
                    let &[$($first,)? $($given,)* $($($last),*)?] = words else { return None };
                    opencl.$name($(typed!($first),)? $(typed!($given),)* $($(typed!($last)),*)?).map(|returned| returned as u64)
                }),
            };
            let arguments = vec![$(default_for(stringify!($first)),)? $($given.into(),)* $($(default_for(stringify!($last))),*)?];
            Call::new(&FUNCTION, arguments)
        }
    )*};
}

functions! {
    clCreateContext(properties, num_devices, devices [on_error, user_data, errcode_ret]);
    clCreateCommandQueue([context] device, properties [errcode_ret]);
    clCreateBuffer([context] flags, size, host_ptr [errcode_ret]);
    clCreateSubBuffer(buffer, flags, create_type, create_info [errcode_ret]);
    clCreateImage([context] flags, format, desc, host_ptr [errcode_ret]);
    clCreateImageWithProperties([context] properties, flags, format, desc, host_ptr [errcode_ret]);
    clCreateImage2D([context] flags, format, width, height, row_pitch, host_ptr [errcode_ret]);
    clCreateImage3D([context] flags, format, width, height, depth, row_pitch, slice_pitch, host_ptr [errcode_ret]);
    clCreateSampler([context] normalized, addressing, filter [errcode_ret]);
    clCreateSamplerWithProperties([context] properties [errcode_ret]);
    clCreateProgramWithSource([context] count, strings, lengths [errcode_ret]);
    clBuildProgram(program, num_devices, devices, options [notify, user_data]);
    clCreateProgramWithBinary([context] num_devices, devices, lengths, binaries [binary_status, errcode_ret]);
    clCreateProgramWithIL([context] module, length [errcode_ret]);
    clCompileProgram(program, num_devices, devices, options, num_headers [headers, header_names, notify, user_data]);
    clLinkProgram([context] num_devices, devices, options, count, programs [notify, user_data, errcode_ret]);
    clCreateKernel(program, name [errcode_ret]);
    clCloneKernel(kernel [errcode_ret]);
    clCreateUserEvent(context [errcode_ret]);
    clSetUserEventStatus(gate, status);
    clSetEventCallback(awaited, status, callback, user_data);
    clReleaseContext(context);
    clReleaseProgram(program);
    clReleaseKernel(kernel);
    clSetKernelArg(kernel, index, size, value);
    clSetMemObjectDestructorCallback(object, notify, user_data);
    clReleaseCommandQueue(queue);
    clReleaseMemObject(object);
    clReleaseSampler(sampler);
    clReleaseEvent(event);

    clGetPlatformInfo(platform, name, size, value, size_ret);
    clGetDeviceInfo(device, name, size, value, size_ret);
    clGetContextInfo(context, name, size, value, size_ret);
    clGetSamplerInfo(sampler, name, size, value, size_ret);
    clGetProgramInfo(program, name, size, value [size_ret]);
    clGetKernelArgInfo(kernel, index, name, size, value, size_ret);
    clGetMemObjectInfo(object, name, size, value, size_ret);
    clGetImageInfo(image, name, size, value, size_ret);
    clGetSupportedImageFormats([context] flags, image_type, entries, formats, count_ret);
    clGetKernelWorkGroupInfo(kernel, device, name, size, value [size_ret]);
    clGetEventInfo(event, name, size, value, size_ret);
    clGetEventProfilingInfo(event, name, size, value [size_ret]);

    clEnqueueWriteImage([queue] image, blocking, origin, region, row_pitch, slice_pitch, ptr [waits, wait_list, event]);
    clEnqueueReadImage([queue] image, blocking, origin, region, row_pitch, slice_pitch, ptr [waits, wait_list, event]);
    clEnqueueWriteBuffer([queue] buffer, blocking, offset, size, ptr [waits, wait_list, event]);
    clEnqueueReadBuffer([queue] buffer, blocking, offset, size, ptr [waits, wait_list, event]);
    clEnqueueWriteBufferRect([queue] buffer, blocking, origin, host_origin, region, row_pitch, slice_pitch, host_row_pitch, host_slice_pitch, ptr [waits, wait_list, event]);
    clEnqueueReadBufferRect([queue] buffer, blocking, origin, host_origin, region, row_pitch, slice_pitch, host_row_pitch, host_slice_pitch, ptr [waits, wait_list, event]);
    clEnqueueCopyBuffer([queue] from, to, from_offset, to_offset, size [waits, wait_list, event]);
    clEnqueueCopyBufferRect([queue] from, to, from_origin, to_origin, region, from_row_pitch, from_slice_pitch, to_row_pitch, to_slice_pitch [waits, wait_list, event]);
    clEnqueueFillImage([queue] image, color, origin, region [waits, wait_list, event]);
    clEnqueueFillBuffer([queue] buffer, pattern, pattern_size, offset, size [waits, wait_list, event]);
    clEnqueueCopyImage([queue] from, to, from_origin, to_origin, region [waits, wait_list, event]);
    clEnqueueCopyImageToBuffer([queue] image, buffer, origin, region, offset [waits, wait_list, event]);
    clEnqueueCopyBufferToImage([queue] buffer, image, offset, origin, region [waits, wait_list, event]);
    clEnqueueMapImage([queue] image, blocking, flags, origin, region, row_pitch, slice_pitch [waits, wait_list, event, errcode_ret]);
    clEnqueueMapBuffer([queue] buffer, blocking, flags, offset, size [waits, wait_list, event, errcode_ret]);
    clEnqueueUnmapMemObject([queue] object, mapping [waits, wait_list, event]);
    clEnqueueNDRangeKernel([queue] kernel, work_dim, offset, global, local [waits, wait_list, event]);
    clEnqueueMigrateMemObjects([queue] count, objects, flags [waits, wait_list, event]);
    clEnqueueMarkerWithWaitList(queue [waits, wait_list, event]);
    clEnqueueBarrierWithWaitList(queue [waits, wait_list, event]);
    clWaitForEvents(count, events);
    clFlush(queue);
    clFinish(queue);
}

/// The functions of `cl_khr_command_buffer`, which the platform gives by name. Every parameter
/// starts as its [`default_for`]. None may be a 64-bit number, such as flags, which a 32-bit machine
/// passes in two words.
macro_rules! extension_functions {
    ($($name:ident($($parameter:ident),*);)*) => {
        static EXTENSION_FUNCTIONS: &[Function] = &[$(
            Function { name: stringify!($name), parameters: &[$(stringify!($parameter)),*], invoke: None },
        )*];
    };
}

extension_functions! {
    clCreateCommandBufferKHR(count, queues, properties, errcode_ret);
    clFinalizeCommandBufferKHR(command_buffer);
    clReleaseCommandBufferKHR(command_buffer);
    clUpdateMutableCommandsKHR(command_buffer, count, types, configs);
    clEnqueueCommandBufferKHR(count, queues, command_buffer, waits, wait_list, event);
    clCommandFillImageKHR(command_buffer, no_queue, properties, image, color, origin, region, waits, wait_list, sync_point, mutable);
    clCommandFillBufferKHR(command_buffer, no_queue, properties, buffer, pattern, pattern_size, offset, size, waits, wait_list, sync_point, mutable);
    clCommandCopyImageKHR(command_buffer, no_queue, properties, from, to, from_origin, to_origin, region, waits, wait_list, sync_point, mutable);
    clCommandCopyImageToBufferKHR(command_buffer, no_queue, properties, image, buffer, origin, region, offset, waits, wait_list, sync_point, mutable);
    clCommandCopyBufferToImageKHR(command_buffer, no_queue, properties, buffer, image, offset, origin, region, waits, wait_list, sync_point, mutable);
    clCommandCopyBufferKHR(command_buffer, no_queue, properties, from, to, from_offset, to_offset, size, waits, wait_list, sync_point, mutable);
    clCommandCopyBufferRectKHR(command_buffer, no_queue, properties, from, to, from_origin, to_origin, region, from_row_pitch, from_slice_pitch, to_row_pitch, to_slice_pitch, waits, wait_list, sync_point, mutable);
    clCommandNDRangeKernelKHR(command_buffer, no_queue, properties, kernel, work_dim, offset, global, local, waits, wait_list, sync_point, mutable);
    clCommandBarrierWithWaitListKHR(command_buffer, no_queue, properties, waits, wait_list, sync_point, mutable);
}

/// A call of an extension's function.
pub fn extension(name: &str) -> Call {
    let function = EXTENSION_FUNCTIONS.iter().find(|function| function.name == name);
    let function = function.expect("the function has a row");
    Call::new(function, function.parameters.iter().map(|name| default_for(name)).collect())
}

fn default_for(parameter: &str) -> Argument {
    match parameter {
        "context" => Handle::CONTEXT.into(),
        "errcode_ret" => Argument::Status,
        "waits" => Argument::Number(0),
        _ => Argument::Null,
    }
}

pub struct Function {
    pub name: &'static str,
    parameters: &'static [&'static str],
    /// Returns the status or the pointer, or `None` if the loader lacks the function. Each word
    /// must be a valid value of its parameter. An extension's function has none.
    pub invoke: Option<Invoke>,
}

type Invoke = unsafe fn(&cl3::OpenCl, &[u64]) -> Option<u64>;

#[derive(Clone)]
pub struct Call {
    pub function: &'static Function,
    pub arguments: Vec<Argument>,
    /// Takes what the function returns.
    pub creates: Option<Handle>,
    /// Is no longer valid afterwards.
    pub releases: Option<Handle>,
    /// Whether the memory that was made for its arguments is overwritten once it returns.
    pub overwrites_arguments: bool,
    pub is_on_new_thread: bool,
}

impl Call {
    const fn new(function: &'static Function, arguments: Vec<Argument>) -> Self {
        Self {
            function,
            arguments,
            creates: None,
            releases: None,
            overwrites_arguments: false,
            is_on_new_thread: false,
        }
    }

    /// The call that records this command in a command buffer, with the same arguments.
    pub fn recorded(&self) -> Self {
        let call = extension(&(self.function.name.replace("Enqueue", "Command") + "KHR"));
        let shared = self.given().filter(|(name, _)| !["queue", "event"].contains(name));
        shared.fold(call, |call, (name, argument)| call.with(name, argument.clone()))
    }

    /// The parameters that the device's function has, with their arguments.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, &Argument)> {
        let all = self.function.parameters.iter().copied().zip(&self.arguments);
        all.filter(|(_, argument)| !matches!(argument, Argument::Omitted))
    }

    /// Whether the argument is where the call stores its event.
    pub fn is_event(&self, argument: &Argument) -> bool {
        matches!(*argument, Argument::AddressOf(handle) if self.event() == Some(handle))
    }

    fn position(&self, parameter: &str) -> Option<usize> {
        self.function.parameters.iter().position(|&name| name == parameter)
    }

    pub fn get(&self, parameter: &str) -> Option<&Argument> {
        self.position(parameter).map(|position| &self.arguments[position])
    }

    pub fn with(mut self, parameter: &str, argument: impl Into<Argument>) -> Self {
        let position = self.position(parameter).expect("the function has that parameter");
        self.arguments[position] = argument.into();
        self
    }

    /// The event that it creates.
    pub fn event(&self) -> Option<Handle> {
        if let Argument::AddressOf(event) = *self.get("event")? { Some(event) } else { None }
    }

    /// The host memory of a read or a write that does not block.
    pub fn pending_access(&self) -> Option<Span> {
        let Argument::Host(span) = *self.get("ptr")? else { return None };
        matches!(self.get("blocking")?, Argument::Named(0, _)).then_some(span)
    }

    /// Whether its queue's earlier commands have ended when it returns. A write need not wait.
    pub fn drains_queue(&self) -> bool {
        let name = self.function.name;
        name == "clFinish" || name.starts_with("clEnqueueRead") && self.pending_access().is_none()
    }

    /// If it asks a question: the name of that, and where the answer or its size goes.
    pub fn question(&self) -> Option<(&str, Span)> {
        match (self.get("name")?, self.get("value")?, self.get("size_ret")?) {
            (Argument::Named(_, name), &Argument::Host(place), _)
            | (Argument::Named(_, name), _, &Argument::Host(place)) => Some((name, place)),
            _ => None,
        }
    }

    /// The program that it builds, compiles or links, which then has a log.
    pub fn built_program(&self) -> Option<Handle> {
        match self.get("options").and(self.get("program")) {
            Some(&Argument::Handle(program)) => Some(program),
            _ => self.get("options").and(self.creates),
        }
    }

    pub fn creating(self, handle: Handle) -> Self {
        Self { creates: Some(handle), ..self }
    }

    /// The call that releases a handle, if one does.
    pub fn release(handle: Handle) -> Option<Self> {
        let call = match handle.0 {
            HandleKind::Context => clReleaseContext(handle),
            HandleKind::OwnProgram => clReleaseProgram(handle),
            HandleKind::Queue => clReleaseCommandQueue(handle),
            HandleKind::Buffer | HandleKind::Image => clReleaseMemObject(handle),
            HandleKind::Sampler => clReleaseSampler(handle),
            HandleKind::Event | HandleKind::Gate => clReleaseEvent(handle),
            HandleKind::OwnKernel => clReleaseKernel(handle),
            HandleKind::CommandBuffer => {
                extension("clReleaseCommandBufferKHR").with("command_buffer", handle)
            }
            _ => return None,
        };
        Some(Self { releases: Some(handle), ..call })
    }
}

/// With `{:#}`, what is overwritten after the call goes through a reproducer's `temporary`.
impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_marked = f.alternate() && self.overwrites_arguments;
        let arguments = self.given().map(|it| match it {
            (_, it)
                if let Some((value, size)) =
                    it.temporary().filter(|_| is_marked && !self.is_event(it)) =>
            {
                format!("temporary({value}, {size})")
            }
            // A block is an array of bytes, and only these parameters take any pointer.
            ("ptr" | "host_ptr" | "value", argument) => argument.to_string(),
            (_, Argument::Host(span)) => format!("(void *)({span})"),
            (_, argument) => argument.to_string(),
        });
        write!(f, "{}({})", self.function.name, c::list(arguments))
    }
}
