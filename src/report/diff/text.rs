//! A comparison for a terminal.

use super::compare::{Absence, Diff, Worsening};
use crate::findings::{Finding, Symptom};
use crate::journal::CaseRecord;
use crate::outcome::Outcome;
use crate::report::text::describe;
use crate::report::wording::{TextPage, skips, tally};
use crate::text::count;

/// How many case IDs a group shows, unless all are asked for.
const LISTED_IDS: usize = 3;

impl Diff<'_> {
    pub fn text(&self, list_all: bool) -> String {
        let (mut page, listed) =
            (TextPage::default(), if list_all { usize::MAX } else { LISTED_IDS });
        self.write_heading(&mut page);
        self.write_worse(&mut page, listed);
        self.write_fixes(&mut page, listed);
        self.write_absences(&mut page, listed);

        let totals = &self.totals;
        let mut conclusion = format!(
            "{} lost, {} with a new or worse failure, {} fixed, {} with the same outcome",
            count(totals.passes_lost, "pass"),
            count(totals.new_or_worse, "case"),
            count(totals.fixed, "case"),
            count(totals.same_outcome, "case")
        );
        if totals.not_compared > 0 {
            conclusion +=
                &format!(", {} beyond the other run's budget", count(totals.not_compared, "case"));
        }
        conclusion.extend(self.incompleteness().map(|why| format!("; INCOMPLETE: {why}")));
        page.gap();
        page.line(conclusion);
        page.finish()
    }

    fn write_heading(&self, page: &mut TextPage) {
        for (label, run) in [("Before", self.old.run), ("After", self.new.run)] {
            let shard = run.shard.map(|[k, n]| format!(", shard {k}/{n}")).unwrap_or_default();
            let (folders, seed) = (run.folders(), &run.header.seed);
            let mut lines = vec![format!("{folders}: {}, seed {seed}{shard}", run.device())];
            lines.extend(run.origin());
            lines.extend(
                run.incompleteness().map(|incompleteness| format!("INCOMPLETE: {incompleteness}")),
            );
            page.field(0, label, lines);
        }
    }

    fn write_worse(&self, page: &mut TextPage, listed: usize) {
        for (worsening, findings) in &self.worse {
            let heading = match worsening {
                Worsening::Broke => "Broke",
                Worsening::NewCause => "New causes in cases that failed already",
                Worsening::Grew => "Failures that grew",
                Worsening::NewCase => "Failures in cases that did not run before",
            };
            section(page, heading, findings, |page, finding| {
                describe(page, &self.new.case_index, finding);
                page.field(3, "rerun", &finding.example.rerun);
                list(page, self.new.cases(&finding.rows), listed);
            });
        }
    }

    fn write_fixes(&self, page: &mut TextPage, listed: usize) {
        let (old, new) = (&self.old, &self.new);
        section(page, "Fixed", &self.fixes(), |page, finding| {
            let counterparts = old.cases(&finding.rows).map(|case| old.other_outcome(case));
            let passing = counterparts.filter(|&outcome| outcome == Some(Outcome::Pass)).count();
            let mut now = match finding.rows.len() - passing {
                0 => "all of them pass".to_owned(),
                failing => format!("{passing} pass, and {failing} fail for other causes"),
            };
            match new.case_index.rows(|case| Symptom::of(case).contains(&finding.symptom)).len() {
                0 => now += "; no case has this cause",
                left => now += &format!("; it remains in {}", count(left, "other case")),
            }
            page.field(3, "where", old.case_index.scope(finding).lines());
            page.field(3, "now", [now]);
            list(page, old.cases(&finding.rows), listed);
        });
    }

    fn write_absences(&self, page: &mut TextPage, listed: usize) {
        for (absence, side, rows) in self.absences().filter(|(.., rows)| !rows.is_empty()) {
            let heading = match absence {
                Absence::Vanished => "Vanished",
                Absence::SkippedNow => "Skipped now",
                Absence::Appeared => "Appeared",
                Absence::NoLongerSkipped => "No longer skipped",
            };
            let outcomes = tally(side.cases(&rows).map(|case| case.observation.outcome));
            let outcomes: Vec<_> = outcomes.iter().map(|(it, n)| format!("{it}: {n}")).collect();
            let reasons = skips(side.cases(&rows).filter_map(|case| side.counterpart(case)));
            let reasons =
                reasons.into_iter().map(|(why, n)| format!("{}: {why}", count(n, "case")));

            page.gap();
            page.line(format!(
                "{heading}: {} ({})",
                count(rows.len(), "case"),
                outcomes.join(", ")
            ));
            page.field(3, "where", side.scope(&rows).lines());
            page.field(3, "skipped", reasons);
            list(page, side.cases(&rows), listed);
        }
    }
}

fn section(
    page: &mut TextPage,
    heading: &str,
    findings: &[Finding],
    body: impl Fn(&mut TextPage, &Finding),
) {
    if !findings.is_empty() {
        page.gap();
        page.line(heading);
    }
    for (number, finding) in (1..).zip(findings) {
        page.line(format!("{number}. {} ({})", finding.title(), count(finding.rows.len(), "case")));
        body(page, finding);
    }
}

fn list<'a>(page: &mut TextPage, mut cases: impl Iterator<Item = &'a CaseRecord>, most: usize) {
    let mut lines: Vec<_> = cases.by_ref().take(most).map(|case| case.id.clone()).collect();
    match cases.count() {
        0 => {}
        more => lines.push(format!("and {more} more, which --all lists")),
    }
    page.field(3, "cases", lines);
}
