//! What changed between two runs, by outcome and by cause. Overlays play no part.

use std::collections::BTreeSet;

use super::merge::Run;
use super::overlay::{bound_for, extent_of};
use super::text::describe;
use super::wording::{TextPage, skips, tally};
use crate::findings::{CaseIndex, Finding, Symptom, is_fully_explained};
use crate::journal::CaseRecord;
use crate::outcome::{Outcome, is_unnamed};
use crate::text::count;
use crate::verdict::bound;

/// How many case IDs a group shows, unless all are asked for.
const LISTED_IDS: usize = 3;

pub struct Diff {
    pub text: String,
    /// Whether both runs are complete, no pass was lost, and no failure is new or worse.
    pub is_no_worse: bool,
}

/// One of the two runs, able to look its cases up in the other.
struct DiffSide<'a> {
    case_index: CaseIndex<'a>,
    other: &'a Run<'a>,
}

impl<'a> DiffSide<'a> {
    fn counterpart(&self, case: &CaseRecord) -> Option<&'a CaseRecord> {
        let cases = &self.other.cases;
        cases.binary_search_by_key(&&case.id, |other| &other.id).ok().map(|row| cases[row])
    }

    fn other_outcome(&self, case: &CaseRecord) -> Option<Outcome> {
        self.counterpart(case).map(|counterpart| counterpart.observation.outcome)
    }

    fn cases(&self, rows: &[usize]) -> impl Iterator<Item = &'a CaseRecord> {
        rows.iter().map(|&row| self.case_index.cases[row])
    }
}

struct DiffWriter<'a> {
    old: DiffSide<'a>,
    new: DiffSide<'a>,
    listed: usize,
    page: TextPage,
}

pub fn diff(before: &Run, after: &Run, list_all: bool) -> Diff {
    let mut writer = DiffWriter {
        old: DiffSide { case_index: CaseIndex::new(&before.cases), other: after },
        new: DiffSide { case_index: CaseIndex::new(&after.cases), other: before },
        listed: if list_all { usize::MAX } else { LISTED_IDS },
        page: TextPage::default(),
    };
    writer.heading(before, after);
    let failing = writer.failures();
    writer.fixes();
    writer.added_and_removed();

    let DiffWriter { old, mut page, .. } = writer;
    let passed = |case: &CaseRecord| case.observation.outcome == Outcome::Pass;
    let passes = |case: &CaseRecord| old.other_outcome(case) == Some(Outcome::Pass);
    let lost = before.count(|case| passed(case) && !passes(case));
    let fixed = before.count(|case| !Symptom::of(case).is_empty() && passes(case));
    let same = before.count(|case| old.other_outcome(case) == Some(case.observation.outcome));
    let mut conclusion = format!(
        "{} lost, {} with a new or worse failure, {} fixed, {} with the same outcome",
        count(lost, "pass"),
        count(failing, "case"),
        count(fixed, "case"),
        count(same, "case")
    );
    let is_complete = before.incompleteness().is_none() && after.incompleteness().is_none();
    if !is_complete {
        conclusion += "; INCOMPLETE: only the cases that ran were compared";
    }
    page.gap();
    page.line(conclusion);
    Diff { text: page.finish(), is_no_worse: is_complete && lost == 0 && failing == 0 }
}

