//! `check`'s report, `schema` and `init`.

use std::fs;
use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;

use super::{Folder, ONE, files_in};
use crate::support::{Finish, cltest_on, repo};

#[test]
fn check_counts_each_tests_cases_and_drops() {
    let plan = "overlays = ['acme.toml']
[test.sampled]
op = 'read'
order = 'rgba'
type = ['float', 'signed_int8']
filter = 'all'
addressing = ['clamp', 'repeat']
coords = ['float', 'normalized']
size = [1, 2, 3, 4, 5]
exclude = { size = 5 }
[test.one]
op = 'fill'
order = 'r'
type = 'float'
tolerance.coord_bits = 20";
    let folder = Folder::with(&[
        ("p.toml", plan),
        ("acme.toml", "match.platform = 'Acme'"),
        (
            "always.toml",
            "rule = { cases = 'q.*', expect = 'skip', reason = 'r' }\ntest.gone.size = 1",
        ),
        ("own.cl.j2", "{{ anything }}"),
    ]);
    assert_snapshot!(folder.cltest("check p.toml always.toml own.cl.j2").exits(0).stdout);
}

#[test]
fn every_bundled_file_passes_check() {
    let files = [files_in(&repo("plans"), ".toml"), files_in(&repo("templates"), ".cl.j2")];
    Folder::with(&[]).cltest("check").args(files.concat()).exits(0);
}

/// Whether Taplo finds that `files` follow the schema that `init` wrote for their `kind`.
fn follows_schema(folder: &Folder, kind: &str, files: &[impl AsRef<Path>]) -> Result<(), String> {
    let schema = format!("file://{}", folder.path(&format!("{kind}.schema.json")).display());
    let mut taplo = Command::new("taplo");
    taplo.current_dir(folder.path("")).args(["check", "--no-auto-config", "--schema", &schema]);
    let output = taplo.args(files.iter().map(AsRef::as_ref)).output().expect("pip install taplo");
    output.status.success().then_some(()).ok_or(String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn taplo_accepts_the_bundled_files_and_refuses_faulty_ones() {
    let folder = Folder::with(&[]);
    folder.cltest("init .").exits(0);
    let (overlays, mut plans): (Vec<_>, Vec<_>) = files_in(&folder.path("plans"), ".toml")
        .into_iter()
        .partition(|path| path.parent().unwrap().ends_with("vendors"));
    plans.push(folder.path("starter.toml"));
    assert_eq!(follows_schema(&folder, "plan", &plans), Ok(()));
    assert!(!overlays.is_empty());
    assert_eq!(follows_schema(&folder, "overlay", &overlays), Ok(()));

    let rule = "[[rule]]\nreason = 'why'\n";
    for (kind, start, good, bad) in [
        ("plan", ONE, "filter = ['CL_FILTER_Linear']", "filter = ['lineer']"),
        ("plan", ONE, "size = { width = ['max', 3] }", "size = { widht = 3 }"),
        ("plan", ONE, "jitter = false", "jiter = false"),
        ("plan", ONE, "tolerance.write_codes = 0.5", "tolerance.write_codes = 0.7"),
        ("overlay", rule, "cause = 'border_color'", "cause = 'unexplained'"),
        ("overlay", rule, "where.to_image = '3d'", "where.to_image = '4d'"),
    ] {
        for (line, is_valid) in [(good, true), (bad, false)] {
            folder.write("try.toml", format!("{start}{line}"));
            assert_eq!(follows_schema(&folder, kind, &["try.toml"]).is_ok(), is_valid, "{line}");
        }
    }
    let printed = folder.cltest("schema overlay").exits(0).stdout;
    assert_eq!(printed, fs::read_to_string(folder.path("overlay.schema.json")).unwrap());
}

#[test]
fn init_writes_a_starter_that_passes_and_copies_that_load() {
    let folder = Folder::with(&[]);
    let hint = folder.cltest("init 'my tests'").exits(0).stdout;
    assert!(hint.ends_with("cltest run 'my tests/starter.toml'\n"), "{hint}");
    assert_eq!(
        folder.list("'my tests/plans/regressions.toml'"),
        folder.list("builtin:regressions")
    );
    assert!(folder.path("my tests/templates/read.cl.j2").is_file());
    assert!(!folder.path("my tests/templates/report").exists());
    let mut run = cltest_on("intel");
    run.current_dir(folder.path("my tests")).args(["run", "starter.toml"]).exits(0);
}

#[test]
fn init_overwrites_nothing() {
    let folder = Folder::with(&[("d/starter.toml", "mine"), ("file", "mine")]);
    let report = folder.cltest("init d").exits(0).stdout;
    assert!(report.starts_with("kept d/starter.toml, which exists\nwrote "), "{report}");
    let refusal = folder.cltest("init file").exits(3).stderr;
    assert!(refusal.starts_with("error: cannot write file/starter.toml: "), "{refusal}");
    for name in ["d/starter.toml", "file"] {
        assert_eq!(fs::read_to_string(folder.path(name)).unwrap(), "mine");
    }
}
