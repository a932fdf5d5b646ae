//! The manual's examples work, and its tables are whole.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::{Folder, files_in};
use crate::support::{Finish, cltest, cltest_on, repo};

/// A page's fenced blocks, as language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// The file that a block's first line names in a comment: `# more.toml`, `{# own.cl.j2 #}`.
fn file_name(text: &str) -> Option<&str> {
    let comment = text.lines().next()?.trim_start_matches('{').strip_prefix("# ")?;
    let name = comment.split([' ', ':']).next()?;
    (name.ends_with(".toml") || name.ends_with(".j2")).then_some(name)
}

#[test]
fn every_example_loads_and_every_plan_among_them_passes_on_intel() {
    let mut plans = 0;
    for page in files_in(&repo("docs"), ".md")
        .into_iter()
        .chain(Some(repo("README.md")).filter(|page| page.exists()))
    {
        let (page, folder) = (fs::read_to_string(page).unwrap(), Folder::with(&[]));
        for (_, text) in blocks(&page) {
            file_name(text).into_iter().for_each(|name| folder.write(name, text));
        }
        // deqp-runner's suites are TOML too.
        let ours = |&(language, text): &_| language == "toml" && !str::contains(text, "[[deqp]]");
        for (_, text) in blocks(&page).filter(ours) {
            let name = file_name(text).unwrap_or("example.toml");
            folder.write(name, text);
            let checked = folder.cltest("check").arg(name).exits(0).stdout;
            if !checked.contains(&format!("overlay {name}:")) {
                cltest_on("intel").current_dir(folder.path("")).args(["run", name]).exits(0);
                plans += 1;
            }
        }
    }
    assert!(plans >= 3);
}

#[test]
fn the_references_name_every_key_and_every_value_of_an_axis() {
    let schema =
        |kind| serde_json::from_str::<Value>(&cltest().args(["schema", kind]).exits(0).stdout);
    let pages =
        ["docs/plans.md", "docs/overlays.md"].map(|page| fs::read_to_string(repo(page)).unwrap());
    let pages = pages.concat();
    let words = Vec::from_iter(pages.split(|c: char| !c.is_alphanumeric() && c != '_'));

    let mut pending = Vec::from(["plan", "overlay"].map(|kind| schema(kind).unwrap()));
    while let Some(part) = pending.pop() {
        let keys = part["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned());
        let values =
            part["enum"].as_array().filter(|values| !values.contains(&"invalid_value".into()));
        let values =
            values.into_iter().flatten().filter_map(|value| value.as_str().map(String::from));
        for word in keys.chain(values).filter(|word| !word.contains(['+', '-'])) {
            assert!(words.contains(&word.as_str()), "{word} is not documented");
        }
        match part {
            Value::Object(parts) => pending.extend(parts.into_values()),
            Value::Array(parts) => pending.extend(parts),
            _ => {}
        }
    }
}

#[test]
fn each_selection_in_the_map_of_the_khronos_cts_has_cases() {
    let folder = Folder::with(&[]);
    folder.write("intel.json", &cltest_on("intel").args(["devices", "--json"]).exits(0).stdout);
    // A glob or a value that selects nothing is named on standard error.
    let selects_throughout = |selection: &str| {
        let words = selection.split_whitespace().map(|word| word.trim_matches('\''));
        let listed = folder.cltest("list builtin:full --device intel.json").args(words).finish();
        !listed.stdout.is_empty() && listed.stderr.is_empty()
    };
    assert!(!selects_throughout("--case 'host.commands.*' --case 'host.no_such_test.*'"));
    assert!(!selects_throughout("--case 'host.commands.*' --where op=fill,read"));

    let page = fs::read_to_string(repo("docs/coverage.md")).unwrap();
    let tables =
        page.split("| CTS test | Selection of full | Difference |\n|---|---|---|\n").skip(1);
    let rows = tables.flat_map(|table| table.lines().take_while(|line| line.starts_with('|')));
    let mut selections = BTreeSet::new();
    for row in rows {
        let cells = Vec::from_iter(row.split('|').map(str::trim));
        match cells[2] {
            "no" => assert_ne!(cells[3], "", "{row} gives no reason"),
            selection => drop(selections.insert(selection.trim_matches('`'))),
        }
    }
    assert!(selections.len() > 100);
    selections.retain(|selection| !selects_throughout(selection));
    assert_eq!(selections, BTreeSet::new());
}
