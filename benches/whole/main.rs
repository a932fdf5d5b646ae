//! Times whole runs of cltest: against the Khronos CTS, against the driver's floor, and at scale.

mod cts;
mod floor;
mod measure;
mod rig;
mod scale;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use rig::Rig;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// benches/1d_array.toml against the floor, and against `test_image_streams 1Darray`
    #[value(name = "1d_array")]
    Arrays,
    /// benches/2d.toml against the floor, and against `test_image_streams 2D`
    #[value(name = "2d")]
    Planes,
    /// One pinned case against a bare C program
    Pinned,
    /// `list` of a million cases
    List,
    /// Ten times the samples, and ten times the cases
    Tenfold,
    /// `size = "max"` under 512 MiB
    Max,
    /// builtin:smoke and builtin:1d_array
    Bundled,
    /// builtin:full
    Full,
}

/// Times whole runs of cltest. docs/performance.md explains the figures.
#[derive(Parser)]
struct Options {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// An existing build of the Khronos CTS's test_image_streams
    #[arg(long, value_name = "FILE")]
    cts: Option<PathBuf>,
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
    let options = Options::parse();
    if options.bench
        && let Err(error) = measure(&options)
    {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn measure(options: &Options) -> Fallible {
    let rig = Rig::new(options.cltest.clone())?;
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    parts.iter().try_for_each(|part| match part {
        Part::Arrays => compare(&rig, options, "benches/1d_array.toml", "1Darray"),
        Part::Planes => compare(&rig, options, "benches/2d.toml", "2D"),
        Part::Pinned => scale::pinned(&rig),
        Part::List => scale::list(&rig),
        Part::Tenfold => scale::tenfold(&rig),
        Part::Max => scale::max(&rig),
        Part::Bundled => scale::plans(&rig, &["builtin:smoke", "builtin:1d_array"]),
        Part::Full => scale::plans(&rig, &["builtin:full"]),
    })
}

/// Runs `plan`, the floor for the same work, and the CTS's `test`.
fn compare(rig: &Rig, options: &Options, plan: &str, test: &str) -> Fallible {
    let filters = std::iter::zip(["order", "type"], &options.format);
    let filters: Vec<_> = filters.map(|(axis, value)| format!("--where={axis}={value}")).collect();
    let arguments: Vec<_> = [plan].into_iter().chain(filters.iter().map(String::as_str)).collect();
    let ours = rig.run(&arguments)?;
    println!("{plan}\n  cltest  {ours}");

    let floor = floor::measure(rig, &ours.cases)?;
    let times = ours.usage.seconds / floor.seconds;
    println!("  floor   {floor}; cltest takes {times:.2} times as long");

    let Some(program) = &options.cts else { return Ok(()) };
    let (usage, theirs) = cts::measure(rig, program, test, &options.format)?;
    let times = usage.seconds / ours.usage.seconds;
    println!("  CTS     {usage}; cltest is {times:.1} times as fast\n          {}", theirs.summary);
    theirs.hold_against(&ours.cases)
}
