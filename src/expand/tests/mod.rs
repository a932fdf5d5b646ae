//! Expansion over all legal formats, which needs no device.

mod drops;
mod expansion;
mod fuzz;
mod operations;
mod overlays;

use std::fs;

use super::{Cases, PlannedCase, Selection, check_tests};
use crate::case::Case;
use crate::plan::{AxisArgument, Parsed, Problems, Suite, SuiteFiles};

/// The cases of the plan `p` under `overlays`, where each of `conditions` holds.
fn load(plan: &str, overlays: &[&str], conditions: &[String]) -> Parsed<Cases> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: String, text| {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let overlays = overlays.iter().enumerate().map(|(i, text)| write(format!("o{i}.toml"), *text));
    let plans = vec![write("p.toml".into(), plan)];
    let request = SuiteFiles { plans, overlays: overlays.collect(), ..SuiteFiles::default() };

    let mut problems = Problems::default();
    let suite = Suite::load(&request, &mut problems);
    let resolved = suite.resolve(None, &mut problems);
    check_tests(&resolved, &mut problems);
    let parse = |text: &String| problems.keep(AxisArgument::parse("--where", text, &suite.aliases));
    let conditions = conditions.iter().filter_map(parse).collect();
    Cases::new(problems.or(resolved)?, None, Selection { conditions, ..Selection::default() })
}

/// A plan with the test `t`, whose keys stand between semicolons. By default it reads RGBA FLOAT.
fn plan(keys: &str) -> String {
    let defaults = "[defaults]\nop = 'read'\norder = 'rgba'\ntype = 'float'";
    format!("{defaults}\n[test.t]\n{}\n", keys.replace(';', "\n"))
}

#[track_caller]
fn planned(keys: &str, overlays: &[&str]) -> Vec<PlannedCase> {
    let cases = load(&plan(keys), overlays, &[]).unwrap_or_else(|error| panic!("{keys}\n{error}"));
    cases.iter().collect()
}

#[track_caller]
pub fn cases(keys: &str) -> Vec<Case> {
    planned(keys, &[]).into_iter().map(|planned| planned.case).collect()
}

/// Each ID, less `p.t.`.
#[track_caller]
fn ids(keys: &str) -> Vec<String> {
    cases(keys).iter().map(|case| case.id["p.t.".len()..].to_owned()).collect()
}
