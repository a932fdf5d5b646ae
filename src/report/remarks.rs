//! The parts of a report other than findings, shared by the text summary and the HTML page.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Add;

use indicatif::HumanCount;
use serde::Serialize;

use super::coverage::covered;
use super::merge::Run;
use super::status::RunStatus;
use super::wording::{skips, tally};
use crate::findings::{Finding, rules_of};
use crate::journal::{CaseRecord, HuntTotals, LOSSES};
use crate::outcome::Outcome;
use crate::text::count;
use crate::verdict::Verdict;

/// A label and its lines, of which there may be none.
#[derive(Serialize)]
pub struct Remark {
    pub label: &'static str,
    pub lines: Vec<String>,
    /// Whether a summary may leave out the later lines.
    #[serde(skip)]
    pub can_shorten: bool,
}

pub fn whole(label: &'static str, lines: impl IntoIterator<Item = String>) -> Remark {
    Remark { label, lines: lines.into_iter().collect(), can_shorten: false }
}

fn list(label: &'static str, lines: impl IntoIterator<Item = String>) -> Remark {
    Remark { can_shorten: true, ..whole(label, lines) }
}

fn counted((text, cases): (impl AsRef<str>, usize)) -> String {
    format!("{}: {}", count(cases, "case"), text.as_ref())
}

