//! Times whole runs of cltest: against the Khronos CTS, against the driver's floor, and at scale.

mod cts;
mod floor;
mod harness;
mod measure;
mod older;
mod remote;
mod replay;
mod scale;
mod sequences;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use harness::Harness;
use measure::median;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// benches/1d_array.toml against the floor, and against `test_image_streams 1Darray`
    #[value(name = "1d_array")]
    Arrays,
    /// benches/2d.toml against the floor, and against `test_image_streams 2D`
    #[value(name = "2d")]
    Images2d,
    /// One pinned case against a bare C program
    Pinned,
    /// `list` of a million cases
    List,
    /// Ten times the samples, and ten times the cases
    Tenfold,
    /// `size = "max"` under 512 MiB
    Max,
    /// benches/sequence.toml against a bare C program
    Sequences,
    /// The memory of a short hunt and of a long one
    Hunt,
    /// builtin:smoke and builtin:1d_array
    Bundled,
    /// builtin:full
    Full,
    /// The cases of the builtin:full of --older, against that build
    Older,
    /// `history` of a year of builtin:full
    History,
    /// builtin:1d_array through ssh, with and without delay
    Remote,
}

/// Times whole runs of cltest. docs/performance.md explains the figures.
#[derive(Parser)]
struct Options {
    /// What to measure [default: everything]
    parts: Vec<Benchmark>,
    /// An existing build of the Khronos CTS's test_image_streams
    #[arg(long, value_name = "FILE")]
    cts: Option<PathBuf>,
    /// An older build of cltest, to compare with
    #[arg(long, value_name = "FILE")]
    older: Option<PathBuf>,
    /// Compares on one format only, for a quick look
    #[arg(long, num_args = 2, value_names = ["CL_ORDER", "CL_TYPE"])]
    format: Vec<String>,
    /// The build of cltest to measure
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_cltest"))]
    cltest: PathBuf,
    /// Set by `cargo bench`. Without it, as under `cargo test`, nothing is measured
    #[arg(long)]
    bench: bool,
}

fn main() {
    let result = match &Vec::from_iter(std::env::args())[1..] {
        [first, program, arguments @ ..] if first == remote::RELAY => {
            remote::relay(program, arguments)
        }
        _ => Some(Options::parse()).filter(|it| it.bench).map_or(Ok(()), |it| measure(&it)),
    };
    if let Err(error) = result {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn measure(options: &Options) -> Fallible {
    let harness = Harness::new(options.cltest.clone())?;
    let parts = if options.parts.is_empty() { Benchmark::value_variants() } else { &options.parts };
    parts.iter().try_for_each(|part| match part {
        Benchmark::Arrays => compare(&harness, options, "benches/1d_array.toml", "1Darray"),
        Benchmark::Images2d => compare(&harness, options, "benches/2d.toml", "2D"),
        Benchmark::Pinned => scale::pinned(&harness),
        Benchmark::List => scale::list(&harness),
        Benchmark::Tenfold => scale::tenfold(&harness),
        Benchmark::Max => scale::max(&harness),
        Benchmark::Sequences => sequences::speed(&harness),
        Benchmark::Hunt => sequences::hunt(&harness),
        Benchmark::Bundled => scale::plans(&harness, &["builtin:smoke", "builtin:1d_array"]),
        Benchmark::Older => match &options.older {
            Some(older) => older::compare(&harness, &Harness::new(older.clone())?),
            None if options.parts.is_empty() => Ok(()),
            None => Err("`older` needs --older".into()),
        },
        Benchmark::Remote => remote::compare(&harness),
        Benchmark::History => scale::history(&harness),
        Benchmark::Full => scale::plans(&harness, &["builtin:full"]),
    })
}

/// Runs `plan` and the floor for the same work, each for the median of several runs, and then the CTS's `test`.
fn compare(harness: &Harness, options: &Options, plan: &str, test: &str) -> Fallible {
    const RUNS: usize = 3;
    let filters = std::iter::zip(["order", "type"], &options.format);
    let filters: Vec<_> = filters.map(|(axis, value)| format!("--where={axis}={value}")).collect();
    let arguments: Vec<_> = [plan].into_iter().chain(filters.iter().map(String::as_str)).collect();
    let (mut runs, mut floors) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let run = harness.run(&arguments)?;
        floors.push(floor::measure(harness, &run.cases)?);
        runs.push(run);
    }
    let (ours, floor) =
        (median(runs, |run| run.usage.seconds), median(floors, |floor| floor.seconds));
    println!("{plan}\n  cltest  {ours}");
    let times = ours.usage.seconds / floor.seconds;
    println!("  floor   {floor}; cltest takes {times:.2} times as long");
    if let Some(seconds) = replay::measure(harness, &arguments)? {
        println!("  replay  {seconds:.2} s; {:.2} times the floor", seconds / floor.seconds);
    }

    let Some(program) = &options.cts else { return Ok(()) };
    let (usage, theirs) = cts::measure(harness, program, test, &options.format)?;
    let times = usage.seconds / ours.usage.seconds;
    println!("  CTS     {usage}; cltest is {times:.1} times as fast\n          {}", theirs.summary);
    theirs.check_covered_by(&ours.cases)
}
