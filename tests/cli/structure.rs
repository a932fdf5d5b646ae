//! The shape of the source tree and of the package.

use std::fs;
use std::process::Command;

use crate::support::{Finish, repo};

/// The top-level modules, in the order of `lib.rs`.
fn layers() -> Vec<String> {
    let root = fs::read_to_string(repo("src/lib.rs")).unwrap();
    let names =
        root.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
    names.map(|name| name.trim_end_matches(';').into()).collect()
}

/// What is wrong with the imports in `code`, which belongs to `layers[own]`.
fn breaches(layers: &[String], own: usize, code: &str) -> Vec<String> {
    let mut forbidden: Vec<_> =
        layers[own + 1..].iter().map(|later| format!("crate::{later}")).collect();
    if layers[own] != "opencl" {
        forbidden.extend(["opencl3::".into(), "cl3::".into()]);
    }
    // A group of imports from the root would hide its modules from this search.
    let groups = code.split("crate::{").skip(1).filter_map(|rest| rest.split_once('}'));
    let grouped = groups
        .flat_map(|(group, _)| group.split(','))
        .map(|name| format!("crate::{}\n", name.trim()));
    let code = code.to_owned() + &grouped.collect::<String>();
    forbidden.retain(|path| code.contains(path));
    forbidden
}

#[test]
fn each_module_imports_only_from_those_above_it() {
    let layers = layers();
    assert!(layers.len() > 10);
    for (own, name) in layers.iter().enumerate() {
        let patterns = [format!("src/{name}.rs"), format!("src/{name}/**/*.rs")];
        let files = patterns
            .iter()
            .flat_map(|pattern| glob::glob(repo(pattern).to_str().unwrap()).unwrap());
        let files: Vec<_> = files.map(Result::unwrap).collect();
        assert!(!files.is_empty(), "{name}");
        for file in files {
            let found = breaches(&layers, own, &fs::read_to_string(&file).unwrap());
            assert!(found.is_empty(), "{} uses {found:?}", file.display());
        }
    }
}

#[test]
fn an_import_from_below_is_seen() {
    let layers = ["reference", "plan", "opencl"].map(String::from);
    assert_eq!(breaches(&layers, 0, "use crate::plan::Suite;"), ["crate::plan"]);
    assert_eq!(breaches(&layers, 0, "use crate::{reference, opencl};"), ["crate::opencl"]);
    assert_eq!(breaches(&layers, 1, "use crate::reference; cl3::finish()"), ["cl3::"]);
}

#[test]
fn the_package_holds_every_file_that_the_binary_embeds() {
    let mut command = Command::new(env!("CARGO"));
    let listed = command
        .current_dir(repo(""))
        .args(["package", "--list", "--allow-dirty", "--offline"])
        .exits(0)
        .stdout;
    for folder in ["plans", "templates", "kernels", "src"] {
        for path in glob::glob(repo(&format!("{folder}/**/*.*")).to_str().unwrap()).unwrap() {
            let path = path.unwrap();
            let path = path.strip_prefix(repo("")).unwrap().to_str().unwrap();
            assert!(listed.lines().any(|line| line == path), "{path}");
        }
    }
}
