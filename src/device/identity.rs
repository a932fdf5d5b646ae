//! What tells one device and driver from another: what results record, and what overlays match.

use serde::{Deserialize, Serialize};

words! {
    pub enum DeviceType { Gpu, Cpu, Accelerator, Custom }
}

const POCL: &str = "Portable Computing Language";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceIdentity {
    pub platform: String,
    pub name: String,
    /// `CL_DRIVER_VERSION`, whole.
    pub driver: String,
    /// Results of release 0.1 lack this and the fields below.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device_type: Option<DeviceType>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extensions: Option<Vec<String>>,
}

impl DeviceIdentity {
    /// The name without the parts that change from build to build of a driver. PoCL puts the names
    /// of its backend and of LLVM's target first, and Mesa puts versions last, in parentheses.
    pub fn model(&self) -> &str {
        let mut name = self.name.trim();
        let is_backend =
            |word: &str| word.chars().all(|it| it.is_ascii_alphanumeric() && !it.is_uppercase());
        while self.platform == POCL
            && let Some((_, rest)) = name.split_once('-').filter(|(word, _)| is_backend(word))
        {
            name = rest;
        }
        let has_version = |text: &str| {
            let mut triples = text.as_bytes().windows(3);
            triples.any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit())
        };
        name.split_once(" (")
            .filter(|(_, rest)| rest.ends_with(')') && has_version(rest))
            .map_or(name, |it| it.0)
    }

    /// Equal for one device under any build of its driver.
    pub fn hardware(&self) -> (&str, &str) {
        (&self.platform, self.model())
    }

    /// Whether the device and the driver's version are the same.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.platform, &self.name, &self.driver) == (&other.platform, &other.name, &other.driver)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_the_same_in_every_build() {
        for (platform, name, model) in [
            (POCL, "pthread-skylake-avx512-Intel(R) Xeon(R) W-2245", "Intel(R) Xeon(R) W-2245"),
            (POCL, "cpu-znver3-AMD EPYC 7B13 64-Core Processor", "AMD EPYC 7B13 64-Core Processor"),
            ("rusticl", "llvmpipe (LLVM 15.0.6, 256 bits)", "llvmpipe"),
            ("rusticl", "AMD Radeon RX 6800 (radeonsi, navi21, DRM 3.49)", "AMD Radeon RX 6800"),
            ("rusticl", "Mali-G610 (Panfrost)", "Mali-G610 (Panfrost)"),
            ("AMD", "gfx90a-xnack", "gfx90a-xnack"),
        ] {
            let device = DeviceIdentity {
                platform: platform.into(),
                name: name.into(),
                ..Default::default()
            };
            assert_eq!(device.model(), model);
        }
    }
}
