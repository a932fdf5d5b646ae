//! Seeded fuzzing: whatever is typed gives a message or cases, never a panic.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::{load, plan};
use crate::case::to_plan;
use crate::expand::Shard;
use crate::plan::{Aliases, AxisArgument, Globs, Key, PlanAxis};

fn fuzz<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&strategy, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

/// Text made of the pieces that the parsers look for.
fn text() -> impl Strategy<Value = String> {
    let pieces = "0 1 2 7 4294967295 99999999999999999999 1e30 nan x X × max - + p m . , / | * = < > [ ] \
                  { } \\ é İ row slice min origin size all none cl_ read_only use_host_ptr";
    let pieces = Vec::from_iter(pieces.split(' ').chain([" ", "\t", "\0"]));
    prop::collection::vec(select(pieces), 0..6).prop_map(|pieces| pieces.concat())
}

/// Any TOML value.
fn value() -> impl Strategy<Value = String> {
    let literals = &["0", "1", "2", "8", "-1", "0.5", "4294967295", "1e300", "nan", "-inf", "true"];
    let named = PlanAxis::ALL.iter().flat_map(|axis| &axis.row().named);
    let words = Vec::from_iter(named.map(|choice| format!("'{}'", choice.word)));
    let quoted = text().prop_map(|text| toml::Value::from(text).to_string());
    let keys = &["width", "layers", "row", "min", "max", "origin", "size", "image", "type"];
    prop_oneof![select(literals).prop_map(String::from), select(words), quoted].prop_recursive(
        2,
        8,
        4,
        move |inner| {
            let entries = prop::collection::btree_map(select(keys), inner.clone(), 0..3);
            prop_oneof![
                prop::collection::vec(inner, 0..5)
                    .prop_map(|items| format!("[{}]", items.join(", "))),
                entries.prop_map(|entries| {
                    let entries = entries.iter().map(|(key, value)| format!("{key} = {value}"));
                    format!("{{ {} }}", Vec::from_iter(entries).join(", "))
                }),
            ]
        },
    )
}

#[test]
fn a_selector_is_refused_or_has_values() {
    fuzz(5_000, (select(PlanAxis::ALL), text()), |(axis, text)| {
        match AxisArgument::parse("--where", &format!("{axis}={text}"), &Aliases::default()) {
            Ok(argument) => assert!(!argument.condition.choices.is_empty()),
            Err(problems) => assert!(problems.to_string().starts_with("error: ")),
        }
        if let Ok(shard) = text.parse::<Shard>() {
            assert!((1..=shard.count).contains(&shard.index));
        }
    });
}

#[test]
fn a_glob_is_never_ruled_out_by_the_start_of_an_id_that_it_matches() {
    fuzz(2_000, ("[ab.*?{},\\[\\]]{0,5}", "[ab.]{0,2}", "[ab.]{0,2}"), |(glob, start, rest)| {
        if let Ok(globs) = Globs::parse("--case", &[glob]) {
            assert!(globs.may_match(&start) || !globs.matches(&(start + &rest)));
        }
    });
}

#[test]
fn a_plan_is_refused_or_its_cases_can_be_written_back() {
    let keys =
        PlanAxis::ALL.iter().map(|axis| axis.name()).chain(Key::ALL.iter().map(|key| key.name()));
    let bases = &["", "op='copy'", "op='write'; size=4", "mips=2", "op='map'; expect_error=-30"];
    fuzz(4_000, (select(bases), select(Vec::from_iter(keys)), value()), |(base, key, value)| {
        match load(&format!("{}{key} = {value}", plan(base)), &[], &[]) {
            Ok(cases) => {
                let case = cases.iter().next().unwrap().case;
                let again =
                    load(&to_plan(&case, "t"), &[], &[]).unwrap_or_else(|error| panic!("{error}"));
                let axes = |id: String| id.split(".vars_").next().map(String::from);
                assert_eq!(Vec::from_iter(again.ids().map(axes)), [axes(case.id)]);
            }
            Err(problems) => assert!(problems.to_string().starts_with("error: ")),
        }
    });
}

#[test]
fn an_overlay_is_refused_or_applies() {
    let keys = &[
        "match",
        "match.driver",
        "match.device",
        "where",
        "where.size",
        "cases",
        "cause",
        "tolerance",
    ];
    fuzz(1_500, (select(keys), value()), |(key, value)| {
        let overlay = format!("[[rule]]\nexpect = 'fail'\nreason = 'why'\n{key} = {value}");
        match load(&plan(""), &[&overlay], &[]) {
            Ok(cases) => assert_eq!(cases.iter().count(), 1),
            Err(problems) => assert!(problems.to_string().contains("o0.toml:4:")),
        }
    });
}
