//! What the scripts of the page of runs read; `templates/report/runs/data.js` describes each field.
//!
//! Cases are columns, and repeated text is stored once, so that a large run opens quickly.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::interner::Interner;
use crate::findings::{Finding, Symptom};
use crate::journal::CaseRecord;
use crate::outcome::{Evidence, Failure, Outcome, Picture};
use crate::reference::{ChannelOrder, ChannelType, Class};
use crate::report::merge::Run;
use crate::report::wording::{detail_lines, reason};
use crate::text::visible;
use crate::verdict::Verdict;

/// A finding as the page presents it.
pub struct NamedFinding<'a> {
    pub finding: Finding<'a>,
    /// Its cause, after the number that the text summary gives it, if any.
    pub title: String,
    /// Why the overlays expect it.
    pub excuses: Vec<String>,
    pub is_new: bool,
}

pub struct PageData<'a> {
    pub overview: Overview<'a>,
    pub details: Details,
}

/// All that the matrices and the list of cases need.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview<'a> {
    texts: Interner<String>,
    descriptions: BTreeMap<&'a str, String>,
    ids: Vec<&'a str>,
    orders: Vec<usize>,
    types: Vec<usize>,
    axes: Vec<usize>,
    format_names: BTreeMap<&'static str, Vec<&'static str>>,
    runs: Vec<RunOverview>,
}

#[derive(Serialize)]
struct RunOverview {
    name: String,
    states: String,
    causes: Vec<usize>,
    notes: Vec<usize>,
    findings: Vec<FindingCases>,
}

#[derive(Serialize)]
struct FindingCases {
    title: String,
    cause: String,
    words: Vec<String>,
    cases: Vec<usize>,
    example: usize,
    picture: Option<FlatPicture>,
    timeline: Vec<[String; 4]>,
}

/// Parsed only when a reader opens a case.
#[derive(Default, Serialize)]
pub struct Details {
    lines: Interner<Vec<String>>,
    kernels: Interner<String>,
    runs: Vec<BTreeMap<usize, CaseDetails>>,
}

#[derive(Serialize)]
struct CaseDetails {
    lines: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shown: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernel: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    picture: Option<FlatPicture>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    timeline: Vec<[String; 4]>,
}

#[derive(Serialize)]
struct FlatPicture {
    width: usize,
    origin: [usize; 3],
    class: Class,
    expected: Vec<[u32; 4]>,
    actual: Vec<[u32; 4]>,
    bad: Vec<u8>,
    example: usize,
}

impl FlatPicture {
    fn new(Picture { width, origin, class, cells }: &Picture, failure: Option<&Failure>) -> Self {
        let width = (*width).clamp(1, cells.len().max(1));
        // Other wrong samples may have other causes. The results do not say which one the failure
        // describes, but it gives a lookup's value, or a texel's position.
        let is_described = |at: usize, failure: &Failure| {
            let value = cells[at].actual.map(|bits| class.show(bits)).join(", ");
            let [x, y, z] =
                [origin[0].wrapping_add(at % width), origin[1].wrapping_add(at / width), origin[2]];
            let positions = [format!("({x})"), format!("({x}, {y})"), format!("({x}, {y}, {z})")];
            (failure.got == format!("({value})"), positions.contains(&failure.coordinate))
        };
        let wrong = (0..cells.len()).rev().filter(|&at| cells[at].bad);
        Self {
            width,
            example: wrong.max_by_key(|&at| failure.map(|it| is_described(at, it))).unwrap_or(0),
            origin: *origin,
            class: *class,
            expected: cells.iter().map(|cell| cell.expected).collect(),
            actual: cells.iter().map(|cell| cell.actual).collect(),
            bad: cells.iter().map(|cell| u8::from(cell.bad)).collect(),
        }
    }
}

