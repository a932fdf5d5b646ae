//! A context and its programs, shared by a worker's threads.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};

use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device as ClDevice};
use opencl3::error_codes::ClError;
use opencl3::program::Program;

use super::{Called, Lane, Unusable, named, probe};
use crate::kernel::Source;
use crate::ops::Setting;
use crate::ops::command::DriverError;

/// The context for a device. It is made once, since some drivers take a quarter of a second.
pub(super) fn context(device: ClDevice) -> Called<Arc<Context>> {
    static CONTEXTS: Mutex<Vec<Arc<Context>>> = Mutex::new(Vec::new());
    let mut contexts = CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(context) = contexts.iter().find(|context| context.default_device() == device.id()) {
        return Ok(Arc::clone(context));
    }
    let context = Arc::new(named("clCreateContext", Context::from_device(&device))?);
    contexts.push(Arc::clone(&context));
    Ok(context)
}

/// Empties a cache of programs or kernels that is full. Cases come grouped by kernel, so little
/// is built twice.
pub(super) fn make_room<T>(cache: &mut HashMap<Source, T>, wanted: &Source) {
    const MOST_KEPT: usize = 32;
    if cache.len() >= MOST_KEPT && !cache.contains_key(wanted) {
        cache.clear();
    }
}

/// A program that one thread builds while others that need it wait.
type Slot = Arc<Mutex<Option<Arc<Program>>>>;

pub struct Session {
    pub(super) setting: Setting,
    pub(super) context: Arc<Context>,
    trace: bool,
    programs: Mutex<HashMap<Source, Slot>>,
}

impl Session {
    /// With `trace`, each OpenCL call is logged to standard error before it is made.
    pub fn open(setting: Setting, trace: bool) -> Result<Self, Unusable> {
        let wanted = &setting.device;
        let platform = probe::platforms()?.get(wanted.platform_index).copied();
        let id = platform.and_then(|platform| {
            platform.get_devices(CL_DEVICE_TYPE_ALL).ok()?.get(wanted.device_index).copied()
        });
        let id = id.ok_or_else(|| Unusable(format!("{} has gone", wanted.name)))?;
        Ok(Self {
            context: context(ClDevice::new(id))?,
            setting,
            trace,
            programs: Mutex::default(),
        })
    }

    /// A queue and scratch memory for one thread.
    pub fn lane(&self) -> Result<Lane<'_>, Unusable> {
        Ok(Lane::new(self)?)
    }

    /// Makes one OpenCL call.
    pub(super) fn call<T, E: Into<ClError>>(
        &self,
        name: &'static str,
        detail: &dyn Debug,
        call: impl FnOnce() -> Result<T, E>,
    ) -> Called<T> {
        if self.trace {
            eprintln!("{name} {detail:?}");
        }
        named(name, call())
    }

    /// Builds a program once. A build that failed is tried again, so it costs one case alone.
    pub(super) fn program(&self, source: &Source) -> Called<Arc<Program>> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        make_room(&mut programs, source);
        let slot = Arc::clone(programs.entry(source.clone()).or_default());
        drop(programs);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(program) = &*slot {
            return Ok(Arc::clone(program));
        }
        let mut program = self.call("clCreateProgramWithSource", source, || {
            Program::create_from_source(&self.context, &source.text)
        })?;
        let device = self.context.default_device();
        if let Err(error) =
            self.call("clBuildProgram", source, || program.build(&[device], &source.options))
        {
            let log = cl3::program::get_program_build_data(
                program.get(),
                device,
                cl3::program::CL_PROGRAM_BUILD_LOG,
            );
            let log = String::from_utf8_lossy(&log.unwrap_or_default()).replace('\0', "");
            return Err(DriverError { log: Some(log), ..error });
        }
        Ok(Arc::clone(slot.insert(Arc::new(program))))
    }
}
