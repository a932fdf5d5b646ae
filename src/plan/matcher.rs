//! `[match]`: the devices and plans that an overlay or a rule is for.

use std::collections::BTreeSet;

use super::globs::Globs;
use super::node::Node;
use super::problem::{Parsed, Problems};
use super::test::extension;
use super::version::Requirement;
use crate::device::{DeviceIdentity, DeviceType};

words! {
    /// What is matched by a glob.
    pub enum Property { Platform, Device, DeviceType, Profile, DriverText }
}

impl Property {
    pub fn about(self) -> &'static str {
        match self {
            Self::Platform => "the platform's name",
            Self::Device => "the device's name",
            Self::DeviceType => "gpu, cpu, accelerator or custom",
            Self::Profile => "FULL_PROFILE or EMBEDDED_PROFILE",
            Self::DriverText => "the whole of CL_DRIVER_VERSION",
        }
    }

    /// The ways to write the device's value, if that is known.
    fn of(self, device: &DeviceIdentity) -> Option<Vec<String>> {
        match self {
            Self::Platform => Some(vec![device.platform.clone()]),
            Self::Device => Some(vec![device.name.clone()]),
            Self::DeviceType => device.device_type.map(type_names),
            Self::Profile => device.profile.as_deref().map(profile_names),
            Self::DriverText => Some(vec![device.driver.clone()]),
        }
    }

    /// Refuses a glob that no device could match.
    fn read(self, node: &Node) -> Parsed<Globs> {
        let globs = Globs::read(node)?;
        let possible = match self {
            Self::DeviceType => DeviceType::ALL.iter().copied().map(type_names).collect(),
            Self::Profile => vec![profile_names("FULL_PROFILE"), profile_names("EMBEDDED_PROFILE")],
            _ => return Ok(globs),
        };
        if possible.iter().flatten().any(|name| globs.matches(name)) {
            return Ok(globs);
        }
        let names = Vec::from_iter(possible.iter().map(|names| names[0].as_str())).join(", ");
        Err(node.site.problem("no device can match this").help(format!("the choices are {names}")))
    }
}

fn type_names(device_type: DeviceType) -> Vec<String> {
    vec![device_type.to_string(), format!("cl_device_type_{device_type}")]
}

fn profile_names(profile: &str) -> Vec<String> {
    vec![profile.to_owned(), profile.trim_end_matches("_PROFILE").to_owned()]
}

/// Every part that is given must fit.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    properties: Vec<(Property, Globs)>,
    driver: Option<Requirement>,
    extensions: Vec<String>,
    plans: Option<Globs>,
}

impl Matcher {
    pub fn read(node: &Node) -> Parsed<Self> {
        let mut problems = Problems::default();
        let keys =
            Property::ALL.iter().map(|own| own.name()).chain(["driver", "extension", "plans"]);
        let fields = node.fields(&Vec::from_iter(keys), &mut problems);
        let properties = Vec::from_iter(Property::ALL.iter().filter_map(|&own| {
            Some((own, fields.read(own.name(), &mut problems, |node| own.read(node))?))
        }));
        let driver = fields.read("driver", &mut problems, |node| {
            Requirement::parse(node.text()?).ok_or_else(|| {
                let problem = node.expected("versions such as \">=3.1, <8\" or \"7.*\"");
                problem.help("`driver_text` takes a glob for the whole string")
            })
        });
        let extensions = fields.read("extension", &mut problems, |node| node.each(extension));
        let plans = fields.read("plans", &mut problems, Globs::read);
        problems.or(Self { properties, driver, extensions: extensions.unwrap_or_default(), plans })
    }

    /// Without a device, only a matcher that asks nothing of one fits. Nor does one fit that asks
    /// for more than is known of the device.
    pub fn fits_device(&self, device: Option<&DeviceIdentity>) -> bool {
        match device {
            Some(device) => self.checks(device).all(|(_, fits)| fits == Some(true)),
            None => {
                self.properties.is_empty() && self.driver.is_none() && self.extensions.is_empty()
            }
        }
    }

    /// The first key that is known not to fit the device.
    pub fn misfit(&self, device: &DeviceIdentity) -> Option<&'static str> {
        self.checks(device).find(|(_, fits)| *fits == Some(false)).map(|(key, _)| key)
    }

    /// Each key that asks something of the device, and whether it fits, if that is known.
    fn checks(
        &self,
        device: &DeviceIdentity,
    ) -> impl Iterator<Item = (&'static str, Option<bool>)> {
        let properties = self.properties.iter().map(|(property, globs)| {
            let fits = |texts: Vec<String>| texts.iter().any(|text| globs.matches(text.trim()));
            (property.name(), property.of(device).map(fits))
        });
        let driver = self.driver.iter().map(|it| ("driver", Some(it.accepts(&device.driver))));
        let extensions = self.extensions.iter().map(|name| {
            let has = |all: &Vec<String>| all.iter().any(|own| own.eq_ignore_ascii_case(name));
            ("extension", device.extensions.as_ref().map(has))
        });
        properties.chain(driver).chain(extensions)
    }

    /// The globs for the names of platforms, and those for the names of devices.
    fn names(&self) -> impl Iterator<Item = &(Property, Globs)> {
        self.properties
            .iter()
            .filter(|(property, _)| matches!(property, Property::Platform | Property::Device))
    }

    /// Whether it names a platform or a device, and no list of them.
    pub fn names_one_device(&self) -> bool {
        self.names().next().is_some() && self.names().all(|(_, globs)| globs.patterns().len() == 1)
    }

    /// Whether each platform and device that it names is among `devices`.
    pub fn names_only(&self, devices: &[&DeviceIdentity]) -> bool {
        self.names().all(|(property, globs)| {
            let names = devices.iter().filter_map(|device| property.of(device)).flatten();
            let matched =
                names.flat_map(|name| Vec::from_iter(globs.matching(&name.trim().to_lowercase())));
            BTreeSet::from_iter(matched).len() == globs.patterns().len()
        })
    }

    pub fn names_plans(&self) -> bool {
        self.plans.is_some()
    }

    pub fn fits_plan(&self, plan: &str) -> bool {
        self.plans.as_ref().is_none_or(|plans| plans.matches(plan))
    }
}
