//! Renders templates, within limits.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::error::Error as _;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, iter};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};

use super::files::{bundled_text, entry, own_text, path};
use super::parameters::arranged;
use super::variables::{Variables, format_names};
use crate::plan::value::OwnTemplate;
use crate::plan::{Parsed, Problems, Site};

/// How many instructions one rendering may run. Each 64 bytes of data that it makes count as one.
pub const MOST_STEPS: u64 = 1_000_000;
/// The size of a template's files together, and of its output.
pub const MOST_BYTES: usize = 1 << 20;
/// How many bundled kernels a thread keeps as text.
const MOST_RECENT: usize = 32;

/// The bundled kernel for `variables`.
pub fn render_bundled(variables: &Variables) -> Parsed<String> {
    render_named(variables.op.name(), variables)
}

/// The kernel that the bundled template `NAME.cl.j2` gives.
pub fn render_named(name: &str, variables: &Variables) -> Parsed<String> {
    static BUNDLED: LazyLock<Environment> =
        LazyLock::new(|| environment(|name| Ok(bundled_text(name))));
    // Rendering takes as long as a small case, and cases come grouped by kernel.
    thread_local!(static RECENT: RefCell<VecDeque<(String, Variables, String)>> = RefCell::default());
    RECENT.with_borrow_mut(|recent| {
        if let Some((.., text)) = recent.iter().find(|it| it.0 == name && it.1 == *variables) {
            return Ok(text.clone());
        }
        let text = render(&BUNDLED, &format!("{name}.cl.j2"), variables, MOST_BYTES);
        let text = text.map_err(|error| describe(&error, None))?;
        recent.truncate(MOST_RECENT - 1);
        recent.push_front((name.to_owned(), variables.clone(), text.clone()));
        Ok(text)
    })
}

/// The kernel that `own` gives for `variables`, in an environment that loads its files.
pub fn render_own(
    environment: &Environment,
    own: &OwnTemplate,
    variables: &Variables,
) -> Parsed<String> {
    render(environment, &entry(own), variables, MOST_BYTES)
        .map_err(|error| describe(&error, Some(own)))
}

/// An environment that also loads the files of `own`. Each goes through `prepare`, with its name.
pub fn own_environment(
    own: &OwnTemplate,
    prepare: impl Fn(&str, String) -> String + Send + Sync + 'static,
) -> Environment<'static> {
    let (own, most_bytes) = (own.clone(), AtomicUsize::new(MOST_BYTES));
    environment(move |name| {
        if let Some(text) = bundled_text(name) {
            return Ok(Some(text));
        }
        let text = own_text(&own, name, most_bytes.load(Ordering::Relaxed)).map_err(|error| {
            Error::new(ErrorKind::InvalidOperation, format!("cannot read {name}: {error}"))
        })?;
        most_bytes.fetch_sub(text.len(), Ordering::Relaxed);
        Ok(Some(prepare(name, text)))
    })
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
    environment.add_function(
        "arranged",
        |order: &str, objects: Vec<String>, others: Vec<String>| {
            arranged(order.parse().unwrap_or_default(), objects, others, |it| {
                it.declaration().into()
            })
        },
    );
    let [orders, types] = format_names();
    environment.add_global("orders", Value::from(Serde(orders)));
    environment.add_global("types", Value::from(Serde(types)));
    environment
}

/// The output of the template `name`, which may have up to `most_bytes` bytes.
pub fn render(
    environment: &Environment,
    name: &str,
    variables: &Variables,
    most_bytes: usize,
) -> Result<String, Error> {
    let mut output = LimitedOutput(Vec::new(), most_bytes);
    environment
        .get_template(name)?
        .render_captured_to(Value::from(Serde(variables)), &mut output)?;
    match String::from_utf8_lossy(&output.0) {
        text if text.contains('\0') => {
            Err(Error::new(ErrorKind::InvalidOperation, format!("{name} holds a NUL")))
        }
        text => Ok(text.into_owned()),
    }
}

/// Output, and the most bytes that it may have.
struct LimitedOutput(Vec<u8>, usize);

impl io::Write for LimitedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > self.1 {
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
        return Problems::without_site(format!("{path}{line}: {title}"));
    };
    Site::new(&path, source.to_owned()).part(range).problem(title)
}
