//! A context and its programs, shared by a worker's threads.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError};

use cl3::program::{CL_PROGRAM_BUILD_LOG, get_program_build_data};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device as ClDevice};

use super::error::Unusable;
use super::pages::SpareMemory;
use super::probe;
use crate::command::CommandError;
use crate::device::Device;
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

/// Programs or kernels by their source. When it is full, the one that was used longest ago goes.
pub struct SourceCache<T> {
    entries: HashMap<Source, (T, u64)>,
    uses: u64,
}

impl<T> Default for SourceCache<T> {
    fn default() -> Self {
        Self { entries: HashMap::new(), uses: 0 }
    }
}

impl<T> SourceCache<T> {
    /// Single operations come grouped by kernel, but sequences go back and forth among about this many.
    const MOST_KEPT: usize = 128;

    pub fn get(&mut self, source: &Source) -> Option<&T> {
        let (value, used) = self.entries.get_mut(source)?;
        self.uses += 1;
        *used = self.uses;
        Some(value)
    }

    pub fn insert(&mut self, source: &Source, value: T) {
        self.entries.insert(source.clone(), (value, self.uses));
    }

    pub fn trim(&mut self) {
        while self.entries.len() > Self::MOST_KEPT {
            let oldest = self.entries.values().map(|&(_, used)| used).min();
            self.entries.retain(|_, (_, used)| Some(*used) != oldest);
        }
    }
}

/// A program that one thread builds while others that need it wait.
type Slot = Arc<Mutex<Option<Arc<Owned>>>>;

pub struct Session {
    pub(super) context: Arc<Context>,
    pub(super) platform: u64,
    pub(super) is_traced: bool,
    pub(super) spare: Arc<SpareMemory>,
    programs: Mutex<SourceCache<Slot>>,
}

impl Session {
    /// It keeps up to `spare_bytes` of free host memory.
    pub fn open(device: &Device, spare_bytes: usize, is_traced: bool) -> Result<Self, Unusable> {
        let platform = probe::platforms()?.get(device.platform_index).copied();
        let id = platform.and_then(|platform| {
            platform.get_devices(CL_DEVICE_TYPE_ALL).ok()?.get(device.device_index).copied()
        });
        // After a reboot, another device may be in its place.
        let is_same = |found: ClDevice| {
            found.name().unwrap_or_default().trim() == device.name
                && found.driver_version().unwrap_or_default() == device.driver
        };
        let id = id
            .filter(|&id| is_same(ClDevice::new(id)))
            .ok_or_else(|| Unusable(format!("{} has gone", device.name)))?;
        let spare = Arc::new(SpareMemory::new(spare_bytes));
        let context = probe::context(ClDevice::new(id))?;
        let platform = platform.map_or(0, |platform| platform.id() as u64);
        Ok(Self { context, platform, is_traced, spare, programs: Mutex::default() })
    }

    /// Builds a program once. A build that failed is tried again, so it costs one case alone.
    pub(super) fn program(
        &self,
        source: &Source,
        build: impl FnOnce() -> Result<Owned, CommandError>,
    ) -> Result<Arc<Owned>, CommandError> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = programs.get(source).cloned().unwrap_or_else(|| {
            let slot = Slot::default();
            programs.trim();
            programs.insert(source, Arc::clone(&slot));
            slot
        });
        drop(programs);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let program = slot.clone().map_or_else(|| build().map(Arc::new), Ok)?;
        Ok(Arc::clone(slot.insert(program)))
    }

    pub(super) fn build_log(&self, program: u64) -> String {
        let (program, device) = (program as *mut c_void, self.context.default_device());
        let log = get_program_build_data(program, device, CL_PROGRAM_BUILD_LOG).unwrap_or_default();
        String::from_utf8_lossy(&log).replace('\0', "")
    }
}