impl Run<'_> {
    /// What was run, and on what.
    pub fn configuration(&self) -> Vec<Remark> {
        let header = self.header;
        let mut asked = vec![header.plans.join(", "), format!("seed {}", header.seed)];
        asked.extend((!header.selection.is_empty()).then(|| header.selection.join(" ")));
        asked.extend(header.repeat.map(|repeat| format!("--repeat {repeat}")));
        asked.extend(self.shard.map(|[k, n]| format!("shard {k}/{n}")));
        vec![
            whole("Device", [self.device()]),
            whole("Run", self.origin()),
            whole("Plans", [asked.join("; ")]),
            whole("Unmatched", header.unmatched_selection.clone()),
            whole("Overlays", self.overlays()),
            whole("Loosened", header.loosened.clone()),
        ]
    }

    fn overlays(&self) -> Vec<String> {
        let unmatched = &self.header.unmatched_overlays;
        let applied = match (self.header.overlays.is_empty(), unmatched.is_empty()) {
            (true, true) => "none".to_owned(),
            (true, false) => "none matched this driver".to_owned(),
            (false, _) => self.header.overlays.join(", "),
        };
        let asked_for = unmatched.iter().filter(|(_, by_argument)| **by_argument);
        let warnings = asked_for
            .map(|(file, _)| format!("--overlay {file} does not match this device: not applied"));
        [applied].into_iter().chain(warnings).collect()
    }

    /// Things to look at that are not failures: unstable cases, stale rules, notes and skips.
    pub fn other_remarks(&self) -> Vec<Remark> {
        let cases = || self.cases.iter().copied();
        let unreproduced = cases().filter(|case| case.reproduced == Some(false));
        let unreproduced = unreproduced.map(|case| {
            format!("{} did not recur in a fresh worker; it is still a regression", case.id)
        });
        let limited = tally(cases().filter_map(|case| case.observation.limited.as_ref()));
        vec![
            whole("Bundled", self.bundled_rules()),
            list("Unstable", unreproduced),
            whole("Board", self.losses()),
            whole("Not run", self.not_run()),
            whole("Fixed", [self.unexpected_passes(), self.fixed_causes()].concat()),
            whole("Stale", self.stale()),
            whole("Notes", self.notes()),
            list("Limited", limited.into_iter().map(counted)),
            list("Left out", self.coverage().left_out),
            list("Skipped", skips(cases()).into_iter().map(counted)),
        ]
    }

    fn losses(&self) -> Option<String> {
        let losses =
            self.journals.iter().filter_map(|it| it.end.as_ref()?.losses).reduce(Add::add)?;
        Some(format!("the link or a worker was lost {}; see {LOSSES}", count(losses, "time")))
    }

    fn unexpected_passes(&self) -> Vec<String> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for case in self.cases.iter().filter(|case| case.verdict == Verdict::Fixed) {
            groups.entry(case.known.join("; ")).or_default().push(&case.id);
        }
        let lines = groups.into_iter().flat_map(|(reason, ids)| {
            let heading = format!("{}: {reason}", count(ids.len(), "unexpected pass"));
            [heading].into_iter().chain(ids.into_iter().map(|id| format!("  {id}")))
        });
        lines.collect()
    }

    /// The checks that failures kept from running, which may hide other faults.
    fn not_run(&self) -> Vec<String> {
        let cases = self.count(|case| case.observation.checks_not_run > 0);
        let checks = self.sum(|case| case.observation.checks_not_run);
        let checks = format!("{} that a failure kept from running", count(checks, "check"));
        let lost = self
            .count(|case| matches!(case.observation.outcome, Outcome::Crash | Outcome::Timeout));
        let lines = [(checks, cases), ("every check, lost to a crash or timeout".to_owned(), lost)];
        lines.into_iter().filter(|&(_, cases)| cases > 0).map(counted).collect()
    }

    fn notes(&self) -> Vec<String> {
        let names = tally(self.cases.iter().flat_map(|case| case.observation.notes.keys()));
        let lines = names.into_iter().map(|(name, cases)| {
            let times = self.sum(|case| case.observation.notes.get(name).copied().unwrap_or(0));
            counted((format!("{name}, {}", count(times, "time")), cases))
        });
        lines.collect()
    }

    fn sum(&self, part: impl Fn(&CaseRecord) -> u64) -> usize {
        self.cases.iter().map(|case| part(case) as usize).fold(0, usize::saturating_add)
    }

    pub fn totals(&self) -> Vec<Remark> {
        let ok = |outcome| {
            self.count(|case| case.verdict == Verdict::Ok && case.observation.outcome == outcome)
        };
        let with = |verdict| self.count(|case| case.verdict == verdict);
        if let Some(hunt) = self.hunt() {
            return self.hunt_totals(&hunt);
        }
        let others = [
            (with(Verdict::Known), "known"),
            (with(Verdict::Flaky), "flaky"),
            (with(Verdict::Fixed), "fixed"),
            (ok(Outcome::Skip), "skipped"),
        ];
        let mut parts = vec![
            format!("{} passed", HumanCount(ok(Outcome::Pass) as u64)),
            count(with(Verdict::Regression), "regression"),
        ];
        let others = others.into_iter().filter(|&(cases, _)| cases > 0);
        parts.extend(others.map(|(cases, what)| format!("{} {what}", HumanCount(cases as u64))));

        let samples = count(self.sum(|case| case.observation.samples), "sample");
        let time = self.seconds().map(|seconds| format!(" in {seconds:.1} s")).unwrap_or_default();
        vec![
            whole(
                "Cases",
                [format!("{}: {}", HumanCount(self.cases.len() as u64), parts.join(", "))],
            ),
            whole("Budget", self.budget_lines()),
            whole("Covered", covered(&self.coverage(), false)),
            whole("Judged", [samples + &time]),
            whole("Results", [self.folders()]),
        ]
    }

    fn hunt_totals(&self, hunt: &HuntTotals) -> Vec<Remark> {
        let parts = [
            (hunt.passed, "passed"),
            (hunt.failed, "failed"),
            (hunt.known, "known"),
            (hunt.skipped, "skipped"),
        ];
        let all = HumanCount(parts.iter().map(|it| it.0).sum());
        let parts =
            Vec::from_iter(parts.map(|(cases, what)| format!("{} {what}", HumanCount(cases))));
        let time = self.seconds().map(|seconds| format!(" in {seconds:.1} s")).unwrap_or_default();
        vec![
            whole(
                "Findings",
                hunt.findings.iter().map(|(folder, cases)| counted((folder, *cases as usize))),
            ),
            whole(
                "Cases",
                [format!("{all}, on {}: {}", count(hunt.seeds as usize, "seed"), parts.join(", "))],
            ),
            whole("Covered", covered(&hunt.coverage, true)),
            whole("Judged", [count(hunt.samples as usize, "sample") + &time]),
            whole("Results", [self.folders()]),
        ]
    }

    /// The summary's last line.
    pub fn conclusion(&self) -> String {
        let regressions = self.count(|case| case.verdict == Verdict::Regression);
        let incomplete = self.incompleteness().map(|gaps| format!("INCOMPLETE: {gaps}"));
        match self.status() {
            RunStatus::AsExpected => "OK: no regression".to_owned(),
            RunStatus::NothingRan => "NOTHING TESTED: no case ran".to_owned(),
            RunStatus::Incomplete => incomplete.unwrap_or_default(),
            RunStatus::Failed => {
                let what = match regressions {
                    0 if self.fixed_causes().is_empty() => {
                        "an unexpected pass, under --strict".to_owned()
                    }
                    0 => "a known fault no longer shows, under --strict".to_owned(),
                    _ => count(
                        regressions,
                        if self.header.is_hunt { "finding" } else { "regression" },
                    ),
                };
                format!(
                    "FAILED: {what}{}",
                    incomplete.map(|it| format!("; {it}")).unwrap_or_default()
                )
            }
        }
    }

    /// Why the overlays expect a known finding, with the rows that each reason is for.
    pub fn known_reasons(&self, finding: &Finding) -> BTreeMap<String, Vec<usize>> {
        let mut known_reasons = BTreeMap::<_, Vec<_>>::new();
        for &row in &finding.rows {
            let case = self.cases[row];
            let rules = || rules_of(case, &self.header.rules);
            let naming =
                rules().find(|rule| rule.causes.iter().any(|it| it == finding.symptom.cause));
            if let Some(reason) = naming.map(|rule| &rule.reason).or(case.known.first()) {
                let rule = rules().find(|rule| rule.reason == *reason);
                let bug = rule.and_then(|rule| rule.bug.as_ref());
                let known_reason = bug.map_or(reason.clone(), |bug| format!("{reason} ({bug})"));
                known_reasons.entry(known_reason).or_default().push(row);
            }
        }
        known_reasons
    }

    /// A line for each reason that the overlays give, with its cause if it has just one.
    pub fn known(&self, findings: &[Finding]) -> Remark {
        let mut groups = BTreeMap::<_, (BTreeSet<_>, Vec<_>)>::new();
        for finding in findings {
            for (known_reason, rows) in self.known_reasons(finding) {
                let (all_rows, causes) = groups.entry(known_reason).or_default();
                all_rows.extend(rows);
                causes.push(finding.symptom.cause);
            }
        }
        let lines =
            groups.into_iter().map(|(known_reason, (rows, causes))| match causes.as_slice() {
                [cause] if !known_reason.starts_with(cause) => {
                    (format!("{cause}: {known_reason}"), rows.len())
                }
                _ => (known_reason, rows.len()),
            });
        let mut lines: Vec<_> = lines.collect();
        lines.sort_by_key(|&(_, cases)| Reverse(cases));
        whole("Known", lines.into_iter().map(counted))
    }
}
