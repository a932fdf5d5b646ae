//! How time and memory grow: from one case to a million, and up to the device's largest images.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::Instant;

use crate::harness::Harness;
use crate::{Fallible, floor, measure};

/// The median of several runs of one case, and of a C program that makes the same lookups.
pub fn pinned(harness: &Harness) -> Fallible {
    const RUNS: usize = 9;
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let run = harness.run(&["benches/pinned.toml"])?;
        ours.push(run.usage.seconds);
        bare.push(floor::measure(harness, &run.cases)?.seconds);
    }
    let [ours, bare] = [ours, bare].map(|times| measure::median(times, |&seconds| seconds));
    println!("one pinned case\n  cltest  {ours:.3} s\n  bare C  {bare:.3} s");
    Ok(())
}

pub fn list(harness: &Harness) -> Fallible {
    let listing = harness.folder.path().join("list");
    let mut command = harness.cltest();
    command.args(["list", "benches/million.toml"]).stdout(File::create(&listing)?);
    let usage = measure::cold(&mut command)?;
    let cases = fs::read_to_string(listing)?.lines().count();
    println!("list of {cases} cases\n  cltest  {usage}");
    if usage.status.success() { Ok(()) } else { Err(format!("list: {}", usage.status).into()) }
}

pub fn tenfold(harness: &Harness) -> Fallible {
    let once = harness.run(&["benches/tenfold.toml", "--case=tenfold.once.*"])?;
    println!("benches/tenfold.toml\n  once     {once}");
    for test in ["samples", "cases"] {
        let run = harness.run(&["benches/tenfold.toml", &format!("--case=tenfold.{test}.*")])?;
        let times = run.usage.seconds / once.usage.seconds;
        println!("  {test:9}{run}; {times:.1} times as long");
    }
    Ok(())
}

pub fn max(harness: &Harness) -> Fallible {
    let run = harness.run(&["benches/max.toml", "--max-memory=512MiB"])?;
    println!("benches/max.toml under 512 MiB\n  cltest  {run}");
    for case in &run.cases {
        if let Some(limited) = &case.limited {
            let axes = ["op", "image", "order", "type"].map(|axis| case.axis(axis).unwrap_or(""));
            println!("  {}: {limited}", axes.join(" "));
        }
    }
    Ok(())
}

/// The journal of one run stands for each night, as a hard link. It is compared with reading those
/// files and no more.
pub fn history(harness: &Harness) -> Fallible {
    const NIGHTS: usize = 365;
    let [one, year] = ["one", "year"].map(|name| harness.folder.path().join(name));
    harness
        .cltest()
        .args(["run", "builtin:full", "--out"])
        .arg(&one)
        .stderr(Stdio::null())
        .status()?;
    let (started, mut bytes) = (Instant::now(), 0);
    for night in (0..NIGHTS).map(|night| year.join(night.to_string())) {
        fs::create_dir_all(&night)?;
        fs::hard_link(one.join("results.jsonl"), night.join("results.jsonl"))?;
        bytes += fs::read(night.join("results.jsonl"))?.len();
    }
    let reading = started.elapsed().as_secs_f64();
    let usage = measure::cold(harness.cltest().arg("history").arg(year))?;
    println!(
        "history of {NIGHTS} runs of builtin:full, {} MB\n  cltest   {usage}",
        bytes / 1_000_000
    );
    println!(
        "  reading  {reading:.2} s; cltest takes {:.1} times as long",
        usage.seconds / reading
    );
    if usage.status.success() { Ok(()) } else { Err(format!("history: {}", usage.status).into()) }
}

pub fn plans(harness: &Harness, plans: &[&str]) -> Fallible {
    for plan in plans {
        println!("{plan}\n  cltest  {}", harness.run(&[plan])?);
    }
    Ok(())
}
