//! JUnit XML: a suite for each test of each run.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::merge::Run;
use super::status::INCOMPLETE;
use super::wording::{TextPage, detail_lines, reason};
use crate::case::test_of;
use crate::journal::CaseRecord;
use crate::outcome::Outcome;
use crate::text::visible;
use crate::verdict::Verdict;

pub fn report(runs: &[Run]) -> Result<String, SerializeError> {
    let mut report = Report::new("cltest");
    for run in runs {
        // CI servers merge cases with the same class and name, so with several runs the class names
        // the run.
        let class = |test: &str| match runs {
            [_] => visible(test),
            _ => visible(&format!("{test} in {}", run.folders())),
        };
        let suite = |test: &str| {
            let mut suite = TestSuite::new(class(test));
            suite.add_property(("device", visible(&run.device()).as_str()));
            suite.add_property(("seed", visible(&run.header.seed).as_str()));
            suite
        };
        let fixed = Some(run.fixed_causes().join("; ")).filter(|causes| !causes.is_empty());
        let of_the_run = [
            (INCOMPLETE, "incomplete", NonSuccessKind::Error, run.incompleteness()),
            ("cltest.fixed", "fixed", NonSuccessKind::Failure, fixed),
        ];
        for (name, word, kind, message) in of_the_run {
            let Some(message) = message else { continue };
            let mut status = TestCaseStatus::non_success(kind);
            status.set_type(word).set_message(visible(&message));
            let (mut suite, mut case) = (suite(name), TestCase::new(name, status));
            case.set_classname(class(name));
            suite.add_test_case(case);
            report.add_test_suite(suite);
        }
        for cases in run.cases.chunk_by(|a, b| test_of(&a.id) == test_of(&b.id)) {
            let mut suite = suite(test_of(&cases[0].id));
            for case in cases {
                let mut entry = TestCase::new(visible(&case.id), status(run, case));
                entry.set_classname(suite.name.clone()).set_time(time(case.observation.seconds));
                suite.add_test_case(entry);
            }
            suite.set_time(time(cases.iter().map(|case| case.observation.seconds).sum()));
            report.add_test_suite(suite);
        }
    }
    report.to_string()
}

fn time(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

fn status(run: &Run, case: &CaseRecord) -> TestCaseStatus {
    let (outcome, known) = (case.observation.outcome, case.known.join("; "));
    let failure = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    let error = || TestCaseStatus::non_success(NonSuccessKind::Error);
    let (mut status, message) = match (case.verdict, outcome) {
        (Verdict::Fixed, _) if run.is_failed_by(case) => {
            (failure(), format!("unexpected pass: {known}"))
        }
        (_, Outcome::Pass) => return TestCaseStatus::success(),
        (_, Outcome::Skip) => (TestCaseStatus::skipped(), reason(case).to_owned()),
        (Verdict::Known | Verdict::Flaky, _) => {
            (TestCaseStatus::skipped(), format!("{}: {known}", case.verdict))
        }
        (_, Outcome::Fail) => (failure(), reason(case).to_owned()),
        (_, Outcome::Crash | Outcome::Timeout) => (error(), reason(case).to_owned()),
    };
    status.set_message(visible(&message));
    if case.verdict == Verdict::Regression {
        let mut page = TextPage::default();
        detail_lines(case).iter().for_each(|(label, text)| page.field(0, label, [text]));
        status.set_type(outcome.name()).set_description(page.finish());
    }
    status
}
