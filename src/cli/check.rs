//! `cltest check`.

use std::collections::HashSet;
use std::io::{self, Write};

use super::output;
use super::selection::ReadingArgs;
use super::status::{Ending, Status};
use crate::case::{Cases, check_tests};
use crate::device::Device;
use crate::kernel;
use crate::plan::{self, Problems};
use crate::text::{count, visible};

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
    reading: ReadingArgs,
}

impl Args {
    pub fn run(self) -> Ending {
        let ReadingArgs { mut selection, device } = self.reading;
        let is_template = |file: &mut String| file.ends_with(".j2") || file.ends_with(".cl");
        let templates = Vec::from_iter(selection.plans.extract_if(.., is_template));
        selection.overlays.extend(selection.plans.extract_if(.., |file| plan::is_overlay(file)));

        let mut problems = Problems::default();
        let loaded = selection.load_leniently(&mut problems);
        for template in &templates {
            problems.keep(plan::read_text(template).and_then(|site| kernel::check_syntax(&site)));
        }
        let device = device.describe_if_given()?;
        let device = device.as_ref();
        let mut suites = vec![loaded.suite.resolve(device, &mut problems)];
        if device.is_none() {
            suites.extend(loaded.suite.resolve_each(&mut problems));
        }

        let (mut checked, mut rendered) = (Vec::new(), HashSet::new());
        for suite in suites {
            check_tests(&suite, &mut problems);
            if let Some(cases) = problems.keep(loaded.select(suite, device)) {
                render(&cases, device, &mut rendered, &mut problems);
                checked.push(cases);
            }
        }
        problems.or(())?;
        checked.iter().take(1).for_each(|cases| loaded.note_idle(&cases.suite));

        output::stream(|out| {
            checked.iter().take(1).try_for_each(|cases| describe(cases, device, out))?;
            templates
                .iter()
                .try_for_each(|file| writeln!(out, "template {}: parses", visible(file)))
        })?;
        Ok(Status::AsExpected)
    }
}

/// Renders each program that has an own template, once, as far as each test's first error.
fn render(
    cases: &Cases,
    device: Option<&Device>,
    rendered: &mut HashSet<u64>,
    problems: &mut Problems,
) {
    for cases in cases.with_templates() {
        let mut distinct =
            cases.filter(|case| case.skip.is_none() && rendered.insert(kernel::key(case)));
        problems.keep(distinct.try_for_each(|case| kernel::source(&case, device).map(drop)));
    }
}

fn describe(cases: &Cases, device: Option<&Device>, out: &mut dyn Write) -> io::Result<()> {
    let count = |number: u64| count(number as usize, "case");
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
            format!("on {}", visible(&device.name))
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
        .chain(suite.unused_overrides.iter().cloned())
        .chain(
            suite
                .foreign_rules
                .iter()
                .map(|origin| format!("{origin}: the rule is for other plans")),
        );
    remarks.into_iter().try_for_each(|remark| writeln!(out, "{}", visible(&remark)))
}
