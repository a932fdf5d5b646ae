//! Debian's Arm builds of PoCL, under qemu.

use super::{cltest_for, remote, verdicts};
use crate::running::workspace::Workspace;
use crate::support::{Finish, cltest, cltest_on};

/// An emulated compiler is slow, so this has one kernel. It has a known failure and a known crash.
const SLICE: &str = "run builtin:smoke --where image=1d_buffer,2d --where op=transfer,copy,fill,map,create,read \
                     --case smoke.flat.[!r]* --case smoke.planar.*";

#[test]
fn arm_boards_give_the_verdicts_of_the_same_driver_here() {
    let workspace = Workspace::new("");
    workspace.here(cltest_on("pocl"), &format!("{SLICE} --out here")).exits(0);
    let native = verdicts(&workspace, "here");
    assert!(["pass", "fail", "crash"].iter().all(|it| native.iter().any(|case| case[2] == *it)));

    for (platform, name, target) in [
        ("arm64", "aarch64", "aarch64-unknown-linux-gnu"),
        ("armhf", "arm", "armv7-unknown-linux-gnueabihf"),
    ] {
        let board =
            remote(&format!("pocl-{platform}"), &format!("qemu-{name}"), &cltest_for(target));
        let mut run =
            workspace.here(cltest(), &format!("{SLICE} --out {platform} --max-memory 8GiB"));
        let finished = run.args(["--remote", &board]).exits(0);
        assert!(finished.stdout.contains(&format!("({name} linux)")), "{}", finished.stdout);
        assert_eq!(finished.stderr.contains("the most for a 32-bit program"), platform == "armhf");
        assert_eq!(verdicts(&workspace, platform), native);
    }
}
