//! The summary that ends a run, and the text report.

use super::merge::Run;
use super::remarks::Remark;
use super::wording::{Page, count, particulars, place, reason};
use crate::findings::{Finding, Survey};
use crate::verdict::Verdict;

/// How many items of each list a page shows.
#[derive(Clone, Copy)]
struct Room {
    findings: usize,
    lines: usize,
}

const ONE_SCREEN: Room = Room { findings: 8, lines: 4 };
const UNLIMITED: Room = Room { findings: usize::MAX, lines: usize::MAX };

/// The most accepted values that an example shows.
const ACCEPTED: usize = 2;
/// The most lines of a driver's log that it shows.
const LOG_LINES: usize = 6;

pub fn summary(run: &Run) -> String {
    let mut page = Page::default();
    summarize(&mut page, run, ONE_SCREEN);
    page.finish()
}

/// The summary of each run with nothing left out, then every regression in full.
pub fn report(runs: &[Run]) -> String {
    let mut page = Page::default();
    for run in runs {
        page.gap();
        summarize(&mut page, run, UNLIMITED);
        for case in run.cases.iter().filter(|case| case.verdict == Verdict::Regression) {
            page.gap();
            page.line(&case.id);
            particulars(case).iter().for_each(|(label, text)| page.field(2, label, [text]));
        }
    }
    page.finish()
}

fn summarize(page: &mut Page, run: &Run, room: Room) {
    remarks(page, run.setting(), room);

    let survey = Survey::new(&run.cases);
    let [new, known] = survey.new_and_known(&run.header.rules);
    for (number, finding) in (1..).zip(new.iter().take(room.findings)) {
        page.line(format!("{number}. {} ({})", finding.title(), count(finding.rows.len(), "case")));
        describe(page, &survey, finding);
    }
    let unshown = new
        .iter()
        .skip(room.findings)
        .map(|finding| format!("{} ({})", finding.symptom, count(finding.rows.len(), "case")));
    page.gap();
    let mut asides = vec![
        Remark { label: "Also", lines: unshown.collect(), can_shorten: true },
        run.known(&known),
    ];
    asides.extend(run.asides());
    remarks(page, asides, room);
    remarks(page, run.totals(), room);
    page.line(run.conclusion());
}

fn remarks(page: &mut Page, remarks: Vec<Remark>, room: Room) {
    for Remark { label, mut lines, can_shorten } in remarks {
        if can_shorten && lines.len() > room.lines {
            let unshown = lines.drain(room.lines - 1..).count();
            lines.push(format!("and {unshown} more, which `cltest report` lists"));
        }
        page.field(0, label, lines);
    }
    page.gap();
}

/// Where a finding shows, and one example.
pub fn describe(page: &mut Page, survey: &Survey, finding: &Finding) {
    page.field(3, "where", survey.scope(finding).lines());
    page.field(3, "example", example(finding));
    let log = finding.example.observation.log.iter().flat_map(|log| log.lines());
    page.field(3, "log", log.filter(|line| !line.trim().is_empty()).take(LOG_LINES));
    page.field(3, "rerun", &finding.example.rerun);
}

/// The finding's example, in a line or two.
pub fn example(finding: &Finding) -> Vec<String> {
    let case = finding.example;
    let failure = case.observation.failure.as_deref().filter(|failure| !failure.got.is_empty());
    let values = failure.map(|failure| {
        let mut accepted = Vec::from_iter(failure.accepted.iter().take(ACCEPTED).cloned());
        accepted.extend((failure.accepted.len() > ACCEPTED).then(|| "others".to_owned()));
        let parts = [
            ("at", place(failure)),
            ("got", failure.got.clone()),
            ("accepted", accepted.join(" or ")),
        ];
        let parts = parts.iter().filter(|(_, text)| !text.is_empty());
        Vec::from_iter(parts.map(|(label, text)| format!("{label} {text}"))).join(", ")
    });
    let words = finding.symptom.instance(case).or(values.is_none().then(|| reason(case)));
    let is_news = |words: &&str| {
        words.trim_end_matches('.') != finding.symptom.meaning(case)
            && !failure.is_some_and(|failure| words.starts_with(&format!("got {}", failure.got)))
    };
    words.filter(is_news).map(str::to_owned).into_iter().chain(values).collect()
}
