//! An overlay that accepts a run's failures, crashes and timeouts, and as little else as it can.
//!
//! The less a rule says about its fault, the fewer cases it matches:
//!
//! - A cause that the reference models exactly accepts no other fault, so its rule may be broad.
//! - A cause that accepts any value, or an error, stays within the tests and formats that showed
//!   it, and within the calls, the questions or the share of samples.
//! - Anything else is listed by ID, and samples without a cause are bounded too.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use toml::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::ReportError;
use super::merge::{Run, cases_of_one_device};
use super::wording::{TextPage, reason};
use crate::case::plan_of;
use crate::device::DeviceIdentity;
use crate::findings::{CaseIndex, Clause, Cover, READABLE_CLAUSES, Separator, Symptom, TEST};
use crate::journal::CaseRecord;
use crate::outcome::{Extent, Outcome, is_unnamed};
use crate::plan::{AtMost, Expect};
use crate::reference::Cause;
use crate::text::{count, is_hidden, visible};
use crate::verdict::{Verdict, bound};

/// The most general rules for one cause. The cases left over are listed by ID.
const MOST_RULES: usize = 8;

/// Starts the first line.
pub const HEADING_PREFIX: &str = "# Accepts the failures of ";

/// Starts the last line, which ends in a checksum of the others.
pub const CHECKSUM_PREFIX: &str =
    "# cltest replaces this file only while it is unedited. Checksum: ";

/// What a rule says of its cases.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RuleBody<'a> {
    expect: Expect,
    cause: Option<&'a str>,
    reason: String,
    about: BTreeSet<&'a str>,
    at_most: Option<String>,
}

/// The cases that a rule matches.
enum RuleSelector {
    Clause(Clause),
    Listed,
    /// Every sequence that has the steps of one of the cases. Generated ones then do without those.
    Steps,
}

/// A rule for some failures.
pub struct NewRule {
    pub cases: usize,
    /// The names of their plans.
    pub plans: BTreeSet<String>,
    /// Its cause or expectation, and its reason.
    pub title: String,
    /// The lines of its keys.
    pub keys: String,
}

/// An overlay for just this version of the driver.
pub fn report(runs: &[Run]) -> Result<String, ReportError> {
    cases_of_one_device(runs)?;
    let runs = Vec::from_iter(runs);
    let rules = new_rules(&runs, |_, _| true)
        .into_iter()
        .map(|rule| format!("\n[[rule]] # {}\n{}", count(rule.cases, "case"), rule.keys));
    let DeviceIdentity { platform, driver, .. } = &runs[0].header.device;
    let keys = [("platform", platform), ("driver_text", driver)]
        .map(|(key, text)| format!("{key} = {}", string(&literal(text))));
    let text = heading(&runs, &keys) + &String::from_iter(rules) + "\n";
    Ok(format!("{text}{}\n", checksum_line(text.lines())))
}

/// Rules for the `wanted` symptoms in some runs of one device.
pub fn new_rules(runs: &[&Run], wanted: impl Fn(&CaseRecord, Symptom) -> bool) -> Vec<NewRule> {
    // With several seeds, a case may fail in one run and pass in another.
    let mut cases = Vec::from_iter(runs.iter().flat_map(|run| run.cases.iter().copied()));
    let failing = HashSet::<&str>::from_iter(
        cases.iter().filter(|it| !Symptom::of(it).is_empty()).map(|it| &*it.id),
    );
    let also_passing = cases
        .extract_if(.., |it| it.observation.outcome == Outcome::Pass && failing.contains(&*it.id));
    let also_passing = HashSet::<&str>::from_iter(also_passing.map(|case| &*case.id));

    let (case_index, mut rules) = (CaseIndex::new(&cases), Vec::new());
    let is_partial = runs.iter().any(|run| {
        !run.header.selection.is_empty() || !run.gaps.is_empty() || run.is_cut_by_budget()
    });
    // In a sequence, a rule that named no case would leave steps out of other cases.
    let is_general = |case: &CaseRecord, symptom: Symptom| {
        expectation(case) == Expect::Fail
            && !is_unnamed(symptom.cause)
            && !case.axes.contains_key("step")
    };

    for finding in
        case_index.findings(|case, symptom| is_general(case, symptom) && wanted(case, symptom))
    {
        let (symptom, rows) = (finding.symptom, &finding.rows);
        for (selector, rows) in selectors(cover(&case_index, symptom.cause, rows, is_partial)) {
            let cases = Vec::from_iter(rows.iter().map(|&row| cases[row]));
            rules.push(new_rule(&rule_body(&cases, symptom), &selector, &cases));
        }
    }
    let mut listed = BTreeMap::<_, Vec<_>>::new();
    for &case in &cases {
        for symptom in
            Symptom::of(case).into_iter().filter(|&it| !is_general(case, it) && wanted(case, it))
        {
            let mut body = rule_body(&[case], symptom);
            // Under `fail` without a cause, a pass would count as a fix.
            if body.expect == Expect::Fail
                && body.cause.is_none()
                && also_passing.contains(&*case.id)
            {
                body.expect = Expect::Flaky;
            }
            listed.entry(body).or_default().push(case);
        }
    }
    // No later hunt runs a case with the ID of a finding.
    let is_hunt = runs.iter().all(|run| run.header.is_hunt);
    for (rule_body, cases) in listed {
        let (found, others) =
            cases.into_iter().partition(|case| is_hunt && case.axes.contains_key("step"));
        let parts: [(_, Vec<_>); 2] =
            [(RuleSelector::Steps, found), (RuleSelector::Listed, others)];
        for (selector, cases) in parts.iter().filter(|(_, cases)| !cases.is_empty()) {
            rules.push(new_rule(&rule_body, selector, cases));
        }
    }
    rules
}