impl<'a> PageData<'a> {
    /// Lists the cases of all `runs`. [`Self::add`] then adds each run's results.
    pub fn new(runs: &[Run<'a>]) -> Self {
        let mut overview = Overview::default();
        overview.texts.position(String::new());
        let cases = runs.iter().flat_map(|run| &run.cases).map(|case| (&case.id, &case.axes));
        for (id, axes) in BTreeMap::from_iter(cases) {
            let mut text = |text: String| overview.texts.position(text);
            let [order, kind] = ["order", "type"].map(|axis| axes.get(axis).cloned());
            let others =
                axes.iter().filter(|(axis, _)| !["order", "type"].contains(&axis.as_str()));
            let others: Vec<_> = others.map(|(axis, value)| format!("{axis}={value}")).collect();
            overview.ids.push(id);
            overview.orders.push(text(order.unwrap_or_default()));
            overview.types.push(text(kind.unwrap_or_default()));
            overview.axes.push(text(others.join(" ")));
        }
        let descriptions = runs.iter().flat_map(|run| &run.header.descriptions);
        overview.descriptions.extend(descriptions.map(|(name, text)| (&**name, one_line(text))));
        overview.format_names = BTreeMap::from([
            ("order", ChannelOrder::ALL.iter().map(|order| order.name()).collect()),
            ("type", ChannelType::ALL.iter().map(|kind| kind.name()).collect()),
        ]);
        Self { overview, details: Details::default() }
    }

    /// Adds the results of the next run.
    pub fn add(
        &mut self,
        run: &Run,
        name: &str,
        findings: &[NamedFinding],
        evidence: &HashMap<String, Evidence>,
    ) {
        let Overview { ids, texts, runs, .. } = &mut self.overview;
        let position = |case: &CaseRecord| ids.partition_point(|&id| id < case.id.as_str());
        let picture = |case: &CaseRecord| {
            let picture = evidence.get(&case.id)?.picture.as_ref()?;
            let failure = case.observation.failure.as_deref();
            (!picture.cells.is_empty()).then(|| FlatPicture::new(picture, failure))
        };
        let mut states = vec![' '; ids.len()];
        let (mut causes, mut notes) = (vec![0; ids.len()], vec![0; ids.len()]);
        let mut details = BTreeMap::new();
        for case in &run.cases {
            let at = position(case);
            states[at] = state(case);
            causes[at] = texts.position(listed(Symptom::of(case).iter().map(|it| it.cause)));
            notes[at] = texts.position(notes_of(case));
            let shown = shown_cause(case).map(|cause| texts.position(visible(cause)));
            let lines = lines(case).map(|line| self.details.lines.position(line));
            let lines: Vec<_> = lines.collect();
            let kernel = evidence.get(&case.id).and_then(|evidence| evidence.kernel.clone());
            let kernel = kernel.map(|source| self.details.kernels.position(source));
            if !lines.is_empty() {
                details.insert(
                    at,
                    CaseDetails {
                        lines,
                        shown,
                        kernel,
                        picture: picture(case),
                        timeline: timeline(case),
                    },
                );
            }
        }
        let findings =
            findings.iter().map(|NamedFinding { finding, title, excuses, .. }| FindingCases {
                title: visible(title),
                cause: visible(finding.symptom.cause),
                words: [finding.description()]
                    .into_iter()
                    .chain(excuses.iter().map(String::as_str))
                    .map(visible)
                    .collect(),
                cases: finding.rows.iter().map(|&row| position(run.cases[row])).collect(),
                example: position(finding.example),
                picture: picture(finding.example)
                    .filter(|_| finding.symptom.is_shown_by(finding.example)),
                timeline: Some(timeline(finding.example))
                    .filter(|_| finding.symptom.is_shown_by(finding.example))
                    .unwrap_or_default(),
            });
        runs.push(RunOverview {
            name: visible(name),
            states: String::from_iter(states),
            causes,
            notes,
            findings: findings.collect(),
        });
        self.details.runs.push(details);
    }
}

/// Each step's number, queue, words and part in the failure.
fn timeline(case: &CaseRecord) -> Vec<[String; 4]> {
    let steps = case.observation.failure.iter().flat_map(|failure| &failure.timeline);
    steps.map(|it| [&it.step, &it.queue, &it.text, &it.role].map(|text| visible(text))).collect()
}

fn one_line(text: &str) -> String {
    visible(&Vec::from_iter(text.lines()).join(" "))
}

/// The letter of one of the script's `STATES`.
fn state(case: &CaseRecord) -> char {
    match (case.verdict, case.observation.outcome) {
        (Verdict::Regression, _) => 'r',
        (Verdict::Known, _) => 'k',
        (Verdict::Flaky, _) => 'f',
        (Verdict::Fixed, _) => 'x',
        (Verdict::Ok, Outcome::Skip) => 's',
        (Verdict::Ok, _) => 'p',
    }
}

fn listed<'a>(words: impl Iterator<Item = &'a str>) -> String {
    visible(&Vec::from_iter(BTreeSet::from_iter(words)).join(", "))
}

/// The notes, or the reason for a skip.
fn notes_of(case: &CaseRecord) -> String {
    let skip = (case.observation.outcome == Outcome::Skip).then(|| reason(case));
    listed(case.observation.notes.keys().map(String::as_str).chain(skip))
}

/// For a case with several causes, the one that its values are of. It is empty if the results do
/// not say.
fn shown_cause(case: &CaseRecord) -> Option<&str> {
    let symptoms = Symptom::of(case);
    let shown = symptoms.iter().find(|symptom| symptom.is_shown_by(case));
    (symptoms.len() > 1).then(|| shown.map_or("", |symptom| symptom.cause))
}

/// Each is a label, then its text cut at the case's ID, so that rerun commands are stored once.
fn lines(case: &CaseRecord) -> impl Iterator<Item = Vec<String>> {
    detail_lines(case)
        .into_iter()
        .map(|(label, text)| [label].into_iter().chain(text.split(&case.id)).map(visible).collect())
}
