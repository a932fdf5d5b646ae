//! `[match]`: the devices and plans that an overlay or a rule is for.

use super::globs::Globs;
use super::node::Node;
use super::problem::{Parsed, Problems};
use super::test::extension;
use super::version::Requirement;
use crate::device::{Device, DeviceType};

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

    /// The ways to write the device's value.
    fn of(self, device: &Device) -> Vec<String> {
        match self {
            Self::Platform => vec![device.platform.clone()],
            Self::Device => vec![device.name.clone()],
            Self::DeviceType => type_names(device.device_type),
            Self::Profile => profile_names(&device.profile),
            Self::DriverText => vec![device.driver.clone()],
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

    /// Without a device, only a matcher that asks nothing of one fits.
    pub fn fits_device(&self, device: Option<&Device>) -> bool {
        let Some(device) = device else {
            return self.properties.is_empty()
                && self.driver.is_none()
                && self.extensions.is_empty();
        };
        let fits = |(property, globs): &(Property, Globs)| {
            property.of(device).iter().any(|text| globs.matches(text.trim()))
        };
        let has =
            |name: &String| device.extensions.iter().any(|own| own.eq_ignore_ascii_case(name));
        self.properties.iter().all(fits)
            && self.driver.as_ref().is_none_or(|driver| driver.accepts(&device.driver))
            && self.extensions.iter().all(has)
    }

    pub fn names_plans(&self) -> bool {
        self.plans.is_some()
    }

    pub fn fits_plan(&self, plan: &str) -> bool {
        self.plans.as_ref().is_none_or(|plans| plans.matches(plan))
    }
}