impl DiffWriter<'_> {
    fn heading(&mut self, before: &Run, after: &Run) {
        for (label, run) in [("Before", before), ("After", after)] {
            let shard = run.shard.map(|[k, n]| format!(", shard {k}/{n}")).unwrap_or_default();
            let (folders, seed) = (run.folders(), &run.header.seed);
            let mut lines = vec![format!("{folders}: {}, seed {seed}{shard}", run.device())];
            lines.extend(
                run.incompleteness().map(|incompleteness| format!("INCOMPLETE: {incompleteness}")),
            );
            self.page.field(0, label, lines);
        }
    }

    /// The symptoms that are new to their cases, or have grown. Returns how many cases have one.
    fn failures(&mut self) -> usize {
        use Outcome::{Crash, Fail, Pass, Skip, Timeout};
        type IsReported = fn(&CaseRecord, Symptom, Option<&CaseRecord>) -> bool;
        let sections: [(_, &[_], IsReported); 4] = [
            ("Broke", &[Some(Pass)], is_new),
            (
                "New causes in cases that failed already",
                &[Some(Fail), Some(Crash), Some(Timeout)],
                is_new,
            ),
            ("Failures that grew", &[Some(Fail)], has_grown),
            ("Failures in cases that did not run before", &[Some(Skip), None], is_new),
        ];
        let mut rows = BTreeSet::new();
        for (heading, formerly, counts) in sections {
            let findings = self.new.case_index.findings(|case, symptom| {
                formerly.contains(&self.new.other_outcome(case))
                    && counts(case, symptom, self.new.counterpart(case))
            });
            rows.extend(findings.iter().flat_map(|finding| &finding.rows).copied());
            section(&mut self.page, heading, &findings, |page, finding| {
                describe(page, &self.new.case_index, finding);
                page.field(3, "rerun", &finding.example.rerun);
                list(page, self.new.cases(&finding.rows), self.listed);
            });
        }
        rows.len()
    }

    /// Lists the symptoms that are gone. One that a worse failure may now hide does not count.
    fn fixes(&mut self) {
        let (old, new) = (&self.old, &self.new);
        let findings = old.case_index.findings(|case, symptom| {
            let counterpart = old.counterpart(case);
            counterpart.is_some_and(|counterpart| {
                is_fully_explained(counterpart) && !Symptom::of(counterpart).contains(&symptom)
            })
        });
        section(&mut self.page, "Fixed", &findings, |page, finding| {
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
            list(page, old.cases(&finding.rows), self.listed);
        });
    }

    fn added_and_removed(&mut self) {
        let is_skip = |case: &CaseRecord| case.observation.outcome == Outcome::Skip;
        let (old, new) = (&self.old, &self.new);
        let other_is_skip =
            |side: &DiffSide, case: &CaseRecord| side.counterpart(case).is_some_and(is_skip);
        let groups = [
            ("Vanished", old, old.case_index.rows(|case| old.counterpart(case).is_none())),
            (
                "Skipped now",
                old,
                old.case_index.rows(|case| !is_skip(case) && other_is_skip(old, case)),
            ),
            ("Appeared", new, new.case_index.rows(|case| new.counterpart(case).is_none())),
            (
                "No longer skipped",
                new,
                new.case_index.rows(|it| !is_skip(it) && other_is_skip(new, it)),
            ),
        ];
        for (heading, side, rows) in groups.into_iter().filter(|(.., rows)| !rows.is_empty()) {
            let outcomes = tally(side.cases(&rows).map(|case| case.observation.outcome));
            let outcomes: Vec<_> = outcomes.iter().map(|(it, n)| format!("{it}: {n}")).collect();
            let others =
                (0..side.case_index.cases.len()).filter(|row| rows.binary_search(row).is_err());
            let reasons = skips(side.cases(&rows).filter_map(|case| side.counterpart(case)));
            let reasons =
                reasons.into_iter().map(|(why, n)| format!("{}: {why}", count(n, "case")));

            self.page.gap();
            self.page.line(format!(
                "{heading}: {} ({})",
                count(rows.len(), "case"),
                outcomes.join(", ")
            ));
            self.page.field(
                3,
                "where",
                side.case_index.tell_apart(&rows, &Vec::from_iter(others)).lines(),
            );
            self.page.field(3, "skipped", reasons);
            list(&mut self.page, side.cases(&rows), self.listed);
        }
    }
}

/// Whether `symptom` is new to the case. `wrong_texel` and `unexplained` count as one, since the
/// random data decide which of them a fault shows as.
fn is_new(_: &CaseRecord, symptom: Symptom, before: Option<&CaseRecord>) -> bool {
    let is_same =
        |old: &Symptom| *old == symptom || is_unnamed(old.cause) && is_unnamed(symptom.cause);
    !before.is_some_and(|before| Symptom::of(before).iter().any(is_same))
}

/// Whether a symptom that the case had `before` is past the rule that would have accepted it then.
fn has_grown(case: &CaseRecord, symptom: Symptom, before: Option<&CaseRecord>) -> bool {
    let Some(before) = before.filter(|_| !is_new(case, symptom, before)) else { return false };
    let cause = symptom.cause;
    let [old, new] = [before, case].map(|it| it.observation.failure.as_ref()?.about.get(cause));
    let is_past_bound = || {
        let earlier = extent_of(before, cause).filter(|extent| !extent.is_partial)?;
        let bound = bound_for(before, cause, earlier);
        bound::excess(bound, extent_of(case, cause)?, case.observation.samples)
    };
    old.zip(new).is_some_and(|(old, new)| !new.is_subset(old)) || is_past_bound().is_some()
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
