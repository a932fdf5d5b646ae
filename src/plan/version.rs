//! Driver versions, and requirements on them such as `>=3.1, <8`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

/// The longer signs come first.
const SIGNS: [(&str, &[Ordering]); 8] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
    ("", &[Equal]),
];

#[derive(Clone, Debug)]
struct Comparison {
    accepts: &'static [Ordering],
    parts: Vec<u64>,
    /// Written with `.*`: the driver's further parts do not count.
    open: bool,
}

/// Comparisons that must all hold.
#[derive(Clone, Debug)]
pub struct Requirement(Vec<Comparison>);

impl Requirement {
    pub fn parse(text: &str) -> Option<Self> {
        let comparisons = text.split(',').map(|text| {
            let strip = |&(sign, accepts)| Some((text.trim().strip_prefix::<&str>(sign)?, accepts));
            let (version, accepts) = SIGNS.iter().find_map(strip)?;
            let stem = version.strip_suffix(".*");
            let parts = parse_dotted(stem.unwrap_or(version).trim())?;
            Some(Comparison { accepts, parts, open: stem.is_some() })
        });
        comparisons.collect::<Option<_>>().map(Self)
    }

    /// Whether the version in `CL_DRIVER_VERSION` meets it. Missing parts are 0.
    pub fn accepts(&self, driver: &str) -> bool {
        let Some(own) = version_in(driver) else { return false };
        self.0.iter().all(|Comparison { accepts, parts, open }| {
            let length = if *open { parts.len() } else { parts.len().max(own.len()) };
            let padded = |parts: &[u64]| [parts, &vec![0; length]].concat()[..length].to_vec();
            accepts.contains(&padded(&own).cmp(&padded(parts)))
        })
    }
}

/// The requirement that accepts the oldest of some `CL_DRIVER_VERSION`s, and every later one. `None`
/// if one has no number.
pub fn oldest_and_later<'a>(drivers: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let oldest = drivers.into_iter().map(version_in).min()??;
    Some(format!(">={}", Vec::from_iter(oldest.iter().map(u64::to_string)).join(".")))
}

fn parse_dotted(text: &str) -> Option<Vec<u64>> {
    text.split('.').map(|part| part.parse().ok()).collect()
}

/// The first dotted number, or else the first number.
fn version_in(driver: &str) -> Option<Vec<u64>> {
    let runs = driver.split(|c: char| !c.is_ascii_digit() && c != '.');
    let numbers = Vec::from_iter(runs.filter_map(|run| parse_dotted(run.trim_matches('.'))));
    numbers.iter().find(|parts| parts.len() > 1).or(numbers.first()).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers_part_by_part() {
        for (requirement, driver, accepted) in [
            (">=3.1, <8", "3.1+debian", true),
            (">=3.1, <8", "8.0", false),
            (">=3.1, <8", "3.0.9", false),
            (">3.9", "3.10", true),
            ("3.1", "3.1.0", true),
            ("= 3.1", "3.1.2", false),
            ("3.1.*", "3.1.2", true),
            ("!=7.*", "7.1", false),
            ("<2", "r32p1 build 1.5", true),
            (">=550", "550", true),
            (">=0", "unknown", false),
        ] {
            let parsed = Requirement::parse(requirement).unwrap();
            assert_eq!(parsed.accepts(driver), accepted, "{requirement} on {driver}");
        }
    }

    #[test]
    fn a_malformed_requirement_is_refused() {
        for text in ["", ">=", "3.", ">=3.1 <8", "~3", "3,", "99999999999999999999"] {
            assert!(Requirement::parse(text).is_none(), "{text}");
        }
    }
}
