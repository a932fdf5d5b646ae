//! `cltest devices`.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::device_arg::DeviceArg;
use super::device_names::title;
use super::output;
use super::status::{CommandResult, Exit};
use crate::device::{Device, FormatCodes};
use crate::reference::{ImageType, Usage};
use crate::text::visible;

/// Lists the OpenCL devices and what they can do with images
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cltest devices
  cltest devices --formats --device nvidia
  cltest devices --json --device 1 > board.json    # for `cltest list --device board.json`")]
pub struct DevicesArgs {
    #[command(flatten)]
    device: DeviceArg,
    /// Also lists the image formats
    #[arg(long)]
    formats: bool,
    /// Prints every capability as JSON
    #[arg(long)]
    json: bool,
}

impl DevicesArgs {
    pub fn run(self) -> CommandResult {
        let (devices, _) = self.device.real_devices(false)?;
        let chosen = self.device.choose(&devices);
        let (shown, marked) = match self.device.device {
            Some(_) => (chosen.map(|index| index..index + 1)?, None),
            None => (0..devices.len(), chosen.ok()),
        };
        if self.json {
            output::stream(|out| {
                serde_json::to_writer_pretty(&mut *out, &devices[shown])?;
                writeln!(out)
            })?;
            return Ok(Exit::AsExpected);
        }
        for index in shown {
            let device = &devices[index];
            let mark = if marked == Some(index) { "  [default]" } else { "" };
            let formats = if self.formats { formats(device) } else { String::new() };
            output::print(&format!(
                "{index}: {}{mark}\n{}{formats}",
                title(device),
                facts(device)
            ))?;
        }
        Ok(Exit::AsExpected)
    }
}

fn facts(device: &Device) -> String {
    let Device { platform_index, device_index, device_type, version: [major, minor], .. } = device;
    let profile = visible(&device.profile);
    let identity = format!(
        "   {device_type}, OpenCL {major}.{minor}, {profile}; \
         platform {platform_index}, device {device_index}\n"
    );
    if !device.image_support {
        return identity + "   no image support\n";
    }
    let ([width, height], [x, y, z]) = (device.limits.image2d, device.limits.image3d);
    let (layers, pixels) = (device.limits.layers, device.limits.buffer_pixels);
    let formats = device.formats(ImageType::D2, Usage::ReadOnly).len();
    let is_about_images = |name: &&String| ["image", "fp16"].iter().any(|word| name.contains(word));
    let extensions: Vec<_> = device.extensions.iter().filter(is_about_images).cloned().collect();
    format!(
        "{identity}   up to {width}x{height}, {x}x{y}x{z}, {layers} layers, {pixels} buffer pixels; \
         {formats} formats for 2d reads\n   extensions: {}\n",
        visible(&extensions.join(" "))
    )
}

/// The format lists, each once under all the image types and usages that share it.
fn formats(device: &Device) -> String {
    let mut lists: Vec<(String, BTreeMap<Usage, Vec<&str>>)> = Vec::new();
    for (image, by_usage) in &device.formats {
        for (&usage, listed) in by_usage {
            let list = by_order(listed);
            let position = lists.iter().position(|(own, _)| *own == list).unwrap_or_else(|| {
                lists.push((list, BTreeMap::new()));
                lists.len() - 1
            });
            lists[position].1.entry(usage).or_default().push(image.name());
        }
    }
    let mut text = String::new();
    for (list, users) in lists {
        text.push('\n');
        for (usage, images) in users {
            let _ = writeln!(text, "   {usage}: {}", images.join(" "));
        }
        text += if list.is_empty() { "     no formats\n" } else { &list };
    }
    text
}

fn by_order(listed: &[FormatCodes]) -> String {
    let mut types: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut listed = listed.to_vec();
    listed.sort();
    for codes in listed {
        let (order, ty) = match codes.named() {
            Some(format) => (format.order.to_string(), format.ty.to_string()),
            None => (format!("{:#x}", codes.0), format!("{:#x}", codes.1)),
        };
        types.entry(order).or_default().push(ty);
    }
    types.iter().map(|(order, types)| format!("     {order:<10} {}\n", types.join(" "))).collect()
}
