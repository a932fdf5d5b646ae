//! The summary that ends a run, and the text report.

use super::merge::Run;
use super::remarks::Remark;
use super::wording::{TextPage, detail_lines, place, reason, shorten, timeline_lines};
use crate::findings::{CaseIndex, Finding};
use crate::outcome::Failure;
use crate::text::count;
use crate::verdict::Verdict;

/// How many items of each list a page shows.
#[derive(Clone, Copy)]
struct PageLimits {
    findings: usize,
    lines: usize,
    /// Whether each finding has its whole rerun command, or only the first.
    whole_commands: bool,
}

const ONE_SCREEN: PageLimits = PageLimits { findings: 8, lines: 4, whole_commands: false };
const UNLIMITED: PageLimits =
    PageLimits { findings: usize::MAX, lines: usize::MAX, whole_commands: true };

/// The most accepted values that an example shows.
const ACCEPTED: usize = 2;
/// The most steps of a sequence that it shows in full.
const TIMELINE_STEPS: usize = 12;
/// The most lines of a driver's log that it shows.
const LOG_LINES: usize = 6;

/// The short summary that ends a run.
pub fn summary(run: &Run) -> String {
    let mut page = TextPage::default();
    summarize(&mut page, run, ONE_SCREEN);
    page.finish()
}

/// The summary of each run with nothing left out, then every regression in full.
pub fn report(runs: &[Run]) -> String {
    let mut page = TextPage::default();
    for run in runs {
        page.gap();
        summarize(&mut page, run, UNLIMITED);
        for case in run.cases.iter().filter(|case| case.verdict == Verdict::Regression) {
            page.gap();
            page.line(&case.id);
            detail_lines(case).iter().for_each(|(label, text)| page.field(2, label, [text]));
            page.field(2, "steps", timeline_lines(case, usize::MAX));
        }
    }
    page.finish()
}

fn summarize(page: &mut TextPage, run: &Run, limits: PageLimits) {
    remarks(page, run.configuration(), limits);

    let case_index = CaseIndex::new(&run.cases);
    let [new, known] = case_index.new_and_known(&run.header.rules);
    let mut is_command_shown = false;
    for (number, finding) in (1..).zip(new.iter().take(limits.findings)) {
        page.line(format!("{number}. {} ({})", finding.title(), count(finding.rows.len(), "case")));
        describe(page, &case_index, finding);
        let case = finding.example;
        // Each finding of a hunt has a plan of its own.
        match is_command_shown && !limits.whole_commands && !run.header.is_hunt {
            true => page.field(3, "rerun", [format!("... --case {}", case.id)]),
            false => page.field(3, "rerun", &case.rerun),
        }
        is_command_shown |= case.rerun.is_some();
    }
    let unshown = new
        .iter()
        .skip(limits.findings)
        .map(|finding| format!("{} ({})", finding.symptom, count(finding.rows.len(), "case")));
    page.gap();
    let mut other_remarks = vec![
        Remark { label: "Also", lines: unshown.collect(), can_shorten: true },
        run.known(&known),
    ];
    other_remarks.extend(run.other_remarks());
    remarks(page, other_remarks, limits);
    remarks(page, run.totals(), limits);
    page.line(run.conclusion());
}

fn remarks(page: &mut TextPage, remarks: Vec<Remark>, limits: PageLimits) {
    for Remark { label, mut lines, can_shorten } in remarks {
        if can_shorten {
            shorten(&mut lines, limits.lines, "`cltest report`");
        }
        page.field(0, label, lines);
    }
    page.gap();
}

/// Where a finding shows, and one example.
pub fn describe(page: &mut TextPage, case_index: &CaseIndex, finding: &Finding) {
    page.field(3, "where", case_index.scope(finding).lines());
    page.field(3, "example", example(finding));
    let is_shown = finding.symptom.is_shown_by(finding.example);
    page.field(
        3,
        "steps",
        timeline_lines(finding.example, TIMELINE_STEPS).into_iter().filter(|_| is_shown),
    );
    page.field(3, "rate", finding.example.observation.repeats.map(|rate| rate.to_string()));
    page.field(3, "bound", &finding.example.past_bounds);
    let log = finding.example.observation.log.iter().flat_map(|log| log.lines());
    page.field(3, "log", log.filter(|line| !line.trim().is_empty()).take(LOG_LINES));
}

/// The details of the finding's example that its title does not already give.
pub fn example(finding: &Finding) -> Vec<String> {
    let (case, symptom) = (finding.example, finding.symptom);
    let failure = case.observation.failure.as_deref();
    let failure = failure.filter(|failure| !failure.got.is_empty() && symptom.is_shown_by(case));
    let words = symptom.instance(case).or(case.observation.failure.is_none().then(|| reason(case)));
    let adds_information = |words: &&str| {
        words.trim_end_matches('.') != finding.description()
            && !failure.is_some_and(|failure| words.starts_with(&format!("got {}", failure.got)))
    };
    words
        .filter(adds_information)
        .map(str::to_owned)
        .into_iter()
        .chain(failure.map(values))
        .collect()
}

fn values(failure: &Failure) -> String {
    let mut accepted = Vec::from_iter(failure.accepted.iter().take(ACCEPTED).map(String::as_str));
    accepted.extend((failure.accepted.len() > ACCEPTED).then_some("others"));
    let parts =
        [("at", place(failure)), ("got", failure.got.clone()), ("accepted", accepted.join(" or "))];
    let parts = parts.iter().filter(|(_, text)| !text.is_empty());
    Vec::from_iter(parts.map(|(label, text)| format!("{label} {text}"))).join(", ")
}
