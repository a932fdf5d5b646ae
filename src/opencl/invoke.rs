//! Makes a call: works out the value of each argument, and passes them to the driver.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::ffi::{CString, c_void};
use std::hint::black_box;
use std::thread;

use opencl3::error_codes::{CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE};

use super::error::{Called, named};
use super::memory::{HostMemory, on_destroyed, store_order, store_status};
use crate::command::cl::Function;
use crate::command::{Argument, Call, Field, Handle, HandleKind};

/// Drivers compile on the calling thread, and expect a main thread's stack.
pub const STACK_BYTES: usize = 16 << 20;

/// What the names in a case's commands stand for.
#[derive(Default)]
pub struct Variables {
    pub handles: BTreeMap<Handle, u64>,
    pub memory: HostMemory,
    /// Whether each call is logged to standard error before it is made.
    pub is_traced: bool,
    pub platform: u64,
    /// The user events that are not complete.
    pub closed_gates: Vec<Handle>,
    /// The arguments of earlier calls, now zeros. A driver that reads them late finds those.
    pub overwritten: Storage,
}

/// The memory that a call's pointers lead to, for as long as the call takes.
pub type Storage = Vec<Vec<u64>>;

fn store(storage: &mut Storage, bytes: &[u8]) -> u64 {
    // The extra word ends a string.
    let mut words = vec![0; bytes.len() / 8 + 1];
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    let address = words.as_mut_ptr() as u64;
    storage.push(words);
    address
}

impl Variables {
    pub fn call(&mut self, call: &Call) -> Called<()> {
        if self.is_traced {
            let result = call.creates.map_or(String::new(), |it| format!(" -> {it}"));
            // One write, so that a crash or another thread does not cut the line.
            let line = format!("{call}{result}\n");
            eprint!("{line}");
        }
        let (mut storage, mut status, mut event) = (Storage::new(), CL_SUCCESS, 0_u64);
        let words = Vec::from_iter(call.given().map(|(_, argument)| match argument {
            Argument::Status => &raw mut status as u64,
            _ if call.is_event(argument) => &raw mut event as u64,
            _ => self.value(argument, &mut storage),
        }));
        let (function, platform) = (call.function, self.platform);
        // SAFETY: handles are alive, host memory is within its block, and all else is in `storage`.
        // A call that is illegal on purpose may still crash the worker, which is then its result.
        let invoke = || unsafe { invoke(function, platform, &words) };
        let returned = match call.is_on_new_thread {
            true => thread::scope(|scope| {
                let thread =
                    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, invoke);
                thread.expect("a thread can start").join().expect("the driver does not panic")
            }),
            false => invoke(),
        };
        if call.overwrites_arguments {
            storage.iter_mut().for_each(|words| black_box(words).fill(0));
            self.overwritten.append(&mut storage);
        }
        call.releases.inspect(|handle| _ = self.handles.remove(handle));
        let status = match returned {
            None => DLOPEN_FUNCTION_NOT_AVAILABLE,
            Some(_) if call.creates.is_some() => status,
            Some(returned) => returned as i32,
        };
        // A link that fails may still give a program, which has the log.
        self.handles
            .extend(call.creates.and(call.built_program()).zip(returned.filter(|&it| it != 0)));
        named(call.function.name, if status == CL_SUCCESS { Ok(()) } else { Err(status) })?;
        self.handles
            .extend(call.creates.zip(returned).into_iter().chain(call.event().zip(Some(event))));
        self.memory.track(call);
        self.closed_gates.extend(call.creates.filter(|handle| handle.0 == HandleKind::Gate));
        if let Some(&Argument::Handle(opened)) = call.get("gate") {
            self.closed_gates.retain(|&gate| gate != opened);
        }
        Ok(())
    }

    /// The value of an argument that needs no storage.
    pub fn number(&self, argument: &Argument) -> u64 {
        self.value(argument, &mut Storage::new())
    }

    fn value(&self, argument: &Argument, storage: &mut Storage) -> u64 {
        match *argument {
            Argument::Null | Argument::Omitted | Argument::Status => 0,
            Argument::Number(value) | Argument::Named(value, _) | Argument::PastLimit(value, _) => {
                value
            }
            Argument::Text(ref text) => store(storage, text.as_bytes()),
            Argument::Handle(handle) => self.handles[&handle],
            Argument::AddressOf(handle) => store(storage, &self.handles[&handle].to_le_bytes()),
            Argument::Host(span) => self.memory.address(span) as u64,
            Argument::Values(ref array) => store(storage, &array.bytes),
            Argument::Compound(_, ref fields) => self.compound(fields, storage),
            Argument::Stored(span, most) => {
                let most = most.min(usize::MAX as u64 - 1);
                Some(self.memory.word(span)).filter(|&it| it <= most).unwrap_or(0)
            }
            Argument::Divisor(of, limit) => {
                let limit = self.memory.word(limit).min(of as u64);
                (1..=limit).rfind(|&width| (of as u64).is_multiple_of(width)).unwrap_or(1)
            }
            Argument::Destructor => on_destroyed as *const () as u64,
            Argument::StoreStatus => store_status as *const () as u64,
            Argument::StoreOrder => store_order as *const () as u64,
            Argument::DestructorData(block) => self.memory.share(block) as u64,
        }
    }

    /// Lays the fields out as C does: each at a multiple of its size.
    fn compound(&self, fields: &[Field], storage: &mut Storage) -> u64 {
        let mut bytes = Vec::new();
        for (_, size, argument) in fields {
            bytes.resize(bytes.len().next_multiple_of(*size), 0);
            bytes.extend(&self.value(argument, storage).to_le_bytes()[..*size]);
        }
        store(storage, &bytes)
    }
}

/// Returns the status or the pointer, or `None` if the loader or the platform lacks the function.
///
/// # Safety
///
/// Each word must be a valid value of its parameter.
unsafe fn invoke(function: &Function, platform: u64, words: &[u64]) -> Option<u64> {
    type Word = usize;
    #[rustfmt::skip]
    type Extension = unsafe extern "C" fn(
        Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
    ) -> Word;

    let opencl = cl3::load_library().as_ref().expect("the device came from this library");
    if let Some(invoke) = function.invoke {
        // SAFETY: the caller's promise.
        return unsafe { invoke(opencl, words) };
    }
    let name = CString::new(function.name).ok()?;
    let address = opencl.clGetExtensionFunctionAddressForPlatform(platform as _, name.as_ptr())?;
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] =
        from_fn(|at| words.get(at).map_or(0, |&it| it as Word));
    // SAFETY: each parameter is a pointer, a `size_t` or a `cl_uint`, so it takes one word on a
    // 32-bit machine too. A C function ignores the words after its own.
    let returned = unsafe {
        std::mem::transmute::<*mut c_void, Option<Extension>>(address)?(
            a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p,
        )
    };
    Some(returned as u64)
}
