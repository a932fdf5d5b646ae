//! JUnit, CSV and the Khronos CTS's JSON, as Python's readers see them.

use std::process::Command;

use serde_json::{Value, json};

use super::results::{Desk, Results};
use crate::support::Finish;

/// What `expression` makes of the report, which it knows as the open file `report`.
fn read_by_python(results: &Results, format: &str, expression: &str) -> Value {
    let desk = Desk::new(&[("a", results)]);
    desk.cltest(&format!("report a --format {format} -o out")).exits(1);
    let script = format!(
        "import csv, json, xml.etree.ElementTree as xml\n\
         report = open('out', newline='', encoding='utf-8')\n\
         print(json.dumps({expression}))"
    );
    let printed = desk.command(Command::new("python3"), "-c").arg(script).exits(0).stdout;
    serde_json::from_str(&printed).unwrap()
}

/// One case for each pair of outcome and verdict, in this order once sorted.
fn one_of_each() -> Results {
    let pairs = [
        "pass ok",
        "skip ok",
        "fail regression",
        "crash regression",
        "timeout regression",
        "fail known",
        "crash known",
        "fail flaky",
        "pass fixed",
    ];
    let mut results = Results::sweep().with(json!({"cases": pairs.len()}));
    let cases = pairs.iter().enumerate().map(|(number, pair)| {
        let (outcome, verdict) = pair.split_once(' ').unwrap();
        json!({
            "kind": "case", "id": format!("p.t.{number}"), "axes": {}, "outcome": outcome,
            "verdict": verdict, "samples": 1, "seconds": 0.5, "reason": "why", "known": ["bug 7"],
        })
    });
    results.cases = cases.rev().collect();
    results
}

#[test]
fn csv_gives_mesas_statuses_sorted_by_name() {
    let rows = read_by_python(&one_of_each(), "csv", "list(csv.reader(report))");
    assert_eq!(rows[0], json!(["p.t.0", "Pass", "0.500000"]));
    let statuses: Vec<_> = rows.as_array().unwrap().iter().map(|row| &row[1]).collect();
    assert_eq!(
        statuses,
        [
            "Pass",
            "Skip",
            "Fail",
            "Crash",
            "Timeout",
            "ExpectedFail",
            "ExpectedFail",
            "KnownFlake",
            "UnexpectedImprovement(Pass)",
        ]
    );
}

#[test]
fn cts_json_gives_outcomes_and_never_verdicts() {
    let report = read_by_python(&one_of_each(), "cts-json", "json.load(report)");
    assert_eq!((&report["cmd"], &report["args"]), (&json!("cltest"), &json!("p.toml")));
    let statuses: Vec<_> = report["results"].as_object().unwrap().values().collect();
    assert_eq!(statuses, ["pass", "skip", "fail", "fail", "fail", "fail", "fail", "fail", "pass"]);
}

const JUNIT_RESULTS: &str = "[' '.join(f'{it.tag}: {it.get(\"message\")}' for it in case) \
                             for case in xml.parse(report).iter('testcase')]";

#[test]
fn junit_shows_a_known_failure_as_skipped_with_its_reason() {
    let expected = json!([
        "",
        "skipped: why",
        "failure: why",
        "error: why",
        "error: why",
        "skipped: known: bug 7",
        "skipped: known: bug 7",
        "skipped: flaky: bug 7",
        "",
    ]);
    assert_eq!(read_by_python(&one_of_each(), "junit", JUNIT_RESULTS), expected);

    let totals = read_by_python(&one_of_each(), "junit", "xml.parse(report).getroot()[0].attrib");
    assert_eq!(["tests", "failures", "errors"].map(|key| &totals[key]), ["9", "1", "2"]);

    let strict = one_of_each().with(json!({"strict": true}));
    let results = read_by_python(&strict, "junit", JUNIT_RESULTS);
    assert_eq!(results[8], "failure: unexpected pass: bug 7");
}

#[test]
fn markup_in_a_reason_is_text_to_an_xml_reader() {
    let message = "xml.parse(report).find('.//failure').get('message')";
    let message = read_by_python(&Results::awkward(), "junit", message);
    assert_eq!(message, r#"=1+1 </script><b>"&\u{1b}[31m\u{9b}\u{202e}\n]]>\u{ffff}"#);
}

#[test]
fn no_csv_cell_starts_a_formula() {
    let cells = "[cell for row in csv.reader(report) for cell in row if cell[0] in '=+-@\\'']";
    let suspects = read_by_python(&Results::awkward(), "csv", cells);
    assert_eq!(suspects, json!(["'=cmd.t.write.2d.rgba.float"]));
}

#[test]
fn no_terminal_escape_gets_into_any_report() {
    let desk = Desk::new(&[("a", &Results::awkward()), ("clean", &Results::sweep())]);
    let formats = ["text", "html", "junit", "csv", "cts-json", "overlay"];
    let commands = formats.map(|format| format!("report a --format {format}"));
    for command in commands.iter().map(String::as_str).chain(["diff clean a"]) {
        let output = desk.cltest(command).exits(1);
        let text = output.stdout + &output.stderr;
        assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}']), "{command}");
        assert!(!text.contains("\n]]"), "{command}");
    }
}
