//! The `match` of a new overlay or rule.

use std::collections::BTreeSet;

use crate::device::DeviceIdentity;
use crate::plan::oldest_and_later;
use crate::report::overlay::{literal, one_or_list, string};

/// The keys that match `devices` under these builds of their drivers, and later ones.
pub fn match_keys(devices: &[&DeviceIdentity]) -> Vec<String> {
    let key = |key, glob: fn(&DeviceIdentity) -> String| {
        let globs = BTreeSet::from_iter(devices.iter().map(|device| glob(device)));
        format!("{key} = {}", one_or_list(&Vec::from_iter(globs)))
    };
    let mut keys =
        vec![key("platform", |device| literal(&device.platform)), key("device", device_glob)];
    // The versions of different platforms do not compare.
    if devices.iter().all(|device| device.platform == devices[0].platform) {
        keys.extend(
            oldest_and_later(devices.iter().map(|it| &*it.driver))
                .map(|it| format!("driver = {}", string(&it))),
        );
    }
    keys
}

fn device_glob(device: &DeviceIdentity) -> String {
    let (before, after) = device.name.trim().split_once(device.model()).unwrap_or_default();
    let [before, after] =
        [(before, "*"), (after, " (*")].map(|(part, glob)| if part.is_empty() { "" } else { glob });
    format!("{before}{}{after}", literal(device.model()))
}
