//! Runs the Khronos CTS's `test_image_streams`, and counts from its trace what it covered.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::Fallible;
use crate::harness::{Case, Harness};
use crate::measure::{self, ResourceUsage};

/// A format with a way to read or write it, in the words of a plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Combination {
    is_over_buffer: bool,
    is_read_write: bool,
    order: String,
    ty: String,
    /// The filter, the addressing and the coordinates; nothing for a write.
    sampler: Option<[String; 3]>,
}

impl Combination {
    fn of(case: &Case) -> Self {
        let axis = |name, default: &str| case.axis(name).unwrap_or(default).to_owned();
        let sampler =
            [axis("filter", "nearest"), axis("addressing", "none"), axis("coords", "int")];
        Self {
            is_over_buffer: case.axis("image") == Some("2d_buffer"),
            is_read_write: case.axis("access") == Some("read_write"),
            order: axis("order", ""),
            ty: axis("type", ""),
            sampler: (case.axis("op") == Some("read")).then_some(sampler),
        }
    }

    /// The operation and filter.
    fn kind(&self) -> String {
        self.sampler.as_ref().map_or("write".into(), |[filter, ..]| format!("read, {filter}"))
    }
}

#[derive(Default)]
pub struct Coverage {
    samples: BTreeMap<Combination, u64>,
    /// The CTS's own count of what passed or failed.
    pub summary: String,
}

pub fn measure(
    harness: &Harness,
    program: &Path,
    test: &str,
    format: &[String],
) -> Fallible<(ResourceUsage, Coverage)> {
    let log = harness.folder.path().join("cts.log");
    let mut command = Command::new(program);
    command.args([test, "debug_trace"]).args(format).stdout(File::create(&log)?);
    command.env("CL_PLATFORM_INDEX", harness.device.platform_index.to_string());
    command.env("CL_DEVICE_INDEX", harness.device.device_index.to_string());
    let usage = measure::cold(command.env("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_ALL"))?;
    let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
    let coverage = Coverage::read(&log);
    if coverage.summary.is_empty() || !log.contains(&harness.device.name) {
        return Err(
            format!("the CTS did not finish on {}: {}", harness.device.name, usage.status).into()
        );
    }
    Ok((usage, coverage))
}

impl Coverage {
    /// Each "results read" in the trace is one sample for every texel of the latest size.
    fn read(log: &str) -> Self {
        let (mut coverage, mut now) = (Self::default(), Combination::default());
        let (mut coords, mut texels, mut is_announced) = (String::new(), 0, false);
        for line in log.to_lowercase().replace("cl_", "").lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["----", "supported", ..] => now.is_read_write = line.contains("read_write"),
                ["testing", .., "from", "buffer"] => is_announced = true,
                ["read_image" | "write_image", kind, ..] => {
                    let kind = kind.replace("(integer", "int").replace("(unnormalized", "float");
                    coords = kind.replace('(', "");
                    now.is_over_buffer = is_announced;
                }
                [order, ty, _, ref sampler @ ..] if order.starts_with('[') => {
                    (now.order, now.ty) = (order[1..].into(), ty.into());
                    now.sampler = match *sampler {
                        [_, filter, _, addressing, ..] => Some([
                            filter.replace("filter_", ""),
                            addressing.replace("address_", ""),
                            coords.clone(),
                        ]),
                        _ => None,
                    };
                }
                ["at", "size", size, ..] => {
                    texels = size.split(',').map(|length| length.parse().unwrap_or(0)).product();
                }
                ["results", "read"] => *coverage.samples.entry(now.clone()).or_default() += texels,
                [.., "sub-tests."] => coverage.summary = line.into(),
                _ => {}
            }
            // A pass over plain images always opens with a list of formats.
            is_announced &= !line.starts_with("---- supported");
        }
        coverage
    }

    /// Prints both programs' counts. Fails unless `cases` cover every combination of the CTS's,
    /// with at least as many samples for each operation and filter.
    pub fn check_covered_by(&self, cases: &[Case]) -> Fallible {
        let mut counts: BTreeMap<String, [u64; 2]> = BTreeMap::new();
        for (combination, samples) in &self.samples {
            counts.entry(combination.kind()).or_default()[0] += samples;
        }
        for case in cases {
            counts.entry(Combination::of(case).kind()).or_default()[1] += case.samples;
        }
        let ours: BTreeSet<_> =
            cases.iter().filter(|case| case.samples > 0).map(Combination::of).collect();
        println!("  {:16}{:>12}{:>12}", "samples", "CTS", "cltest");
        for (kind, [theirs, ours]) in &counts {
            println!("  {kind:16}{theirs:12}{ours:12}");
        }
        println!("  {:16}{:12}{:12}", "combinations", self.samples.len(), ours.len());

        if let Some(missing) = self.samples.keys().find(|&theirs| !ours.contains(theirs)) {
            return Err(format!("not a fair comparison: the plan lacks {missing:?}").into());
        }
        match counts.iter().find(|(_, [theirs, ours])| ours < theirs) {
            Some((kind, _)) => Err(format!("not a fair comparison: too few of {kind}").into()),
            None => Ok(()),
        }
    }
}
