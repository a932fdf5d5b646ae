//! Debian's PoCL for aarch64, under qemu.

use super::{cltest_for, remote, verdicts};
use crate::running::workspace::Workspace;
use crate::support::{Finish, cltest, cltest_on};

/// An emulated compiler is slow, so this has one kernel. PoCL gets some of its samples wrong, which the
/// fast path must not accept. It also has a known crash.
const SLICE: &str = "run builtin:smoke --case smoke.planar.read.1d_array.* --case smoke.flat.fill.1d_buffer.* \
                     --case smoke.planar.copy.2d.* --case smoke.planar.map.2d.*";

#[test]
fn an_arm_board_gives_the_verdicts_of_the_same_driver_here() {
    let workspace = Workspace::new("");
    workspace.here(cltest_on("pocl"), &format!("{SLICE} --out here")).exits(0);
    let native = verdicts(&workspace, "here");
    assert!(["pass", "fail", "crash"].iter().all(|it| native.iter().any(|case| case[2] == *it)));

    let board = remote("pocl-arm64", "qemu-aarch64", &cltest_for("aarch64-unknown-linux-gnu"));
    let mut run = workspace.here(cltest(), &format!("{SLICE} --out board"));
    let summary = run.args(["--remote", &board]).exits(0).stdout;
    assert!(summary.contains("(aarch64 linux)"), "{summary}");
    assert_eq!(verdicts(&workspace, "board"), native);
}
