//! An overlay that accepts a run's failures, crashes and timeouts in a few rules.
//!
//! A rule with a cause hides nothing else, so it may be rough. A rule without one accepts any
//! fault, so it holds no case that passed.

use std::collections::BTreeSet;

use toml::Value;

use super::merge::Run;
use super::wording::{Page, reason, tally};
use super::{ReportError, cases_of_one_device};
use crate::findings::{
    Clause, Cover, READABLE_CLAUSES, Separator, Survey, Symptom, TEST, rules_of,
};
use crate::journal::CaseRecord;
use crate::outcome::Outcome;
use crate::plan::{Expect, nameable_causes};
use crate::text::{count, is_hidden, visible};
use crate::verdict::Verdict;

/// The most general rules for one cause or expectation. The cases left over are listed by ID.
const MOST_RULES: usize = 8;

/// What a case asks of the overlay.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// It passed, and should stay out of rules.
    Passing,
    /// The device cannot run it, so no rule makes a difference.
    Nothing,
    /// A rule of the run skips it, and a later rule would undo that.
    StaySkipped,
    /// A rule for each of its causes.
    Causes,
    /// A rule without a cause.
    Blanket(Expect),
}

impl Need {
    fn of(case: &CaseRecord, run: &Run) -> Self {
        let rules = || rules_of(case, &run.header.rules);
        let is_nameable = |symptom: &Symptom| nameable_causes().any(|it| it == symptom.cause);
        match case.observation.outcome {
            Outcome::Pass => Self::Passing,
            Outcome::Skip if rules().any(|rule| rule.expect.as_deref() == Some("skip")) => {
                Self::StaySkipped
            }
            Outcome::Skip => Self::Nothing,
            Outcome::Crash => Self::Blanket(Expect::Crash),
            Outcome::Timeout => Self::Blanket(Expect::Timeout),
            Outcome::Fail if case.verdict == Verdict::Flaky || case.reproduced == Some(false) => {
                Self::Blanket(Expect::Flaky)
            }
            Outcome::Fail if Symptom::of(case).iter().all(is_nameable) => Self::Causes,
            // Beside the run's own rule with a cause, a `fail` rule without one would be ignored.
            Outcome::Fail if rules().any(|rule| !rule.causes.is_empty()) => {
                Self::Blanket(Expect::Flaky)
            }
            Outcome::Fail => Self::Blanket(Expect::Fail),
        }
    }
}

/// The cases that a rule matches.
enum Target {
    Clause(Clause),
    Listed,
}

struct Writer<'a> {
    survey: Survey<'a>,
    /// By row.
    needs: Vec<Need>,
    /// The axes that every rule names, so that it stays near what was tested.
    named: &'static [&'static str],
    page: Page,
}

pub fn report(runs: &[Run]) -> Result<String, ReportError> {
    let cases = cases_of_one_device(runs)?;
    let needs = runs.iter().flat_map(|run| run.cases.iter().map(|case| Need::of(case, run)));
    let is_partial = |run: &Run| !run.header.selection.is_empty() || !run.gaps.is_empty();
    let mut writer = Writer {
        survey: Survey::new(&cases),
        needs: needs.collect(),
        named: if runs.iter().any(is_partial) {
            &["op", "image", "order", "type"]
        } else {
            &["op"]
        },
        page: heading(runs),
    };
    // Blanket rules come first, as they decide which failures are left to their causes.
    for expect in [Expect::Fail, Expect::Flaky, Expect::Crash, Expect::Timeout] {
        writer.accept_blindly(expect);
    }
    for finding in writer.survey.findings(|_, _| true) {
        let rows = finding.rows.iter().copied().filter(|&row| writer.needs[row] == Need::Causes);
        writer.accept_cause(finding.symptom, &rows.collect::<Vec<_>>());
    }
    Ok(writer.page.finish())
}

fn heading(runs: &[Run]) -> Page {
    let mut page = Page::default();
    for run in runs {
        page.line(format!(
            "# Accepts the failures of {} on {}.",
            run.header.plans.join(", "),
            run.device()
        ));
        run.caveat().into_iter().for_each(|caveat| page.line(format!("# INCOMPLETE: {caveat}.")));
    }
    page.line("# Before you keep a rule, check its reason and add its `bug`.");
    if let Some(run) = runs.first() {
        page.gap();
        page.line("[match]");
        page.line(format!("platform = {}", Value::from(literal(&run.header.device.platform))));
        page.line(format!("driver_text = {}", Value::from(literal(&run.header.device.driver))));
    }
    page
}

/// A glob for `text`. What a terminal would not show is matched by a wildcard.
fn literal(text: &str) -> String {
    let pieces = text.trim().split(|character| character == '\\' || is_hidden(character));
    pieces.map(globset::escape).collect::<Vec<_>>().join("*")
}

