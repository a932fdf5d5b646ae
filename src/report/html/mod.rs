//! One page that works offline. The template renders the summary, so that it shows even where
//! scripts are blocked. Scripts render the cases.

mod data;

use std::collections::{BTreeMap, HashMap};

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context, escape_formatter};
use serde::Serialize;

use super::ReportError;
use super::merge::Run;
use super::remarks::Remark;
use super::status::RunStatus;
use super::text::example;
use crate::bundled::TEMPLATES;
use crate::findings::{CaseIndex, Finding};
use crate::outcome::Evidence;
use crate::text::{count, visible};
use data::PageData;

#[derive(Serialize)]
struct RunView<'a> {
    name: &'a str,
    driver: &'a str,
    standing: RunStatus,
    conclusion: String,
    facts: Vec<Remark>,
    asides: Vec<Remark>,
    findings: Vec<FindingView<'a>>,
}

#[derive(Serialize)]
struct FindingView<'a> {
    symptom: String,
    meaning: &'a str,
    is_new: bool,
    count: String,
    scope: Vec<String>,
    example: Vec<String>,
    excuses: Vec<String>,
    rerun: Option<&'a str>,
}

pub fn report(runs: &[Run]) -> Result<String, ReportError> {
    let mut data = PageData::new(runs);
    let mut views = Vec::new();
    for run in runs {
        let mut evidence = HashMap::new();
        for journal in &run.journals {
            evidence.extend(journal.evidence()?);
        }
        let case_index = CaseIndex::new(&run.cases);
        let [mut new, mut known] = case_index.new_and_known(&run.header.rules);
        new.iter_mut()
            .chain(&mut known)
            .for_each(|it| prefer_example_with_evidence(it, run, &evidence));
        data.add(run, new.iter().chain(&known), &evidence);

        let findings = new.iter().map(|it| (it, true)).chain(known.iter().map(|it| (it, false)));
        let findings = findings.map(|(finding, is_new)| FindingView {
            symptom: finding.symptom.to_string(),
            meaning: finding.description(),
            is_new,
            count: count(finding.rows.len(), "case"),
            scope: case_index.scope(finding).lines(),
            example: example(finding),
            excuses: if is_new {
                Vec::new()
            } else {
                run.known_reasons(finding).into_keys().collect()
            },
            rerun: finding.example.rerun.as_deref(),
        });
        views.push(RunView {
            name: &run.header.device.name,
            driver: &run.header.device.driver,
            standing: run.status(),
            conclusion: run.conclusion(),
            facts: run.configuration().into_iter().chain(run.totals()).collect(),
            asides: run.other_remarks(),
            findings: findings.collect(),
        });
    }
    let descriptions = runs.iter().flat_map(|run| &run.header.descriptions);
    let plans = BTreeMap::from_iter(descriptions.filter(|(name, _)| !name.contains('.')));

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
    let page = context! {
        runs => Serde(&views),
        plans => Serde(&plans),
        overview => script(&data.overview)?,
        details => script(&data.details)?,
    };
    Ok(environment.get_template("page.html.j2")?.render(page)?)
}

fn asset(name: &str) -> Option<&'static str> {
    TEMPLATES.get_file(format!("report/{name}"))?.contents_utf8()
}

/// Takes the example from the cases whose evidence was kept, where there are any.
fn prefer_example_with_evidence<'a>(
    finding: &mut Finding<'a>,
    run: &Run<'a>,
    evidence: &HashMap<String, Evidence>,
) {
    let cases = finding.rows.iter().map(|&row| run.cases[row]);
    let symptom = finding.symptom;
    let kept = cases.filter(|case| evidence.contains_key(&case.id) && symptom.is_shown_by(case));
    finding.example = kept.min_by_key(|case| symptom.example_rank(case)).unwrap_or(finding.example);
}

/// JSON that cannot end the `<script>` element which holds it.
fn script(data: &impl Serialize) -> serde_json::Result<Value> {
    Ok(Value::from_safe_string(serde_json::to_string(data)?.replace('<', "\\u003c")))
}
