//! How `cltest accept` treats the file that it changes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use insta::assert_snapshot;
use serde_json::json;

use super::accept::rule;
use crate::reports::results::{Desk, Results};
use crate::support::{Finish, cltest_on, repo, require_pocl_3_1};

const BY_HAND: &str = r#"#:schema ./overlay.schema.json
# Our overlay.

[Match]
Platform = 'acme'   # any letter case

# Kernels
[[Rule]]
Expect = "fail"
Cause  = "border_color"   # fixed soon
Reason = "Goes"
[Rule.where]
op = "read"

[test.sampled]
timeout = 9

[[Rule]]
cases  = "p.stored.*"
expect = "crash"
reason = "Goes too"

[[Rule]]
where.op    = "read"
where.order = [ "rgba", "r", "rg", ]   # was all
expect = "fail"
cause = "default_channel"
reason = """Narrowed,
and kept"""

# The end."#;

#[test]
fn everything_else_stays_as_it_was_written_and_saved() {
    let desk = Desk::new(&[("a", &Results::faulty())]);
    let after = |text: &str| {
        desk.write("known.toml", text);
        let printed = desk.cltest("accept a --into known.toml").exits(0).stdout;
        desk.cltest("check known.toml").exits(0);
        (printed, desk.read("known.toml"))
    };
    let (printed, plain) = after(BY_HAND);
    assert_snapshot!(format!("{printed}\n{plain}"));
    assert_eq!(
        after(&format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n"))),
        (printed, plain.replace('\n', "\r\n"))
    );
}

#[test]
fn a_link_stays_a_link_and_its_file_keeps_its_permissions() {
    let desk = Desk::new(&[("a", &Results::faulty())]);
    let [real, link] = ["real.toml", "link.toml"].map(|name| desk.0.path().join(name));
    desk.write("real.toml", "");
    fs::set_permissions(&real, Permissions::from_mode(0o664)).unwrap();
    symlink("real.toml", &link).unwrap();
    desk.cltest("accept a --into link.toml").exits(0);
    assert!(link.is_symlink() && desk.read("real.toml").contains("[[rule]]"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o664);
    assert_eq!(fs::read_dir(desk.0.path()).unwrap().count(), 3);
}

#[test]
fn what_cannot_be_brought_up_to_date_is_refused_and_left_alone() {
    let skipped = Results::sweep().changing("", json!({"outcome": "skip"}));
    let desk = Desk::new(&[("a", &Results::faulty()), ("skips", &skipped)]);
    let mut messages = String::new();
    for text in [
        "[test.t]\nop = 'read'\n",
        "[match]\nplatform = 'Other'\n",
        "[match]\ndriver_text = '0.9'\n",
        "rule = [{ expect = 'crash', reason = 'Mine' }]\n",
        &rule("expect = 'fial'"),
    ] {
        desk.write("file.toml", text);
        messages += &desk.cltest("accept a --into file.toml").exits(2).stderr;
        assert_eq!(desk.read("file.toml"), text);
    }
    for (arguments, status) in [
        ("a --into a", 2),
        ("a --into builtin:pocl", 2),
        ("skips --into new.toml", 4),
        ("a --into file.toml/new.toml", 2),
    ] {
        messages += &desk.cltest(&format!("accept {arguments}")).exits(status).stderr;
    }
    desk.cltest("accept a --into a/results.jsonl").exits(2);
    assert_snapshot!(messages);
}

#[test]
fn awkward_text_stays_text() {
    let desk = Desk::new(&[("a", &Results::awkward())]);
    let printed = desk.cltest("accept a --into known.toml").exits(0).stdout;
    assert!(!printed.contains('\u{1b}') && printed.contains("1 added"), "{printed}");
    desk.cltest("check known.toml").exits(0);
    assert!(desk.cltest("accept a --into known.toml").exits(0).stdout.ends_with("is up to date\n"));
}

#[test]
fn the_results_and_overlays_of_release_0_1_are_carried_on() {
    require_pocl_3_1();
    let (desk, stored) = (Desk::new(&[]), repo("tests/fixtures/release-0.1"));
    for name in ["known.toml", "generated.toml", "stored.toml", "stored.cl.j2"] {
        fs::copy(stored.join(name), desk.0.path().join(name)).unwrap();
    }
    symlink(stored.join("results"), desk.0.path().join("old")).unwrap();
    let by_hand = desk.read("known.toml");
    desk.cltest("accept old --into known.toml").exits(0);
    assert!(desk.read("known.toml").starts_with(&by_hand));
    desk.command(cltest_on("pocl"), "run stored.toml --overlay known.toml --out same").exits(0);

    // The generated overlay names PoCL 3.1 alone, until it is brought up to date.
    desk.command(
        cltest_on("pocl5"),
        "run stored.toml --overlay generated.toml --label five --out later",
    )
    .exits(1);
    let printed = desk.cltest("accept later --into generated.toml").exits(0).stdout;
    assert!(
        printed.starts_with(r#"match     driver = ">=3.1" in place of driver_text = "3.1+debian""#),
        "{printed}"
    );
    assert!(printed.contains("removed   generated.toml:13: layer_rounding"), "{printed}");
    desk.command(
        cltest_on("pocl5"),
        "run stored.toml --overlay generated.toml --strict --out again",
    )
    .exits(0);

    let history = desk.cltest("history old").exits(0).stdout;
    assert!(history.contains("1. ") && history.contains("first bad old"), "{history}");
    desk.cltest("diff old same --format json").exits(0);
    desk.command(cltest_on("pocl"), "bisect old --device 0 --case stored.tie.*").exits(1);
    desk.command(cltest_on("pocl5"), "bisect old --device 0 --case stored.tie.*").exits(0);
    desk.command(cltest_on("pocl"), "shrink old --case stored.tie.* --out bug").exits(0);
}
