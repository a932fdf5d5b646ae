//! Makes a call: works out the value of each argument, and passes them to the driver.

use std::collections::BTreeMap;

use opencl3::error_codes::{CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE};

use super::error::{Called, named};
use super::memory::{HostMemory, on_destroyed};
use crate::command::{Argument, Call, Field, Handle};

/// What the names in a case's commands stand for.
#[derive(Default)]
pub struct Variables {
    pub handles: BTreeMap<Handle, u64>,
    pub memory: HostMemory,
    /// Whether each call is logged to standard error before it is made.
    pub is_traced: bool,
}

/// The memory that a call's pointers lead to, for as long as the call takes.
type Storage = Vec<Vec<u64>>;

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
            eprintln!("{call}{}", call.creates.map_or(String::new(), |it| format!(" -> {it}")));
        }
        let (mut storage, mut status, mut event) = (Storage::new(), CL_SUCCESS, 0_u64);
        let words = Vec::from_iter(call.arguments.iter().map(|argument| match *argument {
            Argument::Status => &raw mut status as u64,
            Argument::AddressOf(handle) if call.event() == Some(handle) => &raw mut event as u64,
            _ => self.value(argument, &mut storage),
        }));
        let opencl = cl3::load_library().as_ref().expect("the device came from this library");
        // SAFETY: handles are alive, host memory is within its block, and all else is in `storage`.
        // A call that is illegal on purpose may still crash the worker, which is then its result.
        let returned = unsafe { (call.function.invoke)(opencl, &words) };
        call.releases.inspect(|handle| _ = self.handles.remove(handle));
        let status = match returned {
            None => DLOPEN_FUNCTION_NOT_AVAILABLE,
            Some(_) if call.creates.is_some() => status,
            Some(returned) => returned as i32,
        };
        named(call.function.name, if status == CL_SUCCESS { Ok(()) } else { Err(status) })?;
        self.handles
            .extend(call.creates.zip(returned).into_iter().chain(call.event().zip(Some(event))));
        self.memory.track(call);
        Ok(())
    }

    /// The value of an argument that needs no storage.
    pub fn number(&self, argument: &Argument) -> u64 {
        self.value(argument, &mut Storage::new())
    }

    fn value(&self, argument: &Argument, storage: &mut Storage) -> u64 {
        match *argument {
            Argument::Null | Argument::Status => 0,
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
                Some(self.memory.word(span)).filter(|&it| it <= most).unwrap_or(0)
            }
            Argument::Divisor(of, limit) => {
                let limit = self.memory.word(limit).min(of as u64);
                (1..=limit).rfind(|&width| (of as u64).is_multiple_of(width)).unwrap_or(1)
            }
            Argument::Destructor => on_destroyed as *const () as u64,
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
