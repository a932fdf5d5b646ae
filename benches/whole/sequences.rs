//! Steps a second, against a C program that makes the same calls, and memory over a hunt.

use std::process::Stdio;

use crate::Fallible;
use crate::harness::Harness;
use crate::measure::median;

/// The median of several runs of each, on one thread.
pub fn speed(harness: &Harness) -> Fallible {
    const RUNS: usize = 3;
    let mut rates = [const { Vec::new() }; 3];
    for _ in 0..RUNS {
        for (row, test) in [(0, "written"), (2, "generated")] {
            let case = format!("--case=sequence.{test}.*");
            let run = harness.run(&["benches/sequence.toml", &case, "--jobs=1"])?;
            let coverage = &run.cases.first().ok_or("no sequence ran")?.coverage;
            rates[row].push(coverage.steps as f64 / run.usage.seconds);
            if test == "written" {
                let bare = harness.bare("sequence", coverage.sequences, Stdio::null())?;
                rates[1].push(coverage.steps as f64 / bare.seconds);
            }
        }
    }
    let [written, bare, generated] = rates.map(|rates| median(rates, |&rate| rate));
    println!("benches/sequence.toml, in steps a second\n  cltest     {written:.0}");
    println!("  bare C     {bare:.0}; cltest takes {:.2} times as long", bare / written);
    println!("  generated  {generated:.0}");
    Ok(())
}

pub fn hunt(harness: &Harness) -> Fallible {
    println!("hunts of generated sequences");
    for time in ["5m", "15m"] {
        let hunt = harness.measure(
            harness.cltest(),
            "hunt",
            &["--where=op=sequence", "--seed=0", "--time", time],
        )?;
        println!("  {time}  {}", hunt.usage);
    }
    Ok(())
}
