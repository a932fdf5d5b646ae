//! The page of one or several runs: the summaries and findings that its template shows.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::runs_data::{NamedFinding, PageData};
use super::template::{Contents, render};
use crate::findings::{CaseIndex, Finding};
use crate::outcome::Evidence;
use crate::report::ReportError;
use crate::report::merge::Run;
use crate::report::remarks::Remark;
use crate::report::status::RunStatus;
use crate::report::text::example;
use crate::text::count;
use crate::verdict::Verdict;

#[derive(Serialize)]
struct PageView<'a> {
    runs: Vec<RunView<'a>>,
    /// The description of each plan.
    plans: BTreeMap<&'a String, &'a String>,
}

#[derive(Serialize)]
struct RunView<'a> {
    name: String,
    device: &'a str,
    standing: RunStatus,
    headline: String,
    fault_counts: String,
    facts: Vec<Remark>,
    asides: Vec<Remark>,
    findings: Vec<FindingView>,
}

#[derive(Serialize)]
struct FindingView {
    title: String,
    meaning: String,
    verdict: Verdict,
    count: String,
    scope: Vec<String>,
    example: Vec<String>,
    rate: Vec<String>,
    excuses: Vec<String>,
    rerun: Option<String>,
}

pub fn report(runs: &[Run]) -> Result<String, ReportError> {
    let mut data = PageData::new(runs);
    let mut views = Vec::new();
    for (number, run) in (1..).zip(runs) {
        let mut evidence = HashMap::new();
        for journal in &run.journals {
            evidence.extend(journal.evidence()?);
        }
        let case_index = CaseIndex::new(&run.cases);
        let [new, known] = case_index.new_and_known(&run.header.rules);
        let (new_faults, known_faults) = (new.len(), known.len());
        let findings = (1..).zip(new.into_iter().chain(known)).map(|(position, mut finding)| {
            prefer_example_with_evidence(&mut finding, run, &evidence);
            let (title, excuses) = match position <= new_faults {
                true => (format!("{position}. {}", finding.symptom), Vec::new()),
                false => {
                    (finding.symptom.to_string(), run.known_reasons(&finding).into_keys().collect())
                }
            };
            NamedFinding { finding, title, excuses, is_new: position <= new_faults }
        });
        let findings = Vec::from_iter(findings);
        let name = run_name(number, run);
        data.add(run, &name, &findings, &evidence);
        views.push(RunView {
            name,
            device: &run.header.device.name,
            standing: run.status(),
            headline: headline(run, new_faults),
            fault_counts: format!("{new_faults} new, {known_faults} known"),
            facts: run.configuration().into_iter().chain(run.totals()).collect(),
            asides: run.other_remarks(),
            findings: findings.into_iter().map(|it| finding_view(it, &case_index)).collect(),
        });
    }
    let descriptions = runs.iter().flat_map(|run| &run.header.descriptions);
    let plans = descriptions.filter(|(name, _)| !name.contains('.')).collect();
    let (view, PageData { overview, details }) = (PageView { runs: views, plans }, data);
    render("runs/page.html.j2", Contents { view, overview, details })
}

/// What tells a run from the others on its page.
fn run_name(number: usize, run: &Run) -> String {
    let device = &run.header.device;
    let driver = format!("{} {}", device.platform, device.driver);
    match &run.header.label {
        Some(label) => format!("Run {number}: {label} ({driver})"),
        None => format!("Run {number}: {driver}"),
    }
}

/// The run's conclusion, with the count of distinct faults before that of the cases which show them.
fn headline(run: &Run, new_faults: usize) -> String {
    let conclusion = run.conclusion();
    match conclusion.split_once(": ") {
        // A hunt's conclusion already counts faults.
        Some((status, cases)) if new_faults > 0 && !run.header.is_hunt => {
            format!("{status}: {} in {cases}", count(new_faults, "fault"))
        }
        _ => conclusion,
    }
}

fn finding_view(named: NamedFinding, case_index: &CaseIndex) -> FindingView {
    let NamedFinding { finding, title, excuses, is_new } = named;
    let is_flaky = finding.rows.iter().all(|&row| case_index.cases[row].verdict == Verdict::Flaky);
    FindingView {
        title,
        meaning: finding.description().to_owned(),
        verdict: match (is_new, is_flaky) {
            (true, _) => Verdict::Regression,
            (false, true) => Verdict::Flaky,
            (false, false) => Verdict::Known,
        },
        count: count(finding.rows.len(), "case"),
        scope: case_index.scope(&finding).lines(),
        example: example(&finding),
        rate: finding.example.observation.repeats.iter().map(ToString::to_string).collect(),
        excuses,
        rerun: finding.example.rerun.clone(),
    }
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
