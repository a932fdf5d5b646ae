//! Expands `*` and `?` in paths, which Windows's shells leave to each program.

use std::ffi::OsString;

/// Only the words that are no flag's value are paths. `--case my.*` must not become `my.toml`.
pub fn expand(words: Vec<OsString>, command: &clap::Command) -> Vec<OsString> {
    let Some(subcommand) = words.get(1).and_then(|name| command.find_subcommand(name)) else {
        return words;
    };
    let flags = subcommand.get_arguments().filter(|flag| flag.get_action().takes_values());
    let names = flags.flat_map(|it| {
        [it.get_long().map(|it| format!("--{it}")), it.get_short().map(|it| format!("-{it}"))]
    });
    let with_value = Vec::from_iter(names.flatten().map(OsString::from));

    let mut expanded = words[..2].to_vec();
    for (before, word) in words[1..].iter().zip(&words[2..]) {
        let paths =
            word.to_str().filter(|_| !with_value.contains(before)).map(matches).unwrap_or_default();
        expanded.extend(if paths.is_empty() { vec![word.clone()] } else { paths });
    }
    expanded
}

fn matches(word: &str) -> Vec<OsString> {
    if word.starts_with('-') || !word.contains(['*', '?']) {
        return Vec::new();
    }
    let options = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(&word.replace('[', "[[]"), options).into_iter().flatten();
    paths.flatten().map(OsString::from).collect()
}