impl Writer<'_> {
    fn rows(&self, wanted: impl Fn(Need) -> bool) -> Vec<usize> {
        (0..self.needs.len()).filter(|&row| wanted(self.needs[row])).collect()
    }

    fn separator<'s>(&'s self, unwanted: &'s [usize]) -> Separator<'s> {
        Separator { named: self.named, ..Separator::new(self.survey.table(), unwanted) }
    }

    fn accept_cause(&mut self, symptom: Symptom, rows: &[usize]) {
        // A rule with a cause would switch off the `fail` rules that these cases rely on.
        let is_barred = |need| need == Need::Blanket(Expect::Fail);
        let barred = self.rows(is_barred);
        let unwanted = self.rows(|need| is_barred(need) || need == Need::Passing);
        let mut cover = self.separator(&unwanted).cover(rows, READABLE_CLAUSES);
        if !cover.rest.is_empty() {
            cover = self.separator(&barred).cover(rows, MOST_RULES);
            for (clause, rows) in &mut cover.parts {
                *clause = self.separator(&unwanted).around(rows);
            }
        }
        for (target, rows) in targets(cover) {
            let reason = symptom.meaning(self.survey.cases[rows[0]]);
            self.rule(&target, &rows, Expect::Fail, Some(symptom.cause), reason);
        }
    }

    fn accept_blindly(&mut self, expect: Expect) {
        let rows = self.rows(|need| need == Need::Blanket(expect));
        // A fault that has no name is seldom seen in every case that it affects. Taking in the few
        // that show only named ones saves many narrow rules.
        let is_avoided = |need| expect == Expect::Fail && need == Need::Causes;
        let avoided = self.rows(is_avoided);
        let unwanted = self.rows(|need| {
            need != Need::Nothing && need != Need::Blanket(expect) && !is_avoided(need)
        });
        let separator = Separator { avoided: &avoided, odds: 3, ..self.separator(&unwanted) };
        let targets = targets(separator.cover(&rows, MOST_RULES));
        for (target, rows) in targets {
            if let Target::Clause(clause) = &target {
                let taken = avoided.iter().filter(|&&row| clause.holds(self.survey.cases[row]));
                taken.for_each(|&row| self.needs[row] = Need::Blanket(expect));
            }
            let reason = shared_reason(rows.iter().map(|&row| self.survey.cases[row]));
            self.rule(&target, &rows, expect, None, &reason);
        }
    }

    fn rule(
        &mut self,
        target: &Target,
        rows: &[usize],
        expect: Expect,
        cause: Option<&str>,
        reason: &str,
    ) {
        let page = &mut self.page;
        page.gap();
        page.line(format!("[[rule]] # {}", count(rows.len(), "case")));
        let globs: BTreeSet<_> = match target {
            Target::Listed => rows.iter().map(|&row| literal(&self.survey.cases[row].id)).collect(),
            Target::Clause(Clause(conditions)) => {
                let (tests, axes): (Vec<_>, Vec<_>) =
                    conditions.iter().partition(|it| it.axis == TEST);
                let axes =
                    axes.iter().map(|it| format!("{} = {}", it.axis, one_or_list(&it.named())));
                page.line(format!("where = {{ {} }}", Vec::from_iter(axes).join(", ")));
                tests.iter().flat_map(|it| &it.values).map(|test| literal(test) + ".*").collect()
            }
        };
        match Vec::from_iter(globs).as_slice() {
            [] => {}
            [glob] => page.line(format!("cases = {}", string(glob))),
            globs => {
                page.line("cases = [");
                globs.iter().for_each(|glob| page.line(format!("    {},", string(glob))));
                page.line("]");
            }
        }
        page.line(format!("expect = {}", string(expect.name())));
        cause.into_iter().for_each(|cause| page.line(format!("cause = {}", string(cause))));
        page.line(format!("reason = {}", string(reason)));
    }
}

/// A clause that adds only a sliver follows chance, not a fault, and is not worth a rule.
fn targets(Cover { parts, mut rest }: Cover) -> Vec<(Target, Vec<usize>)> {
    let total = rest.len() + parts.iter().map(|(_, rows)| rows.len()).sum::<usize>();
    let mut targets = Vec::new();
    for (clause, rows) in parts {
        if targets.is_empty() || rows.len() > (total / 20).max(2) {
            targets.push((Target::Clause(clause), rows));
        } else {
            rest.extend(rows);
        }
    }
    targets.extend((!rest.is_empty()).then_some((Target::Listed, rest)));
    targets
}

/// What most of the cases say of themselves.
fn shared_reason<'a>(cases: impl Iterator<Item = &'a CaseRecord>) -> String {
    let reasons = cases.map(|case| match (case.known.first(), Symptom::of(case).last()) {
        (Some(known), _) => known.clone(),
        (None, Some(symptom)) => format!("{symptom}: {}", symptom.meaning(case)),
        (None, None) => reason(case).to_owned(),
    });
    tally(reasons).into_iter().next().map(|(reason, _)| reason).unwrap_or_default()
}

fn string(text: &str) -> Value {
    visible(text).into()
}

fn one_or_list(values: &[String]) -> Value {
    match values {
        [value] => string(value),
        values => Value::Array(values.iter().map(|value| string(value)).collect()),
    }
}
