//! Runs the cases of an older build's `builtin:full`, with that build and with this one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::process::Stdio;

use crate::harness::{Case, Harness};
use crate::{Fallible, replay};

const PLAN: &str = "builtin:full";

pub fn compare(harness: &Harness, older: &Harness) -> Fallible {
    let selection = selection(&listed(older)?, &listed(harness)?);
    let arguments = Vec::from_iter([PLAN].into_iter().chain(selection.iter().map(String::as_str)));
    let theirs = older.run(&[PLAN])?;
    println!("the older build's {PLAN}\n  older   {theirs}");
    let ours = harness.run(&arguments)?;
    let times = theirs.usage.seconds / ours.usage.seconds;
    println!("  cltest  {ours}; {times:.2} times as fast");
    if let Some(seconds) = replay::measure(harness, &arguments)? {
        println!("  replay  {seconds:.2} s; {:.2} times as fast", theirs.usage.seconds / seconds);
    }
    check_covered(&theirs.cases, &ours.cases)
}

/// The IDs of each test.
fn listed(harness: &Harness) -> Fallible<BTreeMap<String, BTreeSet<String>>> {
    let listing = harness.cltest().args(["list", PLAN]).stdout(Stdio::piped()).output()?;
    let mut tests = BTreeMap::<_, BTreeSet<_>>::new();
    for id in String::from_utf8(listing.stdout)?.lines() {
        let test = Vec::from_iter(id.split('.').take(2)).join(".");
        tests.entry(test).or_default().insert(id.to_owned());
    }
    Ok(tests)
}

/// Arguments that keep the `older` cases. All of their IDs would not fit a command line.
fn selection(
    older: &BTreeMap<String, BTreeSet<String>>,
    ours: &BTreeMap<String, BTreeSet<String>>,
) -> Vec<String> {
    let globs = older.iter().flat_map(|(test, ids)| match ours.get(test) == Some(ids) {
        true => vec![format!("{test}.*")],
        false => Vec::from_iter(ids.iter().cloned()),
    });
    globs.map(|glob| format!("--case={glob}")).collect()
}

/// Fails unless each of their cases ran, and there are as many samples in all.
fn check_covered(theirs: &[Case], ours: &[Case]) -> Fallible {
    let ids = HashSet::<_>::from_iter(ours.iter().map(|case| &case.id));
    if let Some(missing) = theirs.iter().find(|case| !ids.contains(&case.id)) {
        return Err(format!("not a fair comparison: {} did not run", missing.id).into());
    }
    let [theirs, ours] = [theirs, ours].map(|cases| cases.iter().map(|it| it.samples).sum::<u64>());
    if ours < theirs { Err("not a fair comparison: too few samples".into()) } else { Ok(()) }
}
