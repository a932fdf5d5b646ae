//! `cltest check`.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};

use super::device::DeviceArg;
use super::output;
use super::selection::SelectionArgs;
use super::status::{Ending, Refusal, Status};
use crate::case::{Cases, check_tests};
use crate::device::Device;
use crate::kernel;
use crate::plan::{self, Parsed, Problems};
use crate::run::printable;

/// Validates plans, overlays and templates, and counts each test's cases
///
/// It needs no driver: without --device, `all` is every legal format. A file with [match] or
/// [[rule]] is taken for an overlay; name any other overlay with --overlay.
#[derive(Debug, clap::Args)]
#[command(
    mut_arg("plans", |files| files.value_name("FILE").help("A plan, overlay or template, or builtin:NAME")),
    after_help = "\
Examples:
  cltest check my.toml
  cltest check plans/*.toml plans/vendors/*.toml
  cltest check builtin:full --overlay acme.toml --device board.json"
)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    device: DeviceArg,
}

impl Args {
    pub fn run(self) -> Ending {
        let mut selection = self.selection;
        let is_template = |file: &mut String| file.ends_with(".j2") || file.ends_with(".cl");
        let templates = Vec::from_iter(selection.plans.extract_if(.., is_template));
        selection.overlays.extend(selection.plans.extract_if(.., |file| plan::is_overlay(file)));

        let mut problems = Problems::default();
        let loaded = selection.load_leniently(&mut problems);
        for template in &templates {
            problems.keep(check_syntax(template));
        }
        let device = self.device.describe_if_given()?;
        let device = device.as_ref();
        let mut suites = vec![loaded.suite.resolve(device, &mut problems)];
        if device.is_none() {
            suites.extend(loaded.suite.resolve_each(&mut problems));
        }

        let (mut checked, mut rendered) = (Vec::new(), HashSet::new());
        let mut template_errors = BTreeSet::new();
        for suite in suites {
            check_tests(&suite, &mut problems);
            if let Some(cases) = problems.keep(loaded.select(suite, device)) {
                template_errors.extend(render(&cases, device, &mut rendered));
                checked.push(cases);
            }
        }
        let refusal = problems.or(()).err().map(|problems| Refusal::from(problems).message);
        let errors = Vec::from_iter(refusal.into_iter().chain(template_errors));
        if !errors.is_empty() {
            return Err(Status::BadInput.because(errors.join("\n\nerror: ")));
        }

        output::stream(|out| {
            checked.iter().take(1).try_for_each(|cases| describe(cases, device, out))?;
            templates
                .iter()
                .try_for_each(|file| writeln!(out, "template {}: parses", printable(file)))
        })?;
        Ok(Status::AsExpected)
    }
}

/// All that can be said of a template without a test that uses it.
fn check_syntax(file: &str) -> Parsed<()> {
    let site = plan::read_text(file)?;
    let environment = minijinja::Environment::new();
    environment.template_from_named_str(file, site.text()).map(drop).map_err(|error| {
        let detail = error.detail().unwrap_or("syntax error");
        site.part(error.range().unwrap_or_default()).problem(detail)
    })
}

/// Renders each program that has an own template, once. Gives each test's first error.
fn render(cases: &Cases, device: Option<&Device>, rendered: &mut HashSet<u64>) -> Vec<String> {
    let errors = cases.with_templates().filter_map(|cases| {
        let mut distinct =
            cases.filter(|case| case.skip.is_none() && rendered.insert(kernel::key(case)));
        distinct.find_map(|case| kernel::source(&case, device).err())
    });
    errors.map(|error| error.to_string().trim_start_matches("error: ").to_owned()).collect()
}

fn describe(cases: &Cases, device: Option<&Device>, out: &mut dyn Write) -> io::Result<()> {
    let count = |number: u64| format!("{number} case{}", if number == 1 { "" } else { "s" });
    let suite = &cases.suite;
    for (test, census) in cases.census() {
        writeln!(out, "{}: {}", test.id, count(census.cases))?;
        let at_least = if census.is_partial { "at least " } else { "" };
        for drops in census.drops.iter().filter(|drops| drops.count > 0) {
            writeln!(out, "  {at_least}{} dropped: {}", drops.count, drops.rule())?;
        }
    }
    if !suite.tests.is_empty() {
        let on = device.map_or("over all legal formats".into(), |device| {
            format!("on {}", printable(&device.name))
        });
        writeln!(out, "{} {on}", count(cases.count_unsharded()))?;
    }

    let unmatched = match device {
        Some(_) => "valid, but does not match",
        None => "valid; whether it matches depends on the device",
    };
    let remarks = (suite.overlays.iter().map(|overlay| format!("overlay {overlay}: applies")))
        .chain(
            suite
                .unmatched_overlays
                .keys()
                .map(|overlay| format!("overlay {overlay}: {unmatched}")),
        )
        .chain(suite.loosened.iter().map(|limit| format!("loosened: {limit}")))
        .chain(suite.unused_overrides.iter().map(|test| format!("changes no test: {test}")));
    remarks.into_iter().try_for_each(|remark| writeln!(out, "{}", printable(&remark)))
}
