//! Reads only what tells the faults of a run apart, several times faster than the whole records.

use std::borrow::Cow;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::files::JournalError;
use super::lines::JsonLines;
use super::read::scan_with;
use super::record::{CaseRecord, EndRecord, Record, RunRecord};
use crate::outcome::{Failure, FailureRate, Observation, Outcome, SequenceCoverage};
use crate::verdict::Verdict;

#[derive(Deserialize)]
struct BriefCase<'a> {
    kind: &'a str,
    id: String,
    #[serde(borrow)]
    axes: &'a RawValue,
    verdict: Verdict,
    outcome: Outcome,
    #[serde(default)]
    checks_not_run: u64,
    reproduced: Option<bool>,
    repeats: Option<FailureRate>,
    failure: Option<BriefFailure>,
    #[serde(default)]
    rules: Vec<usize>,
    coverage: Option<Box<SequenceCoverage>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BriefFailure {
    causes: Vec<String>,
    example_of: Option<String>,
    rule: String,
}

#[derive(Deserialize)]
struct Operation<'a> {
    #[serde(borrow)]
    op: Cow<'a, str>,
}

/// Passes each case to `visit`, with only the fields of [`BriefCase`], and of the axes only a failed
/// case's `op`. The second argument reads the whole record.
pub fn scan_briefly(
    folder: &Path,
    mut visit: impl FnMut(&CaseRecord, &dyn Fn() -> Option<CaseRecord>),
) -> Result<(RunRecord, Option<EndRecord>), JournalError> {
    let scan = scan_with(folder, parse, |case, lines| visit(&case, &|| lines.parse().ok()))?;
    scan.unconfirmed.iter().flatten().for_each(|case| visit(case, &|| Some(case.clone())));
    Ok((scan.run, scan.end))
}

/// Most lines are passes that no overlay touches, as cltest writes them. Of those only the ID is read. Within a string
/// the quotes would be escaped, so no user's text can look like a pass.
fn plain_pass(line: &[u8]) -> Option<BriefCase<'_>> {
    let line = str::from_utf8(line).ok()?;
    let (id, rest) = line.strip_prefix(r#"{"kind":"case","id":""#)?.split_once('"')?;
    let is_pass = rest.contains(r#""verdict":"ok","outcome":"pass""#)
        && rest.ends_with('}')
        && !id.contains('\\')
        && !rest.contains(r#""rules":"#)
        && !rest.contains(r#""left_out":"#);
    is_pass.then(|| BriefCase {
        kind: "case",
        id: id.to_owned(),
        axes: RawValue::NULL,
        verdict: Verdict::Ok,
        outcome: Outcome::Pass,
        checks_not_run: 0,
        reproduced: None,
        repeats: None,
        failure: None,
        rules: Vec::new(),
        coverage: None,
    })
}

fn parse(lines: &JsonLines) -> Result<Record, JournalError> {
    let brief = plain_pass(lines.text()).or_else(|| lines.parse::<BriefCase>().ok());
    let Some(case) = brief.filter(|case| case.kind == "case") else { return lines.parse() };
    let has_failed = !matches!(case.outcome, Outcome::Pass | Outcome::Skip);
    let axes =
        has_failed.then(|| serde_json::from_str::<Operation>(case.axes.get()).ok()).flatten();
    let failure = case.failure.map(|BriefFailure { causes, example_of, rule }| {
        Box::new(Failure { causes, example_of, rule, ..Failure::default() })
    });
    let (checks_not_run, repeats, coverage) = (case.checks_not_run, case.repeats, case.coverage);
    Ok(Record::Case(CaseRecord {
        id: case.id,
        axes: axes.map(|it| ("op".to_owned(), it.op.into_owned())).into_iter().collect(),
        uses: None,
        verdict: case.verdict,
        observation: Observation {
            checks_not_run,
            repeats,
            coverage,
            failure,
            ..Observation::bare(case.outcome, "")
        },
        rules: case.rules,
        known: Vec::new(),
        past_bounds: Vec::new(),
        reproduced: case.reproduced,
        preceded_by: Vec::new(),
        rerun: None,
    }))
}
