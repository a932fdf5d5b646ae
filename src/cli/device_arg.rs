//! Which device a command uses.

use std::path::Path;

use super::default_device::by_environment;
use super::device_names::{list, none_fits, title};
use super::remote_arg::RemoteArg;
use super::status::{CliError, Exit};
use crate::device::Device;
use crate::plan::bounds;
use crate::run::{Launcher, RunError};
use crate::text::{self, visible};

const HOW_TO_GET_ONE: &str = "\
Install your vendor's OpenCL driver and an OpenCL loader. To try cltest on the CPU, PoCL will do:
    sudo apt install ocl-icd-libopencl1 pocl-opencl-icd    # Debian, Ubuntu
    sudo dnf install ocl-icd pocl                          # Fedora";

const ON_A_BOARD: &str = "\
Variables that are set here do not reach it. To name its OpenCL library:
    --remote 'ssh board OPENCL_DYLIB_PATH=/usr/lib/libmali.so ./cltest'";

#[derive(Clone, Debug, clap::Args)]
pub struct DeviceArg {
    /// An index from `cltest devices`, or part of a device's or platform's name
    ///
    /// Commands that run no case also take a FILE.json saved from `cltest devices --json`.
    /// Without this, CL_PLATFORM_INDEX, CL_DEVICE_INDEX and CL_DEVICE_TYPE choose; without
    /// those, the first GPU with image support, else the first device with it.
    #[arg(long, value_name = "INDEX|TEXT")]
    pub device: Option<String>,
    #[command(flatten)]
    pub remote: RemoteArg,
}

/// A device to run cases on.
pub struct OpenedDevice {
    pub device: Device,
    /// Holds the worker that found the device.
    pub launcher: Launcher,
    /// A value of `--device` that picks it again.
    pub name: String,
}

impl DeviceArg {
    /// The capabilities of the device: a real one, or one saved to a file.
    pub fn describe(&self) -> Result<Device, CliError> {
        match self.file() {
            Some(path) => saved(path),
            None => Ok(self.open(false)?.device),
        }
    }

    /// Like [`Self::describe`], but only if `--device` or `--remote` was given; otherwise no driver is loaded.
    pub fn describe_if_given(&self) -> Result<Option<Device>, CliError> {
        (self.device.is_some() || self.remote.is_given()).then(|| self.describe()).transpose()
    }

    /// A real device with image support.
    pub fn open(&self, trace: bool) -> Result<OpenedDevice, CliError> {
        let (devices, launcher) = self.real_devices(trace)?;
        let index = self.choose(&devices)?;
        let device = devices[index].clone();
        if !device.image_support {
            let message = format!("this device has no image support:{}", list(&devices, [index]));
            return Err(Exit::Unusable.because(message));
        }
        // Prefer a name, since an index may mean another device on another machine or install.
        let unique = |text: &&String| !text.starts_with('-') && named(&devices, text) == [index];
        let name = [&device.platform, &device.name].into_iter().find(unique).cloned();
        Ok(OpenedDevice { device, launcher, name: name.unwrap_or(index.to_string()) })
    }

    /// Every device on the machine; at least one.
    pub fn real_devices(&self, trace: bool) -> Result<(Vec<Device>, Launcher), CliError> {
        if self.file().is_some() {
            let message = "this command needs a real device; --device FILE.json is for list, \
                           render and check";
            return Err(Exit::BadInput.because(message));
        }
        let mut launcher = Launcher::new(self.remote.remote()?, trace)?;
        let why = match launcher.devices() {
            Ok(devices) if !devices.is_empty() => return Ok((devices, launcher)),
            Ok(_) => String::new(),
            Err(RunError::Unusable(why)) => format!(": {why}"),
            Err(error) => return Err(error.into()),
        };
        Err(Exit::Unusable.because(match launcher.is_remote() {
            true => format!(
                "no OpenCL device on the board {}{why}\n{ON_A_BOARD}",
                visible(&launcher.machine.to_string())
            ),
            false if cfg!(windows) => {
                format!("no OpenCL device{why}\nInstall your vendor's driver.")
            }
            false => format!("no OpenCL device{why}\n{HOW_TO_GET_ONE}"),
        }))
    }

    /// The index of the device that `--device`, the environment or the default picks.
    pub fn choose(&self, devices: &[Device]) -> Result<usize, CliError> {
        let Some(text) = self.device.as_deref().map(str::trim) else {
            return by_environment(devices);
        };
        let found = match text.parse() {
            Ok(index) => Vec::from_iter((index < devices.len()).then_some(index)),
            Err(_) => named(devices, text),
        };
        match found[..] {
            [] => Err(none_fits(devices, &format!("--device {text:?}"))),
            [first, ..] if found.iter().all(|&i| title(&devices[i]) == title(&devices[first])) => {
                Ok(first)
            }
            _ => Err(Exit::BadInput.because(format!(
                "--device {text:?} fits several devices; give an index:{}",
                list(devices, found)
            ))),
        }
    }

    fn file(&self) -> Option<&Path> {
        self.device.as_deref().filter(|text| text.to_lowercase().ends_with(".json")).map(Path::new)
    }
}

/// The devices whose name or platform is `text`, or else those where it contains `text`.
fn named(devices: &[Device], text: &str) -> Vec<usize> {
    let text = text.to_lowercase();
    let having = |fits: &dyn Fn(&str) -> bool| -> Vec<usize> {
        let names = |index: usize| [&devices[index].name, &devices[index].platform];
        let is_named = |&index: &usize| names(index).iter().any(|name| fits(&name.to_lowercase()));
        (0..devices.len()).filter(is_named).collect()
    };
    let exact = having(&|name| name == text);
    if exact.is_empty() { having(&|name| name.contains(&text)) } else { exact }
}

fn saved(path: &Path) -> Result<Device, CliError> {
    let bad = |why: &dyn std::fmt::Display| {
        let hint = "save one with `cltest devices --json --device N`";
        Exit::BadInput.because(visible(&format!("no device in {}: {why}; {hint}", path.display())))
    };
    let json = text::read(path, bounds::DEVICE_BYTES).map_err(|error| bad(&error))?;
    let devices: Vec<Device> = match json.trim_start().starts_with('{') {
        true => serde_json::from_str(&json).map(|device| vec![device]),
        false => serde_json::from_str(&json),
    }
    .map_err(|error| bad(&error))?;
    let index = match devices.len() {
        0 => return Err(bad(&"the list is empty")),
        1 => 0,
        _ => by_environment(&devices)?,
    };
    Ok(devices[index].clone())
}