/// Whether `text` is an overlay just as [`report`] wrote it, whatever its line endings.
pub fn is_unedited(text: &str) -> bool {
    let mut lines = text.trim_end().lines();
    lines.next_back().is_some_and(|last| last == checksum_line(lines))
}

fn checksum_line<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    format!("{CHECKSUM_PREFIX}{:016x}", xxh3_64(Vec::from_iter(lines).join("\n").as_bytes()))
}

fn expectation(case: &CaseRecord) -> Expect {
    match case.observation.outcome {
        Outcome::Crash => Expect::Crash,
        Outcome::Timeout => Expect::Timeout,
        _ if case.verdict == Verdict::Flaky || case.reproduced == Some(false) => Expect::Flaky,
        _ => Expect::Fail,
    }
}

/// What a rule for `cases`, which have one expectation, says of their `symptom`.
fn rule_body<'a>(cases: &[&'a CaseRecord], symptom: Symptom<'a>) -> RuleBody<'a> {
    let (first, cause) = (cases[0], symptom.cause);
    let (expect, meaning, known) =
        (expectation(first), symptom.meaning(first), first.known.last().cloned());
    let failures = cases.iter().filter_map(|case| case.observation.failure.as_ref());
    let about = failures.flat_map(|failure| failure.subjects(cause)).map(String::as_str).collect();
    let bounds =
        cases.iter().filter_map(|case| Some(bound_for(case, cause, extent_of(case, cause)?)));
    let at_most =
        bounds.max_by(|a, b| a.percent.partial_cmp(&b.percent).unwrap_or(Ordering::Equal));
    let (cause, reason) = match expect {
        Expect::Crash | Expect::Timeout => (None, known.unwrap_or(reason(first).into())),
        _ if is_unnamed(cause) => (None, known.unwrap_or(format!("{symptom}: {meaning}"))),
        _ => (Some(cause), meaning.into()),
    };
    // With a cause, a bound of 100% rejects nothing, and would force every sample to be measured.
    let at_most = at_most.filter(|bound| cause.is_none() || bound.percent < Some(100.0));
    RuleBody { expect, cause, reason, about, at_most: at_most.map(|bound| bound.to_string()) }
}

/// The wrong samples to bound for `cause` in `case`. `None` if the cause or `about` makes the rule
/// narrow enough.
pub fn extent_of(case: &CaseRecord, cause: &str) -> Option<Extent> {
    let failure = case.observation.failure.as_ref()?;
    if is_unnamed(cause) {
        let is_partial = failure.is_count_partial();
        return failure.unexplained.or(Some(Extent {
            samples: failure.bad,
            error: None,
            is_partial,
        }));
    }
    let accepts_any_texel = cause.parse().is_ok_and(|cause| !Cause::is_modelled(cause));
    failure.explained.filter(|_| accepts_any_texel && failure.subjects(cause).next().is_none())
}

/// The bound that accepts this `extent` of `cause` in `case`. A named cause accepts any value.
pub fn bound_for(case: &CaseRecord, cause: &str, extent: Extent) -> AtMost {
    let mut types = ["type", "to_type"].into_iter().filter_map(|axis| case.axes.get(axis));
    let bound =
        bound::around(extent, case.observation.samples, types.any(|name| name.ends_with("float")));
    AtMost { error: bound.error.filter(|_| is_unnamed(cause)), ..bound }
}

