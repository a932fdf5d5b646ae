//! A context and its programs, shared by a worker's threads.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError};

use cl3::program::{CL_PROGRAM_BUILD_LOG, get_program_build_data};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device as ClDevice};

use super::error::{Called, Unusable};
use super::probe;
use crate::command::DriverError;
use crate::device::{Device, DeviceType};
use crate::kernel::Source;

/// A program or a kernel, and the function that releases it.
pub struct Owned(u64, Release);

type Release = unsafe fn(*mut c_void) -> Result<(), i32>;

impl Owned {
    /// # Safety
    ///
    /// The caller gives up a reference to `handle`, which is of the kind that `release` takes.
    pub const unsafe fn new(handle: u64, release: Release) -> Self {
        Self(handle, release)
    }

    pub const fn handle(&self) -> u64 {
        self.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the reference is ours. No case can be blamed for an error here.
        let _ = unsafe { self.1(self.0 as *mut c_void) };
    }
}

/// Empties a cache of programs or kernels that is full. Cases come grouped by kernel, so little
/// is built twice.
pub fn make_room<T>(cache: &mut HashMap<Source, T>) {
    const MOST_KEPT: usize = 32;
    if cache.len() > MOST_KEPT {
        cache.clear();
    }
}

/// A program that one thread builds while others that need it wait.
type Slot = Arc<Mutex<Option<Arc<Owned>>>>;

pub struct Session {
    pub(super) context: Arc<Context>,
    pub(super) is_traced: bool,
    /// The size of a pinned block, on a device that gains from those.
    pub(super) pinned_bytes: Option<usize>,
    programs: Mutex<HashMap<Source, Slot>>,
}

impl Session {
    /// Staging blocks of up to `staging_bytes` are made fast.
    pub fn open(device: &Device, staging_bytes: usize, is_traced: bool) -> Result<Self, Unusable> {
        let platform = probe::platforms()?.get(device.platform_index).copied();
        let id = platform.and_then(|platform| {
            platform.get_devices(CL_DEVICE_TYPE_ALL).ok()?.get(device.device_index).copied()
        });
        let id = id.ok_or_else(|| Unusable(format!("{} has gone", device.name)))?;
        let pinned_bytes = (device.device_type != DeviceType::Cpu).then_some(staging_bytes);
        let context = probe::context(ClDevice::new(id))?;
        Ok(Self { context, is_traced, pinned_bytes, programs: Mutex::default() })
    }

    /// Builds a program once. A build that failed is tried again, so it costs one case alone.
    pub(super) fn program(
        &self,
        source: &Source,
        build: impl FnOnce() -> Called<Owned>,
    ) -> Called<Arc<Owned>> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if !programs.contains_key(source) {
            make_room(&mut programs);
        }
        let slot = Arc::clone(programs.entry(source.clone()).or_default());
        drop(programs);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let program = slot.clone().map_or_else(|| build().map(Arc::new), Ok)?;
        Ok(Arc::clone(slot.insert(program)))
    }

    /// The error of a build, with its log.
    pub(super) fn with_log(&self, program: &Owned, error: DriverError) -> DriverError {
        let (program, device) = (program.0 as *mut c_void, self.context.default_device());
        let log = get_program_build_data(program, device, CL_PROGRAM_BUILD_LOG).unwrap_or_default();
        DriverError { log: Some(String::from_utf8_lossy(&log).replace('\0', "")), ..error }
    }
}
