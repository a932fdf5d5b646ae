//! Fills in a template of `templates/report/`.

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context, escape_formatter};
use serde::Serialize;

use crate::bundled::TEMPLATES;
use crate::report::ReportError;
use crate::text::visible;

/// What a page is made from.
pub struct Contents<V, O, D> {
    /// Its fields are the template's variables.
    pub view: V,
    /// What the scripts read as the page loads.
    pub overview: O,
    /// What they read only once a reader opens the dialog.
    pub details: D,
}

pub fn render(
    template: &str,
    contents: Contents<impl Serialize, impl Serialize, impl Serialize>,
) -> Result<String, ReportError> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => escape_formatter(out, state, &visible(text).into()),
        _ => escape_formatter(out, state, value),
    });
    environment.add_function("asset", |name: &str| {
        asset(name).map(|text| Value::from_safe_string(text.to_owned()))
    });
    environment.set_loader(|name| Ok(asset(name).map(str::to_owned)));
    let variables = context! {
        overview => script(&contents.overview)?,
        details => script(&contents.details)?,
        ..Value::from(Serde(&contents.view))
    };
    Ok(environment.get_template(template)?.render(variables)?)
}

fn asset(name: &str) -> Option<&'static str> {
    TEMPLATES.get_file(format!("report/{name}"))?.contents_utf8()
}

/// JSON that cannot end the `<script>` element which holds it.
fn script(data: &impl Serialize) -> serde_json::Result<Value> {
    Ok(Value::from_safe_string(serde_json::to_string(data)?.replace('<', "\\u003c")))
}