/// Clauses for the `rows` that show `cause`.
fn cover(case_index: &CaseIndex, cause: &str, rows: &[usize], is_partial: bool) -> Cover {
    let is_modelled = cause.parse().is_ok_and(Cause::is_modelled);
    let named: &[_] = match (is_modelled, is_partial) {
        (true, false) => &["op"],
        (true, true) => &["op", "image", "order", "type"],
        (false, _) => &["op", "image", "order", "type", TEST],
    };
    let passing = case_index.rows(|case| case.observation.outcome == Outcome::Pass);
    let exact = Separator { named, ..Separator::new(case_index.table(), &passing) };
    let cover = exact.cover(rows, if is_modelled { READABLE_CLAUSES } else { MOST_RULES });
    if is_modelled && !cover.rest.is_empty() {
        return Cover { parts: vec![(exact.around(rows), rows.to_vec())], rest: Vec::new() };
    }
    cover
}

/// The start of a new overlay for `runs`, with the `keys` of its `[match]`.
pub fn heading(runs: &[&Run], keys: &[String]) -> String {
    let (mut page, mut said) = (TextPage::default(), BTreeSet::new());
    for run in runs {
        let line = format!("{HEADING_PREFIX}{} on {}.", run.header.plans.join(", "), run.device());
        said.insert(line.clone()).then(|| page.line(line));
        run.incompleteness()
            .into_iter()
            .for_each(|incompleteness| page.line(format!("# INCOMPLETE: {incompleteness}.")));
    }
    page.line("# Before you keep a rule, check its reason and add its `bug`.");
    page.gap();
    page.line("[match]");
    keys.iter().for_each(|line| page.line(line));
    page.finish()
}

/// A glob for `text`. What a terminal would not show is matched by a wildcard.
pub fn literal(text: &str) -> String {
    let pieces = text.trim().split(|character| character == '\\' || is_hidden(character));
    pieces.map(globset::escape).collect::<Vec<_>>().join("*")
}

fn new_rule(rule_body: &RuleBody, selector: &RuleSelector, cases: &[&CaseRecord]) -> NewRule {
    let mut page = TextPage::default();
    let mut write_steps = || {
        let steps = cases.iter().filter_map(|case| case.axes.get("step").cloned());
        let steps = Vec::from_iter(BTreeSet::from_iter(steps));
        page.line(format!("where = {{ step = {} }}", one_or_list(&steps)));
    };
    let globs: BTreeSet<_> = match selector {
        RuleSelector::Steps => {
            write_steps();
            BTreeSet::new()
        }
        RuleSelector::Listed => {
            if rule_body.cause.is_some_and(|it| it.parse().is_ok_and(Cause::is_of_sequences)) {
                write_steps();
            }
            cases.iter().map(|case| literal(&case.id)).collect()
        }
        RuleSelector::Clause(Clause(conditions)) => {
            let (tests, axes): (Vec<_>, Vec<_>) = conditions.iter().partition(|it| it.axis == TEST);
            let axes = axes.iter().map(|it| format!("{} = {}", it.axis, one_or_list(&it.named())));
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
    page.line(format!("expect = {}", string(rule_body.expect.name())));
    rule_body.cause.iter().for_each(|cause| page.line(format!("cause = {}", string(cause))));
    if !rule_body.about.is_empty() {
        let about = Vec::from_iter(rule_body.about.iter().map(|&subject| subject.to_owned()));
        page.line(format!("about = {}", one_or_list(&about)));
    }
    rule_body.at_most.iter().for_each(|bound| page.line(format!("at_most = {bound}")));
    page.line(format!("reason = {}", string(&rule_body.reason)));
    NewRule {
        cases: BTreeSet::from_iter(cases.iter().map(|case| &case.id)).len(),
        plans: cases.iter().map(|case| visible(plan_of(&case.id))).collect(),
        title: format!(
            "{}: {}",
            rule_body.cause.unwrap_or(rule_body.expect.name()),
            rule_body.reason
        ),
        keys: page.finish(),
    }
}

/// A further clause that covers few cases is likely chance, so its cases are listed by ID.
fn selectors(Cover { parts, mut rest }: Cover) -> Vec<(RuleSelector, Vec<usize>)> {
    let total = rest.len() + parts.iter().map(|(_, rows)| rows.len()).sum::<usize>();
    let mut selectors = Vec::new();
    for (clause, rows) in parts {
        if selectors.is_empty() || rows.len() > (total / 20).max(2) {
            selectors.push((RuleSelector::Clause(clause), rows));
        } else {
            rest.extend(rows);
        }
    }
    selectors.extend((!rest.is_empty()).then_some((RuleSelector::Listed, rest)));
    selectors
}

pub fn string(text: &str) -> Value {
    visible(text).into()
}

pub fn one_or_list(values: &[String]) -> Value {
    match values {
        [value] => string(value),
        values => Value::Array(values.iter().map(|value| string(value)).collect()),
    }
}
