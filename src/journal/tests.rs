use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::value::to_raw_value;
use tempfile::TempDir;

use super::files::EVIDENCE;
use super::*;
use crate::device::DeviceIdentity;
use crate::outcome::{Failure, Observation, Outcome};

fn header(cases: u64) -> RunRecord {
    RunRecord {
        version: VERSION,
        seed: "0".into(),
        device: DeviceIdentity {
            platform: "p".into(),
            name: "n".into(),
            driver: "1.0".into(),
            ..Default::default()
        },
        plans: vec!["plan".into()],
        cases,
        max_memory: 1 << 30,
        digest: "d".into(),
        ..RunRecord::default()
    }
}

fn case(id: &str, outcome: Outcome) -> CaseRecord {
    CaseRecord {
        id: id.into(),
        axes: [("op".into(), "read".into())].into(),
        uses: None,
        verdict: if outcome == Outcome::Pass { Verdict::Ok } else { Verdict::Regression },
        observation: Observation::bare(outcome, "é"),
        rules: Vec::new(),
        known: Vec::new(),
        past_bounds: Vec::new(),
        reproduced: None,
        preceded_by: Vec::new(),
        rerun: None,
    }
}

/// The text of a whole run of the cases `a` and `b`.
fn whole() -> String {
    let records = [
        Record::Run(Box::new(header(2))),
        Record::Case(case("a", Outcome::Pass)),
        Record::Case(case("b", Outcome::Fail)),
        Record::End(EndRecord { seconds: 1.5, ..Default::default() }),
    ];
    records.iter().map(|record| serde_json::to_string(record).unwrap() + "\n").collect()
}

fn holding(text: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(RESULTS), text).unwrap();
    folder
}

fn ids(folder: &TempDir) -> Vec<String> {
    Journal::read(folder.path()).unwrap().cases.into_iter().map(|case| case.id).collect()
}

#[test]
fn a_journal_cut_at_any_byte_resumes_to_the_whole() {
    let whole = whole();
    for length in 0..=whole.len() {
        let folder = holding(&whole.as_bytes()[..length]);
        let (mut writer, earlier) = Writer::resume(folder.path(), &header(2), drop).unwrap();
        for case in [case("a", Outcome::Pass), case("b", Outcome::Fail)] {
            if !earlier.ids.contains(&case.id) {
                writer.write_case(case).unwrap();
            }
        }
        writer.end(EndRecord { seconds: 1.5, ..Default::default() }).unwrap();
        assert_eq!(fs::read_to_string(folder.path().join(RESULTS)).unwrap(), whole, "{length}");
    }
}

#[test]
fn a_journal_saved_by_an_editor_reads_the_same() {
    let folder = holding(format!("\u{feff}{}", whole().replace('\n', "\r\n\r\n").trim_end()));
    assert_eq!(ids(&folder), ["a", "b"]);
    assert!(Journal::read_all(&folder.path().join(RESULTS)).unwrap()[0].end.is_some());
}

#[test]
fn an_end_line_does_not_make_up_for_a_missing_case() {
    let text: String = whole().split_inclusive('\n').filter(|it| !it.contains("fail")).collect();
    assert_eq!(Journal::read(holding(text).path()).unwrap().end, None);
}

#[test]
fn a_failure_that_awaits_its_rerun_counts_once() {
    let folder = TempDir::new().unwrap();
    let mut writer = Writer::create(folder.path(), &header(2)).unwrap();
    writer.write_unconfirmed(&[case("a", Outcome::Crash), case("b", Outcome::Crash)]).unwrap();
    assert_eq!(ids(&folder), ["a", "b"]);

    writer.write_case(case("b", Outcome::Pass)).unwrap();
    let cases = Journal::read(folder.path()).unwrap().cases;
    assert_eq!(cases, [case("b", Outcome::Pass), case("a", Outcome::Crash)]);
}

#[test]
fn damage_is_named_with_its_line() {
    let whole = whole();
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    let damaged = [
        r#"{"kind":"run","version":2,"all":"new"}"#.to_owned(),
        whole.replace(r#""shard":null"#, r#""shard":[0,0]"#),
        lines[1..].concat(),
        whole.repeat(2),
        whole.replace(r#""id":"b""#, r#""id":"a""#),
        whole.replace(r#""id":"b""#, r#""id":"b","rules":[7]"#),
        [lines[0], "{\"kind\":\n", lines[1]].concat(),
        String::new(),
    ];
    let messages = damaged.map(|text| {
        let folder = holding(text);
        let message = Journal::read(folder.path()).unwrap_err().to_string();
        message.replace(folder.path().to_str().unwrap(), "DIR")
    });
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn evidence_stays_under_its_cap_with_room_for_a_new_kind_of_failure() {
    let folder = TempDir::new().unwrap();
    let mut writer = Writer::create(folder.path(), &header(0)).unwrap();
    let evidence = Evidence { kernel: Some("k".repeat(1 << 20)), ..Evidence::default() };
    let evidence = to_raw_value(&evidence).unwrap();
    let mut write_if_room = |id: String, cause: &str| {
        let mut case = case(&id, Outcome::Fail);
        let failure = Failure { causes: vec![cause.into()], ..Failure::default() };
        case.observation.failure = Some(Box::new(failure));
        writer.write_evidence(&case, &evidence).unwrap();
    };
    (0..40).for_each(|n| write_if_room(format!("plan.flood.{n}"), "common"));
    write_if_room("plan.flood.late".into(), "rare");
    (0..40).for_each(|n| write_if_room(format!("plan.test{n}.read"), "common"));

    let kept = Journal::read(folder.path()).unwrap().evidence().unwrap();
    assert!(kept.contains_key("plan.flood.late") && !kept.contains_key("plan.flood.39"));
    assert!(fs::metadata(folder.path().join(EVIDENCE)).unwrap().len() <= 32 << 20);
}

#[test]
fn a_sampled_read_of_a_huge_run_keeps_the_axes_of_its_failures() {
    let cases = Journal::read_sampled(holding(whole()).path(), u64::MAX).unwrap().cases;
    assert_eq!(Vec::from_iter(cases.iter().map(|case| case.axes.len())), [0, 1]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_mangled_journal_is_refused_or_never_ends_short(
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), 0..40usize, r#"[\n\x00{}\[\]",:0-9e.-]{0,4}|\PC"#),
            1..4,
        )
    ) {
        let mut bytes = whole().into_bytes();
        for (place, removed, inserted) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..(start + removed).min(bytes.len()), inserted.into_bytes());
        }
        if let Ok(journal) = Journal::read(holding(bytes).path()) {
            prop_assert!(journal.end.is_none() || journal.cases.len() as u64 >= journal.run.cases);
        }
    }
}
