//! What the page's scripts read; `templates/report/data.js` describes each field.
//!
//! Cases are columns, and repeated text is stored once, so that a large run opens quickly.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use serde::{Serialize, Serializer};

use crate::findings::{Finding, Symptom};
use crate::journal::CaseRecord;
use crate::outcome::{Evidence, Outcome, Picture};
use crate::reference::Class;
use crate::report::merge::Run;
use crate::report::wording::{detail_lines, reason};
use crate::text::visible;
use crate::verdict::Verdict;

pub struct PageData<'a> {
    pub overview: Overview<'a>,
    pub details: Details,
}

/// All that the matrices and the list of cases need.
#[derive(Default, Serialize)]
pub struct Overview<'a> {
    texts: Interner<String>,
    descriptions: BTreeMap<&'a str, String>,
    ids: Vec<&'a str>,
    orders: Vec<usize>,
    types: Vec<usize>,
    axes: Vec<usize>,
    runs: Vec<RunOverview>,
}

#[derive(Serialize)]
struct RunOverview {
    label: String,
    states: String,
    summaries: Vec<usize>,
    findings: Vec<FindingCases>,
}

#[derive(Serialize)]
struct FindingCases {
    symptom: String,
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
}

impl From<&Picture> for FlatPicture {
    fn from(Picture { width, origin, class, cells }: &Picture) -> Self {
        Self {
            width: (*width).clamp(1, cells.len().max(1)),
            origin: *origin,
            class: *class,
            expected: cells.iter().map(|cell| cell.expected).collect(),
            actual: cells.iter().map(|cell| cell.actual).collect(),
            bad: cells.iter().map(|cell| cell.bad.into()).collect(),
        }
    }
}

/// Distinct items, which serialize as a list.
#[derive(Default)]
struct Interner<T>(HashMap<T, usize>);

impl<T: Hash + Eq> Interner<T> {
    fn position(&mut self, item: T) -> usize {
        let next = self.0.len();
        *self.0.entry(item).or_insert(next)
    }
}

impl<T: Serialize> Serialize for Interner<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items = Vec::from_iter(&self.0);
        items.sort_by_key(|&(_, position)| position);
        serializer.collect_seq(items.into_iter().map(|(item, _)| item))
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
        Self { overview, details: Details::default() }
    }

    /// Adds the results of the next run.
    pub fn add<'f>(
        &mut self,
        run: &Run,
        findings: impl Iterator<Item = &'f Finding<'f>>,
        evidence: &HashMap<String, Evidence>,
    ) {
        let Overview { ids, texts, runs, .. } = &mut self.overview;
        let position = |case: &CaseRecord| ids.partition_point(|&id| id < case.id.as_str());
        let picture = |case: &CaseRecord| {
            let picture = evidence.get(&case.id)?.picture.as_ref();
            picture.filter(|picture| !picture.cells.is_empty()).map(FlatPicture::from)
        };
        let (mut states, mut summaries) = (vec![' '; ids.len()], vec![0; ids.len()]);
        let mut details = BTreeMap::new();
        for case in &run.cases {
            let at = position(case);
            (states[at], summaries[at]) = (state(case), texts.position(summary(case)));
            let lines = lines(case).map(|line| self.details.lines.position(line));
            let lines: Vec<_> = lines.collect();
            let kernel = evidence.get(&case.id).and_then(|evidence| evidence.kernel.clone());
            let kernel = kernel.map(|source| self.details.kernels.position(source));
            if !lines.is_empty() {
                details.insert(
                    at,
                    CaseDetails { lines, kernel, picture: picture(case), timeline: timeline(case) },
                );
            }
        }
        let findings = findings.map(|finding| FindingCases {
            symptom: finding.symptom.to_string(),
            cases: finding.rows.iter().map(|&row| position(run.cases[row])).collect(),
            example: position(finding.example),
            picture: picture(finding.example)
                .filter(|_| finding.symptom.is_shown_by(finding.example)),
            timeline: Some(timeline(finding.example))
                .filter(|_| finding.symptom.is_shown_by(finding.example))
                .unwrap_or_default(),
        });
        let device = &run.header.device;
        runs.push(RunOverview {
            label: visible(&format!("{} {}", device.platform, device.driver)),
            states: String::from_iter(states),
            summaries,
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

/// The causes, the reason for a skip, or the notes.
fn summary(case: &CaseRecord) -> String {
    let mut words = BTreeSet::from_iter(Symptom::of(case).iter().map(|symptom| symptom.cause));
    words.extend(case.observation.notes.keys().map(String::as_str));
    words.extend((case.observation.outcome == Outcome::Skip).then(|| reason(case)));
    visible(&Vec::from_iter(words).join(", "))
}

/// Each is a label, then its text cut at the case's ID, so that rerun commands are stored once.
fn lines(case: &CaseRecord) -> impl Iterator<Item = Vec<String>> {
    detail_lines(case)
        .into_iter()
        .map(|(label, text)| [label].into_iter().chain(text.split(&case.id)).map(visible).collect())
}
