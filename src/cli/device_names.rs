//! Devices as messages name them.

use super::status::{CliError, Exit};
use crate::device::Device;
use crate::text::visible;

pub fn none_fits(devices: &[Device], request: &str) -> CliError {
    let all = list(devices, 0..devices.len());
    Exit::Unusable.because(format!("no device fits {request}; the devices are:{all}"))
}

pub fn list(devices: &[Device], indices: impl IntoIterator<Item = usize>) -> String {
    indices.into_iter().map(|index| format!("\n  {index}: {}", title(&devices[index]))).collect()
}

pub fn title(device: &Device) -> String {
    visible(&format!("{} ({}, driver {})", device.name, device.platform, device.driver))
}
