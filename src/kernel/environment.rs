//! Renders templates, within limits.

use std::error::Error as _;
use std::io;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::time::Duration;
use std::{iter, thread};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};

use super::files::{bundled_text, own_text, path};
use super::unused;
use super::variables::{Variables, format_names};
use crate::case::Case;
use crate::plan::value::OwnTemplate;
use crate::plan::{Parsed, Problems, Site};

/// How many instructions one rendering may run. Each 64 bytes of data that it makes count as one.
const MOST_STEPS: u64 = 1_000_000;
/// The size of a template's files together, and of its output.
const MOST_BYTES: usize = 1 << 20;
/// minijinja joins two lists in one step, however long they are, so there is a deadline too.
const MOST_SECONDS: u64 = 5;

static BUNDLED: LazyLock<Environment> =
    LazyLock::new(|| environment(|name| Ok(bundled_text(name))));

/// The name and text of each file that came from the plan's folder.
pub type OwnFiles = Vec<(String, String)>;

/// The kernel's source, and the files that it was made from.
pub fn render(case: &Case, variables: &Variables) -> Parsed<(String, OwnFiles)> {
    let context = Value::from(Serde(variables));
    let Some(own) = &case.template else {
        let text = render_in(&BUNDLED, &format!("{}.cl.j2", variables.op), context);
        return Ok((text.map_err(|error| describe(&error, None))?, Vec::new()));
    };
    // A thread that is late ends with the process, which refuses the plan.
    let ((sender, receiver), template) = (mpsc::channel(), own.clone());
    thread::spawn(move || drop(sender.send(render_own(&template, context))));
    receiver.recv_timeout(Duration::from_secs(MOST_SECONDS)).unwrap_or_else(|_| {
        let path = path(&format!("./{}", own.name), Some(own));
        Err(Problems::unplaced(format!("{path}: a template may take at most {MOST_SECONDS} s")))
    })
}

/// All that can be said of a template without a test that uses it.
pub fn check_syntax(site: &Site) -> Parsed<()> {
    Environment::new().template_from_str(site.text()).map(drop).map_err(|error| {
        let detail = error.detail().unwrap_or("syntax error");
        site.part(error.range().unwrap_or_default()).problem(detail)
    })
}

fn render_own(own: &OwnTemplate, context: Value) -> Parsed<(String, OwnFiles)> {
    // The test's template may share its name with the bundled one that it extends.
    let entry = format!("./{}", own.name.trim_start_matches("./"));
    let loaded = Arc::new(Mutex::new(OwnFiles::new()));
    let (folder, log) = (own.folder.clone(), Arc::clone(&loaded));
    let environment = environment(move |name| {
        if let Some(text) = bundled_text(name) {
            return Ok(Some(text));
        }
        let mut log = log.lock().expect("no panic holds the lock");
        let room = MOST_BYTES.saturating_sub(log.iter().map(|(_, text)| text.len()).sum());
        let text = own_text(&folder, name, room).map_err(|error| {
            Error::new(ErrorKind::InvalidOperation, format!("cannot read {name}: {error}"))
        })?;
        log.push((name.trim_start_matches("./").into(), text.clone()));
        Ok(Some(text))
    });
    let text =
        render_in(&environment, &entry, context).map_err(|error| describe(&error, Some(own)))?;
    let own_files = environment.templates().filter(|(name, _)| bundled_text(name).is_none());
    let dropped = own_files.filter_map(|(name, template)| {
        let (title, range) = unused::first(&environment, &template)?;
        Some((name, underlined(title, &path(name, Some(own)), template.source(), range)))
    });
    if let Some((_, error)) = dropped.min_by_key(|&(name, _)| name) {
        return Err(error);
    }
    let files = loaded.lock().expect("no panic holds the lock").clone();
    Ok((text, files))
}

fn environment(
    loader: impl Fn(&str) -> Result<Option<String>, Error> + Send + Sync + 'static,
) -> Environment<'static> {
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    let mut environment = Environment::new();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(MOST_STEPS));
    environment.set_debug(true);
    environment.set_loader(loader);
    // minijinja's `True` is not C.
    environment.set_formatter(|output, state, value| match value.kind() {
        minijinja::value::ValueKind::Bool => Ok(write!(output, "{}", value.is_true())?),
        _ => minijinja::escape_formatter(output, state, value),
    });
    let [orders, types] = format_names();
    environment.add_global("orders", Value::from(Serde(orders)));
    environment.add_global("types", Value::from(Serde(types)));
    environment
}

fn render_in(environment: &Environment, name: &str, context: Value) -> Result<String, Error> {
    let mut output = Limited(Vec::new());
    environment.get_template(name)?.render_captured_to(context, &mut output)?;
    match String::from_utf8_lossy(&output.0) {
        text if text.contains('\0') => {
            Err(Error::new(ErrorKind::InvalidOperation, format!("{name} holds a NUL")))
        }
        text => Ok(text.into_owned()),
    }
}

struct Limited(Vec<u8>);

impl io::Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MOST_BYTES {
            return Err(io::Error::other("a kernel's source may be at most 1 MiB"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Shows the innermost error that has a place, since a failed include or block only wraps it.
fn describe(error: &Error, own: Option<&OwnTemplate>) -> Problems {
    let chain = iter::successors(Some(error), |&error| error.source()?.downcast_ref::<Error>());
    let error = chain.filter(|error| error.line().is_some()).last().unwrap_or(error);
    let details = [error.detail().map(str::to_owned), error.source().map(ToString::to_string)];
    let title = match error.kind() {
        ErrorKind::OutOfFuel => format!(
            "a template may take at most {MOST_STEPS} steps, and each 64 bytes of data that it makes are one"
        ),
        ErrorKind::InvalidOperation | ErrorKind::WriteFailure
            if let Some(innermost) = details.iter().flatten().last() =>
        {
            innermost.clone()
        }
        kind => details
            .into_iter()
            .flatten()
            .fold(kind.to_string(), |title, detail| format!("{title}: {detail}")),
    };
    let name = error.name().or(own.map(|own| own.name.as_str())).unwrap_or_default();
    let path = path(name, own);
    let (Some(source), Some(range)) = (error.template_source(), error.range()) else {
        let line = error.line().map(|line| format!(":{line}")).unwrap_or_default();
        return Problems::unplaced(format!("{path}{line}: {title}"));
    };
    underlined(title, &path, source, range)
}

fn underlined(title: String, path: &str, source: &str, range: Range<usize>) -> Problems {
    Site::new(path, source.to_owned()).part(range).problem(title)
}
