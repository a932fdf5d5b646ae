//! `repro.c`: the commands of a failing case, printed as C, and a look at what they leave.

mod array;
mod script;
mod text;
mod verdict;

use std::mem::take;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

use super::search::FailingCase;
use crate::bundled;
use crate::command::{c, constants};
use crate::execute::replay;
use crate::judge;
use crate::ops::{Setting, expects_format_error};
use crate::outcome::{Expectation, Failure, Outcome, Probe};
use crate::plan::value::Op;
use crate::reference::Cause;
use script::{MOST_BYTES, Script};
use verdict::Verdict;

/// What a program may take to load the driver, which a case's timeout does not cover.
const START_SECONDS: f64 = 3.0;
/// A sequence that may fail only now and then is run this many times as often as its plan does.
const ROUNDS_PER_REPEAT: u32 = 10;

#[derive(Debug, thiserror::Error)]
pub enum Unprintable {
    #[error("no single result of the driver's shows this failure")]
    NoProbe,
    #[error("the case's calls and data take more than {} MiB", MOST_BYTES >> 20)]
    TooLarge,
}

/// What `repro.c.j2` sees.
#[derive(Serialize)]
struct Program<'a> {
    id: &'a str,
    reason: &'a str,
    device: String,
    /// `None` for a crash or a hang.
    failure: Option<&'a Failure>,
    /// For a hang: how long to wait, in milliseconds.
    hang_timeout: Option<i32>,
    /// Whether the bug is that the last command fails.
    must_succeed: bool,
    /// The errors that a correct driver returns.
    errors: Vec<String>,
    extensions: Vec<String>,
    /// If it has command buffers: whether it calls the functions that have `properties`.
    has_command_properties: Option<bool>,
    /// Whether the device must have the images' formats, and room for their sizes.
    needs_formats: bool,
    needs_room: bool,
    /// A feature, and whether the device named it. One that does otherwise has mended the mismatch.
    premise: Option<(&'a str, bool)>,
    /// The size of a `size_t` where the fault was seen, if the result that is looked at depends on it.
    pointer_bytes: Option<usize>,
    script: Script,
    verdict: Option<Verdict>,
}

/// The source of a program that exits 1 while the case's fault is there.
pub fn program(failing: &FailingCase, setting: &Setting) -> Result<String, Unprintable> {
    let FailingCase { case, observation, evidence, .. } = failing;
    let (probe, failure) = (evidence.probe.as_ref(), observation.failure.as_deref());
    if failure.is_some() && probe.is_none() {
        return Err(Unprintable::NoProbe);
    }
    let (mut script, device) = (Script::default(), &setting.device);
    // A sequence goes on past the result that is looked at, so that it can be run again.
    let is_whole = case.op == Op::Sequence
        && !probe.is_some_and(|it| matches!(it.expectation, Expectation::Fails(_)));
    let whole =
        probe.filter(|_| is_whole).map(|probe| Probe { commands: usize::MAX, ..probe.clone() });
    let may_pass =
        case.sequence.as_ref().is_some_and(|it| case.repeat > 1 || it.has_unordered_commands());
    let rounds = if may_pass { ROUNDS_PER_REPEAT * case.repeat } else { 1 };
    (script.rounds, script.commands_to_probe) =
        (is_whole.then_some(rounds), probe.map(|probe| probe.commands));
    replay(case, setting, whole.as_ref().or(probe), |step, commands| {
        script.add(step, commands);
        script.bytes < MOST_BYTES
    });
    if script.bytes >= MOST_BYTES {
        return Err(Unprintable::TooLarge);
    }
    let is_hang = observation.outcome == Outcome::Timeout;
    let must_succeed =
        probe.is_some_and(|probe| matches!(probe.expectation, Expectation::Succeeds));
    let errors = match probe.map(|probe| &probe.expectation) {
        Some(Expectation::Fails(errors)) => errors,
        _ if must_succeed => &[][..],
        _ => &case.expect_error,
    };
    let command_buffers = device.command_buffers.filter(|_| script.has_extension_functions());
    Ok(render(&Program {
        id: &case.id,
        reason: observation.reason.as_deref().unwrap_or_default(),
        device: format!("{} ({}, driver {})", device.name, device.platform, device.driver),
        failure,
        hang_timeout: case
            .timeout
            .filter(|_| is_hang)
            .map(|it| ((it + START_SECONDS) * 1e3) as i32),
        must_succeed,
        errors: errors.iter().map(|&code| constants::error(code)).collect(),
        extensions: case
            .required_extensions()
            .map(String::from)
            .chain(take(&mut script.extensions))
            .collect(),
        has_command_properties: command_buffers.map(|it| it.version >= [0, 9, 5]),
        needs_formats: !expects_format_error(case),
        needs_room: case.expect_error.is_empty(),
        premise: failure
            .filter(|it| it.causes.iter().any(|cause| cause == Cause::FeatureMismatch.name()))
            .and_then(|it| judge::premise(&it.coordinate)),
        pointer_bytes: probe.and_then(|probe| match probe.expectation {
            Expectation::Holds { block, .. } if script.blocks_with_sizes.contains(&block) => {
                Some(device.pointer_bytes)
            }
            _ => None,
        }),
        script,
        verdict: probe
            .zip(failure)
            .and_then(|(probe, it)| Verdict::new(&probe.expectation, it.class)),
    }))
}

fn render(program: &Program) -> String {
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    let mut environment = Environment::new();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_loader(|name| {
        let file = bundled::TEMPLATES.get_file(format!("repro/{name}"));
        Ok(file.and_then(|file| file.contents_utf8()).map(str::to_owned))
    });
    environment.add_filter("string", |text: &str| c::string(text));
    environment.add_filter("comment", text::comment);
    let template = environment.get_template("repro.c.j2");
    template.and_then(|it| it.render(Serde(program))).expect("the bundled template is sound")
}
