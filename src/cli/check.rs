//! `cltest check`.

use std::io::{self, Write};

use super::output;
use super::selection::{InspectionArgs, warn_of_unused_arguments};
use super::status::{CommandResult, Exit};
use crate::device::Device;
use crate::expand::{Cases, NO_CASE_REASON, check_tests};
use crate::kernel;
use crate::plan::{self, Problems, Resolved, bounds};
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
pub struct CheckArgs {
    #[command(flatten)]
    inspection: InspectionArgs,
}

impl CheckArgs {
    pub fn run(self) -> CommandResult {
        let InspectionArgs { mut selection, device } = self.inspection;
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
        let check = |suite: Resolved, problems: &mut Problems| {
            check_tests(&suite, problems);
            let cases = problems.keep(loaded.select(suite, device))?;
            problems.keep(cases.check_templates());
            Some(cases)
        };
        let checked = check(loaded.suite.resolve(device, &mut problems), &mut problems);
        if device.is_none() {
            let (mut tests, mut cases) = (0, 0);
            for (suite, found) in loaded.suite.resolve_each() {
                problems.add(found);
                tests += suite.tests.len();
                cases += check(suite, &mut problems).map_or(0, |it| it.count_unsharded());
                if tests > bounds::CHECKED_TESTS || cases > bounds::CHECKED_CASES {
                    let problem = Problems::without_site(
                        "too many overlays change these tests to try each in turn",
                    );
                    problems
                        .add(problem.help("check them for one device at a time, with --device"));
                    break;
                }
            }
        }
        problems.or(())?;
        checked.iter().for_each(warn_of_unused_arguments);

        output::stream(|out| {
            checked.iter().try_for_each(|cases| describe(cases, device, out))?;
            templates
                .iter()
                .try_for_each(|file| writeln!(out, "template {}: parses", visible(file)))
        })?;
        Ok(Exit::AsExpected)
    }
}

fn describe(cases: &Cases, device: Option<&Device>, out: &mut dyn Write) -> io::Result<()> {
    let count = |number: u64| count(number as usize, "case");
    let suite = &cases.suite;
    for (test, counts) in cases.expansion_counts() {
        match counts.is_empty_test {
            true => writeln!(out, "{}: 1 skip: {NO_CASE_REASON}", test.id)?,
            false => writeln!(out, "{}: {}", test.id, count(counts.cases))?,
        }
        let at_least = if counts.is_partial { "at least " } else { "" };
        for drops in counts.drops.iter().filter(|drops| drops.count > 0) {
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
