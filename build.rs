//! Gives the build an identity, and rebuilds the crate when a file that it embeds changes.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=plans");
    // What a worker's results depend on. Both ends of `--remote` must have the same.
    let mut identity = 0xCBF2_9CE4_8422_2325;
    for folder in ["src", "templates", "kernels"] {
        println!("cargo::rerun-if-changed={folder}");
        add_sources(Path::new(folder), &mut identity)?;
    }
    println!("cargo::rustc-env=CLTEST_BUILD={identity:016x}");

    // The main thread gets as much stack on Windows as on Linux.
    match env::var("TARGET").unwrap_or_default() {
        it if it.ends_with("windows-msvc") => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        it if it.contains("windows") => println!("cargo::rustc-link-arg-bins=-Wl,--stack,8388608"),
        _ => {}
    }
    Ok(())
}

/// FNV-1a, which every compiler and platform works out alike. Line endings do not count.
fn add_sources(folder: &Path, hash: &mut u64) -> io::Result<()> {
    let mut paths =
        fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            add_sources(&path, hash)?;
        } else if path.extension().is_some_and(|it| it == "rs" || it == "j2" || it == "cl") {
            for byte in fs::read(path)?.into_iter().filter(|&byte| byte != b'\r') {
                *hash = (*hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
            }
        }
    }
    Ok(())
}
