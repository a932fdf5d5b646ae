//! The formats that give one status for each name: Mesa's CSV and the Khronos CTS's JSON.

use std::collections::BTreeMap;

use serde_json::json;

use super::ReportError;
use super::merge::{Run, cases_of_one_device};
use super::status::INCOMPLETE;
use crate::journal::CaseRecord;
use crate::outcome::Outcome;
use crate::text::visible;
use crate::verdict::Verdict;

fn is_incomplete(runs: &[Run]) -> bool {
    runs.iter().any(|run| run.incompleteness().is_some())
}

/// As deqp-runner's `results.csv`.
pub fn csv(runs: &[Run]) -> Result<Vec<u8>, ReportError> {
    let cases = cases_of_one_device(runs)?.into_iter();
    let rows =
        cases.map(|case| (escape_formula(&case.id), mesa_status(case), case.observation.seconds));
    let mut rows: Vec<_> = rows.collect();
    rows.extend(is_incomplete(runs).then(|| (INCOMPLETE.to_owned(), "Missing", 0.0)));
    rows.sort_by(|a, b| a.0.cmp(&b.0));

    let mut text = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut text);
    for (name, status, seconds) in rows {
        writer.write_record([&name, status, &format!("{seconds:.6}")])?;
    }
    drop(writer);
    Ok(text)
}

/// Quotes an ID that a spreadsheet would run as a formula, since a plan's name can start with
/// anything.
fn escape_formula(id: &str) -> String {
    let id = visible(id);
    if id.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{id}") } else { id }
}

fn mesa_status(case: &CaseRecord) -> &'static str {
    match (case.verdict, case.observation.outcome) {
        (Verdict::Known, _) => "ExpectedFail",
        (Verdict::Fixed, _) => "UnexpectedImprovement(Pass)",
        (Verdict::Flaky, _) => "KnownFlake",
        (_, Outcome::Pass) => "Pass",
        (_, Outcome::Fail) => "Fail",
        (_, Outcome::Skip) => "Skip",
        (_, Outcome::Crash) => "Crash",
        (_, Outcome::Timeout) => "Timeout",
    }
}

/// Outcomes, never verdicts: the tools that read this have their own baselines.
pub fn cts_json(runs: &[Run]) -> Result<String, ReportError> {
    let mut results = BTreeMap::new();
    for case in cases_of_one_device(runs)? {
        let status = match case.observation.outcome {
            Outcome::Pass => "pass",
            Outcome::Skip => "skip",
            Outcome::Fail | Outcome::Crash | Outcome::Timeout => "fail",
        };
        results.insert(visible(&case.id), status);
    }
    results.extend(is_incomplete(runs).then(|| (INCOMPLETE.to_owned(), "fail")));

    let args = runs.iter().flat_map(|run| run.header.plans.iter().chain(&run.header.selection));
    let args: Vec<_> = args.map(|argument| visible(argument)).collect();
    Ok(format!("{:#}\n", json!({ "cmd": "cltest", "args": args.join(" "), "results": results })))
}
