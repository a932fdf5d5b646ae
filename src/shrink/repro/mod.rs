//! `repro.c`: the commands of a failing case, printed as C, and a look at what they leave.

mod array;
mod c;
mod constants;
mod listen;
mod objects;
mod queue;
mod script;
mod survey;
mod verdict;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

pub use listen::listen;

use super::FailingCase;
use crate::bundled;
use crate::kernel::KERNEL_NAME;
use crate::ops::Setting;
use crate::outcome::{Failure, Outcome, Sign};
use script::Script;
use survey::{Survey, is_moved_by_host};
use verdict::Verdict;

/// A program is not printed past this many bytes of calls and data.
const MOST_BYTES: usize = 8 << 20;

/// What a program may take to load the driver, which a case's timeout does not cover.
const START_SECONDS: f64 = 3.0;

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
    patience: Option<i32>,
    profile: bool,
    events: usize,
    /// The errors that a correct driver returns.
    errors: Vec<String>,
    /// Whether those must come from a command, and not from the creation of its images.
    is_command: bool,
    extensions: Vec<&'a str>,
    kernel_name: &'a str,
    source: Option<Vec<&'a str>>,
    options: &'a str,
    /// The statements of `main`. They hold no text of the user's or the driver's.
    body: &'a str,
    verdict: Option<Verdict>,
}

/// The source of a program that exits 1 while the trial's fault is there.
pub fn program(trial: &FailingCase, setting: &Setting) -> Result<String, Unprintable> {
    let FailingCase { case, observation, evidence, .. } = trial;
    let (probe, failure) = (evidence.probe.as_ref(), observation.failure.as_deref());
    if failure.is_some() && probe.is_none() {
        return Err(Unprintable::NoProbe);
    }
    let survey = Survey::take(case, setting, probe);
    let mut script = Script::new(trial, &setting.device, &survey);
    listen(case, setting, survey.first..survey.first + survey.commands, |command| {
        script.add(command)
    });
    let body = script.finish().ok_or(Unprintable::TooLarge)?;

    let (device, source) = (&setting.device, script.source.as_ref());
    let is_hang = observation.outcome == Outcome::Timeout;
    let must_succeed = probe.is_some_and(|probe| matches!(probe.sign, Sign::Succeeds));
    let errors = if must_succeed { &[][..] } else { &case.expect_error };
    Ok(render(&Program {
        id: &case.id,
        reason: observation.reason.as_deref().unwrap_or_default(),
        device: format!("{} ({}, driver {})", device.name, device.platform, device.driver),
        failure,
        patience: case.timeout.filter(|_| is_hang).map(|it| ((it + START_SECONDS) * 1e3) as i32),
        profile: case.profile,
        events: survey.events,
        errors: errors.iter().map(|&code| constants::error(code)).collect(),
        is_command: is_moved_by_host(case),
        extensions: case.required_extensions().collect(),
        kernel_name: KERNEL_NAME,
        source: source.map(|source| source.text.split_inclusive('\n').collect()),
        options: source.map_or("", |source| &source.options),
        body: &body,
        verdict: probe.zip(failure).and_then(|(probe, failure)| {
            Verdict::new(&probe.sign, failure.class, |pointer| script.pointer(pointer))
        }),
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
    environment.add_filter("string", c::string);
    environment.add_filter("comment", c::comment);
    let template = environment.get_template("repro.c.j2");
    template.and_then(|it| it.render(Serde(program))).expect("the bundled template is sound")
}
