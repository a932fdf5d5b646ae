//! The device that a command uses without `--device`.

use std::env;

use super::device_names::none_fits;
use super::status::{CliError, Exit};
use crate::device::{Device, DeviceType};

/// Chooses by the environment variables of the Khronos CTS. As there, the device's index counts
/// within its platform and type.
pub fn by_environment(devices: &[Device]) -> Result<usize, CliError> {
    let mut given = Vec::new();
    let platform = variable("CL_PLATFORM_INDEX", "a number", &mut given, |it| it.parse().ok())?;
    let position = variable("CL_DEVICE_INDEX", "a number", &mut given, |it| it.parse().ok())?;
    let kinds = "all, default, gpu, cpu, accelerator or custom";
    let kind = variable("CL_DEVICE_TYPE", kinds, &mut given, DeviceTypeFilter::parse)?
        .unwrap_or(DeviceTypeFilter::All);

    let platform: Option<usize> = platform.or(position.map(|_| 0));
    let mut fitting = (0..devices.len()).filter(|&index| {
        let device = &devices[index];
        platform.is_none_or(|platform| platform == device.platform_index) && kind.fits(device)
    });
    let chosen = match position {
        Some(position) => fitting.nth(position),
        None => preferred(devices, fitting),
    };
    chosen.ok_or_else(|| none_fits(devices, &given.join(" ")))
}

fn variable<T>(
    name: &str,
    expected: &str,
    given: &mut Vec<String>,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, CliError> {
    let value = env::var_os(name).unwrap_or_default().to_string_lossy().trim().to_owned();
    if value.is_empty() {
        return Ok(None);
    }
    given.push(format!("{name}={value}"));
    let bad = || Exit::BadInput.because(format!("{name} is {value:?}, but must be {expected}"));
    parse(&value).map(Some).ok_or_else(bad)
}

/// A value of `CL_DEVICE_TYPE`.
#[derive(Clone, Copy)]
enum DeviceTypeFilter {
    All,
    Default,
    Only(DeviceType),
}

impl DeviceTypeFilter {
    fn parse(text: &str) -> Option<Self> {
        match text.to_lowercase().trim_start_matches("cl_device_type_") {
            "all" => Some(Self::All),
            "default" => Some(Self::Default),
            word => word.parse().ok().map(Self::Only),
        }
    }

    fn fits(self, device: &Device) -> bool {
        match self {
            Self::All => true,
            Self::Default => device.is_default,
            Self::Only(device_type) => device.device_type == device_type,
        }
    }
}

fn preferred(devices: &[Device], among: impl Iterator<Item = usize>) -> Option<usize> {
    among.min_by_key(|&i| (!devices[i].image_support, devices[i].device_type != DeviceType::Gpu))
}
